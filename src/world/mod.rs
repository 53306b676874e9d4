//! A scene compiled into a model and a state, and stepped through time. [`step`] has the order of one step.

mod amend;
mod compile;
mod ledger;
pub mod model;
mod names;
pub mod quantity;
mod rotation;
mod run;
pub mod snapshot;
mod state;
mod step;
mod system;

pub use run::Halt;

use crate::error::{Error, Result};
use crate::forces::hand::Hand;
use crate::math::{Real, Vec3};
use crate::param::Effect;
use crate::points::Point;
use crate::scene::Scene;
use crate::scene::format::Precision;
use ledger::Books;
use model::Model;
use run::Run;
use serde_json::Value;
use snapshot::{Bodies, BodyState, Energy, Ledger, Snapshot};
use state::{Clock, State};
use std::sync::Arc;

/// What is left of a run is no step if it is under this fraction of one.
const SLIVER: f64 = 1e-9;

/// A running scene.
pub struct World {
    scene: Scene,
    model: Arc<Model>,
    run: AnyRun,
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
}

/// Does the same with a run of either precision.
macro_rules! either {
    ($any:expr, $run:ident => $body:expr) => {
        match $any {
            AnyRun::F32($run) => $body,
            AnyRun::F64($run) => $body,
        }
    };
}

impl World {
    /// The scene at time 0.
    pub fn new(scene: &Scene) -> Result<Self> {
        fn start<R: Real>(scene: &Scene, any: fn(Box<Run<R>>) -> AnyRun) -> Result<World> {
            let (model, points) = compile::compile::<R>(&scene.spec).map_err(|error| scene.locate(error))?;
            quantity::plotted(&scene.spec, &model).map_err(|error| scene.locate(error))?;
            let books = Books::open(&scene.spec, &model, &points);
            let run = any(Box::new(Run::start(&model, points, books)));
            Ok(World { scene: scene.clone(), model: Arc::new(model), run })
        }
        match scene.spec.solver.precision {
            Precision::F32 => start(scene, AnyRun::F32),
            Precision::F64 => start(scene, AnyRun::F64),
        }
    }

    /// Simulated seconds since the start.
    pub fn time(&self) -> f64 {
        self.clock().time
    }

    /// Takes one step of the scene's `dt`. A large scene may notice that it has diverged some steps later, and then
    /// goes back to its last good state.
    pub fn step(&mut self) -> Result<(), Halt> {
        either!(&mut self.run, run => run.advance(&self.model, self.model.dt))
    }

    /// Runs to exactly this time, shortening the last step if it must.
    pub fn run_until(&mut self, time: f64) -> Result<(), Halt> {
        while self.step_toward(time)? {}
        Ok(())
    }

    /// The world as it is now.
    pub fn snapshot(&self, bodies: Bodies) -> Snapshot {
        either!(&self.run, run => snapshot::take(&self.model, &run.state, bodies))
    }

    /// Takes the next step on the way to `end`, and says whether there are more.
    pub(crate) fn step_toward(&mut self, end: f64) -> Result<bool, Halt> {
        let dt = self.model.dt;
        let whole = self.step_fits(end);
        if whole {
            self.step()?;
        }
        let left = end - self.time();
        if whole && left > dt * SLIVER {
            return Ok(true);
        }
        self.audit()?;
        either!(&mut self.run, run => {
            if left > dt * SLIVER {
                run.advance(&self.model, left)?;
                run.audit(&self.model, left)?;
            }
            if left >= -dt * SLIVER {
                run.state.clock.mark(end);
            }
        });
        self.audit().map(|()| false)
    }

    /// Makes sure that the present state is a good one, going back to the last that was if it is not.
    pub(crate) fn audit(&mut self) -> Result<(), Halt> {
        either!(&mut self.run, run => run.audit(&self.model, self.model.dt))
    }

