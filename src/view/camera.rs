//! The orbit camera.
//!
//! It starts where the scene puts it, or where the whole frame is in view. What the user does is kept apart from that,
//! as an [`Orbit`], so that a turned camera still fits a window of any shape.

use super::framing::Framing;
use crate::base::math::{Quat, Vec3};
use crate::scene::view::View;
use std::f64::consts::{FRAC_PI_2, TAU};

/// The ratio of width to height below which a scene's own camera widens its view, so as not to lose its sides on a narrow screen.
const MIN_AUTHORED_ASPECT: f64 = 1.25;
/// The tangent of half the vertical field of view for a flat scene. It is narrow, so that there is little perspective.
const FLAT_HALF_HEIGHT: f64 = 0.14;
/// The tangent of half the vertical field of view for a scene in three dimensions.
const SOLID_HALF_HEIGHT: f64 = 0.26;
/// The slope at which the camera looks down on a flat scene with an open floor, so that the floor shows.
const FLOOR_SLOPE: f64 = 0.14;
/// The direction from the target to the camera in a scene in three dimensions that gives none.
const DEFAULT_DIRECTION: Vec3 = Vec3::new(0.5, 0.36, 1.0);
/// The factor by which the view is wider than the frame.
const FIT_MARGIN: f64 = 1.14;
/// The least half side that the frame is taken to have, as a fraction of its diagonal.
const MIN_HALF_SIDE: f64 = 0.01;
/// The greatest elevation of the camera, in radians. At a pole its rightward direction would be undefined.
const MAX_ELEVATION: f64 = FRAC_PI_2 - 0.01;

/// How the user has moved the camera from its starting place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The rotation about the vertical, in radians.
    pub yaw: f64,
    /// The rise in elevation, in radians.
    pub pitch: f64,
    /// The factor on the camera's distance from its target.
    pub zoom: f64,
    /// The displacement of the target, in m.
    pub pan: Vec3,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { yaw: 0.0, pitch: 0.0, zoom: 1.0, pan: Vec3::ZERO }
    }
}

/// A perspective camera in a window of one shape. It projects to normalised device coordinates, from −1 to 1 rightward and upward.
#[derive(Clone, Copy)]
pub struct Camera {
    /// The camera's position, in m.
    pub eye: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    /// The unit vector along the line of sight.
    pub forward: Vec3,
    /// The distance from the eye to the target, in m.
    pub distance: f64,
    /// Half the view's width and height at unit depth, which are the tangents of half the fields of view.
    pub half_extent: [f64; 2],
    /// The camera's angle above the target before the user's pitch, in radians.
    base_elevation: f64,
}

/// Where a camera starts, before the user moves it.
struct Placement {
    target: Vec3,
    /// A vector of any length from the target toward the eye.
    toward_eye: Vec3,
    /// The unit vector about which the camera orbits.
    vertical: Vec3,
    /// The tangent of half the vertical field of view.
    half_height: f64,
    /// The distance from the eye to the target in m, or `None` for the distance that fits the frame.
    distance: Option<f64>,
}

impl Placement {
    fn new(view: &View, framing: &Framing, aspect: f64) -> Self {
        if let Some(camera) = &view.camera {
            let toward_eye = camera.position - camera.target;
            return Self {
                target: camera.target,
                toward_eye,
                vertical: camera.up.direction().unwrap_or(Vec3::Y),
                half_height: libm::tan(camera.fov / 2.0) * (MIN_AUTHORED_ASPECT / aspect).max(1.0),
                distance: Some(toward_eye.length()),
            };
        }
        let slope = if framing.has_floor && !framing.is_enclosed { FLOOR_SLOPE } else { 0.0 };
        let face_on = framing.flat_axis.map(|axis| Vec3::AXES[axis] + Vec3::Y * slope);
        Self {
            target: framing.bounds.centre(),
            toward_eye: view.direction.or(face_on).unwrap_or(DEFAULT_DIRECTION),
            vertical: Vec3::Y,
            half_height: if face_on.is_some() { FLAT_HALF_HEIGHT } else { SOLID_HALF_HEIGHT } * (1.0 / aspect).max(1.0),
            distance: None,
        }
    }
}

