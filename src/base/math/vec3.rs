//! A vector in space, in either precision, or a SIMD register of them.

use super::{Arithmetic, Real};
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

/// A vector in three dimensions. The components may be scalars or SIMD registers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3<R = f64> {
    pub x: R,
    pub y: R,
    pub z: R,
}

impl<R: Arithmetic> Vec3<R> {
    #[inline]
    pub const fn new(x: R, y: R, z: R) -> Self {
        Self { x, y, z }
    }

    #[inline]
    pub const fn splat(value: R) -> Self {
        Self::new(value, value, value)
    }

    /// Combines two vectors component by component.
    #[inline]
    pub fn zip(self, other: Self, combine: impl Fn(R, R) -> R) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y), combine(self.z, other.z))
    }

    #[inline]
    pub fn dot(self, other: Self) -> R {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, o: Self) -> Self {
        Self::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
    }

    #[inline]
    pub fn length_squared(self) -> R {
        self.dot(self)
    }
}

impl<R: Real> Vec3<R> {
    pub const ZERO: Self = Self::splat(R::ZERO);
    pub const X: Self = Self::new(R::ONE, R::ZERO, R::ZERO);
    pub const Y: Self = Self::new(R::ZERO, R::ONE, R::ZERO);
    pub const Z: Self = Self::new(R::ZERO, R::ZERO, R::ONE);
    pub const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];

    #[inline]
    pub fn to_array(self) -> [R; 3] {
        [self.x, self.y, self.z]
    }

    /// The same vector in another precision.
    #[inline]
    pub fn cast<S: Real>(self) -> Vec3<S> {
        Vec3::new(S::of(self.x.to_f64()), S::of(self.y.to_f64()), S::of(self.z.to_f64()))
    }

    #[inline]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if b < a { b } else { a })
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if b > a { b } else { a })
    }

    #[inline]
    pub fn length(self) -> R {
        self.length_squared().sqrt()
    }

    /// The unit vector along this one, or `None` for the zero vector.
    #[inline]
    pub fn direction(self) -> Option<Self> {
        let length = self.length();
        (length > R::ZERO).then(|| self / length)
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self.to_array().iter().all(|component| component.to_f64().is_finite())
    }
}

impl Vec3 {
    /// A unit vector at right angles to this one, which must be a unit vector.
    pub fn any_perpendicular(self) -> Self {
        self.cross(if self.x.abs() < 0.9 { Self::X } else { Self::Y }).direction().unwrap_or(Self::Z)
    }

    /// The 1-norm |x| + |y| + |z|: an upper bound on the length that needs no square root.
    #[inline]
    pub fn l1_norm(self) -> f64 {
        self.x.abs() + self.y.abs() + self.z.abs()
    }
}

impl<R: Real> From<[R; 3]> for Vec3<R> {
    #[inline]
    fn from([x, y, z]: [R; 3]) -> Self {
        Self::new(x, y, z)
    }
}

impl<R: Arithmetic> Add for Vec3<R> {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, R::add)
    }
}

impl<R: Arithmetic> Sub for Vec3<R> {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, R::sub)
    }
}

impl<R: Arithmetic> Mul<R> for Vec3<R> {
    type Output = Self;
    #[inline]
    fn mul(self, factor: R) -> Self {
        self.zip(Self::splat(factor), R::mul)
    }
}

impl<R: Arithmetic> Div<R> for Vec3<R> {
    type Output = Self;
    #[inline]
    fn div(self, divisor: R) -> Self {
        self.zip(Self::splat(divisor), R::div)
    }
}

impl<R: Real> Neg for Vec3<R> {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl<R: Real> AddAssign for Vec3<R> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<R: Real> SubAssign for Vec3<R> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
