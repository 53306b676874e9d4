//! The joints of large islands. They are solved exactly after each sub-step's pass over the contacts.
//!
//! The rows are those of the middle of the step, as the contacts' normals are. They hold for the change from the free paths.

use super::Location;
use super::body::SubstepBody;
use crate::base::math::{Real, quad_to_vec3, vec3_to_quad};
use crate::collision::NONE;
use crate::dynamics::constraints::rows::Twist;
use crate::dynamics::contact::body::SolverBody;
use crate::dynamics::contact::joints::Joints;
use crate::dynamics::contact::row_set::RowSet;

/// The mechanisms of the large islands, with the rows of their joints.
#[derive(Default)]
pub struct Mechanisms {
    set: RowSet,
}

impl Mechanisms {
    /// Builds the rows for a step of `dt` seconds, while the bodies still have their free paths.
    pub fn prepare(&mut self, joints: &Joints, bodies: &[SolverBody], dt: f64) {
        self.set.clear();
        for (index, body) in bodies.iter().enumerate().take_while(|_| joints.len() > 0) {
            if body.is_in_large_island && joints.holds(index) {
                self.set.add_mechanism(index, joints);
            }
        }
        self.set.build_joints(joints, bodies, &|body| body.path.position_at(dt / 2.0));
    }

    /// Applies the joints' impulses at the end of a sub-step, `elapsed` seconds into the step.
    #[inline]
    pub fn hold_velocities<R: Real>(
        &mut self,
        bodies: &[SolverBody],
        locations: &[Location],
        rows: &mut [SubstepBody<R>],
        elapsed: f64,
    ) {
        let set = &mut self.set;
        if set.members.is_empty() {
            return;
        }
        let free_velocity = |body: &SolverBody| Twist {
            linear: body.path.start_velocity + body.path.free_acceleration * elapsed,
            angular: body.angular_velocity,
        };
        for (motion, &member) in set.motions.iter_mut().zip(&set.members) {
            let row = &rows[locations[member as usize].row as usize];
            let angular = quad_to_vec3::<R>(row.rim_velocity) * row.inverse_radius.to_f64();
            *motion = Twist { linear: quad_to_vec3::<R>(row.velocity), angular }
                + free_velocity(&bodies[member as usize]) * -1.0;
        }
        set.project();
        for (&motion, &member) in set.motions.iter().zip(&set.members) {
            let body = &bodies[member as usize];
            let velocity = free_velocity(body) + motion;
            let row = &mut rows[locations[member as usize].row as usize];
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
