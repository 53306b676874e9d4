//! A part of a crowd's space, with the contacts that lie within it but within neither of its halves.

use super::batch::{Batch, Body, Seeds, in_rows};
use super::law::{Extra, Fit, Seed};
use super::{Link, Member, Pace};
use crate::base::math::{Number, Quad, Real, Vec3, unrow};
use crate::dynamics::contact::load::WALL;
use crate::dynamics::contact::mover::NONE;
use crate::dynamics::contact::pair::{Other, Pair, rolling};
use crate::dynamics::contact::{CachedContact, ContactStep, ContactWork, Workspace};
use std::ops::Range;

/// A body has a bit for each of this many colours. Its further contacts get a batch each.
const COLOURS: usize = 64;
/// The most batches that are worked on together.
const RUN: usize = 24;

#[derive(Default)]
pub struct Cell<R: Real> {
    /// Its bodies. The first of each leaf's stands for all that is fixed, and has no lightness.
    pub rows: Range<usize>,
    pub is_leaf: bool,
    /// Each with the rows of its two sides, from the first of `rows`.
    pub links: Vec<(Link, [u32; 2])>,
    /// The link in each lane, or [`NONE`], and its key.
    pub(super) order: Vec<u32>,
    keys: Vec<[u32; 2]>,
    /// The running mean of each one's load.
    means: Vec<f32>,
    pub(super) batches: Vec<Batch<R>>,
    pub(super) fits: Vec<Fit<R::Quad>>,
    pub(super) extras: Vec<Extra<R::Quad>>,
    /// The colours that each body's contacts have, and each link's own.
    taken: Vec<u64>,
    colours: Vec<u8>,
    /// Some batches of one colour each, and room to work on them in.
    runs: Vec<Range<usize>>,
    room: Vec<[Vec3<R::Quad>; 2]>,
    /// Whether any contact has rolling resistance or a moving wall. Without one there are no extras.
    has_extras: bool,
    pub is_inelastic: bool,
    pub loads: Vec<CachedContact>,
    pub work: ContactWork,
}

/// What contacts are made from.
pub struct Source<'a> {
    pub space: &'a Workspace,
    pub members: &'a [Member],
    pub setting: &'a ContactStep<'a>,
    pub loads: &'a [CachedContact],
    pub pace: Pace,
}

impl<R: Real> Cell<R> {
    /// Greedy colouring: contacts of one colour share no body, so any four of them make a batch.
    fn colour(&mut self, bodies: &[Body<R>]) {
        let Self { links, order, taken, colours, runs, .. } = self;
        taken.clear();
        taken.resize(if links.is_empty() { 0 } else { bodies.len() }, 0);
        colours.clear();
        let mut starts = [0; COLOURS + 2];
        for &(_, [a, b]) in links.iter() {
            let colour = (taken[a as usize] | taken[b as usize]).trailing_ones();
            let bit = 1_u64.checked_shl(colour).unwrap_or(0);
            taken[a as usize] |= bit;
            taken[b as usize] |= bit;
            // Only a leaf has contacts with what is fixed, and any number of those may share its row.
            taken[0] = 0;
            colours.push(colour as u8);
            starts[colour as usize + 1] += if bit == 0 { 4 } else { 1 };
        }
        (0..=COLOURS)
            .for_each(|colour| starts[colour + 1] = starts[colour] + usize::next_multiple_of(starts[colour + 1], 4));
        runs.clear();
        for colour in 0..=COLOURS {
            let (end, length) = (starts[colour + 1] / 4, if colour < COLOURS { RUN } else { 1 });
            runs.extend((starts[colour] / 4..end).step_by(length).map(|first| first..end.min(first + length)));
        }
        self.room.resize(RUN, Default::default());
        order.clear();
        order.resize(starts[COLOURS + 1], NONE);
        for (&colour, link) in colours.iter().zip(0..) {
            let next = &mut starts[usize::from(colour)];
            order[*next] = link;
            *next += if usize::from(colour) == COLOURS { 4 } else { 1 };
        }
    }

