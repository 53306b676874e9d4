//! One evaluation of a domain: its densities, and then either its forces or its energies.

use super::boundary::{Boundary, BoundaryModel};
use super::density::{Compression, ParticleId, SortedParticles};
use super::implicit::{PressureProblem, PressureSolver};
use super::state::FluidState;
use super::{FluidDomain, PressureMethod, implicit, pair_sums};
use crate::base::math::{Quad, Real, Vec3, quad_to_vec3, splat_quad, vec3_to_quad};
use crate::dynamics::forces::{EnergyFlow, ForceAccumulator, Stage};

/// The working memory of an evaluation. Each list has a row for each of the sorted particles, and then a padding row.
#[derive(Default)]
pub struct EvaluationScratch<R: Real> {
    pub particles: SortedParticles<R>,
    /// Each particle's velocity in m/s, with its viscosity coefficient μ in the fourth lane. The cohesion is summed before the
    /// velocities are needed, and borrows this list for its coefficients.
    velocities: Vec<R::Quad>,
    /// The sum of the pair forces on each particle, divided by the domain's mass unit, in m/s².
    forces: Vec<R::Quad>,
    solver: PressureSolver<R>,
}

/// What the force evaluations since the last [`Self::clear`] have found besides the forces, in whichever precision they ran.
#[derive(Default)]
pub struct EvaluationResults {
    pub compression: Compression,
    /// The slots of the particles that may hit a boundary within the sub-step. A slot can be listed more than once.
    pub contact_candidates: Vec<usize>,
    /// The pressures that the implicit solver has found.
    pub solved_pressures: Vec<SolvedPressure>,
}

/// The implicit solver's result for one particle.
#[derive(Clone, Copy)]
pub struct SolvedPressure {
    pub slot: u32,
    /// The pressure term P of the [`pair_sums`], in m/s².
    pub pressure_term: f64,
}

impl EvaluationResults {
    pub fn clear(&mut self) {
        self.compression = Compression::default();
        self.contact_candidates.clear();
        self.solved_pressures.clear();
    }
}

/// The potential energy of a domain's fluids.
pub struct StoredEnergy {
    /// The energy of compression and of the boundaries' penalty forces, in J.
    pub compression: f64,
    /// The energy of the free surfaces, in J.
    pub surface: f64,
}

impl FluidDomain {
    /// Writes each particle's density in kg/m³ at its slot of `densities`, and returns the domain's potential energy.
    pub(super) fn measure<R: Real>(
        &self,
        boundary_model: BoundaryModel,
        stage: &Stage<R>,
        scratch: &mut EvaluationScratch<R>,
        densities: &mut [R],
        compression: &mut Compression,
    ) -> StoredEnergy {
        self.sum_densities(boundary_model, stage, &mut scratch.particles, compression);
        let mut energy = StoredEnergy { compression: 0.0, surface: self.start_forces_with_cohesion(scratch) };
        let SortedParticles { ids, relative_densities, contacts, .. } = &scratch.particles;
        for (id, relative_density) in ids.iter().zip(relative_densities) {
            let fluid = &self.fluids[id.fluid as usize];
            let density = relative_density.to_f64() * fluid.density;
            densities[id.slot as usize] = R::of(density);
            energy.compression += fluid.mass * fluid.equation_of_state.specific_energy(density);
        }
        for contact in contacts {
            energy.compression += self.penalty_energy(contact, &self.fluids[ids[contact.row as usize].fluid as usize]);
        }
        energy
    }

    /// Adds the forces of pressure, viscosity, cohesion and the boundaries to the `response`, and adds to the `results`.
    /// With implicit pressure, the `response` must already hold every other force.
    pub(super) fn add_forces<R: Real>(
        &self,
        boundary_model: BoundaryModel,
        stage: &Stage<R>,
        state: &FluidState,
        response: &mut ForceAccumulator<R>,
        scratch: &mut EvaluationScratch<R>,
        results: &mut EvaluationResults,
    ) {
        self.sum_densities(boundary_model, stage, &mut scratch.particles, &mut results.compression);
        self.start_forces_with_cohesion(scratch);
        self.load_pressures_and_velocities(boundary_model, stage, state, scratch);

        let EvaluationScratch { particles, velocities, forces, solver } = &mut *scratch;
        let mass_unit = self.mass_unit();
        let artificial_viscosity = self.artificial_viscosity / mass_unit;
        let neighbours = &particles.neighbours;
        response.power[EnergyFlow::Viscosity] += mass_unit
            * pair_sums::add_pressure_and_viscosity(self.kernel, artificial_viscosity, neighbours, velocities, forces);
        if self.pressure_solver == PressureMethod::Implicit {
            let problem =
                PressureProblem { domain: self, boundary_model, stage, dt: state.substep, response, velocities };
            solver.solve(&problem, particles, forces);
            let rows = particles.ids.iter().zip(&particles.neighbours.rows);
            let solved = rows.map(|(id, row)| SolvedPressure { slot: id.slot, pressure_term: row.lanes()[3].to_f64() });
            results.solved_pressures.extend(solved);
        }
        for (id, force) in particles.ids.iter().zip(forces.iter()) {
            let inverse_mass = R::of(mass_unit / self.fluids[id.fluid as usize].mass);
            let [x, y, z, _] = (*force * splat_quad(inverse_mass)).lanes();
            response.add_acceleration(stage, id.slot as usize, Vec3::new(x, y, z));
        }
        self.add_boundary_forces(boundary_model, stage, response, scratch, &mut results.contact_candidates);
    }

