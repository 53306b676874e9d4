//! Resting contact in large clusters.
//!
//! No number of sweeps that a step can afford would solve a pile. So the step is divided into sub-steps of one sweep each,
//! which is far stiffer for the same work (Macklin and others, 2019), and each starts from the impulses of the one before.
//! Those impulses changed each body's velocity by a known amount, so they are given again by repeating that change, with no
//! pass over the contacts. `reference.rs` does the same the plain way.
//!
//! Space is halved again and again. The halves of a [`Cell`] share no body, so they can be swept side by side before its
//! own contacts are, and each is small enough for the cache.

mod batch;
mod cell;
mod law;
#[cfg(test)]
mod reference;

use super::mover::NONE;
use super::{CachedContact, ContactStep, SolverBody, Workspace};
use crate::base::math::{Number, Real, Vec3, row, unrow};
use crate::base::threads;
use crate::collision::geometry::bisect;
use batch::Body;
use cell::{Cell, Source};

/// A leaf has at most about this many bodies.
const LEAF: usize = 600;
/// How many sweeps undo overlaps, after the sub-steps.
const PARTINGS: usize = 2;

/// A contact of a crowd. With a wall it has no second mover, and between dead spheres no pair.
#[derive(Clone, Copy)]
pub struct Link {
    pub movers: [u32; 2],
    pub pair: u32,
}

/// What a mover's contacts are made from, close together in memory.
pub struct Member {
    start: Vec3,
    radius: f64,
    lightness: f64,
    nimbleness: f64,
    slot: u32,
    finish: u32,
}

impl Member {
    const WALL: Self = Self { start: Vec3::ZERO, radius: 0.0, lightness: 0.0, nimbleness: 0.0, slot: NONE, finish: 0 };
}

#[derive(Clone, Copy)]
pub struct Pace {
    count: usize,
    step: f64,
    /// How far a load goes toward its running mean in a step, and how far that goes toward it.
    relaxing: f32,
    following: f32,
}

impl Pace {
    /// A contact gives as a spring of stiffness m/h² would. There are as many sub-steps as keep the most loaded one from
    /// giving more than a little, and more where they are cheap.
    ///
    /// Such springs would ring in a deep pile. So each load is drawn toward its own running mean, as in Zener's standard
    /// solid. That damps the slow swings, and does nothing to a load that is steady.
    fn new(dt: f64, strain: f32, links: usize) -> Self {
        const GIVE: f64 = 0.011;
        let needed = (dt * (f64::from(strain) / GIVE).sqrt()).ceil() as usize;
        let count = needed.clamp((8000 / links).clamp(4, 32), (2_000_000 / links).clamp(12, 64));
        let fraction = |rate: f64| (rate * count as f64 / (1.0 + rate * count as f64)) as f32;
        Self { count, step: dt / count as f64, relaxing: fraction(0.03), following: fraction(0.012) }
    }
}

#[derive(Default)]
pub struct Crowd<R: Real> {
    members: Vec<Member>,
    spots: Vec<(Vec3, u32)>,
    /// Each mover's leaf and row, and each row's mover.
    homes: Vec<[u32; 2]>,
    owners: Vec<u32>,
    bodies: Vec<Body<R>>,
    /// Each comes between its two halves. Only the first `used` are.
    cells: Vec<Cell<R>>,
    used: usize,
}

type Visit<'a, R> = &'a (dyn Fn(&mut Cell<R>, &mut [Body<R>]) + Sync);

/// Visits each cell with its bodies, after its halves.
fn upward<R: Real>(cells: &mut [Cell<R>], bodies: &mut [Body<R>], visit: Visit<R>) {
    let (left, rest) = cells.split_at_mut(cells.len() / 2);
    let [own, right @ ..] = rest else { return };
    if let Some(half) = left.get(left.len() / 2) {
        let (first, second) = bodies.split_at_mut(half.rows.len());
        threads::join(|| upward(left, first, visit), || upward(right, second, visit));
    }
    visit(own, bodies);
}

