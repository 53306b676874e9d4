//! Finds the pairs that may touch during a step, and finds more when an impact sends a mover out of its reach.

use super::mover::NONE;
use super::neighbours::key;
use super::pair::{Other, Pair};
use super::{ContactStep, SolverBody, TooManyPairs, Workspace};
use crate::base::limits;
use crate::collision::geometry::{Ball, Surface, Triangle};

/// Reach to spare, so that most impacts leave a mover within what was searched.
const SPARE: f64 = 1.25;
/// A sphere reaches this fraction of its radius further still.
pub(super) const MARGIN: f64 = 0.02;
/// A sphere that is deep inside this many others gets no more pairs until it is out, which bounds the memory that they take.
const BURIED: u8 = 12;
/// Spheres are calm while they go less than this fraction of their radii in a step.
const CALM: f64 = 0.05;
/// Overlapping spheres are pushed apart by at most this fraction of their radii in a step.
pub(super) const PUSH: f64 = 0.05;

impl Workspace {
    pub(super) fn find_pairs(&mut self, setting: &ContactStep) -> Result<(), TooManyPairs> {
        let Self { movers, pairs, dead, calm, balls, .. } = self;
        self.work = Default::default();
        self.widened.clear();
        pairs.clear();
        dead.clear();
        calm.clear();
        balls.clear();
        // A sphere at rest may be struck by a typical one, and then goes about as far.
        let (mut count, mut travel, mut size) = (0.0, 0.0, 0.0);
        for mover in movers.iter().filter(|mover| mover.radius > 0.0) {
            (count, travel, size) = (count + 1.0, travel + mover.reach, size + mover.radius);
        }
        let typical = if count > 0.0 { travel / count } else { 0.0 };

        // Movers are large, so each is visited once here, and the search works from compact lists.
        for id in 0..movers.len() as u32 {
            let mover = &mut movers[id as usize];
            let is_free = mover.inverse_mass > 0.0;
            calm.push((mover.reach < mover.radius).then_some(mover.finish));
            if is_free {
                mover.reach = SPARE * mover.reach + typical + MARGIN * mover.radius;
                if setting.scenery.has_thin_walls {
                    choose_side(mover, setting);
                }
            }
            let ball = mover.ball();
            balls.push(ball);
            if is_free {
                setting.touching(ball, |wall| add(pairs, movers, id, Other::Wall(wall), setting, setting.dt));
            }
        }
        self.has_spheres = count > 0.0;
        let are_all = count == movers.len() as f64;
        if self.has_spheres { self.pair_movers(setting, are_all, travel < CALM * size) } else { Ok(()) }
    }

    /// Pairs spheres with each other, and then with any points. `are_all` says that there are no points.
    fn pair_movers(&mut self, setting: &ContactStep, are_all: bool, is_calm: bool) -> Result<(), TooManyPairs> {
        let Self { movers, pairs, dead, calm, spheres, points, balls, burials, near, .. } = self;
        let materials = setting.materials;
        let is_sphere = |id: usize| are_all || movers[id].radius > 0.0;
        near.clear();
        burials.clear();
        burials.resize(movers.len(), 0);
        spheres.pairs(balls, &is_sphere, is_calm, |ids @ [a, b]| {
            let (first, second) = (a as usize, b as usize);
            if burials[first] >= BURIED || burials[second] >= BURIED {
                return;
            }
            let apart = (balls[first].centre - balls[second].centre).length_squared();
            let is_deep = |clearance: f64| apart < 0.6 * clearance * clearance;
            if is_deep(balls[first].radius + balls[second].radius)
                && is_deep(movers[first].radius + movers[second].radius)
            {
                // Small ones within a large one do not bury it.
                burials[first] += u8::from(2.0 * movers[second].radius > movers[first].radius);
                burials[second] += u8::from(2.0 * movers[first].radius > movers[second].radius);
            }
            let finishes = calm[a as usize].zip(calm[b as usize]).filter(|_| materials.impact_damping == 0.0);
            let is_dead = finishes.is_some_and(|(a, b)| materials.bond(a, b).restitution == 0.0);
            (if is_dead { &mut *dead } else { &mut *near }).push(ids);
        })?;
        let others = (0..).zip(balls.iter().copied()).take(if are_all { 0 } else { usize::MAX });
        let others = others.filter(|&(id, _)| !is_sphere(id as usize));
        points.fill(others.clone());
        for (point, ball) in others {
            let first = near.len();
            spheres.around(ball, |sphere| {
                near.extend(
                    (near.len() < limits::NEAR_PAIRS && balls[sphere as usize].touches(&ball))
                        .then_some([point, sphere]),
                );
            });
            near[first..].sort_unstable_by_key(|&pair| key(pair));
        }
        let has_room = pairs.len() + near.len() + dead.len() < limits::NEAR_PAIRS;
        for &[a, b] in near.iter().filter(|_| has_room) {
            add(pairs, movers, a, Other::SolverBody(b), setting, setting.dt);
        }
        if has_room { Ok(()) } else { Err(TooManyPairs) }
    }

