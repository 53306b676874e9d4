//! The draw list, which says in plain buffers what one frame shows, and the builder that fills it from a viewer.

pub mod builder;
mod image;
pub mod list;
pub mod meshes;
mod sprites;
mod textures;

pub use image::Image;
