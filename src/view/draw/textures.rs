//! The built-in textures, which are painted by code the first time that they are drawn.

use super::Image;
use crate::base::math::Random;
use crate::look::{Pattern, SpriteImage};
use crate::schema::Color;
use std::cell::RefCell;
use std::rc::Rc;

thread_local! {
    static PAINTED: RefCell<Vec<(&'static str, Rc<Image>)>> = RefCell::default();
}

/// `texel` gives the colour and the opacity at each place from 0 to 1, rightward and downward.
fn painted(name: &'static str, side: u32, texel: &dyn Fn(f64, f64) -> (Color, f64)) -> Rc<Image> {
    PAINTED.with_borrow_mut(|painted| {
        if let Some((_, image)) = painted.iter().find(|(known, _)| *known == name) {
            return image.clone();
        }
        let mut pixels = Vec::new();
        for index in 0..side * side {
            let [x, y] = [index % side, index / side].map(|place| (f64::from(place) + 0.5) / f64::from(side));
            let (color, opacity) = texel(x, y);
            pixels.extend(color.to_bytes().into_iter().chain([(255.0 * opacity + 0.5) as u8]));
        }
        let image = Rc::new(Image::new(side, side, pixels).expect("the side is in range"));
        painted.push((name, image.clone()));
        image
    })
}

/// From 0 to 1, and the same for the same cell.
fn chance(column: f64, row: f64) -> f64 {
    Random::new(column as u64, "").branch(row as u64).uniform(0.0, 1.0)
}

/// 0 below `low` and 1 above `high`, with no corner between.
fn ramp(low: f64, high: f64, value: f64) -> f64 {
    let along = ((value - low) / (high - low)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}

/// Value noise from −1 to 1 that tiles, with this many of its largest cells across and down, and three finer octaves.
fn noise(x: f64, y: f64, across: f64, down: f64) -> f64 {
    let octave = |scale: f64| {
        let (across, down) = (across * scale, down * scale);
        let (x, y) = ((x + 1.0) * across, (y + 1.0) * down);
        let corner = |right: f64, low: f64| chance((x.floor() + right) % across, (y.floor() + low) % down + down);
        let row = |low: f64| corner(0.0, low) + (corner(1.0, low) - corner(0.0, low)) * ramp(0.0, 1.0, x.fract());
        (row(0.0) + (row(1.0) - row(0.0)) * ramp(0.0, 1.0, y.fract()) - 0.5) / scale
    };
    [1.0, 2.0, 4.0, 8.0].map(octave).iter().sum()
}

fn lit(Color(channels): Color, brightness: f64) -> Color {
    Color(channels.map(|channel| channel * brightness as f32))
}

pub fn sprite(image: SpriteImage) -> Rc<Image> {
    painted(image.name(), 128, &|u, v| {
        let (x, y) = (2.0 * u - 1.0, 2.0 * v - 1.0);
        let (r, bell) = (libm::hypot(x, y), |width: f64, at: f64| libm::exp(-at * at / (width * width)));
        let (brightness, opacity) = match image {
            SpriteImage::Dot => (1.0, ramp(0.95, 0.6, r)),
            SpriteImage::Glow => (1.0, 0.65 * bell(0.2, r) + 0.35 * bell(0.55, r)),
            SpriteImage::Star => {
                let rays = bell(0.04, x).max(bell(0.04, y)) * (1.0 - r);
                (1.0, (bell(0.13, r) + 0.2 * bell(0.45, r) + 0.8 * rays).min(1.0))
            }
            SpriteImage::Smoke => {
                let billow = noise(u, v, 4.0, 4.0);
                (0.95 + 0.06 * billow, ramp(0.95, 0.1, r + 0.3 * billow) * (0.8 + 0.3 * billow).min(1.0))
            }
            SpriteImage::Flake => {
                // Folded into a twelfth of a turn, it is one arm with barbs at 60°.
                let sixth = std::f64::consts::FRAC_PI_3;
                let (side, along) = libm::sincos(((libm::atan2(y, x) / sixth + 6.5).fract() - 0.5).abs() * sixth);
                let (side, along) = (side * r, along * r);
                let barb =
                    |root: f64| bell(0.045, (along - root) * 0.866 - side * 0.5) * ramp(0.4, 0.3, side + 0.3 * root);
                (1.0, (bell(0.055, side) + barb(0.3) + barb(0.56) + bell(0.25, r)).min(1.0))
            }
            SpriteImage::Bubble => {
                (1.0, (0.1 + 0.7 * bell(0.12, r - 0.82) + bell(0.16, libm::hypot(x + 0.33, y + 0.36))).min(1.0))
            }
        };
        (lit(Color::hex(0xffffff), brightness), opacity * ramp(1.0, 0.86, r))
    })
}

pub fn pattern(pattern: Pattern) -> Rc<Image> {
    painted(pattern.name(), 256, &|x, y| {
        // Blocks in courses, each course shifted along: a number for the block, and how much of the place is not a joint.
        let laid = |across: f64, courses: f64, shift: f64, joint: f64| {
            let (course, along) = ((y * courses).floor(), x * across + shift * (y * courses).floor());
            let inset = |at: f64, count: f64| (0.5 - (at.fract() - 0.5).abs()) / count;
            let edge = inset(along, across).min(inset(y * courses, courses));
            (chance(along.floor() % across, course), ramp(0.4 * joint, 1.4 * joint, edge) as f32)
        };
        let color = match pattern {
            Pattern::Bricks => {
                let (own, face) = laid(4.0, 10.0, 0.5, 0.007);
                let clay = Color::hex(0x9c5540).mix(Color::hex(0xbd7f5e), own as f32);
                lit(Color::hex(0xb8b0a4).mix(clay, face), 0.92 + 0.14 * noise(x, y, 16.0, 16.0))
            }
            Pattern::Planks => {
                let (own, face) = laid(1.0, 8.0, 0.375, 0.003);
                let wood = Color::hex(0x9a7048).mix(Color::hex(0xc39a68), own as f32);
                Color::hex(0x4a3422).mix(lit(wood, 0.95 + 0.14 * noise(x + own, y, 2.0, 40.0)), face)
            }
            Pattern::Tiles => {
                let (own, face) = laid(4.0, 4.0, 0.0, 0.005);
                Color::hex(0x77787a)
                    .mix(lit(Color::hex(0xd9d8d4), 0.84 + 0.14 * own + 0.08 * noise(x, y, 8.0, 8.0)), face)
            }
            Pattern::Checks | Pattern::Stripes => {
                // Bands of dyed thread, which are darker where they cross.
                let band = |at: f64, count: f64| ramp(0.23, 0.27, ((at * count).fract() - 0.5).abs());
                let dye = if pattern == Pattern::Checks { (band(x, 8.0) + band(y, 8.0)) / 2.0 } else { band(y, 3.0) };
                lit(Color::hex(0xffffff), 1.0 - 0.45 * dye + 0.03 * noise(x, y, 32.0, 32.0))
            }
            Pattern::Rough => {
                lit(Color::hex(0xffffff), 0.86 + 0.1 * noise(x, y, 4.0, 4.0) + 0.07 * noise(x, y, 24.0, 24.0))
            }
        };
        (color, 1.0)
    })
}
