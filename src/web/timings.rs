//! What each part of a figure's frames costs, for the performance overlay.

/// The weight of the latest frame in the moving averages.
const SMOOTHING: f64 = 0.1;

/// A part of a frame's work on the page's own thread.
#[derive(Clone, Copy)]
pub enum FramePart {
    Physics,
    DrawList,
    Drawing,
}

/// An exponential moving average of the milliseconds that each [`FramePart`] takes.
#[derive(Default)]
pub struct FrameTimings([f64; 3]);

impl FrameTimings {
    /// Records a part of a frame that has just ended, and that began at the time `start`, in milliseconds.
    pub fn record(&mut self, part: FramePart, start: f64) {
        let average = &mut self.0[part as usize];
        *average += SMOOTHING * (super::now() - start - *average);
    }

    pub fn milliseconds(&self, part: FramePart) -> f64 {
        self.0[part as usize]
    }
}
