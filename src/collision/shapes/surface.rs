//! The shape of one collider, and the queries that every shape answers.

use super::bounds::Bounds;
use super::convex::Convex;
use super::nearest::Nearest;
use super::plane::Plane;
use super::triangle::Triangle;
use super::trough::Trough;
use crate::base::math::Vec3;

/// The shape of one collider. A sheet, a triangle and a trough are thin: they have two sides and no inside.
#[derive(Clone, Copy, Debug)]
pub enum Surface {
    /// The solid half of space that lies behind a plane's normal.
    HalfSpace(Plane),
    /// An infinite plane with no thickness, which stops bodies on both sides.
    Sheet(Plane),
    Triangle(Triangle),
    Convex(Convex),
    Trough(Trough),
}

impl Surface {
    /// The signed distance from a point to the shape, with the normal at the nearest point.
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

    /// The distance and the normal to the infinite plane of a triangle, or to the infinite cylinder of a trough. Any other
    /// shape gives `None`.
    #[inline(always)]
    pub fn nearest_on_extended_face(&self, point: Vec3) -> Option<Nearest> {
        match self {
            Self::Triangle(triangle) => Some(triangle.plane.nearest_side(point)),
            Self::Trough(trough) => Some(trough.nearest_side(point)),
            _ => None,
        }
    }

    /// The curvature, in 1/m, of a path that keeps `distance` metres from the shape's concave side. It is zero for a convex
    /// shape, and is capped at ten times the shape's own curvature.
    #[inline]
    pub fn concave_curvature(&self, distance: f64) -> f64 {
        if let Self::Trough(Trough { radius, .. }) = self { 1.0 / (radius - distance).max(0.1 * radius) } else { 0.0 }
    }

    /// Whether the shape has no thickness, so that a point can pass through it without ever being inside.
    #[inline]
    pub fn is_thin(&self) -> bool {
        matches!(self, Self::Sheet(_) | Self::Triangle(_) | Self::Trough(_))
    }

    /// The shape's axis-aligned bounding box, or `None` for an infinite plane.
    pub fn bounds(&self) -> Option<Bounds> {
        match *self {
            Self::HalfSpace(_) | Self::Sheet(_) => None,
            Self::Trough(trough) => Some(trough.bounds()),
            Self::Triangle(Triangle { vertices: [a, b, c], .. }) => {
                Some(Bounds { min: a.min(b).min(c), max: a.max(b).max(c) })
            }
            Self::Convex(convex) => {
                let half_edges = Vec3::AXES.map(|axis| convex.orientation.rotate(axis * axis.dot(convex.half_extents)));
                let extent = half_edges.iter().fold(Vec3::ZERO, |sum, &edge| sum + edge.max(-edge));
                Some(Bounds { min: convex.centre - extent, max: convex.centre + extent })
            }
        }
    }

    /// Casts a ray from a point outside the shape. Returns the t > 0 at which `from + t·ray` first meets the shape, or
    /// `None` if the ray misses.
    ///
    /// Each iteration advances to the tangent plane at the nearest point, which never overshoots a convex shape. Far from
    /// a concave shape it advances by the distance alone, as sphere tracing does.
    pub fn ray_cast(&self, from: Vec3, ray: Vec3) -> Option<f64> {
        const MAX_ITERATIONS: usize = 64;
        let tolerance = 1e-6 * self.nearest(from).distance;
        let mut t = 0.0;
        for _ in 0..MAX_ITERATIONS {
            let Nearest { distance, normal } = self.nearest(from + ray * t);
            if self.concave_curvature(0.0) > 0.0 && distance > 1e3 * tolerance {
                t += distance / ray.length();
                continue;
            }
            if distance <= tolerance || normal.dot(ray) >= 0.0 {
                return (t > 0.0 && distance <= tolerance).then_some(t);
            }
            t -= distance / normal.dot(ray);
        }
        None
    }

    /// Whether a segment passes through the shape to its far side. A half-space has no far side.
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
