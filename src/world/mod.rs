//! A scene compiled into a model and a state, and stepped through time. [`step`] has the order of one step.

/// Does the same with a run of either precision.
macro_rules! either {
    ($any:expr, $run:ident => $body:expr) => {
        match $any {
            AnyRun::F32($run) => $body,
            AnyRun::F64($run) => $body,
        }
    };
}

mod amend;
mod compile;
mod current;
pub mod diagram;
mod exact;
mod halt;
mod histogram;
pub mod joints;
mod ledger;
pub mod measure;
pub mod model;
pub mod modes;
mod names;
pub mod nursery;
mod preconditioner;
mod press;
mod probes;
pub mod quantity;
pub mod remote;
mod rotation;
mod run;
pub mod snapshot;
pub mod state;
mod step;
mod stride;
mod substeps;
mod system;
mod turnover;
pub mod waters;
mod xpbd;

pub(crate) use halt::Cause;
pub use halt::Halt;
pub(crate) use step::Trouble;

use crate::deform::Blade;
use crate::error::{Error, Result};
use crate::forces::hand::Hand;
use crate::integrate::Frame;
use crate::math::{Random, Real, Vec3};
use crate::param::Effect;
use crate::points::{Point, Wear};
use crate::scene::Scene;
use crate::scene::format::Precision;
use ledger::Books;
use model::Model;
use quantity::Quantity;
use run::Run;
use serde_json::Value;
use snapshot::{Bodies, BodyState, Energy, Ledger, Snapshot};
use state::{Clock, State};
use std::ops::Range;
use std::sync::Arc;

/// What is left of a run is no step if it is under this fraction of one.
const SLIVER: f64 = 1e-9;

/// What happens at the very end of a step is left to the next.
pub(crate) fn deadline(time: f64, dt: f64) -> f64 {
    time + dt * (1.0 - SLIVER)
}

/// A running scene.
pub struct World {
    scene: Scene,
    model: Arc<Model>,
    run: AnyRun,
    /// While a GPU takes its steps.
    tether: Option<remote::Tether>,
    has_lost_device: bool,
}

enum AnyRun {
    F32(Box<Run<f32>>),
    F64(Box<Run<f64>>),
}

/// A world without the room that it works in, for going back to.
pub struct Saved {
    scene: Scene,
    model: Arc<Model>,
    state: AnyState,
}

enum AnyState {
    F32(State<f32>),
    F64(State<f64>),
    /// That of time 0, which the scene gives again.
    Start,
}

impl World {
    /// The scene at time 0.
    pub fn new(scene: &Scene) -> Result<Self> {
        fn start<R: Real>(scene: &Scene, any: fn(Box<Run<R>>) -> AnyRun) -> Result<World> {
            let (model, mut points) = compile::compile::<R>(&scene.spec, &|_| 0, None)?;
            joints::restrain(&model, &mut points)?;
            quantity::plotted(&scene.spec, &model)?;
            let books = Books::open(&scene.spec, &model, &mut points, 0.0)?;
            let mut state = State::new(&model, points, books);
            measure::begin(&model, &mut state);
            Ok(World::of(scene, Arc::new(model), any(Box::new(Run::resume(state)))))
        }
        let world = match scene.spec.solver.precision {
            Precision::F32 => start(scene, AnyRun::F32),
            Precision::F64 => start(scene, AnyRun::F64),
        };
        world.map_err(|error| scene.locate(error))
    }

    fn of(scene: &Scene, model: Arc<Model>, run: AnyRun) -> Self {
        Self { scene: scene.clone(), model, run, tether: None, has_lost_device: false }
    }

    /// Simulated seconds since the start.
    pub fn time(&self) -> f64 {
        self.clock().time
    }

    /// Takes one step: the scene's `dt`, or a part of it where the step varies. A large scene may notice that it has
    /// diverged some steps later, and then goes back to its last good state. A run that has met its `stop` stays as it is.
    pub fn step(&mut self) -> Result<(), Halt> {
        self.advance(self.model.dt)
    }

    /// Runs to exactly this time, shortening the last step if it must, or until the scene's `stop` is met.
    pub fn run_until(&mut self, time: f64) -> Result<(), Halt> {
        while self.step_toward(time)? {}
        Ok(())
    }

    /// The world as it is now.
    pub fn snapshot(&self, bodies: Bodies) -> Snapshot {
        either!(&self.run, run => snapshot::take(&self.model, if self.is_settled() { &run.state } else { &run.good }, bodies))
    }

    /// Takes the next step on the way to `end`, and says whether there are more.
    pub(crate) fn step_toward(&mut self, end: f64) -> Result<bool, Halt> {
        let (dt, sliver) = (self.model.dt, self.model.dt * SLIVER);
        let left = end - self.time();
        if left >= self.clock().stride.rest(dt) - sliver && left > sliver {
            self.step()?;
        } else if left > sliver {
            self.advance_by_at_most(left)?;
        }
        let left = end - self.time();
        if left > sliver && !self.clock().has_stopped {
            return Ok(true);
        }
        self.audit()?;
        if left.abs() <= sliver {
            either!(&mut self.run, run => run.state.clock.mark(end));
        }
        self.audit().map(|()| false)
    }

    /// Makes sure that the present state is a good one, going back to the last that was if it is not. A page cannot wait for
    /// a GPU, whose states are checked as they come.
    pub(crate) fn audit(&mut self) -> Result<(), Halt> {
        if remote::CAN_WAIT && self.tether.is_some() {
            self.settle()?;
        }
        if self.tether.is_some() {
            return Ok(());
        }
        either!(&mut self.run, run => run.audit(&self.model, self.model.dt))
    }

