//! Scenes as people write and save them, and the messages that their mistakes get.

use kinelab::{Bodies, Scene, Snapshot, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const JSON: &str = r#"{
  "version": 1,
  "title": "Café",
  "gravity": [0, -9.5, 0],
  "bodies": [
    { "id": "hook", "fixed": true },
    { "id": "bob", "mass": 0.5, "radius": 0.1, "position": [0.3, -1, 0] }
  ],
  "springs": [{ "between": ["hook", "bob"], "stiffness": 40, "rest_length": 0.8 }],
  "obstacles": [{ "type": "container", "min": [-2, -2, -2], "max": [2, 2, 2] }],
  "forces": [{ "type": "drag", "linear": 0.1, "acts_on": ["bob"] }],
  "groups": [{ "type": "scatter", "id": "dust", "count": 3, "region": { "min": [0, 0, 0], "max": [1, 1, 1] } }],
  "controls": [{ "path": "bodies.bob.mass", "min": 0.1, "max": 2 }],
  "plots": [{ "y": ["bodies.bob.position.y"] }]
}"#;
const COURSE: &str = include_str!("fixtures/ramp.scene");

fn open(contents: impl AsRef<[u8]>) -> Result<World, String> {
    Scene::parse(contents, "week3").and_then(|scene| World::new(&scene)).map_err(|error| error.to_string())
}

fn after(seconds: f64, contents: impl AsRef<[u8]>) -> Snapshot {
    let mut world = open(contents).unwrap();
    world.run_until(seconds).unwrap();
    world.snapshot(Bodies::All)
}

/// Asserts that `text`, with `from` replaced by `to`, is refused with a message that has all the `words`.
#[track_caller]
fn refuses(text: &str, from: &str, to: &str, words: &[&str]) {
    assert!(text.contains(from), "{from}");
    let message = open(text.replacen(from, to, 1)).err().unwrap_or_else(|| panic!("{to} was accepted"));
    assert!(message.starts_with("week3") && words.iter().all(|word| message.contains(word)), "{to}: {message}");
}

#[test]
fn mistakes_in_json_name_the_line_the_path_and_the_fix() {
    refuses(JSON, "stiffness", "stifness", &["line 9", "springs.0.stifness", "Did you mean \"stiffness\"?"]);
    refuses(JSON, "\"stiffness\": 40, ", "", &["line 9", "springs.0", "\"stiffness\" is missing"]);
    refuses(JSON, "\"bob\"], \"s", "\"bbo\"], \"s", &["line 9", "springs.0.between.1", "Did you mean \"bob\"?"]);
    refuses(JSON, "\"bob\"], \"s", "\"dust/3\"], \"s", &["has 3 points"]);
    refuses(JSON, "\"bob\"], \"s", "\"dust\"], \"s", &["is a group", "dust/0"]);
    refuses(JSON, "\"bob\"], \"s", "\"hook\"], \"s", &["two different bodies"]);
    refuses(JSON, "0.5", "0", &["line 7", "bodies.1.mass", "greater than 0"]);
    refuses(JSON, "0.5", "1e999", &["line 7", "too large"]);
    refuses(JSON, "0.5", "NaN", &["line 7", "must be finite"]);
    refuses(JSON, "0.5", "0,5", &["line 7", "decimal"]);
    refuses(JSON, "0.5", "\"1,500\"", &["could mean 1.500 or 1500"]);
    refuses(JSON, "0.5,", "0.5", &["line 7", "comma"]);
    refuses(JSON, "0.5,", "0.5, \"mass\": 2,", &["line 7", "twice"]);
    refuses(JSON, "\"Café\"", "“Café”", &["line 3", "curly"]);
    refuses(JSON, "[0.3, -1, 0]", "[0.3, -1]", &["bodies.1.position", "a list of 3"]);
    refuses(JSON, "container", "containr", &["line 10", "Did you mean \"container\"?"]);
    refuses(JSON, "[2, 2, 2]", "[2, -3, 2]", &["line 10", "along y"]);
    refuses(JSON, "[\"bob\"]", "[\"dusk\"]", &["line 11", "Did you mean \"dust\"?"]);
    refuses(JSON, "\"dust\"", "\"bob\"", &["line 12", "already used by bodies.1"]);
    refuses(JSON, "\"count\": 3", "\"count\": 1e12", &["groups.0.count", "at most 4200000"]);
    refuses(JSON, "\"count\": 3", "\"count\": 50, \"radius\": 0.4", &["groups.0.count", "cannot start apart"]);
    refuses(JSON, "bob.mass", "bob.mas", &["line 13", "controls.0.path", "Did you mean \"mass\"?"]);
    refuses(JSON, "position.y", "position", &["line 14", "add .x, .y or .z"]);
    refuses(JSON, "\"version\": 1", "\"version\": 2, \"lasers\": 1", &["line 2", "newer Kinelab"]);
    refuses(JSON, "[0, -9.5, 0]", &"[".repeat(100_000), &["line 4"]);
    refuses(
        &JSON.replace("\"fixed\": true", "\"integrator\": \"euler\""),
        "40",
        "40",
        &["couples", "(euler)", "(velocity-verlet)"],
    );
    refuses(
        &JSON.replace("\"title\"", "\"solver\": { \"precision\": \"f32\" }, \"title\""),
        "0.3",
        "1e40",
        &["bodies.1", "f32"],
    );
}

