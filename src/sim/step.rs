//! One step of the world, in the order that it happens.

use super::system::{PartSystem, Room};
use super::xpbd::Xpbd;
use super::{current, joints, turnover};
use crate::base::math::{Real, Vec3};
use crate::dynamics::contact;
use crate::dynamics::contact::{ContactStep, MassProperties, SolverBody};
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::forces::{Flow, Flows};
use crate::dynamics::points::Points;
use crate::ode::{Frame, History, Phase, Request, System, Vector};
use crate::pipeline::model::{Model, Part};
use crate::pipeline::state::State;
use crate::subsystems::soft::contact::SurfaceSolver;

/// The room that a step works in. It grows to what the scene needs, after which a step allocates nothing.
#[derive(Default)]
pub struct Scratch<R: Real> {
    phase: Phase<R>,
    pub(super) room: Room<R>,
    rates: Vector<R>,
    pub(super) contacts: contact::ContactSolver<R>,
    surfaces: SurfaceSolver,
    xpbd: Xpbd<R>,
    passages: Vec<crate::collision::Sweep>,
    /// For the contacts of points that are stepped alone, which carry nothing over.
    loads: Vec<contact::CachedContact>,
    pub(super) turnover: turnover::Room<R>,
    pub(super) current: current::Room<R>,
}

/// A step under way. The clock still shows its start.
pub(super) struct Step<'a, R: Real> {
    pub model: &'a Model,
    pub state: &'a mut State<R>,
    pub scratch: &'a mut Scratch<R>,
    pub dt: f64,
    /// The largest that an adaptive method has measured, as a multiple of its tolerance.
    error: f64,
}

/// Why a step could not be finished.
#[derive(Clone, Copy)]
pub enum StepError {
    TooManyPairs,
    Unsolved,
    Derailed(usize),
    /// A fluid needed too many sub-steps, of this length.
    TooManySubsteps(f64),
    Crushed,
}

fn request(model: &Model, time: f64, dt: f64) -> Request {
    // No search may hold up a page for more than a second or two.
    let patience = (200_000_000 / (model.effort as u64 + 500)).max(100);
    Request { time, dt, tolerance: model.tolerance, patience }
}

/// Returns the error that an adaptive method measured, as a multiple of its tolerance.
pub fn step<R: Real>(model: &Model, state: &mut State<R>, scratch: &mut Scratch<R>, dt: f64) -> Result<f64, StepError> {
    state.ledger.take();
    if let Some(solution) = &model.solution {
        state.clock.tick(dt);
        for (slot, [position, velocity, _]) in solution.bodies_at(state.clock.time) {
            state.points.set_motion(slot, position, velocity);
        }
        return Ok(0.0);
    }
    let mut step = Step { model, state, scratch, dt, error: 0.0 };
    if model.waters.fluids.is_empty() {
        step.take()?;
    } else {
        step.take_in_parts()?;
        step.flow();
    }
    step.state.clock.tick(dt);
    Ok(step.error)
}

fn setting<'a, R: Real>(model: &'a Model, passages: &'a [crate::collision::Sweep], dt: f64) -> ContactStep<'a> {
    ContactStep { scenery: &model.scenery, passages, materials: &model.materials, dt, epsilon: R::EPSILON }
}

