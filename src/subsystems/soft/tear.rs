//! Tearing and cutting. A link that breaks takes with it the cells and the faces that need it, and the energy in them.

use super::{Damage, SoftBodies};
use crate::base::math::Real;
use crate::dynamics::blade::Blade;
use crate::dynamics::points::Points;

/// Only the links that are within this fraction of the most overloaded one tear in a step. Its tearing relieves the rest,
/// so a cloth rips along a line and does not fall to pieces.
const WORST: f64 = 0.95;

impl SoftBodies {
    /// Breaks what is past its strength. If anything was, returns the energy that went with it.
    pub fn tear<R: Real>(&self, points: &Points<R>, damage: &mut Damage) -> Option<f64> {
        let load = |damage: &Damage, index: usize| {
            let (link, is_whole) = (&self.links[index], !damage.broken[self.link_id(index)]);
            if is_whole { link.stiffness * self.stretch(points, damage, index) / link.strength } else { 0.0 }
        };
        let mut released = None;
        for piece in self.pieces.iter().filter(|piece| self.links[piece.links.start].strength.is_finite()) {
            let worst = piece.links.clone().map(|link| load(damage, link)).fold(0.0, f64::max);
            if worst > 1.0 {
                let fails = |damage: &Damage, link| {
                    piece.links.contains(&link) && load(damage, link) >= (WORST * worst).max(1.0)
                };
                *released.get_or_insert(0.0) += self.sever(points, damage, &fails);
            }
        }
        released
    }

    /// The links of ropes, strands and cloth that a blade would cut.
    pub fn crossed<R: Real>(&self, points: &Points<R>, damage: &Damage, blade: Blade) -> impl Iterator<Item = usize> {
        let links = self.pieces.iter().filter(|piece| piece.character.can_be_cut).flat_map(|piece| piece.links.clone());
        let is_whole = |link: &usize| !damage.broken[self.link_id(*link)];
        links
            .filter(is_whole)
            .filter(move |&link| blade.crosses(self.links[link].ends.map(|row| self.place(points, row))))
    }

    /// Returns the energy that went with them.
    pub fn cut<R: Real>(&self, points: &Points<R>, damage: &mut Damage, blade: Blade) -> f64 {
        let crossed: Vec<usize> = self.crossed(points, damage, blade).collect();
        self.sever(points, damage, &|_, link| crossed.binary_search(&link).is_ok())
    }

    /// Breaks the links that `fails` picks, and returns the energy that went with them.
    pub fn sever<R: Real>(
        &self,
        points: &Points<R>,
        damage: &mut Damage,
        fails: &dyn Fn(&Damage, usize) -> bool,
    ) -> f64 {
        let mut released = 0.0;
        for link in 0..self.links.len() {
            if !damage.broken[self.link_id(link)] && fails(damage, link) {
                released += self.link_energy(points, damage, link);
                damage.broken[self.link_id(link)] = true;
            }
        }
        let lacks = |broken: &[bool], needs: &[u32]| {
            needs.iter().any(|&link| (link as usize) < self.links.len() && broken[self.link_id(link as usize)])
        };
        for (index, cell) in self.cells.iter().enumerate() {
            if !damage.broken[self.cell_id(index)] && lacks(&damage.broken, &cell.needs) {
                released += self.cell_energy(points, damage, index);
                damage.broken[self.cell_id(index)] = true;
            }
        }
        for (index, face) in self.faces.iter().enumerate() {
            damage.broken[self.face_id(index)] = lacks(&damage.broken, &face.needs);
        }
        released
    }
}
