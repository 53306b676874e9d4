//! Chooses the steps where they vary. Time still goes by in strides of the scene's `dt`, each divided as finely as it
//! needs, so a run passes through the same instants whoever drives it.

use super::SLIVER;
use crate::pipeline::model::Model;

/// The smallest part of a stride that halving reaches.
const FINEST: f64 = 1.0 / (1 << 20) as f64;
/// A run stops after this many steps in a row that are as small as that, or at once if time could no longer tell one.
const CRAMPED: u32 = 10_000;
const VANISHING: f64 = 1e-14;

#[derive(Clone, Copy, Default)]
pub struct StepControl {
    /// When strides of this length began, and how many have. Counting, and not adding up, keeps rounding out of the time.
    origin: f64,
    count: f64,
    length: f64,
    /// The fraction of it that is behind. At 0 the next has not begun.
    done: f64,
    /// The longest step that the last error allows, or 0 where nothing is known.
    allowed: f64,
    longest: f64,
    cramped: u32,
}

/// The step has shrunk without end.
pub struct Shrunk;

impl StepControl {
    /// The time that is left of it, or else all of the next.
    pub fn rest(&self, dt: f64) -> f64 {
        if self.done > 0.0 { (1.0 - self.done) * self.length } else { dt }
    }

    /// Begins a stride, unless one is under way.
    pub fn begin(&mut self, time: f64, length: f64) {
        if self.done == 0.0 {
            if (time, length) != (self.end(), self.length) {
                (self.origin, self.count, self.length) = (time, 0.0, length);
            }
            self.count += 1.0;
        }
    }

    fn end(&self) -> f64 {
        self.origin + self.count * self.length
    }

    pub fn abandon(&mut self) {
        self.done = 0.0;
    }

    /// The step to try next, in a stride of `dt` unless one is under way.
    pub fn next(&self, model: &Model, dt: f64) -> f64 {
        let rest = self.rest(dt);
        if model.is_adaptive && self.allowed > 0.0 {
            return rest / (rest / self.allowed).ceil();
        }
        // The other half of the last step that was halved.
        let halves = (self.done / FINEST).round() as u32;
        let other_half =
            if halves == 0 { rest } else { f64::from(1 << halves.trailing_zeros()) * FINEST * self.length };
        (if self.allowed > 0.0 { self.allowed } else { other_half }).min(rest)
    }

    pub fn can_halve(&self, step: f64) -> bool {
        step > 1.5 * FINEST * self.length
    }

    /// After a step that was not good enough. `error` is its error over the tolerance, and any other fault halves it.
    pub fn refuse(&mut self, step: f64, error: f64) -> Result<(), Shrunk> {
        self.allowed = step * if error > 1.0 { factor(error) } else { 0.5 };
        if self.allowed > VANISHING * self.end() { Ok(()) } else { Err(Shrunk) }
    }

    /// After a good step. If that ends the stride, returns the time.
    pub fn accept(&mut self, model: &Model, step: f64, error: f64) -> Result<Option<f64>, Shrunk> {
        self.allowed = if model.is_adaptive { step * factor(error) } else { 0.0 };
        self.longest = self.longest.max(step);
        // An adaptive method's `dt` may be no more than a generous ceiling.
        let usual = if model.is_adaptive { self.length.min(self.longest.max(1.0)) } else { self.length };
        self.cramped = if step < 1.5 * FINEST * usual { self.cramped + 1 } else { 0 };
        if self.cramped > CRAMPED {
            return Err(Shrunk);
        }
        let is_last = step >= self.rest(self.length) * (1.0 - SLIVER);
        self.done = if is_last { 0.0 } else { self.done + step / self.length };
        Ok(is_last.then_some(self.end()))
    }
}

/// The error goes as the step to the fifth power. The margin and the bounds are those of Hairer, Nørsett and Wanner.
fn factor(error: f64) -> f64 {
    (0.9 * libm::pow(error, -0.2)).clamp(0.2, 5.0)
}
