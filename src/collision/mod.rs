//! Collision detection: shapes, obstacles and their materials, the broad phase, the narrow phase and the time of impact.

pub mod geometry;
mod kinematic;
pub mod material;
pub mod obstacles;
mod static_colliders;

pub use kinematic::{KinematicState, Motion, Pose, Sweep};
pub(crate) use material::material_of;
pub use material::{Contact, ContactMaterial, MaterialTable};
pub use static_colliders::StaticColliders;
