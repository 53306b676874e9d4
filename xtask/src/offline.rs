//! The digests by which the service worker knows that it has one whole build of the site.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The path of each file under a folder, with its subresource integrity.
pub fn digests(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        if path.is_dir() {
            found.extend(digests(&path)?.into_iter().map(|(inner, digest)| (format!("{name}/{inner}"), digest)));
        } else {
            found.insert(name, format!("sha256-{}", STANDARD.encode(Sha256::digest(fs::read(path)?))));
        }
    }
    Ok(found)
}

/// A short name that changes with any of them.
pub fn stamp(digests: &BTreeMap<String, String>) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(format!("{digests:?}"))[..9])
}
