//! Shapes, the distances to them, and the grid and the tree that find what is near.

mod bounds;
mod convex;
mod grid;
mod surface;
mod tree;
mod trough;

pub use bounds::{Ball, Bounds};
pub use convex::{Convex, Form};
pub use grid::Grid;
pub use surface::{Nearest, Plane, Surface, Triangle};
pub use tree::{Tree, bisect};
pub use trough::Trough;
