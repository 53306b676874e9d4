//! The automatic solver, on scenes that name no integrator and no step, and the tolerance of adaptive methods.

use crate::support::*;
use kinelab::Bodies;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

/// The largest error of the ledger at ten times in a run, as a fraction of the most energy that the motion has had.
fn ledger_error(scene: Value, time: f64) -> f64 {
    let mut world = world(scene);
    let mut error = 0.0_f64;
    let mut moved = 0.0_f64;
    for tenth in 1..=10 {
        world.run_until(time * f64::from(tenth) / 10.0).unwrap();
        let energy = world.snapshot(Bodies::None).energy;
        error = error.max(energy.error.abs());
        moved = moved.max(energy.kinetic + energy.dissipated);
    }
    error / moved
}

fn chain(links: usize) -> Value {
    let body = |index: usize| json!({ "id": index.to_string(), "position": [index as f64 / links as f64, 0, 0], "fixed": index == 0 });
    let rod = |index: usize| json!({ "between": [index.to_string(), (index + 1).to_string()] });
    json!({
        "gravity": [0, -G, 0],
        "bodies": (0..=links).map(body).collect::<Value>(),
        "rods": (0..links).map(rod).collect::<Value>(),
    })
}

/// The reference is that of problem PLEI in Mazzia and Magherini's Test Set for IVP Solvers, at t = 3.
#[test]
fn pleiades_reach_their_published_positions() {
    let starts = [[3, 3], [3, -3], [-1, 2], [-3, 0], [2, 0], [-2, -4], [2, 4]];
    let velocities = [[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [0.0, -1.25], [0.0, 1.0], [1.75, 0.0], [-1.5, 0.0]];
    let ends = [
        [0.370_613_914_397_050_2, -3.943_437_585_517_392],
        [3.237_284_092_057_233, -3.271_380_973_972_55],
        [-3.222_559_032_418_324, 5.225_081_843_456_543],
        [0.659_709_145_577_531, -2.590_612_434_977_47],
        [0.342_558_170_715_658_4, 1.198_213_693_392_275],
        [1.562_172_101_400_631, -0.242_968_234_493_582_4],
        [-0.700_309_292_221_249_5, 1.091_449_240_428_98],
    ];
    let stars = starts.iter().zip(velocities).zip(1..);
    let stars = stars.map(
        |(([x, y], [vx, vy]), mass): (_, u8)| json!({ "mass": mass, "position": [x, y, 0], "velocity": [vx, vy, 0] }),
    );
    let scene = json!({ "bodies": stars.collect::<Value>(), "forces": [{ "type": "gravitation", "constant": 1 }] });
    for (star, [x, y]) in run(scene, 3.0).bodies.iter().zip(ends) {
        close(star.position, [x, y, 0.0], 1e-6);
    }
}

/// The start and the period are those of Hairer, Nørsett and Wanner, which are given in the frame that turns with the Moon.
/// Here the Earth and the Moon really orbit, so after one period the satellite is at its start turned through that angle.
#[test]
fn arenstorf_orbit_closes_after_its_published_period() {
    let moon = 0.012_277_471;
    let earth = 1.0 - moon;
    let period = 17.065_216_560_157_96_f64;
    let scene = json!({
        "bodies": [
            { "id": "earth", "mass": earth, "position": [-moon, 0, 0], "velocity": [0, -moon, 0] },
            { "id": "moon", "mass": moon, "position": [earth, 0, 0], "velocity": [0, earth, 0] },
            { "id": "satellite", "mass": 1e-20, "position": [0.994, 0, 0], "velocity": [0, 0.994 - 2.001_585_106_379_082_5, 0] },
        ],
        "forces": [{ "type": "gravitation", "constant": 1 }],
    });
    close(body(&run(scene, period), "satellite").position, [0.994 * period.cos(), 0.994 * period.sin(), 0.0], 1e-6);
}

#[test]
fn oscillator_is_right_to_a_millionth_at_any_scale_of_time_and_length() {
    for period in [1e-12, 1.0, 1e4] {
        for amplitude in [1e-15, 1.0, 1e9] {
            let mut scene = oscillator((TAU / period).powi(2), 0.0);
            scene["bodies"][1]["position"][0] = amplitude.into();
            let end = run(scene, 20.125 * period);
            near(body(&end, "bob").position[0] / amplitude, 0.5_f64.sqrt(), 1e-6);
            assert!(end.force_evaluations < 50_000);
        }
    }
}

#[test]
fn adaptive_method_takes_the_same_steps_in_any_units() {
    let heun_euler = json!({ "steps": [
        "a0 = a(x, v); a1 = a(x + v * dt, v + a0 * dt)",
        "x_error = a0 * dt^2 / 2; v_error = (a1 - a0) * dt / 2",
        "x += v * dt + a0 * dt^2 / 2; v += (a0 + a1) * dt / 2",
    ] });
    for (integrator, tolerance) in [(json!("dormand-prince"), 1e-8), (heun_euler, 1e-5)] {
        let ends = [(1.0, 1.0), (1e-9, 1e-9), (1e9, 1e-6), (1e-6, 1e6)].map(|(length, time): (f64, f64)| {
            let mut scene = with_solver(oscillator((TAU / time).powi(2), 0.0), integrator.clone(), time);
            scene["bodies"][1]["position"][0] = length.into();
            scene["solver"]["tolerance"] = tolerance.into();
            let end = run(scene, 2.0 * time);
            near(body(&end, "bob").position[0] / length, 1.0, 100.0 * tolerance);
            end.steps
        });
        assert!(ends.iter().all(|steps| steps.abs_diff(ends[0]) <= 2), "{ends:?}");
    }
}

#[test]
fn electron_keeps_to_its_circle_in_a_magnetic_field() {
    let [charge, mass, speed] = [1.602e-19, 9.109e-31, 1e6];
    let frequency = charge / mass;
    let scene = json!({
        "bodies": [{ "id": "electron", "mass": mass, "charge": charge, "velocity": [speed, 0, 0] }],
        "forces": [{ "type": "magnetic", "field": [0, 0, 1] }],
    });
    let position = body(&run(scene, 100.0 / frequency), "electron").position;
    close(position.map(|part| part * frequency / speed), [100_f64.sin(), 100_f64.cos() - 1.0, 0.0], 1e-6);
}

#[test]
fn long_steps_miss_no_pulse_and_no_small_field() {
    let pushed = |force: &str| {
        let scene = json!({ "bodies": [{ "id": "a" }], "forces": [{ "type": "formula", "force": [force, 0, 0] }] });
        body(&run(scene, 10.0), "a").velocity[0]
    };
    near(pushed("if(abs(t - 5) < 0.005, 100, 0)"), 1.0, 1e-6);
    near(pushed("exp(-((t - 5) / 0.02)^2) / 0.02"), PI.sqrt(), 1e-6);
    for barrier in [
        json!({ "type": "potential", "energy": "5 * exp(-((x - 20) / 0.2)^2)" }),
        json!({ "type": "gaussian-field", "position": [20, 0, 0], "strength": -1000, "steepness": 1e-4 }),
    ] {
        let scene = json!({ "bodies": [{ "id": "a", "velocity": [1, 0, 0] }], "forces": [barrier] });
        near(body(&run(scene, 40.0), "a").velocity[0], -1.0, 1e-6);
    }
}

#[test]
fn scene_at_rest_stays_there_and_is_never_called_diverged() {
    let mut hanging = oscillator(37.0, 0.0);
    hanging["gravity"] = json!([0, -G, 0]);
    hanging["bodies"][1]["position"] = json!([0, -G / 37.0, 0]);
    // The two potentials cancel where the ball is, and their forces press it against the floor.
    let source = |height: f64, strength: f64| json!({ "type": "inverse-square", "position": [0, height, 0], "strength": strength });
    let pressed = json!({
        "obstacles": [{ "type": "plane", "point": [0, -0.1, 0], "normal": [0, 1, 0] }],
        "contact": { "restitution": 0 },
        "bodies": [{ "id": "bob", "radius": 0.1 }],
        "forces": [source(-1.0, 3.0), source(1.0, -3.0)],
    });
    for scene in [json!({ "bodies": [{ "id": "bob", "position": [1e6, 0, 0] }] }), hanging, pressed] {
        let start = body(&run(scene.clone(), 0.0), "bob").position;
        for solver in [json!({}), json!({ "integrator": "rk4" }), json!({ "integrator": "dormand-prince", "dt": 0.1 })]
        {
            let mut scene = scene.clone();
            scene["solver"] = solver;
            close(body(&run(scene, 20.0), "bob").position, start, 1e-9);
        }
    }
}

#[test]
fn large_scene_of_any_kind_keeps_its_ledger_within_two_percent() {
    let gravity = json!([0, -G, 0]);
    let rope = json!({ "type": "rope", "id": "rope", "from": [0, 0, 0], "to": [1, 0, 0], "pinned": [0] });
    let cloth = json!({ "type": "cloth", "id": "cloth", "nodes": [12, 12], "pinned": [0, 11], "stiffness": 300 });
    let cloud = json!({
        "type": "scatter", "id": "cloud", "count": 200, "charge": 1, "speed": 1,
        "region": { "min": [-1, -1, -1], "max": [1, 1, 1] },
    });
    let mut scenes = vec![
        (chain(100), 2.0),
        (json!({ "gravity": gravity, "groups": [rope] }), 1.5),
        (json!({ "gravity": gravity, "groups": [cloth] }), 3.0),
        (json!({ "groups": [cloud], "forces": [{ "type": "magnetic", "field": [0, 0, 30] }] }), 10.0),
        (json!({ "groups": [cloud], "forces": [{ "type": "gravitation", "constant": 0.01 }] }), 2.0),
        (json!({ "groups": [cloud], "forces": [{ "type": "inverse-square", "strength": 1 }] }), 5.0),
        (json!({ "groups": [cloud], "forces": [{ "type": "potential", "energy": "(x^2 + y^2 + z^2) / 2" }] }), 30.0),
    ];
    for (name, time) in [("spring-cube", 2.0), ("galton-board", 2.0), ("fountain", 1.0), ("water-and-honey", 0.3)] {
        let mut scene = gallery(name);
        scene["solver"] = json!({});
        scenes.push((scene, time));
    }
    for (scene, time) in scenes {
        near(ledger_error(scene, time), 0.0, 0.02);
    }
}

#[test]
fn rope_that_cannot_stretch_is_not_jerked_by_a_last_step_of_any_length() {
    let rope = json!({ "type": "rope", "id": "rope", "from": [0, 0, 0], "to": [0, -1, 0], "pinned": [0], "drag": 10 });
    for beyond in [1e-9, 1e-6, 1e-4, 1e-3] {
        near(run(json!({ "gravity": [0, -G, 0], "groups": [rope] }), 1.0 + beyond).energy.kinetic, 0.0, 1e-6);
    }
}
