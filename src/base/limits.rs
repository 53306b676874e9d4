//! The limits on what a scene may ask for. A file is measured before it is parsed, and a count before it is acted on.

/// Bytes in a scene file.
pub const FILE_BYTES: usize = 16 << 20;
/// Levels of nested lists, records or brackets.
pub const NESTING: usize = 32;
/// Characters in a title, an id, a formula or any other text.
pub const TEXT_LENGTH: usize = 10_000;
/// The size of any number; a positive quantity must also be above its reciprocal. Products of a few stay finite.
pub const MAGNITUDE: f64 = 1e50;
/// Points in a scene, groups included.
pub const POINTS: usize = 4_200_000;
/// Spheres among them.
pub const SPHERES: usize = 200_000;
/// Points of ropes, strands, cloth, cubes and solids among them.
pub const DEFORMABLE_POINTS: usize = 100_000;
/// Rods, whose equations are solved all together.
pub const RODS: usize = 400;
/// Sub-steps in a step of XPBD.
pub const SUBSTEPS: usize = 2_000;
/// The sub-steps that any fluid may take, however large.
pub const FLUID_SUBSTEPS: usize = 100;
/// Items in `bodies`, `springs` or any other list.
pub const LIST_ITEMS: usize = 100_000;
/// Items in `groups` or `forces`.
pub const GROUPS_OR_FORCES: usize = 256;
/// Planes, each of which is tried against every sphere. A container has six.
pub const PLANES: usize = 256;
/// Pairs that are near enough to touch within one step.
pub const NEAR_PAIRS: usize = 4_000_000;
/// Points whose gravitation is summed directly. One step of more would hold up a page for seconds.
pub const DIRECT_GRAVITATION: usize = 50_000;
/// Steps in one run of the command, or in a replay. More would take days, and are surely a slip.
pub const STEPS: u64 = 1_000_000_000_000;
/// Characters in a link.
pub const LINK_LENGTH: usize = 500_000;
/// Bytes that a link's scene or replay unpacks to.
pub const UNPACKED_BYTES: usize = 4 << 20;
/// Values that a link sets.
pub const LINK_CHANGES: usize = 256;
/// The work of a replay's commands: their number times the size of the scene, which each change compiles again.
pub const REPLAY_WORK: usize = 50_000_000;
/// Characters in a formula that may run on any number of points.
pub const SHORT_FORMULA: usize = 500;
/// The characters past [`SHORT_FORMULA`] in all the formulas that run on points, times the scene's points.
pub const FORMULA_WORK: usize = 20_000_000;
/// Characters in all the steps of a typed integrator. Each force evaluation keeps its own copy of what it needs of them.
pub const TYPED_LENGTH: usize = 32_000;
/// Steps in a typed integrator, and the force evaluations among them.
pub const TYPED_STEPS: usize = 64;
pub const TYPED_EVALUATIONS: usize = 32;
/// Measurements in a scene.
pub const MEASUREMENTS: usize = 16;
/// Runs beside a scene's own, in a comparison.
pub const COMPARED_RUNS: usize = 7;
/// Triangles in all of a scene's meshes. A shape that several use counts once.
pub const TRIANGLES: usize = 200_000;
/// Triangles or vertices in all the copies of such shapes, each of which is placed, drawn and collided with by itself.
pub const COPIED_TRIANGLES: usize = 1_000_000;
/// Points in one of a plot's sets of data.
pub const DATASET_POINTS: usize = 100_000;
/// Points in all of a scene's sets of data.
pub const DATA_POINTS: usize = 400_000;
/// Corners of a face in an OBJ file. Dividing it takes the square of their number.
pub const CORNERS: usize = 1_000;

/// The sub-steps that one step of a fluid may have. More would hold up a page for seconds.
pub fn fluid_substeps(particles: usize) -> usize {
    (5_000_000 / (particles + 50)).max(FLUID_SUBSTEPS)
}
