//! The figure's canvas and its textures.

use super::Figure;
use crate::base::error::Result;
use crate::view::draw::Image;
use crate::web::engine;
use crate::web::viewport::Canvas;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

#[wasm_bindgen]
impl Figure {
    /// Gives the figure its canvas, and a `listener` to call after each frame that draws it.
    pub fn attach(&self, element: HtmlCanvasElement, listener: js_sys::Function) -> Result<(), JsValue> {
        let context = element.get_context("2d")?.ok_or("The canvas has no 2D context.")?.unchecked_into();
        engine::register(&self.0);
        self.change(|state| state.viewport.canvas = Some(Canvas { element, context, listener }));
        Ok(())
    }

    /// Supplies the image at a path that the open scene names, as RGBA bytes.
    #[wasm_bindgen(js_name = setTexture)]
    pub fn set_texture(&self, path: String, width: u32, height: u32, pixels: Vec<u8>) {
        self.change(|state| {
            if let Some(scene) = &mut state.scene {
                scene.textures.extend(Image::new(width, height, pixels).map(|image| (path, Rc::new(image))));
            }
        });
    }

    /// The warning for a material whose texture the page could not get.
    #[wasm_bindgen(js_name = textureWarning)]
    pub fn texture_warning(&self, material: usize, reason: &str) -> Result<String> {
        Ok(self.scene()?.viewer.lab.world().scene().missing_texture(material, reason).to_string())
    }

    /// Sets the picture's size in CSS pixels, and the number of device pixels along each of those.
    pub fn resize(&self, width: f64, height: f64, pixel_ratio: f64) {
        self.change(|state| {
            state.viewport.size = [width.max(1.0), height.max(1.0)];
            state.viewport.pixel_ratio = pixel_ratio;
            if let Some(scene) = &mut state.scene {
                scene.viewer.canvas_size = state.viewport.size;
            }
        });
    }

    /// Says whether the figure is in view. Out of view it neither runs nor draws, and it does not catch up afterwards.
    #[wasm_bindgen(js_name = setVisible)]
    pub fn set_visible(&self, is_visible: bool) {
        self.change(|state| {
            state.viewport.is_visible = is_visible;
            state.playback.skip_to_next_frame();
        });
    }

    #[wasm_bindgen(js_name = setDark)]
    pub fn set_dark(&self, is_dark: bool) {
        self.change(|state| state.viewport.is_dark = is_dark);
    }

    /// Draws the figure at once and at full quality, even if it is out of view.
    #[wasm_bindgen(js_name = drawNow)]
    pub fn draw_now(&self) {
        engine::draw_now(&self.0);
    }
}