    /// Changes one value of the scene. The world must have been audited. After an error nothing has changed.
    pub(crate) fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let (place, scene) = (self.scene.place(path)?, self.scene.with(path, value)?);
        let locate = |error: Error| scene.locate(error);
        match (place.effect(), &self.run) {
            (Effect::Looks, _) => _ = quantity::plotted(&scene.spec, &self.model).map_err(locate)?,
            (Effect::Restart, _) => *self = Self::new(&scene)?,
            (_, AnyRun::F32(run)) => {
                let (model, run) = amend::amend(&self.model, &run.state, &scene.spec, &place).map_err(locate)?;
                (self.model, self.run) = (Arc::new(model), AnyRun::F32(Box::new(run)));
            }
            (_, AnyRun::F64(run)) => {
                let (model, run) = amend::amend(&self.model, &run.state, &scene.spec, &place).map_err(locate)?;
                (self.model, self.run) = (Arc::new(model), AnyRun::F64(Box::new(run)));
            }
        }
        self.scene = scene;
        Ok(())
    }

    /// Takes hold of a point, moves the hand, or lets go. The world must have been audited.
    pub(crate) fn pull(&mut self, hand: Option<Hand>) {
        either!(&mut self.run, run => run.pull(&self.model, hand));
    }

    /// About how much memory [`Self::save`] takes.
    pub(crate) fn saved_bytes(&self) -> usize {
        let numbers = either!(&self.run, run => if run.state.points.is_rigid() { 18 } else { 10 });
        let size = if matches!(self.run, AnyRun::F32(_)) { 4 } else { 8 };
        1024 + self.model.free.end * numbers * size
    }

    pub(crate) fn save(&self) -> Saved {
        let state = match &self.run {
            AnyRun::F32(run) => AnyState::F32(run.state.clone()),
            AnyRun::F64(run) => AnyState::F64(run.state.clone()),
        };
        Saved { scene: self.scene.clone(), model: self.model.clone(), state }
    }

    pub(crate) fn restore(saved: &Saved) -> Self {
        let run = match &saved.state {
            AnyState::F32(state) => AnyRun::F32(Box::new(Run::resume(state.clone()))),
            AnyState::F64(state) => AnyRun::F64(Box::new(Run::resume(state.clone()))),
        };
        Self { scene: saved.scene.clone(), model: saved.model.clone(), run }
    }

    /// Whether a whole step fits before `end`.
    pub(crate) fn step_fits(&self, end: f64) -> bool {
        end - self.time() >= self.model.dt * (1.0 - SLIVER)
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

    /// The motion of the point in a slot, under its name.
    pub(crate) fn body(&self, slot: usize) -> Option<BodyState> {
        let name = self.model.members[self.model.member_at(slot)?].point_name(slot);
        Some(either!(&self.run, run => snapshot::body_state(&run.state, name, slot)))
    }

    pub(crate) fn slot_of(&self, name: &str) -> Result<usize> {
        let (member, number) = names::Names::new(&self.model.members)?.point(name)?;
        Ok(self.model.members[member].slots.start + number)
    }

    pub(crate) fn ledger(&self) -> (Energy, Ledger) {
        either!(&self.run, run => {
            let ledger = ledger::take(&self.model, &run.state.points, &run.state.books.flows);
            (ledger.balance(run.state.books.opening), ledger)
        })
    }

    /// The momentum, and the angular momentum about the origin.
    pub(crate) fn momenta(&self) -> (Vec3, Vec3) {
        either!(&self.run, run => snapshot::momenta(&run.state))
    }

    /// The most energy that the scene could honestly have in motion.
    pub(crate) fn energy_scale(&self) -> f64 {
        either!(&self.run, run => run.state.books.scale)
    }

    /// Visits each free point's slot with the sum of the forces on it, contacts aside.
    pub(crate) fn forces(&self, visit: impl FnMut(usize, Vec3)) {
        either!(&self.run, run => step::forces(&self.model, &run.state, visit))
    }
}
