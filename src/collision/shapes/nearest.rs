//! The result of a distance query between a point and a shape.

use crate::base::math::Vec3;

/// The signed distance from a point to the nearest point of a shape's surface, with the normal there.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// The signed distance in m, which is negative inside a solid.
    pub distance: f64,
    /// The gradient of the signed distance: the unit vector along which the distance grows.
    pub normal: Vec3,
}
