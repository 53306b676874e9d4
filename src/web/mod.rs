//! The wasm module: the only code that knows wasm-bindgen.
//!
//! The boundary is narrow. The page sends commands to a [`figure::Figure`] and reads small JSON readouts from it. One
//! [`engine`] runs the frame loop and the device for every figure.

/// As `json!`, for keys and values that convert to JSON by themselves. It compiles to a third as much.
macro_rules! object {
    ({ $($key:literal: $value:expr),* $(,)? }) => {
        $crate::web::object_of(&[$($key),*], &mut [$(serde_json::Value::from($value)),*])
    };
}

mod backend;
mod design;
mod display;
mod engine;
mod figure;
mod pace;
mod readouts;
mod screen;
mod sharing;
mod sketch;
mod tools;

use crate::base::error::Error;
use serde_json::Value;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Milliseconds on a steady clock.
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

#[inline(never)]
fn object_of(keys: &[&str], values: &mut [Value]) -> Value {
    let mut object = serde_json::Map::new();
    keys.iter().zip(values).for_each(|(key, value)| _ = object.insert((*key).into(), value.take()));
    object.into()
}

/// Wasm memory never shrinks, so its size cannot tell a leak from the holes between what is in use. This counts the latter.
#[cfg(target_family = "wasm")]
#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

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
