//! Which spheres are near each other. A pile moves so little that one search, made with room to spare, serves many steps
//! (Verlet, 1967). What is handed out is the same, and in the same order, however old the search is.

use super::TooManyPairs;
use crate::base::limits;
use crate::base::threads;
use crate::collision::geometry::{Ball, Grid};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The room to spare, as a fraction of each ball's radius.
const SPARE: f64 = 0.12;
/// The search is divided into jobs of about this many balls, and into no more than this many.
const JOB: usize = 512;
const JOBS: usize = 16;

#[derive(Default)]
pub struct Neighbours {
    /// What was searched for each mover. One that is no sphere has no radius.
    searched: Vec<Ball>,
    grid: Grid,
    /// The pairs whose searched balls touch, in order.
    candidates: Vec<[u32; 2]>,
    /// The movers that have left those balls, and the pairs that they are in.
    is_astray: Vec<bool>,
    strays: Grid,
    extra: Vec<[u32; 2]>,
    jobs: Vec<Vec<[u32; 2]>>,
    starts: Vec<u32>,
    /// How many strays there have been since the search, counted once in each step.
    age: usize,
}

impl Neighbours {
    /// Visits the pairs of spheres whose balls touch, in order. `is_calm` says that they move little in a step.
    pub fn pairs(
        &mut self,
        balls: &[Ball],
        is_sphere: &dyn Fn(usize) -> bool,
        is_calm: bool,
        mut visit: impl FnMut([u32; 2]),
    ) -> Result<(), TooManyPairs> {
        let has_other_count = self.searched.len() != balls.len();
        self.searched.resize(balls.len(), Ball::default());
        self.is_astray.clear();
        self.is_astray.extend(
            balls.iter().zip(&self.searched).enumerate().map(|(id, (ball, searched))| {
                if is_sphere(id) { !searched.holds(ball) } else { searched.radius > 0.0 }
            }),
        );
        let strays = self.is_astray.iter().filter(|&&is_astray| is_astray).count();
        self.age += strays;
        // A stray costs about what one ball's share of a search does, and costs it again in every step.
        if self.age > balls.len() / 2 || has_other_count {
            self.search(balls, is_sphere, if is_calm { SPARE } else { 0.0 })
                .or_else(|_| self.search(balls, is_sphere, 0.0))?;
        }
        self.pair_strays(balls, is_sphere)?;

        let mut extra = self.extra.iter().peekable();
        for &pair @ [a, b] in &self.candidates {
            let (a, b) = (a as usize, b as usize);
            if balls[a].touches(&balls[b]) & !self.is_astray[a] & !self.is_astray[b] {
                while let Some(&earlier) = extra.next_if(|&&other| key(other) < key(pair)) {
                    visit(earlier);
                }
                visit(pair);
            }
        }
        extra.for_each(|&pair| visit(pair));
        Ok(())
    }

    fn search(&mut self, balls: &[Ball], is_sphere: &dyn Fn(usize) -> bool, spare: f64) -> Result<(), TooManyPairs> {
        let Self { searched, grid, candidates, jobs, extra, starts, .. } = self;
        let radius = |id: usize| if is_sphere(id) { balls[id].radius * (1.0 + spare) } else { 0.0 };
        searched.clear();
        searched.extend((0..balls.len()).map(|id| Ball { radius: radius(id), ..balls[id] }));
        grid.fill((0..).zip(searched.iter().copied()).filter(|(_, ball)| ball.radius > 0.0));
        let count = balls.len().div_ceil(JOB).min(JOBS);
        let total = AtomicUsize::new(0);
        jobs.resize_with(count, Vec::new);
        threads::each(jobs, &|job, found| {
            const LOT: usize = 4096;
            found.clear();
            grid.pairs((job, count), |a, b| {
                found.push([a.min(b), a.max(b)]);
                !found.len().is_multiple_of(LOT) || total.fetch_add(LOT, Ordering::Relaxed) < limits::NEAR_PAIRS
            });
        });
        self.age = 0;
        candidates.clear();
        self.is_astray.fill(false);
        if jobs.iter().map(Vec::len).sum::<usize>() >= limits::NEAR_PAIRS {
            searched.clear();
            return Err(TooManyPairs);
        }
        jobs.iter().for_each(|found| candidates.extend_from_slice(found));
        sort(candidates, extra, starts, balls.len());
        Ok(())
    }

