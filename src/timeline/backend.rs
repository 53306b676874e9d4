//! The choice of back end: a lab's main run is stepped on a GPU where that is faster, and otherwise on the CPU. Comparison runs
//! stay on the CPU.
//!
//! A GPU's results come back some frames late, and its points only when they are asked for. The last points that were read back
//! are the run's **snapshot**, to which it rolls back if the device is lost.

use super::{Command, Lab};
use crate::backend::{CAN_WAIT, Device};
use crate::pipeline::member::Member;
use crate::scene::format::Precision;
use crate::schema::choice;
use std::sync::Arc;

/// The fewest points for which a GPU is chosen automatically. With fewer, sending the work costs more than it saves.
const MIN_GPU_POINTS: usize = 10_000;
/// The least estimated cost of a step for which a GPU is chosen automatically.
const MIN_GPU_COST: usize = 200_000;

choice! {
    pub enum Choice {
        Auto = "auto",
        Cpu = "cpu",
        Gpu = "gpu",
    }
}

impl Default for Choice {
    fn default() -> Self {
        Self::ALL[0]
    }
}

/// A device's reason for refusing a scene.
#[derive(Clone)]
struct Refusal {
    /// The lab's revision when the scene was refused. A later revision is offered to the device again.
    revision: u32,
    reason: String,
}

/// What a lab knows of the back ends that it could use. It is kept when the lab restarts.
#[derive(Clone, Default)]
pub struct BackendSelection {
    choice: Choice,
    device: Option<Arc<dyn Device>>,
    refusal: Option<Refusal>,
    /// Whether the device was lost, ran out of memory or refused a shader while it had the run.
    has_failed: bool,
    /// Whether the run takes no steps until its points have been read back.
    is_held: bool,
    /// Whether the user is looking at single points, which must then be read back from a GPU for every frame.
    pub is_inspected: bool,
}

impl BackendSelection {
    /// The back end that the user asked for.
    pub fn choice(&self) -> Choice {
        self.choice
    }

    /// The GPU that is available, if there is one.
    pub fn device(&self) -> Option<&dyn Device> {
        self.device.as_deref()
    }
}

impl Lab {
    /// Asks for a back end. The main run moves there at its next chance.
    pub fn choose_backend(&mut self, choice: Choice) {
        self.backend.choice = choice;
        self.backend.has_failed = false;
    }

    /// Tells the lab which GPU is available. A run that was on another device goes on from its last snapshot.
    pub fn set_device(&mut self, device: Option<&Arc<dyn Device>>) {
        let address = |device: &Arc<dyn Device>| Arc::as_ptr(device).cast::<()>();
        if device.map(address) != self.backend.device.as_ref().map(address) {
            self.backend =
                BackendSelection { device: device.cloned(), refusal: None, has_failed: false, ..self.backend };
            self.with_rollback(|lab| lab.main_run.world.move_to_cpu());
        }
    }

