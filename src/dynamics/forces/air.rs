//! Moving air, which drags each point toward its own velocity u:
//!
//! ```text
//! F = m·c·(u − v)        c = drag·exp(−d²/reach²)
//! ```
//!
//! The air supplies the power F·u, of which F·(u − v) is dissipated.

use super::field::apply_field;
use super::{EnergyFlow, FieldExtent, ForceAccumulator, ForceProperties, ForceTargets, Stage};
use crate::base::math::lanes::{constant, exp_of_negative, vector};
use crate::base::math::{Real, Vec3};

/// The properties that every kind of moving air has.
pub const PROPERTIES: ForceProperties = ForceProperties {
    couples_points: false,
    is_conservative: false,
    supplies_energy: true,
    needs_charge: false,
    is_air: true,
};

/// What to compute from a field of moving air.
pub enum Query<'a, 'b, R> {
    /// The drag force on the points that the air acts on directly, and the powers that it dissipates and supplies.
    Drag(&'a mut ForceAccumulator<'b, R>),
    /// The air's velocity in m/s, faded with distance, at the points that sample it. It is added to these columns.
    Velocity(&'a mut [&'b mut [R]; 3]),
}

/// Answers a query about moving air. `velocity` gives the air's velocity u at an offset from the field's centre, and
/// `drag` is the rate c at that centre, in 1/s.
#[inline(always)]
pub fn evaluate<R: Real>(
    drag: f64,
    extent: FieldExtent,
    targets: &ForceTargets,
    stage: &Stage<R>,
    query: Query<R>,
    velocity: impl Fn(Vec3<R::Register>) -> Vec3<R::Register>,
) {
    let centre = vector::<R>(extent.centre);
    let falloff = extent.reach.map(|reach| constant::<R>(1.0 / (reach * reach)));
    let (runs, vectors, mut power) = match query {
        Query::Drag(accumulator) => (&targets.free, &mut accumulator.acceleration, Some(&mut accumulator.power)),
        Query::Velocity(velocities) => (&targets.air_samplers, velocities, None),
    };
    let is_drag = power.is_some();
    let full_strength = constant::<R>(if is_drag { drag } else { 1.0 });
    for slots in runs.iter().flat_map(|slots| stage.living(slots)) {
        let [dissipated, supplied] = apply_field(
            slots,
            stage,
            vectors,
            #[inline(always)]
            |points| {
                let offset = points.position - centre;
                let air = velocity(offset);
                let mut strength = full_strength;
                if let Some(falloff) = falloff {
                    strength = strength * exp_of_negative::<R>(offset.length_squared() * falloff);
                }
                if !is_drag {
                    return (air * strength, [constant::<R>(0.0); 2]);
                }
                let slip = air - points.velocity;
                let powers = [slip.length_squared() * strength * points.mass, slip.dot(air) * strength * points.mass];
                (slip * strength, powers)
            },
        );
        if let Some(power) = &mut power {
            power[EnergyFlow::Drag] += dissipated;
            power[EnergyFlow::Driving] += supplied;
        }
    }
}
