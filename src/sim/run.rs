//! A run in one precision: takes steps, audits them, and stops at the last good state when they go wrong.

use super::halt::{Cause, Halt};
use super::measure;
use super::step::{self, Scratch, StepError};
use crate::base::math::Real;
use crate::dynamics::forces::Flow;
use crate::dynamics::forces::hand::Hand;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::subsystems::soft::Blade;

/// A run has diverged once its energy error is this many times its energy scale.
const DIVERGED: f64 = 1e6;

pub struct Run<R: Real> {
    pub state: State<R>,
    /// The state at the last audit.
    pub(super) good: State<R>,
    scratch: Scratch<R>,
}

impl<R: Real> Run<R> {
    pub fn resume(state: State<R>) -> Self {
        Self { good: state.clone(), state, scratch: Scratch::default() }
    }

    /// Takes a step of `dt`, or the next part of one. All the steps between two audits must have one `dt`.
    pub fn advance(&mut self, model: &Model, dt: f64) -> Result<(), Halt> {
        if model.has_variable_step() || model.watch.is_active() {
            return self.advance_with_care(model, dt);
        }
        // An audit costs as much as several steps of plain points, so a large scene has them less often.
        let interval = (model.effort as u64 / 256).clamp(1, 256);
        match self.step(model, dt) {
            Ok(_) if self.unaudited() < interval => Ok(()),
            Ok(_) => self.audit(model, dt),
            Err(trouble) if self.unaudited() == 0 => Err(self.halt(model, trouble.into(), dt)),
            Err(_) => self.replay(model, dt, self.unaudited() + 1),
        }
    }

    /// The same, where less than a whole `dt` is left. The run must have been audited.
    pub fn advance_by_at_most(&mut self, model: &Model, left: f64) -> Result<(), Halt> {
        self.state.clock.stride.abandon();
        self.advance(model, left)?;
        self.audit(model, left)
    }

    fn step(&mut self, model: &Model, dt: f64) -> Result<f64, StepError> {
        step::step(model, &mut self.state, &mut self.scratch, dt)
    }

    /// Takes the last step again with another length.
    pub(super) fn retake(&mut self, model: &Model, dt: f64) -> Result<f64, StepError> {
        self.state.copy_from(&self.good);
        self.step(model, dt)
    }

    /// Audits each step, so that it can be taken back: to be tried shorter, or to find an instant within it.
    fn advance_with_care(&mut self, model: &Model, length: f64) -> Result<(), Halt> {
        if self.state.clock.has_stopped {
            return Ok(());
        }
        let (mut stride, mut wasted) = (self.state.clock.stride, 0);
        stride.begin(self.state.clock.time, length);
        let (dt, error) = loop {
            let dt = stride.next(model, length);
            let outcome = if wasted == 0 { self.step(model, dt) } else { self.retake(model, dt) };
            let fault = outcome.map_or_else(|trouble| Some(trouble.into()), |_| self.fault(model));
            let error = outcome.unwrap_or(0.0);
            let may_halve = model.has_variable_step() && stride.can_halve(dt);
            match fault {
                _ if error > 1.0 => {}
                Some(cause) if !may_halve => return Err(self.halt(model, cause, length)),
                Some(_) => {}
                None if may_halve && self.breaks_energy_tolerance(model) => {}
                None => break (dt, error),
            }
            wasted += (self.state.clock.force_evaluations - self.good.clock.force_evaluations).max(1);
            stride.refuse(dt, error).map_err(|_| self.halt(model, Cause::Shrunk(dt), dt))?;
        };
        let end = stride.accept(model, dt, error).map_err(|_| self.halt(model, Cause::Shrunk(dt), dt))?;
        measure::watch(model, self, dt).map_err(|trouble| self.halt(model, trouble.into(), dt))?;
        let clock = &mut self.state.clock;
        (clock.stride, clock.force_evaluations) = (stride, clock.force_evaluations + wasted);
        if let Some(time) = end.filter(|_| model.has_variable_step() && !clock.has_stopped) {
            clock.mark(time);
        }
        self.good.copy_from(&self.state);
        Ok(())
    }

    fn breaks_energy_tolerance(&self, model: &Model) -> bool {
        model.energy_tolerance.is_some_and(|tolerance| {
            let (before, after) = (self.good.books(model).0, self.state.books(model).0);
            (after.error - before.error).abs()
                > self.good.books.allowance(tolerance, R::EPSILON, [&before, &after], self.good.clock.time)
        })
    }

    pub fn pull(&mut self, model: &Model, hand: Option<Hand>) {
        for state in [&mut self.state, &mut self.good] {
            for held in [state.hand, hand].into_iter().flatten().filter(|held| model.free.contains(&held.slot)) {
                state.histories[model.part_at(held.slot)].outdate(false);
            }
            state.hand = hand;
        }
    }

    pub fn cut(&mut self, model: &Model, blade: Blade) {
        for (part, history) in
            model.parts.iter().zip(&mut self.state.histories).filter(|(part, _)| part.joints.deforms())
        {
            self.state.books.flows[Flow::Tearing] += part.joints.structure.cut(&mut self.state.points, blade);
            history.outdate(false);
        }
        self.state.ledger.take();
        self.good.copy_from(&self.state);
    }

    fn unaudited(&self) -> u64 {
        self.state.clock.steps - self.good.clock.steps
    }

    /// Checks the steps taken since the last audit.
    pub fn audit(&mut self, model: &Model, dt: f64) -> Result<(), Halt> {
        if self.unaudited() > 0 && self.fault(model).is_some() {
            return self.replay(model, dt, self.unaudited());
        }
        self.good.copy_from(&self.state);
        Ok(())
    }

    /// Takes the same steps again, with an audit after each, to find the last good one.
    fn replay(&mut self, model: &Model, dt: f64, steps: u64) -> Result<(), Halt> {
        self.state.copy_from(&self.good);
        for _ in 0..steps {
            if let Some(cause) = self.step(model, dt).map_or_else(|trouble| Some(trouble.into()), |_| self.fault(model))
            {
                return Err(self.halt(model, cause, dt));
            }
            self.good.copy_from(&self.state);
        }
        Ok(())
    }

    #[cold]
    pub(super) fn halt(&mut self, model: &Model, cause: Cause, dt: f64) -> Halt {
        self.state.copy_from(&self.good);
        Halt::new(cause, model, &self.state, dt)
    }

    pub(super) fn fault(&self, model: &Model) -> Option<Cause> {
        let (energy, _) = self.state.books(model);
        let (books, time) = (&self.state.books, self.state.clock.time);
        if energy.error.is_finite() {
            let has_diverged = energy.error.abs() > DIVERGED * books.divergence_scale(&energy, time);
            has_diverged.then(|| Cause::Diverged(energy.error, books.honest_scale(&energy, time)))
        } else {
            Some(Cause::NotFinite)
        }
    }
}
