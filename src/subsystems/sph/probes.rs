//! The numbers that probes read from a fluid.

use super::FluidDomain;
use super::groups::fluid::{Probe, Reading};
use super::model::FluidModel;
use crate::base::math::{Number, Real, Vec3};
use crate::pipeline::state::State;

/// A front probe ignores the furthest one in this many particles, as spray.
const PARTICLES_PER_SPRAY: usize = 500;

impl Reading {
    /// The SI unit of the reading, which is empty for a ratio.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Front | Self::Level => "m",
            Self::Pressure => "Pa",
            Self::Compression => "",
        }
    }
}

/// The weighted mean Σ weight·value / Σ weight of some pairs of a weight and a value, or 0 if no sample has weight.
fn weighted_mean(samples: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (weights, sum) =
        samples.fold((0.0, 0.0), |(weights, sum), (weight, value)| (weights + weight, sum + weight * value));
    if weights > 0.0 { sum / weights } else { 0.0 }
}

/// The value of one of a fluid's probes, in the unit of what it reads.
pub fn read<R: Real>(probe: &Probe, fluid: &FluidModel, domain: &FluidDomain, gravity: Vec3, state: &State<R>) -> f64 {
    let points = &state.points;
    let densities = state.densities();
    let slots = points.living(fluid.slots.clone()).flatten();
    let particles = slots.map(|slot| (points.position.get(slot).cast() - probe.position, densities[slot].to_f64()));
    let direction_or = |default: Vec3| probe.direction.and_then(Vec3::direction).unwrap_or(default);
    match probe.reads {
        Reading::Front => {
            let forward = direction_or(Vec3::X);
            let mut order: Vec<_> = particles.map(|(offset, _)| (-offset.dot(forward), 0)).collect();
            crate::base::math::sort(&mut order);
            order.get(order.len() / PARTICLES_PER_SPRAY).map_or(0.0, |(behind, _)| domain.spacing / 2.0 - behind)
        }
        // The level is twice the column's mean height, which moves smoothly where the height of its top particle would jump.
        Reading::Level => {
            let up = direction_or((-gravity).direction().unwrap_or(Vec3::Y));
            let weight = |offset: Vec3| {
                domain.kernel.value(offset.cross(up).length() / domain.support) * f64::from(offset.dot(up) > 0.0)
            };
            2.0 * weighted_mean(particles.map(|(offset, _)| (weight(offset), offset.dot(up))))
        }
        Reading::Pressure => weighted_mean(particles.map(|(offset, density)| {
            (domain.kernel.value(offset.length() / domain.support), fluid.equation_of_state.pressure(density))
        })),
        Reading::Compression => weighted_mean(
            particles.map(|(_, density)| (1.0, (density / fluid.equation_of_state.rest_density - 1.0).positive_part())),
        ),
    }
}
