//! The rods of one part, solved as rows inside each of its force evaluations.
//!
//! An integrator then keeps the rods' lengths to its own order. After each step the same rows project out the drift.

use crate::base::math::{Real, Vec3};
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::constraints::rows::{BodyRef, InverseMass, Level, Rows, Twist};
use crate::dynamics::forces::{ForceAccumulator, Stage};
use crate::dynamics::points::{Point, Points};
use crate::dynamics::solver::{Projection, RowSolver};

/// The most that a rod may turn in a step, in rad, for RATTLE's rows from the start of the step to serve.
pub const LARGEST_RATTLE_TURN: f64 = 0.3;
/// The most Newton iterations that project the positions at the start or after an edit, which may be far off.
const ITERATIONS_FROM_AFAR: usize = 100;
/// The estimated cost of building and solving one rod's row, in units of a simple force on one point.
const ROW_COST: usize = 20;
/// The number of multiplications in a factorisation that cost as much as a simple force on one point.
const MULTIPLICATIONS_PER_FORCE: usize = 8;

/// The rods that act on one part.
#[derive(Clone, Default)]
pub struct PartRods {
    pub rods: Vec<Rod>,
    /// The index of each rod among the scene's.
    pub indices: Vec<usize>,
    /// The slots of the rods' ends, fixed ones included, once each.
    slots: Vec<usize>,
    /// The two ends of each rod, by their indices in `slots`.
    ends: Vec<[BodyRef; 2]>,
    /// The estimated cost of one solve, in units of a simple force on one point.
    pub cost: usize,
}

/// The working memory of a [`PartRods`].
#[derive(Default)]
pub struct RodScratch {
    points: Vec<Point>,
    /// The rods' ends as they would have been a step earlier, at their present velocities.
    earlier: Vec<Point>,
    earlier_rows: Rows,
    accelerations: Vec<Twist>,
    projection: Projection,
    solver: RowSolver,
}

impl RodScratch {
    /// The tension of each of the part's rods in the last force evaluation, in N.
    pub fn tensions(&self) -> impl Iterator<Item = f64> {
        self.projection.rows.constraints.iter().map(|constraint| constraint.multiplier.x)
    }
}

impl PartRods {
    /// The system of some of a scene's rods, given by their indices. It is `None` if they would cost too much to solve.
    pub fn new(all: &[Rod], indices: Vec<usize>) -> Option<Self> {
        let rods: Vec<Rod> = indices.iter().map(|&index| all[index]).collect();
        let mut slots = Vec::new();
        let mut known = vec![None; rods.iter().flat_map(|rod| rod.ends).max().map_or(0, |last| last + 1)];
        let mut body = |rod: &Rod, side: usize| {
            let index = *known[rod.ends[side]].get_or_insert(slots.len());
            slots.extend((index == slots.len()).then_some(rod.ends[side]));
            BodyRef { index, inverse_mass: InverseMass { linear: rod.inverse_masses[side], angular: 0.0 } }
        };
        let ends = rods.iter().map(|rod| [body(rod, 0), body(rod, 1)]).collect();
        let mut system = Self { rods, indices, slots, ends, cost: 0 };
        let mut rows = Rows::default();
        system.build_rows(&vec![Point::AT_REST; system.slots.len()], &mut rows);
        let multiplications = RowSolver::default().factoring_cost(&rows)?;
        system.cost = ROW_COST * system.rods.len() + multiplications / MULTIPLICATIONS_PER_FORCE;
        Some(system)
    }

    fn build_rows(&self, points: &[Point], rows: &mut Rows) {
        rows.clear();
        for (rod, &[first, second]) in self.rods.iter().zip(&self.ends) {
            rod.add_row(rows, [first, second], [&points[first.index], &points[second.index]]);
        }
    }

