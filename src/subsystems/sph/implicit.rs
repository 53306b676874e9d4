//! The implicit pressure solver, with which a sub-step need not follow sound.
//!
//! Each particle takes the pressure of the relative density φ′ that it will have at the end of the sub-step, and all the
//! pressures change that density. With the pairs frozen the problem is linear, but for the clamp at zero pressure. The method is
//! implicit incompressible SPH (IISPH; Ihmsen and others, 2014), with the fluid's own compliance on the diagonal. Projected
//! Jacobi iterations with momentum and a line search solve it, warm started from the last sub-step's pressures.
//!
//! In the units of the [pair sums](super::pair_sums), with the gradient g = f·d for a pair and b for a boundary,
//!
//! ```text
//! force      Fᵢ = Σ (Pᵢ + Pⱼ)·g + Pᵢ·b
//! density    φᵢ′ = φᵢ − Σ g·(uᵢ − uⱼ) − b·(uᵢ − u of the boundary)
//! pressure   Pᵢ = (φᵢ′ − φ₀) / compliance
//! ```
//!
//! where φ₀ is the relative density at rest. The scaled displacement u is a particle's displacement in the sub-step, divided by
//! the support and by the lattice's kernel sum Σw.

use super::boundary::{Boundary, BoundaryModel};
use super::density::SortedParticles;
use super::neighbours::Neighbours;
use super::simd::{broadcast, gather, scatter_reactions};
use super::{FluidDomain, Kernel};
use crate::base::math::{Number, Quad, Real, Vec3, quad_to_vec3, splat_quad, sum_lanes, vec3_to_quad};
use crate::dynamics::forces::{ForceAccumulator, Stage};

/// The tuning of the implicit pressure solver.
pub struct ImplicitSettings {
    /// The fraction of the last sub-step's pressure from which a solve starts. The whole of that pressure would feed the
    /// oscillation that is left by stopping the iterations early.
    pub warm_start_fraction: f64,
    /// The fraction of one iteration's change of pressure that the next iteration repeats, which speeds up convergence.
    momentum: f64,
    /// The least fraction of its change that an iteration must keep in the line search, for the next to have momentum. An
    /// iteration that keeps less has overshot.
    min_step_for_momentum: f64,
    /// The mean error of the relative density at which the iterations stop, as a fraction of the expected compression. That
    /// compression is the square of the signal speed over the stiffness k.
    tolerance: f64,
    /// The largest compression that is expected of any fluid. It is that of the default speed of sound, which is 8 times the
    /// reference speed, so a softer fluid is solved no less exactly.
    max_expected_compression: f64,
    /// The most iterations in one solve, which bounds its cost.
    max_iterations: usize,
}

pub const SETTINGS: ImplicitSettings = ImplicitSettings {
    warm_start_fraction: 0.9,
    momentum: 0.5,
    min_step_for_momentum: 0.5,
    tolerance: 0.04,
    max_expected_compression: 1.0 / 64.0,
    max_iterations: 40,
};

/// The inputs of one pressure solve, besides the sorted particles.
pub struct PressureProblem<'a, 'r, R: Real> {
    pub domain: &'a FluidDomain,
    pub boundary_model: BoundaryModel<'a>,
    pub stage: &'a Stage<'a, R>,
    /// The length Δt of the sub-step, in s.
    pub dt: f64,
    /// The accelerations from every force but the fluid's own.
    pub response: &'a ForceAccumulator<'r, R>,
    /// The velocity of the particle in each row, in m/s.
    pub velocities: &'a [R::Quad],
}

/// The working memory of the implicit pressure solver.
#[derive(Default)]
pub struct PressureSolver<R: Real> {
    /// The gradient g of each pair, in the batches and the order of the neighbour lists.
    gradients: Vec<Vec3<R::Quad>>,
    /// The sum Σg + Σb of each row's gradients, with Σg² in the fourth lane. They give the diagonal of the system.
    gradient_sums: Vec<R::Quad>,
    particles: Vec<SolverParticle<R>>,
    /// The scaled displacement u of each row, under the present pressures.
    displacements: Vec<R::Quad>,
    /// The compression φ′ − φ₀ that each row would end the sub-step with, under the present pressures.
    predicted_compressions: Vec<R>,
    /// The change of each row's pressure term P in the present iteration, in m/s².
    pressure_changes: Vec<R>,
    /// The change of the force F on each row that the `pressure_changes` make, in m/s².
    force_changes: Vec<R::Quad>,
    contacts: Vec<SolverContact<R>>,
    /// One body for each boundary sphere, and a last immovable one that stands for all the static colliders.
    bodies: Vec<BoundaryBody<R>>,
}

