//! The most points that each emitter can have alive. Slots for them are set aside at the start, so a run never grows.

use super::emitter::Emitter;
use crate::base::error::{Error, Result, quoted, rounded_number, suggestion};
use crate::base::limits;
use crate::pipeline::builder::{GroupEntry, SceneGroups};

/// The fraction by which a span of time is lengthened before births are counted in it, since birth times may be rounded to f32.
const TIME_MARGIN: f64 = 1e-5;

/// The size of one emitter's pool.
pub struct Capacity<'a> {
    pub group: &'a GroupEntry<'a>,
    pub emitter: &'a Emitter,
    /// The index of the parent's entry in the same list, which is always an earlier one.
    pub parent: Option<usize>,
    /// The number of slots that the pool needs.
    pub slots: usize,
    /// The most points that the emitter can give birth to in one step.
    pub births_per_step: usize,
}

/// Sizes a scene's emitters, and lists them with parents before their children. The scene has `other_points` besides theirs.
pub fn plan<'a>(scene: &'a SceneGroups<'a>, other_points: usize) -> Result<Vec<Capacity<'a>>> {
    let mut planned = Vec::new();
    let mut total = other_points as f64;
    while let Some(next) = next_in_order(scene, &planned) {
        let Capacity { group, emitter, parent, .. } = next;
        let index = planned.len();
        planned.push(next);
        let alive = most_births_within(&planned, index, emitter.lifetimes()[1]);
        let births = most_births_within(&planned, index, scene.dt);
        total += alive;
        check_limits(emitter, parent.is_some(), scene.dt, total, births).map_err(|error| group.locate(error))?;
        // Points that were born before a change to the scene are not bounded by the changed numbers.
        planned[index].slots = (alive + group.survivors as f64) as usize;
        planned[index].births_per_step = births as usize;
    }
    check_parents(scene, &planned).map(|()| planned)
}

fn is_planned(planned: &[Capacity], group: &GroupEntry) -> bool {
    planned.iter().any(|capacity| capacity.group.index == group.index)
}

/// The first emitter that is not planned yet, and whose parent, if it has one, is.
fn next_in_order<'a>(scene: &'a SceneGroups<'a>, planned: &[Capacity]) -> Option<Capacity<'a>> {
    scene.of_type::<Emitter>().find_map(|(group, emitter)| {
        let parent = planned.iter().position(|capacity| Some(capacity.group.id) == emitter.parent.as_deref());
        let is_next = parent.is_some() == emitter.parent.is_some() && !is_planned(planned, group);
        is_next.then_some(Capacity { group, emitter, parent, slots: 0, births_per_step: 0 })
    })
}

/// Refuses an emitter that could bring the scene to a `total` of too many points, or have too many `births` in a step.
fn check_limits(emitter: &Emitter, has_parent: bool, dt: f64, total: f64, births: f64) -> Result<()> {
    let limit = limits::POINTS;
    // Empty bursts take time too.
    if !has_parent && !emitter.is_stream() && dt * emitter.frequency() > limit as f64 {
        return Err(Error::at("interval", format!("this makes more than {limit} bursts in one step. Lengthen it.")));
    }
    let message = if total > limit as f64 {
        let whose = if has_parent { "this or its parent's, or a lifetime" } else { "this or the lifetime" };
        format!(
            "this could bring the scene to {} points, and the limit is {limit}. Lower {whose}.",
            rounded_number(total)
        )
    } else if births > limit as f64 {
        format!(
            "this could make {} points in one step, and the limit is {limit}. Lower it, or dt.",
            rounded_number(births)
        )
    } else {
        return Ok(());
    };
    Err(Error::at(if emitter.is_stream() && emitter.rate.is_some() { "rate" } else { "count" }, message))
}

/// Refuses any emitter that could not be planned, because its parent does not exist or the parents form a cycle.
fn check_parents(scene: &SceneGroups, planned: &[Capacity]) -> Result<()> {
    let ids = || scene.of_type::<Emitter>().map(|(group, _)| group.id);
    let unplanned = || {
        let emitters = scene.of_type::<Emitter>().filter(|(group, _)| !is_planned(planned, group));
        emitters.filter_map(|(group, emitter)| Some((group, emitter.parent.as_deref()?)))
    };
    if let Some((group, parent)) = unplanned().find(|(_, parent)| ids().all(|id| id != *parent)) {
        let message = format!("no emitter has the id {}. {}", quoted(parent), suggestion(parent, ids()));
        return Err(group.locate(Error::at("parent", message)));
    }
    let message = "these parents go round in a circle, so the points would never end. Give one of them no parent.";
    unplanned().next().map_or(Ok(()), |(group, _)| Err(group.locate(Error::at("parent", message))))
}

/// The most births that the emitter at an index can have in any span of time of this many seconds.
fn most_births_within(planned: &[Capacity], index: usize, seconds: f64) -> f64 {
    let emitter = planned[index].emitter;
    let seconds = (seconds * (1.0 + TIME_MARGIN)).min(emitter.duration.unwrap_or(f64::INFINITY));
    let events = match planned[index].parent {
        Some(parent_index) => {
            let parent = &planned[parent_index];
            let [shortest, longest] = parent.emitter.lifetimes();
            // Parents that were born this far apart can die at the same instant.
            let spread = if parent.emitter.dies_on_impact { longest } else { longest - shortest };
            most_births_within(planned, parent_index, seconds + spread) + parent.group.survivors as f64
        }
        None if emitter.frequency() == 0.0 => f64::from(!emitter.is_stream()),
        None => (seconds * emitter.frequency() + emitter.vary.rate).floor() + 1.0,
    };
    events * emitter.largest_count()
}
