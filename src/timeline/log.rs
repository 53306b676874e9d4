//! Writing new commands into a lab's log, and applying the logged ones as the main run reaches their steps.

use super::command::{Command, Log, check_log};
use super::compared_run::Role;
use super::lab::{Goal, Lab};
use crate::base::error::Result;
use crate::pipeline::clock::Clock;

impl Lab {
    /// Gives a recorded log to a lab that has not yet taken a step.
    pub fn replay(&mut self, log: Log) -> Result<()> {
        check_log(&log, self.world())?;
        self.log = log;
        self.restart_true_motion();
        self.apply_due_commands();
        self.is_replay = true;
        Ok(())
    }

    /// Applies a new command at the present step and logs it. Any future that was rewound is discarded.
    pub fn issue(&mut self, command: Command) -> Result<()> {
        self.audit();
        let sampled_from = self.world().is_between_steps().then(|| self.world().stepped_clock());
        self.with_rollback(|lab| command.apply(&mut lab.main_run.world))?;
        if let Some(clock) = sampled_from {
            self.keep_sample(clock);
        }
        // A command belongs to a step of the main run, so any runs that have outlasted the main run come back to it.
        if self.time() > self.world().time() {
            self.rewind_comparison_runs(self.world().time());
            self.goal = Goal::Time(self.world().time());
        }
        let present_step = self.world().clock().steps;
        self.log.truncate(self.main_run.log_cursor);
        // Of two pulls within one step, only the second does anything.
        self.log.pop_if(|(step, last)| *step == present_step && last.is_pull() && command.is_pull());
        let past_commands = self.log.len();
        for run in self.runs_mut() {
            run.log_cursor = run.log_cursor.min(past_commands);
            run.forget_future();
        }
        self.command_times.truncate(past_commands);
        self.mark_applied(&command);
        self.log.push((present_step, command));
        self.is_replay = false;
        self.frontier = self.world().time();
        self.ends_at_frontier = false;
        self.main_run.halt = None;
        // Exact formulas do not hold in a run that has been disturbed, so a reference run takes their place.
        if self.comparison_runs.iter().any(|comparison| comparison.role == Role::Exact) {
            self.restart_true_motion();
            self.revision += 1;
        }
        Ok(())
    }

    /// Makes the sample that the main run shows a real step, and logs the breakpoint that leads to it from the step `before`.
    fn keep_sample(&mut self, before: Clock) {
        let time = self.world().time();
        let run = &mut self.main_run;
        run.world.keep_sample();
        run.keyframes.forget_after(before.steps);
        self.log.truncate(run.log_cursor);
        self.command_times.truncate(run.log_cursor);
        self.log.push((before.steps, Command::Breakpoint { time }));
        self.command_times.push(before.time);
        run.log_cursor += 1;
    }

    /// The next command of the log, if it was given at or before a step.
    pub(super) fn command_due_by(&self, step: u64) -> Option<&Command> {
        let (given_at, command) = self.log.get(self.main_run.log_cursor)?;
        (*given_at <= step).then_some(command)
    }

    /// Applies the logged commands whose step the main run has reached. At the end of the log, it ends a pull that the user is
    /// not making.
    pub(super) fn apply_due_commands(&mut self) {
        let present_step = self.world().stepped_clock().steps;
        while let Some(command) = self.command_due_by(present_step).cloned() {
            self.audit();
            if self.command_awaits_points() {
                return;
            }
            // Each command in a log has been applied or checked before, so none fails here.
            _ = command.apply(&mut self.main_run.world);
            self.mark_applied(&command);
        }
        if self.main_run.log_cursor == self.log.len() && !self.is_user_pulling && self.world().hand().is_some() {
            _ = self.issue(Command::LetGo);
        }
    }

    /// Moves the main run's cursor past a command that has just been applied, and notes the time for the comparison runs.
    fn mark_applied(&mut self, command: &Command) {
        if self.command_times.len() == self.main_run.log_cursor {
            self.command_times.push(self.world().time());
        }
        self.main_run.log_cursor += 1;
        if let Command::Set { .. } = command {
            self.main_run.previous_positions.clear();
            self.revision += 1;
        }
    }
}
