//! Bodies with joints in the time-stepping solver: in large islands, and under XPBD.

use crate::support::*;
use serde_json::{Value, json};

/// A pile of 125 spheres in a container that is open toward +x as far as `max_x`.
fn pile(max_x: f64, dt: f64) -> Value {
    let pile = json!({ "type": "lattice", "id": "pile", "nodes": [5, 5, 5], "spacing": 0.21, "jitter": 0.004, "center": [0, 0.525, 0], "radius": 0.1 });
    json!({
        "gravity": [0, -G, 0], "solver": { "integrator": "velocity-verlet", "dt": dt }, "contact": { "restitution": 0, "friction": 0.5 },
        "groups": [pile], "obstacles": [{ "type": "container", "min": [-0.55, 0, -0.55], "max": [max_x, 9, 0.55] }],
    })
}

#[test]
fn a_dumbbell_bounces_as_one_body_under_xpbd() {
    // At 45° the contact's inverse mass is cos²/2 + sin² = 3/4, so the impulse is 8/3.
    let side = 0.5_f64.sqrt();
    let end =
        |id: &str, x: f64| json!({ "id": id, "radius": 0.1, "position": [x, 0.5 + x, 0], "velocity": [0, -1, 0] });
    let scene = json!({ "obstacles": [floor()], "bodies": [end("a", 0.0), end("b", side)], "rods": [{ "between": ["a", "b"] }] });
    let end = run(with_solver(scene, "xpbd", 0.003), 0.45);
    close(end.momentum, [0.0, 2.0 / 3.0, 0.0], 1e-9);
    near(end.energy.total, 1.0, 1e-3);
}

#[test]
fn an_oblique_blow_on_a_pendulum_under_xpbd_meets_the_mass_of_the_mechanism() {
    // The rod takes half of the blow's direction, so the contact's inverse mass is 3/2.
    let bodies = json!([
        { "id": "hook", "fixed": true, "position": [0, 1, 0] }, { "id": "bob", "radius": 0.1 },
        { "radius": 0.1, "position": [-0.5, 0.5, 0], "velocity": [2, -2, 0] },
    ]);
    for e in [0.0, 0.5, 1.0] {
        let scene =
            json!({ "contact": { "restitution": e }, "bodies": bodies, "rods": [{ "between": ["hook", "bob"] }] });
        near(run(with_solver(scene, "xpbd", 0.002), 0.3).energy.dissipated, (1.0 - e * e) * 8.0 / 3.0, 1e-6);
    }
}

#[test]
fn spheres_that_a_rod_holds_overlapping_spin_freely_under_xpbd() {
    let end = |id: &str, side: f64| json!({ "id": id, "radius": 0.1, "position": [0.05 * side, 0, 0], "velocity": [0, 0.1 * side, 0] });
    let scene = json!({
        "contact": { "restitution": 0.5, "friction": 0.5 }, "bodies": [end("a", -1.0), end("b", 1.0)],
        "rods": [{ "between": ["a", "b"] }],
    });
    let end = run(with_solver(scene, "xpbd", 0.002), 1.0);
    close(body(&end, "b").position, [0.05 * 2_f64.cos(), 0.05 * 2_f64.sin(), 0.0], 1e-4);
    near(end.energy.dissipated, 0.0, 0.0);
}

#[test]
fn a_ladder_under_xpbd_stands_or_slips_by_coulombs_law() {
    // It stands if the floor's friction is over cot 60°/2 = 0.289.
    let foot = |friction: f64| {
        let scene = json!({
            "gravity": [0, -G, 0], "contact": { "restitution": 0 },
            "obstacles": [{ "type": "plane", "friction": friction }, { "type": "plane", "normal": [1, 0, 0], "friction": 0 }],
            "bodies": [{ "id": "foot", "position": [1, 0, 0] }, { "id": "top", "position": [0, 3_f64.sqrt(), 0] }],
            "rods": [{ "between": ["foot", "top"] }],
        });
        body(&run(with_solver(scene, "xpbd", 1.0 / 240.0), 3.0), "foot").position
    };
    close(foot(0.3), [1.0, 0.0, 0.0], 1e-5);
    assert!(foot(0.27)[0] > 1.5);
}

