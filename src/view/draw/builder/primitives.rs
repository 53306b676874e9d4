//! The simple shapes from which the rest of the builder draws: lines, circles, boxes, spheres and arrows.

use super::Builder;
use super::materials::{plain_solid, rgba};
use crate::base::math::{Quat, Vec3};
use crate::collision::shapes::Bounds;
use crate::schema::Color;
use crate::view::draw::list::{Mesh, Solid, Stroke};
use std::f64::consts::PI;

/// The number of straight segments in half a circle.
const HALF_CIRCLE_SEGMENTS: u8 = 24;
/// The line of a ring around a body.
const RING_LINE: LineStyle = LineStyle { width: 1.5, opacity: 0.8 };
/// The radius of a ring, as a multiple of the radius of the body that it surrounds.
const RING_SCALE: f64 = 1.15;
/// The distance that is added to a ring's radius, in picture units.
const RING_GAP: f64 = 0.006;
/// The radius of an arrow's shaft, in picture units.
const SHAFT_RADIUS: f64 = 0.003;
/// The radius of an arrow's shaft, in picture units, among more than [`MAX_THICK_ARROWS`] arrows.
const THIN_SHAFT_RADIUS: f64 = 0.0012;
const MAX_THICK_ARROWS: usize = 50;
/// The length of an arrow's head, as a multiple of its shaft's radius.
const HEAD_LENGTH: f64 = 7.0;
/// The radius of an arrow's head, as a fraction of the head's length.
const HEAD_RADIUS: f64 = 0.4;

/// How a line is drawn, apart from its colour.
#[derive(Clone, Copy)]
pub(super) struct LineStyle {
    /// The width, in CSS pixels.
    pub width: f32,
    /// The opacity, from 0 to 1.
    pub opacity: f32,
}

/// A line's width and colour, as the draw list holds them.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    /// The width, in CSS pixels.
    pub width: f32,
    pub color: [u8; 4],
}

impl LineStyle {
    pub fn pen(self, color: Color) -> Pen {
        Pen { width: self.width, color: rgba(color, self.opacity) }
    }
}

/// An arrow in three dimensions.
pub(super) struct Arrow {
    pub tail: Vec3,
    /// The vector from the tail to the tip, in m.
    pub vector: Vec3,
    pub color: Color,
}

impl Builder<'_> {
    /// Converts a position from m to picture units.
    #[inline]
    pub(super) fn position(&self, point: Vec3) -> [f32; 3] {
        ((point - self.origin) / self.unit).cast().to_array()
    }

    /// Converts a length from m to picture units.
    pub(super) fn length(&self, metres: f64) -> f32 {
        (metres / self.unit) as f32
    }

    /// Adds a line segment, or a dot if its ends coincide.
    #[inline]
    pub(super) fn add_line(&mut self, from: Vec3, to: Vec3, Pen { width, color }: Pen) {
        self.list.strokes.push(Stroke { from: self.position(from), width, to: self.position(to), color });
    }

    /// Adds a circle about a unit `axis`.
    pub(super) fn add_circle(&mut self, centre: Vec3, radius: f64, axis: Vec3, pen: Pen) {
        let spoke = |step: u8| {
            let angle = f64::from(step) * PI / f64::from(HALF_CIRCLE_SEGMENTS);
            Quat::IDENTITY.rotated_by(axis * angle).rotate(axis.any_perpendicular()) * radius
        };
        (0..2 * HALF_CIRCLE_SEGMENTS)
            .for_each(|step| self.add_line(centre + spoke(step), centre + spoke(step + 1), pen));
    }

    /// Adds a circle that faces the camera, just clear of a body of this radius.
    pub(super) fn add_ring(&mut self, centre: Vec3, body_radius: f64, color: Color) {
        let radius = RING_SCALE * body_radius + RING_GAP * self.unit;
        self.add_circle(centre, radius, self.viewer.camera().forward, RING_LINE.pen(color));
    }

    /// Adds the twelve edges of a box that lies along the axes.
    pub(super) fn add_box_edges(&mut self, bounds: Bounds, pen: Pen) {
        let side = |axis: Vec3| axis * axis.dot(bounds.size());
        for axis in Vec3::AXES {
            let first = side(Vec3::new(axis.z, axis.x, axis.y));
            let second = side(Vec3::new(axis.y, axis.z, axis.x));
            for start in [Vec3::ZERO, first, second, first + second].map(|offset| bounds.min + offset) {
                self.add_line(start, start + side(axis), pen);
            }
        }
    }

    /// Adds an untextured sphere, with a `radius` in picture units and the colours of `material`.
    pub(super) fn add_sphere(&mut self, mesh: Mesh, centre: Vec3, radius: f32, material: Solid) {
        self.list.add_solid(
            mesh,
            None,
            true,
            Solid { position: self.position(centre), scale: [radius; 3], ..material },
        );
    }

    /// Adds a mesh that runs along y, such as a cylinder, stretched from one point to another. Its `radius` is in m.
    pub(super) fn add_between(&mut self, mesh: Mesh, from: Vec3, to: Vec3, radius: f64, material: Solid) {
        let Some(axis) = (to - from).direction() else { return };
        let rotation = Quat::from_y_to(axis).cast().to_array();
        let scale = [radius, (to - from).length(), radius].map(|side| self.length(side));
        self.list.add_solid(mesh, None, true, Solid { position: self.position(from), rotation, scale, ..material });
    }

    /// Adds arrows. One that is shorter than its own thickness is left out, and none is drawn longer than the frame's diagonal.
    pub(super) fn add_arrows(&mut self, arrows: &[Arrow]) {
        let shaft_radius = self.unit * if arrows.len() > MAX_THICK_ARROWS { THIN_SHAFT_RADIUS } else { SHAFT_RADIUS };
        // All the shafts come before all the heads, so that each kind makes one batch.
        for mesh in [Mesh::Cylinder, Mesh::Cone] {
            for &Arrow { tail, vector, color } in arrows.iter().filter(|arrow| arrow.vector.length() > shaft_radius) {
                let length = vector.length().min(self.unit);
                let axis = vector / vector.length();
                let head_length = (HEAD_LENGTH * shaft_radius).min(length);
                let neck = tail + axis * (length - head_length);
                let solid = plain_solid(color);
                match mesh {
                    Mesh::Cone => {
                        self.add_between(Mesh::Cone, neck, tail + axis * length, HEAD_RADIUS * head_length, solid)
                    }
                    _ => self.add_between(Mesh::Cylinder, tail, neck, shaft_radius, solid),
                }
            }
        }
    }
}
