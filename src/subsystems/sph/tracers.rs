//! Simple particles. They have no mass and push nothing. Each takes the kernel-weighted mean of the density and the velocity
//! of the special particles near it, at the place that it is heading for, and moves by the mean of that velocity and its last.
//!
//! Those of one small cell share a list of the special ones in reach, and are taken four at a time.

use super::Kernel;
use super::barriers::{Barriers, Surroundings};
use super::evaluation::around_rows;
use super::neighbours::{gather, spread};
use crate::base::math::{Number, Quad, Random, Real, Vec3, fourfold, row, unrow};
use crate::collision::broad_phase::Cells;
use crate::collision::shapes::Ball;
use crate::dynamics::points::Points;
use std::ops::Range;

/// Where the special particles are less than this dense, a simple one begins to fall.
const FRINGE: f64 = 0.1;
/// How often, each second, one with no special neighbour is put back among them.
const RESCUE: f64 = 1.0;

#[derive(Clone)]
pub struct TracerSet {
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
    /// Each cell's run of the order, and whether it has no special one in reach.
    runs: Vec<(Range<usize>, bool)>,
    /// The mean velocity about each, with how firmly that holds it, and the mean density.
    means: Vec<R::Quad>,
    densities: Vec<R>,
    /// Where each starts and ends, and the same for those of one cell.
    paths: Vec<[R::Quad; 2]>,
    own_paths: Vec<[R::Quad; 2]>,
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

impl TracerSet {
    /// Puts one at a random place within the cell of a special one. That may reach through a wall, so the way there is
    /// collided with the barriers, as they were last placed.
    pub fn put_back<R: Real>(
        &self,
        points: &mut Points<R>,
        densities: &mut [R],
        around: Surroundings,
        fluid: &mut super::Room<R>,
        number: u32,
        random: &mut Random,
    ) {
        let Some(leaders) = points.living(self.leaders.clone()).next() else {
            return;
        };
        let leader = leaders.start + (random.uniform(0.0, leaders.len() as f64) as usize).min(leaders.len() - 1);
        let (point, half) = (points.get(leader), Vec3::splat(0.49 * self.spacing));
        let (slot, place) = (self.slots.start + number as usize, point.position + random.in_box(-half, half));
        points.set_motion(slot, place, point.velocity);
        densities[slot] = densities[leader];
        self.collide(points, around, &mut fluid.barriers, &[number], &[point.position, place].map(row::<R>));
    }

    /// The special ones have already taken the step.
    pub fn step<R: Real>(
        &self,
        points: &mut Points<R>,
        densities: &mut [R],
        occasion: &Occasion<R>,
        room: &mut Room<R>,
        fluid: &mut super::Room<R>,
    ) {
        fluid.place_barriers(occasion.around, &crate::dynamics::forces::Stage::of(points, occasion.end));
        self.sort(points, densities, occasion.dt, room);
        let (mut start, mut random) = (0, self.random.branch(occasion.number));
        room.means.resize(self.slots.len(), Default::default());
        room.densities.resize(self.slots.len(), R::ZERO);
        room.runs.clear();
        while start < self.slots.len() {
            let run = room.cells.run_at(start).1;
            start = run.end;
            room.own_goals.clear();
            room.own_goals.extend(room.cells.order[run.clone()].iter().map(|&number| room.goals[number as usize]));
            room.find_leaders();
            self.average(room, run.clone());
            room.runs.push((run, room.near.is_empty()));
        }
        self.carry(points, densities, occasion, room);
        for (run, is_stranded) in &room.runs {
            let numbers = &room.cells.order[run.clone()];
            room.own_paths.clear();
            room.own_paths.extend(numbers.iter().map(|&number| room.paths[number as usize]));
            self.collide(points, occasion.around, &mut fluid.barriers, numbers, room.own_paths.as_flattened());
            for &number in numbers.iter().filter(|_| *is_stranded) {
                if random.uniform(0.0, 1.0) < RESCUE * occasion.dt {
                    self.put_back(points, densities, occasion.around, fluid, number, &mut random);
                }
            }
        }
        let count = self.slots.len() as f64;
        for _ in 0..(count * (self.renewal * occasion.dt).min(1.0) + random.uniform(0.0, 1.0)) as usize {
            let number = (random.uniform(0.0, count) as usize).min(self.slots.len() - 1);
            self.put_back(points, densities, occasion.around, fluid, number as u32, &mut random);
        }
    }

