//! The inner loops, a SIMD register of sources at a time.

use super::Cloud;
use crate::base::math::{Real, Register, Vec3};

/// A source of no mass, too far to be on top of anything. It pads the columns, and stands in for a point itself.
pub const NOTHING: [f64; 4] = [1e9, 1e9, 1e9, 0.0];

/// Sources as four columns, and three more of zeros, with a register of padding after each.
fn columns<R: Real>(room: &mut Vec<f64>, sources: impl ExactSizeIterator<Item = [f64; 4]>) -> [&mut [R]; 7] {
    let length = sources.len() + R::Register::WIDTH;
    room.resize(room.len().max(7 * length), 0.0);
    let mut chunks = bytemuck::cast_slice_mut::<f64, R>(room).chunks_exact_mut(length);
    let mut columns = [(); 7].map(|()| chunks.next().unwrap_or_default());
    for (row, source) in sources.chain(std::iter::repeat_n(NOTHING, R::Register::WIDTH)).enumerate() {
        (0..4).for_each(|column| columns[column][row] = R::of(source[column]));
    }
    columns[4..].iter_mut().for_each(|column| column.fill(R::ZERO));
    columns
}

/// One point, in every lane.
struct Target<V> {
    position: [V; 3],
    softening_squared: V,
}

impl<V> Target<V> {
    #[inline(always)]
    fn new<R: Real>([x, y, z, _]: [f64; 4], softening_squared: f64) -> Self
    where
        V: Register<R>,
    {
        let all = |value: f64| V::all(R::of(value));
        Self { position: [all(x), all(y), all(z)], softening_squared: all(softening_squared) }
    }

    /// The way to some sources, and the square of the softened distance.
    #[inline(always)]
    fn toward<R: Real>(&self, x: &[R], y: &[R], z: &[R]) -> ([V; 3], V)
    where
        V: Register<R>,
    {
        let [dx, dy, dz] =
            [V::read(x) - self.position[0], V::read(y) - self.position[1], V::read(z) - self.position[2]];
        ([dx, dy, dz], (dx * dx + dy * dy) + (dz * dz + self.softening_squared))
    }
}

#[inline(always)]
fn total<R: Real>([x, y, z]: [R::Register; 3]) -> Vec3<R> {
    Vec3::new(x.sum(), y.sum(), z.sum())
}

/// Each pair once, with equal and opposite forces.
pub fn pair_accelerations<R: Real>(cloud: &mut Cloud) {
    let [x, y, z, mass, ax, ay, az] = columns::<R>(&mut cloud.room, cloud.sources.iter().copied());
    let (width, one) = (R::Register::WIDTH, R::Register::all(R::ONE));
    for (row, &source) in cloud.sources[..cloud.free].iter().enumerate() {
        let (target, own_mass) = (Target::new(source, cloud.softening_squared), R::Register::all(mass[row]));
        let mut pull = [R::Register::all(R::ZERO); 3];
        let length = (cloud.sources.len() - row - 1).next_multiple_of(width);
        let [x, y, z, mass] = [&*x, &*y, &*z, &*mass].map(|column| &column[row + 1..][..length]);
        let [bx, by, bz] = [&mut *ax, &mut *ay, &mut *az].map(|column| &mut column[row + 1..][..length]);
        let sources =
            x.chunks_exact(width).zip(y.chunks_exact(width)).zip(z.chunks_exact(width)).zip(mass.chunks_exact(width));
        let reactions = bx.chunks_exact_mut(width).zip(by.chunks_exact_mut(width)).zip(bz.chunks_exact_mut(width));
        for ((((x, y), z), mass), ((bx, by), bz)) in sources.zip(reactions) {
            let ([dx, dy, dz], squared): ([R::Register; 3], _) = target.toward(x, y, z);
            let inverse_cube = one / (squared * squared.root());
            let (on_target, on_source) = (R::Register::read(mass) * inverse_cube, own_mass * inverse_cube);
            pull = [pull[0] + dx * on_target, pull[1] + dy * on_target, pull[2] + dz * on_target];
            (R::Register::read(bx) - dx * on_source).write(bx);
            (R::Register::read(by) - dy * on_source).write(by);
            (R::Register::read(bz) - dz * on_source).write(bz);
        }
        cloud.results[row] = (Vec3::new(ax[row], ay[row], az[row]) + total(pull)).cast();
    }
}

/// For each free point, Σ m/d over the points after it.
pub fn pair_potentials<R: Real>(cloud: &mut Cloud) {
    let [x, y, z, mass, ..] = columns::<R>(&mut cloud.room, cloud.sources.iter().copied());
    for (row, &source) in cloud.sources[..cloud.free].iter().enumerate() {
        let later = [&*x, &*y, &*z, &*mass].map(|column| &column[row + 1..]);
        cloud.results[row] = depth(&Target::new(source, cloud.softening_squared), later);
    }
}

#[inline(always)]
fn registers<R: Real>([x, y, z, mass]: [&[R]; 4]) -> impl Iterator<Item = [&[R]; 4]> {
    let width = R::Register::WIDTH;
    let zipped =
        x.chunks_exact(width).zip(y.chunks_exact(width)).zip(z.chunks_exact(width)).zip(mass.chunks_exact(width));
    zipped.map(|(((x, y), z), mass)| [x, y, z, mass])
}

fn depth<R: Real>(target: &Target<R::Register>, sources: [&[R]; 4]) -> Vec3 {
    let mut sum = R::Register::all(R::ZERO);
    for [x, y, z, mass] in registers(sources) {
        sum = sum + R::Register::read(mass) / target.toward(x, y, z).1.root();
    }
    Vec3::X * sum.sum().to_f64()
}

fn pull<R: Real>(target: &Target<R::Register>, sources: [&[R]; 4]) -> Vec3 {
    let mut pull = [R::Register::all(R::ZERO); 3];
    for [x, y, z, mass] in registers(sources) {
        let ([dx, dy, dz], squared) = target.toward(x, y, z);
        let strength = R::Register::read(mass) / (squared * squared.root());
        pull = [pull[0] + dx * strength, pull[1] + dy * strength, pull[2] + dz * strength];
    }
    total::<R>(pull).cast()
}

/// A sum over a list of sources, for each of the first few in it. `targets` are their places in the cloud.
pub type ListSum = fn(&mut Cloud, list: &[[f64; 4]], targets: &[u32]);

pub fn acceleration<R: Real>(cloud: &mut Cloud, list: &[[f64; 4]], targets: &[u32]) {
    over_list(cloud, list, targets, pull::<R>);
}

pub fn potential<R: Real>(cloud: &mut Cloud, list: &[[f64; 4]], targets: &[u32]) {
    over_list(cloud, list, targets, depth::<R>);
}

type Kernel<R> = fn(&Target<<R as Real>::Register>, [&[R]; 4]) -> Vec3;

fn over_list<R: Real>(cloud: &mut Cloud, list: &[[f64; 4]], targets: &[u32], kernel: Kernel<R>) {
    let [x, y, z, mass, ..] = columns::<R>(&mut cloud.room, list.iter().copied());
    for (row, &target) in targets.iter().enumerate() {
        let own = (x[row], mass[row]);
        (x[row], mass[row]) = (R::of(NOTHING[0]), R::ZERO);
        cloud.results[target as usize] = kernel(&Target::new(list[row], cloud.softening_squared), [x, y, z, mass]);
        (x[row], mass[row]) = own;
    }
}