    /// Sets the pair forces to those of cohesion alone. Returns the energy of the free surfaces in J, which is the potential of
    /// cohesion less the value that it would have inside the starting lattice.
    fn start_forces_with_cohesion<R: Real>(&self, scratch: &mut EvaluationScratch<R>) -> f64 {
        let EvaluationScratch { particles, velocities: coefficients, forces, .. } = scratch;
        forces.clear();
        forces.resize(particles.ids.len() + 1, Default::default());
        if self.fluids.iter().all(|fluid| fluid.cohesion == 0.0) {
            return 0.0;
        }
        let mass_unit = self.mass_unit();
        let mut bulk_potential = 0.0;
        coefficients.clear();
        for id in &particles.ids {
            let cohesion = self.fluids[id.fluid as usize].cohesion / mass_unit;
            coefficients.push(vec3_to_quad::<R>(Vec3::new(cohesion, f64::from(id.fluid), 0.0)));
            bulk_potential += cohesion * self.lattice.cohesion;
        }
        coefficients.push(Default::default());
        let potential = pair_sums::add_cohesion(&particles.neighbours, coefficients, forces);
        (potential - bulk_potential) * mass_unit * self.support
    }

    /// Fills in each row's pressure term P, velocity and viscosity coefficient μ. With implicit pressure, P is the warm start.
    #[inline(always)]
    fn load_pressures_and_velocities<R: Real>(
        &self,
        boundary_model: BoundaryModel,
        stage: &Stage<R>,
        state: &FluidState,
        scratch: &mut EvaluationScratch<R>,
    ) {
        let SortedParticles { ids, neighbours, relative_densities, contacts, .. } = &mut scratch.particles;
        let velocities = &mut scratch.velocities;
        let mass_unit = self.mass_unit();
        let pressure_term_scale = self.pressure_term_scale();
        let warm_start_fraction = R::of(implicit::SETTINGS.warm_start_fraction);
        velocities.clear();
        for ((id, relative_density), row) in ids.iter().zip(relative_densities.iter()).zip(&mut neighbours.rows) {
            let fluid = &self.fluids[id.fluid as usize];
            let pressure_term = match self.pressure_solver {
                PressureMethod::Explicit => R::of(fluid.energy_slope(relative_density.to_f64()) * pressure_term_scale),
                PressureMethod::Implicit => R::of(state.pressure_terms[id.slot as usize]) * warm_start_fraction,
            };
            let [x, y, z, _] = row.lanes();
            *row = Quad::from_lanes([x, y, z, pressure_term]);
            let (_, Vec3 { x, y, z }) = stage.motion(id.slot as usize);
            velocities.push(Quad::from_lanes([x, y, z, R::of(fluid.viscosity / mass_unit)]));
        }
        velocities.push(Default::default());
        for contact in contacts.iter() {
            let row = contact.row as usize;
            if !boundary_model.is_no_slip(contact.boundary, self.fluids[ids[row].fluid as usize].material) {
                let factor = R::of(contact.free_slip_viscosity_factor());
                velocities[row] = velocities[row] * Quad::from_lanes([R::ONE, R::ONE, R::ONE, factor]);
            }
        }
    }

    /// Adds the force of each boundary contact, with its reaction on a sphere, and lists the particles that may hit a boundary.
    fn add_boundary_forces<R: Real>(
        &self,
        boundary_model: BoundaryModel,
        stage: &Stage<R>,
        response: &mut ForceAccumulator<R>,
        scratch: &EvaluationScratch<R>,
        contact_candidates: &mut Vec<usize>,
    ) {
        let SortedParticles { ids, neighbours, boundaries, contacts, .. } = &scratch.particles;
        let energy_slope_scale = 1.0 / self.pressure_term_scale();
        for contact in contacts {
            let row = contact.row as usize;
            let ParticleId { slot, fluid } = ids[row];
            let slot = slot as usize;
            let fluid = &self.fluids[fluid as usize];
            let position = quad_to_vec3::<R>(neighbours.rows[row]) * self.support;
            let boundary_velocity = boundaries.point_velocity(boundary_model, contact.boundary, position);
            let relative_velocity = quad_to_vec3::<R>(scratch.velocities[row]) - boundary_velocity;
            let energy_slope = neighbours.rows[row].lanes()[3].to_f64() * energy_slope_scale;
            let is_no_slip = boundary_model.is_no_slip(contact.boundary, fluid.material);
            let action = self.boundary_force(contact, fluid, energy_slope, relative_velocity, is_no_slip);
            response.add_acceleration(stage, slot, (action.force * (1.0 / fluid.mass)).cast());
            response.power[EnergyFlow::Viscosity] += action.viscous_power;
            match contact.boundary {
                Boundary::Collider(_) => response.power[EnergyFlow::Obstacles] += action.force.dot(boundary_velocity),
                Boundary::Sphere(index) => {
                    let sphere = &boundaries.spheres[index as usize];
                    response.add_force(stage, sphere.slot, (-action.force).cast());
                    if let Some(torque) = sphere.rotor.and_then(|rotor| response.torque.get_mut(rotor)) {
                        *torque -= (position - sphere.ball.centre).cross(action.force).cast();
                    }
                }
            }
            if self.may_reach_boundary(contact, fluid, relative_velocity) && !contact_candidates.ends_with(&[slot]) {
                contact_candidates.push(slot);
            }
        }
    }
}
