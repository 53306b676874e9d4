//! The energy ledger.
//!
//! Nothing in it is a remainder except the numerical error. Each damper, drag, impact, pull and edit reports the energy
//! that it moved, from its own forces or impulses, and the error is what those do not explain.

use super::model::Model;
use super::snapshot::{Dissipated, Energy, Kinetic, Ledger, Potential, Supplied};
use crate::forces::{Flow, Flows, gravity};
use crate::geometry::Bounds;
use crate::math::Real;
use crate::points::{Point, Points};
use crate::scene::format::SceneSpec;

/// What a run has to remember for its ledger.
#[derive(Clone, Copy, Default)]
pub struct Books {
    /// The totals so far.
    pub flows: Flows,
    /// The total energy at time 0.
    pub opening: f64,
    /// See [`scale`].
    pub scale: f64,
    /// The mass of all that moves.
    pub mass: f64,
}

pub fn take<R: Real>(model: &Model, points: &Points<R>, flows: &Flows) -> Ledger {
    let (mut kinetic, mut potential) = (Kinetic::default(), Potential::default());
    let (position, velocity) = (points.position.iter(model.free.clone()), points.velocity.iter(model.free.clone()));
    for ((position, velocity), mass) in position.zip(velocity).zip(&points.mass[model.free.clone()]) {
        let point =
            Point { position: position.cast(), velocity: velocity.cast(), mass: mass.to_f64(), ..Point::AT_REST };
        kinetic.translation += point.kinetic_energy().0;
        potential.gravity += gravity::potential(model.gravity, &point);
    }
    for slot in model.free.start..points.radius.len() {
        kinetic.rotation += points.get(slot).kinetic_energy().1;
    }
    for spring in &model.springs {
        potential.springs += spring.potential(points);
    }
    for (force, acts_on) in &model.forces {
        for slots in acts_on {
            potential.fields += force.law().potential(slots.clone(), points);
        }
    }
    Ledger {
        kinetic,
        potential,
        dissipated: Dissipated {
            damping: flows[Flow::Damping],
            drag: flows[Flow::Drag],
            impacts: flows[Flow::Impacts],
        },
        supplied: Supplied { hand: flows[Flow::Hand], edits: flows[Flow::Edits] },
    }
}

impl Ledger {
    /// The sums, for a run whose total was `opening` at time 0.
    pub(crate) fn balance(&self, opening: f64) -> Energy {
        let kinetic = self.kinetic.translation + self.kinetic.rotation;
        let potential = self.potential.gravity + self.potential.springs + self.potential.fields;
        let dissipated = self.dissipated.damping + self.dissipated.drag + self.dissipated.impacts;
        let supplied = self.supplied.hand + self.supplied.edits;
        let total = kinetic + potential;
        Energy { kinetic, potential, total, dissipated, supplied, error: total - opening - supplied + dissipated }
    }
}

impl Books {
    pub fn open<R: Real>(spec: &SceneSpec, model: &Model, points: &Points<R>) -> Self {
        let ledger = take(model, points, &Flows::default());
        let mass = points.mass[model.free.clone()].iter().map(|mass| mass.to_f64()).sum();
        Self {
            flows: Flows::default(),
            opening: ledger.balance(0.0).total,
            scale: scale(spec, model, points, &ledger, mass),
            mass,
        }
    }

    /// The energy scale at a later time. It has grown by what was supplied, and by what an endless fall can have given.
    pub fn scale_at(&self, model: &Model, energy: &Energy, time: f64) -> f64 {
        let fall = 0.5 * self.mass * model.gravity.length_squared() * time * time;
        self.scale + self.flows[Flow::Edits].abs() + self.flows[Flow::Hand].abs() + fall.min(energy.kinetic)
    }
}

/// The most energy that a scene could honestly have in motion: its kinetic and spring energy, the work of gravity
/// across its whole size (1 m if it has none), and the energy of stretching each spring by 1% of that size.
fn scale<R: Real>(spec: &SceneSpec, model: &Model, points: &Points<R>, ledger: &Ledger, mass: f64) -> f64 {
    let mut bounds = Bounds::EMPTY;
    (0..points.len()).map(|slot| points.get(slot)).for_each(|point| bounds.include(point.position, point.radius));
    for obstacle in spec.obstacles.iter().filter_map(|obstacle| obstacle.solid().bounds()) {
        bounds.include(obstacle.min, 0.0);
        bounds.include(obstacle.max, 0.0);
    }
    let planes = model.scenery.walls.iter().map(|wall| wall.surface.nearest(bounds.centre()).distance.abs());
    let size = Some(planes.fold(bounds.size().length(), f64::max)).filter(|size| *size > 0.0).unwrap_or(1.0);
    let stiffness: f64 = model.springs.iter().map(|spring| spring.stiffness).sum();
    let stored =
        ledger.kinetic.translation + ledger.kinetic.rotation + ledger.potential.springs + ledger.potential.fields.abs();
    stored + mass * model.gravity.length() * size + 0.5 * stiffness * (0.01 * size) * (0.01 * size)
}
