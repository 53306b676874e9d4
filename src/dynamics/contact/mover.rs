//! A point on its way through one step.

use crate::base::math::{Number, Vec3};
use crate::collision::geometry::Ball;

/// The end of a list of pairs.
pub const NONE: u32 = u32::MAX;

/// Between the ends of a step, a point follows the parabola that its change of velocity implies. That is exact under
/// constant gravity for any method of second order. A first-order method's ends do not agree with its velocities, so
/// the path's own `slope` is kept apart from the `velocity` that impulses act on.
#[derive(Clone)]
pub struct SolverBody {
    pub slot: usize,
    /// Where it ends the step, and how fast.
    pub position: Vec3,
    pub velocity: Vec3,
    /// Its angular velocity at the end, and how far it has turned by then.
    pub spin: Vec3,
    pub turn: Vec3,
    /// Whether contacts have changed any of those.
    pub changed: bool,
    /// Zero for a fixed body.
    pub inverse_mass: f64,
    pub radius: f64,
    /// Zero for a point too.
    pub inverse_inertia: f64,
    pub finish: u32,
    pub start: Vec3,
    pub start_velocity: Vec3,
    pub start_spin: Vec3,
    /// The mean acceleration that the integrator gave it.
    pub free_acceleration: Vec3,
    /// The same, with what it rests on.
    pub acceleration: Vec3,
    /// The rate of the path's position at the end of the step.
    slope: Vec3,
    /// All that it can touch has been paired with it, as long as it stays this near its start.
    pub reach: f64,
    pub first_pair: u32,
    /// Whether it is in a resting pair.
    pub held: bool,
    pub is_crowded: bool,
    /// Whether it is jammed against another mover, and whether it has had an impact in this step.
    pub is_jammed: bool,
    pub was_struck: bool,
}

/// What a mover is made of.
#[derive(Default)]
pub struct MassProperties {
    pub inverse_mass: f64,
    pub radius: f64,
    pub inverse_inertia: f64,
    pub spin: Vec3,
    /// The number that the [`crate::collision::MaterialTable`] know its finish by.
    pub finish: u32,
}

impl SolverBody {
    /// `start` and `end` are each a position and a velocity.
    #[inline(always)]
    pub fn new(slot: usize, start: (Vec3, Vec3), end: (Vec3, Vec3), dt: f64, matter: MassProperties) -> Self {
        let mut mover = Self {
            slot,
            position: end.0,
            velocity: end.1,
            changed: false,
            inverse_mass: matter.inverse_mass,
            radius: matter.radius,
            inverse_inertia: matter.inverse_inertia,
            finish: matter.finish,
            start_spin: matter.spin,
            spin: matter.spin,
            turn: matter.spin * dt,
            start: start.0,
            start_velocity: start.1,
            free_acceleration: Vec3::ZERO,
            acceleration: Vec3::ZERO,
            slope: Vec3::ZERO,
            reach: 0.0,
            first_pair: NONE,
            held: false,
            is_crowded: false,
            is_jammed: false,
            was_struck: false,
        };
        mover.fit_path(dt);
        mover.free_acceleration = mover.acceleration;
        mover.reach = mover.travel(0.0, dt);
        mover
    }

    /// For one that a torque has turned: its spin at the end of its free path.
    pub fn spin_up(&mut self, spin: Vec3, dt: f64) {
        (self.spin, self.turn) = (spin, (self.start_spin + spin) * (dt / 2.0));
    }

    /// Lays the path through the present ends of the step.
    #[inline(always)]
    pub fn fit_path(&mut self, dt: f64) {
        let change = self.velocity - self.start_velocity;
        self.acceleration = change * (1.0 / dt);
        self.slope = (self.position - self.start) * (1.0 / dt) + change * 0.5;
    }

    /// These three take the time that is `left` until the end of the step.
    #[inline]
    pub fn position_at(&self, left: f64) -> Vec3 {
        self.position - (self.slope - self.acceleration * (0.5 * left)) * left
    }

    #[inline]
    pub fn slope_at(&self, left: f64) -> Vec3 {
        self.slope - self.acceleration * left
    }

    #[inline]
    pub fn velocity_at(&self, left: f64) -> Vec3 {
        self.velocity - self.acceleration * left
    }

    /// Changes the velocity at an instant, and so the rest of the path.
    #[inline]
    pub fn kick(&mut self, change: Vec3, left: f64) {
        self.velocity += change;
        self.slope += change;
        self.position += change * left;
        self.changed = true;
    }

    /// A bound on how far from its start it gets, in the time that is left. The last term covers the parabola's bulge.
    #[inline(always)]
    pub fn travel(&self, left: f64, dt: f64) -> f64 {
        let away = |position: Vec3| (position - self.start).length_squared();
        let bulge = (self.acceleration.taxicab() + self.free_acceleration.taxicab()) * dt * dt / 2.0;
        away(self.position).larger(away(self.position_at(left))).sqrt() + bulge
    }

    /// Holds all that it can touch.
    #[inline]
    pub fn ball(&self) -> Ball {
        Ball { centre: self.start, radius: self.radius + self.reach }
    }
}
