//! Simple particles. They have no mass and push nothing. Each takes the kernel-weighted mean of the density and the velocity
//! of the special particles near it, at the place that it is heading for, and moves by the mean of that velocity and its last.
//!
//! Those of one small cell share a list of the special ones in reach, and are taken four at a time.

use super::barriers::{Barriers, Surroundings};
use super::evaluation::around_rows;
use super::neighbours::{gather, spread};
use super::Kernel;
use crate::geometry::{Ball, Cells};
use crate::math::{Number, Quad, Random, Real, Vec3, fourfold, row, unrow};
use crate::points::Points;
use std::ops::Range;

/// Where the special particles are less than this dense, a simple one begins to fall.
const FRINGE: f64 = 0.1;
/// How often, each second, one with no special neighbour is put back among them.
const RESCUE: f64 = 1.0;

#[derive(Clone)]
pub struct Swarm {
    pub slots: Range<usize>,
    /// Those of the fluid that it follows.
    pub leaders: Range<usize>,
    pub kernel: Kernel,
    pub spacing: f64,
    pub support: f64,
    /// How often, each second, any is put back.
    pub renewal: f64,
    pub random: Random,
}

#[derive(Default)]
pub struct Room<R: Real> {
    /// The special ones by cell: the place in units of the support with the density, and the velocity.
    leader_cells: Cells,
    leaders: Vec<[R::Quad; 2]>,
    /// Those in reach of one cell, with each number in every lane.
    near: Vec<[R::Quad; 7]>,
    cells: Cells,
    /// Where each simple one is heading, in units of the support, and the same for those of one cell.
    goals: Vec<R::Quad>,
    own_goals: Vec<R::Quad>,
    /// Where those of one cell start and end.
    paths: Vec<R::Quad>,
}

/// What a step of theirs depends on.
pub struct Occasion<'a, R> {
    pub around: Surroundings<'a>,
    pub gravity: Vec3,
    pub dt: f64,
    /// When it ends, and how many came before it.
    pub end: f64,
    pub number: u64,
    /// The velocity of moving air at each, if any stirs them.
    pub air: Option<&'a [Vec<R>; 3]>,
}

impl Swarm {
    /// Puts one at a random place within the cell of a special one.
    pub fn put_back<R: Real>(&self, points: &mut Points<R>, slot: usize, random: &mut Random) {
        if let Some(leaders) = points.living(self.leaders.clone()).next() {
            let leader = leaders.start + (random.uniform(0.0, leaders.len() as f64) as usize).min(leaders.len() - 1);
            let (point, half) = (points.get(leader), Vec3::splat(0.49 * self.spacing));
            points.set_motion(slot, point.position + random.in_box(-half, half), point.velocity);
            points.wet.density[slot] = points.wet.density[leader];
        }
    }

    /// The special ones have already taken the step.
    pub fn step<R: Real>(&self, points: &mut Points<R>, occasion: &Occasion<R>, room: &mut Room<R>, fluid: &mut super::Room<R>) {
        fluid.place_barriers(occasion.around, &crate::forces::Stage::of(points, occasion.end));
        self.sort(points, occasion.dt, room);
        let (mut start, mut random) = (0, self.random.branch(occasion.number));
        while start < self.slots.len() {
            let run = room.cells.run_at(start).1;
            start = run.end;
            room.own_goals.clear();
            room.own_goals.extend(room.cells.order[run.clone()].iter().map(|&number| room.goals[number as usize]));
            room.find_leaders();
            room.paths.clear();
            for first in (0..run.len()).step_by(4) {
                self.carry(points, occasion, room, run.start, first);
            }
            let numbers = &room.cells.order[run];
            self.collide(points, occasion.around, &mut fluid.barriers, numbers, &room.paths);
            for &number in numbers.iter().filter(|_| room.near.is_empty()) {
                if random.uniform(0.0, 1.0) < RESCUE * occasion.dt {
                    self.put_back(points, self.slots.start + number as usize, &mut random);
                }
            }
        }
        let count = self.slots.len() as f64;
        for _ in 0..(count * (self.renewal * occasion.dt).min(1.0) + random.uniform(0.0, 1.0)) as usize {
            let number = (random.uniform(0.0, count) as usize).min(self.slots.len() - 1);
            self.put_back(points, self.slots.start + number, &mut random);
        }
    }

    #[inline(never)]
    fn sort<R: Real>(&self, points: &Points<R>, dt: f64, room: &mut Room<R>) {
        let (leaders, per_metre) = (points.living(self.leaders.clone()).next().unwrap_or(0..0), R::of(1.0 / self.support));
        let places = points.position.iter(leaders.clone()).map(|place| (place * per_metre).cast());
        room.leader_cells.sort(1.0, leaders.len().max(Cells::DISTINCT), places);
        room.leaders.clear();
        for slot in room.leader_cells.order.iter().map(|&number| leaders.start + number as usize) {
            let Vec3 { x, y, z } = points.position.get(slot) * per_metre;
            room.leaders.push([Quad::from_lanes([x, y, z, points.wet.density[slot]]), row::<R>(points.velocity.get(slot).cast())]);
        }
        room.goals.clear();
        for (place, velocity) in points.position.iter(self.slots.clone()).zip(points.velocity.iter(self.slots.clone())) {
            let Vec3 { x, y, z } = (place + velocity * R::of(dt)) * per_metre;
            room.goals.push(Quad::from_lanes([x, y, z, R::ZERO]));
        }
        // Smaller cells have shorter lists, and more of them to make.
        let fineness = if self.slots.len() > 8 * leaders.len() { 2.0 } else { 1.0 };
        room.cells.sort(fineness, 8 * leaders.len() + self.slots.len() / 8 + 1, room.goals.iter().map(|&goal| unrow::<R>(goal)));
    }

