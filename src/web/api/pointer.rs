//! The pointer and the camera. Places are in CSS pixels from the picture's top left, and `slop` is the number of pixels
//! by which the pointer may miss.

use super::Figure;
use crate::base::error::Result;
use crate::view::camera::Orbit;
use crate::view::viewer::Viewer;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Figure {
    #[wasm_bindgen(js_name = isOverBody)]
    pub fn is_over_body(&self, x: f64, y: f64, slop: f64) -> bool {
        self.scene().is_ok_and(|scene| scene.viewer.pick([x, y], slop).is_some())
    }

    /// Takes hold of the body under the pointer, and returns whether there is one.
    pub fn press(&self, x: f64, y: f64, slop: f64) -> bool {
        self.change_viewer(|viewer| Ok(viewer.press([x, y], slop))).unwrap_or(false)
    }

    /// Pulls the body that is held toward the pointer.
    pub fn drag(&self, x: f64, y: f64) {
        self.change_if_loaded(|viewer| viewer.drag([x, y]));
    }

    /// Lets go of the body that is held.
    pub fn release(&self) {
        self.change_if_loaded(Viewer::release);
    }

    /// Selects the body that is held, or clears the selection if none is.
    pub fn select(&self) {
        self.change_if_loaded(Viewer::select);
    }

    /// Moves the selection to the next body with 1, or to the previous body with −1.
    #[wasm_bindgen(js_name = selectNext)]
    pub fn select_next(&self, by: i32) {
        self.change_if_loaded(|viewer| viewer.select_next(by));
    }

    /// Cuts the soft bodies that a stroke across the picture passes over.
    pub fn cut(&self, from_x: f64, from_y: f64, to_x: f64, to_y: f64) {
        self.change_if_loaded(|viewer| viewer.cut([[from_x, from_y], [to_x, to_y]]));
    }

    /// Cuts a soft body beside the selected point.
    #[wasm_bindgen(js_name = cutAtSelection)]
    pub fn cut_at_selection(&self) {
        self.change_if_loaded(Viewer::cut_at_selection);
    }

    /// Turns the tracer under the pointer into an SPH particle.
    pub fn promote(&self, x: f64, y: f64, slop: f64) -> Result<()> {
        self.change_viewer(|viewer| viewer.promote([x, y], slop))
    }

    /// Orbits the camera about its target, by angles in radians.
    pub fn orbit(&self, yaw: f64, pitch: f64) {
        self.change_if_loaded(|viewer| viewer.rotate_camera(yaw, pitch));
    }

    /// Pans the camera, so that the picture moves by this many pixels.
    pub fn pan(&self, x: f64, y: f64) {
        self.change_if_loaded(|viewer| viewer.pan_camera([x, y]));
    }

    /// Multiplies the camera's distance from its target by `factor`.
    pub fn zoom(&self, factor: f64) {
        self.change_if_loaded(|viewer| viewer.orbit.zoom_by(factor));
    }

    #[wasm_bindgen(js_name = resetCamera)]
    pub fn reset_camera(&self) {
        self.change_if_loaded(|viewer| viewer.orbit = Orbit::default());
    }
}
