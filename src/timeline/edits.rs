//! Changes to a lab's scene. By its [`Effect`], each one changes only looks, goes into the log, or restarts the lab.

use super::{Command, Lab};
use crate::base::error::Result;
use crate::scene::{Scene, changes};
use crate::schema::path::Segment;
use crate::schema::{Effect, Topic};
use crate::world::World;
use serde_json::Value;

/// The most values that [`Lab::adopt`] sets one by one in a running lab. With more differences it restarts.
const MAX_LIVE_CHANGES: usize = 16;

impl Lab {
    /// Goes back to time 0, keeping the values that were set. A replay goes back to its own start, and can be played again.
    pub fn reset(&mut self) -> Result<()> {
        if self.is_replay {
            self.seek(0.0);
            return Ok(());
        }
        self.restart_with(&[])
    }

    /// Starts the present scene from time 0, with some more values set. After an error nothing has changed.
    pub fn restart_with(&mut self, changes: &[(String, Value)]) -> Result<()> {
        self.restart_as(&self.world().scene().with_all(changes)?)
    }

    fn restart_as(&mut self, scene: &Scene) -> Result<()> {
        let mut fresh = Self::new(scene)?;
        fresh.revision = self.revision + 1;
        fresh.backend = self.backend.clone();
        *self = fresh;
        Ok(())
    }

    /// Changes one value of the scene, in the running lab if the value allows that. After an error nothing has changed.
    pub fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let topic = self.world().scene().place(path)?.topic();
        // A comparison of solvers is fair only from the start.
        let spoils_comparison = topic == Some(Topic::Solver) && self.compared_count() > 0;
        let scene = self.world().scene();
        match scene.effect(path)? {
            // A control on the step names a solver, so adding or removing one may change the run.
            Effect::Looks
                if matches!(scene.place(path)?.segments[..], [Segment::Key(list), ..] if list.key == "controls")
                    && scene.with(path, value.clone())?.spec.is_automatic() != scene.spec.is_automatic() =>
            {
                self.restart_with(&[(path.into(), value)])
            }
            Effect::Looks => self.set_look(path, topic, value),
            effect if effect == Effect::Restart || spoils_comparison || self.world().clock().steps == 0 => {
                self.restart_with(&[(path.into(), value)])
            }
            _ => self.issue(Command::Set { path: path.into(), value }),
        }
    }

    /// Changes one value as a slider does. Unlike with [`Self::set`], a starting value restarts the lab, and the last run's trails
    /// are kept as ghosts. Once the main run is over, any value but a look does so.
    pub fn slide(&mut self, path: &str, value: Value) -> Result<()> {
        let least_effect_to_restart = if self.main_run.is_over() { Effect::Law } else { Effect::State };
        if self.world().scene().effect(path)? < least_effect_to_restart {
            return self.set(path, value);
        }
        let ghosts = self.main_run.trails.to_ghosts();
        self.restart_with(&[(path.into(), value)])?;
        self.main_run.trails.ghosts = ghosts;
        Ok(())
    }

    /// Replaces the scene. The lab goes on if only laws and looks differ, and otherwise restarts. After an error nothing has changed.
    pub fn adopt(&mut self, scene: &Scene) -> Result<()> {
        let changes = changes::between(self.world().scene(), scene);
        // A run that is over can show a new law only by starting again.
        let most_live_effect = if self.main_run.is_over() { Effect::Looks } else { Effect::Law };
        let is_live = |(path, _): &(String, Value)| {
            self.world().scene().effect(path).is_ok_and(|effect| effect <= most_live_effect)
        };
        if changes.len() <= MAX_LIVE_CHANGES && changes.iter().all(is_live) {
            // One change fails as a whole, but of several the first could succeed and the next fail. So try the whole scene first.
            if changes.len() > 1 {
                World::new(scene)?;
            }
            if changes.into_iter().try_for_each(|(path, value)| self.set(&path, value)).is_ok()
                && changes::between(self.world().scene(), scene).is_empty()
            {
                self.main_run.world.replace_with_equivalent(scene);
                self.revision += 1;
                return Ok(());
            }
        }
        self.restart_as(scene)
    }

    /// Changes a value that the physics does not depend on, in every run and at every time.
    fn set_look(&mut self, path: &str, topic: Option<Topic>, value: Value) -> Result<()> {
        let start = self.start.with(path, value.clone())?;
        self.runs_mut().try_for_each(|run| run.set_look(path, value.clone()))?;
        self.start = start;
        self.look_changes.retain(|(earlier_path, _)| earlier_path != path);
        self.look_changes.push((path.into(), value));
        if topic == Some(Topic::TrueMotion) {
            self.restart_true_motion();
        }
        self.revision += 1;
        Ok(())
    }
}
