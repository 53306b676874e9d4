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
pub mod compile;
mod current;
pub mod diagram;
pub mod exact;
mod halt;
mod histogram;
pub mod joints;
pub mod ledger;
pub mod measure;
pub mod modes;
pub mod names;
mod preconditioner;
mod press;
mod probes;
pub mod quantity;
mod readouts;
pub mod remote;
mod rotation;
mod run;
mod saved;
pub mod snapshot;
mod step;
pub mod stride;
mod substeps;
mod system;
mod turnover;
mod xpbd;

pub(crate) use current::fluid_substeps;
pub(crate) use halt::Cause;
pub use halt::Halt;
pub(crate) use saved::Saved;
pub(crate) use step::StepError;

use crate::base::error::{Error, Result};
use crate::base::math::{Random, Real, Vec3};
use crate::dynamics::forces::hand::Hand;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::scene::Scene;
use crate::scene::format::Precision;
use crate::schema::Effect;
use crate::subsystems::soft::Blade;
use ledger::EnergyTotals;
use run::Run;
use serde_json::Value;
use snapshot::{Bodies, Snapshot};
use std::sync::Arc;

/// What is left of a run is no step if it is under this fraction of one.
pub(crate) const SLIVER: f64 = 1e-9;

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

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("scene", &self.scene).field("time", &self.time()).finish_non_exhaustive()
    }
}

enum AnyRun {
    F32(Box<Run<f32>>),
    F64(Box<Run<f64>>),
}

impl World {
    /// The scene at time 0.
    pub fn new(scene: &Scene) -> Result<Self> {
        fn start<R: Real>(scene: &Scene, any: fn(Box<Run<R>>) -> AnyRun) -> Result<World> {
            let (model, mut points) = compile::compile::<R>(&scene.spec, &|_| 0, None)?;
            joints::restrain(&model, &mut points)?;
            quantity::plotted(&scene.spec, &model)?;
            let books = EnergyTotals::open(&scene.spec, &model, &mut points, 0.0)?;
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

    /// Runs to exactly this time, shortening the last step if it must, or until the scene's `stop` is met. No step is
    /// taken toward a time that is past, or NaN. Only a `stop` or a halt ends a run to infinity.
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
}
