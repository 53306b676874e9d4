//! What a user does with a world: play it, change it, pull on it, and go back in it.
//!
//! Every change is a [`Command`], stamped with the step at which it was made. The scene at the start and the log of
//! commands are all it takes to run the same thing again, to the bit, at any frame rate.

pub mod camera;
mod command;
pub mod controls;
pub mod framing;
mod keyframes;
pub mod legend;
pub mod recorder;
#[cfg(test)]
mod tests;
pub mod trails;
pub mod viewer;

pub use command::{Command, Log, check_log};

use crate::error::Result;
use crate::math::Vec3;
use crate::param::Effect;
use crate::points::Point;
use crate::scene::Scene;
use crate::world::{Halt, World};
use keyframes::Keyframes;
use recorder::Recorder;
use serde_json::Value;
use trails::Trails;

#[derive(Clone, Copy)]
enum Goal {
    /// Whole steps up to this time. What is left over counts toward the next goal.
    Time(f64),
    Step(u64),
}

pub struct Lab {
    /// The scene at time 0.
    start: Scene,
    world: World,
    log: Log,
    /// How much of the log has happened. The rest is a future that was gone back from.
    cursor: usize,
    keyframes: Keyframes,
    /// Changes to looks, which stay as they are when time goes back.
    restyles: Vec<(String, Value)>,
    goal: Goal,
    /// The latest time that the run has reached.
    frontier: f64,
    halt: Option<Halt>,
    /// Whether the user has hold of a body now, and not just in the log.
    holding: bool,
    /// The positions one step ago, while drawing is between two steps.
    previous: Vec<Vec3>,
    /// Counts the changes to the scene, so that a page knows when to read it again.
    revision: u32,
    pub recorder: Recorder,
    pub trails: Trails,
}

impl Lab {
    pub fn new(scene: &Scene) -> Result<Self> {
        Ok(Self::around(World::new(scene)?))
    }

    fn around(world: World) -> Self {
        let mut lab = Self {
            start: world.scene().clone(),
            log: Log::new(),
            cursor: 0,
            keyframes: Keyframes::new(&world),
            restyles: Vec::new(),
            goal: Goal::Time(0.0),
            frontier: 0.0,
            halt: None,
            holding: false,
            previous: Vec::new(),
            revision: 0,
            recorder: Recorder::new(&world),
            trails: Trails::new(&world),
            world,
        };
        lab.observe();
        lab
    }

    /// Gives a run that has not begun a log to follow.
    pub fn replay(&mut self, log: Log) -> Result<()> {
        check_log(&log, &self.world)?;
        self.log = log;
        self.apply_due();
        Ok(())
    }

    /// Whether this is the run's start, and its whole log: what has happened and what is to come.
    pub fn follows(&self, start: &Scene, log: &Log) -> bool {
        self.start.is(start) && self.log == *log
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// The scene at time 0, and the commands that lead from it to the present.
    pub fn history(&self) -> (&Scene, &[(u64, Command)]) {
        (&self.start, &self.log[..self.cursor])
    }

    pub fn halt(&self) -> Option<&Halt> {
        self.halt.as_ref()
    }

    pub fn frontier(&self) -> f64 {
        self.frontier
    }

    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Goes back to time 0, keeping what was set.
    pub fn reset(&mut self) -> Result<()> {
        self.begin(World::new(self.world.scene())?);
        Ok(())
    }

    fn begin(&mut self, world: World) {
        *self = Self { revision: self.revision + 1, ..Self::around(world) };
    }

    /// Changes one value of the scene. After an error nothing has changed.
    pub fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let effect = self.world.scene().place(path)?.effect();
        if effect == Effect::Looks {
            self.restyle(path, value)
        } else if effect == Effect::Restart || self.world.clock().steps == 0 {
            self.begin(World::new(&self.world.scene().with(path, value)?)?);
            Ok(())
        } else {
            self.command(Command::Set { path: path.into(), value })
        }
    }

    /// What a slider does: as [`Self::set`], but a starting value starts the run again, beside its last trail.
    pub fn slide(&mut self, path: &str, value: Value) -> Result<()> {
        if self.world.scene().place(path)?.effect() < Effect::State {
            return self.set(path, value);
        }
        let (world, ghosts) = (World::new(&self.world.scene().with(path, value)?)?, self.trails.to_ghosts());
        self.begin(world);
        self.trails.ghosts = ghosts;
        Ok(())
    }

    fn restyle(&mut self, path: &str, value: Value) -> Result<()> {
        let start = self.start.with(path, value.clone())?;
        self.world.set(path, value.clone())?;
        self.start = start;
        self.restyles.retain(|(earlier, _)| earlier != path);
        self.restyles.push((path.into(), value));
        self.recorder.follow(&self.world);
        self.trails.follow(&self.world);
        self.revision += 1;
        Ok(())
    }

    /// Pulls a point toward a target, from now until it is let go.
    pub fn pull(&mut self, point: &str, target: Vec3) -> Result<()> {
        // Quick enough to follow a hand, and slow enough for every integrator to stay stable.
        let rate = (16.0 / self.world.scene().spec.view.speed).min(0.3 / self.world.model().dt);
        self.command(Command::Pull { point: point.into(), target, rate })?;
        self.holding = true;
        Ok(())
    }

    pub fn let_go(&mut self) {
        self.holding = false;
        self.apply_due();
    }

