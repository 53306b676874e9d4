//! The tests and the linters.

use crate::files::files_in;
use crate::shell::{Job, cargo, npx, run, target_dir, together};
use crate::toolchain::{self, WasmRust};
use crate::{package, site, wasm};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn test(filters: &[&str]) -> Result<()> {
    let rust_tests = || match filters {
        [] => run(cargo().args(["test", "--features", "native-render"])),
        _ => Ok(()),
    };
    let command = || run(cargo().args(["build", "--release"]));
    // The tests expect a site that has not been told its public address.
    together([&rust_tests as Job, &command, &|| site::build_for("")])?;
    toolchain::browser()?;
    let mut playwright = npx("playwright");
    playwright.env("KINELAB", std::path::absolute(target_dir().join("release/kinelab"))?);
    playwright.env("KINELAB_PACKAGE", package::pack()?);
    run(playwright.args(["test", "--config", "tests/browser", "--grep-invert", "@outside"]).args(filters))
}

/// These are apart from the others because they need more than Rust, Node and one browser, or take minutes.
pub fn outside(filters: &[&str]) -> Result<()> {
    site::build_for("")?;
    toolchain::browser()?;
    let quarto = serde_json::json!(toolchain::quarto()?).to_string();
    let package = package::pack()?;
    // The tasks write dist/ again, so nothing else may be reading it.
    for pattern in ["@outside(?!-alone)", "@outside-alone"] {
        let mut playwright = npx("playwright");
        playwright.env("QUARTO", &quarto).env("KINELAB_PACKAGE", &package);
        playwright.args(["test", "--config", "tests/browser", "--grep", pattern]).args(filters);
        run(playwright.args((!filters.is_empty()).then_some("--pass-with-no-tests")))?;
    }
    Ok(())
}

pub fn lint() -> Result<()> {
    // `cargo fmt` does not find the files that a registry brings in.
    let mut files = vec![PathBuf::from("build.rs")];
    for folder in ["src", "tests", "examples", "xtask", "benches", "fuzz"].map(Path::new) {
        let sources = files_in(folder)?.into_iter().filter(|file| file.extension().is_some_and(|own| own == "rs"));
        files.extend(sources.map(|file| folder.join(file)));
    }
    run(Command::new("rustfmt").args(["--edition", "2024", "--check"]).args(files))?;

    let strictly = ["--", "--deny", "warnings"];
    let rust = WasmRust::find()?;
    let clippy = || {
        let features = ["--features", "native-render,web,importer"];
        run(cargo().args(["clippy", "--workspace", "--all-targets"]).args(features).args(strictly))?;
        // Checking links nothing, so here the modules can share a folder and their dependencies.
        wasm::MODULES.iter().try_for_each(|module| run(rust.cargo("clippy", module, "lint")?.args(strictly)))
    };
    let page = || {
        site::bindings()?;
        run(npx("biome").args(["ci", "--error-on-warnings"]))?;
        [".", "www/offline"].iter().try_for_each(|project| run(npx("tsc").args(["--noEmit", "--project", project])))
    };
    together([&clippy as Job, &page]).map(drop)
}
