//! The wasm module: the only code that knows wasm-bindgen.
//!
//! The boundary is narrow. The page sends commands to a [`api::Figure`], and reads small JSON readouts from it, which
//! [`report`] fills in. Each figure's state is a [`figure::FigureState`]. One [`engine`] runs the frame loop and the
//! graphics device for every figure on the page.

mod analyses;
mod api;
mod canvas_2d;
mod display;
mod engine;
mod figure;
mod loader;
mod open_scene;
mod playback;
mod quality;
mod report;
mod timings;
mod viewport;

use crate::base::error::Error;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The time on a monotonic clock, in milliseconds.
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

/// The allocator, which counts the bytes in use. Wasm memory never shrinks, so its size cannot tell a leak from
/// fragmentation.
#[cfg(target_family = "wasm")]
#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

/// The number of bytes that are allocated and not yet freed.
#[cfg(target_family = "wasm")]
#[wasm_bindgen(js_name = bytesInUse)]
pub fn bytes_in_use() -> usize {
    HEAP.allocated()
}

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// A seed from the browser's own randomness, short enough to type.
#[wasm_bindgen(js_name = newSeed)]
pub fn new_seed() -> Result<u32, JsError> {
    let bits = getrandom::u32().map_err(|error| JsError::new(&error.to_string()))?;
    Ok(bits % 1_000_000)
}

/// The most bytes that a scene file may have.
#[wasm_bindgen(js_name = fileLimit)]
pub fn file_limit() -> usize {
    crate::base::limits::FILE_BYTES
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        js_sys::Error::new(&error.to_string()).into()
    }
}
