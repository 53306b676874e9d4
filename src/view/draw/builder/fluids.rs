//! Liquids, and their taps and drains.

use super::particles::Particle;
use super::visible_runs::Actor;
use super::{Stage, plain, rgba};
use crate::backend::gpu::InstanceKind;
use crate::base::math::Vec3;
use crate::schema::Color;
use crate::view::draw::list::{Drop, Mesh};

impl Stage<'_> {
    /// Each point is a ball that takes its share of the light, so the colour deepens with the liquid however fine that is.
    pub(super) fn liquid(&mut self, actor: &Actor, member: usize, radius: f64) {
        let depth = self.spec.look(member).clarity.unwrap_or(0.12 * self.unit);
        let spacing = self.viewer.spacing(member).unwrap_or(radius);
        let thickness = (spacing * spacing * spacing / (std::f64::consts::PI * radius * radius * depth)) as f32;
        let losses: Vec<f32> = (0..=255_u8).map(|level| -2.2 * libm::logf(f32::from(level.max(24)) / 255.0)).collect();
        self.picture.globals.liquid[0] = self.picture.globals.liquid[0].max(self.length(radius));
        let pattern = Drop { position: [0.0; 3], radius: self.length(radius), absorbance: [thickness; 4] };
        if let Some(herd) = self.herd(actor, member, InstanceKind::Drops, bytemuck::bytes_of(&pattern)) {
            return self.picture.drop_herds.push(herd);
        }
        self.each_particle(actor, member, &mut |stage, Particle { point, color: [r, g, b, _], .. }| {
            let loss = |level: u8| losses[usize::from(level)] * thickness;
            let (position, radius) = (stage.place(point.position), stage.length(radius));
            stage.picture.drops.push(Drop { position, radius, absorbance: [loss(r), loss(g), loss(b), thickness] });
        });
    }

    pub(super) fn plumbing(&mut self) {
        for fluid in self.spec.groups.iter().filter_map(|group| group.source().fluid()) {
            for tap in &fluid.taps {
                let (back, radius) = (-tap.velocity.direction().unwrap_or(-Vec3::Y), tap.radius + fluid.spacing());
                self.lay(Mesh::Drum, tap.position, tap.position + back * (2.5 * radius), radius, plain(Color::NEUTRAL));
            }
            for drain in &fluid.drains {
                for (axis, corner) in (0..12).map(|edge| (edge / 4, edge % 4)) {
                    let [along, second, third] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
                    let side = |way: Vec3| way * way.dot(drain.size());
                    let from = drain.min + side(second) * (corner % 2) as f64 + side(third) * (corner / 2) as f64;
                    self.stroke(from, from + side(along), 1.5, rgba(Color::named("purple"), 0.7));
                }
            }
        }
    }
}
