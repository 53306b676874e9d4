//! The `plane` obstacle: an infinite floor, wall or slope.

use super::Solid;
use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::collision::shapes;
use crate::collision::shapes::Surface;
use crate::schema::record;

record! {
    /// A flat surface without end.
    pub struct Plane {
        /// Any point on it.
        point: Vec3 = [0, 0, 0], unit("m"), place(), example("[0, -1, 0]");
        /// The direction that it faces, of any length. It is solid behind.
        normal: Vec3 = [0, 1, 0], direction();
        /// Makes it a thin sheet that stops things on both sides.
        two_sided: bool = false;
    }
}

impl Solid for Plane {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        let Some(normal) = self.normal.direction() else {
            return Err(Error::at("normal", "a normal of zero has no direction. A floor has [0, 1, 0]."));
        };
        let plane = shapes::Plane::through(self.point, normal);
        Ok(vec![if self.two_sided { Surface::Sheet(plane) } else { Surface::HalfSpace(plane) }])
    }
}
