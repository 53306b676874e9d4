//! Drives a world's back end, and moves its run between the CPU and a device.

use super::World;
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, CAN_WAIT, Device, Poll, Status};
use crate::pipeline::clock::Clock;
use crate::pipeline::step_control::TIME_TOLERANCE;
use crate::sim::halt::Halt;
use crate::sim::run::with_run;
use std::sync::Arc;

impl World {
    /// Takes the next step on the way to the time `end`. Returns whether more steps are needed.
    pub(crate) fn step_toward(&mut self, end: f64) -> Result<bool, Halt> {
        let dt = self.interval();
        let tolerance = self.time_tolerance(end);
        let left = end - self.time();
        if left >= self.clock().step_control.remaining(dt) - tolerance && left > tolerance {
            self.step()?;
        } else if left > tolerance {
            self.advance_by_less(left)?;
        }
        let left = end - self.time();
        if left > tolerance && !self.clock().has_stopped {
            return Ok(true);
        }
        self.audit()?;
        if left.abs() <= tolerance {
            self.clock_mut().set_time(end);
        }
        self.audit().map(|()| false)
    }

    /// Whether the automatic solver is adapting the step. A device keeps the step that the solver starts with.
    pub(crate) fn adapts_automatically(&self) -> bool {
        self.model().solver.adapting().is_some() && !self.is_on_device()
    }

    /// The time that the back end is asked to advance by, in s: the scene's `dt`, or the automatic solver's next step.
    pub(super) fn interval(&self) -> f64 {
        let solver = &self.model().solver;
        if !self.adapts_automatically() {
            return solver.dt;
        }
        let clock = self.stepped_clock();
        clock.automatic_control.next(solver, clock.time)
    }

    /// The difference from a time, in s, that is only rounding in the clock. An automatic step may be far longer than the time.
    pub(crate) fn time_tolerance(&self, time: f64) -> f64 {
        match self.model().solver.automatic {
            Some(_) => (self.interval().min(time) * TIME_TOLERANCE).max(2.0 * f64::EPSILON * self.time()),
            None => self.interval() * TIME_TOLERANCE,
        }
    }

    /// The longest that the next step can be, in s.
    pub(crate) fn next_step(&self) -> f64 {
        self.clock().step_control.next(&self.model().solver, self.interval())
    }

    /// Whether a whole step fits before the time `end`.
    pub(crate) fn step_fits(&self, end: f64) -> bool {
        end - self.stepped_clock().time >= self.next_step() - self.time_tolerance(end)
    }

    /// Makes sure that the present state is a good one, and otherwise goes back to the last that was. A page cannot wait
    /// for a device, whose states are checked as they come back.
    pub(crate) fn audit(&mut self) -> Result<(), Halt> {
        if CAN_WAIT && self.is_on_device() {
            self.settle()?;
        }
        self.backend.audit(&self.compiled, &mut self.run, self.compiled.model.solver.dt)
    }

    /// Takes or queues a step of `dt`.
    pub(super) fn advance(&mut self, dt: f64) -> Result<(), Halt> {
        while CAN_WAIT && self.is_busy() {
            self.poll(false, true)?;
        }
        let outcome = self.backend.advance(&self.compiled, &mut self.run, dt);
        self.leave_closed_device();
        outcome
    }

    /// Takes a step of `dt` that is shorter than the scene's, with an audit on each side of it.
    fn advance_by_less(&mut self, dt: f64) -> Result<(), Halt> {
        self.audit()?;
        self.clock_mut().step_control.abandon();
        self.advance(dt)?;
        self.backend.audit(&self.compiled, &mut self.run, dt)
    }

    /// Waits until the present state has come back from the device. Steps that were lost on the way are taken again.
    fn settle(&mut self) -> Result<(), Halt> {
        let goal = self.clock();
        let dt = self.model().solver.dt;
        loop {
            while !self.is_settled() {
                self.poll(true, true)?;
            }
            if self.clock().steps >= goal.steps {
                return Ok(());
            }
            while self.clock().steps < goal.steps {
                if self.clock().steps + 1 < goal.steps || goal.dt == dt {
                    self.advance(dt)?;
                } else {
                    self.advance_by_less(goal.dt)?;
                }
            }
        }
    }

    /// Moves the run to a device. The run must have been audited. The error is a sentence that says why it cannot go there.
    pub(crate) fn move_to_device(&mut self, device: &Arc<dyn Device>) -> Result<(), String> {
        self.leave_sample();
        self.backend = device.clone().connect(&self.scene, &self.compiled.model, &self.run)?;
        Ok(())
    }

    /// Moves the run to the CPU. A run that has not settled on its device goes back to its checkpoint.
    pub(crate) fn move_to_cpu(&mut self) {
        if self.backend.status() == Status::OnCpu {
            return;
        }
        with_run!(&mut self.run, run => {
            if run.steps_since_checkpoint() == 0 { run.keep() } else { run.roll_back() }
            // The energy that an edit supplies is the difference of two ledgers, which must both be the CPU's.
            run.state.invalidate_ledger();
        });
        self.backend = Box::new(Cpu::default());
    }

    /// Moves the run to the CPU if its device can take no more steps.
    fn leave_closed_device(&mut self) {
        match self.backend.status() {
            Status::OnCpu | Status::OnDevice => {}
            Status::Halted => self.backend = Box::new(Cpu::default()),
            Status::Lost => {
                self.move_to_cpu();
                self.has_lost_device = true;
            }
        }
    }

    /// Takes in the device's report if it has come, and requests the next. Returns whether a report had come.
    pub(crate) fn poll(&mut self, wants_points: bool, wait: bool) -> Result<bool, Halt> {
        let poll = Poll { wants_points, wait, playback_speed: self.scene.spec.view.speed };
        let outcome = self.backend.poll(&self.compiled, &mut self.run, poll);
        self.leave_closed_device();
        outcome
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub(crate) fn is_on_device(&self) -> bool {
        self.backend.status() == Status::OnDevice
    }

    /// Whether a device has been lost since this was last called.
    pub(crate) fn take_device_loss(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_device)
    }

    /// The clock of the latest state whose points are in the CPU's memory, which is the state that would be saved.
    pub(crate) fn saved_clock(&self) -> Clock {
        if self.is_on_device() { with_run!(&self.run, run => run.checkpoint.clock) } else { self.clock() }
    }

    /// Whether the points in the CPU's memory are those of the present step.
    pub(crate) fn is_settled(&self) -> bool {
        self.saved_clock().steps == self.clock().steps
    }

    /// Whether the next step must wait for a report from the device.
    pub(crate) fn is_busy(&self) -> bool {
        self.backend.is_busy(&self.run)
    }

    /// Calls `look` with the world's clock set back to the instant of its ledger, which on a device is the last report's.
    pub(crate) fn at_reported_time(&mut self, look: impl FnOnce(&Self)) {
        let present = self.clock();
        *self.clock_mut() = self.backend.reported_clock().unwrap_or(present);
        look(self);
        *self.clock_mut() = present;
    }

    pub(super) fn clock_mut(&mut self) -> &mut Clock {
        with_run!(&mut self.run, run => &mut run.state.clock)
    }
}
