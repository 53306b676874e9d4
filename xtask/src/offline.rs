//! The digests with which the service worker checks that its cached files all come from one build of the site.

use crate::files::files_in;
use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// The path of each file under a folder, with its digest in the form of Subresource Integrity.
pub fn digests(folder: &Path) -> Result<BTreeMap<String, String>> {
    let digest = |file: PathBuf| {
        let integrity = format!("sha256-{}", STANDARD.encode(Sha256::digest(fs::read(folder.join(&file))?)));
        Ok((file.to_string_lossy().replace(MAIN_SEPARATOR, "/"), integrity))
    };
    files_in(folder)?.into_iter().map(digest).collect()
}

/// A short identifier for a set of files, which changes if any of their digests does.
pub fn stamp(digests: &BTreeMap<String, String>) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(format!("{digests:?}"))[..9])
}
