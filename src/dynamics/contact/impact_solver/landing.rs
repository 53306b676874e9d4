//! Keeps a body on its supports for the rest of a step in which it lands or is struck.
//!
//! The solver of resting contacts has bent each path for the whole step. A body that lands later would sink until the step's
//! end, and miss what it should have met on the surface. One that is knocked off its support would still be pushed by it. So at
//! either event, the normal forces of the obstacles that the body rests on are found again.

use super::ImpactScene;
use crate::base::math::Vec3;
use crate::dynamics::contact::body::SolverBody;
use crate::dynamics::contact::joints::Joints;
use crate::dynamics::contact::laws::impact_loss;
use crate::dynamics::contact::pair::{ContactPair, pairs_of};

/// The tuning of landings.
struct LandingSettings {
    /// The gap within which a body touches a support, in units of the rounding error of that gap.
    touching_gap: f64,
    /// The height of the lowest hop with which a body leaves a support, in units of the rounding error of their gap.
    least_hop: f64,
    /// The most Gauss–Seidel iterations over one body's supports. Faces that meet at a few degrees need that many.
    max_iterations: usize,
    /// The correction at which the iterations end, and the speed below which a body stays on a support, as a fraction of the
    /// body's whole motion.
    tolerance: f64,
    /// The most times in a step that one body's supports are solved again. A point that settles into a corner lands on its faces
    /// in turn, some hundreds of times before its hops are only rounding.
    max_landings: u16,
}

const SETTINGS: LandingSettings =
    LandingSettings { touching_gap: 2.0, least_hop: 2.0, max_iterations: 200, tolerance: 1e-12, max_landings: 1000 };

/// An obstacle or a fixed sphere that a body rests on.
struct Support {
    pair: usize,
    /// The unit normal, which points toward the body.
    normal: Vec3,
    /// The support's velocity along the normal, in m/s.
    speed: f64,
    /// The support's acceleration along the normal, in m/s².
    acceleration: f64,
    /// The normal impulse or force over the body's mass, in m/s or m/s².
    push: f64,
}

/// The scratch memory of landings.
#[derive(Default)]
pub struct Landing {
    supports: Vec<Support>,
}

impl Landing {
    /// Whether a body's supports can be solved by themselves. One that has a joint, rests on another free body or has landed too
    /// often is left to the last stage of the step.
    pub fn takes(index: usize, bodies: &[SolverBody], pairs: &[ContactPair], joints: &Joints) -> bool {
        let body = &bodies[index];
        let rests_on_free_body = |pair: usize| pairs[pair].is_resting && pairs[pair].lone_body(bodies).is_none();
        !body.is_in_large_island
            && body.landing_count < SETTINGS.max_landings
            && !joints.holds(index)
            && !pairs_of(index, bodies, pairs).any(rests_on_free_body)
    }

