//! The built-in procedural textures, each of which is generated the first time that it is drawn.

use super::Image;
use crate::base::math::Random;
use crate::look::{Pattern, SpriteImage};
use crate::schema::Color;
use std::cell::RefCell;
use std::rc::Rc;

/// The side of a sprite's image, in texels.
const SPRITE_SIDE: u32 = 128;
/// The side of a pattern's image, in texels.
const PATTERN_SIDE: u32 = 256;

thread_local! {
    /// The images that have been generated, by name.
    static CACHE: RefCell<Vec<(&'static str, Rc<Image>)>> = RefCell::default();
}

/// The square image with this name, which is generated if it is not in the cache. `texel` gives the colour and the opacity at each
/// (u, v), from 0 to 1 rightward and downward.
fn cached(name: &'static str, side: u32, texel: &dyn Fn(f64, f64) -> (Color, f64)) -> Rc<Image> {
    CACHE.with_borrow_mut(|cache| {
        if let Some((_, image)) = cache.iter().find(|(known, _)| *known == name) {
            return image.clone();
        }
        let mut pixels = Vec::new();
        for index in 0..side * side {
            let [x, y] = [index % side, index / side].map(|place| (f64::from(place) + 0.5) / f64::from(side));
            let (color, opacity) = texel(x, y);
            pixels.extend(color.to_bytes().into_iter().chain([(255.0 * opacity + 0.5) as u8]));
        }
        let image = Rc::new(Image::new(side, side, pixels).expect("the side is in range"));
        cache.push((name, image.clone()));
        image
    })
}

/// A pseudo-random number from 0 to 1 that depends only on a cell's column and row.
fn cell_hash(column: f64, row: f64) -> f64 {
    Random::new(column as u64, "").branch(row as u64).uniform(0.0, 1.0)
}

/// The smoothstep function, which goes from 0 at `start` to 1 at `end` with no slope at either. `end` may be the smaller.
fn smoothstep(start: f64, end: f64, value: f64) -> f64 {
    let along = ((value - start) / (end - start)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}

/// Tiling value noise from −1 to 1, in four octaves. The coarsest has this many cells across and down.
fn noise(x: f64, y: f64, across: f64, down: f64) -> f64 {
    let octave = |scale: f64| {
        let (across, down) = (across * scale, down * scale);
        let (x, y) = ((x + 1.0) * across, (y + 1.0) * down);
        let corner =
            |right: f64, below: f64| cell_hash((x.floor() + right) % across, (y.floor() + below) % down + down);
        let row = |below: f64| {
            corner(0.0, below) + (corner(1.0, below) - corner(0.0, below)) * smoothstep(0.0, 1.0, x.fract())
        };
        (row(0.0) + (row(1.0) - row(0.0)) * smoothstep(0.0, 1.0, y.fract()) - 0.5) / scale
    };
    [1.0, 2.0, 4.0, 8.0].map(octave).iter().sum()
}

/// A colour with each channel multiplied by a factor.
fn scaled(Color(channels): Color, brightness: f64) -> Color {
    Color(channels.map(|channel| channel * brightness as f32))
}

/// The white image of a built-in sprite, for a point's colour to tint. Each fades out before its edge.
pub fn sprite(image: SpriteImage) -> Rc<Image> {
    cached(image.name(), SPRITE_SIDE, &|u, v| {
        let (x, y) = (2.0 * u - 1.0, 2.0 * v - 1.0);
        let r = libm::hypot(x, y);
        let gaussian = |width: f64, offset: f64| libm::exp(-offset * offset / (width * width));
        let (brightness, opacity) = match image {
            SpriteImage::Dot => (1.0, smoothstep(0.95, 0.6, r)),
            SpriteImage::Glow => (1.0, 0.65 * gaussian(0.2, r) + 0.35 * gaussian(0.55, r)),
            SpriteImage::Star => {
                let rays = gaussian(0.04, x).max(gaussian(0.04, y)) * (1.0 - r);
                (1.0, (gaussian(0.13, r) + 0.2 * gaussian(0.45, r) + 0.8 * rays).min(1.0))
            }
            SpriteImage::Smoke => {
                let billow = noise(u, v, 4.0, 4.0);
                (0.95 + 0.06 * billow, smoothstep(0.95, 0.1, r + 0.3 * billow) * (0.8 + 0.3 * billow).min(1.0))
            }
            SpriteImage::Flake => {
                // The plane is folded into a twelfth of a turn, in which the flake is half of one arm, with barbs at 60°.
                let sixth = std::f64::consts::FRAC_PI_3;
                let (side, along) = libm::sincos(((libm::atan2(y, x) / sixth + 6.5).fract() - 0.5).abs() * sixth);
                let (side, along) = (side * r, along * r);
                let barb = |root: f64| {
                    gaussian(0.045, (along - root) * 0.866 - side * 0.5) * smoothstep(0.4, 0.3, side + 0.3 * root)
                };
                (1.0, (gaussian(0.055, side) + barb(0.3) + barb(0.56) + gaussian(0.25, r)).min(1.0))
            }
            SpriteImage::Bubble => {
                (1.0, (0.1 + 0.7 * gaussian(0.12, r - 0.82) + gaussian(0.16, libm::hypot(x + 0.33, y + 0.36))).min(1.0))
            }
        };
        (scaled(Color::hex(0xffffff), brightness), opacity * smoothstep(1.0, 0.86, r))
    })
}

/// The image of a built-in pattern, which repeats without a seam.
pub fn pattern(pattern: Pattern) -> Rc<Image> {
    cached(pattern.name(), PATTERN_SIDE, &|x, y| {
        // Lays blocks in courses, with each course shifted along from the last. Returns a random number for the block at (x, y), and a
        // weight that is 0 in a joint and 1 on a block's face.
        let masonry = |across: f64, courses: f64, shift: f64, joint: f64| {
            let course = (y * courses).floor();
            let along = x * across + shift * course;
            let inset = |coordinate: f64, count: f64| (0.5 - (coordinate.fract() - 0.5).abs()) / count;
            let edge = inset(along, across).min(inset(y * courses, courses));
            (cell_hash(along.floor() % across, course), smoothstep(0.4 * joint, 1.4 * joint, edge) as f32)
        };
        let color = match pattern {
            Pattern::Bricks => {
                let (shade, face) = masonry(4.0, 10.0, 0.5, 0.007);
                let clay = Color::hex(0x9c5540).mix(Color::hex(0xbd7f5e), shade as f32);
                scaled(Color::hex(0xb8b0a4).mix(clay, face), 0.92 + 0.14 * noise(x, y, 16.0, 16.0))
            }
            Pattern::Planks => {
                let (shade, face) = masonry(1.0, 8.0, 0.375, 0.003);
                let wood = Color::hex(0x9a7048).mix(Color::hex(0xc39a68), shade as f32);
                Color::hex(0x4a3422).mix(scaled(wood, 0.95 + 0.14 * noise(x + shade, y, 2.0, 40.0)), face)
            }
            Pattern::Tiles => {
                let (shade, face) = masonry(4.0, 4.0, 0.0, 0.005);
                Color::hex(0x77787a)
                    .mix(scaled(Color::hex(0xd9d8d4), 0.84 + 0.14 * shade + 0.08 * noise(x, y, 8.0, 8.0)), face)
            }
            Pattern::Checks | Pattern::Stripes => {
                // Bands of dyed thread, which are darker where they cross.
                let band =
                    |coordinate: f64, count: f64| smoothstep(0.23, 0.27, ((coordinate * count).fract() - 0.5).abs());
                let dye = if pattern == Pattern::Checks { (band(x, 8.0) + band(y, 8.0)) / 2.0 } else { band(y, 3.0) };
                scaled(Color::hex(0xffffff), 1.0 - 0.45 * dye + 0.03 * noise(x, y, 32.0, 32.0))
            }
            Pattern::Rough => {
                scaled(Color::hex(0xffffff), 0.86 + 0.1 * noise(x, y, 4.0, 4.0) + 0.07 * noise(x, y, 24.0, 24.0))
            }
        };
        (color, 1.0)
    })
}
