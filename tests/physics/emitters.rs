//! Emitters: their shapes, their timing, and their place in the ledger.

use crate::support::*;
use kinelab::Snapshot;
use proptest::prelude::*;
use serde_json::{Value, json};
use std::f64::consts::PI;

fn emitter(id: &str, mut keys: Value) -> Value {
    keys["type"] = "emitter".into();
    keys["id"] = id.into();
    keys
}

fn alone(keys: Value) -> Value {
    json!({ "groups": [emitter("jet", keys)] })
}

fn count(snapshot: &Snapshot, group: &str) -> usize {
    snapshot.bodies.iter().filter(|body| body.id.split('/').next() == Some(group)).count()
}

#[test]
fn each_shape_is_filled_evenly() {
    // The mean squares along the axes, of a uniform solid. The cone is a sector of a ball, of half-angle 60°.
    let sector = [2.4 * 5.0 / 24.0, 2.4 * 7.0 / 12.0, 2.4 * 5.0 / 24.0];
    for (shape, squares) in [
        ("point", [0.0; 3]),
        ("sphere", [0.8; 3]),
        ("disc", [1.0, 0.0, 1.0]),
        ("box", [3.0, 0.75, 12.0]),
        ("cone", sector),
    ] {
        let keys = json!({
            "timing": "bursts", "count": 40_000, "speed": 0, "shape": shape, "radius": 2, "size": [6, 3, 12], "spread": PI / 3.0,
        });
        let points = run(alone(keys), 0.01).bodies;
        for (axis, expected) in squares.into_iter().enumerate() {
            let mean = points.iter().map(|point| point.position[axis].powi(2)).sum::<f64>() / 40_000.0;
            near(mean, expected, 0.02 * expected);
        }
    }
}

#[test]
fn random_ranges_are_uniform() {
    let vary = json!({ "speed": 0.5, "lifetime": 0.5, "mass": 0.3 });
    let scene =
        alone(json!({ "timing": "bursts", "count": 20_000, "speed": 2, "lifetime": 1, "mass": 3, "vary": vary }));
    let start = run(scene.clone(), 0.01);
    let speeds = || start.bodies.iter().map(|point| point.velocity[1]);
    near(speeds().fold(9.0, f64::min), 1.0, 0.002);
    near(speeds().fold(0.0, f64::max), 3.0, 0.002);
    near(start.energy.kinetic / 20_000.0, 0.5 * 3.0 * (4.0 + 1.0 / 3.0), 0.1);
    for (time, alive) in [(0.49, 1.0), (0.75, 0.75), (1.25, 0.25), (1.51, 0.0)] {
        near(run(scene.clone(), time).points as f64 / 20_000.0, alive, 0.01);
    }
}

#[test]
fn bursts_keep_their_times() {
    let scene =
        alone(json!({ "timing": "bursts", "count": 7, "start": 0.5, "interval": 1, "duration": 3, "lifetime": 1.5 }));
    let counts = [0.4, 0.6, 1.6, 2.1, 2.6, 3.6, 4.1].map(|time| run(scene.clone(), time).points);
    assert_eq!(counts, [0, 7, 14, 7, 14, 7, 0]);
}

/// Point n is born at n/rate, whatever the step.
#[test]
fn a_stream_keeps_the_order_of_each_integrator() {
    let mut scene = alone(json!({ "rate": 37.3, "speed": 1, "lifetime": 10 }));
    scene["forces"] = json!([{ "type": "formula", "force": ["0", "-y", "0"] }]);
    for (integrator, order) in INTEGRATORS {
        let error = |dt: f64| {
            let end = run(with_solver(scene.clone(), integrator, dt), 2.0);
            assert_eq!(end.points, 75);
            let miss = |number: usize| {
                let point = body(&end, &format!("jet/{number}"));
                let age = 2.0 - number as f64 / 37.3;
                distance([point.position[1], point.velocity[1]], [age.sin(), age.cos()])
            };
            (0..75).map(miss).sum::<f64>()
        };
        near((error(0.02) / error(0.01)).log2(), order, 0.1);
    }
}

#[test]
fn children_start_where_and_when_their_parent_dies() {
    let groups = [
        emitter(
            "stars",
            json!({ "parent": "rocket", "count": 50, "speed": 3, "spread": PI, "lifetime": 5, "inherit": 0.5 }),
        ),
        emitter("rocket", json!({ "timing": "bursts", "count": 1, "speed": 20, "lifetime": 1.234 })),
    ];
    let end = run(with_solver(json!({ "gravity": [0, -G, 0], "groups": groups }), "velocity-verlet", 0.1), 2.0);
    assert_eq!([count(&end, "rocket"), count(&end, "stars")], [0, 50]);
    let height = 1.234 * (20.0 - 0.5 * G * 1.234);
    let rise = 20.0 - G * 1.234;
    let since = 2.0 - 1.234;
    for star in &end.bodies {
        near(distance(star.position, [0.0, height + since * (0.5 * rise - 0.5 * G * since), 0.0]), 3.0 * since, 1e-9);
    }
    near(end.energy.error, 0.0, 1e-8);
}

