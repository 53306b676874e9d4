//! The foundations of every other module: mathematics, errors, limits and threads.

pub mod csv;
pub mod error;
pub mod limits;
pub mod math;
pub mod threads;
