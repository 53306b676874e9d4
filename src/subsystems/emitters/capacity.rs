//! The most points that each emitter can have alive. Room for them is set aside at the start, so a run never grows.

use super::emitter::Emitter;
use crate::base::error::{Error, Result, figure, quoted, suggestion};
use crate::base::limits;
use crate::scene::groups::Group;

pub struct Lineage<'a> {
    /// Its place among the groups.
    pub group: usize,
    pub emitter: &'a Emitter,
    /// A place in the same list, which is always an earlier one.
    pub parent: Option<usize>,
    /// How many points it has from before a change to the scene, which that change's numbers say nothing about.
    survivors: f64,
    pub room: usize,
    /// The most that it gives birth to in a step.
    pub births: usize,
}

/// The emitters, with parents before their children. `others` is how many points the scene has besides theirs.
pub fn take<'a>(
    groups: &'a [Group],
    dt: f64,
    others: usize,
    survivors: &dyn Fn(usize) -> usize,
) -> Result<Vec<Lineage<'a>>> {
    let emitters = || groups.iter().enumerate().filter_map(|(index, group)| Some((index, group.source().emitter()?)));
    let (mut list, mut total) = (Vec::<Lineage>::new(), others as f64);
    while let Some((group, emitter, parent)) = emitters().find_map(|(group, emitter)| {
        let is_parent = |known: &Lineage| Some(&groups[known.group].common.id) == emitter.parent.as_ref();
        let parent = list.iter().position(is_parent);
        let is_next = parent.is_some() == emitter.parent.is_some() && list.iter().all(|known| known.group != group);
        is_next.then_some((group, emitter, parent))
    }) {
        list.push(Lineage { group, emitter, parent, survivors: survivors(group) as f64, room: 0, births: 0 });
        let own = list.len() - 1;
        let (alive, births) = (born_within(&list, own, emitter.lifetimes()[1]), born_within(&list, own, dt));
        total += alive;
        // Empty bursts take time too.
        if parent.is_none() && !emitter.is_stream() && dt * emitter.frequency() > limits::POINTS as f64 {
            let message = format!("this makes more than {} bursts in one step. Lengthen it.", limits::POINTS);
            return Err(Error::at(format!("groups.{group}.interval"), message));
        }
        let (key, limit) =
            (if emitter.is_stream() && emitter.rate.is_some() { "rate" } else { "count" }, limits::POINTS);
        let message = if total > limit as f64 {
            let whose = if parent.is_some() { "this or its parent's, or a lifetime" } else { "this or the lifetime" };
            format!("this could bring the scene to {} points, and the limit is {limit}. Lower {whose}.", figure(total))
        } else if births > limit as f64 {
            format!("this could make {} points in one step, and the limit is {limit}. Lower it, or dt.", figure(births))
        } else {
            (list[own].room, list[own].births) = ((alive + list[own].survivors) as usize, births as usize);
            continue;
        };
        return Err(Error::at(format!("groups.{group}.{key}"), message));
    }
    let ids = || emitters().map(|(index, _)| groups[index].common.id.as_str());
    let left = || emitters().filter(|(group, _)| list.iter().all(|known| known.group != *group));
    let parents = || left().filter_map(|(group, emitter)| Some((group, emitter.parent.as_deref()?)));
    let (group, message) = match (parents().find(|(_, parent)| ids().all(|id| id != *parent)), parents().next()) {
        (Some((group, name)), _) => {
            (group, format!("no emitter has the id {}. {}", quoted(name), suggestion(name, ids())))
        }
        (_, Some((group, _))) => (
            group,
            "these parents go round in a circle, so the points would never end. Give one of them no parent.".into(),
        ),
        _ => return Ok(list),
    };
    Err(Error::at(format!("groups.{group}.parent"), message))
}

/// The most births of one emitter in any stretch of time of this length.
fn born_within(list: &[Lineage], index: usize, seconds: f64) -> f64 {
    let emitter = list[index].emitter;
    // The margin is for birth times that are kept in f32.
    let seconds = (seconds * (1.0 + 1e-5)).min(emitter.duration.unwrap_or(f64::INFINITY));
    let occasions = match list[index].parent {
        Some(parent) => {
            let (elder, [shortest, longest]) = (&list[parent], list[parent].emitter.lifetimes());
            let scatter = if elder.emitter.dies_on_impact { longest } else { longest - shortest };
            born_within(list, parent, seconds + scatter) + elder.survivors
        }
        None if emitter.frequency() == 0.0 => f64::from(!emitter.is_stream()),
        None => (seconds * emitter.frequency() + emitter.vary.rate).floor() + 1.0,
    };
    occasions * emitter.largest_litter()
}
