//! Playback: whether a figure is playing, and how its run then follows the clock.

use super::now;
use crate::timeline::Lab;

/// The most seconds that one frame counts for, so that a run does not race to make up for a stall.
pub const LONGEST_FRAME: f64 = 0.25;

/// The link between a figure's run and real time.
pub struct Playback {
    /// Whether the run follows the clock. The frame loop and the page both ask here, and keep no copy.
    is_playing: bool,
    /// The user's playback speed, as a multiple of the scene's `view.speed`.
    pub speed: f64,
    /// The time of the previous frame, in milliseconds, if the figure was playing and in view in that frame.
    last_frame: Option<f64>,
    lag: Lag,
}

impl Default for Playback {
    fn default() -> Self {
        Self { is_playing: false, speed: 1.0, last_frame: None, lag: Lag::default() }
    }
}

impl Playback {
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// Plays or pauses. A change also drops any time that the figure's `lab` was still to be stepped through.
    pub fn set_playing(&mut self, is_playing: bool, lab: Option<&mut Lab>) {
        if self.is_playing != is_playing {
            self.is_playing = is_playing;
            self.restart_clock();
            if let Some(lab) = lab {
                lab.clear_goal();
            }
        }
    }

    /// Forgets the previous frame and the lag so far.
    pub fn restart_clock(&mut self) {
        self.last_frame = None;
        self.lag = Lag::default();
    }

    /// Forgets the previous frame, so that the run does not make up for the time until the next.
    pub fn skip_to_next_frame(&mut self) {
        self.last_frame = None;
    }

    /// The fraction of the chosen speed that the run has kept up over about the last second.
    pub fn speed_fraction(&self) -> f64 {
        self.lag.fraction_kept()
    }

    /// Steps `lab` through the time since the previous frame, until `deadline` at the latest, and pauses if its runs
    /// end. `time` and `deadline` are in milliseconds. Returns the seconds since the previous frame, if there was one.
    pub fn follow_clock(&mut self, lab: &mut Lab, time: f64, deadline: f64) -> Option<f64> {
        let elapsed = (time - self.last_frame.replace(time)?) / 1000.0;
        let rate = self.speed * lab.world().scene().spec.view.speed;
        let time_before = lab.time();
        let counted = elapsed.min(LONGEST_FRAME);
        lab.extend_goal(counted * rate);
        let mut covered = counted;
        if !lab.advance(true, || now() > deadline) {
            lab.clear_goal();
            covered = (lab.time() - time_before) / rate;
        }
        self.lag.observe(elapsed, (elapsed - covered).max(0.0));
        self.is_playing = !lab.is_over();
        Some(elapsed)
    }
}

/// How far a run falls behind the clock, as two sums that decay with a time constant of one second.
#[derive(Default)]
struct Lag {
    /// The real time that has passed, in seconds.
    elapsed: f64,
    /// The part of the real time that the run has failed to cover, in seconds.
    missed: f64,
}

impl Lag {
    /// The seconds that must have been observed before a lag is reported.
    const SHORTEST_SAMPLE: f64 = 0.6;

    /// Adds a frame that lasted `elapsed` seconds, of which the run `missed` some.
    fn observe(&mut self, elapsed: f64, missed: f64) {
        let decay = libm::exp(-elapsed.min(LONGEST_FRAME));
        self.elapsed = self.elapsed * decay + elapsed;
        self.missed = self.missed * decay + missed;
    }

    fn fraction_kept(&self) -> f64 {
        if self.elapsed > Self::SHORTEST_SAMPLE { 1.0 - self.missed / self.elapsed } else { 1.0 }
    }
}
