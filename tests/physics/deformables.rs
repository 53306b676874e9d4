//! Ropes, strands, cloth and solids, against statics and waves.

use crate::support::*;
use kinelab::Snapshot;
use serde_json::{Value, json};

fn hanging(group: Value, integrator: &str, dt: f64) -> Value {
    with_solver(json!({ "gravity": [0, -G, 0], "groups": [group] }), integrator, dt)
}

/// The position of the point with this index.
fn position(snapshot: &Snapshot, number: usize) -> [f64; 3] {
    snapshot.bodies[number].position
}

#[test]
fn hanging_bar_stretches_and_narrows_as_hookes_law_says() {
    let length = 1.0;
    let width = 0.1;
    let modulus = 1e6;
    let ratio = 0.3;
    let bar = json!({
        "type": "solid", "id": "bar", "size": [width, length, width], "nodes": [3, 17, 3], "pinned_sides": ["top"],
        "youngs_modulus": modulus, "poissons_ratio": ratio, "drag": 100,
    });
    for (integrator, dt) in [("velocity-verlet", 4e-4), ("implicit-euler", 0.05), ("xpbd", 0.01)] {
        let end = run(hanging(bar.clone(), integrator, dt), 0.3);
        let at = |i: usize, j: usize| position(&end, (17 + j) * 3 + i);
        let extension = 1000.0 * G * length * length / (2.0 * modulus);
        near(-at(1, 0)[1] - length / 2.0, extension, 0.05 * extension);
        let narrowing = ratio * 1000.0 * G * (length / 2.0) / modulus;
        near(1.0 - (at(2, 8)[0] - at(0, 8)[0]) / width, narrowing, 0.05 * narrowing);
    }
}

#[test]
fn solid_that_is_crushed_flat_or_inside_out_recovers_its_volume() {
    for (integrator, dt) in [("xpbd", 1.0 / 60.0), ("rk4", 1e-3)] {
        for (shape, scale) in [("box", 0.0), ("box", -0.6), ("ball", 0.0)] {
            let solid = json!({
                "type": "solid", "id": "s", "shape": shape, "nodes": [3, 3, 3], "scale": [1.0, scale, 1.0],
                "youngs_modulus": 1e5, "drag": 12,
            });
            let end = run(with_solver(json!({ "groups": [solid] }), integrator, dt), 2.0);
            let across =
                |step: usize| [0, 1, 2].map(|axis| position(&end, 13 + step)[axis] - position(&end, 13 - step)[axis]);
            near(dot(across(1), cross(across(3), across(9))), 1.0, 0.01);
            near(end.energy.potential, 0.0, 0.01);
        }
    }
}

#[test]
fn wave_speed_on_a_taut_rope_is_the_square_root_of_tension_over_density() {
    // The rope is 4 m long at a strain of 1/9, so its tension is 40 N and it has 0.1 kg per metre. All of it starts
    // with one
    // sideways velocity. A kink runs in from each pinned end, and the middle keeps that velocity until the kinks meet.
    let rope = json!({
        "type": "rope", "id": "rope", "from": [0, 0, 0], "to": [4, 0, 0], "length": 3.6, "segments": 200, "mass": 0.4,
        "stiffness": 360, "pinned": [0, 200], "velocity": [0, 0.01, 0],
    });
    for (integrator, dt) in [("velocity-verlet", 2e-4), ("xpbd", 1e-3)] {
        let mut world = world(with_solver(json!({ "groups": [rope] }), integrator, dt));
        // After twice the kinks' travel time the rope is straight again.
        world.run_until(0.15).unwrap();
        while position(&world.snapshot(kinelab::Bodies::All), 100)[1] > 0.0 {
            world.step().unwrap();
        }
        near(4.0 / world.time(), (40.0_f64 / 0.1).sqrt(), 0.2);
    }
}

