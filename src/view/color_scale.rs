//! Colouring points by a quantity. The picture and its legend read the same scale, so they agree.

use super::subsystems;
use super::viewer::Viewer;
use crate::look::ColorBy;
use crate::schema::Color;
use crate::world::World;

/// The default colour map. It goes from dark to light, so it can be read with any kind of colour vision.
const DEFAULT_COLORS: [u32; 5] = [0x35389a, 0x2378c8, 0x2db5b0, 0xb5d655, 0xfde84c];
/// The least top of a scale of speed, in m/s, so that a scene at rest still has a range.
const MIN_TOP_SPEED: f64 = 1e-9;

/// A map from the values of a quantity to colours.
pub struct ColorScale {
    pub quantity: ColorBy,
    /// The values at the first colour and at the last, in the quantity's unit.
    pub range: [f64; 2],
    /// The colours, which are spread evenly over the range.
    pub colors: Vec<Color>,
}

/// A number rounded to one significant digit.
pub(super) fn to_one_digit(value: f64) -> f64 {
    format!("{value:.0e}").parse().unwrap_or(value)
}

impl Viewer {
    /// A member's colour scale, or `None` if its look asks for none or for a quantity that the member lacks. Only fluids and
    /// tracers have a density and a pressure.
    pub fn color_scale(&self, member: usize) -> Option<ColorScale> {
        let world = self.lab.world();
        let look = world.scene().spec.look(member);
        let quantity = look.color_by;
        let speed_range =
            || (quantity == ColorBy::Speed).then(|| [0.0, to_one_digit(self.framing.top_speed.max(MIN_TOP_SPEED))]);
        let default_range = subsystems::ALL
            .iter()
            .find_map(|subsystem| subsystem.color_range(world.model(), member, quantity))
            .or_else(speed_range)?;
        let colors = if look.colors.len() > 1 { look.colors.clone() } else { DEFAULT_COLORS.map(Color::hex).into() };
        Some(ColorScale { quantity, range: look.color_range.unwrap_or(default_range), colors })
    }
}

impl ColorScale {
    /// The name and the unit of the scale's quantity.
    pub fn title(&self) -> [&'static str; 2] {
        match self.quantity {
            ColorBy::Density => ["Density", "kg/m³"],
            ColorBy::Pressure => ["Pressure", "Pa"],
            _ => ["Speed", "m/s"],
        }
    }

    /// A function that says where the value at the point in one of a member's slots lies along the scale, from 0 to 1.
    pub fn fractions<'a>(&self, world: &'a World, member: usize) -> impl Fn(usize) -> f64 + use<'a> {
        let values = subsystems::ALL.iter().find_map(|subsystem| subsystem.color_values(world, member, self.quantity));
        let [low, high] = self.range;
        move |slot| {
            let value = values.as_ref().map_or_else(|| world.point(slot).velocity.length(), |values| values(slot));
            let fraction = (value - low) / (high - low);
            // Unlike a clamp, this also turns NaN into 0.
            if fraction > 0.0 { fraction.min(1.0) } else { 0.0 }
        }
    }
}
