//! How many steps a second a fluid needs.

use super::state::FluidState;
use super::{FluidDomain, Solving};
use crate::base::math::{Number, Real};
use crate::dynamics::points::Points;

/// With implicit pressure, the sub-steps in the time that a spacing takes: at the fastest particle's speed, and at that of a fall
/// through the depth. The solver freezes the pairs, and at half of the second still water under pressure begins to boil.
const FLOWING: f64 = 1.25;
const FALLING: f64 = 1.5;

impl FluidDomain {
    /// By the Courant, viscous and force conditions. `spheres` are the slots of those that it can move.
    pub fn pace<R: Real>(&self, points: &Points<R>, state: &FluidState, spheres: impl Iterator<Item = usize>) -> f64 {
        let mut fastest = R::ZERO;
        for slots in self.liquids.iter().flat_map(|liquid| points.living(liquid.slots.clone())) {
            fastest = points.velocity.iter(slots).fold(fastest, |most, own| most.larger(own.length_squared()));
        }
        let (mut pace, [sound, viscous, heaviest]) =
            self.pace_at(fastest.to_f64().sqrt(), state.largest_relative_density, state.largest_acceleration);
        if self.solving == Solving::Implicit {
            pace = pace.max(FALLING * self.fall_through_depth(points, state) / self.spacing);
        }
        // A light sphere rings on the particles around it, and is damped by them, faster than any one of those.
        for sphere in spheres.map(|slot| points.get(slot)) {
            let across = sphere.radius / self.spacing + 0.5;
            let outweighed = 4.2 * across * across * heaviest / sphere.mass;
            let speed = sphere.velocity.length() / self.spacing;
            pace = pace.max(0.7 * sound / self.spacing * outweighed.sqrt() + viscous * outweighed + speed);
        }
        pace
    }

    /// The speed of that fall. Whatever presses a liquid, its mean pressure is that of some depth.
    fn fall_through_depth<R: Real>(&self, points: &Points<R>, state: &FluidState) -> f64 {
        let speeds = self.liquids.iter().map(|liquid| {
            let own = points.living(liquid.slots.clone()).flat_map(|slots| &state.pressure[slots]);
            let (sum, count) = own.fold((0.0_f64, 0.0), |(sum, count), own| (sum + own, count + 1.0));
            (4.0 * (sum.positive_part() / (f64::max(count, 1.0) * self.per_load() * liquid.mass))).sqrt()
        });
        speeds.fold(0.0, f64::max)
    }

    /// The pace without spheres, from its particles' largest speed, fullness and acceleration. With it come the speed of sound,
    /// the rate of viscosity and the largest mass.
    pub fn pace_at(&self, speed: f64, squeeze: f64, acceleration: f64) -> (f64, [f64; 3]) {
        let (h, mut sound, mut viscous, mut heaviest) = (self.support / 2.0, 0.0_f64, 0.0_f64, 0.0_f64);
        for liquid in &self.liquids {
            sound = sound.max(match self.solving {
                Solving::Explicit => liquid.pressure.sound_speed(squeeze * liquid.density),
                Solving::Implicit => liquid.signal.sqrt(),
            });
            // The rate at which viscosity damps the finest ripple, or a particle beside a wall.
            viscous = viscous.max(
                (self.artificial * self.full_slopes[0] + liquid.pair_viscosity * self.full_slopes[1]) / liquid.mass,
            );
            heaviest = heaviest.max(liquid.mass);
        }
        let pace = match self.solving {
            Solving::Explicit => {
                let lightest = self.liquids.iter().fold(heaviest, |least, liquid| least.min(liquid.mass));
                let courant = (sound + speed) / (self.kernel.courant() * h.min(1.5 * self.spacing));
                (courant * (heaviest / lightest).sqrt().sqrt() + viscous).max(4.0 * (acceleration / h).sqrt())
            }
            Solving::Implicit => ((FALLING * sound).max(FLOWING * speed) / self.spacing).max(viscous),
        };
        (pace, [sound, viscous, heaviest])
    }
}
