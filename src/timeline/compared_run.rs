//! The other runs of a comparison. Each follows the scene's own run through time, and gets its commands at the first
//! step that ends at or after their instant.

use super::Command;
use super::run::Track;
use crate::analysis::variants::{cost, fixed_step_settings, variant};
use crate::base::error::{Error, Result};
use crate::scene::Scene;
use crate::scene::experiment::{ComparedRun, Equal};
use crate::schema::Topic;
use crate::sim::{SLIVER, World};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Compared,
    /// A far more accurate run.
    Reference,
    /// The bodies' own formulas.
    Exact,
}

pub struct Rival {
    pub track: Track,
    pub role: Role,
}

/// Why one of a scene's other runs cannot start, at the key that asks for it.
pub fn refusal(scene: &Scene, path: String, error: Error) -> Error {
    scene.locate(Error::at(path, format!("this run cannot start, because of {}: {}", error.path, error.message)))
}

impl Rival {
    pub fn compared(scene: &Scene) -> Result<Vec<Self>> {
        let (compare, dt) = (&scene.spec.compare, scene.spec.solver.dt);
        let own_cost = (compare.equal == Equal::Cost && !compare.runs.is_empty()).then(|| cost(scene)).transpose()?;
        let start = |run: &ComparedRun| -> Result<Self> {
            let mut varied = variant(scene, run.integrator.as_ref(), &[("dt", json!(run.dt.unwrap_or(dt)))])?;
            if let (None, Some(own_cost)) = (run.dt, own_cost) {
                let fixed = variant(&varied, None, &fixed_step_settings(&varied)?)?;
                varied = fixed.with("solver.dt", json!(dt * cost(&fixed)? / own_cost))?;
            }
            Ok(Self { track: Track::new(World::new(&varied)?), role: Role::Compared })
        };
        let runs = compare.runs.iter().enumerate();
        runs.map(|(index, run)| start(run).map_err(|error| refusal(scene, format!("compare.runs.{index}"), error)))
            .collect()
    }

    /// The true motion. Formulas cannot know what a user does, so they serve only a run that is left alone.
    pub fn truth(scene: &Scene, is_left_alone: bool) -> Result<Self> {
        let solver = &scene.spec.solver;
        let is_large = World::new(scene)?.model().effort > 20_000;
        let (method, dt) = if is_large {
            ("rk4", solver.dt / 2.0)
        } else {
            ("dormand-prince", solver.dt.min(scene.spec.view.speed / 60.0) / 2.0)
        };
        let settings = [
            ("dt", json!(dt)),
            ("tolerance", json!((solver.tolerance / 100.0).clamp(1e-15, 1e-12))),
            ("energy_tolerance", Value::Null),
            ("precision", "f64".into()),
        ];
        let world = World::new(&variant(scene, Some(&crate::schema::Param::read(&method.into())), &settings)?)?;
        let (world, role) = match is_left_alone.then(|| world.solved()).flatten() {
            Some(solved) => (solved, Role::Exact),
            None => (world, Role::Reference),
        };
        Ok(Self { track: Track::new(world), role })
    }

    pub fn is_behind(&self, time: f64) -> bool {
        !self.track.is_over() && time - self.track.world.time() > SLIVER * self.track.world.model().dt
    }

    /// Takes a step, which with `smooth` can be drawn part of the way. `commands` are those that have happened, with their instants.
    pub(super) fn step(&mut self, smooth: bool, commands: &[(u64, Command)], instants: &[f64]) {
        let track = &mut self.track;
        while let Some((_, command)) = commands.get(track.cursor)
            && instants[track.cursor] <= track.world.time() + SLIVER * track.world.model().dt
        {
            track.audit();
            // It has its own solver. And a change that its state cannot take leaves it as it was.
            let sets_solver = matches!(command, Command::Set { path, .. }
                if track.world.scene().place(path).is_ok_and(|place| place.topic() == Some(Topic::Solver)));
            if !sets_solver {
                _ = command.apply(&mut track.world);
            }
            track.cursor += 1;
        }
        track.step(smooth);
    }
}
