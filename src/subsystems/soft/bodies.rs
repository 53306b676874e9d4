//! The soft bodies that one integrator advances together, as lists of elements.

use super::bands;
use super::damage::Damage;
use super::{Cell, Face, Law, Link, SoftMesh, SoftProperties};
use crate::base::math::{Real, Vec3};
use crate::dynamics::constraints::RIGID;
use crate::dynamics::points::Points;
use std::ops::Range;

/// One group's share of a [`SoftBodies`].
#[derive(Clone)]
pub struct SoftBody {
    /// Its place among the world's members.
    pub member: usize,
    pub rows: Range<usize>,
    pub links: Range<usize>,
    pub faces: Range<usize>,
    pub character: SoftProperties,
}

/// The groups that one integrator steps together. Their points go by rows, which count from the slot `origin`.
#[derive(Clone, Default)]
pub struct SoftBodies {
    pub origin: usize,
    pub pieces: Vec<SoftBody>,
    pub links: Vec<Link>,
    pub cells: Vec<Cell>,
    pub faces: Vec<Face>,
    /// Where its links, and after them its cells and faces, begin in the [`Damage`].
    first: usize,
    pub(super) plan: bands::Plan,
}

impl SoftBodies {
    /// Each draft comes with its member and its first row. `rows` counts other points too, and `first` the elements before.
    pub fn new<'a>(
        origin: usize,
        rows: usize,
        first: usize,
        drafts: impl Iterator<Item = (usize, usize, &'a SoftMesh)>,
    ) -> Self {
        let mut all = Self { origin, first, ..Self::default() };
        for (member, row, draft) in drafts {
            let (links, faces) = (all.links.len(), all.faces.len());
            let (moved, needed) = (|own: u32| own + row as u32, |link: u32| link.saturating_add(links as u32));
            all.links.extend(draft.links.iter().map(|link| Link { ends: link.ends.map(moved), ..*link }));
            let cell = |cell: &Cell| Cell { corners: cell.corners.map(moved), needs: cell.needs.map(needed), ..*cell };
            all.cells.extend(draft.cells.iter().map(cell));
            let face = |face: &Face| Face { corners: face.corners.map(moved), needs: face.needs.map(needed), ..*face };
            all.faces.extend(draft.faces.iter().map(face));
            all.pieces.push(SoftBody {
                member,
                rows: row..row + draft.points.len(),
                links: links..all.links.len(),
                faces: faces..all.faces.len(),
                character: draft.character,
            });
        }
        all.plan = bands::Plan::new(rows, &all.links, &all.cells);
        all
    }

    /// These three give an element's place in the wear.
    #[inline]
    pub fn link_id(&self, link: usize) -> usize {
        self.first + link
    }

    #[inline]
    pub fn cell_id(&self, cell: usize) -> usize {
        self.first + self.links.len() + cell
    }

    #[inline]
    pub fn face_id(&self, face: usize) -> usize {
        self.cell_id(self.cells.len() + face)
    }

    /// About what one pass over its elements costs, in units of a simple force on one point.
    pub fn effort(&self) -> usize {
        self.links.len() + 4 * self.cells.len()
    }

    #[inline]
    pub(super) fn place<R: Real>(&self, points: &Points<R>, row: u32) -> Vec3 {
        points.position.get(self.origin + row as usize).cast()
    }

    /// How much longer a link is than at rest, by the force in it.
    pub fn stretch<R: Real>(&self, points: &Points<R>, damage: &Damage, index: usize) -> f64 {
        let Link { ends: [from, to], rest_length, stiffness, .. } = self.links[index];
        let measured = || (self.place(points, to) - self.place(points, from)).length() - rest_length;
        damage.strains.get(self.link_id(index)).unwrap_or_else(|| if stiffness < RIGID { measured() } else { 0.0 })
    }

    pub(super) fn link_energy<R: Real>(&self, points: &Points<R>, damage: &Damage, index: usize) -> f64 {
        0.5 * self.links[index].stiffness * self.stretch(points, damage, index).powi(2)
    }

    pub(super) fn cell_energy<R: Real>(&self, points: &Points<R>, damage: &Damage, index: usize) -> f64 {
        let cell = &self.cells[index];
        let strain = damage.strains.get(self.cell_id(index));
        0.5 * cell.stiffness * strain.unwrap_or_else(|| cell.strain(|row| self.place(points, row)).0).powi(2)
    }

    pub fn potential<R: Real>(&self, points: &Points<R>, damage: &Damage) -> f64 {
        let is_whole = |id: usize| !damage.broken[id];
        let links = (0..self.links.len()).filter(|&link| is_whole(self.link_id(link)));
        let cells = (0..self.cells.len()).filter(|&cell| is_whole(self.cell_id(cell)));
        links
            .map(|link| self.link_energy(points, damage, link))
            .chain(cells.map(|cell| self.cell_energy(points, damage, cell)))
            .sum()
    }

    /// About the energy of straining it all by 1%.
    pub fn slight_energy(&self) -> f64 {
        let solid = self.cells.iter().filter(|cell| cell.law == Law::Solid).map(|cell| cell.stiffness);
        0.5e-4 * self.links.iter().map(|link| link.stiffness * link.rest_length.powi(2)).chain(solid).sum::<f64>()
    }
}