/// The coefficients of one particle's equation, which are constant during a solve.
#[derive(Clone, Copy)]
struct SolverParticle<R> {
    /// The inverse mass, scaled to give the particle's displacement u for each unit of force F, in s²/m.
    inverse_mass: R,
    /// The compression φ − φ₀ for each unit of the pressure term P, in s²/m.
    compliance: R,
    /// The inverse of the system's diagonal entry. A Jacobi iteration adds this to P for each unit of residual, in m/s².
    inverse_diagonal: R,
    /// The least pressure term P, which is 0, or −∞ in a fluid whose pressure may be negative.
    min_pressure: R,
    /// The compression φ′ − φ₀ that the particle would end the sub-step with if only the boundaries moved.
    base_compression: R,
}

/// A particle's contact with a boundary, as the pressure solver sees it.
struct SolverContact<R: Real> {
    row: usize,
    /// The index of the boundary in [`PressureSolver::bodies`].
    body: usize,
    /// The boundary's gradient b, which points along its normal.
    gradient: R::Quad,
}

impl<R: Real> SolverContact<R> {
    /// The force P·b of the boundary on the particle, for a pressure term P.
    #[inline(always)]
    fn force(&self, pressure_term: R) -> R::Quad {
        self.gradient * splat_quad(pressure_term)
    }
}

/// A boundary as a body that the pressures can move. The default is immovable.
#[derive(Clone, Copy, Default)]
struct BoundaryBody<R: Real> {
    /// The scaled displacement u that forces add to the motion at the body's present velocity.
    displacement: R::Quad,
    /// The change of the force F on the body in the present iteration, in m/s².
    force_change: R::Quad,
    /// The inverse mass, scaled to give the body's displacement u for each unit of force F, in s²/m.
    inverse_mass: R,
    /// The sum Σ|b| of the gradients of all the body's contacts.
    total_gradient: f64,
}

/// The measures of one iteration's change of the pressures, before the line search shortens it.
struct SearchDirection {
    /// The mean over the particles of the difference between their predicted density and the density of their pressure.
    mean_error: f64,
    /// The rate at which the energy that the pressures minimise falls along the change.
    descent: f64,
}

impl<R: Real> PressureSolver<R> {
    /// Solves for the pressure terms in the particles' rows, and corrects the pair `forces` to match. On entry the rows hold the
    /// warm start, and the `forces` are those of the warm start.
    pub fn solve(&mut self, problem: &PressureProblem<R>, sorted: &mut SortedParticles<R>, forces: &mut [R::Quad]) {
        self.prepare(problem, sorted, forces);
        let neighbours = &mut sorted.neighbours;
        let expected_compression =
            problem.domain.fluids.iter().fold(SETTINGS.max_expected_compression, |min, fluid| {
                (fluid.signal_speed_squared / fluid.equation_of_state.stiffness).min(min)
            });
        let mut momentum = 0.0;
        for _ in 0..SETTINGS.max_iterations {
            self.predict_compressions(neighbours);
            let SearchDirection { mean_error, descent } = self.find_pressure_changes(&neighbours.rows, R::of(momentum));
            let curvature = self.find_force_changes(neighbours);
            // The pressures minimise a convex energy. The line search never passes its minimum, so the iterations cannot diverge.
            let step = if curvature > 0.0 { (descent / curvature).clamp(0.0, 1.0) } else { 0.0 };
            self.apply_changes(R::of(step), &mut neighbours.rows, forces);
            momentum = if step < SETTINGS.min_step_for_momentum { 0.0 } else { SETTINGS.momentum };
            if mean_error < SETTINGS.tolerance * expected_compression {
                break;
            }
        }
        // The boundaries' forces are taken out again, since the evaluation adds them later along with their work.
        for contact in &self.contacts {
            forces[contact.row] = forces[contact.row] - contact.force(neighbours.rows[contact.row].lanes()[3]);
        }
    }

