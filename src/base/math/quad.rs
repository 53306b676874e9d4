//! Four-lane SIMD in either precision, and the trait that lets one formula run on a scalar or on four lanes.

use super::{Arithmetic, Real, Vec3};

/// A scalar or four lanes, with the operations that act on each lane alike.
pub trait Number: Arithmetic + Default + Send + Sync {
    /// The given value in every lane.
    fn constant(value: f64) -> Self;
    /// max(x, 0), which is +0 for any x that is not positive.
    fn positive_part(self) -> Self;
    /// The maximum. Targets disagree on the larger of 0 and −0, so one of the two arguments must be positive.
    fn larger(self, other: Self) -> Self;
    /// The minimum. Targets disagree on the smaller of 0 and −0, so the arguments must not both be zero.
    fn smaller(self, other: Self) -> Self;
    fn square_root(self) -> Self;
    /// `then` where this number exceeds `threshold`, and `otherwise` elsewhere.
    fn if_above(self, threshold: Self, then: Self, otherwise: Self) -> Self;
    /// The least length whose square does not underflow: about 10⁻¹⁹ in f32, and 10⁻¹⁵⁴ in f64.
    fn least_length() -> Self;
}

/// Four lanes of the scalar type `R`.
pub trait Quad<R>: Number {
    fn from_lanes(lanes: [R; 4]) -> Self;
    fn lanes(self) -> [R; 4];
    /// The transpose of the 4×4 matrix with these rows.
    fn transposed(rows: [Self; 4]) -> [Self; 4];
    /// A bit mask of the lanes that are less than `limit`.
    fn below(self, limit: Self) -> usize;
}

macro_rules! quad {
    ($type:ty, $quad:ty) => {
        impl Number for $type {
            #[inline(always)]
            fn constant(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn positive_part(self) -> Self {
                if self > 0.0 { self } else { 0.0 }
            }
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                if self < other { other } else { self }
            }
            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                if other < self { other } else { self }
            }
            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn if_above(self, threshold: Self, then: Self, otherwise: Self) -> Self {
                if self > threshold { then } else { otherwise }
            }
            #[inline(always)]
            fn least_length() -> Self {
                Self::MIN_POSITIVE.sqrt()
            }
        }

        impl Number for $quad {
            #[inline(always)]
            fn constant(value: f64) -> Self {
                let value = value as $type;
                Self::from_array([value, value, value, value])
            }
            #[inline(always)]
            fn positive_part(self) -> Self {
                self & self.simd_gt(Self::constant(0.0))
            }
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                self.fast_max(other)
            }
            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                self.fast_min(other)
            }
            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn if_above(self, threshold: Self, then: Self, otherwise: Self) -> Self {
                self.simd_gt(threshold).select(then, otherwise)
            }
            #[inline(always)]
            fn least_length() -> Self {
                Self::constant(<$type>::least_length().into())
            }
        }

        impl Quad<$type> for $quad {
            #[inline(always)]
            fn from_lanes(lanes: [$type; 4]) -> Self {
                Self::from_array(lanes)
            }
            #[inline(always)]
            fn lanes(self) -> [$type; 4] {
                self.to_array()
            }
            #[inline(always)]
            fn transposed(rows: [Self; 4]) -> [Self; 4] {
                Self::transpose(rows)
            }
            #[inline(always)]
            fn below(self, limit: Self) -> usize {
                self.simd_lt(limit).to_bitmask() as usize
            }
        }
    };
}

quad!(f32, wide::f32x4);
quad!(f64, wide::f64x4);

/// A quad with `value` in all four lanes.
#[inline(always)]
pub fn splat_quad<R: Real>(value: R) -> R::Quad {
    Quad::from_lanes([value, value, value, value])
}

/// Packs a vector into the first three lanes, with 0 in the fourth.
#[inline(always)]
pub fn vec3_to_quad<R: Real>(vector: Vec3) -> R::Quad {
    Quad::from_lanes([R::of(vector.x), R::of(vector.y), R::of(vector.z), R::ZERO])
}

/// Unpacks the first three lanes as a vector.
#[inline(always)]
pub fn quad_to_vec3<R: Real>(row: R::Quad) -> Vec3 {
    let [x, y, z, _] = row.lanes();
    Vec3::new(x, y, z).cast()
}

/// The sum of the four lanes, added in order.
#[inline(always)]
pub fn sum_lanes<R: Real>(lanes: R::Quad) -> f64 {
    let [a, b, c, d] = lanes.lanes();
    (a + b + c + d).to_f64()
}