    /// A sentence that says why the main run belongs on the CPU, or `None` if it belongs on the GPU.
    pub fn why_cpu(&self) -> Option<&str> {
        let BackendSelection { choice, device, refusal, has_failed, .. } = &self.backend;
        let model = self.world().model();
        let is_auto = *choice == Choice::Auto;
        let cases = [
            (*choice == Choice::Cpu, "The CPU was chosen."),
            (device.is_none(), "This browser has no WebGPU."),
            (
                *has_failed,
                "The GPU was lost, ran out of memory or refused a shader, so the run went on from its last snapshot.",
            ),
            (
                is_auto && device.as_ref().is_some_and(|device| !device.is_hardware()),
                "This browser's GPU is only software.",
            ),
            (
                is_auto && (model.slot_count < MIN_GPU_POINTS || model.cost.step < MIN_GPU_COST),
                "The scene is too small to gain from a GPU.",
            ),
            (
                self.world().scene().spec.solver.precision == Precision::F64,
                "The scene is in f64, and a GPU works in f32.",
            ),
        ];
        let refusal =
            refusal.as_ref().filter(|refusal| refusal.revision == self.revision).map(|refusal| &*refusal.reason);
        cases.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason).or(refusal)
    }

    /// Whether anything on show is computed from the points on the CPU. The ledger, and whatever is drawn straight from the
    /// device's buffers, need no points to be read back.
    fn display_needs_points(&self) -> bool {
        let world = self.world();
        let model = world.model();
        let spec = &world.scene().spec;
        #[cfg_attr(not(subsystem = "soft"), expect(unused_variables))]
        let is_drawn_by_cpu = |(index, member): (usize, &Member)| {
            // Of the soft bodies, only the surface of a woven cloth is drawn from the device.
            #[cfg(subsystem = "soft")]
            if let Some((_, soft_body)) = model.soft_body(index) {
                return soft_body.properties.cloth_nodes.is_none() || spec.look(index).springs;
            }
            !member.is_group && !member.fixed
        };
        self.backend.is_inspected
            || world.hand().is_some()
            || spec.view.velocity_arrows
            || spec.view.force_arrows
            || model.forces.springs.len() + spec.histograms.len() + self.main_run.trails.live.len() > 0
            || self.main_run.recorder.quantities.iter().any(|quantity| quantity.reads_points())
            || model.members.iter().enumerate().any(is_drawn_by_cpu)
    }

    /// Whether a command of the log is due, and needs points that have not yet been read back.
    pub(super) fn command_awaits_points(&self) -> bool {
        !self.world().is_settled() && self.command_due_by(self.world().clock().steps).is_some_and(Command::needs_points)
    }

    /// Whether the main run can take no step until results come back from the GPU.
    pub fn is_waiting_for_gpu(&self) -> bool {
        let is_leaving_gpu = self.world().is_on_device() && self.why_cpu().is_some();
        !CAN_WAIT && (self.world().is_busy() || self.backend.is_held || is_leaving_gpu || self.command_awaits_points())
    }

    /// Performs an action that may roll the main run back to its last snapshot. If it does, what was recorded since the snapshot
    /// is dropped, and the commands since the snapshot become due again.
    pub(super) fn with_rollback<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        let step_before = self.world().stepped_clock().steps;
        let outcome = action(self);
        let step_after = self.world().stepped_clock().steps;
        if step_after < step_before {
            self.main_run.log_cursor =
                self.main_run.log_cursor.min(self.log.partition_point(|(step, _)| *step <= step_after));
            self.main_run.trails.forget_after(self.main_run.world.time());
            self.main_run.forget_future();
        }
        self.backend.has_failed |= self.main_run.world.take_device_loss();
        outcome
    }

    /// Takes in any results from the GPU, and moves the main run to the back end where it belongs.
    pub(super) fn poll_backend(&mut self, wants_points: bool) {
        if self.world().is_on_device() {
            let wants_points = wants_points
                || self.backend.is_held
                || self.why_cpu().is_some()
                || self.command_awaits_points()
                || self.display_needs_points();
            self.with_rollback(|lab| lab.main_run.poll_gpu(wants_points, &lab.log));
            self.update_frontier();
            self.apply_due_commands();
            if self.why_cpu().is_some() && self.world().is_settled() {
                self.main_run.world.move_to_cpu();
            }
        }
        if let Some(device) =
            self.backend.device.clone().filter(|_| !self.world().is_on_device() && self.why_cpu().is_none())
        {
            self.audit();
            if !self.main_run.is_over() {
                let outcome = self.main_run.world.move_to_device(&device);
                self.backend.refusal = outcome.err().map(|reason| Refusal { revision: self.revision, reason });
            }
        }
    }

    /// Asks the GPU for the present points, and returns whether the CPU has them. With `hold`, the run takes no step until it does.
    pub fn read_back_points(&mut self, hold: bool) -> bool {
        if CAN_WAIT {
            self.audit();
        }
        self.poll_backend(true);
        let has_points = self.world().is_settled();
        if hold {
            self.backend.is_held = !has_points;
        }
        has_points
    }
}
