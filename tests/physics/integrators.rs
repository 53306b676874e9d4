//! The fixed-step integrators: their orders of convergence, their costs and their stability.

use crate::support::*;
use kinelab::{Bodies, Scene, World};
use serde_json::{Value, json};

#[test]
fn each_integrator_has_its_order_on_a_damped_spring() {
    for (integrator, order) in INTEGRATORS {
        let error = |dt| {
            let end = run(with_solver(oscillator(3.0, 0.4), integrator, dt), 4.0);
            distance([body(&end, "bob").position[0], body(&end, "bob").velocity[0]], damped_motion(3.0, 0.4, 4.0))
        };
        near((error(0.01) / error(0.005)).log2(), order, 0.1);
    }
}

/// A sphere that tumbles about no fixed axis, on an off-centre spring.
fn tumbler(damping: f64) -> Value {
    json!({
        "bodies": [
            { "id": "pin", "fixed": true, "position": [2, 1, 0.5] },
            { "id": "ball", "radius": 0.5, "velocity": [0, 0.5, 0], "angular_velocity": [1.5, -2, 1] },
        ],
        "springs": [{ "between": ["ball", "pin"], "stiffness": 4, "rest_length": 1.5, "damping": damping, "offsets": [[0, 0.4, 0.2], [0, 0, 0]] }],
    })
}

#[test]
fn typed_methods_with_a_memory_keep_their_order_on_a_tumbling_sphere() {
    let adams_bashforth =
        ["k = a(x, v); u = v", "x += (3 * u - previous(u, u)) * dt / 2", "v += (3 * k - previous(k, k)) * dt / 2"];
    let stormer = [
        "k = a(x, v)",
        "behind = previous(here, x - v * dt + k * dt^2 / 2)",
        "here = x; x = 2 * x - behind + k * dt^2",
        "v = (x - here) / dt + k * dt / 2",
    ];
    let truth = run(with_solver(tumbler(0.0), "rk4", 1e-3), 2.0);
    for steps in [&adams_bashforth[..], &stormer] {
        let error = |dt| {
            distance(
                body(&run(with_solver(tumbler(0.0), json!({ "steps": steps }), dt), 2.0), "ball").orientation,
                body(&truth, "ball").orientation,
            )
        };
        near((error(0.002) / error(0.001)).log2(), 2.0, 0.1);
    }
}

#[test]
fn orientation_and_spin_converge_at_the_order_of_the_integrator() {
    // There is no closed form, so the order comes from how the differences between halved steps shrink.
    for (integrator, order) in INTEGRATORS {
        let [coarse, middle, fine] =
            [0.008, 0.004, 0.002].map(|dt| body(&run(with_solver(tumbler(0.2), integrator, dt), 2.0), "ball").clone());
        near(
            (distance(coarse.orientation, middle.orientation) / distance(middle.orientation, fine.orientation)).log2(),
            order,
            0.2,
        );
        let spins = distance(coarse.angular_velocity, middle.angular_velocity)
            / distance(middle.angular_velocity, fine.angular_velocity);
        near(spins.log2(), order, 0.2);
    }
}

#[test]
fn sphere_held_by_its_rim_twists_at_the_frequency_of_a_torsion_pendulum() {
    // Two opposite springs of no length, each under tension T at arm r and anchored at distance d, give a torque of
    // −2·k·r·d·sin θ, and no net force.
    let k = 5.0;
    let r = 0.5;
    let d = 2.0;
    let angle = 1e-4_f64;
    let spring = |pin: &str, side: f64| json!({ "between": ["ball", pin], "stiffness": k, "rest_length": 0, "offsets": [[side * r, 0, 0], [0, 0, 0]] });
    let scene = json!({
        "bodies": [
            { "id": "ball", "radius": r, "orientation": [0, 0, (angle / 2.0).sin(), (angle / 2.0).cos()] },
            { "id": "left", "fixed": true, "position": [-d, 0, 0] },
            { "id": "right", "fixed": true, "position": [d, 0, 0] },
        ],
        "springs": [spring("left", -1.0), spring("right", 1.0)],
    });
    let frequency = (2.0 * k * r * d / (0.4 * r * r)).sqrt();
    let end = run(with_solver(scene, "rk4", 0.001), 1.0);
    near(2.0 * body(&end, "ball").orientation[2], angle * frequency.cos(), 1e-6 * angle);
}

#[test]
fn free_spin_is_exact_under_every_integrator() {
    let scene = json!({ "bodies": [{ "id": "ball", "radius": 1, "angular_velocity": [0, 3, 4] }] });
    for (integrator, _) in INTEGRATORS {
        let (sine, cosine) = (5.0_f64 * 7.0 / 2.0).sin_cos();
        close(
            body(&run(with_solver(scene.clone(), integrator, 0.5), 7.0), "ball").orientation,
            [0.0, 0.6 * sine, 0.8 * sine, cosine],
            1e-12,
        );
    }
}

