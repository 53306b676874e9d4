//! Rigid rods, and the scene's own springs under XPBD.

use crate::support::*;
use serde_json::{Value, json};

/// A pendulum of length 1 m, released level with its hook.
fn pendulum() -> Value {
    json!({
        "gravity": [0, -G, 0],
        "bodies": [{ "id": "hook", "fixed": true }, { "id": "bob", "position": [1, 0, 0] }],
        "rods": [{ "between": ["hook", "bob"] }],
    })
}

/// The pendulum's period, 4·K(sin 45°)·√(L/g), with the complete elliptic integral from Abramowitz and Stegun's table
/// 17.1.
fn period() -> f64 {
    4.0 * 1.854_074_677_301_372 / G.sqrt()
}

#[test]
fn pendulum_from_ninety_degrees_has_the_elliptic_period() {
    for (integrator, dt, tolerance) in [("rk4", 0.005, 1e-7), ("velocity-verlet", 0.001, 1e-4), ("xpbd", 5e-4, 3e-3)] {
        let mut scene = with_solver(pendulum(), integrator, dt);
        scene["measurements"] = json!([{ "id": "period", "value": "t", "when": "bob.x < 0", "take": "change" }]);
        near(run(scene, 3.2).measurements[0].1.unwrap(), period(), tolerance);
    }
}

#[test]
fn rods_preserve_the_order_of_each_integrator() {
    for (integrator, order) in INTEGRATORS {
        let error = |steps: f64| {
            let end = run(with_solver(pendulum(), integrator, period() / steps), period() / 4.0);
            let [x, y, _] = body(&end, "bob").position;
            near(x.hypot(y), 1.0, 1e-12);
            distance([x, body(&end, "bob").velocity[0]], [0.0, -(2.0 * G).sqrt()])
        };
        let measured = (error(400.0) / error(800.0)).log2();
        assert!((measured - order).abs() < 0.25, "{integrator}: {measured}");
    }
}

#[test]
fn symplectic_methods_do_not_drift_on_a_rod() {
    // After whole periods the energy error's oscillation is back at zero, so what is left is drift.
    for integrator in ["euler-cromer", "velocity-verlet"] {
        near(run(with_solver(pendulum(), integrator, 0.01), 20.0 * period()).energy.error, 0.0, 0.01 * G);
    }
}

#[test]
fn double_pendulum_keeps_its_energy_under_rk4() {
    near(run(gallery("double-pendulum"), 10.0).energy.error, 0.0, 1e-4);
}

#[test]
fn frame_with_a_redundant_rod_spins_as_a_rigid_body() {
    let corners = [[1, 0], [0, 1], [-1, 0], [0, -1]];
    let bodies: Vec<_> =
        corners.iter().map(|&[x, y]| json!({ "position": [x, y, 0], "velocity": [-y, x, 0] })).collect();
    let rods = [[0, 1], [1, 2], [2, 3], [3, 0], [0, 2], [1, 3]]
        .map(|ends| json!({ "between": ends.map(|end| format!("bodies.{end}")) }));
    let end = run(with_solver(json!({ "bodies": bodies, "rods": rods }), "rk4", 0.01), 2.0);
    close(end.bodies[0].position, [2.0_f64.cos(), 2.0_f64.sin(), 0.0], 1e-6);
}

#[test]
fn rods_that_cannot_be_are_refused() {
    let mut scene = pendulum();
    scene["rods"] = json!([{ "between": ["hook", "bob"] }, { "between": ["bob", "hook"], "length": 2 }]);
    fails(scene.clone(), 0.0, &["rods.1.length", "2 m apart"]);
    scene["bodies"][1]["position"] = json!([0, 0, 0]);
    fails(scene, 0.0, &["rods.0.between", "no length"]);
}

#[test]
fn xpbd_on_one_spring_is_implicit_euler_at_its_sub_step() {
    let mut scene = with_solver(oscillator(40.0, 0.0), "xpbd", 0.1);
    scene["solver"]["substeps"] = 5.into();
    let xpbd = run(scene, 2.0);
    let implicit = run(with_solver(oscillator(40.0, 0.0), "implicit-euler", 0.02), 2.0);
    close(body(&xpbd, "bob").position, body(&implicit, "bob").position, 1e-7);
    assert_eq!((xpbd.steps, xpbd.energy.dissipated), (20, 0.0));
    near(xpbd.energy.error, 20.0 * (1.0_f64 + 40.0 * 0.02 * 0.02).powi(-100) - 20.0, 1e-9);
}

#[test]
fn xpbd_turns_spheres_on_springs_as_rk4_does() {
    let at = |integrator: &str, dt: f64| run(with_solver(gallery("spring-rotation"), integrator, dt), 1.0);
    let xpbd = at("xpbd", 2e-4);
    let reference = at("rk4", 1e-3);
    for (xpbd, reference) in xpbd.bodies.iter().zip(&reference.bodies) {
        close(xpbd.position, reference.position, 2e-3);
        close(xpbd.orientation, reference.orientation, 5e-3);
    }
    near(xpbd.energy.dissipated, reference.energy.dissipated, 0.01 * reference.energy.dissipated + 1e-12);
}

#[test]
fn ball_hangs_on_a_rope_that_is_tied_at_its_centre() {
    let scene = json!({
        "gravity": [0, -G, 0],
        "bodies": [{ "id": "ball", "mass": 2, "radius": 0.2, "position": [0, -1, 0] }],
        "groups": [{ "type": "rope", "id": "rope", "from": [0, 0, 0], "to": [0, -1, 0], "segments": 10, "mass": 0.2, "stiffness": 400, "pinned": [0] }],
        "springs": [{ "between": ["rope/10", "ball"], "stiffness": 1e7 }],
        "forces": [{ "type": "drag", "linear": 20, "acts_on": ["ball"] }],
    });
    let stretch = 2.1 * G / 400.0;
    close(
        body(&run(with_solver(scene, "xpbd", 1.0 / 60.0), 2.0), "ball").position,
        [0.0, -1.0 - stretch, 0.0],
        0.03 * stretch,
    );
}
