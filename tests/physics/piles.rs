//! Large islands of spheres, which the sub-stepped solver takes, and collisions with meshes.

use crate::support::*;
use kinelab::{Bodies, Snapshot};
use proptest::prelude::*;
use serde_json::{Value, json};

fn lattice(id: &str, nodes: [u32; 3], height: f64, mass: f64) -> Value {
    json!({ "type": "lattice", "id": id, "nodes": nodes, "spacing": 1.08, "jitter": 0.035, "center": [0, height, 0], "radius": 0.5, "mass": mass })
}

fn heap(groups: Value, restitution: f64, half_width: f64) -> Value {
    let container =
        json!({ "type": "container", "min": [-half_width, 0, -half_width], "max": [half_width, 99, half_width] });
    json!({
        "gravity": [0, -G, 0], "solver": { "dt": 1.0 / 60.0 }, "contact": { "restitution": restitution, "friction": 0.5 },
        "groups": groups, "obstacles": [container],
    })
}

fn nearest_centres(snapshot: &Snapshot) -> f64 {
    let bodies = snapshot.bodies.iter().enumerate();
    bodies
        .flat_map(|(index, a)| snapshot.bodies[..index].iter().map(|b| distance(a.position, b.position)))
        .fold(9.0, f64::min)
}

#[test]
fn a_deep_pile_comes_to_rest_and_stays_so_whatever_is_on_top() {
    for (restitution, top_mass) in [(0.0, 1.0), (0.6, 1.0), (0.0, 100.0)] {
        let groups = json!([lattice("low", [4, 14, 4], 7.7, 1.0), lattice("high", [4, 4, 4], 17.5, top_mass)]);
        let mut world = world(heap(groups, restitution, 2.45));
        let [settled, later] =
            [12.0, 20.0].map(|time| world.run_until(time).map(|()| world.snapshot(Bodies::All)).unwrap());
        assert!(nearest_centres(&later) > 0.99, "{}", nearest_centres(&later));
        assert!(later.energy.kinetic < 1e-5 * later.energy.dissipated, "{:?}", later.energy);
        near(later.energy.potential / settled.energy.potential, 1.0, 1e-3);
        near(later.energy.error / later.energy.dissipated, 0.0, 0.03);
        assert!(later.ledger.dissipated.friction > 0.1 * later.energy.dissipated);
    }
}

#[test]
fn a_column_of_any_length_supports_a_sphere_a_hundred_times_as_heavy_as_the_rest() {
    for count in [3, 10, 31, 60] {
        let sphere = |index: u32| json!({ "radius": 0.5, "position": [0, 0.5 + f64::from(index), 0], "mass": if index + 1 == count { 100 } else { 1 } });
        let scene = json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0 }, "bodies": (0..count).map(sphere).collect::<Value>(), "obstacles": [floor()] });
        let end = run(scene, 5.0);
        near(end.bodies[count as usize - 1].position[1], f64::from(count) - 0.5, 0.001 * f64::from(count));
        assert!(end.energy.kinetic < 1e-4, "{count}: {:?}", end.energy);
    }
}

#[test]
fn a_large_island_falls_as_one_body_does_and_an_impulse_passes_through_a_long_row() {
    let mut scene = heap(json!([lattice("block", [4, 4, 4], 50.0, 1.0)]), 0.0, 9.0);
    scene["groups"][0]["spacing"] = 1.into();
    scene["groups"][0]["jitter"] = 0.into();
    let end = run(scene, 2.0);
    near(end.bodies[0].position[1], 48.5 - 2.0 * G, 1e-9);

    let ball = |index: i32| json!({ "radius": 0.5, "position": [index - i32::from(index == 0), 0.5, 0], "velocity": [i32::from(index == 0), 0, 0] });
    let end = run(
        json!({ "gravity": [0, -G, 0], "bodies": (0..50).map(ball).collect::<Value>(), "obstacles": [floor()] }),
        2.0,
    );
    for (index, ball) in end.bodies.iter().enumerate() {
        close(ball.velocity, [f64::from(index == 49), 0.0, 0.0], 1e-9);
    }
}

#[test]
fn a_lift_supplies_the_energy_that_a_whole_pile_gains() {
    let mut scene = heap(json!([lattice("pile", [4, 4, 4], 2.2, 1.0)]), 0.0, 2.3);
    scene["obstacles"][0]["motion"] = json!({ "offset": ["0", "2 * sin(pi / 8 * min(max(t - 5, 0), 4))^2", "0"] });
    let end = run(scene, 10.0);
    near(end.ledger.supplied.obstacles / (64.0 * G * 2.0), 1.0, 0.005);
}

