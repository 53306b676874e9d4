//! Solid boxes, spheres, cylinders and cones, by their exact signed distance functions.

use super::nearest::Nearest;
use crate::base::math::{Quat, Vec3};

/// The kind of a [`Convex`] solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Box,
    Sphere,
    Cylinder,
    Cone,
}

/// A convex solid. The axis of a cylinder or a cone is its local y axis, and a cone's tip points toward +y.
#[derive(Clone, Copy, Debug)]
pub struct Convex {
    pub form: Form,
    /// The centre of the solid's own bounding box, which for a cone is halfway up its axis.
    pub centre: Vec3,
    /// The rotation from the solid's own axes to those of its obstacle.
    pub orientation: Quat,
    /// The solid's half extents along its own axes, in m. For a round solid, x is the radius and y is half the height.
    pub half_extents: Vec3,
}

impl Convex {
    /// The signed distance from a point to the solid, with the normal at the nearest point.
    #[inline(never)]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        let local = self.orientation.inverse().rotate(point - self.centre);
        let Vec3 { x: radius, y: half_height, .. } = self.half_extents;
        let Nearest { distance, normal } = match self.form {
            Form::Box => nearest_on_box(local, self.half_extents),
            Form::Sphere => Nearest { distance: local.length() - radius, normal: local.direction().unwrap_or(Vec3::Y) },
            // A solid of revolution is measured in the half-plane through its axis and the point.
            Form::Cylinder | Form::Cone => {
                let radial = Vec3 { y: 0.0, ..local };
                let in_section = Vec3::new(radial.length(), local.y, 0.0);
                let Nearest { distance, normal } = match self.form {
                    Form::Cone => nearest_on_cone_section(in_section, radius, half_height),
                    _ => nearest_on_box(in_section, Vec3::new(radius, half_height, f64::INFINITY)),
                };
                Nearest { distance, normal: radial.direction().unwrap_or(Vec3::X) * normal.x + Vec3::Y * normal.y }
            }
        };
        Nearest { distance, normal: self.orientation.rotate(normal) }
    }

    /// The signed distance and the normal to the plane of the flat face that a point is most squarely in front of, or `None`
    /// if that part of the solid is curved.
    pub fn nearest_flat_face(&self, point: Vec3) -> Option<Nearest> {
        let local = self.orientation.inverse().rotate(point - self.centre);
        let gaps = local.max(-local) - self.half_extents;
        let is_beyond_end = || gaps.y >= Vec3 { y: 0.0, ..local }.length() - self.half_extents.x;
        let axis = match self.form {
            Form::Box if gaps.x > gaps.y.max(gaps.z) => Vec3::X,
            Form::Box if gaps.z > gaps.y => Vec3::Z,
            Form::Box => Vec3::Y,
            Form::Cylinder if is_beyond_end() => Vec3::Y,
            Form::Cone if local.y < 0.0 && is_beyond_end() => Vec3::Y,
            _ => return None,
        };
        let normal = self.orientation.rotate(axis * 1_f64.copysign(local.dot(axis)));
        Some(Nearest { distance: gaps.dot(axis), normal })
    }

    /// Whether a segment enters the solid on one side, and ends nearer to the opposite side.
    pub fn is_crossed(&self, mut from: Vec3, mut to: Vec3) -> bool {
        const BISECTIONS: i32 = 24;
        if self.nearest(from).normal.dot(self.nearest(to).normal) >= 0.0 {
            return false;
        }
        // The distance to a convex solid has one minimum along a line, so bisection on its slope finds the deepest point.
        (0..BISECTIONS).any(|_| {
            let middle = (from + to) / 2.0;
            let nearest = self.nearest(middle);
            *(if nearest.normal.dot(to - from) < 0.0 { &mut from } else { &mut to }) = middle;
            nearest.distance < 0.0
        })
    }
}

/// The signed distance and the normal to an axis-aligned box that is centred on the origin.
fn nearest_on_box(point: Vec3, half_extents: Vec3) -> Nearest {
    let face_gaps = point.max(-point) - half_extents;
    let outside = face_gaps.max(Vec3::ZERO);
    let largest_gap = face_gaps.x.max(face_gaps.y).max(face_gaps.z);
    let face = Vec3::AXES[face_gaps.to_array().iter().position(|gap| *gap == largest_gap).unwrap_or(1)];
    let normal = outside.direction().unwrap_or(face).zip(point, f64::copysign);
    Nearest { distance: if largest_gap > 0.0 { outside.length() } else { largest_gap }, normal }
}

/// The signed distance and the normal to the half of a cone's section that has x ≥ 0. The section's rim is at
/// (`radius`, −`half_height`), and its tip is at (0, `half_height`).
fn nearest_on_cone_section(point: Vec3, radius: f64, half_height: f64) -> Nearest {
    let rim = Vec3::new(radius, -half_height, 0.0);
    let rim_to_tip = Vec3::new(-radius, 2.0 * half_height, 0.0);
    let flank_normal = Vec3::new(rim_to_tip.y, -rim_to_tip.x, 0.0) / rim_to_tip.length();
    let from_rim = point - rim;
    let fraction_to_tip = from_rim.dot(rim_to_tip) / rim_to_tip.length_squared();
    let [base, flank] = [-Vec3::Y, flank_normal].map(|normal| Nearest { distance: from_rim.dot(normal), normal });
    let to_corner =
        |offset: Vec3| Nearest { distance: offset.length(), normal: offset.direction().unwrap_or(flank_normal) };
    match fraction_to_tip {
        _ if from_rim.x <= 0.0 && base.distance >= flank.distance.min(0.0) => base,
        ..0.0 => to_corner(from_rim),
        1.0.. => to_corner(from_rim - rim_to_tip),
        _ => flank,
    }
}
