//! Runs other programs.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, panic, thread};

fn name(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("`{}` could not start. Is it installed?", name(command)))?;
    ensure!(status.success(), "`{}` failed", name(command));
    Ok(())
}

/// Runs a program and returns its standard output.
pub fn read(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("`{}` could not start", name(command)))?;
    ensure!(output.status.success(), "`{}` failed", name(command));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs jobs in parallel, since a compiler spends much of its time on one core. Every job finishes, even if one fails.
pub fn together<T: Send>(jobs: impl IntoIterator<Item = impl FnOnce() -> Result<T> + Send>) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let threads: Vec<_> = jobs.into_iter().map(|job| scope.spawn(job)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

/// Lets jobs of different types be run [`together`].
pub type Job<'a> = &'a (dyn Fn() -> Result<()> + Sync);

pub fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn npm() -> Command {
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
}

/// A program from an installed npm package.
pub fn npx(program: &str) -> Command {
    let mut command = npm();
    command.args(["exec", "--no", "--", program]);
    command
}

pub fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(script);
    command
}

/// Where Cargo puts what it builds.
pub fn target_dir() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from)
}
