//! A Verlet neighbour list (Verlet, 1967): the broad phase between spheres.
//!
//! A pile moves so little that one search of the grid, with every ball enlarged by a margin, serves many steps. A ball
//! that has left its enlarged ball has **escaped**, and is searched for separately until the list is rebuilt. The pairs
//! that are reported, and their order, do not depend on the age of the list.

use super::grid::Grid;
use crate::base::limits;
use crate::base::threads;
use crate::collision::shapes::Ball;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The tuning of the neighbour list. None of it changes which pairs are reported.
struct NeighbourListSettings {
    /// The margin by which each ball is enlarged, as a fraction of its radius. A wider margin makes the list last longer,
    /// but puts more candidates in it.
    margin: f64,
    /// The number of balls in one job of a rebuild. The jobs can run on separate threads.
    balls_per_job: usize,
    /// The most jobs that a rebuild is divided into.
    max_jobs: usize,
    /// The number of pairs that a job finds between updates of the count that all jobs share, which keeps those rare.
    pairs_per_count: usize,
}

const SETTINGS: NeighbourListSettings =
    NeighbourListSettings { margin: 0.12, balls_per_job: 512, max_jobs: 16, pairs_per_count: 4096 };

/// The error that more than [`limits::NEAR_PAIRS`] pairs may touch within one step.
pub struct TooManyPairs;

/// The pairs of spheres that are near each other, kept from step to step.
#[derive(Default)]
pub struct NeighbourList {
    /// Each body's enlarged ball at the last rebuild. The radius is zero for a body that was not a sphere.
    enlarged: Vec<Ball>,
    /// The grid of the enlarged balls.
    grid: Grid,
    /// The pairs whose enlarged balls touch, sorted by [`sort_key`].
    candidates: Vec<[u32; 2]>,
    /// Whether each body has left its enlarged ball, or has become or ceased to be a sphere.
    has_escaped: Vec<bool>,
    /// The grid of the present balls of the escaped spheres.
    escaped_grid: Grid,
    /// The touching pairs that include an escaped sphere, sorted by [`sort_key`].
    escaped_pairs: Vec<[u32; 2]>,
    /// The pairs that each job of a rebuild found.
    job_pairs: Vec<Vec<[u32; 2]>>,
    /// Scratch for the counting sort of the candidates.
    bucket_starts: Vec<u32>,
    /// The number of escaped bodies, summed over the steps since the last rebuild.
    escapes: usize,
}

impl NeighbourList {
    /// Visits each pair of spheres whose balls touch, in the order of [`sort_key`]. `are_slow` says that the spheres move
    /// so little in a step that a margin is worth its cost.
    pub fn pairs(
        &mut self,
        balls: &[Ball],
        is_sphere: &dyn Fn(usize) -> bool,
        are_slow: bool,
        mut visit: impl FnMut([u32; 2]),
    ) -> Result<(), TooManyPairs> {
        let has_count_changed = self.enlarged.len() != balls.len();
        self.enlarged.resize(balls.len(), Ball::default());
        self.has_escaped.clear();
        self.has_escaped.extend(balls.iter().zip(&self.enlarged).enumerate().map(|(id, (ball, enlarged))| {
            if is_sphere(id) { !enlarged.contains(ball) } else { enlarged.radius > 0.0 }
        }));
        self.escapes += self.has_escaped.iter().filter(|&&has_escaped| has_escaped).count();
        // An escaped ball costs about one ball's share of a rebuild, and costs that again in every step.
        if self.escapes > balls.len() / 2 || has_count_changed {
            self.rebuild(balls, is_sphere, if are_slow { SETTINGS.margin } else { 0.0 })
                .or_else(|_| self.rebuild(balls, is_sphere, 0.0))?;
        }
        self.pair_escaped(balls, is_sphere)?;

        // Merge the two sorted lists.
        let mut escaped_pairs = self.escaped_pairs.iter().peekable();
        for &pair @ [a, b] in &self.candidates {
            let (a, b) = (a as usize, b as usize);
            if balls[a].touches(&balls[b]) & !self.has_escaped[a] & !self.has_escaped[b] {
                while let Some(&earlier) = escaped_pairs.next_if(|&&other| sort_key(other) < sort_key(pair)) {
                    visit(earlier);
                }
                visit(pair);
            }
        }
        escaped_pairs.for_each(|&pair| visit(pair));
        Ok(())
    }

