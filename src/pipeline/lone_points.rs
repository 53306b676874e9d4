//! Advances a few points apart from the rest, over part of a step. A point that is born or dies within a step needs this.

use super::contacts::{Colliders, ContactStage};
use super::error::StepError;
use super::integrate::IntegrationStage;
use super::model::Model;
use super::part::Part;
use super::state::State;
use super::subsystem::Step;
use super::type_map::SubsystemScratch;
use crate::base::math::Real;
use crate::dynamics::contact::CachedContact;
use crate::dynamics::forces::EnergyFlows;
use crate::ode::{History, Layout};
use std::ops::Range;

/// A small pipeline for lone points. They feel every field and collide with obstacles, but pass through spheres.
#[derive(Default)]
pub struct LonePoints<R: Real> {
    integration: IntegrationStage<R>,
    contacts: ContactStage<R>,
    contact_cache: Vec<CachedContact>,
    history: History<R>,
    subsystem_scratch: SubsystemScratch,
}

/// What lone points bring back to their parts.
pub struct LoneOutcome<'a, R: Real> {
    /// What the integrator keeps for the points' next step, in the coordinates of `layout`.
    pub history: &'a mut History<R>,
    pub layout: Layout,
    /// The error that an adaptive method estimated, as a multiple of its tolerance.
    pub error: f64,
    /// The slots whose velocity a contact changed, in a model that reports impacts.
    pub impacted: &'a [usize],
}

/// Some slots of one part as a part of their own, with no springs or constraints.
fn lone_part(model: &Model, slots: Range<usize>) -> Part {
    let home = &model.parts[model.part_at(slots.start)];
    Part {
        is_conservative: home.is_conservative,
        xpbd_substeps: home.xpbd_substeps,
        ..Part::new(slots, home.integrator, home.is_coupled)
    }
}

impl<R: Real> LonePoints<R> {
    /// Advances the points in some slots of one part over a span of time, by that part's integrator.
    pub fn advance(
        &mut self,
        model: &Model,
        state: &mut State<R>,
        slots: Range<usize>,
        span: Range<f64>,
    ) -> Result<LoneOutcome<'_, R>, StepError> {
        let Self { integration, contacts, contact_cache, history, subsystem_scratch: scratch } = self;
        let part = lone_part(model, slots);
        let step = &mut Step { model, state, scratch, time: span.start, dt: span.end - span.start, error: 0.0 };
        history.clear();
        contact_cache.clear();
        contacts.begin(step, Colliders::Obstacles);
        integration.integrate(step, &part, history, contacts, Colliders::Obstacles).outcome?;
        let impacted =
            if contacts.has_bodies() { contacts.solve_with(step, contact_cache, Some(history))? } else { &[] };
        Ok(LoneOutcome { history, layout: part.layout(), error: step.error, impacted })
    }

    /// The power that flows through the forces on the point in a slot at a time, in W.
    pub fn power(&mut self, model: &Model, state: &mut State<R>, slot: usize, time: f64) -> EnergyFlows {
        let step = &mut Step { model, state, scratch: &mut self.subsystem_scratch, time, dt: 0.0, error: 0.0 };
        self.integration.power(step, &lone_part(model, slot..slot + 1))
    }
}
