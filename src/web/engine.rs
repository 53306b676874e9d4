//! The frame loop, which every figure on a page shares. It sleeps while no figure has anything to do.

use super::display::Display;
use super::figure::FigureState;
use super::playback::LONGEST_FRAME;
use super::quality::Quality;
use super::timings::FramePart;
use super::{canvas_2d, now};
use crate::backend::Device;
use crate::view::draw::builder;
use crate::view::draw::builder::DrawSettings;
use crate::view::draw::list::DrawList;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// The milliseconds of physics in one frame, for all figures together.
const PHYSICS_BUDGET: f64 = 12.0;
/// The number of losses of the device within [`LOSS_WINDOW`] at which the engine gives up on it.
const MOST_LOSSES: usize = 4;
/// The milliseconds for which a loss of the device is remembered.
const LOSS_WINDOW: f64 = 60_000.0;

/// The state that all the figures on a page share.
#[derive(Default)]
struct Engine {
    figures: Vec<Weak<RefCell<FigureState>>>,
    display: Option<Display>,
    /// Whether a lost device is being replaced.
    is_reopening: bool,
    /// The time of each recent loss of the device, in milliseconds.
    losses: Vec<f64>,
    /// The quality at which playing figures are drawn.
    quality: Quality,
    /// The draw list, which is reused for every picture.
    picture: DrawList,
}

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
    /// The display's device, if it can compute. It stands apart so that figures can reach it during a frame.
    static HOST: RefCell<Option<Arc<dyn Device>>> = const { RefCell::new(None) };
    /// Whether an animation frame has been requested.
    static AWAKE: Cell<bool> = const { Cell::new(false) };
    static ON_FRAME: Closure<dyn Fn(f64)> = Closure::new(frame);
}

/// Opens this module's graphics device. Without one, figures are drawn plainly in 2D.
#[wasm_bindgen(js_name = openDisplay)]
pub async fn open_display() {
    let display = Display::open().await;
    HOST.set(display.as_ref().and_then(|display| display.host.clone()));
    ENGINE.with_borrow_mut(|engine| {
        engine.display = display;
        engine.is_reopening = false;
        engine.redraw_all();
    });
    wake();
}

/// The name of the graphics API that draws the figures: `"webgpu"`, `"webgl2"` or `"none"`.
#[wasm_bindgen]
pub fn renderer() -> String {
    ENGINE
        .with_borrow(|engine| if engine.display.is_some() || engine.is_reopening { Display::NAME } else { "none" })
        .into()
}

/// The GPU that runs can be stepped on, if the page has one.
pub fn host() -> Option<Arc<dyn Device>> {
    HOST.with_borrow(Clone::clone)
}

/// Adds a figure to the frame loop, for as long as the figure lives.
pub fn register(figure: &Rc<RefCell<FigureState>>) {
    ENGINE.with_borrow_mut(|engine| {
        engine.figures.retain(|figure| figure.strong_count() > 0);
        engine.figures.push(Rc::downgrade(figure));
    });
}

/// Requests an animation frame, unless one is already requested.
pub fn wake() {
    if let Some(window) = web_sys::window().filter(|_| !AWAKE.replace(true)) {
        ON_FRAME.with(|callback| _ = window.request_animation_frame(callback.as_ref().unchecked_ref()));
    }
}

/// Draws a figure at once and at full quality, wherever it is: for printing, and for saving its picture.
///
/// The drawing cannot wait for a lost device to be replaced, so it is then done in 2D.
pub fn draw_now(figure: &RefCell<FigureState>) {
    ENGINE.with_borrow_mut(|engine| {
        engine.check_display();
        engine.draw(&mut figure.borrow_mut(), &Quality::default(), [1, 1]);
    });
}

fn frame(time: f64) {
    AWAKE.set(false);
    // A listener may call back into a figure, so none is told until nothing is borrowed.
    for listener in ENGINE.with_borrow_mut(|engine| engine.frame(time)) {
        if let Err(error) = listener.call0(&JsValue::NULL) {
            web_sys::console::error_1(&error);
        }
    }
}

