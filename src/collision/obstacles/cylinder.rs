//! The `cylinder` obstacle: a solid cylinder.

use super::{Solid, solid_of_revolution};
use crate::base::error::Result;
use crate::base::math::Vec3;
use crate::collision::shapes::{Form, Surface};
use crate::schema::record;

record! {
    /// A solid cylinder.
    pub struct Cylinder {
        /// The centre of the base.
        base: Vec3 = [0, 0, 0], unit("m"), place();
        /// The direction from the base to the other end, of any length.
        axis: Vec3 = [0, 1, 0], direction();
        /// The radius of the base.
        radius: f64 = 0.5, unit("m"), positive();
        /// The length along the axis.
        height: f64 = 1, unit("m"), positive();
    }
}

impl Solid for Cylinder {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        solid_of_revolution(Form::Cylinder, self.base, self.axis, self.radius, self.height)
    }
}
