//! A free-body diagram: each force on one point.

use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{EnergyFlows, ForceAccumulator, Stage};
use crate::pipeline::model::Model;
use crate::pipeline::part_system::visit_net_forces;
use crate::pipeline::state::State;
use std::ops::Range;

/// A force below this fraction of the largest on its point is left out of the diagram.
const NEGLIGIBLE: f64 = 1e-5;

/// What exerts a force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Weight,
    /// The spring with this index in the scene's `springs`.
    Spring(usize),
    /// The force with this index in the scene's `forces`.
    Force(usize),
    Hand,
    /// All the rods on the point, together.
    Rods,
    /// The rest of the point's own soft body.
    Group,
    /// The fluid around the point.
    Fluid,
    /// The normal force of a resting contact, averaged over the last step.
    Normal,
    /// The friction of a resting contact, averaged over the last step.
    Friction,
}

/// The forces on the point in a slot, in N, without those that are negligible.
pub fn forces_on<R: Real>(model: &Model, state: &State<R>, slot: usize) -> Vec<(Origin, Vec3)> {
    let points = &state.points;
    let mut forces = Vec::new();
    let mass = points.mass[slot].to_f64();
    // The force on the point from one source, evaluated among some slots, with the points in `ends` as its rotors.
    let felt = |slots: Range<usize>, ends: [usize; 2], apply: &dyn Fn(&Stage<R>, &mut ForceAccumulator<R>)| {
        let rotors =
            ends.map(|end| points.get(end)).map(|point| (point.orientation.cast(), point.angular_velocity.cast()));
        let stage = Stage { rotors: &rotors, ..Stage::of_slots(points, slots.clone(), state.clock.time) };
        let mut columns = [(); 3].map(|()| vec![R::ZERO; slots.len()]);
        let acceleration = columns.each_mut().map(|column| &mut column[..]);
        apply(
            &stage,
            &mut ForceAccumulator { acceleration, torque: &mut [Vec3::ZERO; 2], power: EnergyFlows::default() },
        );
        Vec3::from(columns.map(|column| column[slot - slots.start])).cast() * mass
    };
    forces.push((Origin::Weight, model.forces.gravity * mass));
    for (index, spring) in model.forces.springs.iter().enumerate() {
        let ends = spring.ends.map(|end| end.slot);
        if ends.contains(&slot) {
            let mut spring = *spring;
            spring.ends.iter_mut().zip(0..).for_each(|(end, side)| end.rotor = end.rotor.map(|_| side));
            let between = ends[0].min(ends[1])..ends[0].max(ends[1]) + 1;
            forces.push((Origin::Spring(index), felt(between, ends, &|stage, response| spring.apply(stage, response))));
        }
    }
    let alone = |apply: &dyn Fn(&Stage<R>, &mut ForceAccumulator<R>)| felt(slot..slot + 1, [slot; 2], apply);
    for (index, (force, reach)) in model.forces.fields.iter().enumerate() {
        forces.push((Origin::Force(index), alone(&|stage, response| force.law().apply(reach, stage, response))));
    }
    forces.extend(state.hand.map(|hand| (Origin::Hand, alone(&|stage, response| hand.apply(stage, response)))));
    let part = &model.parts[model.part_at(slot)];
    // Rods and subsystems give only a sum, which is the remainder of the net force. Under XPBD a mesh's forces cannot be
    // told from the positions of its points.
    let has_remainder = if slot < part.meshed.start {
        part.has_rods() || !part.meshless.is_empty()
    } else {
        !model.integrator_of(part).integrator.is_xpbd()
    };
    if has_remainder {
        let mut remainder = forces.iter().fold(Vec3::ZERO, |sum, (_, force)| sum - *force);
        visit_net_forces(model, state.configuration(), &mut |visited, force| {
            remainder += force * f64::from(visited == slot)
        });
        let unmeshed = if part.meshless.is_empty() { Origin::Rods } else { Origin::Fluid };
        forces.push((if slot < part.meshed.start { unmeshed } else { Origin::Group }, remainder));
    }
    let inverse_mass = |slot: usize| if model.free.contains(&slot) { 1.0 / points.mass[slot].to_f64() } else { 0.0 };
    for [normal, friction] in state.contact_cache.iter().filter_map(|contact| contact.forces_on(slot, inverse_mass)) {
        forces.extend([(Origin::Normal, normal), (Origin::Friction, friction)]);
    }
    let largest = forces.iter().map(|(_, force)| force.length()).fold(0.0, f64::max);
    forces.retain(|(_, force)| force.length() > NEGLIGIBLE * largest);
    forces
}
