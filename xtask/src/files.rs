//! Listing and copying whole folders.

use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The path of each file under a folder, relative to that folder.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).into_iter().collect::<Result<Vec<_>, _>>()?;
    let files = entries.iter().filter(|entry| entry.path().is_file());
    files.map(|file| Ok(file.path().strip_prefix(folder)?.into())).collect()
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for file in files_in(from)? {
        fs::create_dir_all(to.join(&file).parent().context("a file is in a folder")?)?;
        fs::copy(from.join(&file), to.join(file))?;
    }
    Ok(())
}
