//! `kinelab link` and `kinelab export`.

use super::assets::textures;
use super::input::{Input, Loaded};
use super::save::save;
use super::{Failure, start_and_check_runs};
use crate::base::error::{Error, Result, quoted};
use crate::base::limits;
use crate::share::Link;
use crate::share::export::{Export, MODULES, SCRIPT};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The address at which `cargo xtask serve` serves the site.
const LOCAL_SITE: &str = "http://localhost:8080/";
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Shared {
    #[command(flatten)]
    input: Input,
    /// The public address of the Kinelab site
    #[arg(long, value_name = "URL", env = "KINELAB_URL")]
    base: Option<String>,
}

#[derive(clap::Args)]
pub struct Exported {
    #[command(flatten)]
    shared: Shared,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// The folder that `cargo xtask build` wrote, or a copy of it [default: the nearest dist/ or node_modules/kinelab/]
    #[arg(long, value_name = "DIR", env = "KINELAB_WEB")]
    web: Option<PathBuf>,
}

impl Shared {
    /// Loads the scene and makes its link. With `may_name_gallery`, the link may name a gallery scene and not contain
    /// it.
    fn link(&self, may_name_gallery: bool) -> Result<(Link, Loaded)> {
        let loaded = self.input.load()?;
        start_and_check_runs(&loaded.scene)?;
        let origin = loaded.link.source.as_ref().filter(|_| may_name_gallery).map(|source| (source, &loaded.original));
        let Link { orbit, replay, page, .. } = loaded.link.clone();
        Ok((Link { orbit, replay, page, ..Link::to(&loaded.scene, origin) }, loaded))
    }

    fn base(&self) -> Result<Option<&str>> {
        let Some(base) = self.base.as_deref().filter(|base| !base.is_empty()) else { return Ok(None) };
        if !base.starts_with("https://") && !base.starts_with("http://") {
            let message = format!("{} is not a web address. Write it as https://example.edu/kinelab/.", quoted(base));
            return Err(Error::new(message).in_file("--base"));
        }
        Ok(base.split('#').next())
    }

    pub(super) fn print_link(&self, out: &mut impl Write) -> Result<(), Failure> {
        let base = self.base()?;
        let (link, loaded) = self.link(true)?;
        let base = base.or(self.input.address()).unwrap_or_else(|| {
            eprintln!(
                "warning: this link opens only on a machine that runs `cargo xtask serve`. Publish dist/ on any web \
                 server, and give its address with --base or in KINELAB_URL."
            );
            LOCAL_SITE
        });
        link.cautions(&loaded.scene).iter().for_each(|caution| eprintln!("warning: {caution}"));
        Ok(writeln!(out, "{base}#{}", link.fragment())?)
    }
}

impl Exported {
    pub(super) fn write(&self) -> Result<(), Failure> {
        let base = self.shared.base()?;
        let (link, loaded) = self.shared.link(false)?;
        let web = self.web_folder()?;
        if let Some(version) = package_version(&web).filter(|version| version != VERSION) {
            let folder = web.display();
            let version = quoted(&version);
            eprintln!("warning: the web files in {folder} are of version {version}, and this command is {VERSION}.");
        }
        let read = |name: &str| {
            let path = web.join(name);
            let message = |error| {
                format!("this cannot be read: {error}. Is {} a folder that `cargo xtask build` wrote?", web.display())
            };
            fs::read(&path).map_err(|error| Error::new(message(error)).in_file(&path.to_string_lossy()))
        };
        let mut assets = MODULES.iter().map(|&name| Ok((name.to_owned(), read(name)?))).collect::<Result<Vec<_>>>()?;
        assets.extend(images(&loaded)?);
        let script = String::from_utf8_lossy(&read(SCRIPT)?).into_owned();
        let html =
            Export { title: &loaded.scene.spec.title, link: &link, base, script: &script, assets: &assets }.to_html();
        if fs::canonicalize(&self.output).is_ok_and(|output| self.shared.input.is_file(&output)) {
            return Err(Error::new("this is the scene itself, which would be lost. Name another file.")
                .in_file("--output")
                .into());
        }
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.output.display()));
        Ok(save(&self.output, html.as_bytes()).map_err(named)?)
    }

    /// The folder of the web files: the one that `--web` names, or else the nearest build or npm package at or above
    /// the working folder, or else at or above the command's own file.
    fn web_folder(&self) -> Result<PathBuf> {
        let starts = [env::current_dir(), env::current_exe()].into_iter().flatten().collect::<Vec<_>>();
        let folders = starts.iter().flat_map(|start| start.ancestors());
        let mut nearby = folders.flat_map(|folder| ["dist", "node_modules/kinelab"].map(|name| folder.join(name)));
        self.web.clone().or_else(|| nearby.find(|folder| folder.join(MODULES[0]).is_file())).ok_or_else(|| {
            Error::new(
                "the web files were not found, and `cargo install` does not build them. Install Kinelab's npm package in \
                 this folder. Or run `cargo xtask build` in its source, and name that dist/ with --web or in KINELAB_WEB.",
            )
        })
    }
}

fn package_version(folder: &Path) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("package.json")).ok()?).ok()?;
    manifest["version"].as_str().map(String::from)
}

/// The contents of the scene's textures, each once, under the names that the page looks for.
fn images(Loaded { scene, assets, .. }: &Loaded) -> Result<Vec<(String, Vec<u8>)>> {
    let is_usable = |bytes: &[u8]| {
        bytes.len() <= limits::FILE_BYTES && (bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8\xff"))
    };
    let mut images = BTreeMap::new();
    for (material, path) in textures(scene) {
        let warn = |reason: &str| eprintln!("warning: {}", scene.missing_texture(material, reason));
        match assets.read(path).map_err(|error| scene.locate(error.within(format!("materials.{material}.texture"))))? {
            Some(bytes) if is_usable(&bytes) => _ = images.insert(format!("texture:{path}"), bytes),
            Some(_) => warn("is not a PNG or JPEG image of a usable size"),
            None if !assets.has_folder() => warn("needs its folder named with --assets"),
            // `Input::load` has already warned of a missing file.
            None => {}
        }
    }
    Ok(images.into_iter().collect())
}
