//! A run whose steps are taken elsewhere, by a twin on a GPU.
//!
//! The world's clock runs ahead with the steps that have been sent. Its ledger is the last that came back, some frames
//! late, and its points are those of the last snapshot, which is also the last good state. It is settled when all three
//! agree. A change that needs the points takes an unsettled world back to that snapshot, and so does a lost device.

use super::halt::{Cause, Halt};
use super::run::Run;
use super::snapshot::{Kinetic, Potential};
use super::step::StepError;
use super::{AnyRun, World, ledger};
use crate::base::math::Vec3;
use crate::dynamics::forces::Flows;
use crate::dynamics::forces::hand::Hand;
use crate::pipeline::model::Model;
use crate::pipeline::state::{Clock, State};
use std::any::Any;
use std::sync::Arc;

/// A page cannot stand still until an answer comes.
pub const CAN_WAIT: bool = cfg!(not(target_arch = "wasm32"));
/// The most seconds on the clock between two snapshots.
const SNAPSHOTS: f64 = 10.0;

/// A device that can make twins.
pub trait Host: Send + Sync {
    fn name(&self) -> &str;
    fn is_hardware(&self) -> bool;
    /// An error says why there can be none, as a sentence.
    fn twin(self: Arc<Self>, model: &Arc<Model>, state: &State<f32>) -> Result<Box<dyn Twin>, String>;
}

pub trait Twin: Any + Send + Sync {
    /// Queues a step, and says how many evaluations it has.
    fn step(&mut self, clock: &Clock, dt: f64, hand: Option<Hand>) -> Result<u64, StepError>;
    /// How many steps may be on their way at once.
    fn window(&self) -> u64;
    /// Sends what is queued.
    fn send(&mut self);
    /// Asks how things stand after those steps, and with `is_whole` for the points too. The last answer must have come.
    fn ask(&mut self, is_whole: bool);
    fn answer(&mut self, wait: bool) -> Option<Result<Report, Lost>>;
    /// Writes the points of a whole answer.
    fn unload(&mut self, state: &mut State<f32>);
    /// The milliseconds of each stage in a step, if they are being measured. Asking starts that.
    fn timings(&self) -> Vec<(&'static str, f64)>;
}

pub struct Lost;

#[derive(Clone, Copy, Default)]
pub struct Report {
    /// Since the last.
    pub flows: Flows,
    pub kinetic: Kinetic,
    pub potential: Potential,
    pub momenta: (Vec3, Vec3),
    pub population: usize,
    pub has_touched: bool,
    pub is_crushed: bool,
}

#[derive(Clone, Copy)]
struct Question {
    clock: Clock,
    hand: Option<Hand>,
    is_whole: bool,
}

pub struct Tether {
    host: Arc<dyn Host>,
    twin: Box<dyn Twin>,
    asked: Option<Question>,
    /// When the last answer was about, and what it said.
    heard: Clock,
    report: Option<Report>,
    /// A step by which the run is known to have gone wrong. The way there is taken in halves, to find the last good one.
    suspect: Option<u64>,
}

impl World {
    /// Hands the run to a device. It must have been audited.
    pub(crate) fn tether_to(&mut self, host: &Arc<dyn Host>) -> Result<(), String> {
        let AnyRun::F32(run) = &self.run else { return Err("The scene is in f64, and a GPU works in f32.".into()) };
        let (twin, heard) = (host.clone().twin(&self.model, &run.state)?, run.state.clock);
        self.tether = Some(Tether { host: host.clone(), twin, asked: None, heard, report: None, suspect: None });
        Ok(())
    }

    /// Goes on from the last snapshot, on the CPU.
    pub(crate) fn untether(&mut self) {
        let is_settled = self.is_settled();
        if let (Some(_), AnyRun::F32(run)) = (self.tether.take(), &mut self.run) {
            let Run { state, good, .. } = &mut **run;
            if is_settled {
                good.copy_from(state)
            } else {
                state.copy_from(good)
            }
            // What an edit supplies is the difference of two ledgers, which must be taken the same way.
            state.ledger.take();
        }
    }

    pub(crate) fn twin(&self) -> Option<&dyn Twin> {
        self.tether.as_ref().map(|tether| &*tether.twin)
    }

    /// The last answer, which is newer than the points.
    pub(super) fn report(&self) -> Option<Report> {
        self.tether.as_ref()?.report
    }

    /// Whether a device has been lost since this was last asked.
    pub(crate) fn take_loss(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_device)
    }

    /// That of the state that would be saved.
    pub(crate) fn saved_clock(&self) -> Clock {
        if let (Some(_), AnyRun::F32(run)) = (&self.tether, &self.run) { run.good.clock } else { self.clock() }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.saved_clock().steps == self.clock().steps
    }

    /// Whether another step must wait for an answer.
    pub(crate) fn is_busy(&self) -> bool {
        self.tether.as_ref().is_some_and(|Tether { twin, heard, suspect, .. }| {
            let (now, good) = (self.clock().steps, self.saved_clock().steps);
            now - heard.steps >= twin.window() || suspect.is_some_and(|bad| now - good >= ((bad - good) / 2).max(1))
        })
    }

