//! A solid box.

use super::Solid;
use crate::error::{Error, Result};
use crate::geometry::{Convex, Form, Surface};
use crate::math::{Quat, Vec3};
use crate::param::record;

record! {
    /// A solid box.
    pub struct Cuboid {
        /// Its centre.
        center: Vec3 = [0, 0, 0], unit("m"), place();
        /// Its sides.
        size: Vec3 = [1, 1, 1], unit("m"), positive();
        /// A quaternion `[x, y, z, w]`, of any length.
        orientation: [f64; 4] = [0, 0, 0, 1];
    }
}

impl Solid for Cuboid {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        let message = "a quaternion of zeros is no orientation. An unturned box has [0, 0, 0, 1].";
        let orientation = Quat::normalized(self.orientation).ok_or_else(|| Error::at("orientation", message))?;
        Ok(vec![Surface::Convex(Convex { form: Form::Box, centre: self.center, orientation, half: self.size / 2.0 })])
    }
}
