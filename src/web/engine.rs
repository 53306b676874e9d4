//! The frame loop, which every figure on a page shares. It sleeps when none has anything to do.

use super::backend::Chore;
use super::display::Display;
use super::pace::{LONGEST_FRAME, Quality};
use super::screen::Screen;
use super::{now, sketch};
use crate::sim::remote::Host;
use crate::view::draw::builder;
use crate::view::draw::builder::Settings;
use crate::view::draw::list::Picture;
use crate::view::viewer::Viewer;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use wasm_bindgen::prelude::*;

/// Milliseconds of physics in a frame, for all figures together.
const BUDGET: f64 = 12.0;
/// A device that is lost this many times within a minute is given up on.
const LOSSES: usize = 4;

#[derive(Default)]
struct Engine {
    screens: Vec<Weak<RefCell<Screen>>>,
    display: Option<Display>,
    reopening: bool,
    /// When the device was lost, in the last minute.
    losses: Vec<f64>,
    quality: Quality,
    picture: Picture,
}

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
    static HOST: RefCell<Option<Arc<dyn Host>>> = const { RefCell::new(None) };
    static AWAKE: Cell<bool> = const { Cell::new(false) };
    static ON_FRAME: Closure<dyn Fn(f64)> = Closure::new(frame);
}

/// Opens this module's back end. Figures are drawn plainly in 2D without it.
#[wasm_bindgen(js_name = openDisplay)]
pub async fn open_display() {
    let display = Display::open().await;
    HOST.set(display.as_ref().and_then(|display| display.host.clone()));
    ENGINE.with_borrow_mut(|engine| {
        (engine.display, engine.reopening) = (display, false);
        engine.redraw_all();
    });
    wake();
}

/// `"webgpu"`, `"webgl2"` or `"none"`.
#[wasm_bindgen]
pub fn renderer() -> String {
    ENGINE
        .with_borrow(|engine| if engine.display.is_some() || engine.reopening { Display::NAME } else { "none" })
        .into()
}

/// The device that runs can be stepped on.
pub fn host() -> Option<Arc<dyn Host>> {
    HOST.with_borrow(Clone::clone)
}

pub fn register(screen: &Rc<RefCell<Screen>>) {
    ENGINE.with_borrow_mut(|engine| {
        engine.screens.retain(|screen| screen.strong_count() > 0);
        engine.screens.push(Rc::downgrade(screen));
    });
}

pub fn wake() {
    if let Some(window) = web_sys::window().filter(|_| !AWAKE.replace(true)) {
        ON_FRAME.with(|callback| _ = window.request_animation_frame(callback.as_ref().unchecked_ref()));
    }
}

/// Draws a figure at once and at full quality, wherever it is: for printing, and for saving its picture.
///
/// This cannot wait for a lost device to be replaced, so it then draws in 2D.
pub fn draw_now(screen: &RefCell<Screen>) {
    ENGINE.with_borrow_mut(|engine| {
        engine.check_display();
        engine.draw(&mut screen.borrow_mut(), &Quality::default(), [1, 1]);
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
    /// Returns the listeners of the figures that changed.
    fn frame(&mut self, time: f64) -> Vec<js_sys::Function> {
        self.check_display();
        let visible: Vec<_> =
            self.screens.iter().filter_map(Weak::upgrade).filter(|screen| screen.borrow().is_showing()).collect();
        let playing = visible.iter().filter(|screen| screen.borrow().playing).count();
        let mut longest = None;
        for screen in &visible {
            let deadline = now() + BUDGET / playing.max(1) as f64;
            longest = screen.borrow_mut().tick(time, deadline).or(longest);
        }
        if let Some(seconds) = longest {
            self.quality.observe(seconds.min(LONGEST_FRAME));
        }

        // What stands still is drawn once, so it can be drawn well.
        let (moving, still) = (std::mem::take(&mut self.quality), Quality::default());
        let quality = |screen: &Screen| if screen.playing { &moving } else { &still };
        let sizes = visible.iter().map(|screen| self.size_of(&screen.borrow(), quality(&screen.borrow())));
        let largest = sizes.fold([1, 1], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let mut listeners = Vec::new();
        for screen in visible.iter().filter(|screen| screen.borrow().stale) {
            let screen = &mut *screen.borrow_mut();
            // While a lost device is replaced, the last picture stays.
            if !self.reopening {
                self.draw(screen, quality(screen), largest);
            }
            listeners.extend(screen.listener());
        }
        self.quality = moving;
        if visible.iter().any(|screen| screen.borrow().playing) {
            wake();
        }
        listeners
    }

    fn redraw_all(&self) {
        self.screens.iter().filter_map(Weak::upgrade).for_each(|screen| screen.borrow_mut().stale = true);
    }

    /// Replaces a device that was lost. Figures go on in 2D after one that refuses to draw, or after too many losses.
    fn check_display(&mut self) {
        let Some(failed) = self.display.take_if(|display| display.is_lost() || display.has_refused()) else { return };
        HOST.take();
        self.losses.retain(|time| now() - time < 60_000.0);
        self.losses.push(now());
        self.reopening = self.losses.len() < LOSSES && !failed.has_refused();
        if self.reopening {
            wasm_bindgen_futures::spawn_local(open_display());
        } else {
            self.redraw_all();
        }
    }

    /// How many pixels to draw each of a figure's pictures with.
    fn size_of(&self, screen: &Screen, quality: &Quality) -> [u32; 2] {
        let (grid, whole) = (screen.viewer.as_ref().map_or([1, 1], Viewer::grid), screen.pixels());
        let full = [0, 1].map(|side| whole[side].div_ceil(grid[side] as u32));
        let limit = self.display.as_ref().map_or(u32::MAX, Display::limit);
        let scale = quality.resolution().min(f64::from(limit) / f64::from(full[0].max(full[1])));
        full.map(|side| ((f64::from(side) * scale) as u32).max(1))
    }

    /// `room` is the size that the shared canvas is to have at least, so that it is not resized between figures.
    fn draw(&mut self, screen: &mut Screen, quality: &Quality, room: [u32; 2]) {
        let (size, full) = (self.size_of(screen, quality), screen.pixels());
        let (Some(viewer), Some(canvas)) = (&screen.viewer, &screen.canvas) else { return };
        let pixel_ratio = f64::from(size[0]) / viewer.size()[0];
        let settings =
            Settings { dark: screen.dark, shadows: quality.shadows(), pixel_ratio, textures: &screen.textures };
        let (context, [columns, rows]) = (canvas.context_sized(full), viewer.grid().map(|count| count as u32));
        let [width, height] = [full[0].div_ceil(columns), full[1].div_ceil(rows)];
        screen.stale = false;
        for pane in 0..columns * rows {
            let area = [pane % columns * width, pane / columns * height, width, height];
            if pane as usize >= viewer.panes() {
                context.set_fill_style_str(&crate::schema::Color(self.picture.background).to_css());
                context.fill_rect(area[0].into(), area[1].into(), width.into(), height.into());
                continue;
            }
            let start = now();
            builder::set(&mut self.picture, viewer, &settings, pane as usize);
            screen.costs.note(Chore::Staging, start);
            let start = now();
            match &mut self.display {
                Some(display) => {
                    display.fit([size[0].max(room[0]), size[1].max(room[1])]);
                    screen.stale |= !display.show(&self.picture, size, context, area);
                }
                None => sketch::draw(&self.picture, context, area),
            }
            screen.costs.note(Chore::Drawing, start);
        }
        // The picture must not keep a removed figure's textures alive.
        self.picture.clear();
        if screen.stale {
            wake();
        }
    }
}
