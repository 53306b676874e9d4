//! The points of one part during a step of XPBD, as its constraints see them.

use crate::base::math::{Quat, Real, Vec3};
use crate::dynamics::forces::EnergyFlows;

/// A sphere that constraints can turn.
pub struct Rotor {
    pub orientation: Quat,
    /// The angular velocity ω in the world's frame, in rad/s.
    pub angular_velocity: Vec3,
    /// The inverse moment of inertia 1/I, in 1/(kg·m²).
    pub inverse_inertia: f64,
}

/// The working state of XPBD. Each list has an entry for each row of the part, and a vector is one SIMD register.
///
/// Positions are kept as displacements from the start of the step, so that f32 can resolve the small moves of a sub-step.
#[derive(Default)]
pub struct XpbdState<R: Real> {
    /// Each point's position at the start of the step, in m.
    pub start: Vec<R::Quad>,
    /// Each point's displacement since the start of the step, in m.
    pub displacement: Vec<R::Quad>,
    /// Each point's displacement at the start of the present sub-step, in m.
    pub previous_displacement: Vec<R::Quad>,
    /// Each point's velocity, in m/s.
    pub velocity: Vec<R::Quad>,
    /// Each point's inverse mass w in 1/kg, which is 0 for a pinned point.
    pub inverse_mass: Vec<R>,
    /// The part's rotors, in order.
    pub rotors: Vec<Rotor>,
    /// The energy that has flowed in this step, in J.
    pub flows: EnergyFlows,
    /// Whether any contact has acted in this step.
    pub has_touched: bool,
}
