//! The automatic solver's choice of a method and a step, which depends on the scene alone.
//!
//! | The scene holds | Method | What controls the step |
//! |---|---|---|
//! | a few bodies | Dormand-Prince, at a tight tolerance | its estimate, and the ledger if things can collide |
//! | many bodies with rods, or a long list that cannot collide | Dormand-Prince, at a looser one | its estimate and the ledger |
//! | a soft body that is too stiff for an explicit step | XPBD | the ledger |
//! | a fluid | velocity Verlet, or the method that its pressure needs | its CFL condition |
//! | many points in a force that turns them | RK4 | the ledger |
//! | anything else | velocity Verlet | the ledger, unless the points only fall |

use super::survey::Survey;
use crate::base::math::Real;
use crate::ode::{ErrorScales, Integrator, Method};
use crate::pipeline::error::StepError;
use crate::pipeline::model::{AutomaticModel, CeilingLimits, LedgerLimits, Model};
use crate::pipeline::state::State;
use crate::pipeline::subsystem::Step;
use crate::pipeline::type_map::SubsystemScratch;
use crate::scene::format::{SceneSpec, Solver};

/// The tuning of the automatic solver's choice.
struct ChoiceSettings {
    /// The most free points that count as a few.
    few_points: usize,
    /// The most spheres that count as a few. More are a pile or a gas, which no method of high order helps.
    few_spheres: usize,
    /// The most spheres among obstacles that get the tightest tolerance. The impacts of more are chaotic, and lose any
    /// accuracy within a few of them.
    precise_spheres: usize,
    /// The cost of a step up to which a scene of more than a few bodies is of middling size, in simple forces on one point.
    middling_cost: usize,
    /// The factors on the scene's tolerance for a few bodies, a middling scene and a large one. The first lets the errors
    /// of ten thousand steps add up to a millionth.
    tolerance_factors: [f64; 3],
    /// The number of an adaptive method's steps in the scene's shortest time, to begin with.
    first_steps: f64,
    /// The factor by which an adaptive method's step may grow beyond its first.
    most_growth: f64,
    /// The fewest steps in which anything may cross a scene where things can collide.
    steps_among_contacts: f64,
    /// The fewest steps in which anything may cross a scene with a typed force, which may have narrow features.
    steps_in_formulas: f64,
    /// The longest early step in a scene with a typed force, in s. Its stages then see any pulse that lasts 1/240 s.
    watching_formulas: f64,
    /// The longest early step in a scene with a moving obstacle or a measurement, in s.
    watching_events: f64,
    /// The most that a fixed step is divided for the sake of `watching_formulas`, so that a slow scene can still be run.
    most_watchful_division: f64,
    /// The size that the ceiling takes for a scene that has none, in m. It grows as the scene's one point moves.
    size_of_lone_point: f64,
    /// The angle of an obstacle's oscillation that one step may take, in rad.
    obstacle_phase: f64,
    /// The number of fixed steps in which the points cross the scene.
    fixed_steps_per_crossing: f64,
    /// The number of fixed steps in which a sphere would fall through half its radius from rest.
    steps_per_settling: f64,
    /// The number of fixed steps in which the fastest sphere goes the mean distance between neighbours.
    steps_per_spacing: f64,
    /// The number of fixed steps in the shortest time that a group states, such as a lifetime.
    steps_per_group_time: f64,
    /// The product ω·Δt on the stiffest mode of a coupled scene. Verlet is stable below 2.
    stiffest_phase: f64,
    /// The product of Δt and the fastest rate, where that rate belongs to the motion itself and must be followed closely.
    followed_phase: f64,
    /// The number of Verlet's steps that a soft body always gets in place of one of XPBD's, which would damp its motion.
    most_explicit_steps: f64,
    /// The work that more such steps may take in all, in simple forces on one point.
    explicit_budget: f64,
    /// The factor by which collisions make such a step dearer. Each looks for contacts afresh, which XPBD's sub-steps need not.
    contact_cost: f64,
    /// The cost of a step or a sub-step with nothing in it, in simple forces on one point.
    step_overhead: usize,
    /// The shortest step or sub-step that a drift may ask for, in units of the precision's epsilon times the time in which
    /// the scene is crossed. The rounding of shorter steps adds more error than they remove.
    least_resolved_step: f64,
    /// The most sub-steps that a fluid's CFL condition may ask of one step at the start.
    fluid_substeps: f64,
    /// The time that fixed steps divide or are multiples of, in s, so that they land on the times of frames and plots.
    frame: f64,
    /// The fraction of the scene's size through which its forces must have worked before the ledger is held to account.
    least_travel: f64,
    /// The fraction of the scene's size by which a point that is as good as still moves in a step.
    creep: f64,
    /// The factor by which the ledger may shorten the step for a drift, and half that for a jump where things collide or a force is
    /// approximate. It is bounded because an overlap or a tree code makes an error at any step.
    drift_division: f64,
    /// The work that may be spent in the time of XPBD's first step, in simple forces on one point. XPBD is of first order,
    /// so a small scene that can afford it is divided further than `drift_division`.
    xpbd_budget: f64,
    /// The factor by which a jump in the ledger may shorten the step elsewhere, as in a close encounter.
    smooth_division: f64,
}