#[test]
fn grains_settle_among_boulders_a_hundred_times_their_size_while_one_is_far_away() {
    let grains = json!({ "type": "lattice", "id": "grains", "nodes": [8, 4, 8], "spacing": 0.0105, "jitter": 0.0002, "center": [0, 1.1, 0], "radius": 0.005, "mass": 0.01 });
    let mut scene = with_solver(heap(json!([grains]), 0.0, 0.52), "velocity-verlet", 1.0 / 480.0);
    scene["bodies"] = json!([{ "radius": 0.5, "position": [0, 0.5, 0] }, { "radius": 0.5, "position": [0, 90, 0] }]);
    let end = run(scene, 1.5);
    assert!(end.bodies[2..].iter().all(|grain| distance(grain.position, end.bodies[0].position) > 0.5));
    assert!(end.bodies[2..].iter().all(|grain| grain.position[1] > 0.005 - 1e-9));
    near(end.energy.error / end.energy.dissipated, 0.0, 0.05);
}

#[test]
fn hundreds_of_spheres_at_one_place_or_in_a_wall_are_parted_without_a_launch() {
    let scene = json!({ "contact": { "restitution": 0.5 }, "bodies": vec![json!({ "radius": 0.5 }); 200], "obstacles": [floor()] });
    let end = run(scene, 0.5);
    assert!(end.energy.kinetic == 0.0 && end.bodies.iter().all(|sphere| sphere.position[1] >= 0.5 - 1e-9));
    assert!(end.bodies.iter().any(|sphere| sphere.position[1] > 5.0));
}

/// In a three-dimensional gas, the mean speed is √(8/3π) of the root-mean-square speed, and slow compression conserves
/// E·V^(2/3).
#[test]
fn a_gas_finds_maxwells_speeds_and_heats_adiabatically() {
    let end = run(gallery("gas-and-piston"), 3.0 * std::f64::consts::PI);
    let mean = end.bodies.iter().map(|atom| distance(atom.velocity, [0.0; 3])).sum::<f64>() / 768.0;
    near(mean / (2.0 * end.energy.kinetic / 7.68).sqrt(), (8.0 / 3.0 / std::f64::consts::PI).sqrt(), 0.012);
    near(end.energy.kinetic / (8.64 * (1.474_f64 / 0.774).powf(2.0 / 3.0)), 1.0, 0.04);
    near(end.energy.error, 0.0, 1e-9);
}

/// A cube of side 4 with mixed winding orders, and one triangle with no area.
fn cube() -> Value {
    let vertices: Vec<_> = (0..8).map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -2 } else { 2 })).collect();
    let sides = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let faces: Vec<_> = sides.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [d, c, a]]).chain([[0, 0, 1]]).collect();
    json!({ "type": "mesh", "vertices": vertices, "faces": faces })
}

#[test]
fn a_ball_rolls_over_a_fine_mesh_as_over_a_plane() {
    let vertices: Vec<_> =
        (0..41 * 5).map(|node| [f64::from(node / 5) * 0.1 - 0.5, 0.0, f64::from(node % 5) * 0.1 - 0.2]).collect();
    let faces: Vec<_> =
        (0..40 * 5).filter(|a| a % 5 < 4).flat_map(|a| [[a, a + 1, a + 6], [a, a + 5, a + 6]]).collect();
    let [on_mesh, on_plane] = [json!({ "type": "mesh", "vertices": vertices, "faces": faces }), floor()].map(|floor| {
        let ball = json!({ "radius": 0.3, "position": [0, 0.3, 0], "velocity": [2, 0, 0.03] });
        history(
            json!({
                "gravity": [0, -G, 0], "solver": { "integrator": "velocity-verlet" }, "contact": { "friction": 0.2 },
                "bodies": [ball], "obstacles": [floor],
            }),
            360,
        )
    });
    on_mesh.iter().zip(&on_plane).for_each(|(a, b)| close(a.bodies[0].velocity, b.bodies[0].velocity, 1e-5));
}

#[test]
fn a_mesh_that_cannot_be_used_is_named() {
    let mesh = |keys: Value| json!({ "obstacles": [keys] });
    fails(
        mesh(json!({ "type": "mesh", "vertices": [[0, 0, 0]], "faces": [[0, 0, 0], [0, 0, 1]] })),
        0.0,
        &["obstacles.0.faces.1"],
    );
    fails(
        mesh(json!({ "type": "mesh", "vertices": [[0, 0, 0]], "faces": [[0, 0, 0]] })),
        0.0,
        &["obstacles.0.faces", "area"],
    );
    fails(mesh(json!({ "type": "mesh", "file": "cup.obj" })), 0.0, &["obstacles.0.file", "cup.obj"]);
    fails(mesh(json!({ "type": "tube", "arc": [1, 1] })), 0.0, &["obstacles.0.arc"]);
}

