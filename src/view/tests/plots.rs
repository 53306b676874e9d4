use crate::Scene;
use crate::World;
use crate::analysis::tests::{gallery, scene};
use crate::sim::quantity::{Quantity, paths};
use crate::timeline::Lab;
use crate::view::labels;
use serde_json::{Value, json};

/// Every quantity that a scene offers, after each has been accepted in a plot.
fn offered(scene: &Scene) -> (World, Vec<Quantity>) {
    let mut world = World::new(scene).unwrap();
    let paths = paths(world.model());
    for some in paths.chunks(8) {
        world.set("plots", json!([{ "x": some[0], "y": some }])).unwrap();
    }
    let quantities = paths.iter().map(|path| Quantity::parse(path, world.model()).unwrap()).collect();
    (world, quantities)
}

#[test]
fn every_quantity_that_a_gallery_scene_offers_can_be_plotted() {
    let list = std::fs::read_to_string("scenes/topics.txt").unwrap();
    let names: Vec<&str> = list.lines().filter(|line| line.starts_with(char::is_lowercase)).collect();
    assert!(names.contains(&"spring"));
    for name in names {
        let (_, quantities) = offered(&gallery(name));
        assert!(quantities.iter().any(|quantity| quantity.member().is_some()), "{name}");
    }
}

#[test]
fn body_with_any_id_or_none_is_offered_under_a_path_that_reads_that_body() {
    let ids = json!([null, "0", "my ball", "a-b", "a.b", "a", "speed", "momentum", "energy", "bodies.a", "θ/2 ", null]);
    let body = |(index, id): (usize, &Value)| json!({ "id": id, "position": [index, 0, 0], "velocity": [0, index, 0] });
    let bodies: Value = ids.as_array().unwrap().iter().enumerate().map(body).collect();
    let (world, quantities) = offered(&scene(json!({ "bodies": bodies })));
    for member in 0..12 {
        let of_member = quantities.iter().filter(|quantity| quantity.member() == Some(member));
        let values = of_member.map(|quantity| world.measure(quantity)).collect::<Vec<_>>();
        let place = member as f64;
        assert_eq!(
            values,
            [place, 0.0, 0.0, 0.0, place, 0.0, place, 0.5 * place * place, 0.0, 0.0, 0.0],
            "{}",
            ids[member]
        );
    }
    let formula = Quantity::parse("2 * bodies.11.x", world.model()).unwrap();
    assert_eq!(world.measure(&formula), 22.0);
}

#[test]
fn measurement_that_a_parameter_hides_is_offered_by_its_long_path() {
    let (_, quantities) = offered(&scene(json!({
        "parameters": [{ "id": "range", "value": 3 }], "bodies": [{}], "measurements": [{ "id": "range", "value": "t" }],
    })));
    assert_eq!(quantities[0].path, "measurements.range");
}

#[test]
fn plot_with_no_title_names_its_bodies() {
    let world = World::new(&scene(json!({ "bodies": [{ "id": "left" }, { "id": "right" }, {}] }))).unwrap();
    let spec = &world.scene().spec;
    let model = world.model();
    for (paths, title, lines) in [
        (vec!["left.vx"], "Velocity x of left", vec!["Velocity x"]),
        (vec!["bodies.2.speed"], "Speed of body 2", vec!["Speed"]),
        (vec!["left.x", "right.x"], "Position x of left, right", vec!["left", "right"]),
        (vec!["left.x", "left.y"], "Position x, Position y of left", vec!["Position x", "Position y"]),
        (
            vec!["left.x", "left.y", "right.speed"],
            "Position x of left, Position y of left, Speed of right",
            vec!["Position x of left", "Position y of left", "right"],
        ),
        (vec!["energy.kinetic"], "Kinetic", vec!["Kinetic"]),
    ] {
        let quantities: Vec<Quantity> = paths.iter().map(|path| Quantity::parse(path, model).unwrap()).collect();
        assert_eq!(labels::title(&quantities, spec, model), title);
        let keys = labels::line_keys(&quantities, spec, model);
        assert_eq!(keys.iter().map(|(label, _)| label).collect::<Vec<_>>(), lines);
    }
}

#[test]
fn plot_of_a_seldom_sampled_scene_ends_at_the_present() {
    let mut lab = Lab::new(&gallery("cloth")).unwrap();
    for step in 1..=3 {
        lab.set_goal_step(step);
        lab.advance(false, || false);
        let recorder = &lab.main_run.recorder;
        let world = lab.world();
        let rows = recorder.plotted_rows(world, lab.time(), false);
        let last = rows.chunks(recorder.quantities.len()).next_back().unwrap();
        assert_eq!(last[..3], [step as f64, world.time(), world.ledger().0.kinetic]);
    }
}
