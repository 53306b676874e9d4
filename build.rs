//! Lists the gallery's scenes, so that the command knows them by name.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed=scenes");
    let mut files: Vec<String> =
        fs::read_dir("scenes")?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    files.sort();
    let entry = |name: &str| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scenes/{name}.json\"))),\n")
    };
    let entries: String = files.iter().filter_map(|file| file.strip_suffix(".json")).map(entry).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("gallery.rs"), format!("&[{entries}]"))
}
