//! The sums over pairs, four pairs at a time. Each force is along the line between two particles, and is given to both, so
//! momentum and angular momentum are kept. With d the offset from the other in units of the support, and f = −w′/q,
//!
//! ```text
//! pressure    F = (Pᵢ + Pⱼ)·f·d
//! viscosity   F = −(μ + Π/q²)·f·(Δv·d)·d        μ is the harmonic mean of the two, and Π is Monaghan's
//! cohesion    F = −A·(q − ⅓)·(1 − q)²·d/q
//! ```
//!
//! Without the usual 1/q², the physical viscosity is the same on the starting lattice as among mixed particles. With it, the
//! lattice would shear 5% too easily.

use super::Kernel;
use super::neighbours::{Neighbours, gather, spread};
use crate::base::math::{Number, Quad, Real, Vec3, total};

/// Adds up w about each particle, itself included.
#[inline(never)]
pub fn weights<R: Real>(kernel: Kernel, neighbours: &Neighbours<R>, sums: &mut Vec<R>) {
    let rows = &neighbours.rows[..];
    sums.clear();
    sums.resize(rows.len(), R::of(kernel.value(0.0)));
    let sums = &mut sums[..rows.len()];
    for row in 0..rows.len() - 1 {
        let (own, mut sum) = (spread::<R>(rows[row]).0, R::Quad::default());
        for four @ &[a, b, c, d] in neighbours.of(row) {
            let weight = kernel.value((own - gather::<R>(rows, four).0).length_squared().square_root());
            let [first, second, third, fourth] = weight.lanes();
            sums[a as usize] += first;
            sums[b as usize] += second;
            sums[c as usize] += third;
            sums[d as usize] += fourth;
            sum = sum + weight;
        }
        sums[row] += R::of(total::<R>(sum));
    }
}

/// Takes a force from each of four rows, and returns their sum.
#[inline(always)]
pub fn react<R: Real>(
    forces: &mut [R::Quad],
    &[a, b, c, d]: &[u32; 4],
    force: Vec3<R::Quad>,
    extra: R::Quad,
) -> R::Quad {
    let [first, second, third, fourth] = Quad::<R>::transposed([force.x, force.y, force.z, extra]);
    forces[a as usize] = forces[a as usize] - first;
    forces[b as usize] = forces[b as usize] - second;
    forces[c as usize] = forces[c as usize] - third;
    forces[d as usize] = forces[d as usize] - fourth;
    (first + second) + (third + fourth)
}

/// The last lane of a neighbour's row is P, and that of its `motion` is μ. Returns the power that viscosity takes.
#[inline(never)]
pub fn push<R: Real>(
    kernel: Kernel,
    artificial: f64,
    neighbours: &Neighbours<R>,
    motion: &[R::Quad],
    forces: &mut [R::Quad],
) -> f64 {
    let (rows, number, mut heat) = (&neighbours.rows[..], R::Quad::constant, 0.0);
    let artificial = number(artificial);
    let (motion, forces) = (&motion[..rows.len()], &mut forces[..rows.len()]);
    for row in 0..rows.len() - 1 {
        let ((place, pressure), (velocity, viscosity)) = (spread::<R>(rows[row]), spread::<R>(motion[row]));
        let mut sum = R::Quad::default();
        for four in neighbours.of(row) {
            let ((other, its_pressure), (its_velocity, its_viscosity)) =
                (gather::<R>(rows, four), gather::<R>(motion, four));
            let offset = place - other;
            let square = offset.length_squared().smaller(number(1.0));
            let (slope, parting) = (kernel.slope(square.square_root()), (velocity - its_velocity).dot(offset));
            // Monaghan adds a hundredth of h² to r².
            let (softened, both) = (square + number(0.0025), viscosity + its_viscosity + number(1e-15));
            let mean = ((viscosity + viscosity) * its_viscosity * softened + artificial * both) / (both * softened);
            let resistance = slope * mean * parting;
            sum = sum
                + react::<R>(
                    forces,
                    four,
                    offset * (slope * (pressure + its_pressure) - resistance),
                    resistance * parting,
                );
        }
        heat += sum.lanes()[3].to_f64();
        forces[row] = forces[row] + sum;
    }
    heat
}

/// ∫ q⁴·(q − ⅓)·(1 − q)² dq, which sets the surface tension.
pub const COHESION_MOMENT: f64 = 1.0 / 168.0 - 1.0 / 315.0;

/// The potential of a pair, where A and the support are 1.
#[inline(always)]
pub fn bond<L: Number>(q: L) -> L {
    let rest = (L::constant(1.0) - q).positive_part();
    rest * rest * rest * (rest * L::constant(0.25) - L::constant(2.0 / 9.0))
}

/// Each of the `marks` begins with a particle's A and the number of its fluid, since only those of one fluid attract.
/// Returns the potential, in units of the support.
#[inline(never)]
pub fn cohere<R: Real>(neighbours: &Neighbours<R>, marks: &[R::Quad], forces: &mut [R::Quad]) -> f64 {
    let (rows, number, mut potential) = (&neighbours.rows[..], R::Quad::constant, 0.0);
    for row in 0..rows.len() - 1 {
        let (place, mark, mut sum) = (spread::<R>(rows[row]).0, spread::<R>(marks[row]).0, R::Quad::default());
        for four in neighbours.of(row) {
            let (offset, unlike) = (place - gather::<R>(rows, four).0, mark.y - gather::<R>(marks, four).0.y);
            let (q, strength) =
                (offset.length_squared().square_root(), mark.x * (number(1.0) - unlike * unlike).positive_part());
            let rest = (number(1.0) - q).positive_part();
            let repulsion = strength * (rest - number(2.0 / 3.0)) * rest * rest / q.larger(number(0.01));
            sum = sum + react::<R>(forces, four, offset * repulsion, strength * bond(q));
        }
        potential += sum.lanes()[3].to_f64();
        forces[row] = forces[row] + sum;
    }
    potential
}
