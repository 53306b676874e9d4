//! A free-body diagram: each force on one point. The forces add up to its mass times its acceleration.

use super::reactions::Reactions;
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{EnergyFlows, ForceAccumulator, Stage};
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use std::ops::Range;

/// A force below this fraction of the largest on its point is left out of the diagram.
const NEGLIGIBLE: f64 = 1e-5;
/// The fraction of the largest force by which the forces at the end of a step may differ from their mean over it.
const CHANGE_IN_A_STEP: f64 = 0.02;

/// What exerts a force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Weight,
    /// The spring with this index in the scene's `springs`.
    Spring(usize),
    /// The force with this index in the scene's `forces`.
    Force(usize),
    Hand,
    /// The rod with this index in the scene's `rods`.
    Rod(usize),
    /// The weld of a body that sticks.
    Weld,
    /// The soft bodies that the point is part of or touches.
    Group,
    /// The fluid around the point.
    Fluid,
    /// The normal force of a resting contact.
    Normal,
    /// The friction of a resting contact.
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
            // XPBD leaves a stiff spring stretched by more than its force accounts for.
            spring.rest_length =
                state.spring_strains.get(index).map_or(spring.rest_length, |strain| spring.length(points) - strain);
            forces.push((Origin::Spring(index), felt(between, ends, &|stage, response| spring.apply(stage, response))));
        }
    }
    let alone = |apply: &dyn Fn(&Stage<R>, &mut ForceAccumulator<R>)| felt(slot..slot + 1, [slot; 2], apply);
    for (index, (force, reach)) in model.forces.fields.iter().enumerate() {
        forces.push((Origin::Force(index), alone(&|stage, response| force.law().apply(reach, stage, response))));
    }
    forces.extend(state.hand.map(|hand| (Origin::Hand, alone(&|stage, response| hand.apply(stage, response)))));

    let reactions = Reactions::on(model, state, slot);
    for &(index, tension) in &reactions.tensions {
        let ends = model.constraints.rods[index].ends;
        if let Some(side) = ends.iter().position(|&end| end == slot) {
            let axis = (points.get(ends[1 - side]).position - points.get(slot).position).direction();
            forces.push((Origin::Rod(index), axis.unwrap_or(Vec3::ZERO) * tension));
        }
    }
    for &[normal, friction] in &reactions.contacts {
        forces.extend([(Origin::Normal, normal), (Origin::Friction, friction)]);
    }

    // What the listed forces leave of m·a is the force of a soft body, of a fluid, of a weld that the time-stepping solver
    // holds, or of a typed force's switch that the point slides along. Under XPBD a mesh's own forces cannot be told from the
    // positions of its points.
    let part = &model.parts[model.part_at(slot)];
    let remainder = forces.iter().fold(reactions.acceleration * mass, |sum, (_, force)| sum - *force);
    let is_welded = state.welds.iter().any(|weld| weld.slots().any(|welded| welded == slot));
    let switched = model.forces.fields.iter().position(|(force, _)| force.switched().is_some());
    let origin = match () {
        () if slot >= part.meshed.start => (!model.integrator_of(part).integrator.is_xpbd()).then_some(Origin::Group),
        () if !part.meshless.is_empty() => Some(Origin::Fluid),
        () if !part.meshed.is_empty() => Some(Origin::Group),
        () if is_welded && reactions.is_mean => Some(Origin::Weld),
        () => switched.map(Origin::Force),
    };
    let largest = |forces: &[(Origin, Vec3)]| forces.iter().map(|(_, force)| force.length()).fold(0.0, f64::max);
    let least_remainder = if reactions.is_mean { CHANGE_IN_A_STEP * largest(&forces) } else { 0.0 };
    forces.extend(origin.filter(|_| remainder.length() > least_remainder).map(|origin| (origin, remainder)));
    let largest = largest(&forces);
    forces.retain(|(_, force)| force.length() > NEGLIGIBLE * largest);
    forces
}
