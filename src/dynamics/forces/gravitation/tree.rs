//! Barnes and Hut's (1986) tree, in which a far cluster pulls as one mass. Neighbouring points share one walk through
//! it (Barnes, 1990), whose list of sources is then summed with SIMD.

use super::Cloud;
use super::sums::ListSum;
use std::ops::Range;

/// The most points in a cluster that is not split, and in one that shares a walk.
const LEAF: usize = 6;
const NEIGHBOURS: usize = 64;

/// A cluster. Its first half follows it, and its second follows all of the first.
#[derive(Clone, Default)]
struct Node {
    /// Its places in the tree's order.
    points: Range<usize>,
    /// The node after all of its own.
    next: usize,
    /// From the anchors: its box, and its centre of mass and mass.
    bounds: [[f64; 3]; 2],
    anchor: [f64; 4],
    source: [f64; 4],
    /// The square of its box's diagonal.
    width_squared: f64,
}

#[derive(Default)]
pub struct Tree {
    /// The points' anchors and their places in the cloud, with each cluster's together.
    sorted: Vec<([f64; 4], u32)>,
    sources: Vec<[f64; 4]>,
    nodes: Vec<Node>,
    list: Vec<[f64; 4]>,
    targets: Vec<u32>,
}

fn centre_of_mass(parts: impl Iterator<Item = [f64; 4]>) -> [f64; 4] {
    let [x, y, z, mass] = parts
        .fold([0.0; 4], |[x, y, z, total], [a, b, c, mass]| [x + a * mass, y + b * mass, z + c * mass, total + mass]);
    if mass == 0.0 { super::sums::NOTHING } else { [x / mass, y / mass, z / mass, mass] }
}

impl Tree {
    pub fn sum(&mut self, cloud: &mut Cloud, opening_angle: f64, sum: ListSum) {
        self.sorted.clear();
        self.sorted.extend(cloud.anchors.iter().copied().zip(0..));
        self.sources.resize(self.sorted.len(), [0.0; 4]);
        self.nodes.clear();
        self.build(cloud, 0..self.sorted.len(), 0);
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            if node.points.len() > NEIGHBOURS {
                index += 1;
                continue;
            }
            let group = node.clone();
            self.walk(index, &group, opening_angle);
            self.targets.clear();
            self.targets.extend(self.sorted[group.points].iter().map(|(_, place)| place));
            sum(cloud, &self.list, &self.targets);
            index = group.next;
        }
    }

    /// Splits a cluster across the middle of its longest side.
    fn build(&mut self, cloud: &Cloud, points: Range<usize>, depth: usize) {
        let (index, members) = (self.nodes.len(), &mut self.sorted[points.clone()]);
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for (anchor, _) in members.iter() {
            for axis in 0..3 {
                low[axis] = if anchor[axis] < low[axis] { anchor[axis] } else { low[axis] };
                high[axis] = if anchor[axis] > high[axis] { anchor[axis] } else { high[axis] };
            }
        }
        let sides = [0, 1, 2].map(|axis| high[axis] - low[axis]);
        self.nodes.push(Node::default());
        let (anchor, source) = if members.len() <= LEAF {
            let sources = &mut self.sources[points.clone()];
            sources
                .iter_mut()
                .zip(members.iter())
                .for_each(|(source, (_, place))| *source = cloud.sources[*place as usize]);
            (centre_of_mass(members.iter().map(|(anchor, _)| *anchor)), centre_of_mass(sources.iter().copied()))
        } else {
            let axis = (0..3).fold(0, |longest, axis| if sides[axis] > sides[longest] { axis } else { longest });
            let (middle, mut below) = ((low[axis] + high[axis]) / 2.0, 0);
            for place in 0..members.len() {
                // Swapping every time costs less than the branch would.
                let is_below = members[place].0[axis] < middle;
                members.swap(place, below);
                below += usize::from(is_below);
            }
            // Points on top of each other, or spread over very many scales, are split by count.
            let is_lopsided = below == 0 || below == members.len() || depth > 60;
            let split = points.start + if is_lopsided { members.len() / 2 } else { below };
            self.build(cloud, points.start..split, depth + 1);
            self.build(cloud, split..points.end, depth + 1);
            let halves = [&self.nodes[index + 1], &self.nodes[self.nodes[index + 1].next]];
            (
                centre_of_mass(halves.iter().map(|half| half.anchor)),
                centre_of_mass(halves.iter().map(|half| half.source)),
            )
        };
        let width_squared = sides.iter().map(|side| side * side).sum();
        self.nodes[index] = Node { points, next: self.nodes.len(), bounds: [low, high], anchor, source, width_squared };
    }

    /// Lists what pulls on a group: its own points, and then clusters that are far enough or the points of those that are not.
    fn walk(&mut self, own: usize, group: &Node, opening_angle: f64) {
        self.list.clear();
        self.list.extend(&self.sources[group.points.clone()]);
        let [low, high] = group.bounds;
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            let gap = |axis: usize| {
                let (below, above) = (low[axis] - node.anchor[axis], node.anchor[axis] - high[axis]);
                let outside = if below > above { below } else { above };
                if outside > 0.0 { outside * outside } else { 0.0 }
            };
            let is_near = node.width_squared > opening_angle * opening_angle * (gap(0) + gap(1) + gap(2));
            if index == own {
                index = node.next;
            } else if (index..node.next).contains(&own) || (is_near && node.next > index + 1) {
                index += 1;
            } else if is_near {
                self.list.extend(&self.sources[node.points.clone()]);
                index = node.next;
            } else {
                self.list.push(node.source);
                index = node.next;
            }
        }
    }
}
