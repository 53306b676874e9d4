//! A batch: four contacts that share no body, solved together in SIMD registers.
//!
//! Each vector of a body is one register. A 4 × 4 transpose gathers such a vector from four bodies into registers of x, y
//! and z, and another transpose scatters the impulses back.

use super::body::SubstepBody;
use super::constraint::{ConstraintInput, ContactConstraint, ExtraTerms, Spacing};
use crate::base::math::{Number, Quad, Real, Vec3, splat_quad};

/// Four contacts that share no free body, one in each SIMD lane.
#[derive(Clone, Copy, Default)]
pub struct ContactBatch<R: Real> {
    /// The rows of the four first bodies, and then those of the four second bodies, counted from the region's first row.
    pub rows: [[u32; 4]; 2],
    pub constraint: ContactConstraint<R::Quad>,
}

/// Evaluates a vector expression of the two bodies of each lane, and transposes the four results into one SIMD vector.
macro_rules! gather {
    ($rows:ident, $bodies:ident, |$a:ident, $b:ident| $vector:expr) => {{
        let [x, y, z, _] = Quad::<R>::transposed([
            gather!(0, $rows, $bodies, $a, $b, $vector),
            gather!(1, $rows, $bodies, $a, $b, $vector),
            gather!(2, $rows, $bodies, $a, $b, $vector),
            gather!(3, $rows, $bodies, $a, $b, $vector),
        ]);
        Vec3::<R::Quad>::new(x, y, z)
    }};
    ($lane:literal, $rows:ident, $bodies:ident, $a:ident, $b:ident, $vector:expr) => {{
        let ($a, $b) = (&$bodies[$rows[0][$lane] as usize], &$bodies[$rows[1][$lane] as usize]);
        $vector
    }};
}

/// Runs a statement for each of a batch's eight bodies, with its lane and an operator that adds for a first body and
/// subtracts for a second.
macro_rules! scatter {
    ($rows:ident, $bodies:ident, |$body:ident, $lane:ident, $sign:ident| $action:expr) => {
        scatter!($rows, $bodies, $body, $lane, $sign, $action; 0 1 2 3)
    };
    ($rows:ident, $bodies:ident, $body:ident, $lane:ident, $sign:ident, $action:expr; $($each:literal)+) => {{$(
        let $lane = $each;
        let $body = &mut $bodies[$rows[0][$each] as usize];
        let $sign = <R::Quad as std::ops::Add>::add;
        $action;
        let $body = &mut $bodies[$rows[1][$each] as usize];
        let $sign = <R::Quad as std::ops::Sub>::sub;
        $action;
    )+}};
}

/// Transposes a SIMD vector of four contacts into one register for each contact.
#[inline(always)]
pub fn per_lane<R: Real>(Vec3 { x, y, z }: Vec3<R::Quad>) -> [R::Quad; 4] {
    Quad::transposed([x, y, z, Number::constant(0.0)])
}

/// Applies the impulses of four contacts to their bodies, at the contact points.
#[inline(always)]
fn apply_impulse<R: Real>(
    rows: [[u32; 4]; 2],
    bodies: &mut [SubstepBody<R>],
    impulse: Vec3<R::Quad>,
    normal: Vec3<R::Quad>,
) {
    let linear = per_lane::<R>(impulse);
    let angular = per_lane::<R>(impulse.cross(normal));
    scatter!(rows, bodies, |body, lane, signed| {
        body.velocity = signed(body.velocity, linear[lane] * splat_quad(body.inverse_mass));
        body.rim_velocity = body.rim_velocity + angular[lane] * splat_quad(body.rim_inverse_mass);
    });
}

/// Applies the angular impulses of four contacts' rolling resistance to their bodies.
#[inline(never)]
fn apply_angular_impulse<R: Real>(rows: [[u32; 4]; 2], bodies: &mut [SubstepBody<R>], impulse: Vec3<R::Quad>) {
    let angular = per_lane::<R>(impulse);
    scatter!(rows, bodies, |body, lane, signed| {
        body.rim_velocity =
            signed(body.rim_velocity, angular[lane] * splat_quad(body.rim_inverse_mass * body.inverse_radius))
    });
}

