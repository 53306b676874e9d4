//! Turns the bytes of a file into text, in the encodings that editors save.

use crate::error::{Error, Result};
use crate::limits;

/// Reads UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. All line ends become `\n`.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        return Err(Error::new(format!(
            "the file is larger than the limit of {limit} MiB. Groups make many points from a few numbers."
        )));
    }
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(Error::new("the file is in UTF-32. Save it as UTF-8."));
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => {
            str::from_utf8(bytes).map_or_else(|_| bytes.iter().map(|&byte| windows_1252(byte)).collect(), str::to_owned)
        }
    };
    // Old DOS tools end a file with Ctrl-Z, and some others pad it with zeros.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    if text.trim().is_empty() {
        return Err(Error::new("the file is empty. The smallest scene is {\"version\": 1}."));
    }
    if text.chars().any(|c| c < '\t') {
        return Err(Error::new("this is not a text file. A scene is JSON, or a course .scene file in XML."));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn windows_1252(byte: u8) -> char {
    const FROM_0X80: &str = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
    byte.checked_sub(0x80).and_then(|index| FROM_0X80.chars().nth(index.into())).unwrap_or(byte.into())
}

/// Finds the line of a place in a text, however many are asked for.
pub struct LineIndex {
    ends: Vec<usize>,
    skipped: usize,
}

impl LineIndex {
    /// `skipped` lines of the file come before `text`.
    pub fn new(text: &str, skipped: usize) -> Self {
        Self { ends: text.match_indices('\n').map(|(offset, _)| offset).collect(), skipped }
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.skipped + self.ends.partition_point(|&end| end < offset) + 1
    }
}