#[test]
fn a_wrecking_ball_swings_into_a_pile_with_an_error_that_falls_with_the_step() {
    for dt in [1.0 / 60.0, 1.0 / 480.0] {
        let mut scene = pile(3.0, dt);
        scene["bodies"] = json!([
            { "id": "hook", "fixed": true, "position": [0.6, 2.5, 0] },
            { "id": "ball", "radius": 0.3, "mass": 50, "position": [2.6, 2.5, 0] },
        ]);
        scene["rods"] = json!([{ "between": ["hook", "ball"] }]);
        let end = run(scene, 1.5);
        near(distance(body(&end, "ball").position, [0.6, 2.5, 0.0]), 2.0, 1e-9);
        assert!(end.energy.dissipated > 50.0 * G);
        // A first-order method misplaces up to m·g·v·dt, where the ball arrives at 6 m/s.
        near(end.energy.error, 0.0, 50.0 * G * 6.0 * dt);
    }
}

#[test]
fn a_frame_of_rods_stands_on_a_pile() {
    let corners = [[0.3, 1.3, 0.0], [-0.2, 1.3, 0.3], [-0.2, 1.3, -0.3], [0.0, 1.7, 0.0]];
    let mut scene = pile(0.55, 1.0 / 240.0);
    scene["bodies"] = (0..)
        .zip(corners)
        .map(|(id, at)| json!({ "id": id.to_string(), "radius": 0.13, "mass": 5, "position": at }))
        .collect();
    scene["rods"] =
        (0..4).flat_map(|a| (0..a).map(move |b| json!({ "between": [a.to_string(), b.to_string()] }))).collect();
    let moments = history(scene, 1200);
    let [settled, later] = [&moments[960], &moments[1200]];
    assert!(body(later, "3").position[1] > 1.1);
    close(body(later, "3").position, body(settled, "3").position, 2e-3);
    near(later.ledger.dissipated.impacts - settled.ledger.dissipated.impacts, 0.0, 1e-3);
    near(later.energy.error / later.energy.dissipated, 0.0, 0.02);
}

#[test]
fn a_long_chain_falls_on_a_floor_and_loses_its_energy_there() {
    let count = 2000;
    let height = |index: u32| 0.05 + 0.1 * f64::from(index) / f64::from(count);
    let link = |index: u32| json!({ "id": index.to_string(), "position": [0.1 * f64::from(index), height(index), 0] });
    let scene = json!({
        "gravity": [0, -G, 0], "contact": { "restitution": 0, "friction": 0.3 }, "obstacles": [floor()],
        "bodies": (0..=count).map(link).collect::<Value>(),
        "rods": (0..count).map(|index| json!({ "between": [index.to_string(), (index + 1).to_string()] })).collect::<Value>(),
    });
    let energy = f64::from(count + 1) * G * 0.1;
    for dt in [1.0 / 120.0, 1.0 / 480.0] {
        let end = run(with_solver(scene.clone(), "velocity-verlet", dt), 0.25);
        close([end.energy.total / energy, end.energy.dissipated / energy], [0.0, 1.0], 2.0 * dt);
    }
}

/// A bullet of 0.5 kg that sticks, on its way along −x.
fn bullet(position: [f64; 3], speed: f64) -> Value {
    json!({ "id": "bullet", "radius": 0.05, "mass": 0.5, "position": position, "velocity": [-speed, 0, 0], "sticks": true })
}

