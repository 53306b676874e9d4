//! Emitters in the draw list: the ages of their points, and the outline of a selected emitter's outlet.

use super::{Life, Lives, SubsystemDrawing};
use crate::base::math::Vec3;
use crate::collision::shapes::Bounds;
use crate::sim::run::with_run;
use crate::subsystems::emitters::emitter::{Emitter, Outlet};
use crate::view::design::{List, Marker};
use crate::view::draw::builder::Builder;
use crate::view::draw::builder::primitives::LineStyle;
use crate::world::World;

/// The line of the shape in which an emitter's points are born.
const OUTLET_LINE: LineStyle = LineStyle { width: 1.2, opacity: 0.7 };
/// The number of great circles through the poles of a spherical outlet.
const OUTLET_MERIDIANS: u8 = 3;

pub struct EmitterDrawing;

impl SubsystemDrawing for EmitterDrawing {
    fn add_selected_marker(&self, builder: &mut Builder, &Marker { item, centre, color, .. }: &Marker) {
        let group = builder.spec.groups.get(item.index).filter(|_| item.list == List::Groups);
        let Some(emitter) = group.and_then(|group| group.source().downcast::<Emitter>()) else { return };
        let axis = emitter.direction.direction().unwrap_or(Vec3::Y);
        let radius = emitter.radius;
        let pen = OUTLET_LINE.pen(color);
        match emitter.shape {
            Outlet::Point => {}
            Outlet::Sphere => builder.add_wire_sphere(centre, radius, axis, OUTLET_MERIDIANS, pen),
            Outlet::Disc => builder.add_circle(centre, radius, axis, pen),
            Outlet::Cone => {
                let (sine, cosine) = libm::sincos(emitter.spread);
                builder.add_circle(centre + axis * (radius * cosine), radius * sine, axis, pen);
            }
            Outlet::Box => builder
                .add_box_edges(Bounds { min: centre - emitter.size / 2.0, max: centre + emitter.size / 2.0 }, pen),
        }
    }

    fn lives<'a>(&self, world: &'a World, member: usize) -> Option<Lives<'a>> {
        let pool_index = world.model().emitter_index(member)?;
        let pool = &world.model().emitter_pools()[pool_index];
        Some(with_run!(world.run(), run => {
            let time = run.state.clock.time;
            let emitter = &run.state.emitters()[pool_index];
            Box::new(move |index| {
                let number = emitter.numbers[index];
                Life { age: time - emitter.birth_time(index), lifetime: pool.lifetime(number), number }
            })
        }))
    }
}
