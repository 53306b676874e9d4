//! The tuning of the boundaries. Where shaders/compute/sph.wgsl has a constant of the same name, the two must agree.

/// The tuning of the forces between SPH particles and their boundaries.
pub struct BoundarySettings {
    /// The distance from a boundary within which the penalty force acts, in spacings. It is less than the half spacing at which
    /// the starting lattice lies, so that lattice feels no penalty.
    pub penalty_range: f64,
    /// The stiffness of the penalty force, in units of m·c²/spacing² for the particle's mass m and the signal speed c. It makes
    /// the penalty's angular frequency c over 1.5 spacings, which a sub-step under the CFL condition resolves.
    pub penalty_stiffness: f64,
    /// The length that is taken off a sphere's radius when its volume fraction is scaled from a flat boundary's, in spacings.
    /// A sphere with a smaller radius adds nothing to the density.
    pub sphere_radius_offset: f64,
    /// The least distance at which a particle's velocity is extrapolated through a boundary, in spacings. It keeps the drag
    /// finite as the particle reaches the boundary.
    pub min_extrapolation_distance: f64,
    /// The most boundaries that act on one particle. The corner of a box needs three.
    pub max_boundary_contacts: usize,
    /// The least exposure at which a boundary acts on a particle. A boundary with less counts as hidden.
    pub min_exposure: f64,
    /// The least distance to a boundary that an exposure is computed from, in spacings. It keeps the ratio of two distances finite.
    pub min_boundary_distance: f64,
    /// The largest volume fraction of a free-slip boundary that a particle's viscosity is raised to make up for. It bounds that rise.
    pub max_free_slip_fraction: f64,
    /// The distance from a boundary within which a particle goes to the contact solver however slow it is, in spacings.
    pub contact_margin: f64,
}

pub const SETTINGS: BoundarySettings = BoundarySettings {
    penalty_range: 0.42,
    penalty_stiffness: 1.0 / (1.5 * 1.5),
    sphere_radius_offset: 0.37,
    min_extrapolation_distance: 0.3,
    max_boundary_contacts: 4,
    min_exposure: 1e-3,
    min_boundary_distance: 1e-3,
    max_free_slip_fraction: 0.3,
    contact_margin: 0.1,
};
