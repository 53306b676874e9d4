//! The broad phase: spatial data structures that find the few pairs which may touch, without testing every pair.
//!
//! | Structure | Holds |
//! |---|---|
//! | [`Cells`] | points, in a spatial hash with one size of cell |
//! | [`Grid`] | moving balls of any sizes, in a hierarchy of spatial hashes |
//! | [`NeighbourList`] | the pairs that a grid found, kept for as long as the balls move little |
//! | [`Bvh`] | boxes that never move relative to each other, in a bounding-volume hierarchy |

mod bvh;
mod cells;
mod grid;
mod neighbour_list;

pub use bvh::{Bvh, bisect};
pub use cells::Cells;
pub use grid::Grid;
pub use neighbour_list::{NeighbourList, TooManyPairs, sort_few_pairs};
