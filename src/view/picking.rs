//! Picking: finding the free point that is under a pixel.

use super::viewer::Viewer;
use crate::look::Shape;

/// The factor by which the pointer's tolerance is smaller for the points of a loose group or a fluid. They fill much of the picture,
/// and a drag between them is meant for the camera.
const CROWDED_TOLERANCE_DIVISOR: f64 = 4.0;

/// A point that is under the pointer, or near it.
#[derive(Clone, Copy)]
pub(super) struct PointHit {
    pub slot: usize,
    /// The distance from the pointer to the point's outline, in pixels. It is negative inside the outline.
    pub miss: f64,
    /// The point's distance along the camera's line of sight, in m.
    pub depth: f64,
}

impl PointHit {
    /// Whether this hit is to be preferred to another. The nearer miss wins, and of two that the pointer is on, the one in front.
    pub fn beats(&self, other: &Self) -> bool {
        (self.miss.max(0.0), self.depth) < (other.miss.max(0.0), other.depth)
    }
}

impl Viewer {
    /// The free points of a member whose outlines are within `tolerance` pixels of a pixel.
    pub(super) fn points_near(&self, member: usize, pixel: [f64; 2], tolerance: f64) -> impl Iterator<Item = PointHit> {
        let camera = self.camera();
        let world = self.lab.world();
        let lag = self.lab.main_run.lag(self.lab.displayed_time());
        let [width, height] = self.pane_size();
        let [x, y] = self.to_ndc(pixel, self.pane_origin(pixel));
        let radius = self.pick_radius(member);
        world.living(member).filter(|&slot| !world.model().is_held(slot)).filter_map(move |slot| {
            let position = self.lab.main_run.interpolated_point(slot, lag).position;
            let [point_x, point_y] = camera.project(position);
            let depth = camera.depth(position);
            let miss = libm::hypot((point_x - x) * width, (point_y - y) * height) / 2.0
                - radius / (depth * camera.half_extent[1]) * height / 2.0;
            (depth > 0.0 && miss <= tolerance).then_some(PointHit { slot, miss, depth })
        })
    }

    /// The slot of the front free point under a pixel, or else of the nearest within `tolerance` pixels. Of a fluid, it is the
    /// particle that is nearest to the ray through the pixel.
    pub fn pick(&self, pixel: [f64; 2], tolerance: f64) -> Option<usize> {
        let world = self.lab.world();
        let crowded_tolerance = tolerance / CROWDED_TOLERANCE_DIVISOR;
        let mut best: Option<PointHit> = None;
        let mut consider = |hit: PointHit| {
            if best.is_none_or(|best| hit.beats(&best)) {
                best = Some(hit);
            }
        };
        for (index, member) in world.model().members.iter().enumerate() {
            let is_loose = member.is_group && !member.is_meshed();
            // In a cloud of dust every pixel is near a point, so dust is never picked.
            let is_dust = is_loose && matches!(self.appearance(index).shape, Shape::Point | Shape::Sprite);
            if member.is_meshless() {
                // A fluid counts as being behind everything, so that a body in the fluid can be picked.
                let nearest =
                    self.points_near(index, pixel, crowded_tolerance).min_by(|a, b| a.miss.total_cmp(&b.miss));
                nearest.into_iter().for_each(|hit| consider(PointHit { depth: f64::MAX, ..hit }));
            } else if world.scene().spec.look(index).visible
                && !member.is_transient()
                && !member.is_passive()
                && !is_dust
            {
                self.points_near(index, pixel, if is_loose { crowded_tolerance } else { tolerance })
                    .for_each(&mut consider);
            }
        }
        best.map(|hit| hit.slot)
    }
}
