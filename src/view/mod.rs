//! A lab as one person sees and handles it: the camera, picking, the legend and the draw list. Nothing here is part of a run's
//! state, and nothing here calls a graphics API.

pub mod camera;
pub mod color_scale;
pub mod controls;
pub mod design;
#[cfg(feature = "render")]
pub mod draw;
pub mod force_diagram;
pub mod framing;
pub mod labels;
pub mod legend;
pub mod source_text;
#[cfg(test)]
mod tests;
pub mod viewer;
pub mod walk;
