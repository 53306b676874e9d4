//! Compound impacts: several at one instant, or one on a body with joints.
//!
//! The contacts' rows join those of the joints, and the direct solver of rows finds all the impulses at once. Each contact so
//! meets the effective mass of the whole mechanism.

use super::impact::{Impact, damp};
use super::{ImpactScene, SETTINGS};
use crate::base::math::Vec3;
use crate::collision::NONE;
use crate::collision::narrow_phase::Partner;
use crate::dynamics::constraints::rows::{Bound, Constraint, Level, Twist};
use crate::dynamics::contact::laws::{impact_loss, rebound_speed};
use crate::dynamics::contact::row_set::{Hold, JointScene, RowSet};
use crate::dynamics::contact::work::ContactWork;

/// The number of bisections that find how much of the rebounds makes no energy. They leave a thousandth of it unused.
const REBOUND_BISECTIONS: usize = 10;

/// How the laws are applied in one search for the impulses.
#[derive(Clone, Copy)]
struct Laws {
    has_friction: bool,
    /// The factor on each contact's restitution.
    rebound_fraction: f64,
}

/// Resolves some impacts together, `time_left` seconds before the end of the step. `set` has all the bodies that they can move.
/// Returns whether impulses were found, and adds the cost of the search to `work_done`.
///
/// With friction, or with several restitutions at once, Newton's law can make energy (Kane's paradox). The rebounds are then
/// scaled down to the most that makes none. Where friction leaves no solution (Painlevé's paradox), the impacts are resolved without it.
pub fn resolve(
    impacts: &[Impact],
    set: &mut RowSet,
    time_left: f64,
    scene: &mut ImpactScene,
    work_done: &mut usize,
) -> bool {
    let is_rough = impacts.iter().any(|impact| scene.pairs[impact.pair as usize].material.static_friction > 0.0);
    let mut attempt = |laws: Laws| {
        set.solver.work = 0;
        let work = find_impulses(impacts, laws, set, time_left, scene);
        *work_done += set.solver.work.min(SETTINGS.work_per_step) * SETTINGS.work_per_row;
        work
    };
    let mut solve = |has_friction: bool| {
        let mut work = attempt(Laws { has_friction, rebound_fraction: 1.0 })?;
        if work.impacts < 0.0 {
            let mut bracket = [0.0, 1.0];
            for _ in 0..REBOUND_BISECTIONS {
                let middle = (bracket[0] + bracket[1]) / 2.0;
                bracket[usize::from(attempt(Laws { has_friction, rebound_fraction: middle })?.impacts < 0.0)] = middle;
            }
            work = attempt(Laws { has_friction, rebound_fraction: bracket[0] })?;
        }
        Some(work).filter(|work| work.impacts >= 0.0)
    };
    let Some(work) = is_rough.then(|| solve(true)).flatten().or_else(|| solve(false)) else { return false };
    *scene.work += work;
    for (motion, &member) in set.motions.iter().zip(&set.members) {
        let body = &mut scene.bodies[member as usize];
        let before = body.velocity_at(time_left);
        body.change_velocity(motion.linear - before.linear, time_left);
        body.change_angular_velocity(motion.angular - before.angular, time_left);
        body.last_impact = Some(scene.step.dt - time_left);
        scene.work.impacts += damp(body, time_left, scene.step);
    }
    impacts.iter().for_each(|impact| scene.pairs[impact.pair as usize].impact_count += 1);
    true
}

