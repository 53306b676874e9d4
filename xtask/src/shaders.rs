//! Checks the WGSL before anything is built with it, since a browser would find a mistake only when a scene needs that shader.

use anyhow::{Result, anyhow};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::fs;
use std::path::PathBuf;

/// Validates every WGSL module. The compute shaders form one module, and each render pass forms one with `common.wgsl`
/// and `depth.wgsl`.
pub fn validate() -> Result<()> {
    let files = |folder: &str| fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
    let (shared, passes): (Vec<_>, Vec<_>) = files("shaders/render")?
        .into_iter()
        .partition(|file| file.ends_with("common.wgsl") || file.ends_with("depth.wgsl"));
    passes.into_iter().try_for_each(|pass| module(&[&[pass], &shared[..]].concat()))?;
    module(&files("shaders/compute")?)
}

fn module(files: &[PathBuf]) -> Result<()> {
    let source = files.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    let mistake = |text: String| anyhow!("in the module of {files:?}:\n{text}");
    let module = naga::front::wgsl::parse_str(&source).map_err(|error| mistake(error.emit_to_string(&source)))?;
    // Allow only the capabilities that every implementation of WebGPU has.
    let outcome = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    outcome.map(drop).map_err(|error| mistake(error.emit_to_string(&source)))
}
