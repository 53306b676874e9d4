//! One impact, and its impulse where both bodies are free of joints and of other impacts.

use super::ImpactScene;
use crate::base::math::Vec3;
use crate::collision::ContactStep;
use crate::collision::material::PairMaterial;
use crate::dynamics::contact::body::SolverBody;
use crate::dynamics::contact::friction::{coulomb_impulse, slip_velocity};
use crate::dynamics::contact::laws::{impact_loss, rebound_speed};
use crate::dynamics::contact::pair::ContactPair;

/// A pair that touches while it is closing, at one instant.
#[derive(Clone, Copy)]
pub struct Impact {
    /// The index of the pair.
    pub pair: u32,
    /// The contact normal in the world, which points toward the first body.
    pub normal: Vec3,
    /// The velocity of a kinematic collider at the contact point, in m/s.
    pub collider_velocity: Vec3,
    /// The velocity of the first body's centre relative to its partner, in m/s.
    pub velocity: Vec3,
}

impl Impact {
    /// Measures the pair with an index, which touches `time_left` seconds before the end of the step. If it is too slow to
    /// bounce or `may_bounce` is false, it is marked as resting and has no impact.
    #[inline]
    pub fn measure(
        index: u32,
        pair: &mut ContactPair,
        bodies: &[SolverBody],
        time_left: f64,
        step: &ContactStep,
        may_bounce: bool,
    ) -> Option<Self> {
        let geometry = &pair.geometry;
        let position = geometry.relative_position(bodies, step, time_left);
        // A resting pair may have sunk through by now. It then keeps the anchor that says which side it belongs on.
        if pair.is_resting && geometry.has_crossed(position, step) {
            return None;
        }
        pair.geometry.set_anchor(position, step);
        let geometry = &pair.geometry;
        let normal = geometry.anchor_normal(step, time_left);
        let collider_velocity = geometry.collider_velocity(bodies, normal, step, time_left);
        let velocity = geometry.relative(bodies, |body| body.path.velocity_at(time_left)) - collider_velocity;
        let impact = Self { pair: index, normal, collider_velocity, velocity };
        pair.is_resting = !may_bounce || impact.approach_speed() <= pair.resting_speed(bodies, normal, step);
        (!pair.is_resting).then_some(impact)
    }

    /// The speed of approach u, in m/s.
    #[inline(always)]
    pub fn approach_speed(&self) -> f64 {
        -self.velocity.dot(self.normal)
    }

    /// Applies the impact's impulse, `time_left` seconds before the end of the step.
    ///
    /// The normal constraint is Newton's law of restitution, Ċ⁺ = −e·Ċ⁻, with C the gap and the Jacobian J = (n, 0, −n, 0). Its
    /// effective mass is the reduced mass m, so the normal impulse is (1 + e)·m·u. The tangent impulse stops the slip if
    /// Coulomb's law allows. [`crate::dynamics::contact::pair`] has its Jacobian.
    #[inline]
    pub fn resolve(&self, time_left: f64, scene: &mut ImpactScene) {
        let ImpactScene { bodies, pairs, step, work, .. } = scene;
        let pair = &mut pairs[self.pair as usize];
        let PairMaterial { restitution, friction, static_friction, .. } = pair.material;
        let normal = self.normal;
        let approach_speed = self.approach_speed();
        let normal_impulse = pair.normal_mass * (approach_speed + rebound_speed(approach_speed, restitution));
        work.impacts += impact_loss(normal_impulse, approach_speed, restitution);
        let mut tangent_impulse = Vec3::ZERO;
        if static_friction > 0.0 {
            let rim_velocity = pair
                .sides()
                .fold(Vec3::ZERO, |sum, (index, _)| sum + bodies[index].angular_velocity * bodies[index].radius);
            let slip = slip_velocity(self.velocity, rim_velocity, normal);
            let tangent_mass = pair.tangent_mass(bodies);
            (tangent_impulse, _) = coulomb_impulse(slip * -tangent_mass, normal_impulse, static_friction, friction);
            work.friction -= tangent_impulse.dot(slip + tangent_impulse / (2.0 * tangent_mass));
        }
        let impulse = normal * normal_impulse + tangent_impulse;
        work.supplied += impulse.dot(self.collider_velocity);

        for (index, sign) in pair.sides() {
            let body = &mut bodies[index];
            if body.inverse_mass > 0.0 {
                body.change_velocity(impulse * (sign * body.inverse_mass), time_left);
                if tangent_impulse != Vec3::ZERO {
                    let change = tangent_impulse.cross(normal) * (body.radius * body.inverse_inertia);
                    body.change_angular_velocity(change, time_left);
                }
                work.impacts += damp(body, time_left, step);
            }
        }
        pair.impact_count += 1;
    }
}

/// Applies the scene's impact damping to a free body, `time_left` seconds before the end of the step. Returns the energy that
/// it takes, in J.
#[inline]
pub fn damp(body: &mut SolverBody, time_left: f64, step: &ContactStep) -> f64 {
    let retained = 1.0 - step.materials.impact_damping;
    if retained == 1.0 {
        return 0.0;
    }
    let velocity = body.path.velocity_at(time_left);
    body.change_velocity(velocity * (retained - 1.0), time_left);
    0.5 * (1.0 - retained * retained) * velocity.length_squared() / body.inverse_mass
}
