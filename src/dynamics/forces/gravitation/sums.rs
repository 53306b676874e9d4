//! The inner loops of gravitation, which sum over a SIMD register of sources at a time.

use super::{PointMass, SourceSet};
use crate::base::math::{Real, Register, Vec3};

/// A massless source that is too far away to coincide with any point. It pads the columns, and replaces a point in its
/// own sum.
pub const NULL_SOURCE: PointMass = PointMass { position: [1e9; 3], mass: 0.0 };

/// Lays out sources as the columns x, y, z and mass, followed by three columns of zeros for accelerations. Each column
/// is padded by one register.
fn columns<R: Real>(scratch: &mut Vec<f64>, sources: impl ExactSizeIterator<Item = PointMass>) -> [&mut [R]; 7] {
    let length = sources.len() + R::Register::WIDTH;
    scratch.resize(scratch.len().max(7 * length), 0.0);
    let mut chunks = bytemuck::cast_slice_mut::<f64, R>(scratch).chunks_exact_mut(length);
    let mut columns = [(); 7].map(|()| chunks.next().unwrap_or_default());
    for (row, source) in sources.chain(std::iter::repeat_n(NULL_SOURCE, R::Register::WIDTH)).enumerate() {
        (0..3).for_each(|axis| columns[axis][row] = R::of(source.position[axis]));
        columns[3][row] = R::of(source.mass);
    }
    columns[4..].iter_mut().for_each(|column| column.fill(R::ZERO));
    columns
}

/// The point on which a sum acts, copied to every lane.
struct Target<V> {
    position: [V; 3],
    softening_squared: V,
}

impl<V> Target<V> {
    #[inline(always)]
    fn new<R: Real>(PointMass { position: [x, y, z], .. }: PointMass, softening_squared: f64) -> Self
    where
        V: Register<R>,
    {
        let all = |value: f64| V::all(R::of(value));
        Self { position: [all(x), all(y), all(z)], softening_squared: all(softening_squared) }
    }

    /// The vectors from the target to a register of sources, and the squares of their softened lengths, d² + ε².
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
fn sum_lanes<R: Real>([x, y, z]: [R::Register; 3]) -> Vec3<R> {
    Vec3::new(x.sum(), y.sum(), z.sum())
}

/// The direct sum of each free point's acceleration. It visits each pair once, and applies equal and opposite forces.
pub fn pair_accelerations<R: Real>(set: &mut SourceSet) {
    let [x, y, z, mass, ax, ay, az] = columns::<R>(&mut set.columns, set.sources.iter().copied());
    let width = R::Register::WIDTH;
    let one = R::Register::all(R::ONE);
    for (row, &source) in set.sources[..set.free].iter().enumerate() {
        let target = Target::new(source, set.softening_squared);
        let target_mass = R::Register::all(mass[row]);
        let mut pull = [R::Register::all(R::ZERO); 3];
        let length = (set.sources.len() - row - 1).next_multiple_of(width);
        let [x, y, z, mass] = [&*x, &*y, &*z, &*mass].map(|column| &column[row + 1..][..length]);
        let [bx, by, bz] = [&mut *ax, &mut *ay, &mut *az].map(|column| &mut column[row + 1..][..length]);
        let sources =
            x.chunks_exact(width).zip(y.chunks_exact(width)).zip(z.chunks_exact(width)).zip(mass.chunks_exact(width));
        let reactions = bx.chunks_exact_mut(width).zip(by.chunks_exact_mut(width)).zip(bz.chunks_exact_mut(width));
        for ((((x, y), z), mass), ((bx, by), bz)) in sources.zip(reactions) {
            let ([dx, dy, dz], squared): ([R::Register; 3], _) = target.toward(x, y, z);
            let inverse_cube = one / (squared * squared.root());
            let on_target = R::Register::read(mass) * inverse_cube;
            let on_source = target_mass * inverse_cube;
            pull = [pull[0] + dx * on_target, pull[1] + dy * on_target, pull[2] + dz * on_target];
            (R::Register::read(bx) - dx * on_source).write(bx);
            (R::Register::read(by) - dy * on_source).write(by);
            (R::Register::read(bz) - dz * on_source).write(bz);
        }
        set.results[row] = (Vec3::new(ax[row], ay[row], az[row]) + sum_lanes(pull)).cast();
    }
}

/// The direct sum of Σ m/d for each free point, over the points that come after it, so that each pair counts once.
pub fn pair_potentials<R: Real>(set: &mut SourceSet) {
    let [x, y, z, mass, ..] = columns::<R>(&mut set.columns, set.sources.iter().copied());
    for (row, &source) in set.sources[..set.free].iter().enumerate() {
        let later = [&*x, &*y, &*z, &*mass].map(|column| &column[row + 1..]);
        set.results[row] = potential_kernel(&Target::new(source, set.softening_squared), later);
    }
}

#[inline(always)]
fn registers<R: Real>([x, y, z, mass]: [&[R]; 4]) -> impl Iterator<Item = [&[R]; 4]> {
    let width = R::Register::WIDTH;
    let zipped =
        x.chunks_exact(width).zip(y.chunks_exact(width)).zip(z.chunks_exact(width)).zip(mass.chunks_exact(width));
    zipped.map(|(((x, y), z), mass)| [x, y, z, mass])
}

/// Σ m/d over the sources, in the x component.
fn potential_kernel<R: Real>(target: &Target<R::Register>, sources: [&[R]; 4]) -> Vec3 {
    let mut sum = R::Register::all(R::ZERO);
    for [x, y, z, mass] in registers(sources) {
        sum = sum + R::Register::read(mass) / target.toward(x, y, z).1.root();
    }
    Vec3::X * sum.sum().to_f64()
}

/// The target's acceleration toward the sources, Σ m·r/d³.
fn acceleration_kernel<R: Real>(target: &Target<R::Register>, sources: [&[R]; 4]) -> Vec3 {
    let mut pull = [R::Register::all(R::ZERO); 3];
    for [x, y, z, mass] in registers(sources) {
        let ([dx, dy, dz], squared) = target.toward(x, y, z);
        let strength = R::Register::read(mass) / (squared * squared.root());
        pull = [pull[0] + dx * strength, pull[1] + dy * strength, pull[2] + dz * strength];
    }
    sum_lanes::<R>(pull).cast()
}

/// A sum over an interaction list, for each of the points at the head of that list. `targets` holds their indices in
/// the set.
pub type ListSum = fn(&mut SourceSet, list: &[PointMass], targets: &[u32]);

pub fn acceleration<R: Real>(set: &mut SourceSet, list: &[PointMass], targets: &[u32]) {
    over_list(set, list, targets, acceleration_kernel::<R>);
}

pub fn potential<R: Real>(set: &mut SourceSet, list: &[PointMass], targets: &[u32]) {
    over_list(set, list, targets, potential_kernel::<R>);
}

type Kernel<R> = fn(&Target<<R as Real>::Register>, [&[R]; 4]) -> Vec3;

fn over_list<R: Real>(set: &mut SourceSet, list: &[PointMass], targets: &[u32], kernel: Kernel<R>) {
    let [x, y, z, mass, ..] = columns::<R>(&mut set.columns, list.iter().copied());
    for (row, &target) in targets.iter().enumerate() {
        // The target is in its own list, so it is masked out for the length of its sum.
        let saved = (x[row], mass[row]);
        (x[row], mass[row]) = (R::of(NULL_SOURCE.position[0]), R::ZERO);
        set.results[target as usize] = kernel(&Target::new(list[row], set.softening_squared), [x, y, z, mass]);
        (x[row], mass[row]) = saved;
    }
}
