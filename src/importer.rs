//! The wasm module that holds the course importer and nothing else.

use crate::base::error::Error;
use crate::scene::{course, text};
use wasm_bindgen::prelude::*;

/// Returns the import as JSON, for a figure's `load`.
#[wasm_bindgen(js_name = importCourse)]
pub fn import_course(contents: &[u8], name: &str) -> Result<String, JsError> {
    let import = text::decode(contents).and_then(|text| course::import(&text, name));
    import
        .map(|import| import.to_value().to_string())
        .map_err(|error: Error| JsError::new(&error.in_file(name).to_string()))
}
