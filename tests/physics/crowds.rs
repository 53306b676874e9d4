//! The time-stepping solver on its own ground: large islands, large groups and very fast spheres.

use crate::support::*;
use kinelab::Snapshot;
use serde_json::{Value, json};

const DT: f64 = 1.0 / 240.0;
/// The number of spheres in a row that is too long for the event-driven solver.
const LONG: usize = 200;

fn sphere(position: [f64; 3], velocity: [f64; 3]) -> Value {
    json!({ "radius": 0.1, "position": position, "velocity": velocity })
}

/// A touching row of spheres along x, which lie on the plane y = 0.
fn row(count: usize, velocity: [f64; 3]) -> Value {
    (0..count).map(|index| sphere([0.2 * index as f64, 0.1, 0.0], velocity)).collect()
}

fn verlet(scene: Value) -> Value {
    with_solver(scene, "velocity-verlet", DT)
}

/// A large group of points in a box.
fn dust(min: [f64; 3], max: [f64; 3]) -> Value {
    json!({ "type": "scatter", "id": "dust", "count": 1000, "region": { "min": min, "max": max } })
}

/// A thousand points that are evenly spaced between two places, and have one velocity.
fn stream(from: [f64; 3], to: [f64; 3], velocity: [f64; 3]) -> Value {
    let position = |index: u32| [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(index) / 1000.0);
    (0..1000).map(|index| json!({ "position": position(index), "velocity": velocity })).collect()
}

fn lowest(snapshot: &Snapshot) -> f64 {
    snapshot.bodies.iter().map(|body| body.position[1]).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_spinning_rubble_pile_keeps_its_angular_momentum_and_its_energy() {
    let bodies = (0..64).map(|index| {
        let [x, y, z] = [index % 4, index / 4 % 4, index / 16].map(|cell| 0.2 * f64::from(cell) - 0.3);
        json!({ "radius": 0.1, "position": [x, y, z], "velocity": [-y, x, 0], "angular_velocity": [0, 0, 1] })
    });
    let scene = json!({
        "contact": { "restitution": 0.3, "friction": 0.5 }, "bodies": bodies.collect::<Value>(),
        "forces": [{ "type": "gravitation", "constant": 0.05 }],
    });
    // The moment of inertia is 64·(2·0.05 + 0.4·0.01) kg·m².
    let end = run(verlet(scene), 5.0);
    close(end.angular_momentum, [0.0, 0.0, 6.656], 1e-9);
    near(end.energy.kinetic, 3.328, 0.005);
}

#[test]
fn two_clumps_that_merge_off_centre_keep_both_momenta() {
    let clump = |side: f64| {
        let sphere = move |index: u32| {
            let [x, y, z] = [index % 4, index / 4 % 4, index / 16].map(|cell| 0.2 * f64::from(cell) - 0.3);
            let position = [x + 0.5 * side, y + 0.23 * side, z + 0.02 * side];
            json!({ "radius": 0.1, "mass": 1 + index % 3, "position": position, "velocity": [-side, 0, 0.2] })
        };
        (0..64).map(sphere)
    };
    let bodies: Value = clump(-1.0).chain(clump(1.0)).collect();
    let moments = history(verlet(json!({ "contact": { "restitution": 0, "friction": 0.5 }, "bodies": bodies })), 120);
    let [start, end] = [&moments[0], &moments[120]];
    assert!(end.energy.dissipated > 0.3 * start.energy.kinetic);
    close(end.momentum, start.momentum, 1e-9);
    close(end.angular_momentum, start.angular_momentum, 1e-4 * distance(start.angular_momentum, [0.0; 3]));
}

#[test]
fn a_long_row_that_slides_as_one_loses_only_what_its_laws_take() {
    let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0 }, "obstacles": [floor()], "bodies": row(LONG, [1.0, 0.0, 0.0]) });
    let mut dragged = with_solver(scene.clone(), "rk4", 1.0 / 64.0);
    dragged["forces"] = json!([{ "type": "drag", "linear": 1 }]);
    let end = run(dragged, 2.0);
    near(end.ledger.dissipated.impacts, 0.0, 1e-9);
    near(end.ledger.dissipated.drag, 100.0 * (1.0 - (-4.0_f64).exp()), 0.025);

    // Sideways, the spheres do not rub on each other. Each loses 2/7 of its energy before it rolls.
    let mut rough = verlet(scene);
    rough["bodies"] = row(LONG, [0.0, 0.0, 1.0]);
    rough["contact"]["friction"] = 0.1.into();
    let end = run(rough, 1.0);
    close([end.ledger.dissipated.impacts, end.ledger.dissipated.friction], [0.0, 100.0 * 2.0 / 7.0], 0.025);
}

