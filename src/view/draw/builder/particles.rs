//! Points that change as they age, and sprites.

use super::visible_runs::Actor;
use super::{Stage, rgba};
use crate::backend::gpu::{InstanceKind, RAMP_STEPS};
use crate::base::math::Vec3;
use crate::dynamics::points::Point;
use crate::look::{Blend, Look, SpriteImage};
use crate::schema::Color;
use crate::view::color_scale::Scale;
use crate::view::draw::list::Sprite;
use crate::view::draw::textures;
use crate::view::legend;

/// One point as it is to be drawn.
pub(super) struct Particle {
    pub point: Point,
    pub color: [u8; 4],
    /// A factor on its look's size.
    pub size: f64,
    age: f64,
    number: u32,
}

impl Particle {
    /// From −1 to 1, and its own for life. Multiples of an irrational number are spread evenly.
    fn quirk(&self, which: usize) -> f64 {
        let step = [0x9e37_79b9_u32, 0xc13f_a9a9, 0x91e1_0da5][which];
        f64::from(self.number.wrapping_mul(step) as i32) / f64::from(i32::MAX)
    }
}

/// The two values that a fraction of life lies between, where they are spread evenly over it, and how far along it is.
fn between<T: Copy>(values: &[T], life: f64, default: T) -> (T, T, f64) {
    let place = life * values.len().saturating_sub(1) as f64;
    let first = values.get(place as usize).copied().unwrap_or(default);
    (first, values.get(place as usize + 1).copied().unwrap_or(first), place.fract())
}

/// The colour and the size at a fraction of life.
pub(super) fn at_age(look: &Look, life: f64, color: Color, is_tinted: bool) -> ([u8; 4], f32) {
    let number = |values: &[f64]| {
        let (from, to, along) = between(values, life, 1.0);
        (from + (to - from) * along) as f32
    };
    let (from, to, along) = between(if is_tinted { &[] } else { &look.colors }, life, color);
    (rgba(from.mix(to, along as f32), number(&look.opacities)), number(&look.sizes))
}

impl Stage<'_> {
    /// The colour and the size at each step of a member's life, or of its scale if it has one. Where nothing varies there is one step.
    pub(super) fn life(&self, actor: &Actor, member: usize) -> (Vec<([u8; 4], f32)>, Option<Scale>) {
        let (look, color) = (self.spec.look(member), self.tint_of(actor, member));
        let is_emitted = actor.track.world.model().members[member].nursery.is_some();
        // White is for an image to tint. Without that, a point would be lost on a pale background.
        let is_bare = is_emitted && look.color.is_none() && self.finish(color, &look.material).1.is_none();
        let lacks_image = legend::material(self.spec, &look.material).is_some_and(|(_, own)| own.texture.is_some());
        let color = if is_bare && lacks_image && actor.tint.is_none() { Color::series(member) } else { color };
        let is_tinted = actor.tint.is_some() || self.viewer.design.is_some();
        let scale = self.viewer.scale(member).filter(|_| !is_tinted);
        let ramp = scale.as_ref().map(|scale| Look { colors: scale.colors.clone(), ..look.clone() });
        let step = |step: usize| {
            at_age(ramp.as_ref().unwrap_or(look), step as f64 / (RAMP_STEPS - 1) as f64, color, is_tinted)
        };
        let varies = is_emitted || look.colors.len() > 1 || scale.is_some();
        ((0..if varies { RAMP_STEPS } else { 1 }).map(step).collect(), scale)
    }

    /// Visits a member's living points. In a group that no emitter made, a life is laid out along their numbers.
    pub(super) fn each_particle(&mut self, actor: &Actor, member: usize, visit: &mut dyn FnMut(&mut Self, Particle)) {
        let (world, look, (life, scale)) = (&actor.track.world, self.spec.look(member), self.life(actor, member));
        let (nursery, count, varies) =
            (world.model().members[member].nursery, world.living(member).len(), life.len() > 1);
        let is_wet = world.model().water(member).is_some();
        let lag = actor.lag * world.clock().dt;
        // Where slots change hands, a point is traced back along its velocity.
        let traced_back = |point: Point| Point { position: point.position - point.velocity * lag, ..point };
        for (index, slot) in world.living(member).enumerate() {
            let (point, age, number, fraction) = match nursery {
                None => (
                    if is_wet { traced_back(world.point(slot)) } else { actor.shown(slot) },
                    world.time() - lag,
                    slot as u32,
                    if varies { index as f64 / count as f64 } else { 0.0 },
                ),
                Some(nursery) => {
                    let (age, number) = world.age(nursery, index);
                    let life = (age - lag) / world.model().nurseries[nursery].lifetime(number);
                    (traced_back(world.point(slot)), age - lag, number, life)
                }
            };
            let along = scale.as_ref().map_or(fraction, |scale| scale.place(world, member, slot));
            if let Some(&(color, size)) =
                life.get((along * (RAMP_STEPS - 1) as f64) as usize).filter(|_| fraction >= 0.0)
            {
                let mut particle = Particle { point, color, size: size.into(), age, number };
                particle.size *= 1.0 + look.size_variation * particle.quirk(0);
                visit(self, particle);
            }
        }
    }

    pub(super) fn sprites(&mut self, actor: &Actor, member: usize, radius: f64) {
        let look = self.spec.look(member);
        let built_in = || textures::sprite(look.sprite.unwrap_or(SpriteImage::Dot));
        let image = self.finish(Color::NEUTRAL, &look.material).1.unwrap_or_else(built_in);
        let texture = self.picture.sprites.texture(image);
        let (cover, shading) = (if look.blend == Blend::Alpha { 255 } else { 0 }, (255.0 * look.shading) as u8);
        let pattern = Sprite { radius: self.length(radius), cover, shading, texture, ..bytemuck::Zeroable::zeroed() };
        if let Some(herd) = self.herd(actor, member, InstanceKind::Sprites, bytemuck::bytes_of(&pattern)) {
            return self.picture.sprite_herds.push((herd, texture));
        }
        let pace = 1.0 / self.spec.view.speed;
        self.each_particle(actor, member, &mut |stage, mut particle| {
            if look.flicker > 0.0 {
                let beat = (particle.age * pace * (7.0 + 3.0 * particle.quirk(2)) + 2.0 + particle.quirk(1)).fract();
                particle.color[3] =
                    (f64::from(particle.color[3]) * (1.0 - look.flicker * (2.0 * beat - 1.0).abs())) as u8;
            }
            // A streak reaches no further back than the point's birth.
            let streak: Vec3 = particle.point.velocity * (look.stretch.min(particle.age) / stage.unit);
            let turn = |spin: f64| std::f64::consts::PI * particle.quirk(1) + spin * particle.quirk(2) * particle.age;
            let sprite = Sprite {
                position: stage.place(particle.point.position),
                radius: stage.length(radius * particle.size),
                streak: streak.cast().to_array(),
                angle: look.spin.map_or(0.0, turn) as f32,
                color: particle.color,
                ..pattern
            };
            stage.picture.sprites.list.push(sprite);
        });
    }
}
