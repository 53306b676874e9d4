//! A piece of a thin round wall, a quarter of a turn at most. It is the one shape that is not convex.

use super::{Bounds, Nearest};
use crate::base::math::Vec3;

#[derive(Clone, Copy, Debug)]
pub struct Trough {
    pub centre: Vec3,
    pub axis: Vec3,
    /// The way from the axis to its middle.
    pub middle: Vec3,
    pub radius: f64,
    pub half_length: f64,
    /// The sine and the cosine of half its angle.
    pub half_arc: (f64, f64),
}

impl Trough {
    /// How far a point is along the axis, and its offset from that.
    fn split(&self, point: Vec3) -> (f64, Vec3) {
        let along = (point - self.centre).dot(self.axis);
        (along, point - self.centre - self.axis * along)
    }

    /// The way from the axis to the place at an angle from its middle.
    pub fn spoke(&self, (sine, cosine): (f64, f64)) -> Vec3 {
        self.middle * cosine + self.axis.cross(self.middle) * sine
    }

    /// How a point lies to the whole, endless cylinder.
    pub fn nearest_side(&self, point: Vec3) -> Nearest {
        let radial = self.split(point).1;
        let (outward, height) = (radial.direction().unwrap_or(self.middle), radial.length() - self.radius);
        Nearest { distance: height.abs(), normal: if height > 0.0 { outward } else { -outward } }
    }

    #[inline(never)]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        let ((along, radial), (sine, cosine)) = (self.split(point), self.half_arc);
        let (face, outward) = (self.nearest_side(point), radial.direction().unwrap_or(self.middle));
        let (is_beside, beyond) =
            (outward.dot(self.middle) < cosine, along - along.clamp(-self.half_length, self.half_length));
        if !is_beside && beyond == 0.0 {
            return face;
        }
        let rim = self.spoke((sine.copysign(self.axis.cross(self.middle).dot(outward)), cosine));
        let away = radial - (if is_beside { rim } else { outward }) * self.radius + self.axis * beyond;
        away.direction().map_or(face, |normal| Nearest { distance: away.length(), normal })
    }

    pub fn is_crossed(&self, from: Vec3, to: Vec3) -> bool {
        let (start, end) = (self.split(from).1, self.split(to).1);
        let (a, b) = ((end - start).length_squared(), start.dot(end - start));
        let root = (b * b - a * (start.length_squared() - self.radius * self.radius)).sqrt();
        let is_on_it = |part: f64| self.nearest(from + (to - from) * part).distance <= 1e-9 * self.radius;
        [-root, root].into_iter().map(|root| (root - b) / a).any(|part| (0.0..=1.0).contains(&part) && is_on_it(part))
    }

    pub fn bounds(&self) -> Bounds {
        let ((sine, cosine), mut bounds) = (self.half_arc, Bounds::EMPTY);
        let outermost = Vec3::AXES.into_iter().flat_map(|way| [way, -way]).filter_map(|way| {
            (way - self.axis * way.dot(self.axis)).direction().filter(|spoke| spoke.dot(self.middle) >= cosine)
        });
        for spoke in outermost.chain([self.spoke((sine, cosine)), self.spoke((-sine, cosine))]) {
            for end in [-self.half_length, self.half_length] {
                bounds.include(self.centre + spoke * self.radius + self.axis * end, 0.0);
            }
        }
        bounds
    }
}
