//! What the rest of the crate reads of a world, whichever its precision.

use super::quantity::Quantity;
use super::snapshot::{self, BodyState, Energy, Ledger};
use super::{AnyRun, World, diagram, histogram, measure, modes, names, step};
use crate::base::error::Result;
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::points::{Damage, Point};
use crate::ode::Frame;
use crate::pipeline::model::Model;
use crate::pipeline::state::Clock;
use crate::scene::Scene;
use std::ops::Range;

impl World {
    /// That of a particle of a fluid, or of a simple one.
    #[inline]
    pub(crate) fn density(&self, slot: usize) -> f64 {
        either!(&self.run, run => run.state.points.wet.density[slot].to_f64())
    }

    /// How many times its own mass a pull on a point has to move.
    pub(crate) fn heft(&self, slot: usize) -> f64 {
        let member = self.model.member_at(slot);
        let Some((structure, piece)) = member.and_then(|member| self.model.piece(member)) else {
            return if member.and_then(|member| self.model.water(member)).is_some() { 6.0 } else { 1.0 };
        };
        let mass: f64 = piece.rows.clone().map(|row| self.point(structure.origin + row).mass).sum();
        mass / if piece.faces.is_empty() { piece.character.bearers } else { 1.0 } / self.point(slot).mass
    }

    pub(crate) fn wear(&self) -> &Damage {
        either!(&self.run, run => &run.state.points.wear)
    }

    pub(crate) fn hand(&self) -> Option<Hand> {
        either!(&self.run, run => run.state.hand)
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.scene
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    pub(crate) fn clock(&self) -> Clock {
        either!(&self.run, run => run.state.clock)
    }

    #[inline]
    pub(crate) fn point(&self, slot: usize) -> Point {
        either!(&self.run, run => run.state.points.get(slot))
    }

    #[inline]
    pub(crate) fn position(&self, slot: usize) -> Vec3 {
        either!(&self.run, run => run.state.points.position.get(slot).cast())
    }

    /// The slots of a member's living points, which are one run.
    pub(crate) fn living(&self, member: usize) -> Range<usize> {
        let slots = self.model.members[member].slots.clone();
        either!(&self.run, run => run.state.points.living(slots).next()).unwrap_or(0..0)
    }

    pub(crate) fn population(&self) -> usize {
        self.report()
            .map_or_else(|| either!(&self.run, run => run.state.points.population()), |report| report.population)
    }

    /// The slots of all the free points, in an order that two runs of one scene agree on.
    pub(crate) fn roll(&self) -> Vec<usize> {
        let free = self.model.members.iter().filter(|member| !member.fixed);
        either!(&self.run, run => free.flat_map(|member| run.state.roll(member)).map(|(slot, _)| slot).collect())
    }

    /// An emitted point's age, and the low half of its number.
    #[inline]
    pub(crate) fn age(&self, nursery: usize, index: usize) -> (f64, u32) {
        either!(&self.run, run => {
            let brood = &run.state.broods[nursery];
            (run.state.clock.time - brood.birth(index), brood.numbers[index])
        })
    }

    /// The motion of the point in a slot, under its name.
    pub(crate) fn body(&self, slot: usize) -> Option<BodyState> {
        let name = self.model.members[self.model.member_at(slot)?].point_name(slot);
        Some(either!(&self.run, run => snapshot::body_state(&run.state, name, slot)))
    }

    pub(crate) fn slot_of(&self, name: &str) -> Result<usize> {
        let (member, number) = names::Names::new(&self.model.members)?.point(name)?;
        Ok(self.model.members[member].slots.start + number)
    }

    /// Whether a slot holds a point that forces can act on.
    pub(crate) fn is_real(&self, slot: usize) -> bool {
        slot < self.model.free.end
            && either!(&self.run, run => run.state.points.living(slot..slot + 1).next().is_some())
    }

    pub(crate) fn ledger(&self) -> (Energy, Ledger) {
        either!(&self.run, run => run.state.books(&self.model))
    }

    pub(crate) fn measure(&self, quantity: &Quantity) -> f64 {
        either!(&self.run, run => quantity.measure(&self.model, &run.state))
    }

    pub(crate) fn readings(&self) -> &[measure::Reading] {
        either!(&self.run, run => &run.state.readings)
    }

    /// The search for the modes of small motions about the present state.
    pub(crate) fn modes(&self) -> modes::Search {
        modes::Search::new(self.model.clone(), either!(&self.run, run => run.state.points.widened()), self.time())
    }

    /// What each statement of the next step would do to some slots of one part.
    pub(crate) fn walk(&self, slots: &[usize]) -> Option<Vec<Frame>> {
        either!(&self.run, run => step::walk(&self.model, &run.state, slots, self.next_step()))
    }

    /// The momentum, and the angular momentum about the origin.
    pub(crate) fn momenta(&self) -> (Vec3, Vec3) {
        self.report().map_or_else(|| either!(&self.run, run => snapshot::momenta(&run.state)), |report| report.momenta)
    }

    /// The most energy that the scene could honestly have in motion.
    pub(crate) fn energy_scale(&self) -> f64 {
        either!(&self.run, run => run.state.books.scale)
    }

    pub(crate) fn forces_on(&self, slot: usize) -> Vec<(diagram::Origin, Vec3)> {
        either!(&self.run, run => diagram::forces_on(&self.model, &run.state, slot))
    }

    /// The bins of one of the scene's histograms.
    pub(crate) fn histogram(&self, index: usize) -> Vec<[f64; 3]> {
        let Some(histogram) = self.scene.spec.histograms.get(index) else { return Vec::new() };
        either!(&self.run, run => histogram::bins(histogram, &self.model, &run.state))
    }

    /// Visits each free point's slot with the sum of the forces on it, contacts aside.
    pub(crate) fn forces(&self, mut visit: impl FnMut(usize, Vec3)) {
        either!(&self.run, run => step::forces(&self.model, &run.state.points, run.state.hand, self.time(), &mut visit))
    }
}
