//! Chooses the subsystems, and prepares what the crate embeds: the gallery's scenes, so that the command knows them by name, and the shaders.

use std::path::Path;
use std::{env, fs, io};

/// The subsystems, by their folders in src/subsystems/.
const SUBSYSTEMS: [&str; 3] = ["emitters", "soft", "sph"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    choose_subsystems();
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        write_output("gallery.rs", &gallery()?)?;
    }
    if env::var_os("CARGO_FEATURE_GPU").is_some() {
        write_output("compute.wgsl", &compute_module()?)?;
    }
    if env::var_os("CARGO_FEATURE_RENDER").is_some() {
        for name in files_in("shaders/render", ".wgsl")? {
            let source = fs::read_to_string(format!("shaders/render/{name}.wgsl"))?;
            write_output(&format!("render_{name}.wgsl"), &strip_wgsl(&source))?;
        }
    }
    Ok(())
}

/// Sets `cfg(subsystem = "NAME")` for each subsystem but those in `KINELAB_WITHOUT`, which is a list with commas.
///
/// These are not Cargo features, because a program that turns the default features off must still get all the physics.
fn choose_subsystems() {
    println!("cargo::rerun-if-env-changed=KINELAB_WITHOUT");
    println!(
        "cargo::rustc-check-cfg=cfg(subsystem, values({}))",
        SUBSYSTEMS.map(|name| format!("{name:?}")).join(", ")
    );
    let list = env::var("KINELAB_WITHOUT").unwrap_or_default();
    let left_out: Vec<&str> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    for name in left_out.iter().filter(|name| !SUBSYSTEMS.contains(name)) {
        println!("cargo::error=KINELAB_WITHOUT names {name:?}, and the subsystems are {}.", SUBSYSTEMS.join(", "));
    }
    for name in SUBSYSTEMS.iter().filter(|name| !left_out.contains(name)) {
        println!("cargo::rustc-cfg=subsystem={name:?}");
    }
}

fn write_output(name: &str, contents: &str) -> io::Result<()> {
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(name), contents)
}

/// The sorted names of the files in a folder that end in `suffix`, without that suffix. A change there reruns this script.
fn files_in(folder: &str, suffix: &str) -> io::Result<Vec<String>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut files: Vec<String> =
        fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    files.sort();
    Ok(files.iter().filter_map(|file| file.strip_suffix(suffix)).map(String::from).collect())
}

/// A Rust expression that lists the name and the text of each scene.
fn gallery() -> io::Result<String> {
    let entry = |name: &String| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scenes/{name}.json\"))),\n")
    };
    let entries: String = files_in("scenes", ".json")?.iter().map(entry).collect();
    Ok(format!("&[{entries}]"))
}

/// All the files of shaders/compute as one WGSL module.
fn compute_module() -> io::Result<String> {
    let read = |name: &String| Ok(strip_wgsl(&fs::read_to_string(format!("shaders/compute/{name}.wgsl"))?));
    files_in("shaders/compute", ".wgsl")?.iter().map(read).collect()
}

/// WGSL without its comments, indentation and blank lines, which would only add to the size of the wasm.
fn strip_wgsl(source: &str) -> String {
    let code = source.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
    code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}
