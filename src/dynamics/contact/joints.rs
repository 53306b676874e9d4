//! The joints between solver bodies, and the **mechanisms**: the sets of bodies that joints connect.
//!
//! The free paths already have the joints' forces. So the contact solvers only keep what they change consistent with the
//! joints' rows, which [`super::row_set`] builds from this list.

use super::body::SolverBody;
use super::sets::DisjointSets;
use crate::base::math::Vec3;
use crate::collision::NONE;
use crate::dynamics::constraints::rods::Rod;

/// A joint between two solver bodies, or between one and something that no contact moves.
pub struct Joint {
    pub rod: Rod,
    /// The index of the solver body at each end, or [`NONE`] for an end that is fixed or pinned.
    pub bodies: [u32; 2],
    /// The position of each end that is fixed or pinned, in m.
    pub anchors: [Vec3; 2],
    /// The next joint in the linked list of this joint's first free body, or [`NONE`].
    next: u32,
}

/// The joints of one step.
#[derive(Default)]
pub struct Joints {
    list: Vec<Joint>,
    mechanisms: DisjointSets,
    /// The next body in the circular list of each body's mechanism, or [`NONE`] for a body with no joint.
    ring: Vec<u32>,
    /// The first joint in the linked list of each body, or [`NONE`]. Each joint is in one list.
    heads: Vec<u32>,
}

impl Joints {
    pub fn clear(&mut self) {
        self.list.clear();
        self.ring.clear();
        self.heads.clear();
    }

    /// Adds a rod, unless one of its free ends is not among the bodies. `position` gives that of a fixed or pinned slot.
    pub fn add_rod(&mut self, rod: &Rod, bodies: &[SolverBody], position: &dyn Fn(usize) -> Vec3) {
        let mut joint = Joint { rod: *rod, bodies: [NONE; 2], anchors: [Vec3::ZERO; 2], next: NONE };
        for (side, slot) in rod.ends.into_iter().enumerate() {
            if rod.inverse_masses[side] == 0.0 {
                joint.anchors[side] = position(slot);
            } else if let Ok(index) = bodies.binary_search_by_key(&slot, |body| body.slot) {
                joint.bodies[side] = index as u32;
            } else {
                return;
            }
        }
        self.add(joint, bodies);
    }

    fn add(&mut self, mut joint: Joint, bodies: &[SolverBody]) {
        let [first, second] = joint.bodies;
        let owner = first.min(second);
        if owner == NONE {
            return;
        }
        if self.list.is_empty() {
            self.mechanisms.reset(bodies);
            self.ring.resize(bodies.len(), NONE);
            self.heads.resize(bodies.len(), NONE);
        }
        for body in joint.bodies {
            if let Some(next @ &mut NONE) = self.ring.get_mut(body as usize) {
                *next = body;
            }
        }
        // Swapping one successor in each of two circular lists makes them one.
        if first.max(second) != NONE && self.mechanisms.unite(joint.bodies) {
            self.ring.swap(first as usize, second as usize);
        }
        joint.next = std::mem::replace(&mut self.heads[owner as usize], self.list.len() as u32);
        self.list.push(joint);
    }

    /// The number of joints.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether a body has a joint.
    #[inline(always)]
    pub(super) fn holds(&self, body: usize) -> bool {
        self.ring.get(body).is_some_and(|next| *next != NONE)
    }

    /// The two bodies of each joint that has two free ends.
    pub(super) fn free_ends(&self) -> impl Iterator<Item = [u32; 2]> {
        self.list.iter().map(|joint| joint.bodies).filter(|ends| !ends.contains(&NONE))
    }

    /// The bodies of a body's mechanism, beginning with itself. A body with no joint is the only one.
    #[inline]
    pub(super) fn mechanism(&self, body: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(body), move |&member| {
            self.ring.get(member).filter(|&&next| next != NONE && next as usize != body).map(|&next| next as usize)
        })
    }

    /// The joints in the linked list of a body. Those of all the bodies of a mechanism are all its joints, once each.
    pub(super) fn owned_by(&self, body: usize) -> impl Iterator<Item = &Joint> {
        let first = self.heads.get(body).and_then(|&head| self.list.get(head as usize));
        std::iter::successors(first, |joint| self.list.get(joint.next as usize))
    }
}
