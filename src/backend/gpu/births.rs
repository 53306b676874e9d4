//! Which points an emitter makes in a step. The kernels do the rest, from each one's number.

use super::table::Rows;
use crate::dynamics::points::Points;
use crate::subsystems::emitters::pool::{EmitterPool, EmitterState, Tally};

/// An emitter's slots. A point's place among them is its number, modulo their size.
#[derive(Clone, Copy)]
pub struct Ring {
    pub size: usize,
    pub tally: Tally,
}

impl Ring {
    pub fn new(nursery: &EmitterPool, brood: &EmitterState<f32>, points: &Points<f32>) -> Self {
        // Those that died before their elders have left holes, which a ring cannot close.
        let living = points.vacant[nursery.vacancy].start - nursery.slots.start;
        let span = (0..living).map(|index| brood.tally.births - brood.number(index)).max().unwrap_or(0) as usize;
        Self { size: nursery.slots.len() + span - living, tally: brood.tally }
    }

    pub fn row_of(&self, number: u64) -> usize {
        (number % self.size.max(1) as u64) as usize
    }

    /// That of the latest point in a row.
    pub fn number_in(&self, row: usize) -> u64 {
        self.tally.births - 1 - self.row_of(self.tally.births + (self.size - 1 - row) as u64) as u64
    }

    /// Adds the `Births` of emitters.wgsl: those that are due after the last ones, and the clock at a time.
    pub fn describe(&self, rows: &mut Rows, count: u64, [offset, interval]: [f64; 2], time: f64, shift: f64) {
        let number = self.tally.births;
        let numbers =
            [(number as u16).into(), ((number >> 16) as u16).into(), self.row_of(number) as f64, count as f64];
        rows.put(&numbers).put(&[offset, interval, time - self.tally.epoch, shift]);
    }

    /// The same for a step, which it then counts as taken.
    pub fn step(&mut self, rows: &mut Rows, nursery: &EmitterPool, time: f64, dt: f64) {
        let (emitter, deadline) = (&nursery.emitter, crate::sim::deadline(time, dt));
        let shift = self.tally.follow(emitter, time).unwrap_or(0.0);
        let (mut next, frequency) = (self.tally, emitter.frequency());
        let mut timing = [nursery.next_time(&next) - time, 0.0];
        if emitter.is_stream() && frequency > 0.0 {
            // All but the last few of a stream's are sure to be due.
            let ((since, done), end) =
                (next.anchor, deadline.min(emitter.start + emitter.duration.unwrap_or(f64::INFINITY)));
            timing = [since + (next.occasions as f64 - done) / frequency - time, 1.0 / frequency];
            let sure = (((end - since) * frequency + done - 2.0) as u64).saturating_sub(next.occasions);
            (next.births, next.occasions) = (next.births + sure, next.occasions + sure);
        }
        while let due = nursery.next_time(&next)
            && due < deadline
            && nursery.is_active(due)
        {
            (next.births, next.occasions) = (next.births + nursery.next_occasion(&next).1 as u64, next.occasions + 1);
        }
        let count = next.births - self.tally.births;
        self.describe(rows, count, if count > 0 { timing } else { [0.0; 2] }, time, shift);
        self.tally = next;
    }
}
