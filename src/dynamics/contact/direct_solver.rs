//! The direct solver: resting contact in small islands, iterated to convergence.
//!
//! A resting pair is a unilateral constraint, solved in the two stages of Andersen's RATTLE:
//!
//! 1. The position level finds an **opening impulse**, applied at the start of the step. It keeps the pair from closing its
//!    gap by the end of the step, and from slipping over the step if friction can.
//! 2. The velocity level finds a **closing impulse**, applied at the end. It removes what is left of the approach and slip.
//!
//! Together the two stages leave a ball still under any integrator, and keep the energy of one that slides or rolls over a
//! curved surface. Each level is solved by projected Gauss–Seidel (sequential impulses), with a warm start from the
//! contact cache. After each pass over the contacts, the joints of their bodies are solved exactly.

use super::body::SolverBody;
use super::friction::{Impulse, clamp_to_cone, coulomb_impulse, slip_velocity, tangential};
use super::joints::Joints;
use super::pair::{self, ContactPair, RollingResistance};
use super::row_set::{Hold, JointScene, RowSet};
use super::warm_start::{CachedContact, WarmStart};
use super::work::ContactWork;
use crate::base::math::Vec3;
use crate::collision::material::PairMaterial;
use crate::collision::narrow_phase::Partner;
use crate::collision::{ContactStep, NONE, Sweep};
use crate::dynamics::constraints::rows::Twist;

/// The tuning of the direct solver.
struct DirectSolverSettings {
    /// The most updates of single contacts in one level, which bounds its cost. A lone contact needs two iterations, and a
    /// heavy ball on a light one about as many as the ratio of their masses. The warm start carries on from what is left.
    max_updates: usize,
    /// The number of iterations that a level may take, however many contacts it has.
    min_iteration_limit: usize,
    /// The correction below which a contact has converged, as a fraction of the pair's fall distance a·dt².
    tolerance: f64,
    /// The largest such correction, as a fraction of the pair's contact distance. A point's is tiny, and it must not sink so
    /// deep into one face that it passes under the next.
    max_tolerance: f64,
    /// The gap within which a resting pair still touches at the end of the step, as a fraction of its fall distance a·dt².
    touching_gap: f64,
    /// The largest opening impulse that a warm start gives, as a multiple of the cached total impulse. It bounds the guess
    /// where the closing impulse nearly cancelled the opening one.
    max_opening_ratio: f64,
}

const SETTINGS: DirectSolverSettings = DirectSolverSettings {
    max_updates: 10_000,
    min_iteration_limit: 24,
    tolerance: 1e-5,
    max_tolerance: 0.01,
    touching_gap: 0.02,
    max_opening_ratio: 2.0,
};

/// The relative motion J·v at a contact, for each of its three constraints. The velocity level has it in m/s and rad/s, and
/// the position level in m and rad.
#[derive(Clone, Copy, Default)]
struct RelativeMotion {
    /// The motion along the normal, which is positive where the two sides separate.
    normal: f64,
    /// The sliding of the first surface over the second.
    slip: Vec3,
    /// The first side's angular motion less the second's.
    angular: Vec3,
    /// The motion of a kinematic collider at the contact point, which is zero for any other partner.
    collider: Vec3,
}

/// The constraint of one pair in the direct solver.
struct Constraint {
    /// The index of the constraint's pair.
    pair: usize,
    /// The contact normal in the world. The position level uses the normal at the anchor, along which a push is sure to
    /// open the gap. The velocity level uses the normal at the end of the step.
    normal: Vec3,
    /// The least gap with which the pair may end the step, in m. It is negative where an overlap is tolerated.
    min_gap: f64,
    /// The accumulated impulse of the position level, as a mass times a distance in kg·m.
    position_impulse: Impulse,
    /// The opening impulse, which is applied at the start of the step.
    opening_impulse: Impulse,
    /// The opening and the closing impulse together. A contact cannot pull, so it is this sum that is clamped.
    total_impulse: Impulse,
    /// The pair's relative velocity before the constraint acts, from which its work is computed.
    initial_velocity: RelativeMotion,
    /// The correction below which the constraint has converged, in m.
    tolerance: f64,
    /// Whether the pair touches at the end of the step, and so takes part in the velocity level.
    is_touching: bool,
    /// Whether the collider counts as its tangent plane at the anchor. A body that rests on a flat face is so carried to the
    /// end of the step, and meets the next face at its level and not from the side. A collider that a trial path has crossed
    /// also becomes a plane, since the gap would otherwise jump as the path went in and out of it.
    is_planar: bool,
    /// The coefficient of friction with which the contact slides in the present iterations.
    sliding_friction: f64,
}

