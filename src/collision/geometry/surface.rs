//! The shapes that obstacles are made of.

use super::{Bounds, Convex, Trough};
use crate::base::math::Vec3;

/// How a point lies to a shape.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// Negative inside a solid.
    pub distance: f64,
    /// The unit vector along which the distance grows.
    pub normal: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub normal: Vec3,
    /// The plane holds the points x with normal·x = offset.
    pub offset: f64,
}

impl Plane {
    pub fn through(point: Vec3, normal: Vec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    #[inline]
    pub fn height(&self, point: Vec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    #[inline]
    pub fn nearest_side(&self, point: Vec3) -> Nearest {
        let height = self.height(point);
        Nearest { distance: height.abs(), normal: if height < 0.0 { -self.normal } else { self.normal } }
    }

    /// Where a straight move passes through the plane.
    fn crossing(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let (before, after) = (self.height(from), self.height(to));
        ((before < 0.0) != (after < 0.0)).then(|| from + (to - from) * (before / (before - after)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub vertices: [Vec3; 3],
    pub plane: Plane,
}

impl Triangle {
    /// `None` if the vertices lie on one line, up to rounding.
    pub fn new(vertices @ [a, b, c]: [Vec3; 3]) -> Option<Self> {
        let area = (b - a).cross(c - a);
        let normal = area.direction().filter(|_| area.length() > 1e-14 * (b - a).length() * (c - a).length())?;
        Some(Self { vertices, plane: Plane::through(a, normal) })
    }

    fn edges(&self) -> [(Vec3, Vec3); 3] {
        let [a, b, c] = self.vertices;
        [(a, b - a), (b, c - b), (c, a - c)]
    }

    /// Whether a point lies over the face. `margin` widens the face, as a fraction of each edge's length.
    fn covers(&self, point: Vec3, margin: f64) -> bool {
        self.edges()
            .iter()
            .all(|&(start, edge)| edge.cross(point - start).dot(self.plane.normal) >= -margin * edge.length_squared())
    }

    #[inline(never)]
    fn nearest(&self, point: Vec3) -> Nearest {
        let face = self.plane.nearest_side(point);
        if self.covers(point, 0.0) {
            return face;
        }
        let [ab, bc, ca] = self.edges().map(|(start, edge)| {
            let along = (point - start).dot(edge) / edge.length_squared();
            point - start - edge * along.clamp(0.0, 1.0)
        });
        let shorter = |a: Vec3, b: Vec3| if b.length_squared() < a.length_squared() { b } else { a };
        let away = shorter(shorter(ab, bc), ca);
        away.direction().map_or(face, |normal| Nearest { distance: away.length(), normal })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Surface {
    /// Solid behind its normal.
    HalfSpace(Plane),
    /// A plane with no thickness, which stops things on both sides.
    Sheet(Plane),
    Triangle(Triangle),
    Convex(Convex),
    Trough(Trough),
}

impl Surface {
    #[inline(always)]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        match self {
            Self::HalfSpace(plane) => Nearest { distance: plane.height(point), normal: plane.normal },
            Self::Sheet(plane) => plane.nearest_side(point),
            Self::Triangle(triangle) => triangle.nearest(point),
            Self::Convex(convex) => convex.nearest(point),
            Self::Trough(trough) => trough.nearest(point),
        }
    }

    /// How a point lies to the endless face that a thin wall with a rim is cut from.
    #[inline(always)]
    pub fn whole_face(&self, point: Vec3) -> Option<Nearest> {
        match self {
            Self::Triangle(triangle) => Some(triangle.plane.nearest_side(point)),
            Self::Trough(trough) => Some(trough.nearest_side(point)),
            _ => None,
        }
    }

    /// The most that a path at up to this distance must curve to keep that distance, on a side that is hollow.
    #[inline]
    pub fn bend(&self, distance: f64) -> f64 {
        if let Self::Trough(Trough { radius, .. }) = self { 1.0 / (radius - distance).max(0.1 * radius) } else { 0.0 }
    }

    #[inline]
    pub fn is_thin(&self) -> bool {
        matches!(self, Self::Sheet(_) | Self::Triangle(_) | Self::Trough(_))
    }

    /// The box that holds it, unless it has no end.
    pub fn bounds(&self) -> Option<Bounds> {
        match *self {
            Self::HalfSpace(_) | Self::Sheet(_) => None,
            Self::Trough(trough) => Some(trough.bounds()),
            Self::Triangle(Triangle { vertices: [a, b, c], .. }) => {
                Some(Bounds { min: a.min(b).min(c), max: a.max(b).max(c) })
            }
            Self::Convex(Convex { centre, orientation, half, .. }) => {
                let edges = Vec3::AXES.map(|axis| orientation.rotate(axis * axis.dot(half)));
                let reach = edges.iter().fold(Vec3::ZERO, |sum, &edge| sum + edge.max(-edge));
                Some(Bounds { min: centre - reach, max: centre + reach })
            }
        }
    }

    /// How many times `ray` it is from a point outside it. Each stride goes to the plane that touches it where it is nearest.
    pub fn meets(&self, from: Vec3, ray: Vec3) -> Option<f64> {
        let (mut along, near_enough) = (0.0, 1e-6 * self.nearest(from).distance);
        for _ in 0..64 {
            let Nearest { distance, normal } = self.nearest(from + ray * along);
            if self.bend(0.0) > 0.0 && distance > 1e3 * near_enough {
                along += distance / ray.length();
                continue;
            }
            if distance <= near_enough || normal.dot(ray) >= 0.0 {
                return (along > 0.0 && distance <= near_enough).then_some(along);
            }
            along -= distance / normal.dot(ray);
        }
        None
    }

    /// Whether a straight move comes out on the far side.
    #[inline]
    pub fn is_crossed(&self, from: Vec3, to: Vec3) -> bool {
        match self {
            Self::HalfSpace(_) => false,
            Self::Convex(convex) => convex.is_crossed(from, to),
            Self::Trough(trough) => trough.is_crossed(from, to),
            Self::Sheet(plane) => plane.crossing(from, to).is_some(),
            // The margin keeps rounding from opening a crack between two triangles that share an edge.
            Self::Triangle(triangle) => triangle.plane.crossing(from, to).is_some_and(|at| triangle.covers(at, 1e-12)),
        }
    }
}
