//! The sums over pairs of particles, four pairs at a time: the kernel, and the forces of pressure, viscosity and cohesion.
//!
//! Each force acts along the line between two particles and is given to both, so momentum and angular momentum are conserved.
//! With d the offset from the neighbour in units of the support, q = |d|, f = −w′/q, and Δv the relative velocity,
//!
//! ```text
//! pressure    F = (Pᵢ + Pⱼ)·f·d                 P is a particle's pressure term, which is proportional to p/ρ²
//! viscosity   F = −(μ + Π/q²)·f·(Δv·d)·d        μ is the harmonic mean of the two particles' values, and Π is Monaghan's
//! cohesion    F = −A·(q − ⅓)·(1 − q)²·d/q       only within one fluid
//! ```
//!
//! Masses are in the domain's [mass unit](super::FluidDomain::mass_unit), so F, P and A are in m/s², and μ and Π are in 1/s.
//!
//! The physical viscosity μ lacks the usual factor 1/q², which makes it the same on the starting lattice as among disordered
//! particles. With that factor, the lattice would shear 5% too easily.

use super::kernel::{Kernel, MIN_Q};
use super::neighbours::Neighbours;
use super::simd::{ParticleBatch, broadcast, gather, scatter_reactions};
use crate::base::math::{Number, Quad, Real, Vec3, sum_lanes};

/// The term that keeps the artificial viscosity's 1/q² finite. It is Monaghan's (0.1·h)², in units of the support 2h.
const ARTIFICIAL_VISCOSITY_SOFTENING: f64 = 0.0025;
/// The term that keeps the harmonic mean of two inviscid particles' viscosities from being 0/0, in 1/s.
const HARMONIC_MEAN_SOFTENING: f64 = 1e-15;
/// The moment ∫ q⁴·(q − ⅓)·(1 − q)² dq of the cohesive force from 0 to 1, which relates that force to the surface tension.
pub const COHESION_MOMENT: f64 = 1.0 / 168.0 - 1.0 / 315.0;

/// Sets `sums` to the sum Σw of the kernel's shape about each row, the row's own particle included.
#[inline(never)]
pub fn sum_kernel<R: Real>(kernel: Kernel, neighbours: &Neighbours<R>, sums: &mut Vec<R>) {
    let rows = &neighbours.rows[..];
    sums.clear();
    sums.resize(rows.len(), R::of(kernel.value(0.0)));
    let sums = &mut sums[..rows.len()];
    for row in 0..rows.len() - 1 {
        let position = broadcast::<R>(rows[row]).vector;
        let mut sum = R::Quad::default();
        for batch @ &[a, b, c, d] in neighbours.of(row) {
            let weight = kernel.value((position - gather::<R>(rows, batch).vector).length_squared().square_root());
            let [first, second, third, fourth] = weight.lanes();
            sums[a as usize] += first;
            sums[b as usize] += second;
            sums[c as usize] += third;
            sums[d as usize] += fourth;
            sum = sum + weight;
        }
        sums[row] += R::of(sum_lanes::<R>(sum));
    }
}

/// Adds the forces of pressure and viscosity, and returns the power that viscosity dissipates, in W for each mass unit.
///
/// The fourth lane of each of the neighbours' rows holds the pressure term P, and that of each of the `velocities` holds the
/// viscosity μ. `artificial_viscosity` is Π.
#[inline(never)]
pub fn add_pressure_and_viscosity<R: Real>(
    kernel: Kernel,
    artificial_viscosity: f64,
    neighbours: &Neighbours<R>,
    velocities: &[R::Quad],
    forces: &mut [R::Quad],
) -> f64 {
    let constant = R::Quad::constant;
    let rows = &neighbours.rows[..];
    let artificial_viscosity = constant(artificial_viscosity);
    let velocities = &velocities[..rows.len()];
    let forces = &mut forces[..rows.len()];
    let mut viscous_power = 0.0;
    for row in 0..rows.len() - 1 {
        let ParticleBatch { vector: position, scalar: pressure } = broadcast::<R>(rows[row]);
        let ParticleBatch { vector: velocity, scalar: viscosity } = broadcast::<R>(velocities[row]);
        let mut sum = R::Quad::default();
        for batch in neighbours.of(row) {
            let ParticleBatch { vector: other_position, scalar: other_pressure } = gather::<R>(rows, batch);
            let ParticleBatch { vector: other_velocity, scalar: other_viscosity } = gather::<R>(velocities, batch);
            let offset = position - other_position;
            let q_squared = offset.length_squared().smaller(constant(1.0));
            let gradient_factor = kernel.gradient_factor(q_squared.square_root());
            let separation_rate = (velocity - other_velocity).dot(offset);
            // The two terms of μ + Π/q² are put over one denominator, which saves a division.
            let softened = q_squared + constant(ARTIFICIAL_VISCOSITY_SOFTENING);
            let viscosity_sum = viscosity + other_viscosity + constant(HARMONIC_MEAN_SOFTENING);
            let pair_viscosity = ((viscosity + viscosity) * other_viscosity * softened
                + artificial_viscosity * viscosity_sum)
                / (viscosity_sum * softened);
            let damping = gradient_factor * pair_viscosity * separation_rate;
            let force = offset * (gradient_factor * (pressure + other_pressure) - damping);
            sum = sum + scatter_reactions::<R>(forces, batch, force, damping * separation_rate);
        }
        viscous_power += sum.lanes()[3].to_f64();
        forces[row] = forces[row] + sum;
    }
    viscous_power
}

/// The potential of the cohesion between two particles at a distance q, for a coefficient A and a support that are both 1.
#[inline(always)]
pub fn cohesion_potential<L: Number>(q: L) -> L {
    let outer = (L::constant(1.0) - q).positive_part();
    outer * outer * outer * (outer * L::constant(0.25) - L::constant(2.0 / 9.0))
}

/// Adds the forces of cohesion, and returns their potential energy in J, divided by the mass unit and by the support.
///
/// Each row of `coefficients` has a particle's coefficient A in its first lane, and the index of its fluid in the second.
#[inline(never)]
pub fn add_cohesion<R: Real>(neighbours: &Neighbours<R>, coefficients: &[R::Quad], forces: &mut [R::Quad]) -> f64 {
    let constant = R::Quad::constant;
    let rows = &neighbours.rows[..];
    let mut potential = 0.0;
    for row in 0..rows.len() - 1 {
        let position = broadcast::<R>(rows[row]).vector;
        let Vec3 { x: cohesion, y: fluid, .. } = broadcast::<R>(coefficients[row]).vector;
        let mut sum = R::Quad::default();
        for batch in neighbours.of(row) {
            let offset = position - gather::<R>(rows, batch).vector;
            let q = offset.length_squared().square_root();
            // The indices are whole numbers, so the strength is A within one fluid and 0 between two.
            let fluid_difference = fluid - gather::<R>(coefficients, batch).vector.y;
            let strength = cohesion * (constant(1.0) - fluid_difference * fluid_difference).positive_part();
            let outer = (constant(1.0) - q).positive_part();
            let repulsion = strength * (outer - constant(2.0 / 3.0)) * outer * outer / q.larger(constant(MIN_Q));
            sum = sum + scatter_reactions::<R>(forces, batch, offset * repulsion, strength * cohesion_potential(q));
        }
        potential += sum.lanes()[3].to_f64();
        forces[row] = forces[row] + sum;
    }
    potential
}
