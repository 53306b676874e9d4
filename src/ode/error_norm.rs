//! The norm in which an adaptive method's error is compared with its tolerance.
//!
//! Each error is measured against the body's own motion and the scene's typical motion, and never against a number with a
//! unit. So a scene takes the same steps in any units, and however it is turned.

use super::StepRequest;
use crate::base::math::Vec3;

/// The sizes that are typical of a scene's motion. Any but the rate may be 0, in a scene that gives no such size.
#[derive(Clone, Copy, Default)]
pub struct ErrorScales {
    /// The typical size of a displacement, in m.
    pub length: f64,
    /// The typical speed, in m/s.
    pub speed: f64,
    /// The inverse of the time in which the motion changes, in 1/s.
    pub rate: f64,
    /// The largest distance from the origin, in m, which sets the rounding error of the positions.
    pub extent: f64,
}

impl ErrorScales {
    /// The scales of a system that has been made dimensionless.
    pub const UNIT: Self = Self { length: 1.0, speed: 1.0, rate: 1.0, extent: 1.0 };
}

/// The floors under the error that a step may make, below which an estimate is only noise.
struct NoiseSettings {
    /// The error in a position that is always allowed, as a fraction of its rounding. The estimate for a body in
    /// equilibrium is the rounding of its forces, which is this small at a step of about one radian.
    rounding: f64,
    /// The fraction of the time to which the instant is resolved at which a body at rest starts to move.
    start_time: f64,
    /// The least allowance of all, which keeps a body that has no scale from a division by 0.
    least: f64,
}

const SETTINGS: NoiseSettings = NoiseSettings { rounding: 1.0 / 16.0, start_time: 1e-12, least: 1e-100 };

/// One point's or one rotor's motion over a step, with the estimated errors at the step's end.
pub struct EstimatedMotion {
    pub position: Vec3,
    pub start_velocity: Vec3,
    pub velocity: Vec3,
    pub position_error: Vec3,
    pub velocity_error: Vec3,
}

impl EstimatedMotion {
    /// The larger error as a multiple of what the tolerance allows, in a precision with this `epsilon`. An estimate that
    /// is not a number counts as infinite.
    pub fn error(&self, request: &StepRequest, epsilon: f64, is_rotor: bool) -> f64 {
        let StepRequest { time, dt, scales, .. } = *request;
        let tolerance = request.tolerance.max(epsilon);
        let speed = self.start_velocity.length().max(self.velocity.length());
        let (allowed_position, allowed_velocity) = if is_rotor {
            (tolerance, tolerance * (scales.rate + speed))
        } else {
            let rounding = SETTINGS.rounding * epsilon * scales.extent.max(self.position.length());
            (tolerance * (scales.length + speed * dt) + rounding, tolerance * (scales.speed + speed) + rounding / dt)
        };
        // A force that switches on makes an error in proportion to the speed that it gives, however short the step is.
        let from_rest = if self.start_velocity == Vec3::ZERO { speed * SETTINGS.start_time * time } else { 0.0 };
        let in_position = self.position_error.length() / (allowed_position + from_rest + SETTINGS.least);
        let in_velocity = self.velocity_error.length() / (allowed_velocity + from_rest / dt + SETTINGS.least);
        if (in_position + in_velocity).is_nan() { f64::INFINITY } else { in_position.max(in_velocity) }
    }
}
