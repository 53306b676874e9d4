//! The forces. Each keeps its law beside its potential or its power, so that the ledger cannot drift from the motion.

pub mod gravity;
pub mod hand;
pub mod spring;
mod stage;
#[cfg(test)]
mod tests;
mod typed;

pub use gravitation::NEWTONS_CONSTANT;
pub use stage::{Flow, Flows, Response, Stage};

use crate::error::Result;
use crate::math::Real;
use crate::param::{Effect, record, registry};
use crate::points::Points;
use std::ops::Range;

/// The points that a force acts on, as runs of slots in order.
#[derive(Clone, Default)]
pub struct Reach {
    pub free: Vec<Range<usize>>,
    pub fixed: Vec<Range<usize>>,
}

impl Reach {
    /// The free ones, and then the fixed.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.free.iter().chain(&self.fixed).cloned().flatten()
    }

    pub fn count(&self) -> usize {
        self.free.iter().chain(&self.fixed).map(Range::len).sum()
    }
}

/// What the solver must know about a force before it runs.
#[derive(Clone, Copy, Default)]
pub struct Nature {
    /// Its pull on a point depends on the others, so that they must all be stepped together.
    pub couples: bool,
    /// It depends on positions alone, and its potential accounts for all its work.
    pub is_conservative: bool,
    /// Nothing bounds the energy that it can supply.
    pub drives: bool,
}

/// What could make a force blow up: some points, and the rest of a sentence that begins with their names.
pub struct Suspicion {
    pub slots: Vec<usize>,
    pub predicate: String,
}

/// A force that a scene lists under `forces`.
pub trait Law<R: Real> {
    /// Adds the force's accelerations, and the power that no potential accounts for.
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>);

    /// The potential energy, of a force that has one.
    fn potential(&self, _reach: &Reach, _points: &Points<R>, _time: f64) -> f64 {
        0.0
    }

    fn nature(&self) -> Nature {
        Nature::default()
    }

    /// The cost of applying it to this many points, in units of a simple force on one point. It may refuse that many.
    fn effort(&self, count: usize) -> Result<usize> {
        Ok(count)
    }

    fn suspicion(&self, _reach: &Reach, _points: &Points<R>, _time: f64) -> Option<Suspicion> {
        None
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
    "gravitation" => gravitation::Gravitation,
    "formula" => formula::FormulaForce,
    "potential" => potential::PotentialForce,
}

impl Force {
    pub fn nature(&self) -> Nature {
        self.law::<f64>().nature()
    }
}
