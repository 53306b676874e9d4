use super::inventor::Inventor;
use super::{advance, feed, is_clear, is_small, travel};
use crate::lab::Lab;
use crate::math::Random;
use crate::param::Kind;
use crate::scene::{Scene, format::SceneSpec};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Grows a scene by whatever additions it accepts. It then runs, is changed while it runs, and is rewound.
fn try_out(inventor: &mut Inventor) {
    let mut scene = Scene::parse("{ version: 1 }", "").unwrap();
    let mut lab = Lab::new(&scene).unwrap();
    for _ in 0..40 {
        let (key, value) = inventor.addition();
        let grown = scene.with(&key, value).inspect_err(|error| is_clear(&error.to_string())).ok().filter(is_small);
        let Some(grown) = grown else { continue };
        inventor.document = grown.document().clone();
        match Lab::new(&grown) {
            Ok(new) => (scene, lab) = (grown, new),
            Err(error) => is_clear(&error.to_string()),
        }
        inventor.document = scene.document().clone();
    }
    travel(&scene).unwrap();
    for round in 1..=4 {
        advance(&mut lab, 3 * round);
        let Some((path, value)) = inventor.amendment() else { continue };
        if lab.world().scene().with(&path, value.clone()).is_ok_and(|changed| is_small(&changed)) {
            _ = lab.set(&path, value).inspect_err(|error| is_clear(&error.to_string()));
        }
    }
    lab.seek(0.0);
    advance(&mut lab, 2);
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
