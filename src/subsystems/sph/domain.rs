//! The fluids that interact, as their forces need them.

use super::shore::{Shore, lattice};
use super::{Kernel, Pressure, Solving, sums};
use std::ops::Range;

/// Rayleigh's formula for the surface tension is for a sharp edge. The outer particles of a drop then pack together, which was measured to leave this
/// fraction of its energy, on drops of 900 and of 2,700.
const RELAXED: f64 = 0.5;

/// One fluid, as its particles' forces need it.
#[derive(Clone)]
pub struct Liquid {
    /// The living are at the front.
    pub slots: Range<usize>,
    pub finish: u32,
    /// A particle's mass over its volume at the start.
    pub density: f64,
    pub pressure: Pressure,
    pub mass: f64,
    /// μ and A of the [`sums`].
    pub pair_viscosity: f64,
    pub cohesion: f64,
    /// The square of the fastest signal that a step follows. That is its sound, unless its pressure is solved for.
    pub signal: f64,
}

impl Liquid {
    /// How fast a particle's energy grows with its fullness, which is its pressure times its volume over that fullness.
    #[inline(always)]
    pub(super) fn load(&self, fullness: f64) -> f64 {
        self.mass * self.pressure.at(fullness * self.density) / (self.density * fullness * fullness)
    }

    /// That load over how far the fullness is past its rest. A thinner particle has the firmness of one that is just full.
    #[inline(always)]
    pub(super) fn firmness(&self, fullness: f64) -> f64 {
        let rest = self.pressure.rest_density / self.density;
        let fullness = fullness.max(rest * 1.000_001);
        self.load(fullness) / (fullness - rest)
    }
}

/// The fluids that feel each other, which are those with one integrator, spacing and kernel.
#[derive(Clone)]
pub struct FluidDomain {
    pub liquids: Vec<Liquid>,
    pub kernel: Kernel,
    pub solving: Solving,
    pub spacing: f64,
    /// 2h.
    pub support: f64,
    /// Π of the [`sums`], which is the least of its liquids'.
    pub artificial: f64,
    /// About a particle of the starting lattice: Σw; then Σf, Σf·q² and Σf·x²·y²; and its half of the potential of its bonds.
    pub full_weight: f64,
    pub(super) full_slopes: [f64; 3],
    pub full_bonds: f64,
    pub shore: Shore,
}

/// What a fluid is made of.
pub struct Recipe {
    pub density: f64,
    pub pressure: Pressure,
    pub viscosity: f64,
    pub artificial_viscosity: f64,
    pub surface_tension: f64,
    /// The greatest speed that is to be expected of it.
    pub speed: f64,
}

impl FluidDomain {
    pub fn new(kernel: Kernel, solving: Solving, spacing: f64, support: f64) -> Self {
        let pitch = spacing / support;
        let others =
            |term: &dyn Fn(f64, f64) -> f64| lattice(pitch, &|q, xxyy| if q > 0.0 { term(q, xxyy) } else { 0.0 });
        Self {
            liquids: Vec::new(),
            kernel,
            solving,
            spacing,
            support,
            artificial: f64::INFINITY,
            full_weight: lattice(pitch, &|q, _| kernel.value(q)),
            full_slopes: [
                others(&|q, _| kernel.slope(q)),
                others(&|q, _| kernel.slope(q) * q * q),
                others(&|q, xxyy| kernel.slope(q) * xxyy),
            ],
            full_bonds: others(&|q, _| sums::bond(q)) / 2.0,
            shore: Shore::new(kernel, pitch),
        }
    }

    pub fn add(&mut self, slots: Range<usize>, finish: u32, recipe: Recipe) {
        let Recipe { density, pressure, viscosity, artificial_viscosity, surface_tension, speed } = recipe;
        let signal =
            if self.solving == Solving::Implicit { pressure.stiffness.min(speed * speed) } else { pressure.stiffness };
        let (volume, support) = (self.spacing * self.spacing * self.spacing, self.support);
        let per_pair = volume * volume / (support * support * support * support * support);
        let resistance = artificial_viscosity * signal.sqrt() * support / 2.0 * density;
        self.artificial = self.artificial.min(resistance * self.kernel.scale() * per_pair);
        self.liquids.push(Liquid {
            slots,
            finish,
            density,
            pressure,
            signal,
            mass: density * volume,
            // With this a shear flow u(y) feels η·u″ in each unit of volume.
            pair_viscosity: 2.0 * viscosity * volume / (support * support * self.full_slopes[2]),
            // A force F(r) between n particles in each unit of volume gives σ = (π/8)·n²·∫r⁴·F dr (Rayleigh, 1890).
            cohesion: surface_tension / RELAXED * 8.0 / (std::f64::consts::PI * sums::COHESION_MOMENT) * per_pair,
        });
    }

    /// P of the [`sums`], for each unit of a particle's load.
    pub(super) fn per_load(&self) -> f64 {
        1.0 / (self.full_weight * self.support * self.liquids[0].mass)
    }

    /// With more particles than this in some cells, a fluid counts as crushed. That bounds the time and the memory.
    pub fn most_in(cells: f64, crowding: f64) -> f64 {
        8.0 * cells * crowding + 200.0
    }

    /// How many particles a cube of the support holds at rest.
    pub fn crowding(&self) -> f64 {
        let across = self.support / self.spacing;
        across * across * across
    }
}
