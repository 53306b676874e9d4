//! Follows a condition through a step.
//!
//! Each comparison in a condition is a guard: the difference of its two sides. The condition can change only where a guard
//! changes sides, so those instants are located in order of time, and the condition is evaluated at each. A guard has a dead
//! band as wide as its rounding error, in which the two sides are equal. So `y <= 0` holds at the instant of a bounce and
//! `x == 1` as x passes 1, and a body at rest does not make either flicker.

use super::expression::Expression;
use super::peaks::Threshold;
use super::samples::Sample;
use super::search::{Search, Side};
use crate::ode::events::{Abandoned, End, GuardedStep};

/// The unit of a guard in event location, as a fraction of its dead band. A root is then located within the band.
const UNIT_PER_DEAD_BAND: f64 = 0.25;

impl Side {
    fn of(guard: f64, dead_band: f64) -> Self {
        match guard {
            _ if guard > dead_band => Self::Above,
            _ if guard < -dead_band => Self::Below,
            _ if guard.is_nan() => Self::Undefined,
            _ => Self::Level,
        }
    }

    /// How far a guard is from leaving this side. It is negative once the guard has left.
    fn margin(self, guard: f64, dead_band: f64) -> f64 {
        match self {
            _ if guard.is_nan() != (self == Self::Undefined) => f64::NEG_INFINITY,
            Self::Above => guard - dead_band,
            Self::Below => -guard - dead_band,
            Self::Level => dead_band - guard.abs(),
            Self::Undefined => f64::INFINITY,
        }
    }
}

/// How a condition has changed from one sample to a later one.
struct Transition {
    /// The number of guards that are on another side.
    crossings: usize,
    /// Whether the condition has become true, if only at the instant when guards passed through zero.
    fires: bool,
    /// Whether the condition holds at the later sample.
    holds: bool,
}

impl Search<'_> {
    /// Finds the first sample after `from` at which a condition becomes true. `held` says whether the condition holds at
    /// `from`, and is brought up to that sample, or to the end of the step. The tolerances must be the condition's.
    pub fn next_firing(&mut self, condition: &Expression, mut from: Sample, held: &mut bool) -> Option<Sample> {
        let count = condition.program.result_count() - 1;
        while let Some(mut to) = self.scratch.samples.after(from) {
            self.evaluate(condition, from);
            self.scratch.sides.clear();
            for guard in 1..=count {
                let side = self.side(guard);
                self.scratch.sides.push(side);
            }
            if self.refine(condition, [from, to], 2 * count, &Self::way_out) {
                continue;
            }
            let mut transition = self.transition(condition, to, *held);
            let matters = transition.crossings > 1 || (transition.crossings == 1 && transition.fires);
            if matters && !self.scratch.samples.has_jump(from, to) {
                to = self.locate(condition, from, to);
                transition = self.transition(condition, to, *held);
            }
            *held = transition.holds;
            if transition.fires {
                return Some(to);
            }
            from = to;
        }
        None
    }

    /// The side that a guard is on in the last evaluation, by the index of its result.
    fn side(&self, result: usize) -> Side {
        Side::of(self.scratch.result(result)[0], self.scratch.tolerances[result])
    }

    /// The threshold by which a guard leaves its side upward, at twice its index, or downward, at the index after that.
    fn way_out(&self, index: usize) -> Option<Threshold> {
        let result = 1 + index / 2;
        let dead_band = self.scratch.tolerances[result];
        let (sign, beyond) = [(1.0, Side::Below), (-1.0, Side::Above)][index % 2];
        match self.scratch.sides[index / 2] {
            Side::Level => Some(Threshold { result, sign, height: dead_band }),
            side => (side == beyond).then_some(Threshold { result, sign, height: -dead_band }),
        }
    }

    fn transition(&mut self, condition: &Expression, to: Sample, held: bool) -> Transition {
        let holds = self.evaluate(condition, to) != 0.0;
        let mut crossings = 0;
        let mut dead_bands = std::mem::take(&mut self.scratch.units);
        dead_bands.clone_from(&self.scratch.tolerances);
        for guard in 0..self.scratch.sides.len() {
            let sides = [self.scratch.sides[guard], self.side(1 + guard)];
            crossings += usize::from(sides[0] != sides[1]);
            if sides.contains(&Side::Below) && sides.contains(&Side::Above) {
                self.scratch.tolerances[1 + guard] = f64::INFINITY;
            }
        }
        let held_between = if crossings == 0 { holds } else { self.evaluate(condition, to) != 0.0 };
        self.scratch.units = std::mem::replace(&mut self.scratch.tolerances, dead_bands);
        Transition { crossings, fires: (!held && held_between) || (!held_between && holds), holds }
    }

    /// The first sample after `from` at which a guard has changed sides, given that one has by `to`.
    fn locate(&mut self, condition: &Expression, from: Sample, to: Sample) -> Sample {
        self.scratch.units.clear();
        self.evaluate(condition, to);
        for result in 1..=self.scratch.sides.len() {
            let rounding = f64::EPSILON * self.scratch.result(result)[0].abs().min(f64::MAX);
            let unit = (UNIT_PER_DEAD_BAND * self.scratch.tolerances[result]).max(rounding).max(f64::MIN_POSITIVE);
            self.scratch.units.push(unit);
        }
        let resolution = self.settings.resolution * self.length;
        let mut locator = std::mem::take(&mut self.scratch.locator);
        let mut interval = Interval { search: self, condition, from, to, probed: from, late: to };
        // A search that is abandoned has still narrowed the interval, whose late end then stands for the event.
        if interval.probe(0.0).is_ok() {
            interval.keep(End::Early);
            _ = locator.locate(&mut interval, to.time - from.time, resolution);
        }
        let late = interval.late;
        self.scratch.locator = locator;
        if late.time > from.time { late } else { to }
    }
}

/// The part of a step between two samples, with the guards of one condition.
struct Interval<'a, 'b> {
    search: &'a mut Search<'b>,
    condition: &'a Expression,
    from: Sample,
    to: Sample,
    /// The sample of the latest probe.
    probed: Sample,
    /// The earliest sample at which a guard is known to have crossed.
    late: Sample,
}

/// The index of the latest probe's guards, after those of the two [`End`]s.
const PROBED: usize = 2;

impl GuardedStep for Interval<'_, '_> {
    fn probe(&mut self, time: f64) -> Result<&[f64], Abandoned> {
        let time = if time < self.to.time - self.from.time { self.from.time + time } else { self.to.time };
        self.probed = self.search.sample_at(time.min(self.to.time)).ok_or(Abandoned)?;
        self.search.evaluate(self.condition, self.probed);
        let scratch = &mut *self.search.scratch;
        scratch.guards[PROBED].clear();
        for guard in 0..scratch.sides.len() {
            let margin = scratch.sides[guard].margin(scratch.result(1 + guard)[0], scratch.tolerances[1 + guard]);
            scratch.guards[PROBED].push(margin / scratch.units[guard]);
        }
        Ok(&scratch.guards[PROBED])
    }

    fn keep(&mut self, end: End) {
        self.search.scratch.guards.swap(end as usize, PROBED);
        if end == End::Late {
            self.late = self.probed;
        }
    }

    fn guards(&self, end: End) -> &[f64] {
        &self.search.scratch.guards[end as usize]
    }
}
