//! The joints of large islands. They are solved exactly after each sub-step's pass over the contacts.
//!
//! The rows are those of the middle of the step, as the contacts' normals are. They hold for the change from the free paths.

use super::Location;
use super::body::SubstepBody;
use crate::base::math::{Real, quad_to_vec3, vec3_to_quad};
use crate::collision::{ContactStep, NONE};
use crate::dynamics::constraints::rows::Twist;
use crate::dynamics::contact::body::SolverBody;
use crate::dynamics::contact::joints::Joints;
use crate::dynamics::contact::row_set::{Hold, JointScene, RowSet};

/// The mechanisms of the large islands, with the rows of their joints.
#[derive(Default)]
pub struct Mechanisms {
    set: RowSet,
}

impl Mechanisms {
    /// Builds the rows for a step, while the bodies still have their free paths.
    pub fn prepare(&mut self, joints: &Joints, bodies: &[SolverBody], step: &ContactStep) {
        self.set.clear();
        for (index, body) in bodies.iter().enumerate().take_while(|_| joints.len() > 0) {
            if body.is_in_large_island && joints.holds(index) {
                self.set.add_mechanism(index, joints);
            }
        }
        self.set.build_joints(JointScene { joints, bodies, step }, step.dt / 2.0, Hold::Change);
    }

    /// Takes the work that moving obstacles have done through the joints, in J.
    pub fn take_supplied(&mut self) -> f64 {
        std::mem::take(&mut self.set.supplied)
    }

    /// Applies the joints' impulses at the end of a sub-step, `elapsed` seconds into the step. `repeats` is the number of
    /// sub-steps that are left, this one included.
    #[inline]
    pub fn hold_velocities<R: Real>(
        &mut self,
        bodies: &[SolverBody],
        locations: &[Location],
        rows: &mut [SubstepBody<R>],
        elapsed: f64,
        repeats: usize,
    ) {
        let set = &mut self.set;
        if set.members.is_empty() {
            return;
        }
        let velocity_of = |row: &SubstepBody<R>| Twist {
            linear: quad_to_vec3::<R>(row.velocity),
            angular: quad_to_vec3::<R>(row.rim_velocity) * row.inverse_radius.to_f64(),
        };
        let free_velocity = |body: &SolverBody| Twist {
            linear: body.path.start_velocity + body.path.free_acceleration * elapsed,
            angular: body.angular_velocity,
        };
        for (motion, &member) in set.motions.iter_mut().zip(&set.members) {
            *motion = velocity_of(&rows[locations[member as usize].row as usize])
                + free_velocity(&bodies[member as usize]) * -1.0;
        }
        set.project();
        for place in 0..set.members.len() {
            let member = set.members[place] as usize;
            let body = &bodies[member];
            let velocity = free_velocity(body) + set.motions[place];
            let row = &mut rows[locations[member].row as usize];
            let change = velocity + velocity_of(row) * -1.0;
            // The warm start repeats this change in each later sub-step.
            set.note_impulse(body, change * repeats as f64);
            row.velocity = vec3_to_quad::<R>(velocity.linear);
            row.rim_velocity = vec3_to_quad::<R>(velocity.angular * body.radius);
        }
    }

    /// Marks the whole of each mechanism as touched if a contact has pushed any of it, and as supported where it is anchored.
    pub fn mark_rows<R: Real>(&self, joints: &Joints, locations: &[Location], rows: &mut [SubstepBody<R>]) {
        // The members of one mechanism follow each other in the set.
        let mut next = 0;
        while let Some(&first) = self.set.members.get(next) {
            let mechanism = || joints.mechanism(first as usize);
            if mechanism().any(|member| rows[locations[member].row as usize].is_touched) {
                for member in mechanism() {
                    let row = &mut rows[locations[member].row as usize];
                    row.is_touched = true;
                    row.is_supported |= joints.owned_by(member).any(|joint| joint.bodies.contains(&NONE));
                }
            }
            next += mechanism().count();
        }
    }

    /// Makes the ends of the corrected paths through a step of `dt` seconds agree with the joints, which the position passes
    /// do not heed.
    pub fn hold_positions(&mut self, bodies: &mut [SolverBody], dt: f64) {
        self.set.hold_positions(bodies);
        self.set.members.iter().for_each(|&member| bodies[member as usize].path.fit(dt));
    }
}
