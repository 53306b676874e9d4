//! Whole-array arithmetic, so that an integrator can be written as its textbook formula.
//!
//! The operators are expression templates: `&v * dt + &a * b` computes nothing by itself. It builds an [`Expression`],
//! which [`Vector::set`] or `+=` evaluates in one loop over blocks of SIMD lanes, with no temporary arrays.

use crate::base::math::Real;
use std::ops::{Add, AddAssign, Deref, DerefMut, Mul};

/// One number for each coordinate of a system. The last block is padded with zeros.
#[derive(Clone)]
pub struct Vector<R: Real> {
    blocks: Vec<R::Lanes>,
    length: usize,
}

impl<R: Real> Default for Vector<R> {
    fn default() -> Self {
        Self { blocks: Vec::new(), length: 0 }
    }
}

impl<R: Real> Vector<R> {
    #[inline]
    pub fn resize(&mut self, length: usize) {
        if length != self.length {
            self.blocks.resize(length.div_ceil(R::LANES), R::ZERO.splat());
            bytemuck::cast_slice_mut(&mut self.blocks)[length..].fill(R::ZERO);
            self.length = length;
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.blocks.clone_from(&other.blocks);
        self.length = other.length;
    }

    /// Copies a vector of either precision, converting each number.
    pub fn cast_from<S: Real>(&mut self, other: &Vector<S>) {
        self.resize(other.length);
        self.iter_mut().zip(other.iter()).for_each(|(target, other)| *target = R::of(other.to_f64()));
    }

    /// Evaluates an expression into this vector, which is resized to match.
    #[inline(never)]
    pub fn set(&mut self, expression: Expression<impl Blocks<R>>) {
        self.resize(expression.0.length());
        self.blocks.iter_mut().zip(expression.0.blocks()).for_each(|(target, block)| *target = block);
    }
}

impl Vector<f64> {
    /// The weighted inner product Σ wᵢ·aᵢ·bᵢ.
    pub fn weighted_dot(&self, other: &Self, weights: &Self) -> f64 {
        let blocks = self.blocks.iter().zip(&other.blocks).zip(&weights.blocks);
        blocks.fold(Real::splat(0.0_f64), |sum, ((&a, &b), &weight)| sum + a * b * weight).to_array().iter().sum()
    }
}

impl<R: Real> Deref for Vector<R> {
    type Target = [R];
    #[inline]
    fn deref(&self) -> &[R] {
        &bytemuck::cast_slice(&self.blocks)[..self.length]
    }
}

impl<R: Real> DerefMut for Vector<R> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [R] {
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[..self.length]
    }
}

/// An operand of an expression, which yields its values one block of SIMD lanes at a time.
pub trait Blocks<R: Real> {
    fn length(&self) -> usize;
    fn blocks(self) -> impl Iterator<Item = R::Lanes>;
}

/// An array expression that has not been evaluated yet.
pub struct Expression<B>(B);
/// An operand times a scalar.
pub struct Scaled<B>(B, f64);
/// The sum of two operands.
pub struct Sum<A, B>(A, B);

impl<R: Real> Blocks<R> for &Vector<R> {
    #[inline]
    fn length(&self) -> usize {
        self.length
    }
    #[inline]
    fn blocks(self) -> impl Iterator<Item = R::Lanes> {
        self.blocks.iter().copied()
    }
}

impl<R: Real, B: Blocks<R>> Blocks<R> for Scaled<B> {
    #[inline]
    fn length(&self) -> usize {
        self.0.length()
    }
    #[inline]
    fn blocks(self) -> impl Iterator<Item = R::Lanes> {
        let factor = R::of(self.1).splat();
        self.0.blocks().map(move |block| block * factor)
    }
}

impl<R: Real, A: Blocks<R>, B: Blocks<R>> Blocks<R> for Sum<A, B> {
    #[inline]
    fn length(&self) -> usize {
        self.0.length()
    }
    #[inline]
    fn blocks(self) -> impl Iterator<Item = R::Lanes> {
        self.0.blocks().zip(self.1.blocks()).map(|(a, b)| a + b)
    }
}

impl<R: Real> Mul<f64> for &Vector<R> {
    type Output = Expression<Scaled<Self>>;
    fn mul(self, factor: f64) -> Self::Output {
        Expression(Scaled(self, factor))
    }
}

impl<B> Mul<f64> for Expression<B> {
    type Output = Expression<Scaled<B>>;
    fn mul(self, factor: f64) -> Self::Output {
        Expression(Scaled(self.0, factor))
    }
}

impl<R: Real> Add for &Vector<R> {
    type Output = Expression<Sum<Self, Self>>;
    fn add(self, other: Self) -> Self::Output {
        Expression(Sum(self, other))
    }
}

impl<R: Real, B> Add<Expression<B>> for &Vector<R> {
    type Output = Expression<Sum<Self, B>>;
    fn add(self, other: Expression<B>) -> Self::Output {
        Expression(Sum(self, other.0))
    }
}

impl<A, B> Add<Expression<B>> for Expression<A> {
    type Output = Expression<Sum<A, B>>;
    fn add(self, other: Expression<B>) -> Self::Output {
        Expression(Sum(self.0, other.0))
    }
}

impl<R: Real, B: Blocks<R>> AddAssign<Expression<B>> for Vector<R> {
    // One copy of each loop serves all the integrators, which keeps the wasm small.
    #[inline(never)]
    fn add_assign(&mut self, expression: Expression<B>) {
        self.blocks.iter_mut().zip(expression.0.blocks()).for_each(|(target, block)| *target = *target + block);
    }
}

impl<R: Real> AddAssign<&Self> for Vector<R> {
    fn add_assign(&mut self, other: &Self) {
        *self += Expression(other);
    }
}
