//! The place on the page where a figure is drawn.

use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

/// The most device pixels along a side of a figure's canvas.
const LONGEST_SIDE: u32 = 8192;

/// A figure's own 2D canvas, which its picture is copied into.
pub struct Canvas {
    pub element: HtmlCanvasElement,
    pub context: CanvasRenderingContext2d,
    /// The page's function to call after each frame that drew the figure.
    pub listener: js_sys::Function,
}

impl Canvas {
    /// The canvas's context, once the canvas has been given this size in device pixels.
    pub fn context_sized(&self, [width, height]: [u32; 2]) -> &CanvasRenderingContext2d {
        if [self.element.width(), self.element.height()] != [width, height] {
            self.element.set_width(width);
            self.element.set_height(height);
        }
        &self.context
    }
}

/// A figure's canvas, and what the page has said about its size, its visibility and its theme.
pub struct Viewport {
    /// The canvas, once the page has attached one. A figure can be stepped without a canvas.
    pub canvas: Option<Canvas>,
    /// The width and the height, in CSS pixels.
    pub size: [f64; 2],
    /// The number of device pixels along one CSS pixel.
    pub pixel_ratio: f64,
    pub is_visible: bool,
    /// Whether the page has the dark theme.
    pub is_dark: bool,
    /// Whether the canvas is out of date, and must be drawn in the next frame.
    pub is_stale: bool,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            canvas: None,
            size: [640.0, 400.0],
            pixel_ratio: 1.0,
            is_visible: false,
            is_dark: false,
            is_stale: false,
        }
    }
}

impl Viewport {
    pub fn is_in_view(&self) -> bool {
        self.is_visible && self.canvas.is_some()
    }

    /// The width and the height, in device pixels.
    pub fn pixels(&self) -> [u32; 2] {
        self.size.map(|side| ((side * self.pixel_ratio).round() as u32).clamp(1, LONGEST_SIDE))
    }

    pub fn listener(&self) -> Option<js_sys::Function> {
        self.canvas.as_ref().map(|canvas| canvas.listener.clone())
    }
}
