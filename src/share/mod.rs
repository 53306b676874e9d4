//! Sharing a scene, as a link or as one HTML file.

pub mod export;
mod link;
mod packed;
mod replay;
#[cfg(test)]
mod tests;

pub use link::{Link, Source, not_in_gallery};
pub use replay::Replay;
