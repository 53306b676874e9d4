//! Whole-array arithmetic, so that an integrator can be written as its textbook formula.
//!
//! `&v * dt + &a * b` computes nothing by itself. It builds a recipe, which [`Vector::set`] or `+=` runs in one loop
//! over blocks of SIMD lanes, with no temporary arrays.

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

    /// Becomes a vector of either precision.
    pub fn cast_from<S: Real>(&mut self, other: &Vector<S>) {
        self.resize(other.length);
        self.iter_mut().zip(other.iter()).for_each(|(own, other)| *own = R::of(other.to_f64()));
    }

    #[inline(never)]
    pub fn set(&mut self, recipe: Recipe<impl Blocks<R>>) {
        self.resize(recipe.0.length());
        self.blocks.iter_mut().zip(recipe.0.blocks()).for_each(|(slot, block)| *slot = block);
    }
}

impl Vector<f64> {
    /// The sum of the three vectors' products.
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

pub trait Blocks<R: Real> {
    fn length(&self) -> usize;
    fn blocks(self) -> impl Iterator<Item = R::Lanes>;
}

pub struct Recipe<B>(B);
pub struct Scaled<B>(B, f64);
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
    type Output = Recipe<Scaled<Self>>;
    fn mul(self, factor: f64) -> Self::Output {
        Recipe(Scaled(self, factor))
    }
}

impl<B> Mul<f64> for Recipe<B> {
    type Output = Recipe<Scaled<B>>;
    fn mul(self, factor: f64) -> Self::Output {
        Recipe(Scaled(self.0, factor))
    }
}

impl<R: Real> Add for &Vector<R> {
    type Output = Recipe<Sum<Self, Self>>;
    fn add(self, other: Self) -> Self::Output {
        Recipe(Sum(self, other))
    }
}

impl<R: Real, B> Add<Recipe<B>> for &Vector<R> {
    type Output = Recipe<Sum<Self, B>>;
    fn add(self, other: Recipe<B>) -> Self::Output {
        Recipe(Sum(self, other.0))
    }
}

impl<A, B> Add<Recipe<B>> for Recipe<A> {
    type Output = Recipe<Sum<A, B>>;
    fn add(self, other: Recipe<B>) -> Self::Output {
        Recipe(Sum(self.0, other.0))
    }
}

impl<R: Real, B: Blocks<R>> AddAssign<Recipe<B>> for Vector<R> {
    // One copy of each loop serves all the integrators, which keeps the wasm small.
    #[inline(never)]
    fn add_assign(&mut self, recipe: Recipe<B>) {
        self.blocks.iter_mut().zip(recipe.0.blocks()).for_each(|(slot, block)| *slot = *slot + block);
    }
}

impl<R: Real> AddAssign<&Self> for Vector<R> {
    fn add_assign(&mut self, other: &Self) {
        *self += Recipe(other);
    }
}
