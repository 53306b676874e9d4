//! Obstacles on prescribed paths. Nothing can push one off its path, and the work that it does is supplied.

use crate::base::math::{Quat, Vec3};
use crate::dynamics::contact::mover::{MassProperties, SolverBody};
use crate::formula::Timed;
use crate::schema::record;

record! {
    /// How an obstacle moves, as formulas of the time `t`. It turns about its pivot, and is then shifted.
    pub struct Motion {
        /// How far it is shifted along x, y and z.
        offset: [Timed; 3] = ["0", "0", "0"], unit("m");
        /// How far it has turned, anticlockwise about the axis.
        angle: Timed = "0", unit("rad");
        /// The axis of that turn, of any length.
        axis: Vec3 = [0, 0, 1];
        /// A point on that axis.
        pivot: Vec3 = [0, 0, 0], unit("m"), place();
    }
}

/// Where an obstacle is at one instant.
#[derive(Clone, Copy)]
pub struct Pose {
    pub pivot: Vec3,
    /// Where the pivot has gone.
    pub centre: Vec3,
    pub turn: Quat,
}

impl Pose {
    pub const STILL: Self = Self { pivot: Vec3::ZERO, centre: Vec3::ZERO, turn: Quat::IDENTITY };

    /// Where a place on the obstacle, as the scene gives it, now is.
    pub fn to_world(self, place: Vec3) -> Vec3 {
        self.centre + self.turn.rotate(place - self.pivot)
    }

    pub fn to_local(self, place: Vec3) -> Vec3 {
        self.pivot + self.turn.inverse().rotate(place - self.centre)
    }
}

/// That, and how it is moving.
pub struct KinematicState {
    pub pose: Pose,
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl KinematicState {
    /// That of the part of it that is at a place.
    pub fn velocity(&self, place: Vec3) -> Vec3 {
        self.velocity + self.spin.cross(place - self.pose.centre)
    }
}

impl Motion {
    /// The pivot's position and velocity, and the angle.
    fn at(&self, time: f64) -> ((Vec3, Vec3), f64) {
        let [x, y, z] = self.offset.each_ref().map(|formula| formula.at(time));
        ((self.pivot + Vec3::new(x[0], y[0], z[0]), Vec3::new(x[1], y[1], z[1])), self.angle.at(time)[0])
    }

    fn unit_axis(&self) -> Vec3 {
        self.axis.direction().unwrap_or(Vec3::Z)
    }

    pub fn pose(&self, time: f64) -> Pose {
        let ((centre, _), angle) = self.at(time);
        Pose { pivot: self.pivot, centre, turn: Quat::IDENTITY.turned(self.unit_axis() * angle) }
    }

    pub fn stance(&self, time: f64) -> KinematicState {
        KinematicState {
            pose: self.pose(time),
            velocity: self.at(time).0.1,
            spin: self.unit_axis() * self.angle.at(time)[1],
        }
    }

    /// There is none where a formula has no finite value.
    pub fn passage(&self, time: f64, dt: f64) -> Option<Sweep> {
        let ((start, before), (end, after)) = (self.at(time), self.at(time + dt));
        let (path, spin) =
            (SolverBody::new(0, start, end, dt, MassProperties::default()), self.unit_axis() * ((after - before) / dt));
        let ends = [before, after].map(|angle| Quat::IDENTITY.turned(self.unit_axis() * angle));
        (path.reach + spin.length()).is_finite().then_some(Sweep { path, spin, pivot: self.pivot, ends, dt })
    }
}

/// An obstacle on its way through one step. Its pivot goes as a point does, and it turns at a steady rate.
pub struct Sweep {
    pub path: SolverBody,
    pub spin: Vec3,
    pivot: Vec3,
    ends: [Quat; 2],
    dt: f64,
}

impl Sweep {
    /// Like a mover's, these take the time that is `left`.
    pub fn pose(&self, left: f64) -> Pose {
        let (centre, turn) = if left == self.dt {
            (self.path.start, self.ends[0])
        } else if left == 0.0 {
            (self.path.position, self.ends[1])
        } else {
            (self.path.position_at(left), self.ends[1].turned(self.spin * -left))
        };
        Pose { pivot: self.pivot, centre, turn }
    }

    /// The velocity of the part of it that is at a place.
    pub fn velocity(&self, place: Vec3, left: f64) -> Vec3 {
        self.path.velocity_at(left) + self.spin.cross(place - self.path.position_at(left))
    }

    /// A bound on how far any part of it that comes within `reach` of a place can go.
    pub fn travel(&self, place: Vec3, reach: f64) -> f64 {
        let arm = (place - self.path.start).length() + reach + self.path.reach;
        self.path.reach + (self.spin.length() * self.dt).min(2.0) * arm
    }
}
