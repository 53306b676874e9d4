//! The state at a time between two of the automatic solver's steps.
//!
//! A sample is a copy of the run, whose next step has been made to end at that time. It takes the run's place, so that
//! everything reads it as it would any state, and the run goes on from its last real step as if nobody had looked. A sample
//! is exactly what a run with a breakpoint at that time reaches, so it can also be kept, as it must be for an edit.

use super::World;
use crate::pipeline::clock::Clock;
use crate::sim::run::{AnyRun, with_run};

/// The most steps that a sample may take. It needs more than one only where a step is rejected.
const MOST_STEPS: usize = 16;
/// The longest step that the picture is interpolated over, in s of real time. A sample costs a whole step.
const LONGEST_INTERPOLATED: f64 = 1.0 / 25.0;

/// The memory of a second run of a world's model.
#[derive(Default)]
pub(super) struct SampleStore {
    spare: Option<AnyRun>,
    /// Whether the world shows a sample, in which case `spare` is the real run.
    is_showing: bool,
}

impl World {
    /// Whether the picture and the plots are to be made from samples. They are where the automatic solver's steps may be too
    /// long to interpolate.
    pub(crate) fn shows_samples(&self) -> bool {
        let solver = &self.model().solver;
        self.adapts_automatically()
            && (solver.is_adaptive || solver.dt > LONGEST_INTERPOLATED * self.scene.spec.view.speed)
    }

    /// Whether the world shows a sample, and not the end of a step.
    pub(crate) fn is_between_steps(&self) -> bool {
        self.samples.is_showing
    }

    /// The clock at the end of the last real step.
    pub(crate) fn stepped_clock(&self) -> Clock {
        let run = self.samples.spare.as_ref().filter(|_| self.samples.is_showing).unwrap_or(&self.run);
        with_run!(run, run => run.state.clock)
    }

    /// Makes a step of the automatic solver end at a time, in s.
    pub(crate) fn set_breakpoint(&mut self, time: f64) {
        with_run!(&mut self.run, run => for state in [&mut run.state, &mut run.checkpoint] {
            state.clock.automatic_control.breakpoint = time;
        });
    }

    /// Shows the state at a time within the next step, in s. Returns false, and shows the last real step, if the run may end
    /// before that time or needs many steps to get there.
    pub(crate) fn show_sample(&mut self, time: f64) -> bool {
        self.leave_sample();
        let planned_step = self.clock().automatic_control.unbroken_step(&self.model().solver);
        let spare = self.samples.spare.get_or_insert_with(|| self.run.duplicate());
        spare.copy_from(&self.run);
        std::mem::swap(spare, &mut self.run);
        self.set_breakpoint(time);
        let mut steps = 0..MOST_STEPS;
        while self.time() < time && steps.next().is_some() && self.step().is_ok() {}
        self.samples.is_showing = true;
        if self.time() < time || self.clock().has_stopped {
            self.leave_sample();
            return false;
        }
        // A plot of the step is to show the solver's own, and not the part of it that the sample took.
        self.clock_mut().dt = planned_step;
        true
    }

    /// Goes back from a sample to the last real step.
    pub(crate) fn leave_sample(&mut self) {
        if let (true, Some(real)) = (std::mem::take(&mut self.samples.is_showing), &mut self.samples.spare) {
            std::mem::swap(real, &mut self.run);
        }
    }

    /// Makes the sample that is shown the real run.
    pub(crate) fn keep_sample(&mut self) {
        self.samples.is_showing = false;
    }
}
