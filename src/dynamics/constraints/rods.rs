//! Rigid rods, by Lagrange multipliers.
//!
//! A rod of length L, with d from its first end to its second and n = d/|d|, has the constraint C = |d| − L and the
//! Jacobian J = [−n, n]. Its multiplier is its tension T, which pulls the first end by T·n and the second by −T·n. The
//! tensions are those for which no length has any acceleration. With u and a the relative velocity and the relative
//! acceleration without the rods, they solve
//!
//! ```text
//! Σⱼ Aᵢⱼ·Tⱼ = n·a + (|u|² − (u·n)²)/|d|        A = J·M⁻¹·Jᵀ,  Aᵢⱼ = Σ ±nᵢ·nⱼ/m over the ends that rods i and j share
//! ```
//!
//! An integrator then keeps the lengths to its own order. After each step, the same matrix projects out the drift.

use super::rows::{BodyRef, Constraint, Rows, Twist};
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{ForceAccumulator, Stage};
use crate::dynamics::points::{Columns, Point, Points};
use crate::look::RodLook;
use crate::schema::{Effect, record};

record! {
    /// A massless rod between the centres of two bodies, which keeps their distance under any integrator.
    pub struct RodSpec {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of two bodies, or of a group's points such as `rope/20`.
        between: [String; 2], effect(Effect::Restart), names(&["bodies", "groups"]);
        /// The rod's length. The default is the distance between its ends at the start. With another length, the ends are first moved to fit.
        length: Option<f64>, unit("m"), positive();
        /// How the rod is drawn.
        look: RodLook = {}, effect(Effect::Looks);
    }
}

/// The tuning of the rods' solver.
struct RodSettings {
    /// A rod is redundant if elimination leaves less than this fraction of its diagonal entry. That is far above rounding.
    redundant_pivot: f64,
    /// The most Newton iterations that project the positions after a step, whose drift is small.
    iterations_after_step: usize,
    /// The most Newton iterations that project the positions at the start or after an edit, which may be far off.
    iterations_from_afar: usize,
    /// The relative error in every length at which the projection ends, in units of the precision's epsilon.
    length_tolerance: f64,
    /// The most that a rod's end may move in a step, as a fraction of the length, for RATTLE's old axes to serve.
    largest_rattle_move: f64,
}

const SETTINGS: RodSettings = RodSettings {
    redundant_pivot: 1e-10,
    iterations_after_step: 8,
    iterations_from_afar: 100,
    length_tolerance: 8.0,
    largest_rattle_move: 0.3,
};

/// The rounding error of a rod's length, in units of f64's epsilon times the size of its coordinates.
const LENGTH_ROUNDING: f64 = 4.0;

/// A rod as the solver reads it.
#[derive(Clone, Copy)]
pub struct Rod {
    /// The slots of the rod's two ends.
    pub ends: [usize; 2],
    /// The length L, in m.
    pub length: f64,
    /// The inverse mass at each end in 1/kg, which is 0 where the end is fixed or pinned.
    pub inverse_masses: [f64; 2],
}

impl Rod {
    /// Adds the rod's row, given the bodies at its two ends and their motion.
    #[inline]
    pub fn add_row(&self, rows: &mut Rows, bodies: [BodyRef; 2], [first, second]: [&Point; 2]) {
        let span = second.position - first.position;
        let distance = span.length();
        let inverse_distance = if distance > 0.0 { 1.0 / distance } else { 0.0 };
        let axis = if distance > 0.0 { span * inverse_distance } else { Vec3::Y };
        let across = (second.velocity - first.velocity).cross(axis);
        let constraint = Constraint {
            error: Vec3::X * (self.length - distance),
            rounding: LENGTH_ROUNDING * f64::EPSILON * (self.length + first.position.l1_norm()),
            acceleration_bias: Vec3::X * (-across.length_squared() * inverse_distance),
            ..Constraint::default()
        };
        let along = |linear: Vec3| [Twist { linear, angular: Vec3::ZERO }];
        rows.add(constraint, &[(bodies[0], along(axis)), (bodies[1], along(-axis))]);
    }

    /// The value at the second end less that at the first, in a list of positions or of velocities.
    fn difference<R: Real>(&self, columns: &Columns<R>) -> Vec3 {
        columns.get(self.ends[1]).cast::<f64>() - columns.get(self.ends[0]).cast()
    }
}