    /// Adds the rods' forces to the accelerations that all the other forces give.
    pub fn add_forces<R: Real>(&self, stage: &Stage<R>, response: &mut ForceAccumulator<R>, scratch: &mut RodScratch) {
        let RodScratch { points, accelerations, projection, solver, .. } = scratch;
        points.resize(self.slots.len(), Point::AT_REST);
        accelerations.resize(self.slots.len(), Twist::ZERO);
        let row_of = |slot: usize| stage.slots.contains(&slot).then(|| slot - stage.slots.start);
        let [x, y, z] = &mut response.acceleration;
        for ((&slot, point), acceleration) in self.slots.iter().zip(points.iter_mut()).zip(accelerations.iter_mut()) {
            let (position, velocity) = stage.motion(slot);
            point.position = position.cast();
            point.velocity = velocity.cast();
            acceleration.linear = row_of(slot).map_or(Vec3::ZERO, |row| Vec3::new(x[row], y[row], z[row]).cast());
        }
        self.build_rows(points, &mut projection.rows);
        solver.solve(&mut projection.rows, Level::Acceleration, accelerations);
        for (&slot, acceleration) in self.slots.iter().zip(accelerations.iter()) {
            if let Some(row) = row_of(slot) {
                [x[row], y[row], z[row]] = acceleration.linear.cast().to_array();
            }
        }
    }

    /// Finds how an impulse in N·s on the point in a slot changes the velocities of the rods' ends, and returns the change for
    /// that point in m/s. It is `None` if no rod ends there.
    pub fn respond<R: Real>(
        &self,
        store: &Points<R>,
        slot: usize,
        impulse: Vec3,
        scratch: &mut RodScratch,
    ) -> Option<Vec3> {
        let index = self.slots.iter().position(|&end| end == slot)?;
        self.load(store, scratch);
        let RodScratch { points, accelerations: changes, projection, solver, .. } = scratch;
        changes.clear();
        changes.resize(self.slots.len(), Twist::ZERO);
        changes[index].linear = impulse / store.mass[slot].to_f64();
        self.build_rows(points, &mut projection.rows);
        solver.solve(&mut projection.rows, Level::Velocity, changes);
        Some(changes[index].linear)
    }

    /// Adds a multiple of the changes that [`Self::respond`] last found to the velocities in the store.
    pub fn add_response<R: Real>(&self, store: &mut Points<R>, factor: f64, scratch: &RodScratch) {
        for (&slot, change) in self.slots.iter().zip(&scratch.accelerations) {
            store.velocity.set(slot, store.velocity.get(slot) + (change.linear * factor).cast());
        }
    }

    /// Removes the drift that a step of `dt` has left in the lengths and their rates.
    pub fn project_after_step<R: Real>(&self, store: &mut Points<R>, dt: f64, scratch: &mut RodScratch) {
        self.load(store, scratch);
        let RodScratch { points, earlier, earlier_rows, projection, solver, .. } = scratch;
        let turns_little = self.rods.iter().zip(&self.ends).all(|(rod, [first, second])| {
            let speed = (points[second.index].velocity - points[first.index].velocity).length();
            speed * dt < LARGEST_RATTLE_TURN * rod.length
        });
        self.build_rows(points, &mut projection.rows);
        if projection.has_drifted() {
            earlier.clear();
            earlier
                .extend(points.iter().map(|point| Point { position: point.position - point.velocity * dt, ..*point }));
            self.build_rows(earlier, earlier_rows);
            let rattle = turns_little.then_some((&*earlier_rows, dt));
            let build = &mut |points: &[Point], rows: &mut Rows| self.build_rows(points, rows);
            projection.correct_positions(solver, points, build, rattle);
        }
        projection.correct_velocities(solver, points);
        self.store(points, store);
    }

    /// Moves points that may be far from the rods' lengths to fit them, and removes any velocity along the rods.
    pub fn project_from_afar<R: Real>(&self, store: &mut Points<R>) {
        let scratch = &mut RodScratch::default();
        self.load(store, scratch);
        let RodScratch { points, projection, solver, .. } = scratch;
        self.build_rows(points, &mut projection.rows);
        for _ in 0..ITERATIONS_FROM_AFAR {
            if projection.has_drifted() {
                projection.move_once(solver, points, &mut |points, rows| self.build_rows(points, rows), None);
            }
        }
        projection.correct_velocities(solver, points);
        self.store(points, store);
    }

    fn load<R: Real>(&self, store: &Points<R>, scratch: &mut RodScratch) {
        scratch.points.resize(self.slots.len(), Point::AT_REST);
        for (&slot, point) in self.slots.iter().zip(&mut scratch.points) {
            point.position = store.position.get(slot).cast();
            point.velocity = store.velocity.get(slot).cast();
        }
    }

    fn store<R: Real>(&self, points: &[Point], store: &mut Points<R>) {
        for (&slot, point) in self.slots.iter().zip(points) {
            store.set_motion(slot, point.position, point.velocity);
        }
    }
}
