//! Changes a value while a run goes on. The changed scene is compiled afresh, and takes over the motion of the old.

use super::compile::{compile, point_of, restrained};
use super::joints;
use super::ledger::EnergyTotals;
use super::run::Run;
use crate::base::error::Result;
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::{Damage, Point, Points};
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::scene::format::SceneSpec;
use crate::schema::Effect;
use crate::schema::path::{Place, Segment};
use crate::subsystems::emitters::pool::EmitterPool;

/// `places` are what changed between the two scenes, which have the same members.
pub fn amend<R: Real>(old: &Model, state: &State<R>, spec: &SceneSpec, places: &[Place]) -> Result<(Model, Run<R>)> {
    let living = |member: usize| state.points.living(old.members[member].slots.clone()).map(|run| run.len()).sum();
    let (model, mut points) = compile::<R>(spec, &living, Some(old))?;
    let (energy, _) = state.books(old);
    // Motion that numerical error has made must not raise the energy scale, so the changed scene is then sized up at its start.
    let scale_at_start = (!state.books.is_honest(energy.error))
        .then(|| EnergyTotals::open(spec, &model, &mut points.clone(), 0.0).map_or(0.0, |books| books.scale));
    let (mut hand, mut broods) = (None, model.nurseries.iter().map(EmitterPool::brood).collect::<Vec<_>>());
    for (index, (member, before)) in model.members.iter().zip(&old.members).enumerate() {
        if let Some((own, earlier)) = member.nursery.zip(before.nursery) {
            let (nursery, earlier) = (&model.nurseries[own], (&old.nurseries[earlier], &state.broods[earlier]));
            broods[own] = nursery.adopt(earlier, living(index), state.clock.time);
            points.vacant[nursery.vacancy].start += living(index);
        }
        if let Some(fluid) = member.fluid {
            points.vacant[model.waters.fluids[fluid].vacancy].start = member.slots.start + living(index);
        }
        for (slot, old_slot) in member.slots.clone().zip(before.slots.clone()).take(living(index)) {
            // An emitted point keeps the mass that it was born with.
            let Point { mass, radius, .. } =
                if member.nursery.is_some() { state.points.get(old_slot) } else { points.get(slot) };
            let mut point = Point { mass, radius, ..state.points.get(old_slot) };
            for place in places {
                if let [Segment::Key(list), Segment::Index(body), Segment::Key(field), ref component @ ..] =
                    place.segments[..]
                    && (list.key, body) == ("bodies", index)
                {
                    set_motion(&mut point, point_of(&spec.bodies[body]), field.key, component);
                }
            }
            points.set(slot, restrained(point, member));
            points.wet.set_pressure(slot, state.points.wet.pressure_at(old_slot));
            if member.swarm.is_some() {
                points.wet.density[slot] = state.points.wet.density[old_slot];
            }
            if let Some(held) = state.hand.filter(|hand| hand.slot == old_slot) {
                hand = Some(crate::dynamics::forces::hand::Hand { slot, ..held });
            }
        }
    }

    joints::restrain(&model, &mut points)?;
    carry_wear(old, &state.points.wear, &model, &mut points, places);

    let fresh = EnergyTotals::open(spec, &model, &mut points, state.clock.time)?;
    let mut books = EnergyTotals { push: fresh.push, least: fresh.least, ..state.books };
    books.book_edit(fresh.opening - energy.total, energy.error);
    books.scale = books.scale.max(scale_at_start.unwrap_or(fresh.scale));
    let (mut clock, readings) = (state.clock, state.readings.clone());
    if (model.dt, model.is_adaptive, model.has_variable_step()) != (old.dt, old.is_adaptive, old.has_variable_step()) {
        clock.stride = Default::default();
    }
    let run = Run::resume(State { hand, broods, clock, readings, ..State::new(&model, points, books) });
    Ok((model, run))
}

/// What was torn stays torn. The strains that XPBD found still hold, unless a body has been moved or the elements differ.
fn carry_wear<R: Real>(old: &Model, wear: &Damage, model: &Model, points: &mut Points<R>, places: &[Place]) {
    let pieces = || old.structures().flat_map(|own| own.pieces.iter().map(move |piece| (own, piece)));
    for structure in model.structures() {
        let mut was_broken = vec![false; structure.links.len()];
        for piece in structure.pieces.iter().filter(|piece| piece.character.can_be_cut) {
            let before = pieces().filter(|(_, before)| before.member == piece.member);
            let broken =
                before.flat_map(|(own, before)| before.links.clone().map(|link| wear.broken[own.link_id(link)]));
            was_broken[piece.links.clone()].iter_mut().zip(broken).for_each(|(own, broken)| *own = broken);
        }
        structure.sever(points, &|_, link| was_broken[link]);
    }
    let layout = |model: &Model| {
        let parts = model.parts.iter().filter(|part| part.is_coupled);
        parts.map(|part| (part.slots.clone(), model.steppers[part.stepper].integrator.is_xpbd())).collect::<Vec<_>>()
    };
    let is_alike = wear.strains.len() == points.wear.strains.len() && layout(old) == layout(model);
    if is_alike && places.iter().all(|place| place.effect() < Effect::State) {
        points.wear.strains.clone_from(&wear.strains);
    }
}

/// Sets a starting value, or one component of it, in the present state.
fn set_motion(point: &mut Point, start: Point, key: &str, component: &[Segment]) {
    let (present, start) = match key {
        "position" => (&mut point.position, start.position),
        "velocity" => (&mut point.velocity, start.velocity),
        "angular_velocity" => (&mut point.spin, start.spin),
        "orientation" => return point.orientation = start.orientation,
        _ => return,
    };
    let mut values = present.to_array();
    match *component {
        [Segment::Index(axis)] => values[axis] = start.to_array()[axis],
        _ => values = start.to_array(),
    }
    *present = Vec3::from(values);
}