#[test]
fn a_pile_that_starts_at_rest_dissipates_nothing() {
    let block = json!({ "type": "lattice", "id": "block", "nodes": [4, 4, 4], "spacing": 0.2, "center": [0, 0.4, 0], "radius": 0.1 });
    let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0, "friction": 0.5 }, "groups": [block], "obstacles": [floor()] });
    near(run(verlet(scene), 5.0).energy.dissipated, 0.0, 1e-9);
}

#[test]
fn the_ledgers_error_in_a_falling_pile_falls_with_the_step() {
    let pile = json!({ "type": "lattice", "id": "pile", "nodes": [5, 5, 5], "spacing": 0.21, "jitter": 0.004, "center": [0, 0.7, 0], "radius": 0.1 });
    let container = json!({ "type": "container", "min": [-0.6, 0, -0.6], "max": [0.6, 9, 0.6] });
    let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0, "friction": 0.5 }, "groups": [pile], "obstacles": [container] });
    for dt in [1.0 / 60.0, 1.0 / 240.0, 1.0 / 960.0] {
        // A first-order method misplaces the work of gravity by up to g·v·dt a kilogram, at about 2 m/s.
        let energy = run(with_solver(scene.clone(), "velocity-verlet", dt), 1.5).energy;
        near(energy.error, 0.0, 0.5 * 125.0 * G * 2.0 * dt);
    }
}

#[test]
fn points_at_rest_in_a_large_group_dissipate_nothing_under_drag() {
    let scene = json!({
        "gravity": [0, -G, 0], "contact": { "restitution": 0 }, "obstacles": [floor()],
        "groups": [dust([0.0; 3], [1.0, 0.0, 1.0])], "forces": [{ "type": "drag", "linear": 5 }],
    });
    for (integrator, _) in INTEGRATORS {
        // The first steps do not know the floor's force yet.
        let moments = history(with_solver(scene.clone(), integrator, DT), 60);
        near(moments[60].energy.dissipated - moments[10].energy.dissipated, 0.0, 1e-9);
    }
}

#[test]
fn dampers_on_a_resting_row_dissipate_nothing() {
    let mut bodies = row(LONG, [0.0; 3]);
    bodies[7]["id"] = "base".into();
    bodies.as_array_mut().unwrap().push(json!({ "id": "top", "position": [1.4, 1.1 - G / 500.0, 0] }));
    let spring = json!({ "between": ["base", "top"], "stiffness": 500, "damping": 20, "rest_length": 1 });
    let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0 }, "obstacles": [floor()], "bodies": bodies, "springs": [spring] });
    let moments = history(verlet(scene), 720);
    near(moments[720].energy.dissipated - moments[480].energy.dissipated, 0.0, 1e-9);
    near(body(&moments[720], "top").position[1], 1.1 - G / 500.0, 1e-5);
}

#[test]
fn a_touching_row_of_unequal_elastic_spheres_keeps_its_energy_at_any_length() {
    // The longest row has more impacts than a step can afford.
    for (count, ratio) in [(LONG, 1e6_f64), (300, 1e3), (3000, 10.0)] {
        let mut bodies = row(count, [0.0; 3]);
        for index in 0..count {
            let golden_fraction = (index as f64 * 0.618_033_988_75).fract();
            bodies[index]["mass"] = ratio.powf(1.0 - golden_fraction).into();
        }
        bodies[0]["velocity"] = json!([1, 0, 0]);
        let scene = json!({ "gravity": [0, -G, 0], "obstacles": [floor()], "bodies": bodies });
        let end = history(verlet(scene), 4).pop().unwrap();
        close([end.energy.kinetic / ratio, end.momentum[0] / ratio], [0.5, 1.0], 1e-9);
        assert!(end.bodies.windows(2).all(|pair| pair[1].position[0] - pair[0].position[0] > 0.2 - 1e-9));
        assert!(end.bodies[0].velocity[0] < 0.99);
    }
}

