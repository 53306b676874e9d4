//! Tearing and cutting. When a link breaks, so do the cells and faces that require it, and their elastic energy is
//! lost.

use super::settings::SETTINGS;
use super::{Damage, SoftBodies};
use crate::base::math::Real;
use crate::dynamics::blade::Blade;
use crate::dynamics::points::Points;

impl SoftBodies {
    /// Breaks the most overloaded links of each body in which a tension exceeds the strength. Returns the elastic
    /// energy released in J, or `None` if nothing tore.
    pub fn tear<R: Real>(&self, points: &Points<R>, damage: &mut Damage) -> Option<f64> {
        // A link's load ratio is its tension over its strength.
        let load_ratio = |damage: &Damage, index: usize| {
            let link = &self.links[index];
            let is_intact = !damage.broken[self.link_id(index)];
            if is_intact { link.stiffness * self.extension(points, damage, index) / link.strength } else { 0.0 }
        };
        let mut released = None;
        for body in self.list.iter().filter(|body| self.links[body.links.start].strength.is_finite()) {
            let worst_ratio = body.links.clone().map(|link| load_ratio(damage, link)).fold(0.0, f64::max);
            if worst_ratio > 1.0 {
                let threshold = (SETTINGS.tear_fraction * worst_ratio).max(1.0);
                let tears = |damage: &Damage, link| body.links.contains(&link) && load_ratio(damage, link) >= threshold;
                *released.get_or_insert(0.0) += self.break_links(points, damage, &tears);
            }
        }
        released
    }

    /// The indices of the unbroken links of ropes, strands and cloth that a blade crosses, in ascending order.
    pub fn links_crossed_by<R: Real>(
        &self,
        points: &Points<R>,
        damage: &Damage,
        blade: Blade,
    ) -> impl Iterator<Item = usize> {
        let links = self.list.iter().filter(|body| body.properties.can_be_cut).flat_map(|body| body.links.clone());
        links
            .filter(|&link| !damage.broken[self.link_id(link)])
            .filter(move |&link| blade.crosses(self.links[link].ends.map(|row| self.position(points, row))))
    }

    /// Breaks the links that a blade crosses. Returns the elastic energy released, in J.
    pub fn cut<R: Real>(&self, points: &Points<R>, damage: &mut Damage, blade: Blade) -> f64 {
        let crossed: Vec<usize> = self.links_crossed_by(points, damage, blade).collect();
        self.break_links(points, damage, &|_, link| crossed.binary_search(&link).is_ok())
    }

    /// Breaks each link whose index `should_break` accepts, and the cells and faces that require such a link. Returns
    /// the elastic energy released, in J.
    pub fn break_links<R: Real>(
        &self,
        points: &Points<R>,
        damage: &mut Damage,
        should_break: &dyn Fn(&Damage, usize) -> bool,
    ) -> f64 {
        let mut released = 0.0;
        for link in 0..self.links.len() {
            if !damage.broken[self.link_id(link)] && should_break(damage, link) {
                released += self.link_energy(points, damage, link);
                damage.broken[self.link_id(link)] = true;
            }
        }
        let is_any_broken = |broken: &[bool], links: &[u32]| {
            links.iter().any(|&link| (link as usize) < self.links.len() && broken[self.link_id(link as usize)])
        };
        for (index, cell) in self.cells.iter().enumerate() {
            if !damage.broken[self.cell_id(index)] && is_any_broken(&damage.broken, &cell.required_links) {
                released += self.cell_energy(points, damage, index);
                damage.broken[self.cell_id(index)] = true;
            }
        }
        for (index, face) in self.faces.iter().enumerate() {
            damage.broken[self.face_id(index)] = is_any_broken(&damage.broken, &face.required_links);
        }
        released
    }
}
