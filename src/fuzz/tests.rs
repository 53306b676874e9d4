use super::generator::SceneGenerator;
use super::{advance, analyse, assert_readable, check_round_trips, feed, is_small};
use crate::base::math::Random;
use crate::scene::Scene;
use crate::scene::format::{Control, SceneSpec};
use crate::schema::{Kind, Param};
use crate::timeline::Lab;
use crate::view::controls;
use crate::view::viewer::Viewer;
use crate::view::walk::Walk;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Applies changes to a scene, if the result is valid, small and able to start.
fn grow(scene: &mut Scene, generator: &mut SceneGenerator, changes: &[(String, Value)]) {
    let grown = scene.with_all(changes).inspect_err(|error| assert_readable(&error.to_string())).ok().filter(is_small);
    if let Some(grown) =
        grown.filter(|grown| Lab::new(grown).inspect_err(|error| assert_readable(&error.to_string())).is_ok())
    {
        generator.document = grown.document().clone();
        *scene = grown;
    }
}

/// Grows a scene by random additions. It then runs the scene, changes it while it runs, and rewinds it.
fn try_out(generator: &mut SceneGenerator) {
    let mut scene = Scene::parse("{ version: 1 }", "").unwrap();
    for round in 0..40 {
        let changes =
            if round == 20 && generator.chance(0.2) { generator.combination() } else { vec![generator.addition()] };
        grow(&mut scene, generator, &changes);
    }
    check_round_trips(&scene).unwrap();
    let mut viewer = Viewer::new(&scene, [300.0, 200.0]).unwrap();
    for round in 1..=4 {
        advance(&mut viewer.lab, 3 * round);
        interact(&mut viewer, generator);
        let Some((path, value)) = generator.amendment() else { continue };
        if viewer.lab.world().scene().with(&path, value.clone()).is_ok_and(|changed| is_small(&changed)) {
            _ = viewer.set(&path, value, false).inspect_err(|error| assert_readable(&error.to_string()));
        }
    }
    analyse(&viewer.lab);
    viewer.lab.seek(0.0);
    advance(&mut viewer.lab, 2);
    let scene = viewer.lab.world().scene();
    for path in leaves(scene.evaluated()) {
        _ = controls::describe(&Control::read(&json!({ "path": path[1..] })), scene, &viewer.loaded_scene);
    }
}

/// The path of each scalar in a value, with a leading dot.
fn leaves(value: &Value) -> Vec<String> {
    let within = |name: String, inner: &Value| leaves(inner).into_iter().map(move |rest| format!(".{name}{rest}"));
    match value {
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, item)| within(at.to_string(), item)).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, inner)| within(key.clone(), inner)).collect(),
        _ => vec![String::new()],
    }
}

/// Makes random pointer gestures, and then reads and draws the scene as the page would.
fn interact(viewer: &mut Viewer, generator: &mut SceneGenerator) {
    viewer.release();
    viewer.design = generator.chance(0.3).then(Default::default);
    if generator.chance(0.5) && viewer.press([150.0, 100.0], 200.0) {
        viewer.drag([170.0, 80.0]);
    }
    if generator.chance(0.2) {
        viewer.cut([[0.0, 90.0], [300.0, 110.0]]);
        _ = viewer.promote([150.0, 100.0], 200.0);
    }
    viewer.select_next(if generator.chance(0.5) { 1 } else { -1 });
    viewer.walk = generator.chance(0.3).then(|| Walk::new(&viewer.lab, viewer.selected_slot(), 1.0)).flatten();
    let world = viewer.lab.world();
    viewer.force_arrows();
    crate::timeline::recorder::to_csv(&viewer.lab);
    (0..world.scene().spec.histograms.len()).for_each(|index| _ = world.histogram(index));
    #[cfg(feature = "render")]
    for pane in 0..viewer.pane_count() {
        use crate::view::draw::builder::{DrawSettings, build};
        let settings = DrawSettings { dark: false, shadows: true, pixel_ratio: 1.0, textures: &Default::default() };
        build(&mut Default::default(), viewer, &settings, pane);
    }
}

/// Set `KINELAB_SEEDS=1000..9000` to try other seeds.
#[test]
fn random_scenes_of_every_feature_run_to_finite_results_or_say_why_not() {
    let seeds = std::env::var("KINELAB_SEEDS").unwrap_or("0..80".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut used = BTreeSet::new();
    let mut failed = Vec::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut generator = SceneGenerator::new(seed);
        if catch_unwind(AssertUnwindSafe(|| try_out(&mut generator))).is_err() {
            eprintln!("seed {seed}: {}", generator.document);
            failed.push(seed);
        }
        for (key, value) in generator.document.as_object().unwrap() {
            let types = value.as_array().into_iter().flatten().filter_map(|item| item["type"].as_str());
            used.extend(types.map(|name| format!("{key} {name}")).chain([key.clone()]));
        }
    }
    assert_eq!(failed, [0; 0]);
    let wanted = SceneSpec::RECORD.fields.iter().flat_map(|field| match field.kind {
        Kind::List(Kind::Family(family)) => {
            family.types.iter().map(|(name, _)| format!("{} {name}", field.key)).collect()
        }
        _ => vec![field.key.to_owned()],
    });
    assert_eq!(wanted.filter(|name| !used.contains(name)).collect::<Vec<_>>(), [""; 0], "these were never tried");
}

#[test]
fn damaged_inputs_are_read_or_refused() {
    let pieces =
        ["", "0", "-", "9", ".", "e", ",", "\"", "(", "[", "]", "{", "/", "é", "%", "&", "<", "1e49", "1e-49", "null"];
    let lines = |text: &'static str| text.lines().collect::<Vec<_>>();
    for (target, seeds) in [
        ("scene", vec![super::SAMPLE]),
        ("course", vec![include_str!("../../tests/fixtures/ramp.scene")]),
        ("mesh", vec![include_str!("../../tests/fixtures/chute.obj")]),
        ("link", lines(include_str!("../../fuzz/seeds/link.txt"))),
        ("log", lines(include_str!("../../fuzz/seeds/log.txt"))),
        ("formula", lines(include_str!("../../fuzz/seeds/formula.txt"))),
    ] {
        seeds.iter().for_each(|seed| assert!(feed(target, seed.as_bytes()), "{seed}"));
        let mut random = Random::new(1, target);
        let mut accepted = 0;
        let mut below = |end: usize| random.uniform(0.0, end as f64) as usize;
        for _ in 0..400 {
            let mut input = seeds[below(seeds.len())].as_bytes().to_vec();
            for _ in 0..=below(3) {
                let start = below(input.len());
                input.splice(start..input.len().min(start + below(3)), pieces[below(pieces.len())].bytes());
            }
            let outcome = catch_unwind(|| feed(target, &input));
            accepted += usize::from(outcome.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&input))));
        }
        assert!((1..400).contains(&accepted), "{target}: {accepted}");
    }
}
