//! Applies a field, whose force on a point depends on that point alone, a SIMD register of points at a time.

use super::Stage;
use crate::base::math::{Real, Register, Vec3};
use std::ops::Range;

/// As many points as a register holds.
pub struct Batch<L> {
    pub position: Vec3<L>,
    pub velocity: Vec3<L>,
    pub mass: L,
}

/// Takes the positions, velocities and masses of a whole number of registers, and adds to their accelerations.
type Kernel<'a, R> = dyn Fn([&[R]; 7], [&mut [R]; 3]) -> [f64; 2] + 'a;

/// Adds the vector that `law` gives for each point to that point's entry in `vectors`. The law also gives two powers,
/// whose sums over the slots are returned.
#[inline(always)]
pub fn sweep<R: Real>(
    slots: Range<usize>,
    stage: &Stage<R>,
    vectors: &mut [&mut [R]; 3],
    law: impl Fn(Batch<R::Register>) -> (Vec3<R::Register>, [R::Register; 2]),
) -> [f64; 2] {
    in_registers(slots, stage, vectors, &|[x, y, z, vx, vy, vz, mass], [ax, ay, az]| {
        // Slices of one length need no checks in the loop.
        let (width, count) = (R::Register::WIDTH, x.len());
        let (y, z, vx, vy, vz, mass) =
            (&y[..count], &z[..count], &vx[..count], &vy[..count], &vz[..count], &mass[..count]);
        let (ax, ay, az) = (&mut ax[..count], &mut ay[..count], &mut az[..count]);
        let (mut first, mut sums) = (0, [R::Register::all(R::ZERO); 2]);
        while first + width <= count {
            let read = |column: &[R]| R::Register::read(&column[first..first + width]);
            let (acceleration, powers) = law(Batch {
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

#[inline(never)]
fn in_registers<R: Real>(
    slots: Range<usize>,
    stage: &Stage<R>,
    vectors: &mut [&mut [R]; 3],
    kernel: &Kernel<R>,
) -> [f64; 2] {
    let (width, first) = (R::Register::WIDTH, slots.start - stage.slots.start);
    let (whole, end) = (first + slots.len() - slots.len() % width, first + slots.len());
    let ([x, y, z], [vx, vy, vz]) = (stage.position, stage.velocity);
    let columns = [x, y, z, vx, vy, vz, &stage.points.mass[stage.slots.start..]];
    let mut sums = [0.0; 2];
    if whole > first {
        let [ax, ay, az] = &mut *vectors;
        sums =
            kernel(columns.map(|column| &column[first..whole]), [&mut ax[first..], &mut ay[first..], &mut az[first..]]);
    }
    // Each point that is left over fills a register by itself.
    for row in whole..end {
        let (copies, [mut ax, mut ay, mut az]) = (columns.map(|column| [column[row]; 4]), [[R::ZERO; 4]; 3]);
        let powers = kernel(copies.each_ref().map(|copy| &copy[..width]), [&mut ax, &mut ay, &mut az]);
        vectors[0][row] += ax[0];
        vectors[1][row] += ay[0];
        vectors[2][row] += az[0];
        sums = [sums[0] + powers[0] / width as f64, sums[1] + powers[1] / width as f64];
    }
    sums
}
