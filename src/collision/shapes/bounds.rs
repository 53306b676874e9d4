//! Bounding volumes: the axis-aligned bounding box (AABB) and the bounding sphere.

use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::schema::record;

record! {
    /// A box with its edges along the axes.
    pub struct Bounds {
        /// The corner with the lowest x, y and z.
        min: Vec3, unit("m"), place(), example("[-0.5, -0.5, -0.5]");
        /// The corner with the highest x, y and z.
        max: Vec3, unit("m"), place(), example("[0.5, 0.5, 0.5]");
    }
}

impl Copy for Bounds {}

impl Bounds {
    /// The box that contains no point. Its corners are the wrong way round, so a union with it changes nothing.
    pub const EMPTY: Self = Self { min: Vec3::splat(f64::INFINITY), max: Vec3::splat(f64::NEG_INFINITY) };
    /// The box that contains all of space.
    pub const EVERYTHING: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    /// Grows the box to contain a sphere.
    pub fn include(&mut self, centre: Vec3, radius: f64) {
        self.min = self.min.min(centre - Vec3::splat(radius));
        self.max = self.max.max(centre + Vec3::splat(radius));
    }

    /// The smallest box that contains both boxes.
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether two boxes share a point, even if only on their faces.
    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        let is_below = |low: Vec3, high: Vec3| (low.x <= high.x) & (low.y <= high.y) & (low.z <= high.z);
        is_below(self.min, other.max) & is_below(other.min, self.max)
    }

    /// Whether a point lies in the box or on its faces.
    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        self.overlaps(&Self { min: point, max: point })
    }

    /// The lengths of the box's sides in m, which are zero for an empty box.
    pub fn size(&self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    /// The centre of the box, or the origin for an empty box.
    pub fn centre(&self) -> Vec3 {
        if self.min.x <= self.max.x { (self.min + self.max) / 2.0 } else { Vec3::ZERO }
    }

    /// Checks a box that a scene declares: `max` must not be below `min` along any axis.
    pub fn check(&self) -> Result<()> {
        match (self.max - self.min).to_array().iter().position(|side| *side < 0.0) {
            Some(axis) => Err(Error::at(
                "max",
                format!("\"max\" is below \"min\" along {}. Swap the two.", ["x", "y", "z"][axis]),
            )),
            None => Ok(()),
        }
    }
}

/// A bounding sphere, with its centre and radius in m.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ball {
    pub centre: Vec3,
    pub radius: f64,
}

impl Ball {
    /// Whether another ball lies wholly inside this ball. The test is slightly strict, so that rounding cannot pass a
    /// ball that sticks out.
    #[inline(always)]
    pub fn contains(&self, other: &Self) -> bool {
        let slack = self.radius - other.radius;
        slack >= 0.0 && (self.centre - other.centre).length_squared() <= 0.99 * slack * slack
    }

    /// Whether two balls touch or overlap.
    #[inline(always)]
    pub fn touches(&self, other: &Self) -> bool {
        let radii = self.radius + other.radius;
        (self.centre - other.centre).length_squared() <= radii * radii
    }
}
