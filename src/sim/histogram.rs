//! Counts a run's points into the bins of one of its scene's histograms.

use crate::base::math::Real;
use crate::dynamics::forces::{Stage, typed};
use crate::formula::Block;
use crate::pipeline::member::Member;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::scene::histogram::Histogram;

/// The bins of a histogram of a state's points, as [`Histogram::count`] gives them.
pub fn bins<R: Real>(histogram: &Histogram, model: &Model, state: &State<R>) -> Vec<[f64; 3]> {
    let is_counted = |member: &&Member| histogram.group.as_ref().map_or(!member.fixed, |name| *name == member.name);
    let stage = Stage::of(&state.points, state.clock.time);
    let [values, conditions] = [&histogram.value, &histogram.when].map(|formula| {
        let mut results = Vec::new();
        for slots in
            model.members.iter().filter(is_counted).flat_map(|member| state.points.living(member.slots.clone()))
        {
            typed::run(&formula.0, slots, &stage, &mut |block: Block| results.extend_from_slice(block.result(0)));
        }
        results
    });
    let met = values.into_iter().zip(conditions).filter(|(value, condition)| *condition != 0.0 && value.is_finite());
    histogram.count(&met.map(|(value, _)| value).collect::<Vec<_>>())
}
