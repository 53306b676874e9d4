//! The `mesh` obstacle: a triangle mesh, in which each triangle is a collider.

use super::Solid;
use crate::base::error::{Error, Result, quoted};
use crate::base::math::Vec3;
use crate::collision::shapes::{Bounds, Orientation, Surface, Triangle};
use crate::schema::{Effect, record};

record! {
    /// Thin triangles, with two sides each, so it may be open and wound any way. Those with no area are left out.
    pub struct Mesh {
        /// An [OBJ file](scenes.md#meshes), relative to the scene. As the scene is opened, its contents take its place.
        file: Option<String>, effect(Effect::Restart);
        /// The corners, before it is scaled, turned and moved.
        vertices: Vec<Vec3> = [], unit("m"), example("[[-1, 0.3, 1], [1, 0.3, 1], [1, 0.3, -1], [-1, 0.3, -1], [0, 0, 0]]");
        /// Each triangle's corners, by their places in `vertices` from 0.
        faces: Vec<[u64; 3]> = [], min(0.0), example("[[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]");
        /// The texture coordinates of each vertex, with v upward.
        uv: Vec<[f64; 2]> = [];
        /// Where its origin is.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// How it is turned: by an axis and an angle, or by a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1];
        /// Stretches it along its own axes.
        scale: Vec3 = [1, 1, 1];
    }

    /// A shape that several meshes use, by naming it as their `file`.
    pub struct SharedMesh {
        /// The name of the file that it stands for.
        id: String, example(r#""shape.obj""#);
        /// The corners.
        vertices: Vec<Vec3> = [], unit("m");
        /// Each triangle's corners, by their places in `vertices` from 0.
        faces: Vec<[u64; 3]> = [], min(0.0);
        /// The texture coordinates of each vertex, with v upward.
        uv: Vec<[f64; 2]> = [];
    }
}

impl Mesh {
    /// The mesh's vertices in the world: scaled, then rotated, then moved to its position.
    pub fn placed(&self) -> Vec<Vec3> {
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
        let vertices = self.placed();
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
        self.placed().into_iter().for_each(|vertex| bounds.include(vertex, 0.0));
        (!self.vertices.is_empty()).then_some(bounds)
    }

    fn mesh(&self) -> Option<&Mesh> {
        Some(self)
    }
}