#[test]
fn blade_sags_as_a_cantilever_does() {
    let length = 0.5;
    let mass = 0.01;
    let rigidity = 0.1;
    let sag = mass * G * length * length * length / (8.0 * rigidity);
    for (integrator, dt) in [("implicit-euler", 0.02), ("xpbd", 1e-3)] {
        let blade = json!({
            "type": "strands", "id": "blade", "count": 1, "direction": [1, 0, 0], "length": length, "segments": 12,
            "mass": mass, "stiffness": 1000, "bending_stiffness": rigidity, "drag": 60,
        });
        near(-position(&run(hanging(blade, integrator, dt), 0.6), 12)[1], sag, 0.03 * sag);
    }
}

#[test]
fn xpbd_chooses_enough_sub_steps_for_a_stiff_sheet() {
    let sheet = json!({
        "type": "cloth", "id": "sheet", "u": [0.1, 0, 0], "nodes": [4, 31], "mass": 0.01, "stiffness": 10,
        "bending_stiffness": 1, "drag": 60, "pinned_sides": ["bottom", "top"],
    });
    let sag = 5.0 * 0.1 * G / 384.0;
    near(-position(&run(hanging(sheet, "xpbd", 1.0 / 60.0), 0.4), 4 * 15)[1], sag, 0.05 * sag);
}

#[test]
fn cloth_stretches_and_bends_the_same_on_any_mesh() {
    for nodes in [[3, 5], [9, 17]] {
        let sheet = json!({
            "type": "cloth", "id": "sheet", "u": [0.5, 0, 0], "v": [0, -1, 0], "nodes": nodes, "mass": 0.2, "stiffness": 50,
            "pinned_sides": ["bottom"], "drag": 20,
        });
        let stretch = 0.2 * G / (2.0 * 50.0 * 0.5);
        for (integrator, dt) in [("velocity-verlet", 2e-3), ("xpbd", 1.0 / 60.0)] {
            let end = run(hanging(sheet.clone(), integrator, dt), 1.0);
            near(-end.bodies.last().unwrap().position[1] - 1.0, stretch, 0.03 * stretch);
        }
    }
    // A strip that rests on its two ends sags by 5·w·L⁴/384·D.
    for [across, along] in [[2, 9], [4, 17]] {
        let strip = json!({
            "type": "cloth", "id": "strip", "u": [0.2, 0, 0], "nodes": [across, along], "mass": 0.02, "stiffness": 10,
            "bending_stiffness": 2, "pinned_sides": ["bottom", "top"],
        });
        let sag = 5.0 * 0.1 * G / (384.0 * 2.0);
        near(-position(&run(hanging(strip, "implicit-euler", 0.1), 1.0), across * (along / 2))[1], sag, 0.03 * sag);
    }
}

#[test]
fn sheet_falls_flat_through_still_air_at_its_terminal_speed() {
    let sheet = json!({ "type": "cloth", "id": "sheet", "nodes": [7, 7], "mass": 0.3, "stiffness": 100, "bending_stiffness": 0.02 });
    for integrator in ["rk4", "xpbd"] {
        let mut scene = hanging(sheet.clone(), integrator, 0.005);
        scene["forces"] = json!([{ "type": "wind" }]);
        let end = run(scene, 1.0);
        let speed = (2.0 * 0.3 * G / (1.2 * 1.24)).sqrt();
        near(-end.momentum[1] / 0.3, speed, 0.02 * speed);
        near(end.energy.error, 0.0, 0.01 * end.energy.dissipated);
    }
}

#[test]
fn damped_groups_balance_their_ledgers_under_any_integrator() {
    let groups = [
        json!({ "type": "cube", "id": "g", "nodes": 3, "stiffness": 20, "bending_stiffness": 5, "damping": 0.1, "scale": [1.2, 0.9, 1], "pinned": [0] }),
        json!({ "type": "solid", "id": "g", "nodes": [3, 3, 3], "youngs_modulus": 1e4, "viscosity": 200, "scale": [1.2, 0.9, 1], "pinned": [0] }),
        json!({ "type": "cloth", "id": "g", "nodes": [4, 4], "stiffness": 30, "damping": 0.5, "bending_stiffness": 0.01, "drag": 1, "pinned": [0] }),
    ];
    for group in groups {
        for (integrator, order) in INTEGRATORS.into_iter().chain([("xpbd", 1.0)]) {
            let energy = run(hanging(group.clone(), integrator, if order > 1.0 { 2e-3 } else { 2e-4 }), 0.3).energy;
            assert!(energy.dissipated > 0.0, "{integrator}");
            assert!(energy.error.abs() < 0.03 * energy.dissipated, "{integrator}: {energy:?}");
        }
    }
}

