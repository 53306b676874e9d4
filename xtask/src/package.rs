//! The npm package: the site, with types.

use crate::files::copy_folder;
use crate::shell::{cargo, npm, npx, read, run, target_dir};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// Packs what is in dist/, and returns the tarball.
pub fn pack() -> Result<PathBuf> {
    let target = std::path::absolute(target_dir())?;
    let folder = target.join("npm");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    copy_folder(Path::new("dist"), &folder)?;
    for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        fs::copy(file, folder.join(file))?;
    }
    run(npx("tsc")
        .args(["--declaration", "--emitDeclarationOnly", "--stripInternal", "--rootDir", "www", "--outDir"])
        .arg(target.join("types")))?;
    // Only these modules' types are public. They import nothing but each other.
    for file in [
        "kinelab",
        "engine/readouts",
        "figure/element",
        "figure/events",
        "generated/scene",
        "inline/slider",
        "inline/value",
        "inline/inline-element",
    ] {
        let from = target.join(format!("types/{file}.d.ts"));
        let to = folder.join(format!("types/{file}.d.ts"));
        fs::create_dir_all(to.parent().context("a file is in a folder")?)?;
        fs::copy(from, to)?;
    }

    let metadata: Value =
        serde_json::from_str(&read(cargo().args(["metadata", "--no-deps", "--format-version", "1"]))?)?;
    let kinelab = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "kinelab");
    let kinelab = kinelab.context("the workspace has the kinelab crate")?;
    let manifest = json!({
        "name": "kinelab",
        "version": kinelab["version"],
        "description": kinelab["description"],
        "license": kinelab["license"],
        "keywords": kinelab["keywords"],
        "type": "module",
        "main": "kinelab.js",
        "types": "types/kinelab.d.ts",
        "exports": { ".": { "types": "./types/kinelab.d.ts", "default": "./kinelab.js" }, "./*": "./*" },
    });
    fs::write(folder.join("package.json"), serde_json::to_string_pretty(&manifest)?)?;
    let tarball = read(npm().args(["pack", "--silent", "--pack-destination"]).arg(&target).current_dir(&folder))?;
    Ok(target.join(tarball.trim()))
}
