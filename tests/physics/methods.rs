//! The implicit and the adaptive methods, the energy-controlled step, and typed integrators.

use crate::support::*;
use kinelab::Bodies;
use serde_json::{Value, json};
use std::f64::consts::TAU;

#[test]
fn implicit_methods_follow_their_recurrences_at_a_step_of_three_periods() {
    for precision in ["f64", "f32"] {
        let energy = |integrator: &str| {
            let mut scene = with_solver(oscillator(100.0, 0.0), integrator, 2.0);
            scene["solver"]["precision"] = precision.into();
            run(scene, 4.0).energy.total
        };
        let tolerance = if precision == "f64" { 1e-7 } else { 1e-5 };
        near(energy("implicit-euler") * 401.0 * 401.0 / 50.0, 1.0, tolerance);
        near(energy("crank-nicolson") / 50.0, 1.0, tolerance);
    }
}

#[test]
fn implicit_euler_hangs_a_long_stiff_chain_at_its_static_sag() {
    let count = 60;
    let stiffness = 1e6;
    let link = |index: i32| json!({ "id": index, "fixed": index == 0, "mass": 0.01, "position": [0.01 * f64::from(index), 0, 0] });
    let spring = |index: i32| json!({ "between": [index, index + 1], "stiffness": stiffness });
    let chain = json!({
        "gravity": [0, -G, 0],
        "bodies": (0..=count).map(link).collect::<Value>(),
        "springs": (0..count).map(spring).collect::<Value>(),
    });
    // Released level, and with steps 2,000 times what Verlet could take.
    let end = run(with_solver(chain, "implicit-euler", 0.2), 20.0);
    let stretch = 0.01 * G / stiffness * f64::from(count * (count + 1) / 2);
    close(body(&end, "60").position, [0.0, -0.6 - stretch, 0.0], 1e-6);
}

#[test]
fn implicit_step_solves_a_force_that_turns_the_velocity() {
    let scene = json!({ "bodies": [{ "id": "ion", "velocity": [1, 0, 0] }], "forces": [{ "type": "formula", "force": ["30 * vy", "-30 * vx", 0] }] });
    close(
        body(&run(with_solver(scene, "implicit-euler", 1.0), 1.0), "ion").velocity,
        [1.0 / 901.0, -30.0 / 901.0, 0.0],
        1e-8,
    );
}

#[test]
fn implicit_step_with_no_solution_says_so() {
    // The step's equation, x = 1 − 1/x², has no root on the planet's side of the sun.
    let mut fall = with_solver(kepler(0.0), "implicit-euler", 1.0);
    fall["bodies"][1]["velocity"] = json!([0, 0, 0]);
    fails(fall, 1.0, &["did not converge", "smaller dt"]);
}

#[test]
fn yoshida_keeps_its_energy_over_a_hundred_orbits() {
    let errors: Vec<f64> = history(with_solver(kepler(0.5), "yoshida4", TAU / 200.0), 20_000)
        .iter()
        .map(|s| s.energy.error.abs())
        .collect();
    let worst = |errors: &[f64]| errors.iter().copied().fold(0.0, f64::max);
    near(worst(&errors[19_000..]) / worst(&errors[..1000]), 1.0, 0.02);
}

fn adaptive(scene: Value, dt: f64, tolerance: f64) -> Value {
    let mut scene = with_solver(scene, "dormand-prince", dt);
    scene["solver"]["tolerance"] = tolerance.into();
    scene
}

#[test]
fn adaptive_error_follows_the_tolerance_on_a_comets_orbit() {
    let [loose, tight] = [1e-7, 1e-12].map(|tolerance| run(adaptive(kepler(0.95), 100.0, tolerance), TAU));
    close(body(&loose, "planet").position, [0.05, 0.0, 0.0], 1e-3);
    close(body(&tight, "planet").position, [0.05, 0.0, 0.0], 1e-8);
    // At fifth order, five more digits cost ten times the steps.
    near(tight.steps as f64 / loose.steps as f64, 10.0, 2.0);
    assert_eq!(tight.time, TAU);
}

