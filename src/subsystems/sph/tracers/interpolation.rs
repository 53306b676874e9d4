//! The Shepard interpolation of a fluid's velocity and density at its tracers: the kernel-weighted mean over the SPH particles.
//!
//! The tracers of one cell share a list of the particles in range, and are taken four at a time. Positions here are in units of
//! the tracers' support.

use super::TracerSet;
use super::settings::SETTINGS;
use crate::base::math::{Number, Quad, Real, Vec3, quad_to_vec3, vec3_to_quad};
use crate::collision::broad_phase::Cells;
use crate::dynamics::points::Points;
use crate::subsystems::sph::Kernel;
use crate::subsystems::sph::simd::{ParticleBatch, RowBounds, broadcast, gather};
use std::ops::Range;

/// The fluid as interpolated at each tracer of one set, with the working memory of the interpolation.
#[derive(Default)]
pub struct Interpolation<R: Real> {
    particle_cells: Cells,
    /// The SPH particles, sorted by cell.
    particles: Vec<ParticleRows<R>>,
    /// The SPH particles that are in range of the cell of tracers that is being interpolated.
    particles_in_range: Vec<BroadcastParticle<R>>,
    /// The position that each tracer would reach at its present velocity, which is where the fluid is sampled.
    sample_positions: Vec<R::Quad>,
    /// The sample positions of the cell of tracers that is being interpolated.
    cell_sample_positions: Vec<R::Quad>,
    /// The tracers, sorted by the cells of their sample positions.
    pub tracer_cells: Cells,
    /// The cells that hold tracers, in sorted order.
    pub occupied_cells: Vec<OccupiedCell>,
    /// The fluid's velocity at each tracer in m/s. The fourth lane is the coupling, which is 1 where the tracer takes that
    /// velocity and 0 where it falls freely.
    pub velocities: Vec<R::Quad>,
    /// The fluid's density at each tracer, in kg/m³.
    pub densities: Vec<R>,
}

/// A cell that holds tracers.
pub struct OccupiedCell {
    /// The cell's range in the sorted order of the tracers.
    pub tracers: Range<usize>,
    /// Whether the cell has no SPH particle in range.
    pub is_stranded: bool,
}

/// One SPH particle, as two SIMD rows.
#[derive(Clone, Copy)]
struct ParticleRows<R: Real> {
    /// The position in units of the support, with the density in kg/m³ in the fourth lane.
    position_and_density: R::Quad,
    /// The velocity, in m/s.
    velocity: R::Quad,
}

/// One SPH particle with each of its numbers in every lane, so that four tracers can sample it at once.
struct BroadcastParticle<R: Real> {
    /// The position, in units of the support.
    position: Vec3<R::Quad>,
    /// The density, in kg/m³.
    density: R::Quad,
    /// The velocity, in m/s.
    velocity: Vec3<R::Quad>,
}

/// The kernel-weighted sums over the SPH particles around four positions, with one position in each lane.
struct KernelSums<R: Real> {
    /// The sum Σw of the weights.
    weight: R::Quad,
    /// The weighted sum Σw·ρ of the densities, in kg/m³.
    density: R::Quad,
    /// The weighted sum Σw·v of the velocities, in m/s.
    velocity: Vec3<R::Quad>,
}

impl<R: Real> Interpolation<R> {
    /// Interpolates the fluid at the position that each tracer of a set is heading for, `dt` seconds on.
    pub fn update(&mut self, set: &TracerSet, points: &Points<R>, densities: &[R], dt: f64) {
        let count = set.slots.len();
        self.sort_by_cell(set, points, densities, dt);
        self.velocities.resize(count, Default::default());
        self.densities.resize(count, R::ZERO);
        self.occupied_cells.clear();
        let mut start = 0;
        while start < count {
            let (_, tracers) = self.tracer_cells.run_at(start);
            start = tracers.end;
            let indices = &self.tracer_cells.order[tracers.clone()];
            self.cell_sample_positions.clear();
            self.cell_sample_positions.extend(indices.iter().map(|&index| self.sample_positions[index as usize]));
            self.find_particles_in_range();
            self.interpolate_cell(set, tracers.clone());
            self.occupied_cells.push(OccupiedCell { tracers, is_stranded: self.particles_in_range.is_empty() });
        }
    }

