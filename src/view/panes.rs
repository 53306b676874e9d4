//! The division of the canvas into panes, one for each run that is compared side by side.

use super::viewer::Viewer;
use crate::scene::experiment::Arrangement;

/// The fraction of the frame's depth that is taken to show as height, since the camera looks down at an angle.
const DEPTH_AS_HEIGHT: f64 = 0.3;
/// The least and the greatest ratio of width to height that a scene is taken to have, in choosing a grid of panes.
const MIN_ASPECT: f64 = 0.5;
const MAX_ASPECT: f64 = 2.5;

impl Viewer {
    /// The number of panes. It is 1 unless the scene compares runs side by side.
    pub fn pane_count(&self) -> usize {
        let is_side_by_side = self.lab.world().scene().spec.compare.layout == Arrangement::SideBySide;
        1 + if is_side_by_side { self.lab.compared_count() } else { 0 }
    }

    /// The numbers of columns and rows of panes that show the scene largest.
    pub fn pane_grid(&self) -> [usize; 2] {
        let panes = self.pane_count();
        let sides = self.framing.bounds.size();
        let aspect = (sides.x.max(sides.z) / sides.y.max(DEPTH_AS_HEIGHT * sides.z)).clamp(MIN_ASPECT, MAX_ASPECT);
        let scene_height = |[columns, rows]: [usize; 2]| {
            (self.canvas_size[0] / columns as f64 / aspect).min(self.canvas_size[1] / rows as f64)
        };
        let grids = (1..=panes).map(|columns| [columns, panes.div_ceil(columns)]);
        grids.fold([1, panes], |best, grid| if scene_height(grid) > scene_height(best) { grid } else { best })
    }

    /// One pane's width and height, in CSS pixels.
    pub fn pane_size(&self) -> [f64; 2] {
        let grid = self.pane_grid();
        [0, 1].map(|axis| self.canvas_size[axis] / grid[axis] as f64)
    }

    /// The top left pixel of the pane that a pixel is in.
    pub(super) fn pane_origin(&self, pixel: [f64; 2]) -> [f64; 2] {
        let size = self.pane_size();
        let grid = self.pane_grid();
        [0, 1].map(|axis| (pixel[axis] / size[axis]).floor().clamp(0.0, grid[axis] as f64 - 1.0) * size[axis])
    }

    /// A pixel's normalised device coordinates, from −1 to 1 rightward and upward, in the pane with this top left pixel.
    pub(super) fn to_ndc(&self, pixel: [f64; 2], pane_origin: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|axis| pixel[axis] - pane_origin[axis]);
        let [width, height] = self.pane_size();
        [2.0 * x / width - 1.0, 1.0 - 2.0 * y / height]
    }
}
