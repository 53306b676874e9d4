//! The GPU as a [`Backend`]: it queues steps on a [`GpuRun`], and keeps the CPU's copy of the run in step with the reports.

use super::device::Gpu;
use super::run::{DeviceLost, GpuRun};
use super::support;
use crate::backend::interface::{Backend, Device, Poll, Report, Status};
use crate::dynamics::forces::hand::Hand;
use crate::pipeline::clock::Clock;
use crate::pipeline::energy::Ledger;
use crate::pipeline::error::StepError;
use crate::pipeline::model::Model;
use crate::scene::Scene;
use crate::sim::compile::CompiledScene;
use crate::sim::halt::{Cause, Halt};
use crate::sim::run::{AnyRun, Run, with_run};
use std::any::Any;
use std::sync::Arc;

/// The points are read back once this many seconds of playing have passed, which bounds what a lost device costs.
const CHECKPOINT_SECONDS: f64 = 10.0;
/// The fewest steps between two such readbacks, so that a scene with long steps is not held up by them.
const CHECKPOINT_STEPS: u64 = 128;

/// A report that has been requested.
#[derive(Clone, Copy)]
struct Request {
    /// The run's clock at the instant that the report is of.
    clock: Clock,
    /// The hand at the instant that the report is of.
    hand: Option<Hand>,
    has_points: bool,
}

/// The back end of a run on a GPU.
struct Connection {
    /// The run on the device. It is `None` once the status has ceased to be [`Status::OnDevice`].
    device_run: Option<GpuRun>,
    status: Status,
    request: Option<Request>,
    reported_clock: Clock,
    report: Option<Report>,
    /// A step by which the run is known to have failed. The steps up to it are bisected, to find the last good one.
    failed_by: Option<u64>,
}

impl Device for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_hardware(&self) -> bool {
        self.is_hardware
    }

    fn connect(self: Arc<Self>, scene: &Scene, model: &Arc<Model>, run: &AnyRun) -> Result<Box<dyn Backend>, String> {
        let AnyRun::F32(run) = run else { return Err("The scene is in f64, and a GPU works in f32.".into()) };
        let method = support::check(model)?;
        support::check_keys(scene)?;
        Ok(Box::new(Connection {
            device_run: Some(GpuRun::new(self, model, method, &run.state)?),
            status: Status::OnDevice,
            request: None,
            reported_clock: run.state.clock,
            report: None,
            failed_by: None,
        }))
    }
}

impl Backend for Connection {
    fn advance(&mut self, compiled: &CompiledScene, run: &mut AnyRun, dt: f64) -> Result<(), Halt> {
        let (Some(device_run), AnyRun::F32(run)) = (&mut self.device_run, run) else { return Ok(()) };
        let clock = &mut run.state.clock;
        match device_run.step(clock, dt, run.state.hand) {
            Ok(evaluations) => {
                clock.force_evaluations += evaluations;
                clock.tick(dt);
                Ok(())
            }
            Err(error) => {
                let step = clock.steps + 1;
                self.handle_failure(&compiled.model, run, Cause::Step(error), step, dt)
            }
        }
    }

    /// Each report is checked as it comes, so there is nothing more to audit.
    fn audit(&mut self, _: &CompiledScene, _: &mut AnyRun, _: f64) -> Result<(), Halt> {
        Ok(())
    }

    fn status(&self) -> Status {
        self.status
    }

    fn poll(&mut self, compiled: &CompiledScene, run: &mut AnyRun, poll: Poll) -> Result<bool, Halt> {
        let (Some(device_run), AnyRun::F32(run)) = (&mut self.device_run, run) else { return Ok(false) };
        let pending = self.request;
        if let Some(request) = pending {
            device_run.submit();
            match device_run.receive_report(poll.wait) {
                None => return Ok(false),
                Some(Ok(report)) => self.accept_report(&compiled.model, run, request, report)?,
                Some(Err(DeviceLost)) => self.close(Status::Lost),
            }
        }
        self.request_report(run, poll);
        Ok(pending.is_some())
    }

