//! The energy ledger.
//!
//! Nothing in it is a remainder except the numerical error. Each damper, drag, impact, pull and edit reports the energy
//! that it moved, from its own forces or impulses, and the error is what those do not explain.

use super::snapshot::{Dissipated, Energy, Kinetic, Ledger, Potential, Supplied};
use super::step;
use crate::base::error::{Error, Result};
use crate::base::math::{Real, Vec3};
use crate::collision::geometry::Bounds;
use crate::dynamics::forces::{Flow, Flows, Stage, Suspicion, gravity};
use crate::dynamics::points::{Point, Points};
use crate::pipeline::model::{Model, Part};
use crate::scene::format::SceneSpec;

/// What a run has to remember for its ledger.
#[derive(Clone, Copy, Default)]
pub struct EnergyTotals {
    /// The totals so far.
    pub flows: Flows,
    /// The total energy at time 0.
    pub opening: f64,
    /// The most energy that the scene could honestly have in motion: what it holds, and the work of gravity and of any
    /// typed forces across its whole size.
    pub scale: f64,
    /// The energy that edits have supplied, without the share of it that went into motion made by numerical error.
    pub honest_edits: f64,
    /// Σ F²/m of the forces that can push on for ever. In a time t they can give ½·t² times this.
    pub push: f64,
    /// In a scene with typed forces, the energy of crossing it in a thousand steps. Otherwise 0.
    pub least: f64,
}

pub fn take<R: Real>(model: &Model, points: &Points<R>, flows: &Flows, time: f64) -> Ledger {
    let (mut kinetic, mut potential) = (Kinetic::default(), Potential::default());
    for slots in points.living(model.free.clone()) {
        let (position, velocity) = (points.position.iter(slots.clone()), points.velocity.iter(slots.clone()));
        for ((position, velocity), mass) in position.zip(velocity).zip(&points.mass[slots]) {
            let point =
                Point { position: position.cast(), velocity: velocity.cast(), mass: mass.to_f64(), ..Point::AT_REST };
            kinetic.translation += point.kinetic_energy().0;
            potential.gravity += gravity::potential(model.gravity, &point);
        }
    }
    for slot in model.free.start..points.radius.len().min(model.free.end) {
        kinetic.rotation += points.get(slot).kinetic_energy().1;
    }
    potential.gravity -=
        model.pins.iter().map(|&slot| gravity::potential(model.gravity, &points.get(slot))).sum::<f64>();
    for (index, spring) in model.springs.iter().enumerate() {
        let solved = points.wear.strain(index).map(|strain| 0.5 * spring.stiffness * strain * strain);
        potential.springs += solved.unwrap_or_else(|| spring.potential(points));
    }
    model.structures().for_each(|structure| potential.springs += structure.potential(points));
    for (force, reach) in &model.forces {
        potential.fields += force.law().potential(reach, &Stage::of(points, time));
    }
    (potential.compression, potential.surface) = (points.wet.compression, points.wet.surface);
    with_flows(kinetic, potential, flows)
}

pub fn with_flows(kinetic: Kinetic, potential: Potential, flows: &Flows) -> Ledger {
    Ledger {
        kinetic,
        potential,
        dissipated: Dissipated {
            damping: flows[Flow::Damping],
            drag: flows[Flow::Drag],
            impacts: flows[Flow::Impacts],
            friction: flows[Flow::Friction],
            tearing: flows[Flow::Tearing],
            viscosity: flows[Flow::Viscosity],
        },
        supplied: Supplied {
            driving: flows[Flow::Driving],
            emitters: flows[Flow::Emitters],
            obstacles: flows[Flow::Obstacles],
            hand: flows[Flow::Hand],
            edits: flows[Flow::Edits],
        },
    }
}

