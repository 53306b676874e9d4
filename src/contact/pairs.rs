//! Finds the pairs that may touch during a step, and finds more when an impact sends a mover out of its reach.

use super::mover::NONE;
use super::pair::{Other, Pair};
use super::{Crowded, Mover, Setting, Workspace};
use crate::geometry::{Ball, Surface, Triangle};
use crate::limits;

/// Reach to spare, so that most impacts leave a mover within what was searched.
const SPARE: f64 = 1.25;
/// Overlapping spheres are pushed apart by at most this fraction of their radii in a step, which reach allows for.
pub(super) const PUSH: f64 = 0.05;

impl Workspace {
    pub(super) fn find_pairs(&mut self, setting: &Setting) -> Result<(), Crowded> {
        let Self { movers, pairs, spheres, points, .. } = self;
        pairs.clear();
        self.widened.clear();
        // A sphere at rest may be struck by a typical one, and then goes about as far.
        let sphere_travel = || movers.iter().filter(|mover| mover.radius > 0.0).map(|mover| mover.reach);
        let count = sphere_travel().count();
        let typical = if count == 0 { 0.0 } else { sphere_travel().sum::<f64>() / count as f64 };
        for mover in movers.iter_mut().filter(|mover| mover.inverse_mass > 0.0) {
            mover.reach = SPARE * mover.reach + typical + PUSH * mover.radius;
            if !setting.scenery.boxed {
                choose_side(mover, setting);
            }
        }

        let balls = |solid: bool| {
            let all = (0..).zip(movers.iter()).filter(move |(_, mover)| count > 0 && (mover.radius > 0.0) == solid);
            all.map(|(id, mover)| (id, mover.ball()))
        };
        spheres.fill(balls(true));
        points.fill(balls(false));
        spheres.pairs(|a, b| add(pairs, movers, a, Other::Mover(b), setting, setting.dt));
        for id in 0..movers.len() as u32 {
            let Mover { radius, inverse_mass, .. } = movers[id as usize];
            let ball = movers[id as usize].ball();
            let mut pair_with = |other| _ = add(pairs, movers, id, other, setting, setting.dt);
            if radius == 0.0 {
                spheres.touching(ball, |sphere| pair_with(Other::Mover(sphere)));
            }
            if inverse_mass > 0.0 {
                setting.scenery.touching(ball, setting.skin(), |wall| pair_with(Other::Wall(wall)));
            }
            if pairs.len() >= limits::NEAR_PAIRS {
                return Err(Crowded);
            }
        }
        Ok(())
    }

    /// Makes sure that a mover is paired with all that it can touch in the time that is `left`.
    pub(super) fn keep_in_reach(&mut self, id: usize, setting: &Setting, left: f64) -> Result<(), Crowded> {
        let travel = self.movers[id].travel(left, setting.dt);
        if travel <= self.movers[id].reach {
            return Ok(());
        }
        let Self { movers, pairs, spheres, points, widened, .. } = self;
        movers[id].reach = 2.0 * travel;
        let (ball, solid) = (movers[id].ball(), movers[id].radius > 0.0);
        let mut pair_with = |other: Other| {
            if let Other::Mover(second) = other {
                let second_mover = &movers[second as usize];
                if second as usize == id || !(solid || second_mover.radius > 0.0) || !second_mover.ball().touches(&ball)
                {
                    return;
                }
            }
            let is_it = |pair: &Pair| pair.other == other || Other::Mover(pair.mover) == other;
            if !pairs_of(id, movers, pairs).any(|known| is_it(&pairs[known])) {
                add(pairs, movers, id as u32, other, setting, left);
            }
        };
        setting.scenery.touching(ball, setting.skin(), |wall| pair_with(Other::Wall(wall)));
        if !spheres.is_empty() {
            spheres.touching(ball, |second| pair_with(Other::Mover(second)));
            if solid {
                points.touching(ball, |second| pair_with(Other::Mover(second)));
            }
            widened.iter().for_each(|&second| pair_with(Other::Mover(second)));
            widened.push(id as u32);
        }
        if pairs.len() >= limits::NEAR_PAIRS { Err(Crowded) } else { Ok(()) }
    }
}

/// A mover that starts exactly in a wall with no thickness is put on the side that it is leaving by, or else on the
/// side that can hold it up.
fn choose_side(mover: &mut Mover, setting: &Setting) {
    setting.scenery.touching(Ball { centre: mover.start, radius: 0.0 }, setting.skin() / 16.0, |wall| {
        let wall = &setting.scenery.walls[wall as usize];
        let (Surface::Sheet(plane) | Surface::Triangle(Triangle { plane, .. })) = wall.surface else { return };
        let scale = mover.start.taxicab() + wall.scale + mover.reach;
        // Its neighbour in a mesh may already have moved it.
        if plane.height(mover.start).abs() <= setting.skin() * scale / 16.0 {
            let leaving = Some(mover.start_velocity.dot(plane.normal))
                .filter(|speed| speed.abs() > 1e-9 * mover.start_velocity.taxicab());
            let side = leaving.unwrap_or(-mover.free_acceleration.dot(plane.normal));
            let nudge = plane.normal * (setting.skin() * scale).copysign(side);
            (mover.start, mover.position, mover.changed) = (mover.start + nudge, mover.position + nudge, true);
        }
    });
}

/// The pair after this one in a mover's list.
#[inline]
pub(super) fn next_pair(id: usize, pair: &Pair) -> u32 {
    pair.next[usize::from(pair.mover as usize != id)]
}

fn pairs_of(id: usize, movers: &[Mover], pairs: &[Pair]) -> impl Iterator<Item = usize> {
    let index = |link: u32| (link != NONE).then_some(link as usize);
    std::iter::successors(index(movers[id].first_pair), move |&pair| index(next_pair(id, &pairs[pair])))
}

/// Adds a pair to the lists of its movers. Returns whether there is room for more.
#[inline]
fn add(pairs: &mut Vec<Pair>, movers: &mut [Mover], id: u32, other: Other, setting: &Setting, left: f64) -> bool {
    let (id, other) = match other {
        Other::Mover(second) => (id.min(second), Other::Mover(id.max(second))),
        Other::Wall(_) => (id, other),
    };
    let mut pair = Pair::new(id, other, movers, setting, left);
    // Two fixed bodies have no finite mass between them, and nothing to resolve.
    if pair.mass.is_finite() && pairs.len() < limits::NEAR_PAIRS {
        for (link, (member, _)) in pair.members().enumerate() {
            pair.next[link] = std::mem::replace(&mut movers[member].first_pair, pairs.len() as u32);
        }
        pairs.push(pair);
    }
    pairs.len() < limits::NEAR_PAIRS
}
