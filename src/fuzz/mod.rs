//! Fuzz targets, which check what must hold for any input: it runs to a finite result, or is refused with a readable
//! message. `cargo xtask fuzz` drives them by coverage, and the tests drive them with seeded mutations and random
//! scenes.

#[cfg(test)]
mod generator;
#[cfg(test)]
mod tests;

use crate::analysis::stability::{Remedy, Stability};
use crate::base::error::Result;
use crate::formula::{Formula, Parameters, syntax};
use crate::scene::{Scene, changes};
use crate::share::{Link, Replay, Source};
use crate::sim::snapshot::Bodies;
use crate::timeline::Lab;
use crate::world::World;
use serde_json::json;

/// A scene with one of most things, for links and logs to change.
const SAMPLE: &str = include_str!("sample.json");
/// The steps that each input runs for.
const STEPS: u64 = 4;
/// The most points in a scene that is run. A larger scene is only parsed, so that each input stays quick.
const MAX_POINTS: usize = 600;
/// The estimated cost of force evaluations after which a run ends.
const MAX_COST: u64 = 300_000;

/// Gives an input to the named target, and panics if an invariant fails. Returns whether the input was accepted.
pub fn feed(target: &str, input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let outcome = match target {
        "scene" | "course" => {
            Scene::parse(input, "file").and_then(|scene| check_round_trips(&scene).and_then(|()| play(&scene, None)))
        }
        "link" => link(&text),
        "log" => Replay::from_text(&text).and_then(|replay| play(&sample(), Some(replay))),
        "formula" => formula(&text),
        "mesh" => mesh(input),
        _ => panic!("there is no target {target}"),
    };
    outcome.inspect_err(|error| assert_readable(&error.to_string())).is_ok()
}

fn sample() -> Scene {
    Scene::parse(SAMPLE, "sample").expect("the sample is a scene")
}

/// Asserts that a message is a sentence of a readable length, with no control characters that could act on a terminal.
fn assert_readable(message: &str) {
    let is_plain = !message.chars().any(|c| c.is_control() && c != '\n');
    assert!(is_plain && (12..3000).contains(&message.len()) && message.contains(' '), "unclear: {message:?}");
}

/// Asserts that a scene is unchanged by being saved as JSON, and by being sent as a link.
fn check_round_trips(scene: &Scene) -> Result<()> {
    let Some(Source::Data(sent)) = Link::parse(&Link::to(scene, None).fragment())?.source else { panic!("no data") };
    for text in [scene.to_json(), sent] {
        let copy = Scene::parse(&text, "copy").unwrap_or_else(|error| panic!("{error} in {text}"));
        assert!(changes::between(scene, &copy).is_empty(), "{text}");
    }
    scene.warnings().iter().for_each(|warning| assert_readable(&warning.to_string()));
    Ok(())
}

/// Whether a scene has at most [`MAX_POINTS`] points, counting those that its emitters may add.
fn is_small(scene: &Scene) -> bool {
    let counts = scene.spec.groups.iter().map(|group| group.source().count());
    #[cfg(subsystem = "emitters")]
    let counts = {
        let stepping = crate::sim::automatic::Stepping::as_written(&scene.spec);
        let entries = crate::sim::compile::scene_groups(&scene.spec, &stepping, &|_| 0);
        let emitters = crate::subsystems::emitters::capacity::plan(&entries, 0).unwrap_or_default();
        let emitted: Vec<_> = emitters.iter().map(|emitter| emitter.slots + emitter.births_per_step).collect();
        counts.chain(emitted)
    };
    counts.fold(0, usize::saturating_add) <= MAX_POINTS
}

fn play(scene: &Scene, replay: Option<Replay>) -> Result<()> {
    if is_small(scene) {
        let mut lab = Lab::new(scene)?;
        lab.replay(replay.map(|replay| replay.log).unwrap_or_default())?;
        advance(&mut lab, STEPS);
        analyse(&lab);
    }
    Ok(())
}

/// Runs the stability analysis, as `kinelab check` and the page do. Each remedy for a halt must give a scene that
/// starts.
fn analyse(lab: &Lab) {
    let mut stability = Stability::begin(lab.world());
    let mut slices = 0..20;
    if stability.work(|| slices.next().is_none())
        && let Some(halt) = lab.halt()
    {
        assert_readable(&stability.explain(halt, false));
        for Remedy { label, changes, .. } in stability.remedies(halt) {
            stability.scene.with_all(&changes).and_then(|scene| World::new(&scene)).expect(&label);
        }
    }
    lab.warnings().for_each(|warning| assert_readable(&warning.to_string()));
}

/// Runs a lab up to a step, within [`MAX_COST`], and asserts that its state is finite.
fn advance(lab: &mut Lab, to_step: u64) {
    for step in lab.world().clock().steps + 1..=to_step {
        if lab.world().model().cost.step as u64 * (lab.world().clock().force_evaluations + 1) < MAX_COST {
            lab.set_goal_step(step);
            // A compared run may need any number of steps for each step of the scene's own, so the work is bounded.
            let mut slices = 0..20;
            lab.advance(false, || slices.next().is_none());
        }
    }
    lab.audit();
    lab.halt().inspect(|halt| assert_readable(&halt.to_string()));
    let end = lab.world().snapshot(Bodies::All);
    let motions = end.bodies.iter().flat_map(|body| [body.position, body.velocity, body.angular_velocity]).flatten();
    assert!(motions.chain([end.energy.total, end.energy.error]).all(f64::is_finite), "{:?}", end.energy);
}

fn link(text: &str) -> Result<()> {
    let link = Link::parse(text)?;
    assert!(Link::parse(&link.fragment()).is_ok());
    let original = if let Some(Source::Data(text)) = &link.source { Scene::parse(text, "link")? } else { sample() };
    let scene = link.applied_to(&original)?;
    check_round_trips(&scene).and_then(|()| play(&scene, link.replay))
}

fn formula(text: &str) -> Result<()> {
    let method = json!({ "steps": text.split(';').collect::<Vec<_>>() });
    if syntax::statement(text.split(';').next().unwrap_or_default()).is_ok() {
        let spring = r#"{ version: 1, bodies: [{ id: "a" }, { id: "b", position: [1, 0, 0] }],
                          springs: [{ between: ["a", "b"], stiffness: 4, rest_length: 0.5 }] }"#;
        return play(&Scene::parse(spring, "spring")?.with("solver.integrator", method)?, None);
    }
    let mut formula = Formula::parse(text, &["x", "y", "t"], &Parameters(vec![("k".into(), 2.0)]))?;
    formula.root = formula.graph.derivative(formula.root, 0);
    formula.program().values::<1>(&|_| 0.5);
    Ok(())
}

fn mesh(input: &[u8]) -> Result<()> {
    let scene = r#"{ version: 1, gravity: [0, -9.8, 0], solver: { dt: 0.2 }, bodies: [{ radius: 0.1, position: [0, 1, 0] }],
                     obstacles: [{ type: "mesh", file: "shape.obj" }] }"#;
    play(&Scene::parse(scene, "scene")?.with_meshes(&|_| Some(input.into()))?, None)
}
