//! A triangle with two sides and no thickness.

use super::nearest::Nearest;
use super::plane::Plane;
use crate::base::math::Vec3;

/// A triangle, with the plane that it lies in. The vertices run anticlockwise about the plane's normal.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub vertices: [Vec3; 3],
    pub plane: Plane,
}

impl Triangle {
    /// The triangle with these vertices, or `None` if they lie on one line to within rounding.
    pub fn new(vertices @ [a, b, c]: [Vec3; 3]) -> Option<Self> {
        let area = (b - a).cross(c - a);
        let normal = area.direction().filter(|_| area.length() > 1e-14 * (b - a).length() * (c - a).length())?;
        Some(Self { vertices, plane: Plane::through(a, normal) })
    }

    /// The triangle's edges, each as its first vertex and the vector from there to its second.
    fn edges(&self) -> [(Vec3, Vec3); 3] {
        let [a, b, c] = self.vertices;
        [(a, b - a), (b, c - b), (c, a - c)]
    }

    /// Whether a point's projection onto the plane lies within the triangle. `margin` moves each edge outward by a
    /// fraction of its length.
    pub(super) fn covers(&self, point: Vec3, margin: f64) -> bool {
        self.edges()
            .iter()
            .all(|&(start, edge)| edge.cross(point - start).dot(self.plane.normal) >= -margin * edge.length_squared())
    }

    /// The distance and the normal from the triangle's nearest point, which is on its face, an edge or a vertex.
    #[inline(never)]
    pub(super) fn nearest(&self, point: Vec3) -> Nearest {
        let face = self.plane.nearest_side(point);
        if self.covers(point, 0.0) {
            return face;
        }
        let [ab, bc, ca] = self.edges().map(|(start, edge)| {
            let fraction = (point - start).dot(edge) / edge.length_squared();
            point - start - edge * fraction.clamp(0.0, 1.0)
        });
        let shorter = |a: Vec3, b: Vec3| if b.length_squared() < a.length_squared() { b } else { a };
        let offset = shorter(shorter(ab, bc), ca);
        offset.direction().map_or(face, |normal| Nearest { distance: offset.length(), normal })
    }
}