    /// Moves up to four, from the `first` of a cell that begins at `start` in the order.
    #[inline(always)]
    fn carry<R: Real>(&self, points: &mut Points<R>, occasion: &Occasion<R>, room: &mut Room<R>, start: usize, first: usize) {
        let (last, number) = (room.own_goals.len() as u32 - 1, R::Quad::constant);
        let four = [first as u32, last.min(first as u32 + 1), last.min(first as u32 + 2), last.min(first as u32 + 3)];
        let (weight, density, velocity) = interpolate::<R>(self.kernel, gather::<R>(&room.own_goals, &four).0, &room.near);
        let (share, across) = (number(1.0) / weight.larger(number(1e-20)), self.spacing / self.support);
        let grip = (weight * number(self.kernel.scale() * across * across * across / FRINGE)).smaller(number(1.0));
        let means = Quad::<R>::transposed([velocity.x * share, velocity.y * share, velocity.z * share, density * share]);
        let (fall, half_step) = ((occasion.gravity * occasion.dt).cast::<R>(), R::of(occasion.dt / 2.0));
        for (lane, &own) in room.cells.order[start + first..=start + four[3] as usize].iter().enumerate() {
            let (own, [x, y, z, density]) = (own as usize, means[lane].lanes());
            let (slot, mut carried) = (self.slots.start + own, Vec3::new(x, y, z));
            if let Some([x, y, z]) = occasion.air {
                carried += Vec3::new(x[own], y[own], z[own]);
            }
            let (from, before) = (points.position.get(slot), points.velocity.get(slot));
            let after = before + fall + (carried - before - fall) * grip.lanes()[lane];
            let to = from + (before + after) * half_step;
            points.position.set(slot, to);
            points.velocity.set(slot, after);
            points.wet.density[slot] = density;
            room.paths.push(Quad::from_lanes([from.x, from.y, from.z, R::ZERO]));
            room.paths.push(Quad::from_lanes([to.x, to.y, to.z, R::ZERO]));
        }
    }

    /// One that has gone into something is put on its surface, and loses the velocity that took it there.
    #[inline(never)]
    fn collide<R: Real>(&self, points: &mut Points<R>, around: Surroundings, barriers: &mut Barriers, numbers: &[u32], paths: &[R::Quad]) {
        let (Ball { centre, radius }, skin) = (around_rows::<R>(paths), 0.02 * self.spacing);
        barriers.look_about(around, Ball { centre, radius: radius + skin });
        for (&number, &[from, to]) in numbers.iter().zip(paths.as_chunks().0).filter(|_| !barriers.near.is_empty()) {
            let (slot, from, mut to) = (self.slots.start + number as usize, unrow::<R>(from), unrow::<R>(to));
            for &barrier in &barriers.near {
                let mut lie = barriers.nearest(around, barrier, to);
                if lie.distance * lie.distance < (to - from).length_squared() && barriers.is_crossed(around, barrier, from, to) {
                    lie = barriers.nearest(around, barrier, from);
                    lie.distance += lie.normal.dot(to - from);
                }
                if lie.distance < skin {
                    let velocity = points.velocity.get(slot).cast::<f64>();
                    let approach = (barriers.velocity(around, barrier, to) - velocity).dot(lie.normal);
                    to += lie.normal * (skin - lie.distance);
                    points.set_motion(slot, to, velocity + lie.normal * approach.positive_part());
                }
            }
        }
    }
}

impl<R: Real> Room<R> {
    /// Lists the special ones that are within the support of the box about the cell's goals.
    #[inline(never)]
    fn find_leaders(&mut self) {
        let goals = &self.own_goals;
        let (low, high) = goals.iter().fold((goals[0], goals[0]), |(low, high), &goal| (low.smaller(goal), high.larger(goal)));
        let [x, y, z] = self.leader_cells.cell(unrow::<R>(goals[0]));
        self.near.clear();
        for row in 0..9 {
            for run in self.leader_cells.row([x - 1, y - 1 + row % 3, z - 1 + row / 3], 3) {
                for &[place, velocity] in &self.leaders[run] {
                    let gap = (low - place).positive_part() + (place - high).positive_part();
                    let [x, y, z, _] = (gap * gap).lanes();
                    if x + y + z < R::ONE {
                        let ((place, density), [u, v, w, _]) = (spread::<R>(place), velocity.lanes());
                        self.near.push([place.x, place.y, place.z, density, fourfold(u), fourfold(v), fourfold(w)]);
                    }
                }
            }
        }
    }
}

/// The sum of the weights at four places, and the weighted sums of the density and of the velocity.
#[inline(never)]
fn interpolate<R: Real>(kernel: Kernel, places: Vec3<R::Quad>, near: &[[R::Quad; 7]]) -> (R::Quad, R::Quad, Vec3<R::Quad>) {
    let (mut weights, mut densities, mut velocities) = (R::Quad::default(), R::Quad::default(), Vec3::splat(R::Quad::default()));
    for own in near {
        let weight = kernel.value((places - Vec3::new(own[0], own[1], own[2])).length_squared().square_root());
        (weights, densities) = (weights + weight, densities + weight * own[3]);
        velocities = velocities + Vec3::new(own[4], own[5], own[6]) * weight;
    }
    (weights, densities, velocities)
}