/// What the world's total energy would lose with a point, apart from any in the fluid around it.
pub fn energy_of<R: Real>(model: &Model, points: &Points<R>, slot: usize, time: f64) -> f64 {
    let (point, stage) = (points.get(slot), Stage::among(points, slot..slot + 1, time));
    let fields: f64 = model.forces.iter().map(|(force, reach)| force.law().potential(reach, &stage)).sum();
    point.kinetic_energy().0 + gravity::potential(model.gravity, &point) + fields
}

impl Ledger {
    /// The sums, for a run whose total was `opening` at time 0.
    pub(crate) fn balance(&self, opening: f64) -> Energy {
        let kinetic = self.kinetic.translation + self.kinetic.rotation;
        let Potential { gravity, springs, fields, compression, surface } = self.potential;
        let potential = gravity + springs + fields + compression + surface;
        let Dissipated { damping, drag, impacts, friction, tearing, viscosity } = self.dissipated;
        let dissipated = damping + drag + impacts + friction + tearing + viscosity;
        let supplied = self.supplied.driving
            + self.supplied.emitters
            + self.supplied.obstacles
            + self.supplied.hand
            + self.supplied.edits;
        let total = kinetic + potential;
        Energy { kinetic, potential, total, dissipated, supplied, error: total - opening - supplied + dissipated }
    }
}

impl EnergyTotals {
    /// Opens the books at a time, unless a force has no finite value then.
    pub fn open<R: Real>(spec: &SceneSpec, model: &Model, points: &mut Points<R>, time: f64) -> Result<Self> {
        if !model.waters.fluids.is_empty() {
            super::current::survey(model, points, time, &mut Default::default());
        }
        // The scale is that of emitters in full flow.
        let vacant = points.vacant.clone();
        model.admit_samples(points);
        let mut books = Self::measure(spec, model, points, time)?;
        points.vacant = vacant;
        if !points.vacant.is_empty() {
            books.opening = take(model, points, &Flows::default(), time).balance(0.0).total;
        }
        Ok(books)
    }

    fn measure<R: Real>(spec: &SceneSpec, model: &Model, points: &Points<R>, time: f64) -> Result<Self> {
        let ledger = take(model, points, &Flows::default(), time);
        let opening = ledger.balance(0.0).total;
        let mass: f64 = points.mass[model.free.clone()].iter().map(|mass| mass.to_f64()).sum();
        let push_after = |steps: f64| {
            let mut push = 0.0;
            let add = &mut |slot: usize, force: Vec3| push += force.length_squared() / points.mass[slot].to_f64();
            step::forces(model, points, None, time + steps * model.dt, add);
            push
        };
        // A driving force may well start from zero, so it is looked at some way ahead too.
        let is_driven = model.forces.iter().any(|(force, _)| force.nature().drives);
        let now = if is_driven { push_after(0.0) } else { 0.0 };
        if !(opening + now).is_finite()
            && let Some((index, suspicion)) = suspicion(model, points, time)
        {
            return Err(Error::at(format!("forces.{index}"), format!("{suspicion}.")));
        }
        let later = [7.0, 100.0, 1500.0].into_iter().filter(|_| is_driven).map(push_after);
        let driven = later.filter(|push| push.is_finite()).fold(now, f64::max);

        let (size, stored) = extent(spec, model, points, &ledger);
        let push = driven + mass * model.gravity.length_squared();
        let least = if is_driven { mass * (size / (1000.0 * model.dt)).powi(2) } else { 0.0 };
        Ok(Self { opening, scale: stored + (mass * push).sqrt() * size, push, least, ..Self::default() })
    }

    /// EnergyTotals energy that an edit has supplied to a run whose numerical error is `error`.
    pub fn book_edit(&mut self, energy: f64, error: f64) {
        self.flows[Flow::Edits] += energy;
        self.honest_edits +=
            if self.is_honest(error) { energy } else { energy * self.scale / (self.scale + error.abs()) };
    }

    /// Whether a numerical error is so small that the state can be trusted to show how much energy the scene has.
    pub fn is_honest(&self, error: f64) -> bool {
        error.abs() <= 1e-3 * self.scale
    }