impl Engine {
    /// Advances and draws every figure that is in view. Returns the listeners of the figures that changed.
    fn frame(&mut self, time: f64) -> Vec<js_sys::Function> {
        self.check_display();
        let visible: Vec<_> =
            self.figures.iter().filter_map(Weak::upgrade).filter(|figure| figure.borrow().is_showing()).collect();
        let playing = visible.iter().filter(|figure| figure.borrow().playback.is_playing()).count();
        let mut frame_seconds = None;
        for figure in &visible {
            let deadline = now() + PHYSICS_BUDGET / playing.max(1) as f64;
            frame_seconds = figure.borrow_mut().advance(time, deadline).or(frame_seconds);
        }
        if let Some(seconds) = frame_seconds {
            self.quality.observe(seconds.min(LONGEST_FRAME));
        }

        // A paused figure is drawn only once, so it can be drawn at full quality.
        let adaptive = std::mem::take(&mut self.quality);
        let full = Quality::default();
        let quality = |figure: &FigureState| if figure.playback.is_playing() { &adaptive } else { &full };
        let sizes = visible.iter().map(|figure| self.pane_size(&figure.borrow(), quality(&figure.borrow())));
        let largest = sizes.fold([1, 1], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let mut listeners = Vec::new();
        for figure in visible.iter().filter(|figure| figure.borrow().viewport.is_stale) {
            let figure = &mut *figure.borrow_mut();
            // While a lost device is replaced, the last picture stays.
            if !self.is_reopening {
                self.draw(figure, quality(figure), largest);
            }
            listeners.extend(figure.viewport.listener());
        }
        self.quality = adaptive;
        if visible.iter().any(|figure| figure.borrow().playback.is_playing()) {
            wake();
        }
        listeners
    }

    fn redraw_all(&self) {
        self.figures.iter().filter_map(Weak::upgrade).for_each(|figure| figure.borrow_mut().viewport.is_stale = true);
    }

    /// Replaces a device that was lost. Figures go on in 2D after one that refuses to draw, or after too many losses.
    fn check_display(&mut self) {
        let Some(failed) = self.display.take_if(|display| display.is_lost() || display.has_refused()) else { return };
        HOST.take();
        self.losses.retain(|time| now() - time < LOSS_WINDOW);
        self.losses.push(now());
        self.is_reopening = self.losses.len() < MOST_LOSSES && !failed.has_refused();
        if self.is_reopening {
            wasm_bindgen_futures::spawn_local(open_display());
        } else {
            self.redraw_all();
        }
    }

    /// The width and the height, in pixels, at which to draw each of a figure's panes.
    fn pane_size(&self, figure: &FigureState, quality: &Quality) -> [u32; 2] {
        let grid = figure.scene.as_ref().map_or([1, 1], |scene| scene.viewer.pane_grid());
        let whole = figure.viewport.pixels();
        let full = [0, 1].map(|side| whole[side].div_ceil(grid[side] as u32));
        let limit = self.display.as_ref().map_or(u32::MAX, Display::limit);
        let scale = quality.resolution().min(f64::from(limit) / f64::from(full[0].max(full[1])));
        full.map(|side| ((f64::from(side) * scale) as u32).max(1))
    }

    /// Draws a figure. The shared canvas is made at least `least_size`, so that it is not resized between figures.
    fn draw(&mut self, figure: &mut FigureState, quality: &Quality, least_size: [u32; 2]) {
        let size = self.pane_size(figure, quality);
        let full = figure.viewport.pixels();
        let (Some(scene), Some(canvas)) = (&figure.scene, &figure.viewport.canvas) else { return };
        let viewer = &scene.viewer;
        let pixel_ratio = f64::from(size[0]) / viewer.pane_size()[0];
        let settings = DrawSettings {
            dark: figure.viewport.is_dark,
            shadows: quality.has_shadows(),
            pixel_ratio,
            textures: &scene.textures,
        };
        let context = canvas.context_sized(full);
        let [columns, rows] = viewer.pane_grid().map(|count| count as u32);
        let [width, height] = [full[0].div_ceil(columns), full[1].div_ceil(rows)];
        figure.viewport.is_stale = false;
        for pane in 0..columns * rows {
            let area = [pane % columns * width, pane / columns * height, width, height];
            if pane as usize >= viewer.pane_count() {
                context.set_fill_style_str(&crate::schema::Color(self.picture.background).to_css());
                context.fill_rect(area[0].into(), area[1].into(), width.into(), height.into());
                continue;
            }
            let start = now();
            builder::build(&mut self.picture, viewer, &settings, pane as usize);
            figure.timings.record(FramePart::DrawList, start);
            let start = now();
            match &mut self.display {
                Some(display) => {
                    display.fit([size[0].max(least_size[0]), size[1].max(least_size[1])]);
                    figure.viewport.is_stale |= !display.show(&self.picture, size, context, area);
                }
                None => canvas_2d::draw(&self.picture, context, area),
            }
            figure.timings.record(FramePart::Drawing, start);
        }
        // The picture must not keep a removed figure's textures alive.
        self.picture.clear();
        if figure.viewport.is_stale {
            wake();
        }
    }
}
