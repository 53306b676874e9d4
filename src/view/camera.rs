//! The orbit camera.
//!
//! It starts where the scene puts it, or where all of the scene is in view. What the user does is kept apart from that,
//! as an [`Orbit`], so that a turned camera still fits a window of any shape.

use super::framing::Framing;
use crate::base::math::{Quat, Vec3};
use crate::scene::view::View;
use std::f64::consts::{FRAC_PI_2, TAU};

/// How the user has moved the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// In radians.
    pub yaw: f64,
    pub pitch: f64,
    /// A factor on the distance.
    pub zoom: f64,
    /// How far the target has moved, in metres.
    pub pan: Vec3,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { yaw: 0.0, pitch: 0.0, zoom: 1.0, pan: Vec3::ZERO }
    }
}

/// A camera in a window of one shape. Places on the screen run from −1 to 1, rightward and upward.
#[derive(Clone, Copy)]
pub struct Camera {
    pub eye: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    pub forward: Vec3,
    /// To the target.
    pub distance: f64,
    /// Half the view's width and height, at unit depth.
    pub spread: [f64; 2],
    /// Its angle above the target, before the user's pitch.
    elevation: f64,
}

impl Camera {
    pub fn new(view: &View, framing: &Framing, orbit: &Orbit, aspect: f64) -> Self {
        let (target, back, vertical, half_height, distance) = match &view.camera {
            Some(camera) => {
                // A camera chosen on a wide screen must not lose its sides on a narrow one.
                let half_height = libm::tan(camera.fov / 2.0) * (1.25 / aspect).max(1.0);
                let back = camera.position - camera.target;
                (camera.target, back, camera.up.direction().unwrap_or(Vec3::Y), half_height, Some(back.length()))
            }
            None => {
                let lift = if framing.has_floor && !framing.is_enclosed { 0.14 } else { 0.0 };
                let face_on = framing.flat_axis.map(|axis| Vec3::AXES[axis] + Vec3::Y * lift);
                let half_height = if face_on.is_some() { 0.14 } else { 0.26 } * (1.0 / aspect).max(1.0);
                let back = view.direction.or(face_on).unwrap_or(Vec3::new(0.5, 0.36, 1.0));
                (framing.bounds.centre(), back, Vec3::Y, half_height, None)
            }
        };
        let back = back.direction().unwrap_or(Vec3::Z);
        let across = |other: Vec3| other.cross(back).direction();
        let right = across(vertical).or(across(-Vec3::Z)).unwrap_or(Vec3::X);
        let spread = [half_height * aspect, half_height];
        let distance = orbit.zoom * distance.unwrap_or_else(|| fit(framing, [right, back.cross(right), back], spread));

        let turn = Quat::IDENTITY.turned(right * -orbit.pitch).turned(vertical * orbit.yaw);
        let elevation = libm::asin(back.dot(vertical).clamp(-1.0, 1.0));
        let (right, back) = (turn.rotate(right), turn.rotate(back));
        Self {
            eye: target + orbit.pan + back * distance,
            right,
            up: back.cross(right),
            forward: -back,
            distance,
            spread,
            elevation,
        }
    }

    pub fn depth(&self, point: Vec3) -> f64 {
        (point - self.eye).dot(self.forward)
    }

    /// Where a point in front of the camera is on the screen.
    pub fn project(&self, point: Vec3) -> [f64; 2] {
        let offset = (point - self.eye) / self.depth(point);
        [offset.dot(self.right) / self.spread[0], offset.dot(self.up) / self.spread[1]]
    }

    /// The point at this depth under a place on the screen.
    pub fn unproject(&self, [x, y]: [f64; 2], depth: f64) -> Vec3 {
        self.eye + (self.forward + self.right * (x * self.spread[0]) + self.up * (y * self.spread[1])) * depth
    }
}

/// The least distance from which every corner of the frame is in view, with a margin.
fn fit(framing: &Framing, [right, up, back]: [Vec3; 3], spread: [f64; 2]) -> f64 {
    const MARGIN: f64 = 1.14;
    let half = (framing.bounds.size() / 2.0).max(Vec3::splat(0.01 * framing.size()));
    let needed = (0..8).map(|corner| {
        let sign = |bit: u32| if corner >> bit & 1 == 0 { -1.0 } else { 1.0 };
        let corner = Vec3::new(half.x * sign(0), half.y * sign(1), half.z * sign(2));
        corner.dot(back) + MARGIN * (corner.dot(right).abs() / spread[0]).max(corner.dot(up).abs() / spread[1])
    });
    needed.fold(0.0, f64::max)
}

impl Orbit {
    /// The least and the most zoom.
    pub const ZOOMS: (f64, f64) = (1e-3, 1e3);

    /// Turns by these angles, stopping short of the poles.
    pub fn turn(&mut self, camera: &Camera, yaw: f64, pitch: f64) {
        const POLE: f64 = FRAC_PI_2 - 0.01;
        self.yaw = (self.yaw + yaw) % TAU;
        self.pitch = (camera.elevation + self.pitch + pitch).clamp(-POLE, POLE) - camera.elevation;
    }

    pub fn scale(&mut self, factor: f64) {
        self.zoom = (self.zoom * factor).clamp(Self::ZOOMS.0, Self::ZOOMS.1);
    }

    /// Slides the picture by this much of the screen.
    pub fn slide(&mut self, camera: &Camera, by: [f64; 2]) {
        self.pan -= camera.unproject(by, camera.distance) - camera.unproject([0.0; 2], camera.distance);
    }
}
