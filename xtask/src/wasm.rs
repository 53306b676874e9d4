//! Builds the wasm modules, and the JavaScript that binds each.

use crate::shell::{npx, run};
use crate::toolchain::{WASM, WasmRust};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use wasm_bindgen_cli_support::Bindgen;

/// The Cargo feature of each wasm module. WebGL2 needs a shader compiler that is larger than all the rest, so it has
/// its own module.
pub const MODULES: [&str; 3] = ["webgpu", "webgl", "importer"];

/// LLVM's thresholds, set so that little is inlined unless it is marked `#[inline]`. The physics is marked, and the
/// other code comes out far smaller.
const INLINING: [&str; 3] = ["-inline-threshold=10", "-inlinehint-threshold=100", "-unroll-optsize-threshold=30"];

/// Builds one wasm module, and returns the path of the optimised file. Its bindings are written beside it, in
/// www/generated/.
pub fn build(rust: &WasmRust, name: &str) -> Result<PathBuf> {
    let mut cargo = rust.cargo("rustc", name, name)?;
    cargo.args(["--crate-type", "cdylib", "--profile", "web", "--"]);
    run(cargo.args(INLINING.map(|flag| format!("-Cllvm-args={flag}"))))?;
    let compiled = rust.target_dir(name).join(WASM).join("web/kinelab.wasm");
    let folder = Path::new("www/generated");
    let source = folder.join(format!("{name}.source.wasm"));
    let optimised = folder.join(format!("kinelab-{name}.wasm"));
    if optimised.exists() && fs::read(&source).ok() == Some(fs::read(&compiled)?) {
        return Ok(optimised);
    }
    let mut bindgen = Bindgen::new();
    bindgen.input_path(&compiled).out_name(name).web(true)?.typescript(true).omit_default_module_path(true);
    bindgen.remove_producers_section(true).generate(folder)?;
    let bound = folder.join(format!("{name}_bg.wasm"));
    let script = folder.join(format!("{name}.js"));
    shorten_imports(&bound, &script)?;
    if name == "webgpu" {
        ask_only_for_known_limits(&script)?;
    }
    // Sorting functions by name puts the f32 and f64 copies of each within gzip's window, so they compress together.
    let passes = ["-Os", "--reorder-functions-by-name", "--strip-debug"];
    run(npx("wasm-opt").args(passes).arg(bound).arg("-o").arg(&optimised))?;
    fs::copy(compiled, source)?;
    Ok(optimised)
}

/// Patches the bindings to request only the limits that the adapter has. wgpu names every limit that it knows when it
/// requests a device, and has no way to leave one out. A browser refuses a request with a name that it does not know,
/// as
/// Chrome before 146 does with `maxStorageBuffersInVertexStage` and three others.
fn ask_only_for_known_limits(script: &Path) -> Result<()> {
    const REQUEST: &str = "arg0.requestDevice(arg1)";
    const FILTERED: &str = "arg0.requestDevice({ ...arg1, requiredLimits: \
        Object.fromEntries(Object.entries(arg1.requiredLimits).filter(([name]) => name in arg0.limits)) })";
    let text = fs::read_to_string(script)?;
    ensure!(text.matches(REQUEST).count() == 1, "{} no longer has one `{REQUEST}`", script.display());
    Ok(fs::write(script, text.replace(REQUEST, FILTERED))?)
}

/// Gives the module's imports short names. wasm-bindgen ends each name with a hash, which does not compress and appears
/// in both the wasm and the script.
fn shorten_imports(wasm: &Path, script: &Path) -> Result<()> {
    let mut module = walrus::Module::from_file(wasm)?;
    let mut text = fs::read_to_string(script)?;
    for (index, import) in module.imports.iter_mut().enumerate() {
        let key = format!(" {}: function", import.name);
        if text.matches(&import.name).count() == 1 && text.contains(&key) {
            import.name = format!("i{index}");
            text = text.replace(&key, &format!(" {}: function", import.name));
        }
    }
    module.emit_wasm_file(wasm)?;
    Ok(fs::write(script, text)?)
}
