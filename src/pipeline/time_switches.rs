//! The switches of typed forces that depend on the time alone, such as that of `if(t > 1, 5, 0)`.
//!
//! They change for every point at once, so a sub-step ends at each of them. Any integrator then keeps its order, in a scene of
//! any size. A jump that one makes in a potential is supplied energy.

use super::model::Model;
use super::state::State;
use super::subsystem::Step;
use crate::base::math::Real;
use crate::dynamics::forces::piecewise::Switches;
use crate::dynamics::forces::typed::{INPUT_COUNT, TIME};
use crate::dynamics::forces::{EnergyFlow, Stage};
use crate::dynamics::switching::search::{Guard, GuardSearch};

/// The tuning of the division of a step at switches in time.
struct TimeSwitchSettings {
    /// The shortest sub-step, as a fraction of the step. A switch that is nearer to an end than this is taken to be there.
    shortest: f64,
    /// The least [`Self::shortest`], in units of the precision's epsilon. In a shorter time nothing moves.
    least_shortest: f64,
    /// The most switches that end a sub-step within one step. It bounds the work of a formula that switches endlessly.
    max_cuts: usize,
    /// The most work that those sub-steps may add to a step, in units of a simple force on one point.
    max_work: usize,
    /// The least that [`Self::max_work`] may reduce the number of cuts to: the two ends of a pulse.
    least_cuts: usize,
    /// The error, in units of the tolerance, that a step with too many switches reports. It halves a step of fifth order.
    rejecting_error: f64,
    /// A guard's tolerance, in units of epsilon times the size of what the guard is computed from.
    roundings: f64,
}

const SETTINGS: TimeSwitchSettings = TimeSwitchSettings {
    shortest: 1e-11,
    least_shortest: 1000.0,
    max_cuts: 256,
    max_work: 1_000_000,
    least_cuts: 2,
    rejecting_error: 20.0,
    roundings: 2.0,
};

/// The working memory for the switches in time.
#[derive(Default)]
pub struct TimeSwitches {
    /// The branches that are being tried.
    branches: Vec<f64>,
    tolerances: Vec<f64>,
    search: GuardSearch,
    /// The number of sub-steps that switches have ended in the present step.
    cuts: usize,
}

/// Receives a force's switches, the index of one among them and among the scene's, and its argument with that argument's rate.
type SwitchVisitor<'a> = dyn FnMut(&Switches, usize, usize, [f64; 2]) + 'a;

/// Visits each switch in time. With no `branches`, each is on its natural one.
fn visit_switches(model: &Model, time: f64, branches: Option<&[f64]>, visit: &mut SwitchVisitor) {
    for (force, targets) in &model.forces.fields {
        let Some(switches) = force.switched().map(|force| &force.formula.of_time) else { continue };
        let read = |input: usize, _, out: &mut [f64]| match branches {
            Some(branches) if input != TIME => out[0] = branches[targets.first_time_switch + input - INPUT_COUNT],
            _ => out[0] = time,
        };
        let program = if branches.is_some() { &switches.arguments } else { &switches.natural_arguments };
        program.run(0..1, &read, &mut |block| {
            for index in 0..switches.count() {
                let argument = [index, switches.count() + index].map(|result| block.result(result)[0]);
                visit(switches, index, targets.first_time_switch + index, argument);
            }
        });
    }
}

/// Fills `branches` with those that the switches in time are on at a time.
pub fn find_natural_branches(model: &Model, time: f64, branches: &mut Vec<f64>) {
    branches.clear();
    visit_switches(model, time, None, &mut |switches, index, _, [argument, _]| {
        branches.push(switches.kinds[index].branch(argument));
    });
}

/// The potential energy in the forces that have switches, in J.
fn switched_potential<R: Real>(model: &Model, state: &State<R>, time: f64) -> f64 {
    let stage = &Stage::of(&state.points, time);
    let forces = model.forces.fields.iter().filter_map(|(force, targets)| Some((force.switched()?, targets)));
    forces.map(|(force, targets)| force.formula.potential(targets, stage)).sum()
}

