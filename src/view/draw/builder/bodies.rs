//! What moves: points, springs, trails, arrows and the user's hand.

use super::particles::Particle;
use super::visible_runs::Actor;
use super::{Stage, is_dark, plain, rgba};
use crate::backend::gpu::InstanceKind;
use crate::base::math::Vec3;
use crate::look::{ColorBy, Shape, SpringShape};
use crate::schema::Color;
use crate::timeline::compared_run::Role;
use crate::timeline::run::Track;
use crate::timeline::trails::Trail;
use crate::view::draw::list::{Mesh, Solid, Stroke};
use crate::view::legend;

/// Past these counts, springs are lines, spheres have fewer faces, outlines are grey bodies, and the rest of the points get no arrows.
const COILS: usize = 24;
const FINE_SPHERES: usize = 150;
const RINGS: usize = 200;
const ARROWS: usize = 1000;

impl Stage<'_> {
    pub(super) fn tint_of(&self, actor: &Actor, member: usize) -> Color {
        let is_fixed = actor.track.world.model().members[member].fixed;
        actor.tint.filter(|_| !is_fixed).unwrap_or_else(|| legend::member_color(self.spec, member))
    }

    pub(super) fn points(&mut self, actor: &Actor) {
        let model = actor.track.world.model();
        for (index, member) in model.members.iter().enumerate() {
            let (look, color) = (self.spec.look(index), self.tint_of(actor, index));
            if !look.visible || (member.fixed && actor.rank > 0) {
                continue;
            }
            if let Some((structure, piece)) = model.piece(index) {
                self.deformable(actor, structure, piece);
                if !look.points || actor.rank > 0 {
                    continue;
                }
            }
            let (shape, radius) = self.viewer.appearance(index);
            // The true motion is an outline, which a run that follows it well sits inside.
            if actor.role != Role::Compared && model.free.len() <= RINGS {
                let color = color.mix(self.ink, 0.3);
                self.each_particle(actor, index, &mut |stage, own| stage.ring(own.point.position, radius, color));
                continue;
            }
            // Ghosts are a little smaller, so that those in one place do not flicker through each other.
            let radius = radius * (1.0 - 0.04 * actor.rank as f64);
            let mesh = match shape {
                Shape::Liquid if actor.rank == 0 => {
                    self.liquid(actor, index, radius);
                    continue;
                }
                // Two surfaces in one place would be one, so a ghost of a liquid is dots.
                Shape::Point | Shape::Liquid => {
                    self.dots(actor, index);
                    continue;
                }
                Shape::Sprite => {
                    self.sprites(actor, index, radius);
                    continue;
                }
                Shape::Cube => Mesh::Cube,
                Shape::Sphere if model.slot_count() <= FINE_SPHERES => Mesh::Sphere,
                Shape::Sphere if radius > 0.02 * self.unit && member.fluid.is_none() => {
                    if member.slots.len() <= FINE_SPHERES { Mesh::Sphere } else { Mesh::MediumSphere }
                }
                Shape::Sphere => Mesh::CoarseSphere,
            };
            let (mut solid, texture) = self.finish(color, &look.material);
            // A cube has about the volume of the sphere that it stands for.
            solid.scale = [self.length(if shape == Shape::Cube { 0.8 * radius } else { radius }); 3];
            if member.radius > 0.0 && !member.fixed && shape == Shape::Sphere && texture.is_none() {
                solid.color[3] = if look.material.is_some() { 12 } else { 70 };
            }
            if let Some(herd) = self.herd(actor, index, InstanceKind::Solids, bytemuck::bytes_of(&solid)) {
                self.picture.add_herd(herd, mesh, texture, None);
                continue;
            }
            self.each_particle(actor, index, &mut |stage, Particle { point, color: [r, g, b, _], size, .. }| {
                let (position, rotation) = (stage.place(point.position), point.orientation.cast().to_array());
                let mut solid = Solid { position, rotation, scale: [solid.scale[0] * size as f32; 3], ..solid };
                if !look.colors.is_empty() || look.color_by != ColorBy::None {
                    (solid.color, solid.ambient) = ([r, g, b, solid.color[3]], [r, g, b, 0]);
                }
                stage.picture.add(mesh.clone(), texture.as_ref(), true, solid);
            });
        }
    }

    fn dots(&mut self, actor: &Actor, index: usize) {
        let member = &actor.track.world.model().members[index];
        let (width, opacity) = match member.slots.len() {
            ..=3000 if member.nursery.is_none() => (5.0, 0.9),
            ..=3000 => (3.0, 0.9),
            _ if is_dark(self.background) => (1.6, 0.45),
            _ => (2.5, 0.9),
        };
        let pattern = Stroke {
            from: [0.0; 3],
            width: width as f32,
            to: [0.0; 3],
            color: [255, 255, 255, (255.0 * opacity) as u8],
        };
        if let Some(herd) = self.herd(actor, index, InstanceKind::Dots, bytemuck::bytes_of(&pattern)) {
            return self.picture.dot_herds.push(herd);
        }
        let is_plain = self.viewer.design.is_some();
        self.each_particle(actor, index, &mut |stage, Particle { point, color: [r, g, b, alpha], size, .. }| {
            let (alpha, size) = if is_plain { (255, 1.0) } else { ((f64::from(alpha) * opacity + 0.5) as u8, size) };
            stage.stroke(point.position, point.position, (width * size) as f32, [r, g, b, alpha]);
        });
    }

    fn steel(&self) -> Color {
        Color::hex(if is_dark(self.background) { 0xaeb7c6 } else { 0x7d8696 })
    }

    /// The colour is half way at a strain of 1%, so that it shows in stiff structures and soft ones alike.
    pub(super) fn strain_color(&self, length: f64, rest_length: f64) -> Color {
        let strain = (length / rest_length.max(1e-9 * self.unit) - 1.0) as f32;
        self.steel().mix(Color::named(if strain > 0.0 { "red" } else { "blue" }), 1.0 - 0.01 / (0.01 + strain.abs()))
    }

    pub(super) fn rods(&mut self, actor: &Actor) {
        for (rod, declared) in
            actor.track.world.model().rods.iter().zip(&self.spec.rods).filter(|(_, own)| own.look.visible)
        {
            let [from, to] = rod.ends.map(|end| actor.shown(end).position);
            match actor.tint.filter(|_| actor.rank > 0) {
                Some(tint) => self.stroke(from, to, 1.2, rgba(tint, 0.55)),
                None => {
                    let solid = Solid { specular: [170; 4], ..plain(declared.look.color.unwrap_or(self.steel())) };
                    self.lay(Mesh::Cylinder, from, to, declared.look.radius.unwrap_or(0.003 * self.unit), solid);
                }
            }
        }
    }

    pub(super) fn springs(&mut self, actor: &Actor) {
        let springs = &actor.track.world.model().springs;
        for (spring, declared) in springs.iter().zip(&self.spec.springs).filter(|(_, declared)| declared.look.visible) {
            let ends = spring.ends.map(|end| (actor.shown(end.slot), end.offset));
            let [from, to] = ends.map(|(point, offset)| point.position + point.orientation.rotate(offset));
            if let Some(tint) = actor.tint.filter(|_| actor.rank > 0) {
                if actor.role == Role::Compared {
                    self.stroke(from, to, 1.2, rgba(tint, 0.55));
                }
                continue;
            }
            let default = if springs.len() <= COILS { SpringShape::Coil } else { SpringShape::Line };
            let shape = declared.look.shape.unwrap_or(default);
            if shape == SpringShape::Line {
                let by_strain = self.strain_color((to - from).length(), spring.rest_length);
                self.stroke(from, to, 2.0, rgba(declared.look.color.unwrap_or(by_strain), 1.0));
                continue;
            }
            // The part of a coil inside a sphere would be hidden, and its turns wasted.
            let (span, axis) = ((to - from).length(), (to - from).direction().unwrap_or(Vec3::ZERO));
            let [inset_from, inset_to] = ends.map(|(point, offset)| {
                if offset == Vec3::ZERO && shape == SpringShape::Coil {
                    (0.95 * point.radius).min(0.4 * span)
                } else {
                    0.0
                }
            });
            let radius = declared.look.radius.unwrap_or(0.011 * self.unit);
            let (mesh, gauge) = if shape == SpringShape::Turn { (Mesh::Turn, 0.06) } else { (Mesh::Coil, 0.17) };
            let wire = Solid {
                thickness: self.length(gauge * radius),
                specular: [170; 4],
                ..plain(declared.look.color.unwrap_or(self.steel()))
            };
            self.lay(mesh, from + axis * inset_from, to - axis * inset_to, radius, wire);
        }
    }

    pub(super) fn trails(&mut self, actor: &Actor) {
        let Track { world, trails, .. } = actor.track;
        let members = &world.model().members;
        for ghost in trails.ghosts.iter().filter(|ghost| ghost.member < members.len()) {
            let path = ghost.samples.iter().map(|sample| sample.position);
            self.polyline(path, |_| 0.35, self.tint_of(actor, ghost.member).mix(self.ink, 0.5), 1.5);
        }
        for Trail { member, point_index: number, samples, .. } in &trails.live {
            let behind = samples.iter().filter(|sample| sample.step < world.clock().steps);
            let head = actor.shown(members[*member].slots.start + number).position;
            let opacity = |index: usize| 0.85 * (0.15 + 2.0 * index as f32 / samples.len() as f32).min(1.0);
            let (color, width) = (self.tint_of(actor, *member), if actor.role == Role::Compared { 2.0 } else { 1.0 });
            self.polyline(behind.map(|sample| sample.position).chain([head]), opacity, color, width);
        }
    }

    fn polyline(
        &mut self,
        mut path: impl Iterator<Item = Vec3>,
        opacity: impl Fn(usize) -> f32,
        color: Color,
        width: f32,
    ) {
        let Some(mut last) = path.next() else { return };
        for (index, next) in path.enumerate() {
            if (next - last).length() > 1e-3 * self.unit {
                self.stroke(std::mem::replace(&mut last, next), next, width, rgba(color, opacity(index)));
            }
        }
    }

    pub(super) fn arrows(&mut self, actor: &Actor) {
        let (world, framing, view) = (&actor.track.world, &self.viewer.framing, &self.spec.view);
        let mut arrows = Vec::new();
        let mut add = |slot: usize, value: Vec3, top: f64, color: Color| {
            if let Some(axis) = value.direction().filter(|_| slot < world.model().free.start + ARROWS) {
                // It starts at the body's surface, so that a short one is not hidden inside.
                let radius = world.model().member_at(slot).map_or(0.0, |member| self.viewer.appearance(member).1);
                // The longest arrow of the first seconds spans a sixth of the frame.
                let arrow = value * (self.unit / 6.0 / if top > 0.0 { top } else { 1.0 });
                arrows.push((actor.shown(slot).position + axis * (0.95 * radius), arrow, color));
            }
        };
        let living = (0..world.model().members.len()).flat_map(|member| world.living(member));
        for slot in
            living.filter(|slot| world.model().free.contains(slot)).take(if view.velocity_arrows { ARROWS } else { 0 })
        {
            add(slot, world.point(slot).velocity, framing.top_speed, legend::velocity_color());
        }
        if view.force_arrows {
            world.forces(|slot, force| add(slot, force, framing.top_force, legend::force_color()));
        }
        self.draw_arrows(&arrows);
    }

    /// Each is a tail, the way from there to its tip, and a colour.
    pub(super) fn draw_arrows(&mut self, arrows: &[(Vec3, Vec3, Color)]) {
        let width = self.unit * if arrows.len() > 50 { 0.0012 } else { 0.003 };
        for mesh in [Mesh::Cylinder, Mesh::Cone] {
            for &(tail, arrow, color) in arrows.iter().filter(|(_, arrow, _)| arrow.length() > width) {
                let (length, axis) = (arrow.length().min(self.unit), arrow / arrow.length());
                let head = (7.0 * width).min(length);
                let neck = tail + axis * (length - head);
                match mesh {
                    Mesh::Cone => self.lay(Mesh::Cone, neck, tail + axis * length, 0.4 * head, plain(color)),
                    _ => self.lay(Mesh::Cylinder, tail, neck, width, plain(color)),
                }
            }
        }
    }

    /// A circle that faces the camera, just clear of a body.
    pub(super) fn ring(&mut self, centre: Vec3, radius: f64, color: Color) {
        let (camera, radius) = (self.viewer.camera(), 1.15 * radius + 0.006 * self.unit);
        self.circle(centre, radius, camera.forward, rgba(color, 0.8), 1.5);
    }

    pub(super) fn hand_and_selection(&mut self, actor: &Actor) {
        let (world, color) =
            (&actor.track.world, rgba(legend::energy_color("energy.supplied").unwrap_or_default(), 1.0));
        if let Some(hand) = world.hand() {
            self.stroke(actor.shown(hand.slot).position, hand.target, 2.5, color);
            self.stroke(hand.target, hand.target, 9.0, color);
        }
        if let Some(slot) = self.viewer.selected_slot()
            && let Some(member) = world.model().member_at(slot)
        {
            self.ring(actor.shown(slot).position, self.viewer.appearance(member).1, self.ink);
        }
    }
}
