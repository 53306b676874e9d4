//! The back ends that take a run's steps: the CPU, which runs any scene, and the GPU, which runs only what it lists.

pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
mod interface;

pub use interface::{Backend, CAN_WAIT, Device, Poll, Report, Status};
