//! Equations of state, each with the energy that it stores. With r = ρ/ρ₀, and k the square of the speed of sound,
//!
//! ```text
//! linear   p = k·ρ₀·(r − 1)         u = k·(ln r + 1/r − 1)
//! Tait     p = k·ρ₀·(r⁷ − 1)/7      u = k·((r⁶ − 1)/6 + 1/r − 1)/7
//! ```
//!
//! where p is the pressure and u = ∫ p/ρ² dρ is the specific energy. The linear law is that of Desbrun and Cani (1996).

use crate::base::math::Number;
use crate::schema::choice;

choice! {
    /// The form of an equation of state.
    pub enum Equation {
        /// The linear law p = k·(ρ − ρ₀).
        Linear = "linear",
        /// Tait's law p = k·ρ₀·((ρ/ρ₀)⁷ − 1)/7.
        Tait = "tait",
    }
}

/// The least ρ/ρ₀ in a fluid whose pressure may be negative. It keeps ln r and 1/r finite in the specific energy.
const MIN_RATIO_UNDER_TENSION: f64 = 1e-6;

/// A fluid's pressure as a function of its density.
#[derive(Clone, Copy)]
pub struct EquationOfState {
    pub equation: Equation,
    /// The stiffness k, which is the square of the speed of sound at the rest density, in m²/s².
    pub stiffness: f64,
    /// The density ρ₀ at which the pressure is zero, in kg/m³.
    pub rest_density: f64,
    /// Whether the pressure is negative below the rest density. Otherwise the pressure is clamped to zero there.
    pub allows_negative_pressure: bool,
}

#[inline(always)]
fn cube(r: f64) -> f64 {
    r * r * r
}

impl EquationOfState {
    /// The ratio r = ρ/ρ₀ for a density in kg/m³, clamped from below.
    #[inline(always)]
    fn density_ratio(&self, density: f64) -> f64 {
        (density / self.rest_density).larger(self.min_density_ratio())
    }

    /// The least ρ/ρ₀ that the equation is given. It is 1 where the pressure may not be negative.
    #[inline(always)]
    pub fn min_density_ratio(&self) -> f64 {
        if self.allows_negative_pressure { MIN_RATIO_UNDER_TENSION } else { 1.0 }
    }

    /// The pressure p in Pa, at a density in kg/m³.
    #[inline(always)]
    pub fn pressure(&self, density: f64) -> f64 {
        let r = self.density_ratio(density);
        let strain = if self.equation == Equation::Tait { (cube(r) * cube(r) * r - 1.0) / 7.0 } else { r - 1.0 };
        self.stiffness * self.rest_density * strain
    }

    /// The specific energy of compression u = ∫ p/ρ² dρ in J/kg, at a density in kg/m³.
    pub fn specific_energy(&self, density: f64) -> f64 {
        let r = self.density_ratio(density);
        match self.equation {
            _ if r == 1.0 => 0.0,
            Equation::Linear => self.stiffness * (libm::log(r) + 1.0 / r - 1.0),
            Equation::Tait => self.stiffness * ((cube(r) * cube(r) - 1.0) / 6.0 + 1.0 / r - 1.0) / 7.0,
        }
    }

    /// The speed of sound c = √(dp/dρ) in m/s, at a density in kg/m³. A density below ρ₀ counts as ρ₀.
    pub fn sound_speed(&self, density: f64) -> f64 {
        let stiffening = if self.equation == Equation::Tait { cube(self.density_ratio(density).max(1.0)) } else { 1.0 };
        self.stiffness.sqrt() * stiffening
    }
}
