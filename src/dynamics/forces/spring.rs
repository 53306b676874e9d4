//! Damped springs, which may be attached off centre.
//!
//! With d from the first attachment point to the second, u the second's velocity relative to the first, and n = d/|d|,
//! the force on the first is
//!
//! ```text
//! F = k·(|d| − L)·n + c·(u·n)·n     axial damping
//! F = k·(|d| − L)·n + c·u           relative damping
//! ```
//!
//! and −F on the second. The potential is ½·k·(|d| − L)².

use super::{Flow, Response, Stage};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::{Point, Points};
use crate::look::SpringLook;
use crate::schema::{Effect, choice, record};

choice! {
    pub enum DampingMode {
        Axial = "axial",
        Relative = "relative",
    }
}

record! {
    /// A spring and a damper between two bodies.
    pub struct SpringSpec {
        /// A name for paths to use.
        id: Option<String>, effect(Effect::Restart);
        /// The ids of two bodies, or of a group's points such as `dust/3`.
        between: [String; 2], effect(Effect::Restart), names(&["bodies", "groups"]);
        /// The force for each metre of stretch.
        stiffness: f64, unit("N/m"), min(0.0), example("20");
        /// The length at which it is slack. The default is its length at the start.
        rest_length: Option<f64>, unit("m"), min(0.0);
        /// The force for each metre per second of its ends' relative speed.
        damping: f64 = 0, unit("kg/s"), min(0.0);
        /// Whether the damper resists motion along the spring only, or all relative motion of its ends.
        damping_mode: DampingMode = "axial";
        /// Where it is attached, from each body's centre in that body's frame. An off-centre pull turns a sphere.
        offsets: [Vec3; 2] = [[0, 0, 0], [0, 0, 0]], unit("m");
        /// How it is drawn.
        look: SpringLook = {}, effect(Effect::Looks);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct End {
    pub slot: usize,
    pub offset: Vec3,
    /// The body's place among the stage's rotors, if it is one.
    pub rotor: Option<usize>,
}

impl End {
    /// Where it is, given its body.
    pub fn on(&self, point: &Point) -> Vec3 {
        point.position + point.orientation.rotate(self.offset)
    }

    /// The attachment point's arm from the body's centre, and its velocity about that.
    fn arm<R: Real>(&self, stage: &Stage<R>) -> (Vec3<R>, Vec3<R>) {
        let (orientation, spin) = match self.rotor {
            Some(rotor) => stage.rotors[rotor],
            None => (stage.points.get(self.slot).orientation.cast(), Vec3::ZERO),
        };
        let arm = orientation.rotate(self.offset.cast());
        (arm, spin.cross(arm))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spring {
    pub ends: [End; 2],
    pub stiffness: f64,
    pub rest_length: f64,
    pub damping: f64,
    pub mode: DampingMode,
}

impl Spring {
    #[inline(always)]
    pub fn apply<R: Real>(&self, stage: &Stage<R>, response: &mut Response<R>) {
        let [first, second] = &self.ends;
        let ((from, from_velocity), (to, to_velocity)) = (stage.motion(first.slot), stage.motion(second.slot));
        let force = if first.offset == Vec3::ZERO && second.offset == Vec3::ZERO {
            self.force(to - from, to_velocity - from_velocity, response)
        } else {
            let arms = [first.arm(stage), second.arm(stage)];
            let force = self.force(
                (to + arms[1].0) - (from + arms[0].0),
                (to_velocity + arms[1].1) - (from_velocity + arms[0].1),
                response,
            );
            for ((end, (arm, _)), force) in self.ends.iter().zip(arms).zip([force, -force]) {
                end.rotor.into_iter().for_each(|rotor| response.torque[rotor] += arm.cross(force));
            }
            force
        };
        response.push(stage, first.slot, force);
        response.push(stage, second.slot, -force);
    }

    /// On the first end, given the second's position and velocity relative to it.
    #[inline(always)]
    fn force<R: Real>(&self, span: Vec3<R>, velocity: Vec3<R>, response: &mut Response<R>) -> Vec3<R> {
        // Ends that meet have no axis. They part along their relative velocity, so all of it is then axial.
        let axis = span.direction();
        let stretch = span - axis.unwrap_or(Vec3::ZERO) * R::of(self.rest_length);
        let resisted = match (self.mode, axis) {
            (DampingMode::Axial, Some(axis)) => axis * velocity.dot(axis),
            _ => velocity,
        };
        response.power[Flow::Damping] += self.damping * resisted.length_squared().to_f64();
        stretch * R::of(self.stiffness) + resisted * R::of(self.damping)
    }

    /// Those of its ends, the lower first.
    pub fn slots(&self) -> [usize; 2] {
        let [first, second] = self.ends.map(|end| end.slot);
        [first.min(second), first.max(second)]
    }

    pub fn length<R: Real>(&self, points: &Points<R>) -> f64 {
        let [from, to] = self.ends.map(|end| end.on(&points.get(end.slot)));
        (to - from).length()
    }

    pub fn potential<R: Real>(&self, points: &Points<R>) -> f64 {
        let stretch = self.length(points) - self.rest_length;
        0.5 * self.stiffness * stretch * stretch
    }
}
