//! Births and deaths within a step.
//!
//! A point is born at its own instant, and takes the rest of the step alone, by its own integrator. So a stream is smooth
//! at any step, and keeps the method's order. A point that is to die in a step leaves before the step, unless it has
//! children: then it is first taken to the place of its death. The ledger records the energy that each brings or takes away.

use super::pool::{EmitterPool, EmitterState};
use crate::base::math::{Real, sort};
use crate::dynamics::forces::EnergyFlow;
use crate::dynamics::points::Point;
use crate::ode::PointHistory;
use crate::pipeline::clock::deadline;
use crate::pipeline::error::StepError;
use crate::pipeline::ledger::energy_of_point;
use crate::pipeline::lone_points::{LoneOutcome, LonePoints};
use crate::pipeline::model::Model;
use crate::pipeline::part::TILE;
use crate::pipeline::state::State;
use crate::pipeline::step_control::TIME_TOLERANCE;
use crate::pipeline::subsystem::Step;
use std::ops::Range;

/// The death of a point whose emitter has children.
#[derive(Clone, Copy)]
struct Death {
    /// The index of the point's pool.
    pool: usize,
    time: f64,
    /// The point's motion as it died.
    point: Point,
}

/// The working memory of the emitters.
#[derive(Default)]
struct EmitterScratch<R: Real> {
    /// The deaths in this step that give birth to children.
    deaths: Vec<Death>,
    /// The times and indices of one parent's deaths, for sorting.
    order: Vec<(f64, usize)>,
    lone_points: LonePoints<R>,
}

/// The births or the deaths of one step.
pub struct Lifecycle<'a, R: Real> {
    pools: &'a [EmitterPool],
    model: &'a Model,
    state: &'a mut State<R>,
    scratch: &'a mut EmitterScratch<R>,
    /// The time at which the step begins, in s.
    time: f64,
    dt: f64,
    /// The step's largest estimated error, which lone points can raise.
    error: &'a mut f64,
}

impl<'a, R: Real> Lifecycle<'a, R> {
    pub fn new(pools: &'a [EmitterPool], step: &'a mut Step<R>) -> Self {
        let Step { model, state, scratch, time, dt, error } = step;
        Self { pools, model, state, scratch: scratch.get(), time: *time, dt: *dt, error }
    }

    /// Removes the points that will not see the end of the step.
    pub fn remove_dying(&mut self) -> Result<(), StepError> {
        let now = self.time;
        let deadline = deadline(now, self.dt);
        self.scratch.deaths.clear();
        for (index, pool) in self.pools.iter().enumerate() {
            let [shortest_life, _] = pool.emitter.lifetimes();
            let emitter = &mut self.state.emitters_mut()[index];
            if let Some(shift) = emitter.progress.advance_epoch(&pool.emitter, now) {
                emitter.born.iter_mut().for_each(|born| *born = R::of(born.to_f64() - shift));
            }
            // The search goes from the back, so that the point that fills a gap has been checked already.
            let mut unchecked = *self.first_vacant(pool) - pool.slots.start;
            loop {
                let emitter = &self.state.emitters()[index];
                let limit = deadline - emitter.progress.epoch;
                let is_dying = |(born, &number): (&R, &u32)| {
                    born.to_f64() + shortest_life < limit && born.to_f64() + pool.lifetime(number) < limit
                };
                let mut points = emitter.born[..unchecked].iter().zip(&emitter.numbers[..unchecked]);
                let Some(row) = points.rposition(is_dying) else { break };
                let death = (emitter.birth_time(row) + pool.lifetime(emitter.numbers[row])).max(now);
                let slot = pool.slots.start + row;
                let last = *self.first_vacant(pool) - 1;
                self.move_power(slot, None);
                self.move_power(last, Some(slot));
                self.remove(index, slot, now..if pool.has_children { death } else { now })?;
                unchecked = row;
            }
        }
        Ok(())
    }

    /// Makes the points that are born in this step, and takes them to its end.
    pub fn emit(&mut self) -> Result<(), StepError> {
        let deadline = deadline(self.time, self.dt);
        for (index, pool) in self.pools.iter().enumerate() {
            let EmitterScratch { deaths, order, .. } = &mut *self.scratch;
            let of_parent = deaths.iter().enumerate().filter(|(_, death)| Some(death.pool) == pool.parent);
            order.clear();
            order.extend(of_parent.map(|(index, death)| (death.time, index)));
            sort(order);
            for turn in 0..order.len() {
                let death = self.scratch.deaths[self.scratch.order[turn].1];
                if pool.is_active(death.time) {
                    self.emit_event(index, death.time, death.point)?;
                }
            }
            while pool.parent.is_none()
                && let time = pool.next_time(&self.state.emitters()[index].progress)
                && time < deadline
                && pool.is_active(time)
            {
                self.emit_event(index, time, Point::AT_REST)?;
            }
        }
        Ok(())
    }

    /// The first of a pool's vacant slots, which is where its next point is born.
    fn first_vacant(&mut self, pool: &EmitterPool) -> &mut usize {
        &mut self.state.points.vacant[pool.vacancy].start
    }

