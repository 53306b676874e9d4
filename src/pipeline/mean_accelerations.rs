//! Records the mean acceleration over each step of the bodies that move with a soft body or a fluid, under XPBD or with a weld.
//!
//! Those may meet their neighbours by impulses within the step, so no evaluation of forces can tell their acceleration.

use super::model::Model;
use super::part::Part;
use super::state::State;
use crate::base::limits;
use crate::base::math::{Real, Vec3};

/// Whether the accelerations of a part's discrete points are recorded.
fn is_recorded(model: &Model, part: &Part) -> bool {
    let has_hidden_forces = || part.discrete() != part.slots || model.integrator_of(part).integrator.is_xpbd();
    part.is_coupled && has_hidden_forces() && part.discrete().len() <= limits::EVENT_DRIVEN_POINTS
}

/// Notes the recorded points' velocities at the start of a step.
pub fn begin<R: Real>(model: &Model, state: &mut State<R>) {
    state.mean_accelerations.clear();
    let welded = state.welds.iter().flat_map(|weld| weld.slots()).filter(|&slot| !model.is_held(slot));
    for slot in model.parts.iter().filter(|part| is_recorded(model, part)).flat_map(Part::discrete).chain(welded) {
        state.mean_accelerations.push((slot, state.points.velocity.get(slot).cast()));
    }
}

/// Turns those velocities into accelerations, at the end of a step of `dt`.
pub fn finish<R: Real>(state: &mut State<R>, dt: f64) {
    for (slot, record) in &mut state.mean_accelerations {
        let velocity: Vec3 = state.points.velocity.get(*slot).cast();
        *record = (velocity - *record) / dt;
    }
}
