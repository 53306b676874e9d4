//! Shapes, the distances to them, and the grid and the tree that find what is near.

mod bounds;
mod cells;
mod convex;
mod grid;
mod orientation;
mod surface;
mod tree;
mod trough;

pub use bounds::{Ball, Bounds};
pub use cells::Cells;
pub use convex::{Convex, Form};
pub use grid::Grid;
pub use orientation::Orientation;
pub use surface::{Nearest, Plane, Surface, Triangle};
pub use tree::{Tree, bisect};
pub use trough::Trough;

use crate::base::error::{Error, Result};
use crate::base::math::Vec3;

/// The unit vector along a record's `axis`.
pub fn direction_of(axis: Vec3) -> Result<Vec3> {
    axis.direction().ok_or_else(|| Error::at("axis", "an axis cannot be zero. Upright is [0, 1, 0]."))
}
