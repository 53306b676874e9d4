//! The SIMD loop that applies a field: a force whose effect on a point depends on that point alone.

use super::Stage;
use crate::base::math::{Real, Register, Vec3};
use std::ops::Range;

/// The state of as many points as a SIMD register has lanes.
pub struct PointBatch<L> {
    pub position: Vec3<L>,
    pub velocity: Vec3<L>,
    pub mass: L,
}

/// A field's inner loop. It takes the columns x, y, z, vx, vy, vz and mass of a whole number of registers of points,
/// adds to their three columns of results, and returns the sums of the two powers.
type Kernel<'a, R> = dyn Fn([&[R]; 7], [&mut [R]; 3]) -> [f64; 2] + 'a;

/// Adds the vector that `law` gives for each point to that point's entry in `vectors`. The law also gives the powers
/// `[dissipated, supplied]`, whose sums over the points are returned.
#[inline(always)]
pub fn apply_field<R: Real>(
    slots: Range<usize>,
    stage: &Stage<R>,
    vectors: &mut [&mut [R]; 3],
    law: impl Fn(PointBatch<R::Register>) -> (Vec3<R::Register>, [R::Register; 2]),
) -> [f64; 2] {
    run_kernel(slots, stage, vectors, &|[x, y, z, vx, vy, vz, mass], [ax, ay, az]| {
        let width = R::Register::WIDTH;
        let count = x.len();
        // Cutting the slices to one length lets the compiler drop the bounds checks in the loop.
        let (y, z, vx, vy, vz, mass) =
            (&y[..count], &z[..count], &vx[..count], &vy[..count], &vz[..count], &mass[..count]);
        let (ax, ay, az) = (&mut ax[..count], &mut ay[..count], &mut az[..count]);
        let mut first = 0;
        let mut sums = [R::Register::all(R::ZERO); 2];
        while first + width <= count {
            let read = |column: &[R]| R::Register::read(&column[first..first + width]);
            let (acceleration, powers) = law(PointBatch {
                position: Vec3::new(read(x), read(y), read(z)),
                velocity: Vec3::new(read(vx), read(vy), read(vz)),
                mass: read(mass),
            });
            (read(ax) + acceleration.x).write(&mut ax[first..first + width]);
            (read(ay) + acceleration.y).write(&mut ay[first..first + width]);
            (read(az) + acceleration.z).write(&mut az[first..first + width]);
            sums = [sums[0] + powers[0], sums[1] + powers[1]];
            first += width;
        }
        [sums[0].sum().to_f64(), sums[1].sum().to_f64()]
    })
}

/// Runs a kernel on whole registers of points, and then on each point that is left over. It is not inlined, so that all
/// the fields share one copy.
#[inline(never)]
fn run_kernel<R: Real>(
    slots: Range<usize>,
    stage: &Stage<R>,
    vectors: &mut [&mut [R]; 3],
    kernel: &Kernel<R>,
) -> [f64; 2] {
    let width = R::Register::WIDTH;
    let first = slots.start - stage.slots.start;
    let aligned_end = first + slots.len() - slots.len() % width;
    let end = first + slots.len();
    let [x, y, z] = stage.position;
    let [vx, vy, vz] = stage.velocity;
    let columns = [x, y, z, vx, vy, vz, &stage.points.mass[stage.slots.start..]];
    let mut sums = [0.0; 2];
    if aligned_end > first {
        let [ax, ay, az] = &mut *vectors;
        sums = kernel(
            columns.map(|column| &column[first..aligned_end]),
            [&mut ax[first..], &mut ay[first..], &mut az[first..]],
        );
    }
    // Each point that is left over is copied to every lane of a register.
    for row in aligned_end..end {
        let copies = columns.map(|column| [column[row]; 4]);
        let [mut ax, mut ay, mut az] = [[R::ZERO; 4]; 3];
        let powers = kernel(copies.each_ref().map(|copy| &copy[..width]), [&mut ax, &mut ay, &mut az]);
        vectors[0][row] += ax[0];
        vectors[1][row] += ay[0];
        vectors[2][row] += az[0];
        sums = [sums[0] + powers[0] / width as f64, sums[1] + powers[1] / width as f64];
    }
    sums
}
