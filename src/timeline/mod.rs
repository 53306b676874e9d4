//! What a user does with a world: play it, change it, pull on it, and go back in it.
//!
//! Every change is a [`Command`], stamped with the step at which it was made. The scene at the start and the log of
//! commands are all it takes to run the same thing again, to the bit, at any frame rate.

pub mod backend;
mod command;
pub mod compared_run;
mod edits;
mod keyframes;
pub mod recorder;
pub mod run;
#[cfg(test)]
mod tests;
pub mod trails;

pub use command::{Command, Log, check_log};

use crate::base::error::{Error, Result, figure};
use crate::dynamics::points::Point;
use crate::scene::Scene;
use crate::sim::{Halt, World};
use compared_run::{Rival, Role};
use recorder::Recorder;
use run::Track;
use serde_json::Value;

#[derive(Clone, Copy)]
enum Goal {
    /// Whole steps up to this time. What is left over counts toward the next goal.
    Time(f64),
    Step(u64),
}

pub struct Lab {
    /// The scene at time 0.
    start: Scene,
    /// The scene's own run. Its cursor divides the log into what has happened and a future that was gone back from.
    pub track: Track,
    pub rivals: Vec<Rival>,
    /// Why the true motion is not among those, though the scene asks for it.
    truth_refusal: Option<Error>,
    pub backend: backend::Backend,
    log: Log,
    /// Whether the log is a recorded one, to which the user has added nothing.
    is_replay: bool,
    /// The time of each command that the run has reached.
    instants: Vec<f64>,
    /// Changes to looks, which stay as they are when time goes back.
    restyles: Vec<(String, Value)>,
    goal: Goal,
    /// The latest time that the run has reached.
    frontier: f64,
    /// Whether every compared run is over at the frontier.
    ends_at_frontier: bool,
    /// Whether the user has hold of a body now, and not just in the log.
    holding: bool,
    /// Counts the changes to the scene, so that a page knows when to read it again.
    revision: u32,
}

