//! Soft bodies in the view: cutting them, and leaving them room to fall.

use super::SubsystemView;
use crate::collision::shapes::Bounds;
use crate::dynamics::blade::Blade;
use crate::pipeline::model::Model;
use crate::view::viewer::Viewer;
use crate::world::World;

/// How far right of and above the selected point a keyboard's cut is centred, as a fraction of the spacing between points. The cut
/// then crosses the point's links, and does not pass through the point.
const CROSS_OFFSET: f64 = 0.3;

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

impl Viewer {
    /// Cuts the rope and cloth under a stroke from one pixel to another, at any depth.
    pub fn cut(&mut self, stroke: [[f64; 2]; 2]) {
        let camera = self.camera();
        let pane_origin = self.pane_origin(stroke[0]);
        let through = stroke
            .map(|pixel| self.rounded_for_log(camera.unproject(self.to_ndc(pixel, pane_origin), camera.distance)));
        let blade = Blade { apex: self.rounded_for_log(camera.eye), through };
        _ = self.edit(|lab| lab.cut(blade));
    }

    /// Cuts a cross beside the selected point of a soft body. It is for those who use a keyboard.
    pub fn cut_at_selection(&mut self) {
        let Some(slot) = self.selected_slot() else { return };
        let model = self.lab.world().model();
        let Some(spacing) = model.member_at(slot).and_then(|member| SoftView.point_spacing(model, member)) else {
            return;
        };
        let camera = self.camera();
        let centre = self.lab.world().position(slot) + (camera.right + camera.up) * (CROSS_OFFSET * spacing);
        for arm in [camera.right * spacing, camera.up * spacing] {
            _ = self.edit(|lab| lab.cut(Blade { apex: camera.eye, through: [centre - arm, centre + arm] }));
        }
    }
}
