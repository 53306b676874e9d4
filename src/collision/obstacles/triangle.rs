//! The `triangle` obstacle: one triangle with no thickness.

use super::Solid;
use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::collision::shapes;
use crate::collision::shapes::Surface;
use crate::schema::record;

record! {
    /// A thin triangle, which stops things on both sides and at its edges and vertices.
    pub struct Triangle {
        /// The positions of the three corners.
        vertices: [Vec3; 3], unit("m"), place(), example("[[-1, 0, -0.5], [0, 0, 1], [1, 0.5, -0.5]]");
    }
}

impl Solid for Triangle {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        match shapes::Triangle::new(self.vertices) {
            Some(triangle) => Ok(vec![Surface::Triangle(triangle)]),
            None => Err(Error::at(
                "vertices",
                "these vertices lie on one line, so the triangle has no area. Move one of them.",
            )),
        }
    }
}
