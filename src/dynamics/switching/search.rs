//! Finds the first instant at which one of some guards crosses zero, on a path that is known and cheap to evaluate.

use super::SETTINGS;
use crate::ode::events::{Abandoned, CROSSED, End, EventLocator, GuardedStep};

/// A guard at one instant, in units of its tolerance.
#[derive(Clone, Copy)]
pub struct Guard {
    /// How far the switch's argument is from one end of its branch. It is negative beyond that end.
    pub margin: f64,
    /// The rate of the margin in 1/s, as far as it does not depend on the point's acceleration.
    pub rate: f64,
}

impl Guard {
    /// A guard that never crosses.
    pub const FAR: Self = Self { margin: f64::INFINITY, rate: 0.0 };

    /// The guards of the lower and of the upper bound on an argument, which is given with its rate.
    #[inline]
    pub fn pair([argument, rate]: [f64; 2], [least, most]: [f64; 2], tolerance: f64) -> [Self; 2] {
        let guard = |margin: f64, rate: f64| Self { margin: margin / tolerance, rate: rate / tolerance };
        [guard(argument - least, rate), guard(most - argument, -rate)]
    }

    #[inline]
    pub fn has_crossed(self) -> bool {
        self.margin < CROSSED
    }

    /// Whether an argument may leave its bounds and come back, between two instants at which it is given with its rate.
    #[inline]
    pub fn may_leave([early, late]: [[f64; 2]; 2], bounds: [f64; 2], duration: f64) -> bool {
        let early = Self::pair(early, bounds, 1.0);
        let late = Self::pair(late, bounds, 1.0);
        early[0].may_turn_back(late[0], 0.0, duration) || early[1].may_turn_back(late[1], 0.0, duration)
    }

    /// Whether the guard may fall below `floor` and turn back before it is `later`, `duration` seconds on. It may if its rates could
    /// cover its margins in that time, unless they show that it goes one way.
    #[inline]
    fn may_turn_back(self, later: Self, floor: f64, duration: f64) -> bool {
        let is_near = self.margin + later.margin - 2.0 * floor < duration * (self.rate.abs() + later.rate.abs());
        let predicted = duration * (self.rate + later.rate) / 2.0;
        let defect = (later.margin - self.margin - predicted).abs();
        is_near && !(self.rate * later.rate >= 0.0 && defect <= SETTINGS.monotonic_defect * predicted.abs())
    }
}

/// Adds the guards at a time to a list.
pub type GuardsAt<'a> = dyn FnMut(f64, &mut Vec<Guard>) + 'a;

/// The working memory of a search.
#[derive(Default)]
pub struct GuardSearch {
    /// The guards at each instant that has been examined.
    samples: Vec<Guard>,
    /// The margins at the two ends of the interval that is being located, and at the latest probe.
    margins: [Vec<f64>; 3],
    locator: EventLocator,
}

/// An instant that has been examined.
#[derive(Clone, Copy)]
struct Sample {
    time: f64,
    /// The index of its first guard among the search's samples.
    first: usize,
}

impl GuardSearch {
    /// The first part of an interval in which a guard crosses zero. At that part's end the guard has crossed.
    pub fn bracket(&mut self, guards_at: &mut GuardsAt, [early, late]: [f64; 2]) -> Option<[f64; 2]> {
        self.samples.clear();
        let early = self.sample(guards_at, early);
        if self.samples.iter().any(|guard| guard.has_crossed()) {
            return Some([early.time; 2]);
        }
        let late = self.sample(guards_at, late);
        self.halve(guards_at, [early, late], late.first, SETTINGS.max_halvings)
    }

    fn sample(&mut self, guards_at: &mut GuardsAt, time: f64) -> Sample {
        let first = self.samples.len();
        guards_at(time, &mut self.samples);
        Sample { time, first }
    }

    /// Searches between two samples of `count` guards, of which none has crossed at the first.
    fn halve(
        &mut self,
        guards_at: &mut GuardsAt,
        [early, late]: [Sample; 2],
        count: usize,
        halvings: usize,
    ) -> Option<[f64; 2]> {
        let mut pairs = self.samples[early.first..][..count].iter().zip(&self.samples[late.first..][..count]);
        let may_halve = halvings > 0 && self.samples.len() < SETTINGS.max_samples * count;
        if !(may_halve
            && pairs.clone().any(|(guard, &later)| guard.may_turn_back(later, CROSSED, late.time - early.time)))
        {
            return pairs.any(|(_, later)| later.has_crossed()).then_some([early.time, late.time]);
        }
        let middle = self.sample(guards_at, (early.time + late.time) / 2.0);
        let first_half = self.halve(guards_at, [early, middle], count, halvings - 1);
        first_half.or_else(|| self.halve(guards_at, [middle, late], count, halvings - 1))
    }

    /// The first time within an interval at which a guard has just crossed, and that guard's index.
    pub fn first_crossing(&mut self, guards_at: &mut GuardsAt, interval: [f64; 2]) -> Option<(f64, usize)> {
        let [early, late] = self.bracket(guards_at, interval)?;
        let Self { samples, margins, locator } = self;
        let mut step = PathStep { guards_at, start: early, end: late, samples, margins };
        step.probe(0.0).ok()?;
        step.keep(End::Early);
        let elapsed = locator.locate(&mut step, late - early, f64::EPSILON * interval[1].abs()).ok()?;
        let guard = step.guards(End::Late).iter().position(|&margin| margin < CROSSED)?;
        Some((step.time_at(elapsed), guard))
    }
}

/// A part of a known path, as event location sees it.
struct PathStep<'a, 'b> {
    guards_at: &'a mut GuardsAt<'b>,
    start: f64,
    end: f64,
    samples: &'a mut Vec<Guard>,
    margins: &'a mut [Vec<f64>; 3],
}

/// The index of the latest probe's margins, after those of the two [`End`]s.
const PROBED: usize = 2;

impl PathStep<'_, '_> {
    fn time_at(&self, elapsed: f64) -> f64 {
        if elapsed < self.end - self.start { self.start + elapsed } else { self.end }
    }
}

impl GuardedStep for PathStep<'_, '_> {
    fn probe(&mut self, elapsed: f64) -> Result<&[f64], Abandoned> {
        self.samples.clear();
        let time = self.time_at(elapsed);
        (self.guards_at)(time, self.samples);
        self.margins[PROBED].clear();
        self.margins[PROBED].extend(self.samples.iter().map(|guard| guard.margin));
        Ok(&self.margins[PROBED])
    }

    fn keep(&mut self, end: End) {
        self.margins.swap(end as usize, PROBED);
    }

    fn guards(&self, end: End) -> &[f64] {
        &self.margins[end as usize]
    }
}
