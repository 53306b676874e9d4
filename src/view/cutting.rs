//! Cutting rope and cloth, with the pointer or with the keyboard.

use super::viewer::Viewer;
use crate::dynamics::blade::Blade;

/// How far right of and above the selected point a keyboard's cut is centred, as a fraction of the spacing between points. The cut
/// then crosses the point's links, and does not pass through the point.
const CROSS_OFFSET: f64 = 0.3;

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
        let Some(spacing) = model.member_at(slot).and_then(|member| model.members[member].mesh_spacing) else {
            return;
        };
        let camera = self.camera();
        let centre = self.lab.world().position(slot) + (camera.right + camera.up) * (CROSS_OFFSET * spacing);
        for arm in [camera.right * spacing, camera.up * spacing] {
            _ = self.edit(|lab| lab.cut(Blade { apex: camera.eye, through: [centre - arm, centre + arm] }));
        }
    }
}
