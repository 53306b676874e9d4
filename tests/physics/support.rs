use kinelab::{Bodies, BodyState, Scene, Snapshot, World};
use serde_json::{Value, json};

pub const G: f64 = 9.81;
pub const INTEGRATORS: [(&str, f64); 6] = [
    ("euler", 1.0),
    ("euler-cromer", 1.0),
    ("position-verlet", 2.0),
    ("velocity-verlet", 2.0),
    ("midpoint", 2.0),
    ("rk4", 4.0),
];

pub fn floor() -> Value {
    json!({ "type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0] })
}

pub fn world(mut scene: Value) -> World {
    scene["version"] = 1.into();
    World::new(&Scene::parse(scene.to_string(), "test").unwrap()).unwrap()
}

pub fn with_solver(mut scene: Value, integrator: &str, dt: f64) -> Value {
    (scene["solver"]["integrator"], scene["solver"]["dt"]) = (integrator.into(), dt.into());
    scene
}

pub fn run(scene: Value, time: f64) -> Snapshot {
    let mut world = world(scene);
    world.run_until(time).unwrap();
    world.snapshot(Bodies::All)
}

/// The snapshot at the start, and after each step.
pub fn history(scene: Value, steps: usize) -> Vec<Snapshot> {
    let mut world = world(scene);
    let start = world.snapshot(Bodies::All);
    let later = (0..steps).map(|_| world.step().map(|()| world.snapshot(Bodies::All)).unwrap());
    [start].into_iter().chain(later).collect()
}

pub fn body<'a>(snapshot: &'a Snapshot, id: &str) -> &'a BodyState {
    snapshot.bodies.iter().find(|body| body.id == id).unwrap()
}

pub fn distance<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[track_caller]
pub fn near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "got {actual}, expected {expected} within {tolerance}");
}

#[track_caller]
pub fn close<const N: usize>(actual: [f64; N], expected: [f64; N], tolerance: f64) {
    assert!(distance(actual, expected) <= tolerance, "got {actual:?}, expected {expected:?} within {tolerance}");
}

/// A unit mass on a spring of no length, released at x = 1.
pub fn oscillator(stiffness: f64, damping: f64) -> Value {
    json!({
        "bodies": [{ "id": "pin", "fixed": true }, { "id": "bob", "position": [1, 0, 0] }],
        "springs": [{ "between": ["pin", "bob"], "stiffness": stiffness, "rest_length": 0, "damping": damping }],
    })
}

/// Its position and velocity, while it is underdamped.
pub fn damped_motion(stiffness: f64, damping: f64, time: f64) -> [f64; 2] {
    let (rate, frequency) = (damping / 2.0, (stiffness - damping * damping / 4.0).sqrt());
    let (decay, (sine, cosine)) = ((-rate * time).exp(), (frequency * time).sin_cos());
    [decay * (cosine + rate / frequency * sine), -decay * stiffness / frequency * sine]
}
