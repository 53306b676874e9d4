//! Taps and drains, which add and remove particles at the end of a step.

use super::boundary::Boundaries;
use super::groups::fluid::Tap;
use super::model::{FluidModel, Fluids};
use super::state::FluidState;
use crate::base::limits;
use crate::base::math::{Real, Vec3};
use crate::collision::shapes::Ball;
use crate::dynamics::forces::EnergyFlow;
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::points::Point;
use crate::pipeline::ledger::energy_of_point;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;

/// The distance that a new particle keeps from obstacles and spheres, in spacings. A lattice leaves half a spacing.
pub const CLEARANCE: f64 = 0.45;
/// The distance that a poured particle keeps from every other particle, in spacings. A lattice leaves a whole spacing.
const SEPARATION: f64 = 0.8;
/// The fraction of a layer by which one counts as due early. The end of a step and the start of the next may differ by
/// rounding, and a layer must not fall between them.
const LAYER_TOLERANCE: f64 = 1e-6;

/// The working memory of the taps.
#[derive(Default)]
pub struct SourceScratch {
    /// The positions of the particles that are near a tap.
    nearby: Vec<Vec3>,
}

/// The taps and drains of a scene, over one step.
pub struct Sources<'a, R: Real> {
    pub sph: &'a Fluids,
    pub model: &'a Model,
    pub state: &'a mut State<R>,
    /// The time at which the step began, in s.
    pub start: f64,
    /// The time at which the step ends, in s.
    pub end: f64,
    /// The obstacles and spheres at the end of the step.
    pub boundaries: &'a mut Boundaries,
    pub scratch: &'a mut SourceScratch,
}

impl<R: Real> Sources<'_, R> {
    /// Runs every drain and every tap. Returns whether any particle came or went.
    pub fn drain_and_pour(&mut self) -> bool {
        let mut has_changed = false;
        for fluid in &self.sph.fluids {
            has_changed |= self.drain(fluid);
            fluid.declared.taps.iter().for_each(|tap| has_changed |= self.pour(fluid, tap));
        }
        has_changed
    }

    fn first_vacant(&self, fluid: &FluidModel) -> usize {
        self.state.points.vacant[fluid.vacancy].start
    }

    /// Removes a fluid's particles that are in its drains. The last living particle takes the slot, and so the number, of
    /// each that goes. Returns whether any went.
    fn drain(&mut self, fluid: &FluidModel) -> bool {
        let before = self.first_vacant(fluid);
        let State { points, subsystems, hand, totals, .. } = &mut *self.state;
        for slot in (fluid.slots.start..before).rev().filter(|_| !fluid.declared.drains.is_empty()) {
            let position = points.position.get(slot).cast();
            if fluid.declared.drains.iter().any(|drain| drain.contains(position)) {
                totals.flows[EnergyFlow::Emitters] -= energy_of_point(self.model, points, slot, self.end);
                points.vacant[fluid.vacancy].start -= 1;
                let last = points.vacant[fluid.vacancy].start;
                points.set(slot, points.get(last));
                let fluid_state = subsystems.get_mut::<FluidState>();
                fluid_state.set_pressure_term(slot, fluid_state.pressure_term_at(last));
                *hand = hand
                    .filter(|hand| hand.slot != slot)
                    .map(|hand| if hand.slot == last { Hand { slot, ..hand } } else { hand });
            }
        }
        self.first_vacant(fluid) < before
    }

    /// Pours a layer of the lattice from a tap for each spacing that its jet has moved. A layer falls freely to the end of
    /// the step, and a particle is left out where there is no room for it. Returns whether any was added.
    fn pour(&mut self, fluid: &FluidModel, tap: &Tap) -> bool {
        let Some(axis) = tap.velocity.direction() else { return false };
        let Self { model, start, end, .. } = *self;
        let placed = &self.sph.domains[fluid.domain];
        let boundary_model = placed.boundary_model(model);
        let gravity = model.forces.gravity;
        let spacing = fluid.declared.spacing();
        let before = self.first_vacant(fluid);
        let interval = spacing / tap.velocity.length();
        let layers_due = |time: f64| (time / interval + LAYER_TOLERANCE).floor();
        let last_layer = layers_due(end);
        let layers = ((last_layer - layers_due(start)) as usize).min(limits::FLUID_SUBSTEPS);
        let reach = (tap.radius / spacing) as i32;
        for age in (0..layers).rev().map(|layer| end - (last_layer - layer as f64) * interval) {
            let centre = tap.position + tap.velocity * age + gravity * (age * age / 2.0);
            let points = &self.state.points;
            let living = placed.domain.fluids.iter().flat_map(|other| points.living(other.slots.clone()));
            let positions = living.flat_map(|slots| points.position.iter(slots)).map(Vec3::cast);
            let nearby = &mut self.scratch.nearby;
            nearby.clear();
            nearby.extend(positions.filter(|&position| (position - centre).length() < tap.radius + spacing));
            let nodes = (-reach..=reach).flat_map(|right| (-reach..=reach).map(move |up| [right, up].map(f64::from)));
            for [right, up] in nodes {
                let position =
                    centre + (axis.any_perpendicular() * right + axis.cross(axis.any_perpendicular()) * up) * spacing;
                if libm::hypot(right, up) * spacing <= tap.radius
                    && nearby.iter().all(|&other| (other - position).length() > SEPARATION * spacing)
                    && self.boundaries.is_clear(boundary_model, Ball { centre: position, radius: CLEARANCE * spacing })
                    && let Some(slot) = add_particle(fluid, self.state, position, tap.velocity + gravity * age)
                {
                    self.state.totals.flows[EnergyFlow::Emitters] +=
                        energy_of_point(model, &self.state.points, slot, end);
                }
            }
        }
        self.first_vacant(fluid) > before
    }
}

/// Gives a fluid another particle and returns its slot, unless the fluid is full.
pub fn add_particle<R: Real>(
    fluid: &FluidModel,
    state: &mut State<R>,
    position: Vec3,
    velocity: Vec3,
) -> Option<usize> {
    let slot = state.points.vacant[fluid.vacancy].next()?;
    state.points.set(slot, Point { position, velocity, ..state.points.get(slot) });
    state.subsystems.get_mut::<FluidState>().set_pressure_term(slot, 0.0);
    Some(slot)
}
