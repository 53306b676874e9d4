//! What must hold for any input at all: it runs to a finite result, or is refused with a sentence. `cargo xtask fuzz` drives
//! these targets by coverage, and the tests with seeded damage and with random scenes.

#[cfg(test)]
mod inventor;
#[cfg(test)]
mod tests;

use crate::analysis::stability::{Remedy, Stability};
use crate::base::error::Result;
use crate::formula::{Formula, Parameters, syntax};
use crate::scene::format::SceneSpec;
use crate::scene::{Scene, changes};
use crate::share::{Link, Replay, Source};
use crate::sim::World;
use crate::sim::snapshot::Bodies;
use crate::subsystems::emitters::capacity;
use crate::timeline::Lab;
use serde_json::json;

/// A scene with one of most things, for links and logs to change.
const SAMPLE: &str = include_str!("sample.json");
const STEPS: u64 = 4;
/// So that inputs stay quick, a scene with more points is only read, and a run ends when it has done this much work.
const POINTS: usize = 600;
const WORK: u64 = 300_000;

/// Gives an input to one of the parsers, and panics if that misbehaves. Returns whether the input was accepted.
pub fn feed(target: &str, input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let outcome = match target {
        "scene" | "course" => {
            Scene::parse(input, "file").and_then(|scene| travel(&scene).and_then(|()| play(&scene, None)))
        }
        "link" => link(&text),
        "log" => Replay::from_text(&text).and_then(|replay| play(&sample(), Some(replay))),
        "formula" => formula(&text),
        "mesh" => mesh(input),
        _ => panic!("there is no target {target}"),
    };
    outcome.inspect_err(|error| is_clear(&error.to_string())).is_ok()
}

fn sample() -> Scene {
    Scene::parse(SAMPLE, "sample").expect("the sample is a scene")
}

/// A message is a sentence of a readable length, which cannot act on a terminal.
fn is_clear(message: &str) {
    let is_plain = !message.chars().any(|c| c.is_control() && c != '\n');
    assert!(is_plain && (12..3000).contains(&message.len()) && message.contains(' '), "unclear: {message:?}");
}

/// It must be the same scene after it is saved, and after it is sent as a link.
fn travel(scene: &Scene) -> Result<()> {
    let Some(Source::Data(sent)) = Link::parse(&Link::to(scene, None).fragment())?.source else { panic!("no data") };
    for text in [scene.to_json(), sent] {
        let copy = Scene::parse(&text, "copy").unwrap_or_else(|error| panic!("{error} in {text}"));
        assert!(changes::between(scene, &copy).is_empty(), "{text}");
    }
    scene.warnings().iter().for_each(|warning| is_clear(&warning.to_string()));
    Ok(())
}

fn is_small(scene: &Scene) -> bool {
    let SceneSpec { groups, solver, .. } = &*scene.spec;
    let emitters = capacity::take(groups, solver.dt, 0, &|_| 0).unwrap_or_default();
    let counts =
        groups.iter().map(|group| group.source().count()).chain(emitters.iter().map(|own| own.room + own.births));
    counts.fold(0, usize::saturating_add) <= POINTS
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

/// What `kinelab check` and the page's tool do. Each remedy for a halt must be one that can be taken.
fn analyse(lab: &Lab) {
    let (mut stability, mut looks) = (Stability::begin(lab.world()), 0..20);
    if stability.work(|| looks.next().is_none())
        && let Some(halt) = lab.halt()
    {
        is_clear(&stability.explain(halt, false));
        for Remedy { label, changes, .. } in stability.remedies(halt) {
            stability.scene.with_all(&changes).and_then(|scene| World::new(&scene)).expect(&label);
        }
    }
    lab.warnings().for_each(|warning| is_clear(&warning.to_string()));
}

fn advance(lab: &mut Lab, to_step: u64) {
    for step in lab.world().clock().steps + 1..=to_step {
        if lab.world().model().effort as u64 * (lab.world().clock().force_evaluations + 1) < WORK {
            lab.allow_to_step(step);
            // A compared run may have any number of steps for each of these.
            let mut looks = 0..20;
            lab.work(false, || looks.next().is_none());
        }
    }
    lab.audit();
    lab.halt().inspect(|halt| is_clear(&halt.to_string()));
    let end = lab.world().snapshot(Bodies::All);
    let motions = end.bodies.iter().flat_map(|body| [body.position, body.velocity, body.angular_velocity]).flatten();
    assert!(motions.chain([end.energy.total, end.energy.error]).all(f64::is_finite), "{:?}", end.energy);
}

fn link(text: &str) -> Result<()> {
    let link = Link::parse(text)?;
    assert!(Link::parse(&link.fragment()).is_ok());
    let original = if let Some(Source::Data(text)) = &link.source { Scene::parse(text, "link")? } else { sample() };
    let scene = link.applied_to(&original)?;
    travel(&scene).and_then(|()| play(&scene, link.replay))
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