/// Leaves the velocities after the impacts in the set's motions, and returns the work of the impulses. Its `impacts` are
/// negative if they make energy, and it is `None` if there is no solution.
fn find_impulses(
    impacts: &[Impact],
    laws: Laws,
    set: &mut RowSet,
    time_left: f64,
    scene: &ImpactScene,
) -> Option<ContactWork> {
    let bodies = &*scene.bodies;
    set.build_joints(JointScene { joints: scene.joints, bodies, step: scene.step }, time_left, Hold::Velocity);
    let joint_count = set.rows.constraints.len();
    impacts.iter().for_each(|impact| add_rows(impact, laws, set, scene));
    for (motion, &member) in set.motions.iter_mut().zip(&set.members) {
        *motion = bodies[member as usize].velocity_at(time_left);
    }
    // The joints hold for the change of velocity. Each constraint's error, which this level does not read, keeps its rate.
    for index in 0..set.rows.constraints.len() {
        let rate = set.rows.rate(&set.rows.constraints[index], &set.motions);
        let constraint = &mut set.rows.constraints[index];
        constraint.error = rate;
        if index < joint_count {
            constraint.velocity_bias -= rate;
        }
    }
    let max_work = set.rows.constraints.len() * SETTINGS.compound_work_per_row / SETTINGS.work_per_row;
    set.solver.max_work = Some(max_work.min(SETTINGS.work_per_step / SETTINGS.work_per_row));
    set.solver.find_modes(&mut set.rows, Level::Velocity, &mut set.motions).ok()?;

    let mut work = ContactWork::default();
    let mut exchanged = 0.0;
    for joint in &set.rows.constraints[..joint_count] {
        work.supplied -= joint.multiplier.dot(joint.velocity_bias + joint.error);
    }
    let mut constraints = set.rows.constraints[joint_count..].iter().peekable();
    for impact in impacts {
        let contact = constraints.next()?;
        let restitution = scene.pairs[impact.pair as usize].material.restitution * laws.rebound_fraction;
        work.impacts += impact_loss(contact.multiplier.x, impact.approach_speed(), restitution);
        work.supplied -= contact.multiplier.dot(contact.velocity_bias);
        exchanged += contact.multiplier.x * impact.approach_speed();
        if let Some(friction) = constraints.next_if(|next| next.is_friction()) {
            work.friction -= friction.multiplier.dot(friction.error + set.rows.rate(friction, &set.motions)) / 2.0;
            work.supplied -= friction.multiplier.dot(friction.velocity_bias);
        }
    }
    // Where the slip reverses, friction may give back some of what restitution takes.
    work.impacts += work.friction.min(0.0);
    work.friction = work.friction.max(0.0);
    if work.impacts >= -ENERGY_ROUNDING * exchanged {
        work.impacts = work.impacts.max(0.0);
    }
    Some(work)
}

/// The gain of energy that is only rounding, as a fraction of the sum of each normal impulse times its speed of approach.
const ENERGY_ROUNDING: f64 = 1e-9;

/// Adds the normal row of an impact, and then the two rows of its friction if it has any.
fn add_rows(impact: &Impact, laws: Laws, set: &mut RowSet, scene: &ImpactScene) {
    let pair = &scene.pairs[impact.pair as usize];
    let material = pair.material;
    let normal = impact.normal;
    let indices = [pair.geometry.first, if let Partner::Body(second) = pair.geometry.second { second } else { NONE }];
    let [first, second] = indices.map(|index| set.body_ref(index, scene.bodies));
    let [first_radius, second_radius] =
        indices.map(|index| scene.bodies.get(index as usize).map_or(0.0, |body| body.radius));
    let contact = Constraint {
        bound: Bound::Unilateral,
        velocity_bias: Vec3::X * -impact.collider_velocity.dot(normal),
        rebound: rebound_speed(impact.approach_speed(), material.restitution * laws.rebound_fraction),
        ..Constraint::default()
    };
    let along = |linear: Vec3| [Twist { linear, angular: Vec3::ZERO }];
    set.rows.add(contact, &[(first, along(normal)), (second, along(-normal))]);
    if laws.has_friction && material.static_friction > 0.0 {
        let tangent = normal.any_perpendicular();
        let tangents = [tangent, normal.cross(tangent)];
        let friction = Constraint {
            bound: Bound::Friction {
                static_coefficient: material.static_friction,
                kinetic_coefficient: material.friction,
            },
            velocity_bias: -Vec3::new(
                impact.collider_velocity.dot(tangents[0]),
                impact.collider_velocity.dot(tangents[1]),
                0.0,
            ),
            ..Constraint::default()
        };
        let on_first = tangents.map(|tangent| Twist::at_arm(tangent, normal * -first_radius));
        let on_second = tangents.map(|tangent| Twist::at_arm(-tangent, normal * second_radius));
        set.rows.add(friction, &[(first, on_first), (second, on_second)]);
    }
}
