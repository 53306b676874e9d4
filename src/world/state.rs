//! The state: all that a step can change. A copy of it is a complete snapshot of a run.

use super::ledger::Books;
use crate::contact::Load;
use crate::forces::hand::Hand;
use crate::integrate::History;
use crate::math::Real;
use crate::points::Points;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub steps: u64,
    pub force_evaluations: u64,
    pub time: f64,
    /// The step and the time since which the step has had its present size. Counting from there, and not adding up
    /// steps, keeps rounding out of the time.
    epoch: (u64, f64),
}

impl Clock {
    pub fn tick(&mut self, dt: f64) {
        self.steps += 1;
        self.time = self.epoch.1 + (self.steps - self.epoch.0) as f64 * dt;
    }

    /// Says what time it is, before the size of the step changes.
    pub fn mark(&mut self, time: f64) {
        (self.time, self.epoch) = (time, (self.steps, time));
    }
}

#[derive(Clone)]
pub struct State<R: Real> {
    pub points: Points<R>,
    /// One for each part.
    pub histories: Vec<History<R>>,
    pub loads: Vec<Load>,
    pub hand: Option<Hand>,
    pub clock: Clock,
    pub books: Books,
}

impl<R: Real> State<R> {
    /// Becomes another state of the same model, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.points.copy_motion_from(&other.points);
        self.histories.iter_mut().zip(&other.histories).for_each(|(own, other)| own.copy_from(other));
        self.loads.clone_from(&other.loads);
        (self.hand, self.clock, self.books) = (other.hand, other.clock, other.books);
    }
}
