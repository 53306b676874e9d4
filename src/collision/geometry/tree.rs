//! A bounding-volume tree, for things that keep their places among each other.

use super::Bounds;
use crate::base::math::Vec3;

#[derive(Clone)]
struct Node {
    bounds: Bounds,
    /// The node after its last descendant. Its first child is the very next.
    after: u32,
    /// What a leaf holds.
    id: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Tree(Vec<Node>);

/// Puts first the places that are below their mean along their longest side, and says how many those are.
pub fn bisect(spots: &mut [(Vec3, u32)]) -> usize {
    let (mut bounds, mut sum) = (Bounds::EMPTY, Vec3::ZERO);
    for &(place, _) in spots.iter() {
        (bounds.min, bounds.max, sum) = (bounds.min.min(place), bounds.max.max(place), sum + place);
    }
    let Vec3 { x, y, z } = bounds.size();
    let axis = Vec3::AXES[if x >= y && x >= z { 0 } else { 2 - usize::from(y >= z) }];
    let (mean, mut below) = (sum.dot(axis) / spots.len() as f64, 0);
    for index in 0..spots.len() {
        let is_below = spots[index].0.dot(axis) < mean;
        spots.swap(below, index);
        below += usize::from(is_below);
    }
    if below == 0 || below == spots.len() { spots.len() / 2 } else { below }
}

impl Tree {
    pub fn new(boxes: &[(u32, Bounds)]) -> Self {
        let mut spots: Vec<_> = boxes.iter().map(|(_, bounds)| bounds.centre()).zip(0..).collect();
        let mut tree = Self::default();
        if !spots.is_empty() {
            tree.grow(&mut spots, boxes);
        }
        tree
    }

    fn grow(&mut self, spots: &mut [(Vec3, u32)], boxes: &[(u32, Bounds)]) -> Bounds {
        let (own, (id, mut bounds)) = (self.0.len(), boxes[spots[0].1 as usize]);
        self.0.push(Node { bounds, after: 0, id: (spots.len() == 1).then_some(id) });
        if spots.len() > 1 {
            let half = bisect(spots);
            let (left, right) = spots.split_at_mut(half);
            bounds = self.grow(left, boxes).union(&self.grow(right, boxes));
        }
        (self.0[own].bounds, self.0[own].after) = (bounds, self.0.len() as u32);
        bounds
    }

    /// The size of its coordinates.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.0.first().map_or(0.0, |root| root.bounds.min.taxicab() + root.bounds.max.taxicab())
    }

    /// Visits the id of each box that overlaps this one, until `visit` returns false.
    #[inline]
    pub fn overlapping(&self, bounds: &Bounds, mut visit: impl FnMut(u32) -> bool) {
        let mut next = 0;
        while let Some(node) = self.0.get(next) {
            if !node.bounds.overlaps(bounds) {
                next = node.after as usize;
            } else if node.id.is_none_or(&mut visit) {
                next += 1;
            } else {
                return;
            }
        }
    }
}