    #[inline(never)]
    fn sort<R: Real>(&self, points: &Points<R>, densities: &[R], dt: f64, room: &mut Room<R>) {
        let (leaders, per_metre) =
            (points.living(self.leaders.clone()).next().unwrap_or(0..0), R::of(1.0 / self.support));
        let places = points.position.iter(leaders.clone()).map(|place| (place * per_metre).cast());
        room.leader_cells.sort(1.0, leaders.len().max(Cells::DISTINCT), places);
        room.leaders.clear();
        for slot in room.leader_cells.order.iter().map(|&number| leaders.start + number as usize) {
            let Vec3 { x, y, z } = points.position.get(slot) * per_metre;
            room.leaders
                .push([Quad::from_lanes([x, y, z, densities[slot]]), row::<R>(points.velocity.get(slot).cast())]);
        }
        room.goals.clear();
        for (place, velocity) in points.position.iter(self.slots.clone()).zip(points.velocity.iter(self.slots.clone()))
        {
            let Vec3 { x, y, z } = (place + velocity * R::of(dt)) * per_metre;
            room.goals.push(Quad::from_lanes([x, y, z, R::ZERO]));
        }
        // Smaller cells have shorter lists, and more of them to make.
        let fineness = if self.slots.len() > 8 * leaders.len() { 2.0 } else { 1.0 };
        room.cells.sort(
            fineness,
            8 * leaders.len() + self.slots.len() / 8 + 1,
            room.goals.iter().map(|&goal| unrow::<R>(goal)),
        );
    }

    /// Finds the means for those of one cell, whose `numbers` are a run of the order.
    #[inline(never)]
    fn average<R: Real>(&self, room: &mut Room<R>, numbers: Range<usize>) {
        let (last, number, across) = (numbers.len() as u32 - 1, R::Quad::constant, self.spacing / self.support);
        let firmness = number(self.kernel.scale() * across * across * across / FRINGE);
        for (first, numbers) in (0..).step_by(4).zip(room.cells.order[numbers].chunks(4)) {
            let four = [first, last.min(first + 1), last.min(first + 2), last.min(first + 3)];
            let (weight, density, velocity) =
                interpolate::<R>(self.kernel, gather::<R>(&room.own_goals, &four).0, &room.near);
            let (share, grip) = (number(1.0) / weight.larger(number(1e-20)), (weight * firmness).smaller(number(1.0)));
            let means = Quad::<R>::transposed([velocity.x * share, velocity.y * share, velocity.z * share, grip]);
            let densities = (density * share).lanes();
            for (lane, &own) in numbers.iter().enumerate() {
                (room.means[own as usize], room.densities[own as usize]) = (means[lane], densities[lane]);
            }
        }
    }

