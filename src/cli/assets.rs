//! Finds the images and meshes that a scene names.
//!
//! A scene from someone else could name any of the user's files, which must not end up in a link or an exported page.
//! So
//! files are read only from under the folders that the user has named.

use crate::Scene;
use crate::base::error::{Error, Result, quoted};
use crate::base::limits;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The folders from which a scene's textures and meshes may be read.
pub struct Assets {
    /// The folder that a scene's paths are relative to. A scene from a stream or a link has none, unless `--assets` is
    /// given.
    base: Option<PathBuf>,
    /// The folders whose files may be read, with their symbolic links resolved.
    allowed: Vec<PathBuf>,
}

impl Assets {
    /// Finds the folders for a scene. `file` is the file that the scene was read from, if any, and `named` holds the
    /// folders given with `--assets`.
    pub fn new(scene: &Scene, file: Option<&Path>, named: &[PathBuf]) -> Result<Self> {
        let resolve = |folder: &PathBuf| {
            let missing = || Error::new(format!("there is no folder {}.", quoted(&folder.to_string_lossy())));
            folder.canonicalize().ok().filter(|found| found.is_dir()).ok_or_else(|| missing().in_file("--assets"))
        };
        let mut allowed = named.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let scene_folder = file.and_then(|file| Path::new(".").join(file.parent()?).canonicalize().ok());
        let base = scene_folder.clone().or_else(|| allowed.first().cloned());
        if let Some(scene_folder) = scene_folder {
            // A course keeps scenes/ and images/ side by side.
            allowed.push(
                scene_folder.parent().filter(|_| scene.is_from_course_file()).unwrap_or(&scene_folder).to_owned(),
            );
        }
        Ok(Self { base, allowed })
    }

    pub fn has_folder(&self) -> bool {
        self.base.is_some()
    }

    /// Resolves a path in the scene to a file, if one exists. A file outside the allowed folders is an error.
    pub fn find(&self, path: &str) -> Result<Option<PathBuf>> {
        let found = self.base.as_ref().and_then(|base| base.join(path).canonicalize().ok());
        match found.filter(|file| file.is_file()) {
            Some(file) if !self.allowed.iter().any(|folder| file.starts_with(folder)) => Err(Error::new(format!(
                "{} is outside the scene's folder, so it is not read. It is in {}. If you mean to share it, move it \
                 beside the scene, or name that folder with --assets.",
                quoted(path),
                file.parent().unwrap_or(&file).display()
            ))),
            file => Ok(file),
        }
    }

    /// Reads the file that [`Self::find`] gives. It stops one byte past the size limit, which is enough to detect a
    /// file that is too large.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.find(path)? else { return Ok(None) };
        let mut bytes = Vec::new();
        match File::open(file).and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(error) => Err(Error::new(format!("{} cannot be read: {error}.", quoted(path)))),
        }
    }

    /// A copy of the scene with the contents of its OBJ files inlined.
    pub fn with_meshes(&self, scene: &Scene) -> Result<Scene> {
        for (path, file) in scene.mesh_files() {
            self.find(file).map_err(|error| scene.locate(error.within(format!("{path}.file"))))?;
        }
        scene.with_meshes(&|file| self.read(file).ok()?)
    }
}

/// The path of each texture, with the index of its material in the scene's list.
pub fn textures(scene: &Scene) -> impl Iterator<Item = (usize, &str)> {
    scene.spec.materials.iter().enumerate().filter_map(|(index, material)| Some((index, material.texture.as_deref()?)))
}
