//! Soft bodies: ropes, strands, cloth and solids.
//!
//! Each element has a strain C that depends on a few points, and stores the energy ½·k·C². Everything else follows from C
//! and its gradient: [`forces`] for the integrators, and [`sweep`] for XPBD. Both take four elements at a time, in the
//! order that [`bands`] gives them. [`subsystem`] and [`xpbd`] join all this to the pipeline.

mod bands;
mod bodies;
mod build;
mod contact;
mod damage;
mod draft;
mod elements;
mod forces;
pub mod groups;
mod model;
mod sail;
mod subsystem;
mod sweep;
mod tear;
#[cfg(test)]
mod tests;
mod xpbd;

pub use bodies::{SoftBodies, SoftBody};
pub use build::SoftBuilder;
pub use damage::Damage;
pub use draft::{Face, SoftMesh, SoftProperties};
pub use elements::{Cell, Law, Link};
