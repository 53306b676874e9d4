//! What moves: points, springs, trails, arrows and the user's hand.

use super::{Stage, is_dark, plain, rgba};
use crate::lab::legend;
use crate::lab::trails::Trail;
use crate::look::{Shape, SpringShape};
use crate::math::Vec3;
use crate::param::Color;
use crate::render::picture::{Mesh, Solid};

/// Past these counts, springs are lines, spheres have fewer faces, and the rest of the points get no arrows.
const COILS: usize = 24;
const FINE_SPHERES: usize = 150;
const ARROWS: usize = 1000;

impl Stage<'_> {
    pub(super) fn points(&mut self) {
        let (lab, lag) = (&self.viewer.lab, self.viewer.lab.lag());
        let model = lab.world().model();
        for (index, member) in
            model.members.iter().enumerate().filter(|(index, _)| legend::look(self.spec, *index).visible)
        {
            let (look, color) = (legend::look(self.spec, index), legend::member_color(self.spec, index));
            let (shape, radius) = self.viewer.appearance(index);
            let points = member.slots.clone().map(|slot| lab.shown(slot, lag));
            let mesh = match shape {
                Shape::Point => {
                    let width = if member.slots.len() > 3000 { 2.5 } else { 5.0 };
                    points.for_each(|point| self.stroke(point.position, point.position, width, rgba(color, 0.9)));
                    continue;
                }
                Shape::Cube => Mesh::Cube,
                Shape::Sphere if model.free.end <= FINE_SPHERES || radius > 0.02 * self.unit => Mesh::Sphere,
                Shape::Sphere => Mesh::CoarseSphere,
            };
            let (mut solid, texture) = self.finish(color, &look.material);
            // A cube has about the volume of the sphere that it stands for.
            solid.scale = [self.length(if shape == Shape::Cube { 0.8 * radius } else { radius }); 3];
            if member.radius > 0.0 && !member.fixed && shape == Shape::Sphere && texture.is_none() {
                solid.color[3] = if look.material.is_some() { 12 } else { 70 };
            }
            for point in points {
                let (position, rotation) = (self.place(point.position), point.orientation.cast().to_array());
                self.picture.add(mesh.clone(), texture, true, Solid { position, rotation, ..solid });
            }
        }
    }

    pub(super) fn springs(&mut self) {
        let (lab, lag) = (&self.viewer.lab, self.viewer.lab.lag());
        let springs = &lab.world().model().springs;
        let steel = Color::hex(if is_dark(self.background) { 0xaeb7c6 } else { 0x7d8696 });
        for (spring, declared) in springs.iter().zip(&self.spec.springs).filter(|(_, declared)| declared.look.visible) {
            let ends = spring.ends.map(|end| (lab.shown(end.slot, lag), end.offset));
            let [from, to] = ends.map(|(point, offset)| point.position + point.orientation.rotate(offset));
            let default = if springs.len() <= COILS { SpringShape::Coil } else { SpringShape::Line };
            if declared.look.shape.unwrap_or(default) == SpringShape::Line {
                // The colour is half way at a strain of 1%, so that it shows in stiff structures and soft ones alike.
                let strain = ((to - from).length() / spring.rest_length.max(1e-9 * self.unit) - 1.0) as f32;
                let by_strain = steel
                    .mix(Color::named(if strain > 0.0 { "red" } else { "blue" }), 1.0 - 0.01 / (0.01 + strain.abs()));
                self.stroke(from, to, 2.0, rgba(declared.look.color.unwrap_or(by_strain), 1.0));
                continue;
            }
            // The part of a coil inside a sphere would be hidden, and its turns wasted.
            let (span, axis) = ((to - from).length(), (to - from).direction().unwrap_or(Vec3::ZERO));
            let [inset_from, inset_to] = ends
                .map(|(point, offset)| if offset == Vec3::ZERO { (0.95 * point.radius).min(0.4 * span) } else { 0.0 });
            let radius = 0.011 * self.unit;
            let wire = Solid {
                thickness: self.length(0.17 * radius),
                specular: [170; 4],
                ..plain(declared.look.color.unwrap_or(steel))
            };
            self.lay(Mesh::Coil, from + axis * inset_from, to - axis * inset_to, radius, wire);
        }
    }

    pub(super) fn trails(&mut self) {
        let (lab, lag) = (&self.viewer.lab, self.viewer.lab.lag());
        let members = &lab.world().model().members;
        for ghost in lab.trails.ghosts.iter().filter(|ghost| ghost.member < members.len()) {
            let path = ghost.samples.iter().map(|sample| sample.position);
            self.polyline(path, |_| 0.35, legend::member_color(self.spec, ghost.member).mix(self.ink, 0.5), 1.5);
        }
        for Trail { member, number, samples, .. } in &lab.trails.live {
            let behind = samples.iter().filter(|sample| sample.step < lab.world().clock().steps);
            let head = lab.shown(members[*member].slots.start + number, lag).position;
            let opacity = |index: usize| 0.85 * (0.15 + 2.0 * index as f32 / samples.len() as f32).min(1.0);
            self.polyline(
                behind.map(|sample| sample.position).chain([head]),
                opacity,
                legend::member_color(self.spec, *member),
                2.0,
            );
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

    pub(super) fn arrows(&mut self) {
        let (lab, framing, view) = (&self.viewer.lab, &self.viewer.framing, &self.spec.view);
        let shown = lab.world().model().free.clone().take(ARROWS);
        // The longest arrow of the first seconds spans a sixth of the frame.
        let scaled = |value: Vec3, top: f64| value * (self.unit / 6.0 / if top > 0.0 { top } else { 1.0 });
        let mut arrows = Vec::new();
        if view.velocity_arrows {
            arrows.extend(shown.clone().map(|slot| {
                (slot, scaled(lab.world().point(slot).velocity, framing.top_speed), legend::velocity_color())
            }));
        }
        if view.force_arrows {
            let end = lab.world().model().free.start + shown.len();
            lab.world().forces(|slot, force| {
                arrows.extend((slot < end).then(|| (slot, scaled(force, framing.top_force), legend::force_color())))
            });
        }
        let (width, lag) = (self.unit * if arrows.len() > 50 { 0.0012 } else { 0.003 }, lab.lag());
        for mesh in [Mesh::Cylinder, Mesh::Cone] {
            for &(slot, arrow, color) in arrows.iter().filter(|(_, arrow, _)| arrow.length() > width) {
                // It starts at the body's surface, so that a short one is not hidden inside.
                let (length, axis) = (arrow.length().min(self.unit), arrow / arrow.length());
                let radius = lab.world().model().member_at(slot).map_or(0.0, |member| self.viewer.appearance(member).1);
                let tail = lab.shown(slot, lag).position + axis * (0.95 * radius);
                let head = (7.0 * width).min(length);
                let neck = tail + axis * (length - head);
                match mesh {
                    Mesh::Cone => self.lay(Mesh::Cone, neck, tail + axis * length, 0.4 * head, plain(color)),
                    _ => self.lay(Mesh::Cylinder, tail, neck, width, plain(color)),
                }
            }
        }
    }

    pub(super) fn hand_and_selection(&mut self) {
        let (lab, lag) = (&self.viewer.lab, self.viewer.lab.lag());
        let color = rgba(legend::energy_color("energy.supplied").unwrap_or_default(), 1.0);
        if let Some(hand) = lab.world().hand() {
            self.stroke(lab.shown(hand.slot, lag).position, hand.target, 2.5, color);
            self.stroke(hand.target, hand.target, 9.0, color);
        }
        if let Some(slot) = self.viewer.selected_slot()
            && let Some(member) = lab.world().model().member_at(slot)
        {
            let (camera, centre) = (self.viewer.camera(), lab.shown(slot, lag).position);
            let radius = 1.15 * self.viewer.appearance(member).1 + 0.006 * self.unit;
            let ring = (0..=48).map(|step| libm::sincos(f64::from(step) * std::f64::consts::TAU / 48.0));
            self.polyline(
                ring.map(|(sine, cosine)| centre + (camera.right * cosine + camera.up * sine) * radius),
                |_| 0.8,
                self.ink,
                1.5,
            );
        }
    }
}