    fn pair_strays(&mut self, balls: &[Ball], is_sphere: &dyn Fn(usize) -> bool) -> Result<(), TooManyPairs> {
        let Self { grid, strays, extra, is_astray, .. } = self;
        let listed =
            (0..).zip(balls.iter().copied()).filter(|&(id, _)| is_astray[id as usize] && is_sphere(id as usize));
        strays.fill(listed.clone());
        extra.clear();
        let mut note = |a: u32, b: u32| {
            extra.extend((extra.len() < limits::NEAR_PAIRS).then_some([a.min(b), a.max(b)]));
            extra.len() < limits::NEAR_PAIRS
        };
        strays.pairs((0, 1), &mut note);
        for (id, ball) in listed {
            let is_near = |other: usize| is_astray.get(other) == Some(&false) && balls[other].touches(&ball);
            grid.touching(ball, |other| _ = is_near(other as usize) && note(id, other));
        }
        extra.sort_unstable_by_key(|&pair| key(pair));
        if extra.len() < limits::NEAR_PAIRS { Ok(()) } else { Err(TooManyPairs) }
    }

    /// Visits each sphere whose ball may touch this one, in no order that can be relied on.
    pub fn around(&self, ball: Ball, mut visit: impl FnMut(u32)) {
        self.grid.touching(ball, |id| _ = (self.is_astray.get(id as usize) == Some(&false)).then(|| visit(id)));
        self.strays.touching(ball, visit);
    }
}

#[inline]
pub fn key([a, b]: [u32; 2]) -> u64 {
    u64::from(a) << 32 | u64::from(b)
}

/// A counting sort by the second id, and then by the first.
fn sort(pairs: &mut Vec<[u32; 2]>, spare: &mut Vec<[u32; 2]>, starts: &mut Vec<u32>, ids: usize) {
    spare.clone_from(pairs);
    for side in [1, 0] {
        std::mem::swap(pairs, spare);
        starts.clear();
        starts.resize(ids + 1, 0);
        spare.iter().for_each(|pair| starts[pair[side] as usize + 1] += 1);
        (0..ids).for_each(|id| starts[id + 1] += starts[id]);
        for pair in spare.iter() {
            let next = &mut starts[pair[side] as usize];
            (pairs[*next as usize], *next) = (*pair, *next + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::math::{Random, Vec3};

    #[test]
    fn an_old_search_gives_what_trying_all_pairs_would() {
        let (random, mut neighbours) = (&mut Random::new(1, "neighbours"), Neighbours::default());
        let mut ball =
            |_| Ball { centre: random.in_box(Vec3::ZERO, Vec3::splat(9.0)), radius: random.uniform(0.005, 0.5) };
        let mut balls: Vec<Ball> = (0..700).map(&mut ball).collect();
        for step in 0..60 {
            (0..step % 7).for_each(|turn| balls[9 * step + turn] = ball(0));
            balls.iter_mut().step_by(5).for_each(|ball| ball.centre.x += 0.004);
            balls.truncate(700 - step / 20);
            let (mut found, is_sphere) = (Vec::new(), |id: usize| !(id + step / 30).is_multiple_of(11));
            assert!(neighbours.pairs(&balls, &is_sphere, true, |pair| found.push(pair.map(|id| id as usize))).is_ok());
            let all = (0..balls.len()).flat_map(|a| (a + 1..balls.len()).map(move |b| [a, b]));
            let touch = |&[a, b]: &[usize; 2]| is_sphere(a) && is_sphere(b) && balls[a].touches(&balls[b]);
            assert_eq!(found, all.filter(touch).collect::<Vec<_>>(), "step {step}");
        }
    }
}
