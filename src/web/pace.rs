//! Keeps the page responsive on a slow machine: first by drawing less finely, and then by running slower.

/// A frame never counts for more than this many seconds, so that a stall is not caught up with.
pub const LONGEST_FRAME: f64 = 0.25;

/// How finely to draw, from how long frames have been taking.
#[derive(Default)]
pub struct Quality {
    /// 0 is full quality.
    level: usize,
    /// Seconds of slow frames, or if negative of quick ones, since the level last changed.
    strain: f64,
    /// How many times a return to finer drawing has had to be taken back.
    relapses: i32,
    recovered: bool,
}

impl Quality {
    const RESOLUTIONS: [f64; 4] = [1.0, 0.75, 0.75, 0.5];

    pub fn resolution(&self) -> f64 {
        Self::RESOLUTIONS[self.level]
    }

    pub fn shadows(&self) -> bool {
        self.level < 2
    }

    pub fn observe(&mut self, frame: f64) {
        // A screen or a battery saver may hold frames at 30 Hz, which is no sign of strain.
        const SLOW: f64 = 1.0 / 27.0;
        self.strain = if frame > SLOW { self.strain.max(0.0) + frame } else { self.strain - frame };
        if self.strain > 0.75 && self.level + 1 < Self::RESOLUTIONS.len() {
            self.relapses += i32::from(std::mem::take(&mut self.recovered));
            (self.level, self.strain) = (self.level + 1, 0.0);
        } else if self.strain < -3.0 * 3_f64.powi(self.relapses) && self.level > 0 {
            (self.level, self.strain, self.recovered) = (self.level - 1, 0.0, true);
        }
    }
}

/// Simulated time gained, as a fraction of what the clock asked for, over the last second or so.
#[derive(Default)]
pub struct Pace {
    asked: f64,
    missed: f64,
}

impl Pace {
    /// Both are in seconds on the clock.
    pub fn observe(&mut self, asked: f64, missed: f64) {
        let kept = libm::exp(-asked.min(LONGEST_FRAME));
        (self.asked, self.missed) = (self.asked * kept + asked, self.missed * kept + missed);
    }

    pub fn fraction(&self) -> f64 {
        if self.asked > 0.6 { 1.0 - self.missed / self.asked } else { 1.0 }
    }
}
