//! Rods, welds, contacts and friction acting together, against closed forms.

use crate::support::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

fn rk4(scene: Value) -> Value {
    with_solver(scene, "rk4", 0.002)
}

/// The values of some quantities at a time.
fn read<const N: usize>(mut scene: Value, time: f64, quantities: [&str; N]) -> [f64; N] {
    let measurement = |(index, value)| json!({ "id": format!("m{index}"), "value": value });
    scene["measurements"] = quantities.iter().enumerate().map(measurement).collect();
    let readings = run(scene, time).measurements;
    std::array::from_fn(|index| readings[index].1.unwrap())
}

/// A mass of 3 kg at the foot of a rod and one of 1 kg at its top, 45° from a floor and a wall.
fn ladder(floor_friction: f64, wall_friction: f64) -> Value {
    json!({
        "gravity": [0, -G, 0], "contact": { "restitution": 0 },
        "obstacles": [{ "type": "plane", "friction": floor_friction }, { "type": "plane", "normal": [1, 0, 0], "friction": wall_friction }],
        "bodies": [{ "id": "foot", "mass": 3, "position": [2, 0, 0] }, { "id": "top", "position": [0, 2, 0] }],
        "rods": [{ "id": "rail", "between": ["foot", "top"] }],
    })
}

/// With both frictions at their limits, the wall's force is g/(1 + μw), and the ladder stands if μf ≥ 1/(4 + 3·μw).
#[test]
fn a_ladder_with_friction_at_both_ends_slips_only_when_no_forces_can_hold_it() {
    for wall in [0.0, 0.4, 0.9] {
        for (factor, stands) in [(1.01, true), (0.99, false)] {
            let end = run(rk4(ladder(factor / (4.0 + 3.0 * wall), wall)), 1.0);
            let moved = body(&end, "foot").position[0] - 2.0;
            if stands {
                near(moved, 0.0, 1e-10)
            } else {
                assert!(moved > 1e-3, "{wall}: {moved}")
            }
            near(end.energy.error, 0.0, 1e-8);
        }
    }
}

#[test]
fn tension_acceleration_and_contact_forces_are_those_of_statics_and_newtons_law() {
    let on_ladder = ["rods.rail.tension", "foot.normal_force.y", "foot.friction_force.x", "top.normal_force.x"];
    for time in [0.0, 0.5] {
        close(read(rk4(ladder(0.5, 0.0)), time, on_ladder), [-2_f64.sqrt() * G, 4.0 * G, -G, G], 1e-9);
    }
    let [x, v] = damped_motion(9.0, 0.5, 0.7);
    let on_spring = read(rk4(oscillator(9.0, 0.5)), 0.7, ["springs.0.tension", "bodies.bob.acceleration.x"]);
    close(on_spring, [(9.0 * x + 0.5 * v) * x.signum(), -9.0 * x - 0.5 * v], 1e-9);

    let mut misnamed = ladder(0.5, 0.0);
    misnamed["plots"] = json!([{ "y": ["rods.rial.tension"] }]);
    fails(misnamed, 0.0, &["plots.0.y.0", "\"rial\"", "\"rail\""]);
}

/// Rods of equal stiffness would share the load in this way: each takes its cosine from the vertical times the middle one's.
#[test]
fn three_rods_that_hold_one_weight_have_the_tensions_of_least_norm() {
    let hook = |x: i32| json!({ "id": format!("hook{x}"), "fixed": true, "position": [x, 1, 0] });
    let rods = [-1, 0, 1].map(|x| json!({ "between": [format!("hook{x}"), "weight"] }));
    let scene =
        json!({ "gravity": [0, -G, 0], "bodies": [hook(-1), hook(0), hook(1), { "id": "weight" }], "rods": rods });
    let side = G / 8_f64.sqrt();
    close(read(rk4(scene), 1.0, ["rods.0.tension", "rods.1.tension", "rods.2.tension"]), [side, G / 2.0, side], 1e-9);
}

/// Released level with its hook, the bob meets the wall with ½·v² = g·L, and leaves it with e² of that.
#[test]
fn a_pendulum_that_hits_a_wall_rises_to_e_squared_of_its_height() {
    for restitution in [1.0, 0.6] {
        let scene = json!({
            "gravity": [0, -G, 0], "contact": { "restitution": restitution },
            "obstacles": [{ "type": "plane", "point": [-0.1, 0, 0], "normal": [1, 0, 0] }],
            "bodies": [{ "id": "hook", "fixed": true }, { "id": "bob", "radius": 0.1, "position": [1, 0, 0] }],
            "rods": [{ "between": ["hook", "bob"] }],
            "measurements": [{ "id": "peak", "value": "bob.y", "when": "t > 0.7 and bob.vy < 0", "take": "first" }],
        });
        let end = run(rk4(scene), 1.4);
        near(end.measurements[0].1.unwrap(), restitution * restitution - 1.0, 1e-8);
        near(end.energy.error, 0.0, 1e-8);
    }
}

