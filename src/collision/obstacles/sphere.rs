//! The `sphere` obstacle: a solid sphere that no contact can move.

use super::Solid;
use crate::base::error::Result;
use crate::base::math::{Quat, Vec3};
use crate::collision::shapes::{Convex, Form, Surface};
use crate::schema::record;

record! {
    /// A solid sphere.
    pub struct Sphere {
        /// The position of the centre.
        center: Vec3 = [0, 0, 0], unit("m"), place();
        /// The sphere's radius.
        radius: f64 = 0.5, unit("m"), positive();
    }
}

impl Solid for Sphere {
    fn surfaces(&self) -> Result<Vec<Surface>> {
        let half_extents = Vec3::splat(self.radius);
        Ok(vec![Surface::Convex(Convex {
            form: Form::Sphere,
            centre: self.center,
            orientation: Quat::IDENTITY,
            half_extents,
        })])
    }
}