impl<R: Real> ContactBatch<R> {
    /// The velocity v₁ − v₂ at the start of the step, in m/s. It is known until the first sub-step ends.
    #[inline(always)]
    pub fn start_velocity(&self, bodies: &[SubstepBody<R>]) -> Vec3<R::Quad> {
        let rows = self.rows;
        gather!(rows, bodies, |a, b| a.previous_velocity - b.previous_velocity)
    }

    /// The velocity r₁·ω₁ + r₂·ω₂ at the start of the step, in m/s.
    #[inline(always)]
    pub fn start_rim_velocity(&self, bodies: &[SubstepBody<R>]) -> Vec3<R::Quad> {
        let rows = self.rows;
        gather!(rows, bodies, |a, b| a.start_rim_velocity + b.start_rim_velocity)
    }

    /// The velocity v₁ − v₂ after the last sub-step, and the sum of r₁·ω₁ + r₂·ω₂ at the two ends of the step, in m/s.
    #[inline(always)]
    pub fn final_velocities(&self, bodies: &[SubstepBody<R>]) -> [Vec3<R::Quad>; 2] {
        let rows = self.rows;
        [
            gather!(rows, bodies, |a, b| a.velocity - b.velocity),
            gather!(rows, bodies, |a, b| a.rim_velocity + a.start_rim_velocity + b.rim_velocity + b.start_rim_velocity),
        ]
    }

    /// The present velocities v₁ − v₂ and r₁·ω₁ + r₂·ω₂, in m/s.
    #[inline(always)]
    fn velocities(&self, bodies: &[SubstepBody<R>]) -> [Vec3<R::Quad>; 2] {
        let rows = self.rows;
        [
            gather!(rows, bodies, |a, b| a.velocity - b.velocity),
            gather!(rows, bodies, |a, b| a.rim_velocity + b.rim_velocity),
        ]
    }

    /// The present relative angular velocity ω₁ − ω₂ in rad/s, where the second side may be a collider that rotates.
    #[inline(never)]
    pub fn angular_velocity(&self, extra: &ExtraTerms<R::Quad>, bodies: &[SubstepBody<R>]) -> Vec3<R::Quad> {
        let rows = self.rows;
        let of_bodies = gather!(rows, bodies, |a, b| {
            a.rim_velocity * splat_quad(a.inverse_radius) - b.rim_velocity * splat_quad(b.inverse_radius)
        });
        of_bodies - extra.collider_angular_velocity
    }

    /// The warm start of the first sub-step: applies the impulses that the batch was prepared with.
    #[inline(always)]
    pub fn warm_start(&self, extra: Option<&ExtraTerms<R::Quad>>, bodies: &mut [SubstepBody<R>]) {
        apply_impulse(self.rows, bodies, self.constraint.impulse(), self.constraint.normal);
        if let Some(extra) = extra {
            apply_angular_impulse(self.rows, bodies, extra.rolling_impulse);
        }
    }

