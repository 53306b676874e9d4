//! Impacts, friction and resting contact.
//!
//! The integrator takes its step as if nothing were in the way. That gives each point a path, which this module then
//! corrects, the same way after any integrator:
//!
//! 1. [`pairs`] finds what is near enough to touch, and [`cluster`] which of that rests, and in how large a heap.
//! 2. [`rest`] holds the small clusters exactly and [`crowd`] the large ones in sub-steps, which bends their paths.
//! 3. [`impact`] resolves impacts on those paths, one pair at a time and in order of time.
//! 4. [`rest`] stops the pairs that came to rest meanwhile, and pushes overlaps apart.
//!
//! Few points touch anything in a step, so those that might are copied out as [`SolverBody`]s. Ropes, cloth and solids
//! have a solver that suits them, in [`surfaces`].

mod cluster;
mod crowd;
pub mod friction;
mod impact;
mod load;
pub mod mover;
mod neighbours;
mod pair;
mod pairs;
mod rest;

pub use load::CachedContact;
pub use mover::{MassProperties, SolverBody};

use super::forces::{Flow, Flows};
use crate::base::math::Real;
use crate::collision::geometry::{Ball, Grid};
use crate::collision::{MaterialTable, StaticColliders, Sweep};
use pair::Pair;

/// More pairs are within reach of each other than [`crate::base::limits::NEAR_PAIRS`].
pub struct TooManyPairs;

/// The energy that contacts moved in a step, each from its own impulses.
#[derive(Clone, Copy, Default)]
pub struct ContactWork {
    /// Taken along the normals, and across them.
    pub impacts: f64,
    pub friction: f64,
    /// Given by obstacles that move.
    pub supplied: f64,
}

impl ContactWork {
    pub fn book(self, flows: &mut Flows) {
        flows[Flow::Impacts] += self.impacts;
        flows[Flow::Friction] += self.friction;
        flows[Flow::Obstacles] += self.supplied;
    }
}

/// The room that the solver works in. Nothing that it keeps from one step to the next changes a result.
#[derive(Default)]
pub struct Workspace {
    /// In order of their slots.
    pub movers: Vec<SolverBody>,
    /// All that each can touch as the step begins, and then all that it can in a crowd.
    balls: Vec<Ball>,
    pairs: Vec<Pair>,
    /// Near spheres that cannot bounce. Most are in a crowd, and need no [`Pair`].
    dead: Vec<[u32; 2]>,
    /// Each mover's finish, unless it is too quick or too small for that.
    calm: Vec<Option<u32>>,
    /// How many others each is deep inside.
    burials: Vec<u8>,
    spheres: neighbours::Neighbours,
    points: Grid,
    has_spheres: bool,
    near: Vec<[u32; 2]>,
    /// The movers whose reach has grown since the grids were filled.
    widened: Vec<u32>,
    clusters: cluster::Clusters,
    index: load::Index,
    /// The contacts of the movers that are in crowds.
    links: Vec<crowd::Link>,
    holds: Vec<rest::Hold>,
    events: impact::Queue,
    work: ContactWork,
}

/// That room, with the part of it that is in the world's precision.
#[derive(Default)]
pub struct ContactSolver<R: Real> {
    pub space: Workspace,
    crowd: crowd::Crowd<R>,
}

/// What one step's contacts depend on.
pub struct ContactStep<'a> {
    pub scenery: &'a StaticColliders,
    /// One for each of the scenery's motions.
    pub passages: &'a [Sweep],
    pub materials: &'a MaterialTable,
    pub dt: f64,
    /// The spacing of the world's numbers near 1.
    pub epsilon: f64,
}

impl<R: Real> ContactSolver<R> {
    /// Corrects the movers' paths. `loads` carries over between steps.
    pub fn resolve(
        &mut self,
        setting: &ContactStep,
        loads: &mut Vec<CachedContact>,
    ) -> Result<ContactWork, TooManyPairs> {
        let Self { space, crowd } = self;
        space.index.fill(loads);
        space.find_pairs(setting)?;
        space.find_clusters(setting);
        space.hold_resting(setting, loads);
        crowd.hold(space, setting, loads);
        space.run_impacts(setting)?;
        space.remember_loads(setting, loads);
        crowd.remember_loads(loads);
        space.settle(setting);
        Ok(space.work)
    }
}
