//! The Barnes-Hut tree (Barnes and Hut, 1986), in which a distant cell of points attracts as one mass. It is a binary
//! k-d tree. Neighbouring points share one walk of it (Barnes, 1990), which gives an interaction list to sum with SIMD.

use super::sums::{ListSum, NULL_SOURCE};
use super::{PointMass, SETTINGS, SourceSet};
use std::ops::Range;

/// A cell of the tree. Cells are stored depth first: a cell's first child follows it, and its second child follows the
/// first's subtree.
#[derive(Clone, Default)]
struct Node {
    /// The cell's points, as a range of the tree's sorted order.
    points: Range<usize>,
    /// The index of the first node after this cell's subtree.
    next: usize,
    /// The low corner of the bounding box of the cell's reference positions.
    low: [f64; 3],
    /// The high corner of the bounding box of the cell's reference positions.
    high: [f64; 3],
    /// The cell's total mass at the centre of mass of its reference positions, which decides whether the cell is
    /// opened.
    reference: PointMass,
    /// The cell's total mass at its present centre of mass, which is the source that stands in for its points.
    source: PointMass,
    /// The square of the bounding box's diagonal.
    width_squared: f64,
}

/// A Barnes-Hut tree and its scratch. It is rebuilt for each sum, in the same allocations.
#[derive(Default)]
pub struct Tree {
    /// Each point's reference position and its index in the set, sorted so that each cell's points are contiguous.
    sorted: Vec<(PointMass, u32)>,
    /// Each point at its present position, in the order of `sorted`.
    sources: Vec<PointMass>,
    nodes: Vec<Node>,
    /// The interaction list of the group that is being summed.
    interactions: Vec<PointMass>,
    /// The indices in the set of the points of the group that is being summed.
    targets: Vec<u32>,
}

fn centre_of_mass(parts: impl Iterator<Item = PointMass>) -> PointMass {
    let [x, y, z, mass] = parts.fold([0.0; 4], |[x, y, z, total], PointMass { position: [a, b, c], mass }| {
        [x + a * mass, y + b * mass, z + c * mass, total + mass]
    });
    if mass == 0.0 { NULL_SOURCE } else { PointMass { position: [x / mass, y / mass, z / mass], mass } }
}

impl Tree {
    /// Builds the tree, and runs `sum` on the interaction list of each group of neighbouring points.
    pub fn sum(&mut self, set: &mut SourceSet, opening_angle: f64, sum: ListSum) {
        self.sorted.clear();
        self.sorted.extend(set.reference_sources.iter().copied().zip(0..));
        self.sources.resize(self.sorted.len(), PointMass::default());
        self.nodes.clear();
        self.build(set, 0..self.sorted.len(), 0);
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            if node.points.len() > SETTINGS.max_group_points {
                index += 1;
                continue;
            }
            let group = node.clone();
            self.walk(index, &group, opening_angle);
            self.targets.clear();
            self.targets.extend(self.sorted[group.points].iter().map(|(_, original)| original));
            sum(set, &self.interactions, &self.targets);
            index = group.next;
        }
    }

    /// Adds the cell of some points, and then its subtree, by splitting it at the middle of its longest side.
    fn build(&mut self, set: &SourceSet, points: Range<usize>, depth: usize) {
        let index = self.nodes.len();
        let members = &mut self.sorted[points.clone()];
        let mut low = [f64::INFINITY; 3];
        let mut high = [f64::NEG_INFINITY; 3];
        for (PointMass { position, .. }, _) in members.iter() {
            for axis in 0..3 {
                low[axis] = if position[axis] < low[axis] { position[axis] } else { low[axis] };
                high[axis] = if position[axis] > high[axis] { position[axis] } else { high[axis] };
            }
        }
        let sides = [0, 1, 2].map(|axis| high[axis] - low[axis]);
        self.nodes.push(Node::default());
        let (reference, source) = if members.len() <= SETTINGS.max_leaf_points {
            let sources = &mut self.sources[points.clone()];
            sources
                .iter_mut()
                .zip(members.iter())
                .for_each(|(source, (_, original))| *source = set.sources[*original as usize]);
            (centre_of_mass(members.iter().map(|(reference, _)| *reference)), centre_of_mass(sources.iter().copied()))
        } else {
            let axis = (0..3).fold(0, |longest, axis| if sides[axis] > sides[longest] { axis } else { longest });
            let middle = (low[axis] + high[axis]) / 2.0;
            let mut below = 0;
            for member in 0..members.len() {
                // A branchless partition: swapping every time costs less than the branch would.
                let is_below = members[member].0.position[axis] < middle;
                members.swap(member, below);
                below += usize::from(is_below);
            }
            // Points that coincide, or that are spread over very many scales, are split by count.
            let is_lopsided = below == 0 || below == members.len() || depth > SETTINGS.max_spatial_depth;
            let split = points.start + if is_lopsided { members.len() / 2 } else { below };
            self.build(set, points.start..split, depth + 1);
            self.build(set, split..points.end, depth + 1);
            let children = [&self.nodes[index + 1], &self.nodes[self.nodes[index + 1].next]];
            (
                centre_of_mass(children.iter().map(|child| child.reference)),
                centre_of_mass(children.iter().map(|child| child.source)),
            )
        };
        let width_squared = sides.iter().map(|side| side * side).sum();
        self.nodes[index] = Node { points, next: self.nodes.len(), low, high, reference, source, width_squared };
    }

    /// Builds a group's interaction list: its own points, then each cell that passes the opening criterion as one mass,
    /// and the points of each leaf that does not.
    fn walk(&mut self, group_index: usize, group: &Node, opening_angle: f64) {
        self.interactions.clear();
        self.interactions.extend(&self.sources[group.points.clone()]);
        let Node { low, high, .. } = *group;
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            let gap = |axis: usize| {
                let below = low[axis] - node.reference.position[axis];
                let above = node.reference.position[axis] - high[axis];
                let outside = if below > above { below } else { above };
                if outside > 0.0 { outside * outside } else { 0.0 }
            };
            let is_near = node.width_squared > opening_angle * opening_angle * (gap(0) + gap(1) + gap(2));
            if index == group_index {
                index = node.next;
            } else if (index..node.next).contains(&group_index) || (is_near && node.next > index + 1) {
                index += 1;
            } else if is_near {
                self.interactions.extend(&self.sources[node.points.clone()]);
                index = node.next;
            } else {
                self.interactions.push(node.source);
                index = node.next;
            }
        }
    }
}
