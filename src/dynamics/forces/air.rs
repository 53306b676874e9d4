//! Moving air, which drags each point toward its own velocity u:
//!
//! ```text
//! F = m·c·(u − v)        c = drag·exp(−d²/reach²)
//! ```
//!
//! The air supplies the power F·u, of which F·(u − v) is dissipated.

use super::sweep::sweep;
use super::{Flow, Kind, Nature, Reach, Response, Site, Stage, Twin};
use crate::base::math::lanes::{constant, decay, vector};
use crate::base::math::{Real, Vec3};

pub const NATURE: Nature =
    Nature { couples: false, is_conservative: false, drives: true, needs_charge: false, is_air: true };

pub fn twin(kind: Kind, drag: f64, site: Site) -> Twin {
    Twin {
        drag,
        falloff: site.reach.map_or(0.0, |reach| 1.0 / (reach * reach)),
        ..Twin::new(kind, site.centre, [0.0; 2])
    }
}

/// `velocity` gives u at an offset from the site's centre.
#[inline(always)]
pub fn blow<R: Real>(
    (drag, site): (f64, Site),
    reach: &Reach,
    stage: &Stage<R>,
    response: &mut Response<R>,
    velocity: impl Fn(Vec3<R::Register>) -> Vec3<R::Register>,
) {
    let centre = vector::<R>(site.centre);
    let falloff = site.reach.map(|reach| constant::<R>(1.0 / (reach * reach)));
    let (asks_for_air, none) = (stage.asks_for_air, constant::<R>(0.0));
    let drag = constant::<R>(if asks_for_air { 1.0 } else { drag });
    for slots in if asks_for_air { &reach.sails } else { &reach.free }.iter().flat_map(|slots| stage.living(slots)) {
        let [dissipated, supplied] = sweep(
            slots,
            stage,
            response,
            #[inline(always)]
            |points| {
                let offset = points.position - centre;
                let (air, mut grip) = (velocity(offset), drag);
                if let Some(falloff) = falloff {
                    grip = grip * decay::<R>(offset.length_squared() * falloff);
                }
                if asks_for_air {
                    return (air * grip, [none; 2]);
                }
                let slip = air - points.velocity;
                (slip * grip, [slip.length_squared() * grip * points.mass, slip.dot(air) * grip * points.mass])
            },
        );
        response.power[Flow::Drag] += dissipated;
        response.power[Flow::Driving] += supplied;
    }
}
