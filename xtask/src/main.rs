//! `cargo xtask`: builds, serves, tests and benchmarks Kinelab, and sets up what each of those needs.

mod check;
mod files;
mod fuzz;
mod offline;
mod package;
mod serve;
mod shaders;
mod shell;
mod site;
mod toolchain;
mod wasm;

use anyhow::{Context, Result, bail};
use shell::node;
use std::env;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask serve [PORT]       builds the site and serves it, on port 8080 unless told otherwise
cargo xtask build              writes the site to dist/
cargo xtask test [ARGS]        runs the Rust tests, then the browser tests; with ARGS, only the browser tests they name
cargo xtask test-outside       runs the tests that need more: Firefox, Quarto, Hugo, IPython, installs, and these tasks
cargo xtask fuzz [NAME]        fuzzes each parser, or those named, for ten minutes; it needs a C++ compiler
cargo xtask lint               runs rustfmt, clippy, Biome and tsc
cargo xtask bench [NAME]       runs the benchmarks, or those named, on the wasm that ships
cargo xtask pack               writes the npm package to target/kinelab-VERSION.tgz
cargo xtask generate           rewrites the schema, the scene reference, the manual's snippets and the readouts' types
cargo xtask validation [NAME]  rewrites docs/validation.md and its figures, or the sections named, from the physics tests
cargo xtask pictures [NAME]    redraws the gallery's thumbnails and the README's screenshot, or the thumbnails named";

fn main() -> ExitCode {
    task().map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn task() -> Result<()> {
    // The folder is read at run time. A path that was compiled in would be wrong when checkouts share a target folder.
    let xtask_folder = env::var_os("CARGO_MANIFEST_DIR").context("start this with `cargo xtask`.")?;
    env::set_current_dir(Path::new(&xtask_folder).join(".."))?;
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["build"] => site::build(),
        ["serve"] => site::build().and_then(|()| serve::serve(None)),
        ["serve", port] => site::build().and_then(|()| serve::serve(Some(port))),
        ["test", ref filters @ ..] => check::test(filters),
        ["test-outside", ref filters @ ..] => check::outside(filters),
        ["fuzz", ref arguments @ ..] => fuzz::fuzz(arguments),
        ["lint"] => check::lint(),
        ["bench", ref names @ ..] => {
            site::build()?;
            toolchain::browser()?;
            shell::run(shell::cargo().args(["build", "--release"]))?;
            shell::run(node("benches/main.js").args(names))
        }
        ["pack"] => site::build().and_then(|()| package::pack()).map(|file| println!("{}", file.display())),
        ["generate"] => site::generate(),
        ["validation", ref topics @ ..] => {
            toolchain::packages()?;
            toolchain::browser()?;
            shell::run(node("xtask/validation.js").args(topics))
        }
        ["pictures", ref names @ ..] => {
            site::build()?;
            toolchain::browser()?;
            shell::run(node("xtask/pictures.js").args(names))
        }
        _ => bail!("that is not a task. They are:\n\n{USAGE}"),
    }
}
