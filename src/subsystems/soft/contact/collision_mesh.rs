//! The collision mesh: the spheres, edges and triangles of a part, grouped into small patches for the broad phase.
//! Each point and each edge is owned by exactly one patch, so that no pair of features is tested twice.

use super::SETTINGS;
use crate::base::math::{Vec3, sort, vec3_to_quad};
use crate::collision::broad_phase::bisect;
use std::collections::BTreeSet;
use std::ops::Range;
use wide::f32x4;

/// One member as the contact solver sees it: a soft body, or spheres of one radius and material.
#[derive(Clone, Default)]
pub struct Collider {
    /// The rows of the collider's solver points.
    pub rows: Range<usize>,
    pub is_sphere: bool,
    /// Half the collider's thickness in contacts with other colliders, in m. A sphere's is its radius.
    pub half_thickness: f64,
    /// The distance that the collider's points keep from obstacles, in m.
    pub contact_margin: f64,
    /// The index of the collider's contact material in the scene's table.
    pub material: u32,
    pub collides_with_itself: bool,
}

/// An edge (`N` = 2) or a triangle (`N` = 3) of the collision mesh.
#[derive(Clone, Copy)]
pub struct Feature<const N: usize> {
    pub rows: [u32; N],
    /// The element id of the link or face that the feature comes from. The feature stops colliding when the
    /// element breaks.
    pub element: usize,
}

/// The unit of the broad phase: one sphere, a few consecutive edges of a strand, or a few nearby triangles of a
/// surface.
#[derive(Clone)]
pub(super) struct Patch {
    /// The index of the collider that the patch is part of.
    pub collider: usize,
    /// The patch's range of [`CollisionMesh::patch_rows`]. The points that it owns come first.
    pub rows: Range<usize>,
    /// The number of points that the patch owns. It shares its other points with earlier patches, which own them.
    pub owned_rows: usize,
    /// The patch's range of [`CollisionMesh::edges`].
    pub edges: Range<usize>,
    /// The patch's range of [`CollisionMesh::faces`].
    pub faces: Range<usize>,
    /// The indices of the other patches that share a point with this one.
    neighbours: Vec<u32>,
}

impl Patch {
    /// Whether the patch is a length of rope or hair, which has edges but no faces.
    #[inline(always)]
    pub fn is_strand(&self) -> bool {
        !self.edges.is_empty() && self.faces.is_empty()
    }
}

/// The soft bodies of a part and the spheres that they can touch, as patches of features.
#[derive(Clone, Default)]
pub struct CollisionMesh {
    pub colliders: Vec<Collider>,
    /// The least distance between neighbouring points of any soft body at rest, in m.
    pub spacing: f64,
    /// Sorted pairs of a sphere's row and a soft point's row, where the point is tied on within the sphere. The sphere
    /// does not collide with any feature that has the point.
    pub tied_pairs: Vec<[u32; 2]>,
    pub(super) patches: Vec<Patch>,
    /// The rows of each patch's points, patch after patch.
    pub(super) patch_rows: Vec<u32>,
    pub(super) edges: Vec<Feature<2>>,
    pub(super) faces: Vec<Feature<3>>,
    /// The starting position of each row of a surface, from the surface's first point, in lengths of its longest edge.
    pub(super) rest_positions: Vec<f32x4>,
    /// The patches that contain each row. The first in a list owns the row.
    patches_of_row: Vec<Vec<u32>>,
}

impl CollisionMesh {
    /// Whether any collider can touch another collider, or itself. Strands alone cannot.
    pub fn has_pairs(&self) -> bool {
        let has_faces_or_spheres = !self.faces.is_empty() || self.colliders.iter().any(|collider| collider.is_sphere);
        has_faces_or_spheres && (self.colliders.len() > 1 || self.colliders[0].collides_with_itself)
    }

    /// Whether two patches share a point.
    #[inline]
    pub(super) fn are_adjacent(&self, first: usize, second: usize) -> bool {
        first == second || self.patches[first].neighbours.contains(&(second as u32))
    }

    /// Adds a collider of spheres, with a patch for each sphere.
    pub fn add_spheres(&mut self, collider: Collider) {
        for row in collider.rows.clone() {
            self.add_patch(&[row as u32], self.edges.len(), self.faces.len());
        }
        self.colliders.push(collider);
    }

    /// Adds a collider of strands. The edges must come in order along each strand.
    pub fn add_strands(&mut self, collider: Collider, edges: impl Iterator<Item = Feature<2>>) {
        let edges: Vec<_> = edges.collect();
        let strands = edges.chunk_by(|a, b| a.rows[1] == b.rows[0]);
        for patch_edges in strands.flat_map(|strand| strand.chunks(SETTINGS.max_patch_edges)) {
            self.edges.extend(patch_edges);
            let rows: Vec<u32> = patch_edges.iter().flat_map(|edge| edge.rows).collect();
            self.add_patch(&rows, self.edges.len() - patch_edges.len(), self.faces.len());
        }
        self.colliders.push(collider);
    }

