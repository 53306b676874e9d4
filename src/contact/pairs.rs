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
        let Self { movers, pairs, spheres, points, balls, found, .. } = self;
        pairs.clear();
        self.widened.clear();
        balls.iter_mut().for_each(Vec::clear);
        // A sphere at rest may be struck by a typical one, and then goes about as far.
        let sphere_travel = movers.iter().filter(|mover| mover.radius > 0.0).map(|mover| mover.reach);
        let (count, total) = sphere_travel.fold((0.0, 0.0), |(count, total), travel| (count + 1.0, total + travel));
        let typical = if count > 0.0 { total / count } else { 0.0 };

        // Movers are large, so each is visited once here, and the grids work from a compact list.
        for id in 0..movers.len() as u32 {
            let mover = &mut movers[id as usize];
            let is_free = mover.inverse_mass > 0.0;
            if is_free {
                mover.reach = SPARE * mover.reach + typical + PUSH * mover.radius;
                if !setting.scenery.boxed {
                    choose_side(mover, setting);
                }
            }
            let ball = mover.ball();
            if count > 0.0 {
                balls[usize::from(mover.radius == 0.0)].push((id, ball));
            }
            if is_free {
                setting.scenery.touching(ball, setting.skin(), |wall| {
                    add(pairs, movers, id, Other::Wall(wall), setting, setting.dt)
                });
            }
        }
        spheres.fill(balls[0].iter().copied());
        points.fill(balls[1].iter().copied());

        found.clear();
        let mut note = |a: u32, b: u32| {
            let has_room = found.len() < limits::NEAR_PAIRS;
            found.extend(has_room.then_some(u64::from(a.min(b)) << 32 | u64::from(a.max(b))));
            has_room
        };
        spheres.pairs(&mut note);
        for &(point, ball) in &balls[1] {
            spheres.touching(ball, |sphere| _ = note(point, sphere));
        }
        if pairs.len() + found.len() >= limits::NEAR_PAIRS {
            return Err(Crowded);
        }
        // In the movers' order, every later pass over the pairs walks through memory and does not jump about in it.
        found.sort_unstable();
        found
            .iter()
            .for_each(|&ids| add(pairs, movers, (ids >> 32) as u32, Other::Mover(ids as u32), setting, setting.dt));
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

/// Adds a pair to the lists of its movers, if there is room for it.
#[inline]
fn add(pairs: &mut Vec<Pair>, movers: &mut [Mover], id: u32, other: Other, setting: &Setting, left: f64) {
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
}
