//! Playback, stepping to a goal, changes to the running scene, and the choice of a back end.

use super::Figure;
use crate::base::error::{Error, Result};
use crate::scene::format::Precision;
use crate::scene::json;
use crate::timeline::Lab;
use crate::timeline::backend::Choice;
use crate::web::{engine, now};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Figure {
    /// Whether the figure has a run that follows the clock.
    #[wasm_bindgen(js_name = isPlaying)]
    pub fn is_playing(&self) -> bool {
        let state = self.0.borrow();
        state.scene.is_some() && state.playback.is_playing()
    }

    #[wasm_bindgen(js_name = setPlaying)]
    pub fn set_playing(&self, is_playing: bool) {
        self.change(|state| {
            state.playback.set_playing(is_playing, state.scene.as_mut().map(|scene| &mut scene.viewer.lab))
        });
    }

    /// Sets the playback speed, as a multiple of the scene's `view.speed`.
    #[wasm_bindgen(js_name = setSpeed)]
    pub fn set_speed(&self, speed: f64) {
        self.change(|state| state.playback.speed = speed);
    }

    /// Sets a goal for `work`: this many simulated seconds further on.
    pub fn allow(&self, seconds: f64) {
        self.change_if_loaded(|viewer| viewer.lab.extend_goal(seconds));
    }

    /// Sets a goal for `work`: one step further on.
    #[wasm_bindgen(js_name = allowOneStep)]
    pub fn allow_one_step(&self) {
        self.change_if_loaded(|viewer| viewer.lab.set_goal_next_step());
    }

    /// Sets a goal for `work`: a time, in seconds, that the run has already reached.
    pub fn seek(&self, time: f64) {
        self.change_if_loaded(|viewer| viewer.lab.seek(time));
    }

    /// Sets a goal for `work`: the present, reached again from time 0 so that the plots record the whole run.
    pub fn rerun(&self) {
        self.change_if_loaded(|viewer| viewer.lab.rerun());
    }

    /// Steps toward the goal for at most about this long, and returns whether the goal was reached.
    pub fn work(&self, milliseconds: f64) -> Result<bool> {
        let deadline = now() + milliseconds;
        // Only the end is drawn, since a picture of a large scene can cost as much as many steps.
        let is_done = {
            let lab = &mut self.scene_mut()?.viewer.lab;
            lab.set_device(engine::host().as_ref());
            // A GPU's last readback may take the run back, and the run then has further to go.
            lab.advance(false, || now() > deadline) && lab.read_back_points(false) && lab.advance(false, || true)
        };
        if is_done {
            self.change_if_loaded(|viewer| viewer.lab.audit());
        }
        Ok(is_done)
    }

    /// Goes back to time 0, keeping the values that were set.
    pub fn reset(&self) -> Result<()> {
        self.change_viewer(|viewer| viewer.edit(Lab::reset))
    }

    /// Goes back to time 0 with one value set. `value` is JSON.
    #[wasm_bindgen(js_name = restartWith)]
    pub fn restart_with(&self, path: &str, value: &str) -> Result<()> {
        self.change_viewer(|viewer| viewer.edit(|lab| lab.restart_with(&[(path.into(), json::parse(value)?)])))
    }

    /// Goes back to time 0 with several values set. `changes` is a JSON object with a key for each path.
    #[wasm_bindgen(js_name = restartWithAll)]
    pub fn restart_with_all(&self, changes: &str) -> Result<()> {
        let changes: Vec<_> = json::parse(changes)?.as_object().cloned().into_iter().flatten().collect();
        self.change_viewer(|viewer| viewer.edit(|lab| lab.restart_with(&changes)))
    }

    /// Sets a value of the running scene. `value` is JSON. With `as_slider`, an initial condition starts the run again.
    pub fn set(&self, path: &str, value: &str, as_slider: bool) -> Result<()> {
        let value = json::parse_loosely(value).map_err(|error| error.within(path))?;
        self.change_viewer(|viewer| viewer.set(path, value, as_slider))
    }

    /// Chooses the back end: `"auto"`, `"cpu"` or `"gpu"`. Choosing the GPU restarts an f64 scene in f32.
    #[wasm_bindgen(js_name = setBackend)]
    pub fn set_backend(&self, name: &str) -> Result<()> {
        let choice = Choice::ALL.iter().find(|choice| choice.name() == name);
        let choice = *choice.ok_or_else(|| Error::at("backend", "this must be \"auto\", \"cpu\" or \"gpu\"."))?;
        self.change(|state| state.loader.backend = choice);
        self.change_viewer(|viewer| {
            viewer.lab.choose_backend(choice);
            let is_f64 = viewer.lab.world().scene().spec.solver.precision == Precision::F64;
            if choice == Choice::Gpu && is_f64 && viewer.lab.backend.device().is_some() {
                viewer.set("solver.precision", "f32".into(), true)?;
            }
            Ok(())
        })
    }

    /// Asks for the present points to be read back from the GPU, and returns whether they are on the CPU already.
    /// The run waits until they are.
    #[wasm_bindgen(js_name = readBack)]
    pub fn read_back(&self) -> bool {
        let is_on_gpu = self
            .scene()
            .is_ok_and(|scene| scene.viewer.lab.world().is_on_device() || scene.viewer.lab.is_waiting_for_gpu());
        !is_on_gpu || self.change_viewer(|viewer| Ok(viewer.lab.read_back_points(true))).unwrap_or(true)
    }
}