#[test]
fn pinned_points_stay_put_and_count_in_no_energy() {
    let rope = json!({ "type": "rope", "id": "r", "from": [0, 2, 0], "to": [1, 2, 0], "segments": 2, "stiffness": 50, "pinned": [2, 0], "velocity": [0, 0, 2] });
    for integrator in ["euler", "rk4", "implicit-euler", "xpbd"] {
        let mut scene = hanging(rope.clone(), integrator, 1e-3);
        scene["forces"] = json!([{ "type": "wind", "velocity": [1, 0, 0] }]);
        let run = history(scene, 100);
        near(run[0].energy.total, 0.5 * G * 2.0 + 0.5 * 0.5 * 4.0, 1e-12);
        assert_eq!([position(&run[100], 0), position(&run[100], 2)], [[0.0, 2.0, 0.0], [1.0, 2.0, 0.0]]);
    }
}

#[test]
fn rope_snaps_only_past_its_strength_and_its_stored_energy_is_booked() {
    for (integrator, dt) in [("velocity-verlet", 2e-4), ("xpbd", 2e-3)] {
        // A weight that is let go on a slack spring pulls with up to twice its weight.
        let fall = |strength: f64| {
            let rope = json!({ "type": "rope", "id": "r", "from": [0, 0, 0], "to": [0, -1, 0], "segments": 1, "mass": 2, "stiffness": 100, "pinned": [0], "strength": strength });
            run(hanging(rope, integrator, dt), 1.0)
        };
        assert_eq!(fall(2.05 * G).ledger.dissipated.tearing, 0.0);
        let snapped = fall(1.5 * G);
        let tension = 1.5 * G;
        assert!(position(&snapped, 1)[1] < -3.0);
        near(snapped.ledger.dissipated.tearing, tension * tension / 200.0, 0.03);
        near(snapped.energy.error, 0.0, 0.02);
    }
}

#[test]
fn large_cloth_has_the_same_bits_on_any_number_of_threads() {
    let cloth = json!({ "type": "cloth", "id": "c", "nodes": [30, 180], "stiffness": 50, "damping": 0.01, "bending_stiffness": 1e-6, "pinned": [0, 29] });
    for (integrator, dt) in [("xpbd", 1e-3), ("velocity-verlet", 1e-4)] {
        let on = |threads: usize| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(hanging(cloth.clone(), integrator, dt), 3.0 * dt))
        };
        assert!(on(1) == on(3));
    }
}

#[test]
fn mistakes_in_a_group_are_named_by_their_key() {
    let rope = json!({ "type": "rope", "from": [0, 0, 0], "to": [1, 0, 0], "stiffness": 10 });
    let cloth = json!({ "type": "cloth", "stiffness": 10 });
    let solid = json!({ "type": "solid", "youngs_modulus": 1 });
    for (group, key, value, words) in [
        (&rope, "to", json!([0, 0, 0]), "no length"),
        (&rope, "pinned", json!([0, 21]), "from 0 to 20"),
        (&rope, "segments", json!(1e15), "limit is 100000"),
        (&rope, "stiffness", json!(null), "xpbd"),
        (&cloth, "v", json!([-2, 0, 0]), "parallel"),
        (&cloth, "u", json!([0, 0, 0]), "no length"),
        (&cloth, "nodes", json!([400, 400]), "160000"),
        (&cloth, "pinned_sides", json!(["front"]), "along u"),
        (&solid, "poissons_ratio", json!(0.5), "0.49"),
        (&solid, "nodes", json!([1e9, 1e9, 1e9]), "over a billion"),
    ] {
        let mut group = group.clone();
        group["id"] = "g".into();
        group[key] = value;
        fails(
            json!({ "solver": { "integrator": "velocity-verlet" }, "groups": [group] }),
            0.0,
            &[&format!("groups.0.{key}"), words],
        );
    }
}