    /// The energy scale at a later time. It has grown by what was supplied, and by what an endless push can have given.
    fn scale_at(&self, supplied: f64, energy: &Energy, time: f64) -> f64 {
        self.scale + supplied + (0.5 * self.push * time * time).min(energy.kinetic)
    }

    /// The energy that the scene has to move with, which an explosion must not be able to raise. A typed force may lie in
    /// wait, and may then give any energy. But its work also grows with an explosion that it drives, so only a trace of that
    /// can count.
    pub fn honest_scale(&self, energy: &Energy, time: f64) -> f64 {
        let driven = if self.least > 0.0 {
            self.least + 1e-7 * energy.kinetic.max(self.flows[Flow::Driving].abs())
        } else {
            0.0
        };
        let supplied = [self.honest_edits, self.flows[Flow::Hand], self.flows[Flow::Obstacles]];
        self.scale_at(supplied.map(|work| work.max(0.0)).iter().sum(), energy, time).max(driven)
    }

    /// The scale that a run's whole error is held against. The work of a hand or an obstacle is measured with an error in
    /// proportion to its size, so it counts also where it takes energy away.
    pub fn divergence_scale(&self, energy: &Energy, time: f64) -> f64 {
        self.honest_scale(energy, time) - self.flows[Flow::Hand].min(0.0) - self.flows[Flow::Obstacles].min(0.0)
    }

    /// The error that one step may make, given the ledger before and after it.
    pub fn allowance(&self, tolerance: f64, epsilon: f64, [before, after]: [&Energy; 2], time: f64) -> f64 {
        let driven = if self.least > 0.0 { before.kinetic.max(after.kinetic) } else { 0.0 };
        let rounding = 4.0 * epsilon * (before.kinetic + before.potential.abs());
        let supplied = self.flows[Flow::Edits].abs() + self.flows[Flow::Hand].abs() + self.flows[Flow::Obstacles].abs();
        (tolerance * self.scale_at(supplied, before, time).max(driven)).max(rounding)
    }
}

/// A force that could blow up in this state, and a sentence without its full stop that says where. Formulas come first,
/// since they speak only when they have.
pub fn suspicion<R: Real>(model: &Model, points: &Points<R>, time: f64) -> Option<(usize, String)> {
    let among =
        |drives: bool| model.forces.iter().enumerate().filter(move |(_, (force, _))| force.nature().drives == drives);
    among(true).chain(among(false)).find_map(|(index, (force, reach))| {
        let Suspicion { slots, predicate } = force.law().suspicion(reach, points, time)?;
        Some((index, format!("{} {predicate}", model.names_of(&slots))))
    })
}

/// A scene's size (1 m if it has none), and the energy that it holds: kinetic, in springs and in fields, with that of
/// stretching each spring by 1% of the size.
fn extent<R: Real>(spec: &SceneSpec, model: &Model, points: &Points<R>, ledger: &Ledger) -> (f64, f64) {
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
    // What cannot stretch counts instead as crossing the scene in a thousand steps.
    let crossing = |part: &Part| {
        0.5 * part.slots.clone().map(|slot| points.get(slot).mass).sum::<f64>() * (size / (1000.0 * model.dt)).powi(2)
    };
    let slight = |part: &Part| if part.has_rods { f64::INFINITY } else { part.joints.structure.slight_energy() };
    let jointed: f64 =
        model.parts.iter().filter(|part| slight(part) > 0.0).map(|part| slight(part).min(crossing(part))).sum();
    // A fluid counts as squeezed by 1%.
    let squeezed = |water: &crate::subsystems::sph::model::FluidModel| {
        let slots = &model.members[water.member].slots;
        0.5e-4 * water.pressure.stiffness * points.get(slots.start).mass * slots.len() as f64
    };
    let wet = ledger.potential.compression
        + ledger.potential.surface.abs()
        + model.waters.fluids.iter().map(squeezed).sum::<f64>();
    (size, stored + wet + jointed + 0.5 * stiffness * (0.01 * size) * (0.01 * size))
}