impl<R: Real> Body<R> {
    /// Becomes a mover, with the first sub-step's share of what the integrator gave that.
    #[inline(always)]
    fn start(&mut self, mover: &SolverBody, step: f64) {
        let (spin, radius, none) = (row::<R>(mover.spin * mover.radius), mover.radius, R::Quad::constant(0.0));
        (self.velocity, self.spin) = (row::<R>(mover.start_velocity + mover.free_acceleration * step), spin);
        (self.before, self.shift, self.turn, self.is_touched) =
            ([row::<R>(mover.start_velocity), spin], none, none, false);
        (self.lightness, self.nimbleness) = (R::of(mover.inverse_mass), R::of(radius * radius * mover.inverse_inertia));
        self.inverse_radius = R::of(if radius > 0.0 { 1.0 / radius } else { 0.0 });
    }

    #[inline(always)]
    fn drift(&mut self, step: R::Quad) {
        (self.shift, self.turn) = (self.shift + self.velocity * step, self.turn + self.spin * step);
    }

    /// Begins a sub-step with the same forces and impulses as the last.
    #[inline(always)]
    fn repeat(&mut self) {
        let ([velocity, spin], now) = (self.before, [self.velocity, self.spin]);
        (self.velocity, self.spin, self.before) = (now[0] + (now[0] - velocity), now[1] + (now[1] - spin), now);
    }

    /// Ends a mover's step, and returns the work that its contacts did: each sub-step's impulse times its mean velocity,
    /// which add up to this.
    fn finish(&self, mover: &mut SolverBody, dt: f64, step: f64) -> f64 {
        let (start, free, velocity) =
            (row::<R>(mover.start_velocity), mover.free_acceleration, unrow::<R>(self.velocity));
        let (gain, per_radius) = (velocity - unrow::<R>(start), self.inverse_radius.to_f64());
        let (spin, covered) = (unrow::<R>(self.spin) * per_radius, unrow::<R>(self.travel) - gain * (step / 2.0));
        let mut work = (gain.dot(velocity - gain / 2.0) - free.dot(covered)) / mover.inverse_mass;
        if mover.inverse_inertia > 0.0 {
            work += (spin - mover.spin).dot(spin + mover.spin) / 2.0 / mover.inverse_inertia;
        }
        // Sub-steps are of first order. As far as it fell freely, it goes where its own integrator took it.
        let freedom =
            if free == Vec3::ZERO { 0.0 } else { (gain.dot(free) / (free.length_squared() * dt)).clamp(0.0, 1.0) };
        let lag = mover.position - mover.start - (mover.start_velocity + free * ((dt + step) / 2.0)) * dt;
        mover.position = mover.start + unrow::<R>(self.shift) + lag * freedom;
        (mover.velocity, mover.spin, mover.turn, mover.changed) =
            (velocity, spin, unrow::<R>(self.turn) * per_radius, true);
        mover.fit_path(dt);
        work
    }
}

impl<R: Real> Crowd<R> {
    pub fn hold(&mut self, space: &mut Workspace, setting: &ContactStep, loads: &[CachedContact]) {
        self.used = 0;
        if !space.links.is_empty() {
            let pace = Pace::new(setting.dt, space.index.strain, space.links.len());
            self.divide(space);
            self.pack(space, setting, loads, pace);
            self.solve(pace);
            self.finish(space, setting.dt, pace);
        }
    }

    pub fn remember_loads(&self, loads: &mut Vec<CachedContact>) {
        self.cells[..self.used].iter().for_each(|cell| loads.extend_from_slice(&cell.loads));
    }

