//! The back ends other than the CPU, each of which implements [`crate::sim::backend::Backend`].

#[cfg(feature = "gpu")]
pub mod gpu;
