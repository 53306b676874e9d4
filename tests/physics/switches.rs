//! Jumps and kinks in typed forces and potentials, against closed forms.

use crate::support::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

fn potential(energy: &str) -> Value {
    json!({ "type": "potential", "energy": energy })
}

fn force_along_x(force: &str) -> Value {
    json!({ "type": "formula", "force": [force, 0, 0] })
}

/// A unit mass under some forces.
fn point(position: [f64; 3], velocity: [f64; 3], forces: Value) -> Value {
    json!({ "bodies": [{ "id": "a", "position": position, "velocity": velocity }], "forces": forces })
}

/// Solvers with fixed steps, short and long, and with a step that adapts.
const SOLVERS: [(&str, f64); 4] =
    [("velocity-verlet", 0.01), ("rk4", 0.3), ("crank-nicolson", 0.02), ("dormand-prince", 5.0)];

/// Asserts that the point of a scene is at a place at a time, with a closed ledger, under each of the [`SOLVERS`].
#[track_caller]
fn ends_at(scene: &Value, time: f64, position: [f64; 3]) {
    for (integrator, dt) in SOLVERS {
        let end = run(with_solver(scene.clone(), integrator, dt), time);
        close(body(&end, "a").position, position, 1e-9);
        near(end.energy.error, 0.0, 1e-9);
    }
}

#[test]
fn a_step_in_a_potential_reflects_or_refracts_however_it_is_written() {
    for energy in [
        "if(x > 0, 2, 0)",
        "2 * (x >= 0)",
        "sign(x)",
        "x / abs(x)",
        "5 * (x > 0) - 3 * (2 * x >= 0)",
        "2 * ceil(x / 99)",
    ] {
        for (speed, after) in [(1.0, -1.0), (3.0, 5_f64.sqrt())] {
            let scene = point([-0.71, 0.0, 0.0], [speed, 1.0, 0.0], json!([potential(energy)]));
            ends_at(&scene, 2.0, [after * (2.0 - 0.71 / speed), 2.0, 0.0]);
        }
    }
}

#[test]
fn a_point_that_starts_on_a_step_or_meets_a_corner_is_reflected() {
    ends_at(&point([0.0; 3], [1.0, 1.0, 0.0], json!([potential("if(x > 0, 2, 0)")])), 2.0, [-2.0, 2.0, 0.0]);
    let square = potential("if(abs(x) < 1 and abs(y) < 1, 0, 50)");
    ends_at(&point([0.0; 3], [1.0, 1.0, 0.0], json!([square])), 2.5, [-0.5, -0.5, 0.0]);
}

#[test]
fn a_hard_sphere_that_is_crossed_within_a_step_scatters_by_the_law_of_reflection() {
    // The impact parameter is half the radius, so the point leaves at 120° to its path.
    let scene = point([-1.0, 0.005, 0.0], [10.0, 0.0, 0.0], json!([potential("if(r < 0.01, 1000, 0)")]));
    let depth = 0.01 * 0.75_f64.sqrt();
    let onward = 1.0 + depth;
    ends_at(&scene, 0.2, [-depth - onward / 2.0, 0.005 + onward * 0.75_f64.sqrt(), 0.0]);
}

#[test]
fn a_point_climbs_a_staircase_until_its_energy_runs_out() {
    let climb = 0.5 / 3.0 + [7.0_f64, 5.0, 3.0, 1.0].iter().map(|square| square.sqrt().recip()).sum::<f64>();
    ends_at(&point([0.5, 0.0, 0.0], [3.0, 0.0, 0.0], json!([potential("floor(x)")])), climb + 0.25, [4.75, 0.0, 0.0]);
}

#[test]
fn a_moving_step_supplies_the_energy_that_it_gives() {
    let scene = point([1.0, 0.0, 0.0], [0.0; 3], json!([potential("if(x < t, 50, 0)")]));
    ends_at(&scene, 2.0, [3.0, 0.0, 0.0]);
    near(run(with_solver(scene, "rk4", 0.03), 2.0).energy.supplied, 2.0, 1e-9);
}

