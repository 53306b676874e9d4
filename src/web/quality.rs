//! Adaptive drawing quality, which keeps the page responsive on a slow machine.

/// The tuning of [`Quality`].
struct QualitySettings {
    /// The fraction of the full resolution, along each side, at each level.
    resolutions: [f64; 4],
    /// The first level that has no shadows.
    first_without_shadows: usize,
    /// The seconds beyond which a frame is slow. A screen or a battery saver may hold frames at 30 Hz with no overload.
    slow_frame: f64,
    /// The seconds of slow frames after which the quality is lowered.
    lower_after: f64,
    /// The seconds of quick frames after which the quality is first raised again.
    raise_after: f64,
    /// The factor by which each raise that has to be taken back lengthens `raise_after`, so that the level settles.
    backoff: f64,
}

const SETTINGS: QualitySettings = QualitySettings {
    resolutions: [1.0, 0.75, 0.75, 0.5],
    first_without_shadows: 2,
    slow_frame: 1.0 / 27.0,
    lower_after: 0.75,
    raise_after: 3.0,
    backoff: 3.0,
};

/// How finely to draw, chosen from how long frames have been taking. The default is full quality.
#[derive(Default)]
pub struct Quality {
    /// The number of times that the quality has been lowered from full.
    level: usize,
    /// The seconds of slow frames since the level last changed, or if negative the seconds of quick frames.
    overload: f64,
    /// The number of raises of the quality that have had to be taken back.
    failed_raises: i32,
    /// Whether the last change of the level raised the quality.
    was_raised: bool,
}

impl Quality {
    /// The fraction of the full resolution to draw at, along each side.
    pub fn resolution(&self) -> f64 {
        SETTINGS.resolutions[self.level]
    }

    pub fn has_shadows(&self) -> bool {
        self.level < SETTINGS.first_without_shadows
    }

    /// Takes account of a frame that lasted `seconds`.
    pub fn observe(&mut self, seconds: f64) {
        let is_slow = seconds > SETTINGS.slow_frame;
        self.overload = if is_slow { self.overload.max(0.0) + seconds } else { self.overload - seconds };
        if self.overload > SETTINGS.lower_after && self.level + 1 < SETTINGS.resolutions.len() {
            self.failed_raises += i32::from(std::mem::take(&mut self.was_raised));
            self.level += 1;
            self.overload = 0.0;
        } else if self.overload < -SETTINGS.raise_after * SETTINGS.backoff.powi(self.failed_raises) && self.level > 0 {
            self.level -= 1;
            self.overload = 0.0;
            self.was_raised = true;
        }
    }
}
