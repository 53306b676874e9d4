//! The impact of a body that sticks, which welds it to what it hits.

use super::ImpactScene;
use crate::collision::narrow_phase::Partner;
use crate::dynamics::constraints::rows::{BodyRef, Level, Support};
use crate::dynamics::constraints::weld::{Carrier, Weld};
use crate::dynamics::contact::body::Adhesion;
use crate::dynamics::contact::joints::carrier_frame;
use crate::dynamics::contact::row_set::{Hold, JointScene, RowSet};

/// Welds the two sides of a pair, which touch `time_left` seconds before the end of the step, and stops their relative motion.
/// `set` is left with the bodies that this moves.
///
/// By Carnot's theorem, the impact dissipates the kinetic energy of the velocities that are lost.
pub fn stick(pair: u32, set: &mut RowSet, time_left: f64, scene: &mut ImpactScene) {
    let ImpactScene { bodies, pairs, joints, step, work, .. } = scene;
    let pair = &mut pairs[pair as usize];
    pair.is_resting = false;
    let first = pair.geometry.first as usize;
    // The rider is free, and between a point and a sphere it is the point.
    let (rider, carrying_body, carrier) = match pair.geometry.second {
        Partner::Collider(index) => (first, None, Carrier::Collider(index)),
        Partner::Body(second) => {
            let second = second as usize;
            let second_rides = bodies[first].inverse_mass == 0.0
                || (bodies[second].radius == 0.0 && bodies[second].inverse_mass > 0.0);
            let [rider, other] = if second_rides { [second, first] } else { [first, second] };
            (rider, Some(other), Carrier::Body(bodies[other].slot))
        }
    };
    let has_stuck =
        [Some(rider), carrying_body].map(|side| side.is_some_and(|side| bodies[side].adhesion == Adhesion::Sticks));
    pair.sides().for_each(|(side, _)| bodies[side].adhesion = Adhesion::Passive);

    let point = |body: usize| joints.point(body, &bodies[body], time_left, step.dt);
    let frame = carrier_frame(carrier, step, time_left);
    let carrying_point = carrying_body.map(point);
    let support = carrying_point
        .as_ref()
        .map_or(Support::Obstacle(frame.as_ref()), |point| Support::Body(BodyRef::default(), point));
    let weld = Weld::new(bodies[rider].slot, &point(rider), carrier, support, has_stuck);
    joints.add_new_weld(&weld, bodies);

    set.clear();
    set.add_mechanism(rider, joints);
    set.build_joints(JointScene { joints, bodies, step }, time_left, Hold::Velocity);
    for (motion, &member) in set.motions.iter_mut().zip(&set.members) {
        *motion = bodies[member as usize].velocity_at(time_left);
    }
    set.solver.solve(&mut set.rows, Level::Velocity, &mut set.motions);
    work.supplied -= set.rows.constraints.iter().map(|joint| joint.multiplier.dot(joint.velocity_bias)).sum::<f64>();
    for (&motion, &member) in set.motions.iter().zip(&set.members) {
        let body = &mut bodies[member as usize];
        let change = motion + body.velocity_at(time_left) * -1.0;
        work.impacts += body.impulse_work(change, change * 0.5);
        body.change_velocity(change.linear, time_left);
        body.change_angular_velocity(change.angular, time_left);
        body.last_impact = Some(step.dt - time_left);
    }
}
