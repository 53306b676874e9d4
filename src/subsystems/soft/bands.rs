//! The order in which elements are taken. It depends on the structure alone, so any number of threads gives the same bits.
//!
//! The rows are cut into bands, and the elements within each band are one job. Those that lie across a cut belong to a
//! second set of bands, cut half way between, and any that are still left to a third. Within a band, elements are coloured
//! so that the four of a batch share no point.

use super::elements::{Cell, Law, Link, Shape};
use crate::base::math::{Quad, Real, Vec3, sort, splat_quad};
use crate::base::threads;
use crate::dynamics::constraints::RIGID;
use std::ops::Range;

/// The least rows in a band. With fewer, handing it to a thread costs more than it saves.
const WIDTH: usize = 2048;

/// An expression for each of four lanes. Code that is compiled for size would keep a loop, or call a closure.
macro_rules! lanes {
    ($lane:ident => $value:expr) => {
        lanes!($lane => $value; 0, 1, 2, 3)
    };
    ($lane:ident => $value:expr; $($number:literal),+) => {
        [$({
            let $lane: usize = $number;
            $value
        }),+]
    };
}

/// Up to four elements. The other lanes repeat the first, and must be given no effect.
#[derive(Clone, Copy)]
pub struct Batch<const N: usize> {
    pub count: usize,
    pub elements: [u32; 4],
    /// For each corner, the four rows, counted from the band's first.
    pub rows: [[u32; 4]; N],
}

#[derive(Clone)]
pub struct LinkBatch {
    pub batch: Batch<2>,
    pub rest_length: [f64; 4],
    pub stiffness: [f64; 4],
    pub damping: [f64; 4],
}

#[derive(Clone)]
pub struct CellBatch {
    pub batch: Batch<4>,
    pub law: Law,
    pub stiffness: [f64; 4],
    pub shape: Shape<[f64; 4]>,
}

#[derive(Clone, Default)]
pub struct Band {
    pub rows: Range<usize>,
    pub links: Vec<LinkBatch>,
    pub cells: Vec<CellBatch>,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub bands: Vec<Band>,
    /// The runs of those that share no row.
    sets: Vec<Range<usize>>,
}

/// Colours greedily, and packs each colour into batches. Each element comes with a kind that its batch must share.
fn pack<const N: usize>(rows: &Range<usize>, elements: &[(usize, usize, [u32; N])]) -> Vec<Batch<N>> {
    let (mut taken, mut order) = (vec![0_u128; rows.len()], Vec::new());
    let local = |row: u32| row as usize - rows.start;
    for (place, &(_, kind, corners)) in elements.iter().enumerate() {
        let colour = corners.iter().fold(0, |used, &row| used | taken[local(row)]).trailing_ones().min(127);
        corners.iter().for_each(|&row| taken[local(row)] |= 1 << colour);
        order.push(((128 * kind) as f64 + f64::from(colour), place));
    }
    sort(&mut order);
    let batch = |lanes: &[(f64, usize)]| {
        let chosen = [0, 1, 2, 3].map(|lane| elements[lanes.get(lane).unwrap_or(&lanes[0]).1]);
        let rows = std::array::from_fn(|corner| chosen.map(|(.., corners)| local(corners[corner]) as u32));
        Batch { count: lanes.len(), elements: chosen.map(|(element, ..)| element as u32), rows }
    };
    order.chunk_by(|a, b| a.0 == b.0).flat_map(|colour| colour.chunks(4)).map(batch).collect()
}

impl Plan {
    pub fn new(rows: usize, links: &[Link], cells: &[Cell]) -> Self {
        let span = |corners: &[u32]| {
            corners.iter().fold((usize::MAX, 0), |(low, high), &row| (low.min(row as usize), high.max(row as usize)))
        };
        let spans = || links.iter().map(|link| span(&link.ends)).chain(cells.iter().map(|cell| span(&cell.corners)));
        let width = spans().map(|(low, high)| 4 * (high - low)).fold(WIDTH, usize::max);
        let (mut plan, mut is_placed) = (Self::default(), vec![false; links.len() + cells.len()]);
        for (width, shift) in [(width, 0), (width, width / 2), (rows.max(1), 0)] {
            let mut members = vec![(Vec::new(), Vec::new()); (rows + shift).div_ceil(width)];
            for (index, (low, high)) in spans().enumerate() {
                let band = (low + shift) / width;
                if band == (high + shift) / width && !std::mem::replace(&mut is_placed[index], true) {
                    match index.checked_sub(links.len()) {
                        None => members[band].0.push((
                            index,
                            usize::from(links[index].stiffness >= RIGID),
                            links[index].ends,
                        )),
                        Some(cell) => members[band].1.push((cell, cells[cell].law as usize, cells[cell].corners)),
                    }
                }
            }
            let first = plan.bands.len();
            for (band, (own_links, own_cells)) in
                members.iter().enumerate().filter(|(_, own)| own.0.len() + own.1.len() > 0)
            {
                let rows = (band * width).saturating_sub(shift)..((band + 1) * width - shift).min(rows);
                plan.bands.push(Band {
                    links: pack(&rows, own_links).into_iter().map(|batch| LinkBatch::new(batch, links)).collect(),
                    cells: pack(&rows, own_cells).into_iter().map(|batch| CellBatch::new(batch, cells)).collect(),
                    rows,
                });
            }
            plan.sets.push(first..plan.bands.len());
        }
        plan
    }

