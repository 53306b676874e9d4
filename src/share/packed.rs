//! Text that is compressed to fit in a link: `VERSION.DATA.CHECKSUM`.
//!
//! In version 1 the data is the UTF-8 text, deflated (RFC 1951), in URL-safe base 64 without padding. The checksum is
//! the CRC-32 of that data as written, in eight hex digits. It comes last, so that truncation is detected.

use crate::base::error::{Error, Result};
use crate::base::limits;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

const VERSION: u32 = 1;

pub fn pack(text: &str) -> String {
    wrap(&miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 9))
}

/// Adds the version and the checksum to data that is already deflated.
pub(super) fn wrap(deflated: &[u8]) -> String {
    let data = BASE64.encode(deflated);
    format!("{VERSION}.{data}.{:08x}", crc32fast::hash(data.as_bytes()))
}

pub fn unpack(packed: &str) -> Result<String> {
    let cut_off = || Error::new("This link was cut off: its end is missing. Ask for it again, and copy all of it.");
    let damaged = || Error::new("This link is damaged: some of its characters have changed. Ask for it again.");
    // Mail programs wrap long links, and a sentence around one may leave its punctuation on the end.
    let packed: String = packed.trim_end_matches(|c: char| c.is_ascii_punctuation()).split_whitespace().collect();
    let mut parts = packed.splitn(3, '.');
    match parts.next().unwrap_or_default().parse::<u32>() {
        Ok(VERSION) => {}
        Ok(newer) if newer > VERSION => {
            return Err(Error::new(format!(
                "This link has version {newer}, and this Kinelab reads up to {VERSION}. Open it in a newer Kinelab."
            )));
        }
        _ => return Err(if packed.is_empty() { cut_off() } else { damaged() }),
    }
    let (Some(data), Some(checksum)) = (parts.next(), parts.next().filter(|checksum| checksum.len() >= 8)) else {
        return Err(cut_off());
    };
    if u32::from_str_radix(checksum, 16) != Ok(crc32fast::hash(data.as_bytes())) {
        return Err(damaged());
    }
    let deflated = BASE64.decode(data).map_err(|_| damaged())?;
    let bytes =
        decompress_to_vec_with_limit(&deflated, limits::UNPACKED_BYTES).map_err(|error| match error.status {
            TINFLStatus::HasMoreOutput => {
                let limit = limits::UNPACKED_BYTES >> 20;
                Error::new(format!("This link unpacks to more than the limit of {limit} MiB, so it is not opened."))
            }
            _ => damaged(),
        })?;
    String::from_utf8(bytes).map_err(|_| damaged())
}
