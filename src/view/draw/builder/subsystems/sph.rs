//! Fluids in the draw list: their taps and drains. Their particles are drawn as any other points are.

use super::SubsystemDrawing;
use crate::base::math::Vec3;
use crate::schema::Color;
use crate::subsystems::sph::groups::fluid::Fluid;
use crate::view::draw::builder::Builder;
use crate::view::draw::builder::materials::plain_solid;
use crate::view::draw::builder::primitives::LineStyle;
use crate::view::draw::list::Mesh;

/// The length of a tap's nozzle, as a multiple of its radius.
const NOZZLE_LENGTH: f64 = 2.5;
/// The line of the edges of a drain's box.
const DRAIN_LINE: LineStyle = LineStyle { width: 1.5, opacity: 0.7 };

pub struct FluidDrawing;

impl SubsystemDrawing for FluidDrawing {
    fn add_static_shapes(&self, builder: &mut Builder) {
        for fluid in builder.spec.groups.iter().filter_map(|group| group.source().downcast::<Fluid>()) {
            for tap in &fluid.taps {
                let upstream = -tap.velocity.direction().unwrap_or(-Vec3::Y);
                let radius = tap.radius + fluid.spacing();
                let back = tap.position + upstream * (NOZZLE_LENGTH * radius);
                builder.add_between(Mesh::Drum, tap.position, back, radius, plain_solid(Color::NEUTRAL));
            }
            for &drain in &fluid.drains {
                builder.add_box_edges(drain, DRAIN_LINE.pen(Color::named("purple")));
            }
        }
    }
}
