//! What soft bodies add to a step of XPBD: their drag, their elements as constraints, and their contacts.

use super::contact::{self, Interval, SearchHorizon, SoftContactSolver, SolverPoint};
use super::model::SoftPart;
use super::projection::Projection;
use super::settings::SETTINGS;
use super::{CellLaw, Damage};
use crate::base::math::{Number, Real, Vec3, quad_to_vec3, splat_quad, vec3_to_quad};
use crate::collision::Sweep;
use crate::dynamics::forces::EnergyFlow;
use crate::pipeline::error::StepError;
use crate::pipeline::subsystem::{XpbdConstraints, XpbdStep};
use crate::pipeline::type_map::{SubsystemScratch, SubsystemStates};
use crate::pipeline::xpbd_state::XpbdState;
use crate::pipeline::xpbd_substeps::SubstepEstimate;

/// The straight path that the last search for contacts expects a point to follow.
#[derive(Clone, Copy)]
struct ExpectedPath<Q> {
    /// The point's expected displacement since the start of the step, in m.
    displacement: Q,
    /// The change of the displacement in each sub-step, in m.
    increment: Q,
}

/// The working memory of soft bodies under XPBD.
#[derive(Default)]
struct XpbdScratch<R: Real> {
    projection: Projection<R>,
    contacts: SoftContactSolver,
    sweeps: Vec<Sweep>,
    /// How much longer the last search for contacts holds.
    horizon: SearchHorizon,
    /// The expected path of each row.
    expected: Vec<ExpectedPath<R::Quad>>,
}

impl<R: Real> XpbdConstraints<R> for SoftPart {
    fn estimate_substeps(&self, states: &SubsystemStates, estimate: &mut SubstepEstimate<R>) {
        let bodies = &self.bodies;
        let points = estimate.points;
        let damage = states.get();
        let slot = |row: u32| bodies.origin + row as usize;
        for body in &bodies.list {
            let mass: f64 = body.rows.clone().map(|row| points.mass[bodies.origin + row].to_f64()).sum();
            let load = (mass + estimate.carried_mass) * estimate.gravity / body.properties.load_paths;
            let share = if body.faces.is_empty() { 1.0 } else { SETTINGS.surface_load_share };
            for (index, link) in body.links.clone().zip(&bodies.links[body.links.clone()]) {
                let tension = (link.stiffness * bodies.extension(points, damage, index)).max(0.0);
                estimate.add_spring(link.ends.map(slot), link.stiffness, link.rest_length, share * load + tension);
            }
        }
        for cell in &bodies.cells {
            let corners = cell.corners.iter().zip(cell.max_squared_gradients());
            let inverse_effective_mass =
                corners.map(|(&row, squared_gradient)| estimate.inverse_mass(slot(row)) * squared_gradient).sum();
            estimate.add_element(cell.stiffness, inverse_effective_mass, cell.law == CellLaw::Bend);
        }
    }

    fn begin(&self, step: &mut XpbdStep<R>) -> Result<(), StepError> {
        let XpbdScratch::<R> { projection, contacts, sweeps, horizon, .. } = step.scratch.get();
        let damage = step.start.subsystems.get();
        projection.prepare(
            &self.bodies,
            step.start.points,
            damage,
            &step.state.start,
            &step.state.inverse_mass,
            step.substep,
        );
        if self.can_collide {
            step.model.collision.sweep_colliders(step.start.time, step.dt, sweeps)?;
            self.load_solver_points(step.part, step.start.points, &mut contacts.points);
            *horizon = SearchHorizon::default();
        }
        Ok(())
    }

    /// Applies each body's own drag by implicit Euler, so that any amount of it is stable.
    fn damp(&self, step: &mut XpbdStep<R>) {
        for body in self.bodies.list.iter().filter(|body| body.properties.drag > 0.0) {
            let kept = 1.0 / (1.0 + step.substep * body.properties.drag);
            let masses = &step.start.points.mass[step.part.slots.start..][body.rows.clone()];
            let mut twice_kinetic = R::Quad::default();
            for (velocity, &mass) in step.state.velocity[body.rows.clone()].iter_mut().zip(masses) {
                twice_kinetic = twice_kinetic + *velocity * *velocity * splat_quad(mass);
                *velocity = *velocity * R::Quad::constant(kept);
            }
            step.state.flows[EnergyFlow::Drag] +=
                0.5 * (1.0 - kept * kept) * quad_to_vec3::<R>(twice_kinetic).l1_norm();
        }
    }

