//! The narrow phase: lists as candidates the point–triangle, edge–edge and point–obstacle pairs that may touch before
//! the next search.

use super::closest_points::weighted_sum;
use super::collision_mesh::{Collider, CollisionMesh};
use super::kdop::{Kdop, MeshBounds};
use super::{Candidate, ContactKind, SETTINGS, SearchHorizon, SolverPoint};
use crate::base::math::Vec3;
use crate::collision::material::PairMaterial;
use crate::collision::shapes::Ball;
use crate::collision::{ContactStep, NONE};

/// The most points or edges that a patch can have, which is three for each triangle.
const MAX_PATCH_FEATURES: usize = 3 * SETTINGS.max_patch_faces;

/// The indices of some of a patch's points, edges or faces, in a list of fixed capacity.
struct FeatureList {
    indices: [usize; MAX_PATCH_FEATURES],
    count: usize,
}

impl Default for FeatureList {
    fn default() -> Self {
        Self { indices: [0; MAX_PATCH_FEATURES], count: 0 }
    }
}

impl FeatureList {
    #[inline(always)]
    fn as_slice(&self) -> &[usize] {
        &self.indices[..self.count]
    }

    /// Replaces the list with the features whose entries in `bounds` overlap `other`. The loop has no branch on the
    /// outcome, which would be hard to predict.
    #[inline(always)]
    fn select(&mut self, features: impl Iterator<Item = usize>, bounds: &[Kdop], other: &Kdop) {
        self.count = 0;
        for feature in features {
            self.indices[self.count] = feature;
            self.count += usize::from(bounds[feature].overlaps(other));
        }
    }
}

/// The features of one patch that overlap the k-DOP of another patch.
#[derive(Default)]
pub struct PatchFeatures {
    points: FeatureList,
    edges: FeatureList,
    faces: FeatureList,
}

/// What all the contacts between two patches have in common.
struct PatchPair<'a> {
    colliders: [&'a Collider; 2],
    /// The distance at which the patches' features touch, in m.
    thickness: f64,
    material: PairMaterial,
    bounds: [&'a Kdop; 2],
}

impl PatchPair<'_> {
    /// A direction from the second patch to the first, for features that coincide and so have no normal. It joins the
    /// middles of the two colliders, or else the centres of the two patches.
    #[cold]
    fn fallback_direction(&self, points: &[SolverPoint]) -> Vec3 {
        let middle = |Collider { rows, .. }: &Collider| (points[rows.start].from + points[rows.end - 1].from) / 2.0;
        let offset = middle(self.colliders[0]) - middle(self.colliders[1]);
        if offset == Vec3::ZERO {
            self.bounds[0].bounding_ball().centre - self.bounds[1].bounding_ball().centre
        } else {
            offset
        }
    }
}

/// The inputs and the results of the narrow phase, during one search.
pub(super) struct NarrowPhase<'a> {
    pub mesh: &'a CollisionMesh,
    pub step: &'a ContactStep<'a>,
    /// Whether each element has been torn or cut, by element id.
    pub broken: &'a [bool],
    pub points: &'a [SolverPoint],
    pub horizon: SearchHorizon,
    pub candidates: &'a mut Vec<Candidate>,
    /// The work done so far, in closest-point queries.
    pub queries: usize,
}