impl Constraint {
    /// A constraint with no impulse yet, whose normal is that of `time_left` seconds before the end of the step.
    fn new(index: usize, pair: &ContactPair, bodies: &[SolverBody], step: &ContactStep, time_left: f64) -> Self {
        let mut tolerance = SETTINGS.tolerance * pair.fall_distance(bodies, step);
        if pair.geometry.contact_distance > 0.0 {
            tolerance = tolerance.min(SETTINGS.max_tolerance * pair.geometry.contact_distance);
        }
        Self {
            pair: index,
            normal: pair.geometry.anchor_normal(step, time_left),
            min_gap: 0.0,
            position_impulse: Impulse::default(),
            opening_impulse: Impulse::default(),
            total_impulse: Impulse::default(),
            initial_velocity: RelativeMotion::default(),
            tolerance: pair.geometry.rounding + tolerance,
            is_touching: false,
            is_planar: false,
            sliding_friction: pair.material.friction,
        }
    }

    /// The pair's gap at the end of the step, in m.
    #[inline]
    fn end_gap(&mut self, pair: &ContactPair, bodies: &[SolverBody], step: &ContactStep) -> f64 {
        let geometry = &pair.geometry;
        let end = geometry.relative_position(bodies, step, 0.0);
        let is_planar = self.is_planar || geometry.has_crossed(end, step);
        self.is_planar = is_planar && matches!(geometry.second, Partner::Collider(_));
        if is_planar { geometry.tangent_plane_gap(end) } else { geometry.gap(end, step).distance }
    }
}

/// A level of RATTLE, which decides what an impulse changes.
#[derive(Clone, Copy)]
enum ConstraintLevel {
    /// The impulse changes each body's end position and rotation.
    Positions,
    /// The impulse changes each body's end velocity and angular velocity.
    Velocities,
}

/// Applies a contact's impulse λ to the bodies of its pair, which changes their motion by M⁻¹·Jᵀ·λ.
#[inline]
fn apply_impulse(
    pair: &ContactPair,
    bodies: &mut [SolverBody],
    normal: Vec3,
    impulse: Impulse,
    level: ConstraintLevel,
) {
    let linear_impulse = normal * impulse.normal + impulse.tangent;
    if linear_impulse == Vec3::ZERO && impulse.rolling == Vec3::ZERO {
        return;
    }
    for (index, sign) in pair.sides() {
        let body = &mut bodies[index];
        let (linear, angular) = match level {
            ConstraintLevel::Positions => (&mut body.path.end_position, &mut body.rotation),
            ConstraintLevel::Velocities => (&mut body.path.end_velocity, &mut body.angular_velocity),
        };
        *linear += linear_impulse * (sign * body.inverse_mass);
        *angular += (impulse.tangent.cross(normal) * body.radius + impulse.rolling * sign) * body.inverse_inertia;
        if body.inverse_mass > 0.0 {
            body.mark_changed();
        }
    }
}

/// The relative motion J·v at a contact, from the motion of its collider and a function that gives that of each body.
#[inline(always)]
fn relative_motion(
    pair: &ContactPair,
    bodies: &[SolverBody],
    normal: Vec3,
    collider: Twist,
    motion_of: impl Fn(&SolverBody) -> Twist,
) -> RelativeMotion {
    let mut linear = -collider.linear;
    let mut angular = -collider.angular;
    let mut rim = Vec3::ZERO;
    for (index, sign) in pair.sides() {
        let motion = motion_of(&bodies[index]);
        linear += motion.linear * sign;
        angular += motion.angular * sign;
        rim += motion.angular * bodies[index].radius;
    }
    RelativeMotion {
        normal: linear.dot(normal),
        slip: slip_velocity(linear, rim, normal),
        angular,
        collider: collider.linear,
    }
}

