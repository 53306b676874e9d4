//! A domain of interacting fluids, with the coefficients that their forces need.

use super::Kernel;
use super::boundary::BoundaryTable;
use super::equation_of_state::EquationOfState;
use super::lattice::LatticeSums;
use super::pair_sums::COHESION_MOMENT;
use crate::schema::choice;
use std::ops::Range;

choice! {
    /// The method by which a fluid's pressure is found.
    pub enum PressureMethod {
        /// The equation of state gives the pressure from the present density, as in weakly compressible SPH.
        Explicit = "explicit",
        /// The pressure is solved for, to match the density at the end of the sub-step, as in implicit incompressible SPH.
        Implicit = "implicit",
    }
}

/// The fraction of a sharp surface's energy that is left once the outer particles of a drop have packed together. Rayleigh's
/// formula for the surface tension assumes the sharp surface. The fraction was measured on drops of 900 and 2,700 particles.
const RELAXED_SURFACE_FRACTION: f64 = 0.5;
/// The least density at which a secant stiffness is taken, as a multiple of the rest density. It keeps the ratio from being 0/0.
const MIN_SECANT_RATIO: f64 = 1.000_001;

/// The physical properties of a fluid, from which [`FluidDomain::add`] derives the coefficients of its particles.
pub struct FluidProperties {
    /// The density of the starting lattice, in kg/m³.
    pub density: f64,
    pub equation_of_state: EquationOfState,
    /// The dynamic viscosity η, in Pa·s.
    pub viscosity: f64,
    /// The dimensionless coefficient α of Monaghan's artificial viscosity.
    pub artificial_viscosity: f64,
    /// The surface tension γ, in N/m.
    pub surface_tension: f64,
    /// The greatest speed that the fluid is expected to reach, in m/s.
    pub reference_speed: f64,
}

/// One fluid of a domain, with the coefficients of its particles.
#[derive(Clone)]
pub struct DomainFluid {
    /// The slots of the fluid's particles. The living particles are at the front.
    pub slots: Range<usize>,
    /// The index of the fluid's contact material in the scene's material table.
    pub material: u32,
    /// The density of the starting lattice, in kg/m³.
    pub density: f64,
    pub equation_of_state: EquationOfState,
    /// The mass m of one particle, in kg.
    pub mass: f64,
    /// The coefficient μ of the viscous force between two particles, in kg/s.
    pub viscosity: f64,
    /// The coefficient A of the cohesive force between two particles, in N.
    pub cohesion: f64,
    /// The square of the fastest signal speed that a sub-step has to follow, in m²/s². That speed is the speed of sound, or
    /// with implicit pressure the reference speed if that is less.
    pub signal_speed_squared: f64,
}

impl DomainFluid {
    /// The derivative dU/dφ = m·p/(ρ·φ) of a particle's energy of compression by its relative density φ, in J.
    #[inline(always)]
    pub(super) fn energy_slope(&self, relative_density: f64) -> f64 {
        self.mass * self.equation_of_state.pressure(relative_density * self.density)
            / (self.density * relative_density * relative_density)
    }

    /// The secant stiffness (dU/dφ)/(φ − φ₀) in J, where φ₀ is the relative density at rest. A particle with φ below φ₀ has the
    /// stiffness of one just above φ₀.
    #[inline(always)]
    pub(super) fn secant_stiffness(&self, relative_density: f64) -> f64 {
        let at_rest = self.rest_relative_density();
        let relative_density = relative_density.max(at_rest * MIN_SECANT_RATIO);
        self.energy_slope(relative_density) / (relative_density - at_rest)
    }

    /// The relative density φ₀ at which the pressure is zero.
    #[inline(always)]
    pub(super) fn rest_relative_density(&self) -> f64 {
        self.equation_of_state.rest_density / self.density
    }
}

/// A set of fluids whose particles interact. They share an integrator, a spacing, a kernel and a pressure solver.
#[derive(Clone)]
pub struct FluidDomain {
    pub fluids: Vec<DomainFluid>,
    pub kernel: Kernel,
    pub pressure_solver: PressureMethod,
    /// The distance between particles on the starting lattice, in m.
    pub spacing: f64,
    /// The radius 2h of the kernel's support, in m.
    pub support: f64,
    /// The coefficient Π of the artificial viscosity between two particles, in kg/s. It is the least that any of the fluids asks for.
    pub artificial_viscosity: f64,
    pub lattice: LatticeSums,
    pub boundary_table: BoundaryTable,
}

impl FluidDomain {
    /// A domain with no fluid yet. The `spacing` and the `support` are in m.
    pub fn new(kernel: Kernel, pressure_solver: PressureMethod, spacing: f64, support: f64) -> Self {
        let scaled_spacing = spacing / support;
        Self {
            fluids: Vec::new(),
            kernel,
            pressure_solver,
            spacing,
            support,
            artificial_viscosity: f64::INFINITY,
            lattice: LatticeSums::new(kernel, scaled_spacing),
            boundary_table: BoundaryTable::new(kernel, scaled_spacing),
        }
    }

    /// Adds a fluid, and derives its particles' coefficients. `material` is the index of the fluid's contact material.
    pub fn add(&mut self, slots: Range<usize>, material: u32, properties: FluidProperties) {
        let FluidProperties {
            density,
            equation_of_state,
            viscosity,
            artificial_viscosity,
            surface_tension,
            reference_speed,
        } = properties;
        let signal_speed_squared = match self.pressure_solver {
            PressureMethod::Explicit => equation_of_state.stiffness,
            PressureMethod::Implicit => equation_of_state.stiffness.min(reference_speed * reference_speed),
        };
        let support = self.support;
        let volume = self.spacing * self.spacing * self.spacing;
        let pair_scale = volume * volume / (support * support * support * support * support);
        // Monaghan's artificial viscosity scales as the dynamic viscosity α·c·h·ρ.
        let dynamic_viscosity = artificial_viscosity * signal_speed_squared.sqrt() * support / 2.0 * density;
        self.artificial_viscosity =
            self.artificial_viscosity.min(dynamic_viscosity * self.kernel.normalization() * pair_scale);
        self.fluids.push(DomainFluid {
            slots,
            material,
            density,
            equation_of_state,
            signal_speed_squared,
            mass: density * volume,
            // This coefficient gives a shear flow u(y) the force η·u″ in each unit of volume.
            viscosity: 2.0 * viscosity * volume / (support * support * self.lattice.shear_moment),
            // An attraction F(r) among n particles in each unit of volume gives γ = (π/8)·n²·∫r⁴·F dr (Rayleigh, 1890).
            cohesion: surface_tension / RELAXED_SURFACE_FRACTION * 8.0 / (std::f64::consts::PI * COHESION_MOMENT)
                * pair_scale,
        });
    }

    /// The mass of a particle of the first fluid, in kg. The pair sums measure masses in this unit, so that f32 serves at any scale.
    #[inline(always)]
    pub fn mass_unit(&self) -> f64 {
        self.fluids[0].mass
    }

    /// The factor that turns a particle's [energy slope](DomainFluid::energy_slope) into its pressure term P, in 1/(kg·m).
    pub(super) fn pressure_term_scale(&self) -> f64 {
        1.0 / (self.lattice.kernel * self.support * self.mass_unit())
    }

    /// The number of particles of the starting lattice in one cell of the neighbour grid, whose width is the support.
    pub fn particles_per_cell(&self) -> f64 {
        let per_side = self.support / self.spacing;
        per_side * per_side * per_side
    }
}
