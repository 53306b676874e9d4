//! A run: the present state, and the checkpoint that it can go back to.

use super::halt::{Cause, Halt};
use crate::base::math::Real;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;

/// A run has diverged once its energy error is this many times its energy scale.
const DIVERGENCE_RATIO: f64 = 1e6;

/// A run in the precision `R`.
pub struct Run<R: Real> {
    pub state: State<R>,
    /// The last state that passed an audit, which is a check that the energy error is finite and has not exploded.
    pub checkpoint: State<R>,
}

/// A run in either precision.
pub enum AnyRun {
    F32(Box<Run<f32>>),
    F64(Box<Run<f64>>),
}

/// Evaluates one expression with the [`Run`] inside an [`AnyRun`], whichever its precision.
macro_rules! with_run {
    ($any:expr, $run:ident => $body:expr) => {
        match $any {
            $crate::sim::run::AnyRun::F32($run) => $body,
            $crate::sim::run::AnyRun::F64($run) => $body,
        }
    };
}
pub(crate) use with_run;

impl AnyRun {
    /// A new run from this one's present state.
    pub fn duplicate(&self) -> Self {
        match self {
            Self::F32(run) => Self::F32(Run::resume(run.state.clone())),
            Self::F64(run) => Self::F64(Run::resume(run.state.clone())),
        }
    }

    /// Goes on from the present state of another run of the same model, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::F32(run), Self::F32(other)) => run.state.copy_from(&other.state),
            (Self::F64(run), Self::F64(other)) => run.state.copy_from(&other.state),
            _ => unreachable!("a model has one precision"),
        }
        with_run!(self, run => run.keep());
    }
}

impl<R: Real> Run<R> {
    /// A run from a state that is known to be good.
    pub fn resume(state: State<R>) -> Box<Self> {
        Box::new(Self { checkpoint: state.clone(), state })
    }

    /// Accepts the present state as good.
    pub fn keep(&mut self) {
        self.checkpoint.copy_from(&self.state);
    }

    /// Goes back to the checkpoint.
    pub fn roll_back(&mut self) {
        self.state.copy_from(&self.checkpoint);
    }

    /// The number of steps that have been taken since the checkpoint.
    pub fn steps_since_checkpoint(&self) -> u64 {
        self.state.clock.steps - self.checkpoint.clock.steps
    }

    /// What is wrong with the present state's ledger, if anything.
    pub fn fault(&self, model: &Model) -> Option<Cause> {
        let (energy, _) = self.state.energy(model);
        let totals = &self.state.totals;
        let time = self.state.clock.time;
        if !energy.error.is_finite() {
            return Some(Cause::NotFinite);
        }
        let has_diverged = energy.error.abs() > DIVERGENCE_RATIO * totals.divergence_scale(&energy, time);
        has_diverged.then(|| Cause::Diverged { error: energy.error, scale: totals.physical_scale(&energy, time) })
    }

    /// Goes back to the checkpoint, and explains why the step of `dt` from there failed.
    #[cold]
    pub fn halt(&mut self, model: &Model, cause: Cause, dt: f64) -> Halt {
        self.roll_back();
        Halt::new(cause, model, &self.state, dt)
    }
}
