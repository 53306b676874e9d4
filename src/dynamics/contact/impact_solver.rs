//! The impact solver: impacts as events within a step, resolved one pair at a time in order of their time of impact.
//!
//! Each impact gets its impulse from the velocities at its own instant on the bodies' paths. Clamping a ball back onto the
//! floor after the step would add energy, and solving simultaneous impacts together would break Newton's cradle.

use super::body::SolverBody;
use super::broad_phase::{BroadPhase, PathChange};
use super::friction::{clamp_to_cone, slip_velocity};
use super::pair::ContactPair;
use super::work::ContactWork;
use crate::base::math::{Number, Vec3};
use crate::collision::broad_phase::TooManyPairs;
use crate::collision::time_of_impact::time_of_impact;
use crate::collision::{ContactStep, NONE};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The limits that make a step end, although bodies can collide infinitely often in a finite time (inelastic collapse).
/// A pair that reaches a limit is treated as resting.
struct ImpactSettings {
    /// The number k for which a pair may have k/(1 − e) impacts in a step. Each impact scales the speed by the restitution
    /// e, so no more than exp(−k) of the speed is left by then.
    decay_exponent: f64,
    /// The `decay_exponent` of a pair of the sub-stepped solver. It is small, so that a pile comes back to rest sooner.
    substepped_decay_exponent: f64,
    /// The most impacts that any one pair may have in a step, which is the limit for an elastic pair.
    max_impacts_per_pair: f64,
    /// The most impacts in a whole step, before `impacts_per_body` is added. It bounds the time that a step can take.
    max_impacts_per_step: f64,
    /// The number of impacts that each body adds to the limit of the whole step.
    impacts_per_body: f64,
    /// The most impacts that a body wedged between obstacles may have while no time passes. Free bodies that touch may
    /// need far more to pass a blow along, so an impact between two free bodies starts the count again.
    max_simultaneous_impacts: u32,
    /// The fraction of a step within which impacts count as simultaneous.
    simultaneous_fraction: f64,
}

const SETTINGS: ImpactSettings = ImpactSettings {
    decay_exponent: 8.0,
    substepped_decay_exponent: 0.5,
    max_impacts_per_pair: 100_000.0,
    max_impacts_per_step: 400_000.0,
    impacts_per_body: 100.0,
    max_simultaneous_impacts: 200,
    simultaneous_fraction: 1e-9,
};

/// A predicted impact. Events are ordered by time, and those at the same time by pair.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    /// The bits of the time of impact, in seconds from the start of the step. The bits of positive floats sort as the
    /// numbers do.
    time_bits: u64,
    pair: u32,
    /// The pair's [`ContactPair::generation`] when the impact was predicted.
    generation: u32,
}

/// The event queue of the impact solver.
#[derive(Default)]
pub struct ImpactSolver {
    /// The predicted impacts, earliest first. Stale ones stay in the queue, and are skipped.
    events: BinaryHeap<Reverse<Event>>,
}

impl ImpactSolver {
    /// Resolves all the impacts of one step. After each, the broad phase and the predictions are brought up to date for the
    /// bodies that it moved.
    pub fn solve(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &mut Vec<ContactPair>,
        broad_phase: &mut BroadPhase,
        step: &ContactStep,
        work: &mut ContactWork,
    ) -> Result<(), TooManyPairs> {
        self.events.clear();
        for (pair, index) in pairs.iter_mut().zip(0..) {
            if !pair.is_resting {
                self.predict(pair, index, bodies, 0.0, step);
            }
        }
        let mut budget = SETTINGS.max_impacts_per_step + SETTINGS.impacts_per_body * bodies.len() as f64;
        let mut instant = 0.0;
        let mut impacts_at_instant = 0;
        while let Some(Reverse(event)) = self.events.pop() {
            let time = f64::from_bits(event.time_bits);
            let pair = &mut pairs[event.pair as usize];
            if event.generation != pair.generation {
                continue;
            }
            budget -= 1.0;
            let are_both_free = pair.sides().filter(|&(index, _)| bodies[index].inverse_mass > 0.0).count() == 2;
            if are_both_free || time - instant > SETTINGS.simultaneous_fraction * step.dt {
                instant = time;
                impacts_at_instant = 0;
            } else {
                impacts_at_instant += 1;
            }
            let may_bounce =
                budget > 0.0 && pair.impact_count.min(impacts_at_instant) < SETTINGS.max_simultaneous_impacts;
            if !resolve_impact(pair, bodies, step.dt - time, step, may_bounce, work) {
                continue;
            }
            for (index, _) in pair.sides() {
                if bodies[index].inverse_mass == 0.0 {
                    continue;
                }
                broad_phase.update_body(index, PathChange::Impact, bodies, pairs, step, step.dt - time)?;
                let mut next = bodies[index].first_pair;
                while next != NONE {
                    let affected = &mut pairs[next as usize];
                    self.predict(affected, next, bodies, time, step);
                    next = affected.next_of(index);
                }
            }
        }
        Ok(())
    }

