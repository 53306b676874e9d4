//! Draws a lab. [`stage`] says what is in the picture, as plain buffers, and [`Renderer`] draws those through wgpu.
//! Nothing here knows about a browser.

mod image;
mod meshes;
pub mod picture;
mod pipelines;
mod renderer;
pub mod stage;
#[cfg(all(test, feature = "native-render"))]
mod tests;

pub use image::Image;
#[cfg(any(test, feature = "web"))]
pub use renderer::Renderer;
