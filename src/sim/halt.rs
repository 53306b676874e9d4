//! Why a run could not go on, in words.

use super::ledger;
use super::step::StepError;
use crate::base::error::figure;
use crate::base::limits;
use crate::base::math::Real;
use crate::collision::geometry::Ball;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use std::fmt;

/// Why a run could not go on. The world is left at its last good state.
#[derive(Clone, Debug, PartialEq)]
pub struct Halt {
    pub(crate) cause: Cause,
    /// When the run ended, and what happened.
    event: String,
    /// What to try, as far as can be told without the scene's modes.
    advice: String,
    /// The force that is likely to blame, if there is one.
    suspect: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    NotFinite,
    /// The energy error, and the energy scale.
    Diverged(f64, f64),
    Unsolved,
    /// The step got this small.
    Shrunk(f64),
    TooManyPairs,
    /// The motion of this obstacle had no finite value.
    Derailed(usize),
    /// A fluid needed sub-steps this short.
    TooManySubsteps(f64),
    Crushed,
}

impl From<StepError> for Cause {
    fn from(trouble: StepError) -> Self {
        match trouble {
            StepError::TooManyPairs => Self::TooManyPairs,
            StepError::Derailed(obstacle) => Self::Derailed(obstacle),
            StepError::TooManySubsteps(step) => Self::TooManySubsteps(step),
            StepError::Crushed => Self::Crushed,
            StepError::Unsolved => Self::Unsolved,
        }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_advice(&self.advice))
    }
}

impl std::error::Error for Halt {}

/// Of a sample of the slots, the one that overlaps the most others.
fn thickest<R: Real>(State { points, .. }: &State<R>) -> usize {
    let ball = |slot: usize| Ball { centre: points.position.get(slot).cast(), radius: points.get(slot).radius };
    let company = |slot: &usize| (0..points.len()).filter(|&other| ball(other).touches(&ball(*slot))).count();
    (0..points.len()).step_by(points.len().div_ceil(32).max(1)).rev().max_by_key(company).unwrap_or(0)
}

impl Halt {
    /// The whole message, with other sentences in place of its own advice.
    pub(crate) fn with_advice(&self, advice: &str) -> String {
        let suspect = self.suspect.as_ref().map(|suspect| format!(" {suspect}")).unwrap_or_default();
        format!("{} {advice}{suspect}", self.event)
    }

    /// `good` is the state before the step that failed, which was of `dt`.
    pub(super) fn new<R: Real>(cause: Cause, model: &Model, good: &State<R>, dt: f64) -> Self {
        let smaller = format!("a smaller dt than {} s", figure(dt));
        let (verb, what, advice) = match cause {
            Cause::NotFinite => ("diverged", "its numbers stopped being finite".into(), format!("Try {smaller}")),
            Cause::Diverged(error, scale) => {
                // The scale is an estimate, and good to two figures at most.
                let (error, scale) = (figure(error), figure(format!("{scale:.1e}").parse().unwrap_or(scale)));
                let what =
                    format!("its energy error reached {error} J, where the scene has about {scale} J to move with");
                ("diverged", what, format!("Try {smaller}"))
            }
            Cause::Unsolved => {
                ("stopped", "Newton's method did not converge on the end of the step".into(), format!("Try {smaller}"))
            }
            Cause::Shrunk(step) => {
                let what = format!("its step shrank to {} s, and was still too long for its tolerance", figure(step));
                (
                    "stopped",
                    what,
                    "A smaller dt will not help. Look for a force that jumps or has no bound, or loosen the tolerance"
                        .into(),
                )
            }
            Cause::Derailed(obstacle) => {
                let what = format!("obstacles.{obstacle}.motion has no finite value there");
                ("stopped", what, "Look for a division by 0, or the square root of a negative number".into())
            }
            Cause::TooManySubsteps(step) => {
                let what = format!("a fluid needed sub-steps of {} s, which are too many for one step", figure(step));
                ("stopped", what, format!("Lower its stiffness or its viscosity, or try {smaller}"))
            }
            Cause::Crushed => {
                let what = "a fluid was crushed to many times its density".into();
                ("stopped", what, "Raise its stiffness, or lower its rest density".into())
            }
            Cause::TooManyPairs => {
                let what = format!(
                    "more than {} pairs were near enough to touch, most of them about {}",
                    limits::NEAR_PAIRS,
                    model.names_of(&[thickest(good)])
                );
                ("stopped", what, format!("Start the spheres further apart, or try {smaller}"))
            }
        };
        let (step, time) = (good.clock.steps + 1, figure(good.clock.time));
        let event = format!("The run {verb} in step {step}, after {time} s: {what}.");
        // The fault may lie where the points were heading, so they are looked at there too.
        let mut ahead = good.points.widened();
        for slot in model.free.clone() {
            let point = ahead.get(slot);
            ahead.set_motion(slot, point.position + point.velocity * dt, point.velocity);
        }
        let typed = ledger::suspicion(model, &ahead, good.clock.time + dt)
            .filter(|(force, _)| model.forces[*force].0.nature().drives);
        let suspect = typed.or_else(|| ledger::suspicion(model, &good.points, good.clock.time));
        let suspect = suspect.map(|(force, suspicion)| format!("In forces.{force}, {suspicion}."));
        Self { cause, event, advice: format!("{advice}."), suspect }
    }
}
