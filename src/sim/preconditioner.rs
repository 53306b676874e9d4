//! A rough solution of an implicit step's linear equations, from the masses and the springs alone. It spares the linear
//! solver most of its iterations, and changes nothing in what that converges to.
//!
//! A spring along n, of length d, adds this block to the equations of both its ends, and takes it from their coupling:
//!
//! ```text
//! B = (h²·k + h·c)·n·nᵀ + h²·k·max(0, 1 − L/d)·(I − n·nᵀ)
//! ```
//!
//! Points are eliminated in order, as in Cholesky's method, but the new couplings that this would make are left out.
//! For a chain there are none, so the solution is exact. Each pivot stays positive definite, whatever the springs.
//! Rods carry a pull where this knows nothing of it, so a part with any goes without.

use crate::base::math::{Vec3, sort};
use crate::dynamics::forces::spring::{DampingMode, End, Spring};
use crate::dynamics::points::Damage;
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft::Link;

/// A symmetric matrix, as its rows.
#[derive(Clone, Copy)]
struct Block([Vec3; 3]);

impl Block {
    fn new(along: f64, axis: Vec3, everywhere: f64) -> Self {
        let [x, y, z] = (axis * along).to_array();
        Self([axis * x + Vec3::X * everywhere, axis * y + Vec3::Y * everywhere, axis * z + Vec3::Z * everywhere])
    }

    #[inline(always)]
    fn times(&self, vector: Vec3) -> Vec3 {
        Vec3::new(self.0[0].dot(vector), self.0[1].dot(vector), self.0[2].dot(vector))
    }

    fn inverse(&self) -> Self {
        let [a, b, c] = self.0;
        let scale = 1.0 / a.dot(b.cross(c));
        Self([b.cross(c) * scale, c.cross(a) * scale, a.cross(b) * scale])
    }
}

#[derive(Default)]
pub struct Preconditioner {
    /// Each point's mass, and the inverse of its pivot.
    pivots: Vec<(f64, Block)>,
    /// The two points and the block of each spring between free points, in order of the first.
    couplings: Vec<(usize, usize, Block)>,
    order: Vec<(f64, usize)>,
    solution: Vec<Vec3>,
}

impl Preconditioner {
    /// `point` gives the position and the mass in any slot. Returns how many times its inertia the stiffest point's springs are.
    pub fn prepare(
        &mut self,
        model: &Model,
        part: &Part,
        wear: &Damage,
        point: &dyn Fn(usize) -> (Vec3, f64),
        h: f64,
    ) -> f64 {
        let Self { pivots, couplings, order, .. } = self;
        pivots.clear();
        couplings.clear();
        let structure = &part.joints.structure;
        let slots = part.slots.clone().filter(|_| !part.has_rods && part.springs.len() + structure.links.len() > 0);
        pivots.extend(slots.map(|slot| (point(slot).1, Block::new(0.0, Vec3::ZERO, point(slot).1))));
        let whole = structure.links.iter().enumerate().filter(|(index, _)| !wear.broken[structure.link_id(*index)]);
        let links = whole.map(|(_, &Link { ends, stiffness, rest_length, damping, .. })| {
            let ends = ends.map(|row| End { slot: structure.origin + row as usize, offset: Vec3::ZERO, rotor: None });
            Spring { ends, stiffness, rest_length, damping, mode: DampingMode::Axial }
        });
        for spring in part.springs.iter().map(|&spring| model.springs[spring]).chain(links).filter(|_| !part.has_rods) {
            let [first, second] = spring.slots();
            let span = point(second).0 - point(first).0;
            let (stiffness, damping) = (h * h * spring.stiffness, h.abs() * spring.damping);
            let across =
                stiffness * (1.0 - spring.rest_length / span.length()).max(f64::from(spring.rest_length == 0.0));
            let across = across + if spring.mode == DampingMode::Relative { damping } else { 0.0 };
            let block = Block::new(stiffness + damping - across, span.direction().unwrap_or(Vec3::ZERO), across);
            let [first, second] = [first, second].map(|slot| (!model.is_held(slot)).then(|| slot - part.slots.start));
            for end in [first, second].into_iter().flatten() {
                (0..3).for_each(|row| pivots[end].1.0[row] += block.0[row]);
            }
            couplings.extend(first.zip(second).map(|(first, second)| (first, second, block)));
        }
        if part.joints.deforms() {
            order.clear();
            order.extend(couplings.iter().map(|(first, ..)| *first as f64).zip(0..));
            sort(order);
            couplings.extend_from_within(..);
            order.iter().enumerate().for_each(|(place, &(_, from))| couplings[place] = couplings[order.len() + from]);
            couplings.truncate(order.len());
        }
        let stiffest = pivots.iter().map(|(mass, Block([a, b, c]))| (a.x + b.y + c.z) / mass - 2.0).fold(1.0, f64::max);
        let mut coupled = couplings.iter().peekable();
        for index in 0..pivots.len() {
            let inverse = pivots[index].1.inverse();
            pivots[index].1 = inverse;
            while let Some((_, second, block)) = coupled.next_if(|(first, ..)| *first == index) {
                (0..3).for_each(|row| pivots[*second].1.0[row] -= block.times(inverse.times(block.0[row])));
            }
        }
        stiffest
    }

    /// Turns a residual in the points' velocities into a correction of them.
    pub fn apply(&mut self, coordinates: &mut [f64]) {
        let (Self { pivots, couplings, solution, .. }, count) = (&mut *self, coordinates.len() / 3);
        solution.clear();
        let residual =
            |index: usize| Vec3::new(coordinates[index], coordinates[count + index], coordinates[2 * count + index]);
        solution.extend(pivots.iter().enumerate().map(|(index, (mass, pivot))| pivot.times(residual(index) * *mass)));
        for &(first, second, ref block) in couplings.iter() {
            let share = pivots[second].1.times(block.times(solution[first]));
            solution[second] += share;
        }
        for &(first, second, ref block) in couplings.iter().rev() {
            let share = pivots[first].1.times(block.times(solution[second]));
            solution[first] += share;
        }
        for (index, correction) in solution.iter().enumerate() {
            [coordinates[index], coordinates[count + index], coordinates[2 * count + index]] = correction.to_array();
        }
    }
}
