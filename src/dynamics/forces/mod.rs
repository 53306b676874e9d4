//! The forces. Each keeps its law beside its potential or its power, so that the ledger cannot drift from the motion.

mod air;
mod drag;
mod formula;
mod gaussian;
mod gravitation;
pub mod gravity;
pub mod hand;
mod inverse_square;
mod magnetic;
mod potential;
pub mod spring;
mod stage;
mod sweep;
#[cfg(test)]
mod tests;
mod turbulence;
pub mod typed;
mod vortex;
mod wind;

pub use gravitation::NEWTONS_CONSTANT;
pub use stage::{Flow, Flows, Response, Stage};

use super::points::Points;
use crate::base::error::Result;
use crate::base::math::{Random, Real, Vec3};
use crate::schema::{Effect, record, registry};
use std::ops::Range;

/// A force's bearing on one scene. The points that it acts on are runs of slots in order, vacant ones included.
#[derive(Clone, Default)]
pub struct Reach {
    pub free: Vec<Range<usize>>,
    pub fixed: Vec<Range<usize>>,
    /// Those of cloth, where moving air acts on the triangles and not on the points, and of simple particles, which it stirs.
    pub sails: Vec<Range<usize>>,
    /// The free ones that have a charge.
    pub charges: Vec<(Range<usize>, f64)>,
    /// What [`Law::draw`] gave.
    pub drawn: Vec<f64>,
}

impl Reach {
    /// The living that are free, and then the fixed.
    pub fn slots<R: Real>(&self, points: &Points<R>) -> impl Iterator<Item = usize> {
        self.free.iter().chain(&self.fixed).flat_map(|slots| points.living(slots.clone())).flatten()
    }

    pub fn charge_at(&self, slot: usize) -> f64 {
        let next = self.charges.partition_point(|(slots, _)| slots.end <= slot);
        self.charges.get(next).filter(|(slots, _)| slots.contains(&slot)).map_or(0.0, |(_, charge)| *charge)
    }

    pub fn count(&self) -> usize {
        self.free.iter().chain(&self.fixed).chain(&self.sails).map(Range::len).sum()
    }
}

/// What the solver must know about a force before it runs.
#[derive(Clone, Copy, Default)]
pub struct Nature {
    /// Its pull on a point depends on the others, so that they must all be stepped together.
    pub couples: bool,
    /// It depends on positions alone, and its potential accounts for all its work.
    pub is_conservative: bool,
    /// Nothing bounds the energy that it can supply.
    pub drives: bool,
    pub needs_charge: bool,
    pub is_air: bool,
}

/// What could make a force blow up: some points, and the rest of a sentence that begins with their names.
pub struct Suspicion {
    pub slots: Vec<usize>,
    pub predicate: String,
}

/// Where a field is, for drawing it.
#[derive(Clone, Copy)]
pub struct Site {
    pub centre: Vec3,
    /// How far it is strong, unless that has no end.
    pub reach: Option<f64>,
    /// The way that it blows or points, or else zero.
    pub direction: Vec3,
    /// Positive if it attracts, and negative if it repels.
    pub sign: f64,
}

impl Site {
    #[inline]
    fn new(centre: Vec3, reach: Option<f64>) -> Self {
        Self { centre, reach, direction: Vec3::ZERO, sign: 0.0 }
    }
}

/// A force as shaders/compute/fields.wgsl has it, where each kind reads these in its own way.
#[derive(Clone, Copy, Default)]
pub struct Twin {
    pub kind: Kind,
    pub centre: Vec3,
    pub axis: Vec3,
    /// It fades as exp(−d²·falloff).
    pub falloff: f64,
    pub numbers: [f64; 4],
    pub more: f64,
    pub drag: f64,
}

#[derive(Clone, Copy, Default)]
pub enum Kind {
    #[default]
    Gaussian,
    InverseSquare,
    Magnetic,
    Drag,
    Gravitation,
    Wind,
    Vortex,
    Turbulence,
}

impl Twin {
    fn new(kind: Kind, centre: Vec3, [first, second]: [f64; 2]) -> Self {
        Self { kind, centre, numbers: [first, second, 0.0, 0.0], ..Self::default() }
    }
}

/// A force that a scene lists under `forces`.
pub trait Law<R: Real> {
    /// Adds the force's accelerations, and the power that no potential accounts for.
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>);

    /// Adds the velocity of moving air, in m/s, at the stage's points that sample it. Other forces add nothing.
    fn add_air_velocity(&self, _reach: &Reach, _stage: &Stage<R>, _velocities: &mut [&mut [R]; 3]) {}

    /// The potential energy that would go if the stage's points did, of a force that has one.
    fn potential(&self, _reach: &Reach, _stage: &Stage<R>) -> f64 {
        0.0
    }

    /// Numbers that it draws once from the scene's seed.
    fn draw(&self, _random: &mut Random) -> Vec<f64> {
        Vec::new()
    }

    fn site(&self) -> Option<Site> {
        None
    }

    /// Without one, a scene that has it stays on the CPU.
    fn twin(&self) -> Option<Twin> {
        None
    }

    fn nature(&self) -> Nature {
        Nature::default()
    }

    /// The cost of applying it to this many points, in units of a simple force on one point. It may refuse that many, or itself.
    fn effort(&self, count: usize) -> Result<usize> {
        Ok(count)
    }

    fn suspicion(&self, _reach: &Reach, _points: &Points<R>, _time: f64) -> Option<Suspicion> {
        None
    }
}

record! {
    /// Every force has a `type`, the keys of that type, and these.
    pub struct AnyForce {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of the bodies and groups that feel it. Without this, everything does.
        acts_on: Option<Vec<String>>, names(&["bodies", "groups"]);
    }
}

registry! {
    pub struct Force { common: AnyForce, fn law[R: Real] -> dyn Law<R> }
    "gaussian-field" => gaussian::GaussianField,
    "inverse-square" => inverse_square::InverseSquare,
    "magnetic" => magnetic::Magnetic,
    "wind" => wind::Wind,
    "vortex" => vortex::Vortex,
    "turbulence" => turbulence::Turbulence,
    "drag" => drag::Drag,
    "gravitation" => gravitation::Gravitation,
    "formula" => formula::FormulaForce,
    "potential" => potential::PotentialForce,
}

impl Force {
    pub fn nature(&self) -> Nature {
        self.law::<f64>().nature()
    }
}
