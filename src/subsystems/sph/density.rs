//! The density summation, with which every evaluation of a domain begins.

use super::boundary::{Boundaries, BoundaryContact, BoundaryModel};
use super::neighbours::Neighbours;
use super::simd::RowBounds;
use super::{FluidDomain, pair_sums};
use crate::base::math::{Quad, Real, quad_to_vec3, splat_quad};
use crate::collision::shapes::Ball;
use crate::dynamics::forces::Stage;
use std::ops::Range;

/// The identity of the particle in a row.
#[derive(Clone, Copy)]
pub struct ParticleId {
    pub slot: u32,
    /// The index of the particle's fluid in [`FluidDomain::fluids`].
    pub fluid: u32,
}

/// The living particles of a domain in one evaluation, sorted by cell, with their neighbours, boundaries and densities.
#[derive(Default)]
pub struct SortedParticles<R: Real> {
    /// Each particle's position in units of the support, in the order of the slots.
    unsorted_positions: Vec<R::Quad>,
    /// Each particle's identity, in the order of the slots.
    unsorted_ids: Vec<ParticleId>,
    /// The identity of the particle in each row.
    pub ids: Vec<ParticleId>,
    pub neighbours: Neighbours<R>,
    /// The relative density φ in each row, which is 1 on the starting lattice.
    pub relative_densities: Vec<R>,
    pub boundaries: Boundaries,
    /// The contacts of all the particles with their boundaries, in the order of the rows.
    pub contacts: Vec<BoundaryContact>,
}

/// The worst compression that some density summations have met.
#[derive(Clone, Copy)]
pub struct Compression {
    /// The largest relative density φ of any particle, or 1 if none is denser than the starting lattice.
    pub largest_relative_density: f64,
    /// Whether the particles were so dense that a neighbour search gave up.
    pub is_overcompressed: bool,
}

impl Default for Compression {
    fn default() -> Self {
        Self { largest_relative_density: 1.0, is_overcompressed: false }
    }
}

impl FluidDomain {
    /// Sorts the particles of a stage, finds their neighbours and boundary contacts, and sums their relative densities.
    /// `compression` is raised to the worst that is found.
    pub(super) fn sum_densities<R: Real>(
        &self,
        boundary_model: BoundaryModel,
        stage: &Stage<R>,
        particles: &mut SortedParticles<R>,
        compression: &mut Compression,
    ) {
        let SortedParticles {
            unsorted_positions,
            unsorted_ids,
            ids,
            neighbours,
            relative_densities,
            boundaries,
            contacts,
        } = particles;
        unsorted_positions.clear();
        unsorted_ids.clear();
        for (index, fluid) in (0..).zip(&self.fluids) {
            for Range { start, end } in stage.living(&fluid.slots) {
                let [x, y, z] = stage.position.map(|column| &column[start - stage.slots.start..][..end - start]);
                let inverse_support = splat_quad(R::of(1.0 / self.support));
                let coordinates = x.iter().zip(y).zip(z);
                unsorted_positions.extend(
                    coordinates.map(|((&x, &y), &z)| R::Quad::from_lanes([x, y, z, R::ZERO]) * inverse_support),
                );
                unsorted_ids.extend((start as u32..end as u32).map(|slot| ParticleId { slot, fluid: index }));
            }
        }
        compression.is_overcompressed |= !neighbours.find(unsorted_positions, self.particles_per_cell());
        ids.clear();
        ids.extend(neighbours.cells.order.iter().map(|&index| unsorted_ids[index as usize]));

        pair_sums::sum_kernel(self.kernel, neighbours, relative_densities);
        let inverse_lattice_sum = R::of(1.0 / self.lattice.kernel);
        relative_densities.iter_mut().for_each(|sum| *sum = *sum * inverse_lattice_sum);

        // The particles of one cell share one query of the boundaries.
        boundaries.update(boundary_model, stage);
        contacts.clear();
        for (_, cell_rows) in neighbours.cells.runs() {
            let Ball { centre, radius } = RowBounds::<R>::of(&neighbours.rows[cell_rows.clone()]).ball();
            let reach =
                Ball { centre: centre * self.support, radius: (radius + self.boundary_table.range) * self.support };
            boundaries.find_nearby(boundary_model, reach);
            for row in cell_rows.filter(|_| !boundaries.nearby.is_empty()) {
                let position = quad_to_vec3::<R>(neighbours.rows[row]) * self.support;
                let filled = self.find_boundary_contacts(row as u32, position, boundary_model, boundaries, contacts);
                relative_densities[row] += R::of(filled);
            }
        }

        let so_far = R::of(compression.largest_relative_density);
        let largest = relative_densities[..ids.len()].iter().fold(so_far, |largest, &density| largest.larger(density));
        compression.largest_relative_density = largest.to_f64();
    }
}
