//! One step of the world, in the order that it happens.

use super::model::{Model, Part};
use super::state::State;
use super::system::{PartSystem, Room};
use crate::contact::{self, Matter, Mover, Setting};
use crate::forces::Flow;
use crate::forces::hand::Hand;
use crate::integrate::{Frame, Phase, Request, System, Vector};
use crate::math::{Real, Vec3};
use crate::points::Points;

/// The room that a step works in. It grows to what the scene needs, after which a step allocates nothing.
#[derive(Default)]
pub struct Scratch<R: Real> {
    phase: Phase<R>,
    room: Room<R>,
    contacts: contact::Workspace,
}

/// Why a step could not be finished.
#[derive(Clone, Copy)]
pub enum Trouble {
    Crowded,
    Unsolved,
}

fn request(model: &Model, time: f64, dt: f64) -> Request {
    // No search may hold up a page for more than a second or two.
    let patience = (200_000_000 / (model.effort as u64 + 500)).max(100);
    Request { time, dt, tolerance: model.tolerance, patience }
}

/// Returns the error that an adaptive method measured, as a multiple of its tolerance.
pub fn step<R: Real>(model: &Model, state: &mut State<R>, scratch: &mut Scratch<R>, dt: f64) -> Result<f64, Trouble> {
    state.ledger.take();
    let State { points, histories, loads, hand, clock, books, .. } = state;
    if let Some(solution) = &model.solution {
        clock.tick(dt);
        solution
            .bodies_at(clock.time)
            .for_each(|(slot, [position, velocity, _])| points.set_motion(slot, position, velocity));
        return Ok(0.0);
    }
    let Scratch { phase, room, contacts } = scratch;
    let setting = Setting { scenery: &model.scenery, contact: &model.contact, dt, epsilon: R::EPSILON };

    contacts.movers.clear();
    if model.has_spheres {
        let still = |slot: usize| (points.position.get(slot), Vec3::ZERO);
        contacts.movers.extend((0..model.free.start).map(|slot| mover(model, points, slot, still(slot), dt)));
    }

    // Integrate each part as if nothing were in its way, and note the points for which something may be.
    let (request, mut evaluations, mut error) = (request(model, clock.time, dt), 0, 0.0_f64);
    for (part, history) in model.parts.iter().zip(histories.iter_mut()) {
        part.load(points, phase);
        let mut system = PartSystem::new(model, part, points, *hand, clock.time, room);
        let stepper = &model.steppers[part.stepper];
        let outcome = stepper.step(&mut system, phase, history, request);
        clock.force_evaluations += system.evaluations.saturating_sub(evaluations);
        evaluations = evaluations.max(system.evaluations);
        error = error.max(outcome.map_err(|_| Trouble::Unsolved)?);
        if system.has_flows() {
            stepper.tally(&mut system, phase, dt);
        }
        gather_movers(model, part, points, phase, &setting, &mut contacts.movers);
        spin_freely(part, points, dt);
        part.store(phase, history, points, &mut books.flows);
    }

    // Correct those points' paths for what they hit or rest on.
    books.flows[Flow::Impacts] += contacts.resolve(&setting, loads).map_err(|_| Trouble::Crowded)?;
    let falls_freely = model.springs.is_empty() && model.forces.is_empty() && hand.is_none();
    for mover in contacts.movers.iter().filter(|mover| mover.changed) {
        points.set_motion(mover.slot, mover.position, mover.velocity);
        histories[model.part_at(mover.slot)].outdate(falls_freely);
        clock.has_touched = true;
    }

    clock.tick(dt);
    Ok(error)
}

/// The point in a slot, on its way from where the store has it to `end`.
#[inline(always)]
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
pub fn forces<R: Real>(
    model: &Model,
    points: &Points<R>,
    hand: Option<Hand>,
    time: f64,
    visit: &mut dyn FnMut(usize, Vec3),
) {
    let (mut phase, mut room, mut a) = (Phase::default(), Room::default(), Vector::default());
    for part in &model.parts {
        part.load(points, &mut phase);
        PartSystem::new(model, part, points, hand, time, &mut room).accelerate(&phase.x, &phase.v, &mut a);
        for (index, slot) in part.slots.clone().enumerate() {
            let acceleration = Vec3::from(part.columns(&a).map(|column| column[index]));
            visit(slot, acceleration.cast() * points.mass[slot].to_f64());
        }
    }
}

/// What each statement of the next step would do to some slots of one part, contacts aside.
pub fn walk<R: Real>(model: &Model, state: &State<R>, slots: &[usize], dt: f64) -> Option<Vec<Frame>> {
    let index = model.part_at(*slots.first()?);
    let (part, State { points, hand, clock, .. }) = (&model.parts[index], state);
    let (mut phase, room) = (Phase::default(), &mut Room::default());
    part.load(points, &mut phase);
    let mut system = PartSystem::new(model, part, points, *hand, clock.time, room);
    let rows: Vec<usize> = slots.iter().map(|slot| slot - part.slots.start).collect();
    model.steppers[part.stepper].walk(
        &mut system,
        &mut phase,
        &state.histories[index],
        request(model, clock.time, dt),
        &rows,
    )
}
