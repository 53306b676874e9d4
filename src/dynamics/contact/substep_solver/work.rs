//! The work of the contacts of large islands, for the ledger.
//!
//! Each constraint's work over a step is its summed impulse Λ times the mean of its relative velocities at the two ends of
//! the step. For a plastic impact that is ½·m·u², and for steady sliding it is μ·N times the distance slid. These works add
//! up to the whole change of kinetic energy that the contacts make, but only those that a law accounts for are booked:
//!
//! | Work | Is booked |
//! |---|---|
//! | along the normal of an inelastic contact | as impacts, in a step in which some contact is faster than the resting speed |
//! | of friction and rolling resistance | as friction where the contact slides or rolls, and everywhere in such a step |
//!
//! The rest is the work of contacts that ought to be rigid but give way a little, and shows as numerical error.

use super::batch::ContactBatch;
use super::body::SubstepBody;
use super::constraint::{ExtraTerms, Spacing};
use super::settings::SETTINGS;
use crate::base::math::{Number, Quad, Real, Vec3, sum_lanes};
use crate::dynamics::contact::friction::slip_velocity;
use crate::dynamics::contact::work::ContactWork;

/// The energy that the contacts of one region moved in a step, summed lane by lane, in the solver's unit of mass times m²/s².
#[derive(Clone, Copy, Default)]
pub struct RegionWork<L> {
    /// The energy that the normal impulses of inelastic contacts took.
    normal: L,
    /// The energy that friction and rolling resistance took.
    tangent: L,
    /// The part of `tangent` from the contacts that end the step at the limit of their friction or rolling resistance.
    sliding: L,
    /// The work that kinematic colliders did.
    supplied: L,
    /// The square of the greatest speed along its normal with which a loaded contact began or ended the step, in m²/s².
    peak_speed_squared: L,
}

impl<L: Number> RegionWork<L> {
    /// Adds the work of a batch after its last sub-step. `inelasticity` is 1 in the lane of an inelastic contact, and else 0.
    #[inline(always)]
    pub fn add<R: Real<Quad = L>>(
        &mut self,
        batch: &ContactBatch<R>,
        spacing: &Spacing<L>,
        extra: Option<&ExtraTerms<L>>,
        inelasticity: L,
        bodies: &[SubstepBody<R>],
    ) {
        let zero = L::constant(0.0);
        let half = L::constant(0.5);
        let constraint = &batch.constraint;
        let normal = constraint.normal;
        let [velocity, rim_velocity] = batch.final_velocities(bodies);
        let mut normal_velocities = [spacing.start_velocity.dot(normal), velocity.dot(normal)];
        let mut mean_slip = slip_velocity(spacing.start_velocity + velocity, rim_velocity, normal) * half;
        if let Some(extra) = extra {
            let collider_velocity = extra.mean_collider_velocity;
            let collider_speed = collider_velocity.dot(normal);
            normal_velocities = [normal_velocities[0] - collider_speed, normal_velocities[1] - collider_speed];
            mean_slip = mean_slip - (collider_velocity - normal * collider_speed);
            self.supplied = self.supplied
                + constraint.normal_sum * collider_speed
                + constraint.tangent_sum.dot(collider_velocity)
                + extra.rolling_sum.dot(extra.collider_angular_velocity);
            let mean_spin = (extra.start_angular_velocity + batch.angular_velocity(extra, bodies)) * half;
            let limit = extra.rolling_arm * constraint.normal_impulse;
            self.add_resistance(extra.rolling_sum.dot(mean_spin), extra.rolling_impulse, limit);
        }
        let limit = constraint.friction * constraint.normal_impulse;
        self.add_resistance(constraint.tangent_sum.dot(mean_slip), constraint.tangent_impulse, limit);

        let [start, end] = normal_velocities;
        self.normal = self.normal - inelasticity * constraint.normal_sum * (start + end) * half;
        let speed_squared = constraint.normal_sum.if_above(zero, (start * start).larger(end * end), zero);
        self.peak_speed_squared = self.peak_speed_squared.larger(speed_squared);
    }

    /// Adds the work of a friction or rolling constraint, whose last `impulse` could be no longer than `limit`.
    #[inline(always)]
    fn add_resistance(&mut self, work: L, impulse: Vec3<L>, limit: L) {
        let threshold = limit * limit * L::constant(SETTINGS.sliding_fraction_squared);
        self.tangent = self.tangent - work;
        self.sliding = self.sliding - threshold.if_above(impulse.length_squared(), L::constant(0.0), work);
    }

    /// Whether a loaded contact of the region was faster along its normal than a speed in m/s.
    pub fn has_impact<R: Real<Quad = L>>(&self, resting_speed: f64) -> bool
    where
        L: Quad<R>,
    {
        self.peak_speed_squared.lanes().iter().any(|peak| peak.to_f64() > resting_speed * resting_speed)
    }

    /// Adds what a law accounts for to `work`. `has_impact` says whether any region has an impact in this step, and
    /// `mass_unit` is the solver's unit of mass in kg.
    pub fn book<R: Real<Quad = L>>(&self, has_impact: bool, mass_unit: f64, work: &mut ContactWork) {
        let joules = |lanes: L| sum_lanes::<R>(lanes) * mass_unit;
        work.impacts += if has_impact { joules(self.normal) } else { 0.0 };
        work.friction += joules(if has_impact { self.tangent } else { self.sliding });
        work.supplied += joules(self.supplied);
    }
}
