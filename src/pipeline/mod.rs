//! One step of the engine.

pub mod group;
pub mod model;
pub mod state;
