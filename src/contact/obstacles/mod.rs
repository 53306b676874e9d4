//! The obstacles that a scene can list. Each kind has a file, with its parameters and the surfaces that it is made of.

use crate::error::Result;
use crate::geometry::{Bounds, Surface};
use crate::look::SurfaceLook;
use crate::param::{Effect, record, registry};

pub trait Solid {
    fn surfaces(&self) -> Result<Vec<Surface>>;

    /// The box that holds it, unless it has no end.
    fn bounds(&self) -> Option<Bounds>;
}

record! {
    /// Every obstacle has a `type`, the keys of that type, and these.
    pub struct AnyObstacle {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// A restitution in place of the scene's.
        restitution: Option<f64>, range(0.0, 1.0);
        /// How it is drawn.
        look: SurfaceLook = {}, effect(Effect::Looks);
    }
}

registry! {
    pub struct Obstacle { common: AnyObstacle, fn solid[] -> dyn Solid }
    "plane" => plane::Plane,
    "triangle" => triangle::Triangle,
    "container" => container::Container,
}