#[test]
fn mistakes_in_a_course_file_name_the_line_and_the_element() {
    refuses(COURSE, "<mass v=\"2\"/>", "<mass v=\"two\"/>", &["line 12", "<mass>", "two"]);
    refuses(COURSE, "<mass v=\"2\"/>", "<mass v=\"-2\"/>", &["line 9", "<mass>", "greater than 0"]);
    refuses(COURSE, "v=\"0.1\"", "v=\"1.5\"", &["line 7", "<collision_damping>", "at most 1"]);
    refuses(COURSE, "<radius v=\".5\"/>", "", &["line 9", "<radius> is missing"]);
    refuses(COURSE, "<vertex name=\"c\"/>", "<vertex name=\"d\"/>", &["line 22", "no vertex"]);
    refuses(COURSE, "<body2 i=\"7\"/>", "<body2 i=\"8\"/>", &["line 26", "id 8"]);
    refuses(COURSE, "</sphere>", "</spher>", &["line 13", "not valid XML"]);
    refuses(COURSE, "<gravity x", "<gravity x\u{1b}", &["line 6", "not '\u{fffd}'"]);
    refuses(COURSE, "<gravity", &("<a>".repeat(100_000) + "<gravity"), &["not valid XML"]);
    refuses(COURSE, "<scene>", "<!DOCTYPE scene [<!ENTITY g \"9.8\">]><scene>", &["entities are not read"]);
}

