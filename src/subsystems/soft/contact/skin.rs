//! What can be touched, cut into patches of a few triangles or edges. Each point and each edge belongs to one patch.

use crate::base::math::{Vec3, sort, vec3_to_quad};
use crate::collision::broad_phase::bisect;
use std::collections::BTreeSet;
use std::ops::Range;
use wide::f32x4;

/// The most triangles in a patch, and the most edges in one of a strand.
pub(super) const LARGEST_PATCH: usize = 20;
const LONGEST_PATCH: usize = 8;

/// A group, or some spheres of one make.
#[derive(Clone, Default)]
pub struct Collider {
    pub rows: Range<usize>,
    pub is_sphere: bool,
    /// Half its thickness against other things, and against obstacles.
    pub skin: f64,
    pub clearance: f64,
    pub finish: u32,
    pub collides_with_itself: bool,
}

/// Some rows, and the place in the wear that says whether they still hang together.
#[derive(Clone, Copy)]
pub struct Feature<const N: usize> {
    pub rows: [u32; N],
    pub element: usize,
}

#[derive(Clone)]
pub(super) struct Patch {
    pub thing: usize,
    /// Runs of the skin's lists. The first of its corners are the points that it owns.
    pub corners: Range<usize>,
    pub owned: usize,
    pub edges: Range<usize>,
    pub faces: Range<usize>,
    neighbours: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct CollisionMesh {
    pub things: Vec<Collider>,
    /// The least distance between neighbouring points.
    pub spacing: f64,
    /// A sphere's row and a point's, where the point is tied on within the sphere. They are in order.
    pub tied: Vec<[u32; 2]>,
    pub(super) patches: Vec<Patch>,
    pub(super) corners: Vec<u32>,
    pub(super) edges: Vec<Feature<2>>,
    pub(super) faces: Vec<Feature<3>>,
    /// Where each row of a surface lies at the start, in lengths of that surface's longest edge.
    pub(super) homes: Vec<f32x4>,
    /// The patches that each row is in. The first owns it.
    users: Vec<Vec<u32>>,
}

impl CollisionMesh {
    /// Whether any of its things can touch another, or itself.
    pub fn has_pairs(&self) -> bool {
        let has_solids = !self.faces.is_empty() || self.things.iter().any(|thing| thing.is_sphere);
        has_solids && (self.things.len() > 1 || self.things[0].collides_with_itself)
    }

    /// Whether two patches share a point.
    #[inline]
    pub(super) fn are_joined(&self, first: usize, second: usize) -> bool {
        first == second || self.patches[first].neighbours.contains(&(second as u32))
    }

    pub fn add_spheres(&mut self, thing: Collider) {
        for row in thing.rows.clone() {
            self.add_patch(&[row as u32], self.edges.len(), self.faces.len());
        }
        self.things.push(thing);
    }

    pub fn add_strands(&mut self, thing: Collider, edges: impl Iterator<Item = ([u32; 2], usize)>) {
        let edges: Vec<_> = edges.map(|(rows, element)| Feature { rows, element }).collect();
        for run in edges.chunk_by(|a, b| a.rows[1] == b.rows[0]).flat_map(|strand| strand.chunks(LONGEST_PATCH)) {
            self.edges.extend(run);
            let corners: Vec<u32> = run.iter().flat_map(|edge| edge.rows).collect();
            self.add_patch(&corners, self.edges.len() - run.len(), self.faces.len());
        }
        self.things.push(thing);
    }

    pub fn add_surface(
        &mut self,
        thing: Collider,
        faces: impl Iterator<Item = ([u32; 3], usize)>,
        place: &dyn Fn(u32) -> Vec3,
    ) {
        let faces: Vec<_> = faces.map(|(rows, element)| Feature { rows, element }).collect();
        let middle = |face: &Feature<3>| face.rows.iter().fold(Vec3::ZERO, |sum, &row| sum + place(row));
        let mut spots: Vec<_> = faces.iter().map(middle).zip(0..).collect();
        let first_edge = self.edges.len();
        self.divide(&mut spots, &faces, &mut BTreeSet::new());
        let lengths = self.edges[first_edge..].iter().map(|edge| (place(edge.rows[1]) - place(edge.rows[0])).length());
        let (longest, first) = (lengths.fold(f64::MIN_POSITIVE, f64::max), place(thing.rows.start as u32));
        self.homes.resize(self.homes.len().max(thing.rows.end), f32x4::ZERO);
        thing.rows.clone().for_each(|own| self.homes[own] = vec3_to_quad::<f32>((place(own as u32) - first) / longest));
        self.things.push(thing);
    }

    fn divide(&mut self, spots: &mut [(Vec3, u32)], faces: &[Feature<3>], seen: &mut BTreeSet<[u32; 2]>) {
        if spots.len() > LARGEST_PATCH {
            let half = bisect(spots);
            let (left, right) = spots.split_at_mut(half);
            self.divide(left, faces, seen);
            return self.divide(right, faces, seen);
        }
        let (first_edge, first_face, mut corners) = (self.edges.len(), self.faces.len(), Vec::new());
        for face @ Feature { rows: [a, b, c], element } in spots.iter().map(|&(_, face)| faces[face as usize]) {
            let edges = [[a, b], [b, c], [c, a]].map(|[from, to]| [from.min(to), from.max(to)]);
            self.edges
                .extend(edges.into_iter().filter(|rows| seen.insert(*rows)).map(|rows| Feature { rows, element }));
            self.faces.push(face);
            corners.extend(face.rows);
        }
        self.add_patch(&corners, first_edge, first_face);
    }

    fn add_patch(&mut self, corners: &[u32], first_edge: usize, first_face: usize) {
        let last = corners.iter().max().map_or(0, |&row| row as usize);
        self.users.resize(self.users.len().max(last + 1), Vec::new());
        let mut order: Vec<_> =
            corners.iter().map(|&row| (f64::from(!self.users[row as usize].is_empty()), row as usize)).collect();
        sort(&mut order);
        order.dedup();
        let (own, mut neighbours) = (self.patches.len() as u32, Vec::new());
        for &(_, row) in &order {
            for &other in &self.users[row] {
                if !neighbours.contains(&other) {
                    neighbours.push(other);
                    self.patches[other as usize].neighbours.push(own);
                }
            }
            self.users[row].push(own);
        }
        self.corners.extend(order.iter().map(|&(_, row)| row as u32));
        self.patches.push(Patch {
            thing: self.things.len(),
            corners: self.corners.len() - order.len()..self.corners.len(),
            owned: order.iter().filter(|(is_taken, _)| *is_taken == 0.0).count(),
            edges: first_edge..self.edges.len(),
            faces: first_face..self.faces.len(),
            neighbours,
        });
    }
}
