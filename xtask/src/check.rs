//! The tests and the linters.

use crate::files::files_in;
use crate::shell::{Job, cargo, npx, run, target_dir, together};
use crate::toolchain::{self, WasmRust};
use crate::{package, site, wasm};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds the site and the command, and runs the Rust tests and then the browser tests. With `filters`, it runs only
/// the browser tests that they name.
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

/// Runs the tests tagged `@outside`, which need more than Rust, Node and one browser, or take minutes.
pub fn outside(filters: &[&str]) -> Result<()> {
    site::build_for("")?;
    toolchain::browser()?;
    let quarto = serde_json::json!(toolchain::quarto()?).to_string();
    let package = package::pack()?;
    // The tests tagged `@outside-alone` rewrite dist/, so they run after the others, which read it.
    for pattern in ["@outside(?!-alone)", "@outside-alone"] {
        let mut playwright = npx("playwright");
        playwright.env("QUARTO", &quarto).env("KINELAB_PACKAGE", &package);
        playwright.args(["test", "--config", "tests/browser", "--grep", pattern]).args(filters);
        run(playwright.args((!filters.is_empty()).then_some("--pass-with-no-tests")))?;
    }
    Ok(())
}

pub fn lint() -> Result<()> {
    // The fuzzer and a benchmark's peer are outside the workspace, so rustfmt is given every file.
    let mut files = vec![PathBuf::from("build.rs")];
    for folder in ["src", "tests", "examples", "xtask", "benches", "fuzz"].map(Path::new) {
        let sources =
            files_in(folder)?.into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
        files.extend(sources.map(|file| folder.join(file)));
    }
    run(Command::new("rustfmt").args(["--edition", "2024", "--check"]).args(files))?;

    let strictly = ["--", "--deny", "warnings"];
    let rust = WasmRust::find()?;
    let clippy = || {
        let features = ["--features", "native-render,web,importer"];
        run(cargo().args(["clippy", "--workspace", "--all-targets"]).args(features).args(strictly))?;
        // Each subsystem can be left out by itself. An outside test leaves out all three, and runs the result.
        for subsystem in ["emitters", "soft", "sph"] {
            run(cargo().env("KINELAB_WITHOUT", subsystem).args(["clippy", "--lib"]).args(features).args(strictly))?;
        }
        // Checking links nothing, so the wasm modules can share one target folder and their dependencies.
        wasm::MODULES.iter().try_for_each(|module| run(rust.cargo("clippy", module, "lint")?.args(strictly)))
    };
    let page = || {
        site::bindings()?;
        run(npx("biome").args(["ci", "--error-on-warnings"]))?;
        [".", "www/offline"].iter().try_for_each(|project| run(npx("tsc").args(["--noEmit", "--project", project])))
    };
    together([&clippy as Job, &page]).map(drop)
}
