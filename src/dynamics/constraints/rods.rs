//! Rigid rods.
//!
//! A rod of length L, with d from its first end to its second and n = d/|d|, has the constraint C = L − |d| and the Jacobian
//! J = [n, −n]. Its multiplier is its tension T, which pulls the first end by T·n and the second by −T·n. With the relative
//! velocity u of its ends, the bias at the level of accelerations is −|u × n|²/|d|.

use super::rows::{BodyRef, Constraint, Rows, Twist};
use crate::base::math::Vec3;
use crate::dynamics::points::Point;
use crate::look::RodLook;
use crate::schema::{Effect, record};

record! {
    /// A massless rod between the centres of two bodies, which keeps their distance under any integrator.
    pub struct RodSpec {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of two bodies, or of a group's points such as `rope/20`.
        between: [String; 2], effect(Effect::Restart), names(&["bodies", "groups"]);
        /// The rod's length. The default is the distance between its ends at the start. With another length, the ends are first moved to fit.
        length: Option<f64>, unit("m"), positive();
        /// How the rod is drawn.
        look: RodLook = {}, effect(Effect::Looks);
    }
}

/// The rounding error of a rod's length, in units of f64's epsilon times the size of its coordinates.
const LENGTH_ROUNDING: f64 = 4.0;

/// A rod as the solver reads it.
#[derive(Clone, Copy)]
pub struct Rod {
    /// The slots of the rod's two ends.
    pub ends: [usize; 2],
    /// The length L, in m.
    pub length: f64,
    /// The inverse mass at each end in 1/kg, which is 0 where the end is fixed or pinned.
    pub inverse_masses: [f64; 2],
}

impl Rod {
    /// Adds the rod's row, given the bodies at its two ends and their motion.
    #[inline]
    pub fn add_row(&self, rows: &mut Rows, bodies: [BodyRef; 2], [first, second]: [&Point; 2]) {
        let span = second.position - first.position;
        let distance = span.length();
        let inverse_distance = if distance > 0.0 { 1.0 / distance } else { 0.0 };
        let axis = if distance > 0.0 { span * inverse_distance } else { Vec3::Y };
        let across = (second.velocity - first.velocity).cross(axis);
        let constraint = Constraint {
            error: Vec3::X * (self.length - distance),
            rounding: LENGTH_ROUNDING * f64::EPSILON * (self.length + first.position.l1_norm()),
            acceleration_bias: Vec3::X * (-across.length_squared() * inverse_distance),
            ..Constraint::default()
        };
        let along = |linear: Vec3| [Twist { linear, angular: Vec3::ZERO }];
        rows.add(constraint, &[(bodies[0], along(axis)), (bodies[1], along(-axis))]);
    }
}