const SETTINGS: ChoiceSettings = ChoiceSettings {
    few_points: 64,
    few_spheres: 32,
    precise_spheres: 6,
    middling_cost: 20_000,
    tolerance_factors: [1e-2, 1e2, 1e4],
    first_steps: 8.0,
    most_growth: 1e9,
    steps_among_contacts: 6.0,
    steps_in_formulas: 64.0,
    watching_formulas: 1.0 / 120.0,
    watching_events: 1.0 / 30.0,
    most_watchful_division: 32.0,
    size_of_lone_point: 1.0,
    obstacle_phase: 0.25,
    fixed_steps_per_crossing: 48.0,
    steps_per_settling: 6.0,
    steps_per_spacing: 2.0,
    steps_per_group_time: 64.0,
    stiffest_phase: 1.2,
    followed_phase: 0.15,
    most_explicit_steps: 64.0,
    explicit_budget: 8e6,
    contact_cost: 4.0,
    step_overhead: 300,
    least_resolved_step: 1e3,
    fluid_substeps: 16.0,
    frame: 1.0 / 60.0,
    least_travel: 0.02,
    creep: 1e-6,
    drift_division: 8.0,
    xpbd_budget: 4e6,
    smooth_division: 1e8,
};

/// The integrator and the step that a scene is compiled with.
pub struct Stepping {
    pub integrator: Integrator,
    /// The step Δt, in s.
    pub dt: f64,
    /// The relative tolerance of adaptive and implicit methods.
    pub tolerance: f64,
    pub error_scales: ErrorScales,
    pub automatic: Option<AutomaticModel>,
}

impl Stepping {
    /// What a scene names. For a scene that names nothing, it is a stand-in with which the scene can be compiled and surveyed.
    pub fn as_written(spec: &SceneSpec) -> Self {
        let mut integrator = spec.solver.named_integrator().clone();
        let mut dt = spec.solver.named_step();
        if spec.is_automatic() {
            let preferred = spec.groups.iter().filter_map(|group| group.source().preferred_method());
            integrator = preferred.min().map_or(integrator, Integrator::BuiltIn);
            dt = dt.min(shortest_group_time(spec) / SETTINGS.steps_per_group_time);
        }
        Self { integrator, dt, tolerance: spec.solver.tolerance, error_scales: ErrorScales::UNIT, automatic: None }
    }

