//! Uniform gravity: F = m·g, with the potential −m·g·x.

use super::Response;
use crate::base::math::{Real, Vec3, lanes};
use crate::dynamics::points::Point;

/// Gravity acts on everything, so it comes first and sets the accelerations that the other forces add to.
pub fn apply<R: Real>(gravity: Vec3, response: &mut Response<R>) {
    for (column, component) in response.acceleration.iter_mut().zip(gravity.to_array()) {
        lanes::fill(column, R::of(component));
    }
}

#[inline]
pub fn potential(gravity: Vec3, point: &Point) -> f64 {
    -point.mass * gravity.dot(point.position)
}
