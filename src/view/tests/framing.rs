use crate::analysis::tests::scene;
use crate::view::framing::Framing;
use crate::world::World;
use serde_json::{Value, json};

fn framing(document: Value) -> Framing {
    Framing::of(&World::new(&scene(document)).unwrap())
}

#[test]
fn frame_holds_the_first_four_seconds_however_long_the_automatic_steps_are() {
    let thrown = framing(json!({ "gravity": [0, -10, 0], "bodies": [{ "velocity": [1, 20, 0] }] }));
    assert!((thrown.bounds.max.y - 20.0).abs() < 0.01 && (thrown.bounds.max.x - 4.0).abs() < 0.02);
}

#[test]
fn look_ahead_takes_no_step_in_which_spheres_would_pass_more_neighbours_than_it_can_afford() {
    // One step of this gas would spread it over a kilometre.
    let region = json!({ "min": [0, 0, 0], "max": [1, 1, 1] });
    let gas = json!({ "type": "scatter", "id": "gas", "count": 2000, "radius": 0.001, "speed": 500, "region": region });
    assert!(framing(json!({ "solver": { "dt": 1 }, "groups": [gas] })).diagonal() < 2.0);
}
