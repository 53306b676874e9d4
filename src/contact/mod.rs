//! Impacts and resting contact.
//!
//! The integrator takes its step as if nothing were in the way. That gives each point a path, which this module then
//! corrects, the same way after any integrator:
//!
//! 1. [`pairs`] finds what is near enough to touch.
//! 2. [`rest`] holds the pairs that rest on each other, which bends their paths.
//! 3. [`impact`] resolves impacts on those paths, one pair at a time and in order of time.
//! 4. [`rest`] stops the pairs that came to rest meanwhile, and pushes overlaps apart.
//!
//! Few points touch anything in a step, so those that might are copied out as [`Mover`]s and solved in f64.

mod impact;
mod mover;
pub mod obstacles;
mod pair;
mod pairs;
mod rest;
mod scenery;

pub use mover::{Matter, Mover};
pub use rest::Load;
pub use scenery::Scenery;

use crate::geometry::{Ball, Grid};
use crate::param::record;
use pair::Pair;

record! {
    /// What happens when things touch.
    pub struct Contact {
        /// The speed of parting, as a fraction of the speed of approach. Where both sides set their own, the smaller counts.
        restitution: f64 = 1, range(0.0, 1.0);
        /// The fraction of its whole velocity that each body loses in an impact. Spin is left alone.
        impact_damping: f64 = 0, range(0.0, 1.0);
    }
}

/// More pairs are within reach of each other than [`crate::limits::NEAR_PAIRS`].
pub struct Crowded;

/// The room that the solver works in. It holds nothing from one step to the next but its memory.
#[derive(Default)]
pub struct Workspace {
    /// In order of their slots.
    pub movers: Vec<Mover>,
    pairs: Vec<Pair>,
    spheres: Grid,
    points: Grid,
    /// What those two are filled from, and the pairs that they find, as two ids in one number.
    balls: [Vec<(u32, Ball)>; 2],
    found: Vec<u64>,
    /// The movers whose reach has grown since the grids were filled.
    widened: Vec<u32>,
    holds: Vec<rest::Hold>,
    events: impact::Queue,
}

/// What one step's contacts depend on.
pub struct Setting<'a> {
    pub scenery: &'a Scenery,
    pub contact: &'a Contact,
    pub dt: f64,
    /// The spacing of the world's numbers near 1.
    pub epsilon: f64,
}

impl Workspace {
    /// Corrects the movers' paths, and returns the energy that contacts took. `loads` carries over between steps.
    pub fn resolve(&mut self, setting: &Setting, loads: &mut Vec<Load>) -> Result<f64, Crowded> {
        self.find_pairs(setting)?;
        let mut taken = self.hold_resting(setting, loads);
        taken += self.run_impacts(setting)?;
        self.remember_loads(setting, loads);
        Ok(taken + self.settle(setting))
    }
}