    /// Gives each body its row, and each contact to the smallest cell that has both its sides.
    fn divide(&mut self, space: &Workspace) {
        self.members.clear();
        self.spots.clear();
        self.owners.clear();
        self.homes.clear();
        for (mover, id) in space.movers.iter().zip(0..) {
            let SolverBody { start, radius, inverse_mass: lightness, finish, .. } = *mover;
            let nimbleness = radius * radius * mover.inverse_inertia;
            self.members.push(Member { start, radius, lightness, nimbleness, slot: mover.slot as u32, finish });
            if mover.is_crowded {
                self.spots.push((start, id));
            }
        }
        self.used = 2 * self.spots.len().div_ceil(LEAF).next_power_of_two() - 1;
        self.cells.resize_with(self.used.max(self.cells.len()), Cell::default);
        self.homes.resize(space.movers.len(), [NONE; 2]);
        self.house(0..self.spots.len(), 0..self.used);
        for &link in &space.links {
            let [a, b] = link.movers;
            let (a, b) = (self.homes[a as usize], self.homes.get(b as usize).copied().unwrap_or([NONE; 2]));
            let (first, second) = (if a[0] == NONE { b[0] } else { a[0] }, if b[0] == NONE { a[0] } else { b[0] });
            // Leaves whose numbers first differ in this bit meet this many levels up.
            let level = 32 - (first ^ second).leading_zeros();
            let cell = &mut self.cells[((first >> level << (level + 1)) + (1 << level) - 1) as usize];
            let local = |row: u32| if row == NONE { 0 } else { row - cell.rows.start as u32 };
            cell.links.push((link, [local(a[1]), local(b[1])]));
        }
    }

    fn house(&mut self, spots: std::ops::Range<usize>, cells: std::ops::Range<usize>) {
        let (own, first) = (cells.start + cells.len() / 2, self.owners.len());
        if cells.len() == 1 {
            self.owners.push(NONE);
            for &(_, id) in &self.spots[spots] {
                self.homes[id as usize] = [own as u32 / 2, self.owners.len() as u32];
                self.owners.push(id);
            }
        } else {
            let middle = spots.start + bisect(&mut self.spots[spots.clone()]);
            self.house(spots.start..middle, cells.start..own);
            self.house(middle..spots.end, own + 1..cells.end);
        }
        let cell = &mut self.cells[own];
        (cell.rows, cell.is_leaf) = (first..self.owners.len(), cells.len() == 1);
        cell.links.clear();
    }

    fn pack(&mut self, space: &Workspace, setting: &ContactStep, loads: &[CachedContact], pace: Pace) {
        let (source, owners) = (&Source { space, members: &self.members, setting, loads, pace }, &self.owners);
        self.bodies.resize(owners.len(), Body::default());
        upward(&mut self.cells[..self.used], &mut self.bodies, &|cell, bodies| {
            for (body, &id) in bodies.iter_mut().zip(&owners[cell.rows.clone()]).take_while(|_| cell.is_leaf) {
                match space.movers.get(id as usize) {
                    Some(mover) => body.start(mover, pace.step),
                    None => *body = Body::default(),
                }
            }
            cell.pack(bodies, source);
        });
    }

    fn solve(&mut self, Pace { count, step, .. }: Pace) {
        let (cells, all, steps) = (&mut self.cells[..self.used], &mut self.bodies, R::Quad::constant(step));
        for done in 0..count + PARTINGS {
            upward(cells, all, &|cell, bodies| {
                if cell.is_leaf && (1..count).contains(&done) {
                    for body in bodies.iter_mut() {
                        body.drift(steps);
                        body.repeat();
                    }
                } else if cell.is_leaf && done == count {
                    for body in bodies.iter_mut() {
                        body.drift(steps);
                        body.travel = body.shift;
                    }
                }
                if done < count {
                    cell.press(bodies)
                } else {
                    cell.part(bodies)
                }
                if done + 1 == count + PARTINGS {
                    cell.unpack(bodies, step);
                }
            });
        }
    }

    /// A mover that no contact had any effect on keeps its free path to the bit.
    fn finish(&self, space: &mut Workspace, dt: f64, pace: Pace) {
        let mut taken = threads::sum(&mut space.movers, &|first, movers| {
            let mut taken = 0.0;
            for (mover, [_, row]) in movers.iter_mut().zip(&self.homes[first..]) {
                if let Some(body) = self.bodies.get(*row as usize).filter(|body| body.is_touched) {
                    taken -= body.finish(mover, dt, pace.step);
                }
            }
            taken
        });
        let cells = &self.cells[..self.used];
        for cell in cells {
            space.work.friction += cell.work.friction;
            space.work.supplied += cell.work.supplied;
            taken += cell.work.supplied - cell.work.friction;
        }
        // An elastic crowd should take none along its normals, so what it does take is left to show as error.
        space.work.impacts += if cells.iter().any(|cell| cell.is_inelastic) { taken } else { 0.0 };
    }
}