/// The velocity of a pair's collider at the contact point, `time_left` seconds before the end of the step.
#[inline(always)]
fn collider_twist(
    pair: &ContactPair,
    bodies: &[SolverBody],
    normal: Vec3,
    step: &ContactStep,
    time_left: f64,
) -> Twist {
    Twist {
        linear: pair.geometry.collider_velocity(bodies, normal, step, time_left),
        angular: pair.geometry.collider_angular_velocity(step),
    }
}

/// The relative velocity at a contact at the end of the step.
#[inline(always)]
fn end_velocity(pair: &ContactPair, bodies: &[SolverBody], normal: Vec3, step: &ContactStep) -> RelativeMotion {
    let collider = collider_twist(pair, bodies, normal, step, 0.0);
    relative_motion(pair, bodies, normal, collider, |body| Twist {
        linear: body.path.end_velocity,
        angular: body.angular_velocity,
    })
}

/// One projected Gauss–Seidel update of a contact. Returns a bound on how much it changed the pair's relative motion.
///
/// Each accumulated impulse becomes λ ← clamp(λ − m·J·v), with the constraint's effective mass m:
///
/// | Constraint | Condition | Jacobian J | 1/m | Clamp |
/// |---|---|---|---|---|
/// | normal | C = gap ≥ 0 | (n, 0, −n, 0) | Σ 1/mᵢ | λₙ ≥ 0 |
/// | friction | Ċ = slip = 0 | (t, r₁·t×n, −t, r₂·t×n) | Σ (1/mᵢ + rᵢ²/Iᵢ) | ‖λₜ‖ ≤ μₛ·λₙ, or else μₖ·λₙ |
/// | rolling | Ċ = ω₁ − ω₂ = 0 | (0, a, 0, −a) | Σ 1/Iᵢ | ‖λᵣ‖ ≤ c·r·λₙ |
#[inline(always)]
fn solve_contact(
    pair: &ContactPair,
    bodies: &mut [SolverBody],
    normal: Vec3,
    impulse: &mut Impulse,
    motion: RelativeMotion,
    sliding_friction: f64,
    level: ConstraintLevel,
) -> f64 {
    let old = *impulse;
    impulse.normal = (impulse.normal - motion.normal * pair.normal_mass).max(0.0);
    if pair.material.static_friction > 0.0 {
        let wanted = impulse.tangent - motion.slip * pair.tangent_mass(bodies);
        (impulse.tangent, _) = coulomb_impulse(wanted, impulse.normal, pair.material.static_friction, sliding_friction);
    }
    let mut rolling_correction = 0.0;
    if let Some(RollingResistance { arm, inertia }) = pair.rolling_resistance(bodies) {
        (impulse.rolling, _) = clamp_to_cone(impulse.rolling - motion.angular * inertia, arm * impulse.normal);
        rolling_correction = (impulse.rolling - old.rolling).l1_norm() * arm / inertia;
    }
    let change = impulse.minus(old);
    apply_impulse(pair, bodies, normal, change, level);
    (change.normal.abs() + change.tangent.l1_norm()) / pair.normal_mass + rolling_correction
}

/// The direct solver's constraints for the present step.
#[derive(Default)]
pub struct DirectSolver {
    /// The constraints, in the order of their pairs.
    constraints: Vec<Constraint>,
    /// The mechanisms that the constraints act on.
    mechanisms: RowSet,
}