    /// Solves the normal and friction constraints of some batches that share no body, once each.
    ///
    /// Each stage is a loop of its own, short enough for the processor to overlap several batches. `scratch` has two
    /// vectors for each batch, which carry the results of one stage to the next.
    #[inline(always)]
    pub fn solve_velocities(
        batches: &mut [Self],
        extras: &[ExtraTerms<R::Quad>],
        bodies: &mut [SubstepBody<R>],
        scratch: &mut [[Vec3<R::Quad>; 2]],
    ) {
        let scratch = &mut scratch[..batches.len()];
        for index in 0..scratch.len() {
            scratch[index] = batches[index].velocities(bodies);
        }
        for ([velocity, _], extra) in scratch.iter_mut().zip(extras) {
            *velocity = *velocity - extra.collider_velocity;
        }
        for index in 0..scratch.len() {
            let [velocity, rim_velocity] = scratch[index];
            scratch[index] = batches[index].constraint.solve_normal(velocity, rim_velocity);
        }
        // A region has extra terms for all its batches or for none, so only one of these two loops runs.
        for index in extras.len()..scratch.len() {
            let [impulse_change, sticking_impulse] = &mut scratch[index];
            *impulse_change = *impulse_change + batches[index].constraint.solve_friction(*sticking_impulse, None);
        }
        for (index, extra) in extras.iter().enumerate() {
            let [impulse_change, sticking_impulse] = &mut scratch[index];
            let constraint = &mut batches[index].constraint;
            *impulse_change =
                *impulse_change + constraint.solve_friction(*sticking_impulse, Some(extra.static_friction));
        }
        for index in 0..scratch.len() {
            let [impulse_change, _] = scratch[index];
            apply_impulse(batches[index].rows, bodies, impulse_change, batches[index].constraint.normal);
        }
    }

    /// Solves the batch's rolling constraints once.
    pub fn solve_rolling(&self, extra: &mut ExtraTerms<R::Quad>, bodies: &mut [SubstepBody<R>]) {
        let angular_velocity = self.angular_velocity(extra, bodies);
        apply_angular_impulse(self.rows, bodies, self.constraint.solve_rolling(extra, angular_velocity));
    }

    /// Pushes the batch's overlaps apart once, by position alone.
    #[inline(always)]
    pub fn solve_positions(&self, spacing: &mut Spacing<R::Quad>, bodies: &mut [SubstepBody<R>]) {
        let rows = self.rows;
        let displacement = gather!(rows, bodies, |a, b| a.displacement - b.displacement);
        let impulse = self.constraint.solve_position(spacing, displacement);
        if R::Quad::constant(0.0).below(impulse) == 0 {
            return;
        }
        let impulses = per_lane::<R>(self.constraint.normal * impulse);
        scatter!(rows, bodies, |body, lane, signed| {
            body.displacement = signed(body.displacement, impulses[lane] * splat_quad(body.inverse_mass))
        });
    }
}

/// The inputs of a batch's four contacts. Each contact fills three registers, which three transposes turn into SIMD form.
#[derive(Clone, Copy, Default)]
pub struct BatchInput<R: Real> {
    geometry: [R::Quad; 4],
    scalars: [R::Quad; 4],
    tangent_forces: [R::Quad; 4],
}

impl<R: Real> BatchInput<R> {
    /// Sets the input of the contact in one lane.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, input: ConstraintInput<R>) {
        let ConstraintInput { offset, tangent_force, .. } = input;
        self.geometry[lane] = Quad::from_lanes([offset.x, offset.y, offset.z, input.contact_distance]);
        self.scalars[lane] =
            Quad::from_lanes([input.inverse_mass, input.rim_inverse_mass, input.friction, input.normal_force]);
        self.tangent_forces[lane] =
            Quad::from_lanes([tangent_force.x, tangent_force.y, tangent_force.z, input.lead_time]);
    }

    /// The four inputs as one, with a contact in each SIMD lane.
    #[inline(always)]
    pub fn transposed(&self) -> ConstraintInput<R::Quad> {
        let [x, y, z, contact_distance] = Quad::transposed(self.geometry);
        let [inverse_mass, rim_inverse_mass, friction, normal_force] = Quad::transposed(self.scalars);
        let [force_x, force_y, force_z, lead_time] = Quad::transposed(self.tangent_forces);
        ConstraintInput {
            offset: Vec3::new(x, y, z),
            contact_distance,
            inverse_mass,
            rim_inverse_mass,
            friction,
            lead_time,
            normal_force,
            tangent_force: Vec3::new(force_x, force_y, force_z),
        }
    }
}
