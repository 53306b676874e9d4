//! The `Real` trait, which lets one source serve both f32 and f64, and its SIMD types.

use bytemuck::Pod;
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

/// `f32` or `f64`. A scene chooses between them at run time.
pub trait Real:
    Pod
    + super::Number
    + Debug
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + Send
    + Sync
    + 'static
{
    const ZERO: Self;
    const ONE: Self;
    /// The machine epsilon: the spacing of numbers just above 1.
    const EPSILON: f64;

    /// A cache line of numbers, which is four of wasm's SIMD registers. A loop over such blocks has little overhead.
    type Lanes: Pod + Add<Output = Self::Lanes> + Mul<Output = Self::Lanes> + Send + Sync;
    const LANES: usize = size_of::<Self::Lanes>() / size_of::<Self>();

    /// One 128-bit SIMD register, for loops that hold too many values for blocks of a whole cache line.
    type Register: Register<Self>;

    /// Four lanes, whatever the precision.
    type Quad: super::Quad<Self>;

    /// A block with this number in every lane.
    fn splat(self) -> Self::Lanes;
    /// Writes a block to a slice of exactly [`Self::LANES`] numbers, with any alignment.
    fn store(block: Self::Lanes, numbers: &mut [Self]);

    /// Converts from f64, rounding if need be.
    fn of(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn sqrt(self) -> Self;
}

/// A type with `+ − × ÷`: a number, or a register of numbers.
pub trait Arithmetic: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Arithmetic for T {}

/// A 128-bit SIMD register of the scalar type `R`.
pub trait Register<R>: Arithmetic {
    /// The number of lanes.
    const WIDTH: usize = size_of::<Self>() / size_of::<R>();

    /// A register with `value` in every lane.
    fn all(value: R) -> Self;
    /// Loads a slice of exactly [`Self::WIDTH`] numbers.
    fn read(numbers: &[R]) -> Self;
    /// Stores to a slice of exactly [`Self::WIDTH`] numbers.
    fn write(self, numbers: &mut [R]);
    /// The square root of each lane.
    fn root(self) -> Self;
    /// Computes 2ⁿ in each lane, where the lane's low bits hold the integer n.
    fn two_to_the(self) -> Self;
    /// Keeps the lanes in which `value` is less than `limit`, and zeroes the others.
    fn only_where_below(self, value: Self, limit: Self) -> Self;
    /// A bit mask of the lanes whose point is not strictly inside the box from `low` to `high`.
    fn outside(points: [Self; 3], low: [Self; 3], high: [Self; 3]) -> u32;
    /// The sum of the lanes, added in order so that it is the same on every target.
    fn sum(self) -> R;
}

macro_rules! real {
    ($type:ty, $lanes:ty, $register:ty, $quad:ty, $bits:ty, $value:ident => $lanes_of:expr) => {
        impl Register<$type> for $register {
            #[inline(always)]
            fn all($value: $type) -> Self {
                // The wide type's own `splat` is a loop, which stays one in code that is compiled for size.
                Self::from_array($lanes_of)
            }
            #[inline(always)]
            fn read(numbers: &[$type]) -> Self {
                Self::from_array(numbers.as_chunks().0[0])
            }
            #[inline(always)]
            fn write(self, numbers: &mut [$type]) {
                numbers.as_chunks_mut().0[0] = self.to_array();
            }
            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn two_to_the(self) -> Self {
                let [n, one]: [$bits; 2] = bytemuck::cast([self, <Self as Register<$type>>::all(1.0)]);
                bytemuck::cast((n << (<$type>::MANTISSA_DIGITS - 1)) + one)
            }
            #[inline(always)]
            fn only_where_below(self, value: Self, limit: Self) -> Self {
                self & value.simd_lt(limit)
            }
            #[inline(always)]
            fn outside([x, y, z]: [Self; 3], low: [Self; 3], high: [Self; 3]) -> u32 {
                let below = x.simd_le(low[0]) | y.simd_le(low[1]) | z.simd_le(low[2]);
                (below | x.simd_ge(high[0]) | y.simd_ge(high[1]) | z.simd_ge(high[2])).to_bitmask()
            }
            #[inline(always)]
            fn sum(self) -> $type {
                self.to_array().iter().sum()
            }
        }

        impl Real for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: f64 = <$type>::EPSILON as f64;

            type Lanes = $lanes;
            type Register = $register;
            type Quad = $quad;

            #[inline(always)]
            fn splat(self) -> $lanes {
                let register = <$register as Register<$type>>::all(self);
                bytemuck::cast([register, register, register, register])
            }
            #[inline]
            fn store(block: $lanes, numbers: &mut [Self]) {
                numbers.as_chunks_mut().0[0] = block.to_array();
            }
            #[inline]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline]
            fn sqrt(self) -> Self {
                <$type>::sqrt(self)
            }
        }
    };
}

real!(f32, wide::f32x16, wide::f32x4, wide::f32x4, wide::u32x4, x => [x, x, x, x]);
real!(f64, wide::f64x8, wide::f64x2, wide::f64x4, wide::u64x2, x => [x, x]);
