//! Boxes and balls that enclose things.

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
    pub const EMPTY: Self = Self { min: Vec3::splat(f64::INFINITY), max: Vec3::splat(f64::NEG_INFINITY) };
    pub const EVERYTHING: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    pub fn include(&mut self, centre: Vec3, radius: f64) {
        self.min = self.min.min(centre - Vec3::splat(radius));
        self.max = self.max.max(centre + Vec3::splat(radius));
    }

    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        let is_below = |low: Vec3, high: Vec3| (low.x <= high.x) & (low.y <= high.y) & (low.z <= high.z);
        is_below(self.min, other.max) & is_below(other.min, self.max)
    }

    #[inline]
    pub fn holds(&self, point: Vec3) -> bool {
        self.overlaps(&Self { min: point, max: point })
    }

    pub fn size(&self) -> Vec3 {
        (self.max - self.min).max(Vec3::ZERO)
    }

    pub fn centre(&self) -> Vec3 {
        if self.min.x <= self.max.x { (self.min + self.max) / 2.0 } else { Vec3::ZERO }
    }

    /// Checks that the corners are the right way round.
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

#[derive(Clone, Copy, Debug, Default)]
pub struct Ball {
    pub centre: Vec3,
    pub radius: f64,
}

impl Ball {
    #[inline(always)]
    pub fn holds(&self, other: &Self) -> bool {
        let room = self.radius - other.radius;
        room >= 0.0 && (self.centre - other.centre).length_squared() <= 0.99 * room * room
    }

    #[inline(always)]
    pub fn touches(&self, other: &Self) -> bool {
        let reach = self.radius + other.radius;
        (self.centre - other.centre).length_squared() <= reach * reach
    }
}
