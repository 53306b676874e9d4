//! Kinematic obstacles, which follow prescribed paths. No contact can push one off its path, so the ledger counts the
//! work that it does as supplied energy.

use super::trajectory::{Endpoint, Trajectory};
use crate::base::math::{Quat, Vec3};
use crate::formula::TimeFormula;
use crate::schema::record;

record! {
    /// How an obstacle moves, as formulas of the time `t`. It is rotated about its pivot, and then displaced.
    pub struct Motion {
        /// The obstacle's displacement along x, y and z.
        offset: [TimeFormula; 3] = ["0", "0", "0"], unit("m");
        /// The angle of rotation, anticlockwise about the axis.
        angle: TimeFormula = "0", unit("rad");
        /// The axis of rotation, of any length.
        axis: Vec3 = [0, 0, 1];
        /// A point on the axis of rotation.
        pivot: Vec3 = [0, 0, 0], unit("m"), place();
    }
}

/// The rigid transform of an obstacle at one instant: a rotation about its pivot, and then a translation.
///
/// The obstacle's local frame is the one in which the scene gives its shape.
#[derive(Clone, Copy)]
pub struct Pose {
    /// The centre of rotation, in the obstacle's local frame.
    pub pivot: Vec3,
    /// The position of the pivot in the world.
    pub centre: Vec3,
    /// The rotation from the obstacle's local frame to the world's.
    pub rotation: Quat,
}

impl Pose {
    /// The identity transform, which is the pose of an obstacle that has no motion.
    pub const STILL: Self = Self { pivot: Vec3::ZERO, centre: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// Transforms a point from the obstacle's local frame to the world's.
    pub fn to_world(self, point: Vec3) -> Vec3 {
        self.centre + self.rotation.rotate(point - self.pivot)
    }

    /// Transforms a point from the world's frame to the obstacle's local frame.
    pub fn to_local(self, point: Vec3) -> Vec3 {
        self.pivot + self.rotation.inverse().rotate(point - self.centre)
    }
}

/// An obstacle's pose, velocity and acceleration at one instant.
#[derive(Clone, Copy)]
pub struct KinematicState {
    pub pose: Pose,
    /// The velocity v of the obstacle's pivot, in m/s.
    pub velocity: Vec3,
    /// The obstacle's angular velocity ω, in rad/s.
    pub angular_velocity: Vec3,
    /// The acceleration a of the obstacle's pivot, in m/s².
    pub acceleration: Vec3,
    /// The obstacle's angular acceleration α, in rad/s².
    pub angular_acceleration: Vec3,
}

impl KinematicState {
    /// The state of an obstacle that has no motion.
    pub const STILL: Self = Self {
        pose: Pose::STILL,
        velocity: Vec3::ZERO,
        angular_velocity: Vec3::ZERO,
        acceleration: Vec3::ZERO,
        angular_acceleration: Vec3::ZERO,
    };

    /// The acceleration a + α × r + ω × (ω × r) of the obstacle's material at a point in the world, in m/s².
    pub fn point_acceleration(&self, point: Vec3) -> Vec3 {
        let arm = point - self.pose.centre;
        let centripetal = self.angular_velocity.cross(self.angular_velocity.cross(arm));
        self.acceleration + self.angular_acceleration.cross(arm) + centripetal
    }

    /// The velocity v + ω × r of the obstacle's material at a point in the world, in m/s.
    pub fn point_velocity(&self, point: Vec3) -> Vec3 {
        self.velocity + self.angular_velocity.cross(point - self.pose.centre)
    }
}

impl Motion {
    /// The position and velocity of the pivot in the world, at a time in seconds.
    fn pivot_at(&self, time: f64) -> Endpoint {
        let [[x, vx, ..], [y, vy, ..], [z, vz, ..]] = self.offset.each_ref().map(|formula| formula.at(time));
        Endpoint { position: self.pivot + Vec3::new(x, y, z), velocity: Vec3::new(vx, vy, vz) }
    }

    fn unit_axis(&self) -> Vec3 {
        self.axis.direction().unwrap_or(Vec3::Z)
    }

    /// The obstacle's pose at a time in seconds.
    pub fn pose(&self, time: f64) -> Pose {
        let centre = self.pivot_at(time).position;
        let [angle, ..] = self.angle.at(time);
        Pose { pivot: self.pivot, centre, rotation: Quat::IDENTITY.rotated_by(self.unit_axis() * angle) }
    }