impl DirectSolver {
    /// Solves the pairs that rest at the start of the step, except for those of the sub-stepped solver.
    pub fn solve_resting(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &mut [ContactPair],
        joints: &Joints,
        warm_start: WarmStart,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        let dt = step.dt;
        let mut may_break_away = false;
        self.constraints.clear();
        for (index, pair) in pairs.iter().enumerate().filter(|(_, pair)| pair.is_resting && !pair.is_substepped) {
            let mut constraint = Constraint::new(index, pair, bodies, step, dt);
            let collider = collider_twist(pair, bodies, constraint.normal, step, dt);
            constraint.initial_velocity = relative_motion(pair, bodies, constraint.normal, collider, |body| Twist {
                linear: body.path.start_velocity,
                angular: body.start_angular_velocity,
            });
            // An overlap is kept until the end of the step, because removing it by a force would launch the pair.
            constraint.min_gap = pair.geometry.initial_gap.min(0.0);
            constraint.is_planar = pair.geometry.is_anchored_over_face(step);
            let PairMaterial { static_friction, friction, .. } = pair.material;
            let holding_slip = (static_friction - friction) * pair.fall_distance(bodies, step);
            if constraint.initial_velocity.slip.l1_norm() * dt < holding_slip {
                constraint.sliding_friction = static_friction;
                may_break_away = true;
            }
            if let Some(cached) =
                warm_start.contacts.get(pair.cached as usize).filter(|cached| cached.normal_force > 0.0)
            {
                constraint.total_impulse =
                    pair.admissible(cached.impulse(constraint.normal, pair.normal_mass * dt), bodies);
                let opening_ratio =
                    f64::from(cached.opening_force / cached.normal_force).min(SETTINGS.max_opening_ratio);
                constraint.position_impulse = constraint.total_impulse.scaled(opening_ratio * dt);
            }
            self.constraints.push(constraint);
        }
        if self.constraints.is_empty() {
            return;
        }
        self.select_mechanisms(pairs, joints);
        self.mechanisms.build_joints(JointScene { joints, bodies, step }, dt, Hold::Change);
        for constraint in &self.constraints {
            let pair = &pairs[constraint.pair];
            apply_impulse(pair, bodies, constraint.normal, constraint.position_impulse, ConstraintLevel::Positions);
        }
        // The contacts that are not yet sliding first share their load within their static limits. One that broke away as soon
        // as an iteration overloaded it would overload the next.
        if may_break_away {
            self.solve_positions(bodies, pairs, step, true);
            for constraint in &mut self.constraints {
                constraint.sliding_friction = pairs[constraint.pair].material.friction;
            }
        }
        self.solve_positions(bodies, pairs, step, true);
        for constraint in &mut self.constraints {
            // The opening impulse is the one that moves the bodies over the step as far as the position level did. The
            // closing impulse is warm started with its value from the last step.
            let pair = &pairs[constraint.pair];
            let cached = warm_start.contacts.get(pair.cached as usize);
            constraint.opening_impulse = constraint.position_impulse.scaled(1.0 / dt);
            let closing_force = cached.map_or(0.0, |cached| f64::from(cached.normal_force - cached.opening_force));
            let closing_impulse = closing_force * pair.normal_mass * dt;
            constraint.total_impulse.normal = (constraint.opening_impulse.normal + closing_impulse).max(0.0);
            apply_impulse(pair, bodies, constraint.normal, constraint.opening_impulse, ConstraintLevel::Velocities);
        }
        self.mechanisms.apply_opening_impulses(bodies, dt);
        self.solve_velocities(bodies, pairs, joints, step, work);
        bodies.iter_mut().filter(|body| body.is_changed && !body.is_settled).for_each(|body| body.path.fit(dt));
        for Constraint { pair, normal, opening_impulse, total_impulse, .. } in &self.constraints {
            let pair = &mut pairs[*pair];
            if let Some(index) = pair.lone_body(bodies) {
                let impulse = pair.geometry.anchor_normal(step, dt) * opening_impulse.normal
                    + *normal * (total_impulse.normal - opening_impulse.normal);
                let side = if index == pair.geometry.first as usize { 1.0 } else { -1.0 };
                pair.support_acceleration = impulse * (side * bodies[index].inverse_mass / dt);
                bodies[index].is_supported = true;
            }
        }
    }

    /// The most Gauss–Seidel iterations that one level may take.
    fn iteration_limit(&self) -> usize {
        let updates = self.constraints.len() + self.mechanisms.members.len();
        (SETTINGS.max_updates / updates.max(1)).max(SETTINGS.min_iteration_limit)
    }

