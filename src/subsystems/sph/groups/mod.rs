//! The kinds of group that this subsystem adds to a scene.

pub mod fluid;
pub mod tracers;
