//! Builds the two wasm modules, and the JavaScript that binds each.

use crate::shell::{npx, run};
use crate::toolchain::{WASM, WasmRust};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use wasm_bindgen_cli_support::Bindgen;

/// The Cargo feature of each. WebGL2 needs a shader compiler that is larger than all the rest, so it has its own module.
pub const BACK_ENDS: [&str; 2] = ["webgpu", "webgl"];

/// Returns the optimised module. Its bindings are beside it, where the page's source imports them from.
pub fn build(rust: &WasmRust, back_end: &str) -> Result<PathBuf> {
    // Little is inlined but what asks to be. The physics asks, and the rest comes out a tenth smaller.
    let less_inlining = ["--", "-C", "llvm-args=-inline-threshold=25"];
    run(rust.cargo("rustc", back_end)?.args(["--crate-type", "cdylib", "--profile", "web"]).args(less_inlining))?;
    let compiled = rust.target_dir(back_end).join(WASM).join("web/kinelab.wasm");
    let folder = Path::new("www/generated");
    let (source, optimised) =
        (folder.join(format!("{back_end}.source.wasm")), folder.join(format!("kinelab-{back_end}.wasm")));
    if optimised.exists() && fs::read(&source).ok() == Some(fs::read(&compiled)?) {
        return Ok(optimised);
    }
    let mut bindgen = Bindgen::new();
    bindgen.input_path(&compiled).out_name(back_end).web(true)?.typescript(true).omit_default_module_path(true);
    bindgen.remove_name_section(true).remove_producers_section(true).generate(folder)?;
    run(npx("wasm-opt").arg("-O1").arg(folder.join(format!("{back_end}_bg.wasm"))).arg("-o").arg(&optimised))?;
    fs::copy(compiled, source)?;
    Ok(optimised)
}
