use crate::analysis::tests::{oscillator, scene};
use crate::base::math::Vec3;
use crate::ode::Method;
use crate::timeline::Lab;
use crate::view::walk::Walk;
use crate::{Bodies, World};
use serde_json::json;

#[test]
fn steps_that_are_shown_give_the_trajectory_of_the_built_in_method() {
    let driven_and_damped = json!({
        "gravity": [0, -3, 0],
        "bodies": [{ "id": "pin", "fixed": true }, { "id": "a", "mass": 2, "position": [1, 0, 0.3] }, { "id": "b", "position": [1, -1, 0], "velocity": [0, 0, 1] }],
        "springs": [{ "between": ["pin", "a"], "stiffness": 30, "damping": 0.5 }, { "between": ["a", "b"], "stiffness": 20 }],
        "forces": [{ "type": "drag", "quadratic": 0.1 }, { "type": "formula", "force": ["sin(2 * t)", "vz", "-vy"] }],
    });
    let orbit = json!({
        "bodies": [{ "fixed": true }, { "position": [0.6, 0, 0], "velocity": [0, 1.5, 0] }],
        "forces": [{ "type": "gravitation", "constant": 1, "softening": 0.2 }],
    });
    let bouncing = json!({ "gravity": [0, -9, 0], "bodies": [{ "position": [0, 1, 0] }], "obstacles": [{ "type": "plane", "normal": [0.1, 1, 0] }] });
    for (document, method) in [driven_and_damped, orbit, bouncing]
        .iter()
        .flat_map(|document| Method::ALL.iter().map(move |method| (document, method)))
        // XPBD solves the springs one at a time, which no statements on the whole system can express.
        .filter(|(_, method)| **method != Method::Xpbd)
    {
        let [built_in, typed] = [json!(method.name()), json!({ "steps": method.info().steps })].map(|integrator| {
            let mut document = document.clone();
            document["solver"] = json!({ "integrator": integrator, "dt": 1.0 / 16.0, "tolerance": 1e-12 });
            let mut world = World::new(&scene(document)).unwrap();
            world.run_until(3.0).unwrap();
            world.snapshot(Bodies::All)
        });
        assert_eq!(built_in.steps, typed.steps, "{method:?}");
        for (a, b) in built_in.bodies.iter().zip(&typed.bodies) {
            let gap = (Vec3::from(a.position) - b.position.into()).length()
                + (Vec3::from(a.velocity) - b.velocity.into()).length();
            assert!(gap < 1e-10, "{method:?} on {document}: {gap}");
        }
    }
}

#[test]
fn walk_shows_the_four_stages_of_rk4_and_ends_where_the_step_does() {
    let mut document = oscillator(4.0, 0.0);
    document["solver"] = json!({ "integrator": "rk4", "dt": 0.5 });
    let mut lab = Lab::new(&scene(document)).unwrap();
    let walk = Walk::new(&lab, None, 1.0).unwrap();
    let probes: Vec<[f64; 3]> = walk
        .statements
        .iter()
        .flat_map(|frame| &frame.evaluations)
        .map(|at| [at.state.x.x, at.state.v.x, at.a.x])
        .collect();
    assert_eq!(probes, [[1.0, 0.0, -4.0], [1.0, -1.0, -4.0], [0.75, -1.0, -3.0], [0.5, -1.5, -2.0]]);

    assert!(walk.is_current(&lab) && lab.world().time() == 0.0);
    lab.extend_goal(0.5);
    lab.advance(false, || false);
    assert!((walk.statements[5].states[0].x - lab.world().position(1)).length() < 1e-15 && !walk.is_current(&lab));
}
