//! Draws a lab. [`stage`] says what is in the picture, as plain buffers, and [`Renderer`] draws those through wgpu.
//! Nothing here knows about a browser.

mod image;
mod liquid;
mod meshes;
mod paint;
pub mod picture;
mod pipelines;
mod renderer;
mod sprites;
pub mod stage;
#[cfg(all(test, feature = "native-render"))]
mod tests;

pub use image::Image;
#[cfg(any(test, feature = "web"))]
pub use renderer::Renderer;
