//! Draws the obstacles and the decorations.

use super::Builder;
use super::planes::SQUARE_CORNERS;
use super::triangles::SurfaceKind;
use crate::base::math::Vec3;
use crate::collision::Pose;
use crate::collision::shapes::{Convex, Form, Plane, Surface};
use crate::look::SurfaceLook;
use crate::scene::decorations::DecorationShape;
use crate::view::draw::list::{Mesh, Solid};
use crate::view::legend;

impl Builder<'_> {
    pub(super) fn add_obstacles(&mut self) {
        for obstacle in self.spec.obstacles.iter().filter(|obstacle| obstacle.common.look.visible) {
            let look = &obstacle.common.look;
            let bounds = obstacle.solid().bounds();
            let motion = obstacle.common.motion.as_ref();
            let pose = motion.map_or(Pose::STILL, |motion| motion.pose(self.viewer.lab.interpolated_time()));
            if let Some(mesh) = obstacle.solid().mesh() {
                self.add_mesh(mesh, look, pose);
                continue;
            }
            for surface in obstacle.solid().surfaces().unwrap_or_default() {
                match surface {
                    Surface::Triangle(triangle) => self.add_lone_triangle(triangle.vertices, look, pose),
                    Surface::Convex(convex) => self.add_convex(convex, look, pose),
                    Surface::Trough(trough) => self.add_trough(trough, look, pose),
                    Surface::HalfSpace(plane) | Surface::Sheet(plane) => match bounds.filter(|_| motion.is_some()) {
                        Some(container) => self.add_moving_wall(plane, container, look, pose),
                        None => {
                            let posed = Plane::through(
                                pose.to_world(plane.normal * plane.offset),
                                pose.rotation.rotate(plane.normal),
                            );
                            self.add_plane(posed, surface.is_thin(), bounds, look);
                        }
                    },
                }
            }
        }
    }

    fn add_convex(&mut self, convex: Convex, look: &SurfaceLook, pose: Pose) {
        let Convex { form, centre, orientation, half_extents: half } = convex;
        let is_tiled =
            legend::material(self.spec, &look.material).is_some_and(|(_, material)| material.texture_size.is_some());
        // The cube mesh has one copy of the texture on each face, so a box with a tiled texture is drawn face by face.
        if matches!(form, Form::Box) && is_tiled {
            for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                let u = Vec3::new(normal.z, normal.x, normal.y);
                let corner = |[x, y]: [f64; 2]| {
                    centre + orientation.rotate((normal + u * x + normal.cross(u) * y).zip(half, |a, b| a * b))
                };
                self.add_quad(SQUARE_CORNERS.map(corner), look, SurfaceKind::Closed, pose);
            }
            return;
        }
        // The drum and the cone have their origin at their base, one half-height below their centre.
        let (mesh, origin_depth) = match form {
            Form::Box => (Mesh::Cube, 0.0),
            Form::Sphere => (Mesh::Sphere, 0.0),
            Form::Cylinder => (Mesh::Drum, 1.0),
            Form::Cone => (Mesh::Cone, 1.0),
        };
        let solid = Solid {
            position: self.position(pose.to_world(centre - orientation.rotate(Vec3::Y * (origin_depth * half.y)))),
            rotation: orientation.then(pose.rotation).cast().to_array(),
            scale: [half.x, (1.0 + origin_depth) * half.y, half.z].map(|side| self.length(side)),
            ..self.solid(self.obstacle_color(look), &look.material)
        };
        self.list.add_solid(mesh, self.texture(&look.material).as_ref(), true, solid);
    }

    pub(super) fn add_decorations(&mut self) {
        for decoration in self.spec.decorations.iter().filter(|decoration| decoration.common.look.visible) {
            let look = &decoration.common.look;
            let material = self.solid(self.obstacle_color(look), &look.material);
            match &decoration.shape {
                DecorationShape::Triangle(triangle) => self.add_lone_triangle(triangle.vertices, look, Pose::STILL),
                DecorationShape::Mesh(mesh) => self.add_mesh(mesh, look, Pose::STILL),
                DecorationShape::Rod(rod) => {
                    self.add_between(Mesh::Cylinder, rod.from, rod.to, rod.radius, material);
                    for end in [rod.from, rod.to] {
                        self.add_sphere(Mesh::CoarseSphere, end, self.length(rod.radius), material);
                    }
                }
                DecorationShape::Sphere(sphere) => {
                    let solid = Solid {
                        position: self.position(sphere.position),
                        rotation: sphere.orientation.checked_rotation().cast().to_array(),
                        scale: sphere.scale.to_array().map(|stretch| self.length(stretch * sphere.radius)),
                        ..material
                    };
                    self.list.add_solid(Mesh::Sphere, self.texture(&look.material).as_ref(), true, solid);
                }
            }
        }
    }
}
