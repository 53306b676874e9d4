//! One figure, as the page sees it: commands in, and small readouts out.

use super::pace::Pace;
use super::screen::{Canvas, Screen};
use super::sharing::Provenance;
use super::tools::Tools;
use super::{engine, now, readouts};
use crate::base::error::{Error, Result};
use crate::formula::Parameters;
use crate::scene::format::Control;
use crate::scene::json;
use crate::schema::{Field, Formulas, Param, check};
use crate::sim::quantity::Quantity;
use crate::sim::snapshot::Bodies;
use crate::timeline::Lab;
use crate::timeline::backend::Choice;
use crate::view::camera::Orbit;
use crate::view::controls;
use crate::view::draw::Image;
use crate::view::viewer::Viewer;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

#[wasm_bindgen]
pub struct Figure(Rc<RefCell<Screen>>);

impl Default for Figure {
    fn default() -> Self {
        Self::new()
    }
}

impl Figure {
    /// Changes something that shows, and has it drawn.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut Screen) -> T) -> T {
        let screen = &mut *self.0.borrow_mut();
        let outcome = change(screen);
        screen.stale = true;
        if screen.is_showing() {
            engine::wake();
        }
        outcome
    }

    pub(super) fn with_tools<T>(&self, work: impl FnOnce(&Viewer, &mut Tools) -> Result<T>) -> Result<T> {
        let Screen { viewer, tools, .. } = &mut *self.0.borrow_mut();
        work(viewer.as_ref().ok_or_else(nothing_loaded)?, tools)
    }

    pub(super) fn act<T>(&self, action: impl FnOnce(&mut Viewer) -> Result<T>) -> Result<T> {
        self.change(|screen| action(screen.viewer.as_mut().ok_or_else(nothing_loaded)?))
    }

    /// A gesture, which does nothing before a scene is loaded.
    fn gesture(&self, gesture: impl FnOnce(&mut Viewer)) {
        self.change(|screen| screen.viewer.as_mut().map(gesture));
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Viewer, &Screen) -> Result<T>) -> Result<T> {
        let screen = self.0.borrow();
        read(screen.viewer.as_ref().ok_or_else(nothing_loaded)?, &screen)
    }

    /// Makes sure that what is read next is a good state.
    pub(super) fn audit(&self) {
        self.0.borrow_mut().viewer.iter_mut().for_each(|viewer| viewer.lab.audit());
    }

    /// Shows a new viewer in place of the old. If it cannot be made, the old one stays.
    pub(super) fn open(&self, make: impl FnOnce([f64; 2]) -> Result<(Viewer, Provenance)>) -> Result<()> {
        self.change(|screen| {
            let (mut viewer, provenance) = make(screen.size)?;
            viewer.lab.offer(engine::host().as_ref());
            // Only the CPU takes a replay to its very end.
            viewer.lab.choose(if provenance.replay.is_some() && screen.choice == Choice::Auto {
                Choice::Cpu
            } else {
                screen.choice
            });
            (screen.viewer, screen.provenance) = (Some(viewer), provenance);
            (screen.textures, screen.pace, screen.last_frame, screen.tools) = Default::default();
            Ok(())
        })
    }
}

fn nothing_loaded() -> Error {
    Error::new("No scene is loaded yet.")
}

/// The canvas.
#[wasm_bindgen]
impl Figure {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self(Rc::new(RefCell::new(Screen { speed: 1.0, size: [640.0, 400.0], pixel_ratio: 1.0, ..Screen::default() })))
    }

    pub fn attach(&self, element: HtmlCanvasElement, listener: js_sys::Function) -> Result<(), JsValue> {
        let context = element.get_context("2d")?.ok_or("The canvas has no 2D context.")?.unchecked_into();
        engine::register(&self.0);
        self.change(|screen| screen.canvas = Some(Canvas { element, context, listener }));
        Ok(())
    }

    #[wasm_bindgen(js_name = setTexture)]
    pub fn set_texture(&self, path: String, width: u32, height: u32, pixels: Vec<u8>) {
        self.change(|screen| {
            screen.textures.extend(Image::new(width, height, pixels).map(|image| (path, Rc::new(image))))
        });
    }

    /// The warning for a material whose texture the page could not get.
    #[wasm_bindgen(js_name = textureWarning)]
    pub fn texture_warning(&self, material: usize, reason: &str) -> Result<String> {
        self.read(|viewer, _| Ok(viewer.lab.world().scene().missing_texture(material, reason).to_string()))
    }

    pub fn resize(&self, width: f64, height: f64, pixel_ratio: f64) {
        self.change(|screen| {
            (screen.size, screen.pixel_ratio) = ([width.max(1.0), height.max(1.0)], pixel_ratio);
            screen.viewer.iter_mut().for_each(|viewer| viewer.canvas = screen.size);
        });
    }

    /// Out of view a figure neither runs nor draws, and it does not catch up afterwards.
    #[wasm_bindgen(js_name = setVisible)]
    pub fn set_visible(&self, visible: bool) {
        self.change(|screen| (screen.visible, screen.last_frame) = (visible, None));
    }

    #[wasm_bindgen(js_name = setDark)]
    pub fn set_dark(&self, dark: bool) {
        self.change(|screen| screen.dark = dark);
    }

    #[wasm_bindgen(js_name = drawNow)]
    pub fn draw_now(&self) {
        engine::draw_now(&self.0);
    }
}

