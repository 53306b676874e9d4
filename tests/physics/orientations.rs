//! An orientation given by an axis and an angle.

use crate::support::*;
use kinelab::Scene;
use serde_json::{Value, json};

fn warnings(orientation: Value) -> Vec<String> {
    let scene = json!({ "version": 1, "obstacles": [{ "type": "box", "orientation": orientation }] });
    Scene::parse(scene.to_string(), "").unwrap().warnings().iter().map(ToString::to_string).collect()
}

#[test]
fn a_turn_is_the_quaternion_of_half_its_angle() {
    let scene = json!({ "bodies": [{ "id": "a", "radius": 1, "orientation": { "axis": [0, 3, 4], "angle": "20°" } }] });
    let (sine, cosine) = 10_f64.to_radians().sin_cos();
    close(body(&run(scene, 0.0), "a").orientation, [0.0, 0.6 * sine, 0.8 * sine, cosine], 1e-15);
}

#[test]
fn a_box_or_a_mesh_tilted_by_20_degrees_deflects_a_ball_by_40() {
    let square = json!([[-2, 0, -2], [2, 0, -2], [2, 0, 3], [-2, 0, 3]]);
    for mut obstacle in [
        json!({ "type": "box", "size": [4, 0.1, 4] }),
        json!({ "type": "mesh", "vertices": square, "faces": [[0, 1, 2], [0, 2, 3]] }),
    ] {
        obstacle["orientation"] = json!({ "angle": "20°" });
        let ball = json!({ "id": "ball", "radius": 0.1, "position": [0, 1, 0], "velocity": [0, -1, 0] });
        let end = run(json!({ "bodies": [ball], "obstacles": [obstacle] }), 2.0);
        let (sine, cosine) = 40_f64.to_radians().sin_cos();
        close(body(&end, "ball").velocity, [-sine, cosine, 0.0], 1e-9);
    }
}

#[test]
fn an_axis_of_zero_is_refused_wherever_it_is() {
    let orientation = json!({ "axis": [0, 0, 0], "angle": 1 });
    for (list, mut item) in [
        ("bodies", json!({})),
        ("obstacles", json!({ "type": "box" })),
        ("decorations", json!({ "type": "sphere" })),
        ("decorations", json!({ "type": "mesh" })),
    ] {
        item["orientation"] = orientation.clone();
        let scene = Scene::parse(json!({ "version": 1, list: [item] }).to_string(), "");
        let error = scene.and_then(|scene| kinelab::World::new(&scene)).unwrap_err().to_string();
        assert!(error.contains(&format!("{list}.0.orientation.axis: an axis cannot be zero")), "{error}");
    }
}

#[test]
fn an_angle_in_a_quaternion_or_without_its_degree_sign_gets_a_warning() {
    assert!(warnings(json!([0, 0, "20°", 1]))[0].contains("none of them is an angle"));
    assert!(warnings(json!({ "angle": 20 }))[0].contains("\"20°\""));
    for sound in [json!([0, 0, "sin(10°)", "cos(10°)"]), json!({ "angle": "400°" }), json!({ "angle": 3 })] {
        assert_eq!(warnings(sound), [""; 0]);
    }
}
