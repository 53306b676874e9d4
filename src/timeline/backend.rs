//! Where a lab's own run is stepped: on a GPU where that gains, and else on the CPU. Its rivals stay on the CPU.

use super::Lab;
use crate::scene::format::Precision;
use crate::schema::choice;
use crate::sim::remote::{CAN_WAIT, Host};
use std::sync::Arc;

/// With fewer points than this, or less effort in a step, sending the work costs more than it saves.
const POINTS: usize = 10_000;
const EFFORT: usize = 200_000;

choice! {
    pub enum Choice {
        Auto = "auto",
        Cpu = "cpu",
        Gpu = "gpu",
    }
}

#[derive(Clone, Default)]
pub struct Backend {
    choice: Choice,
    host: Option<Arc<dyn Host>>,
    /// Why that has no twin of the scene at one of the lab's revisions.
    refusal: Option<(u32, String)>,
    has_failed: bool,
    /// Whether the run waits for its points to come back, and whether someone is looking at single ones.
    is_held: bool,
    pub is_inspected: bool,
}

impl Default for Choice {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl Backend {
    pub fn choice(&self) -> Choice {
        self.choice
    }

    pub fn host(&self) -> Option<&dyn Host> {
        self.host.as_deref()
    }
}

impl Lab {
    /// The run moves at its next chance.
    pub fn choose(&mut self, choice: Choice) {
        (self.backend.choice, self.backend.has_failed) = (choice, false);
    }

    /// Says which device there is now. A run that was on another goes on from its last snapshot.
    pub fn offer(&mut self, host: Option<&Arc<dyn Host>>) {
        if host.map(|host| Arc::as_ptr(host).cast::<()>())
            != self.backend.host.as_ref().map(|host| Arc::as_ptr(host).cast())
        {
            self.backend = Backend { host: host.cloned(), refusal: None, has_failed: false, ..self.backend };
            self.with_retreat(|lab| lab.track.world.untether());
        }
    }

    /// Why the run is on the CPU, unless it is not.
    pub fn why_cpu(&self) -> Option<&str> {
        let (Backend { choice, host, refusal, has_failed, .. }, model) = (&self.backend, self.world().model());
        let is_auto = *choice == Choice::Auto;
        let cases = [
            (*choice == Choice::Cpu, "The CPU was chosen."),
            (host.is_none(), "This browser has no WebGPU."),
            (
                *has_failed,
                "The GPU was lost, ran out of memory or refused a shader, so the run went on from its last snapshot.",
            ),
            (is_auto && host.as_ref().is_some_and(|host| !host.is_hardware()), "This browser's GPU is only software."),
            (
                is_auto && (model.slot_count() < POINTS || model.effort < EFFORT),
                "The scene is too small to gain from a GPU.",
            ),
            (
                self.world().scene().spec.solver.precision == Precision::F64,
                "The scene is in f64, and a GPU works in f32.",
            ),
        ];
        let refusal = refusal.as_ref().filter(|(revision, _)| *revision == self.revision).map(|(_, reason)| &**reason);
        cases.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason).or(refusal)
    }

    /// Whether anything on show is worked out from the points, and not from the ledger or straight from the device.
    fn shows_points(&self) -> bool {
        let (world, track) = (self.world(), &self.track);
        let (model, spec) = (world.model(), &world.scene().spec);
        let is_drawn_here = |(index, member): (usize, &crate::pipeline::model::Member)| match model.piece(index) {
            Some((_, piece)) => piece.character.weave.is_none() || spec.look(index).springs,
            None => !member.is_group && !member.fixed,
        };
        self.backend.is_inspected
            || world.hand().is_some()
            || spec.view.velocity_arrows
            || spec.view.force_arrows
            || model.springs.len() + spec.histograms.len() + track.trails.live.len() > 0
            || track.recorder.quantities.iter().any(|quantity| quantity.reads_points())
            || model.members.iter().enumerate().any(is_drawn_here)
    }

    /// Whether the next command of the log needs points that have not come back.
    pub(super) fn command_waits(&self) -> bool {
        let next = self.log.get(self.track.cursor).filter(|(step, _)| *step <= self.world().clock().steps);
        !self.world().is_settled() && next.is_some_and(|(_, command)| command.needs_points())
    }

    /// Whether no step can be taken until the device has answered.
    pub fn is_waiting(&self) -> bool {
        let is_leaving = self.world().twin().is_some() && self.why_cpu().is_some();
        !CAN_WAIT && (self.world().is_busy() || self.backend.is_held || is_leaving || self.command_waits())
    }

    /// Does something that may take the run back to its last snapshot. The commands since then are to come again.
    pub(super) fn with_retreat<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.world().clock().steps;
        let outcome = action(self);
        let now = self.world().clock().steps;
        if now < before {
            self.track.cursor = self.track.cursor.min(self.log.partition_point(|(step, _)| *step <= now));
            self.track.trails.forget_after(now);
            self.track.forget_future();
        }
        self.backend.has_failed |= self.track.world.take_loss();
        outcome
    }

    /// Takes in what the device has to say, and moves the run to where it should be.
    pub(super) fn attend(&mut self, wants_points: bool) {
        if self.world().twin().is_some() {
            let wants_points = wants_points
                || self.backend.is_held
                || self.why_cpu().is_some()
                || self.command_waits()
                || self.shows_points();
            self.with_retreat(|lab| lab.track.listen(wants_points, &lab.log));
            self.note_progress();
            self.apply_due();
            if self.why_cpu().is_some() && self.world().is_settled() {
                self.track.world.untether();
            }
        }
        if let Some(host) =
            self.backend.host.clone().filter(|_| self.world().twin().is_none() && self.why_cpu().is_none())
        {
            self.audit();
            if !self.track.is_over() {
                self.backend.refusal = self.track.world.tether_to(&host).err().map(|reason| (self.revision, reason));
            }
        }
    }

    /// Asks for the present points, and says whether they have come. With `hold`, the run takes no step until then.
    pub fn settle(&mut self, hold: bool) -> bool {
        if CAN_WAIT {
            self.audit();
        }
        self.attend(true);
        let is_settled = self.world().is_settled();
        if hold {
            self.backend.is_held = !is_settled;
        }
        is_settled
    }
}
