//! A free-body diagram: each force on one point.

use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{Flows, Response, Stage};
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Weight,
    /// These two have their places in the scene.
    Spring(usize),
    Force(usize),
    Hand,
    /// All that the rods, the rest of its own group, or a fluid add to the others.
    Rods,
    Group,
    Fluid,
    /// What a resting contact gave, on average, over the last step.
    Normal,
    Friction,
}

/// Those that are not zero.
pub fn forces_on<R: Real>(model: &Model, state: &State<R>, slot: usize) -> Vec<(Origin, Vec3)> {
    let (points, mut forces) = (&state.points, Vec::new());
    let mass = points.mass[slot].to_f64();
    let felt = |slots: Range<usize>, ends: [usize; 2], apply: &dyn Fn(&Stage<R>, &mut Response<R>)| {
        let rotors = ends.map(|end| points.get(end)).map(|point| (point.orientation.cast(), point.spin.cast()));
        let stage = Stage { rotors: &rotors, ..Stage::among(points, slots.clone(), state.clock.time) };
        let mut columns = [(); 3].map(|()| vec![R::ZERO; slots.len()]);
        let acceleration = columns.each_mut().map(|column| &mut column[..]);
        apply(&stage, &mut Response { acceleration, torque: &mut [Vec3::ZERO; 2], power: Flows::default() });
        Vec3::from(columns.map(|column| column[slot - slots.start])).cast() * mass
    };
    forces.push((Origin::Weight, model.gravity * mass));
    for (index, spring) in model.springs.iter().enumerate() {
        let ends = spring.ends.map(|end| end.slot);
        if ends.contains(&slot) {
            let mut spring = *spring;
            spring.ends.iter_mut().zip(0..).for_each(|(end, own)| end.rotor = end.rotor.map(|_| own));
            let between = ends[0].min(ends[1])..ends[0].max(ends[1]) + 1;
            forces.push((Origin::Spring(index), felt(between, ends, &|stage, response| spring.apply(stage, response))));
        }
    }
    let alone = |apply: &dyn Fn(&Stage<R>, &mut Response<R>)| felt(slot..slot + 1, [slot; 2], apply);
    for (index, (force, reach)) in model.forces.iter().enumerate() {
        forces.push((Origin::Force(index), alone(&|stage, response| force.law().apply(reach, stage, response))));
    }
    forces.extend(state.hand.map(|hand| (Origin::Hand, alone(&|stage, response| hand.apply(stage, response)))));
    let part = &model.parts[model.part_at(slot)];
    // Under XPBD a group's forces cannot be told from where its points are.
    let has_rest = if slot < part.loose_end() {
        part.has_rods || !part.wet.is_empty()
    } else {
        !model.steppers[part.stepper].integrator.is_xpbd()
    };
    if has_rest {
        let mut rest = forces.iter().fold(Vec3::ZERO, |sum, (_, force)| sum - *force);
        super::step::forces(model, points, state.hand, state.clock.time, &mut |own, force| {
            rest += force * f64::from(own == slot)
        });
        let loose = if part.wet.is_empty() { Origin::Rods } else { Origin::Fluid };
        forces.push((if slot < part.loose_end() { loose } else { Origin::Group }, rest));
    }
    let inverse_mass = |slot: usize| if model.free.contains(&slot) { 1.0 / points.mass[slot].to_f64() } else { 0.0 };
    for [normal, friction] in state.loads.iter().filter_map(|load| load.forces_on(slot, inverse_mass)) {
        forces.extend([(Origin::Normal, normal), (Origin::Friction, friction)]);
    }
    let largest = forces.iter().map(|(_, force)| force.length()).fold(0.0, f64::max);
    forces.retain(|(_, force)| force.length() > 1e-5 * largest);
    forces
}
