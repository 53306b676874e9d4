//! Tracers, which follow a fluid and do not act on it.

use crate::support::*;
use kinelab::{BodyState, Snapshot};
use serde_json::{Value, json};

fn followed(fluid: Value, count: usize) -> Value {
    json!({ "solver": { "dt": 0.02 }, "groups": [fluid, { "type": "tracers", "id": "simple", "follows": "water", "count": count }] })
}

fn block() -> Value {
    json!({ "type": "fluid", "id": "water", "region": { "min": [-0.5, -0.3, -0.5], "max": [0.5, 0.3, 0.5] }, "spacing": 0.1, "stiffness": 100 })
}

fn tracers(snapshot: &Snapshot) -> impl Iterator<Item = &BodyState> + Clone {
    snapshot.bodies.iter().filter(|body| body.id.starts_with("simple"))
}

#[test]
fn tracers_follow_a_rigid_rotation_of_the_sph_particles() {
    // A centripetal acceleration of ω²·r keeps each SPH particle on its circle.
    let mut scene = followed(block(), 500);
    scene["groups"][0]["angular_velocity"] = json!([0, 2, 0]);
    scene["forces"] = json!([{ "type": "formula", "force": ["-4 * m * x", "0", "-4 * m * z"] }]);
    let run = history(scene, 50);
    let (sine, cosine) = 2.0_f64.sin_cos();
    let inner = tracers(&run[0]).zip(tracers(&run[50])).filter(|(start, _)| distance(start.position, [0.0; 3]) < 0.25);
    assert!(inner.clone().count() > 30);
    for (BodyState { position: [x, y, z], .. }, end) in inner {
        close(end.position, [x * cosine + z * sine, *y, z * cosine - x * sine], 0.01);
    }
}

#[test]
fn tracers_change_nothing_and_stay_out_of_obstacles() {
    let [with, without] = [2000, 0].map(|count| {
        let mut scene = followed(block(), count);
        scene["gravity"] = json!([0, -G, 0]);
        scene["forces"] = json!([{ "type": "turbulence", "speed": 1, "size": 1, "waves": 3, "acts_on": ["simple"] }]);
        scene["obstacles"] = json!([
            { "type": "container", "min": [-0.5, -0.3, -0.5], "max": [1.5, 1, 0.5] },
            { "type": "sphere", "center": [0.8, -0.2, 0], "radius": 0.2 },
            { "type": "triangle", "vertices": [[1.2, -9, -9], [1.2, -9, 9], [1.2, 9, 0]] },
        ]);
        run(scene, 0.7)
    });
    assert_eq!((with.energy, &with.bodies[..600]), (without.energy, &without.bodies[..]));
    for position @ [x, y, z] in tracers(&with).map(|body| body.position) {
        assert!(
            x > -0.5 && x < 1.2 && y > -0.3 && z.abs() < 0.5 && distance(position, [0.8, -0.2, 0.0]) > 0.2,
            "{position:?}"
        );
    }
    assert!(tracers(&with).filter(|body| body.position[0] > 0.6).count() > 300);
}

#[test]
fn tracers_start_on_the_fluids_side_of_a_wall_that_cuts_its_cells() {
    let mut scene = followed(block(), 5000);
    scene["obstacles"] = json!([{ "type": "plane", "point": [0.07, 0, 0], "normal": [1, 1, 1] }]);
    let start = run(scene, 0.0);
    assert_eq!(tracers(&start).count(), 5000);
    for position @ [x, y, z] in tracers(&start).map(|body| body.position) {
        assert!(x + y + z > 0.07, "{position:?}");
    }
}

#[test]
fn tracers_with_no_sph_neighbour_fall_freely() {
    let mut scene = followed(block(), 20);
    scene["gravity"] = json!([0, -G, 0]);
    scene["groups"][0]["drains"] = json!([{ "min": [-9, -9, -9], "max": [9, 9, 9] }]);
    let run = history(scene, 25);
    assert_eq!(run[25].points, 20);
    tracers(&run[0])
        .zip(tracers(&run[25]))
        .for_each(|(start, end)| near(start.position[1] - end.position[1], G / 8.0, 1e-9));
}

#[test]
fn tracers_that_are_left_behind_are_put_back() {
    let mut scene = followed(block(), 200);
    scene["forces"] = json!([{ "type": "wind", "velocity": [5, 0, 0], "acts_on": ["simple"] }]);
    scene["solver"]["dt"] = 0.05.into();
    // Each tracer is blown out of the fluid within about 0.1 s, and waits a second on average to be put back.
    assert!(tracers(&run(scene, 3.0)).filter(|body| body.position[0] < 1.0).count() > 10);
}
