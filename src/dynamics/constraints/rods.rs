//! Rigid rods, by Lagrange's multipliers.
//!
//! A rod along n with the tension T pulls its first end by T·n and its second by −T·n. The tensions are those for which
//! no length has any acceleration. With d from the first end to the second, and u and a the relative velocity and free
//! acceleration, they solve
//!
//! ```text
//! Σⱼ Mᵢⱼ·Tⱼ = n·a + (|u|² − (u·n)²)/|d|        Mᵢⱼ = Σ ±nᵢ·nⱼ/m over the ends that two rods share
//! ```
//!
//! An integrator then keeps the lengths to its own order. The same matrix takes out what is left after each step.

use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{Response, Stage};
use crate::look::RodLook;
use crate::schema::{Effect, record};

record! {
    /// A massless rod between the centres of two bodies, which keeps their distance under any integrator.
    pub struct RodSpec {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of two bodies, or of a group's points such as `rope/20`.
        between: [String; 2], effect(Effect::Restart), names(&["bodies", "groups"]);
        /// The default is their distance at the start. With another, they are first moved to fit it.
        length: Option<f64>, unit("m"), positive();
        /// How it is drawn.
        look: RodLook = {}, effect(Effect::Looks);
    }
}

#[derive(Clone, Copy)]
pub struct Rod {
    pub ends: [usize; 2],
    pub length: f64,
    /// The inverse mass at each end, which is 0 where it is fixed or pinned.
    pub weights: [f64; 2],
}

/// Rods that are solved together.
#[derive(Clone, Default)]
pub struct RodSystem {
    pub rods: Vec<Rod>,
    /// For each, the first that shares a moving end with it. The matrix and its factors are zero before that.
    firsts: Vec<usize>,
}

#[derive(Default)]
pub struct Room {
    axes: Vec<Vec3>,
    /// L and D of M = L·D·Lᵀ, by rows, with 1/D on the diagonal.
    factors: Vec<f64>,
    tensions: Vec<f64>,
}

/// How a pull in one rod shortens another, apart from the cosine between them.
fn coupling(rod: &Rod, other: &Rod) -> f64 {
    let shared = |own: usize, its: usize| if rod.ends[own] == other.ends[its] { rod.weights[own] } else { 0.0 };
    shared(0, 0) + shared(1, 1) - shared(0, 1) - shared(1, 0)
}

impl RodSystem {
    pub fn add(&mut self, rod: Rod) {
        self.firsts.push(self.rods.iter().position(|other| coupling(&rod, other) != 0.0).unwrap_or(self.rods.len()));
        self.rods.push(rod);
    }

    pub fn effort(&self) -> usize {
        self.firsts.iter().enumerate().map(|(rod, first)| 10 + (rod - first).pow(2) / 8).sum()
    }

    /// Adds the rods' pull to the accelerations that all the other forces give.
    pub fn apply<R: Real>(&self, stage: &Stage<R>, response: &mut Response<R>, room: &mut Room) {
        let free = |slot: usize| match stage.slots.contains(&slot) {
            true => Vec3::from(response.acceleration.each_ref().map(|column| column[slot - stage.slots.start])).cast(),
            false => Vec3::ZERO,
        };
        let parting = |&Rod { ends: [first, second], .. }: &Rod, axis: Vec3| {
            let ((from, before), (to, after)) = (stage.motion(first), stage.motion(second));
            let across = (after - before).cast::<f64>().cross(axis);
            (free(second) - free(first)).dot(axis) + across.length_squared() / (to - from).length().to_f64()
        };
        self.factor(&|slot| stage.motion(slot).0.cast(), room);
        self.solve(&parting, room);
        self.pull(room, &mut |slot, change| response.accelerate(stage, slot, change.cast()));
    }

    /// Gets ready to [`pull`](Self::pull) with the ends at these places.
    pub fn factor(&self, place: &dyn Fn(usize) -> Vec3, Room { axes, factors, tensions: scaled }: &mut Room) {
        let count = self.rods.len();
        axes.clear();
        axes.extend(
            self.rods.iter().map(|rod| (place(rod.ends[1]) - place(rod.ends[0])).direction().unwrap_or(Vec3::Y)),
        );
        factors.resize(count * count, 0.0);
        scaled.resize(count, 0.0);
        for (row, (rod, &first)) in self.rods.iter().zip(&self.firsts).enumerate() {
            let own = coupling(rod, rod);
            let mut pivot = own;
            for column in first..row {
                let earlier = (first.max(self.firsts[column])..column).map(|k| scaled[k] * factors[column * count + k]);
                scaled[column] = coupling(rod, &self.rods[column]) * axes[row].dot(axes[column]) - earlier.sum::<f64>();
                factors[row * count + column] = scaled[column] * factors[column * count + column];
                pivot -= scaled[column] * factors[row * count + column];
            }
            // A rod that those before it already hold to its length is left without tension.
            factors[row * count + row] = if pivot > 1e-10 * own { 1.0 / pivot } else { 0.0 };
        }
    }

    /// Finds the tensions that cancel each rod's `excess`, which is given the rod and its axis.
    pub fn solve(&self, excess: &dyn Fn(&Rod, Vec3) -> f64, Room { axes, factors, tensions }: &mut Room) {
        let count = self.rods.len();
        for (row, rod) in self.rods.iter().enumerate() {
            let earlier = (self.firsts[row]..row).map(|column| factors[row * count + column] * tensions[column]);
            tensions[row] = excess(rod, axes[row]) - earlier.sum::<f64>();
        }
        (0..count).for_each(|row| tensions[row] *= factors[row * count + row]);
        for row in (0..count).rev() {
            (self.firsts[row]..row)
                .for_each(|column| tensions[column] -= factors[row * count + column] * tensions[row]);
        }
    }

    /// Hands each end that can move what those tensions do to it.
    pub fn pull(&self, Room { axes, tensions, .. }: &Room, change: &mut dyn FnMut(usize, Vec3)) {
        for ((rod, &axis), tension) in self.rods.iter().zip(axes).zip(tensions) {
            for (end, sign) in [(0, 1.0), (1, -1.0)].into_iter().filter(|&(end, _)| rod.weights[end] > 0.0) {
                change(rod.ends[end], axis * (sign * tension * rod.weights[end]));
            }
        }
    }
}
