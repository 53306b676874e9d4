//! What the engine keeps of one figure, and how its run follows the clock.

use super::backend::{Chore, Costs};
use super::pace::{LONGEST_FRAME, Pace};
use super::sharing::Provenance;
use super::tools::Tools;
use super::{engine, now};
use crate::timeline::backend::Choice;
use crate::view::draw::builder::Textures;
use crate::view::viewer::Viewer;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

pub struct Canvas {
    pub element: HtmlCanvasElement,
    pub context: CanvasRenderingContext2d,
    /// Called after each frame that drew the figure.
    pub listener: js_sys::Function,
}

impl Canvas {
    pub fn context_sized(&self, [width, height]: [u32; 2]) -> &CanvasRenderingContext2d {
        if [self.element.width(), self.element.height()] != [width, height] {
            self.element.set_width(width);
            self.element.set_height(height);
        }
        &self.context
    }
}

/// What the engine knows of a figure. A simulation needs no canvas.
#[derive(Default)]
pub struct Screen {
    pub viewer: Option<Viewer>,
    pub canvas: Option<Canvas>,
    pub provenance: Provenance,
    pub textures: Textures,
    /// The files that have been offered for the next scene's meshes.
    pub meshes: Vec<(String, Option<Vec<u8>>)>,
    pub playing: bool,
    pub dark: bool,
    /// Whether the canvas shows something other than the present.
    pub stale: bool,
    pub pace: Pace,
    pub costs: Costs,
    /// It holds from one scene to the next.
    pub choice: Choice,
    pub tools: Tools,
    pub visible: bool,
    pub speed: f64,
    /// In CSS pixels, and the device pixels in one of those.
    pub size: [f64; 2],
    pub pixel_ratio: f64,
    /// When the last frame was, while it plays in view.
    pub last_frame: Option<f64>,
}

impl Screen {
    pub fn is_showing(&self) -> bool {
        self.visible && self.viewer.is_some() && self.canvas.is_some()
    }

    pub fn pixels(&self) -> [u32; 2] {
        self.size.map(|side| ((side * self.pixel_ratio).round() as u32).clamp(1, 8192))
    }

    pub fn listener(&self) -> Option<js_sys::Function> {
        self.canvas.as_ref().map(|canvas| canvas.listener.clone())
    }

    /// Lets the run follow the clock to a frame's time, if it is playing, and returns the seconds since the last.
    pub fn tick(&mut self, time: f64, deadline: f64) -> Option<f64> {
        let (viewer, start) = (self.viewer.as_mut()?, now());
        let lab = &mut viewer.lab;
        lab.offer(engine::host().as_ref());
        lab.backend.is_inspected = viewer.selected.is_some() || viewer.design.is_some();
        self.stale |= self.playing || lab.rivals.iter().any(|rival| rival.is_behind(lab.shown_time()));
        if !self.playing {
            // A run on a GPU that is paused brings its points back, for whatever is asked next.
            let was_settled = lab.world().is_settled();
            if !(lab.catch_up(&mut || now() > deadline) & (lab.step_is_due() || lab.settle(false))) {
                engine::wake();
            }
            self.stale |= !was_settled && lab.world().is_settled();
            return None;
        }
        let elapsed = (time - self.last_frame.replace(time)?) / 1000.0;
        let (rate, before, counted) =
            (self.speed * lab.world().scene().spec.view.speed, lab.time(), elapsed.min(LONGEST_FRAME));
        lab.allow(counted * rate);
        let mut gained = counted;
        if !lab.work(true, || now() > deadline) {
            lab.stand_still();
            gained = (lab.time() - before) / rate;
        }
        self.pace.observe(elapsed, (elapsed - gained).max(0.0));
        self.playing = !lab.is_over();
        self.costs.note(Chore::Physics, start);
        Some(elapsed)
    }
}
