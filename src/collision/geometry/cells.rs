//! Points sorted by the cell that they are in, with a counting sort.
//!
//! Space is wrapped onto a table, so memory does not depend on how far the points spread, and the cells along a row in x
//! are one run of the order. A run may also hold points of cells that are far away.

use crate::base::math::Vec3;
use std::ops::Range;

pub type Cell = [i32; 3];

#[derive(Clone, Default)]
pub struct Cells {
    per_metre: f64,
    mask: u32,
    strides: [u32; 2],
    /// The cell of each point, as they were given.
    pub cells: Vec<Cell>,
    /// Their numbers, by cell. Those of one cell keep their order.
    pub order: Vec<u32>,
    /// Bucket b holds `order[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
}

impl Cells {
    /// With this many buckets or more, no two cells of a block that is three each way share one.
    pub const DISTINCT: usize = 256;

    /// Replaces the contents. The table gets at least `buckets` places.
    pub fn sort(&mut self, per_metre: f64, buckets: usize, places: impl Iterator<Item = Vec3>) {
        let (buckets, mut cells) = (buckets.next_power_of_two(), std::mem::take(&mut self.cells));
        (self.per_metre, self.mask, self.strides) = (per_metre, buckets as u32 - 1, Self::strides(buckets));
        cells.clear();
        for place in places {
            cells.push(self.cell(place));
        }
        self.cells = cells;
        self.count(buckets);
    }

    /// How many buckets apart the next cell is, along y and along z. The powers of 1/1.3247… (the plastic number) spread the
    /// rows of any block of cells evenly.
    pub fn strides(buckets: usize) -> [u32; 2] {
        [0.754_877_666, 0.569_840_291].map(|fraction| (fraction * (buckets - 1) as f64) as u32 | 1)
    }

    fn count(&mut self, buckets: usize) {
        self.starts.clear();
        self.starts.resize(buckets + 1, 0);
        for &cell in &self.cells {
            let bucket = self.bucket(cell);
            self.starts[bucket] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.order.clear();
        self.order.reserve(self.cells.capacity());
        self.order.resize(self.cells.len(), 0);
        for (number, &cell) in self.cells.iter().enumerate().rev() {
            let bucket = self.bucket(cell);
            self.starts[bucket] -= 1;
            self.order[self.starts[bucket] as usize] = number as u32;
        }
    }

    #[inline(always)]
    pub fn cell(&self, point: Vec3) -> Cell {
        // Far points share the outermost cells, which is slower but still right.
        const EDGE: f64 = (1 << 29) as f64;
        #[inline(always)]
        fn along(cells: f64) -> i32 {
            ((cells + EDGE) as u32).min(1 << 30) as i32
        }
        [along(point.x * self.per_metre), along(point.y * self.per_metre), along(point.z * self.per_metre)]
    }

    /// Being linear, this keeps neighbouring rows a fixed distance apart in the table, which suits the cache.
    #[inline(always)]
    fn bucket(&self, [x, y, z]: Cell) -> usize {
        let row = (y as u32).wrapping_mul(self.strides[0]).wrapping_add((z as u32).wrapping_mul(self.strides[1]));
        (row.wrapping_add(x as u32) & self.mask) as usize
    }

    /// The places in the order of so many cells along x. The second run is for where they go round the end of the table.
    #[inline(always)]
    pub fn row(&self, first: Cell, across: usize) -> [Range<usize>; 2] {
        let (start, buckets) = (self.bucket(first), self.starts.len() - 1);
        let end = (start + across).min(buckets);
        [self.starts[start] as usize..self.starts[end] as usize, 0..self.starts[start + across - end] as usize]
    }

    /// The run of the order, from a place in it, whose points are in one cell.
    #[inline]
    pub fn run_at(&self, start: usize) -> (Cell, Range<usize>) {
        let (cell, mut end) = (self.cells[self.order[start] as usize], start + 1);
        while let Some(&next) = self.order.get(end)
            && let [x, y, z] = self.cells[next as usize]
            && (x == cell[0]) & (y == cell[1]) & (z == cell[2])
        {
            end += 1;
        }
        (cell, start..end)
    }

    /// All such runs. A cell may have several.
    pub fn runs(&self) -> impl Iterator<Item = (Cell, Range<usize>)> {
        let at = |start: usize| (start < self.order.len()).then(|| self.run_at(start));
        std::iter::successors(at(0), move |(_, run)| at(run.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_cells_never_share_a_bucket() {
        for buckets in (0..14).map(|doublings| Cells::DISTINCT << doublings) {
            let mut cells = Cells::default();
            cells.sort(1.0, buckets, std::iter::empty());
            let mut taken: Vec<_> = (0..27).map(|cell| cells.bucket([cell % 3, cell / 3 % 3, cell / 9])).collect();
            taken.sort_unstable();
            taken.dedup();
            assert_eq!(taken.len(), 27, "{buckets}");
        }
    }
}
