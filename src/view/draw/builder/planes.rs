//! Draws unbounded planes: the grid, floors, and the walls of containers.

use super::Builder;
use super::materials::rgba;
use super::primitives::LineStyle;
use super::triangles::SurfaceKind;
use crate::base::math::Vec3;
use crate::collision::Pose;
use crate::collision::shapes::{Bounds, Plane};
use crate::look::SurfaceLook;
use crate::view::draw::list::Sheet;
use crate::view::framing::FLOOR_NORMAL_Y;

/// The corners of a square, anticlockwise.
pub(super) const SQUARE_CORNERS: [[f64; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
/// How far from the frame's centre an unbounded ruled plane is drawn, in picture units.
const RULED_EXTENT: f64 = 1.15;
/// How far from the frame's centre an unbounded textured plane is drawn, in picture units.
const TEXTURED_EXTENT: f64 = 1.5;
/// The gap between a flat scene's frame and its backdrop, in picture units.
const BACKDROP_GAP: f64 = 0.004;
/// The gap between the frame and the grid under a scene that has no floor, in picture units.
const GROUND_GAP: f64 = 0.03;
/// The number of squares between two heavy lines of the grid, as in sheet.wgsl.
const MAJOR_GRID_SQUARES: f64 = 5.0;
const GRID_OPACITY: f32 = 0.17;
/// The fraction of ink that is mixed into the background to colour a floor.
const FLOOR_INK: f32 = 0.1;
/// The fraction of ink that is mixed into the background to colour a wall.
const WALL_INK: f32 = 0.035;
/// The opacity of an untextured floor or wall.
const WALL_OPACITY: f32 = 0.9;
/// The line of the edges of a container that is at rest.
const CONTAINER_EDGE: LineStyle = LineStyle { width: 1.25, opacity: 0.35 };
/// The line of the edges of each wall of a container that moves. Each edge is drawn twice, once for each wall.
const MOVING_CONTAINER_EDGE: LineStyle = LineStyle { width: 1.25, opacity: 0.2 };

/// An interval along one direction in a plane.
#[derive(Clone, Copy)]
struct Span {
    direction: Vec3,
    /// The coordinate of the interval's middle, in m.
    middle: f64,
    /// Half the interval's length, in m.
    half_length: f64,
}

/// The corners of the rectangle of a plane that two spans cover.
fn rectangle(plane: Plane, [u, v]: [Span; 2]) -> [Vec3; 4] {
    SQUARE_CORNERS.map(|[x, y]| {
        plane.normal * plane.offset
            + u.direction * (u.middle + x * u.half_length)
            + v.direction * (v.middle + y * v.half_length)
    })
}

impl Builder<'_> {
    /// The plane behind a flat scene, or `None` if the scene is not flat, has no grid, or is in a container.
    fn backdrop(&self) -> Option<Plane> {
        let framing = &self.viewer.framing;
        let normal = Vec3::AXES[framing.flat_axis.filter(|_| self.spec.view.grid && !framing.is_enclosed)?];
        Some(Plane { normal, offset: normal.dot(framing.bounds.min) - BACKDROP_GAP * self.unit })
    }

    /// All of space that is in front of the backdrop. Planes are cut off there, so that a flat scene's floor meets its backdrop.
    fn space_before_backdrop(&self) -> Bounds {
        let mut space = Bounds::EVERYTHING;
        if let Some(Plane { normal, offset }) = self.backdrop() {
            space.min = normal.zip(space.min, |component, unbounded| if component == 0.0 { unbounded } else { offset });
        }
        space
    }

    /// Adds graph paper behind a flat scene, or under a scene that has no floor. It shows the scale, and receives the shadows.
    pub(super) fn add_grid(&mut self) {
        let framing = &self.viewer.framing;
        let transparent = rgba(self.background, 0.0);
        if let Some(backdrop) = self.backdrop() {
            let floor = if framing.has_floor { framing.bounds.min.y } else { f64::NEG_INFINITY };
            let above_floor = Bounds { min: Vec3 { y: floor, ..Bounds::EVERYTHING.min }, ..Bounds::EVERYTHING };
            self.add_sheet(backdrop, above_floor, true, transparent);
        } else if self.spec.view.grid && !framing.has_floor {
            let ground = Plane { normal: Vec3::Y, offset: framing.bounds.min.y - GROUND_GAP * self.unit };
            self.add_sheet(ground, Bounds::EVERYTHING, true, transparent);
        }
    }

    /// Adds a plane of an obstacle that keeps its place or has no bounds. `container` is the box that the plane is a side of, if it is
    /// one. A plane that `is_thin` is seen from both sides, and any other only from the front, so that a room can be looked into.
    pub(super) fn add_plane(&mut self, plane: Plane, is_thin: bool, container: Option<Bounds>, look: &SurfaceLook) {
        if self.texture(&look.material).is_some() {
            if is_thin || plane.height(self.viewer.camera().eye) > 0.0 {
                let reach = container.map_or(TEXTURED_EXTENT * self.unit, |_| f64::INFINITY);
                let corners = rectangle(plane, self.spans(plane, container.unwrap_or(Bounds::EVERYTHING), reach));
                let kind = if container.is_some() { SurfaceKind::Wall } else { SurfaceKind::Ground };
                self.add_quad(corners, look, kind, Pose::STILL);
            }
            return;
        }
        let ink = if plane.normal.y > FLOOR_NORMAL_Y { FLOOR_INK } else { WALL_INK };
        // A material's colour is meant to be multiplied by its texture, which design mode does not show.
        let given = if self.viewer.design.is_some() { look.color } else { self.given_color(look) };
        let color = rgba(given.unwrap_or(self.background.mix(self.ink, ink)), WALL_OPACITY);
        let open_space = self.space_before_backdrop();
        self.add_sheet(plane, container.unwrap_or(open_space), container.is_none(), color);
        if is_thin {
            self.add_sheet(Plane { normal: -plane.normal, offset: -plane.offset }, open_space, true, color);
        } else if let Some(container) = container.filter(|_| plane.normal == Vec3::Y) {
            // The container's edges are drawn once, with its floor.
            self.add_box_edges(container, CONTAINER_EDGE.pen(self.ink));
        }
    }

    /// Adds a side of a container that moves. The plane and the container are in the container's own coordinates.
    pub(super) fn add_moving_wall(&mut self, plane: Plane, container: Bounds, look: &SurfaceLook, pose: Pose) {
        let corners = rectangle(plane, self.spans(plane, container, f64::INFINITY));
        if plane.height(pose.to_local(self.viewer.camera().eye)) > 0.0 {
            self.add_quad(corners, look, SurfaceKind::Wall, pose);
        }
        let pen = MOVING_CONTAINER_EDGE.pen(self.ink);
        for side in 0..4 {
            self.add_line(pose.to_world(corners[side]), pose.to_world(corners[(side + 1) % 4]), pen);
        }
    }

    /// Two perpendicular spans that cover the part of a plane within `reach` of the frame's centre, in m. A span that lies along an
    /// axis is also cut off at the box `within`.
    fn spans(&self, plane: Plane, within: Bounds, reach: f64) -> [Span; 2] {
        let u = Vec3::Y.cross(plane.normal).direction().unwrap_or(Vec3::X);
        [u, plane.normal.cross(u)].map(|direction| {
            let mut low = direction.dot(self.origin) - reach;
            let mut high = direction.dot(self.origin) + reach;
            if let Some(axis) = direction.to_array().iter().position(|component| component.abs() == 1.0) {
                let [a, b] =
                    [within.min, within.max].map(|corner| corner.to_array()[axis] * direction.to_array()[axis]);
                low = low.max(a.min(b));
                high = high.min(a.max(b));
            }
            Span { direction, middle: (low + high) / 2.0, half_length: ((high - low) / 2.0).max(0.0) }
        })
    }

    /// Adds the part of a plane that is `within` a box, ruled with the grid. One that `fades` ends near the frame.
    fn add_sheet(&mut self, plane: Plane, within: Bounds, fades: bool, color: [u8; 4]) {
        let spacing = self.viewer.framing.grid_spacing();
        let [u, v] = self.spans(plane, within, if fades { RULED_EXTENT * self.unit } else { f64::INFINITY });
        // The grid repeats at each heavy line, and the remainder keeps its coordinates small enough for an f32.
        let squares = [
            u.middle / spacing % MAJOR_GRID_SQUARES,
            v.middle / spacing % MAJOR_GRID_SQUARES,
            u.half_length / spacing,
            v.half_length / spacing,
        ];
        self.list.sheets.push(Sheet {
            centre: self.position(plane.normal * plane.offset + u.direction * u.middle + v.direction * v.middle),
            fade: if fades { RULED_EXTENT as f32 } else { 0.0 },
            u: (u.direction * (u.half_length / self.unit)).cast().to_array(),
            v: (v.direction * (v.half_length / self.unit)).cast().to_array(),
            grid: squares.map(|count| count as f32),
            color,
            ink: rgba(self.ink, if self.spec.view.grid { GRID_OPACITY } else { 0.0 }),
        });
    }
}