    /// Makes the points of one emission event. Those that outlive the step take the rest of it together.
    fn emit_event(&mut self, index: usize, time: f64, parent: Point) -> Result<(), StepError> {
        let model = self.model;
        let pool = &self.pools[index];
        let first = *self.first_vacant(pool);
        let progress = &mut self.state.emitters_mut()[index].progress;
        let count = pool.next_event(progress).count;
        progress.events += 1;
        for _ in 0..count {
            let slot = *self.first_vacant(pool);
            assert!(slot < pool.slots.end, "the pool's capacity is enough for every point");
            let emitter = &mut self.state.emitters_mut()[index];
            let row = slot - pool.slots.start;
            emitter.born[row] = R::of(time - emitter.progress.epoch);
            emitter.numbers[row] = emitter.progress.births as u32;
            emitter.progress.births += 1;
            let (mut point, lifetime) = pool.newborn(emitter.numbers[row]);
            point.position += parent.position;
            point.velocity += parent.velocity * pool.emitter.inherit;
            self.state.points.set(slot, point);
            *self.first_vacant(pool) += 1;
            self.state.totals.flows[EnergyFlow::Emitters] += energy_of_point(model, &self.state.points, slot, time);
            if time + lifetime < deadline(self.time, self.dt) {
                self.remove(index, slot, time..time + lifetime)?;
            }
        }

        let end = *self.first_vacant(pool);
        let mut start = first;
        while start < end {
            let part = model.part_at(start);
            let slots = start..end.min(model.parts[part].slots.end).min(start + TILE);
            let (state, LoneOutcome { history, layout, .. }) =
                self.advance_alone(slots.clone(), time..self.time + self.dt)?;
            for slot in slots.clone() {
                set_history(model, state, slot, history.point(layout, slot - start));
            }
            let powers = state.histories[part].tallies(model.parts[part].layout());
            powers.iter_mut().zip(history.tallies(layout)).for_each(|(sum, power)| *sum += *power);
            start = slots.end;
        }
        Ok(())
    }

    /// Takes the point in a slot through the last `span` of its life, and gives the slot to the pool's last living point.
    fn remove(&mut self, index: usize, slot: usize, span: Range<f64>) -> Result<(), StepError> {
        let model = self.model;
        let pool = &self.pools[index];
        if span.end - span.start > TIME_TOLERANCE * self.dt {
            self.advance_alone(slot..slot + 1, span.clone())?;
        }
        self.state.totals.flows[EnergyFlow::Emitters] -= energy_of_point(model, &self.state.points, slot, span.end);
        if pool.has_children {
            self.scratch.deaths.push(Death { pool: index, time: span.end, point: self.state.points.get(slot) });
        }
        *self.first_vacant(pool) -= 1;
        let last = *self.first_vacant(pool);
        if last != slot {
            let emitter = &mut self.state.emitters_mut()[index];
            let [to, from] = [slot, last].map(|slot| slot - pool.slots.start);
            emitter.born[to] = emitter.born[from];
            emitter.numbers[to] = emitter.numbers[from];
            self.state.points.set(slot, self.state.points.get(last));
            let part_index = model.part_at(last);
            let part = &model.parts[part_index];
            let history = self.state.histories[part_index].point(part.layout(), last - part.slots.start);
            set_history(model, self.state, slot, history);
        }
        Ok(())
    }

    /// Moves a point's share of its part's remembered powers to the part of another slot, or else takes that share away.
    /// The Verlet methods remember each part's powers from the step before.
    fn move_power(&mut self, slot: usize, to: Option<usize>) {
        let model = self.model;
        let from = model.part_at(slot);
        let to = to.map(|slot| model.part_at(slot));
        if Some(from) == to || self.state.histories[from].tallies(model.parts[from].layout()).is_empty() {
            return;
        }
        let power = self.scratch.lone_points.power(model, self.state, slot, self.time);
        for (part, sign) in [(from, -1.0)].into_iter().chain(to.map(|to| (to, 1.0))) {
            let powers = self.state.histories[part].tallies(model.parts[part].layout());
            powers.iter_mut().zip(power.0).for_each(|(sum, share)| *sum += R::of(sign * share));
        }
    }

    /// Advances some points of one emitter over a span of the step. Returns the state, with what they bring back to it.
    fn advance_alone(
        &mut self,
        slots: Range<usize>,
        span: Range<f64>,
    ) -> Result<(&mut State<R>, LoneOutcome<'_, R>), StepError> {
        let outcome = self.scratch.lone_points.advance(self.model, self.state, slots, span)?;
        *self.error = self.error.max(outcome.error);
        expire_impacted(self.pools, self.state.emitters_mut(), outcome.impacted);
        Ok((self.state, outcome))
    }
}

/// Gives a slot's part what the integrator remembers of the point that has come to the slot.
fn set_history<R: Real>(model: &Model, state: &mut State<R>, slot: usize, history: PointHistory<R>) {
    let index = model.part_at(slot);
    let part = &model.parts[index];
    state.histories[index].set_point(part.layout(), part.coordinate_count(), slot - part.slots.start, history);
}

/// Ends the life of each point that has had an impact, if its emitter has `dies_on_impact`.
pub fn expire_impacted<R: Real>(pools: &[EmitterPool], states: &mut [EmitterState<R>], impacted: &[usize]) {
    for (pool, state) in pools.iter().zip(states).filter(|(pool, _)| pool.emitter.dies_on_impact) {
        impacted.iter().filter(|slot| pool.slots.contains(slot)).for_each(|slot| state.expire(slot - pool.slots.start));
    }
}
