//! A sphere or a point, as the contact solver sees it during one step.

use crate::base::math::Vec3;
use crate::collision::shapes::Ball;
use crate::collision::{NONE, SweptSphere, Trajectory};
use crate::dynamics::constraints::rows::Twist;

/// The mass and the size of a body. The default is a fixed point.
#[derive(Default)]
pub struct MassProperties {
    /// The inverse mass 1/m in 1/kg, which is zero for a fixed body.
    pub inverse_mass: f64,
    /// The radius r in m, which is zero for a point.
    pub radius: f64,
    /// The inverse moment of inertia 1/I in 1/(kg·m²), which is zero for a fixed body or a point.
    pub inverse_inertia: f64,
}

/// Whether a body is welded to what it hits.
#[derive(Clone, Copy, PartialEq)]
pub enum Adhesion {
    /// It is welded only to a body that sticks.
    Passive,
    /// It is welded to the next thing that it hits.
    Sticks,
    /// It is never welded, since it is short-lived or part of a continuum.
    Never,
}

/// A copy of one sphere or point, with the path through the step that the contact solver corrects. It is always in f64.
#[derive(Clone)]
pub struct SolverBody {
    /// The body's slot in the store of points.
    pub slot: usize,
    /// The path of the body's centre.
    pub path: Trajectory,
    /// The angular velocity ω at the start of the step, in rad/s.
    pub start_angular_velocity: Vec3,
    /// The angular velocity ω at the end of the step, in rad/s.
    pub angular_velocity: Vec3,
    /// The rotation vector of the body's rotation over the step, in rad.
    pub rotation: Vec3,
    /// Whether a contact has changed the body's motion.
    pub is_changed: bool,
    /// The inverse mass 1/m in 1/kg, which is zero for a fixed body.
    pub inverse_mass: f64,
    /// The radius r in m, which is zero for a point.
    pub radius: f64,
    /// The inverse moment of inertia 1/I in 1/(kg·m²), which is zero for a fixed body or a point.
    pub inverse_inertia: f64,
    /// The index of the body's material in the [`MaterialTable`](crate::collision::MaterialTable).
    pub material: u32,
    /// Whether the body has contacts in this solver. A point of a rope or a cloth has none, and is here only for its joints.
    pub collides: bool,
    pub adhesion: Adhesion,
    /// Whether another solver has finished the body's step. It then meets only bodies that are not settled, until one of those
    /// changes its motion.
    pub is_settled: bool,
    /// The time of the body's latest impact in seconds from the start of the step, even if the impact ended in rest.
    pub last_impact: Option<f64>,
    /// The index of the first pair in the linked list of the body's pairs, or [`NONE`].
    pub(super) first_pair: u32,
    /// Whether the body is free and in a resting or overlapping pair, so that the step's last stage may move it.
    pub(super) needs_stabilizing: bool,
    /// Whether the body is in a large island, which the sub-stepped solver takes.
    pub(super) is_in_large_island: bool,
    /// Whether the body has rested on an obstacle or a fixed sphere in this step.
    pub(super) is_supported: bool,
    /// The number of times that the body's supports have been solved again in this step.
    pub(super) landing_count: u16,
    /// Whether the body is in a jammed pair with another body.
    pub(super) is_jammed: bool,
    /// Whether the body is paired with all that is within its reach. At first that is not so in a large island, where the
    /// pairs are sparse, or for a settled body.
    pub(super) has_all_pairs: bool,
}

impl SolverBody {
    /// A body on its free path through a step of `dt` seconds, with a constant angular velocity.
    #[inline(always)]
    pub fn new(
        slot: usize,
        path: Trajectory,
        angular_velocity: Vec3,
        mass: MassProperties,
        material: u32,
        dt: f64,
    ) -> Self {
        Self {
            slot,
            path,
            start_angular_velocity: angular_velocity,
            angular_velocity,
            rotation: angular_velocity * dt,
            is_changed: false,
            inverse_mass: mass.inverse_mass,
            radius: mass.radius,
            inverse_inertia: mass.inverse_inertia,
            material,
            collides: true,
            adhesion: Adhesion::Passive,
            is_settled: false,
            last_impact: None,
            first_pair: NONE,
            needs_stabilizing: false,
            is_in_large_island: false,
            is_supported: false,
            landing_count: 0,
            is_jammed: false,
            has_all_pairs: false,
        }
    }

    /// Sets the angular velocity with which a body under a torque ends its free path. The rotation over the step follows
    /// by the trapezoidal rule.
    pub fn set_free_angular_velocity(&mut self, angular_velocity: Vec3, dt: f64) {
        self.angular_velocity = angular_velocity;
        self.rotation = (self.start_angular_velocity + angular_velocity) * (dt / 2.0);
    }

    /// Changes the body's velocity `time_left` seconds before the end of the step, and with it the rest of its path.
    #[inline]
    pub(super) fn change_velocity(&mut self, change: Vec3, time_left: f64) {
        self.path.change_velocity(change, time_left);
        self.mark_changed();
    }

    /// Records that a contact has changed the body's motion.
    #[inline(always)]
    pub(super) fn mark_changed(&mut self) {
        self.is_changed = true;
        self.is_settled = false;
    }

    /// Changes the body's angular velocity `time_left` seconds before the end of the step, and with it its rotation.
    #[inline]
    pub(super) fn change_angular_velocity(&mut self, change: Vec3, time_left: f64) {
        self.angular_velocity += change;
        self.rotation += change * time_left;
    }

    /// The body's velocity and angular velocity, `time_left` seconds before the end of the step.
    #[inline]
    pub(super) fn velocity_at(&self, time_left: f64) -> Twist {
        Twist { linear: self.path.velocity_at(time_left), angular: self.angular_velocity }
    }

    /// The work in J of the impulse that changes a free body's velocity by `change`, where it acts at the mean `velocity`.
    #[inline]
    pub(super) fn impulse_work(&self, change: Twist, velocity: Twist) -> f64 {
        let of_spin =
            if self.inverse_inertia > 0.0 { change.angular.dot(velocity.angular) / self.inverse_inertia } else { 0.0 };
        change.linear.dot(velocity.linear) / self.inverse_mass + of_spin
    }

    /// The bounding sphere of all that the body can touch during the step.
    #[inline]
    pub fn ball(&self) -> Ball {
        Ball { centre: self.path.start_position, radius: self.radius + self.path.reach }
    }
}

impl SweptSphere for SolverBody {
    #[inline(always)]
    fn path(&self) -> &Trajectory {
        &self.path
    }

    #[inline(always)]
    fn radius(&self) -> f64 {
        self.radius
    }
}