    /// Selects the mechanisms that the constraints act on.
    fn select_mechanisms(&mut self, pairs: &[ContactPair], joints: &Joints) {
        self.mechanisms.clear();
        for constraint in self.constraints.iter().take_while(|_| joints.len() > 0) {
            for (body, _) in pairs[constraint.pair].sides().filter(|&(body, _)| joints.holds(body)) {
                self.mechanisms.add_mechanism(body, joints);
            }
        }
    }

    /// Whether the direct solver has any constraint in this step.
    #[inline]
    pub fn has_contacts(&self) -> bool {
        !self.constraints.is_empty()
    }

    /// Appends the impulses of the resting contacts to the contact cache. A pair that has had an inelastic impact or has
    /// come to rest during the step gets an entry too, with no force.
    pub fn store_impulses(
        &self,
        bodies: &[SolverBody],
        pairs: &[ContactPair],
        step: &ContactStep,
        cache: &mut Vec<CachedContact>,
    ) {
        let mut constraints = self.constraints.iter().peekable();
        for (index, pair) in pairs.iter().enumerate() {
            let constraint = constraints.next_if(|constraint| constraint.pair == index);
            let came_to_rest = pair.is_resting && constraint.is_none() && !pair.is_substepped;
            let had_inelastic_impact = pair.impact_count > 0 && pair.effective_restitution(step) < 1.0;
            let loaded =
                constraint.filter(|loaded| loaded.opening_impulse.normal > 0.0 || loaded.total_impulse.normal > 0.0);
            if loaded.is_some() || came_to_rest || had_inelastic_impact {
                let normal = loaded.map_or(Vec3::ZERO, |loaded| loaded.normal);
                let opening_impulse = loaded.map_or(0.0, |loaded| loaded.opening_impulse.normal);
                let total_impulse = loaded.map_or_else(Impulse::default, |loaded| loaded.total_impulse);
                let scale = 1.0 / (pair.normal_mass * step.dt);
                cache.push(CachedContact {
                    opening_force: (opening_impulse * scale) as f32,
                    ..CachedContact::new(pair.cache_key(bodies), normal, total_impulse, scale)
                });
            }
        }
    }

    /// Ends the step with post-stabilization: pushes overlaps apart by position alone, and stops the resting pairs again.
    ///
    /// The potential energy that the pushing adds is the solver's doing, and shows as numerical error. The bodies of large
    /// islands have been pushed apart by the sub-stepped solver, and are only kept out of the colliders here.
    pub fn stabilize(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &mut [ContactPair],
        joints: &Joints,
        has_large_island: bool,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        self.constraints.clear();
        let mut is_needed = has_large_island;
        for pair in pairs.iter().filter(|pair| pair.is_resting || pair.geometry.initial_gap < -pair.geometry.rounding) {
            for (index, _) in pair.sides() {
                if bodies[index].inverse_mass > 0.0 && !bodies[index].needs_stabilizing {
                    joints.mechanism(index).for_each(|member| bodies[member].needs_stabilizing = true);
                }
            }
            is_needed = true;
        }
        if !is_needed {
            return;
        }
        // A body that is pushed must not be pushed through something else, so all of its pairs take part.
        for (index, pair) in pairs.iter_mut().enumerate() {
            if !pair.sides().any(|(side, _)| bodies[side].needs_stabilizing)
                || joints.joins(&pair.geometry, bodies)
                || pair.sides().any(|(side, _)| bodies[side].is_in_large_island)
            {
                continue;
            }
            if !pair.is_resting {
                pair.geometry.anchor_at_end(bodies, step);
            }
            let min_gap = match pair.geometry.second {
                Partner::Body(_) => {
                    let push_out = pair::SETTINGS.max_push_out * pair.sum(bodies, |body| body.radius);
                    (pair.geometry.initial_gap + push_out).min(0.0)
                }
                Partner::Collider(_) => 0.0,
            };
            let initial_velocity = end_velocity(pair, bodies, pair.geometry.end_normal(bodies, step), step);
            let landing_impulse = Impulse { normal: pair.landing_impulse.max(0.0), ..Impulse::default() };
            self.constraints.push(Constraint {
                min_gap,
                opening_impulse: landing_impulse,
                total_impulse: landing_impulse,
                initial_velocity,
                ..Constraint::new(index, pair, bodies, step, 0.0)
            });
        }
        self.select_mechanisms(pairs, joints);
        self.mechanisms.build_joints(JointScene { joints, bodies, step }, 0.0, Hold::Change);
        // Pushing overlaps apart is not a real force, so no friction goes with it.
        self.solve_positions(bodies, pairs, step, false);
        project_out_of_colliders(bodies, pairs, step);
        self.solve_velocities(bodies, pairs, joints, step, work);
    }

