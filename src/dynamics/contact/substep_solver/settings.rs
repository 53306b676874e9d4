//! The tuning of the sub-stepped solver, and the number of sub-steps that follows from it.

/// The tuning of the sub-stepped solver.
pub struct SubstepSettings {
    /// The overlap that the most loaded contact may give way by, as a fraction of its contact distance. It sets the number
    /// of sub-steps.
    max_compression: f64,
    /// The number of contact updates in a step that are cheap enough to spend, whether or not the load needs them.
    cheap_updates: usize,
    /// The range within which `cheap_updates` sets the fewest sub-steps.
    min_substeps: [usize; 2],
    /// The number of contact updates in a step beyond which no sub-steps are added, which bounds the cost of a large pile.
    max_updates: usize,
    /// The range within which `max_updates` sets the most sub-steps.
    max_substeps: [usize; 2],
    /// The rate, per sub-step, at which a contact's normal force is drawn toward its running mean. It damps a deep pile.
    relaxation_rate: f64,
    /// The rate, per sub-step, at which the running mean follows a contact's normal force.
    mean_rate: f64,
    /// The weight of the running mean in the estimate of the force that a contact must bear in the next step.
    pub mean_weight: f32,
    /// The weight of the latest normal force in the estimate of the force that a contact must bear in the next step.
    pub latest_weight: f32,
    /// The overlap that is left alone, as a fraction of the contact distance, so that a pile can be still.
    pub slop: f64,
    /// The number of passes that push overlaps apart after the last sub-step.
    pub position_passes: usize,
    /// The distance between two centres below which they coincide and have no normal, as a fraction of the contact distance.
    pub coincident_distance: f64,
    /// The square of `coincident_distance`.
    pub coincident_distance_squared: f64,
    /// The least distance from a point to the fixed point that stands for a collider, in m. Its square is within f32's range.
    pub least_distance: f64,
    /// The square of the fraction of its limit from which on an impulse of friction counts as sliding. It allows for rounding.
    pub sliding_fraction_squared: f64,
    /// The most bodies that the leaves of the tree of regions have on average, so that one leaf fits the processor's cache.
    pub bodies_per_leaf: usize,
    /// The most batches that go through the stages of one pass together, which keeps their scratch small.
    pub batches_per_run: usize,
}

pub const SETTINGS: SubstepSettings = SubstepSettings {
    max_compression: 0.011,
    cheap_updates: 8000,
    min_substeps: [4, 32],
    max_updates: 2_000_000,
    max_substeps: [12, 64],
    relaxation_rate: 0.03,
    mean_rate: 0.012,
    mean_weight: 0.4,
    latest_weight: 0.6,
    slop: 0.004,
    position_passes: 2,
    coincident_distance: 1e-6,
    coincident_distance_squared: 1e-12,
    least_distance: 1e-18,
    sliding_fraction_squared: 0.999,
    bodies_per_leaf: 600,
    batches_per_run: 24,
};

/// The division of one step into sub-steps.
#[derive(Clone, Copy)]
pub struct Substeps {
    pub count: usize,
    /// The length h of one sub-step, in s.
    pub h: f64,
    /// The fraction of the way by which a cached normal force moves toward its running mean in this step.
    pub relaxation: f32,
    /// The fraction of the way by which the running mean moves toward the cached normal force in this step.
    pub mean_update: f32,
}

impl Substeps {
    /// Chooses the sub-steps for a step of `dt` seconds, from the largest relative load in the contact cache (1/s²).
    ///
    /// With one pass in each sub-step, a contact gives way as a spring of stiffness m/h² would, so its relative compression
    /// is its relative load times h². There are enough sub-steps to keep that small, and more where they are cheap.
    ///
    /// Such springs would ring in a deep pile. So each normal force is drawn toward its own running mean, as in Zener's
    /// standard linear solid. That damps the slow oscillations, and does nothing to a steady force.
    pub fn new(dt: f64, max_relative_load: f32, contact_count: usize) -> Self {
        let needed = (dt * (f64::from(max_relative_load) / SETTINGS.max_compression).sqrt()).ceil() as usize;
        let affordable = |updates: usize, [low, high]: [usize; 2]| (updates / contact_count).clamp(low, high);
        let count = needed.clamp(
            affordable(SETTINGS.cheap_updates, SETTINGS.min_substeps),
            affordable(SETTINGS.max_updates, SETTINGS.max_substeps),
        );
        let fraction = |rate: f64| (rate * count as f64 / (1.0 + rate * count as f64)) as f32;
        Self {
            count,
            h: dt / count as f64,
            relaxation: fraction(SETTINGS.relaxation_rate),
            mean_update: fraction(SETTINGS.mean_rate),
        }
    }
}
