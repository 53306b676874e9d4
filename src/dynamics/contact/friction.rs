//! Contact impulses and Coulomb's law of friction. The functions take plain numbers, or SIMD registers of four contacts.

use crate::base::math::{Number, Vec3};

/// The impulses of a contact on its first body. The second body takes the opposite ones.
#[derive(Clone, Copy, Default)]
pub struct Impulse {
    /// The normal impulse λₙ, in N·s. It is positive where the contact pushes.
    pub normal: f64,
    /// The tangent impulse λₜ of friction, in N·s.
    pub tangent: Vec3,
    /// The angular impulse λᵣ of rolling resistance, in N·m·s.
    pub rolling: Vec3,
}

impl Impulse {
    pub fn scaled(self, factor: f64) -> Self {
        Self { normal: self.normal * factor, tangent: self.tangent * factor, rolling: self.rolling * factor }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            normal: self.normal - other.normal,
            tangent: self.tangent - other.tangent,
            rolling: self.rolling - other.rolling,
        }
    }
}

/// The tangential part of a vector: its projection onto the plane at right angles to a unit normal.
#[inline(always)]
pub fn tangential<L: Number>(vector: Vec3<L>, normal: Vec3<L>) -> Vec3<L> {
    vector - normal * vector.dot(normal)
}

/// The velocity at which the first body's surface slides over the second's, in m/s. `velocity` is v₁ − v₂, the relative
/// velocity of the centres, and `rim_velocity` is r₁·ω₁ + r₂·ω₂.
#[inline(always)]
pub fn slip_velocity<L: Number>(velocity: Vec3<L>, rim_velocity: Vec3<L>, normal: Vec3<L>) -> Vec3<L> {
    tangential(velocity, normal) + normal.cross(rim_velocity)
}

/// Projects the impulse that would stop all slip onto the friction cone, whose radius `limit` is μ·λₙ. Returns the
/// clamped impulse, and the length by which it falls short of the wanted one.
#[inline(always)]
pub fn clamp_to_cone<L: Number>(wanted: Vec3<L>, limit: L) -> (Vec3<L>, L) {
    // The lower bound keeps a zero impulse with a zero limit from giving 0/0.
    let length = wanted.length_squared().square_root().larger(L::least_length()).larger(limit);
    (wanted * (limit / length), length - limit)
}

/// Coulomb's law. A contact holds with the impulse `wanted`, which stops all slip, if that is at most μₛ·λₙ. Otherwise it
/// slides, with the impulse μₖ·λₙ in the same direction. Returns the impulse, and the length by which it falls short of the
/// wanted one, which is zero for a contact that holds.
///
/// `normal_impulse` is λₙ, `static_friction` is μₛ, and `friction` is μₖ ≤ μₛ. If the two are equal, this is
/// [`clamp_to_cone`].
#[inline(always)]
pub fn coulomb_impulse<L: Number>(wanted: Vec3<L>, normal_impulse: L, static_friction: L, friction: L) -> (Vec3<L>, L) {
    let length = wanted.length_squared().square_root().larger(L::least_length());
    let allowed = length.if_above(static_friction * normal_impulse, friction * normal_impulse, length);
    (wanted * (allowed / length), length - allowed)
}