    /// Makes its batches, and gives the bodies the impulses that those carried in the last step.
    pub fn pack(&mut self, bodies: &mut [Body<R>], source: &Source) {
        self.colour(bodies);
        let (count, step) = (self.order.len() / 4, R::Quad::constant(source.pace.step));
        let per_second = R::Quad::constant(1.0 / source.pace.step);
        self.batches.resize(count, Batch::default());
        self.fits.resize(count, Fit::default());
        self.keys.resize(4 * count, [NONE; 2]);
        self.means.resize(4 * count, 0.0);
        (self.has_extras, self.is_inelastic) = (false, false);
        let mut seeds = Seeds::default();
        for index in 0..count {
            for lane in 0..4 {
                let (mut rows, mut seed) = ([0; 2], Seed { offset: Vec3::Y, lightness: R::ONE, ..Seed::default() });
                if let Some(&(link, own)) = self.links.get(self.order[4 * index + lane] as usize) {
                    (rows, seed) = (own, self.seed(link, 4 * index + lane, source));
                }
                [self.batches[index].rows[0][lane], self.batches[index].rows[1][lane]] = rows;
                seeds.set(lane, seed);
            }
            self.fits[index] = self.batches[index].touch.start(&seeds.batched(), step, per_second);
        }
        self.extras.clear();
        for index in 0..if self.has_extras { count } else { 0 } {
            let (extra, fit) = (self.extra(index, source), self.fits[index].gap);
            self.fits[index].gap =
                fit - extra.drift.dot(self.batches[index].touch.normal) * R::Quad::constant(source.setting.dt);
            self.extras.push(extra);
        }
        for (index, batch) in self.batches.iter().enumerate() {
            batch.warm(self.extras.get(index), bodies);
        }
    }

    /// What the contact in a lane is made from.
    #[inline(always)]
    fn seed(&mut self, link: Link, lane: usize, source: &Source) -> Seed<R> {
        let Source { space, members, setting, loads, pace } = *source;
        let (a, b) = (&members[link.movers[0] as usize], members.get(link.movers[1] as usize).unwrap_or(&Member::WALL));
        let (mut offset, mut clearance, mut key) = (a.start - b.start, a.radius + b.radius, [a.slot, b.slot]);
        let mut finish = b.finish;
        if link.movers[1] == NONE
            && let pair @ &Pair { other: Other::Wall(wall), .. } = &space.pairs[link.pair as usize]
        {
            // A wall stands in as a point, straight behind the place where it is nearest.
            let (normal, distance) =
                (pair.outward(pair.side.normal, setting, setting.dt), a.radius + pair.start_gap.abs() + pair.rounding);
            (offset, clearance, key[1]) = (normal * distance, distance - pair.start_gap, wall | WALL);
            (finish, self.has_extras) =
                (setting.scenery.walls[wall as usize].finish, self.has_extras || pair.motion != NONE);
        } else if offset.length_squared() <= 1e-12 * clearance * clearance {
            // Centres that coincide may part in any direction.
            offset = Vec3::Y * (1e-6 * clearance);
        }
        let bond = setting.materials.bond(a.finish, finish);
        self.has_extras |= bond.rolling_resistance > 0.0;
        self.is_inelastic |= bond.restitution < 1.0 || setting.materials.impact_damping > 0.0;
        let load = space.index.find(key).map(|found| &loads[found]);
        let (push, mean, grip) = load.map_or((0.0, 0.0, Vec3::ZERO), |load| (load.push, load.mean, load.grip));
        (self.keys[lane], self.means[lane]) = (key, mean + (push - mean) * pace.following);
        let push = push + (mean - push) * pace.relaxing;
        Seed {
            offset: offset.cast(),
            clearance: R::of(clearance),
            lightness: R::of(a.lightness + b.lightness),
            nimbleness: R::of(a.nimbleness + b.nimbleness),
            friction: R::of(bond.friction),
            push: R::of(push.into()),
            grip: grip.cast(),
        }
    }

