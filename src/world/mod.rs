//! The public face of the engine. A [`World`] holds a scene, its compiled form, a run of it, and the run's back end.

mod edits;
mod readouts;
mod samples;
mod saved;
mod stepping;

pub(crate) use saved::Saved;

use crate::backend::Backend;
use crate::backend::cpu::Cpu;
use crate::base::error::Result;
use crate::scene::Scene;
use crate::scene::format::Precision;
use crate::sim::compile::{self, CompiledScene};
use crate::sim::halt::Halt;
use crate::sim::run::{AnyRun, Run, with_run};
use crate::sim::snapshot::{self, Bodies, Snapshot};
use samples::SampleStore;
use std::sync::Arc;

/// A running scene.
pub struct World {
    scene: Scene,
    compiled: Arc<CompiledScene>,
    run: AnyRun,
    backend: Box<dyn Backend>,
    samples: SampleStore,
    /// Whether a device has been lost since [`Self::take_device_loss`] was last called.
    has_lost_device: bool,
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").field("scene", &self.scene).field("time", &self.time()).finish_non_exhaustive()
    }
}

impl World {
    /// The scene at time 0.
    pub fn new(scene: &Scene) -> Result<Self> {
        let spec = &scene.spec;
        let started = match spec.solver.precision {
            Precision::F32 => compile::start(spec).map(|(compiled, state)| (compiled, AnyRun::F32(Run::resume(state)))),
            Precision::F64 => compile::start(spec).map(|(compiled, state)| (compiled, AnyRun::F64(Run::resume(state)))),
        };
        let (compiled, run) = started.map_err(|error| scene.locate(error))?;
        Ok(Self::on_cpu(scene, Arc::new(compiled), run))
    }

    fn on_cpu(scene: &Scene, compiled: Arc<CompiledScene>, run: AnyRun) -> Self {
        Self {
            scene: scene.clone(),
            compiled,
            run,
            backend: Box::new(Cpu::default()),
            samples: SampleStore::default(),
            has_lost_device: false,
        }
    }

    /// Simulated seconds since the start.
    pub fn time(&self) -> f64 {
        self.clock().time
    }

    /// Takes one step: the scene's `dt`, a part of it where the step varies, or what the automatic solver chooses. A large
    /// scene may notice that it has diverged
    /// some steps later, and then goes back to its last good state. A run that has met its `stop` stays as it is.
    pub fn step(&mut self) -> Result<(), Halt> {
        self.leave_sample();
        self.advance(self.interval())
    }

    /// Runs to exactly this time, shortening the last step if it must, or until the scene's `stop` is met. No step is
    /// taken toward a time that is past, or NaN. Only a `stop` or a halt ends a run to infinity.
    pub fn run_until(&mut self, time: f64) -> Result<(), Halt> {
        while self.step_toward(time)? {}
        Ok(())
    }

    /// The world as it is now.
    pub fn snapshot(&self, bodies: Bodies) -> Snapshot {
        with_run!(&self.run, run => {
            let state = if self.is_settled() { &run.state } else { &run.checkpoint };
            snapshot::take(self.model(), state, bodies, self.compiled.measurements.has_stop())
        })
    }
}
