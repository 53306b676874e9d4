//! Some solver bodies with the [rows](crate::dynamics::constraints::rows) of their joints, and perhaps of some contacts.
//!
//! These are the rows, and the direct solver of them, that the event-driven solver uses. An iterative contact solver alternates
//! its passes over the contacts with an exact solve of the joints, so a long chain is as stiff as a short one.

use super::body::SolverBody;
use super::joints::Joints;
use crate::base::math::Vec3;
use crate::collision::NONE;
use crate::dynamics::constraints::rows::{BodyRef, InverseMass, Level, Rows, Twist};
use crate::dynamics::points::Point;
use crate::dynamics::solver::RowSolver;

/// A function that gives the position at which a body's rows are built, in m.
pub type Placement<'a> = &'a dyn Fn(&SolverBody) -> Vec3;

/// Some solver bodies with their rows.
#[derive(Default)]
pub struct RowSet {
    pub rows: Rows,
    /// The index of each of the set's bodies among the solver bodies.
    pub members: Vec<u32>,
    /// A velocity or a displacement for each member.
    pub motions: Vec<Twist>,
    pub solver: RowSolver,
    /// The index in `members` of each solver body, or [`NONE`].
    places: Vec<u32>,
    /// The end position and the rotation of each member when the joints' rows were built.
    baselines: Vec<Twist>,
    /// The displacement that the joints have given each member since their rows were built.
    corrections: Vec<Twist>,
    /// Whether the solver holds the factors of the present rows.
    is_factored: bool,
}

impl RowSet {
    /// Removes all the members.
    #[inline]
    pub fn clear(&mut self) {
        self.members.drain(..).for_each(|body| self.places[body as usize] = NONE);
    }

    #[inline]
    pub fn contains(&self, body: usize) -> bool {
        self.places.get(body).is_some_and(|place| *place != NONE)
    }

    /// Makes members of a free body and the rest of its mechanism, unless they are members already.
    pub fn add_mechanism(&mut self, body: usize, joints: &Joints) {
        if !self.contains(body) {
            for member in joints.mechanism(body) {
                self.places.resize(self.places.len().max(member + 1), NONE);
                self.places[member] = self.members.len() as u32;
                self.members.push(member as u32);
            }
        }
    }

    /// A solver body as a row refers to it. One that is not a member, or [`NONE`], is the ground.
    #[inline]
    pub fn body_ref(&self, index: u32, bodies: &[SolverBody]) -> BodyRef {
        let Some(&place) = self.places.get(index as usize).filter(|place| **place != NONE) else {
            return BodyRef::default();
        };
        let body = &bodies[index as usize];
        BodyRef {
            index: place as usize,
            inverse_mass: InverseMass { linear: body.inverse_mass, angular: body.inverse_inertia },
        }
    }

    /// Replaces the rows with those of the members' joints.
    pub fn build_joints(&mut self, joints: &Joints, bodies: &[SolverBody], placement: Placement) {
        self.rows.clear();
        self.baselines.clear();
        self.is_factored = false;
        for &member in &self.members {
            let body = &bodies[member as usize];
            self.baselines.push(Twist { linear: body.path.end_position, angular: body.rotation });
            for joint in joints.owned_by(member as usize) {
                let point = |side: usize| {
                    let position = bodies.get(joint.bodies[side] as usize).map_or(joint.anchors[side], placement);
                    Point { position, ..Point::AT_REST }
                };
                let ends = [self.body_ref(joint.bodies[0], bodies), self.body_ref(joint.bodies[1], bodies)];
                joint.rod.add_row(&mut self.rows, ends, [&point(0), &point(1)]);
            }
        }
        self.motions.resize(self.members.len(), Twist::ZERO);
        self.corrections.clear();
        self.corrections.resize(self.members.len(), Twist::ZERO);
    }

    /// Removes from `motions` all that would stretch a joint, by the joints' own impulses.
    pub fn project(&mut self) {
        if std::mem::replace(&mut self.is_factored, true) {
            self.solver.solve_again(&mut self.motions);
        } else {
            self.solver.solve(&mut self.rows, Level::Velocity, &mut self.motions);
        }
    }

    /// Moves the ends of the members' paths, so that what has moved them since the rows were built stretches no joint.
    pub fn hold_positions(&mut self, bodies: &mut [SolverBody]) {
        if self.members.is_empty() {
            return;
        }
        let moved = |body: &SolverBody, baseline: &Twist| Twist {
            linear: body.path.end_position - baseline.linear,
            angular: body.rotation - baseline.angular,
        };
        for (place, &member) in self.members.iter().enumerate() {
            self.motions[place] = moved(&bodies[member as usize], &self.baselines[place]);
        }
        self.project();
        for (place, &member) in self.members.iter().enumerate() {
            let body = &mut bodies[member as usize];
            let change = self.motions[place] + moved(body, &self.baselines[place]) * -1.0;
            self.corrections[place] += change;
            body.path.end_position += change.linear;
            body.rotation += change.angular;
            if change != Twist::ZERO {
                body.mark_changed();
            }
        }
    }

    /// Gives the members the joints' opening impulses: those that move them, over a step of `dt` seconds, as far as
    /// [`Self::hold_positions`] has.
    pub fn apply_opening_impulses(&self, bodies: &mut [SolverBody], dt: f64) {
        for (&member, correction) in self.members.iter().zip(&self.corrections) {
            let body = &mut bodies[member as usize];
            body.path.end_velocity += correction.linear / dt;
            body.angular_velocity += correction.angular / dt;
        }
    }

    /// Changes the members' velocities at the end of the step, so that they stretch no joint.
    pub fn hold_velocities(&mut self, bodies: &mut [SolverBody]) {
        if self.members.is_empty() {
            return;
        }
        for (motion, &member) in self.motions.iter_mut().zip(&self.members) {
            let body = &bodies[member as usize];
            *motion = Twist { linear: body.path.end_velocity, angular: body.angular_velocity };
        }
        self.project();
        for (motion, &member) in self.motions.iter().zip(&self.members) {
            let body = &mut bodies[member as usize];
            body.path.end_velocity = motion.linear;
            body.angular_velocity = motion.angular;
            body.mark_changed();
        }
    }
}
