//! Groups.

use crate::base::error::Result;
use crate::base::math::Random;
use crate::collision::geometry::Ball;
use crate::dynamics::points::Point;
use crate::subsystems::emitters::emitter::Emitter;
use crate::subsystems::soft::SoftMesh;
use crate::subsystems::sph::groups::{fluid::Fluid, tracers};

pub trait GroupSource {
    /// The rules that span more than one of its keys, and that [`Self::count`] relies on.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// How many points it makes. This is known before any is made, so that a scene too large is refused first.
    fn count(&self) -> usize;

    /// The key to lower, where that is too many.
    fn size_key(&self) -> &'static str {
        "count"
    }

    /// What to do about that instead, where the scene has room for so many.
    fn advice(&self, _room: usize) -> Option<String> {
        None
    }

    fn radius(&self) -> f64 {
        0.0
    }

    /// Hands each point to `add`, in order. `taken` are the spheres that the scene has so far.
    fn make(&self, _random: &mut Random, _taken: &[Ball], _add: &mut dyn FnMut(Point)) -> Result<()> {
        Ok(())
    }

    /// Whether its points are joined to each other. They then come from [`Self::draft`].
    fn is_deformable(&self) -> bool {
        false
    }

    fn draft(&self, _random: &mut Random) -> Result<SoftMesh> {
        Ok(SoftMesh::default())
    }

    /// What gives it more points as the run goes.
    fn emitter(&self) -> Option<&Emitter> {
        None
    }

    fn fluid(&self) -> Option<&Fluid> {
        None
    }

    fn tracers(&self) -> Option<&tracers::Tracers> {
        None
    }
}
