//! Saved states along a run, in bounded memory. Any other moment is reached by stepping on from the one before it.

use crate::sim::{Saved, World};

/// When the keyframes would pass either bound, every second one is dropped, and they come half as often.
const MOST: usize = 128;
const BYTES: usize = 24 << 20;

pub struct Keyframe {
    pub world: Saved,
    pub time: f64,
    /// How much of the command log had happened.
    pub cursor: usize,
    step: u64,
}

pub struct Keyframes {
    /// The first is the start of the run.
    frames: Vec<Keyframe>,
    interval: u64,
    capacity: usize,
}

impl Keyframes {
    pub fn new(world: &World) -> Self {
        // The few that would fit of a large scene would double its memory, and shorten no wait by much.
        let fitting = BYTES / world.saved_bytes();
        let (saved, capacity) = if fitting < 4 { (world.save_start(), 1) } else { (world.save(), fitting.min(MOST)) };
        Self { frames: vec![Keyframe { world: saved, time: 0.0, cursor: 0, step: 0 }], interval: 128, capacity }
    }

    pub fn is_due(&self, world: &World) -> bool {
        self.capacity > 1
            && self.frames.last().is_none_or(|last| world.saved_clock().steps >= last.step + self.interval)
    }

    pub fn add(&mut self, world: &World, cursor: usize) {
        if self.frames.len() == self.capacity {
            self.interval *= 2;
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
        }
        if self.is_due(world) {
            let clock = world.saved_clock();
            self.frames.push(Keyframe { world: world.save(), time: clock.time, cursor, step: clock.steps });
        }
    }

    /// The last at or before a time, or else the first.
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