    /// The obstacle's state at a time in seconds. The velocities and accelerations are the derivatives of the formulas.
    pub fn state(&self, time: f64) -> KinematicState {
        let [[x, vx, ax], [y, vy, ay], [z, vz, az]] = self.offset.each_ref().map(|formula| formula.at(time));
        let axis = self.unit_axis();
        let [angle, angular_velocity, angular_acceleration] = self.angle.at(time).map(|value| axis * value);
        let centre = self.pivot + Vec3::new(x, y, z);
        KinematicState {
            pose: Pose { pivot: self.pivot, centre, rotation: Quat::IDENTITY.rotated_by(angle) },
            velocity: Vec3::new(vx, vy, vz),
            angular_velocity,
            acceleration: Vec3::new(ax, ay, az),
            angular_acceleration,
        }
    }

    /// The obstacle's sweep from `time` to `time + dt`, or `None` if a formula has no finite value at either end.
    pub fn sweep(&self, time: f64, dt: f64) -> Option<Sweep> {
        let path = Trajectory::new(self.pivot_at(time), self.pivot_at(time + dt), dt);
        let [start_angle, ..] = self.angle.at(time);
        let [end_angle, ..] = self.angle.at(time + dt);
        let angular_velocity = self.unit_axis() * ((end_angle - start_angle) / dt);
        let [start_rotation, end_rotation] =
            [start_angle, end_angle].map(|angle| Quat::IDENTITY.rotated_by(self.unit_axis() * angle));
        let is_finite = (path.reach + angular_velocity.length()).is_finite();
        is_finite.then_some(Sweep { path, angular_velocity, pivot: self.pivot, start_rotation, end_rotation, dt })
    }
}

/// The motion of a kinematic obstacle over one step: its pivot follows a parabola, and it rotates at a steady rate.
pub struct Sweep {
    /// The path of the obstacle's pivot in the world.
    pub path: Trajectory,
    /// The obstacle's mean angular velocity ω over the step, in rad/s.
    pub angular_velocity: Vec3,
    /// The centre of rotation, in the obstacle's local frame.
    pivot: Vec3,
    start_rotation: Quat,
    end_rotation: Quat,
    dt: f64,
}

impl Sweep {
    /// The obstacle's pose `time_left` seconds before the end of the step. It is exact at both ends of the step.
    pub fn pose(&self, time_left: f64) -> Pose {
        let (centre, rotation) = if time_left == self.dt {
            (self.path.start_position, self.start_rotation)
        } else if time_left == 0.0 {
            (self.path.end_position, self.end_rotation)
        } else {
            (self.path.position_at(time_left), self.end_rotation.rotated_by(self.angular_velocity * -time_left))
        };
        Pose { pivot: self.pivot, centre, rotation }
    }

    /// The velocity v + ω × r of the obstacle's material at a point in the world, `time_left` seconds before the end of
    /// the step.
    pub fn point_velocity(&self, point: Vec3, time_left: f64) -> Vec3 {
        self.path.velocity_at(time_left) + self.angular_velocity.cross(point - self.path.position_at(time_left))
    }

    /// The obstacle's pose and velocity `time_left` seconds before the end of the step.
    pub fn state(&self, time_left: f64) -> KinematicState {
        KinematicState {
            pose: self.pose(time_left),
            velocity: self.path.velocity_at(time_left),
            angular_velocity: self.angular_velocity,
            acceleration: self.path.acceleration,
            angular_acceleration: Vec3::ZERO,
        }
    }

    /// The part of the sweep that begins `time_left` seconds before the end of the step, and lasts `dt` seconds.
    pub fn slice(&self, time_left: f64, dt: f64) -> Self {
        let [start, end] = [time_left, (time_left - dt).max(0.0)].map(|time_left| {
            let Pose { centre, rotation, .. } = self.pose(time_left);
            (Endpoint { position: centre, velocity: self.path.velocity_at(time_left) }, rotation)
        });
        Self { path: Trajectory::new(start.0, end.0, dt), start_rotation: start.1, end_rotation: end.1, dt, ..*self }
    }

    /// How far the obstacle's material moves over the step, in m, where the middle of its chord is at a point in the world.
    pub fn chord(&self, middle: Vec3) -> Vec3 {
        let path = &self.path;
        let arm = middle - (path.start_position + path.end_position) / 2.0;
        // A turn by θ has the chord 2·tan(θ/2) times the arm of its middle, here to fourth order in θ.
        let rotation = self.angular_velocity * self.dt;
        path.end_position - path.start_position + rotation.cross(arm) * (1.0 + rotation.length_squared() / 12.0)
    }

    /// A bound on how far any part of the obstacle that comes within `radius` of `point` can move in the step, in m.
    pub fn displacement_bound(&self, point: Vec3, radius: f64) -> f64 {
        let arm = (point - self.path.start_position).length() + radius + self.path.reach;
        // No rotation moves a point by more than twice its arm.
        self.path.reach + (self.angular_velocity.length() * self.dt).min(2.0) * arm
    }
}
