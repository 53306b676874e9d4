//! The changes that a user makes to a run: each restyles it, starts it again, or goes into its log.

use super::compared_run;
use super::compared_run::{Rival, Role};
use super::run::Track;
use super::{Command, Goal, Lab};
use crate::base::error::Result;
use crate::base::math::Vec3;
use crate::dynamics::forces::hand::Hand;
use crate::scene::{Scene, changes};
use crate::schema::{Effect, Topic};
use crate::sim::World;
use crate::subsystems::soft::Blade;
use serde_json::Value;

impl Lab {
    /// Goes back to time 0, keeping what was set. A replay goes back to its own start, and can then be played again.
    pub fn reset(&mut self) -> Result<()> {
        if self.is_replay {
            self.seek(0.0);
            return Ok(());
        }
        self.restart_with(&[])
    }

    /// Starts the present scene from time 0, with some more values set. After an error nothing has changed.
    pub fn restart_with(&mut self, changes: &[(String, Value)]) -> Result<()> {
        self.start_again(&self.world().scene().with_all(changes)?)
    }

    fn start_again(&mut self, scene: &Scene) -> Result<()> {
        *self = Self { revision: self.revision + 1, backend: self.backend.clone(), ..Self::new(scene)? };
        Ok(())
    }

    /// Changes one value of the scene. After an error nothing has changed.
    pub fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let topic = self.world().scene().place(path)?.topic();
        // A comparison of solvers is fair only from the start.
        let is_unfair = topic == Some(Topic::Solver) && self.rivals.iter().any(|rival| rival.role == Role::Compared);
        match self.world().scene().effect(path)? {
            Effect::Looks => self.restyle(path, topic, value),
            effect if effect == Effect::Restart || is_unfair || self.world().clock().steps == 0 => {
                self.restart_with(&[(path.into(), value)])
            }
            _ => self.command(Command::Set { path: path.into(), value }),
        }
    }

    /// What a slider does: as [`Self::set`], but a starting value starts the run again, beside its last trail. So does
    /// any value once the run has met its `stop` or has halted.
    pub fn slide(&mut self, path: &str, value: Value) -> Result<()> {
        let restarts_from = if self.track.is_over() { Effect::Law } else { Effect::State };
        if self.world().scene().effect(path)? < restarts_from {
            return self.set(path, value);
        }
        let ghosts = self.track.trails.to_ghosts();
        self.restart_with(&[(path.into(), value)])?;
        self.track.trails.ghosts = ghosts;
        Ok(())
    }

    /// Becomes another scene. The run goes on if only its laws and looks differ, and else starts again. After an error
    /// nothing has changed.
    pub fn adopt(&mut self, scene: &Scene) -> Result<()> {
        const FEW: usize = 16;
        let changes = changes::between(self.world().scene(), scene);
        // A run that is over can show a new law only by starting again.
        let most = if self.track.is_over() { Effect::Looks } else { Effect::Law };
        let is_live =
            |(path, _): &(String, Value)| self.world().scene().effect(path).is_ok_and(|effect| effect <= most);
        if changes.len() <= FEW && changes.iter().all(is_live) {
            // One change fails whole, but of several the first could stand and the next fail.
            if changes.len() > 1 {
                World::new(scene)?;
            }
            if changes.into_iter().try_for_each(|(path, value)| self.set(&path, value)).is_ok()
                && changes::between(self.world().scene(), scene).is_empty()
            {
                self.track.world.respell(scene);
                self.revision += 1;
                return Ok(());
            }
        }
        self.start_again(scene)
    }

    fn restyle(&mut self, path: &str, topic: Option<Topic>, value: Value) -> Result<()> {
        let start = self.start.with(path, value.clone())?;
        self.tracks_mut().try_for_each(|track| track.restyle(path, value.clone()))?;
        self.start = start;
        self.restyles.retain(|(earlier, _)| earlier != path);
        self.restyles.push((path.into(), value));
        if topic == Some(Topic::TrueMotion) {
            self.find_truth();
        }
        self.revision += 1;
        Ok(())
    }

    /// Starts the true motion afresh, if the scene asks for it. It then catches up.
    pub(super) fn find_truth(&mut self) {
        self.rivals.retain(|rival| rival.role == Role::Compared);
        let truth = self.start.spec.compare.reference.then(|| Rival::truth(&self.start, self.log.is_empty()));
        self.truth_refusal = None;
        match truth.transpose() {
            Ok(truth) => self.rivals.extend(truth),
            Err(error) => {
                self.truth_refusal = Some(compared_run::refusal(&self.start, "compare.reference".into(), error))
            }
        }
    }

    /// Pulls a point toward a target, from now until it is let go.
    pub fn pull(&mut self, point: &str, target: Vec3) -> Result<()> {
        let substep = |track: &Track| {
            let (model, slot) = (track.world.model(), track.world.slot_of(point).unwrap_or(0));
            model.dt / model.parts.get(model.part_at(slot)).map_or(1.0, |part| part.substeps as f64)
        };
        // Quick enough to follow a hand, with all that hangs on the point, and slow enough to stay stable.
        let (longest, heft) =
            (self.tracks().map(substep).fold(0.0, f64::max), self.world().heft(self.world().slot_of(point)?));
        // A fluid shortens the step for the hand too.
        let most = Hand::QUICKEST / longest * if self.world().model().waters.fluids.is_empty() { 1.0 } else { 10.0 };
        let rate = (16.0 * heft.sqrt() / self.world().scene().spec.view.speed).min(most);
        self.command(Command::Pull { point: point.into(), target, rate })?;
        self.holding = true;
        Ok(())
    }

    /// Cuts whatever rope or cloth is in a blade's way.
    pub fn cut(&mut self, blade: Blade) -> Result<()> {
        if self.world().would_cut(blade) { self.command(Command::Cut(blade)) } else { Ok(()) }
    }

    /// Makes a simple particle special, unless its fluid is full.
    pub fn promote(&mut self, point: &str) -> Result<()> {
        self.command(Command::Promote { point: point.into() })
    }

    pub fn let_go(&mut self) {
        self.holding = false;
        self.apply_due();
    }

    /// Does something new, which ends any future that was gone back from.
    fn command(&mut self, command: Command) -> Result<()> {
        self.audit();
        self.with_retreat(|lab| command.apply(&mut lab.track.world))?;
        // A command belongs to a step of the scene's own run, so any runs that have outlasted that one come back to it.
        if self.time() > self.world().time() {
            self.rewind_rivals(self.world().time());
            self.goal = Goal::Time(self.world().time());
        }
        let now = self.world().clock().steps;
        self.log.truncate(self.track.cursor);
        // Of two pulls within one step, only the second does anything.
        self.log.pop_if(|(step, last)| *step == now && last.is_pull() && command.is_pull());
        let past = self.log.len();
        for track in self.tracks_mut() {
            track.cursor = track.cursor.min(past);
            track.forget_future();
        }
        self.instants.truncate(past);
        self.has_happened(&command);
        self.log.push((now, command));
        self.is_replay = false;
        (self.frontier, self.ends_at_frontier) = (self.world().time(), false);
        self.track.halt = None;
        if self.rivals.iter().any(|rival| rival.role == Role::Exact) {
            self.find_truth();
            self.revision += 1;
        }
        Ok(())
    }

    fn has_happened(&mut self, command: &Command) {
        if self.instants.len() == self.track.cursor {
            self.instants.push(self.world().time());
        }
        self.track.cursor += 1;
        if let Command::Set { .. } = command {
            self.track.previous.clear();
            self.revision += 1;
        }
    }

    pub(super) fn apply_due(&mut self) {
        let now = self.world().clock().steps;
        while let Some((_, command)) = self.log.get(self.track.cursor).filter(|(step, _)| *step <= now) {
            let command = command.clone();
            self.audit();
            if self.command_waits() {
                return;
            }
            // Each command in a log has been applied or checked before, so none fails here.
            _ = command.apply(&mut self.track.world);
            self.has_happened(&command);
        }
        if self.track.cursor == self.log.len() && !self.holding && self.world().hand().is_some() {
            _ = self.command(Command::LetGo);
        }
    }
}
