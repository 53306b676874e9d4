//! Equations of state, each beside the energy that it stores. With r = ρ/ρ₀, and k the square of the speed of sound,
//!
//! ```text
//! linear   p = k·ρ₀·(r − 1)         u = k·(ln r + 1/r − 1)
//! Tait     p = k·ρ₀·(r⁷ − 1)/7      u = k·((r⁶ − 1)/6 + 1/r − 1)/7
//! ```
//!
//! where u = ∫ p/ρ² dρ is in each kilogram. The linear law is that of Desbrun and Cani (1996).

use crate::base::math::Number;
use crate::schema::choice;

choice! {
    pub enum Equation {
        Linear = "linear",
        Tait = "tait",
    }
}

choice! {
    pub enum Solving {
        Explicit = "explicit",
        Implicit = "implicit",
    }
}

#[derive(Clone, Copy)]
pub struct Pressure {
    pub equation: Equation,
    pub stiffness: f64,
    pub rest_density: f64,
    pub may_be_negative: bool,
}

#[inline(always)]
fn cube(r: f64) -> f64 {
    r * r * r
}

impl Pressure {
    #[inline(always)]
    fn ratio(&self, density: f64) -> f64 {
        (density / self.rest_density).larger(self.least_ratio())
    }

    #[inline(always)]
    pub fn least_ratio(&self) -> f64 {
        if self.may_be_negative { 1e-6 } else { 1.0 }
    }

    #[inline(always)]
    pub fn at(&self, density: f64) -> f64 {
        let r = self.ratio(density);
        let excess = if self.equation == Equation::Tait { (cube(r) * cube(r) * r - 1.0) / 7.0 } else { r - 1.0 };
        self.stiffness * self.rest_density * excess
    }

    /// u.
    pub fn stored(&self, density: f64) -> f64 {
        let r = self.ratio(density);
        match self.equation {
            _ if r == 1.0 => 0.0,
            Equation::Linear => self.stiffness * (libm::log(r) + 1.0 / r - 1.0),
            Equation::Tait => self.stiffness * ((cube(r) * cube(r) - 1.0) / 6.0 + 1.0 / r - 1.0) / 7.0,
        }
    }

    pub fn sound_speed(&self, density: f64) -> f64 {
        self.stiffness.sqrt() * if self.equation == Equation::Tait { cube(self.ratio(density).max(1.0)) } else { 1.0 }
    }
}
