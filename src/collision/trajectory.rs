//! The path of a point through one time step, for continuous collision detection.

use crate::base::math::{Number, Vec3};

/// A point's position (m) and velocity (m/s) at one end of a step.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub position: Vec3,
    pub velocity: Vec3,
}

/// The parabola that a point is taken to follow between the two ends of a step.
///
/// The parabola's acceleration is the point's change of velocity divided by dt. That is exact under constant gravity for
/// any integrator of second order. The positions of a first-order integrator do not agree with its velocities, so the
/// slope dx/dt of the parabola is kept apart from the velocity that impulses act on.
///
/// An instant is given as `time_left`: the seconds until the end of the step, which run from dt down to 0.
#[derive(Clone)]
pub struct Trajectory {
    pub start_position: Vec3,
    pub start_velocity: Vec3,
    pub end_position: Vec3,
    pub end_velocity: Vec3,
    /// The mean acceleration that the integrator gave the point, without any contact force, in m/s².
    pub free_acceleration: Vec3,
    /// The mean acceleration of the point with the forces of its resting contacts included, in m/s².
    pub acceleration: Vec3,
    /// The slope dx/dt of the parabola at the end of the step, in m/s.
    end_slope: Vec3,
    /// A bound on the point's distance from its start during the step, in m. The broad phase searches this far.
    pub reach: f64,
}

/// A sphere that follows a [`Trajectory`]: all that the narrow phase and the time of impact need to know of a body.
pub trait SweptSphere {
    /// The path of the sphere's centre.
    fn path(&self) -> &Trajectory;
    /// The sphere's radius in m, which is zero for a point.
    fn radius(&self) -> f64;
}

impl Trajectory {
    /// The free path between the two ends of a step of `dt` seconds.
    #[inline(always)]
    pub fn new(start: Endpoint, end: Endpoint, dt: f64) -> Self {
        let mut path = Self {
            start_position: start.position,
            start_velocity: start.velocity,
            end_position: end.position,
            end_velocity: end.velocity,
            free_acceleration: Vec3::ZERO,
            acceleration: Vec3::ZERO,
            end_slope: Vec3::ZERO,
            reach: 0.0,
        };
        path.fit(dt);
        path.free_acceleration = path.acceleration;
        path.reach = path.displacement_bound(0.0, dt);
        path
    }

    /// Fits the parabola to the path's two ends. A solver calls this after it has changed the end position or velocity.
    #[inline(always)]
    pub fn fit(&mut self, dt: f64) {
        let velocity_change = self.end_velocity - self.start_velocity;
        self.acceleration = velocity_change * (1.0 / dt);
        self.end_slope = (self.end_position - self.start_position) * (1.0 / dt) + velocity_change * 0.5;
    }

    /// The position on the parabola, `time_left` seconds before the end of the step.
    #[inline]
    pub fn position_at(&self, time_left: f64) -> Vec3 {
        self.end_position - (self.end_slope - self.acceleration * (0.5 * time_left)) * time_left
    }

    /// The slope dx/dt of the parabola in m/s, `time_left` seconds before the end of the step.
    #[inline]
    pub fn slope_at(&self, time_left: f64) -> Vec3 {
        self.end_slope - self.acceleration * time_left
    }

    /// The velocity that an impulse acts on, `time_left` seconds before the end of the step.
    #[inline]
    pub fn velocity_at(&self, time_left: f64) -> Vec3 {
        self.end_velocity - self.acceleration * time_left
    }

    /// Changes the velocity `time_left` seconds before the end of the step, and with it the rest of the path.
    #[inline]
    pub fn change_velocity(&mut self, change: Vec3, time_left: f64) {
        self.end_velocity += change;
        self.end_slope += change;
        self.end_position += change * time_left;
    }

    /// Replaces the last `time_left` seconds of the path by a parabola with another acceleration and another slope at its
    /// beginning. The position and the velocity at that instant stay as they are.
    pub fn redirect(&mut self, slope: Vec3, acceleration: Vec3, time_left: f64) {
        self.end_position = self.position_at(time_left) + (slope + acceleration * (0.5 * time_left)) * time_left;
        self.end_velocity = self.velocity_at(time_left) + acceleration * time_left;
        self.end_slope = slope + acceleration * time_left;
        self.acceleration = acceleration;
    }

    /// A bound on the point's distance from its start during the last `time_left` seconds of the step, in m.
    #[inline(always)]
    pub fn displacement_bound(&self, time_left: f64, dt: f64) -> f64 {
        let distance_squared = |position: Vec3| (position - self.start_position).length_squared();
        // Between two of its points, the parabola strays from their chord by less than this.
        let bulge = (self.acceleration.l1_norm() + self.free_acceleration.l1_norm()) * dt * dt / 2.0;
        distance_squared(self.end_position).larger(distance_squared(self.position_at(time_left))).sqrt() + bulge
    }
}
