//! What fluids add to a step: dividing it, and at its end the taps, the drains, the densities and the simple particles.

use super::step::{Step, StepError};
use super::system::gauge_air;
use crate::base::limits;
use crate::base::math::{Real, Vec3};
use crate::collision::geometry::Ball;
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::forces::{Flow, Stage};
use crate::dynamics::points::{Point, Points};
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::subsystems::sph;
use crate::subsystems::sph::groups::fluid::Tap;
use crate::subsystems::sph::model::FluidModel;
use crate::subsystems::sph::tracers;

#[derive(Default)]
pub struct Room<R: Real> {
    tracers: tracers::Room<R>,
    air: [Vec<R>; 3],
    /// The places of the particles that are near a tap.
    crowd: Vec<Vec3>,
}

/// Brings the store's densities and stored energies up to date.
pub fn survey<R: Real>(model: &Model, points: &mut Points<R>, time: f64, room: &mut sph::Room<R>) {
    let (mut densities, mut stored) = (std::mem::take(&mut points.wet.density), (0.0, 0.0));
    room.found.clear();
    for (pool, around) in (0..model.waters.pools.len()).map(|index| model.pool(index)) {
        let own = pool.survey(around, &Stage::of(points, time), room, &mut densities);
        stored = (stored.0 + own.compression, stored.1 + own.surface);
    }
    let wet = &mut points.wet;
    (wet.density, (wet.compression, wet.surface), wet.squeeze) = (densities, stored, room.found.squeeze);
}

/// How many sub-steps the time that is `left` takes at a pace, where so many particles have `done` some already.
pub fn fluid_substeps(
    left: f64,
    pace: f64,
    hand: Option<Hand>,
    particles: usize,
    done: usize,
) -> Result<usize, StepError> {
    let pace = pace.max(hand.map_or(0.0, |hand| hand.rate / Hand::QUICKEST));
    let count = (left * pace * (1.0 - super::SLIVER)).ceil().max(1.0);
    let is_hasty = count + done as f64 > limits::fluid_substeps(particles) as f64;
    if is_hasty { Err(StepError::TooManySubsteps(1.0 / pace)) } else { Ok(count as usize) }
}