    /// Chooses for a scene that has been compiled [as written](Self::as_written), from its starting state.
    pub fn choose<R: Real>(spec: &SceneSpec, model: &Model, state: &mut State<R>) -> Self {
        model.subsystems().iter().for_each(|subsystem| subsystem.refresh(model, state));
        let survey = Survey::of(model, state);
        let contents = Contents::of(model);
        let (method, dt, ceiling) = if contents.suits_adaptive_method(model) {
            let dt = survey.rate().map_or(Solver::DEFAULT_STEP, |rate| (SETTINGS.first_steps * rate).recip());
            let ceiling = ceiling_limits(model, &survey, &contents, dt);
            let crossing = ceiling.steps_per_crossing.map(|steps| ceiling.size / (steps * survey.speed));
            let first = [ceiling.while_watching, crossing].into_iter().flatten().fold(dt, f64::min);
            (Method::DormandPrince, first, Some(ceiling))
        } else {
            let dt = step_for_motion(spec, model, &survey, &contents);
            let (method, dt) = fixed_step_method(model, &survey, &contents, dt.min(step_for_fluids(model, state, dt)));
            (method, libm::scalbn(SETTINGS.frame, libm::ilogb(dt / SETTINGS.frame)), None)
        };
        let is_rough = contents.can_collide
            || model.forces.fields.iter().any(|(force, targets)| force.law::<f64>().is_approximate(targets.count()));
        let (most_division, jump_division) = match method {
            Method::Xpbd => {
                (SETTINGS.drift_division.max(SETTINGS.xpbd_budget / (substep_cost(model) * substeps(model))), 1.0)
            }
            _ if is_rough => (SETTINGS.drift_division, 2.0 * SETTINGS.drift_division),
            _ => (SETTINGS.drift_division, SETTINGS.smooth_division),
        };
        let substep = if method == Method::Xpbd { model.solver.dt / substeps(model) } else { dt };
        let resolved = substep / (SETTINGS.least_resolved_step * R::EPSILON * SETTINGS.fixed_steps_per_crossing * dt);
        let ledger = LedgerLimits {
            least_energy: least_energy(model, state, &survey, dt),
            horizon: SETTINGS.fixed_steps_per_crossing * dt,
            most_division: most_division.min(resolved).max(1.0),
            is_smooth: !is_rough,
            shortest_for_jump: dt / jump_division,
        };
        let is_crowd = contents.spheres > SETTINGS.precise_spheres && !model.collision.static_colliders.list.is_empty();
        let size_class =
            if contents.is_few() && !is_crowd { 0 } else { 1 + usize::from(model.cost.step > SETTINGS.middling_cost) };
        Self {
            integrator: Integrator::BuiltIn(method),
            dt,
            tolerance: spec.solver.tolerance * SETTINGS.tolerance_factors[size_class],
            error_scales: survey.error_scales(dt),
            automatic: Some(AutomaticModel { ceiling, ledger: contents.needs_ledger(model).then_some(ledger) }),
        }
    }
}

/// What a scene holds, as far as the choice depends on it.
struct Contents {
    /// The number of slots for free points.
    points: usize,
    /// The number of free points that belong to groups.
    grouped_points: usize,
    /// The number of free spheres.
    spheres: usize,
    /// The radius of the smallest free sphere, in m, which is infinite if there is none.
    least_radius: f64,
    has_soft_bodies: bool,
    /// Whether the scene has an emitter, a fluid or a soft body.
    has_subsystems: bool,
    has_typed_force: bool,
    can_collide: bool,
}

impl Contents {
    fn of(model: &Model) -> Self {
        let free = || model.members.iter().filter(|member| !member.fixed && !member.is_passive());
        let spheres = || free().filter(|member| member.radius > 0.0);
        let has_obstacles = !model.collision.static_colliders.list.is_empty();
        Self {
            points: model.free.len(),
            grouped_points: free().filter(|member| member.is_group).map(|member| member.slots.len()).sum(),
            spheres: spheres().map(|member| member.slots.len()).sum(),
            least_radius: spheres().map(|member| member.radius).fold(f64::INFINITY, f64::min),
            has_soft_bodies: free().any(|member| member.is_meshed()),
            has_subsystems: !model.subsystems::<f64>().is_empty(),
            has_typed_force: model.forces.fields.iter().any(|(force, _)| force.is_typed()),
            can_collide: has_obstacles || (model.collision.has_spheres && model.slot_count > 1),
        }
    }

    fn is_few(&self) -> bool {
        !self.has_subsystems && self.points <= SETTINGS.few_points && self.spheres <= SETTINGS.few_spheres
    }

