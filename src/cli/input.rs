//! Finds the scene that the arguments name, and applies their changes to it.

use crate::error::{Error, Result, quoted, suggestion};
use crate::{Scene, limits};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Each scene's name and text.
pub const GALLERY: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/gallery.rs"));

#[derive(clap::Args)]
pub struct Source {
    /// A JSON file, a course .scene file, a gallery scene's name, or - for standard input
    scene: PathBuf,
    /// The step, in seconds
    #[arg(long, allow_hyphen_values = true)]
    dt: Option<String>,
    /// The integrator: euler, euler-cromer, position-verlet, velocity-verlet, midpoint or rk4
    #[arg(long, value_name = "NAME")]
    integrator: Option<String>,
    /// The precision
    #[arg(long, value_name = "f32|f64")]
    precision: Option<String>,
    /// Change any value, such as bodies.bob.mass=2 or gravity=[0,-1.62,0]
    #[arg(long, value_name = "PATH=JSON")]
    set: Vec<String>,
}

impl Source {
    /// Reads the scene, and prints its warnings.
    pub fn load(&self) -> Result<Scene> {
        let mut scene = self.read()?;
        for change in &self.set {
            let Some((path, value)) = change.split_once('=') else {
                return Err(Error::new(format!("{} has no \"=\". Write it as bodies.bob.mass=2.", quoted(change)))
                    .in_file("--set"));
            };
            scene.set(path.trim(), value).map_err(|error| from_flag(error, "--set"))?;
        }
        for (key, value) in [("dt", &self.dt), ("integrator", &self.integrator), ("precision", &self.precision)] {
            if let Some(value) = value {
                scene.set(&format!("solver.{key}"), value).map_err(|error| from_flag(error, &format!("--{key}")))?;
            }
        }
        for warning in scene.warnings().into_iter().chain(self.missing_textures(&scene)) {
            eprintln!("warning: {warning}");
        }
        Ok(scene)
    }

    fn read(&self) -> Result<Scene> {
        let name = self.scene.to_string_lossy();
        if name == "-" {
            return parse(io::stdin(), "standard input");
        }
        match (File::open(&self.scene), GALLERY.iter().find(|(known, _)| *known == name)) {
            (Ok(file), _) if !self.scene.is_dir() => parse(file, &name),
            (_, Some((name, text))) => Scene::parse(text, name),
            (Ok(_), None) => Err(Error::new("this is a folder. Name a scene file in it.").in_file(&name)),
            (Err(error), None) if error.kind() == io::ErrorKind::NotFound => {
                let is_bare = self.scene.extension().is_none() && self.scene.components().count() == 1;
                let hint = if is_bare {
                    suggestion(&name, GALLERY.iter().map(|(name, _)| *name))
                } else {
                    "Check the path.".into()
                };
                Err(Error::new(format!("there is no such file, and no gallery scene of that name. {hint}"))
                    .in_file(&name))
            }
            (Err(error), None) => Err(Error::new(format!("the file cannot be opened: {error}.")).in_file(&name)),
        }
    }

    fn missing_textures(&self, scene: &Scene) -> Vec<Error> {
        let Some(folder) = self.scene.parent().filter(|_| self.scene.is_file()) else { return Vec::new() };
        let is_missing = |texture: &String| !folder.join(Path::new(texture)).is_file();
        let materials = scene.spec.materials.iter().enumerate();
        let missing = materials.filter(|(_, material)| material.texture.as_ref().is_some_and(is_missing));
        missing.map(|(index, _)| scene.missing_texture(index, "was not found")).collect()
    }
}

/// The mistake is in the flag, and not on a line of the file.
fn from_flag(error: Error, flag: &str) -> Error {
    Error { line: None, ..error }.in_file(flag)
}

fn parse(source: impl Read, name: &str) -> Result<Scene> {
    let mut bytes = Vec::new();
    match source.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(_) => Scene::parse(bytes, name),
        Err(error) => Err(Error::new(format!("the file cannot be read: {error}.")).in_file(name)),
    }
}
