//! Compiles a scene's soft groups into the subsystem's model.

use super::bodies::PlacedMesh;
use super::contact::{Collider, CollisionMesh, Feature};
use super::groups::as_soft;
use super::model::{SoftPart, SoftSubsystem};
use super::{Damage, SoftBodies, SoftMesh};
use crate::base::error::{Error, Result};
use crate::base::math::{Real, sort};
use crate::dynamics::constraints::RIGID;
use crate::dynamics::points::{Point, Points};
use crate::pipeline::builder::{SceneGroups, SubsystemBuilder};
use crate::pipeline::member::Member;
use crate::pipeline::model::Model;
use crate::pipeline::part::Part;
use crate::pipeline::type_map::SubsystemStates;
use std::sync::Arc;

/// Builds the [`SoftSubsystem`] of a scene.
#[derive(Default)]
pub struct SoftBuilder {
    /// Each soft group's index among the members, with its mesh.
    meshes: Vec<(usize, SoftMesh)>,
}

impl<R: Real> SubsystemBuilder<R> for SoftBuilder {
    fn describe_members(&mut self, scene: &SceneGroups, members: &mut [Member]) -> Result<()> {
        for group in &scene.groups {
            let Some(soft) = as_soft(group.source) else { continue };
            let mesh = soft.mesh(&mut scene.random(group)).map_err(|error| group.locate(error))?;
            if !group.integrator.is_xpbd() && mesh.links.iter().any(|link| link.stiffness >= RIGID) {
                let message = format!(
                    "without a finite \"stiffness\" this group cannot stretch, and {} cannot keep a length fixed. Give it a stiffness, or use the integrator \"xpbd\".",
                    group.integrator.title()
                );
                return Err(group.locate(Error::at("stiffness", message)));
            }
            let mut pins: Vec<_> = mesh.pins.iter().map(|&pin| (0.0, pin)).collect();
            sort(&mut pins);
            pins.dedup();
            let member = &mut members[group.member];
            member.pins = pins.into_iter().map(|(_, pin)| pin).collect();
            member.mesh_spacing = Some(mesh.properties.spacing);
            member.samples_air = mesh.properties.air_density.is_some();
            self.meshes.push((group.member, mesh));
        }
        Ok(())
    }

    fn starting_points(&self, _: &SceneGroups, member: usize, add: &mut dyn FnMut(Point)) {
        if let Some((_, mesh)) = self.meshes.iter().find(|(owner, _)| *owner == member) {
            mesh.points.iter().copied().for_each(add);
        }
    }

    fn build(
        &mut self,
        _: &SceneGroups,
        model: &mut Model,
        points: &mut Points<R>,
        states: &mut SubsystemStates,
    ) -> Result<()> {
        let mut parts = Vec::new();
        let mut elements = 0;
        for index in 0..model.parts.len() {
            if !model.parts[index].meshed.is_empty() {
                let soft = self.soft_part(model, index, points, elements);
                elements = soft.bodies.face_id(soft.bodies.faces.len());
                soft.describe(&mut model.parts[index]);
                parts.push(soft);
            }
        }
        if !parts.is_empty() {
            model.tracked_elements += elements;
            states.insert(Damage::none(elements));
            model.add_subsystem(Arc::new(SoftSubsystem { parts }));
        }
        Ok(())
    }
}

impl SoftBuilder {
    /// Joins the meshes in the part with an index. Their elements' ids begin at `first_element`.
    fn soft_part<R: Real>(&self, model: &Model, index: usize, points: &Points<R>, first_element: usize) -> SoftPart {
        let part = &model.parts[index];
        let origin = part.slots.start;
        let placed = self.meshes.iter().filter_map(|(member, mesh)| {
            let start = model.members[*member].slots.start;
            part.slots.contains(&start).then(|| PlacedMesh { member: *member, first_row: start - origin, mesh })
        });
        let mut soft = SoftPart {
            part: index,
            bodies: SoftBodies::new(origin, part.slots.len(), first_element, placed),
            collision_mesh: CollisionMesh::default(),
            fixed_spheres: Vec::new(),
            can_collide: false,
        };
        soft.add_sphere_colliders(model, part);
        soft.add_body_colliders(model, points);
        soft.collision_mesh.tied_pairs = soft.points_tied_within_spheres(model, part, points);
        soft.can_collide = soft.collision_mesh.has_pairs() || !model.collision.static_colliders.list.is_empty();
        soft
    }
}

