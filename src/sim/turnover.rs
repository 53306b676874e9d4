//! Births and deaths within a step.
//!
//! A point is born at its own instant, and takes the rest of the step alone, by its own integrator. So a stream is smooth
//! at any step, and keeps the method's order. A point that is to die in a step leaves before it, unless it has children:
//! then it is first taken to the place of its death. The ledger is told the energy that each brings or takes away.

use super::SLIVER;
use super::compile::TILE;
use super::ledger::energy_of;
use super::step::{Step, StepError};
use crate::base::math::{Real, sort};
use crate::dynamics::forces::Flow;
use crate::dynamics::points::Point;
use crate::ode::History;
use crate::pipeline::model::Part;
use crate::subsystems::emitters::pool::EmitterPool;
use std::ops::Range;

#[derive(Default)]
pub struct Room<R: Real> {
    /// This step's deaths of points that have children, each with its nursery and its time.
    deaths: Vec<(usize, f64, Point)>,
    order: Vec<(f64, usize)>,
    history: History<R>,
}

impl<R: Real> Step<'_, R> {
    fn deadline(&self) -> f64 {
        super::deadline(self.state.clock.time, self.dt)
    }

    fn first_vacant(&mut self, nursery: &EmitterPool) -> &mut usize {
        &mut self.state.points.vacant[nursery.vacancy].start
    }

    /// Takes away the points that will not see the end of the step.
    pub(super) fn retire(&mut self) -> Result<(), StepError> {
        self.scratch.turnover.deaths.clear();
        let (now, deadline) = (self.state.clock.time, self.deadline());
        for (index, nursery) in self.model.nurseries.iter().enumerate() {
            let ([shortest, _], brood) = (nursery.emitter.lifetimes(), &mut self.state.broods[index]);
            if let Some(shift) = brood.tally.follow(&nursery.emitter, now) {
                brood.born.iter_mut().for_each(|born| *born = R::of(born.to_f64() - shift));
            }
            let mut left = *self.first_vacant(nursery) - nursery.slots.start;
            loop {
                let brood = &self.state.broods[index];
                let limit = deadline - brood.tally.epoch;
                let is_due = |(born, &number): (&R, &u32)| {
                    born.to_f64() + shortest < limit && born.to_f64() + nursery.lifetime(number) < limit
                };
                let Some(found) = brood.born[..left].iter().zip(&brood.numbers[..left]).rposition(is_due) else {
                    break;
                };
                let death = (brood.birth(found) + nursery.lifetime(brood.numbers[found])).max(now);
                let (slot, last) = (nursery.slots.start + found, *self.first_vacant(nursery) - 1);
                self.move_power(slot, None);
                self.move_power(last, Some(slot));
                self.live_out(index, slot, now..if nursery.has_children { death } else { now })?;
                left = found;
            }
        }
        Ok(())
    }

    /// Makes the points that are born in this step, and takes them to its end.
    pub(super) fn beget(&mut self) -> Result<(), StepError> {
        for (index, nursery) in self.model.nurseries.iter().enumerate() {
            let Room { deaths, order, .. } = &mut self.scratch.turnover;
            let of_parent = deaths.iter().enumerate().filter(|(_, death)| Some(death.0) == nursery.parent);
            order.clear();
            order.extend(of_parent.map(|(place, death)| (death.1, place)));
            sort(order);
            for turn in 0..order.len() {
                let Room { deaths, order, .. } = &self.scratch.turnover;
                let (_, time, parent) = deaths[order[turn].1];
                if nursery.is_active(time) {
                    self.give_birth(index, time, parent)?;
                }
            }
            while nursery.parent.is_none()
                && let time = nursery.next_time(&self.state.broods[index].tally)
                && time < self.deadline()
                && nursery.is_active(time)
            {
                self.give_birth(index, time, Point::AT_REST)?;
            }
        }
        Ok(())
    }

    /// One occasion's points. Those that outlive the step take it together.
    fn give_birth(&mut self, index: usize, time: f64, parent: Point) -> Result<(), StepError> {
        let (nursery, end) = (&self.model.nurseries[index], self.state.clock.time + self.dt);
        let (litter, first) = (nursery.next_occasion(&self.state.broods[index].tally).1, *self.first_vacant(nursery));
        self.state.broods[index].tally.occasions += 1;
        for _ in 0..litter {
            let slot = *self.first_vacant(nursery);
            assert!(slot < nursery.slots.end, "the census left room for every point");
            let (brood, row) = (&mut self.state.broods[index], slot - nursery.slots.start);
            (brood.born[row], brood.numbers[row]) = (R::of(time - brood.tally.epoch), brood.tally.births as u32);
            brood.tally.births += 1;
            let (mut point, lifetime) = nursery.newborn(brood.numbers[row]);
            point.position += parent.position;
            point.velocity += parent.velocity * nursery.emitter.inherit;
            self.state.points.set(slot, point);
            *self.first_vacant(nursery) += 1;
            self.state.books.flows[Flow::Emitters] += energy_of(self.model, &self.state.points, slot, time);
            if time + lifetime < self.deadline() {
                self.live_out(index, slot, time..time + lifetime)?;
            }
        }
        let (mut start, last) = (first, *self.first_vacant(nursery));
        while start < last {
            let home = self.model.part_at(start);
            let slots = start..last.min(self.model.parts[home].slots.end).min(start + TILE);
            let layout = self.go_alone(slots.clone(), time..end)?.layout();
            for slot in slots.clone() {
                self.remind(slot, self.scratch.turnover.history.row(layout, slot - start));
            }
            let powers = self.state.histories[home].tallies(self.model.parts[home].layout());
            powers.iter_mut().zip(self.scratch.turnover.history.tallies(layout)).for_each(|(sum, own)| *sum += *own);
            start = slots.end;
        }
        Ok(())
    }

    /// The Verlet methods remember each part's powers from the step before. This takes a point's share of them along
    /// to another slot, or else away.
    fn move_power(&mut self, slot: usize, to: Option<usize>) {
        let (model, from, to) = (self.model, self.model.part_at(slot), to.map(|slot| self.model.part_at(slot)));
        if Some(from) == to || self.state.histories[from].tallies(model.parts[from].layout()).is_empty() {
            return;
        }
        let power = self.power_of(&self.alone(slot..slot + 1));
        for (part, sign) in [(from, -1.0)].into_iter().chain(to.map(|to| (to, 1.0))) {
            let powers = self.state.histories[part].tallies(model.parts[part].layout());
            powers.iter_mut().zip(power.0).for_each(|(sum, own)| *sum += R::of(sign * own));
        }
    }

    /// Takes a point through the last of its life, and gives its slot to the last of the living.
    fn live_out(&mut self, index: usize, slot: usize, span: Range<f64>) -> Result<(), StepError> {
        let (model, nursery) = (self.model, &self.model.nurseries[index]);
        if span.end - span.start > SLIVER * self.dt {
            self.go_alone(slot..slot + 1, span.clone())?;
        }
        self.state.books.flows[Flow::Emitters] -= energy_of(self.model, &self.state.points, slot, span.end);
        if nursery.has_children {
            self.scratch.turnover.deaths.push((index, span.end, self.state.points.get(slot)));
        }
        *self.first_vacant(nursery) -= 1;
        let last = *self.first_vacant(nursery);
        if last != slot {
            let (brood, [to, from]) =
                (&mut self.state.broods[index], [slot, last].map(|slot| slot - nursery.slots.start));
            (brood.born[to], brood.numbers[to]) = (brood.born[from], brood.numbers[from]);
            self.state.points.set(slot, self.state.points.get(last));
            let part = model.part_at(last);
            let (layout, row) = (model.parts[part].layout(), last - model.parts[part].slots.start);
            self.remind(slot, self.state.histories[part].row(layout, row));
        }
        Ok(())
    }

    /// Puts what the integrator remembers of a point into the history of the part that it has joined.
    fn remind(&mut self, slot: usize, row: crate::ode::Row<R>) {
        let index = self.model.part_at(slot);
        let part = &self.model.parts[index];
        self.state.histories[index].set_row(part.layout(), part.length(), slot - part.slots.start, row);
    }

    fn alone(&self, slots: Range<usize>) -> Part {
        let home = &self.model.parts[self.model.part_at(slots.start)];
        Part {
            slots,
            springs: Vec::new(),
            rotors: Vec::new(),
            joints: self.model.unjointed.clone(),
            has_rods: false,
            wet: 0..0,
            ..*home
        }
    }

    /// Steps some points of one emitter over a part of the step. They meet obstacles, but not spheres.
    fn go_alone(&mut self, slots: Range<usize>, span: Range<f64>) -> Result<Part, StepError> {
        let part = self.alone(slots);
        let (mut history, dt) = (std::mem::take(&mut self.scratch.turnover.history), span.end - span.start);
        history.forget();
        self.scratch.contacts.space.movers.clear();
        self.integrate(&part, &mut history, span.start, dt, false)?;
        if !self.scratch.contacts.space.movers.is_empty() {
            self.touch(span.start, dt, Some(&mut history))?;
        }
        self.scratch.turnover.history = history;
        Ok(part)
    }

    /// A point that dies on impact is made so old that the next step takes it away.
    pub(super) fn note_impact(&mut self, slot: usize) {
        for (nursery, brood) in self.model.nurseries.iter().zip(&mut self.state.broods) {
            if nursery.emitter.dies_on_impact && nursery.slots.contains(&slot) {
                brood.born[slot - nursery.slots.start] = R::of(f64::NEG_INFINITY);
            }
        }
    }
}