#[test]
fn a_drop_that_lands_dies_into_spray() {
    let groups = [
        emitter(
            "drop",
            json!({ "timing": "bursts", "count": 1, "speed": 0, "position": [0, 1, 0], "dies_on_impact": true }),
        ),
        emitter("spray", json!({ "parent": "drop", "count": 4, "speed": 0 })),
    ];
    let scene =
        json!({ "gravity": [0, -2, 0], "obstacles": [floor()], "contact": { "restitution": 0 }, "groups": groups });
    let [before, after] = [0.99, 1.02].map(|time| run(scene.clone(), time));
    assert_eq!([before.points, count(&after, "drop"), count(&after, "spray")], [1, 0, 4]);
    assert!(after.bodies.iter().all(|spray| spray.position[1].abs() < 1e-4));
}

#[test]
fn the_ledger_counts_births_and_deaths_in_every_field() {
    let mut scene = alone(
        json!({ "count": 200, "speed": 2, "spread": 1, "lifetime": 0.7, "charge": 1, "vary": { "lifetime": 0.5 } }),
    );
    scene["gravity"] = json!([0, -G, 0]);
    scene["forces"] = json!([
        { "type": "gaussian-field", "position": [2, 0, 0], "strength": 5, "steepness": 3 },
        { "type": "inverse-square", "position": [0, 2, 0], "strength": 2, "softening": 0.5 },
        { "type": "magnetic", "field": [1, 0, 1] },
        { "type": "turbulence", "speed": 1, "size": 4, "octaves": 2 },
        { "type": "gravitation", "constant": 0.01, "softening": 0.5 },
    ]);
    let end = run(with_solver(scene, "rk4", 0.005), 3.0);
    assert!(end.ledger.supplied.emitters.abs() > 100.0);
    near(end.energy.error / end.energy.kinetic, 0.0, 1e-4);
}

#[test]
fn births_and_deaths_under_drag_keep_the_ledger_of_second_order() {
    let mut scene =
        alone(json!({ "rate": 3001, "speed": 5, "spread": 1, "lifetime": 0.5, "vary": { "lifetime": 0.5 } }));
    scene["forces"] = json!([{ "type": "wind", "velocity": [1, 0, 0], "drag": 2 }]);
    for integrator in ["velocity-verlet", "position-verlet", "midpoint"] {
        let error = |dt: f64| run(with_solver(scene.clone(), integrator, dt), 2.0).energy.error;
        near((error(0.01) / error(0.005)).log2(), 2.0, 0.15);
    }
}

#[test]
fn too_many_points_and_endless_chains_are_refused_by_name() {
    fails(alone(json!({ "rate": 1e9 })), 0.0, &["groups.0.rate", "limit"]);
    let child = |id: &str, parent: &str| emitter(id, json!({ "parent": parent, "count": 1000 }));
    fails(
        json!({ "groups": [emitter("a", json!({})), child("b", "a"), child("c", "b")] }),
        0.0,
        &[".count", "parent's"],
    );
    fails(json!({ "groups": [child("a", "b"), child("b", "a")] }), 0.0, &["groups.0.parent", "circle"]);
    fails(
        json!({ "groups": [emitter("rocket", json!({})), child("b", "rockt")] }),
        0.0,
        &["groups.1.parent", "\"rocket\""],
    );
    fails(alone(json!({ "timing": "bursts", "interval": 1e-12, "count": 0 })), 0.0, &["groups.0.interval"]);
    fails(alone(json!({ "direction": [0, 0, 0] })), 0.0, &["groups.0.direction"]);
}

fn any_emitter() -> impl Strategy<Value = Value> {
    let part = || prop_oneof![Just(0.0), Just(1.0), 0.0..1.0];
    (0..6_u32, 0.003..0.5, any::<[bool; 2]>(), 0.01..0.4, [part(), part(), part()]).prop_map(
        |(count, lifetime, [in_bursts, dies], interval, vary)| {
            json!({
                "count": count, "lifetime": lifetime, "timing": if in_bursts { "bursts" } else { "steady" }, "interval": interval,
                "dies_on_impact": dies, "speed": 3, "spread": PI, "position": [0, 0.2, 0],
                "vary": { "count": vary[0], "rate": vary[1], "lifetime": vary[2] },
            })
        },
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    /// An emitter's pool is sized from an upper bound, and emitting past that would panic.
    #[test]
    fn any_chain_of_emitters_stays_within_its_capacity_and_balances_its_ledger(
        chain in prop::collection::vec(any_emitter(), 1..4), dt in 0.005..0.2, is_single in any::<bool>(),
    ) {
        let link = |(index, mut keys): (usize, Value)| {
            keys["parent"] = index.checked_sub(1).map(|parent| format!("e{parent}")).into();
            emitter(&format!("e{index}"), keys)
        };
        let scene = json!({
            "groups": chain.into_iter().enumerate().map(link).collect::<Vec<_>>(), "obstacles": [floor()],
            "solver": { "dt": dt, "precision": if is_single { "f32" } else { "f64" } },
        });
        let mut world = world(scene);
        world.run_until(1.5).unwrap();
        near(world.snapshot(kinelab::Bodies::None).energy.error, 0.0, if is_single { 0.05 } else { 1e-7 });
    }
}
