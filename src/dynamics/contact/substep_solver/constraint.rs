//! The constraints of one contact in the sub-stepped solver. `L` is a plain number, or a SIMD register of four contacts.
//!
//! The Jacobians act on (v₁, ω₁, v₂, ω₂), and the normal n points from body 2 to body 1.

use super::settings::SETTINGS;
use crate::base::math::{Number, Vec3};
use crate::dynamics::contact::friction::{clamp_to_cone, coulomb_impulse, slip_velocity, tangential};
use crate::dynamics::contact::pair;

/// The normal and friction constraints of one contact. Its impulses are those of one sub-step, on the first body.
#[derive(Clone, Copy, Default)]
pub struct ContactConstraint<L> {
    /// The contact normal n that is expected in the middle of the step. It serves for all the sub-steps.
    pub normal: Vec3<L>,
    /// The gap over the length of a sub-step, in m/s: the speed that would just close it. It is negative for an overlap.
    pub gap_speed: L,
    /// The effective mass of the normal constraint, in kg.
    pub normal_mass: L,
    /// The effective mass of the friction constraint, in kg.
    pub tangent_mass: L,
    /// The coefficient with which the contact slides in this step: μₖ, or μₛ if it has yet to break away.
    pub friction: L,
    /// The normal impulse λₙ, in N·s.
    pub normal_impulse: L,
    /// The tangent impulse λₜ, in N·s.
    pub tangent_impulse: Vec3<L>,
    /// The sum Λₙ of the normal impulses of the sub-steps so far, in N·s.
    pub normal_sum: L,
    /// The sum Λₜ of the tangent impulses of the sub-steps so far, in N·s.
    pub tangent_sum: Vec3<L>,
}

/// The data of a contact that only the position passes and the ledger need, kept apart from what each sub-step reads.
#[derive(Clone, Copy, Default)]
pub struct Spacing<L> {
    /// The velocity v₁ − v₂ at the start of the step, in m/s.
    pub start_velocity: Vec3<L>,
    /// The overlap that the position passes have removed, in m.
    pub push_out: L,
    /// The gap that the contact would have at the end of the step if neither body moved, in m.
    pub gap: L,
    /// The distance between the centres at which the two sides touch, in m.
    pub contact_distance: L,
}

/// The data that a [`ContactConstraint`] is prepared from.
#[derive(Clone, Copy, Default)]
pub struct ConstraintInput<L> {
    /// The vector from the second body's centre to the first's, in m.
    pub offset: Vec3<L>,
    /// The distance between the centres at which the two sides touch, in m.
    pub contact_distance: L,
    /// The sum 1/m₁ + 1/m₂, in 1/kg.
    pub inverse_mass: L,
    /// The sum r₁²/I₁ + r₂²/I₂, in 1/kg.
    pub rim_inverse_mass: L,
    /// The coefficient of kinetic friction μₖ.
    pub friction: L,
    /// The time in s by which the normal is turned ahead: half of the step between two bodies, and zero on a collider.
    pub lead_time: L,
    /// The normal force for the warm start, over the reduced mass, in m/s².
    pub normal_force: L,
    /// The friction force for the warm start, over the reduced mass, in m/s².
    pub tangent_force: Vec3<L>,
}

