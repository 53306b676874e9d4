//! The tuning of the tracers. The constants of shaders/compute/tracers.wgsl must agree with it.

/// The tuning of the tracers' motion and of their neighbour search.
pub struct TracerSettings {
    /// The relative density of the fluid below which a tracer begins to fall freely. Its velocity blends from the fluid's at this
    /// density to that of free fall at 0, so it leaves the surface smoothly.
    pub free_fall_density: f64,
    /// The extra rate at which a tracer with no SPH particle in range is reseeded, in 1/s. It returns spray to the fluid.
    pub stranded_reseed_rate: f64,
    /// Half the side of the cube around an SPH particle in which a tracer is reseeded, in spacings. The cube is just within the
    /// particle's own cell of the lattice.
    pub reseed_half_width: f64,
    /// The distance that a tracer keeps from boundaries, in spacings, so that it starts the next step outside them.
    pub contact_margin: f64,
    /// The least sum of kernel weights that is divided by. It keeps the mean finite where no SPH particle is in range.
    pub min_weight: f64,
    /// The number of tracers for each SPH particle above which the tracers' cells are half as wide as the support. Smaller
    /// cells have shorter lists of particles, but there are more lists to make.
    pub fine_cell_threshold: usize,
    /// The number of buckets in the hash table of the tracers' cells, for each SPH particle. It covers the fluid's volume.
    pub buckets_per_particle: usize,
    /// The number of tracers for each further bucket in the hash table of their cells. It covers those outside the fluid.
    pub tracers_per_bucket: usize,
}

pub const SETTINGS: TracerSettings = TracerSettings {
    free_fall_density: 0.1,
    stranded_reseed_rate: 1.0,
    reseed_half_width: 0.49,
    contact_margin: 0.02,
    min_weight: 1e-20,
    fine_cell_threshold: 8,
    buckets_per_particle: 8,
    tracers_per_bucket: 8,
};
