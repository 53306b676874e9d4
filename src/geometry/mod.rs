//! Shapes, the distances to them, and the grid that finds neighbours.

mod bounds;
mod grid;
mod surface;

pub use bounds::{Ball, Bounds};
pub use grid::Grid;
pub use surface::{Nearest, Plane, Surface, Triangle};
