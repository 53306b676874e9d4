//! The neighbour grid: which balls touch which, in time that grows with their number.
//!
//! Balls are sorted by cell, with a counting sort. Space is wrapped onto a table about as long as the list of balls, so
//! memory does not depend on how far they spread, and the cells along a row in x are one run of memory. Balls of
//! different sizes go to different levels, each with cells as wide as its largest ball.

use super::Ball;
use crate::math::Vec3;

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
    cells_per_metre: f64,
    entries: Vec<Entry>,
    /// Bucket b holds `entries[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    mask: u32,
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
    #[inline]
    fn cell(&self, point: Vec3) -> [i32; 3] {
        // Far points share the outermost cells, which is slower but still right.
        const EDGE: f64 = (1 << 29) as f64;
        let along = |x: f64| ((x * self.cells_per_metre).clamp(-EDGE, EDGE) + EDGE) as i32;
        [along(point.x), along(point.y), along(point.z)]
    }

    /// Being linear, this keeps neighbouring rows a fixed distance apart in the table, which suits the cache.
    #[inline]
    fn bucket(&self, [x, y, z]: [i32; 3]) -> usize {
        // The powers of 1/1.3247… (the plastic number) spread the rows of any block of cells evenly.
        let stride = |fraction: f64| (fraction * f64::from(self.mask)) as u32 | 1;
        let row =
            (y as u32).wrapping_mul(stride(0.754_877_666)).wrapping_add((z as u32).wrapping_mul(stride(0.569_840_291)));
        (row.wrapping_add(x as u32) & self.mask) as usize
    }

    fn sort(&mut self, unsorted: &mut Vec<Entry>) {
        let buckets = (2 * self.entries.len()).next_power_of_two();
        self.mask = buckets as u32 - 1;
        self.cells_per_metre = 0.5 / self.largest.max(f64::MIN_POSITIVE);
        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        unsorted.clone_from(&self.entries);
        for entry in unsorted.iter() {
            let bucket = self.bucket(self.cell(entry.ball.centre));
            self.starts[bucket] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for entry in unsorted.iter().rev() {
            let cell @ [_, y, z] = self.cell(entry.ball.centre);
            let bucket = self.bucket(cell);
            self.starts[bucket] -= 1;
            self.entries[self.starts[bucket] as usize] = Entry { row: [y, z], ..*entry };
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
        let (low, high) = (self.cell(ball.centre - reach), self.cell(ball.centre + reach));
        let span = |axis: usize| (high[axis] - low[axis]).max(0) as usize + 1;
        let (across, up, deep) = (span(0), span(1), span(2));
        if across.saturating_mul(up).saturating_mul(deep) > self.entries.len() {
            return try_all();
        }
        let buckets = self.starts.len() - 1;
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                let mut run = |from: usize, to: usize| {
                    let (from, to) = ((self.starts[from] as usize).max(first), self.starts[to] as usize);
                    for entry in self.entries.get(from..to).unwrap_or_default() {
                        if entry.row == [y, z] && entry.ball.touches(&ball) {
                            visit(entry.id);
                        }
                    }
                };
                let start = self.bucket([low[0], y, z]);
                run(start, (start + across).min(buckets));
                if start + across > buckets {
                    run(0, start + across - buckets);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Random;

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
