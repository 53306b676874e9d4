//! A draw list's sprites, and the order that they are drawn in.

use super::Image;
use super::list::Sprite;
use std::rc::Rc;

/// The most sprites that are sorted by depth alone. With more, those in one slice of depth are grouped by texture, which bounds the
/// number of draw calls.
const MAX_EXACTLY_SORTED: usize = 500;
/// The number of slices into which the sprites' range of depth is divided.
const DEPTH_SLICES: f32 = 96.0;

/// The sprites of one frame, with their images.
#[derive(Default)]
pub struct Sprites {
    pub list: Vec<Sprite>,
    pub textures: Vec<Rc<Image>>,
    /// Scratch for sorting. From the highest bits down, a key holds a sprite's slice, its texture, its depth within the slice and
    /// its index.
    sort_keys: Vec<u64>,
    /// Scratch that receives the sorted sprites.
    sorted: Vec<Sprite>,
}

impl Sprites {
    pub fn clear(&mut self) {
        self.list.clear();
        self.textures.clear();
    }

    /// The index of an image in [`Self::textures`], to which it is added if it is new.
    pub fn texture_index(&mut self, image: Rc<Image>) -> u16 {
        let known = self.textures.iter().position(|known| Rc::ptr_eq(known, &image));
        known.unwrap_or_else(|| {
            self.textures.push(image);
            self.textures.len() - 1
        }) as u16
    }

    /// Sorts the sprites for alpha blending, with the furthest along `forward` first. If all are additive, their order does not matter.
    pub fn sort_back_to_front(&mut self, forward: [f32; 3]) {
        if self.list.iter().all(|sprite| sprite.cover == 0) {
            return;
        }
        let depth = |sprite: &Sprite| glam::Vec3::from(sprite.position).dot(forward.into());
        let widen = |(near, far): (f32, f32), depth: f32| (near.min(depth), far.max(depth));
        let (nearest, furthest) = self.list.iter().map(depth).fold((1.0, -1.0), widen);
        // A few strays must not thicken the slices, so only the depths within one picture unit of the frame's centre count.
        let near = nearest.max(-1.0);
        let far = furthest.min(1.0);
        let slices_per_unit = DEPTH_SLICES / (far - near).max(1e-9);
        let is_exact = self.list.len() <= MAX_EXACTLY_SORTED;
        self.sort_keys.clear();
        self.sort_keys.extend(self.list.iter().zip(0..).map(|(sprite, index): (&Sprite, u64)| {
            // The strays get half as many slices again on each side.
            let slice = ((far - depth(sprite)) * slices_per_unit).clamp(-0.5 * DEPTH_SLICES, 1.5 * DEPTH_SLICES)
                + 0.5 * DEPTH_SLICES;
            let texture = if is_exact { 0 } else { u64::from(sprite.texture) & 0xff };
            (slice as u64) << 56 | texture << 48 | ((slice.fract() * 65536.0) as u64) << 32 | index
        }));
        self.sort_keys.sort_unstable();
        self.sorted.clear();
        self.sorted.extend(self.sort_keys.iter().map(|&key| self.list[key as u32 as usize]));
        std::mem::swap(&mut self.list, &mut self.sorted);
    }
}