impl TimeSwitches {
    /// Shortens a sub-step so that it ends at the next switch, and puts the switches on their branches for it. `length` is
    /// that of the whole step, and `is_first` says whether the sub-step begins it.
    pub fn begin_substep<R: Real>(&mut self, step: &mut Step<R>, length: f64, is_first: bool) {
        let Step { model, time, .. } = *step;
        let has_switches = |switches: &Switches| switches.count() > 0;
        if !model
            .forces
            .fields
            .iter()
            .any(|(force, _)| force.switched().is_some_and(|force| has_switches(&force.formula.of_time)))
        {
            return;
        }
        if is_first {
            self.cuts = 0;
        }
        // XPBD and an implicit pressure divide the errors that they remove by the sub-step, so it must not be tiny.
        let may_cut =
            !model.has_meshless() && !model.parts.iter().any(|part| model.integrator_of(part).integrator.is_xpbd());
        let shortest = (length * SETTINGS.shortest.max(SETTINGS.least_shortest * R::EPSILON))
            .max(SETTINGS.roundings * 8.0 * f64::EPSILON * time);
        if let Some(dt) = may_cut.then(|| self.next_switch(model, time, [shortest, step.dt - shortest])).flatten() {
            if self.cuts < (SETTINGS.max_work / model.cost.step.max(1)).clamp(SETTINGS.least_cuts, SETTINGS.max_cuts) {
                self.cuts += 1;
                step.dt = dt;
            } else if model.solver.is_adaptive {
                step.error = step.error.max(SETTINGS.rejecting_error);
            }
        }
        self.change_branches(step);
    }

    /// The first time within an interval at which a switch changes. Both are in seconds from `start`.
    fn next_switch(&mut self, model: &Model, start: f64, [early, late]: [f64; 2]) -> Option<f64> {
        let Self { branches, tolerances, search, .. } = self;
        if late <= early {
            return None;
        }
        branches.clear();
        tolerances.clear();
        visit_switches(model, start + early, None, &mut |switches, index, _, [argument, rate]| {
            branches.push(switches.kinds[index].branch(argument));
            let size = argument.abs() + rate.abs() * (start + late);
            tolerances.push((SETTINGS.roundings * f64::EPSILON * size).max(f64::MIN_POSITIVE.sqrt()));
        });
        let guards_at = &mut |elapsed: f64, guards: &mut Vec<Guard>| {
            visit_switches(model, start + elapsed, Some(branches), &mut |switches, index, switch, argument| {
                guards.extend(Guard::pair(
                    argument,
                    switches.kinds[index].bounds(branches[switch]),
                    tolerances[switch],
                ));
            });
        };
        search.first_crossing(guards_at, [early, late]).map(|(elapsed, _)| elapsed)
    }

    /// Puts the switches on the branches of the sub-step's middle, where rounding cannot blur them.
    fn change_branches<R: Real>(&mut self, step: &mut Step<R>) {
        let Step { model, time, dt, .. } = *step;
        let state = &mut *step.state;
        if state.points.branches.of_time.is_empty() {
            find_natural_branches(model, state.clock.time, &mut state.points.branches.of_time);
        }
        find_natural_branches(model, time + dt / 2.0, &mut self.branches);
        if self.branches.iter().zip(&state.points.branches.of_time).all(|(new, old)| new.to_bits() == old.to_bits()) {
            return;
        }
        let before = switched_potential(model, state, time);
        state.points.branches.of_time.clone_from(&self.branches);
        state.totals.flows[EnergyFlow::Driving] += switched_potential(model, state, time) - before;
        state.histories.iter_mut().for_each(|history| history.invalidate(false));
        if let Some(watched) = model.solver.watched_slots.first() {
            state.note_jump(model, watched.start, time, 0.0);
        }
    }
}
