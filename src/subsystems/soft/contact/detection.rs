//! The search for contacts: finds the features that may touch within the next few sub-steps.

use super::broad_phase::BroadPhase;
use super::collision_mesh::CollisionMesh;
use super::kdop::MeshBounds;
use super::narrow_phase::{NarrowPhase, PatchFeatures};
use super::{SETTINGS, SearchHorizon, SoftContactSolver, SolverPoint};
use crate::base::math::{Number, Vec3};
use crate::collision::ContactStep;

/// The working memory of the search for contacts.
#[derive(Default)]
pub(super) struct DetectionScratch {
    bounds: MeshBounds,
    broad_phase: BroadPhase,
    /// The features of each patch of a pair that overlap the other patch.
    overlapping: [PatchFeatures; 2],
    /// Whether each row is in any candidate.
    is_involved: Vec<bool>,
}

impl SoftContactSolver {
    /// Replaces the candidate contacts and the involved rows, and returns the limits within which they stay valid.
    /// `broken` is indexed by element id. `substeps_left` includes the sub-step that the points have just taken.
    pub fn detect(
        &mut self,
        mesh: &CollisionMesh,
        step: &ContactStep,
        broken: &[bool],
        substeps_left: usize,
    ) -> SearchHorizon {
        let Self { points, candidates, detection, involved_rows, .. } = self;
        let DetectionScratch { bounds, broad_phase, overlapping, is_involved } = detection;
        let (horizon, mean_move) = choose_horizon(mesh, points, substeps_left);
        candidates.clear();
        let mut narrow_phase = NarrowPhase { mesh, step, broken, points, horizon, candidates, queries: 0 };

        if mesh.has_pairs() {
            let budget = SETTINGS.budget_per_point * points.len() + SETTINGS.base_budget;
            bounds.update(mesh, points, horizon, mean_move);
            for &[first, second] in broad_phase.find_pairs(mesh, &bounds.patches, budget) {
                if narrow_phase.queries < budget {
                    narrow_phase.test_patches([first as usize, second as usize], bounds, overlapping);
                }
            }
        }
        is_involved.clear();
        is_involved.resize(points.len(), false);
        let paired_rows = narrow_phase.candidates.iter().flat_map(|candidate| candidate.rows);
        paired_rows.for_each(|row| is_involved[row as usize] = true);

        for collider in mesh.colliders.iter().filter(|_| !step.colliders.list.is_empty()) {
            // Spheres meet obstacles in their own solver, once a step. Between sub-steps, this solver only keeps a soft
            // body from pressing a sphere into the obstacle that the sphere rests on.
            let needs_test = |row: &usize| !collider.is_sphere || (substeps_left > 1 && is_involved[*row]);
            collider.rows.clone().filter(needs_test).for_each(|row| narrow_phase.test_obstacles(collider, row));
        }
        candidates.iter().for_each(|candidate| is_involved[candidate.rows[0] as usize] = true);
        involved_rows.clear();
        involved_rows.extend((0..points.len() as u32).filter(|&row| is_involved[row as usize]));
        horizon
    }
}

/// Chooses how far ahead a search looks: for as many sub-steps as the fastest point takes to move by one spacing,
/// relative to the mean move of all the points. Also returns that mean move, in m per sub-step.
#[inline(always)]
fn choose_horizon(mesh: &CollisionMesh, points: &[SolverPoint], substeps_left: usize) -> (SearchHorizon, Vec3) {
    let moves =
        || mesh.colliders.iter().flat_map(|collider| &points[collider.rows.clone()]).map(|point| point.to - point.from);
    let mut horizon = SearchHorizon { substeps: substeps_left, slack: SETTINGS.slack_per_spacing * mesh.spacing };
    let mut mean_move = Vec3::ZERO;
    if mesh.has_pairs() {
        mean_move = moves().fold(Vec3::ZERO, |sum, moved| sum + moved) / moves().count() as f64;
        let largest_move = moves().map(|moved| (moved - mean_move).length_squared()).fold(0.0, f64::larger).sqrt();
        horizon.substeps = ((mesh.spacing / largest_move) as usize).clamp(1, substeps_left);
    }
    if horizon.substeps == 1 {
        horizon.slack *= SETTINGS.single_substep_slack;
    }
    (horizon, mean_move)
}
