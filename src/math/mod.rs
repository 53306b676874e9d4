//! Numbers, vectors, rotations and seeded randomness, with the same bits on every target.
//!
//! Only `+ − × ÷` and `sqrt`, which IEEE 754 defines exactly, come from the hardware. Transcendental functions come
//! from `libm`, and nothing uses `mul_add`.

pub mod lanes;
mod quat;
mod random;
mod real;
mod vec3;

pub use quat::Quat;
pub use random::{Fingerprint, Random};
pub use real::Real;
pub use vec3::Vec3;
