//! The inputs that every collision query of one time step shares.

use super::kinematic::Sweep;
use super::material::MaterialTable;
use super::shapes::Ball;
use super::static_colliders::{StaticCollider, StaticColliders};
use crate::base::math::Number;

/// The colliders, the materials and the length of the time step for which contacts are being found and solved.
pub struct ContactStep<'a> {
    /// The shapes of the scene's obstacles.
    pub colliders: &'a StaticColliders,
    /// The sweep of each kinematic obstacle over the step, in the order of [`StaticColliders::motions`].
    pub sweeps: &'a [Sweep],
    pub materials: &'a MaterialTable,
    /// The length of the step, in s.
    pub dt: f64,
    /// The machine epsilon of the precision, f32 or f64, in which the world stores its points.
    pub epsilon: f64,
}

impl<'a> ContactStep<'a> {
    /// The static collider with an index.
    #[inline(always)]
    pub fn collider(&self, index: u32) -> &'a StaticCollider {
        &self.colliders.list[index as usize]
    }

    /// The contact margin, as a fraction of the size of the coordinates. A point keeps a distance of this order from a
    /// collider that has no thickness, since rounding could otherwise put it on either side. The margin is 16 roundings
    /// of the world's precision, and in f64 at least 10⁻¹⁰.
    #[inline]
    pub fn relative_margin(&self) -> f64 {
        (16.0 * self.epsilon).larger(1e-10)
    }

    /// The broad phase against obstacles: visits the index of each collider that may touch a ball during the step.
    #[inline]
    pub fn query_colliders(&self, ball: Ball, mut visit: impl FnMut(u32)) {
        let colliders = self.colliders;
        let margin = self.relative_margin();
        let padded_radius = ball.radius + 4.0 * margin * (ball.centre.l1_norm() + ball.radius + 1.0);
        if !colliders.is_clear(ball.centre, ball.centre, padded_radius) {
            colliders.query_fixed(ball, margin, &mut visit);
            colliders.query_swept(ball, self.sweeps, self.dt, margin, &mut visit);
        }
    }
}