/// Rods that are solved together, by an L·D·Lᵀ factorisation of their skyline matrix.
#[derive(Clone, Default)]
pub struct RodSystem {
    pub rods: Vec<Rod>,
    /// For each rod, the first rod that shares a moving end with it. Its row of the matrix is zero before that column.
    skyline: Vec<usize>,
}

/// The working memory of a [`RodSystem`].
#[derive(Default)]
pub struct RodScratch {
    /// Each rod's axis n.
    axes: Vec<Vec3>,
    /// The factors L and D of A = L·D·Lᵀ, by rows, with 1/D on the diagonal.
    factors: Vec<f64>,
    /// One row of L·D, during the factorisation.
    scaled_row: Vec<f64>,
    /// Each rod's Lagrange multiplier.
    multipliers: Vec<f64>,
}

/// The entry of J·M⁻¹·Jᵀ between two rods, without the cosine of the angle between them.
fn coupling(rod: &Rod, other: &Rod) -> f64 {
    let shared = |end: usize, other_end: usize| {
        if rod.ends[end] == other.ends[other_end] { rod.inverse_masses[end] } else { 0.0 }
    };
    shared(0, 0) + shared(1, 1) - shared(0, 1) - shared(1, 0)
}

impl RodSystem {
    pub fn add(&mut self, rod: Rod) {
        self.skyline.push(self.rods.iter().position(|other| coupling(&rod, other) != 0.0).unwrap_or(self.rods.len()));
        self.rods.push(rod);
    }

    /// The estimated cost of one solve, in units of a simple force on one point.
    pub fn cost(&self) -> usize {
        self.skyline.iter().enumerate().map(|(rod, first)| 10 + (rod - first).pow(2) / 8).sum()
    }

    /// Adds the rods' forces to the accelerations that all the other forces give.
    pub fn add_constraint_forces<R: Real>(
        &self,
        stage: &Stage<R>,
        response: &mut ForceAccumulator<R>,
        scratch: &mut RodScratch,
    ) {
        let free_acceleration = |slot: usize| match stage.slots.contains(&slot) {
            true => Vec3::from(response.acceleration.each_ref().map(|column| column[slot - stage.slots.start])).cast(),
            false => Vec3::ZERO,
        };
        let length_acceleration = |&Rod { ends: [first, second], .. }: &Rod, axis: Vec3| {
            let (from, first_velocity) = stage.motion(first);
            let (to, second_velocity) = stage.motion(second);
            let across = (second_velocity - first_velocity).cast::<f64>().cross(axis);
            (free_acceleration(second) - free_acceleration(first)).dot(axis)
                + across.length_squared() / (to - from).length().to_f64()
        };
        self.factor(&|slot| stage.motion(slot).0.cast(), scratch);
        self.solve(&length_acceleration, scratch);
        self.apply_multipliers(scratch, &mut |slot, change| response.add_acceleration(stage, slot, change.cast()));
    }

    /// Removes the drift that a step of `dt` has left in the lengths and their rates, by Andersen's RATTLE.
    ///
    /// The rods pull along their axes at the start of the step, and add the velocity that the correction took. That keeps
    /// a symplectic method symplectic. If a rod has turned too far for that, the projection is along the present axes.
    pub fn project_after_step<R: Real>(&self, points: &mut Points<R>, dt: f64, scratch: &mut RodScratch) {
        let moves_little =
            |rod: &Rod| rod.difference(&points.velocity).length() * dt < SETTINGS.largest_rattle_move * rod.length;
        let rattle_step = self.rods.iter().all(moves_little).then_some(dt);
        self.project(points, rattle_step, SETTINGS.iterations_after_step, scratch);
    }

    /// Moves points that may be far from the rods' lengths to fit them, and removes any velocity along the rods.
    pub fn project_from_afar<R: Real>(&self, points: &mut Points<R>) {
        self.project(points, None, SETTINGS.iterations_from_afar, &mut RodScratch::default());
    }