    /// Does something new, which ends any future that was gone back from.
    fn command(&mut self, command: Command) -> Result<()> {
        let audit = self.world.audit();
        self.note(audit);
        command.apply(&mut self.world)?;
        let now = self.world.clock().steps;
        self.log.truncate(self.cursor);
        // Of two pulls within one step, only the second does anything.
        self.log.pop_if(|(step, last)| *step == now && last.is_pull() && command.is_pull());
        self.changed_by(&command);
        self.log.push((now, command));
        (self.cursor, self.frontier, self.halt) = (self.log.len(), self.world.time(), None);
        self.keyframes.forget_after(now);
        self.recorder.forget_after(now);
        Ok(())
    }

    fn changed_by(&mut self, command: &Command) {
        if let Command::Set { .. } = command {
            self.previous.clear();
            self.revision += 1;
        }
    }

    fn apply_due(&mut self) {
        let now = self.world.clock().steps;
        while let Some((_, command)) = self.log.get(self.cursor).filter(|(step, _)| *step <= now) {
            let command = command.clone();
            let audit = self.world.audit();
            self.note(audit);
            // Each command in a log has been applied or checked before, so none fails here.
            _ = command.apply(&mut self.world);
            self.changed_by(&command);
            self.cursor += 1;
        }
        if self.cursor == self.log.len() && !self.holding && self.world.hand().is_some() {
            _ = self.command(Command::LetGo);
        }
    }

    fn note(&mut self, outcome: Result<(), Halt>) {
        if let Err(halt) = outcome {
            let now = self.world.clock().steps;
            self.halt = Some(halt);
            self.frontier = self.world.time();
            self.recorder.forget_after(now);
            self.trails.forget_after(now);
            self.stand_still();
        }
    }

    fn observe(&mut self) {
        self.frontier = self.frontier.max(self.world.time());
        self.recorder.observe(&self.world);
        self.trails.observe(&self.world);
    }

    /// Asks for more time, which [`Self::work`] then steps through.
    pub fn allow(&mut self, seconds: f64) {
        self.goal = Goal::Time(if let Goal::Time(time) = self.goal { time } else { self.world.time() } + seconds);
    }

    pub fn allow_to_step(&mut self, step: u64) {
        self.goal = Goal::Step(step);
    }

    /// Drops any time that is still owed, and draws the present step as it is.
    pub fn stand_still(&mut self) {
        self.goal = Goal::Time(self.world.time());
        self.previous.clear();
    }

    /// Sets out for an earlier time, or back toward the frontier.
    pub fn seek(&mut self, time: f64) {
        let time = time.clamp(0.0, self.frontier);
        // Starting a trail's length earlier draws the trail again on the way.
        let keyframe = self.keyframes.latest(time - self.trails.longest());
        if time < self.world.time() || keyframe.time > self.world.time() {
            (self.world, self.cursor) = (World::restore(&keyframe.world), keyframe.cursor);
            for (path, value) in &self.restyles {
                _ = self.world.set(path, value.clone());
            }
            (self.halt, self.holding, self.revision) = (None, false, self.revision + 1);
            self.trails = Trails::new(&self.world);
            self.observe();
            self.apply_due();
        }
        self.previous.clear();
        self.goal = Goal::Time(time);
    }

    fn step_is_due(&self) -> bool {
        match self.goal {
            _ if self.halt.is_some() => false,
            Goal::Time(time) => self.world.step_fits(time),
            Goal::Step(step) => self.world.clock().steps < step,
        }
    }

    /// Steps toward the goal until it is reached, the run halts, or `must_yield` says so. Returns whether it is done.
    /// With `smooth`, drawing then moves evenly between the last two steps.
    pub fn work(&mut self, smooth: bool, mut must_yield: impl FnMut() -> bool) -> bool {
        // Reading the time can cost more than a small scene's step.
        let points = self.world.model().free.end as u64;
        let between_looks = (64 / points.max(1)).max(1);
        while self.step_is_due() {
            self.previous.clear();
            if let (true, Goal::Time(time)) = (smooth, self.goal)
                && !self.world.step_fits(time - self.world.model().dt)
            {
                self.previous.extend((0..points as usize).map(|slot| self.world.position(slot)));
            }
            let mut outcome = self.world.step();
            if outcome.is_ok() && self.keyframes.is_due(&self.world) {
                outcome = self.world.audit().inspect(|()| self.keyframes.add(&self.world, self.cursor));
            }
            self.note(outcome);
            if self.halt.is_none() {
                self.observe();
                self.apply_due();
            }
            if self.world.clock().steps.is_multiple_of(between_looks) && self.step_is_due() && must_yield() {
                return false;
            }
        }
        true
    }

    /// Makes sure that what is reported next is a good state.
    pub fn audit(&mut self) {
        let audit = self.world.audit();
        self.note(audit);
    }

    /// How far behind the present step the picture is, as a fraction of a step.
    pub fn lag(&self) -> f64 {
        match self.goal {
            Goal::Time(time) if !self.previous.is_empty() => {
                (1.0 - (time - self.world.time()) / self.world.model().dt).clamp(0.0, 1.0)
            }
            _ => 0.0,
        }
    }

    /// A point as it is drawn, given the [`Self::lag`].
    #[inline]
    pub fn shown(&self, slot: usize, lag: f64) -> Point {
        let mut point = self.world.point(slot);
        if lag > 0.0 {
            point.position += (self.previous[slot] - point.position) * lag;
            point.orientation = point.orientation.turned(point.spin * (-lag * self.world.model().dt));
        }
        point
    }
}
