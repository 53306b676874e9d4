//! Finds or installs what the builds and the tests need.

use crate::shell::{self, is_installed, node, npm, npx, read, run};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const WASM: &str = "wasm32-unknown-unknown";
/// The compiler to take from conda-forge, where rustup cannot add the wasm target.
const CONDA_RUST: &str = "1.96.0";

/// A Rust toolchain that can build for wasm.
pub enum WasmRust {
    /// The toolchain that is running this program.
    Installed,
    /// A toolchain from conda-forge, in this folder.
    Conda(PathBuf),
}

impl WasmRust {
    pub fn find() -> Result<Self> {
        let has_target = || {
            let folder = read(Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]));
            folder.is_ok_and(|folder| Path::new(folder.trim()).is_dir())
        };
        let prefix = cache()?.join(format!("rust-{CONDA_RUST}"));
        if has_target() {
            return Ok(Self::Installed);
        }
        if prefix.join("lib/rustlib").join(WASM).is_dir() {
            return Ok(Self::Conda(prefix));
        }
        if run(Command::new("rustup").args(["target", "add", WASM])).is_ok() && has_target() {
            return Ok(Self::Installed);
        }
        if !is_installed("micromamba") {
            bail!("Rust's {WASM} target is missing. Install rustup, run `rustup target add {WASM}`, and try again.");
        }
        eprintln!("rustup could not add {WASM}, so Rust {CONDA_RUST} is taken from conda-forge.");
        conda_install(&prefix, &[&format!("rust={CONDA_RUST}"), &format!("rust-std-{WASM}={CONDA_RUST}")])?;
        Ok(Self::Conda(prefix))
    }

    /// The target folder for a wasm module. Each compiler and module has its own, or they would keep invalidating each
    /// other's builds.
    pub fn target_dir(&self, folder: &str) -> PathBuf {
        shell::target_dir().join(format!("{folder}{}", if matches!(self, Self::Installed) { "" } else { "-conda" }))
    }

    /// A Cargo command that builds the wasm module whose feature is `module`, in the [`Self::target_dir`] of `folder`.
    pub fn cargo(&self, subcommand: &str, module: &str, folder: &str) -> Result<Command> {
        let mut command = shell::cargo();
        if let Self::Conda(prefix) = self {
            let path = env::var_os("PATH").unwrap_or_default();
            command = Command::new(prefix.join("bin/cargo"));
            command.env("PATH", env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))?);
            // The Cargo that started this program sets these variables, and they would select its own compiler again.
            command.env_remove("CARGO").env_remove("RUSTUP_TOOLCHAIN").env_remove("LD_LIBRARY_PATH");
            command.env("RUSTC", prefix.join("bin/rustc"));
        }
        command.env("CARGO_TARGET_DIR", self.target_dir(folder));
        command.args([subcommand, "--lib", "--target", WASM, "--no-default-features", "--features", module]);
        Ok(command)
    }
}

/// The folder for downloaded tools. It is outside the checkout, so all checkouts share it.
fn cache() -> Result<PathBuf> {
    let folder = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no home folder to keep downloads in. Set XDG_CACHE_HOME.")?.join("kinelab"))
}

/// Installs the npm packages, unless those of the present lock file are installed already.
pub fn packages() -> Result<()> {
    const INSTALLED: &str = "node_modules/.installed-lock.json";
    let lock = fs::read("package-lock.json")?;
    if fs::read(INSTALLED).ok().as_ref() != Some(&lock) {
        run(npm().arg("ci"))?;
        fs::write(INSTALLED, lock)?;
    }
    Ok(())
}

/// Makes sure that there is a Chromium: the machine's own, or else Playwright's.
pub fn browser() -> Result<()> {
    if read(&mut node("tests/browser/support/chromium.js"))?.trim().is_empty() {
        run(npx("playwright").args(["install", "chromium"]))
            .context("no Chromium was found. Install one, or name it in CHROMIUM")?;
    }
    Ok(())
}

fn conda_install(prefix: &Path, packages: &[&str]) -> Result<()> {
    run(Command::new("micromamba").args(["create", "-y", "-q", "-c", "conda-forge", "-p"]).arg(prefix).args(packages))
}

/// The command line that starts Quarto: the machine's own, or else conda-forge's.
pub fn quarto() -> Result<Vec<String>> {
    if is_installed("quarto") {
        return Ok(vec!["quarto".into()]);
    }
    let prefix = cache()?.join("quarto");
    if !prefix.join("bin/quarto").exists() {
        conda_install(&prefix, &["quarto"]).context("Quarto is missing. Install it, or install micromamba")?;
    }
    Ok(["micromamba", "run", "-p", &prefix.to_string_lossy(), "quarto"].map(String::from).into())
}