impl Lab {
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut lab = Self {
            start: scene.clone(),
            track: Track::new(World::new(scene)?),
            rivals: Rival::compared(scene)?,
            truth_refusal: None,
            backend: Default::default(),
            log: Log::new(),
            is_replay: false,
            instants: Vec::new(),
            restyles: Vec::new(),
            goal: Goal::Time(0.0),
            frontier: 0.0,
            ends_at_frontier: false,
            holding: false,
            revision: 0,
        };
        lab.find_truth();
        Ok(lab)
    }

    /// Gives a run that has not begun a log to follow.
    pub fn replay(&mut self, log: Log) -> Result<()> {
        check_log(&log, self.world())?;
        self.log = log;
        self.find_truth();
        self.apply_due();
        self.is_replay = true;
        Ok(())
    }

    /// Whether the run follows a recorded log, with nothing new done to it but changes of looks.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    pub fn world(&self) -> &World {
        &self.track.world
    }

    pub fn warnings(&self) -> impl Iterator<Item = Error> {
        self.world().scene().warnings().into_iter().chain(self.truth_refusal.clone())
    }

    /// The scene's own run, and then its rivals.
    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        [&self.track].into_iter().chain(self.rivals.iter().map(|rival| &rival.track))
    }

    /// What each of those is for.
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        [Role::Compared].into_iter().chain(self.rivals.iter().map(|rival| rival.role))
    }

    /// The name of each run, in the order of [`Self::tracks`]. A compared run is named by its integrator, and by its step too if
    /// the steps differ.
    pub fn run_names(&self) -> Vec<String> {
        let runs = || self.roles().zip(self.tracks().map(|run| &run.world.scene().spec.solver));
        let main_dt = self.world().scene().spec.solver.dt;
        let steps_differ = runs().any(|(role, solver)| role == Role::Compared && solver.dt != main_dt);
        let names = runs().map(|(role, solver)| match role {
            Role::Exact => "Exact".into(),
            Role::Reference => "Reference".into(),
            Role::Compared if steps_differ => format!("{}, {} s", solver.integrator.title(), figure(solver.dt)),
            Role::Compared => solver.integrator.title().into(),
        });
        names.collect()
    }

    fn tracks_mut(&mut self) -> impl Iterator<Item = &mut Track> {
        [&mut self.track].into_iter().chain(self.rivals.iter_mut().map(|rival| &mut rival.track))
    }

    /// The scene at time 0, and the commands that lead from it to the present.
    pub fn history(&self) -> (&Scene, &[(u64, Command)]) {
        (&self.start, &self.log[..self.track.cursor])
    }

    /// The runs that are compared with the scene's own, each with its place among the rivals.
    fn compared(&self) -> impl Iterator<Item = (usize, &Track)> {
        let rivals = self.rivals.iter().enumerate().filter(|(_, rival)| rival.role == Role::Compared);
        rivals.map(|(index, rival)| (index, &rival.track))
    }

    /// The place of the rival that sets the pace once the scene's own run is over: the first compared run that is not.
    fn successor(&self) -> Option<usize> {
        let going = self.compared().find(|(_, track)| self.track.is_over() && !track.is_over());
        going.map(|(index, _)| index)
    }

    /// The run that steps toward the goal, and that the others follow.
    fn leader(&self) -> &Track {
        self.successor().map_or(&self.track, |index| &self.rivals[index].track)
    }

    /// Whether the scene's own run, and every run that it is compared with, can take no more steps.
    pub fn is_over(&self) -> bool {
        self.leader().is_over()
    }

    /// The present, in simulated seconds. It is the time of the scene's own run, unless compared runs have outlasted that.
    pub fn time(&self) -> f64 {
        let ended = self.compared().filter(|_| self.is_over()).map(|(_, track)| track);
        ended.chain([self.leader()]).map(|track| track.world.time()).fold(self.world().time(), f64::max)
    }

    /// Why the scene's own run could not go on, if it could not.
    pub fn halt(&self) -> Option<&Halt> {
        self.track.halt.as_ref()
    }

    pub fn frontier(&self) -> f64 {
        self.frontier
    }

    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// The instant that the picture shows.
    pub fn drawn_time(&self) -> f64 {
        let leader = self.leader();
        leader.world.time() - leader.lag(self.shown_time()) * leader.world.clock().dt
    }

    /// Makes sure that what is reported next is a good state.
    pub fn audit(&mut self) {
        self.with_retreat(|lab| lab.tracks_mut().for_each(Track::audit));
        self.note_progress();
    }

    fn note_progress(&mut self) {
        self.frontier = self.frontier.max(self.time());
        if self.is_over() {
            (self.frontier, self.ends_at_frontier) = (self.time(), true);
            self.stand_still();
        }
    }

    /// Asks for more time, which [`Self::work`] then steps through.
    pub fn allow(&mut self, seconds: f64) {
        self.goal = Goal::Time(if let Goal::Time(time) = self.goal { time } else { self.time() } + seconds);
    }

    pub fn allow_to_step(&mut self, step: u64) {
        self.goal = Goal::Step(step);
    }

    pub fn allow_to_time(&mut self, time: f64) {
        self.goal = Goal::Time(time);
    }

    pub fn allow_one_step(&mut self) {
        self.goal = match self.successor() {
            Some(_) => Goal::Time(self.time() + self.leader().world.next_step()),
            None => Goal::Step(self.world().clock().steps + 1),
        };
    }

    /// Drops any time that is still owed, and draws the present step as it is.
    pub fn stand_still(&mut self) {
        self.goal = Goal::Time(self.time());
        self.track.previous.clear();
        if let Some(index) = self.successor() {
            self.rivals[index].track.previous.clear();
        }
    }

    /// Sets out for an earlier time, or back toward the frontier.
    pub fn seek(&mut self, time: f64) {
        let time = time.clamp(0.0, self.frontier);
        let goal = Goal::Time(self.goal_at(time));
        // The leader stops up to a step short of the time, and the others must not be ahead of it.
        self.rewind_rivals(time - self.longest_step());
        if self.track.rewind(time, &self.restyles) {
            (self.holding, self.revision) = (false, self.revision + 1);
            self.apply_due();
        }
        self.goal = goal;
    }

    fn longest_step(&self) -> f64 {
        self.compared().map(|(_, track)| track.world.model().dt).fold(self.world().model().dt, f64::max)
    }

    /// The time to allow so as to reach a time again. A run meets its `stop` or its halt within a step, and takes that step only if
    /// the whole of it is allowed.
    fn goal_at(&self, time: f64) -> f64 {
        if self.ends_at_frontier && time == self.frontier { time + self.longest_step() } else { time }
    }

    /// The time to allow a fresh run for it to reach the present, if the scene's own run is over. Its steps cannot say that:
    /// they leave out the step that halted, and all that compared runs have done since.
    pub fn time_past_own_end(&self) -> Option<f64> {
        let world = self.world();
        let halting = self.halt().map_or(0.0, |_| world.time() + world.next_step());
        self.track.is_over().then(|| self.goal_at(self.time()).max(halting))
    }

    /// Takes each rival back to a saved state at or before a time. They then catch up.
    fn rewind_rivals(&mut self, time: f64) {
        for rival in &mut self.rivals {
            rival.track.rewind(time, &self.restyles);
        }
    }

    /// Sets out for the present from the very start, so that a plot that is new gets its past.
    pub fn rerun(&mut self) {
        let present = self.time_past_own_end().map_or(Goal::Step(self.world().clock().steps), Goal::Time);
        self.seek(0.0);
        for track in self.tracks_mut() {
            track.recorder = Recorder::new(&track.world);
            track.recorder.observe(&track.world);
        }
        self.goal = present;
    }

    pub fn step_is_due(&self) -> bool {
        match self.goal {
            Goal::Time(time) => !self.is_over() && self.leader().world.step_fits(time),
            Goal::Step(step) => !self.track.is_over() && self.world().clock().steps < step,
        }
    }

    /// Steps toward the goal until it is reached, the run is over, or `must_yield` says so. Returns whether it is done.
    /// With `smooth`, drawing then moves evenly between the last two steps.
    pub fn work(&mut self, smooth: bool, must_yield: impl FnMut() -> bool) -> bool {
        self.attend(false);
        let is_done = self.step_to_goal(smooth, must_yield);
        self.attend(false);
        is_done && !self.step_is_due()
    }

    fn step_to_goal(&mut self, smooth: bool, mut must_yield: impl FnMut() -> bool) -> bool {
        // Reading the time can cost more than a small scene's step.
        let (between_looks, mut steps) = ((64 / self.world().model().effort.max(1)).max(1), 0_usize);
        let mut must_yield = || {
            steps += 1;
            steps > 1 && steps.is_multiple_of(between_looks) && must_yield()
        };
        loop {
            if !self.catch_up(&mut must_yield) {
                return false;
            } else if !self.step_is_due() {
                // The last run that was going may have ended as it caught up.
                self.note_progress();
                return true;
            } else if self.is_waiting() || must_yield() {
                return false;
            }
            let leader = &self.leader().world;
            let is_last = matches!(self.goal, Goal::Time(time) if !leader.step_fits(time - leader.model().dt));
            match self.successor() {
                Some(index) => {
                    self.rivals[index].step(smooth && is_last, &self.log[..self.track.cursor], &self.instants)
                }
                None => self.with_retreat(|lab| lab.track.step(smooth && is_last)),
            }
            self.note_progress();
            if self.halt().is_none() {
                self.apply_due();
            }
        }
    }

    /// Brings the rivals to the time that is shown, unless `must_yield` says so first. Returns whether they are there.
    pub fn catch_up(&mut self, must_yield: &mut dyn FnMut() -> bool) -> bool {
        let (time, commands) = (self.shown_time(), &self.log[..self.track.cursor]);
        for rival in &mut self.rivals {
            while rival.is_behind(time) {
                if must_yield() {
                    return false;
                }
                rival.step(!rival.track.world.step_fits(time), commands, &self.instants);
            }
        }
        true
    }

    /// The instant that the picture shows, which is up to a step behind the run.
    pub fn shown_time(&self) -> f64 {
        let Track { world, previous, .. } = self.leader();
        match self.goal {
            Goal::Time(goal) if !previous.is_empty() => {
                world.time() - world.clock().dt * (1.0 - (goal - world.time()) / world.next_step()).clamp(0.0, 1.0)
            }
            _ => self.time(),
        }
    }

    /// A point of the scene's own run, as it is drawn.
    pub fn shown(&self, slot: usize) -> Point {
        self.track.shown(slot, self.track.lag(self.shown_time()))
    }
}