impl<R: Real> Step<'_, R> {
    /// The next sub-step, where `done` have been taken and this much of the step is `left`.
    pub(super) fn divide(&self, left: f64, done: usize) -> Result<f64, StepError> {
        let (model, State { points, hand, .. }) = (self.model, &*self.state);
        let (mut pace, mut particles) = (0.0, 0);
        for (_, pool, spheres) in &model.waters.pools {
            let free = spheres.iter().map(|sphere| sphere.0).filter(|slot| model.free.contains(slot));
            pace = pool.pace(points, free).max(pace);
            particles += pool
                .liquids
                .iter()
                .flat_map(|own| points.living(own.slots.clone()))
                .map(|run| run.len())
                .sum::<usize>();
        }
        fluid_substeps(left, pace, *hand, particles, done).map(|count| left / count as f64)
    }

    /// After the last sub-step. The clock shows the start of the whole step again.
    pub(super) fn flow(&mut self) {
        let (model, end, mut has_changed) = (self.model, self.state.clock.time + self.dt, false);
        survey(model, &mut self.state.points, end, &mut self.scratch.room.fluid);
        for water in &model.waters.fluids {
            has_changed |= self.drain(water, end);
            water.declared.taps.iter().for_each(|tap| has_changed |= self.pour(water, tap, end));
        }
        if has_changed {
            self.state.books.flows[Flow::Emitters] += resurvey(model, self.state, end, &mut self.scratch.room.fluid);
        }
        for (fluid, swarm) in model.waters.swarms.iter().filter(|(_, swarm)| !swarm.slots.is_empty()) {
            let (Room { tracers, air, .. }, points) = (&mut self.scratch.current, &mut self.state.points);
            let is_stirred = gauge_air(model, &Stage::among(points, swarm.slots.clone(), end), air);
            let occasion = tracers::Occasion {
                around: model.pool(model.waters.fluids[*fluid].pool).1,
                gravity: model.gravity,
                dt: self.dt,
                end,
                number: self.state.clock.steps,
                air: is_stirred.then_some(&*air),
            };
            swarm.step(points, &occasion, tracers, &mut self.scratch.room.fluid);
        }
    }

    /// The last of the living takes the slot, and so the number, of each that goes. Says whether any did.
    fn drain(&mut self, water: &FluidModel, time: f64) -> bool {
        let (first, before) =
            (self.model.members[water.member].slots.start, self.state.points.vacant[water.vacancy].start);
        for slot in (first..before).rev().filter(|_| !water.declared.drains.is_empty()) {
            let place = self.state.points.position.get(slot).cast();
            if water.declared.drains.iter().any(|drain| drain.holds(place)) {
                self.state.books.flows[Flow::Emitters] -=
                    super::ledger::energy_of(self.model, &self.state.points, slot, time);
                let State { points, hand, .. } = &mut *self.state;
                points.vacant[water.vacancy].start -= 1;
                let last = points.vacant[water.vacancy].start;
                points.set(slot, points.get(last));
                points.wet.set_pressure(slot, points.wet.pressure_at(last));
                *hand = hand
                    .filter(|hand| hand.slot != slot)
                    .map(|hand| if hand.slot == last { Hand { slot, ..hand } } else { hand });
            }
        }
        self.state.points.vacant[water.vacancy].start < before
    }

    /// A layer of the lattice leaves a tap each time that the jet has gone a spacing, and falls freely to the end of the
    /// step. A particle is left out where there is no room for it. Says whether any was added.
    fn pour(&mut self, water: &FluidModel, tap: &Tap, end: f64) -> bool {
        let Some(axis) = tap.velocity.direction() else { return false };
        let (model, spacing, before) =
            (self.model, water.declared.spacing(), self.state.points.vacant[water.vacancy].start);
        let (interval, (pool, around)) = (spacing / tap.velocity.length(), model.pool(water.pool));
        // The end of this step and the start of the next may differ by rounding, and a layer must not fall between them.
        let due = |time: f64| (time / interval + 1e-6).floor();
        let (last, most) = (due(end), (tap.radius / spacing) as i32);
        let layers = ((last - due(self.state.clock.time)) as usize).min(limits::FLUID_SUBSTEPS);
        for age in (0..layers).rev().map(|layer| end - (last - layer as f64) * interval) {
            let (middle, points) =
                (tap.position + tap.velocity * age + model.gravity * (age * age / 2.0), &self.state.points);
            let living = pool
                .liquids
                .iter()
                .flat_map(|own| points.living(own.slots.clone()))
                .flat_map(|run| points.position.iter(run));
            let crowd = &mut self.scratch.current.crowd;
            crowd.clear();
            crowd.extend(living.map(Vec3::cast).filter(|&place| (place - middle).length() < tap.radius + spacing));
            for (right, up) in
                (-most..=most).flat_map(|right| (-most..=most).map(move |up| (f64::from(right), f64::from(up))))
            {
                let position = middle + (axis.across() * right + axis.cross(axis.across()) * up) * spacing;
                if libm::hypot(right, up) * spacing <= tap.radius
                    && self.scratch.current.crowd.iter().all(|&other| (other - position).length() > 0.8 * spacing)
                    && self.scratch.room.fluid.is_clear(around, Ball { centre: position, radius: 0.45 * spacing })
                    && let Some(slot) = add(water, &mut self.state.points, position, tap.velocity + model.gravity * age)
                {
                    self.state.books.flows[Flow::Emitters] +=
                        super::ledger::energy_of(model, &self.state.points, slot, end);
                }
            }
        }
        self.state.points.vacant[water.vacancy].start > before
    }
}

/// Gives a fluid another particle, unless it is full.
fn add<R: Real>(water: &FluidModel, points: &mut Points<R>, position: Vec3, velocity: Vec3) -> Option<usize> {
    let slot = points.vacant[water.vacancy].next()?;
    points.set(slot, Point { position, velocity, ..points.get(slot) });
    points.wet.set_pressure(slot, R::ZERO);
    Some(slot)
}

/// After particles have come or gone. Returns the stored energy that that added.
fn resurvey<R: Real>(model: &Model, state: &mut State<R>, time: f64, room: &mut sph::Room<R>) -> f64 {
    let before = state.points.wet.compression + state.points.wet.surface;
    survey(model, &mut state.points, time, room);
    model.waters.pools.iter().for_each(|(part, ..)| state.histories[*part].forget());
    state.points.wet.compression + state.points.wet.surface - before
}

/// Adds a special particle where a simple one is, and puts that one elsewhere in the fluid.
pub fn promote<R: Real>(model: &Model, state: &mut State<R>, slot: usize) {
    let Some((fluid, swarm)) = model.waters.swarms.iter().find(|(_, swarm)| swarm.slots.contains(&slot)) else {
        return;
    };
    let (Point { position, velocity, .. }, time) = (state.points.get(slot), state.clock.time);
    if let Some(added) = add(&model.waters.fluids[*fluid], &mut state.points, position, velocity) {
        let own = super::ledger::energy_of(model, &state.points, added, time);
        let supplied = own + resurvey(model, state, time, &mut Default::default());
        state.books.book_edit(supplied, 0.0);
        let around = model.pool(model.waters.fluids[*fluid].pool).1;
        let mut room = sph::Room::at(around, &state.points, time);
        let (number, mut random) = ((slot - swarm.slots.start) as u32, swarm.random.branch(u64::MAX - slot as u64));
        swarm.put_back(&mut state.points, around, &mut room, number, &mut random);
        state.ledger.take();
    }
}
