//! The faces, edges and vertices of shapes, each continued smoothly beyond its own extent.
//!
//! The distance to a shape has a kink in its curvature wherever the nearest feature changes. A closed contact therefore
//! keeps to one feature through a step, and passing to the next is an event.

use super::plane::Plane;
use crate::base::math::{Quat, Vec3};

/// The number of one of a shape's features. The faces come first.
pub type FeatureId = u8;

/// A smooth surface, curve or point that a distance is measured from.
#[derive(Clone, Copy)]
pub enum Feature {
    /// A flat face.
    Plane(Plane),
    /// A vertex, or with a radius the surface of a sphere.
    Vertex { centre: Vec3, radius: f64 },
    /// A cylinder, a cone or a straight edge. A point that is r from the axis and y along it is
    /// `radial`·r + `axial`·y − `offset` from the feature.
    Flank { origin: Vec3, axis: Vec3, radial: f64, axial: f64, offset: f64 },
    /// A circular edge.
    Rim { centre: Vec3, axis: Vec3, radius: f64 },
}

/// The distance from a moving point to a feature, with the normal and the rate at which that turns.
#[derive(Clone, Copy)]
pub struct FeatureDistance {
    /// The signed distance, in m.
    pub distance: f64,
    pub normal: Vec3,
    /// The rate of change ṅ of the normal in 1/s, which is the Hessian of the distance times the point's velocity.
    pub normal_rate: Vec3,
}

impl FeatureDistance {
    /// The same measurement in rotated axes.
    #[inline]
    pub fn rotated(self, rotation: Quat) -> Self {
        Self { normal: rotation.rotate(self.normal), normal_rate: rotation.rotate(self.normal_rate), ..self }
    }

    /// The length and the direction of a vector, with the rate of that direction. A zero vector takes `fallback`.
    #[inline]
    fn of_vector(vector: Vec3, rate: Vec3, fallback: Vec3) -> Self {
        let distance = vector.length();
        if distance == 0.0 {
            return Self { distance, normal: fallback, normal_rate: Vec3::ZERO };
        }
        let normal = vector / distance;
        Self { distance, normal, normal_rate: (rate - normal * rate.dot(normal)) / distance }
    }

    /// The distance from an axis through the origin.
    fn from_axis(point: Vec3, velocity: Vec3, axis: Vec3) -> Self {
        Self::of_vector(point - axis * point.dot(axis), velocity - axis * velocity.dot(axis), axis.any_perpendicular())
    }
}

impl Feature {
    /// The feature that a sphere's centre is measured from, in a frame that moves with that centre.
    pub const CENTRE: Self = Self::Vertex { centre: Vec3::ZERO, radius: 0.0 };

    /// The straight edge through a point, along a unit vector.
    pub fn edge(origin: Vec3, axis: Vec3) -> Self {
        Self::Flank { origin, axis, radial: 1.0, axial: 0.0, offset: 0.0 }
    }

    /// Whether the feature is a face, and not a sharp edge or corner.
    pub fn is_face(&self) -> bool {
        match *self {
            Self::Plane(_) => true,
            Self::Vertex { radius, .. } => radius > 0.0,
            Self::Flank { axial, offset, .. } => axial != 0.0 || offset != 0.0,
            Self::Rim { .. } => false,
        }
    }

    /// Measures a point that has a velocity.
    #[inline]
    pub fn measure(&self, point: Vec3, velocity: Vec3) -> FeatureDistance {
        match *self {
            Self::Plane(plane) => {
                FeatureDistance { distance: plane.height(point), normal: plane.normal, normal_rate: Vec3::ZERO }
            }
            Self::Vertex { centre, radius } => {
                let to_centre = FeatureDistance::of_vector(point - centre, velocity, Vec3::Y);
                FeatureDistance { distance: to_centre.distance - radius, ..to_centre }
            }
            Self::Flank { origin, axis, radial, axial, offset } => {
                let outward = FeatureDistance::from_axis(point - origin, velocity, axis);
                FeatureDistance {
                    distance: radial * outward.distance + axial * (point - origin).dot(axis) - offset,
                    normal: outward.normal * radial + axis * axial,
                    normal_rate: outward.normal_rate * radial,
                }
            }
            Self::Rim { centre, axis, radius } => {
                let outward = FeatureDistance::from_axis(point - centre, velocity, axis);
                let from_rim = point - centre - outward.normal * radius;
                FeatureDistance::of_vector(from_rim, velocity - outward.normal_rate * radius, axis)
            }
        }
    }
}
