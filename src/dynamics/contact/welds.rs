//! Gives the paths of welded bodies the forces of their welds, which the integrator knows nothing of.
//!
//! Before the contacts are solved, each free path is put onto its joints by Andersen's RATTLE. Afterwards the drift that impacts
//! have left is projected out.

use super::body::SolverBody;
use super::joints::Joints;
use super::row_set::{JointScene, RowSet};
use super::work::ContactWork;
use crate::base::math::Vec3;
use crate::collision::{ContactStep, Endpoint, Trajectory};
use crate::dynamics::constraints::rows::{Rows, Twist};
use crate::dynamics::points::Point;
use crate::dynamics::solver::{Projection, RowBuilder, RowSolver};

/// The most that a body may turn in a step, in rad, for RATTLE's rows from the start of the step to serve.
const LARGEST_RATTLE_TURN: f64 = 0.3;

/// The stage of a step at which welded bodies are put onto their joints.
#[derive(Clone, Copy, PartialEq)]
pub enum WeldStage {
    FreePaths,
    AfterContacts,
}

/// The scratch memory of the welds' projection.
#[derive(Default)]
pub struct Welds {
    /// The bodies of one mechanism.
    set: RowSet,
    start: Vec<Point>,
    end: Vec<Point>,
    start_rows: Rows,
    projection: Projection,
    solver: RowSolver,
}

impl Welds {
    /// Puts the end of each path onto its joints, in every mechanism that has a weld and is not settled.
    #[inline]
    pub fn fit(
        &mut self,
        stage: WeldStage,
        bodies: &mut [SolverBody],
        joints: &Joints,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        for body in (0..bodies.len()).take_while(|_| joints.has_welds()) {
            if joints.leads_welded_mechanism(body) && !joints.mechanism(body).all(|member| bodies[member].is_settled) {
                self.set.clear();
                self.set.add_mechanism(body, joints);
                work.supplied += self.fit_mechanism(stage, bodies, joints, step);
            }
        }
    }

    /// Puts the set's bodies onto their joints, and returns the work in J that moving obstacles do through those.
    fn fit_mechanism(
        &mut self,
        stage: WeldStage,
        bodies: &mut [SolverBody],
        joints: &Joints,
        step: &ContactStep,
    ) -> f64 {
        let Self { set, start, end, start_rows, projection, solver } = self;
        let dt = step.dt;
        let scene = JointScene { joints, bodies, step };
        set.read_points(start, scene, dt);
        set.read_points(end, scene, 0.0);
        let turns_little = end.iter().all(|point| point.angular_velocity.length() * dt < LARGEST_RATTLE_TURN);
        let build: &mut RowBuilder = &mut |points, rows| set.joint_rows(rows, points, scene, 0.0);
        let rattles = stage == WeldStage::FreePaths && turns_little;
        if rattles {
            set.joint_rows(start_rows, start, scene, dt);
        }
        build(end, &mut projection.rows);
        projection.correct_positions(solver, end, build, rattles.then_some((&*start_rows, dt)));
        projection.correct_velocities(solver, end);

        let is_driven = projection.rows.constraints.iter().any(|constraint| constraint.velocity_bias != Vec3::ZERO);
        let mut supplied = 0.0;
        for (&member, fitted) in set.members.iter().zip(end.iter()) {
            let body = &mut bodies[member as usize];
            let unfitted = joints.point(member as usize, body, 0.0, dt);
            let start_velocity = Twist { linear: body.path.start_velocity, angular: body.start_angular_velocity };
            let change = Twist::of(fitted) + Twist::of(&unfitted) * -1.0;
            if is_driven {
                let earlier = if stage == WeldStage::FreePaths { start_velocity } else { Twist::of(fitted) };
                supplied += body.impulse_work(change, (earlier + Twist::of(fitted)) * 0.5);
            }
            // A small turn δ after a turn θ is the turn θ + δ + ½·δ × θ.
            let turn = unfitted.orientation.inverse().then(fitted.orientation);
            let turn = turn.vector * 2_f64.copysign(turn.scalar);
            body.rotation += turn + turn.cross(body.rotation) / 2.0;
            body.angular_velocity = fitted.angular_velocity;
            let start = Endpoint { position: body.path.start_position, velocity: body.path.start_velocity };
            body.path = Trajectory::new(start, Endpoint { position: fitted.position, velocity: fitted.velocity }, dt);
            body.mark_changed();
        }
        supplied
    }
}
