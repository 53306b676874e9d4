//! Fuzzes the parsers with libFuzzer. Without sanitizers, that works on stable Rust.

use crate::shell::{cargo, read, run, target_dir};
use crate::site::SCHEMA;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

const TARGETS: [&str; 6] = ["scene", "course", "link", "formula", "log", "mesh"];
const COVERAGE: &str = "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table";
/// libFuzzer's limits: the total seconds for each target, and the seconds, megabytes and bytes for one input.
const BOUNDS: [&str; 4] = ["-max_total_time=600", "-timeout=30", "-rss_limit_mb=2000", "-max_len=6000"];

/// Runs the fuzzer. Arguments that start with a dash go to libFuzzer, and the others name targets. The corpus and any
/// crashing inputs are kept in fuzz/corpus/.
pub fn fuzz(arguments: &[&str]) -> Result<()> {
    let (flags, names): (Vec<&str>, Vec<&str>) = arguments.iter().partition(|word| word.starts_with('-'));
    ensure!(names.iter().all(|name| TARGETS.contains(name)), "the targets are {}.", TARGETS.join(", "));
    let folder = target_dir().join("fuzz");
    // With `--target`, RUSTFLAGS does not apply to build scripts.
    let host = read(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let mut build = cargo();
    build.args(["build", "--release", "--manifest-path=fuzz/Cargo.toml", "--target", host.trim(), "--target-dir"]);
    run(build.arg(&folder).env("RUSTFLAGS", COVERAGE))?;

    let schema = fs::read_to_string(SCHEMA)?;
    let is_word =
        |text: &&str| !text.is_empty() && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c));
    let words: BTreeSet<&str> = schema.split('"').filter(is_word).chain(["1e49", "1e-49", "1e30", "1e-30"]).collect();
    fs::write(folder.join("words"), words.iter().map(|word| format!("\"{word}\"\n")).collect::<String>())?;
    for name in if names.is_empty() { &TARGETS[..] } else { &names } {
        let corpus = Path::new("fuzz/corpus").join(name);
        fs::create_dir_all(&corpus)?;
        for (index, seed) in seeds(name)?.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed)?;
        }
        let mut fuzzer = Command::new(folder.join(host.trim()).join("release/kinelab-fuzz"));
        fuzzer.env("KINELAB_TARGET", name).args(BOUNDS).arg(format!("-dict={}", folder.join("words").display()));
        run(fuzzer.arg(format!("-artifact_prefix={}-", corpus.display())).args(&flags).arg(&corpus))?;
    }
    Ok(())
}

fn seeds(target: &str) -> Result<Vec<String>> {
    let (folder, extension) = match target {
        "scene" => ("scenes", "json"),
        "course" => ("tests/fixtures", "scene"),
        "mesh" => ("tests/fixtures", "obj"),
        _ => return Ok(fs::read_to_string(format!("fuzz/seeds/{target}.txt"))?.lines().map(String::from).collect()),
    };
    let files = fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    let text = |file: &Path| fs::read_to_string(file).context(file.display().to_string());
    files.filter(|file| file.extension().is_some_and(|found| found == extension)).map(|file| text(&file)).collect()
}
