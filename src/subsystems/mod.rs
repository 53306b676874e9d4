//! The kinds of matter that have a model, a state and scratch of their own. Each implements
//! [`Subsystem`](crate::pipeline::subsystem::Subsystem), and none knows of another.
//!
//! A build leaves out those that the environment variable `KINELAB_WITHOUT` names, and their types of group with them.

#[cfg(subsystem = "emitters")]
pub mod emitters;
#[cfg(subsystem = "soft")]
pub mod soft;
#[cfg(subsystem = "sph")]
pub mod sph;

use crate::base::math::Real;
use crate::pipeline::builder::SubsystemBuilder;

/// A fresh builder of each subsystem in this build. The pipeline calls the subsystems in this order.
pub fn builders<R: Real>() -> Vec<Box<dyn SubsystemBuilder<R>>> {
    vec![
        #[cfg(subsystem = "emitters")]
        Box::new(emitters::EmitterBuilder::default()),
        #[cfg(subsystem = "sph")]
        Box::new(sph::FluidBuilder),
        #[cfg(subsystem = "soft")]
        Box::new(soft::SoftBuilder::default()),
    ]
}
