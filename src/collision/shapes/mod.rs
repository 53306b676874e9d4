//! The geometric primitives that colliders are made of, with their signed distances and bounding volumes.

mod bounds;
mod convex;
mod feature;
mod nearest;
mod orientation;
mod plane;
mod regions;
mod surface;
mod triangle;
mod trough;

pub use bounds::{Ball, Bounds};
pub use convex::{Convex, Form};
pub use feature::{Feature, FeatureId};
pub use nearest::Nearest;
pub use orientation::{Orientation, direction_of};
pub use plane::Plane;
pub use surface::Surface;
pub use triangle::Triangle;
pub use trough::Trough;
