//! The boundaries of a fluid, which are the static colliders and the spheres that its particles meet.
//!
//! A boundary adds to a particle's density as the fluid behind it would, and its force is the gradient of the energy that this
//! stores. A lone drop has no pressure, so a penalty force keeps it off instead. A particle that gets through both makes an
//! ordinary contact.
//!
//! [`geometry`] says where the boundaries are, [`table`] gives the effect of one flat boundary, and [`contacts`] applies that
//! effect to a particle.

mod contacts;
mod geometry;
mod settings;
mod table;

pub use contacts::BoundaryContact;
pub use geometry::{Boundaries, Boundary, BoundaryModel, BoundarySphere};
pub use table::BoundaryTable;