/// Each of N spheres of diameter d in a volume V has N·π·d²·u/V impacts a second, at the mean relative speed u. Where all have
/// one speed v, u is 4·v/3. Each impact leaves both its spheres with other speeds.
#[test]
fn a_fast_thin_gas_has_as_many_collisions_as_kinetic_theory_says() {
    let spheres = (0..2000_u32).map(|index| {
        let fraction = |step: f64| (f64::from(index) * step).fract();
        let position = [0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9].map(|step| 0.01 + 0.98 * fraction(step));
        let height = 2.0 * (f64::from(index) + 0.5) / 2000.0 - 1.0;
        let (sine, cosine) = (f64::from(index * index) * 2.399_963).sin_cos();
        let across = (1.0 - height * height).sqrt();
        json!({ "radius": 0.001, "position": position, "velocity": [500.0 * across * cosine, 500.0 * height, 500.0 * across * sine] })
    });
    let container = json!({ "type": "container", "min": [0, 0, 0], "max": [1, 1, 1] });
    let end = run(verlet(json!({ "bodies": spheres.collect::<Value>(), "obstacles": [container] })), 4.0 * DT);
    let struck = end.bodies.iter().filter(|atom| (distance(atom.velocity, [0.0; 3]) - 500.0).abs() > 1e-6).count();
    let impacts_each = 2000.0 * std::f64::consts::PI * 4e-6 * (4.0 * 500.0 / 3.0) * 4.0 * DT;
    // The count has a standard deviation of about 30.
    near(struck as f64, 2000.0 * (1.0 - (-impacts_each).exp()), 90.0);
    near(end.energy.kinetic / 2.5e8, 1.0, 1e-12);
    assert!(end.bodies.iter().flat_map(|atom| atom.position).all(|at| (0.001 - 1e-9..=0.999 + 1e-9).contains(&at)));
}

#[test]
fn a_symmetric_blow_under_xpbd_has_a_symmetric_outcome_in_any_order() {
    let mut bodies = vec![
        json!({ "id": "cue", "radius": 0.1, "position": [-1, 0, 0], "velocity": [1, 0, 0] }),
        json!({ "id": "left", "radius": 0.1, "position": [0, 0.1, 0] }),
        json!({ "id": "right", "radius": 0.1, "position": [0, -0.1, 0] }),
    ];
    for _ in 0..3 {
        bodies.rotate_left(1);
        let end = run(with_solver(json!({ "bodies": bodies }), "xpbd", DT), 2.0);
        close(body(&end, "cue").velocity, [-0.2, 0.0, 0.0], 1e-9);
        close(body(&end, "left").velocity, [0.6, 0.2 * 3_f64.sqrt(), 0.0], 1e-9);
    }
}

#[test]
fn static_friction_holds_a_large_group_and_a_large_island_that_kinetic_friction_would_not() {
    // The slope's tangent is 0.4. Rolling resistance keeps the spheres from rolling, so that they act as blocks.
    let contact = json!({ "restitution": 0, "friction": 0.3, "static_friction": 0.5, "rolling_resistance": 1 });
    let scene = json!({ "gravity": [0, -10, 4], "contact": contact, "obstacles": [floor()] });
    for (speed, end_speed) in [(0.0, 0.0), (1.0, 2.0)] {
        let points = stream([0.0; 3], [1.0, 0.0, 1.0], [0.0, 0.0, speed]);
        for members in [points, row(LONG, [0.0, 0.0, speed])] {
            let mut scene = verlet(scene.clone());
            scene["bodies"] = members;
            close(run(scene, 1.0).bodies[20].velocity, [0.0, 0.0, end_speed], 1e-3);
        }
    }
}

#[test]
fn an_impact_in_a_large_group_grips_up_to_the_static_limit() {
    // The normal impulse is 2 N·s, so static friction can stop 1 m/s, and kinetic friction takes 0.6 m/s.
    for (speed, after) in [(0.9, 0.0), (1.1, 0.5)] {
        let points = stream([0.0, 0.1, 0.0], [1.0, 0.2, 1.0], [speed, -1.0, 0.0]);
        let scene =
            json!({ "contact": { "friction": 0.3, "static_friction": 0.5 }, "obstacles": [floor()], "bodies": points });
        close(run(verlet(scene), 0.3).bodies[0].velocity, [after, 1.0, 0.0], 1e-12);
    }
}

#[test]
fn friction_in_a_large_island_does_not_depend_on_mass_even_in_f32() {
    for mass in [1e-27, 1.0, 1e24] {
        let mut bodies = row(LONG, [0.0, 0.0, 1.0]);
        bodies.as_array_mut().unwrap().iter_mut().for_each(|body| body["mass"] = mass.into());
        let mut scene = verlet(
            json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0, "friction": 0.5 }, "obstacles": [floor()], "bodies": bodies }),
        );
        scene["solver"]["precision"] = "f32".into();
        near(run(scene, 0.5).bodies[20].velocity[2], 5.0 / 7.0, 1e-4);
    }
}