    /// Adds a collider of triangles. `position` gives the starting position of a row.
    pub fn add_surface(
        &mut self,
        collider: Collider,
        faces: impl Iterator<Item = Feature<3>>,
        position: &dyn Fn(u32) -> Vec3,
    ) {
        let faces: Vec<_> = faces.collect();
        // The sum of a triangle's corners is three times its centroid, which serves as well for bisection.
        let corner_sum = |face: &Feature<3>| face.rows.iter().fold(Vec3::ZERO, |sum, &row| sum + position(row));
        let mut centroids: Vec<_> = faces.iter().map(corner_sum).zip(0..).collect();
        let first_edge = self.edges.len();
        self.bisect_into_patches(&mut centroids, &faces, &mut BTreeSet::new());

        let length = |edge: &Feature<2>| (position(edge.rows[1]) - position(edge.rows[0])).length();
        let longest_edge = self.edges[first_edge..].iter().map(length).fold(f64::MIN_POSITIVE, f64::max);
        let origin = position(collider.rows.start as u32);
        self.rest_positions.resize(self.rest_positions.len().max(collider.rows.end), f32x4::ZERO);
        for index in collider.rows.clone() {
            self.rest_positions[index] = vec3_to_quad::<f32>((position(index as u32) - origin) / longest_edge);
        }
        self.colliders.push(collider);
    }

    /// Divides triangles into patches by recursive coordinate bisection. Each entry of `centroids` has a triangle's
    /// index in `faces`. `owned_edges` collects the edges that a patch already owns.
    fn bisect_into_patches(
        &mut self,
        centroids: &mut [(Vec3, u32)],
        faces: &[Feature<3>],
        owned_edges: &mut BTreeSet<[u32; 2]>,
    ) {
        if centroids.len() > SETTINGS.max_patch_faces {
            let lower_count = bisect(centroids);
            let (lower, upper) = centroids.split_at_mut(lower_count);
            self.bisect_into_patches(lower, faces, owned_edges);
            return self.bisect_into_patches(upper, faces, owned_edges);
        }
        let first_edge = self.edges.len();
        let first_face = self.faces.len();
        let mut rows = Vec::new();
        for face @ Feature { rows: [a, b, c], element } in centroids.iter().map(|&(_, face)| faces[face as usize]) {
            let edges = [[a, b], [b, c], [c, a]].map(|[from, to]| [from.min(to), from.max(to)]);
            let new_edges = edges.into_iter().filter(|ends| owned_edges.insert(*ends));
            self.edges.extend(new_edges.map(|rows| Feature { rows, element }));
            self.faces.push(face);
            rows.extend(face.rows);
        }
        self.add_patch(&rows, first_edge, first_face);
    }

    /// Adds a patch to the collider that is being added. The patch has the points in `rows`, which may repeat, and all
    /// the edges and faces from `first_edge` and `first_face` on.
    fn add_patch(&mut self, rows: &[u32], first_edge: usize, first_face: usize) {
        let last_row = rows.iter().max().map_or(0, |&row| row as usize);
        self.patches_of_row.resize(self.patches_of_row.len().max(last_row + 1), Vec::new());
        // The sort key is 0 for a row that this patch will own, and 1 for a row that an earlier patch owns.
        let is_shared = |row: u32| !self.patches_of_row[row as usize].is_empty();
        let mut sorted: Vec<_> = rows.iter().map(|&row| (f64::from(is_shared(row)), row as usize)).collect();
        sort(&mut sorted);
        sorted.dedup();

        let patch = self.patches.len() as u32;
        let mut neighbours = Vec::new();
        for &(_, row) in &sorted {
            for &other in &self.patches_of_row[row] {
                if !neighbours.contains(&other) {
                    neighbours.push(other);
                    self.patches[other as usize].neighbours.push(patch);
                }
            }
            self.patches_of_row[row].push(patch);
        }
        self.patch_rows.extend(sorted.iter().map(|&(_, row)| row as u32));
        self.patches.push(Patch {
            collider: self.colliders.len(),
            rows: self.patch_rows.len() - sorted.len()..self.patch_rows.len(),
            owned_rows: sorted.iter().filter(|(key, _)| *key == 0.0).count(),
            edges: first_edge..self.edges.len(),
            faces: first_face..self.faces.len(),
            neighbours,
        });
    }
}
