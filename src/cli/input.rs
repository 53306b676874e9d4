//! Finds the scene that the arguments name, and applies their changes to it.

use super::assets::{Assets, textures};
use crate::Scene;
use crate::base::error::{Error, Result, quoted, suggestion};
use crate::base::limits;
use crate::ode::Method;
use crate::scene::automatic;
use crate::scene::json::parse_loosely;
use crate::share::{Link, Source, not_in_gallery};
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The name and the text of each gallery scene.
pub const GALLERY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/gallery.rs"));

#[derive(clap::Args)]
pub struct Input {
    /// A JSON file, a course .scene file, a gallery scene's name, a link, or - for standard input
    scene: PathBuf,
    /// The step, in seconds
    #[arg(long, allow_hyphen_values = true)]
    dt: Option<String>,
    #[arg(long, value_name = "NAME", help = integrator_help())]
    integrator: Option<String>,
    /// The precision
    #[arg(long, value_name = "f32|f64")]
    precision: Option<String>,
    /// Change any value, such as bodies.bob.mass=2 or gravity=[0,-1.62,0]
    #[arg(long, value_name = "PATH=JSON")]
    set: Vec<String>,
    /// A folder from which the scene may take images and meshes, besides its own
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
}

fn integrator_help() -> String {
    let names = Method::ALL.iter().map(|method| method.name()).chain([automatic::NAME]);
    format!("The integrator: {}", names.collect::<Vec<_>>().join(", "))
}

/// A scene as the command line gives it.
pub struct Loaded {
    /// The scene, with the changes of the link and the flags.
    pub scene: Scene,
    /// The scene before the changes of the link and the flags.
    pub original: Scene,
    /// The link that named the scene. A gallery name counts as a link, and a file gives an empty one.
    pub link: Link,
    /// Whether a flag sets the precision.
    pub sets_precision: bool,
    pub assets: Assets,
}

impl Input {
    /// Reads the scene, and prints its warnings.
    pub fn load(&self) -> Result<Loaded> {
        let (original, link) = self.read()?;
        let file = Some(self.scene.as_path()).filter(|file| *file != Path::new("-") && file.is_file());
        let assets = Assets::new(&original, file, &self.assets)?;
        let original = assets.with_meshes(&original)?;
        let mut scene = link.applied_to(&original)?;
        let mut changes = Vec::new();
        for change in &self.set {
            let unsplit = || Error::new(format!("{} has no \"=\". Write it as bodies.bob.mass=2.", quoted(change)));
            let (path, value) = change.split_once('=').ok_or_else(unsplit).map_err(|error| error.given_in("--set"))?;
            changes.push((
                path.trim().to_owned(),
                parse_loosely(value).map_err(|error| error.within(path).given_in("--set"))?,
            ));
        }
        let is_set = |(path, value): &(String, Value)| {
            scene.place(path).is_ok_and(|place| place.field.key == "precision") || value.get("precision").is_some()
        };
        let sets_precision = self.precision.is_some() || changes.iter().any(is_set);
        scene = scene.with_all(&changes).map_err(|error| error.given_in("--set"))?;
        scene = assets.with_meshes(&scene)?;
        if self.dt.is_some() && self.integrator.as_deref().is_some_and(|name| automatic::is_name(&name.into())) {
            return Err(Error::new(
                "the automatic solver chooses its own step. Leave out --dt, or name an integrator.",
            )
            .in_file("--dt"));
        }
        for (key, value) in [("dt", &self.dt), ("integrator", &self.integrator), ("precision", &self.precision)] {
            if let Some(value) = value {
                scene.set(&format!("solver.{key}"), value).map_err(|error| error.given_in(&format!("--{key}")))?;
            }
        }
        let missing = textures(&scene).filter(|(_, path)| assets.has_folder() && assets.find(path) == Ok(None));
        let warnings =
            scene.warnings().into_iter().chain(missing.map(|(index, _)| scene.missing_texture(index, "was not found")));
        warnings
            .map(|warning| warning.to_string())
            .chain(link.warnings.clone())
            .for_each(|warning| eprintln!("warning: {warning}"));
        Ok(Loaded { scene, original, link, sets_precision, assets })
    }

    /// The address of the site, if the scene was given as a link to one.
    pub fn address(&self) -> Option<&str> {
        self.scene.to_str()?.split_once('#').map(|(address, _)| address).filter(|address| address.starts_with("http"))
    }

    /// Whether the scene was read from the file at this canonical path.
    pub fn is_file(&self, canonical: &Path) -> bool {
        self.scene.canonicalize().is_ok_and(|scene| scene == canonical)
    }

    fn read(&self) -> Result<(Scene, Link)> {
        let name = self.scene.to_string_lossy();
        let is_bare = self.scene.extension().is_none() && self.scene.components().count() == 1;
        let link = match File::open(&self.scene) {
            _ if name == "-" => return read_stream(io::stdin(), "standard input"),
            Ok(file) if !self.scene.is_dir() => return read_stream(file, &name),
            _ if name.contains('#') => Link::parse(&name)?,
            _ if name.contains("://") => Link { source: Some(Source::Hosted(name.into())), ..Link::default() },
            _ if gallery_names().any(|known| known == name) => {
                Link { source: Some(Source::Gallery(name.into())), ..Link::default() }
            }
            Ok(_) => return Err(Error::new("this is a folder. Name a scene file in it.").in_file(&name)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let hint = if is_bare { suggestion(&name, gallery_names()) } else { "Check the path.".into() };
                return Err(Error::new(format!("there is no such file, and no gallery scene of that name. {hint}"))
                    .in_file(&name));
            }
            Err(error) => return Err(Error::new(format!("the file cannot be opened: {error}.")).in_file(&name)),
        };
        Ok((scene_of(&link)?, link))
    }
}

fn gallery_names() -> impl Iterator<Item = &'static str> {
    GALLERY.iter().map(|(name, _)| *name)
}

fn scene_of(link: &Link) -> Result<Scene> {
    match &link.source {
        Some(Source::Data(text)) => Scene::parse(text, "link"),
        Some(Source::Gallery(name)) => match GALLERY.iter().find(|(known, _)| known == name) {
            Some((_, text)) => Scene::parse(text, name),
            None => Err(not_in_gallery(name, gallery_names())),
        },
        Some(Source::Hosted(address)) => Err(Error::new(format!(
            "This scene is hosted at {}, and the command fetches nothing. Download it, and name the file.",
            quoted(address)
        ))),
        None => Err(Error::new(
            "This link names no scene. It needs scene= or data= after the #, and may have been cut off.",
        )),
    }
}

/// Reads a file or a stream, which holds a scene, or else a link that was too long to be an argument.
fn read_stream(source: impl Read, name: &str) -> Result<(Scene, Link)> {
    let mut bytes = Vec::new();
    if let Err(error) = source.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes) {
        return Err(Error::new(format!("the file cannot be read: {error}.")).in_file(name));
    }
    if bytes.starts_with(b"http") {
        let link = Link::parse(&String::from_utf8_lossy(&bytes))?;
        return Ok((scene_of(&link)?, link));
    }
    Ok((Scene::parse(bytes, name)?, Link::default()))
}
