//! Colouring points by a quantity, so that the picture and its legend agree.

use super::viewer::Viewer;
use crate::look::ColorBy;
use crate::schema::Color;
use crate::sim::World;

/// From dark to light, and distinct to any kind of colour vision.
const RAMP: [u32; 5] = [0x35389a, 0x2378c8, 0x2db5b0, 0xb5d655, 0xfde84c];

pub struct Scale {
    pub by: ColorBy,
    pub range: [f64; 2],
    pub colors: Vec<Color>,
}

impl Viewer {
    /// That of a member, if it has one. Only fluids and simple particles have a density and a pressure.
    pub fn scale(&self, member: usize) -> Option<Scale> {
        let (model, spec) = (self.lab.world().model(), &self.lab.world().scene().spec);
        let (look, water) = (spec.look(member), model.water(member));
        let round = |value: f64| format!("{value:.0e}").parse().unwrap_or(value);
        let usual = match (look.color_by, water.map(|water| (water.speed, water.pressure))) {
            (ColorBy::Speed, None) => [0.0, round(self.framing.top_speed.max(1e-9))],
            (ColorBy::Speed, Some((speed, _))) => [0.0, round(0.7 * speed)],
            (ColorBy::Pressure, Some((speed, law))) => [0.0, round(0.5 * law.rest_density * speed * speed)],
            (ColorBy::Density, Some((_, law))) => [0.99 * law.rest_density, 1.01 * law.rest_density],
            _ => return None,
        };
        let colors = if look.colors.len() > 1 { look.colors.clone() } else { RAMP.map(Color::hex).into() };
        Some(Scale { by: look.color_by, range: look.color_range.unwrap_or(usual), colors })
    }
}

impl Scale {
    /// Its name and its unit.
    pub fn title(&self) -> [&'static str; 2] {
        match self.by {
            ColorBy::Density => ["Density", "kg/m³"],
            ColorBy::Pressure => ["Pressure", "Pa"],
            _ => ["Speed", "m/s"],
        }
    }

    /// Where on it a member's point is, from 0 to 1.
    pub fn place(&self, world: &World, member: usize, slot: usize) -> f64 {
        let value = match (self.by, world.model().water(member)) {
            (ColorBy::Density, Some(_)) => world.density(slot),
            (ColorBy::Pressure, Some(water)) => water.pressure.at(world.density(slot)),
            _ => world.point(slot).velocity.length(),
        };
        let fraction = (value - self.range[0]) / (self.range[1] - self.range[0]);
        if fraction > 0.0 { fraction.min(1.0) } else { 0.0 }
    }
}
