//! Solid boxes, spheres, cylinders and cones, by their exact signed distances.

use super::Nearest;
use crate::base::math::{Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Box,
    Sphere,
    Cylinder,
    Cone,
}

/// In its own frame it reaches `half` each way from its centre, and a round one stands along y.
#[derive(Clone, Copy, Debug)]
pub struct Convex {
    pub form: Form,
    pub centre: Vec3,
    pub orientation: Quat,
    pub half: Vec3,
}

impl Convex {
    #[inline(never)]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        let local = self.orientation.inverse().rotate(point - self.centre);
        let Vec3 { x: radius, y: height, .. } = self.half;
        let Nearest { distance, normal } = match self.form {
            Form::Box => to_box(local, self.half),
            Form::Sphere => Nearest { distance: local.length() - radius, normal: local.direction().unwrap_or(Vec3::Y) },
            // A round solid is a flat shape, turned about its axis.
            Form::Cylinder | Form::Cone => {
                let sideways = Vec3 { y: 0.0, ..local };
                let flat = Vec3::new(sideways.length(), local.y, 0.0);
                let Nearest { distance, normal } = match self.form {
                    Form::Cone => to_triangle(flat, radius, height),
                    _ => to_box(flat, Vec3::new(radius, height, f64::INFINITY)),
                };
                Nearest { distance, normal: sideways.direction().unwrap_or(Vec3::X) * normal.x + Vec3::Y * normal.y }
            }
        };
        Nearest { distance, normal: self.orientation.rotate(normal) }
    }

    /// Whether a straight move goes in on one side and ends nearer the far one.
    pub fn is_crossed(&self, mut from: Vec3, mut to: Vec3) -> bool {
        if self.nearest(from).normal.dot(self.nearest(to).normal) >= 0.0 {
            return false;
        }
        // The distance to a convex solid has one minimum along a line, which halving closes in on.
        (0..24).any(|_| {
            let middle = (from + to) / 2.0;
            let nearest = self.nearest(middle);
            *(if nearest.normal.dot(to - from) < 0.0 { &mut from } else { &mut to }) = middle;
            nearest.distance < 0.0
        })
    }
}

fn to_box(point: Vec3, half: Vec3) -> Nearest {
    let beyond = point.max(-point) - half;
    let (outside, least) = (beyond.max(Vec3::ZERO), beyond.x.max(beyond.y).max(beyond.z));
    let face = Vec3::AXES[beyond.to_array().iter().position(|gap| *gap == least).unwrap_or(1)];
    let normal = outside.direction().unwrap_or(face).zip(point, f64::copysign);
    Nearest { distance: if least > 0.0 { outside.length() } else { least }, normal }
}

/// To the half of a cone's section that has x ≥ 0, with its rim at (radius, −height) and its tip at (0, height).
fn to_triangle(point: Vec3, radius: f64, height: f64) -> Nearest {
    let (rim, side) = (Vec3::new(radius, -height, 0.0), Vec3::new(-radius, 2.0 * height, 0.0));
    let slope = Vec3::new(side.y, -side.x, 0.0) / side.length();
    let (offset, along) = (point - rim, (point - rim).dot(side) / side.length_squared());
    let [base, flank] = [-Vec3::Y, slope].map(|normal| Nearest { distance: offset.dot(normal), normal });
    let to_corner = |away: Vec3| Nearest { distance: away.length(), normal: away.direction().unwrap_or(slope) };
    match along {
        _ if offset.x <= 0.0 && base.distance >= flank.distance.min(0.0) => base,
        ..0.0 => to_corner(offset),
        1.0.. => to_corner(offset - side),
        _ => flank,
    }
}
