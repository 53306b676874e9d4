//! Puts the static site together in dist/.

use crate::files::copy_folder;
use crate::shell::{cargo, node, npx, read, run, together};
use crate::toolchain::{self, WasmRust};
use crate::{offline, wasm};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

pub const SCHEMA: &str = "docs/scene.schema.json";

/// The styles are given the prefixes that these browsers need.
const STYLE_TARGET: &str = "--target=chrome111,firefox121,safari16.4,ios16.4";
/// Browsers that are too old to run Kinelab must still be able to read its script, so that it can tell them so.
const SCRIPT_TARGET: &str = "--target=es2022,safari15";

pub fn build() -> Result<()> {
    build_for(&std::env::var("KINELAB_URL").unwrap_or_default())
}

/// `address` is where shared links are to point. If it is empty, they point to wherever the site is.
pub fn build_for(address: &str) -> Result<()> {
    let modules = bindings()?;
    let dist = Path::new("dist");
    if dist.exists() {
        fs::remove_dir_all(dist)?;
    }
    copy_folder(Path::new("scenes"), &dist.join("scenes"))?;
    copy_folder(Path::new("notes"), &dist.join("notes"))?;
    fs::write(dist.join("gallery.json"), gallery()?.to_string())?;
    for file in
        modules.iter().map(|module| module.as_path()).chain(["index.html", SCHEMA, "www/icon.svg"].map(Path::new))
    {
        fs::copy(file, dist.join(file.file_name().context("a file has a name")?))?;
    }
    let mut digests = offline::digests(dist)?;
    let build = json!(offline::stamp(&digests));
    digests.retain(|path, _| path.ends_with(".wasm"));
    let facts = [("PUBLIC_ADDRESS", &json!(address)), ("BUILD", &build), ("MODULE_DIGESTS", &json!(digests))];
    bundle("www/kinelab.ts", "dist/kinelab.js", &facts)?;
    let files = offline::digests(dist)?;
    let facts = [("BUILD", &build), ("RELEASE", &json!(offline::stamp(&files))), ("FILES", &json!(files))];
    bundle("www/offline/worker.ts", "dist/offline.js", &facts)?;
    eprintln!("The site is in dist/.");
    Ok(())
}

/// Makes one script, in which each of some names stands for a value.
fn bundle(entry: &str, output: &str, facts: &[(&str, &Value)]) -> Result<()> {
    // The values are too long for some command lines.
    let file = "www/generated/facts.js";
    fs::write(file, facts.iter().map(|(name, value)| format!("export const {name} = {value};\n")).collect::<String>())?;
    let flags = ["--bundle", "--format=esm", SCRIPT_TARGET, "--minify", "--loader:.css=text", "--log-level=warning"];
    run(npx("esbuild").arg(entry).args(flags).args([format!("--inject:{file}"), format!("--outfile={output}")]))
}

/// Writes what the page's source imports from www/generated/, and returns the wasm modules.
pub fn bindings() -> Result<Vec<std::path::PathBuf>> {
    crate::shaders::validate()?;
    toolchain::packages()?;
    fs::create_dir_all("www/generated")?;
    run(npx("json2ts").args([SCHEMA, "www/generated/scene.ts"]))?;
    let mut styles = npx("esbuild");
    styles.args(["--minify", STYLE_TARGET, "--outdir=www/generated", "--log-level=warning"]);
    run(styles.args(fs::read_dir("www/styles")?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?))?;
    let rust = &WasmRust::find()?;
    together(wasm::MODULES.map(|name| move || wasm::build(rust, name)))
}

/// The scene list: scenes/topics.txt, with each scene's title, description and line of scenes/keywords.txt.
fn gallery() -> Result<Value> {
    let (mut scenes, mut topic) = (Vec::new(), "");
    let list = fs::read_to_string("scenes/topics.txt")?;
    let keywords = fs::read_to_string("scenes/keywords.txt")?;
    for line in list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_suffix(':') {
            topic = heading;
            continue;
        }
        let file = format!("scenes/{line}.json");
        let scene: Value = serde_json::from_slice(&fs::read(&file).context(file.clone())?).context(file)?;
        let words = keywords.lines().find_map(|entry| entry.strip_prefix(line)?.strip_prefix(':'));
        scenes.push(json!({
            "name": line,
            "topic": topic,
            "title": scene["title"],
            "description": scene["description"],
            "keywords": words.unwrap_or_default().trim(),
        }));
    }
    Ok(scenes.into())
}

/// Rewrites what comes from the parameters' declarations, and from Share's snippets. Tests check that it is up to date.
pub fn generate() -> Result<()> {
    toolchain::packages()?;
    run(&mut node("xtask/snippets.js"))?;
    for (file, flags) in [(SCHEMA, &[][..]), ("docs/scene-reference.md", &["--markdown"])] {
        // With the features of the tests, their build serves.
        let schema = ["run", "--quiet", "--features", "native-render", "--", "schema"];
        fs::write(file, read(cargo().args(schema).args(flags))?)?;
    }
    Ok(())
}
