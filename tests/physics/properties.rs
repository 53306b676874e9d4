//! Conservation laws and containment, checked on random scenes.

use crate::support::*;
use proptest::prelude::*;
use serde_json::{Value, json};

/// Up to 27 spheres of many sizes and masses, which start apart on a lattice and fly toward its middle.
fn random_spheres(decades_of_mass: f64) -> impl Strategy<Value = Vec<Value>> {
    let sphere =
        (0.05..0.49, -decades_of_mass / 2.0..decades_of_mass / 2.0, prop::array::uniform3(-1.0..1.0_f64), 0.5..30.0);
    prop::collection::vec(sphere, 2..=27).prop_map(|spheres| {
        let body = |(index, (radius, mass, aim, speed)): (usize, (f64, f64, [f64; 3], f64))| {
            let position = [index % 3, index / 3 % 3, index / 9].map(|cell| cell as f64 - 1.0);
            let velocity = [0, 1, 2].map(|axis| speed * (0.3 * aim[axis] - position[axis]));
            json!({ "radius": radius, "mass": 10_f64.powf(mass), "position": position, "velocity": velocity })
        };
        spheres.into_iter().enumerate().map(body).collect()
    })
}

/// The corners of a tetrahedron about the origin. A point x is inside if corner·x > −9 for every corner.
const CORNERS: [[f64; 3]; 4] = [[3.0, 3.0, 3.0], [3.0, -3.0, -3.0], [-3.0, 3.0, -3.0], [-3.0, -3.0, 3.0]];

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn collisions_conserve_both_momenta_and_account_for_all_energy(
        (bodies, restitution) in prop_oneof![(random_spheres(4.0), Just(1.0)), (random_spheres(1.0), 0.6..1.0)],
    ) {
        let run = history(json!({ "contact": { "restitution": restitution }, "solver": { "dt": 0.02 }, "bodies": bodies }), 50);
        let start = &run[0];
        let end = &run[50];
        let scale = 1e-9 * start.energy.total;
        close(end.momentum, start.momentum, scale);
        close(end.angular_momentum, start.angular_momentum, scale);
        near(end.energy.error, 0.0, scale);
        prop_assert!(restitution < 1.0 || end.energy.dissipated == 0.0);
    }

    /// A light, inelastic sphere between heavy ones undergoes inelastic collapse, and is then solved as resting
    /// contact.
    #[test]
    fn islands_that_collapse_keep_their_momentum_and_never_gain_energy(bodies in random_spheres(4.0), restitution in 0.0..0.6) {
        let run = history(json!({ "contact": { "restitution": restitution }, "solver": { "dt": 0.02 }, "bodies": bodies }), 50);
        let scale = 1e-9 * run[0].energy.total;
        close(run[50].momentum, run[0].momentum, scale);
        prop_assert!(run.windows(2).all(|pair| pair[1].energy.total <= pair[0].energy.total + scale));
    }

    #[test]
    fn elastic_spheres_in_a_box_keep_their_energy_and_never_overlap(bodies in random_spheres(4.0)) {
        let radii: Vec<f64> = bodies.iter().map(|body| body["radius"].as_f64().unwrap()).collect();
        let container = json!({ "type": "container", "min": [-2, -2, -2], "max": [2, 2, 2] });
        for snapshot in history(json!({ "solver": { "dt": 0.02 }, "bodies": bodies, "obstacles": [container] }), 50) {
            near(snapshot.energy.error, 0.0, 1e-9 * snapshot.energy.total);
            for (index, (body, radius)) in snapshot.bodies.iter().zip(&radii).enumerate() {
                prop_assert!(body.position.iter().all(|x| x.abs() <= 2.0 - radius + 1e-9));
                let mut others = snapshot.bodies[..index].iter().zip(&radii);
                prop_assert!(others.all(|(other, other_radius)| distance(body.position, other.position) >= radius + other_radius - 1e-9));
            }
        }
    }

    #[test]
    fn nothing_escapes_a_closed_shell_of_triangles(
        radius in prop_oneof![Just(0.0), 0.001..0.2],
        speed in -1.0..3.5_f64,
        restitution in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0],
        gravity in prop::array::uniform3(-20.0..20.0),
        integrator in 0..INTEGRATORS.len(),
        precision in prop_oneof![Just("f32"), Just("f64")],
    ) {
        let faces = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]].map(|face| json!({ "type": "triangle", "vertices": face.map(|corner| CORNERS[corner]) }));
        let region = json!({ "min": [-0.7, -0.7, -0.7], "max": [0.7, 0.7, 0.7] });
        let scene = json!({
            "gravity": gravity,
            "solver": { "integrator": INTEGRATORS[integrator].0, "dt": 1.0 / 60.0, "precision": precision },
            "contact": { "restitution": restitution },
            "groups": [{ "type": "scatter", "id": "inside", "count": 6, "radius": radius, "speed": 10_f64.powf(speed), "region": region }],
            "obstacles": faces,
        });
        for body in history(scene, 180).iter().flat_map(|snapshot| &snapshot.bodies) {
            let depth = |corner: &[f64; 3]| corner.iter().zip(body.position).map(|(a, b)| a * b).sum::<f64>();
            prop_assert!(CORNERS.iter().all(|corner| depth(corner) >= -9.0 - 1e-9), "{body:?}");
        }
    }
}