impl<R: Real> Step<'_, R> {
    fn take(&mut self) -> Result<(), StepError> {
        self.retire()?;
        self.fly()?;
        self.touch(self.state.clock.time, self.dt, None)?;
        self.tidy();
        self.beget()
    }

    /// The whole world takes the sub-steps that its fluids need.
    fn take_in_parts(&mut self) -> Result<(), StepError> {
        let (start, whole) = (self.state.clock.time, self.dt);
        let (mut left, mut done) = (whole, 0);
        while left > 0.0 {
            (self.state.clock.time, self.dt) = (start + (whole - left), self.divide(left, done)?);
            let wet = &mut self.state.points.wet;
            (wet.squeeze, wet.hardest, wet.step) = (1.0, 0.0, self.dt);
            self.take()?;
            (left, done) = (left - self.dt, done + 1);
        }
        (self.state.clock.time, self.dt) = (start, whole);
        Ok(())
    }

    /// Integrates each part as if nothing were in its way.
    fn fly(&mut self) -> Result<(), StepError> {
        let (model, dt, points, movers) =
            (self.model, self.dt, &self.state.points, &mut self.scratch.contacts.space.movers);
        movers.clear();
        if model.has_spheres {
            // Every point is then a mover, and a list of those that grew by doubling would waste much.
            movers.reserve(points.living(0..model.free.end).map(|slots| slots.len()).sum());
            let still = |slot: usize| (points.position.get(slot), Vec3::ZERO);
            movers.extend((0..model.free.start).map(|slot| mover(model, points, slot, still(slot), dt)));
        }
        let mut costliest = 0;
        for (index, part) in model.parts.iter().enumerate() {
            if self.state.points.living(part.slots.clone()).next().is_some() {
                let mut history = std::mem::take(&mut self.state.histories[index]);
                let outcome = self.integrate(part, &mut history, self.state.clock.time, dt, model.has_spheres);
                self.state.histories[index] = history;
                // A step that fails has still cost what it did.
                self.state.clock.force_evaluations += self.scratch.room.evaluations.saturating_sub(costliest);
                costliest = costliest.max(self.scratch.room.evaluations);
                outcome?;
            }
        }
        Ok(())
    }

    /// Integrates one, and notes the points for which something may be in the way.
    pub(super) fn integrate(
        &mut self,
        part: &Part,
        history: &mut History<R>,
        time: f64,
        dt: f64,
        meets_spheres: bool,
    ) -> Result<(), StepError> {
        let can_be_pressed = part.can_be_pressed(self.model);
        if can_be_pressed {
            self.move_obstacles(time, dt)?;
        }
        let (model, State { points, hand, books, clock, .. }) = (self.model, &mut *self.state);
        let Scratch { phase, room, contacts, surfaces, xpbd, passages, .. } = &mut *self.scratch;
        part.load(points, phase);
        room.fluid.found.clear();
        let (mut system, stepper) =
            (PartSystem::new(model, part, points, *hand, time, room), &model.steppers[part.stepper]);
        let setting = &setting::<R>(model, passages, dt);
        if let crate::ode::Algorithm::Xpbd = stepper.algorithm {
            xpbd.step(&mut system, phase, setting, surfaces);
            room.evaluations = part.substeps as u64;
            xpbd.finish(part, points);
            books.flows.0.iter_mut().zip(xpbd.flows.0).for_each(|(total, flow)| *total += flow);
            clock.has_touched |= xpbd.has_touched;
        } else {
            let stepper = stepper.on_one_mode();
            let outcome = stepper.step(&mut system, phase, history, request(model, time, dt));
            system.room.evaluations = system.evaluations;
            self.error = self.error.max(outcome.map_err(|_| StepError::Unsolved)?);
            if system.has_flows() {
                stepper.tally(&mut system, phase, dt);
            }
            if let Some(work) = can_be_pressed.then(|| part.press(model, points, phase, setting, surfaces)).flatten() {
                work.book(&mut books.flows);
                history.outdate(false);
                clock.has_touched = true;
            }
        }
        let movers = &mut contacts.space.movers;
        gather_movers(model, part, points, phase, dt, meets_spheres, movers);
        if !part.wet.is_empty() {
            let (found, wet) = (&mut room.fluid.found, &mut points.wet);
            if found.is_crushed {
                return Err(StepError::Crushed);
            }
            (wet.squeeze, wet.hardest) = (wet.squeeze.max(found.squeeze), wet.hardest.max(room.hardest));
            found.solved.iter().for_each(|&(slot, pressure)| wet.pressure[slot as usize] = R::of(pressure));
            found.suspects.sort_unstable();
            found.suspects.dedup();
            for (&slot, row) in found.suspects.iter().map(|slot| (slot, slot - part.slots.start)) {
                let end = (part.read(&phase.x, row).cast(), part.read(&phase.v, row).cast());
                movers.extend(Some(mover(model, points, slot, end, dt)).filter(|own| own.ball().radius.is_finite()));
            }
        }
        part.store(phase, history, points, &mut books.flows);
        for &rotor in &part.rotors {
            if let Ok(found) = movers.binary_search_by_key(&rotor, |mover| mover.slot) {
                movers[found].spin_up(points.spin.get(rotor).cast(), dt);
            }
        }
        Ok(())
    }

    /// The rates at which energy flows through a part's forces, as the step begins.
    pub(super) fn power_of(&mut self, part: &Part) -> Flows {
        let (Scratch { phase, room, rates, .. }, mut power) = (&mut *self.scratch, Flows::default());
        if !part.is_conservative {
            part.load(&self.state.points, phase);
            let mut system = PartSystem::new(self.model, part, &self.state.points, None, self.state.clock.time, room);
            system.accelerate(&phase.x, &phase.v, rates);
            power.0.iter_mut().zip(&rates[part.layout().tallies()..]).for_each(|(own, rate)| *own = rate.to_f64());
        }
        power
    }

    fn move_obstacles(&mut self, time: f64, dt: f64) -> Result<(), StepError> {
        self.scratch.passages.clear();
        for (obstacle, motion) in &self.model.scenery.motions {
            self.scratch.passages.push(motion.passage(time, dt).ok_or(StepError::Derailed(*obstacle))?);
        }
        Ok(())
    }

    /// Tears what is overloaded, and brings the rods back to their lengths.
    fn tidy(&mut self) {
        let State { points, histories, books, .. } = &mut *self.state;
        for (part, history) in self.model.parts.iter().zip(histories).filter(|(part, _)| part.is_coupled) {
            if let Some(released) = part.joints.structure.tear(points) {
                books.flows[Flow::Tearing] += released;
                history.outdate(false);
            }
            if part.has_rods && !self.model.steppers[part.stepper].integrator.is_xpbd() {
                joints::fit_rods(&part.joints.truss, points, &mut self.scratch.room.rods, Some(self.dt));
            }
        }
    }

    /// Corrects those points' paths for what they hit or rest on. Points that went alone have a history of their own.
    pub(super) fn touch(&mut self, time: f64, dt: f64, mut alone: Option<&mut History<R>>) -> Result<(), StepError> {
        self.move_obstacles(time, dt)?;
        let (model, Scratch { contacts, loads, passages, .. }) = (self.model, &mut *self.scratch);
        loads.clear();
        let loads = if alone.is_some() { loads } else { &mut self.state.loads };
        let work = contacts.resolve(&setting::<R>(model, passages, dt), loads).map_err(|_| StepError::TooManyPairs)?;
        work.book(&mut self.state.books.flows);
        let falls_freely =
            model.springs.is_empty() && model.rods.is_empty() && model.forces.is_empty() && self.state.hand.is_none();
        let (movers, mut part) = (std::mem::take(&mut contacts.space.movers), 0);
        for mover in movers.iter().filter(|mover| mover.slot >= model.free.start) {
            let SolverBody { slot, position, velocity, .. } = *mover;
            if !model.parts[part].slots.contains(&slot) {
                part = model.part_at(slot);
            }
            if model.has_spheres {
                turn(mover, model.parts[part].turns(slot), &mut self.state.points, dt);
            }
            if mover.changed {
                if !model.nurseries.is_empty() && velocity != self.state.points.velocity.get(slot).cast() {
                    self.note_impact(slot);
                }
                self.state.points.set_motion(slot, position, velocity);
                // Sub-steps are so short that a contact leaves the forces much as they were, and a fluid's are costly.
                alone
                    .as_deref_mut()
                    .unwrap_or(&mut self.state.histories[part])
                    .outdate(falls_freely || !model.parts[part].wet.is_empty());
                self.state.clock.has_touched = true;
            }
        }
        self.scratch.contacts.space.movers = movers;
        Ok(())
    }
}

