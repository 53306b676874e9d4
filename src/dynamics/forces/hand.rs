//! The user's pull on a body (a mouse spring). It is a real force, so the body keeps colliding, and the ledger counts
//! its work as supplied.

use super::{EnergyFlow, ForceAccumulator, Stage};
use crate::base::math::{Real, Vec3};

/// A critically damped spring from a point to the pointer: a = ω²·(target − x) − 2ω·v, whatever the mass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hand {
    pub slot: usize,
    /// The position of the pointer, in m.
    pub target: Vec3,
    /// The spring's angular frequency ω, in 1/s.
    pub rate: f64,
}

impl Hand {
    /// The limit on ω·Δt under which every integrator stays stable.
    pub const MAX_RATE_TIMES_STEP: f64 = 0.3;

    pub fn apply<R: Real>(&self, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        if !stage.slots.contains(&self.slot) {
            return;
        }
        let (position, velocity) = stage.motion(self.slot);
        let pull = (self.target.cast() - position) * R::of(self.rate * self.rate) - velocity * R::of(2.0 * self.rate);
        let force = pull * stage.points.mass[self.slot];
        accumulator.add_force(stage, self.slot, force);
        accumulator.power[EnergyFlow::Hand] += force.dot(velocity).to_f64();
    }
}
