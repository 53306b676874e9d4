//! Equality constraints, with a file for each kind.

pub mod rods;
