//! What stands still: the grid, the obstacles and the decorations.

use super::{Stage, is_dark, rgba};
use crate::geometry::{Bounds, Plane, Surface};
use crate::lab::legend;
use crate::look::SurfaceLook;
use crate::math::{Quat, Vec3};
use crate::param::Color;
use crate::render::picture::{Mesh, Sheet, Solid, Vertex};
use crate::scene::decorations::Figure;

/// How far a plane without end is drawn, in frames.
const EXTENT: f64 = 1.15;

impl Stage<'_> {
    /// The plane behind a flat scene, if it has a grid.
    fn backdrop(&self) -> Option<Plane> {
        let normal = Vec3::AXES
            [self.viewer.framing.flat_axis.filter(|_| self.spec.view.grid && !self.viewer.framing.is_enclosed)?];
        Some(Plane { normal, offset: normal.dot(self.viewer.framing.bounds.min) - 0.004 * self.unit })
    }

    /// Graph paper behind a flat scene, or a floor under one that has none, for the scale and the shadows.
    pub(super) fn grid(&mut self) {
        let framing = &self.viewer.framing;
        let clear = rgba(self.background, 0.0);
        if let Some(backdrop) = self.backdrop() {
            let floor = if framing.has_floor { framing.bounds.min.y } else { f64::NEG_INFINITY };
            let above_floor = Bounds { min: Vec3 { y: floor, ..Bounds::EVERYTHING.min }, ..Bounds::EVERYTHING };
            self.sheet(backdrop, above_floor, true, clear);
        } else if self.spec.view.grid && !framing.has_floor {
            let ground = Plane { normal: Vec3::Y, offset: framing.bounds.min.y - 0.03 * self.unit };
            self.sheet(ground, Bounds::EVERYTHING, true, clear);
        }
    }

    /// The part of a plane that is near the frame and, if the plane lies along the axes, `within` a box.
    fn sheet(&mut self, plane: Plane, within: Bounds, fades: bool, color: [u8; 4]) {
        let u = Vec3::Y.cross(plane.normal).direction().unwrap_or(Vec3::X);
        let v = plane.normal.cross(u);
        let spacing = self.viewer.framing.grid_spacing();
        let reach = if fades { EXTENT * self.unit } else { f64::INFINITY };
        let [(u_middle, u_half), (v_middle, v_half)] = [u, v].map(|side| {
            let (mut low, mut high) = (side.dot(self.origin) - reach, side.dot(self.origin) + reach);
            if let Some(axis) = side.to_array().iter().position(|component| component.abs() == 1.0) {
                let [a, b] = [within.min, within.max].map(|corner| corner.to_array()[axis] * side.to_array()[axis]);
                (low, high) = (low.max(a.min(b)), high.min(a.max(b)));
            }
            ((low + high) / 2.0, ((high - low) / 2.0).max(0.0))
        });
        let squares = [u_middle / spacing % 5.0, v_middle / spacing % 5.0, u_half / spacing, v_half / spacing];
        self.picture.sheets.push(Sheet {
            centre: self.place(plane.normal * plane.offset + u * u_middle + v * v_middle),
            fade: if fades { EXTENT as f32 } else { 0.0 },
            u: (u * (u_half / self.unit)).cast().to_array(),
            v: (v * (v_half / self.unit)).cast().to_array(),
            grid: squares.map(|count| count as f32),
            color,
            ink: rgba(self.ink, if self.spec.view.grid { 0.17 } else { 0.0 }),
        });
    }

    fn color_of(&self, look: &SurfaceLook) -> Option<Color> {
        look.color.or(legend::material(self.spec, &look.material).map(|(_, material)| material.color))
    }

    pub(super) fn obstacles(&mut self) {
        // A flat scene's floor meets its backdrop.
        let mut room = Bounds::EVERYTHING;
        if let Some(Plane { normal, offset }) = self.backdrop() {
            room.min = normal.zip(room.min, |along, far| if along == 0.0 { far } else { offset });
        }
        for obstacle in self.spec.obstacles.iter().filter(|obstacle| obstacle.common.look.visible) {
            let (look, bounds) = (&obstacle.common.look, obstacle.solid().bounds());
            for surface in obstacle.solid().surfaces().unwrap_or_default() {
                let plane = match surface {
                    Surface::Triangle(triangle) => {
                        self.triangle(triangle.vertices, look);
                        continue;
                    }
                    Surface::HalfSpace(plane) | Surface::Sheet(plane) => plane,
                };
                let shade = if plane.normal.y > 0.7 { 0.1 } else { 0.035 };
                let color = rgba(self.color_of(look).unwrap_or(self.background.mix(self.ink, shade)), 0.9);
                self.sheet(plane, bounds.unwrap_or(room), bounds.is_none(), color);
                if surface.is_thin() {
                    self.sheet(Plane { normal: -plane.normal, offset: -plane.offset }, room, true, color);
                } else if let Some(bounds) = bounds.filter(|_| plane.normal.to_array().contains(&1.0)) {
                    self.edges_along(plane.normal, bounds);
                }
            }
        }
    }

    /// The four edges of a box that run along an axis.
    fn edges_along(&mut self, axis: Vec3, bounds: Bounds) {
        let side = |axis: Vec3| axis * axis.dot(bounds.size());
        let (first, second) = (side(Vec3::new(axis.z, axis.x, axis.y)), side(Vec3::new(axis.y, axis.z, axis.x)));
        for start in [Vec3::ZERO, first, second, first + second].map(|offset| bounds.min + offset) {
            self.stroke(start, start + side(axis), 1.25, rgba(self.ink, 0.35));
        }
    }

    fn surface_finish(&self, look: &SurfaceLook) -> Color {
        self.color_of(look).unwrap_or(Color::hex(if is_dark(self.background) { 0x6f7a8c } else { 0xb9bfc9 }))
    }

    fn triangle(&mut self, vertices @ [a, b, c]: [Vec3; 3], look: &SurfaceLook) {
        let Some(normal) = (b - a).cross(c - a).direction() else { return };
        // Without coordinates of its own a texture is laid flat along the axes, so that neighbours join up.
        let u = Vec3::Y.cross(normal).direction().unwrap_or(Vec3::X);
        let laid_flat = |point: Vec3| [u, normal.cross(u)].map(|side| 3.0 * side.dot(point - self.origin) / self.unit);
        let corners = [0, 1, 2].map(|corner| Vertex {
            position: self.place(vertices[corner]),
            normal: look.normals.and_then(|normals| normals[corner].direction()).unwrap_or(normal).cast().to_array(),
            uv: look.uv.map_or_else(|| laid_flat(vertices[corner]), |uv| uv[corner]).map(|value| value as f32),
        });
        let (solid, texture) = self.finish(self.surface_finish(look), &look.material);
        // A scene's own light may be outside a closed room, whose walls would then darken all of it.
        self.picture.add_triangle(corners, texture, self.spec.view.lights.is_empty(), solid);
    }

    pub(super) fn decorations(&mut self) {
        for decoration in self.spec.decorations.iter().filter(|decoration| decoration.common.look.visible) {
            let look = &decoration.common.look;
            let (solid, texture) = self.finish(self.surface_finish(look), &look.material);
            match &decoration.figure {
                Figure::Triangle(triangle) => self.triangle(triangle.vertices, look),
                Figure::Rod(rod) => {
                    self.lay(Mesh::Cylinder, rod.from, rod.to, rod.radius, solid);
                    for end in [rod.from, rod.to] {
                        let cap = Solid { position: self.place(end), scale: [self.length(rod.radius); 3], ..solid };
                        self.picture.add(Mesh::CoarseSphere, None, true, cap);
                    }
                }
                Figure::Sphere(sphere) => {
                    let solid = Solid {
                        position: self.place(sphere.position),
                        rotation: Quat::normalized(sphere.orientation).unwrap_or(Quat::IDENTITY).cast().to_array(),
                        scale: sphere.scale.to_array().map(|stretch| self.length(stretch * sphere.radius)),
                        ..solid
                    };
                    self.picture.add(Mesh::Sphere, texture, true, solid);
                }
            }
        }
    }
}
