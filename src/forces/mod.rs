//! The forces. Each keeps its law beside its potential or its power, so that the ledger cannot drift from the motion.

pub mod gravity;
pub mod hand;
pub mod spring;
mod stage;
#[cfg(test)]
mod tests;

pub use stage::{Flow, Flows, Response, Stage};

use crate::math::Real;
use crate::param::{Effect, record, registry};
use crate::points::Points;
use std::ops::Range;

/// A force that a scene lists under `forces`. `slots` are the free points that it acts on.
pub trait Law<R: Real> {
    /// Adds the force's accelerations, and the power that no potential accounts for.
    fn apply(&self, slots: Range<usize>, stage: &Stage<R>, response: &mut Response<R>);

    /// The potential energy, of a force that has one.
    fn potential(&self, _slots: Range<usize>, _points: &Points<R>) -> f64 {
        0.0
    }
}

record! {
    /// Every force has a `type`, the keys of that type, and these.
    pub struct AnyForce {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of the bodies and groups that feel it. Without this, everything does.
        acts_on: Option<Vec<String>>;
    }
}

registry! {
    pub struct Force { common: AnyForce, fn law[R: Real] -> dyn Law<R> }
    "drag" => drag::Drag,
}
