//! The `plane` obstacle: an infinite floor, wall or slope.

use super::Solid;
use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::collision::shapes;
use crate::collision::shapes::Surface;
use crate::schema::record;

record! {
    /// An infinite flat surface.
    pub struct Plane {
        /// Any point on the plane.
        point: Vec3 = [0, 0, 0], unit("m"), place(), example("[0, -1, 0]");
        /// The direction that the plane faces, of any length. The space behind it is solid.
        normal: Vec3 = [0, 1, 0], direction();
        /// Whether the plane is a thin sheet that stops things on both sides.
        two_sided: bool = false;
    }
}

impl Solid for Plane {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        let Some(normal) = self.normal.direction() else {
            return Err(Error::at("normal", "a normal cannot be zero. A floor has [0, 1, 0]."));
        };
        let plane = shapes::Plane::through(self.point, normal);
        Ok(vec![if self.two_sided { Surface::Sheet(plane) } else { Surface::HalfSpace(plane) }])
    }
}