/// Time, and changes to the scene.
#[wasm_bindgen]
impl Figure {
    #[wasm_bindgen(js_name = setPlaying)]
    pub fn set_playing(&self, playing: bool) {
        self.change(|screen| {
            if screen.playing != playing {
                (screen.playing, screen.pace, screen.last_frame) = (playing, Pace::default(), None);
                screen.viewer.iter_mut().for_each(|viewer| viewer.lab.stand_still());
            }
        });
    }

    #[wasm_bindgen(js_name = setSpeed)]
    pub fn set_speed(&self, speed: f64) {
        self.change(|screen| screen.speed = speed);
    }

    pub fn reset(&self) -> Result<()> {
        self.act(|viewer| viewer.amend(Lab::reset))
    }

    /// Goes back to time 0 with a value set, which is JSON.
    #[wasm_bindgen(js_name = restartWith)]
    pub fn restart_with(&self, path: &str, value: &str) -> Result<()> {
        self.act(|viewer| viewer.amend(|lab| lab.restart_with(&[(path.into(), json::parse(value)?)])))
    }

    /// These four set a goal, which `work` then reaches.
    pub fn allow(&self, seconds: f64) {
        self.gesture(|viewer| viewer.lab.allow(seconds));
    }

    #[wasm_bindgen(js_name = allowOneStep)]
    pub fn allow_one_step(&self) {
        self.gesture(|viewer| viewer.lab.allow_one_step());
    }

    pub fn seek(&self, time: f64) {
        self.gesture(|viewer| viewer.lab.seek(time));
    }

    pub fn rerun(&self) {
        self.gesture(|viewer| viewer.lab.rerun());
    }

    /// Steps for at most about this long, and says whether the goal was reached.
    pub fn work(&self, milliseconds: f64) -> Result<bool> {
        let deadline = now() + milliseconds;
        // Only the end is drawn, since a picture of a large scene can cost many steps.
        let done = {
            let screen = &mut *self.0.borrow_mut();
            let lab = &mut screen.viewer.as_mut().ok_or_else(nothing_loaded)?.lab;
            lab.offer(engine::host().as_ref());
            // The last answer may take the run back, and it then has further to go.
            lab.work(false, || now() > deadline) && lab.settle(false) && lab.work(false, || true)
        };
        if done {
            self.gesture(|viewer| viewer.lab.audit());
        }
        Ok(done)
    }

    /// `value` is JSON. With `as_slider`, a starting value starts the run again.
    pub fn set(&self, path: &str, value: &str, as_slider: bool) -> Result<()> {
        let value = json::parse_loosely(value).map_err(|error| error.within(path))?;
        self.act(|viewer| viewer.set(path, value, as_slider))
    }
}

/// The pointer and the camera. Places are in CSS pixels from the top left.
#[wasm_bindgen]
impl Figure {
    #[wasm_bindgen(js_name = isOverBody)]
    pub fn is_over_body(&self, x: f64, y: f64, slop: f64) -> bool {
        self.read(|viewer, _| Ok(viewer.pick([x, y], slop).is_some())).unwrap_or(false)
    }

    pub fn press(&self, x: f64, y: f64, slop: f64) -> bool {
        self.act(|viewer| Ok(viewer.press([x, y], slop))).unwrap_or(false)
    }

    pub fn select(&self) {
        self.gesture(Viewer::select);
    }

    #[wasm_bindgen(js_name = selectNext)]
    pub fn select_next(&self, by: i32) {
        self.gesture(|viewer| viewer.select_next(by));
    }

