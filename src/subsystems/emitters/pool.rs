//! One emitter's share of the model and of the state.
//!
//! An emitter has a fixed pool of slots. Its living points are at the front of the pool, and the other slots are vacant.
//! An emission event is one birth of a steady stream, one burst, or the death of one point of the emitter's parent.

use super::emitter::Emitter;
use crate::base::math::{Random, Real};
use crate::dynamics::points::Point;
use std::ops::Range;

/// The epoch of birth times is moved up once it is this many lifetimes old, so that f32 keeps enough digits of an age.
const EPOCH_LIFETIMES: f64 = 4.0;
/// The fraction of an emitter's duration that is taken as rounding, so that an event due exactly at its end is left out.
const DURATION_TOLERANCE: f64 = 1e-12;

/// One emitter, as the solver reads it.
#[derive(Clone)]
pub struct EmitterPool {
    /// The emitter's index among the members.
    pub member: usize,
    pub slots: Range<usize>,
    /// The index of the pool's vacant slots in [`Points::vacant`](crate::dynamics::points::Points::vacant).
    pub vacancy: usize,
    pub emitter: Emitter,
    /// The index of the parent's pool, which is always an earlier one.
    pub parent: Option<usize>,
    pub has_children: bool,
    /// The root of the emitter's random streams. Points take its even branches, and emission events its odd ones.
    pub random: Random,
}

/// What an emitter keeps beside the motion of its points. The lists are in the order of the pool's slots.
#[derive(Clone)]
pub struct EmitterState<R> {
    /// Each point's time of birth, in s after [`EmissionProgress::epoch`].
    pub born: Vec<R>,
    /// The low 32 bits of each point's birth number. No point outlives 2³² younger ones, so these identify it.
    pub numbers: Vec<u32>,
    pub progress: EmissionProgress,
}

/// How far an emitter has got.
#[derive(Clone, Copy, Default)]
pub struct EmissionProgress {
    /// The time that birth times are measured from, in s.
    pub epoch: f64,
    /// The number of points that have been born.
    pub births: u64,
    /// The number of emission events that have happened.
    pub events: u64,
    /// The time since which the emitter has had its present rate, in s. Counting from there keeps rounding out of the events' times.
    pub anchor_time: f64,
    /// The number of events, with any fraction, that were due by [`Self::anchor_time`].
    pub anchor_events: f64,
}

/// An emitter's next emission event.
pub struct EmissionEvent {
    /// The number of events, with any fraction, that must be due at the emitter's steady rate for this one to happen.
    pub due_at: f64,
    /// The number of points that are born in the event.
    pub count: usize,
}

impl EmissionProgress {
    /// Moves the epoch up to a time if it has fallen far behind, and then returns the seconds that it moved by.
    pub fn advance_epoch(&mut self, emitter: &Emitter, time: f64) -> Option<f64> {
        let is_old = time - self.epoch > EPOCH_LIFETIMES * emitter.lifetimes()[1];
        is_old.then(|| time - std::mem::replace(&mut self.epoch, time))
    }
}

impl EmitterPool {
    /// The state of an emitter that has not begun.
    pub fn initial_state<R: Real>(&self) -> EmitterState<R> {
        EmitterState {
            born: vec![R::ZERO; self.slots.len()],
            numbers: vec![0; self.slots.len()],
            progress: EmissionProgress { anchor_time: self.emitter.start, ..EmissionProgress::default() },
        }
    }

    /// The lifetime of the point with a birth number, in s.
    #[inline]
    pub fn lifetime(&self, number: u32) -> f64 {
        self.emitter.draw_lifetime(&mut self.random.branch(2 * u64::from(number)))
    }

    /// The point with a birth number as it is born, and its lifetime in s.
    pub fn newborn(&self, number: u32) -> (Point, f64) {
        let random = &mut self.random.branch(2 * u64::from(number));
        let lifetime = self.emitter.draw_lifetime(random);
        (self.emitter.draw_point(random), lifetime)
    }

    pub fn next_event(&self, progress: &EmissionProgress) -> EmissionEvent {
        let random = &mut self.random.branch(2 * progress.events + 1);
        let delay = random.uniform(0.0, if progress.events == 0 { 0.0 } else { self.emitter.vary.rate });
        EmissionEvent { due_at: progress.events as f64 + delay, count: self.emitter.draw_count(random) }
    }

    /// The time of the next emission event of an emitter with no parent, in s. It is infinite if none will come.
    pub fn next_time(&self, progress: &EmissionProgress) -> f64 {
        let frequency = self.emitter.frequency();
        if frequency > 0.0 {
            progress.anchor_time + (self.next_event(progress).due_at - progress.anchor_events) / frequency
        } else if progress.events == 0 && !self.emitter.is_stream() {
            progress.anchor_time
        } else {
            f64::INFINITY
        }
    }

    /// Whether a time is within the emitter's `start` and `duration`.
    pub fn is_active(&self, time: f64) -> bool {
        let Emitter { start, duration, .. } = self.emitter;
        time >= start && duration.is_none_or(|duration| time - start < duration * (1.0 - DURATION_TOLERANCE))
    }

    /// The state that continues an earlier pool's, which had `living` points when the scene was changed at `time`.
    pub fn continue_from<R: Real>(
        &self,
        earlier_pool: &Self,
        earlier: &EmitterState<R>,
        living: usize,
        time: f64,
    ) -> EmitterState<R> {
        let progress = earlier.progress;
        let mut state = EmitterState { progress, ..self.initial_state() };
        state.born[..living].copy_from_slice(&earlier.born[..living]);
        state.numbers[..living].copy_from_slice(&earlier.numbers[..living]);
        if time > progress.anchor_time {
            let due = progress.anchor_events + earlier_pool.emitter.frequency() * (time - progress.anchor_time);
            state.progress.anchor_time = time;
            // Events that fell due while the emitter was off are not made up for.
            state.progress.anchor_events = due.min(self.next_event(&progress).due_at);
        }
        state
    }
}

impl<R: Real> EmitterState<R> {
    /// The whole birth number of the point in a row of the pool.
    pub fn number(&self, row: usize) -> u64 {
        self.progress.births - u64::from((self.progress.births as u32).wrapping_sub(self.numbers[row]))
    }

    /// The time at which the point in a row of the pool was born, in s.
    #[inline]
    pub fn birth_time(&self, row: usize) -> f64 {
        self.progress.epoch + self.born[row].to_f64()
    }

    /// Makes the point in a row of the pool older than any lifetime, so that the next step removes it.
    pub fn expire(&mut self, row: usize) {
        self.born[row] = R::of(f64::NEG_INFINITY);
    }

    /// Becomes a copy of another state of the same pool, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.born.clone_from(&other.born);
        self.numbers.clone_from(&other.numbers);
        self.progress = other.progress;
    }
}
