//! Groups: many points from a few numbers. Each kind has a file, with its parameters and how it becomes points.

mod block;
pub mod census;
mod thread;

pub use emitter::{Emitter, Outlet};
pub use fluid::{Fluid, Probe, Reading, Tap};

use crate::deform::Draft;
use crate::error::Result;
use crate::geometry::Ball;
use crate::integrate::Integrator;
use crate::look::Look;
use crate::math::Random;
use crate::param::{Effect, record, registry};
use crate::points::Point;

pub trait Source {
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

    fn draft(&self, _random: &mut Random) -> Result<Draft> {
        Ok(Draft::default())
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

record! {
    /// Every group has a `type`, the keys of that type, and these.
    pub struct AnyGroup {
        /// The group's name. Its points are named `id/0`, `id/1` and so on.
        id: String, effect(Effect::Restart);
        /// An integrator in place of the scene's, allowed where no force couples the group to the rest.
        integrator: Option<Integrator>, heading("Simulation");
        /// A restitution in place of the scene's.
        restitution: Option<f64>, range(0.0, 1.0);
        /// A friction in place of the scene's.
        friction: Option<f64>, min(0.0);
        /// A rolling resistance in place of the scene's.
        rolling_resistance: Option<f64>, range(0.0, 1.0);
        /// A sphere's moment of inertia over m·r². It is 2/5 for a solid one, and 2/3 for a hollow one.
        inertia_factor: f64 = 0.4, range(0.01, 1.0);
        /// The electric charge of each.
        charge: f64 = 0, unit("C");
        /// How its points are drawn.
        look: Look = {}, effect(Effect::Looks), heading("Rendering");
    }
}

registry! {
    pub struct Group { common: AnyGroup, fn source[] -> dyn Source }
    "emitter" => emitter::Emitter,
    "scatter" => scatter::Scatter,
    "lattice" => lattice::Lattice,
    "disc" => disc::Disc,
    "rope" => rope::Rope,
    "strands" => strands::Strands,
    "cloth" => cloth::Cloth,
    "cube" => cube::Cube,
    "solid" => solid::SoftSolid,
    "fluid" => fluid::Fluid,
    "tracers" => tracers::Tracers,
}
