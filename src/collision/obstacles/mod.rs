//! The obstacles that a scene can list. Each kind has a file, with its parameters and the surfaces that it is made of.

mod cone;
mod container;
mod cuboid;
mod cylinder;
mod mesh;
mod plane;
mod sphere;
mod triangle;
mod tube;

use super::Motion;
use super::geometry::{Bounds, Convex, Form, Surface, direction_of};
use crate::base::error::Result;
use crate::base::math::{Quat, Vec3};
use crate::look::SurfaceLook;
use crate::schema::{Effect, record, registry};

pub use mesh::{Mesh, SharedMesh};

pub trait Solid {
    fn surfaces(&self) -> Result<Vec<Surface>>;

    /// The box that holds it, unless it has no end.
    fn bounds(&self) -> Option<Bounds> {
        self.surfaces().ok()?.iter().try_fold(Bounds::EMPTY, |all, surface| Some(all.union(&surface.bounds()?)))
    }

    fn mesh(&self) -> Option<&Mesh> {
        None
    }
}

/// A round solid on its base.
fn standing(form: Form, base: Vec3, axis: Vec3, radius: f64, height: f64) -> Result<Vec<Surface>> {
    let axis = direction_of(axis)?;
    let (centre, half) = (base + axis * (height / 2.0), Vec3::new(radius, height / 2.0, radius));
    Ok(vec![Surface::Convex(Convex { form, centre, orientation: Quat::from_y_to(axis), half })])
}

record! {
    /// Every obstacle has a `type`, the keys of that type, and these.
    pub struct AnyObstacle {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// A restitution in place of the scene's.
        restitution: Option<f64>, range(0.0, 1.0);
        /// A friction in place of the scene's.
        friction: Option<f64>, min(0.0);
        /// A rolling resistance in place of the scene's.
        rolling_resistance: Option<f64>, range(0.0, 1.0);
        /// A path for it to follow.
        motion: Option<Motion>, effect(Effect::Restart);
        /// How it is drawn.
        look: SurfaceLook = {}, effect(Effect::Looks);
    }
}

registry! {
    pub struct Obstacle { common: AnyObstacle, fn solid[] -> dyn Solid }
    "plane" => plane::Plane,
    "triangle" => triangle::Triangle,
    "container" => container::Container,
    "box" => cuboid::Cuboid,
    "sphere" => sphere::Sphere,
    "cone" => cone::Cone,
    "cylinder" => cylinder::Cylinder,
    "mesh" => mesh::Mesh,
    "tube" => tube::Tube,
}

impl Obstacle {
    pub fn mesh_mut(&mut self) -> Option<&mut Mesh> {
        if let Variant::Mesh(mesh) = &mut self.variant { Some(mesh) } else { None }
    }
}
