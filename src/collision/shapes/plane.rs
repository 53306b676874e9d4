//! An infinite plane.

use super::nearest::Nearest;
use crate::base::math::Vec3;

/// The plane of the points x with `normal`·x = `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// The plane's unit normal.
    pub normal: Vec3,
    /// The plane's signed distance from the origin along its normal, in m.
    pub offset: f64,
}

impl Plane {
    /// The plane through a point, with a unit normal.
    pub fn through(point: Vec3, normal: Vec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// The signed distance of a point from the plane in m, which is positive on the side that the normal points to.
    #[inline]
    pub fn height(&self, point: Vec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The distance to the plane as a two-sided sheet, with the normal of the side that the point is on.
    #[inline]
    pub fn nearest_side(&self, point: Vec3) -> Nearest {
        let height = self.height(point);
        Nearest { distance: height.abs(), normal: if height < 0.0 { -self.normal } else { self.normal } }
    }

    /// The point at which a segment passes through the plane, or `None` if both its ends are on one side.
    pub(super) fn crossing(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let (before, after) = (self.height(from), self.height(to));
        ((before < 0.0) != (after < 0.0)).then(|| from + (to - from) * (before / (before - after)))
    }
}