impl Camera {
    /// The camera for a window whose width is `aspect` times its height.
    pub fn new(view: &View, framing: &Framing, orbit: &Orbit, aspect: f64) -> Self {
        let Placement { target, toward_eye, vertical, half_height, distance } = Placement::new(view, framing, aspect);
        let back = toward_eye.direction().unwrap_or(Vec3::Z);
        let right_of = |up: Vec3| up.cross(back).direction();
        let right = right_of(vertical).or(right_of(-Vec3::Z)).unwrap_or(Vec3::X);
        let half_extent = [half_height * aspect, half_height];
        let distance = orbit.zoom
            * distance.unwrap_or_else(|| fitting_distance(framing, [right, back.cross(right), back], half_extent));

        let rotation = Quat::IDENTITY.rotated_by(right * -orbit.pitch).rotated_by(vertical * orbit.yaw);
        let base_elevation = libm::asin(back.dot(vertical).clamp(-1.0, 1.0));
        let right = rotation.rotate(right);
        let back = rotation.rotate(back);
        Self {
            eye: target + orbit.pan + back * distance,
            right,
            up: back.cross(right),
            forward: -back,
            distance,
            half_extent,
            base_elevation,
        }
    }

    /// A point's distance along the line of sight, in m. It is negative behind the camera.
    pub fn depth(&self, point: Vec3) -> f64 {
        (point - self.eye).dot(self.forward)
    }

    /// The normalised device coordinates of a point in front of the camera.
    pub fn project(&self, point: Vec3) -> [f64; 2] {
        let offset = (point - self.eye) / self.depth(point);
        [offset.dot(self.right) / self.half_extent[0], offset.dot(self.up) / self.half_extent[1]]
    }

    /// The point that has these normalised device coordinates and this depth, in m.
    pub fn unproject(&self, [x, y]: [f64; 2], depth: f64) -> Vec3 {
        self.eye + (self.forward + self.right * (x * self.half_extent[0]) + self.up * (y * self.half_extent[1])) * depth
    }
}

/// The least distance from the frame's centre, in m, at which a camera with these axes has every corner in view, with a margin.
fn fitting_distance(framing: &Framing, [right, up, back]: [Vec3; 3], half_extent: [f64; 2]) -> f64 {
    let half = (framing.bounds.size() / 2.0).max(Vec3::splat(MIN_HALF_SIDE * framing.diagonal()));
    let distances = (0..8).map(|corner| {
        let sign = |bit: u32| if corner >> bit & 1 == 0 { -1.0 } else { 1.0 };
        let corner = Vec3::new(half.x * sign(0), half.y * sign(1), half.z * sign(2));
        corner.dot(back)
            + FIT_MARGIN * (corner.dot(right).abs() / half_extent[0]).max(corner.dot(up).abs() / half_extent[1])
    });
    distances.fold(0.0, f64::max)
}

impl Orbit {
    /// The least and the greatest zoom.
    pub const ZOOM_RANGE: (f64, f64) = (1e-3, 1e3);

    /// Orbits by these angles, in radians, stopping short of the poles.
    pub fn rotate(&mut self, camera: &Camera, yaw: f64, pitch: f64) {
        self.yaw = (self.yaw + yaw) % TAU;
        self.pitch =
            (camera.base_elevation + self.pitch + pitch).clamp(-MAX_ELEVATION, MAX_ELEVATION) - camera.base_elevation;
    }

    /// Multiplies the camera's distance from its target by a factor.
    pub fn zoom_by(&mut self, factor: f64) {
        self.zoom = (self.zoom * factor).clamp(Self::ZOOM_RANGE.0, Self::ZOOM_RANGE.1);
    }

    /// Moves the target so that the picture slides by this much, in normalised device coordinates.
    pub fn slide(&mut self, camera: &Camera, by: [f64; 2]) {
        self.pan -= camera.unproject(by, camera.distance) - camera.unproject([0.0; 2], camera.distance);
    }
}
