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
        let outcome = kinelab("run - --time 1", &scene.to_string());
        assert_eq!((outcome.status, outcome.messages.as_str()), (0, ""), "{text}");
    }
}

#[test]
fn every_command_runs() {
    // These are the tests themselves, or are run by tests/browser/install.spec.js.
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