impl NarrowPhase<'_> {
    /// The displacement of a row's point over the whole horizon, if the point continues its latest move, in m.
    #[inline(always)]
    fn predicted_move(&self, row: u32) -> Vec3 {
        let point = &self.points[row as usize];
        (point.to - point.from) * self.horizon.substeps as f64
    }

    /// Adds a candidate for each obstacle that the point in a row may touch.
    pub fn test_obstacles(&mut self, collider: &Collider, row: usize) {
        let Self { step, horizon, points, .. } = *self;
        let point = &points[row];
        let path = self.predicted_move(row as u32);
        let swept_ball = Ball {
            centre: point.from + path / 2.0,
            radius: path.length() / 2.0 + horizon.slack + collider.contact_margin,
        };
        if point.inverse_mass == 0.0 || !swept_ball.radius.is_finite() {
            return;
        }
        step.query_colliders(swept_ball, |index| {
            let obstacle = step.collider(index);
            let mut material = step.materials.pair_material(collider.material, obstacle.material);
            if collider.is_sphere {
                // Only a sphere at rest on a fixed obstacle is held here. Its impacts are left to the spheres' solver.
                let nearest = obstacle.surface.nearest(point.from);
                let gap = SETTINGS.resting_gap * point.radius;
                if obstacle.motion != NONE
                    || nearest.distance > point.radius + gap
                    || point.start_velocity.dot(nearest.normal) * step.dt < -gap
                {
                    return;
                }
                material.restitution = 0.0;
            }
            let rounding_margin = if obstacle.surface.is_thin() {
                step.relative_margin() * (point.from.l1_norm() + obstacle.scale + 1.0)
            } else {
                0.0
            };
            self.candidates.push(Candidate {
                kind: ContactKind::Obstacle(index),
                rows: [row as u32; 4],
                // No point is beyond a plane with a zero normal and a positive offset, so the first test is a full one.
                normal: Vec3::ZERO,
                plane_offset: 1.0,
                thickness: collider.contact_margin.max(rounding_margin),
                material,
                active: NONE,
            });
        });
    }

    /// Adds the candidates between the features of two patches, or within one patch if both indices are the same.
    pub fn test_patches(&mut self, indices: [usize; 2], bounds: &mut MeshBounds, overlapping: &mut [PatchFeatures; 2]) {
        let mesh = self.mesh;
        indices.iter().for_each(|&patch| bounds.update_features(mesh, patch, self.broken));
        let MeshBounds { points: point_bounds, edges: edge_bounds, faces: face_bounds, .. } = &*bounds;
        let patches = [&mesh.patches[indices[0]], &mesh.patches[indices[1]]];
        let patch_bounds = [&bounds.patches[indices[0]], &bounds.patches[indices[1]]];
        for (side, patch) in patches.into_iter().enumerate() {
            let other = patch_bounds[1 - side];
            let features = &mut overlapping[side];
            let owned_rows = mesh.patch_rows[patch.rows.start..][..patch.owned_rows].iter().map(|&row| row as usize);
            features.points.select(owned_rows, point_bounds, other);
            features.edges.select(patch.edges.clone(), edge_bounds, other);
            features.faces.select(patch.faces.clone(), face_bounds, other);
        }

        let is_one_patch = indices[0] == indices[1];
        let is_one_collider = patches[0].collider == patches[1].collider;
        let may_touch = |a: &Kdop, b: &Kdop| a.overlaps(b) && !(is_one_collider && a.is_flat_neighbour_of(b));
        // Each patch in turn comes first, and has its points tested against the other's triangles.
        for (first, second) in [(0, 1), (1, 0)].into_iter().take(2 - usize::from(is_one_patch)) {
            let colliders = [first, second].map(|side| &mesh.colliders[patches[side].collider]);
            let pair = PatchPair {
                thickness: colliders[0].half_thickness + colliders[1].half_thickness,
                material: self.step.materials.pair_material(colliders[0].material, colliders[1].material),
                bounds: [patch_bounds[first], patch_bounds[second]],
                colliders,
            };
            let first_points = overlapping[first].points.as_slice();
            let first_edges = overlapping[first].edges.as_slice();
            let second_edges = overlapping[second].edges.as_slice();
            let second_faces = overlapping[second].faces.as_slice();
            let overlap_tests = first_points.len() * second_faces.len() + first_edges.len() * second_edges.len();
            self.queries += overlap_tests / SETTINGS.overlap_tests_per_query;

            let is_sphere_on_strand = colliders[0].is_sphere && patches[second].faces.is_empty();
            for &row in first_points {
                let point = row as u32;
                for &face in second_faces.iter().filter(|&&face| may_touch(&face_bounds[face], &point_bounds[row])) {
                    let [a, b, c] = mesh.faces[face].rows;
                    self.test_features(ContactKind::PointFace, [point, a, b, c], &pair);
                }
                for &edge in second_edges.iter().filter(|_| is_sphere_on_strand) {
                    let [a, b] = mesh.edges[edge].rows;
                    self.test_features(ContactKind::EdgeEdge, [point, point, a, b], &pair);
                }
            }
            // The test of two edges is symmetric, so each pair is taken in one order only.
            for (position, &edge) in first_edges.iter().enumerate().filter(|_| first == 0) {
                let others = &second_edges[if is_one_patch { position + 1 } else { 0 }..];
                for &other in others.iter().filter(|&&other| may_touch(&edge_bounds[other], &edge_bounds[edge])) {
                    let [a, b] = mesh.edges[edge].rows;
                    let [c, d] = mesh.edges[other].rows;
                    self.test_features(ContactKind::EdgeEdge, [a, b, c, d], &pair);
                }
            }
        }
    }

    /// Adds a candidate for two features, unless they share a point, are tied together, or stay apart along their
    /// present normal for the whole horizon.
    fn test_features(&mut self, kind: ContactKind, rows @ [a, b, c, d]: [u32; 4], pair: &PatchPair) {
        let share_a_point = a == c || a == d || if kind == ContactKind::PointFace { a == b } else { b == c || b == d };
        let is_tied = || rows[1..].iter().any(|&row| self.mesh.tied_pairs.binary_search(&[a, row]).is_ok());
        if share_a_point || (pair.colliders[0].is_sphere && is_tied()) {
            return;
        }
        self.queries += 1;
        let PatchPair { thickness, material, .. } = *pair;
        let start_of = |row: u32| self.points[row as usize].from;
        let start = [start_of(a), start_of(b), start_of(c), start_of(d)];
        let offset = weighted_sum(&kind.closest_points(&start).weights, &start);
        let are_apart = offset.length_squared() > SETTINGS.min_squared_distance_for_normal * thickness.powi(2);
        let direction = if are_apart { offset } else { pair.fallback_direction(self.points) };
        let normal = direction.direction().unwrap_or(Vec3::Y);
        let end = [
            start[0] + self.predicted_move(a),
            start[1] + self.predicted_move(b),
            start[2] + self.predicted_move(c),
            start[3] + self.predicted_move(d),
        ];
        // Each of the two features may deviate from its path by the slack.
        if kind.separation(&start, normal).min(kind.separation(&end, normal)) < thickness + 2.0 * self.horizon.slack {
            let candidate = Candidate { kind, rows, normal, thickness, plane_offset: 0.0, material, active: NONE };
            self.candidates.push(candidate);
        }
    }
}
