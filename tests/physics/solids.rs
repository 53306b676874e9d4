//! Solid obstacles: boxes, spheres, cones and cylinders.

use crate::support::*;
use proptest::prelude::*;
use serde_json::{Value, json};

/// A solid, and a function that is negative inside it.
type Solid = (Value, fn([f64; 3]) -> f64);

fn solids() -> [Solid; 4] {
    [
        (json!({ "type": "box", "size": [2, 1, 2] }), |[x, y, z]| {
            (x.abs() - 1.0).max(y.abs() - 0.5).max(z.abs() - 1.0)
        }),
        (json!({ "type": "sphere", "radius": 1 }), |place| distance(place, [0.0; 3]) - 1.0),
        (json!({ "type": "cone", "radius": 1, "height": 1 }), |[x, y, z]| (x.hypot(z) + y - 1.0).max(-y)),
        (json!({ "type": "cylinder", "radius": 1, "height": 1 }), |[x, y, z]| (x.hypot(z) - 1.0).max(-y).max(y - 1.0)),
    ]
}

#[test]
fn each_solid_reflects_about_its_normal() {
    let [cuboid, sphere, cone, cylinder] = solids().map(|(solid, _)| solid);
    let turned = json!({ "type": "box", "orientation": [0, 0, 0.5_f64.sqrt() / (1.0 + 0.5_f64.sqrt()), 1] });
    let slant = 0.5_f64.sqrt();
    // Each point starts at x = 3, moves along −x at 1 m/s, and meets the surface at `x`.
    for (solid, [y, z], x, velocity) in [
        (cuboid, [0.2, 0.3], 1.0, [1.0, 0.0, 0.0]),
        (turned, [0.3, 0.0], slant - 0.3, [0.0, 1.0, 0.0]),
        (sphere, [slant, 0.0], slant, [0.0, 1.0, 0.0]),
        (cone, [0.4, 0.0], 0.6, [0.0, 1.0, 0.0]),
        (cylinder, [0.5, -slant], slant, [0.0, 0.0, -1.0]),
    ] {
        let scene = json!({ "obstacles": [solid], "bodies": [{ "position": [3, y, z], "velocity": [-1, 0, 0] }] });
        let end = run(with_solver(scene, "velocity-verlet", 0.07), 4.2);
        close(end.bodies[0].velocity, velocity, 1e-6);
        close(end.bodies[0].position, [0, 1, 2].map(|axis| [x, y, z][axis] + velocity[axis] * (1.2 + x)), 1e-6);
    }
}

#[test]
fn a_ball_comes_to_rest_on_a_flat_top_as_on_a_floor() {
    let dropped = |obstacle: Value| {
        let scene = json!({
            "gravity": [0, -G, 0], "contact": { "restitution": 0.4 },
            "obstacles": [obstacle], "bodies": [{ "radius": 0.2, "position": [0.3, 2, 0.1] }],
        });
        run(scene, 4.0)
    };
    for (solid, top) in [(solids()[0].0.clone(), 0.5), (solids()[3].0.clone(), 1.0)] {
        let end = dropped(solid);
        let on_floor = dropped(json!({ "type": "plane", "point": [0, top, 0] }));
        close(end.bodies[0].position, [0.3, top + 0.2, 0.1], 1e-6);
        near(end.ledger.dissipated.impacts, on_floor.ledger.dissipated.impacts, 1e-9);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn nothing_gets_into_a_solid_or_through_it(which in 0..4_usize, seed in 0..1000_u64, speed in 0.0..3.0_f64) {
        let (solid, outside) = solids()[which].clone();
        let speed = 10_f64.powf(speed);
        // Every point is aimed at the solid's middle, and the fastest would cross it in a fraction of a step.
        let hail = json!({
            "type": "emitter", "id": "hail", "timing": "bursts", "count": 20, "speed": speed, "lifetime": 100,
            "position": [0.02, 3, 0.01], "direction": [0, -1, 0], "spread": 0.1,
        });
        let scene = json!({ "seed": seed, "obstacles": [solid], "groups": [hail] });
        let run = history(with_solver(scene, "velocity-verlet", 0.1), 40);
        prop_assert!(run.iter().flat_map(|moment| &moment.bodies).all(|stone| outside(stone.position) > -1e-9));
        prop_assert!(run[40].bodies.iter().all(|stone| stone.velocity[1] > -0.9 * speed));
        near(run[40].energy.kinetic / (10.0 * speed * speed), 1.0, 1e-9);
    }
}