    /// Changes one value of the scene. The world must have been audited. After an error nothing has changed.
    pub(crate) fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let (effect, places, scene) =
            (self.scene.effect(path)?, self.scene.affected(path)?, self.scene.with(path, value)?);
        let locate = |error: Error| scene.locate(error);
        if effect != Effect::Looks {
            self.untether();
        }
        match (effect, &self.run) {
            (Effect::Looks, _) => _ = quantity::plotted(&scene.spec, &self.model).map_err(locate)?,
            (Effect::Restart, _) => *self = Self::new(&scene)?,
            (_, AnyRun::F32(run)) => {
                let (model, run) = amend::amend(&self.model, &run.state, &scene.spec, &places).map_err(locate)?;
                (self.model, self.run) = (Arc::new(model), AnyRun::F32(Box::new(run)));
            }
            (_, AnyRun::F64(run)) => {
                let (model, run) = amend::amend(&self.model, &run.state, &scene.spec, &places).map_err(locate)?;
                (self.model, self.run) = (Arc::new(model), AnyRun::F64(Box::new(run)));
            }
        }
        self.scene = scene;
        Ok(())
    }

    /// Takes a scene that means the same as its own, however it is written.
    pub(crate) fn respell(&mut self, scene: &Scene) {
        self.scene = scene.clone();
    }

    /// Takes hold of a point, moves the hand, or lets go. The world must have been audited.
    pub(crate) fn pull(&mut self, hand: Option<Hand>) {
        either!(&mut self.run, run => run.pull(&self.model, hand));
    }

    /// Whether a blade would cut anything.
    pub(crate) fn would_cut(&self, blade: Blade) -> bool {
        either!(&self.run, run => self.model.structures().any(|own| own.crossed(&run.state.points, blade).next().is_some()))
    }

    /// The world must have been audited.
    pub(crate) fn cut(&mut self, blade: Blade) {
        self.untether();
        either!(&mut self.run, run => run.cut(&self.model, blade));
    }

    /// Makes a simple particle special, unless its fluid is full. The world must have been audited.
    pub(crate) fn promote(&mut self, slot: usize) {
        self.untether();
        either!(&mut self.run, run => {
            current::promote(&self.model, &mut run.state, slot);
            run.good.copy_from(&run.state);
        });
    }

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

    pub(crate) fn wear(&self) -> &Wear {
        either!(&self.run, run => &run.state.points.wear)
    }

    /// About how much memory [`Self::save`] takes.
    pub(crate) fn saved_bytes(&self) -> usize {
        let numbers = either!(&self.run, run => if run.state.points.is_rigid() { 19 } else { 10 })
            + 2 * usize::from(!self.model.nurseries.is_empty());
        let size = if matches!(self.run, AnyRun::F32(_)) { 4 } else { 8 };
        // A pile has about three loads for each sphere.
        let loads = if self.model.has_spheres && self.model.gravity != Vec3::ZERO {
            3 * size_of::<crate::contact::Load>()
        } else {
            0
        };
        1024 + self.model.slot_count() * numbers * size + self.model.free.end * loads + 9 * self.wear().broken.len()
    }

    pub(crate) fn save(&self) -> Saved {
        let state = match &self.run {
            AnyRun::F32(run) => AnyState::F32(if self.is_settled() { &run.state } else { &run.good }.clone()),
            AnyRun::F64(run) => AnyState::F64(run.state.clone()),
        };
        Saved { scene: self.scene.clone(), model: self.model.clone(), state }
    }

    /// As [`Self::save`] for a world that has not begun, in no memory. Restoring it takes longer.
    pub(crate) fn save_start(&self) -> Saved {
        Saved { scene: self.scene.clone(), model: self.model.clone(), state: AnyState::Start }
    }

    pub(crate) fn restore(saved: &Saved) -> Self {
        let run = match &saved.state {
            AnyState::F32(state) => AnyRun::F32(Box::new(Run::resume(state.clone()))),
            AnyState::F64(state) => AnyRun::F64(Box::new(Run::resume(state.clone()))),
            AnyState::Start => return Self::new(&saved.scene).expect("the scene has been run"),
        };
        Self::of(&saved.scene, saved.model.clone(), run)
    }

    pub(crate) fn fork(&self) -> Self {
        Self::restore(&self.save())
    }

    /// This world at its start, following its bodies' `exact` formulas, if they all have some and those fit its forces.
    pub(crate) fn solved(&self) -> Option<Self> {
        let solution =
            either!(&self.run, run => exact::Solution::of(&self.scene.spec, &self.model, run.state.points.widened()))?;
        let model =
            Model { solution: Some(solution), is_adaptive: false, energy_tolerance: None, ..Model::clone(&self.model) };
        Some(Self { model: Arc::new(model), ..self.fork() })
    }

    /// Moves each free point at random, by up to this much along each axis.
    pub(crate) fn nudge(&mut self, by: Vec3) {
        let mut random = Random::new(0, "nudge");
        for slot in self.model.free.clone().filter(|&slot| !self.model.is_held(slot)) {
            let point = self.point(slot);
            either!(&mut self.run, run => run.state.points.set_motion(slot, point.position + random.in_box(-by, by), point.velocity));
        }
        either!(&mut self.run, run => **run = Run::resume(run.state.clone()));
    }

    /// The longest that the next step can be.
    pub(crate) fn next_step(&self) -> f64 {
        self.clock().stride.next(&self.model, self.model.dt)
    }

    /// Whether a whole step fits before `end`.
    pub(crate) fn step_fits(&self, end: f64) -> bool {
        end - self.time() >= self.next_step() - self.model.dt * SLIVER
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
