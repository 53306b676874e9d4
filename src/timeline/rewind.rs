//! Going back in time. Each run returns to a keyframe, and then steps forward to the time that was asked for.

use super::lab::{Goal, Lab};
use super::recorder::Recorder;

impl Lab {
    /// Makes any time up to the frontier the goal, in s, and restores the keyframes from which the runs can reach it.
    pub fn seek(&mut self, time: f64) {
        let time = time.clamp(0.0, self.frontier);
        let goal = Goal::Time(self.goal_to_reach(time));
        // The leading run stops up to one step short of the time, and the others must not be ahead of it.
        self.rewind_comparison_runs(time - self.longest_step());
        if self.main_run.rewind(time, &self.look_changes) {
            self.is_user_pulling = false;
            self.revision += 1;
            self.apply_due_commands();
        }
        self.goal = goal;
    }

    /// Goes back to time 0 with empty recorders and makes the present the goal, so that a new plot gets its past.
    pub fn rerun(&mut self) {
        let sampled = self.world().is_between_steps().then(|| self.time());
        let present = self.goal_past_main_run().or(sampled).map_or(Goal::Step(self.world().clock().steps), Goal::Time);
        self.seek(0.0);
        for run in self.runs_mut() {
            run.recorder = Recorder::new(&run.world);
            run.recorder.observe(&run.world);
        }
        self.goal = present;
    }

    /// The goal, in s, that brings a fresh lab to the present, or `None` while the main run is still going. A count of the main
    /// run's steps would leave out the step that halted, and all that the compared runs have done since.
    pub fn goal_past_main_run(&self) -> Option<f64> {
        let world = self.world();
        let end_of_halted_step = self.halt().map_or(0.0, |_| world.time() + world.next_step());
        self.main_run.is_over().then(|| self.goal_to_reach(self.time()).max(end_of_halted_step))
    }

    /// Takes each comparison run back to a keyframe at or before a time. Stepping then makes them catch up.
    pub(super) fn rewind_comparison_runs(&mut self, time: f64) {
        for comparison in &mut self.comparison_runs {
            comparison.run.rewind(time, &self.look_changes);
        }
    }

    /// The longest step, in s, of the main run and the compared runs.
    fn longest_step(&self) -> f64 {
        self.compared_runs().map(|(_, run)| run.world.model().solver.dt).fold(self.world().model().solver.dt, f64::max)
    }

    /// The goal, in s, that brings the lab to a time that it has reached before. It is one step later at the lab's end, because a
    /// run meets its `stop` or its halt within a step, and takes that step only if the whole step fits before the goal.
    fn goal_to_reach(&self, time: f64) -> f64 {
        if self.ends_at_frontier && time == self.frontier { time + self.longest_step() } else { time }
    }
}