#[test]
fn position_verlet_follows_stormers_recurrence() {
    let dt = 0.1;
    let stiffness = 2.0;
    let mut before = 1.0 - 0.5 * stiffness * dt * dt;
    let mut x = 1.0;
    for snapshot in &history(with_solver(oscillator(stiffness, 0.0), "position-verlet", dt), 200)[1..] {
        (before, x) = (x, 2.0 * x - before - stiffness * x * dt * dt);
        near(body(snapshot, "bob").position[0], x, 1e-11);
    }
}

#[test]
fn each_integrator_costs_its_textbook_number_of_force_evaluations() {
    let cost = |(integrator, _): &(&str, f64)| {
        run(with_solver(oscillator(1.0, 0.0), *integrator, 0.1), 10.0).force_evaluations
    };
    assert_eq!(INTEGRATORS[..7].iter().map(cost).collect::<Vec<_>>(), [100, 100, 100, 101, 200, 400, 300]);
}

#[test]
fn verlet_energy_stays_bounded_for_a_thousand_periods() {
    // Velocity Verlet conserves ½v² + ½x²·(1 − dt²/4) exactly, so the true energy stays within dt²/8 of it.
    let worst = history(with_solver(oscillator(1.0, 0.0), "velocity-verlet", 0.2), 31_416)
        .iter()
        .map(|s| s.energy.error.abs())
        .fold(0.0, f64::max);
    near(worst, 0.2 * 0.2 / 8.0, 1e-6);
}

#[test]
fn f32_follows_f64_to_its_own_rounding() {
    let mut scene = with_solver(tumbler(0.2), "rk4", 0.01);
    let exact = run(scene.clone(), 2.0);
    scene["solver"]["precision"] = "f32".into();
    let apart = distance(body(&run(scene, 2.0), "ball").position, body(&exact, "ball").position);
    assert!((1e-9..1e-4).contains(&apart), "{apart}");
}

#[test]
fn uncoupled_bodies_each_follow_their_own_integrator() {
    let bodies = ["euler", "euler-cromer", "rk4"].map(|name| json!({ "id": name, "integrator": name }));
    let end = run(json!({ "gravity": [0, -10, 0], "solver": { "dt": 0.1 }, "bodies": bodies }), 1.0);
    // After n steps the three have fallen g·dt²·n·(n − 1)/2, g·dt²·n·(n + 1)/2 and ½·g·t².
    close(["euler", "euler-cromer", "rk4"].map(|name| body(&end, name).position[1]), [-4.5, -5.5, -5.0], 1e-12);
}

#[test]
fn diverging_run_stops_at_its_last_good_state_at_any_size() {
    // The dust makes the scene large, so that it is audited seldom and has to find the step by replay.
    let outcomes = [0, 20_000].map(|count| {
        let mut scene = with_solver(oscillator(100.0, 0.0), "euler-cromer", 0.21);
        scene["groups"] = json!([{ "type": "scatter", "id": "dust", "count": count, "region": { "min": [0, 0, 0], "max": [1, 0, 0] } }]);
        let mut world = world(scene);
        assert!(world.run_until(1000.0).unwrap_err().to_string().contains("smaller dt"));
        world.snapshot(Bodies::Named)
    });
    assert_eq!((outcomes[0].steps, &outcomes[0].bodies), (outcomes[1].steps, &outcomes[1].bodies));
    assert!((1e6..5.1e7).contains(&outcomes[0].energy.error), "{:?}", outcomes[0].energy);
}

#[test]
fn long_fall_from_rest_is_not_taken_for_divergence() {
    let scene = json!({ "gravity": [0, -G, 0], "bodies": [{ "id": "stone" }] });
    near(body(&run(with_solver(scene, "euler", 10.0), 1e6), "stone").velocity[1], -G * 1e6, 1.0);
}

#[test]
fn every_gallery_scene_runs_or_says_why_not() {
    let topics = std::fs::read_to_string("scenes/topics.txt").unwrap();
    for name in topics.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase())) {
        let scene = Scene::parse(std::fs::read(format!("scenes/{name}.json")).unwrap(), name).unwrap();
        assert_eq!(scene.warnings(), []);
        // Large scenes have long runs in tests of their own.
        let mut world = World::new(&scene).unwrap();
        let short = gallery(name)["solver"]["dt"].as_f64().map_or(0.5, |dt| (200.0 * dt).min(0.5));
        let time = if world.snapshot(Bodies::None).points > 200 { short } else { 5.0 };
        assert_eq!(world.run_until(time).is_err(), name == "stiff-spring", "{name}");
    }
}
