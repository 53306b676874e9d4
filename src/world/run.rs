//! A run in one precision: takes steps, audits them, and stops at the last good state when they go wrong.

use super::ledger::{self, Books};
use super::model::Model;
use super::state::{Clock, State};
use super::step::{self, Scratch};
use crate::error::figure;
use crate::forces::hand::Hand;
use crate::limits;
use crate::math::Real;
use crate::points::Points;
use std::fmt;

/// A run has diverged once its energy error is this many times its energy scale.
const DIVERGED: f64 = 1e6;

/// Why a run could not go on. The world is left at its last good state.
#[derive(Clone, Debug, PartialEq)]
pub struct Halt(String);

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Halt {}

pub struct Run<R: Real> {
    pub state: State<R>,
    /// The state at the last audit.
    good: State<R>,
    scratch: Scratch<R>,
}

impl<R: Real> Run<R> {
    pub fn start(model: &Model, points: Points<R>, books: Books) -> Self {
        let histories = vec![Default::default(); model.parts.len()];
        Self::resume(State { points, histories, loads: Vec::new(), hand: None, clock: Clock::default(), books })
    }

    pub fn resume(state: State<R>) -> Self {
        Self { good: state.clone(), state, scratch: Scratch::default() }
    }

    /// Takes a step. All the steps between two audits must have one size.
    pub fn advance(&mut self, model: &Model, dt: f64) -> Result<(), Halt> {
        // An audit costs as much as several steps of plain points, so a large scene has them less often.
        let interval = (self.state.points.len() as u64 / 256).clamp(1, 256);
        match step::step(model, &mut self.state, &mut self.scratch, dt) {
            Ok(()) if self.unaudited() < interval => Ok(()),
            Ok(()) => self.audit(model, dt),
            Err(_) => self.replay(model, dt, self.unaudited() + 1),
        }
    }

    pub fn pull(&mut self, model: &Model, hand: Option<Hand>) {
        for state in [&mut self.state, &mut self.good] {
            for held in [state.hand, hand].into_iter().flatten().filter(|held| model.free.contains(&held.slot)) {
                state.histories[model.part_at(held.slot)].outdate();
            }
            state.hand = hand;
        }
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
            let fault = match step::step(model, &mut self.state, &mut self.scratch, dt) {
                Ok(()) => self.fault(model).map(|cause| ("diverged", cause, "Try a smaller dt than")),
                Err(_) => {
                    let cause = format!("more than {} pairs were near enough to touch", limits::NEAR_PAIRS);
                    Some(("stopped", cause, "Start the spheres further apart, or try a smaller dt than"))
                }
            };
            if let Some((verb, cause, advice)) = fault {
                self.state.copy_from(&self.good);
                let (step, time, dt) = (self.state.clock.steps + 1, figure(self.state.clock.time), figure(dt));
                return Err(Halt(format!("The run {verb} in step {step}, after {time} s: {cause}. {advice} {dt} s.")));
            }
            self.good.copy_from(&self.state);
        }
        Ok(())
    }

    fn fault(&self, model: &Model) -> Option<String> {
        let State { points, books, clock, .. } = &self.state;
        let energy = ledger::take(model, points, &books.flows).balance(books.opening);
        let scale = books.scale_at(model, &energy, clock.time);
        if !energy.error.is_finite() {
            Some("its numbers grew too large to hold".into())
        } else if energy.error.abs() > DIVERGED * scale {
            let (error, scale) = (figure(energy.error), figure(scale));
            Some(format!(
                "its energy error reached {error} J, over a million times the {scale} J that the scene has to move with"
            ))
        } else {
            None
        }
    }
}
