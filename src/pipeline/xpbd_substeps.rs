//! Chooses the number of XPBD's sub-steps for a part.
//!
//! One iteration in a sub-step h leaves a constraint between inverse masses w more compliant than it should be, by about
//! h²·w. So a soft element of stiffness k needs h²·w·k to be small. A stiff element needs only that its extra stretch
//! under its load is small.

use super::model::Model;
use super::part::Part;
use crate::base::math::Real;
use crate::dynamics::constraints::RIGID;
use crate::dynamics::points::Points;

/// The tuning of XPBD's sub-step count.
struct SubstepSettings {
    /// The relative error that is allowed in a soft element's compliance.
    compliance_error: f64,
    /// The extra strain that is allowed in a stiff element under a steady load.
    extra_strain: f64,
    /// The least gravity that loads are reckoned under, in m/s², since a scene without gravity may be pulled as hard.
    least_gravity: f64,
    /// A rod's load as a multiple of the weight that the part carries, since a swinging rod bears more than that weight.
    rod_load: f64,
    /// The cost of one of the scene's springs or rods, in units of a mesh's link. They are solved without SIMD.
    spring_cost: usize,
    /// The fewest sub-steps in a step, unless a CFL condition has divided the step already.
    fewest: f64,
    /// The most sub-steps in a step.
    most: f64,
    /// The most elements that a step may solve in all for the sake of a compliance.
    compliance_budget: f64,
    /// The most elements that a step may solve in all for the sake of a stretch, which is the error that a viewer sees.
    stretch_budget: f64,
}

const SETTINGS: SubstepSettings = SubstepSettings {
    compliance_error: 0.015,
    extra_strain: 0.0025,
    least_gravity: 9.81,
    rod_load: 10.0,
    spring_cost: 5,
    fewest: 10.0,
    most: 1000.0,
    compliance_budget: 4e5,
    stretch_budget: 4e7,
};

/// Gathers the shortest sub-step that any of a part's elements asks for.
pub struct SubstepEstimate<'a, R> {
    model: &'a Model,
    part: &'a Part,
    pub points: &'a Points<R>,
    /// The acceleration that loads are reckoned under, in m/s².
    pub gravity: f64,
    /// The mass of the part's points that are in no mesh, in kg, any of which may hang from an element.
    pub carried_mass: f64,
    /// The largest 1/h² that any element needs in order to keep its compliance, in 1/s².
    for_compliance: f64,
    /// The largest 1/h² that any element needs in order to keep its length, in 1/s².
    for_stretch: f64,
}

impl<'a, R: Real> SubstepEstimate<'a, R> {
    /// An estimate from the part's springs and rods, to which subsystems can add their elements.
    pub fn new(model: &'a Model, part: &'a Part, points: &'a Points<R>) -> Self {
        let gravity = model.forces.gravity.length().max(SETTINGS.least_gravity);
        let carried = (part.slots.start..part.meshed.start).filter(|_| part.is_coupled);
        let carried_mass = carried.map(|slot| points.mass[slot].to_f64()).sum();
        let mut estimate = Self { model, part, points, gravity, carried_mass, for_compliance: 0.0, for_stretch: 0.0 };
        for spring in part.springs.iter().map(|&spring| &model.forces.springs[spring]) {
            estimate.add_spring(spring.slots(), spring.stiffness, spring.rest_length, carried_mass * gravity);
        }
        for rod in &part.rods.rods {
            estimate.add_spring(rod.ends, RIGID, rod.length, SETTINGS.rod_load * carried_mass * gravity);
        }
        estimate
    }

    /// The inverse mass w of the point in a slot, in 1/kg, which is 0 if the point is fixed or pinned.
    pub fn inverse_mass(&self, slot: usize) -> f64 {
        if self.model.is_held(slot) { 0.0 } else { 1.0 / self.points.mass[slot].to_f64() }
    }

    /// Adds a spring between two slots, with its stiffness in N/m, its length in m and the load that it bears in N.
    pub fn add_spring(&mut self, ends: [usize; 2], stiffness: f64, length: f64, load: f64) {
        let inverse_mass = self.inverse_mass(ends[0]) + self.inverse_mass(ends[1]);
        let for_compliance = stiffness * inverse_mass / SETTINGS.compliance_error;
        let for_stretch = for_compliance.min(inverse_mass / 2.0 * load / (length * SETTINGS.extra_strain));
        self.for_compliance = self.for_compliance.max(if stiffness < RIGID { for_compliance } else { 0.0 });
        self.for_stretch = self.for_stretch.max(for_stretch * f64::from(length > 0.0));
    }

    /// Adds an element of stiffness k and inverse effective mass Σ w·|∇C|². What resists bending sags by its compliance
    /// alone, so a bending element is given the larger budget of a stretch.
    pub fn add_element(&mut self, stiffness: f64, inverse_effective_mass: f64, is_bending: bool) {
        let rate = if is_bending { &mut self.for_stretch } else { &mut self.for_compliance };
        *rate = rate.max(stiffness * inverse_effective_mass / SETTINGS.compliance_error);
    }

    /// The number of sub-steps that serves all the elements, as far as the budgets allow.
    pub fn count(&self) -> usize {
        let part = self.part;
        let elements = (part.element_cost + SETTINGS.spring_cost * (part.springs.len() + part.rods.rods.len())).max(1);
        let within = |rate: f64, budget: f64| (self.model.solver.dt * rate.sqrt()).min(budget / elements as f64);
        let soft = within(self.for_compliance, SETTINGS.compliance_budget);
        let stiff = within(self.for_stretch, SETTINGS.stretch_budget);
        let fewest = if part.meshless.is_empty() { SETTINGS.fewest } else { 1.0 };
        soft.max(stiff).clamp(fewest, SETTINGS.most).ceil() as usize
    }
}
