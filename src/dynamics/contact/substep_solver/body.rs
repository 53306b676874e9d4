//! The bodies of the sub-stepped solver, laid out for SIMD and for the processor's cache.

use crate::base::math::{Number, Real, Vec3, quad_to_vec3, vec3_to_quad};
use crate::collision::NONE;
use crate::dynamics::contact::body::SolverBody;

/// The data of a body that its constraints are prepared from, which is far smaller than a [`SolverBody`].
pub struct BodySummary {
    pub start_position: Vec3,
    pub radius: f64,
    /// The inverse mass 1/m, in 1/kg.
    pub inverse_mass: f64,
    /// The rotational part r²/I of the inverse mass that a tangent impulse at the body's surface meets, in 1/kg.
    pub rim_inverse_mass: f64,
    pub slot: u32,
    pub material: u32,
}

impl BodySummary {
    /// The second side of a contact with a collider: a point that cannot be moved.
    pub const COLLIDER: Self = Self {
        start_position: Vec3::ZERO,
        radius: 0.0,
        inverse_mass: 0.0,
        rim_inverse_mass: 0.0,
        slot: NONE,
        material: 0,
    };

    /// The summary of a body, with masses in units of `mass_unit` kg.
    #[inline(always)]
    pub fn of(body: &SolverBody, mass_unit: f64) -> Self {
        Self {
            start_position: body.path.start_position,
            radius: body.radius,
            inverse_mass: body.inverse_mass * mass_unit,
            rim_inverse_mass: body.radius * body.radius * body.inverse_inertia * mass_unit,
            slot: body.slot as u32,
            material: body.material,
        }
    }
}

/// The state of a body during the sub-steps, in the world's precision. Each vector fills three lanes of a SIMD register.
///
/// The fields that every contact reads come first, and in f32 they fill one cache line. The default is a fixed body.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct SubstepBody<R: Real> {
    pub velocity: R::Quad,
    /// The angular velocity times the radius, r·ω, in m/s.
    pub rim_velocity: R::Quad,
    /// The displacement since the start of the step, in m.
    pub displacement: R::Quad,
    /// The inverse mass 1/m, in 1/kg.
    pub inverse_mass: R,
    /// The change r²/I of `rim_velocity` for each unit of tangent impulse at the body's surface, in 1/kg.
    pub rim_inverse_mass: R,
    /// The inverse radius 1/r in 1/m, or zero for a point.
    pub inverse_radius: R,
    /// Whether any contact has pushed the body in this step.
    pub is_touched: bool,
    /// Whether a collider or a fixed body has pushed the body in this step.
    pub is_supported: bool,
    /// The velocity at the start of the present sub-step.
    pub previous_velocity: R::Quad,
    /// The value of `rim_velocity` at the start of the present sub-step.
    previous_rim_velocity: R::Quad,
    /// The value of `rim_velocity` at the start of the step.
    pub start_rim_velocity: R::Quad,
    /// The rotation vector since the start of the step, times the radius, in m.
    rim_rotation: R::Quad,
}

impl<R: Real> SubstepBody<R> {
    /// Loads a solver body, and gives it the velocity that its free acceleration adds in the first sub-step of `h` seconds.
    /// Masses are in units of `mass_unit` kg.
    #[inline(always)]
    pub fn load(&mut self, body: &SolverBody, h: f64, mass_unit: f64) {
        let radius = body.radius;
        let rim_velocity = vec3_to_quad::<R>(body.angular_velocity * radius);
        self.velocity = vec3_to_quad::<R>(body.path.start_velocity + body.path.free_acceleration * h);
        self.rim_velocity = rim_velocity;
        self.previous_velocity = vec3_to_quad::<R>(body.path.start_velocity);
        self.previous_rim_velocity = rim_velocity;
        self.start_rim_velocity = rim_velocity;
        self.displacement = R::Quad::constant(0.0);
        self.rim_rotation = R::Quad::constant(0.0);
        self.is_touched = false;
        self.is_supported = false;
        self.inverse_mass = R::of(body.inverse_mass * mass_unit);
        self.rim_inverse_mass = R::of(radius * radius * body.inverse_inertia * mass_unit);
        self.inverse_radius = R::of(if radius > 0.0 { 1.0 / radius } else { 0.0 });
    }

    /// Advances the body's position and rotation through one sub-step of `h` seconds.
    #[inline(always)]
    pub fn integrate_position(&mut self, h: R::Quad) {
        self.displacement = self.displacement + self.velocity * h;
        self.rim_rotation = self.rim_rotation + self.rim_velocity * h;
    }

    /// Begins a sub-step by repeating the last one's change of velocity. That applies the free acceleration and the warm
    /// start of all the body's contacts at once.
    #[inline(always)]
    pub fn warm_start(&mut self) {
        let Self { velocity, rim_velocity, .. } = *self;
        self.velocity = velocity + (velocity - self.previous_velocity);
        self.rim_velocity = rim_velocity + (rim_velocity - self.previous_rim_velocity);
        self.previous_velocity = velocity;
        self.previous_rim_velocity = rim_velocity;
    }

    /// Writes the end of the step to a solver body.
    pub fn store(&self, body: &mut SolverBody, dt: f64, h: f64) {
        let path = &mut body.path;
        let free_acceleration = path.free_acceleration;
        let velocity = quad_to_vec3::<R>(self.velocity);
        // The start velocity is rounded to the solver's precision, as it was when the body was loaded.
        let velocity_change = velocity - quad_to_vec3::<R>(vec3_to_quad::<R>(path.start_velocity));
        let inverse_radius = self.inverse_radius.to_f64();
        let angular_velocity = quad_to_vec3::<R>(self.rim_velocity) * inverse_radius;
        // The sub-steps are of first order. To the extent that the body fell freely, it goes where its integrator took it.
        let free_fraction = if free_acceleration == Vec3::ZERO {
            0.0
        } else {
            (velocity_change.dot(free_acceleration) / (free_acceleration.length_squared() * dt)).clamp(0.0, 1.0)
        };
        let free_fall_error =
            path.end_position - path.start_position - (path.start_velocity + free_acceleration * ((dt + h) / 2.0)) * dt;
        path.end_position =
            path.start_position + quad_to_vec3::<R>(self.displacement) + free_fall_error * free_fraction;
        path.end_velocity = velocity;
        path.fit(dt);
        body.angular_velocity = angular_velocity;
        body.rotation = quad_to_vec3::<R>(self.rim_rotation) * inverse_radius;
        body.mark_changed();
    }
}
