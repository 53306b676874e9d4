//! Saved states along a run, in bounded memory. Any other time is reached by stepping on from the keyframe before it.

use crate::world::{Saved, World};

/// The most keyframes of one run. When a run has as many as fit, every second one is dropped and the interval doubles.
const MAX_KEYFRAMES: usize = 128;
/// The most memory that one run's keyframes may take, in bytes.
const MAX_BYTES: usize = 24 << 20;
/// The fewest keyframes that are worth keeping. Fewer would double a large scene's memory, and hardly shorten a rewind.
const MIN_KEYFRAMES: usize = 4;
/// The number of steps between keyframes at the start of a run.
const FIRST_INTERVAL: u64 = 128;

/// The saved state of a run at one step.
pub struct Keyframe {
    pub world: Saved,
    /// The simulated time, in s.
    pub time: f64,
    /// How many commands of the log had been applied.
    pub log_cursor: usize,
    step: u64,
}

/// The keyframes of one run.
pub struct Keyframes {
    /// The keyframes in order of time. The first is the start of the run.
    frames: Vec<Keyframe>,
    /// The number of steps from the last keyframe to the next.
    interval: u64,
    capacity: usize,
}

impl Keyframes {
    /// Saves the start of a run.
    pub fn new(world: &World) -> Self {
        let fitting = MAX_BYTES / world.saved_bytes();
        let (saved, capacity) =
            if fitting < MIN_KEYFRAMES { (world.save_start(), 1) } else { (world.save(), fitting.min(MAX_KEYFRAMES)) };
        let start = Keyframe { world: saved, time: 0.0, log_cursor: 0, step: 0 };
        Self { frames: vec![start], interval: FIRST_INTERVAL, capacity }
    }

    /// Whether a world has gone a whole interval beyond the last keyframe.
    pub fn is_due(&self, world: &World) -> bool {
        self.capacity > 1
            && self.frames.last().is_none_or(|last| world.saved_clock().steps >= last.step + self.interval)
    }

    /// Saves a world, if a keyframe is still due after making room for one.
    pub fn add(&mut self, world: &World, log_cursor: usize) {
        if self.frames.len() == self.capacity {
            self.interval *= 2;
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
        }
        if self.is_due(world) {
            let clock = world.saved_clock();
            self.frames.push(Keyframe { world: world.save(), time: clock.time, log_cursor, step: clock.steps });
        }
    }

    /// The last keyframe at or before a time, or the first keyframe if the time is before them all.
    pub fn latest(&self, time: f64) -> &Keyframe {
        &self.frames[self.frames.partition_point(|frame| frame.time <= time).max(1) - 1]
    }

    pub fn forget_after(&mut self, step: u64) {
        self.frames.retain(|frame| frame.step <= step);
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.frames.len()
    }
}
