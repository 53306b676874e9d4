//! A spatial hash: points sorted by the grid cell that they are in, with a counting sort.
//!
//! Cells are hashed onto a table of buckets, so memory does not depend on how far the points spread. The hash is linear,
//! so the cells of a row along x are one run of the sorted order. A run may also hold points of cells that are far away.

use crate::base::math::Vec3;
use std::ops::Range;

/// The integer coordinates of a grid cell.
pub type Cell = [i32; 3];

/// A set of points, sorted into the buckets of a spatial hash.
#[derive(Clone, Default)]
pub struct Cells {
    /// The reciprocal of the width of a cell, in 1/m.
    per_metre: f64,
    /// The number of buckets less one. That number is a power of two.
    mask: u32,
    /// The distance in buckets between neighbouring cells along y, and along z.
    strides: [u32; 2],
    /// The cell of each point, in the order in which the points were given.
    pub cells: Vec<Cell>,
    /// The indices of the points, sorted by bucket. The sort is stable.
    pub order: Vec<u32>,
    /// The start of each bucket in the sorted order: bucket b holds `order[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
}

impl Cells {
    /// A number of buckets from which on no two cells of any 3 × 3 × 3 block share a bucket.
    pub const DISTINCT: usize = 256;

    /// Replaces the contents with these points, in cells 1/`per_metre` wide. The table gets at least `buckets` buckets.
    pub fn sort(&mut self, per_metre: f64, buckets: usize, points: impl Iterator<Item = Vec3>) {
        let buckets = buckets.next_power_of_two();
        self.per_metre = per_metre;
        self.mask = buckets as u32 - 1;
        self.strides = Self::strides(buckets);
        let mut cells = std::mem::take(&mut self.cells);
        cells.clear();
        for point in points {
            cells.push(self.cell(point));
        }
        self.cells = cells;
        self.counting_sort(buckets);
    }

    /// The distance in buckets between neighbouring cells along y, and along z. The two are the table's size over the
    /// plastic number 1.3247… and over its square, which spreads the rows of any block of cells evenly.
    pub fn strides(buckets: usize) -> [u32; 2] {
        [0.754_877_666, 0.569_840_291].map(|fraction| (fraction * (buckets - 1) as f64) as u32 | 1)
    }

    /// Fills `starts` and `order` from the cells of the points.
    fn counting_sort(&mut self, buckets: usize) {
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
        for (index, &cell) in self.cells.iter().enumerate().rev() {
            let bucket = self.bucket(cell);
            self.starts[bucket] -= 1;
            self.order[self.starts[bucket] as usize] = index as u32;
        }
    }

    /// The cell that contains a point.
    #[inline(always)]
    pub fn cell(&self, point: Vec3) -> Cell {
        // Far points share the outermost cells, which is slower but still right.
        const ORIGIN: f64 = (1 << 29) as f64;
        #[inline(always)]
        fn coordinate(cells: f64) -> i32 {
            ((cells + ORIGIN) as u32).min(1 << 30) as i32
        }
        [
            coordinate(point.x * self.per_metre),
            coordinate(point.y * self.per_metre),
            coordinate(point.z * self.per_metre),
        ]
    }

    /// The bucket of a cell. The hash is linear, so neighbouring rows are a fixed distance apart, which suits the cache.
    #[inline(always)]
    fn bucket(&self, [x, y, z]: Cell) -> usize {
        let row = (y as u32).wrapping_mul(self.strides[0]).wrapping_add((z as u32).wrapping_mul(self.strides[1]));
        (row.wrapping_add(x as u32) & self.mask) as usize
    }

    /// The runs of the sorted order that hold `length` cells along x, from the cell `first` on. The second run is empty
    /// unless the row wraps round the end of the table.
    #[inline(always)]
    pub fn row(&self, first: Cell, length: usize) -> [Range<usize>; 2] {
        let start = self.bucket(first);
        let buckets = self.starts.len() - 1;
        let end = (start + length).min(buckets);
        [self.starts[start] as usize..self.starts[end] as usize, 0..self.starts[start + length - end] as usize]
    }

    /// The longest run of the sorted order that begins at `start` and whose points are all in one cell, with that cell.
    #[inline]
    pub fn run_at(&self, start: usize) -> (Cell, Range<usize>) {
        let cell = self.cells[self.order[start] as usize];
        let mut end = start + 1;
        while let Some(&next) = self.order.get(end)
            && let [x, y, z] = self.cells[next as usize]
            && (x == cell[0]) & (y == cell[1]) & (z == cell[2])
        {
            end += 1;
        }
        (cell, start..end)
    }

    /// The sorted order, divided into runs whose points are all in one cell. A cell that shares its bucket with another
    /// may have several runs.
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
