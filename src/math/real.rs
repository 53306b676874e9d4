//! One source for two precisions.

use bytemuck::Pod;
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

/// `f32` or `f64`. A scene chooses between them at run time.
pub trait Real:
    Pod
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
    /// The spacing of numbers near 1.
    const EPSILON: f64;

    /// A cache line of these numbers, which is four of wasm's SIMD registers. A loop over such blocks spends little of
    /// its time on being a loop.
    type Lanes: Pod + Add<Output = Self::Lanes> + Mul<Output = Self::Lanes> + Send + Sync;
    const LANES: usize = size_of::<Self::Lanes>() / size_of::<Self>();

    /// One of wasm's SIMD registers, for loops with so much in them that a whole cache line would not fit.
    type Register: Register<Self>;

    fn splat(self) -> Self::Lanes;
    /// These two take a slice of exactly [`Self::LANES`] numbers, with any alignment.
    fn load(numbers: &[Self]) -> Self::Lanes;
    fn store(block: Self::Lanes, numbers: &mut [Self]);
    /// A bit for each lane that is not strictly between the two bounds on every axis.
    fn outside(points: [Self::Lanes; 3], low: &[Self::Lanes; 3], high: &[Self::Lanes; 3]) -> u32;

    fn of(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn sqrt(self) -> Self;
}

pub trait Register<R>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const WIDTH: usize = size_of::<Self>() / size_of::<R>();

    fn all(value: R) -> Self;
    /// These two take a slice of exactly [`Self::WIDTH`] numbers.
    fn read(numbers: &[R]) -> Self;
    fn write(self, numbers: &mut [R]);
    fn root(self) -> Self;
    /// The lanes added up in order, which is the same on every target.
    fn sum(self) -> R;
}

macro_rules! real {
    ($type:ty, $lanes:ty, $register:ty) => {
        impl Register<$type> for $register {
            #[inline(always)]
            fn all(value: $type) -> Self {
                Self::splat(value)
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

            #[inline]
            fn splat(self) -> $lanes {
                <$lanes>::splat(self)
            }
            #[inline]
            fn load(numbers: &[Self]) -> $lanes {
                <$lanes>::from_array(numbers.as_chunks().0[0])
            }
            #[inline]
            fn store(block: $lanes, numbers: &mut [Self]) {
                numbers.as_chunks_mut().0[0] = block.to_array();
            }
            #[inline]
            fn outside(points: [$lanes; 3], low: &[$lanes; 3], high: &[$lanes; 3]) -> u32 {
                let along = |axis: usize| points[axis].simd_le(low[axis]) | points[axis].simd_ge(high[axis]);
                let outside = along(0) | along(1) | along(2);
                if outside.any() { outside.to_bitmask() } else { 0 }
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

real!(f32, wide::f32x16, wide::f32x4);
real!(f64, wide::f64x8, wide::f64x2);
