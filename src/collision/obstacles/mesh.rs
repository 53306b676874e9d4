//! The `mesh` obstacle: a triangle mesh, in which each triangle is a collider.

use super::Solid;
use crate::base::error::{Error, Result, quoted};
use crate::base::math::Vec3;
use crate::collision::shapes::{Bounds, Orientation, Surface, Triangle};
use crate::schema::{Effect, record};

record! {
    /// A surface of thin, two-sided triangles. It need not be closed, and the order of each triangle's corners does not matter. Triangles with no area are left out.
    pub struct Mesh {
        /// An [OBJ file](scenes.md#meshes), relative to the scene. Its contents are copied into the scene when that is opened.
        file: Option<String>, effect(Effect::Restart);
        /// The vertices, before the mesh is scaled, rotated and moved.
        vertices: Vec<Vec3> = [], unit("m"), example("[[-1, 0.3, 1], [1, 0.3, 1], [1, 0.3, -1], [-1, 0.3, -1], [0, 0, 0]]");
        /// Each triangle's corners, as indices into `vertices`, counted from 0.
        faces: Vec<[u64; 3]> = [], min(0.0), example("[[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]");
        /// The texture coordinates of each vertex, with v upward.
        uv: Vec<[f64; 2]> = [];
        /// The position of the mesh's origin.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The orientation: an axis and an angle, or a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1];
        /// The factors that stretch the mesh along its own axes.
        scale: Vec3 = [1, 1, 1];
    }

    /// A shape that several meshes use, by naming it as their `file`.
    pub struct SharedMesh {
        /// The name of the file that the shape came from.
        id: String, example(r#""shape.obj""#);
        /// The positions of the vertices.
        vertices: Vec<Vec3> = [], unit("m");
        /// Each triangle's corners, as indices into `vertices`, counted from 0.
        faces: Vec<[u64; 3]> = [], min(0.0);
        /// The texture coordinates of each vertex, with v upward.
        uv: Vec<[f64; 2]> = [];
    }
}

impl Mesh {
    /// The mesh's vertices in the world: scaled, then rotated, then moved to its position.
    pub fn world_vertices(&self) -> Vec<Vec3> {
        let rotation = self.orientation.checked_rotation();
        self.vertices
            .iter()
            .map(|vertex| self.position + rotation.rotate(vertex.zip(self.scale, |a, b| a * b)))
            .collect()
    }
}

impl Solid for Mesh {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        if let Some(file) = &self.file {
            let advice = "Keep it beside the scene's file, and on the page open the two together.";
            return Err(Error::at("file", format!("the mesh {} was not found. {advice}", quoted(file))));
        }
        let vertices = self.world_vertices();
        let triangles =
            self.faces.iter().filter_map(|face| Triangle::new(face.map(|corner| vertices[corner as usize])));
        let surfaces: Vec<_> = triangles.map(Surface::Triangle).collect();
        if surfaces.is_empty() {
            return Err(Error::at(
                "faces",
                "no triangle here has any area. Give it a \"file\", or \"vertices\" and \"faces\".",
            ));
        }
        Ok(surfaces)
    }

    fn bounds(&self) -> Option<Bounds> {
        let mut bounds = Bounds::EMPTY;
        self.world_vertices().into_iter().for_each(|vertex| bounds.include(vertex, 0.0));
        (!self.vertices.is_empty()).then_some(bounds)
    }

    fn mesh(&self) -> Option<&Mesh> {
        Some(self)
    }
}