/// The distance from the bullet to the nearest other body, and the index of that body.
fn nearest_to_bullet(snapshot: &kinelab::Snapshot) -> (f64, usize) {
    let others = snapshot.bodies.iter().enumerate().filter(|(_, other)| other.id != "bullet");
    let distances = others.map(|(index, other)| (distance(other.position, body(snapshot, "bullet").position), index));
    distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn a_bullet_that_sticks_off_centre_under_xpbd_spins_with_its_target_as_one_body() {
    // The centres end 0.15 m apart, and the bullet's line passes 0.1 m from the target's. The reduced mass is 1/3 kg.
    let inertia = 0.15 * 0.15 / 3.0 + 0.4 * (0.01 + 0.5 * 0.0025);
    let spin = 0.1 * 2.0 / 3.0 / inertia;
    let scene = json!({ "bodies": [bullet([0.5, 0.1, 0.0], 2.0), { "id": "target", "radius": 0.1 }] });
    let end = run(with_solver(scene, "xpbd", 0.001), 2.0);
    near(nearest_to_bullet(&end).0, 0.15, 1e-9);
    close(end.momentum, [-1.0, 0.0, 0.0], 1e-9);
    close(end.angular_momentum, [0.0, 0.0, 0.1], 1e-5);
    close([body(&end, "bullet").angular_velocity[2], body(&end, "target").angular_velocity[2]], [spin; 2], 1e-3);
    close([end.ledger.dissipated.impacts, end.energy.error], [2.0 / 3.0 - 0.5 * inertia * spin * spin, 0.0], 1e-4);
}

#[test]
fn a_point_that_sticks_to_a_turning_wall_under_xpbd_is_carried_round() {
    let wall = json!({ "type": "plane", "normal": [0, 1, 0], "motion": { "angle": "2 * t", "axis": [0, 1, 0] } });
    let point = json!({ "id": "point", "position": [1, 0.1, 0], "velocity": [0, -1, 0], "sticks": true });
    let end = run(with_solver(json!({ "bodies": [point], "obstacles": [wall] }), "xpbd", 0.003), 1.1);
    close(body(&end, "point").position, [2_f64.cos(), 0.0, -2_f64.sin()], 1e-4);
    // The wall supplies m·v² = 4 J. Half of that is lost, with all that the point arrived with.
    close([end.ledger.supplied.obstacles, end.ledger.dissipated.impacts, end.energy.error], [4.0, 2.5, 0.0], 1e-3);
}

#[test]
fn a_bullet_sticks_to_a_sphere_of_a_pile_with_an_error_that_falls_with_the_step() {
    for dt in [1.0 / 120.0, 1.0 / 960.0] {
        let mut scene = pile(3.0, dt);
        scene["bodies"] = json!([bullet([2.9, 1.0, 0.02], 8.0)]);
        let mut world = world(scene);
        let [stuck, later] =
            [0.5, 1.5].map(|time| world.run_until(time).map(|()| world.snapshot(kinelab::Bodies::All)).unwrap());
        let is_carrier = |index: &usize| {
            [&stuck, &later]
                .iter()
                .all(|at| (distance(at.bodies[*index].position, body(at, "bullet").position) - 0.15).abs() < 1e-9)
        };
        assert_eq!((0..126).filter(is_carrier).count(), 1);
        near(later.energy.error, 0.0, 0.5 * 125.0 * G * 2.0 * dt);
    }
}

#[test]
fn a_bullet_sticks_to_an_atom_of_a_gas_and_takes_no_more_energy_afterwards() {
    let region = json!({ "min": [0.1, 0.1, 0.1], "max": [3.9, 3.9, 3.9] });
    let scene = json!({
        "groups": [{ "type": "scatter", "id": "gas", "count": 1000, "radius": 0.1, "speed": 2, "region": region }],
        "obstacles": [{ "type": "container", "min": [0, 0, 0], "max": [4.2, 4, 4] }], "bodies": [bullet([4.1, 2.0, 2.0], 5.0)],
    });
    let moments = history(with_solver(scene, "velocity-verlet", 1.0 / 240.0), 480);
    let [stuck, end] = [&moments[240], &moments[480]];
    let (apart, carrier) = nearest_to_bullet(stuck);
    close([apart, distance(end.bodies[carrier].position, body(end, "bullet").position)], [0.15; 2], 1e-9);
    assert!(stuck.energy.dissipated > 0.1);
    near(end.energy.dissipated, stuck.energy.dissipated, 1e-9);
    near(end.energy.error, 0.0, 0.05);
}