    /// Whether Dormand-Prince is the method. The GPU lacks it, but lacks rods too.
    fn suits_adaptive_method(&self, model: &Model) -> bool {
        let is_list = self.grouped_points <= SETTINGS.few_points && model.cost.step <= SETTINGS.middling_cost;
        let has_rods = !model.constraints.rods.is_empty();
        self.is_few() || (!self.has_subsystems && (has_rods || (is_list && !self.can_collide)))
    }

    /// Whether the scene has errors that a shorter step would lessen, and that nothing else measures. Reading the ledger
    /// after each step would cost points that only fall more than the step does.
    fn needs_ledger(&self, model: &Model) -> bool {
        let only_falls =
            model.forces.fields.is_empty() && self.spheres == 0 && model.parts.iter().all(|part| !part.is_coupled);
        if self.is_few() { self.can_collide } else { !only_falls && !model.has_meshless() }
    }
}

/// The most sub-steps of XPBD that any of a model's parts takes in a step.
fn substeps(model: &Model) -> f64 {
    model.parts.iter().map(|part| part.xpbd_substeps).max().unwrap_or(1) as f64
}

/// The cost of one of XPBD's sub-steps, which is about that of an explicit step, in simple forces on one point.
fn substep_cost(model: &Model) -> f64 {
    model.cost.step as f64 / substeps(model) + SETTINGS.step_overhead as f64
}

/// The shortest time that any of a scene's groups states, in s. It is infinite if none does.
fn shortest_group_time(spec: &SceneSpec) -> f64 {
    spec.groups.iter().filter_map(|group| group.source().time_scale()).fold(f64::INFINITY, f64::min)
}

/// The limits on the steps of an adaptive method, whose first is `dt`.
fn ceiling_limits(model: &Model, survey: &Survey, contents: &Contents, dt: f64) -> CeilingLimits {
    let has_events = model.solver.locates_events || !model.collision.static_colliders.motions.is_empty();
    let (watching, steps_per_crossing) = if contents.has_typed_force {
        (Some(SETTINGS.watching_formulas), Some(SETTINGS.steps_in_formulas))
    } else if contents.can_collide && survey.rate().is_none() {
        // Nothing moves, but an overlap may have to be undone, which takes a number of steps.
        (Some(SETTINGS.watching_formulas), Some(SETTINGS.steps_among_contacts))
    } else {
        let is_eventful = contents.can_collide || has_events;
        (has_events.then_some(SETTINGS.watching_events), is_eventful.then_some(SETTINGS.steps_among_contacts))
    };
    let extents = model.forces.fields.iter().filter_map(|(force, _)| force.law::<f64>().extent());
    CeilingLimits {
        longest: (SETTINGS.most_growth * dt).min(SETTINGS.obstacle_phase / survey.obstacle_rate),
        while_watching: watching.map(|step| survey.rate().map_or(step, |_| step.min(dt))),
        steps_per_crossing,
        centre: survey.centre,
        size: if survey.size > 0.0 { survey.size } else { SETTINGS.size_of_lone_point },
        fields: extents.filter_map(|field| Some((field.centre, field.reach?))).collect(),
    }
}

/// The longest fixed step that follows the motion as a whole, in s. It leaves out the stiffness of the forces.
fn step_for_motion(spec: &SceneSpec, model: &Model, survey: &Survey, contents: &Contents) -> f64 {
    let group_time = shortest_group_time(spec);
    // An emitter's points spread far beyond where they start.
    let spread = survey.speed * group_time.min(survey.speed / survey.acceleration);
    let size = if group_time.is_finite() { survey.size.max(spread) } else { survey.size };
    let mut rates = vec![
        SETTINGS.fixed_steps_per_crossing * survey.crossing_rate(size),
        SETTINGS.steps_per_group_time / group_time,
        survey.obstacle_rate / SETTINGS.followed_phase,
    ];
    if contents.spheres > 0 {
        rates.push(SETTINGS.steps_per_settling * (model.forces.gravity.length() / contents.least_radius).sqrt());
        rates.push(SETTINGS.steps_per_spacing * survey.speed * libm::cbrt(contents.spheres as f64) / size);
    }
    let dt =
        rates.into_iter().filter(|rate| rate.is_normal()).reduce(f64::max).map_or(Solver::DEFAULT_STEP, f64::recip);
    // A formula of the time may bring something quicker than the start shows.
    let is_driven = !model.collision.static_colliders.motions.is_empty()
        || model.forces.fields.iter().any(|(force, _)| force.is_typed() && !force.properties().is_conservative);
    if is_driven { SETTINGS.watching_formulas.clamp(dt / SETTINGS.most_watchful_division, dt) } else { dt }
}

