//! The coefficient of static friction: how two sides combine it, and that every kind of point obeys it.

use crate::support::*;
use kinelab::{Scene, Snapshot};
use serde_json::{Value, json};

/// A slope whose tangent is 0.4, with a coefficient of kinetic friction of 0.3. What slides on it gains 1 m/s².
fn slope(integrator: &str, dt: f64) -> Value {
    let scene = json!({
        "gravity": [4, -10, 0], "contact": { "restitution": 0, "friction": 0.3 }, "obstacles": [floor()],
    });
    with_solver(scene, integrator, dt)
}

fn mean_velocity(snapshot: &Snapshot) -> f64 {
    snapshot.bodies.iter().map(|body| body.velocity[0]).sum::<f64>() / snapshot.bodies.len() as f64
}

#[test]
fn a_rope_stays_on_a_slope_that_it_would_go_on_sliding_down() {
    for (integrator, dt) in [("xpbd", 0.004), ("velocity-verlet", 0.0005)] {
        let gain = |static_friction: f64| {
            let mut scene = slope(integrator, dt);
            scene["contact"]["static_friction"] = static_friction.into();
            scene["groups"] = json!([{
                "type": "rope", "id": "rope", "from": [0, 0.01, 0], "to": [0, 0.01, 1], "thickness": 0.02, "stiffness": 100,
            }]);
            mean_velocity(&run(scene.clone(), 2.0)) - mean_velocity(&run(scene, 1.0))
        };
        near(gain(0.41), 0.0, 1e-9);
        near(gain(0.39), 1.0, 1e-3);
    }
}

#[test]
fn static_friction_below_kinetic_friction_is_refused_with_its_place() {
    let dust = json!({ "type": "scatter", "id": "dust", "count": 1, "region": { "min": [0, 0, 0], "max": [1, 1, 1] }, "static_friction": 0.2 });
    for (key, value, words) in [
        ("contact", json!({ "friction": 0.3, "static_friction": 0.2 }), ["contact.static_friction", "0.3"]),
        ("bodies", json!([{ "friction": 0.7, "static_friction": 0.6 }]), ["bodies.0.static_friction", "0.7"]),
        ("obstacles", json!([{ "type": "plane", "static_friction": 0.2 }]), ["obstacles.0.static_friction", "scene's"]),
        ("groups", json!([dust]), ["groups.0.static_friction", "scene's"]),
    ] {
        let mut scene = slope("rk4", 0.01);
        scene[key] = value;
        fails(scene, 0.0, &words);
    }
    let text = json!({ "version": 1, "contact": { "friction": 0.3, "static_friction": 0.5 } }).to_string();
    let mut scene = Scene::parse(text, "test").unwrap();
    assert!(scene.set("contact.friction", "0.6").unwrap_err().to_string().contains("contact.static_friction"));
    scene.set("contact.friction", "0.5").unwrap();
}
