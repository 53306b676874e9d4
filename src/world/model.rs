//! The model: a scene compiled into what the solver reads. Nothing in it changes during a step.

use crate::contact::{Contact, Scenery};
use crate::forces::Force;
use crate::forces::spring::Spring;
use crate::integrate::Method;
use crate::math::Vec3;
use std::ops::Range;

/// A body or a group.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub slots: Range<usize>,
    pub is_group: bool,
    pub fixed: bool,
    pub method: Method,
    pub radius: f64,
    pub restitution: Option<f64>,
}

impl Member {
    pub fn point_name(&self, slot: usize) -> String {
        if self.is_group { format!("{}/{}", self.name, slot - self.slots.start) } else { self.name.clone() }
    }
}

/// Points that an integrator steps together. No force couples them to free points outside it.
#[derive(Clone)]
pub struct Part {
    pub slots: Range<usize>,
    pub method: Method,
    /// Places in [`Model::springs`].
    pub springs: Vec<usize>,
    /// The slots of the spheres that a force can turn, in order.
    pub rotors: Vec<usize>,
}

impl Part {
    pub fn turns(&self, slot: usize) -> bool {
        self.rotors.binary_search(&slot).is_ok()
    }
}

#[derive(Clone)]
pub struct Model {
    /// The bodies and then the groups, in the scene's order.
    pub members: Vec<Member>,
    /// The slots of the points that move. Fixed ones come before them.
    pub free: Range<usize>,
    /// In order of their slots.
    pub parts: Vec<Part>,
    pub gravity: Vec3,
    /// In the scene's order.
    pub springs: Vec<Spring>,
    /// Each with the free slots that it acts on.
    pub forces: Vec<(Force, Vec<Range<usize>>)>,
    pub scenery: Scenery,
    pub contact: Contact,
    /// The members that have a restitution of their own, in order of their slots.
    pub restitutions: Vec<(Range<usize>, f64)>,
    pub has_spheres: bool,
    pub dt: f64,
}

impl Model {
    pub fn member_at(&self, slot: usize) -> Option<usize> {
        self.members.iter().position(|member| member.slots.contains(&slot))
    }

    #[inline]
    pub fn part_at(&self, slot: usize) -> usize {
        self.parts.partition_point(|part| part.slots.end <= slot)
    }

    #[inline]
    pub fn restitution_at(&self, slot: usize) -> Option<f64> {
        let next = self.restitutions.partition_point(|(slots, _)| slots.end <= slot);
        self.restitutions.get(next).filter(|(slots, _)| slots.contains(&slot)).map(|(_, restitution)| *restitution)
    }
}