    fn is_busy(&self, run: &AnyRun) -> bool {
        let (steps, checkpoint) = with_run!(run, run => (run.state.clock.steps, run.checkpoint.clock.steps));
        let is_far_ahead = |device_run: &GpuRun| steps - self.reported_clock.steps >= device_run.steps_in_flight();
        let is_halfway = |failed_by: u64| steps - checkpoint >= ((failed_by - checkpoint) / 2).max(1);
        self.device_run.as_ref().is_some_and(is_far_ahead) || self.failed_by.is_some_and(is_halfway)
    }

    fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    fn reported_clock(&self) -> Option<Clock> {
        Some(self.reported_clock)
    }

    fn timings(&self) -> Vec<(&'static str, f64)> {
        self.device_run.as_ref().map(GpuRun::timings).unwrap_or_default()
    }
}

impl GpuRun {
    /// The run on the device behind a back end, if that is a GPU's. It can be drawn straight from its buffers.
    pub fn of(backend: &dyn Backend) -> Option<&Self> {
        (backend as &dyn Any).downcast_ref::<Connection>()?.device_run.as_ref()
    }
}

impl Connection {
    fn close(&mut self, status: Status) {
        self.device_run = None;
        self.status = status;
    }

    /// Requests a report of the present step, if it would tell anything new.
    fn request_report(&mut self, run: &Run<f32>, poll: Poll) {
        let Some(device_run) = &mut self.device_run else { return };
        let clock = run.state.clock;
        let checkpoint = run.checkpoint.clock;
        let is_overdue = clock.time - checkpoint.time > CHECKPOINT_SECONDS * poll.playback_speed
            && clock.steps - checkpoint.steps > CHECKPOINT_STEPS;
        let has_points = poll.wants_points || is_overdue || self.failed_by.is_some();
        if clock.steps > if has_points { checkpoint.steps } else { self.reported_clock.steps } {
            device_run.request_report(has_points);
            self.request = Some(Request { clock, hand: run.state.hand, has_points });
        }
    }

    /// Audits a report and gives its ledger to the run. Points that came with the report become the checkpoint.
    fn accept_report(
        &mut self,
        model: &Arc<Model>,
        run: &mut Run<f32>,
        request: Request,
        report: Report,
    ) -> Result<(), Halt> {
        let Request { clock, hand, has_points } = request;
        let state = &mut run.state;
        state.totals.flows += report.flows;
        state.ledger = Ledger::new(report.kinetic, report.potential, &state.totals.flows).into();
        state.clock.has_touched |= report.has_touched;
        let overcompressed = report.is_overcompressed.then_some(Cause::Step(StepError::Overcompressed));
        if let Some(cause) = overcompressed.or_else(|| run.fault(model)) {
            return self.handle_failure(model, run, cause, clock.steps, clock.dt);
        }
        self.request = None;
        self.reported_clock = clock;
        self.report = Some(report);
        if let Some(device_run) = self.device_run.as_mut().filter(|_| has_points) {
            device_run.download(&mut run.state);
            run.state.histories.iter_mut().for_each(|history| history.clear());
            run.keep();
            run.checkpoint.clock = clock;
            run.checkpoint.hand = hand;
            self.failed_by.take_if(|step| *step <= clock.steps);
        }
        Ok(())
    }

    /// Goes back to the checkpoint after the run has failed by some `step`, which was of `dt`. If that is the first step
    /// from the checkpoint, the run halts. Otherwise the device starts again from there, to find the step that failed.
    fn handle_failure(
        &mut self,
        model: &Arc<Model>,
        run: &mut Run<f32>,
        cause: Cause,
        step: u64,
        dt: f64,
    ) -> Result<(), Halt> {
        // The failed run is dropped here, so that its buffers are freed before a new run allocates.
        let Some((gpu, method)) = self.device_run.take().map(|failed| (failed.gpu.clone(), failed.method)) else {
            return Ok(());
        };
        let halt = run.halt(model, cause, dt);
        if step <= run.state.clock.steps + 1 {
            self.close(Status::Halted);
            return Err(halt);
        }
        match GpuRun::new(gpu, model, method, &run.state) {
            Ok(device_run) => {
                self.device_run = Some(device_run);
                self.request = None;
                self.reported_clock = run.state.clock;
                self.report = None;
                self.failed_by = Some(step);
            }
            Err(_) => self.close(Status::Lost),
        }
        Ok(())
    }
}