    /// Sorts the SPH particles by their cells, and the tracers by the cells of their sample positions.
    #[inline(never)]
    fn sort_by_cell(&mut self, set: &TracerSet, points: &Points<R>, densities: &[R], dt: f64) {
        let particles = points.living(set.fluid_slots.clone()).next().unwrap_or(0..0);
        let inverse_support = R::of(1.0 / set.support);
        let positions = points.position.iter(particles.clone()).map(|position| (position * inverse_support).cast());
        self.particle_cells.sort(1.0, particles.len().max(Cells::DISTINCT), positions);
        self.particles.clear();
        for slot in self.particle_cells.order.iter().map(|&index| particles.start + index as usize) {
            let Vec3 { x, y, z } = points.position.get(slot) * inverse_support;
            self.particles.push(ParticleRows {
                position_and_density: Quad::from_lanes([x, y, z, densities[slot]]),
                velocity: vec3_to_quad::<R>(points.velocity.get(slot).cast()),
            });
        }

        self.sample_positions.clear();
        for (position, velocity) in points.position.iter(set.slots.clone()).zip(points.velocity.iter(set.slots.clone()))
        {
            let Vec3 { x, y, z } = (position + velocity * R::of(dt)) * inverse_support;
            self.sample_positions.push(Quad::from_lanes([x, y, z, R::ZERO]));
        }
        let count = set.slots.len();
        let cells_per_support = if count > SETTINGS.fine_cell_threshold * particles.len() { 2.0 } else { 1.0 };
        let buckets = SETTINGS.buckets_per_particle * particles.len() + count / SETTINGS.tracers_per_bucket + 1;
        let positions = self.sample_positions.iter().map(|&position| quad_to_vec3::<R>(position));
        self.tracer_cells.sort(cells_per_support, buckets, positions);
    }

    /// Lists the SPH particles that are within the support of the box around one cell's sample positions.
    #[inline(never)]
    fn find_particles_in_range(&mut self) {
        let RowBounds { min, max } = RowBounds::<R>::of(&self.cell_sample_positions);
        let [x, y, z] = self.particle_cells.cell(quad_to_vec3::<R>(self.cell_sample_positions[0]));
        self.particles_in_range.clear();
        // The 27 cells around lie in nine spans of three cells along x.
        for span in 0..9 {
            for range in self.particle_cells.row([x - 1, y - 1 + span % 3, z - 1 + span / 3], 3) {
                for &ParticleRows { position_and_density, velocity } in &self.particles[range] {
                    let gap =
                        (min - position_and_density).positive_part() + (position_and_density - max).positive_part();
                    let [xx, yy, zz, _] = (gap * gap).lanes();
                    if xx + yy + zz < R::ONE {
                        let ParticleBatch { vector: position, scalar: density } = broadcast::<R>(position_and_density);
                        let velocity = broadcast::<R>(velocity).vector;
                        self.particles_in_range.push(BroadcastParticle { position, density, velocity });
                    }
                }
            }
        }
    }

    /// Finds the velocities and densities of the tracers in one cell, which are a range of the sorted order.
    #[inline(never)]
    fn interpolate_cell(&mut self, set: &TracerSet, tracers: Range<usize>) {
        let constant = R::Quad::constant;
        let last = tracers.len() as u32 - 1;
        // The fluid's relative density is Σw·σ·(spacing/support)³.
        let spacing = set.spacing / set.support;
        let coupling_per_weight =
            constant(set.kernel.normalization() * spacing * spacing * spacing / SETTINGS.free_fall_density);
        for (first, indices) in (0..).step_by(4).zip(self.tracer_cells.order[tracers].chunks(4)) {
            let batch = [first, last.min(first + 1), last.min(first + 2), last.min(first + 3)];
            let positions = gather::<R>(&self.cell_sample_positions, &batch).vector;
            let KernelSums { weight, density, velocity } =
                sum_particles(set.kernel, positions, &self.particles_in_range);
            let inverse_weight = constant(1.0) / weight.larger(constant(SETTINGS.min_weight));
            let coupling = (weight * coupling_per_weight).smaller(constant(1.0));
            let velocities = Quad::<R>::transposed([
                velocity.x * inverse_weight,
                velocity.y * inverse_weight,
                velocity.z * inverse_weight,
                coupling,
            ]);
            let densities = (density * inverse_weight).lanes();
            for (lane, &index) in indices.iter().enumerate() {
                self.velocities[index as usize] = velocities[lane];
                self.densities[index as usize] = densities[lane];
            }
        }
    }
}

/// Sums the SPH particles around four positions, each weighted by the kernel.
#[inline(never)]
fn sum_particles<R: Real>(
    kernel: Kernel,
    positions: Vec3<R::Quad>,
    particles: &[BroadcastParticle<R>],
) -> KernelSums<R> {
    let zero = R::Quad::default();
    let mut sums = KernelSums::<R> { weight: zero, density: zero, velocity: Vec3::splat(zero) };
    for particle in particles {
        let weight = kernel.value((positions - particle.position).length_squared().square_root());
        sums.weight = sums.weight + weight;
        sums.density = sums.density + weight * particle.density;
        sums.velocity = sums.velocity + particle.velocity * weight;
    }
    sums
}