    /// Makes sure that a mover is paired with all that it can touch in the time that is `left`. One that a crowd has
    /// only jostled is left to meet other spheres in the next step, but one that is `struck` needs a pair with each.
    pub(super) fn keep_in_reach(
        &mut self,
        id: usize,
        is_struck: bool,
        setting: &ContactStep,
        left: f64,
    ) -> Result<(), TooManyPairs> {
        let Self { movers, pairs, spheres, points, widened, near, .. } = self;
        let mover = &mut movers[id];
        let travel = mover.travel(left, setting.dt);
        let lacks_pairs = mover.is_crowded && is_struck && !std::mem::replace(&mut mover.was_struck, true);
        if travel <= mover.reach && !lacks_pairs {
            return Ok(());
        }
        if travel > mover.reach {
            mover.reach = 2.0 * travel;
        }
        let (ball, solid, meets_movers) = (mover.ball(), mover.radius > 0.0, is_struck || !mover.is_crowded);
        near.clear();
        if self.has_spheres && meets_movers {
            let mut note = |second: u32| {
                let other = &movers[second as usize];
                if second as usize != id && (solid || other.radius > 0.0) && other.ball().touches(&ball) {
                    near.push([0, second]);
                }
            };
            spheres.around(ball, &mut note);
            if solid {
                points.touching(ball, &mut note);
            }
            widened.iter().copied().for_each(note);
            near.sort_unstable_by_key(|&pair| key(pair));
        }
        if self.has_spheres && movers[id].reach == 2.0 * travel {
            widened.push(id as u32);
        }
        let mut pair_with = |other: Other| {
            let is_it = |pair: &Pair| pair.other == other || Other::SolverBody(pair.mover) == other;
            if !pairs_of(id, movers, pairs).any(|known| is_it(&pairs[known])) {
                add(pairs, movers, id as u32, other, setting, left);
            }
        };
        setting.touching(ball, |wall| pair_with(Other::Wall(wall)));
        near.iter().for_each(|&[_, second]| pair_with(Other::SolverBody(second)));
        if pairs.len() >= limits::NEAR_PAIRS { Err(TooManyPairs) } else { Ok(()) }
    }
}

/// A mover that starts exactly in a wall with no thickness is put on the side that it is leaving by, or else on the
/// side that can hold it up.
fn choose_side(mover: &mut SolverBody, setting: &ContactStep) {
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

fn pairs_of(id: usize, movers: &[SolverBody], pairs: &[Pair]) -> impl Iterator<Item = usize> {
    let index = |link: u32| (link != NONE).then_some(link as usize);
    std::iter::successors(index(movers[id].first_pair), move |&pair| index(next_pair(id, &pairs[pair])))
}

/// Adds a pair to the lists of its movers, if there is room for it.
#[inline]
pub(super) fn add(
    pairs: &mut Vec<Pair>,
    movers: &mut [SolverBody],
    id: u32,
    other: Other,
    setting: &ContactStep,
    left: f64,
) {
    let (id, other) = match other {
        Other::SolverBody(second) => (id.min(second), Other::SolverBody(id.max(second))),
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
