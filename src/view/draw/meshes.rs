//! The built-in meshes, made by code into one pair of buffers.

use super::list::{Mesh, Vertex};
use glam::{Vec2, Vec3};
use std::f32::consts::{PI, TAU};
use std::ops::Range;

#[derive(Default)]
pub struct Meshes {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// Each mesh's run of the indices.
    pub runs: Vec<(Mesh, Range<u32>)>,
}

impl Meshes {
    pub fn build() -> Self {
        let mut meshes = Self::default();
        meshes.add(Mesh::Sphere, |meshes| meshes.patch(40, 20, sphere));
        meshes.add(Mesh::MediumSphere, |meshes| meshes.patch(20, 10, sphere));
        meshes.add(Mesh::CoarseSphere, |meshes| meshes.patch(12, 6, sphere));
        meshes.add(Mesh::Cube, |meshes| {
            for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                let across = Vec3::new(normal.z, normal.x, normal.y);
                meshes.patch(1, 1, |at| {
                    (normal + across * (2.0 * at.x - 1.0) + normal.cross(across) * (2.0 * at.y - 1.0), normal)
                });
            }
        });
        meshes.add(Mesh::Coil, |meshes| meshes.patch(6, 240, coil));
        meshes.add(Mesh::Cylinder, |meshes| meshes.patch(12, 1, |at| (around(at.x) + Vec3::Y * at.y, around(at.x))));
        meshes.add(Mesh::Prism, |meshes| meshes.patch(3, 1, |at| (around(at.x) + Vec3::Y * at.y, around(at.x))));
        meshes.add(Mesh::Turn, |meshes| {
            meshes.patch(6, 32, |at| {
                let (outward, (sine, cosine)) = (around(at.y), libm::sincosf(at.x * TAU));
                (outward + Vec3::Y * at.y, outward * cosine - Vec3::Y * sine)
            })
        });
        meshes.add(Mesh::Drum, |meshes| {
            meshes.patch(48, 1, |at| (around(at.x) + Vec3::Y * at.y, around(at.x)));
            meshes.cap(0.0, -Vec3::Y);
            meshes.cap(1.0, Vec3::Y);
        });
        meshes.add(Mesh::Cone, |meshes| {
            meshes.patch(48, 2, |at| {
                // A short last band keeps the normals, which all meet at the tip, from showing as streaks.
                let height = (1.8 * at.y).min(1.0);
                (around(at.x) * (1.0 - height) + Vec3::Y * height, (around(at.x) + Vec3::Y).normalize())
            });
            meshes.cap(0.0, -Vec3::Y);
        });
        meshes
    }

    fn add(&mut self, mesh: Mesh, build: impl Fn(&mut Self)) {
        let start = self.indices.len() as u32;
        build(self);
        self.runs.push((mesh, start..self.indices.len() as u32));
    }

    /// A disc across y, with a texture laid flat on it.
    fn cap(&mut self, height: f32, normal: Vec3) {
        let first = self.vertices.len();
        self.patch(48, 1, |at| (around(at.x) * at.y + Vec3::Y * height, normal));
        for Vertex { position: [x, _, z], uv, .. } in &mut self.vertices[first..] {
            *uv = [(*x + 1.0) / 2.0, (*z + 1.0) / 2.0];
        }
    }

    /// A grid of quads over the unit square. `surface` gives the position and the normal at each place in it.
    fn patch(&mut self, columns: u32, rows: u32, surface: impl Fn(Vec2) -> (Vec3, Vec3)) {
        let first = self.vertices.len() as u32;
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let at = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = surface(at);
            self.vertices.push(Vertex { position: position.into(), normal: normal.into(), uv: at.into() });
            if row < rows && column < columns {
                let (here, above) = (first + row * (columns + 1) + column, first + (row + 1) * (columns + 1) + column);
                self.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
            }
        }
    }
}

/// The direction at this fraction of a turn about y. Half a turn faces −z, where course files expect a texture's middle.
fn around(fraction: f32) -> Vec3 {
    let (sine, cosine) = libm::sincosf(fraction * TAU);
    Vec3::new(sine, 0.0, cosine)
}

fn sphere(at: Vec2) -> (Vec3, Vec3) {
    let (sine, cosine) = libm::sincosf(at.y * PI);
    let point = around(at.x) * sine - Vec3::Y * cosine;
    (point, point)
}

/// The wire's centre line, with straight ends. The shader gives it its thickness along the normals.
fn coil(at: Vec2) -> (Vec3, Vec3) {
    const TURNS: f32 = 12.0;
    const LEAD: f32 = 0.1;
    // The first and the last row are the tips of the straight ends, and the helix has all the rest.
    let along = ((at.y * 240.0 - 1.0) / 238.0).clamp(0.0, 1.0);
    let height = if at.y == 0.0 || at.y == 1.0 { at.y } else { LEAD + (1.0 - 2.0 * LEAD) * along };
    let radius = (along.min(1.0 - along) * TURNS * 3.0).min(1.0);
    let outward = around(along * TURNS);
    let beside = if radius == 0.0 { Vec3::Y.cross(outward) } else { -Vec3::Y };
    let (sine, cosine) = libm::sincosf(at.x * TAU);
    (outward * radius + Vec3::Y * height, outward * cosine + beside * sine)
}
