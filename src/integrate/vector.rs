//! Whole-array arithmetic, so that an integrator can be written as its textbook formula.
//!
//! `&v * dt + &a * b` computes nothing by itself. It builds a recipe, which [`Vector::set`] or `+=` runs in one loop
//! with no temporary arrays. The compiler turns that loop into SIMD.

use crate::math::Real;
use std::ops::{Add, AddAssign, Deref, DerefMut, Mul};

/// One number for each coordinate of a system.
#[derive(Clone, Default)]
pub struct Vector<R>(Vec<R>);

impl<R: Real> Vector<R> {
    pub fn resize(&mut self, length: usize) {
        self.0.resize(length, R::ZERO);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    pub fn set(&mut self, recipe: Recipe<impl Values<R>>) {
        self.resize(recipe.0.length());
        self.0.iter_mut().zip(recipe.0.values()).for_each(|(slot, value)| *slot = value);
    }
}

impl<R> Deref for Vector<R> {
    type Target = [R];
    fn deref(&self) -> &[R] {
        &self.0
    }
}

impl<R> DerefMut for Vector<R> {
    fn deref_mut(&mut self) -> &mut [R] {
        &mut self.0
    }
}

pub trait Values<R> {
    fn length(&self) -> usize;
    fn values(self) -> impl Iterator<Item = R>;
}

pub struct Recipe<V>(V);
pub struct Scaled<'a, R>(&'a [R], R);
pub struct Sum<A, B>(A, B);

impl<R: Real> Values<R> for &[R] {
    fn length(&self) -> usize {
        self.len()
    }
    fn values(self) -> impl Iterator<Item = R> {
        self.iter().copied()
    }
}

impl<R: Real> Values<R> for Scaled<'_, R> {
    fn length(&self) -> usize {
        self.0.len()
    }
    fn values(self) -> impl Iterator<Item = R> {
        self.0.iter().map(move |&value| value * self.1)
    }
}

impl<R: Real, A: Values<R>, B: Values<R>> Values<R> for Sum<A, B> {
    fn length(&self) -> usize {
        self.0.length()
    }
    fn values(self) -> impl Iterator<Item = R> {
        self.0.values().zip(self.1.values()).map(|(a, b)| a + b)
    }
}

impl<'a, R: Real> Mul<f64> for &'a Vector<R> {
    type Output = Recipe<Scaled<'a, R>>;
    fn mul(self, factor: f64) -> Self::Output {
        Recipe(Scaled(self, R::of(factor)))
    }
}

impl<'a, R, B> Add<Recipe<B>> for &'a Vector<R> {
    type Output = Recipe<Sum<&'a [R], B>>;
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

impl<R: Real, V: Values<R>> AddAssign<Recipe<V>> for Vector<R> {
    fn add_assign(&mut self, recipe: Recipe<V>) {
        self.0.iter_mut().zip(recipe.0.values()).for_each(|(slot, value)| *slot += value);
    }
}

impl<R: Real> AddAssign<&Self> for Vector<R> {
    fn add_assign(&mut self, other: &Self) {
        *self += Recipe(&other[..]);
    }
}
