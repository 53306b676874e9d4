//! Variants of a scene that differ from it only in their solver.

use crate::base::error::Result;
use crate::ode::Integrator;
use crate::scene::Scene;
use crate::sim::World;
use serde_json::{Value, json};

/// A tolerance that an adaptive method always meets, so that it takes the step that it is given.
pub const ANY_ERROR: f64 = 1e50;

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
pub fn fixed_step_settings(scene: &Scene) -> Result<Vec<(&'static str, Value)>> {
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
pub fn cost(scene: &Scene) -> Result<f64> {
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
