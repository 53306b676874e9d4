//! The wireframes that stand for emitters and fields, and the mark on what an author has selected.

use super::visible_runs::Actor;
use super::{Stage, rgba};
use crate::base::math::{Quat, Vec3};
use crate::collision::geometry::Bounds;
use crate::schema::Color;
use crate::subsystems::emitters::emitter::{Emitter, Outlet};
use crate::view::design::{Item, List, Marker};
use std::f64::consts::PI;

impl Stage<'_> {
    pub(super) fn markers(&mut self, actor: &Actor) {
        let selected = self.viewer.design.and_then(|design| design.selected);
        for Marker { item, centre, radius, reach, direction, color } in self.viewer.markers() {
            let (opacity, width) = if selected == Some(item) { (1.0, 2.0) } else { (0.75, 1.2) };
            let axis = direction.direction();
            self.wire_sphere(centre, radius, axis.unwrap_or(Vec3::Y), 2, rgba(color, opacity), width);
            if let Some(reach) = reach {
                self.wire_sphere(centre, reach, axis.unwrap_or(Vec3::Y), 4, rgba(color, 0.45 * opacity), 0.75 * width);
            }
            if let Some(axis) = axis {
                self.draw_arrows(&[(centre + axis * radius, axis * (0.06 * self.unit), color)]);
            }
            if let (List::Groups, true) = (item.list, selected == Some(item))
                && let Some(emitter) = self.spec.groups[item.index].source().emitter()
            {
                self.outlet(emitter, centre, rgba(color, 0.7));
            }
        }
        selected.into_iter().for_each(|item| self.mark(item, actor));
    }

    pub(super) fn circle(&mut self, centre: Vec3, radius: f64, axis: Vec3, color: [u8; 4], width: f32) {
        let spoke =
            |step: u8| Quat::IDENTITY.turned(axis * (f64::from(step) * PI / 24.0)).rotate(axis.across()) * radius;
        (0..48).for_each(|step| self.stroke(centre + spoke(step), centre + spoke(step + 1), width, color));
    }

    /// `lines` is how many great circles go through its poles.
    fn wire_sphere(&mut self, centre: Vec3, radius: f64, axis: Vec3, lines: u8, color: [u8; 4], width: f32) {
        for line in (0..lines).map(|line| (f64::from(line) + 0.3) * PI / f64::from(lines)) {
            self.circle(centre, radius, Quat::IDENTITY.turned(axis * line).rotate(axis.across()), color, width);
        }
        for (across, along) in (1..lines).map(|line| libm::sincos(f64::from(line) * PI / f64::from(lines))) {
            self.circle(centre + axis * (along * radius), across * radius, axis, color, width);
        }
    }

    /// The shape that an emitter's points are born in.
    fn outlet(&mut self, emitter: &Emitter, centre: Vec3, color: [u8; 4]) {
        let (axis, radius) = (emitter.direction.direction().unwrap_or(Vec3::Y), emitter.radius);
        let (sine, cosine) = libm::sincos(emitter.spread);
        match emitter.shape {
            Outlet::Point => {}
            Outlet::Sphere => self.wire_sphere(centre, radius, axis, 3, color, 1.2),
            Outlet::Disc => self.circle(centre, radius, axis, color, 1.2),
            Outlet::Cone => self.circle(centre + axis * (radius * cosine), radius * sine, axis, color, 1.2),
            Outlet::Box => {
                self.edges(Bounds { min: centre - emitter.size / 2.0, max: centre + emitter.size / 2.0 }, color, 1.2)
            }
        }
    }

    fn mark(&mut self, Item { list, index }: Item, actor: &Actor) {
        let (model, color) = (actor.track.world.model(), Color::named("orange"));
        match list {
            List::Bodies if index < self.spec.bodies.len() => self.ring(
                actor.shown(model.members[index].slots.start).position,
                self.viewer.appearance(index).1,
                color,
            ),
            List::Springs if let Some(spring) = model.springs.get(index) => {
                let [from, to] = spring.ends.map(|end| end.on(&actor.shown(end.slot)));
                self.stroke(from, to, 14.0, rgba(color, 0.4));
            }
            List::Rods if let Some(rod) = model.rods.get(index) => {
                let [from, to] = rod.ends.map(|end| actor.shown(end).position);
                self.stroke(from, to, 14.0, rgba(color, 0.4));
            }
            List::Obstacles
                if let Some(bounds) = self.spec.obstacles.get(index).and_then(|own| own.solid().bounds()) =>
            {
                self.edges(bounds, rgba(color, 0.9), 1.5)
            }
            _ => {}
        }
    }
}