/// Turns a sphere. Without a torque its spin is constant between contacts, which every integrator would follow exactly. A
/// rotor has already been turned by its own, and needs only what contacts have added.
#[inline(always)]
fn turn<R: Real>(mover: &SolverBody, is_rotor: bool, points: &mut Points<R>, dt: f64) {
    let slot = mover.slot;
    let done = if is_rotor { (mover.start_spin + points.spin.get(slot).cast()) * (dt / 2.0) } else { Vec3::ZERO };
    points.orientation[slot] = points.orientation[slot].cast().turned(mover.turn - done).cast();
    points.spin.set(slot, mover.spin.cast());
}

/// The point in a slot, on its way from where the store has it to `end`.
#[inline(always)]
fn mover<R: Real>(model: &Model, points: &Points<R>, slot: usize, end: (Vec3<R>, Vec3<R>), dt: f64) -> SolverBody {
    let start = (points.position.get(slot).cast(), points.velocity.get(slot).cast());
    let inverse_mass = if slot < model.free.start { 0.0 } else { 1.0 / points.mass[slot].to_f64() };
    let mut matter = MassProperties { inverse_mass, finish: model.finish_at(slot), ..MassProperties::default() };
    if let Some(radius) = points.radius.get(slot).map(|radius| radius.to_f64()).filter(|radius| *radius > 0.0) {
        matter.inverse_inertia = inverse_mass / (points.inertia_factor[slot].to_f64() * radius * radius);
        (matter.radius, matter.spin) = (radius, points.spin.get(slot).cast());
    }
    SolverBody::new(slot, start, (end.0.cast(), end.1.cast()), dt, matter)
}

