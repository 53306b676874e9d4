//! What nothing can push: the grid, the obstacles and the decorations.

use super::shells::{Facet, Role};
use super::{Stage, is_dark, rgba};
use crate::base::math::Vec3;
use crate::collision::Pose;
use crate::collision::geometry::{Bounds, Convex, Form, Plane, Surface};
use crate::look::SurfaceLook;
use crate::scene::decorations::Figure;
use crate::schema::Color;
use crate::view::draw::list::{Mesh, Sheet, Solid};
use crate::view::legend;

/// How far a plane without end is drawn, in frames.
const EXTENT: f64 = 1.15;
const CORNERS: [(f64, f64); 4] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];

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

    /// The part of a plane that is within `reach` of the frame and, if the plane lies along the axes, `within` a box: two
    /// directions in it, each with the middle and half the length of that part.
    fn patch(&self, plane: Plane, within: Bounds, reach: f64) -> [(Vec3, f64, f64); 2] {
        let u = Vec3::Y.cross(plane.normal).direction().unwrap_or(Vec3::X);
        [u, plane.normal.cross(u)].map(|side| {
            let (mut low, mut high) = (side.dot(self.origin) - reach, side.dot(self.origin) + reach);
            if let Some(axis) = side.to_array().iter().position(|component| component.abs() == 1.0) {
                let [a, b] = [within.min, within.max].map(|corner| corner.to_array()[axis] * side.to_array()[axis]);
                (low, high) = (low.max(a.min(b)), high.min(a.max(b)));
            }
            (side, (low + high) / 2.0, ((high - low) / 2.0).max(0.0))
        })
    }

    /// A lit and textured wall. One that is solid behind is left out when seen from there, so that a room can be looked into.
    fn wall(&mut self, surface: Surface, plane: Plane, within: Option<Bounds>, look: &SurfaceLook) {
        if surface.is_thin() || plane.height(self.viewer.camera().eye) > 0.0 {
            let reach = within.map_or(1.5 * self.unit, |_| f64::INFINITY);
            let [u, v] = self.patch(plane, within.unwrap_or(Bounds::EVERYTHING), reach);
            let corner = |(x, y)| plane.normal * plane.offset + u.0 * (u.1 + x * u.2) + v.0 * (v.1 + y * v.2);
            self.quad(CORNERS.map(corner), look, if within.is_some() { Role::Wall } else { Role::Ground }, Pose::STILL);
        }
    }

    /// A side of a container that moves.
    fn moving_wall(&mut self, plane: Plane, bounds: Bounds, look: &SurfaceLook, pose: Pose) {
        let [u, v] = self.patch(plane, bounds, f64::INFINITY);
        let corners = CORNERS.map(|(x, y)| plane.normal * plane.offset + u.0 * (u.1 + x * u.2) + v.0 * (v.1 + y * v.2));
        if plane.height(pose.to_local(self.viewer.camera().eye)) > 0.0 {
            self.quad(corners, look, Role::Wall, pose);
        }
        for side in 0..4 {
            self.stroke(
                pose.to_world(corners[side]),
                pose.to_world(corners[(side + 1) % 4]),
                1.25,
                rgba(self.ink, 0.2),
            );
        }
    }

    fn quad(&mut self, [a, b, c, d]: [Vec3; 4], look: &SurfaceLook, role: Role, pose: Pose) {
        self.shell(&mut [[a, b, c], [a, c, d]].into_iter().map(|half| Facet::of(half, look)), look, role, pose);
    }

    fn convex(&mut self, Convex { form, centre, orientation, half }: Convex, look: &SurfaceLook, pose: Pose) {
        let is_tiled = legend::material(self.spec, &look.material).is_some_and(|(_, own)| own.texture_size.is_some());
        let (mesh, stands) = match form {
            // A mesh has one copy of the texture on each face.
            Form::Box if is_tiled => {
                for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                    let u = Vec3::new(normal.z, normal.x, normal.y);
                    let corner = |(x, y)| {
                        centre + orientation.rotate((normal + u * x + normal.cross(u) * y).zip(half, |a, b| a * b))
                    };
                    self.quad(CORNERS.map(corner), look, Role::Solid, pose);
                }
                return;
            }
            Form::Box => (Mesh::Cube, 0.0),
            Form::Sphere => (Mesh::Sphere, 0.0),
            Form::Cylinder => (Mesh::Drum, 1.0),
            Form::Cone => (Mesh::Cone, 1.0),
        };
        let (solid, texture) = self.finish(self.surface_finish(look), &look.material);
        let solid = Solid {
            position: self.place(pose.to_world(centre - orientation.rotate(Vec3::Y * (stands * half.y)))),
            rotation: orientation.then(pose.turn).cast().to_array(),
            scale: [half.x, (1.0 + stands) * half.y, half.z].map(|side| self.length(side)),
            ..solid
        };
        self.picture.add(mesh, texture.as_ref(), true, solid);
    }

    fn sheet(&mut self, plane: Plane, within: Bounds, fades: bool, color: [u8; 4]) {
        let spacing = self.viewer.framing.grid_spacing();
        let [(u, u_middle, u_half), (v, v_middle, v_half)] =
            self.patch(plane, within, if fades { EXTENT * self.unit } else { f64::INFINITY });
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
            let motion = obstacle.common.motion.as_ref();
            let pose = motion.map_or(Pose::STILL, |motion| motion.pose(self.viewer.lab.interpolated_time()));
            if let Some(mesh) = obstacle.solid().mesh() {
                self.mesh(mesh, look, pose);
                continue;
            }
            for surface in obstacle.solid().surfaces().unwrap_or_default() {
                let (Surface::HalfSpace(plane) | Surface::Sheet(plane)) = surface else {
                    match surface {
                        Surface::Triangle(triangle) => {
                            self.shell(&mut [Facet::of(triangle.vertices, look)].into_iter(), look, Role::Loose, pose)
                        }
                        Surface::Convex(convex) => self.convex(convex, look, pose),
                        Surface::Trough(trough) => self.trough(trough, look, pose),
                        _ => {}
                    }
                    continue;
                };
                if let Some(bounds) = bounds.filter(|_| motion.is_some()) {
                    self.moving_wall(plane, bounds, look, pose);
                    continue;
                }
                let plane = Plane::through(pose.to_world(plane.normal * plane.offset), pose.turn.rotate(plane.normal));
                if self.finish(Color::NEUTRAL, &look.material).1.is_some() {
                    self.wall(surface, plane, bounds, look);
                    continue;
                }
                let shade = if plane.normal.y > 0.7 { 0.1 } else { 0.035 };
                // A material's colour is meant to be multiplied by its texture.
                let own = if self.viewer.design.is_some() { look.color } else { self.color_of(look) };
                let color = rgba(own.unwrap_or(self.background.mix(self.ink, shade)), 0.9);
                self.sheet(plane, bounds.unwrap_or(room), bounds.is_none(), color);
                if surface.is_thin() {
                    self.sheet(Plane { normal: -plane.normal, offset: -plane.offset }, room, true, color);
                } else if let Some(bounds) = bounds.filter(|_| plane.normal == Vec3::Y) {
                    self.edges(bounds, rgba(self.ink, 0.35), 1.25);
                }
            }
        }
    }

    pub(super) fn edges(&mut self, bounds: Bounds, color: [u8; 4], width: f32) {
        let side = |axis: Vec3| axis * axis.dot(bounds.size());
        for axis in Vec3::AXES {
            let (first, second) = (side(Vec3::new(axis.z, axis.x, axis.y)), side(Vec3::new(axis.y, axis.z, axis.x)));
            for start in [Vec3::ZERO, first, second, first + second].map(|offset| bounds.min + offset) {
                self.stroke(start, start + side(axis), width, color);
            }
        }
    }

    pub(super) fn surface_finish(&self, look: &SurfaceLook) -> Color {
        self.color_of(look).unwrap_or(Color::hex(if is_dark(self.background) { 0x6f7a8c } else { 0xb9bfc9 }))
    }

    pub(super) fn decorations(&mut self) {
        for decoration in self.spec.decorations.iter().filter(|decoration| decoration.common.look.visible) {
            let look = &decoration.common.look;
            let (solid, texture) = self.finish(self.surface_finish(look), &look.material);
            match &decoration.figure {
                Figure::Triangle(triangle) => {
                    self.shell(&mut [Facet::of(triangle.vertices, look)].into_iter(), look, Role::Loose, Pose::STILL)
                }
                Figure::Mesh(mesh) => self.mesh(mesh, look, Pose::STILL),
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
                        rotation: sphere.orientation.checked_rotation().cast().to_array(),
                        scale: sphere.scale.to_array().map(|stretch| self.length(stretch * sphere.radius)),
                        ..solid
                    };
                    self.picture.add(Mesh::Sphere, texture.as_ref(), true, solid);
                }
            }
        }
    }
}
