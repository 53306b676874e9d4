//! Shapes, the distances to them, and the grid that finds neighbours.

mod bounds;
mod convex;
mod grid;
mod surface;

pub use bounds::{Ball, Bounds};
pub use convex::{Convex, Form};
pub use grid::Grid;
pub use surface::{Nearest, Plane, Surface, Triangle};
