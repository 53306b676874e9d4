//! Points in a line, which ropes and strands are made from.

use crate::base::math::Vec3;
use crate::dynamics::constraints::RIGID;
use crate::subsystems::soft::{Cell, Link, SoftMesh, SoftProperties};

/// What a line is made of, in terms that do not depend on its number of segments.
pub struct Thread {
    pub segments: usize,
    pub length: f64,
    pub mass: f64,
    pub stiffness: Option<f64>,
    pub damping: f64,
    pub bending_stiffness: f64,
    pub strength: Option<f64>,
    pub thickness: Option<f64>,
    pub drag: f64,
}

impl Thread {
    /// Adds it to a draft, with its points at these places. One that is rooted resists leaving its first in another direction.
    pub fn lay(&self, draft: &mut SoftMesh, place: &dyn Fn(usize) -> Vec3, velocity: Vec3, root: Option<Vec3>) {
        let (first, link, spacing) = (draft.points.len(), draft.links.len(), self.length / self.segments as f64);
        for number in 0..=self.segments {
            let share = if number % self.segments == 0 { 0.5 } else { 1.0 };
            draft.add(place(number), velocity, share * self.mass / self.segments as f64);
        }
        let (stiffness, strength) =
            (self.stiffness.map_or(RIGID, |own| own / spacing), self.strength.unwrap_or(f64::INFINITY));
        for at in first..first + self.segments {
            draft.links.push(Link { strength, ..Link::new([at, at + 1], spacing, stiffness, self.damping / spacing) });
        }
        // A length ℓ with the curvature κ stores ½·EI·κ²·ℓ, and κ is the second difference over ℓ².
        let bending = self.bending_stiffness / spacing.powi(3);
        for (at, link) in (first + 1..first + self.segments).zip(link..) {
            draft.resist(
                Cell::bend([at, at - 1, at + 1, at], [1.0, 1.0, 0.0], Vec3::ZERO, bending).needing(&[link, link + 1]),
            );
        }
        // At a root the line goes on as its mirror image, and half a segment is bent.
        if let Some(direction) = root {
            let cell =
                Cell::bend([first, first + 1, first, first], [1.0, 0.0, 0.0], direction * spacing, 2.0 * bending);
            draft.resist(cell.needing(&[link]));
        }
    }

    /// That of so many such lines.
    pub fn character(&self, count: usize) -> SoftProperties {
        let (spacing, radius) = (self.length / self.segments as f64, self.thickness.map(|thickness| thickness / 2.0));
        SoftProperties {
            spacing,
            size: self.length,
            bearers: count as f64,
            skin: radius.unwrap_or(0.1 * spacing),
            clearance: radius.unwrap_or(0.0),
            drag: self.drag,
            strand: self.segments + 1,
            can_be_cut: true,
            ..SoftProperties::default()
        }
    }
}
