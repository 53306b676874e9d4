//! A module imports only from those that src/lib.rs lists above it.

use std::fs;
use std::path::Path;

/// The text of a module's files, less its tests and comments.
fn source(path: &Path) -> String {
    if path.is_dir() && !path.ends_with("tests") {
        return fs::read_dir(path).unwrap().map(|entry| source(&entry.unwrap().path())).collect();
    }
    let text = if path.ends_with("tests.rs") { String::new() } else { fs::read_to_string(path).unwrap_or_default() };
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn modules_import_only_from_those_above_them() {
    let lib = fs::read_to_string("src/lib.rs").unwrap();
    let order: Vec<&str> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert!(order.len() > 10);
    for (rank, module) in order.iter().enumerate() {
        let text = source(&Path::new("src").join(module)) + &source(&Path::new("src").join(format!("{module}.rs")));
        assert!(!text.is_empty(), "{module}");
        for path in text.split("crate::").skip(1) {
            let name: String = path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
            // The last module may use the crate's public names, which come from all the others.
            assert!(
                order[..=rank].contains(&name.as_str()) || rank == order.len() - 1,
                "{module} imports crate::{name}"
            );
        }
        assert!(
            ["web", "importer"].contains(module) || !text.contains("wasm_bindgen"),
            "{module} knows about the browser"
        );
        assert!(*module == "cli" || !text.contains("std::fs"), "{module} knows about files");
    }
}
