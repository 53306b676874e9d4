//! The motion of points across the switches of typed forces, such as the edge of a square well.
//!
//! Each switch keeps its [branch](super::branches) through a step, so the integrator sees a smooth force. A switch's argument
//! u has two **guards**, which are its distances from the two ends of that branch. Where one crosses zero, the branch changes.
//!
//! | Module | Job |
//! |---|---|
//! | [`point`] | evaluates the switches and the switched forces of one point |
//! | [`search`] | finds the first instant at which a guard crosses zero on a given path |
//! | [`crossing`] | changes the branches there: the point passes, is refracted, is reflected, or starts to slide |
//! | [`sliding`] | the force that holds a sliding point on its switch |

pub mod crossing;
pub mod point;
pub mod search;
pub mod sliding;

/// The tuning of the motion across switches.
struct SwitchSettings {
    /// A guard's tolerance, in units of the precision's epsilon times the size of what the guard is computed from.
    roundings: f64,
    /// The distance from a switch at which each of its sides is evaluated, in units of its guard's tolerance.
    side_offset: f64,
    /// The multiple of its tolerance beyond which a guard has not passed through zero, but has jumped over it.
    discontinuity: f64,
    /// The ratio of a switch's speed to a point's from which the switch's sides are taken at two times, and not at two places.
    /// The gradient of such a switch may vanish, as that of `r * t` does at the start.
    overtaking: f64,
    /// The factor between the two distances from a switch at which a force is compared, to tell whether it is unbounded there.
    singularity_reach: f64,
    /// The distance from a surface at which a slide along it ends, as a fraction of the pressing acceleration times the
    /// step squared. It is above the drift that a method of second order has along a curved surface in one step.
    position_band: f64,
    /// The [`Self::position_band`] under an adaptive method.
    adaptive_position_band: f64,
    /// The fraction of a free point's response below which a constrained point cannot move across a switch at all.
    least_mobility: f64,
    /// The most bands per step at which a point that leaves its band into a wall has only drifted, and slides on.
    drift_rate: f64,
    /// The like of [`Self::position_band`] for a switch of the velocity, as a fraction of the acceleration times the step.
    /// Such a switch is usually linear and has no drift, so the instant of breaking away can be found more closely.
    velocity_band: f64,
    /// The fraction of a guard's change by which the trapezoidal rule may miss it, for the guard to count as monotonic.
    monotonic_defect: f64,
    /// The most times that a search halves an interval in which a guard may cross zero and come back.
    max_halvings: usize,
    /// The most instants that one search examines for that.
    max_samples: usize,
}

const SETTINGS: SwitchSettings = SwitchSettings {
    roundings: 8.0,
    side_offset: 4.0,
    discontinuity: 1e6,
    overtaking: 1000.0,
    singularity_reach: 1000.0,
    position_band: 0.02,
    adaptive_position_band: 1e-6,
    least_mobility: 1e-12,
    drift_rate: 10.0,
    velocity_band: 1e-9,
    monotonic_defect: 0.25,
    max_halvings: 30,
    max_samples: 200,
};