    /// The position level: moves the ends of the paths until no gap is below its minimum. If `has_friction`, friction and
    /// rolling resistance act on the displacements over the step as well.
    fn solve_positions(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &[ContactPair],
        step: &ContactStep,
        has_friction: bool,
    ) {
        self.mechanisms.hold_positions(bodies);
        for _ in 0..self.iteration_limit() {
            let mut has_converged = true;
            for constraint in &mut self.constraints {
                let pair = &pairs[constraint.pair];
                let normal = constraint.normal;
                let mut motion = RelativeMotion::default();
                if has_friction && pair.material.static_friction + pair.material.rolling_resistance > 0.0 {
                    let path = &bodies[pair.geometry.first as usize].path;
                    let radius = bodies[pair.geometry.first as usize].radius;
                    let chord = |sweep: &Sweep| {
                        let mean_normal = (normal + pair.geometry.anchor_normal(step, 0.0)) / 2.0;
                        sweep.chord((path.start_position + path.end_position) / 2.0 - mean_normal * radius)
                    };
                    let collider = Twist {
                        linear: pair.geometry.sweep(step).map_or(Vec3::ZERO, chord),
                        angular: pair.geometry.collider_angular_velocity(step) * step.dt,
                    };
                    motion = relative_motion(pair, bodies, normal, collider, |body| Twist {
                        linear: body.path.end_position - body.path.start_position,
                        angular: body.rotation,
                    });
                }
                motion.normal = constraint.end_gap(pair, bodies, step) - constraint.min_gap;
                let correction = solve_contact(
                    pair,
                    bodies,
                    normal,
                    &mut constraint.position_impulse,
                    motion,
                    constraint.sliding_friction,
                    ConstraintLevel::Positions,
                );
                has_converged &= correction <= constraint.tolerance;
            }
            self.mechanisms.hold_positions(bodies);
            if has_converged {
                break;
            }
        }
    }

    /// The velocity level: changes the end velocities until no touching pair approaches, or slips where friction can stop
    /// it. Adds the work of the contacts to `work`.
    fn solve_velocities(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &[ContactPair],
        joints: &Joints,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        for constraint in &mut self.constraints {
            let pair = &pairs[constraint.pair];
            let geometry = &pair.geometry;
            let end_gap = constraint.end_gap(pair, bodies, step);
            let normal = if constraint.is_planar {
                geometry.anchor_normal(step, 0.0)
            } else {
                geometry.end_normal(bodies, step)
            };
            // Near an edge the normal tilts, and would deflect a body that only nearly touched there.
            let touching_gap = if !constraint.is_planar && geometry.ends_at_an_edge(bodies, step) {
                0.0
            } else {
                SETTINGS.touching_gap * pair.fall_distance(bodies, step)
            };
            constraint.normal = normal;
            constraint.is_touching = constraint.position_impulse.normal > 0.0
                || (pair.is_resting && end_gap <= touching_gap + geometry.rounding);
            constraint.is_touching &= !pair.is_deferred;
            constraint.opening_impulse.tangent = tangential(constraint.opening_impulse.tangent, normal);
            constraint.total_impulse = if constraint.is_touching {
                Impulse { tangent: tangential(constraint.total_impulse.tangent, normal), ..constraint.total_impulse }
            } else {
                constraint.opening_impulse
            };
            let closing_impulse = constraint.total_impulse.minus(constraint.opening_impulse);
            apply_impulse(pair, bodies, normal, closing_impulse, ConstraintLevel::Velocities);
        }
        self.mechanisms.build_joints(JointScene { joints, bodies, step }, 0.0, Hold::Velocity);
        self.mechanisms.hold_velocities(bodies);
        for _ in 0..self.iteration_limit() {
            let mut has_converged = true;
            for constraint in self.constraints.iter_mut().filter(|constraint| constraint.is_touching) {
                let pair = &pairs[constraint.pair];
                let normal = constraint.normal;
                let velocity = end_velocity(pair, bodies, normal, step);
                let correction = solve_contact(
                    pair,
                    bodies,
                    normal,
                    &mut constraint.total_impulse,
                    velocity,
                    constraint.sliding_friction,
                    ConstraintLevel::Velocities,
                );
                has_converged &= correction * step.dt <= constraint.tolerance;
            }
            self.mechanisms.hold_velocities(bodies);
            if has_converged {
                break;
            }
        }
        self.add_work(bodies, pairs, step, work);
        work.supplied += std::mem::take(&mut self.mechanisms.supplied);
    }

