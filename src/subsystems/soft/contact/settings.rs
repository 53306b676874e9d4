//! The constants of the soft bodies' contact solver.

/// The tuning of the search for contacts, and of the response to them.
pub struct SoftContactSettings {
    /// The most triangles in a patch of a surface. The narrow phase compares two patches feature by feature, so its
    /// work on a pair grows as the square of this number.
    pub max_patch_faces: usize,
    /// The most edges in a patch of a strand.
    pub max_patch_edges: usize,

    /// The distance by which a point may deviate from its predicted path, as a fraction of the mesh's spacing. More
    /// slack gives more candidates, and less gives more searches.
    pub slack_per_spacing: f64,
    /// The factor on the slack of a search that covers one sub-step, in which only the response moves any point.
    pub single_substep_slack: f64,
    /// The share of the slack by which a point may deviate along one axis before the search is repeated. It is about
    /// 1/√3, since a point can deviate along all three.
    pub slack_per_axis: f64,

    /// The narrow phase's budget for each solver point, in closest-point queries. Only a surface that is crushed into a
    /// knot exhausts the budget. The remaining pairs then go unchecked, so that every step ends.
    pub budget_per_point: usize,
    /// The part of the narrow phase's budget that does not depend on the mesh's size, in closest-point queries.
    pub base_budget: usize,
    /// The closest-point queries that the broad phase allows for each pair of patches. It stops collecting pairs when
    /// they would fill the budget at this rate.
    pub queries_per_patch_pair: usize,
    /// The number of overlap tests between k-DOPs that count as one closest-point query.
    pub overlap_tests_per_query: usize,

    /// The least cosine between a patch's mean normal and each of its faces' normals, for the patch to count as flat.
    /// The normal cone then has a half angle of about 50°.
    pub normal_cone_cosine: f32,
    /// The least dot product of two mean normals, for neighbouring regions of one sheet to count as facing the same
    /// way. It is the cosine of about 45°. Such regions are not tested against each other.
    pub aligned_cosine: f32,
    /// The distance at rest within which two features of one sheet are neighbours, in lengths of its longest edge.
    pub neighbour_distance: f32,
    /// The least length by which the sum of a patch's unit normals is divided, since the normals of a fold can cancel.
    pub min_normal_sum: f32,

    /// The gap within which a sphere counts as resting on an obstacle, as a fraction of its radius. The sphere must
    /// also approach by less than this gap in one step.
    pub resting_gap: f64,
    /// The least distance between two features from which a search takes their normal, as the square of a fraction of
    /// their thickness. At a smaller distance the direction may be only rounding error.
    pub min_squared_distance_for_normal: f64,
    /// The least distance between two features from which the response updates their normal, as a fraction of their
    /// thickness. At a smaller distance the previous normal is kept.
    pub min_distance_for_normal: f64,
    /// The squared sine of a triangle's first angle, below which the triangle is degenerate and has no interior.
    pub degenerate_sine_squared: f64,
    /// The squared sine of the angle between two edges, below which they count as parallel.
    pub parallel_sine_squared: f64,
    /// The least length or squared length that is divided by. A collapsed edge or triangle then gives no 0/0.
    pub min_divisor: f64,

    /// The most passes over the candidates in one interval. Separating two features can push one of them into a third,
    /// so one pass is not always enough.
    pub max_passes: usize,
    /// The penetration that calls for another pass, as a fraction of the contact's thickness.
    pub deep_penetration: f64,
    /// The least sum of squared barycentric weights over a contact's free points, for the contact to be resolved. Right
    /// beside a pin, the slightest overlap would take a huge move of the points that are free.
    pub min_free_weight: f64,
    /// The cap on the impact speed that restitution acts on, as a multiple of the present speed of approach. Other
    /// contacts may already have removed most of the speed that the interval began with.
    pub max_impact_speed_ratio: f64,
}

pub const SETTINGS: SoftContactSettings = SoftContactSettings {
    max_patch_faces: 20,
    max_patch_edges: 8,

    slack_per_spacing: 0.15,
    single_substep_slack: 0.25,
    slack_per_axis: 0.6,

    budget_per_point: 600,
    base_budget: 200_000,
    queries_per_patch_pair: 32,
    overlap_tests_per_query: 8,

    normal_cone_cosine: 0.63,
    aligned_cosine: 0.7,
    neighbour_distance: 2.0,
    min_normal_sum: 1e-6,

    resting_gap: 0.01,
    min_squared_distance_for_normal: 1e-8,
    min_distance_for_normal: 1e-4,
    degenerate_sine_squared: 1e-12,
    parallel_sine_squared: 1e-10,
    min_divisor: 1e-300,

    max_passes: 8,
    deep_penetration: 0.4,
    min_free_weight: 0.01,
    max_impact_speed_ratio: 1.25,
};