#[test]
fn each_adaptive_step_is_within_its_tolerance_and_no_longer_than_dt() {
    let steps = history(adaptive(oscillator(25.0, 0.0), 0.05, 1e-9), 300);
    for pair in steps.windows(2) {
        let dt = pair[1].time - pair[0].time;
        let [before, after] = [0, 1].map(|index| body(&pair[index], "bob"));
        let (sine, cosine) = (5.0 * dt).sin_cos();
        near(
            after.position[0],
            before.position[0] * cosine + before.velocity[0] / 5.0 * sine,
            1e-9 * (1.0 + after.position[0].abs()),
        );
        assert!(dt > 0.005 && dt <= 0.05);
    }
    let easy = run(adaptive(oscillator(1e-4, 0.0), 0.05, 1e-9), 5.0);
    assert_eq!((easy.steps, easy.force_evaluations), (100, 601));
}

#[test]
fn step_that_shrinks_without_end_stops_the_run() {
    let mut fall = adaptive(kepler(0.0), 0.1, 1e-8);
    fall["bodies"][1]["velocity"] = json!([0, 0, 0]);
    // A fall from rest at 1 takes π/√8.
    fails(fall, 2.0, &["shrank", "after 1.111 s", "\"sun\" and \"planet\"", "softening"]);
}

#[test]
fn energy_control_halves_until_each_step_is_within_its_tolerance() {
    for (integrator, _) in INTEGRATORS {
        let mut scene = with_solver(kepler(0.8), integrator, 0.5);
        scene["solver"]["energy_tolerance"] = 1e-5.into();
        let mut world = world(scene);
        let mut before = world.snapshot(Bodies::None);
        let mut sizes = Vec::new();
        while before.time < 4.0 {
            world.step().unwrap();
            let after = world.snapshot(Bodies::None);
            // The scale is the kinetic energy and the size of the potential: 4.5 J and 5 J.
            assert!((after.energy.error - before.energy.error).abs() <= 9.5e-5, "{integrator}");
            let parts = 0.5 / (after.time - before.time);
            assert!(parts.log2().fract() == 0.0 && (before.time / 0.5 * parts).fract() == 0.0, "{integrator}");
            sizes.push(parts);
            before = after;
        }
        assert!(before.time == 4.0 && sizes[0] >= 8.0 * sizes[sizes.len() - 1], "{integrator}");
    }
}

fn typed(steps: &[&str]) -> Value {
    json!({ "name": "mine", "steps": steps })
}

#[test]
fn typed_stormer_remembers_its_last_position_and_sees_each_stages_time() {
    let steps = [
        "a0 = a(x, v)",
        "behind = previous(here, x - v * dt + a0 * dt^2 / 2)  # x₋",
        "",
        "here = x",
        "x = 2 * x - behind + a0 * dt^2",
    ];
    let pushed =
        json!({ "bodies": [{ "id": "a", "mass": 2 }], "forces": [{ "type": "formula", "force": ["12 * t", 0, 0] }] });
    // x′ = 2x − x₋ + 6t·dt² has the solution t³ − t·dt².
    near(body(&run(with_solver(pushed.clone(), typed(&steps), 0.25), 2.0), "a").position[0], 8.0 - 2.0 / 16.0, 1e-12);
    let midway = typed(&["v += F(x + v * dt / 2, v) / m * dt"]);
    near(body(&run(with_solver(pushed, midway, 0.25), 2.0), "a").velocity[0], 12.0, 1e-12);
}

#[test]
fn typed_conditions_act_on_each_point_alone_and_leave_the_ledger_correct() {
    let scene = json!({
        "bodies": [{ "id": "low", "position": [0, 1, 0], "velocity": [0, -2, 0] }, { "id": "high", "position": [0, 9, 0], "velocity": [0, -2, 0] }],
        "forces": [{ "type": "drag", "linear": 0.1 }],
    });
    let steps = [
        "k = a(x, v + a(x, v) * dt / 2)",
        "x += (v + k * dt / 2) * dt; v += k * dt",
        "if x.y < 0.5 and v.y < 0: v.y = -v.y",
    ];
    let end = run(with_solver(scene, typed(&steps), 0.001), 1.0);
    let speed = 2.0 * (-0.1_f64).exp();
    close([body(&end, "low").velocity[1], body(&end, "high").velocity[1]], [speed, -speed], 1e-8);
    near(end.energy.dissipated, 4.0 - speed * speed, 5e-4);
}

