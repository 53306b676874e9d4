//! Surfaces that are made of triangles: single ones, meshes and tubes.

use super::Stage;
use crate::base::math::Vec3;
use crate::collision::Pose;
use crate::collision::geometry::Trough;
use crate::collision::obstacles::{Mesh, Solid as _};
use crate::look::SurfaceLook;
use crate::view::draw::list::Vertex;
use crate::view::legend;

/// Faces that meet at a smaller angle than that of this cosine are shaded as one smooth surface.
const SMOOTH: f64 = 0.85;

/// What a triangle is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Solid,
    Loose,
    /// It casts no shadow.
    Wall,
    /// It also fades into the distance.
    Ground,
}

/// A triangle where the scene gives it, before its obstacle has moved.
pub(super) struct Facet {
    pub vertices: [Vec3; 3],
    pub normals: Option<[Vec3; 3]>,
    pub uv: Option<[[f64; 2]; 3]>,
}

impl Facet {
    pub fn of(vertices: [Vec3; 3], look: &SurfaceLook) -> Self {
        Self { vertices, normals: look.normals, uv: look.uv }
    }
}

impl Stage<'_> {
    pub(super) fn shell(
        &mut self,
        facets: &mut dyn Iterator<Item = Facet>,
        look: &SurfaceLook,
        role: Role,
        pose: Pose,
    ) {
        let size = legend::material(self.spec, &look.material).and_then(|(_, material)| material.texture_size);
        let (origin, size) = size.map_or((self.origin, self.unit / 3.0), |size| (Vec3::ZERO, size));
        let (mut solid, texture) = self.finish(self.surface_finish(look), &look.material);
        solid.ambient[3] = if role == Role::Ground { 255 } else { 0 };
        // A scene's own light may be outside a closed room, whose walls would then darken all of it.
        let casts_shadow = role == Role::Solid || (role == Role::Loose && self.spec.view.lights.is_empty());
        for Facet { vertices: vertices @ [a, b, c], normals, uv } in facets {
            let Some(normal) = (b - a).cross(c - a).direction() else { continue };
            // Without coordinates of its own a texture is laid flat along the axes, so that neighbours join up.
            let laid_flat = |point: Vec3| {
                let u = Vec3::Y.cross(normal).direction().unwrap_or(Vec3::X);
                [u, normal.cross(u)].map(|side| side.dot(point - origin) / size)
            };
            let corners = [0, 1, 2].map(|corner| {
                let own = normals.and_then(|normals| normals[corner].direction()).unwrap_or(normal);
                let uv = texture.as_ref().map(|_| uv.map_or_else(|| laid_flat(vertices[corner]), |uv| uv[corner]));
                Vertex {
                    position: self.place(pose.to_world(vertices[corner])),
                    normal: pose.turn.rotate(own).cast().to_array(),
                    uv: uv.unwrap_or_default().map(|value| value as f32),
                }
            });
            self.picture.add_triangle(corners, texture.as_ref(), casts_shadow, solid);
        }
    }

    /// With `cutaway`, what is nearer the camera than the middle is left out.
    fn hollow(&mut self, facets: &mut dyn Iterator<Item = Facet>, middle: Vec3, look: &SurfaceLook, pose: Pose) {
        let toward = pose.to_local(self.viewer.camera().eye) - middle;
        let upright = pose.turn.inverse().rotate(Vec3::Y);
        let level = toward - upright * toward.dot(upright);
        let is_kept = |facet: &Facet| {
            !look.cutaway || facet.vertices.iter().map(|&at| (at - middle).dot(level)).sum::<f64>() < 0.0
        };
        self.shell(&mut facets.filter(is_kept), look, if look.cutaway { Role::Wall } else { Role::Solid }, pose);
    }

    pub(super) fn mesh(&mut self, mesh: &Mesh, look: &SurfaceLook, pose: Pose) {
        let (vertices, faces) = (mesh.placed(), || mesh.faces.iter().map(|face| face.map(|corner| corner as usize)));
        let area = |[a, b, c]: [usize; 3]| (vertices[b] - vertices[a]).cross(vertices[c] - vertices[a]);
        // Winding is not to be trusted, so each normal is turned to agree with what it meets.
        let agreeing = |normal: Vec3, other: Vec3| if normal.dot(other) < 0.0 { -normal } else { normal };
        let mut sums = vec![Vec3::ZERO; vertices.len()];
        for face in faces() {
            face.into_iter().for_each(|corner| sums[corner] = sums[corner] + agreeing(area(face), sums[corner]));
        }
        let facet = |face: [usize; 3]| {
            let own = area(face).direction().unwrap_or(Vec3::Y);
            let smoothed =
                |corner: usize| agreeing(sums[corner], own).direction().filter(|mean| mean.dot(own) > SMOOTH);
            let uv = (mesh.uv.len() == vertices.len()).then(|| face.map(|corner| mesh.uv[corner]));
            Facet {
                vertices: face.map(|corner| vertices[corner]),
                normals: Some(face.map(|corner| smoothed(corner).unwrap_or(own))),
                uv,
            }
        };
        self.hollow(&mut faces().map(facet), mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.centre()), look, pose);
    }

    pub(super) fn trough(&mut self, trough: Trough, look: &SurfaceLook, pose: Pose) {
        const STRIPS: usize = 20;
        let half = libm::atan2(trough.half_arc.0, trough.half_arc.1);
        let corner = |(strip, end): (usize, f64)| {
            let spoke = trough.spoke(libm::sincos(half * (2.0 * strip as f64 / STRIPS as f64 - 1.0)));
            (trough.centre + spoke * trough.radius + trough.axis * (end * trough.half_length), spoke)
        };
        let halves = |near: usize| {
            [[(near, -1.0), (near + 1, -1.0), (near + 1, 1.0)], [(near, -1.0), (near + 1, 1.0), (near, 1.0)]]
        };
        let mut facets = (0..STRIPS).flat_map(halves).map(|half| half.map(corner)).map(|corners| Facet {
            vertices: corners.map(|(place, _)| place),
            normals: Some(corners.map(|(_, normal)| normal)),
            uv: None,
        });
        self.hollow(&mut facets, trough.centre, look, pose);
        // A wall with no thickness would vanish when seen along its axis.
        let color = super::rgba(self.surface_finish(look).mix(self.ink, 0.4), 1.0);
        for (strip, end) in (0..STRIPS).flat_map(|strip| [(strip, -1.0), (strip, 1.0)]) {
            self.stroke(pose.to_world(corner((strip, end)).0), pose.to_world(corner((strip + 1, end)).0), 2.0, color);
        }
    }
}
