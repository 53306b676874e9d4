//! The `box` obstacle: a solid box in any orientation.

use super::Solid;
use crate::base::error::Result;
use crate::base::math::Vec3;
use crate::collision::shapes::{Convex, Form, Orientation, Surface};
use crate::schema::record;

record! {
    /// A solid box.
    pub struct Cuboid {
        /// The position of the centre.
        center: Vec3 = [0, 0, 0], unit("m"), place();
        /// The lengths of the box's sides.
        size: Vec3 = [1, 1, 1], unit("m"), positive();
        /// The orientation: an axis and an angle, or a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1];
    }
}

impl Solid for Cuboid {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        let orientation = self.orientation.rotation()?;
        Ok(vec![Surface::Convex(Convex {
            form: Form::Box,
            centre: self.center,
            orientation,
            half_extents: self.size / 2.0,
        })])
    }
}