    /// Assembles the system for the frozen pairs, and adds the boundaries' forces under the warm start to the `forces`.
    fn prepare(&mut self, problem: &PressureProblem<R>, sorted: &SortedParticles<R>, forces: &mut [R::Quad]) {
        let PressureProblem { domain, boundary_model, stage, dt, response, velocities } = *problem;
        let SortedParticles { ids, neighbours, relative_densities, boundaries, .. } = sorted;
        find_gradients(domain.kernel, neighbours, &mut self.gradients, &mut self.gradient_sums);
        let Self { gradient_sums, particles, displacements, pressure_changes, contacts, bodies, .. } = self;
        let mass_unit = domain.mass_unit();
        // A velocity times this scale is the scaled displacement u that the velocity gives in the sub-step.
        let velocity_scale = dt / (domain.lattice.kernel * domain.support);
        let scaled_inverse_mass = |mass: f64| velocity_scale * dt * mass_unit / mass;
        let external_displacement = |slot: usize| {
            let [x, y, z] = response.acceleration.each_ref().map(|column| column[slot - stage.slots.start]);
            R::Quad::from_lanes([x, y, z, R::ZERO]) * R::Quad::constant(dt * velocity_scale)
        };

        particles.clear();
        displacements.clear();
        for (index, id) in ids.iter().enumerate() {
            let fluid = &domain.fluids[id.fluid as usize];
            let relative_density = relative_densities[index].to_f64();
            let inverse_mass = R::of(scaled_inverse_mass(fluid.mass));
            let is_unclamped = fluid.equation_of_state.allows_negative_pressure;
            particles.push(SolverParticle {
                inverse_mass,
                compliance: R::of(1.0 / (fluid.secant_stiffness(relative_density) * domain.pressure_term_scale())),
                inverse_diagonal: R::ZERO,
                min_pressure: R::of(if is_unclamped { f64::NEG_INFINITY } else { 0.0 }),
                base_compression: R::of(relative_density - fluid.rest_relative_density()),
            });
            displacements.push(
                velocities[index] * R::Quad::constant(velocity_scale)
                    + external_displacement(id.slot as usize)
                    + forces[index] * splat_quad(inverse_mass),
            );
        }
        displacements.push(Default::default());
        pressure_changes.clear();
        pressure_changes.resize(displacements.len(), R::ZERO);

        bodies.clear();
        bodies.extend(boundaries.spheres.iter().map(|sphere| match sphere.slot {
            slot if stage.slots.contains(&slot) => BoundaryBody {
                displacement: external_displacement(slot),
                inverse_mass: R::of(scaled_inverse_mass(stage.points.mass[slot].to_f64())),
                ..BoundaryBody::default()
            },
            _ => BoundaryBody::default(),
        }));
        let static_body = bodies.len();
        bodies.push(BoundaryBody::default());

        contacts.clear();
        for source in &sorted.contacts {
            let index = source.row as usize;
            let normal = source.separation.normal;
            let slope = -source.volume_fraction_slope() * domain.lattice.kernel;
            let body = if let Boundary::Sphere(sphere) = source.boundary { sphere as usize } else { static_body };
            let position = quad_to_vec3::<R>(neighbours.rows[index]) * domain.support;
            let boundary_velocity = boundaries.point_velocity(boundary_model, source.boundary, position);
            let contact = SolverContact { row: index, body, gradient: vec3_to_quad::<R>(normal * slope) };
            particles[index].base_compression += R::of(slope * normal.dot(boundary_velocity) * velocity_scale);
            gradient_sums[index] = gradient_sums[index] + contact.gradient;
            let force = contact.force(neighbours.rows[index].lanes()[3]);
            forces[index] = forces[index] + force;
            displacements[index] = displacements[index] + force * splat_quad(particles[index].inverse_mass);
            let body = &mut bodies[body];
            body.total_gradient += slope.abs();
            body.displacement = body.displacement - force * splat_quad(body.inverse_mass);
            contacts.push(contact);
        }

        let max_inverse_mass = domain.fluids.iter().map(|fluid| scaled_inverse_mass(fluid.mass)).fold(0.0, f64::max);
        self.invert_diagonal(R::of(max_inverse_mass));
    }

