//! Hair and grass.

use super::SoftGroup;
use super::thread::Thread;
use crate::base::error::{Error, Result};
use crate::base::math::{Random, Vec3};
use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};
use crate::subsystems::soft::SoftMesh;
use std::f64::consts::{PI, TAU};

record! {
    /// [Hair or grass](deformables.md#ropes-and-strands): many strands, each rooted in a direction. Points are numbered strand by strand, from the root.
    pub struct Strands {
        /// How many strands there are.
        count: u64, min(1.0), effect(Effect::Restart), example("60"), heading("Shape");
        /// The middle of the patch that they grow from, or the centre of the sphere.
        position: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place();
        /// The way that they grow from a patch, or the middle of those on a sphere.
        direction: Vec3 = [0, 1, 0], effect(Effect::Restart), direction();
        /// The radius of the patch, or of the sphere.
        radius: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart), example("0.3");
        /// With this they grow outward from a sphere, up to this angle from `direction`.
        spread: Option<f64>, unit("rad"), range(0.0, PI), effect(Effect::Restart);
        /// Each leans at random, by up to about this angle.
        lean: f64 = 0, unit("rad"), range(0.0, 1.0), effect(Effect::Restart);
        /// The length of the longest.
        length: f64, unit("m"), positive(), effect(Effect::Restart), example("0.5");
        /// Each is shorter at random, by up to this fraction.
        length_variation: f64 = 0, range(0.0, 0.9), effect(Effect::Restart);
        /// How many pieces each has.
        segments: u64 = 8, min(1.0), effect(Effect::Restart), example("4");
        /// The diameter of each, which keeps it off obstacles.
        thickness: Option<f64>, unit("m"), positive();
        /// The mass of the longest.
        mass: f64 = 0.01, unit("kg"), positive(), heading("Material");
        /// The tension for each unit of strain. Without it they cannot stretch, which needs `xpbd`.
        stiffness: Option<f64>, unit("N"), positive(), example("2");
        /// The tension for each unit of strain per second.
        damping: f64 = 0, unit("N·s"), min(0.0);
        /// The bending moment for each unit of curvature, which is E·I. It holds the root's direction too.
        bending_stiffness: f64 = 0, unit("N·m²"), min(0.0), example("0.006");
        /// Each point feels −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl GroupSource for Strands {
    fn count(&self) -> usize {
        (self.count as usize).saturating_mul((self.segments as usize).saturating_add(1))
    }

    fn representation(&self) -> Representation {
        Representation::Meshed
    }
}

impl SoftGroup for Strands {
    fn mesh(&self, random: &mut Random) -> Result<SoftMesh> {
        let Self { length, mass, stiffness, damping, bending_stiffness, thickness, drag, .. } = *self;
        let up = self
            .direction
            .direction()
            .ok_or_else(|| Error::at("direction", "a direction cannot be zero. Upright is [0, 1, 0]."))?;
        let (count, segments) = (self.count as usize, self.segments as usize);
        let cut_to = |share: f64| {
            let (length, mass) = (length * share, mass * share);
            Thread { segments, length, mass, stiffness, damping, bending_stiffness, strength: None, thickness, drag }
        };
        let mut draft = SoftMesh { character: cut_to(1.0).character(count), ..SoftMesh::default() };
        for strand in 0..count {
            // The seeds of a sunflower cover a disc or a cap evenly.
            let ((sine, cosine), area) =
                (libm::sincos(strand as f64 * TAU * 0.381_966_011_25), strand as f64 / count as f64);
            let outward = up.any_perpendicular() * cosine + up.cross(up.any_perpendicular()) * sine;
            let (offset, normal) = self.spread.map_or((outward * area.sqrt(), up), |spread| {
                let height = 1.0 - area * (1.0 - libm::cos(spread));
                let normal = up * height + outward * (1.0 - height * height).sqrt();
                (normal, normal)
            });
            let direction = (normal + random.direction() * self.lean).direction().unwrap_or(normal);
            let (thread, root) =
                (cut_to(1.0 - random.uniform(0.0, self.length_variation)), self.position + offset * self.radius);
            draft.pins.push(draft.points.len());
            let place = |number: usize| root + direction * (thread.length * number as f64 / segments as f64);
            thread.lay(&mut draft, &place, Vec3::ZERO, Some(direction));
        }
        Ok(draft)
    }
}
