//! An emitter in a world: its share of the model, and of the state.
//!
//! It has a fixed run of slots. The living are at the front of that, and the rest are vacant.

use super::emitter::Emitter;
use crate::base::math::{Random, Real};
use crate::dynamics::points::Point;
use std::ops::Range;

#[derive(Clone)]
pub struct EmitterPool {
    pub slots: Range<usize>,
    /// Its place among the store's vacancies.
    pub vacancy: usize,
    pub emitter: Emitter,
    /// An earlier place among the nurseries.
    pub parent: Option<usize>,
    pub has_children: bool,
    pub random: Random,
}

/// What is kept of each point beside its motion, in the order of the slots, and how far the emitter has got.
#[derive(Clone)]
pub struct EmitterState<R> {
    /// Times since `epoch`, which follows the clock so that f32 is enough.
    pub born: Vec<R>,
    /// The low half of each number. No point outlives four thousand million younger ones.
    pub numbers: Vec<u32>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub epoch: f64,
    /// How many points there have been, and how many occasions: births of a stream, bursts, or deaths of parents.
    pub births: u64,
    pub occasions: u64,
    /// A time, and how many occasions' worth had gone by then. Counting from there keeps rounding out of their times.
    pub anchor: (f64, f64),
}

impl Tally {
    /// Brings the epoch up to a time once it is far behind, and says by how much.
    pub fn follow(&mut self, emitter: &Emitter, time: f64) -> Option<f64> {
        (time - self.epoch > 4.0 * emitter.lifetimes()[1]).then(|| time - std::mem::replace(&mut self.epoch, time))
    }
}

impl EmitterPool {
    pub fn brood<R: Real>(&self) -> EmitterState<R> {
        let tally = Tally { anchor: (self.emitter.start, 0.0), ..Tally::default() };
        EmitterState { born: vec![R::ZERO; self.slots.len()], numbers: vec![0; self.slots.len()], tally }
    }

    /// Points take the even streams, and occasions the odd.
    #[inline]
    pub fn lifetime(&self, number: u32) -> f64 {
        self.emitter.life(&mut self.random.branch(2 * u64::from(number)))
    }

    /// A point as it is born, and its lifetime.
    pub fn newborn(&self, number: u32) -> (Point, f64) {
        let random = &mut self.random.branch(2 * u64::from(number));
        let lifetime = self.emitter.life(random);
        (self.emitter.newborn(random), lifetime)
    }

    /// How many occasions' worth must have gone by for the next to come, and how many points it brings.
    pub fn next_occasion(&self, tally: &Tally) -> (f64, usize) {
        let random = &mut self.random.branch(2 * tally.occasions + 1);
        let delay = random.uniform(0.0, if tally.occasions == 0 { 0.0 } else { self.emitter.vary.rate });
        (tally.occasions as f64 + delay, self.emitter.litter(random))
    }

    /// When that is, for an emitter with no parent.
    pub fn next_time(&self, tally: &Tally) -> f64 {
        let (wait, frequency) = (self.next_occasion(tally).0 - tally.anchor.1, self.emitter.frequency());
        match (frequency > 0.0, tally.occasions == 0 && !self.emitter.is_stream()) {
            (true, _) => tally.anchor.0 + wait / frequency,
            (false, true) => tally.anchor.0,
            (false, false) => f64::INFINITY,
        }
    }

    pub fn is_active(&self, time: f64) -> bool {
        let Emitter { start, duration, .. } = self.emitter;
        time >= start && duration.is_none_or(|duration| time - start < duration * (1.0 - 1e-12))
    }

    /// The brood of an earlier model, from a change at this time on.
    pub fn adopt<R: Real>(
        &self,
        (before, old): (&Self, &EmitterState<R>),
        living: usize,
        time: f64,
    ) -> EmitterState<R> {
        let (mut brood, (since, done)) = (EmitterState { tally: old.tally, ..self.brood() }, old.tally.anchor);
        brood.born[..living].copy_from_slice(&old.born[..living]);
        brood.numbers[..living].copy_from_slice(&old.numbers[..living]);
        if time > since {
            // What fell due while the emitter was off is not made up for.
            let done = done + before.emitter.frequency() * (time - since);
            brood.tally.anchor = (time, done.min(self.next_occasion(&old.tally).0));
        }
        brood
    }
}

impl<R: Real> EmitterState<R> {
    pub fn number(&self, index: usize) -> u64 {
        self.tally.births - u64::from((self.tally.births as u32).wrapping_sub(self.numbers[index]))
    }

    #[inline]
    pub fn birth(&self, index: usize) -> f64 {
        self.tally.epoch + self.born[index].to_f64()
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.born.clone_from(&other.born);
        self.numbers.clone_from(&other.numbers);
        self.tally = other.tally;
    }
}
