//! A hierarchical hash grid: the broad phase that finds which balls touch, in time proportional to their number.
//!
//! Balls of different sizes go to different levels. The [`Cells`] of each level are as wide as its largest ball.

use super::cells::Cells;
use crate::base::math::Vec3;
use crate::collision::shapes::Ball;

/// The number of levels of a grid. Each holds balls half the size of those before, and the last takes all smaller ones.
const LEVELS: usize = 12;

/// One ball in the grid, with the id that queries report.
#[derive(Clone, Copy, Default)]
struct Entry {
    ball: Ball,
    id: u32,
    /// The y and z of the ball's cell, which tell apart the rows of cells that share buckets.
    row: [i32; 2],
}

/// The balls of one range of sizes.
#[derive(Clone, Default)]
struct Level {
    max_radius: f64,
    /// The balls, in the sorted order of `cells`.
    entries: Vec<Entry>,
    cells: Cells,
}

/// A hierarchical hash grid of balls. It keeps its memory from one [`Grid::fill`] to the next.
#[derive(Clone, Default)]
pub struct Grid {
    levels: [Level; LEVELS],
    /// The number of levels in use. All the later levels are empty.
    used: usize,
    /// Scratch for sorting a level.
    unsorted: Vec<Entry>,
}

impl Grid {
    /// Replaces the contents with these balls, each under its id.
    pub fn fill(&mut self, balls: impl Iterator<Item = (u32, Ball)> + Clone) {
        let max_radius = balls.clone().map(|(_, ball)| ball.radius).fold(0.0, f64::max);
        for level in &mut self.levels[..self.used] {
            level.entries.clear();
            level.max_radius = 0.0;
        }
        self.used = 0;
        for (id, ball) in balls {
            let depth = (((max_radius / ball.radius) as u32).max(1).ilog2() as usize).min(LEVELS - 1);
            let level = &mut self.levels[depth];
            level.entries.push(Entry { ball, id, row: [0; 2] });
            level.max_radius = level.max_radius.max(ball.radius);
            self.used = self.used.max(depth + 1);
        }
        for level in self.levels[..self.used].iter_mut().filter(|level| !level.entries.is_empty()) {
            level.sort(&mut self.unsorted);
        }
    }

    /// Visits the id of each ball that touches `ball`.
    pub fn touching(&self, ball: Ball, mut visit: impl FnMut(u32)) {
        for level in &self.levels[..self.used] {
            level.search(ball, 0, &mut visit);
        }
    }

    /// Visits each pair of balls that touch, once, until `visit` returns false. The work is divided into `jobs` equal
    /// shares, and this call does share number `job`.
    pub fn pairs(&self, (job, jobs): (usize, usize), mut visit: impl FnMut(u32, u32) -> bool) {
        let mut keep_going = true;
        for (depth, level) in self.levels[..self.used].iter().enumerate() {
            let [first, last] = [job, job + 1].map(|job| job * level.entries.len() / jobs);
            for (index, entry) in (first..).zip(&level.entries[first..last]) {
                let mut found = |other| keep_going &= visit(entry.id, other);
                level.search(entry.ball, index + 1, &mut found);
                for coarser in &self.levels[..depth] {
                    coarser.search(entry.ball, 0, &mut found);
                }
                if !keep_going {
                    return;
                }
            }
        }
    }
}

impl Level {
    /// Sorts the level's entries by cell, in cells as wide as the diameter of its largest ball.
    fn sort(&mut self, unsorted: &mut Vec<Entry>) {
        let Self { max_radius, entries, cells } = self;
        cells.sort(
            0.5 / max_radius.max(f64::MIN_POSITIVE),
            2 * entries.len(),
            entries.iter().map(|entry| entry.ball.centre),
        );
        unsorted.clone_from(entries);
        for (entry, &index) in entries.iter_mut().zip(&cells.order) {
            let [_, y, z] = cells.cells[index as usize];
            *entry = Entry { row: [y, z], ..unsorted[index as usize] };
        }
    }

    /// Visits the id of each entry, from index `first` on, that touches `ball`.
    fn search(&self, ball: Ball, first: usize, visit: &mut impl FnMut(u32)) {
        // For a few balls, or a search that covers more cells than there are balls, trying them all is quicker.
        const FEW: usize = 16;
        let mut try_all = || self.entries[first..].iter().filter(|e| e.ball.touches(&ball)).for_each(|e| visit(e.id));
        if self.entries.len() <= FEW {
            return try_all();
        }
        let reach = Vec3::splat(ball.radius + self.max_radius);
        let (low, high) = (self.cells.cell(ball.centre - reach), self.cells.cell(ball.centre + reach));
        let span = |axis: usize| (high[axis] - low[axis]).max(0) as usize + 1;
        let (span_x, span_y, span_z) = (span(0), span(1), span(2));
        if span_x.saturating_mul(span_y).saturating_mul(span_z) > self.entries.len() {
            return try_all();
        }
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                let mut search = |run: std::ops::Range<usize>| {
                    for entry in self.entries.get(run.start.max(first)..run.end).unwrap_or_default() {
                        if entry.row == [y, z] && entry.ball.touches(&ball) {
                            visit(entry.id);
                        }
                    }
                };
                let [run, wrapped] = self.cells.row([low[0], y, z], span_x);
                search(run);
                if wrapped.end > 0 {
                    search(wrapped);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::math::Random;

    #[test]
    fn grid_finds_the_same_pairs_as_trying_them_all() {
        for seed in 0..40 {
            let mut random = Random::new(seed, "grid");
            let side = random.uniform(1.0, 40.0);
            let log_size_range = random.uniform(0.0, 6.0);
            let mut balls: Vec<Ball> = (0..seed * 15)
                .map(|_| Ball {
                    centre: random.in_box(Vec3::splat(-side), Vec3::new(side, side / 4.0, side)),
                    radius: libm::exp(random.uniform(-log_size_range, 0.5)),
                })
                .collect();
            balls.extend([Ball { centre: Vec3::splat(1e15), radius: 1.0 }; 2]);
            let mut grid = Grid::default();
            grid.fill((0..).zip(balls.iter().copied()));

            let mut found = Vec::new();
            grid.pairs((0, 1), |a, b| {
                found.push((a.min(b) as usize, a.max(b) as usize));
                true
            });
            found.sort_unstable();
            let all = (0..balls.len()).flat_map(|a| (a + 1..balls.len()).map(move |b| (a, b)));
            assert_eq!(found, all.filter(|&(a, b)| balls[a].touches(&balls[b])).collect::<Vec<_>>());

            let probe = Ball { centre: Vec3::ZERO, radius: random.uniform(0.0, side) };
            let mut count = 0;
            grid.touching(probe, |_| count += 1);
            assert_eq!(count, balls.iter().filter(|ball| ball.touches(&probe)).count());
        }
    }
}
