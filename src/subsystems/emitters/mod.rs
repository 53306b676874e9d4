//! Emitters.

pub mod capacity;
pub mod emitter;
pub mod pool;