#[test]
fn a_large_island_and_a_large_group_turn_with_a_turntable() {
    let table = json!({ "type": "plane", "motion": { "angle": "0.5 * t", "axis": [0, 1, 0] } });
    let riders = (0..LONG).map(|index| {
        let x = 0.04 * index as f64 - 3.98;
        json!({ "radius": 0.02, "position": [x, 0.02, 0], "velocity": [0, 0, -0.5 * x], "angular_velocity": [0, 0.5, 0] })
    });
    let contact = json!({ "restitution": 0, "friction": 0.5, "rolling_resistance": 0.5 });
    let mut scene = verlet(json!({ "gravity": [0, -G, 0], "contact": contact, "obstacles": [table] }));
    scene["bodies"] = riders.collect();
    let rider = run(scene.clone(), 2.0).bodies.swap_remove(LONG - 1);
    close(rider.position, [3.98 * 1_f64.cos(), 0.02, -3.98 * 1_f64.sin()], 2e-3);
    close(rider.angular_velocity, [0.0, 0.5, 0.0], 5e-3);

    let coins = stream([2.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 0.0, -1.0]);
    scene["bodies"] = coins;
    close(run(scene, 2.0).bodies[0].position, [2.0 * 1_f64.cos(), 0.0, -2.0 * 1_f64.sin()], 1e-5);
}

#[test]
fn a_large_group_settles_in_the_tip_of_a_funnel() {
    let corners = [[0, 0, 0], [1, 1, 1], [-1, 1, 1], [-1, 1, -1], [1, 1, -1]];
    let funnel = json!({ "type": "mesh", "vertices": corners, "faces": [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]] });
    let points = dust([-0.2, 0.3, -0.2], [0.2, 0.3, 0.2]);
    let scene =
        json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0.5 }, "obstacles": [funnel], "groups": [points] });
    let end = run(verlet(scene), 3.0);
    assert!(lowest(&end) > 0.0);
    // The step's own scale of energy is (g·dt)² = 1.7 mJ a kilogram.
    close([end.energy.total / 1000.0, end.energy.dissipated / 1000.0], [0.0, 0.3 * G], 1e-3);
}

#[test]
fn a_large_group_slides_over_the_seam_between_two_boxes() {
    let boxes = [0, 1].map(|x| json!({ "type": "box", "center": [x, -0.5, 0], "size": [1, 1, 4] }));
    let points = stream([0.4, 0.0, -1.0], [0.5, 0.0, 1.0], [2.0, 0.0, 0.0]);
    for restitution in [0, 1] {
        let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": restitution }, "obstacles": boxes, "bodies": points });
        let end = run(verlet(scene), 0.2);
        assert!(lowest(&end) >= 0.0);
        near(end.bodies.iter().map(|point| distance(point.velocity, [2.0, 0.0, 0.0])).fold(0.0, f64::max), 0.0, 1e-9);
    }
}

#[test]
fn a_cup_of_five_boxes_holds_a_large_group_in_either_precision() {
    let wall = |center: [f64; 3], size: [f64; 3]| json!({ "type": "box", "center": center, "size": size });
    let cup = [
        wall([0.2, -0.01, 0.2], [0.6, 0.02, 0.6]),
        wall([-0.01, 0.5, 0.2], [0.02, 1.0, 0.44]),
        wall([0.41, 0.5, 0.2], [0.02, 1.0, 0.44]),
        wall([0.2, 0.5, -0.01], [0.4, 1.0, 0.02]),
        wall([0.2, 0.5, 0.41], [0.4, 1.0, 0.02]),
    ];
    let mut points = dust([0.1; 3], [0.3; 3]);
    points["speed"] = 1.into();
    for precision in ["f64", "f32"] {
        let mut scene = verlet(
            json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0.3 }, "obstacles": cup, "groups": [points] }),
        );
        scene["solver"]["precision"] = precision.into();
        assert!(lowest(&run(scene, 2.0)) >= 0.0, "{precision}");
    }
}

#[test]
fn a_large_group_that_starts_in_a_rising_sheet_is_lifted_whichever_way_the_sheet_faces() {
    for facing in [1, -1] {
        let sheet = json!({ "type": "plane", "two_sided": true, "normal": [0, facing, 0], "motion": { "offset": ["0", "t^2", "0"] } });
        let scene = json!({ "gravity": [0, -G, 0], "obstacles": [sheet], "groups": [dust([0.0; 3], [1.0, 0.0, 1.0])] });
        near(lowest(&run(verlet(scene), 0.5)), 0.25, 1e-6);
    }
}

#[test]
fn spheres_that_closing_walls_trap_stay_finite() {
    let piston =
        json!({ "type": "plane", "point": [-0.2, 0, 0], "normal": [1, 0, 0], "motion": { "offset": ["t", "0", "0"] } });
    let wall = json!({ "type": "plane", "point": [0.4, 0, 0], "normal": [-1, 0, 0] });
    for restitution in [0, 1] {
        let scene = json!({ "contact": { "restitution": restitution }, "obstacles": [piston, wall], "bodies": row(2, [0.0; 3]) });
        let end = run(with_solver(scene, "xpbd", 0.01), 0.5);
        assert!(end.energy.total.is_finite() && end.bodies.iter().all(|ball| distance(ball.position, [0.0; 3]) < 1.0));
    }
}
