//! Decoding a file's text, and finding line numbers in it.

use crate::base::error::{Error, Result};
use crate::base::limits;
use std::borrow::Cow;

/// Decodes a scene's or a mesh's file, and normalises its line endings to `\n`.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        return Err(Error::new(format!(
            "the file is larger than the limit of {limit} MiB. Groups make many points from a few numbers."
        )));
    }
    let text = characters(bytes);
    // Old DOS tools end a file with Ctrl-Z, and some others pad it with zeros.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    if text.trim().is_empty() {
        return Err(Error::new("the file is empty. The smallest scene is {\"version\": 1}."));
    }
    if text.chars().any(|c| c < '\t') {
        return Err(Error::new(
            "this is not a text file in a known encoding. A scene is JSON, or a course .scene file in XML. Save it as UTF-8.",
        ));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Decodes bytes in the encoding that their byte order mark gives. Without a mark they are UTF-8, or else Windows-1252.
#[cfg(not(all(target_arch = "wasm32", any(feature = "web", feature = "importer"))))]
fn characters(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    unmarked.decode(bytes).0
}

/// Decodes bytes as UTF-8, which is all that the page's modules are given, since the browser decodes each file first.
#[cfg(all(target_arch = "wasm32", any(feature = "web", feature = "importer")))]
fn characters(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// Maps byte offsets in a text to line numbers, by binary search.
pub struct LineIndex {
    ends: Vec<usize>,
    skipped: usize,
}

impl LineIndex {
    /// Indexes `text`, which starts after the first `skipped` lines of its file.
    pub fn new(text: &str, skipped: usize) -> Self {
        Self { ends: text.match_indices('\n').map(|(offset, _)| offset).collect(), skipped }
    }

    /// The line that holds a byte offset, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.skipped + self.ends.partition_point(|&end| end < offset) + 1
    }
}
