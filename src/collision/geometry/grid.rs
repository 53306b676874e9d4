//! The neighbour grid: which balls touch which, in time that grows with their number.
//!
//! Balls of different sizes go to different levels, each with [`Cells`] as wide as its largest ball.

use super::{Ball, Cells};
use crate::base::math::Vec3;

/// Each level holds balls half the size of the one before. The last takes all that are smaller still.
const LEVELS: usize = 12;

#[derive(Clone, Copy, Default)]
struct Entry {
    ball: Ball,
    id: u32,
    /// The cell's y and z. Rows share parts of the table, and this tells them apart.
    row: [i32; 2],
}

#[derive(Clone, Default)]
struct Level {
    largest: f64,
    entries: Vec<Entry>,
    cells: Cells,
}

/// Keeps its memory from one [`Grid::fill`] to the next.
#[derive(Clone, Default)]
pub struct Grid {
    levels: [Level; LEVELS],
    used: usize,
    unsorted: Vec<Entry>,
}

impl Grid {
    /// Replaces the contents with these balls, each under its id.
    pub fn fill(&mut self, balls: impl Iterator<Item = (u32, Ball)> + Clone) {
        let largest = balls.clone().map(|(_, ball)| ball.radius).fold(0.0, f64::max);
        for level in &mut self.levels[..self.used] {
            level.entries.clear();
            level.largest = 0.0;
        }
        self.used = 0;
        for (id, ball) in balls {
            let depth = (((largest / ball.radius) as u32).max(1).ilog2() as usize).min(LEVELS - 1);
            let level = &mut self.levels[depth];
            level.entries.push(Entry { ball, id, row: [0; 2] });
            level.largest = level.largest.max(ball.radius);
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

    /// Visits each pair of balls that touch, once, until `visit` returns false. A job is one share of that, out of so many.
    pub fn pairs(&self, (job, jobs): (usize, usize), mut visit: impl FnMut(u32, u32) -> bool) {
        let mut wanted = true;
        for (depth, level) in self.levels[..self.used].iter().enumerate() {
            let [first, last] = [job, job + 1].map(|job| job * level.entries.len() / jobs);
            for (index, entry) in (first..).zip(&level.entries[first..last]) {
                let mut found = |other| wanted &= visit(entry.id, other);
                level.search(entry.ball, index + 1, &mut found);
                for coarser in &self.levels[..depth] {
                    coarser.search(entry.ball, 0, &mut found);
                }
                if !wanted {
                    return;
                }
            }
        }
    }
}

impl Level {
    fn sort(&mut self, unsorted: &mut Vec<Entry>) {
        let Self { largest, entries, cells } = self;
        cells.sort(
            0.5 / largest.max(f64::MIN_POSITIVE),
            2 * entries.len(),
            entries.iter().map(|entry| entry.ball.centre),
        );
        unsorted.clone_from(entries);
        for (entry, &number) in entries.iter_mut().zip(&cells.order) {
            let [_, y, z] = cells.cells[number as usize];
            *entry = Entry { row: [y, z], ..unsorted[number as usize] };
        }
    }

    /// Visits the entries from `first` on that touch `ball`.
    fn search(&self, ball: Ball, first: usize, visit: &mut impl FnMut(u32)) {
        // For a few balls, or a search that covers more cells than there are balls, trying them all is quicker.
        const FEW: usize = 16;
        let mut try_all = || self.entries[first..].iter().filter(|e| e.ball.touches(&ball)).for_each(|e| visit(e.id));
        if self.entries.len() <= FEW {
            return try_all();
        }
        let reach = Vec3::splat(ball.radius + self.largest);
        let (low, high) = (self.cells.cell(ball.centre - reach), self.cells.cell(ball.centre + reach));
        let span = |axis: usize| (high[axis] - low[axis]).max(0) as usize + 1;
        let (across, up, deep) = (span(0), span(1), span(2));
        if across.saturating_mul(up).saturating_mul(deep) > self.entries.len() {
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
                let [run, wrapped] = self.cells.row([low[0], y, z], across);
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
            let (side, sizes) = (random.uniform(1.0, 40.0), random.uniform(0.0, 6.0));
            let mut balls: Vec<Ball> = (0..seed * 15)
                .map(|_| Ball {
                    centre: random.in_box(Vec3::splat(-side), Vec3::new(side, side / 4.0, side)),
                    radius: libm::exp(random.uniform(-sizes, 0.5)),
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
