//! Draws a draw list through wgpu. Nothing here knows about a browser or about physics.
//!
//! A frame has up to four parts: the shadow map; a liquid's surface, in textures of its own; the main pass, with the solids and then
//! everything translucent; and a last pass that shades the liquid over the result.

mod error_scope;
mod liquid;
mod pipelines;
mod renderer;
mod resources;
#[cfg(all(test, feature = "native-render"))]
mod tests;
mod texture_cache;

#[cfg(any(test, feature = "web"))]
pub use renderer::Renderer;