/// A body thrown across a slope of friction μ = 2·tan α stops after going 4·v²/(15·g·sin α) across it and v²/(12·g·sin α) down.
#[test]
fn a_slip_that_turns_as_it_dies_stops_where_the_closed_form_says() {
    let down = G * 0.25;
    let scene = json!({
        "gravity": [down, -G, 0], "contact": { "friction": 0.5 }, "obstacles": [floor()], "bodies": [{ "velocity": [0, 0, 3] }],
    });
    let end = run(rk4(scene), 2.0);
    close(end.bodies[0].position, [9.0 / (12.0 * down), 0.0, 4.0 * 9.0 / (15.0 * down)], 1e-7);
    close([end.energy.kinetic, end.energy.error], [0.0, 0.0], 1e-7);
}

/// The belt's speed is 1 m/s. The spring stretches until it pulls μs·g, and the block then swings about μk·g/k.
#[test]
fn a_block_on_a_belt_sticks_and_slips_with_the_closed_form_period() {
    let mut scene = oscillator(25.0, 0.0);
    scene["gravity"] = json!([0, -G, 0]);
    scene["contact"] = json!({ "friction": 0.3, "static_friction": 0.6 });
    scene["bodies"][1] = json!({ "id": "bob", "position": [0.1, 0, 0], "velocity": [1, 0, 0] });
    scene["obstacles"] = json!([{ "type": "plane", "motion": { "offset": ["t", 0, 0] } }]);
    let excess = 0.3 * G / 25.0;
    let period = 2.0 * excess + (2.0 * PI - 2.0 * (5.0 * excess).atan()) / 5.0;
    let end = run(rk4(scene), 3.0 * period);
    close([body(&end, "bob").position[0], body(&end, "bob").velocity[0]], [0.1, 1.0], 1e-8);
    near(end.ledger.dissipated.friction / (3.0 * 0.3 * G * period), 1.0, 1e-8);
    near(end.energy.error, 0.0, 1e-7);
}

/// A ball leaves a sphere at cos θ = 10/17 if it rolls all the way, and goes on at the speed that it has there. It slips
/// just before, which changes that speed by about 0.04/μ.
#[test]
fn a_ball_that_rolls_off_a_sphere_leaves_it_at_ten_seventeenths_of_its_height() {
    let (sine, cosine) = 0.1_f64.sin_cos();
    let scene = json!({
        "gravity": [0, -G, 0], "contact": { "friction": 1e6 }, "obstacles": [{ "type": "sphere", "radius": 0.8 }],
        "bodies": [{ "radius": 0.2, "position": [sine, cosine, 0] }],
    });
    let leaving = 10.0 / 17.0 * cosine;
    near(run(rk4(scene), 2.0).bodies[0].velocity[0], (G * leaving).sqrt() * leaving, 1e-7);
}

#[test]
fn a_ball_flies_on_when_its_lift_stops() {
    let lift = json!({ "type": "plane", "motion": { "offset": [0, "3 * min(t, 0.5)", 0] } });
    let ball = json!({ "radius": 0.1, "position": [0, 0.1, 0], "velocity": [0, 3, 0] });
    for dt in [0.01, 0.013] {
        let scene = json!({ "gravity": [0, -G, 0], "bodies": [ball], "obstacles": [lift] });
        let end = run(with_solver(scene, "velocity-verlet", dt), 0.8);
        close([end.bodies[0].position[1], end.energy.error], [1.6 + 0.9 - G * 0.045, 0.0], 1e-9);
    }
}

/// The two spheres then turn as one body, whose moment of inertia about its centre is 2·(2/5 + 1)·m·r².
#[test]
fn a_lump_that_sticks_off_centre_sets_the_pair_turning() {
    let bodies = json!([{ "id": "lump", "radius": 0.5, "position": [-3, 0.6, 0], "velocity": [2, 0, 0], "sticks": true }, { "id": "ball", "radius": 0.5 }]);
    let end = run(rk4(json!({ "bodies": bodies })), 4.0);
    let spin = -0.6 / 0.7;
    for sphere in &end.bodies {
        close(sphere.angular_velocity, [0.0, 0.0, spin], 1e-9);
    }
    near(distance(end.bodies[0].position, end.bodies[1].position), 1.0, 1e-12);
    close([end.ledger.dissipated.impacts, end.energy.error], [1.0 - 0.35 * spin * spin, 0.0], 1e-9);
}

