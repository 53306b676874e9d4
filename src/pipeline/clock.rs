//! A run's time and its counts of work.

use super::automatic_control::AutomaticControl;
use super::step_control::{StepControl, TIME_TOLERANCE};

/// The time before which an event belongs to a step of `dt` from `time`. An event at the step's very end is left to the next.
pub fn deadline(time: f64, dt: f64) -> f64 {
    time + dt * (1.0 - TIME_TOLERANCE)
}

/// How far a run has got.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// The number of steps accepted.
    pub steps: u64,
    pub force_evaluations: u64,
    /// The simulated time t, in s.
    pub time: f64,
    /// The size of the last step, in s.
    pub dt: f64,
    /// The control of a named method's step, where that varies.
    pub step_control: StepControl,
    /// The control of the automatic solver's step.
    pub automatic_control: AutomaticControl,
    /// Whether anything has hit or rested on anything so far.
    pub has_touched: bool,
    /// Whether any contact or switch has been corrected after a step, which is of low order, and not located as an event.
    pub has_time_stepped: bool,
    /// Whether the run has met the scene's `stop`.
    pub has_stopped: bool,
    /// The step at which the step size last changed. Counting steps from there keeps rounding out of the time.
    epoch_step: u64,
    /// The time at which the step size last changed, in s.
    epoch_time: f64,
}

impl Clock {
    /// Counts one step of `dt`.
    pub fn tick(&mut self, dt: f64) {
        if dt != self.dt {
            self.set_time(self.time);
        }
        self.steps += 1;
        self.dt = dt;
        self.time = self.epoch_time + (self.steps - self.epoch_step) as f64 * dt;
    }

    /// Sets the time, where it is known more exactly than the steps add up to.
    pub fn set_time(&mut self, time: f64) {
        self.time = time;
        self.epoch_step = self.steps;
        self.epoch_time = time;
    }
}