/// The terms that a contact needs only if it has static friction, rolling resistance or a kinematic collider.
#[derive(Clone, Copy, Default)]
pub struct ExtraTerms<L> {
    /// The coefficient of static friction μₛ.
    pub static_friction: L,
    /// The velocity of the collider at the contact point at the end of the present sub-step, in m/s.
    pub collider_velocity: Vec3<L>,
    /// The change of `collider_velocity` in one sub-step, in m/s.
    pub collider_velocity_change: Vec3<L>,
    /// The mean velocity of the collider at the contact point over the step, in m/s.
    pub mean_collider_velocity: Vec3<L>,
    /// The angular velocity of the collider, in rad/s.
    pub collider_angular_velocity: Vec3<L>,
    /// The angular impulse λᵣ of rolling resistance in one sub-step, in N·m·s.
    pub rolling_impulse: Vec3<L>,
    /// The sum Λᵣ of the angular impulses of the sub-steps so far, in N·m·s.
    pub rolling_sum: Vec3<L>,
    /// The relative angular velocity ω₁ − ω₂ at the start of the step, in rad/s.
    pub start_angular_velocity: Vec3<L>,
    /// The lever arm c·r of rolling resistance in m: the greatest λᵣ for each unit of normal impulse.
    pub rolling_arm: L,
    /// The effective moment of inertia of the rolling constraint, in kg·m².
    pub rolling_inertia: L,
}

impl<L: Number> ContactConstraint<L> {
    /// Prepares the constraint for sub-steps of `h` seconds, with the impulses of its warm start, given v₁ − v₂ at the
    /// start of the step. Returns its spacing.
    ///
    /// The line between two centres turns as one sphere passes the other. A force along the line of the step's start would
    /// lag behind it, and its torque would brake any pile that spins. So the normal is that of the middle of the step.
    #[inline(always)]
    pub fn prepare(&mut self, input: &ConstraintInput<L>, velocity: Vec3<L>, h: L) -> Spacing<L> {
        let one = L::constant(1.0);
        let distance = input.offset.length_squared().square_root();
        let middle = input.offset + tangential(velocity, input.offset * (one / distance)) * input.lead_time;
        let normal = middle * (one / middle.length_squared().square_root());
        let normal_mass = one / input.inverse_mass;
        let gap = distance - input.contact_distance;
        self.normal = normal;
        self.gap_speed = gap / h;
        self.friction = input.friction;
        self.normal_mass = normal_mass;
        self.tangent_mass = one / (input.inverse_mass + input.rim_inverse_mass);
        self.normal_impulse = input.normal_force * (normal_mass * h);
        self.tangent_impulse = tangential(input.tangent_force, normal) * (normal_mass * h);
        self.normal_sum = L::constant(0.0);
        self.tangent_sum = Vec3::splat(L::constant(0.0));
        Spacing { start_velocity: velocity, push_out: L::constant(0.0), gap, contact_distance: input.contact_distance }
    }

    /// Gives the contact its static coefficient for the whole step, if it begins the step without sliding, given
    /// v₁ − v₂ and r₁·ω₁ + r₂·ω₂ then. One pass does not
    /// converge, and a contact that broke away as soon as a pass overloaded it would never hold again.
    ///
    /// The contact is not sliding if its reserve of static friction could stop its slip within a sub-step. `speed_gain` is the
    /// speed in m/s that the bodies' free acceleration adds in one, which stands for the load of a contact that is new.
    pub fn hold_if_stuck(&mut self, [velocity, rim_velocity]: [Vec3<L>; 2], extra: &ExtraTerms<L>, speed_gain: L) {
        let collider_velocity = extra.collider_velocity - extra.collider_velocity_change;
        let slip = slip_velocity(velocity - collider_velocity, rim_velocity, self.normal);
        let reserve = (extra.static_friction - self.friction) * (self.normal_impulse / self.tangent_mass + speed_gain);
        self.friction = slip.length_squared().if_above(reserve * reserve, self.friction, extra.static_friction);
    }

    /// The normal and the tangent impulse together as one vector, in N·s.
    #[inline(always)]
    pub fn impulse(&self) -> Vec3<L> {
        self.normal * self.normal_impulse + self.tangent_impulse
    }

