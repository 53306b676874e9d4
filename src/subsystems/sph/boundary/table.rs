//! The effect of a flat boundary on a particle, tabulated by distance from the ghost particles that would lie behind it.
//!
//! The ghost particles continue the starting lattice, so a fluid that starts against a boundary has its starting density there.
//! Their nearest layer is the fluid's mirror image, which comes closer as the fluid does, and that makes the boundary push as
//! hard as the fluid on the other side. Their velocity is the particle's own, extrapolated linearly through the boundary's
//! (Morris, Fox and Zhu, 1997).
//!
//! Lengths here are in units of the kernel's support.

use super::settings::SETTINGS;
use crate::subsystems::sph::Kernel;
use crate::subsystems::sph::lattice::{sum_over_lattice, sum_over_layer};

/// The number of intervals into which the table divides the boundary's range. It is `BOUNDARY_INTERVALS` in sph.wgsl.
const INTERVALS: usize = 96;

/// The viscous force of a boundary on a particle, for each unit of viscosity coefficient and of relative velocity.
#[derive(Clone, Copy, Default)]
pub struct Drag {
    /// The drag on motion along the boundary's normal.
    pub normal: f64,
    /// The drag on motion along the boundary's surface.
    pub tangential: f64,
}

impl Drag {
    #[inline(always)]
    pub(super) fn scale(&mut self, factor: f64) {
        self.normal *= factor;
        self.tangential *= factor;
    }
}

/// The effect of a flat boundary on a particle at one distance from it.
#[derive(Clone, Copy, Default)]
pub struct BoundarySample {
    /// The fraction of the particle's kernel that the boundary fills, which adds to the particle's relative density.
    pub volume_fraction: f64,
    /// The derivative of the volume fraction by the distance, in units of the support.
    pub volume_fraction_slope: f64,
    /// The drag for each unit of the physical viscosity's coefficient μ.
    pub viscous_drag: Drag,
    /// The drag for each unit of the artificial viscosity's coefficient Π.
    pub artificial_drag: Drag,
}

/// The effect of a flat boundary on a particle, as a function of their distance.
#[derive(Clone)]
pub struct BoundaryTable {
    /// The distance up to which a particle feels a boundary, in units of the support.
    pub range: f64,
    /// The samples at equal intervals from the distance 0 to `range`, and one more so that `range` itself can be interpolated.
    pub samples: Vec<BoundarySample>,
}

/// A ghost particle behind a flat boundary, as a particle of the fluid sees it. Lengths are in units of the support.
#[derive(Clone, Copy)]
struct Ghost {
    /// The ghost's distance behind the boundary.
    depth: f64,
    /// The ghost's offset from the particle, along the boundary's normal.
    height: f64,
    /// The square of the ghost's offset from the particle, along one axis of the boundary's surface.
    lateral_squared: f64,
    /// The ghost's distance from the particle.
    q: f64,
}

/// Sums a term over the ghost particles behind a flat boundary, for a particle at a distance from that boundary.
fn sum_over_ghosts(spacing: f64, distance: f64, term: &dyn Fn(Ghost) -> f64) -> f64 {
    let depths = (0..=(1.0 / spacing) as u32).map(|layer| (f64::from(layer) + 0.5) * spacing);
    let layer_sums = depths.map(|depth| {
        let height = distance + depth;
        sum_over_layer(spacing, height, &|q, lateral_squared| term(Ghost { depth, height, lateral_squared, q }))
    });
    layer_sums.sum()
}

impl BoundaryTable {
    /// Tabulates a flat boundary for a `spacing` in units of the support.
    pub fn new(kernel: Kernel, spacing: f64) -> Self {
        let lattice_sum = sum_over_lattice(spacing, &|q, _| kernel.value(q));
        let range = 1.0 - spacing / 2.0;
        let fixed_ghosts_slope = |distance: f64| {
            -sum_over_ghosts(spacing, distance, &|ghost| ghost.height * kernel.gradient_factor(ghost.q)) / lattice_sum
        };
        let mirror_slope = fixed_ghosts_slope(spacing / 2.0);
        let sample = |index: usize| {
            let distance = range * index as f64 / INTERVALS as f64;
            // The mirror's term doubles the slope at the fluid's first layer, and has faded to zero by the second.
            let from_first_layer = distance / spacing - 0.5;
            let beyond_first_layer = from_first_layer.max(0.0);
            let fade = (1.0 - beyond_first_layer).max(0.0);
            let drag = |is_artificial: bool| {
                let weight = |Ghost { depth, q, .. }: Ghost| {
                    let extrapolation = 1.0 + depth / distance.max(SETTINGS.min_extrapolation_distance * spacing);
                    kernel.gradient_factor(q) * extrapolation / if is_artificial { q * q } else { 1.0 }
                };
                Drag {
                    normal: sum_over_ghosts(spacing, distance, &|ghost| weight(ghost) * ghost.height * ghost.height),
                    tangential: sum_over_ghosts(spacing, distance, &|ghost| weight(ghost) * ghost.lateral_squared),
                }
            };
            BoundarySample {
                volume_fraction: sum_over_ghosts(spacing, distance, &|ghost| kernel.value(ghost.q)) / lattice_sum
                    + mirror_slope * spacing * from_first_layer * (fade * fade) * (fade * fade),
                volume_fraction_slope: fixed_ghosts_slope(distance)
                    + mirror_slope * fade * fade * fade * (1.0 - 5.0 * beyond_first_layer),
                viscous_drag: drag(false),
                artificial_drag: drag(true),
            }
        };
        Self { range, samples: (0..INTERVALS + 2).map(sample).collect() }
    }

    /// The effect of a boundary at a distance in units of the support. The volume fraction and its slope are interpolated
    /// linearly. The drags are taken from the nearest sample, since no energy has to match them.
    #[inline(always)]
    pub fn sample(&self, distance: f64) -> BoundarySample {
        let coordinate = (distance / self.range).clamp(0.0, 1.0) * INTERVALS as f64;
        let low = &self.samples[coordinate as usize];
        let high = &self.samples[coordinate as usize + 1];
        let fraction = coordinate - (coordinate as u32) as f64;
        BoundarySample {
            volume_fraction: low.volume_fraction + (high.volume_fraction - low.volume_fraction) * fraction,
            volume_fraction_slope: low.volume_fraction_slope
                + (high.volume_fraction_slope - low.volume_fraction_slope) * fraction,
            ..*if fraction < 0.5 { low } else { high }
        }
    }
}
