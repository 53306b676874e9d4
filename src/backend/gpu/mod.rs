//! The GPU back end, which takes a scene's steps in WebGPU compute shaders. The kernels are in shaders/compute/.
//!
//! | File | Its job |
//! |---|---|
//! | [`support`] | lists what the GPU runs, and refuses every other scene |
//! | [`connection`] | implements [`Backend`](super::Backend): it queues steps, audits reports and keeps checkpoints |
//! | [`device`], [`kernels`] | open the device, and build the kernels' pipelines |
//! | [`structs`] | mirrors the WGSL structs that the CPU writes or reads |
//! | [`layout`], [`table`], [`elements`] | turn the model into buffers |
//! | [`transfer`] | copies the state to the device and back |
//! | [`run`] | owns the buffers of one run |
//! | [`step`], [`batch`] | turn each step into dispatches, and submit those |
//! | [`readback`], [`report`], [`profiler`] | read back the ledger and the time of each stage |
//! | [`instances`] | fills the renderer's instance buffers from the state |
//! | [`subsystem`] | is the interface to `emitters`, `soft` and `sph`, which hold all that concerns those subsystems |

#![cfg_attr(
    not(all(subsystem = "emitters", subsystem = "soft", subsystem = "sph")),
    allow(
        dead_code,
        unused_variables,
        reason = "the kernels and their tables are the same whichever subsystems a build has"
    )
)]

mod batch;
mod connection;
mod device;
mod elements;
#[cfg(subsystem = "emitters")]
mod emitters;
mod instances;
mod kernels;
mod layout;
mod profiler;
mod readback;
mod report;
mod run;
mod settings;
#[cfg(subsystem = "soft")]
mod soft;
#[cfg(subsystem = "sph")]
mod sph;
mod step;
mod structs;
mod subsystem;
mod support;
mod table;
#[cfg(all(test, feature = "native-gpu"))]
mod tests;
mod transfer;

pub use device::{Gpu, requirements};
pub use instances::{DeviceInstances, InstanceKind, InstanceStyle};
pub use run::GpuRun;
pub use structs::RAMP_STEPS;
