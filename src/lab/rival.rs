//! The other runs of a comparison. Each follows the scene's own run through time, and gets its commands at the first
//! step that ends at or after their instant.

use super::Command;
use super::track::Track;
use crate::base::error::{Error, Result};
use crate::ode::Integrator;
use crate::scene::Scene;
use crate::scene::experiment::{ComparedRun, Equal};
use crate::sim::{SLIVER, World};
use serde_json::{Value, json};

/// A tolerance that an adaptive method always meets, so that it takes the step that it is given.
pub const ANY_ERROR: f64 = 1e50;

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

/// The scene with another solver, and with nothing compared. An integrator is for all its bodies, whatever their own.
pub fn variant(scene: &Scene, integrator: Option<&Integrator>, solver: &[(&str, Value)]) -> Result<Scene> {
    let mut changes: Vec<(String, Value)> =
        solver.iter().map(|(key, value)| (format!("solver.{key}"), value.clone())).collect();
    changes.push(("compare".into(), Value::Null));
    if let Some(integrator) = integrator {
        changes.push(("solver.integrator".into(), integrator.to_value()));
        changes.extend(own_integrators(scene).map(|(path, _)| (path, Value::Null)));
    }
    scene.with_all(&changes)
}

/// The path and the value of each integrator that a body or a group has of its own.
pub fn own_integrators(scene: &Scene) -> impl Iterator<Item = (String, &Integrator)> {
    let bodies = scene.spec.bodies.iter().enumerate().filter_map(|(index, body)| {
        let own = body.integrator.as_ref()?;
        Some((format!("bodies.{}.integrator", body.id.clone().unwrap_or(index.to_string())), own))
    });
    let groups = scene.spec.groups.iter().map(|group| &group.common);
    bodies
        .chain(groups.filter_map(|group| Some((format!("groups.{}.integrator", group.id), group.integrator.as_ref()?))))
}

/// The settings that hold a scene's method to the very step that it is given, so that its cost follows that step.
fn fixed_step_settings(scene: &Scene) -> Result<Vec<(&'static str, Value)>> {
    let world = World::new(scene)?;
    let mut settings = vec![("energy_tolerance", Value::Null)];
    if world.model().is_adaptive {
        settings.push(("tolerance", json!(ANY_ERROR)));
    }
    if scene.spec.solver.integrator.is_xpbd() {
        settings.push(("substeps", json!(world.model().parts.iter().map(|part| part.substeps).max().unwrap_or(1))));
    }
    Ok(settings)
}

/// The force evaluations in one `dt`. An implicit method's depend on the scene, so they are counted in a trial.
fn cost(scene: &Scene) -> Result<f64> {
    let mut trial = World::new(scene)?;
    let steps = (200_000 / trial.model().effort.max(1)).clamp(1, 32);
    // Each is read as it is reached, since a run that halts goes back.
    let mut clocks = std::iter::from_fn(|| trial.step().ok().map(|()| trial.clock())).fuse();
    // The first step may have more to do than the rest.
    let first = clocks.next().unwrap_or_default();
    let last = clocks.take(steps).last().unwrap_or(first);
    let strides = if trial.model().has_variable_step() {
        (last.time - first.time) / trial.model().dt
    } else {
        (last.steps - first.steps) as f64
    };
    Ok(((last.force_evaluations - first.force_evaluations) as f64 / strides).max(1.0))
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
            if !matches!(command, Command::Set { path, .. } if path.starts_with("solver")) {
                _ = command.apply(&mut track.world);
            }
            track.cursor += 1;
        }
        track.step(smooth);
    }
}
