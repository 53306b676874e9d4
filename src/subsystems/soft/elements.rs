//! The strain of each kind of element, and its gradient. The same code runs on one element or on four.

use crate::base::math::{Number, Vec3};
use crate::dynamics::constraints::RIGID;

/// The entry in an element's `needs` that stands for no link.
pub const NO_LINK: u32 = u32::MAX;

/// A spring and a damper between two points. Its strain is its length less its rest length.
#[derive(Clone, Copy)]
pub struct Link {
    pub ends: [u32; 2],
    pub rest_length: f64,
    pub stiffness: f64,
    pub damping: f64,
    /// The tension that tears it.
    pub strength: f64,
}

impl Link {
    pub fn new(ends: [usize; 2], rest_length: f64, stiffness: f64, damping: f64) -> Self {
        let ends = ends.map(|end| end as u32);
        Self { ends, rest_length, stiffness: stiffness.min(RIGID), damping, strength: f64::INFINITY }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Law {
    Shear,
    Bend,
    Solid,
}

/// The numbers that a law needs of one cell.
pub type Shape<L> = [L; 10];

/// An element on four points. One that needs fewer names its first again.
#[derive(Clone, Copy)]
pub struct Cell {
    pub law: Law,
    pub corners: [u32; 4],
    pub stiffness: f64,
    pub shape: Shape<f64>,
    /// The links that it goes with when they tear.
    pub needs: [u32; 4],
}

impl Cell {
    fn new(law: Law, corners: [usize; 4], stiffness: f64, numbers: &[f64]) -> Self {
        let mut shape = [0.0; 10];
        shape[..numbers.len()].copy_from_slice(numbers);
        Self { law, corners: corners.map(|corner| corner as u32), stiffness, shape, needs: [NO_LINK; 4] }
    }

    /// A quadrilateral whose sides at rest are `u` and `v`, with its corners at 0, u, v and u + v.
    pub fn shear(corners: [usize; 4], [u, v]: [Vec3; 2], stiffness: f64) -> Self {
        let scale = 1.0 / (u.length() * v.length());
        Self::new(Law::Shear, corners, stiffness, &[scale, scale * u.dot(v)])
    }

    /// Resists a weighted sum of the other corners' offsets from the first being other than `rest`.
    pub fn bend(corners: [usize; 4], [a, b, c]: [f64; 3], rest: Vec3, stiffness: f64) -> Self {
        Self::new(Law::Bend, corners, stiffness, &[a, b, c, rest.x, rest.y, rest.z])
    }

    /// A tetrahedron with these edges from its first corner, and Lamé's constants. Returns its volume too.
    pub fn solid(corners: [usize; 4], [a, b, c]: [Vec3; 3], mu: f64, lambda: f64) -> (Self, f64) {
        let determinant = a.dot(b.cross(c));
        let [p, q, r] = [b.cross(c), c.cross(a), a.cross(b)].map(|row| row / determinant);
        let (volume, kappa) = (determinant.abs() / 6.0, lambda / mu + 7.0 / 9.0);
        (Self::new(Law::Solid, corners, mu * volume, &[p.x, p.y, p.z, q.x, q.y, q.z, r.x, r.y, r.z, kappa]), volume)
    }

    pub fn needing(mut self, links: &[usize]) -> Self {
        self.needs.iter_mut().zip(links).for_each(|(need, link)| *need = *link as u32);
        self
    }

    /// The most that |∇C|² can be at each corner, near rest.
    pub fn steepness(&self) -> [f64; 4] {
        let [p, q, r, ..] = self.shape;
        match self.law {
            Law::Shear => [p / 2.0; 4],
            Law::Bend => [-(p + q + r), p, q, r].map(|weight| weight * weight),
            Law::Solid => {
                let [a, b, c] =
                    [0, 3, 6].map(|row| Vec3::new(self.shape[row], self.shape[row + 1], self.shape[row + 2]));
                [a + b + c, a, b, c].map(|row| row.length_squared() * (self.shape[9] + 1.0))
            }
        }
    }

    /// Its strain, and the gradient at each corner.
    pub fn strain(&self, place: impl Fn(u32) -> Vec3) -> (f64, [Vec3; 4]) {
        let [origin, a, b, c] = self.corners.map(place);
        let (strain, [a, b, c]) = self.law.strain(&self.shape, [a - origin, b - origin, c - origin]);
        (strain, [-(a + b + c), a, b, c])
    }
}

/// The size of a vector, kept off zero so that it can be divided by.
#[inline(always)]
pub fn size<L: Number>(square: L) -> L {
    square.larger(L::constant(1e-30)).square_root()
}

impl Law {
    /// Takes the other corners' offsets from the first. The gradient at the first is minus the sum of theirs.
    #[inline(always)]
    pub fn strain<L: Number>(self, shape: &Shape<L>, offsets: [Vec3<L>; 3]) -> (L, [Vec3<L>; 3]) {
        match self {
            Self::Shear => shear(shape, offsets),
            Self::Bend => bend(shape, offsets),
            Self::Solid => solid(shape, offsets),
        }
    }
}

/// The change in the cosine between the two directions of the weave, which comes from the two diagonals. Stretching a
/// square cloth along its threads leaves it alone, so the two stiffnesses are independent.
#[inline(always)]
fn shear<L: Number>(&[scale, rest, ..]: &Shape<L>, [a, b, c]: [Vec3<L>; 3]) -> (L, [Vec3<L>; 3]) {
    let (half, across) = (scale * L::constant(0.5), a - b);
    let strain = (c.length_squared() - across.length_squared()) * half * L::constant(0.5) - rest;
    (strain, [(b - a) * half, across * half, c * half])
}

/// A second difference of positions, which is a curvature or a twist times the square of the spacing.
#[inline(always)]
fn bend<L: Number>(&[p, q, r, x, y, z, ..]: &Shape<L>, [a, b, c]: [Vec3<L>; 3]) -> (L, [Vec3<L>; 3]) {
    let difference = a * p + b * q + c * r - Vec3::new(x, y, z);
    let strain = size(difference.length_squared());
    let direction = difference * (L::constant(1.0) / strain);
    (strain, [direction * p, direction * q, direction * r])
}

/// The stable neo-Hookean solid of Smith, de Goes and Kim (2018), which is finite for flat and inverted shapes. With the
/// deformation gradient F, t = tr(FᵀF) − 3 and j = det F − 1, the energy in each unit of volume is
///
/// ```text
/// Ψ = μ·[½·t − j + ½·κ·j² + t²/(6·(t + 6))]        κ = λ/μ + 7/9
/// ```
///
/// The last term stands for their logarithm, and likewise keeps a solid from resting shrunk to a point. That κ makes
/// small strains obey Hooke's law with Lamé's μ and λ. The strain is √(2Ψ/μ).
#[inline(always)]
fn solid<L: Number>(shape: &Shape<L>, [a, b, c]: [Vec3<L>; 3]) -> (L, [Vec3<L>; 3]) {
    let (&[px, py, pz, qx, qy, qz, rx, ry, rz, kappa], number) = (shape, L::constant);
    let (f, g, h) = (a * px + b * qx + c * rx, a * py + b * qy + c * ry, a * pz + b * qz + c * rz);
    let (one, cofactors) = (number(1.0), [g.cross(h), h.cross(f), f.cross(g)]);
    let (xx, yy, zz, xy, yz, zx) = (f.dot(f) - one, g.dot(g) - one, h.dot(h) - one, f.dot(g), g.dot(h), h.dot(f));
    let (t, j) = (xx + yy + zz, f.dot(cofactors[0]) - one);
    // Near rest t − 2j is all rounding. It equals j² less the other two invariants of FᵀF − 1, where nothing cancels.
    let minor = yy * zz - yz * yz;
    let second = minor + xx * (yy + zz) - xy * xy - zx * zx;
    let third = xx * minor + xy * (yz * zx - xy * zz) + zx * (xy * yz - yy * zx);
    let barrier = t / (t + number(6.0));
    let strain = size((one + kappa) * j * j - second - third + t * barrier * number(1.0 / 3.0));

    let inverse = one / strain;
    let (stretch, swell) =
        ((one + barrier * (number(2.0) - barrier) * number(1.0 / 3.0)) * inverse, (kappa * j - one) * inverse);
    let (f, g, h) =
        (f * stretch + cofactors[0] * swell, g * stretch + cofactors[1] * swell, h * stretch + cofactors[2] * swell);
    (strain, [f * px + g * py + h * pz, f * qx + g * qy + h * qz, f * rx + g * ry + h * rz])
}
