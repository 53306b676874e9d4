//! Step-size control. Time advances in intervals of the scene's `dt`, and each interval is divided as finely as it needs.
//! So a run passes through the same instants however it is driven.

use super::model::SolverModel;

/// A remainder shorter than this fraction of a step is rounding in the clock, and no step is taken for it.
pub const TIME_TOLERANCE: f64 = 1e-9;

/// The tuning of the step-size control.
struct StepControlSettings {
    /// The smallest fraction of an interval that halving reaches.
    finest: f64,
    /// The multiple of `finest` below which a step counts as that small. It is midway to twice `finest`, to allow for rounding.
    finest_margin: f64,
    /// The shortest that an adaptive method's usual step is taken to be, in s, when its tiny steps are counted.
    least_usual_step: f64,
    /// The number of successive steps as small as `finest` after which a run stops, since it would never get on.
    most_tiny_steps: u32,
    /// The fraction of the time below which a step is refused outright, since f64 could barely add it to the clock.
    vanishing: f64,
    /// The fraction of the predicted step that is taken, so that few steps are rejected (Hairer, Nørsett and Wanner, II.4).
    safety: f64,
    /// The least factor by which one step's size can differ from that of the step before.
    least_factor: f64,
    /// The greatest factor by which one step's size can differ from that of the step before.
    most_factor: f64,
}

const SETTINGS: StepControlSettings = StepControlSettings {
    finest: 1.0 / (1 << 20) as f64,
    finest_margin: 1.5,
    least_usual_step: 1.0,
    most_tiny_steps: 10_000,
    vanishing: 1e-14,
    safety: 0.9,
    least_factor: 0.2,
    most_factor: 5.0,
};

/// The state of the step-size control.
#[derive(Clone, Copy, Default)]
pub struct StepControl {
    /// The time at which intervals of the present length began, in s.
    origin: f64,
    /// The number of intervals begun since `origin`. Counting them, and not adding them up, keeps rounding out of the time.
    count: f64,
    /// The length of an interval, in s.
    length: f64,
    /// The fraction of the present interval that has been taken. At 0 the next interval has not begun.
    done: f64,
    /// The longest step that the last error estimate allows, in s, or 0 if there is no estimate.
    allowed: f64,
    /// The longest step that has been accepted, in s.
    longest: f64,
    /// The number of successive steps that were as small as halving can make them.
    tiny_steps: u32,
}

/// The step size has shrunk so far that the run cannot go on.
pub struct StepUnderflow;

impl StepControl {
    /// The time that is left of the present interval, or `dt` if none is under way.
    pub fn remaining(&self, dt: f64) -> f64 {
        if self.done > 0.0 { (1.0 - self.done) * self.length } else { dt }
    }

    /// Begins an interval, unless one is under way.
    pub fn begin(&mut self, time: f64, length: f64) {
        if self.done == 0.0 {
            if (time, length) != (self.end(), self.length) {
                self.origin = time;
                self.count = 0.0;
                self.length = length;
            }
            self.count += 1.0;
        }
    }

    /// The time at which the present interval ends.
    fn end(&self) -> f64 {
        self.origin + self.count * self.length
    }

    /// Gives up the rest of the present interval.
    pub fn abandon(&mut self) {
        self.done = 0.0;
    }

    /// The step to try next. If no interval is under way, the next one has the length `dt`.
    pub fn next(&self, solver: &SolverModel, dt: f64) -> f64 {
        let remaining = self.remaining(dt);
        if solver.is_adaptive && self.allowed > 0.0 {
            return remaining / (remaining / self.allowed).ceil();
        }
        // After a halved step comes its other half, whose size is the lowest set bit of the progress so far.
        let progress = (self.done / SETTINGS.finest).round() as u32;
        let other_half = match progress {
            0 => remaining,
            _ => f64::from(1 << progress.trailing_zeros()) * SETTINGS.finest * self.length,
        };
        (if self.allowed > 0.0 { self.allowed } else { other_half }).min(remaining)
    }

    pub fn can_halve(&self, step: f64) -> bool {
        step > SETTINGS.finest_margin * SETTINGS.finest * self.length
    }

    /// Rejects a step. An `error` above 1, in units of the tolerance, sets the next size. Any other fault halves the step.
    pub fn reject(&mut self, step: f64, error: f64) -> Result<(), StepUnderflow> {
        self.allowed = step * if error > 1.0 { step_factor(error) } else { 0.5 };
        if self.allowed > SETTINGS.vanishing * self.end() { Ok(()) } else { Err(StepUnderflow) }
    }

    /// Accepts a step, whose `error` is in units of the tolerance. If the step ends its interval, returns the time there.
    pub fn accept(&mut self, solver: &SolverModel, step: f64, error: f64) -> Result<Option<f64>, StepUnderflow> {
        self.allowed = if solver.is_adaptive { step * step_factor(error) } else { 0.0 };
        self.longest = self.longest.max(step);
        // An adaptive method's `dt` may be no more than a generous ceiling.
        let usual =
            if solver.is_adaptive { self.length.min(self.longest.max(SETTINGS.least_usual_step)) } else { self.length };
        self.tiny_steps = if step < SETTINGS.finest_margin * SETTINGS.finest * usual { self.tiny_steps + 1 } else { 0 };
        if self.tiny_steps > SETTINGS.most_tiny_steps {
            return Err(StepUnderflow);
        }
        let is_last = step >= self.remaining(self.length) * (1.0 - TIME_TOLERANCE);
        self.done = if is_last { 0.0 } else { self.done + step / self.length };
        Ok(is_last.then_some(self.end()))
    }
}

/// The factor on the step size that would bring an error, which grows as the step's fifth power, to the tolerance.
pub(super) fn step_factor(error: f64) -> f64 {
    (SETTINGS.safety * libm::pow(error, -0.2)).clamp(SETTINGS.least_factor, SETTINGS.most_factor)
}