impl SoftPart {
    /// Tells a part what its soft bodies mean for its integration.
    fn describe(&self, part: &mut Part) {
        let is_damped = self.bodies.links.iter().any(|link| link.damping > 0.0);
        part.is_conservative &= !is_damped && self.bodies.list.iter().all(|body| body.properties.drag == 0.0);
        part.element_cost = self.bodies.cost();
        part.strain_energy = self.bodies.reference_strain_energy();
        // Friction against a surface can turn any sphere.
        let spheres = self.collision_mesh.colliders.iter().filter(|collider| collider.is_sphere);
        let slots = spheres.flat_map(|collider| collider.rows.clone()).map(|row| part.slots.start + row);
        part.rotors = slots.filter(|slot| part.slots.contains(slot)).collect();
    }

    /// Adds the part's own spheres and the scene's fixed ones to the collision mesh.
    fn add_sphere_colliders(&mut self, model: &Model, part: &Part) {
        let can_be_met =
            |member: &&Member| member.radius > 0.0 && (member.fixed || part.slots.contains(&member.slots.start));
        for member in model.members.iter().filter(can_be_met) {
            let first = match member.fixed {
                true => part.slots.len() + self.fixed_spheres.len(),
                false => member.slots.start - part.slots.start,
            };
            self.fixed_spheres.extend(member.slots.clone().filter(|_| member.fixed));
            self.collision_mesh.add_spheres(Collider {
                rows: first..first + member.slots.len(),
                is_sphere: true,
                half_thickness: member.radius,
                contact_margin: member.radius,
                material: model.collision.material_at(member.slots.start),
                ..Collider::default()
            });
        }
    }

    /// Adds each soft body to the collision mesh, by its faces or else by its links.
    fn add_body_colliders<R: Real>(&mut self, model: &Model, points: &Points<R>) {
        let Self { bodies, collision_mesh, .. } = self;
        collision_mesh.spacing = bodies.list.iter().map(|body| body.properties.spacing).fold(f64::INFINITY, f64::min);
        for body in &bodies.list {
            let collider = Collider {
                rows: body.rows.clone(),
                is_sphere: false,
                half_thickness: body.properties.half_thickness,
                contact_margin: body.properties.contact_margin,
                material: model.collision.material_at(bodies.origin + body.rows.start),
                collides_with_itself: body.properties.collides_with_itself,
            };
            if body.faces.is_empty() {
                let edges = body
                    .links
                    .clone()
                    .map(|link| Feature { rows: bodies.links[link].ends, element: bodies.link_id(link) });
                collision_mesh.add_strands(collider, edges);
            } else {
                let faces = body
                    .faces
                    .clone()
                    .map(|face| Feature { rows: bodies.faces[face].corners, element: bodies.face_id(face) });
                collision_mesh.add_surface(collider, faces, &|row| bodies.position(points, row));
            }
        }
    }

    /// The rows of each sphere and of each soft point that starts within it, where a spring or a rod joins the two
    /// bodies. A rope may be tied on anywhere in a sphere, which must not then push it out.
    fn points_tied_within_spheres<R: Real>(&self, model: &Model, part: &Part, points: &Points<R>) -> Vec<[u32; 2]> {
        let origin = part.slots.start;
        let row_of = |slot: usize| match part.slots.contains(&slot) {
            true => Some(slot - origin),
            false => Some(part.slots.len() + self.fixed_spheres.iter().position(|&fixed| fixed == slot)?),
        };
        let springs = model.forces.springs.iter().map(|spring| spring.ends.map(|end| end.slot));
        let joined = springs.chain(model.constraints.rods.iter().map(|rod| rod.ends));
        let mut tied = Vec::new();
        for [sphere_slot, soft_slot] in joined.flat_map(|[first, second]| [[first, second], [second, first]]) {
            let sphere = points.get(sphere_slot);
            let body = self.bodies.list.iter().find(|body| body.rows.contains(&soft_slot.wrapping_sub(origin)));
            if let (Some(sphere_row), Some(body)) = (row_of(sphere_slot), body)
                && sphere.radius > 0.0
            {
                let distance = |row: usize| (self.bodies.position(points, row as u32) - sphere.position).length();
                let within = body
                    .rows
                    .clone()
                    .filter(|&row| distance(row) < sphere.radius + 2.0 * body.properties.half_thickness);
                tied.extend(within.map(|row| (sphere_row as f64, row)));
            }
        }
        sort(&mut tied);
        tied.into_iter().map(|(sphere, point)| [sphere as u32, point as u32]).collect()
    }
}