#[test]
fn a_well_that_is_switched_on_supplies_its_jump() {
    for start in [1.0, 1.003] {
        let scene = point([1.0, 0.0, 0.0], [0.0; 3], json!([potential(&format!("if(t >= {start}, 2 * x^2, 0)"))]));
        let end = run(with_solver(scene, "rk4", 0.01), 2.0);
        close([end.bodies[0].position[0], end.energy.supplied], [(2.0 * (2.0_f64 - start)).cos(), 2.0], 1e-8);
    }
}

#[test]
fn a_square_wave_is_followed_through_many_switches_in_a_step() {
    ends_at(&point([0.0; 3], [0.0; 3], json!([force_along_x("sign(sin(20 * pi * t))")])), 2.0, [0.05, 0.0, 0.0]);
}

#[test]
fn a_point_that_is_pressed_against_a_step_slides_along_it() {
    let mut scene = point([0.0; 3], [0.0; 3], json!([potential("if(y < 0, 100, 0)")]));
    scene["gravity"] = json!([1, -10, 0]);
    ends_at(&scene, 2.0, [2.0, 0.0, 0.0]);
}

#[test]
fn a_force_against_the_sign_of_the_velocity_sticks_as_friction_does() {
    // Each half swing is centred 0.12 from the middle, and the point sticks at the first turn inside that.
    let scene = point([1.0, 0.0, 0.0], [0.0; 3], json!([force_along_x("-x - 0.12 * sign(vx)")]));
    for (integrator, dt) in [("rk4", 0.01), ("dormand-prince", 1.0)] {
        let end = run(with_solver(scene.clone(), integrator, dt), 100.0);
        near(end.bodies[0].position[0], 0.04, 1e-5);
        near(end.bodies[0].velocity[0], 0.0, 1e-12);
        assert!(end.steps <= 10_000, "{integrator} took {} steps", end.steps);
    }
}

#[test]
fn a_growing_pull_breaks_away_from_a_typed_friction() {
    let scene = point([0.0; 3], [0.0; 3], json!([force_along_x("t - 1.01 * sign(vx)")]));
    near(run(with_solver(scene.clone(), "rk4", 0.01), 1.0).bodies[0].position[0], 0.0, 1e-12);
    near(run(with_solver(scene, "rk4", 0.01), 2.01).bodies[0].position[0], 1.0 / 6.0, 1e-6);
}

#[test]
fn a_branch_with_no_value_beyond_its_switch_is_left_in_time() {
    // A Hertzian wall is elastic.
    let scene = point([-0.5, 0.0, 0.0], [1.0, 0.0, 0.0], json!([potential("20 * max(x, 0)^2.5")]));
    near(run(with_solver(scene, "rk4", 0.002), 2.0).bodies[0].velocity[0], -1.0, 1e-6);
}

#[test]
fn a_gas_in_a_square_well_keeps_its_energy() {
    let gas = |radius: f64, trap: f64, dt: f64| {
        let region = json!({ "min": [-0.9, -0.9, -0.9], "max": [0.9, 0.9, 0.9] });
        let scene = json!({
            "gravity": [0, -1, 0],
            "groups": [{ "type": "scatter", "id": "gas", "count": 600, "speed": 2, "radius": radius, "region": region }],
            "forces": [potential("if(max(abs(x), max(abs(y), abs(z))) < 1, 0, 2)"), potential(&format!("{trap} * r^2"))],
        });
        let end = run(with_solver(scene, "velocity-verlet", dt), 1.0);
        assert!(end.bodies.iter().any(|point| point.position[0] > 1.1), "some points have climbed out");
        end.energy.error / end.energy.kinetic
    };
    near(gas(0.0, 0.0, 0.02), 0.0, 1e-12);
    near(gas(0.03, 0.0, 0.02), 0.0, 1e-12);
    let [coarse, fine] = [0.04, 0.005].map(|dt| gas(0.03, 0.2, dt).abs());
    assert!(fine < coarse / 4.0 && fine < 1e-3, "{coarse} and {fine}");
}

