//! Finds the pairs that rest, and the clusters that they make. A large cluster is a crowd.

use super::crowd::Link;
use super::mover::NONE;
use super::pair::{Other, Pair};
use super::{ContactStep, SolverBody, Workspace, load, pairs};

/// From this many bodies on, sweeps no longer solve a cluster in the time of a step.
const CROWD: u32 = 32;
/// Smaller clusters, from this size on, count as crowds where there are two crowds' worth of bodies in them all.
const HUDDLE: u32 = 4;

/// Disjoint sets, each a tree whose root knows its size.
#[derive(Default)]
pub struct Clusters {
    parents: Vec<u32>,
    sizes: Vec<u32>,
    /// The size of the smallest that is a crowd.
    least: u32,
}

impl Clusters {
    /// A fixed body is a wall to those on it, and joins nothing. It has no size.
    fn reset(&mut self, movers: &[SolverBody]) {
        self.parents.clear();
        self.parents.extend(0..movers.len() as u32);
        self.sizes.clear();
        self.sizes.extend(movers.iter().map(|mover| u32::from(mover.inverse_mass > 0.0)));
    }

    #[inline(always)]
    fn root(&mut self, mut id: usize) -> usize {
        while self.parents[id] as usize != id {
            self.parents[id] = self.parents[self.parents[id] as usize];
            id = self.parents[id] as usize;
        }
        id
    }

    #[inline(always)]
    fn unite(&mut self, [a, b]: [u32; 2]) {
        // In a heap, most already hang from one root.
        if self.parents[a as usize] == self.parents[b as usize] {
            return;
        }
        let (a, b) = (self.root(a as usize), self.root(b as usize));
        let (small, large) = if self.sizes[a] < self.sizes[b] { (a, b) } else { (b, a) };
        if a != b && self.sizes[small] > 0 {
            (self.parents[small], self.sizes[large]) = (large as u32, self.sizes[a] + self.sizes[b]);
        }
    }

    /// Tells each its cluster's size, once all are united.
    fn close(&mut self) {
        for id in 0..self.sizes.len() {
            let root = self.root(id);
            self.sizes[id] = self.sizes[root];
        }
        let huddled = self.sizes.iter().filter(|&&size| size >= HUDDLE).count();
        self.least = if huddled >= 2 * CROWD as usize { HUDDLE } else { CROWD };
    }

    #[inline(always)]
    fn is_crowded(&self, id: u32) -> bool {
        self.sizes.get(id as usize).is_some_and(|size| *size >= self.least)
    }
}

#[inline]
fn classify(pair: &mut Pair, movers: &[SolverBody], index: &load::Index, setting: &ContactStep) {
    pair.load = index.find(pair.key(movers)).map_or(NONE, |found| found as u32);
    let normal = pair.outward(pair.side.normal, setting, setting.dt);
    let parting = (pair.relative(movers, |mover| mover.start_velocity)
        - pair.drift(movers, normal, setting, setting.dt))
    .dot(normal);
    let near = pair.fall(movers, setting) + pair.rounding;
    pair.resting =
        pair.start_gap + parting * setting.dt <= near && -parting <= pair.resting_speed(movers, normal, setting);
    let is_pressed = pair.load != NONE && pair.rebound(setting) < 1.0 && pair.start_gap <= near;
    pair.is_jammed = is_pressed || pair.start_gap < -pair.rounding;
}

impl Workspace {
    pub(super) fn find_clusters(&mut self, setting: &ContactStep) {
        let Self { movers, pairs, dead, calm, clusters, index, links, balls, .. } = self;
        links.clear();
        let mut joints = dead.len();
        for pair in pairs.iter_mut() {
            classify(pair, movers, index, setting);
            joints += usize::from((pair.resting || pair.is_jammed) && matches!(pair.other, Other::SolverBody(_)));
        }
        if joints + 1 >= CROWD as usize {
            clusters.reset(movers);
            dead.iter().for_each(|&pair| clusters.unite(pair));
            for pair in pairs.iter().filter(|pair| pair.resting || pair.is_jammed) {
                if let Other::SolverBody(second) = pair.other {
                    clusters.unite([pair.mover, second]);
                    pair.members().for_each(|(id, _)| movers[id].is_jammed |= pair.is_jammed);
                }
            }
            clusters.close();
            // A heap holds itself up, so the reach that allows each to fall on another would be mostly wasted in it.
            let speed = |mover: &SolverBody| mover.start_velocity.length();
            let typical = movers.iter().map(speed).sum::<f64>() / movers.len() as f64;
            for ((mover, ball), id) in movers.iter_mut().zip(balls.iter_mut()).zip(0..) {
                mover.is_crowded = clusters.is_crowded(id);
                let stir = 1.25 * speed(mover) + typical + mover.free_acceleration.taxicab() * setting.dt / 2.0;
                ball.radius = mover.radius * (1.0 + pairs::MARGIN / 4.0) + stir * setting.dt;
            }
            for (pair, number) in pairs.iter_mut().zip(0..) {
                // Within a heap, inelastic impacts would collapse into rest at once. Only what strikes it from outside bounces.
                let cannot_bounce = |id: usize| {
                    let is_inside = pair.rebound(setting) < 1.0 && movers[id].is_jammed;
                    calm[id].is_some() && movers[id].is_crowded && (is_inside || pair.is_dead(setting))
                };
                pair.is_linked = pair.members().any(|(id, _)| movers[id].is_crowded)
                    && (pair.resting || pair.is_jammed || pair.members().all(|(id, _)| cannot_bounce(id)));
                if pair.is_linked {
                    let second = if let Other::SolverBody(second) = pair.other { second } else { NONE };
                    links.push(Link { movers: [pair.mover, second], pair: number });
                    pair.resting = true;
                }
            }
        } else {
            clusters.sizes.clear();
        }
        let known = pairs.len();
        for &ids @ [a, b] in dead.iter() {
            if clusters.is_crowded(a) || clusters.is_crowded(b) {
                if balls[a as usize].touches(&balls[b as usize]) {
                    links.push(Link { movers: ids, pair: NONE });
                }
            } else {
                pairs::add(pairs, movers, a, Other::SolverBody(b), setting, setting.dt);
            }
        }
        pairs[known..].iter_mut().for_each(|pair| classify(pair, movers, index, setting));
    }
}