    fn project(&self, step: &mut XpbdStep<R>) {
        let XpbdScratch::<R> { projection, .. } = step.scratch.get();
        step.state.flows[EnergyFlow::Damping] += projection.project(&self.bodies, &mut step.state.displacement);
    }

    fn detect_contacts(&self, step: &mut XpbdStep<R>) {
        if !self.can_collide {
            return;
        }
        let XpbdStep { model, part, substep, .. } = *step;
        let XpbdScratch::<R> { contacts, sweeps, horizon, expected, .. } = step.scratch.get();
        let state = &*step.state;
        let rows = part.slots.len();
        let max_deviation = contact::SETTINGS.slack_per_axis * horizon.slack;
        if horizon.substeps == 0 || deviation::<R>(expected, &state.displacement) > max_deviation {
            (0..rows).for_each(|row| load_motion(state, row, substep, &mut contacts.points[row]));
            let contact_step = &model.collision.contact_step::<R>(sweeps, step.dt);
            let broken = &step.start.subsystems.get::<Damage>().broken;
            *horizon = contacts.detect(&self.collision_mesh, contact_step, broken, step.substeps_left);
            let moves = state.displacement.iter().zip(&state.previous_displacement);
            expected.clear();
            expected.extend(moves.map(|(&now, &before)| ExpectedPath { displacement: now, increment: now - before }));
        }
        horizon.substeps -= 1;
        for row in contacts.involved_rows.iter().map(|&row| row as usize).take_while(|&row| row < rows) {
            load_motion(state, row, substep, &mut contacts.points[row]);
        }
        for (slot, rotor) in part.rotors.iter().zip(&state.rotors) {
            contacts.points[slot - part.slots.start].angular_velocity = rotor.angular_velocity;
        }
    }

    fn solve_contacts(&self, step: &mut XpbdStep<R>) {
        if !self.can_collide {
            return;
        }
        let XpbdStep { model, part, substep, .. } = *step;
        let XpbdScratch::<R> { contacts, sweeps, .. } = step.scratch.get();
        let state = &mut *step.state;
        let interval =
            Interval { duration: substep, time_left: (step.substeps_left - 1) as f64 * substep, lag: substep };
        let Some(work) = contacts.resolve(&model.collision.contact_step::<R>(sweeps, step.dt), interval) else {
            return;
        };
        for index in contacts.involved_rows.iter().map(|&row| row as usize).take_while(|&row| row < part.slots.len()) {
            let point = &contacts.points[index];
            state.displacement[index] = vec3_to_quad::<R>(point.to - quad_to_vec3::<R>(state.start[index]));
            state.velocity[index] = vec3_to_quad::<R>(point.velocity);
        }
        for (slot, rotor) in part.rotors.iter().zip(&mut state.rotors) {
            rotor.angular_velocity = contacts.points[slot - part.slots.start].angular_velocity;
        }
        work.add_to(&mut state.flows);
        state.has_touched = true;
    }

    fn finish(&self, states: &mut SubsystemStates, scratch: &mut SubsystemScratch) {
        scratch.get::<XpbdScratch<R>>().projection.keep_strains(&self.bodies, states.get_mut());
    }
}

/// Gives a solver point the motion of a row over the present sub-step h.
#[inline(always)]
fn load_motion<R: Real>(state: &XpbdState<R>, row: usize, h: f64, point: &mut SolverPoint) {
    let start = quad_to_vec3::<R>(state.start[row]);
    let before = quad_to_vec3::<R>(state.previous_displacement[row]);
    let now = quad_to_vec3::<R>(state.displacement[row]);
    point.from = start + before;
    point.to = start + now;
    point.start_velocity = quad_to_vec3::<R>(state.velocity[row]);
    point.velocity = (now - before) * (1.0 / h);
}

/// Moves each expected path on by a sub-step, and returns the furthest that any point is from its own along an axis, in
/// m.
#[inline(never)]
fn deviation<R: Real>(expected: &mut [ExpectedPath<R::Quad>], displacements: &[R::Quad]) -> f64 {
    // The maximum starts above zero, since SIMD's `max` of two zeros differs between targets.
    let mut worst = R::Quad::constant(1e-30);
    for (path, &displacement) in expected.iter_mut().zip(displacements) {
        path.displacement = path.displacement + path.increment;
        worst = worst.larger((displacement - path.displacement) * (displacement - path.displacement));
    }
    let Vec3 { x, y, z } = quad_to_vec3::<R>(worst);
    x.max(y).max(z).sqrt()
}
