//! Soft bodies in the view: the spacing of their points, and the room that they need to fall.

use super::SubsystemView;
use crate::collision::shapes::Bounds;
use crate::pipeline::model::Model;
use crate::world::World;

pub struct SoftView;

impl SubsystemView for SoftView {
    fn point_spacing(&self, model: &Model, member: usize) -> Option<f64> {
        model.soft_body(member).map(|(_, body)| body.properties.spacing)
    }

    /// There is time to run only the first moments of a large soft body, so one that hangs gets its own size of room below each pin.
    fn extend_frame(&self, world: &World, frame: &mut Bounds) {
        let model = world.model();
        let Some(down) = model.forces.gravity.direction() else { return };
        for bodies in model.soft_bodies() {
            for body in bodies.list.iter().filter(|body| body.properties.can_be_cut) {
                for &pin in
                    model.constraints.pins.iter().filter(|slot| body.rows.contains(&slot.wrapping_sub(bodies.origin)))
                {
                    frame.include(world.position(pin) + down * body.properties.size, 0.0);
                }
            }
        }
    }
}
