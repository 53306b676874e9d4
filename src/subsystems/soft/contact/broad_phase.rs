//! The broad phase: finds the pairs of patches whose k-DOPs overlap, through a grid of their bounding spheres.

use super::SETTINGS;
use super::collision_mesh::CollisionMesh;
use super::kdop::Kdop;
use crate::collision::broad_phase::Grid;

/// The working memory of the broad phase.
#[derive(Default)]
pub struct BroadPhase {
    grid: Grid,
    pairs: Vec<[u32; 2]>,
}

impl BroadPhase {
    /// The pairs of patches that may touch, by index. A patch that may touch itself is paired with itself. `bounds` has
    /// each patch's k-DOP, and `budget` is the number of closest-point queries that the narrow phase may make.
    pub fn find_pairs(&mut self, mesh: &CollisionMesh, bounds: &[Kdop], budget: usize) -> &[[u32; 2]] {
        let Self { grid, pairs } = self;
        // Strands pass through each other, so their patches stay out of the grid and only query it.
        let is_in_grid = |patch: u32| !mesh.patches[patch as usize].is_strand();
        let balls = (0..).zip(bounds.iter().map(Kdop::bounding_ball)).filter(|(_, ball)| ball.radius.is_finite());
        grid.fill(balls.clone().filter(|&(patch, _)| is_in_grid(patch)));

        pairs.clear();
        // Keeps a pair that may touch, and returns whether the budget has room for more.
        let mut consider = |first: u32, second: u32| {
            if may_touch(mesh, bounds, first as usize, second as usize) {
                pairs.push([first, second]);
            }
            pairs.len() < budget / SETTINGS.queries_per_patch_pair
        };
        grid.pairs((0, 1), &mut consider);
        for (patch, ball) in balls {
            if is_in_grid(patch) {
                consider(patch, patch);
            } else {
                grid.touching(ball, |other| _ = consider(patch, other));
            }
        }
        pairs
    }
}

/// Whether two patches need the narrow phase: their colliders can collide, their k-DOPs overlap, and they do not form
/// one flat region of a sheet.
#[inline(always)]
fn may_touch(mesh: &CollisionMesh, bounds: &[Kdop], first: usize, second: usize) -> bool {
    let (a, b) = (mesh.patches[first].collider, mesh.patches[second].collider);
    let can_collide = if a == b {
        mesh.colliders[a].collides_with_itself
    } else {
        !(mesh.colliders[a].is_sphere && mesh.colliders[b].is_sphere)
    };
    // The normal cone test of Volino and Thalmann (1994): a connected region that faces one way all over cannot be
    // folded onto itself.
    let is_flat = || a == b && bounds[first].is_aligned_with(&bounds[second]) && mesh.are_adjacent(first, second);
    can_collide && bounds[first].overlaps(&bounds[second]) && !is_flat()
}