    /// Looks at the world with its clock set to the instant that its ledger is of.
    pub(crate) fn as_heard(&mut self, look: impl FnOnce(&Self)) {
        let swap = |world: &mut Self| {
            if let (Some(tether), AnyRun::F32(run)) = (&mut world.tether, &mut world.run) {
                std::mem::swap(&mut tether.heard, &mut run.state.clock);
            }
        };
        swap(self);
        look(self);
        swap(self);
    }

    /// Takes a step of `dt`, wherever the run is.
    pub(super) fn advance(&mut self, dt: f64) -> Result<(), Halt> {
        while CAN_WAIT && self.is_busy() {
            self.listen(false, true)?;
        }
        match (&mut self.tether, &mut self.run) {
            (Some(tether), AnyRun::F32(run)) => {
                let State { clock, hand, .. } = &mut run.state;
                match tether.twin.step(clock, dt, *hand) {
                    Ok(evaluations) => clock.force_evaluations += evaluations,
                    Err(trouble) => return self.blame(trouble.into(), self.clock().steps + 1, dt),
                }
                clock.tick(dt);
                Ok(())
            }
            (_, run) => either!(run, run => run.advance(&self.model, dt)),
        }
    }

    /// Takes in the twin's answer if it has come, and asks again if there is more to know. Says whether one had come.
    pub(crate) fn listen(&mut self, wants_points: bool, wait: bool) -> Result<bool, Halt> {
        let Some(tether) = &mut self.tether else { return Ok(false) };
        let question = tether.asked;
        if let Some(question) = question {
            tether.twin.send();
            match tether.twin.answer(wait) {
                None => return Ok(false),
                Some(Ok(report)) => self.hear(question, report)?,
                Some(Err(Lost)) => self.lose_device(),
            }
        }
        let (clock, hand, good) = (self.clock(), self.hand(), self.saved_clock());
        if let Some(tether) = &mut self.tether {
            let is_overdue =
                clock.time - good.time > SNAPSHOTS * self.scene.spec.view.speed && clock.steps - good.steps > 128;
            let is_whole = wants_points || is_overdue || tether.suspect.is_some();
            if clock.steps > if is_whole { good.steps } else { tether.heard.steps } {
                tether.twin.ask(is_whole);
                tether.asked = Some(Question { clock, hand, is_whole });
            }
        }
        Ok(question.is_some())
    }

    fn lose_device(&mut self) {
        self.untether();
        self.has_lost_device = true;
    }

    fn hear(&mut self, Question { clock, hand, is_whole }: Question, report: Report) -> Result<(), Halt> {
        let (Some(tether), AnyRun::F32(run)) = (&mut self.tether, &mut self.run) else { return Ok(()) };
        let state = &mut run.state;
        state.books.flows.0.iter_mut().zip(report.flows.0).for_each(|(total, flow)| *total += flow);
        state.ledger = ledger::with_flows(report.kinetic, report.potential, &state.books.flows).into();
        state.clock.has_touched |= report.has_touched;
        if let Some(cause) = report.is_crushed.then_some(Cause::Crushed).or_else(|| run.fault(&self.model)) {
            return self.blame(cause, clock.steps, clock.dt);
        }
        (tether.asked, tether.heard, tether.report) = (None, clock, Some(report));
        if is_whole {
            let Run { state, good, .. } = &mut **run;
            tether.twin.unload(state);
            state.histories.iter_mut().for_each(|history| history.forget());
            good.copy_from(state);
            (good.clock, good.hand) = (clock, hand);
            tether.suspect.take_if(|bad| *bad <= clock.steps);
        }
        Ok(())
    }

    /// The run has gone wrong by a step of `dt`. It halts if that is the first since the snapshot, and else goes back there.
    fn blame(&mut self, cause: Cause, step: u64, dt: f64) -> Result<(), Halt> {
        let (Some(Tether { host, .. }), AnyRun::F32(run)) = (self.tether.take(), &mut self.run) else { return Ok(()) };
        let halt = run.halt(&self.model, cause, dt);
        if step <= self.clock().steps + 1 {
            return Err(halt);
        }
        self.has_lost_device = self.tether_to(&host).is_err();
        self.tether.iter_mut().for_each(|tether| tether.suspect = Some(step));
        Ok(())
    }

    /// Waits until the present state has come back. Steps that were lost on the way are taken again.
    pub(super) fn settle(&mut self) -> Result<(), Halt> {
        let goal = self.clock();
        loop {
            while !self.is_settled() {
                self.listen(true, true)?;
            }
            if self.clock().steps >= goal.steps {
                return Ok(());
            }
            while self.clock().steps < goal.steps {
                if self.clock().steps + 1 < goal.steps || goal.dt == self.model.dt {
                    self.advance(self.model.dt)?;
                } else {
                    self.advance_by_at_most(goal.dt)?;
                }
            }
        }
    }

    /// Takes a step that is shorter than the scene's.
    pub(super) fn advance_by_at_most(&mut self, left: f64) -> Result<(), Halt> {
        self.audit()?;
        if self.tether.is_some() {
            return self.advance(left);
        }
        either!(&mut self.run, run => run.advance_by_at_most(&self.model, left))
    }
}