    /// Updates the normal impulse, given v₁ − v₂ and r₁·ω₁ + r₂·ω₂. Returns the change of that impulse as a vector, and
    /// then the tangent impulse that would stop the slip.
    ///
    /// C = gap ≥ 0, with the Jacobian J = (n, 0, −n, 0) and the effective mass 1/(1/m₁ + 1/m₂). The contact is speculative:
    /// J·v + max(gap, 0)/h ≥ 0 lets the pair close its gap within the sub-step, and no more. An overlap is only kept from
    /// growing, since undoing it by a force would launch the pair.
    #[inline(always)]
    pub fn solve_normal(&mut self, velocity: Vec3<L>, rim_velocity: Vec3<L>) -> [Vec3<L>; 2] {
        let normal_velocity = velocity.dot(self.normal);
        let old_impulse = self.normal_impulse;
        self.normal_impulse =
            (old_impulse - (normal_velocity + self.gap_speed.positive_part()) * self.normal_mass).positive_part();
        let change = self.normal_impulse - old_impulse;
        self.gap_speed = self.gap_speed + normal_velocity + change / self.normal_mass;
        self.normal_sum = self.normal_sum + self.normal_impulse;
        let sticking_impulse =
            self.tangent_impulse - slip_velocity(velocity, rim_velocity, self.normal) * self.tangent_mass;
        [self.normal * change, sticking_impulse]
    }

    /// Updates the tangent impulse, given the one that would stop the slip. Returns the change.
    ///
    /// Ċ = slip = 0, with the Jacobian J = (t, r₁·t×n, −t, r₂·t×n) for each tangent t, and the effective mass
    /// 1/(1/m₁ + r₁²/I₁ + 1/m₂ + r₂²/I₂). The impulse obeys Coulomb's law. `static_friction` is μₛ, or `None` if it is μₖ.
    #[inline(always)]
    pub fn solve_friction(&mut self, sticking_impulse: Vec3<L>, static_friction: Option<L>) -> Vec3<L> {
        let (impulse, _) = match static_friction {
            Some(holding) => coulomb_impulse(sticking_impulse, self.normal_impulse, holding, self.friction),
            None => clamp_to_cone(sticking_impulse, self.friction * self.normal_impulse),
        };
        self.tangent_sum = self.tangent_sum + impulse;
        impulse - std::mem::replace(&mut self.tangent_impulse, impulse)
    }

    /// Updates the angular impulse of rolling resistance, given ω₁ − ω₂. Returns the change.
    ///
    /// Ċ = ω₁ − ω₂ = 0, with the Jacobian J = (0, a, 0, −a) for each axis a, and the effective inertia 1/(1/I₁ + 1/I₂).
    /// The impulse is clamped to ‖λᵣ‖ ≤ c·r·λₙ.
    #[inline(always)]
    pub fn solve_rolling(&self, extra: &mut ExtraTerms<L>, angular_velocity: Vec3<L>) -> Vec3<L> {
        let limit = extra.rolling_arm * self.normal_impulse;
        let (impulse, _) = clamp_to_cone(extra.rolling_impulse - angular_velocity * extra.rolling_inertia, limit);
        extra.rolling_sum = extra.rolling_sum + impulse;
        impulse - std::mem::replace(&mut extra.rolling_impulse, impulse)
    }

    /// Removes some of an overlap by position alone, given the bodies' relative displacement in the step. Returns the
    /// length of the position impulse along the normal, as a mass times a distance in kg·m.
    ///
    /// C = gap + slop ≥ 0, with the Jacobian and the effective mass of the normal constraint.
    #[inline(always)]
    pub fn solve_position(&self, spacing: &mut Spacing<L>, displacement: Vec3<L>) -> L {
        let max_depth =
            spacing.contact_distance * L::constant(pair::SETTINGS.max_push_out / SETTINGS.position_passes as f64);
        let min_gap = L::constant(-SETTINGS.slop) * spacing.contact_distance;
        let depth = (min_gap - spacing.gap - displacement.dot(self.normal)).positive_part();
        let depth = depth - (depth - max_depth).positive_part();
        spacing.push_out = spacing.push_out + depth;
        depth * self.normal_mass
    }
}