#[test]
fn each_method_keeps_its_order_through_a_kink() {
    // The point swings for a quarter period at ω = 1, for half a period at ω = 2, and then at ω = 1 again.
    let scene = point([1.0, 0.0, 0.0], [0.0; 3], json!([potential("if(x > 0, x^2 / 2, 2 * x^2)")]));
    for (integrator, order) in INTEGRATORS {
        let miss = |dt: f64| {
            let end = run(with_solver(scene.clone(), integrator, dt), PI + 1.0);
            distance([end.bodies[0].position[0], end.bodies[0].velocity[0]], [1_f64.sin(), 1_f64.cos()])
        };
        let coarse = if order > 2.0 { 0.08 } else { 0.02 };
        near((miss(coarse) / miss(coarse / 16.0)).log2() / 4.0, order, 0.3);
    }
}

#[test]
fn a_step_acts_on_a_body_on_a_rod_or_a_floor_along_its_way() {
    let mut pendulum = point([0.0, -1.0, 0.0], [3.0, 0.0, 0.0], json!([potential("if(x > 0.5, 2, 0)")]));
    pendulum["bodies"].as_array_mut().unwrap().push(json!({ "id": "hook", "fixed": true }));
    pendulum["rods"] = json!([{ "between": ["hook", "a"] }]);
    let angle = PI / 6.0 + 5_f64.sqrt() * (1.0 - PI / 18.0);
    let end = run(with_solver(pendulum, "rk4", 0.002), 1.0);
    close(body(&end, "a").position, [angle.sin(), -angle.cos(), 0.0], 1e-8);

    // The step's gradient points into the floor, which takes that part of the impulse.
    let mut sled = point([-0.71, 0.0, 0.0], [3.0, 0.0, 0.0], json!([potential("if(x + y > 0, 2, 0)")]));
    sled["gravity"] = json!([0, -G, 0]);
    sled["obstacles"] = json!([floor()]);
    sled["contact"] = json!({ "restitution": 0 });
    ends_at(&sled, 2.0, [5_f64.sqrt() * (2.0 - 0.71 / 3.0), 0.0, 0.0]);
}

#[test]
fn a_point_slides_inside_a_round_well_as_a_pendulum_swings() {
    let mut scene = point([0.6, -0.8, 0.0], [0.0; 3], json!([potential("if(r > 1, 100, 0)")]));
    scene["gravity"] = json!([0, -G, 0]);
    // A quarter of the period is K(k)/√g, where k² = 0.1 and K is Legendre's complete elliptic integral.
    let quarter = 1.612_441_348_720_219 / G.sqrt();
    for (integrator, dt, tolerance) in
        [("velocity-verlet", 0.002, 1e-4), ("rk4", 0.002, 1e-6), ("dormand-prince", 1.0, 1e-5)]
    {
        close(
            run(with_solver(scene.clone(), integrator, dt), 3.0 * quarter).bodies[0].position,
            [0.0, -1.0, 0.0],
            tolerance,
        );
    }
}

#[test]
fn a_pendulum_that_leans_on_a_step_stays_at_rest() {
    let mut scene = point([-0.6, -0.8, 0.0], [0.0; 3], json!([potential("if(x > -0.6, 20, 0)")]));
    scene["gravity"] = json!([0, -G, 0]);
    scene["bodies"].as_array_mut().unwrap().push(json!({ "id": "hook", "fixed": true }));
    scene["rods"] = json!([{ "between": ["hook", "a"] }]);
    ends_at(&scene, 3.0, [-0.6, -0.8, 0.0]);
}

#[test]
fn a_step_acts_through_a_rod_under_time_stepping_too() {
    // A rope on a very weak spring joins the pendulum's part, and so keeps it from the event-driven solver.
    let scene = json!({
        "bodies": [{ "id": "hook", "fixed": true }, { "id": "a", "position": [0, -1, 0], "velocity": [3, 0, 0] }],
        "rods": [{ "between": ["hook", "a"] }],
        "groups": [{ "type": "rope", "id": "rope", "from": [0, 5, 0], "to": [1, 5, 0], "stiffness": 1, "segments": 2 }],
        "springs": [{ "between": ["a", "rope/0"], "stiffness": 1e-12 }],
        "forces": [potential("if(x > 0.5 and y < 2, 2, 0)")],
    });
    let end = run(with_solver(scene, "rk4", 0.001), 0.6);
    near(distance(body(&end, "a").velocity, [0.0; 3]), 5_f64.sqrt(), 1e-2);
}
