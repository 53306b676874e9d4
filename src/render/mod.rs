//! Draws a draw list through wgpu. Nothing here knows about a browser or about physics.

mod liquid;
mod pipelines;
mod renderer;
#[cfg(all(test, feature = "native-render"))]
mod tests;

#[cfg(any(test, feature = "web"))]
pub use renderer::Renderer;
