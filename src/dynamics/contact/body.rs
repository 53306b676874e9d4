//! A sphere or a point, as the contact solver sees it during one step.

use crate::base::math::Vec3;
use crate::collision::shapes::Ball;
use crate::collision::{NONE, SweptSphere, Trajectory};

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
    /// The index of the first pair in the linked list of the body's pairs, or [`NONE`].
    pub(super) first_pair: u32,
    /// Whether the body is free and in a resting or overlapping pair, so that the step's last stage may move it.
    pub(super) needs_stabilizing: bool,
    /// Whether the body is in a large island, which the sub-stepped solver takes.
    pub(super) is_in_large_island: bool,
    /// Whether the body is in a jammed pair with another body.
    pub(super) is_jammed: bool,
    /// Whether the body is in a large island, and has had an impact in this step.
    pub(super) has_had_impact: bool,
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
            first_pair: NONE,
            needs_stabilizing: false,
            is_in_large_island: false,
            is_jammed: false,
            has_had_impact: false,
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
        self.is_changed = true;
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
