//! The model: a scene compiled into what the solver reads. Nothing in it changes during a step.

use crate::base::math::Vec3;
use crate::collision::{ContactMaterial, MaterialTable, StaticColliders};
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::forces::spring::Spring;
use crate::dynamics::forces::{Force, Reach};
use crate::formula::Parameters;
use crate::ode::{CompiledIntegrator, Layout};
use crate::sim::exact::Solution;
use crate::sim::joints::Joints;
use crate::sim::measure::Watch;
use crate::subsystems::emitters::pool::EmitterPool;
use crate::subsystems::soft::{SoftBodies, SoftBody};
use crate::subsystems::sph::model::Fluids;
use std::ops::Range;
use std::sync::Arc;

/// A body or a group.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub slots: Range<usize>,
    pub is_group: bool,
    pub is_deformable: bool,
    pub fixed: bool,
    /// Its place in [`Model::steppers`].
    pub stepper: usize,
    pub radius: f64,
    pub finish: ContactMaterial,
    pub inertia_factor: f64,
    pub charge: f64,
    /// An emitter's place in [`Model::nurseries`].
    pub nursery: Option<usize>,
    /// Its place among the fluids of [`Model::waters`], or among the swarms of simple particles.
    pub fluid: Option<usize>,
    pub swarm: Option<usize>,
}

impl Member {
    /// A point of an emitter goes by the emitter's name here, since only the state knows its number.
    pub fn point_name(&self, slot: usize) -> String {
        let is_numbered = self.is_group && self.nursery.is_none();
        if is_numbered { format!("{}/{}", self.name, slot - self.slots.start) } else { self.name.clone() }
    }
}

/// Points that an integrator steps together. No force couples them to free points outside it.
#[derive(Clone)]
pub struct Part {
    pub slots: Range<usize>,
    /// Its place in [`Model::steppers`].
    pub stepper: usize,
    /// Whether its points pull on each other, and whether all the forces on them have a potential.
    pub is_coupled: bool,
    pub is_conservative: bool,
    /// Places in [`Model::springs`], in order of their lower slots.
    pub springs: Vec<usize>,
    /// The slots of the spheres that a force can turn, in order.
    pub rotors: Vec<usize>,
    pub joints: Arc<Joints>,
    pub has_rods: bool,
    /// The slots of its fluids, which come after its other loose points.
    pub wet: Range<usize>,
    /// It is 1 for any integrator but XPBD.
    pub substeps: usize,
}

impl Part {
    /// Where the slots of its deformable groups begin.
    pub fn loose_end(&self) -> usize {
        self.joints.structure.pieces.first().map_or(self.slots.end, |piece| self.slots.start + piece.rows.start)
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        Layout { points: self.slots.len(), rotors: self.rotors.len() }
    }

    pub fn turns(&self, slot: usize) -> bool {
        self.rotors.binary_search(&slot).is_ok()
    }
}

#[derive(Clone)]
pub struct Model {
    /// The bodies and then the groups, in the scene's order.
    pub members: Vec<Member>,
    /// The slots of the points that move. Fixed ones come before them, and simple particles after.
    pub free: Range<usize>,
    /// In order of their slots.
    pub parts: Vec<Part>,
    /// Parents before their children.
    pub nurseries: Vec<EmitterPool>,
    pub waters: Fluids,
    pub gravity: Vec3,
    /// In the scene's order.
    pub springs: Vec<Spring>,
    pub rods: Vec<Rod>,
    /// The slots of the points of groups that never move, in order.
    pub pins: Vec<usize>,
    /// Those of a part with no joints.
    pub unjointed: Arc<Joints>,
    pub forces: Vec<(Force, Reach)>,
    pub scenery: StaticColliders,
    pub materials: MaterialTable,
    /// The members that have a finish of their own, with its number, in order of their slots.
    pub finishes: Vec<(Range<usize>, u32)>,
    pub has_spheres: bool,
    /// The scene's integrator, and then any others that members have.
    pub steppers: Vec<CompiledIntegrator>,
    pub dt: f64,
    pub tolerance: f64,
    pub energy_tolerance: Option<f64>,
    /// Whether a method that measures its error moves anything.
    pub is_adaptive: bool,
    /// About what one evaluation of the forces costs, in units of a simple force on one point.
    pub effort: usize,
    pub parameters: Parameters,
    pub watch: Watch,
    /// Formulas that the bodies follow, in place of any integrator.
    pub solution: Option<Solution>,
}

impl Model {
    pub fn slot_count(&self) -> usize {
        self.free.end + self.waters.swarms.iter().map(|(_, swarm)| swarm.slots.len()).sum::<usize>()
    }

    /// Makes emitters' vacant slots count. At the start those hold samples of the points to come.
    pub fn admit_samples<R: crate::base::math::Real>(&self, points: &mut crate::dynamics::points::Points<R>) {
        self.nurseries.iter().for_each(|own| points.vacant[own.vacancy] = own.slots.end..own.slots.end);
    }

    pub fn has_variable_step(&self) -> bool {
        self.is_adaptive || self.energy_tolerance.is_some()
    }

    /// The names of some points, in quotes and as the subject of a sentence.
    pub fn names_of(&self, slots: &[usize]) -> String {
        let name =
            |&slot: &usize| Some(crate::base::error::quoted(&self.members[self.member_at(slot)?].point_name(slot)));
        slots.iter().filter_map(name).collect::<Vec<_>>().join(" and ")
    }

    /// Whether a slot is that of a fixed body or of a pinned point.
    #[inline]
    pub fn is_held(&self, slot: usize) -> bool {
        slot < self.free.start || self.pins.binary_search(&slot).is_ok()
    }

    pub fn structures(&self) -> impl Iterator<Item = &SoftBodies> {
        self.parts.iter().filter(|part| part.joints.deforms()).map(|part| &part.joints.structure)
    }

    /// A deformable member's share of its structure.
    pub fn piece(&self, member: usize) -> Option<(&SoftBodies, &SoftBody)> {
        let part =
            self.members[member].is_deformable.then(|| &self.parts[self.part_at(self.members[member].slots.start)])?;
        Some(&part.joints.structure).zip(part.joints.structure.pieces.iter().find(|piece| piece.member == member))
    }

    /// The scene's springs, and those of its groups.
    pub fn spring_count(&self) -> usize {
        self.springs.len() + self.structures().flat_map(|own| &own.links).filter(|link| link.stiffness > 0.0).count()
    }

    pub fn member_at(&self, slot: usize) -> Option<usize> {
        self.members.iter().position(|member| member.slots.contains(&slot))
    }

    #[inline]
    pub fn part_at(&self, slot: usize) -> usize {
        self.parts.partition_point(|part| part.slots.end <= slot)
    }

    #[inline]
    pub fn finish_at(&self, slot: usize) -> u32 {
        let next = self.finishes.partition_point(|(slots, _)| slots.end <= slot);
        self.finishes.get(next).filter(|(slots, _)| slots.contains(&slot)).map_or(0, |(_, finish)| *finish)
    }
}