fn gather_movers<R: Real>(
    model: &Model,
    part: &Part,
    points: &Points<R>,
    end: &Phase<R>,
    dt: f64,
    meets_spheres: bool,
    movers: &mut Vec<SolverBody>,
) {
    let (position, velocity, scenery) = (part.columns(&end.x), part.columns(&end.v), &model.scenery);
    let skin = setting::<R>(model, &[], dt).skin();
    let read = |[x, y, z]: [&[R]; 3], slot: usize| {
        let row = slot - part.slots.start;
        Vec3::new(x[row], y[row], z[row])
    };
    let mut gather = |slot: usize| {
        // Movers are large, so each is made in its place, and taken away again if it is not needed.
        movers.reserve(1);
        let ball = movers.push_mut(mover(model, points, slot, (read(position, slot), read(velocity, slot)), dt)).ball();
        // A point that has left the numbers behind is for the ledger to report.
        if !ball.radius.is_finite() || !(meets_spheres || scenery.may_stop(ball, skin)) {
            movers.pop();
        }
    };
    let may_touch = |&slot: &usize| {
        let (from, to) = (points.position.get(slot).cast::<f64>(), read(position, slot).cast());
        let bulge = (read(velocity, slot) - points.velocity.get(slot)).cast::<f64>().taxicab() * dt;
        !scenery.is_clear(from, to, bulge + 4.0 * skin * (from.taxicab() + 1.0))
    };
    // A fluid has found its own.
    let dry = part.slots.start..if part.wet.is_empty() { part.loose_end() } else { part.wet.start };
    for slots in points.living(dry).filter(|_| meets_spheres || !scenery.walls.is_empty()) {
        if scenery.boxed && !meets_spheres {
            let rows = slots.start - part.slots.start..slots.end - part.slots.start;
            scenery.suspects(position.map(|column| &column[rows.clone()]), |row| gather(slots.start + row));
        } else {
            slots.filter(|slot| meets_spheres || may_touch(slot)).for_each(&mut gather);
        }
    }
}

/// Visits each free point's slot with the sum of the forces on it, contacts aside.
pub fn forces<R: Real>(
    model: &Model,
    points: &Points<R>,
    hand: Option<Hand>,
    time: f64,
    visit: &mut dyn FnMut(usize, Vec3),
) {
    let (mut phase, mut room, mut a) = (Phase::default(), Room::default(), Vector::default());
    for part in &model.parts {
        part.load(points, &mut phase);
        PartSystem::new(model, part, points, hand, time, &mut room).accelerate(&phase.x, &phase.v, &mut a);
        for slot in points.living(part.slots.clone()).flatten() {
            let acceleration = Vec3::from(part.columns(&a).map(|column| column[slot - part.slots.start]));
            visit(slot, acceleration.cast() * points.mass[slot].to_f64());
        }
    }
}

/// What each statement of the next step would do to some slots of one part, contacts aside.
pub fn walk<R: Real>(model: &Model, state: &State<R>, slots: &[usize], dt: f64) -> Option<Vec<Frame>> {
    let index = model.part_at(*slots.first()?);
    let (part, State { points, hand, clock, .. }) = (&model.parts[index], state);
    let (mut phase, room) = (Phase::default(), &mut Room::default());
    part.load(points, &mut phase);
    let mut system = PartSystem::new(model, part, points, *hand, clock.time, room);
    let rows: Vec<usize> = slots.iter().map(|slot| slot - part.slots.start).collect();
    model.steppers[part.stepper].trace(
        &mut system,
        &mut phase,
        &state.histories[index],
        request(model, clock.time, dt),
        &rows,
    )
}