#[test]
fn a_dart_that_sticks_in_a_wheel_goes_round_with_it() {
    let wheel = json!({ "type": "cylinder", "base": [0, 0, -1], "axis": [0, 0, 1], "radius": 2, "height": 1, "motion": { "angle": "2 * t" } });
    let dart = json!({ "position": [1, 0, 1], "velocity": [0, 0, -4], "sticks": true });
    let end = run(rk4(json!({ "bodies": [dart], "obstacles": [wheel] })), 1.25);
    close(end.bodies[0].position, [2_f64.cos(), 2_f64.sin(), 0.0], 1e-9);
    close([end.ledger.supplied.obstacles, end.ledger.dissipated.impacts, end.energy.error], [4.0, 10.0, 0.0], 1e-8);
}

/// The exact motion of a point that slides between two elastic walls under linear drag is its free motion, folded.
#[test]
fn each_method_keeps_its_order_through_impacts_while_it_slides() {
    let scene = json!({
        "gravity": [0, -G, 0], "contact": { "friction": 0.02 }, "forces": [{ "type": "drag", "linear": 1 }], "bodies": [{ "velocity": [6, 0, 0] }],
        "obstacles": [floor(), { "type": "container", "min": [-1, -1, -1], "max": [1, 1, 1], "friction": 0 }],
    });
    let friction = 0.02 * G;
    let free = (6.0 + friction) * (1.0 - (-1.5_f64).exp()) - friction * 1.5;
    let adams_bashforth = json!({ "steps": ["f = a(x, v)", "u = v", "x += (1.5 * u - 0.5 * previous(u, u)) * dt", "v += (1.5 * f - 0.5 * previous(f, f)) * dt"] });
    for (integrator, order) in
        INTEGRATORS.map(|(name, order)| (json!(name), order)).into_iter().chain([(adams_bashforth, 2.0)])
    {
        let error = |dt: f64| {
            (run(with_solver(scene.clone(), integrator.clone(), dt), 1.5).bodies[0].position[0] - (free - 4.0)).abs()
        };
        let coarse = if order > 2.0 { 0.05 } else { 0.01 };
        near((error(coarse) / error(coarse / 8.0)).log2() / 3.0, order, 0.25);
    }
}

#[test]
fn a_chain_of_ten_thousand_rods_hangs_with_its_whole_weight_on_the_first() {
    let count = 10_000;
    let bodies: Value =
        (0..=count).map(|i| json!({ "id": format!("m{i}"), "position": [0, -i, 0], "fixed": i == 0 })).collect();
    let rods: Value = (0..count)
        .map(|i| i * 7919 % count)
        .map(|i| json!({ "between": [format!("m{i}"), format!("m{}", i + 1)] }))
        .collect();
    let scene = with_solver(json!({ "gravity": [0, -G, 0], "bodies": bodies, "rods": rods }), "velocity-verlet", 0.001);
    close(read(scene, 0.003, ["rods.0.tension / 10000", "m10000.y"]), [G, -10_000.0], 1e-6);
}

#[test]
fn a_trapped_body_is_named_and_a_jammed_one_gains_no_energy() {
    let ram =
        json!({ "type": "plane", "point": [1, 0, 0], "normal": [-1, 0, 0], "motion": { "offset": ["-t", 0, 0] } });
    let crushed = json!({ "bodies": [{ "id": "nut", "radius": 0.2, "position": [0.3, 0, 0] }], "contact": { "restitution": 0.5 }, "obstacles": [ram, { "type": "plane", "normal": [1, 0, 0] }] });
    // Painlevé's rod: its foot slides forward with so much friction that no finite normal force can hold it up.
    let chalk = json!({
        "gravity": [0, -G, 0], "contact": { "restitution": 0, "friction": 5 }, "obstacles": [floor()], "rods": [{ "between": ["foot", "top"] }],
        "bodies": [{ "id": "foot", "velocity": [-2, 0, 0] }, { "id": "top", "mass": 5, "position": [0.6, 0.8, 0], "velocity": [-2, 0, 0] }],
    });
    fails(rk4(crushed), 0.9, &["no room for \"nut\""]);
    let too_long = json!({
        "obstacles": [{ "type": "container", "min": [0, 0, 0], "max": [1, 1, 1] }], "rods": [{ "between": ["a", "b"], "length": 3 }],
        "bodies": [{ "id": "a", "position": [0.2, 0.5, 0.5] }, { "id": "b", "position": [0.8, 0.5, 0.5] }],
    });
    fails(too_long, 1.0, &["no room", "\"a\"", "\"b\""]);
    let moments = history(rk4(chalk), 500);
    assert!(
        moments.iter().all(|at| at.energy.total <= moments[0].energy.total + 1e-6 && at.bodies[0].position[1] > -1e-6)
    );
}

#[test]
fn under_rk4_the_marble_run_and_the_pool_break_close_their_ledgers_to_a_ten_thousandth_of_their_losses() {
    for name in ["marble-run", "pool-break"] {
        let energy = run(with_solver(gallery(name), "rk4", 1.0 / 240.0), 8.0).energy;
        near(energy.error / energy.dissipated, 0.0, 1e-4);
    }
}
