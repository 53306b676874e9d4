//! Tearing and cutting. A link that breaks takes with it the cells and the faces that need it, and the energy in them.

use super::SoftBodies;
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;

/// Only the links that are within this fraction of the most overloaded one tear in a step. Its tearing relieves the rest,
/// so a cloth rips along a line and does not fall to pieces.
const WORST: f64 = 0.95;

/// The wedge between two rays from one point, which is what a stroke over the picture sweeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blade {
    pub apex: Vec3,
    /// A point on each ray.
    pub through: [Vec3; 2],
}

impl Blade {
    fn meets(&self, ends: [Vec3; 2]) -> bool {
        let ([left, right], [from, to]) = (self.through.map(|on| on - self.apex), ends.map(|end| end - self.apex));
        let normal = left.cross(right);
        let (before, after) = (normal.dot(from), normal.dot(to));
        let at = from + (to - from) * (before / (before - after));
        (before < 0.0) != (after < 0.0) && left.cross(at).dot(normal) >= 0.0 && at.cross(right).dot(normal) >= 0.0
    }
}

impl SoftBodies {
    /// Breaks what is past its strength. If anything was, returns the energy that went with it.
    pub fn tear<R: Real>(&self, points: &mut Points<R>) -> Option<f64> {
        let load = |points: &Points<R>, index: usize| {
            let (link, is_whole) = (&self.links[index], !points.wear.broken[self.link_id(index)]);
            if is_whole { link.stiffness * self.stretch(points, index) / link.strength } else { 0.0 }
        };
        let mut released = None;
        for piece in self.pieces.iter().filter(|piece| self.links[piece.links.start].strength.is_finite()) {
            let worst = piece.links.clone().map(|link| load(points, link)).fold(0.0, f64::max);
            if worst > 1.0 {
                let fails = |points: &Points<R>, link| {
                    piece.links.contains(&link) && load(points, link) >= (WORST * worst).max(1.0)
                };
                *released.get_or_insert(0.0) += self.sever(points, &fails);
            }
        }
        released
    }

    /// The links of ropes, strands and cloth that a blade would cut.
    pub fn crossed<R: Real>(&self, points: &Points<R>, blade: Blade) -> impl Iterator<Item = usize> {
        let links = self.pieces.iter().filter(|piece| piece.character.can_be_cut).flat_map(|piece| piece.links.clone());
        let is_whole = |link: &usize| !points.wear.broken[self.link_id(*link)];
        links
            .filter(is_whole)
            .filter(move |&link| blade.meets(self.links[link].ends.map(|row| self.place(points, row))))
    }

    /// Returns the energy that went with them.
    pub fn cut<R: Real>(&self, points: &mut Points<R>, blade: Blade) -> f64 {
        let crossed: Vec<usize> = self.crossed(points, blade).collect();
        self.sever(points, &|_, link| crossed.binary_search(&link).is_ok())
    }

    /// Breaks the links that `fails` picks, and returns the energy that went with them.
    pub fn sever<R: Real>(&self, points: &mut Points<R>, fails: &dyn Fn(&Points<R>, usize) -> bool) -> f64 {
        let mut released = 0.0;
        for link in 0..self.links.len() {
            if !points.wear.broken[self.link_id(link)] && fails(points, link) {
                released += self.link_energy(points, link);
                points.wear.broken[self.link_id(link)] = true;
            }
        }
        let lacks = |broken: &[bool], needs: &[u32]| {
            needs.iter().any(|&link| (link as usize) < self.links.len() && broken[self.link_id(link as usize)])
        };
        for (index, cell) in self.cells.iter().enumerate() {
            if !points.wear.broken[self.cell_id(index)] && lacks(&points.wear.broken, &cell.needs) {
                released += self.cell_energy(points, index);
                points.wear.broken[self.cell_id(index)] = true;
            }
        }
        for (index, face) in self.faces.iter().enumerate() {
            points.wear.broken[self.face_id(index)] = lacks(&points.wear.broken, &face.needs);
        }
        released
    }
}
