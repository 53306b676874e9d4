//! The crate's modules form layers, and the engine's core knows of no subsystem.

use std::fs;
use std::path::{Path, PathBuf};

/// The comment that puts a list of modules in order.
const ORDERED: &str = "// A module imports only from those above it";

/// The Rust files in a folder, or the one that a module is, without the tests.
fn files(module: &Path) -> Vec<PathBuf> {
    if module.ends_with("tests") || module.ends_with("tests.rs") {
        Vec::new()
    } else if module.is_dir() {
        fs::read_dir(module).unwrap().flat_map(|entry| files(&entry.unwrap().path())).collect()
    } else {
        Some(module.with_extension("rs")).filter(|file| file.exists()).into_iter().collect()
    }
}

/// A file's code, without its comments and its inline tests.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// Each path that starts with `crate::` or `super::` in a module's files, as the place in src/ that it names.
fn imports(module: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for file in files(module) {
        let own = if file.ends_with("mod.rs") { file.parent().unwrap().to_owned() } else { file.with_extension("") };
        let code = code(&file).replace("::{", "::{ ");
        let mut words = code.split(|c: char| !(c.is_alphanumeric() || "_:{};".contains(c)));
        while let Some(word) = words.next() {
            let (mut base, rest) = match word.strip_prefix("crate::") {
                Some(rest) => (PathBuf::from("src"), rest),
                None if word.starts_with("super::") => (own.clone(), word),
                None => continue,
            };
            for segment in rest.trim_end_matches(['{', ';']).split("::") {
                if segment == "super" { _ = base.pop() } else { base.push(segment) }
            }
            if word.ends_with('{') {
                let items = words.by_ref().take_while(|item| {
                    found.push(base.join(item.trim_end_matches(['}', ';']).replace("::", "/")));
                    !item.contains('}')
                });
                items.for_each(drop);
            }
            found.push(base);
        }
    }
    found
}

/// The modules that a `lib.rs` or a `mod.rs` declares, in order.
fn declared(list: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(list).unwrap();
    let names = text.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    names.map(|name| list.with_file_name(name)).collect()
}

#[test]
fn modules_import_only_from_those_above_them() {
    let is_ordered = |file: &PathBuf| fs::read_to_string(file).unwrap().contains(ORDERED);
    let lists: Vec<_> = files(Path::new("src")).into_iter().filter(is_ordered).collect();
    for wanted in ["src/lib.rs", "src/pipeline/mod.rs", "src/sim/mod.rs"] {
        assert!(lists.contains(&PathBuf::from(wanted)), "{wanted} does not put its modules in order");
    }
    for list in lists {
        let order = declared(&list);
        let mut imports_between = 0;
        for (rank, module) in order.iter().enumerate() {
            for import in imports(module) {
                let imported = order.iter().position(|other| import.starts_with(other));
                assert!(imported.is_none_or(|imported| imported <= rank), "{module:?} imports {import:?}");
                imports_between += usize::from(imported.is_some_and(|imported| imported < rank));
            }
        }
        assert!(imports_between >= order.len() / 2, "too few imports were found among {order:?}");
    }
}

#[test]
fn only_the_compiler_asks_for_subsystems_and_none_knows_of_another() {
    let subsystems = declared(Path::new("src/subsystems/mod.rs"));
    assert!(subsystems.len() >= 3);
    let core = ["pipeline", "sim", "backend/cpu", "backend/interface", "world", "analysis", "timeline"];
    for module in core.map(|name| Path::new("src").join(name)).iter().chain(&subsystems) {
        assert!(!files(module).is_empty(), "{module:?}");
        for other in subsystems.iter().filter(|other| *other != module) {
            assert!(!imports(module).iter().any(|import| import.starts_with(other)), "{module:?} imports {other:?}");
        }
    }
}

#[test]
fn only_the_outermost_modules_know_the_browser_or_files() {
    for module in declared(Path::new("src/lib.rs")) {
        let text: String = files(&module).iter().map(|file| code(file)).collect();
        let is_any = |names: &[&str]| names.iter().any(|name| module.ends_with(name));
        assert!(is_any(&["web", "importer"]) || !text.contains("wasm_bindgen"), "{module:?} knows about the browser");
        assert!(is_any(&["cli"]) || !text.contains("std::fs"), "{module:?} knows about files");
        assert!(is_any(&["backend", "render", "web"]) || !text.contains("wgpu::"), "{module:?} knows about wgpu");
    }
}