    /// Adds the work of each touching contact to `work`: its impulse times the mean of its relative velocities before and
    /// after. An elastic pair should do no work along its normal, so any that it does is left to show as numerical error.
    #[inline(always)]
    fn add_work(&self, bodies: &[SolverBody], pairs: &[ContactPair], step: &ContactStep, work: &mut ContactWork) {
        let mut impacts: f64 = 0.0;
        let mut friction: f64 = 0.0;
        for constraint in self.constraints.iter().filter(|constraint| constraint.is_touching) {
            let Constraint { normal, total_impulse: impulse, initial_velocity: before, .. } = constraint;
            let pair = &pairs[constraint.pair];
            let after = end_velocity(pair, bodies, *normal, step);
            let is_inelastic = pair.effective_restitution(step) < 1.0;
            impacts -= if is_inelastic { impulse.normal * (before.normal + after.normal) / 2.0 } else { 0.0 };
            friction -= (impulse.tangent.dot(before.slip + after.slip)
                + impulse.rolling.dot(before.angular + after.angular))
                / 2.0;
            if pair.geometry.motion != NONE {
                let start_normal = pair.geometry.anchor_normal(step, step.dt);
                let linear_impulse = (*normal + start_normal) * (impulse.normal / 2.0) + impulse.tangent;
                work.supplied += linear_impulse.dot(before.collider + after.collider) / 2.0
                    + impulse.rolling.dot(pair.geometry.collider_angular_velocity(step));
            }
        }
        work.impacts += impacts.max(0.0);
        work.friction += friction.max(0.0);
    }
}

/// Moves the bodies out of any collider that they still overlap. Where the iterations ran out before an island converged,
/// the error is so left between bodies, and no body escapes through an obstacle.
fn project_out_of_colliders(bodies: &mut [SolverBody], pairs: &mut [ContactPair], step: &ContactStep) {
    let may_penetrate = |pair: &ContactPair, bodies: &[SolverBody]| {
        let body = &bodies[pair.geometry.first as usize];
        matches!(pair.geometry.second, Partner::Collider(_)) && (body.needs_stabilizing || body.is_in_large_island)
    };
    for pair in pairs.iter_mut() {
        if may_penetrate(pair, bodies) {
            let geometry = &mut pair.geometry;
            if !pair.is_resting && bodies[geometry.first as usize].is_in_large_island {
                geometry.anchor_at_end(bodies, step);
            }
            let end = geometry.end_gap(bodies, step);
            if end.distance < 0.0 {
                let body = &mut bodies[geometry.first as usize];
                body.path.end_position -= end.normal * end.distance;
                body.is_changed = true;
            }
        }
    }
    // In a sharp corner, one collider can push a body through another. The straight line from the body's start cannot leave
    // a closed shell unnoticed, and the start is on the correct side of everything, so such a body is put back there.
    for pair in pairs.iter().filter(|_| step.colliders.has_thin_colliders) {
        let geometry = &pair.geometry;
        let start = geometry.relative_position(bodies, step, step.dt);
        if may_penetrate(pair, bodies) && geometry.tunnels(start, geometry.relative_position(bodies, step, 0.0), step) {
            let body = &mut bodies[geometry.first as usize];
            body.path.end_position = geometry.sweep(step).map_or(start, |sweep| sweep.pose(0.0).to_world(start));
            body.is_changed = true;
        }
    }
}
