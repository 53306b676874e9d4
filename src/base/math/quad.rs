//! Four numbers at once in either precision, and what a formula needs in order to run on one number or on four.

use super::{Arithmetic, Real, Vec3};

pub trait Number: Arithmetic + Default + Send + Sync {
    fn constant(value: f64) -> Self;
    /// Itself where it is positive, and else zero.
    fn positive_part(self) -> Self;
    /// Targets disagree on the larger of 0 and −0, so one of the two must be positive.
    fn larger(self, other: Self) -> Self;
    fn smaller(self, other: Self) -> Self;
    fn square_root(self) -> Self;
}

pub trait Quad<R>: Number {
    fn from_lanes(lanes: [R; 4]) -> Self;
    fn lanes(self) -> [R; 4];
    fn transposed(rows: [Self; 4]) -> [Self; 4];
    /// A bit for each lane that is under the limit.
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

#[inline(always)]
pub fn fourfold<R: Real>(value: R) -> R::Quad {
    Quad::from_lanes([value, value, value, value])
}

/// A vector in the first three lanes.
#[inline(always)]
pub fn row<R: Real>(vector: Vec3) -> R::Quad {
    Quad::from_lanes([R::of(vector.x), R::of(vector.y), R::of(vector.z), R::ZERO])
}

#[inline(always)]
pub fn unrow<R: Real>(row: R::Quad) -> Vec3 {
    let [x, y, z, _] = row.lanes();
    Vec3::new(x, y, z).cast()
}

/// The lanes added up in order.
#[inline(always)]
pub fn total<R: Real>(lanes: R::Quad) -> f64 {
    let [a, b, c, d] = lanes.lanes();
    (a + b + c + d).to_f64()
}
