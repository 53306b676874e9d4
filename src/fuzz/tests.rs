use super::inventor::Inventor;
use super::{advance, analyse, feed, is_clear, is_small, travel};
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

fn grow(scene: &mut Scene, inventor: &mut Inventor, changes: &[(String, Value)]) {
    let grown = scene.with_all(changes).inspect_err(|error| is_clear(&error.to_string())).ok().filter(is_small);
    if let Some(grown) = grown.filter(|grown| Lab::new(grown).inspect_err(|error| is_clear(&error.to_string())).is_ok())
    {
        (inventor.document, *scene) = (grown.document().clone(), grown);
    }
}

/// Grows a scene by whatever additions it accepts. It then runs, is changed while it runs, and is rewound.
fn try_out(inventor: &mut Inventor) {
    let mut scene = Scene::parse("{ version: 1 }", "").unwrap();
    for turn in 0..40 {
        let changes =
            if turn == 20 && inventor.chance(0.2) { inventor.combination() } else { vec![inventor.addition()] };
        grow(&mut scene, inventor, &changes);
    }
    travel(&scene).unwrap();
    let mut viewer = Viewer::new(&scene, [300.0, 200.0]).unwrap();
    for round in 1..=4 {
        advance(&mut viewer.lab, 3 * round);
        handle(&mut viewer, inventor);
        let Some((path, value)) = inventor.amendment() else { continue };
        if viewer.lab.world().scene().with(&path, value.clone()).is_ok_and(|changed| is_small(&changed)) {
            _ = viewer.set(&path, value, false).inspect_err(|error| is_clear(&error.to_string()));
        }
    }
    analyse(&viewer.lab);
    viewer.lab.seek(0.0);
    advance(&mut viewer.lab, 2);
    let scene = viewer.lab.world().scene();
    for path in leaves(scene.worked_out()) {
        _ = controls::describe(&Control::read(&json!({ "path": path[1..] })), scene, &viewer.opened);
    }
}

/// The path of each single value, with a dot before it.
fn leaves(value: &Value) -> Vec<String> {
    let within = |name: String, inner: &Value| leaves(inner).into_iter().map(move |rest| format!(".{name}{rest}"));
    match value {
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, item)| within(at.to_string(), item)).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, inner)| within(key.clone(), inner)).collect(),
        _ => vec![String::new()],
    }
}

/// What a reader does with the pointer, and what the page then reads and draws.
fn handle(viewer: &mut Viewer, inventor: &mut Inventor) {
    viewer.release();
    viewer.design = inventor.chance(0.3).then(Default::default);
    if inventor.chance(0.5) && viewer.press([150.0, 100.0], 200.0) {
        viewer.drag([170.0, 80.0]);
    }
    if inventor.chance(0.2) {
        viewer.cut([[0.0, 90.0], [300.0, 110.0]]);
        _ = viewer.promote([150.0, 100.0], 200.0);
    }
    viewer.select_next(if inventor.chance(0.5) { 1 } else { -1 });
    viewer.walk = inventor.chance(0.3).then(|| Walk::new(&viewer.lab, viewer.selected_slot(), 1.0)).flatten();
    let world = viewer.lab.world();
    viewer.force_arrows();
    crate::timeline::recorder::to_csv(&viewer.lab);
    (0..world.scene().spec.histograms.len()).for_each(|index| _ = world.histogram(index));
    #[cfg(feature = "render")]
    for pane in 0..viewer.panes() {
        use crate::view::draw::builder::{Settings, set};
        let settings = Settings { dark: false, shadows: true, pixel_ratio: 1.0, textures: &Default::default() };
        set(&mut Default::default(), viewer, &settings, pane);
    }
}

/// `KINELAB_SEEDS=1000..9000` tries others.
#[test]
fn random_scenes_of_every_feature_run_to_finite_results_or_say_why_not() {
    let seeds = std::env::var("KINELAB_SEEDS").unwrap_or("0..80".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (mut used, mut failed) = (BTreeSet::new(), Vec::new());
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut inventor = Inventor::new(seed);
        if catch_unwind(AssertUnwindSafe(|| try_out(&mut inventor))).is_err() {
            eprintln!("seed {seed}: {}", inventor.document);
            failed.push(seed);
        }
        for (key, value) in inventor.document.as_object().unwrap() {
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
        let (mut random, mut accepted) = (Random::new(1, target), 0);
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