    /// Visits each band with its own job and its own rows, and adds up what that gives.
    pub fn visit<J: Send, Row: Send>(&self, jobs: &mut [J], rows: &mut [Row], visit: &Visit<J, Row>) -> f64 {
        let set = |set: &Range<usize>| share(&self.bands[set.clone()], &mut jobs[set.clone()], (0, rows), visit);
        self.sets.iter().map(set).sum()
    }
}

type Visit<'a, J, Row> = dyn Fn(&Band, &mut J, &mut [Row]) -> f64 + Sync + 'a;

fn share<J: Send, Row: Send>(
    bands: &[Band],
    jobs: &mut [J],
    (first, rows): (usize, &mut [Row]),
    visit: &Visit<J, Row>,
) -> f64 {
    match bands {
        [] => 0.0,
        [band] => visit(band, &mut jobs[0], &mut rows[band.rows.start - first..band.rows.end - first]),
        _ => {
            let (half, mut sums) = (bands.len() / 2, (0.0, 0.0));
            let (cut, (left_jobs, right_jobs)) = (bands[half].rows.start, jobs.split_at_mut(half));
            let (left, right) = rows.split_at_mut(cut - first);
            threads::join(
                || sums.0 = share(&bands[..half], left_jobs, (first, left), visit),
                || sums.1 = share(&bands[half..], right_jobs, (cut, right), visit),
            );
            sums.0 + sums.1
        }
    }
}

impl LinkBatch {
    fn new(batch: Batch<2>, links: &[Link]) -> Self {
        let each = |read: fn(&Link) -> f64| batch.elements.map(|link| read(&links[link as usize]));
        let (stiffness, damping) = (each(|link| link.stiffness), each(|link| link.damping));
        Self { batch, rest_length: each(|link| link.rest_length), stiffness, damping }
    }
}

impl CellBatch {
    fn new(batch: Batch<4>, cells: &[Cell]) -> Self {
        let own = batch.elements.map(|cell| &cells[cell as usize]);
        let shape = std::array::from_fn(|number| own.map(|cell| cell.shape[number]));
        Self { batch, law: own[0].law, stiffness: own.map(|cell| cell.stiffness), shape }
    }
}

impl<const N: usize> Batch<N> {
    /// 1 in the lanes of elements that are whole, and else 0. `broken` begins at the first element of their kind.
    #[inline(always)]
    pub fn whole<R: Real>(&self, broken: &[bool]) -> R::Quad {
        Quad::from_lanes(
            lanes!(lane => if lane < self.count && !broken[self.elements[lane] as usize] { R::ONE } else { R::ZERO }),
        )
    }

    /// From one corner's rows to another's.
    #[inline(always)]
    pub fn span<R: Real>(&self, rows: &[R::Quad], from: usize, to: usize) -> Vec3<R::Quad> {
        let (from, to) = (self.rows[from], self.rows[to]);
        let [x, y, z, _] = Quad::<R>::transposed(lanes!(lane => rows[to[lane] as usize] - rows[from[lane] as usize]));
        Vec3::new(x, y, z)
    }

    #[inline(always)]
    pub fn add<R: Real>(&self, rows: &mut [R::Quad], corner: usize, change: Vec3<R::Quad>) {
        let (own, change) =
            (self.rows[corner], Quad::<R>::transposed([change.x, change.y, change.z, Default::default()]));
        lanes!(lane => rows[own[lane] as usize] = rows[own[lane] as usize] + change[lane]);
    }

    /// Adds a pull times its weight to one corner, and takes it times its weight from another.
    #[inline(always)]
    pub fn draw_together<R: Real>(
        &self,
        rows: &mut [R::Quad],
        [first, second]: [(usize, &R::Quad); 2],
        pull: Vec3<R::Quad>,
    ) {
        let (from, to, pull) = (
            self.rows[first.0],
            self.rows[second.0],
            Quad::<R>::transposed([pull.x, pull.y, pull.z, Default::default()]),
        );
        let (own, other) = (first.1.lanes(), second.1.lanes());
        lanes!(lane => {
            rows[from[lane] as usize] = rows[from[lane] as usize] + pull[lane] * splat_quad(own[lane]);
            rows[to[lane] as usize] = rows[to[lane] as usize] - pull[lane] * splat_quad(other[lane]);
        });
    }
}

#[inline(always)]
pub fn narrowed<R: Real>(&[a, b, c, d]: &[f64; 4]) -> R::Quad {
    Quad::from_lanes([R::of(a), R::of(b), R::of(c), R::of(d)])
}

#[inline(always)]
pub fn narrowed_shape<R: Real>(shape: &Shape<[f64; 4]>) -> Shape<R::Quad> {
    let mut narrow = [Default::default(); 10];
    narrow.iter_mut().zip(shape).for_each(|(own, wide)| *own = narrowed::<R>(wide));
    narrow
}
