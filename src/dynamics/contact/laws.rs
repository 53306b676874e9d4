//! Newton's law of restitution, and the rule that tells a resting contact from an impact. Every contact solver uses these.

use crate::base::math::Number;

/// The resting speed, in units of the speed a·dt that one step's acceleration adds. It is a little over 1, because an
/// approach at exactly a·dt is common, and its outcome must not hang on rounding.
const RESTING_STEPS: f64 = 1.01;

/// The fastest hop sustained by Euler's method that counts as resting, in units of a·dt. Faster hops are left to show as the
/// method's error.
const MAX_EULER_HOP: f64 = 10.0;

/// The rule for rest: the speed of approach in m/s up to which a contact rests instead of bouncing. It is the speed that the
/// acceleration with which the two sides are pressed together, in m/s², adds in a step of `dt` seconds.
///
/// This takes the place of a fixed threshold, so slow balls still swap velocities wherever nothing presses them together.
#[inline]
pub fn resting_speed(pressing_acceleration: f64, dt: f64) -> f64 {
    pressing_acceleration.larger(0.0) * dt * RESTING_STEPS
}

/// The speed of approach in m/s below which a hop is sustained only by the error of Euler's method, and so counts as resting.
///
/// Euler's method gives a hop more energy the longer it lasts. An inelastic ball would so hop for ever at the speed
/// 2e/(1 − e²)·a·dt, where that gain balances the loss. `lag` is the speed in m/s by which the method's positions lag its
/// velocity of approach: ½·a·dt for Euler's method, and zero for one of second order.
#[inline]
pub fn euler_hop_speed(lag: f64, restitution: f64) -> f64 {
    let e = restitution;
    if e < 1.0 { 2.0 * lag * (1.0 + 2.0 * e / (1.0 - e * e)).smaller(MAX_EULER_HOP) } else { 0.0 }
}

/// Newton's law of restitution: the speed in m/s at which the two sides of an impact part, given their speed of approach.
#[inline]
pub fn rebound_speed(approach_speed: f64, restitution: f64) -> f64 {
    restitution * approach_speed
}

/// The energy in J that restitution takes from an impact: ½·(1 − e)·λₙ·u, for the whole normal impulse λₙ in N·s and the speed
/// of approach u in m/s. For one contact with the effective mass m, that is ½·(1 − e²)·m·u².
#[inline]
pub fn impact_loss(normal_impulse: f64, approach_speed: f64, restitution: f64) -> f64 {
    0.5 * (1.0 - restitution) * normal_impulse * approach_speed
}