    fn extra(&self, index: usize, Source { space, setting, loads, pace, .. }: &Source) -> Extra<R::Quad> {
        let mut lanes = [[R::ZERO; 4]; 8];
        for lane in 0..4 {
            let Some((link, _)) = self.links.get(self.order[4 * index + lane] as usize) else { continue };
            let (first, second) = (&space.movers[link.movers[0] as usize], space.movers.get(link.movers[1] as usize));
            let pair = space.pairs.get(link.pair as usize);
            let bond = pair.map_or_else(
                || setting.materials.bond(first.finish, second.map_or(0, |own| own.finish)),
                |pair| pair.bond,
            );
            let drift = pair.filter(|pair| pair.motion != NONE).map_or(Vec3::ZERO, |pair| {
                let normal = pair.outward(pair.side.normal, setting, setting.dt);
                pair.drift(&space.movers, normal, setting, setting.dt)
                    + pair.wall_acceleration(setting) * (setting.dt / 2.0)
            });
            let (arm, inertia) = rolling(bond.rolling_resistance, first, second).unwrap_or_default();
            let load = (arm > 0.0).then(|| space.index.find(self.keys[4 * index + lane])).flatten();
            let scale = self.batches[index].touch.mass.lanes()[lane].to_f64() * pace.step;
            let roll = load.map_or(Vec3::ZERO, |found| loads[found].roll.cast() * scale);
            let numbers = [drift.x, drift.y, drift.z, roll.x, roll.y, roll.z, arm, inertia];
            lanes.iter_mut().zip(numbers).for_each(|(row, own)| row[lane] = R::of(own));
        }
        let [dx, dy, dz, x, y, z, arm, inertia] = lanes.map(Quad::from_lanes);
        Extra { drift: Vec3::new(dx, dy, dz), roll: Vec3::new(x, y, z), arm, inertia, ..Extra::default() }
    }

    /// One sweep.
    #[inline(never)]
    pub fn press(&mut self, bodies: &mut [Body<R>]) {
        for run in &self.runs {
            let extras = self.extras.get(run.clone()).unwrap_or_default();
            Batch::press(&mut self.batches[run.clone()], extras, bodies, &mut self.room);
        }
        for (batch, extra) in self.batches.iter_mut().zip(&mut self.extras) {
            extra.work = extra.work + batch.touch.impulse().dot(extra.drift);
            if extra.arm.lanes() != [R::ZERO; 4] {
                batch.brake(extra, bodies);
            }
        }
    }

    #[inline(never)]
    pub fn part(&mut self, bodies: &mut [Body<R>]) {
        for (batch, fit) in self.batches.iter_mut().zip(&self.fits) {
            batch.part(fit, bodies);
        }
    }

    /// Notes what its contacts carry, the energy that they moved, and which bodies they had any effect on.
    #[inline(never)]
    pub fn unpack(&mut self, bodies: &mut [Body<R>], step: f64) {
        let (step, tiny, none) = (R::Quad::constant(step), R::Quad::constant(1e-30), Extra::default());
        self.loads.clear();
        self.work = ContactWork::default();
        for (index, (Batch { rows, touch }, keys)) in self.batches.iter().zip(self.keys.as_chunks::<4>().0).enumerate()
        {
            let (extra, scale) =
                (self.extras.get(index).unwrap_or(&none), R::Quad::constant(1.0) / (touch.mass * step));
            let heats = (touch.heat / touch.slip_mass + extra.heat / extra.inertia.larger(tiny)).lanes();
            let (pushes, reciprocals) = (
                (touch.push * scale).lanes(),
                (R::Quad::constant(1.0) / self.fits[index].clearance.larger(tiny)).lanes(),
            );
            let (normals, grips, rolls) =
                (in_rows::<R>(touch.normal), in_rows::<R>(touch.grip * scale), in_rows::<R>(extra.roll * scale));
            let (effects, works, single) =
                (touch.effect.lanes(), extra.work.lanes(), |number: R| number.to_f64() as f32);
            for lane in 0..4 {
                bodies[rows[0][lane] as usize].is_touched |= effects[lane] > R::ZERO;
                bodies[rows[1][lane] as usize].is_touched |= effects[lane] > R::ZERO;
                self.work.friction += heats[lane].to_f64();
                self.work.supplied += works[lane].to_f64();
                if pushes[lane] > R::ZERO {
                    self.loads.push(CachedContact {
                        key: keys[lane],
                        normal: unrow::<R>(normals[lane]).cast(),
                        push: single(pushes[lane]),
                        grip: unrow::<R>(grips[lane]).cast(),
                        roll: unrow::<R>(rolls[lane]).cast(),
                        opening: single(pushes[lane]) / 2.0,
                        mean: self.means[4 * index + lane],
                        strain: (0.4 * self.means[4 * index + lane] + 0.6 * single(pushes[lane]))
                            * single(reciprocals[lane]),
                    });
                }
            }
        }
    }
}
