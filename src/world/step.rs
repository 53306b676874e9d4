//! One step of the world, in the order that it happens.

use super::model::{Model, Part};
use super::state::State;
use super::system::{PartSystem, Rotors};
use crate::contact::{self, Crowded, Matter, Mover, Setting};
use crate::forces::Flow;
use crate::integrate::{Phase, System, Vector};
use crate::math::{Real, Vec3};
use crate::points::Points;

/// The room that a step works in. It grows to what the scene needs, after which a step allocates nothing.
#[derive(Default)]
pub struct Scratch<R: Real> {
    phase: Phase<R>,
    rotors: Rotors<R>,
    contacts: contact::Workspace,
}

pub fn step<R: Real>(model: &Model, state: &mut State<R>, scratch: &mut Scratch<R>, dt: f64) -> Result<(), Crowded> {
    let State { points, histories, loads, hand, clock, books } = state;
    let Scratch { phase, rotors, contacts } = scratch;
    let setting = Setting { scenery: &model.scenery, contact: &model.contact, dt, epsilon: R::EPSILON };

    contacts.movers.clear();
    if model.has_spheres {
        let still = |slot: usize| (points.position.get(slot), Vec3::ZERO);
        contacts.movers.extend((0..model.free.start).map(|slot| mover(model, points, slot, still(slot), dt)));
    }

    // Integrate each part as if nothing were in its way, and note the points for which something may be.
    let mut evaluations = 0;
    for (part, history) in model.parts.iter().zip(histories.iter_mut()) {
        part.load(points, phase);
        let mut system = PartSystem { model, part, points, hand: *hand, rotors, evaluations: 0 };
        part.method.step(&mut system, phase, history, dt);
        evaluations = evaluations.max(system.evaluations);
        gather_movers(model, part, points, phase, &setting, &mut contacts.movers);
        spin_freely(part, points, dt);
        part.store(phase, history, points, &mut books.flows);
    }

    // Correct those points' paths for what they hit or rest on.
    books.flows[Flow::Impacts] += contacts.resolve(&setting, loads)?;
    for mover in contacts.movers.iter().filter(|mover| mover.changed) {
        points.position.set(mover.slot, mover.position.cast());
        points.velocity.set(mover.slot, mover.velocity.cast());
        histories[model.part_at(mover.slot)].outdate();
    }

    clock.force_evaluations += evaluations;
    clock.tick(dt);
    Ok(())
}

/// The point in a slot, on its way from where the store has it to `end`.
#[inline]
fn mover<R: Real>(model: &Model, points: &Points<R>, slot: usize, end: (Vec3<R>, Vec3<R>), dt: f64) -> Mover {
    let start = (points.position.get(slot).cast(), points.velocity.get(slot).cast());
    let inverse_mass = if slot < model.free.start { 0.0 } else { 1.0 / points.mass[slot].to_f64() };
    let radius = points.radius.get(slot).map_or(0.0, |radius| radius.to_f64());
    let matter = Matter { inverse_mass, radius, restitution: model.restitution_at(slot) };
    Mover::new(slot, start, (end.0.cast(), end.1.cast()), dt, matter)
}

fn gather_movers<R: Real>(
    model: &Model,
    part: &Part,
    points: &Points<R>,
    end: &Phase<R>,
    setting: &Setting,
    movers: &mut Vec<Mover>,
) {
    let (position, velocity) = (part.columns(&end.x), part.columns(&end.v));
    let mut gather = |index: usize| {
        let read = |[x, y, z]: [&[R]; 3]| Vec3::new(x[index], y[index], z[index]);
        let mover = mover(model, points, part.slots.start + index, (read(position), read(velocity)), setting.dt);
        // A point that has left the numbers behind is for the ledger to report.
        if mover.ball().radius.is_finite()
            && (model.has_spheres || model.scenery.may_stop(mover.ball(), setting.skin()))
        {
            movers.push(mover);
        }
    };
    if model.has_spheres {
        (0..part.slots.len()).for_each(gather);
    } else if !model.scenery.walls.is_empty() {
        model.scenery.suspects(position, &mut gather);
    }
}

/// Turns the spheres that feel no torque. Their spin is constant, which every integrator would follow exactly.
fn spin_freely<R: Real>(part: &Part, points: &mut Points<R>, dt: f64) {
    if points.is_rigid() {
        for slot in part.slots.clone().filter(|&slot| points.spin.get(slot) != Vec3::ZERO && !part.turns(slot)) {
            points.orientation[slot] = points.orientation[slot].cast().turned(points.spin.get(slot).cast() * dt).cast();
        }
    }
}

/// Visits each free point's slot with the sum of the forces on it, contacts aside.
pub fn forces<R: Real>(model: &Model, state: &State<R>, mut visit: impl FnMut(usize, Vec3)) {
    let (mut phase, mut rotors, mut a) = (Phase::default(), Rotors::default(), Vector::default());
    for part in &model.parts {
        part.load(&state.points, &mut phase);
        let mut system =
            PartSystem { model, part, points: &state.points, hand: state.hand, rotors: &mut rotors, evaluations: 0 };
        system.accelerate(&phase.x, &phase.v, &mut a);
        for (index, slot) in part.slots.clone().enumerate() {
            let acceleration = Vec3::from(part.columns(&a).map(|column| column[index]));
            visit(slot, acceleration.cast() * state.points.mass[slot].to_f64());
        }
    }
}
