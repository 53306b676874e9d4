//! Uniform gravity: F = m·g, with the potential −m·g·x.

use super::ForceAccumulator;
use crate::base::math::{Real, Vec3, lanes};
use crate::dynamics::points::Point;

/// Sets every acceleration to g. Gravity acts on everything, so it runs first, and the other forces add to its result.
pub fn apply<R: Real>(gravity: Vec3, accumulator: &mut ForceAccumulator<R>) {
    for (column, component) in accumulator.acceleration.iter_mut().zip(gravity.to_array()) {
        lanes::fill(column, R::of(component));
    }
}

/// A point's gravitational potential energy, in J, which is zero at the origin.
#[inline]
pub fn potential(gravity: Vec3, point: &Point) -> f64 {
    -point.mass * gravity.dot(point.position)
}