    /// Sets each particle's `inverse_diagonal`. Every neighbour is taken to have the largest scaled inverse mass of any fluid.
    #[inline(always)]
    fn invert_diagonal(&mut self, max_inverse_mass: R) {
        // The spheres' terms are summed in `inverse_diagonal` first. Each particle assumes that a sphere yields to all of its
        // contacts at once, as in mass splitting.
        for SolverContact { row, body, gradient } in &self.contacts {
            let BoundaryBody { inverse_mass, total_gradient, .. } = self.bodies[*body];
            if inverse_mass > R::ZERO {
                self.particles[*row].inverse_diagonal +=
                    inverse_mass * R::of(total_gradient * quad_to_vec3::<R>(*gradient).length());
            }
        }
        for (particle, sums) in self.particles.iter_mut().zip(&self.gradient_sums) {
            let sphere_terms = particle.inverse_diagonal;
            let [x, y, z, squares] = sums.lanes();
            let diagonal = sphere_terms + particle.inverse_mass * (x * x + y * y + z * z) + max_inverse_mass * squares;
            particle.inverse_diagonal = R::ONE / (diagonal + particle.compliance);
        }
    }

    /// Finds the compression φ′ − φ₀ that the present displacements would leave in each row.
    #[inline(never)]
    fn predict_compressions(&mut self, neighbours: &Neighbours<R>) {
        let Self { gradients, particles, displacements, predicted_compressions, contacts, bodies, .. } = self;
        predicted_compressions.clear();
        predicted_compressions.extend(particles.iter().map(|particle| particle.base_compression));
        predicted_compressions.push(R::ZERO);
        let compressions = &mut predicted_compressions[..displacements.len()];
        let mut gradients = gradients.iter();
        for row in 0..particles.len() {
            let displacement = broadcast::<R>(displacements[row]).vector;
            let mut sum = R::Quad::default();
            for (batch @ &[a, b, c, d], &gradient) in neighbours.of(row).iter().zip(&mut gradients) {
                let expansion = (displacement - gather::<R>(displacements, batch).vector).dot(gradient);
                let [first, second, third, fourth] = expansion.lanes();
                compressions[a as usize] -= first;
                compressions[b as usize] -= second;
                compressions[c as usize] -= third;
                compressions[d as usize] -= fourth;
                sum = sum + expansion;
            }
            compressions[row] -= R::of(sum_lanes::<R>(sum));
        }
        for contact in contacts {
            let relative_displacement = displacements[contact.row] - bodies[contact.body].displacement;
            compressions[contact.row] -= R::of(sum_lanes::<R>(relative_displacement * contact.gradient));
        }
    }

    /// Finds the changes of pressure of one projected Jacobi iteration, plus `momentum` times the last iteration's changes.
    #[inline(never)]
    fn find_pressure_changes(&mut self, rows: &[R::Quad], momentum: R) -> SearchDirection {
        let mut error = R::ZERO;
        let mut descent = R::ZERO;
        let equations = self.particles.iter().zip(&self.predicted_compressions).zip(rows);
        for (((particle, &compression), row), change) in equations.zip(&mut self.pressure_changes) {
            let pressure = row.lanes()[3];
            let residual = compression - particle.compliance * pressure;
            let min_change = particle.min_pressure - pressure;
            *change = (particle.inverse_diagonal * residual + momentum * *change).larger(min_change);
            // A particle below its rest density has no error if it has no pressure left to lose.
            let projected_residual = residual.larger(min_change / particle.inverse_diagonal);
            error += projected_residual.larger(-projected_residual);
            descent += residual * *change;
        }
        SearchDirection { mean_error: error.to_f64() / self.particles.len().max(1) as f64, descent: descent.to_f64() }
    }