    pub fn drag(&self, x: f64, y: f64) {
        self.gesture(|viewer| viewer.drag([x, y]));
    }

    pub fn cut(&self, from_x: f64, from_y: f64, to_x: f64, to_y: f64) {
        self.gesture(|viewer| viewer.cut([[from_x, from_y], [to_x, to_y]]));
    }

    #[wasm_bindgen(js_name = cutAtSelection)]
    pub fn cut_at_selection(&self) {
        self.gesture(Viewer::cut_at_selection);
    }

    pub fn promote(&self, x: f64, y: f64, slop: f64) -> Result<()> {
        self.act(|viewer| viewer.promote([x, y], slop))
    }

    pub fn release(&self) {
        self.gesture(Viewer::release);
    }

    pub fn turn(&self, yaw: f64, pitch: f64) {
        self.gesture(|viewer| viewer.turn(yaw, pitch));
    }

    pub fn pan(&self, x: f64, y: f64) {
        self.gesture(|viewer| viewer.pan([x, y]));
    }

    pub fn zoom(&self, factor: f64) {
        self.gesture(|viewer| viewer.orbit.scale(factor));
    }

    pub fn home(&self) {
        self.gesture(|viewer| viewer.orbit = Orbit::default());
    }
}

/// Readouts. The text ones are JSON, with the types in www/engine/readouts.ts.
#[wasm_bindgen]
impl Figure {
    /// What changes only with the scene.
    pub fn about(&self) -> Result<String> {
        self.read(|viewer, screen| Ok(readouts::about(viewer, screen).to_string()))
    }

    /// What changes from frame to frame.
    pub fn status(&self) -> Result<String> {
        self.read(|viewer, screen| Ok(readouts::status(viewer, screen).to_string()))
    }

    /// The ledger and the momenta, which in a large scene cost as much as a step.
    pub fn readings(&self) -> Result<String> {
        self.read(|viewer, _| Ok(readouts::readings(&viewer.lab).to_string()))
    }

    /// The rows that a graph shows of one run, with a number for each of the columns that `about` lists.
    pub fn samples(&self, run: usize, whole_run: bool) -> Result<Vec<f64>> {
        self.read(|Viewer { lab, .. }, _| {
            let track = lab.tracks().nth(run).unwrap_or(&lab.track);
            Ok(track.recorder.window(&track.world, lab.time(), whole_run))
        })
    }

    pub fn histogram(&self, index: usize) -> Result<Vec<f64>> {
        self.read(|viewer, _| Ok(viewer.lab.world().histogram(index).concat()))
    }

    pub fn csv(&self) -> Result<String> {
        self.read(|viewer, _| Ok(crate::timeline::recorder::to_csv(&viewer.lab)))
    }

    /// A value of the scene as it is written, or its default.
    pub fn value(&self, path: &str) -> Result<String> {
        self.read(|viewer, _| Ok(viewer.lab.world().scene().place(path)?.value.to_string()))
    }

    pub fn source(&self) -> Result<String> {
        self.read(|viewer, _| Ok(viewer.lab.world().scene().to_json()))
    }

    /// Describes a control, given as a scene would write it. With `is_fresh`, its range is about the present value.
    pub fn control(&self, declaration: &str, is_fresh: bool) -> Result<String> {
        let mut declaration = json::parse(declaration)?;
        check(
            &mut declaration,
            Control::KIND,
            &Field::new("", "", Control::KIND),
            &mut Formulas::WorkedOut(&Parameters::default()),
        )?;
        let control = Control::read(&declaration);
        self.read(|viewer, _| {
            let scene = viewer.lab.world().scene();
            Ok(controls::describe(&control, scene, if is_fresh { scene } else { &viewer.opened })?.to_string())
        })
    }

    /// The value and the unit of a quantity.
    pub fn measure(&self, path: &str) -> Result<String> {
        self.read(|viewer, _| {
            let world = viewer.lab.world();
            let quantity = Quantity::parse(path, world.model())?;
            Ok(object!({ "value": world.measure(&quantity), "unit": quantity.unit(world.model()) }).to_string())
        })
    }

    pub fn snapshot(&self, bodies: &str) -> Result<String> {
        let bodies = Bodies::parse(bodies).map_err(|message| Error::at("bodies", message))?;
        self.audit();
        self.read(|viewer, _| Ok(serde_json::json!(viewer.lab.world().snapshot(bodies)).to_string()))
    }
}