    /// Queues a pair's next impact from `time` on, and makes any impact that was queued for the pair stale.
    #[inline]
    fn predict(&mut self, pair: &mut ContactPair, index: u32, bodies: &[SolverBody], time: f64, step: &ContactStep) {
        pair.generation += 1;
        if let Some(time) = time_of_impact(&pair.geometry, bodies, time, step) {
            self.events.push(Reverse(Event { time_bits: time.to_bits(), pair: index, generation: pair.generation }));
        }
    }
}

/// Resolves the impact of a pair that touches `time_left` seconds before the end of the step, and returns whether the pair
/// bounced. A pair that is too slow, or has reached a limit on its impacts, is marked as resting and gets no impulse.
///
/// The normal constraint is Newton's law of restitution, Ċ⁺ = −e·Ċ⁻, with C the gap and the Jacobian J = (n, 0, −n, 0). Its
/// effective mass is the reduced mass m. At a speed of approach u, the normal impulse is (1 + e)·m·u, and it dissipates
/// ½·(1 − e²)·m·u². The tangent impulse stops the slip, up to μ times the normal impulse. [`super::pair`] has its Jacobian.
#[inline]
fn resolve_impact(
    pair: &mut ContactPair,
    bodies: &mut [SolverBody],
    time_left: f64,
    step: &ContactStep,
    may_bounce: bool,
    work: &mut ContactWork,
) -> bool {
    let geometry = &pair.geometry;
    let position = geometry.relative_position(bodies, step, time_left);
    let normal = geometry.face_gap(position, step).unwrap_or_else(|| geometry.gap(position, step)).normal;
    let normal = geometry.world_normal(normal, step, time_left);
    let collider_velocity = geometry.collider_velocity(bodies, normal, step, time_left);
    let velocity = geometry.relative(bodies, |body| body.path.velocity_at(time_left)) - collider_velocity;
    let approach_speed = -velocity.dot(normal);

    let exponent = if pair.is_substepped { SETTINGS.substepped_decay_exponent } else { SETTINGS.decay_exponent };
    let max_impacts = (exponent / (1.0 - pair.effective_restitution(step))).smaller(SETTINGS.max_impacts_per_pair);
    let has_collapsed = f64::from(pair.impact_count) >= max_impacts;
    // A resting pair may have sunk through by now. It then keeps the anchor that says which side it belongs on.
    let has_sunk = pair.is_resting && geometry.has_crossed(position, step);
    if !has_sunk {
        pair.geometry.set_anchor(position, step);
    }
    pair.is_resting =
        has_sunk || has_collapsed || !may_bounce || approach_speed <= pair.resting_speed(bodies, normal, step);
    if pair.is_resting {
        return false;
    }

    let e = pair.material.restitution;
    let normal_impulse = (1.0 + e) * pair.normal_mass * approach_speed;
    work.impacts += 0.5 * (1.0 - e * e) * pair.normal_mass * approach_speed * approach_speed;
    let mut tangent_impulse = Vec3::ZERO;
    if pair.material.friction > 0.0 {
        let rim_velocity = pair
            .sides()
            .fold(Vec3::ZERO, |sum, (index, _)| sum + bodies[index].angular_velocity * bodies[index].radius);
        let slip = slip_velocity(velocity, rim_velocity, normal);
        let tangent_mass = pair.tangent_mass(bodies);
        (tangent_impulse, _) = clamp_to_cone(slip * -tangent_mass, pair.material.friction * normal_impulse);
        work.friction -= tangent_impulse.dot(slip + tangent_impulse / (2.0 * tangent_mass));
    }
    let impulse = normal * normal_impulse + tangent_impulse;
    work.supplied += impulse.dot(collider_velocity);

    let retained = 1.0 - step.materials.impact_damping;
    for (index, sign) in pair.sides() {
        let body = &mut bodies[index];
        if body.inverse_mass > 0.0 {
            body.change_velocity(impulse * (sign * body.inverse_mass), time_left);
            if tangent_impulse != Vec3::ZERO {
                let change = tangent_impulse.cross(normal) * (body.radius * body.inverse_inertia);
                body.angular_velocity += change;
                body.rotation += change * time_left;
            }
            if retained < 1.0 {
                let velocity = body.path.velocity_at(time_left);
                body.change_velocity(velocity * (retained - 1.0), time_left);
                work.impacts += 0.5 * (1.0 - retained * retained) * velocity.length_squared() / body.inverse_mass;
            }
        }
    }
    pair.impact_count += 1;
    true
}
