//! What a flat wall does to a particle at each distance, worked out once from the fluid that would lie behind it.
//!
//! That fluid is the starting lattice, carried on. So water that starts against a wall has its rest density there. The
//! nearest layer is the particles' mirror image, which comes closer as they do, and that makes the wall push as hard as
//! the fluid on the other side. Its velocity is the particle's own, continued in a straight line through the wall's
//! (Morris, Fox and Zhu, 1997).

use super::Kernel;

const KNOTS: usize = 96;

#[derive(Clone, Copy, Default)]
pub struct Effect {
    /// The share of the density that the wall stands for, and its slope for each support of distance.
    pub share: f64,
    pub slope: f64,
    /// The viscous force for each unit of velocity, toward the wall and along it: for each unit of μ, and of Π.
    pub drag: [f64; 2],
    pub artificial_drag: [f64; 2],
}

#[derive(Clone)]
pub struct Shore {
    /// How far it is felt, in units of the support.
    pub reach: f64,
    pub knots: Vec<Effect>,
}

/// Σ `term` over a square layer of points at a height. It is given q, and the square of the offset along x.
pub fn layer(spacing: f64, height: f64, term: &dyn Fn(f64, f64) -> f64) -> f64 {
    let most = (1.0 / spacing) as i32;
    let squares = || (-most..=most).map(|step| f64::from(step * step) * spacing * spacing);
    squares().flat_map(|xx| squares().map(move |yy| term((xx + yy + height * height).sqrt(), xx))).sum()
}

/// The same over a whole lattice, about one of its points. It is given q, and x²·y².
pub fn lattice(spacing: f64, term: &dyn Fn(f64, f64) -> f64) -> f64 {
    let most = (1.0 / spacing) as i32;
    (-most..=most).map(|step| f64::from(step) * spacing).map(|y| layer(spacing, y, &|q, xx| term(q, xx * y * y))).sum()
}

impl Shore {
    /// `spacing` is in units of the support.
    pub fn new(kernel: Kernel, spacing: f64) -> Self {
        let (whole, reach) = (lattice(spacing, &|q, _| kernel.value(q)), 1.0 - spacing / 2.0);
        // Each term is given the layer's depth behind the wall, its height from the particle, and then as above.
        let behind = |distance: f64, term: &dyn Fn(f64, f64, f64, f64) -> f64| {
            let depths = (0..=(1.0 / spacing) as u32).map(|step| (f64::from(step) + 0.5) * spacing);
            depths
                .map(|depth| layer(spacing, distance + depth, &|q, xx| term(depth, distance + depth, q, xx)))
                .sum::<f64>()
        };
        let rigid_slope = |distance: f64| -behind(distance, &|_, height, q, _| height * kernel.slope(q)) / whole;
        let mirrored = rigid_slope(spacing / 2.0);
        let knot = |knot: usize| {
            let distance = reach * knot as f64 / KNOTS as f64;
            // The mirror's part doubles the slope at the first layer, and has died away by the second.
            let off = distance / spacing - 0.5;
            let (beyond, fade) = (off.max(0.0), (1.0 - off.max(0.0)).max(0.0));
            let drag = |is_artificial: bool| {
                let lever = |depth: f64| 1.0 + depth / distance.max(0.3 * spacing);
                let weight =
                    |depth: f64, q: f64| kernel.slope(q) * lever(depth) / if is_artificial { q * q } else { 1.0 };
                [
                    behind(distance, &|depth, height, q, _| weight(depth, q) * height * height),
                    behind(distance, &|depth, _, q, xx| weight(depth, q) * xx),
                ]
            };
            Effect {
                share: behind(distance, &|_, _, q, _| kernel.value(q)) / whole
                    + mirrored * spacing * off * (fade * fade) * (fade * fade),
                slope: rigid_slope(distance) + mirrored * fade * fade * fade * (1.0 - 5.0 * beyond),
                drag: drag(false),
                artificial_drag: drag(true),
            }
        };
        Self { reach, knots: (0..KNOTS + 2).map(knot).collect() }
    }

    #[inline(always)]
    pub fn at(&self, distance: f64) -> Effect {
        let place = (distance / self.reach).clamp(0.0, 1.0) * KNOTS as f64;
        let (low, high, along) =
            (&self.knots[place as usize], &self.knots[place as usize + 1], place - (place as u32) as f64);
        // The drags need no such care, since no energy has to match them.
        Effect {
            share: low.share + (high.share - low.share) * along,
            slope: low.slope + (high.slope - low.slope) * along,
            ..*if along < 0.5 { low } else { high }
        }
    }
}
