//! The trait that every back end implements.

use crate::base::math::Vec3;
use crate::dynamics::forces::EnergyFlows;
use crate::pipeline::clock::Clock;
use crate::pipeline::energy::{Kinetic, Potential};
use crate::pipeline::model::Model;
use crate::scene::Scene;
use crate::sim::compile::CompiledScene;
use crate::sim::halt::Halt;
use crate::sim::run::AnyRun;
use std::any::Any;
use std::sync::Arc;

/// Whether this target may block until a device answers. A web page may not.
pub const CAN_WAIT: bool = cfg!(not(target_arch = "wasm32"));

/// Takes the steps of one run.
///
/// A back end on a device works asynchronously. The run's clock is then ahead, at the last step that was queued. Its
/// ledger is that of the last report, and its points are those of the last state that came back, which is its checkpoint.
/// The run is settled when all three agree. The methods' defaults are those of a back end that is always settled.
#[allow(unused_variables, reason = "the parameters' names document the methods that do nothing by default")]
pub trait Backend: Any + Send + Sync {
    /// Takes or queues a step of `dt`, or the next part of one where the step size is controlled.
    fn advance(&mut self, compiled: &CompiledScene, run: &mut AnyRun, dt: f64) -> Result<(), Halt>;

    /// Checks the steps of `dt` that have been taken since the checkpoint. If one failed, the run stops just before it.
    fn audit(&mut self, compiled: &CompiledScene, run: &mut AnyRun, dt: f64) -> Result<(), Halt>;

    fn status(&self) -> Status;

    /// Takes in the device's report if it has come, and requests the next. Returns whether a report had come.
    fn poll(&mut self, compiled: &CompiledScene, run: &mut AnyRun, poll: Poll) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Whether the next step must wait for a report.
    fn is_busy(&self, run: &AnyRun) -> bool {
        false
    }

    /// The last report from the device, which is newer than the run's points.
    fn report(&self) -> Option<&Report> {
        None
    }

    /// The clock at the instant of the last report, or at the start on the device if none has come.
    fn reported_clock(&self) -> Option<Clock> {
        None
    }

    /// The milliseconds that each stage of a step takes on the device. The first call starts the measuring.
    fn timings(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

/// Where a back end's steps are taken, and whether it can take any more.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    OnCpu,
    OnDevice,
    /// The run has halted on the device, and is back at its checkpoint.
    Halted,
    /// The device was lost, ran out of memory or refused a kernel.
    Lost,
}

/// What a [poll](Backend::poll) asks for.
#[derive(Clone, Copy)]
pub struct Poll {
    /// Whether the next report is to bring the points too.
    pub wants_points: bool,
    /// Whether to block until the report that is on its way has come.
    pub wait: bool,
    /// The scene's `view.speed`, in simulated seconds per second of playing. It sets how often the points are read back.
    pub playback_speed: f64,
}

/// The sums over a state on a device, which are far cheaper to read back than its points.
#[derive(Clone, Copy, Default)]
pub struct Report {
    /// The energy that has flowed since the previous report, in J.
    pub flows: EnergyFlows,
    pub kinetic: Kinetic,
    pub potential: Potential,
    /// The total momentum, and the total angular momentum about the origin.
    pub momenta: (Vec3, Vec3),
    /// The number of living points.
    pub population: usize,
    /// Whether any contact has acted.
    pub has_touched: bool,
    /// Whether particles were packed so densely that the neighbour search gave up.
    pub is_overcompressed: bool,
}

/// A device that runs can be moved to.
pub trait Device: Send + Sync {
    fn name(&self) -> &str;

    /// Whether the device is real hardware, and not a software driver.
    fn is_hardware(&self) -> bool;

    /// A back end that continues a run on this device. The error is a sentence that says why the device cannot run it.
    fn connect(self: Arc<Self>, scene: &Scene, model: &Arc<Model>, run: &AnyRun) -> Result<Box<dyn Backend>, String>;
}
