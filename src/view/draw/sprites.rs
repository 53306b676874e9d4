//! A picture's sprites, and the order that they are drawn in.

use super::Image;
use super::list::Sprite;
use std::rc::Rc;

/// With more sprites than this, those in one thin slice of depth are grouped by texture, which bounds the draw calls.
const EXACT: usize = 500;
const SLICES: f32 = 96.0;

#[derive(Default)]
pub struct Sprites {
    pub list: Vec<Sprite>,
    pub textures: Vec<Rc<Image>>,
    order: Vec<u64>,
    spare: Vec<Sprite>,
}

impl Sprites {
    pub fn clear(&mut self) {
        self.list.clear();
        self.textures.clear();
    }

    /// The number that a sprite knows an image by.
    pub fn texture(&mut self, image: Rc<Image>) -> u16 {
        let known = self.textures.iter().position(|known| Rc::ptr_eq(known, &image));
        known.unwrap_or_else(|| {
            self.textures.push(image);
            self.textures.len() - 1
        }) as u16
    }

    /// Puts the furthest along `forward` first. Light that only adds needs no order.
    pub fn sort(&mut self, forward: [f32; 3]) {
        if self.list.iter().all(|sprite| sprite.cover == 0) {
            return;
        }
        let depth = |sprite: &Sprite| glam::Vec3::from(sprite.position).dot(forward.into());
        let range = |(near, far): (f32, f32), depth: f32| (near.min(depth), far.max(depth));
        // A few strays must not thicken the slices, so only the depths about the frame count.
        let (near, far) = self.list.iter().map(depth).fold((1.0, -1.0), range);
        let (near, far) = (near.max(-1.0), far.min(1.0));
        let (scale, is_exact) = (SLICES / (far - near).max(1e-9), self.list.len() <= EXACT);
        self.order.clear();
        self.order.extend(self.list.iter().zip(0..).map(|(sprite, index): (&Sprite, u64)| {
            let place = ((far - depth(sprite)) * scale).clamp(-0.5 * SLICES, 1.5 * SLICES) + 0.5 * SLICES;
            let texture = if is_exact { 0 } else { u64::from(sprite.texture) & 0xff };
            (place as u64) << 56 | texture << 48 | ((place.fract() * 65536.0) as u64) << 32 | index
        }));
        self.order.sort_unstable();
        self.spare.clear();
        self.spare.extend(self.order.iter().map(|&key| self.list[key as u32 as usize]));
        std::mem::swap(&mut self.list, &mut self.spare);
    }
}
