//! The state: all that a step can change. A copy of it is a complete snapshot of a run.

use super::model::{Member, Model};
use crate::base::math::{Real, sort};
use crate::dynamics::contact::CachedContact;
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::points::Points;
use crate::ode::History;
use crate::sim::ledger;
use crate::sim::ledger::EnergyTotals;
use crate::sim::measure::Reading;
use crate::sim::snapshot::{Energy, Ledger};
use crate::sim::stride::StepControl;
use crate::subsystems::emitters::pool::{EmitterPool, EmitterState};
use std::sync::OnceLock;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub steps: u64,
    pub force_evaluations: u64,
    pub time: f64,
    /// The size of the last step.
    pub dt: f64,
    pub stride: StepControl,
    /// Whether anything has hit or rested on anything so far.
    pub has_touched: bool,
    /// Whether the run has met the scene's `stop`.
    pub has_stopped: bool,
    /// The step and the time since which the step has had its present size. Counting from there, and not adding up
    /// steps, keeps rounding out of the time.
    epoch: (u64, f64),
}

impl Clock {
    pub fn tick(&mut self, dt: f64) {
        if dt != self.dt {
            self.mark(self.time);
        }
        (self.steps, self.dt) = (self.steps + 1, dt);
        self.time = self.epoch.1 + (self.steps - self.epoch.0) as f64 * dt;
    }

    /// Says what time it is, where that is known better than the steps add up to.
    pub fn mark(&mut self, time: f64) {
        (self.time, self.epoch) = (time, (self.steps, time));
    }
}

#[derive(Clone)]
pub struct State<R: Real> {
    pub points: Points<R>,
    /// One for each part.
    pub histories: Vec<History<R>>,
    /// One for each nursery.
    pub broods: Vec<EmitterState<R>>,
    pub loads: Vec<CachedContact>,
    pub hand: Option<Hand>,
    pub clock: Clock,
    pub books: EnergyTotals,
    /// One for each measurement, and last one for the `stop`.
    pub readings: Vec<Reading>,
    /// Taken when it is first asked for, since a potential can cost as much as a step.
    pub ledger: OnceLock<Ledger>,
}

impl<R: Real> State<R> {
    pub fn new(model: &Model, points: Points<R>, books: EnergyTotals) -> Self {
        Self {
            points,
            histories: vec![History::default(); model.parts.len()],
            broods: model.nurseries.iter().map(EmitterPool::brood).collect(),
            loads: Vec::new(),
            hand: None,
            clock: Clock::default(),
            books,
            readings: vec![Reading::default(); model.watch.gauges.len() + 1],
            ledger: OnceLock::new(),
        }
    }

    pub fn books(&self, model: &Model) -> (Energy, Ledger) {
        let ledger = self.ledger.get_or_init(|| ledger::take(model, &self.points, &self.books.flows, self.clock.time));
        (ledger.balance(self.books.opening), *ledger)
    }

    /// The slots of a member's points in the order of their numbers, each with its number.
    pub fn roll(&self, member: &Member) -> impl Iterator<Item = (usize, u64)> {
        let (first, mut order) = (member.slots.start, Vec::new());
        if let Some(nursery) = member.nursery {
            let living = self.points.living(member.slots.clone()).flatten();
            order.extend(living.map(|slot| (self.broods[nursery].number(slot - first) as f64, slot)));
            sort(&mut order);
        }
        let lasting =
            self.points.living(member.slots.clone()).next().filter(|_| member.nursery.is_none()).unwrap_or(0..0);
        lasting.zip(0..).chain(order.into_iter().map(|(number, slot)| (slot, number as u64)))
    }

    /// Becomes another state of the same model, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.points.copy_motion_from(&other.points);
        self.histories.iter_mut().zip(&other.histories).for_each(|(own, other)| own.copy_from(other));
        self.broods.iter_mut().zip(&other.broods).for_each(|(own, other)| own.copy_from(other));
        self.loads.clone_from(&other.loads);
        self.readings.clone_from(&other.readings);
        (self.hand, self.clock, self.books, self.ledger) = (other.hand, other.clock, other.books, other.ledger.clone());
    }
}