/// The longest step that no CFL condition divides into too many sub-steps, in s, as a trial step of `dt` shows.
fn step_for_fluids<R: Real>(model: &Model, state: &mut State<R>, dt: f64) -> f64 {
    let step = Step { model, state, scratch: &mut SubsystemScratch::default(), time: 0.0, dt, error: 0.0 };
    let substeps = model.subsystems().iter().map(|subsystem| match subsystem.substep_count(&step, dt, 0) {
        Ok(count) => dt / count as f64,
        Err(StepError::TooManySubsteps { substep }) => substep,
        Err(_) => dt,
    });
    SETTINGS.fluid_substeps * substeps.filter(|substep| substep.is_normal()).fold(dt, f64::min)
}

/// A method that the GPU also has, and its longest step in s. `dt` is the step that the motion as a whole allows.
fn fixed_step_method(model: &Model, survey: &Survey, contents: &Contents, dt: f64) -> (Method, f64) {
    let has_elements =
        contents.has_soft_bodies || !model.forces.springs.is_empty() || !model.constraints.rods.is_empty();
    let is_gravitating = model.forces.fields.iter().any(|(force, _)| force.properties().couples_points);
    let rate = match (has_elements, is_gravitating) {
        (true, _) => (survey.stiffness_rate + 2.0 * survey.damping_rate) / SETTINGS.stiffest_phase,
        // The stiffest mode is that of the closest pair, which soon parts. The ledger sees to such encounters.
        (false, true) => survey.damping_rate / SETTINGS.followed_phase,
        (false, false) => survey.stiffness_rate.max(survey.damping_rate) / SETTINGS.followed_phase,
    };
    let explicit_step = dt.min(rate.recip());
    // Verlet feeds energy into a motion that a force turns.
    let turns_points = model.forces.fields.iter().any(|(force, _)| {
        let properties = force.properties();
        !properties.is_conservative && (properties.needs_charge || force.is_typed())
    });
    let step_cost = substep_cost(model) * if contents.can_collide { SETTINGS.contact_cost } else { 1.0 };
    let most_steps = SETTINGS.most_explicit_steps.max(SETTINGS.explicit_budget / step_cost);
    match model.solver.integrator().method() {
        Some(Method::Xpbd) if dt > most_steps * explicit_step => (Method::Xpbd, dt),
        Some(Method::EulerCromer) => (Method::EulerCromer, explicit_step),
        _ if turns_points && !model.has_meshless() => (Method::Rk4, explicit_step),
        _ => (Method::VelocityVerlet, explicit_step),
    }
}

/// The least energy that the ledger's error is compared with, in J: what the scene holds in motion and in strain, and
/// the work of its forces over a short way. A scene at rest has that of a motion too slow to see in steps of `dt`.
fn least_energy<R: Real>(model: &Model, state: &State<R>, survey: &Survey, dt: f64) -> f64 {
    let ledger = state.compute_ledger(model);
    let living = state.points.living(model.free.clone()).flatten();
    let mass: f64 = living.map(|slot| state.points.mass[slot].to_f64()).sum();
    let work = mass * survey.acceleration * SETTINGS.least_travel * survey.size;
    let creeping = mass * (SETTINGS.creep * survey.size / dt).powi(2);
    ledger.kinetic.translation + ledger.kinetic.rotation + ledger.potential.springs + work + creeping
}
