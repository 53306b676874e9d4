//! The manual's links lead somewhere, and its example scenes run.

use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn example_scenes_run() {
    for name in ["docs/scenes.md", "docs/formulas.md", "docs/integrators.md", "docs/deformables.md", "docs/fluids.md"] {
        let page = fs::read_to_string(name).unwrap();
        let text = page.split("```json").nth(1).unwrap().split("```").next().unwrap();
        kinelab::World::new(&kinelab::Scene::parse(text, name).unwrap()).unwrap().run_until(1.0).unwrap();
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
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    for page in docs
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([PathBuf::from("README.md")])
    {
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
