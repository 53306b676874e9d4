//! Particles against obstacles and spheres.
//!
//! A wall adds to a particle's density as the [shore](super::shore) says, and the force is the gradient of the energy that
//! that stores. A drop has no pressure, so a cushion keeps it off instead. What gets through both is an ordinary contact.

use super::barriers::{Barrier, Barriers, Surroundings};
use super::shore::Effect;
use super::{FluidDomain, Liquid};
use crate::base::math::{Number, Vec3};
use crate::collision::shapes::Nearest;

/// Where the cushion begins, in spacings. Its frequency is the speed of sound over 1.5 spacings.
const CUSHION: f64 = 0.42;
const FIRMNESS: f64 = 1.0 / (1.5 * 1.5);

/// A particle near a barrier.
#[derive(Clone, Copy)]
pub struct Touch {
    pub row: u32,
    pub barrier: Barrier,
    pub lie: Nearest,
    /// How much it counts, where others hide it.
    exposure: f64,
    effect: Effect,
}

impl Touch {
    #[inline(always)]
    pub fn share(&self) -> f64 {
        self.exposure * self.effect.share
    }

    /// That of the share, for each support of distance.
    #[inline(always)]
    pub fn slope(&self) -> f64 {
        self.exposure * self.effect.slope
    }
}

/// What it does to the particle.
pub struct Answer {
    pub force: Vec3,
    pub heat: f64,
}

impl FluidDomain {
    /// Lists the particle's touches, among the barriers that were found near it. Returns the share of its density that they
    /// stand for.
    #[inline(never)]
    pub(super) fn touch(
        &self,
        row: u32,
        place: Vec3,
        around: Surroundings,
        barriers: &Barriers,
        touches: &mut Vec<Touch>,
    ) -> f64 {
        let (first, per_metre) = (touches.len(), 1.0 / self.support);
        for &barrier in &barriers.near {
            let lie = barriers.nearest(around, barrier, place);
            if lie.distance * per_metre < self.shore.reach {
                let mut effect = self.shore.at(lie.distance * per_metre);
                if let Barrier::Sphere(sphere) = barrier {
                    // A sphere fills less of the kernel than a flat wall does.
                    let radius = barriers.spheres[sphere as usize].ball.radius;
                    let inverse = 1.0 / (radius + lie.distance.positive_part());
                    let fraction = (radius - 0.37 * self.spacing).positive_part() * inverse;
                    effect.slope = (effect.slope - effect.share * inverse * self.support) * fraction;
                    effect.share *= fraction;
                    effect.drag.iter_mut().chain(&mut effect.artificial_drag).for_each(|drag| *drag *= fraction);
                }
                touches.push(Touch { row, barrier, lie, exposure: 1.0, effect });
            }
        }
        match touches.len() - first {
            0 => 0.0,
            1 => touches[first].effect.share,
            _ => combine(touches, first, self.spacing),
        }
    }

    /// How far into the cushion it is.
    #[inline(always)]
    fn dent(&self, touch: &Touch) -> f64 {
        (CUSHION - touch.lie.distance.positive_part() / self.spacing).positive_part()
    }

    pub(super) fn cushion_energy(&self, touch: &Touch, liquid: &Liquid) -> f64 {
        0.5 * touch.exposure * liquid.mass * liquid.signal * FIRMNESS * self.dent(touch) * self.dent(touch)
    }

    /// `load` is how fast the particle's energy grows with the share, and `slip` is its velocity against the barrier's.
    #[inline(always)]
    pub(super) fn answer(&self, touch: &Touch, liquid: &Liquid, load: f64, slip: Vec3, grips: bool) -> Answer {
        let (Touch { lie: Nearest { normal, .. }, effect, exposure, .. }, viscosity) = (*touch, liquid.pair_viscosity);
        let cushion = liquid.mass * liquid.signal * FIRMNESS * self.dent(touch) / self.spacing;
        let approach = normal * slip.dot(normal);
        let along =
            |way: usize| (viscosity * effect.drag[way] + self.artificial * effect.artificial_drag[way]) * exposure;
        let drag = approach * along(0) + (slip - approach) * if grips { along(1) } else { 0.0 };
        Answer {
            force: normal * (exposure * (cushion - load * effect.slope / self.support)) - drag,
            heat: drag.dot(slip),
        }
    }
}

/// For a particle that is near several. Of each, the nearer ones hide what does not stand out from their planes, such as
/// the next triangle of a flat mesh. Each then fills its share of what the others leave, which is right in a square corner.
fn combine(touches: &mut Vec<Touch>, first: usize, spacing: f64) -> f64 {
    const MOST: usize = 4;
    let (mut kept, mut open) = (first, 1.0);
    while kept < touches.len() && kept < first + MOST {
        let mut nearest = kept;
        for other in kept + 1..touches.len() {
            nearest = if touches[other].lie.distance < touches[nearest].lie.distance { other } else { nearest };
        }
        touches.swap(kept, nearest);
        let lie = touches[kept].lie;
        (kept, open) = (kept + 1, open * (1.0 - touches[kept].share()));
        for other in (kept..touches.len()).rev() {
            let own = &mut touches[other];
            let overlap = own.lie.distance.larger(1e-3 * spacing) * own.lie.normal.dot(lie.normal);
            own.exposure *= (1.0 - overlap / lie.distance.larger(1e-3 * spacing)).clamp(0.0, 1.0);
            if own.exposure < 1e-3 {
                touches.swap_remove(other);
            }
        }
    }
    touches.truncate(kept);
    for touch in &mut touches[first..] {
        touch.effect.slope *= open / (1.0 - touch.share());
    }
    1.0 - open
}