    /// Moves them all, in the order of their slots, which suits the cache.
    #[inline(never)]
    fn carry<R: Real>(&self, points: &mut Points<R>, densities: &mut [R], occasion: &Occasion<R>, room: &mut Room<R>) {
        let (fall, half_step) = (row::<R>(occasion.gravity * occasion.dt), R::Quad::constant(occasion.dt / 2.0));
        let ([x, y, z], [u, v, w], count) = (&mut points.position.0, &mut points.velocity.0, self.slots.len());
        let [x, y, z, u, v, w] = [x, y, z, u, v, w].map(|column| &mut column[self.slots.start..]);
        let (x, y, z, u, v, w) =
            (&mut x[..count], &mut y[..count], &mut z[..count], &mut u[..count], &mut v[..count], &mut w[..count]);
        room.paths.resize(count, Default::default());
        for (own, (&mean, path)) in room.means[..count].iter().zip(&mut room.paths).enumerate() {
            let mut carried = mean;
            if let Some([x, y, z]) = occasion.air {
                carried = carried + R::Quad::from_lanes([x[own], y[own], z[own], R::ZERO]);
            }
            let (from, before) = (
                R::Quad::from_lanes([x[own], y[own], z[own], R::ZERO]),
                R::Quad::from_lanes([u[own], v[own], w[own], R::ZERO]),
            );
            let after = before + fall + (carried - before - fall) * fourfold(mean.lanes()[3]);
            *path = [from, from + (before + after) * half_step];
            [x[own], y[own], z[own], _] = path[1].lanes();
            [u[own], v[own], w[own], _] = after.lanes();
        }
        densities[self.slots.clone()].copy_from_slice(&room.densities);
    }

    /// One that has gone into something is put on its surface, and loses the velocity that took it there.
    /// If that puts it inside something else, as under a ball on the floor, it stays where it was.
    #[inline(never)]
    fn collide<R: Real>(
        &self,
        points: &mut Points<R>,
        around: Surroundings,
        barriers: &mut Barriers,
        numbers: &[u32],
        paths: &[R::Quad],
    ) {
        let (Ball { centre, radius }, skin) = (around_rows::<R>(paths), 0.02 * self.spacing);
        barriers.look_about(around, Ball { centre, radius: radius + skin });
        for (&number, &[from, to]) in numbers.iter().zip(paths.as_chunks().0).filter(|_| !barriers.near.is_empty()) {
            let (slot, from, mut to) = (self.slots.start + number as usize, unrow::<R>(from), unrow::<R>(to));
            let mut last_to_push = 0;
            for (index, &barrier) in barriers.near.iter().enumerate() {
                let mut lie = barriers.nearest(around, barrier, to);
                if lie.distance * lie.distance < (to - from).length_squared()
                    && barriers.is_crossed(around, barrier, from, to)
                {
                    lie = barriers.nearest(around, barrier, from);
                    lie.distance += lie.normal.dot(to - from);
                }
                if lie.distance < skin {
                    let velocity = points.velocity.get(slot).cast::<f64>();
                    let approach = (barriers.velocity(around, barrier, to) - velocity).dot(lie.normal);
                    to += lie.normal * (skin - lie.distance);
                    points.set_motion(slot, to, velocity + lie.normal * approach.positive_part());
                    last_to_push = index;
                }
            }
            let is_beyond = |&barrier: &_| {
                barriers.nearest(around, barrier, to).distance < 0.0 || barriers.is_crossed(around, barrier, from, to)
            };
            if barriers.near[..last_to_push].iter().any(is_beyond) {
                points.set_motion(slot, from, Vec3::ZERO);
            }
        }
    }
}

impl<R: Real> Room<R> {
    /// Lists the special ones that are within the support of the box about the cell's goals.
    #[inline(never)]
    fn find_leaders(&mut self) {
        let goals = &self.own_goals;
        let (low, high) =
            goals.iter().fold((goals[0], goals[0]), |(low, high), &goal| (low.smaller(goal), high.larger(goal)));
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
fn interpolate<R: Real>(
    kernel: Kernel,
    places: Vec3<R::Quad>,
    near: &[[R::Quad; 7]],
) -> (R::Quad, R::Quad, Vec3<R::Quad>) {
    let (mut weights, mut densities, mut velocities) =
        (R::Quad::default(), R::Quad::default(), Vec3::splat(R::Quad::default()));
    for own in near {
        let weight = kernel.value((places - Vec3::new(own[0], own[1], own[2])).length_squared().square_root());
        (weights, densities) = (weights + weight, densities + weight * own[3]);
        velocities = velocities + Vec3::new(own[4], own[5], own[6]) * weight;
    }
    (weights, densities, velocities)
}
