//! Subsystems.

pub mod emitters;
pub mod soft;
pub mod sph;
