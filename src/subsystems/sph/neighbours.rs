//! Each pair of particles that are within the kernel's support, once. Lengths here are in units of that support.

use crate::base::math::{Number, Quad, Real, Vec3, fourfold};
use crate::collision::broad_phase::Cells;
use std::ops::Range;

#[derive(Default)]
pub struct Neighbours<R: Real> {
    pub cells: Cells,
    /// The particles by cell, each in the first three lanes of a row. One more row stands for nobody, far away.
    pub rows: Vec<R::Quad>,
    /// The neighbours of a row that come after it, in fours. Nobody fills up the last.
    batches: Vec<[u32; 4]>,
    ends: Vec<u32>,
    /// The particles of the cells about one cell: their coordinates and their rows. Then the rows of those that are near.
    block: [Vec<R>; 3],
    block_rows: Vec<u32>,
    found: Vec<u32>,
}

impl<R: Real> Neighbours<R> {
    /// `crowding` is how many particles a cell holds at rest. Returns false if the fluid is crushed.
    pub fn find(&mut self, places: &[R::Quad], crowding: f64) -> bool {
        self.cells.sort(
            1.0,
            (places.len() / 4).max(Cells::DISTINCT),
            places.iter().map(|&row| crate::base::math::unrow::<R>(row)),
        );
        self.rows.clear();
        self.rows.extend(self.cells.order.iter().map(|&number| places[number as usize]));
        self.rows.push(R::Quad::constant(1e15));
        self.batches.clear();
        self.ends.clear();
        while self.ends.len() < places.len() {
            let (cell @ [x, y, z], run) = self.cells.run_at(self.ends.len());
            // Half of the cells around are enough, since the other half have this one for theirs.
            let [own, wrapped] = self.cells.row(cell, 2);
            self.block_rows.clear();
            self.block_rows.extend((run.start as u32..own.end as u32).chain(0..wrapped.end as u32));
            for first in [[x - 1, y + 1, z], [x - 1, y - 1, z + 1], [x - 1, y, z + 1], [x - 1, y + 1, z + 1]] {
                for Range { start, end } in self.cells.row(first, 3) {
                    self.block_rows.extend(start as u32..end as u32);
                }
            }
            if self.block_rows.len() as f64 > super::FluidDomain::most_in(14.0, crowding) {
                self.batches.clear();
                self.ends.clear();
                self.ends.resize(places.len(), 0);
                return false;
            }
            self.search_block(run);
        }
        true
    }

    #[inline(never)]
    fn search_block(&mut self, run: Range<usize>) {
        let Self { rows, batches, ends, block, block_rows, found, .. } = self;
        let (count, nobody) = (block_rows.len(), rows.len() as u32 - 1);
        block_rows.extend([nobody; 8]);
        block.iter_mut().for_each(|column| column.resize(column.len().max(count + 8), R::ZERO));
        found.resize(found.len().max(count + 12), 0);
        let [xs, ys, zs] = block.each_mut().map(|column| &mut column[..count + 8]);
        let columns = xs.as_chunks_mut().0.iter_mut().zip(ys.as_chunks_mut().0).zip(zs.as_chunks_mut().0);
        for (((x, y), z), four) in columns.zip(block_rows.as_chunks().0) {
            let (place, _) = gather::<R>(rows, four);
            (*x, *y, *z) = (place.x.lanes(), place.y.lanes(), place.z.lanes());
        }
        for (row, first) in run.zip(1..) {
            let (own, end, mut hits) = (spread::<R>(rows[row]).0, first + (count + 3 - first) / 4 * 4, 0);
            // A word of verdicts at a time, which is nearly twice as quick as listing the near ones between the tests.
            for start in (first..end).step_by(64) {
                let these = start..end.min(start + 64);
                let [x, y, z] = [&*xs, &*ys, &*zs].map(|column| column[these.clone()].as_chunks().0);
                let mut near = 0_u64;
                for ((&x, &y), &z) in x.iter().zip(y).zip(z).rev() {
                    let offset =
                        Vec3::new(R::Quad::from_lanes(x), R::Quad::from_lanes(y), R::Quad::from_lanes(z)) - own;
                    near = near << 4 | offset.length_squared().below(R::Quad::constant(1.0)) as u64;
                }
                while near != 0 {
                    found[hits] = block_rows[start + near.trailing_zeros() as usize];
                    (hits, near) = (hits + 1, near & (near - 1));
                }
            }
            found[hits..hits + 4].fill(nobody);
            batches.extend_from_slice(&found.as_chunks().0[..hits.div_ceil(4)]);
            ends.push(batches.len() as u32);
        }
    }

    #[inline(always)]
    pub fn of(&self, row: usize) -> &[[u32; 4]] {
        &self.batches[if row == 0 { 0 } else { self.ends[row - 1] as usize }..self.ends[row] as usize]
    }
}

/// Four rows, as a vector and a number in each lane.
#[inline(always)]
pub fn gather<R: Real>(rows: &[R::Quad], &[a, b, c, d]: &[u32; 4]) -> (Vec3<R::Quad>, R::Quad) {
    let [x, y, z, w] = Quad::<R>::transposed([rows[a as usize], rows[b as usize], rows[c as usize], rows[d as usize]]);
    (Vec3::new(x, y, z), w)
}

/// One row, the same in every lane.
#[inline(always)]
pub fn spread<R: Real>(row: R::Quad) -> (Vec3<R::Quad>, R::Quad) {
    let [x, y, z, w] = row.lanes();
    (Vec3::new(fourfold(x), fourfold(y), fourfold(z)), fourfold(w))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::math::{Random, row, unrow};

    #[test]
    fn pairs_are_those_of_trying_them_all() {
        for seed in 0..20 {
            let (random, side) = (&mut Random::new(seed, "pairs"), Vec3::splat(1.0 + seed as f64 / 3.0));
            let mut places: Vec<_> = (0..seed * 40).map(|_| row::<f64>(random.in_box(-side, side))).collect();
            places.extend([1e12, 1e12 + 0.5].map(|far| row::<f64>(Vec3::X * far)));
            let (mut neighbours, count) = (Neighbours::<f64>::default(), places.len());
            assert!(neighbours.find(&places, 27.0));
            let pairs =
                |a: usize| neighbours.of(a).iter().flatten().map(move |&b| (a.min(b as usize), a.max(b as usize)));
            let mut found: Vec<_> = (0..count).flat_map(pairs).filter(|pair| pair.1 < count).collect();
            found.sort_unstable();
            let is_near =
                |&(a, b): &(usize, usize)| unrow::<f64>(neighbours.rows[a] - neighbours.rows[b]).length() < 1.0;
            let all = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
            assert_eq!(found, all.filter(is_near).collect::<Vec<_>>());
        }
    }
}