    /// Projects the positions onto the constraints by Newton's method, and then the velocities.
    fn project<R: Real>(
        &self,
        points: &mut Points<R>,
        rattle_step: Option<f64>,
        iterations: usize,
        scratch: &mut RodScratch,
    ) {
        let add =
            |columns: &mut Columns<R>, slot: usize, change: Vec3| columns.set(slot, columns.get(slot) + change.cast());
        let look_back = rattle_step.unwrap_or(0.0);
        for _ in 0..iterations {
            self.factor(
                &|slot| points.position.get(slot).cast() - points.velocity.get(slot).cast() * look_back,
                scratch,
            );
            self.solve(&|rod, _| rod.difference(&points.position).length() - rod.length, scratch);
            self.apply_multipliers(scratch, &mut |slot, change| {
                add(&mut points.position, slot, change);
                add(&mut points.velocity, slot, rattle_step.map_or(Vec3::ZERO, |dt| change / dt));
            });
            let error = |rod: &Rod| (rod.difference(&points.position).length() / rod.length - 1.0).abs();
            if self.rods.iter().map(error).fold(0.0, f64::max) < SETTINGS.length_tolerance * R::EPSILON {
                break;
            }
        }
        self.factor(&|slot| points.position.get(slot).cast(), scratch);
        self.solve(&|rod, axis| rod.difference(&points.velocity).dot(axis), scratch);
        self.apply_multipliers(scratch, &mut |slot, change| add(&mut points.velocity, slot, change));
    }

    /// Finds the axes and factors J·M⁻¹·Jᵀ, with the rods' ends where `position` puts their slots.
    fn factor(&self, position: &dyn Fn(usize) -> Vec3, scratch: &mut RodScratch) {
        let RodScratch { axes, factors, scaled_row, .. } = scratch;
        let count = self.rods.len();
        let axis = |rod: &Rod| (position(rod.ends[1]) - position(rod.ends[0])).direction().unwrap_or(Vec3::Y);
        axes.clear();
        axes.extend(self.rods.iter().map(axis));
        factors.resize(count * count, 0.0);
        scaled_row.resize(count, 0.0);
        for (row, (rod, &first)) in self.rods.iter().zip(&self.skyline).enumerate() {
            let diagonal = coupling(rod, rod);
            let mut pivot = diagonal;
            for column in first..row {
                let earlier = first.max(self.skyline[column])..column;
                let eliminated: f64 = earlier.map(|k| scaled_row[k] * factors[column * count + k]).sum();
                scaled_row[column] = coupling(rod, &self.rods[column]) * axes[row].dot(axes[column]) - eliminated;
                factors[row * count + column] = scaled_row[column] * factors[column * count + column];
                pivot -= scaled_row[column] * factors[row * count + column];
            }
            // A redundant rod, whose length the rods before it already hold, is left without tension.
            factors[row * count + row] = if pivot > SETTINGS.redundant_pivot * diagonal { 1.0 / pivot } else { 0.0 };
        }
    }

    /// Finds the multipliers that cancel each rod's `violation`, which is given the rod and its axis.
    fn solve(&self, violation: &dyn Fn(&Rod, Vec3) -> f64, scratch: &mut RodScratch) {
        let RodScratch { axes, factors, multipliers, .. } = scratch;
        let count = self.rods.len();
        multipliers.resize(count, 0.0);
        for (row, rod) in self.rods.iter().enumerate() {
            let earlier = (self.skyline[row]..row).map(|column| factors[row * count + column] * multipliers[column]);
            multipliers[row] = violation(rod, axes[row]) - earlier.sum::<f64>();
        }
        (0..count).for_each(|row| multipliers[row] *= factors[row * count + row]);
        for row in (0..count).rev() {
            for column in self.skyline[row]..row {
                multipliers[column] -= factors[row * count + column] * multipliers[row];
            }
        }
    }

    /// Hands `change` the slot of each end that can move, with the end's share of M⁻¹·Jᵀ times the multipliers.
    fn apply_multipliers(&self, scratch: &RodScratch, change: &mut dyn FnMut(usize, Vec3)) {
        for ((rod, &axis), multiplier) in self.rods.iter().zip(&scratch.axes).zip(&scratch.multipliers) {
            for (end, sign) in [(0, 1.0), (1, -1.0)].into_iter().filter(|&(end, _)| rod.inverse_masses[end] > 0.0) {
                change(rod.ends[end], axis * (sign * multiplier * rod.inverse_masses[end]));
            }
        }
    }
}