fn materials() -> impl Strategy<Value = Value> {
    let coefficient = |max: f64| prop_oneof![Just(0.0), Just(max), 0.0..max];
    (coefficient(1.0), coefficient(1.5), coefficient(0.2)).prop_map(
        |(e, friction, rolling)| json!({ "restitution": e, "friction": friction, "rolling_resistance": rolling }),
    )
}

fn shaken(count: u32, radius: f64, speed: f64) -> Value {
    let region = json!({ "min": [-1.3, -1.3, -1.3], "max": [1.3, 1.3, 1.3] });
    json!([{ "type": "scatter", "id": "inside", "count": count, "radius": radius, "speed": speed, "region": region }])
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn no_contact_adds_energy(contact in materials(), count in prop_oneof![2..12_u32, 60..100_u32], speed in 0.1..20.0, seed in 0..999) {
        let scene = json!({ "seed": seed, "contact": contact, "groups": shaken(count, 0.25, speed), "obstacles": [cube()] });
        let moments = history(with_solver(scene, "velocity-verlet", 0.01), 100);
        let scale = moments[0].energy.total;
        for pair in moments.windows(2) {
            prop_assert!(pair[1].energy.total <= pair[0].energy.total + 1e-9 * scale, "{:?}", pair[1].energy);
        }
    }

    #[test]
    fn a_heap_never_has_more_energy_than_it_began_with(mut contact in materials(), seed in 0..999) {
        contact["restitution"] = (0.9 * contact["restitution"].as_f64().unwrap()).into();
        let scene = json!({ "seed": seed, "gravity": [3, -G, 1], "contact": contact, "groups": shaken(80, 0.28, 1.0), "obstacles": [cube()] });
        let moments = history(with_solver(scene, "velocity-verlet", 0.01), 200);
        let mut lowest = f64::INFINITY;
        // Removing overlaps lifts the heap a little, and the ledger shows that as error.
        for moment in &moments {
            prop_assert!(moment.energy.total <= moments[0].energy.total + 1e-9 && moment.energy.total < lowest + 0.002 * 80.0 * G);
            lowest = lowest.min(moment.energy.total);
        }
    }

    #[test]
    fn nothing_escapes_a_closed_mesh_even_as_it_tumbles(
        contact in materials(), speed in -1.0..3.5_f64, rate in prop_oneof![Just(0.0), 0.1..20.0_f64], is_single in any::<bool>(),
        (count, radius) in prop_oneof![Just((6, 0.0)), Just((6, 0.01)), Just((50, 0.3))],
    ) {
        let mut mesh = cube();
        mesh["motion"] = (rate > 0.0).then(|| json!({ "angle": format!("{rate} * t") })).into();
        let scene = json!({
            "gravity": [0, -G, 0], "solver": { "dt": 1.0 / 60.0, "precision": if is_single { "f32" } else { "f64" } }, "contact": contact,
            "groups": shaken(count, radius, 10_f64.powf(speed.min(if count > 6 { 2.3 } else { 9.0 }))), "obstacles": [mesh],
        });
        for moment in history(scene, 60) {
            let (sine, cosine) = (rate * moment.time).sin_cos();
            for [x, y, z] in moment.bodies.iter().map(|body| body.position) {
                prop_assert!([x * cosine + y * sine, y * cosine - x * sine, z].iter().all(|at| at.abs() <= 2.0 + 1e-6), "{x} {y} {z} at {}", moment.time);
            }
        }
    }

    #[test]
    fn nothing_escapes_a_drum(contact in materials(), speed in -1.0..3.0_f64, radius in prop_oneof![Just(0.0), 0.01..0.3], rate in 0.0..9.0) {
        let drum = json!({ "type": "tube", "radius": 2.4, "length": 5, "motion": { "angle": format!("{rate} * t") } });
        let ends = json!({ "type": "container", "min": [-9, -9, -2], "max": [9, 9, 2] });
        let scene = json!({ "gravity": [0, -G, 0], "contact": contact, "groups": shaken(5, radius, 10_f64.powf(speed)), "obstacles": [drum, ends] });
        for [x, y, _] in history(with_solver(scene, "velocity-verlet", 1.0 / 60.0), 60).iter().flat_map(|at| &at.bodies).map(|body| body.position) {
            prop_assert!(x.hypot(y) <= 2.4);
        }
    }
}