    /// Finds the candidates afresh, with each ball enlarged by the fraction `margin` of its radius.
    fn rebuild(&mut self, balls: &[Ball], is_sphere: &dyn Fn(usize) -> bool, margin: f64) -> Result<(), TooManyPairs> {
        let Self { enlarged, grid, candidates, job_pairs, escaped_pairs, bucket_starts, .. } = self;
        let radius = |id: usize| if is_sphere(id) { balls[id].radius * (1.0 + margin) } else { 0.0 };
        enlarged.clear();
        enlarged.extend((0..balls.len()).map(|id| Ball { radius: radius(id), ..balls[id] }));
        grid.fill((0..).zip(enlarged.iter().copied()).filter(|(_, ball)| ball.radius > 0.0));
        let jobs = balls.len().div_ceil(SETTINGS.balls_per_job).min(SETTINGS.max_jobs);
        let total = AtomicUsize::new(0);
        job_pairs.resize_with(jobs, Vec::new);
        threads::each(job_pairs, &|job, found| {
            found.clear();
            grid.pairs((job, jobs), |a, b| {
                found.push([a.min(b), a.max(b)]);
                !found.len().is_multiple_of(SETTINGS.pairs_per_count)
                    || total.fetch_add(SETTINGS.pairs_per_count, Ordering::Relaxed) < limits::NEAR_PAIRS
            });
        });
        self.escapes = 0;
        candidates.clear();
        self.has_escaped.fill(false);
        if job_pairs.iter().map(Vec::len).sum::<usize>() >= limits::NEAR_PAIRS {
            enlarged.clear();
            return Err(TooManyPairs);
        }
        job_pairs.iter().for_each(|found| candidates.extend_from_slice(found));
        // The escaped pairs are found afresh after a rebuild, so their list is free to serve as scratch.
        sort_pairs(candidates, escaped_pairs, bucket_starts, balls.len());
        Ok(())
    }

    /// Finds the pairs that the escaped spheres make with each other and with the spheres that have not escaped.
    fn pair_escaped(&mut self, balls: &[Ball], is_sphere: &dyn Fn(usize) -> bool) -> Result<(), TooManyPairs> {
        let Self { grid, escaped_grid, escaped_pairs, has_escaped, .. } = self;
        let escaped =
            (0..).zip(balls.iter().copied()).filter(|&(id, _)| has_escaped[id as usize] && is_sphere(id as usize));
        escaped_grid.fill(escaped.clone());
        escaped_pairs.clear();
        let mut add_pair = |a: u32, b: u32| {
            escaped_pairs.extend((escaped_pairs.len() < limits::NEAR_PAIRS).then_some([a.min(b), a.max(b)]));
            escaped_pairs.len() < limits::NEAR_PAIRS
        };
        escaped_grid.pairs((0, 1), &mut add_pair);
        for (id, ball) in escaped {
            let is_near = |other: usize| has_escaped.get(other) == Some(&false) && balls[other].touches(&ball);
            grid.touching(ball, |other| _ = is_near(other as usize) && add_pair(id, other));
        }
        sort_few_pairs(escaped_pairs);
        if escaped_pairs.len() < limits::NEAR_PAIRS { Ok(()) } else { Err(TooManyPairs) }
    }

    /// Visits each sphere whose ball may touch `ball`. The order depends on the age of the list.
    pub fn query(&self, ball: Ball, mut visit: impl FnMut(u32)) {
        self.grid.touching(ball, |id| _ = (self.has_escaped.get(id as usize) == Some(&false)).then(|| visit(id)));
        self.escaped_grid.touching(ball, visit);
    }
}

/// The key that orders pairs by their first id, and then by their second.
#[inline]
fn sort_key([a, b]: [u32; 2]) -> u64 {
    u64::from(a) << 32 | u64::from(b)
}

/// Sorts pairs by their first id, and then by their second. Sharing this one copy of the algorithm keeps the wasm small.
#[inline(never)]
pub fn sort_few_pairs(pairs: &mut [[u32; 2]]) {
    pairs.sort_unstable_by_key(|&pair| sort_key(pair));
}

/// Sorts pairs of ids below `id_count` by [`sort_key`]. It is a radix sort: a counting sort by the second id, and then
/// one by the first.
fn sort_pairs(pairs: &mut Vec<[u32; 2]>, scratch: &mut Vec<[u32; 2]>, starts: &mut Vec<u32>, id_count: usize) {
    scratch.clone_from(pairs);
    for side in [1, 0] {
        std::mem::swap(pairs, scratch);
        starts.clear();
        starts.resize(id_count + 1, 0);
        scratch.iter().for_each(|pair| starts[pair[side] as usize + 1] += 1);
        (0..id_count).for_each(|id| starts[id + 1] += starts[id]);
        for pair in scratch.iter() {
            let next = &mut starts[pair[side] as usize];
            pairs[*next as usize] = *pair;
            *next += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::math::{Random, Vec3};

    #[test]
    fn an_old_search_gives_what_trying_all_pairs_would() {
        let mut random = Random::new(1, "neighbours");
        let mut neighbours = NeighbourList::default();
        let mut ball =
            |_| Ball { centre: random.in_box(Vec3::ZERO, Vec3::splat(9.0)), radius: random.uniform(0.005, 0.5) };
        let mut balls: Vec<Ball> = (0..700).map(&mut ball).collect();
        for step in 0..60 {
            (0..step % 7).for_each(|offset| balls[9 * step + offset] = ball(0));
            balls.iter_mut().step_by(5).for_each(|ball| ball.centre.x += 0.004);
            balls.truncate(700 - step / 20);
            let mut found = Vec::new();
            let is_sphere = |id: usize| !(id + step / 30).is_multiple_of(11);
            assert!(neighbours.pairs(&balls, &is_sphere, true, |pair| found.push(pair.map(|id| id as usize))).is_ok());
            let all = (0..balls.len()).flat_map(|a| (a + 1..balls.len()).map(move |b| [a, b]));
            let touch = |&[a, b]: &[usize; 2]| is_sphere(a) && is_sphere(b) && balls[a].touches(&balls[b]);
            assert_eq!(found, all.filter(touch).collect::<Vec<_>>(), "step {step}");
        }
    }
}
