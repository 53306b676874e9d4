//! Coulomb's law, on one contact or on four.

use crate::base::math::{Number, Vec3};

/// The impulses of a contact on its first side.
#[derive(Clone, Copy, Default)]
pub struct Impulse {
    /// Along the normal, across it, and the turning one against rolling.
    pub push: f64,
    pub grip: Vec3,
    pub roll: Vec3,
}

impl Impulse {
    pub fn scaled(self, factor: f64) -> Self {
        Self { push: self.push * factor, grip: self.grip * factor, roll: self.roll * factor }
    }

    pub fn less(self, other: Self) -> Self {
        Self { push: self.push - other.push, grip: self.grip - other.grip, roll: self.roll - other.roll }
    }
}

#[inline(always)]
pub fn across<L: Number>(vector: Vec3<L>, normal: Vec3<L>) -> Vec3<L> {
    vector - normal * vector.dot(normal)
}

/// How fast the first surface slides over the second, given their centres' relative velocity and the sum of r·ω of both.
#[inline(always)]
pub fn slip<L: Number>(velocity: Vec3<L>, spins: Vec3<L>, normal: Vec3<L>) -> Vec3<L> {
    across(velocity, normal) + normal.cross(spins)
}

/// Friction gives the impulse that would stop the slip, or as much of it as the limit allows. This returns that, and by
/// how much it fell short.
#[inline(always)]
pub fn within<L: Number>(wanted: Vec3<L>, limit: L) -> (Vec3<L>, L) {
    let size = wanted.length_squared().square_root().larger(L::constant(1e-18)).larger(limit);
    (wanted * (limit / size), size - limit)
}