#[test]
fn typed_mistakes_name_their_step_and_column() {
    let many = vec!["v += a(x, v) * dt"; 40];
    for (steps, words) in [
        (&["v += a(x, v) * dt", "x += vel * dt"][..], &["steps.1", "column 6", "Did you mean \"v\"?"][..]),
        (&["x += v.w"], &["column 8", "x, y and z"]),
        (&["v = 1"], &["\"v\" is a vector"]),
        (&["v += a(x) * dt"], &["takes 2"]),
        (&["k += v"], &["\"k\" is not known"]),
        (&["dt = 1"], &["another name"]),
        (&["while x.y > 0: x += v"], &["cannot loop"]),
        (&["if x: v = 0"], &["one number is needed"]),
        (&["x += previous(k, v)"], &["no step sets \"k\""]),
        (&["v += a_end(x, v, m)"], &["same for every body"]),
        (&["k = v"], &["neither x nor v"]),
        (&many, &["steps.32", "32 force evaluations"]),
    ] {
        fails(with_solver(oscillator(1.0, 0.0), typed(steps), 0.1), 0.0, words);
    }
}

#[test]
fn each_hidden_answer_fixes_its_bug() {
    let errors_before_and_after = |name: &str, line: usize, steps: &[&str]| {
        let mut scene = gallery(name);
        steps
            .iter()
            .enumerate()
            .for_each(|(offset, step)| scene["solver"]["integrator"]["steps"][line + offset] = (*step).into());
        [gallery(name), scene].map(|scene| run(scene, 10.0).energy.error.abs())
    };
    let trials = [
        "v2 = v + a1 * dt/2; a2 = a(x + v * dt/2, v2)",
        "v3 = v + a2 * dt/2; a3 = a(x + v2 * dt/2, v3)",
        "v4 = v + a3 * dt; a4 = a(x + v3 * dt, v4)",
    ];
    let [wrong, right] = errors_before_and_after("bug-rk4", 1, &trials);
    assert!(wrong > 0.05 && right < 1e-8);
    let [wrong, right] = errors_before_and_after(
        "bug-bounce",
        2,
        &["if x.y < 0.15: v.y = sqrt(v.y^2 - 2 * 9.81 * (0.15 - x.y)); x.y = 0.15"],
    );
    assert!(wrong > 5.0 && right < 1e-10);
    let [wrong, right] = errors_before_and_after("bug-mass", 0, &["v += F(x, v) / m * dt"]);
    assert!(right < wrong / 10.0);
}

#[test]
fn energy_tolerance_below_round_off_asks_only_for_that() {
    let mut scene = with_solver(kepler(0.5), "velocity-verlet", 0.01);
    scene["solver"]["precision"] = "f32".into();
    scene["solver"]["energy_tolerance"] = 1e-12.into();
    assert!(run(scene, 1.0).steps < 1000);
}

#[test]
fn implicit_step_of_a_net_costs_about_the_same_at_any_stiffness() {
    let cost = |stiffness: f64| {
        let knot = |index: i32| json!({ "id": index, "fixed": index < 20, "mass": 0.001, "position": [0.05 * f64::from(index % 20), -0.05 * f64::from(index / 20), 0] });
        let pairs = (20..400)
            .flat_map(|index| [(index - 20, index), (index - 1, index)])
            .filter(|(first, second)| second - first == 20 || second % 20 > 0);
        let springs: Value = pairs.map(|pair| json!({ "between": pair, "stiffness": stiffness })).collect();
        let net =
            json!({ "gravity": [0.5, -G, 0], "bodies": (0..400).map(knot).collect::<Value>(), "springs": springs });
        run(with_solver(net, "implicit-euler", 0.02), 0.1).force_evaluations
    };
    // Without a preconditioner the cost would grow as the square root of the stiffness, which is thirtyfold here.
    assert!(cost(1e7) < 3 * cost(1e4));
}
