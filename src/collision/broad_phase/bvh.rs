//! A bounding-volume hierarchy (BVH): the broad phase for shapes that never move relative to each other.

use crate::base::math::Vec3;
use crate::collision::shapes::Bounds;

#[derive(Clone)]
struct Node {
    /// The axis-aligned box that contains all the leaves under the node.
    bounds: Bounds,
    /// The index of the first node after this node's subtree, to which a query skips if it misses the node's box.
    skip: u32,
    /// The id of a leaf's box, or `None` for an inner node.
    id: Option<u32>,
}

/// A binary tree of axis-aligned bounding boxes. The nodes are stored depth first, so a query needs no stack.
#[derive(Clone, Default)]
pub struct Bvh {
    nodes: Vec<Node>,
}

/// Partitions points, each with an id, at their mean along the longest side of their bounding box. Returns the size of
/// the lower part, which comes first. If either part would be empty, the points are split in the middle of the list.
pub fn bisect(points: &mut [(Vec3, u32)]) -> usize {
    let mut bounds = Bounds::EMPTY;
    let mut sum = Vec3::ZERO;
    for &(point, _) in points.iter() {
        bounds.min = bounds.min.min(point);
        bounds.max = bounds.max.max(point);
        sum += point;
    }
    let Vec3 { x, y, z } = bounds.size();
    let axis = Vec3::AXES[if x >= y && x >= z { 0 } else { 2 - usize::from(y >= z) }];
    let mean = sum.dot(axis) / points.len() as f64;
    let mut below = 0;
    for index in 0..points.len() {
        let is_below = points[index].0.dot(axis) < mean;
        points.swap(below, index);
        below += usize::from(is_below);
    }
    if below == 0 || below == points.len() { points.len() / 2 } else { below }
}

impl Bvh {
    /// Builds the hierarchy from the top down, over boxes that each have an id.
    pub fn new(boxes: &[(u32, Bounds)]) -> Self {
        let mut centres: Vec<_> = boxes.iter().map(|(_, bounds)| bounds.centre()).zip(0..).collect();
        let mut bvh = Self::default();
        if !centres.is_empty() {
            bvh.build_subtree(&mut centres, boxes);
        }
        bvh
    }

    /// Appends the subtree of some boxes, each given by its centre and its index in `boxes`. Returns the subtree's bounds.
    fn build_subtree(&mut self, centres: &mut [(Vec3, u32)], boxes: &[(u32, Bounds)]) -> Bounds {
        let root = self.nodes.len();
        let (id, mut bounds) = boxes[centres[0].1 as usize];
        self.nodes.push(Node { bounds, skip: 0, id: (centres.len() == 1).then_some(id) });
        if centres.len() > 1 {
            let split = bisect(centres);
            let (left, right) = centres.split_at_mut(split);
            bounds = self.build_subtree(left, boxes).union(&self.build_subtree(right, boxes));
        }
        self.nodes[root].bounds = bounds;
        self.nodes[root].skip = self.nodes.len() as u32;
        bounds
    }

    /// The size of the coordinates of the hierarchy's boxes in m, which sets how much rounding error to expect.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.nodes.first().map_or(0.0, |root| root.bounds.min.l1_norm() + root.bounds.max.l1_norm())
    }

    /// Visits the id of each box that overlaps `bounds`, until `visit` returns false.
    #[inline]
    pub fn overlapping(&self, bounds: &Bounds, mut visit: impl FnMut(u32) -> bool) {
        let mut next = 0;
        while let Some(node) = self.nodes.get(next) {
            if !node.bounds.overlaps(bounds) {
                next = node.skip as usize;
            } else if node.id.is_none_or(&mut visit) {
                next += 1;
            } else {
                return;
            }
        }
    }
}
