//! The manual's links lead somewhere, and its scenes and commands run. The browser tests have those that need a page.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain(["README.md".into()])
}

/// The manual's blocks of code in a language.
fn examples(language: &str) -> Vec<String> {
    let within = |text: String| -> Vec<String> {
        text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
    };
    pages().flat_map(|page| within(fs::read_to_string(page).unwrap())).collect()
}

#[test]
fn every_scene_and_part_of_one_runs() {
    let gas = json!({ "type": "scatter", "id": "gas", "count": 9, "speed": 1, "region": { "min": [0, 0, 0], "max": [0.1, 0.1, 0.1] } });
    assert!(examples("json").len() >= 8);
    for text in examples("json") {
        let example: Value = serde_json::from_str(&text).unwrap();
        let list = if example.get("type").is_some() { "obstacles" } else { "histograms" };
        let scene = example
            .get("version")
            .map_or(json!({ "version": 1, "groups": [gas], list: [example] }), |_| example.clone());
        runs(scene);
    }
}

#[test]
fn every_command_runs() {
    // These are the tests themselves, or are run by install.spec.js and tasks.spec.js in tests/browser.
    let elsewhere = ["cargo xtask", "cargo install", "npm install", "kinelab export"];
    let blocks = examples("sh").concat();
    let commands = blocks.lines().filter(|line| !elsewhere.iter().any(|start| line.starts_with(start)));
    assert!(commands.clone().count() >= 5);
    for line in commands.map(|line| line.split("  #").next().unwrap().trim()) {
        let arguments = line.strip_prefix("kinelab ");
        assert!(!printed(arguments.unwrap_or_else(|| panic!("nothing runs {line}"))).is_empty());
    }
    let links = fs::read_to_string("docs/links.md").unwrap();
    printed(&format!("check {}", links.lines().find(|line| line.starts_with("    https:")).unwrap().trim()));
}

/// The code in each cell of each row of the table that starts with some words.
fn table(page: &str, start: &str) -> Vec<Vec<Vec<String>>> {
    let text = fs::read_to_string(format!("docs/{page}.md")).unwrap().replace("\\|", "¦");
    let rows =
        text.lines().skip_while(|line| !line.starts_with(start)).skip(2).take_while(|line| line.starts_with('|'));
    let code = |cell: &str| cell.split('`').skip(1).step_by(2).map(|own| own.replace('¦', "|")).collect();
    let rows: Vec<Vec<_>> = rows.map(|row| row.split('|').skip(1).map(code).collect()).collect();
    assert!(rows.len() > 1, "{page} has no table {start}");
    rows
}

#[track_caller]
fn runs(scene: Value) {
    let outcome = kinelab("run - --time 1", &scene.to_string());
    assert_eq!((outcome.status, outcome.messages.as_str()), (0, ""), "{scene}");
}

#[test]
fn every_command_of_the_table_runs() {
    for row in table("command", "| Command |").iter().filter(|row| !row[0][0].contains("export")) {
        let line = row[0][0].replace("kinelab ", "").replace("SCENE", "spring").replace(" T", " 1");
        let outcome = kinelab(&line.replace("bench", "bench --allow-software"), "");
        assert!(outcome.status == 0 && !outcome.out.is_empty(), "{line}: {}", outcome.messages);
    }
}

#[test]
fn every_formula_of_the_tables_runs() {
    for row in table("formulas", "| To measure |") {
        let keys = ["value", "when", "take"].into_iter().zip(&row[1..]);
        let mut measurement: Value = keys.filter_map(|(key, cell)| Some((key, cell.first()?.as_str()))).collect();
        measurement["id"] = "measured".into();
        let bodies = ["ball", "bob", "comet"].map(|id| json!({ "id": id }));
        runs(json!({ "version": 1, "bodies": bodies, "measurements": [measurement] }));
    }
    for row in table("formulas", "| Type |") {
        let (kind, sum) = (&row[0][0], row[1].join(" + "));
        let (key, value) = if kind == "formula" { ("force", json!([sum, 0, 0])) } else { ("energy", json!(sum)) };
        runs(json!({ "version": 1, "bodies": [{ "position": [1, 1, 1] }], "forces": [{ "type": kind, key: value }] }));
    }
    let (kinds, is_worked_out) = (table("formulas", "| Kind |"), |formula: &str| {
        let scene = json!({ "version": 1, "bodies": [{ "position": [formula, 0, 0] }] });
        kinelab("check -", &scene.to_string()).status == 0
    });
    for name in kinds[..4]
        .iter()
        .flat_map(|row| &row[1])
        .filter(|name| !["-x^2", "if(condition, then, otherwise)"].contains(&name.as_str()))
    {
        let uses = ["@", "@(0.5)", "@(2, 1)", "2 @ 1", "2@"].map(|form| form.replace('@', name));
        assert!(uses.iter().any(|formula| is_worked_out(formula)), "{name}");
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    fs::read_to_string(page)
        .unwrap()
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| anchor(line.trim_start_matches('#')))
        .collect()
}

#[test]
fn links_between_pages_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.starts_with("https:"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(
                target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into())),
                "{page:?} links to {link}"
            );
        }
    }
}
