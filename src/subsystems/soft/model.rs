//! The soft bodies' share of the model.

use super::contact::{CollisionMesh, SolverPoint};
use super::{SoftBodies, SoftBody};
use crate::base::math::Real;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::pipeline::part::Part;

/// The model of a scene's soft bodies.
pub struct SoftSubsystem {
    /// An entry for each part that has soft bodies, in order of their slots.
    pub parts: Vec<SoftPart>,
}

/// The soft bodies in one part, and what they can collide with.
pub struct SoftPart {
    /// The index of the part in the model.
    pub part: usize,
    pub bodies: SoftBodies,
    pub collision_mesh: CollisionMesh,
    /// The slots of the scene's fixed spheres. The collision mesh gives them the rows after the part's own.
    pub fixed_spheres: Vec<usize>,
    /// Whether the bodies have anything to collide with: an obstacle, a sphere, each other or themselves.
    pub can_collide: bool,
}

impl SoftSubsystem {
    /// The soft bodies in a part, if it has any.
    #[inline]
    pub fn in_part(&self, part: &Part) -> Option<&SoftPart> {
        self.parts.iter().find(|soft| !part.meshed.is_empty() && soft.bodies.origin == part.slots.start)
    }
}

impl SoftPart {
    /// Fills `solver_points` with the part's points and then the fixed spheres, each at rest where the step begins.
    pub fn load_solver_points<R: Real>(&self, part: &Part, points: &Points<R>, solver_points: &mut Vec<SolverPoint>) {
        solver_points.clear();
        solver_points.extend(part.slots.clone().chain(self.fixed_spheres.iter().copied()).map(|slot| {
            let from = points.position.get(slot).cast();
            let velocity = points.velocity.get(slot).cast();
            let inverse_mass = if part.slots.contains(&slot) { 1.0 / points.mass[slot].to_f64() } else { 0.0 };
            SolverPoint { from, to: from, start_velocity: velocity, velocity, inverse_mass, ..SolverPoint::default() }
        }));
        part.pins.iter().for_each(|&slot| solver_points[slot - part.slots.start].inverse_mass = 0.0);
        for &slot in &part.rotors {
            let sphere = points.get(slot);
            let solver_point = &mut solver_points[slot - part.slots.start];
            solver_point.angular_velocity = sphere.angular_velocity;
            solver_point.radius = sphere.radius;
            solver_point.inverse_inertia = 1.0 / sphere.inertia();
        }
    }
}

impl Model {
    /// An entry for each part that has soft bodies.
    pub fn soft_parts(&self) -> &[SoftPart] {
        self.subsystems.get::<SoftSubsystem>().map_or(&[], |soft| &soft.parts)
    }

    /// The soft bodies of each part that has any.
    pub fn soft_bodies(&self) -> impl Iterator<Item = &SoftBodies> {
        self.soft_parts().iter().map(|soft| &soft.bodies)
    }

    /// The soft body that a member is, if it is one, with the lists that hold its elements.
    pub fn soft_body(&self, member: usize) -> Option<(&SoftBodies, &SoftBody)> {
        let mut candidates = self.soft_bodies().take_while(|_| self.members[member].is_meshed());
        candidates.find_map(|bodies| Some((bodies, bodies.list.iter().find(|body| body.member == member)?)))
    }
}