    /// Finds the changes of force that the changes of pressure make. Returns the second derivative, along those changes, of the
    /// energy that the pressures minimise.
    #[inline(never)]
    fn find_force_changes(&mut self, neighbours: &Neighbours<R>) -> f64 {
        let Self { gradients, particles, pressure_changes: changes, force_changes, contacts, bodies, .. } = self;
        force_changes.clear();
        force_changes.resize(changes.len(), Default::default());
        let force_changes = &mut force_changes[..changes.len()];
        let mut gradients = gradients.iter();
        for row in 0..particles.len() {
            let change = splat_quad(changes[row]);
            let mut sum = R::Quad::default();
            for (batch @ &[a, b, c, d], &gradient) in neighbours.of(row).iter().zip(&mut gradients) {
                let others = [changes[a as usize], changes[b as usize], changes[c as usize], changes[d as usize]];
                let force = gradient * (change + R::Quad::from_lanes(others));
                sum = sum + scatter_reactions::<R>(force_changes, batch, force, Default::default());
            }
            force_changes[row] = force_changes[row] + sum;
        }
        bodies.iter_mut().for_each(|body| body.force_change = Default::default());
        for contact in contacts {
            let force = contact.force(changes[contact.row]);
            let body = &mut bodies[contact.body];
            force_changes[contact.row] = force_changes[contact.row] + force;
            body.force_change = body.force_change - force;
        }

        let mut inertial_term = R::Quad::default();
        let mut elastic_term = R::ZERO;
        for ((particle, &force), &change) in particles.iter().zip(force_changes.iter()).zip(changes.iter()) {
            inertial_term = inertial_term + force * splat_quad(particle.inverse_mass) * force;
            elastic_term += change * particle.compliance * change;
        }
        for body in bodies.iter() {
            inertial_term = inertial_term + body.force_change * splat_quad(body.inverse_mass) * body.force_change;
        }
        sum_lanes::<R>(inertial_term) + elastic_term.to_f64()
    }

    /// Applies the fraction `step` of the iteration's changes to the pressures, the forces and the displacements.
    #[inline(never)]
    fn apply_changes(&mut self, step: R, rows: &mut [R::Quad], forces: &mut [R::Quad]) {
        for (index, particle) in self.particles.iter().enumerate() {
            let force = self.force_changes[index] * splat_quad(step);
            let [x, y, z, pressure] = rows[index].lanes();
            self.pressure_changes[index] = self.pressure_changes[index] * step;
            rows[index] = Quad::from_lanes([x, y, z, pressure + self.pressure_changes[index]]);
            self.displacements[index] = self.displacements[index] + force * splat_quad(particle.inverse_mass);
            forces[index] = forces[index] + force;
        }
        for body in &mut self.bodies {
            body.displacement = body.displacement + body.force_change * splat_quad(body.inverse_mass * step);
        }
    }
}

/// Stores the gradient g = f·d of each pair, and sets each row of `gradient_sums` to Σg, with Σg² in the fourth lane.
#[inline(never)]
fn find_gradients<R: Real>(
    kernel: Kernel,
    neighbours: &Neighbours<R>,
    gradients: &mut Vec<Vec3<R::Quad>>,
    gradient_sums: &mut Vec<R::Quad>,
) {
    let rows = &neighbours.rows[..];
    // Both particles of a pair gain g², so −g² is scattered to the neighbour and the sign is restored for the row itself.
    let negate_fourth_lane = R::Quad::from_lanes([R::ONE, R::ONE, R::ONE, -R::ONE]);
    gradients.clear();
    gradient_sums.clear();
    gradient_sums.resize(rows.len(), Default::default());
    for row in 0..rows.len() - 1 {
        let position = broadcast::<R>(rows[row]).vector;
        let mut sum = R::Quad::default();
        for batch in neighbours.of(row) {
            let offset = position - gather::<R>(rows, batch).vector;
            let gradient = offset * kernel.gradient_factor(offset.length_squared().square_root());
            let negative_square = R::Quad::default() - gradient.length_squared();
            sum = sum + scatter_reactions::<R>(gradient_sums, batch, gradient, negative_square);
            gradients.push(gradient);
        }
        gradient_sums[row] = gradient_sums[row] + sum * negate_fourth_lane;
    }
}
