//! The user's cutting stroke.

use crate::base::math::Vec3;

/// The flat wedge between two rays from the eye, which is what a stroke across the picture passes through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blade {
    /// The point that both rays start from, in m.
    pub apex: Vec3,
    /// A point on each ray, in m.
    pub through: [Vec3; 2],
}

impl Blade {
    /// Whether the segment between two points crosses the wedge.
    pub fn crosses(&self, ends: [Vec3; 2]) -> bool {
        let [left, right] = self.through.map(|point| point - self.apex);
        let [from, to] = ends.map(|end| end - self.apex);
        let normal = left.cross(right);
        let from_height = normal.dot(from);
        let to_height = normal.dot(to);
        let crossing = from + (to - from) * (from_height / (from_height - to_height));
        (from_height < 0.0) != (to_height < 0.0)
            && left.cross(crossing).dot(normal) >= 0.0
            && crossing.cross(right).dot(normal) >= 0.0
    }
}