#[test]
fn files_as_people_save_them_give_the_same_run() {
    for text in [JSON, COURSE] {
        let expected = after(0.5, text);
        let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
            format!("{mark}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
        };
        let latin: Vec<u8> = text.chars().map(|c| c as u8).collect();
        let encodings = [utf16("\u{feff}", u16::to_le_bytes), utf16("\u{feff}", u16::to_be_bytes), latin];
        let spellings = [
            format!("\u{feff}{text}"),
            format!("\n\n{text}\u{1a}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
        ];
        for contents in encodings.into_iter().chain(spellings.map(String::into_bytes)) {
            assert_eq!(after(0.5, contents), expected);
        }
    }
    let spellings = [
        ("\"mass\": 0.5", "/* kg */ mass: \"0,5\""),
        ("rest_length", "restLength"),
        ("0.8 }", ".8, // slack\n},"),
        ("\"drag\"", "'Drag'"),
    ];
    for (from, to) in spellings {
        assert_eq!(after(0.5, JSON.replace(from, to)), after(0.5, JSON), "{to}");
    }
}

#[test]
fn encodings_keep_their_letters_and_an_unknown_one_is_refused() {
    let text = r#"{ "version": 1, "title": "Größe – 5 €" }"#;
    let windows = b"{ \"version\": 1, \"title\": \"Gr\xf6\xdfe \x96 5 \x80\" }".to_vec();
    let wide = |mark: &str| format!("{mark}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>();
    for contents in [text.into(), windows, wide("\u{feff}")] {
        assert!(Scene::parse(contents, "").unwrap().to_json().contains("Größe – 5 €"));
    }
    let utf32 = format!("\u{feff}{text}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for contents in [wide(""), utf32] {
        assert!(open(contents).unwrap_err().contains("Save it as UTF-8"));
    }
}

#[test]
fn course_file_may_have_a_doctype_and_any_depth_of_unknown_elements() {
    let deep = format!("<scene>{}{}", "<a>".repeat(200_000), "</a>".repeat(200_000));
    for start in [
        "<!DOCTYPE scene>\n<scene>",
        "<!DOCTYPE scene SYSTEM \"scene.dtd\"><scene>",
        "<!DOCTYPE scene [<!ELEMENT scene ANY>]><scene>",
        &deep,
    ] {
        assert_eq!(after(0.5, COURSE.replacen("<scene>", start, 1)), after(0.5, COURSE));
    }
}

#[test]
fn course_file_means_what_its_format_says() {
    let scene = Scene::parse(COURSE, "ramp.scene").unwrap();
    let document: serde_json::Value = serde_json::from_str(&scene.to_json()).unwrap();
    let numbers = |value: &serde_json::Value| -> Vec<f64> { serde_json::from_value(value.clone()).unwrap() };
    let near = |value, expected: &[f64]| {
        assert!(numbers(value).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{value}")
    };
    // The corner (1, 0, 0) is scaled by 2, turned a quarter about y, and moved down by 1.
    near(&document["obstacles"][0]["vertices"][0], &[0.0, -1.0, -2.0]);
    // The spring's end is measured from that first vertex, and comes after the spheres.
    near(&document["bodies"][2]["position"], &[0.0, 4.0, -2.0]);
    // Both spheres have the id 1, and the spring means the last. The position in its <body> overrides the sphere's own.
    near(&document["bodies"][1]["position"], &[3.0, 2.0, 0.0]);
    assert_eq!(document["materials"][0]["texture"], "../images/stripes.png");
    assert_eq!(
        (document["decorations"][0]["type"].as_str(), &document["obstacles"][1]["two_sided"]),
        (Some("sphere"), &true.into())
    );

    let warnings: Vec<String> = scene.warnings().iter().map(ToString::to_string).collect();
    assert!(warnings.len() == 2 && warnings[0].contains("<fog>") && warnings[1].contains("teapot.obj"), "{warnings:?}");
    assert_eq!(after(1.0, scene.to_json()), after(1.0, COURSE));
}

#[test]
fn body_that_starts_outside_its_container_gets_a_warning() {
    let warnings = Scene::parse(JSON.replace("0.3, -1", "5, -1"), "").unwrap().warnings();
    assert_eq!(
        warnings[0].to_string(),
        "line 7: bodies.1.position: this starts 3.1 m into the solid side of obstacles.0, and is pushed out."
    );
}

#[test]
fn failed_set_changes_nothing() {
    let mut scene = Scene::parse(JSON, "").unwrap();
    let before = scene.to_json();
    for (path, value) in [
        ("bodies.bob.mass", "-1"),
        ("bodies.9.mass", "1"),
        ("gravity.w", "1"),
        ("solver.dt.x", "1"),
        ("", "1"),
        ("bodies.0", "null"),
    ] {
        assert!(scene.set(path, value).is_err(), "{path}");
    }
    assert_eq!(scene.to_json(), before);
    scene.set("bodies.hook.velocity.z", "2").unwrap();
    assert!(scene.to_json().contains("\"velocity\": [0, 0, 2]"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damaged_scene_panics(is_course: bool, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[-0-9e.,\"<>\\[\\]{}/é]{0,3}|1e49|1e-49|null"), 1..4)) {
        let mut characters: Vec<char> = if is_course { COURSE } else { JSON }.chars().collect();
        for (place, removed, inserted) in edits {
            // A damaged number often still parses, so the damage is done to the digits.
            let digits: Vec<usize> = (0..characters.len() - 4).filter(|&at| characters[at].is_ascii_digit()).collect();
            let start = *place.get(&digits);
            characters.splice(start..start + removed, inserted.chars());
        }
        match open(characters.into_iter().collect::<String>()) {
            Ok(mut world) => {
                _ = (0..3).try_for_each(|_| world.step());
                prop_assert!(world.snapshot(Bodies::None).energy.total.is_finite());
            }
            Err(message) => prop_assert!(message.starts_with("week3, line "), "{message}"),
        }
    }
}
