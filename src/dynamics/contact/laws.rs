//! Newton's law of restitution, and the rule that tells a resting contact from an impact. Every contact solver uses these.

use crate::base::math::Number;

/// The resting speed, in units of the speed a·dt that one step's acceleration adds. It is a little over 1, because an
/// approach at exactly a·dt is common, and its outcome must not hang on rounding.
const RESTING_STEPS: f64 = 1.01;

/// The rule for rest: the speed of approach in m/s up to which a contact rests instead of bouncing. It is the speed that the
/// acceleration with which the two sides are pressed together, in m/s², adds in a step of `dt` seconds.
///
/// This takes the place of a fixed threshold, so slow balls still swap velocities wherever nothing presses them together.
#[inline]
pub fn resting_speed(pressing_acceleration: f64, dt: f64) -> f64 {
    pressing_acceleration.larger(0.0) * dt * RESTING_STEPS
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
