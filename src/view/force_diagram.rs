//! The forces on the selected body, as labelled arrows over the picture.

use super::viewer::Viewer;
use crate::base::math::{Vec3, sort};
use crate::schema::Color;
use crate::sim::diagram::Origin;

/// Only this many of the largest are shown.
const MOST: usize = 16;
/// The longest is this fraction of the picture's shorter side.
const LONGEST: f64 = 0.2;

pub struct Arrow {
    pub label: String,
    pub color: Color,
    pub force: Vec3,
    /// In pixels.
    pub ends: [[f64; 2]; 2],
}

impl Viewer {
    pub fn force_arrows(&self) -> Vec<Arrow> {
        let (world, camera, [width, height]) = (self.lab.world(), self.camera(), self.size());
        let Some(slot) = self.selected_slot().filter(|slot| !world.model().is_held(*slot)) else {
            return Vec::new();
        };
        let (centre, forces) = (
            self.lab.track.interpolated_point(slot, self.lab.track.lag(self.lab.shown_time())).position,
            world.forces_on(slot),
        );
        let mut order: Vec<_> = forces.iter().map(|(_, force)| -force.length()).zip(0..).collect();
        sort(&mut order);
        let pixel = |point: Vec3| {
            let [x, y] = camera.project(point);
            [(1.0 + x) * width / 2.0, (1.0 - y) * height / 2.0]
        };
        let longest = LONGEST * width.min(height) * 2.0 * camera.spread[1] * camera.depth(centre) / height;
        let arrow = |&(_, index): &(f64, usize)| {
            let (origin, force) = forces[index];
            let named = |list: &str, index: usize, plain: &str| {
                let item = &world.scene().document()[list][index];
                let name = item["id"].as_str().or(item["type"].as_str()).unwrap_or(plain).replace(['_', '-'], " ");
                name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect()
            };
            let (label, color) = match origin {
                Origin::Weight => ("Weight".into(), "blue"),
                Origin::Spring(index) => (named("springs", index, "spring"), "orange"),
                Origin::Force(index) => (named("forces", index, ""), "sky"),
                Origin::Hand => ("Your pull".into(), "purple"),
                Origin::Rods => ("Rods".into(), "orange"),
                Origin::Fluid => ("The fluid".into(), "sky"),
                Origin::Group => ("Its group".into(), "orange"),
                Origin::Normal => ("Normal".into(), "green"),
                Origin::Friction => ("Friction".into(), "red"),
            };
            let tip = centre + force * (longest / -order[0].0);
            Arrow { label, color: Color::named(color), force, ends: [centre, tip].map(pixel) }
        };
        order.iter().take(if longest > 0.0 { MOST } else { 0 }).map(arrow).collect()
    }
}