    /// Stops a body's approach to the supports that it touches `time_left` seconds before the end of the step, and gives it
    /// their normal forces from then on. Returns the work that it took, in predictions.
    pub fn settle(&mut self, index: usize, time_left: f64, scene: &mut ImpactScene) -> usize {
        self.supports.clear();
        let ImpactScene { bodies, pairs, step, work, .. } = scene;
        bodies[index].landing_count += 1;
        let mass = 1.0 / bodies[index].inverse_mass;
        let mut velocity = bodies[index].path.velocity_at(time_left);
        let mut acceleration = bodies[index].path.acceleration;
        let mut next = bodies[index].first_pair as usize;
        while let Some(pair) = pairs.get_mut(next) {
            let geometry = &pair.geometry;
            let side = if geometry.first as usize == index { 1.0 } else { -1.0 };
            let position = geometry.relative_position(bodies, step, time_left);
            let nearest = geometry.gap(position, step);
            let normal =
                geometry.world_normal(geometry.face_gap(position, step).unwrap_or(nearest).normal, step, time_left);
            let collider_velocity = geometry.collider_velocity(bodies, normal, step, time_left);
            let speed = collider_velocity.dot(normal);
            let is_slow = || speed - velocity.dot(normal) * side <= pair.resting_speed(bodies, normal, step);
            if pair.is_resting
                && nearest.distance <= SETTINGS.touching_gap * geometry.rounding
                && !geometry.has_crossed(position, step)
                && (pair.has_landed || is_slow())
            {
                let acceleration = geometry.collider_acceleration(step).dot(normal);
                self.supports.push(Support { pair: next, normal: normal * side, speed, acceleration, push: 0.0 });
            }
            let force = std::mem::take(&mut pair.support_acceleration);
            acceleration -= force;
            pair.landing_impulse -= force.length() * mass * time_left;
            work.supplied -= force.dot(collider_velocity) * mass * time_left;
            pair.has_landed = false;
            next = pair.next_of(index) as usize;
        }

        let before = velocity;
        let mut iterations = self.solve(&mut velocity, |support| support.speed, 0.0);
        for support in &mut self.supports {
            let pair = &mut pairs[support.pair];
            let impulse = support.push * mass;
            // An elastic pair should lose nothing, so what it does lose shows as numerical error.
            if pair.effective_restitution(step) < 1.0 {
                work.impacts += impact_loss(impulse, support.speed - before.dot(support.normal), 0.0);
            }
            work.supplied += impulse * support.speed;
            pair.landing_impulse += impulse;
        }
        // A body in a corner would land on its faces in turn for ever, so a hop that is no higher than rounding ends at once.
        self.supports.retain(|support| {
            let hop_height = SETTINGS.least_hop * pairs[support.pair].geometry.rounding;
            let fall = support.acceleration - acceleration.dot(support.normal);
            let leaving_speed = velocity.dot(support.normal) - support.speed;
            let noise = SETTINGS.tolerance * (before.l1_norm() + support.speed.abs());
            leaving_speed <= noise || leaving_speed * leaving_speed <= 2.0 * fall * hop_height
        });
        iterations += self.solve(&mut velocity, |support| support.speed, f64::NEG_INFINITY);
        iterations += self.solve(&mut acceleration, |support| support.acceleration, 0.0);
        for support in &self.supports {
            let pair = &mut pairs[support.pair];
            pair.support_acceleration = support.normal * support.push;
            pair.landing_impulse += support.push * mass * time_left;
            work.supplied += support.push * mass * time_left * support.speed;
        }

        let body = &mut bodies[index];
        // The slope of a first-order method lags its velocity, and would lift the body off its supports.
        let slope = if self.supports.is_empty() { body.path.slope_at(time_left) + velocity - before } else { velocity };
        body.change_velocity(velocity - before, time_left);
        body.path.redirect(slope, acceleration, time_left);
        iterations / 4
    }

    /// Whether the body that was last settled stays on the support of a pair.
    pub fn stays_on(&self, pair: usize) -> bool {
        self.supports.iter().any(|support| support.pair == pair)
    }

    /// Changes a velocity or an acceleration as little as it can, so that it closes on no support, by projected Gauss–Seidel.
    /// `target` gives a support's own motion, and no push is less than `least_push`. Returns the number of updates.
    fn solve(&mut self, motion: &mut Vec3, target: fn(&Support) -> f64, least_push: f64) -> usize {
        let scale = motion.l1_norm() + self.supports.iter().map(|support| target(support).abs()).sum::<f64>();
        self.supports.iter_mut().for_each(|support| support.push = 0.0);
        let mut updates = 0;
        for _ in 0..SETTINGS.max_iterations {
            let mut correction = 0.0;
            for support in &mut self.supports {
                let change = (target(support) - motion.dot(support.normal)).max(least_push - support.push);
                support.push += change;
                *motion += support.normal * change;
                correction += change.abs();
                updates += 1;
            }
            if correction <= SETTINGS.tolerance * scale {
                break;
            }
        }
        updates
    }
}
