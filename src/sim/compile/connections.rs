//! Finishes a model's springs, rods and pins, which depend on the starting points, and hands them to their parts.

use super::outline::SPRING_COST;
use crate::base::error::{Error, Result, rounded_number};
use crate::base::limits;
use crate::base::math::{Real, Vec3, sort};
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::forces::spring::SpringEnd;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::pipeline::part::Part;
use crate::pipeline::part_rods::PartRods;
use crate::pipeline::type_map::SubsystemStates;
use crate::pipeline::xpbd_substeps::SubstepEstimate;
use crate::scene::format::SceneSpec;

/// The error that is accepted in a rod's length after the points have been moved to fit, as a fraction of that length.
const ROD_FIT_TOLERANCE: f64 = 1e-3;

/// Gives each spring and rod its length. One that the scene gives none takes its length from the starting points, and
/// keeps the length that it had in an `earlier` model even if the start has been moved since.
pub fn measure_lengths<R: Real>(
    spec: &SceneSpec,
    model: &mut Model,
    earlier: Option<&Model>,
    points: &Points<R>,
) -> Result<()> {
    for (index, (spring, declared)) in model.forces.springs.iter_mut().zip(&spec.springs).enumerate() {
        let [from, to] = spring.ends.map(|end| end.position(&points.get(end.slot)));
        let kept = earlier.and_then(|earlier| earlier.forces.springs.get(index)).map(|spring| spring.rest_length);
        spring.rest_length = declared.rest_length.or(kept).unwrap_or((to - from).length());
    }
    for (index, declared) in spec.rods.iter().enumerate() {
        let ends = model.constraints.rods[index].ends;
        let span = points.get(ends[1]).position - points.get(ends[0]).position;
        let kept = earlier.and_then(|earlier| earlier.constraints.rods.get(index)).map(|rod| rod.length);
        let length = declared.length.or(kept).unwrap_or(span.length());
        if length == 0.0 {
            let message = "both ends start in one place, so the rod has no length. Move one end, or join them with a stiff spring.";
            return Err(Error::at(format!("rods.{index}.between"), message));
        }
        let inverse_masses = ends.map(|end| f64::from(!model.is_held(end)) / points.get(end).mass);
        model.constraints.rods[index] = Rod { ends, length, inverse_masses };
    }
    Ok(())
}

/// Lists each spring, rod and pin in the part that it acts on. A sphere with a spring off its centre becomes a rotor.
pub fn assign_to_parts<R: Real>(model: &mut Model, points: &Points<R>) -> Result<()> {
    let Model { forces, constraints, parts, .. } = model;
    let mut rotors = Vec::new();
    let mut order: Vec<_> = forces.springs.iter().map(|spring| spring.slots()[0] as f64).zip(0..).collect();
    sort(&mut order);
    for (_, index) in order {
        let spring = &forces.springs[index];
        if let Some(part) = parts.iter_mut().find(|part| spring.ends.iter().any(|end| part.slots.contains(&end.slot))) {
            let can_turn = |end: &&SpringEnd| {
                part.slots.contains(&end.slot) && end.offset != Vec3::ZERO && points.get(end.slot).radius > 0.0
            };
            rotors.extend(spring.ends.iter().filter(can_turn).map(|end| (0.0, end.slot)));
            part.springs.push(index);
            part.is_conservative &= spring.damping == 0.0;
        }
    }
    sort(&mut rotors);
    rotors.dedup();
    for part in parts.iter_mut().filter(|part| part.is_coupled) {
        part.rotors = rotors.iter().map(|(_, slot)| *slot).filter(|slot| part.slots.contains(slot)).collect();
        part.pins = constraints.pins.iter().copied().filter(|slot| part.slots.contains(slot)).collect();
        let moves_part =
            |rod: &Rod| rod.inverse_masses != [0.0; 2] && rod.ends.iter().any(|end| part.slots.contains(end));
        let rods = (0..constraints.rods.len()).filter(|&index| moves_part(&constraints.rods[index])).collect();
        part.rods = PartRods::new(&constraints.rods, rods).ok_or_else(|| {
            let message = format!(
                "these rods brace each other in so many ways that solving them takes over {} multiplications. \
                 Use fewer rods on each body, or make some of them stiff springs.",
                limits::ROD_FACTORING
            );
            Error::at("rods", message)
        })?;
    }
    Ok(())
}

/// Completes the parts once the subsystems have added their own rotors and elements: the springs learn the indices of
/// their rotors, XPBD gets its sub-steps, and the model gets their cost.
pub fn finish_parts<R: Real>(spec: &SceneSpec, model: &mut Model, points: &Points<R>, states: &SubsystemStates) {
    for index in 0..model.parts.len() {
        let part = &model.parts[index];
        for &spring in &part.springs {
            for end in &mut model.forces.springs[spring].ends {
                end.rotor = part.rotors.binary_search(&end.slot).ok();
            }
        }
        let substeps = match spec.solver.substeps {
            _ if !model.integrator_of(part).integrator.is_xpbd() => 1,
            Some(given) => given as usize,
            None => estimate_substeps(model, part, points, states),
        };
        let constraint_cost = part.element_cost + part.rods.cost;
        let substep_cost = constraint_cost + part.slots.len() + SPRING_COST * part.springs.len();
        model.cost.step += constraint_cost + (substeps - 1) * substep_cost;
        model.parts[index].xpbd_substeps = substeps;
    }
    if model.tracked_elements > 0 || model.solver.integrators.iter().any(|compiled| compiled.integrator.is_xpbd()) {
        model.tracked_elements += model.forces.springs.len();
    }
}

fn estimate_substeps<R: Real>(model: &Model, part: &Part, points: &Points<R>, states: &SubsystemStates) -> usize {
    let mut estimate = SubstepEstimate::new(model, part, points);
    for constraints in model.subsystems().iter().filter_map(|subsystem| subsystem.xpbd_constraints(part)) {
        constraints.estimate_substeps(states, &mut estimate);
    }
    estimate.count()
}

/// Makes points that are new to a model satisfy its pins and rods, unless the rods' lengths contradict each other.
pub fn fit_constraints<R: Real>(model: &Model, points: &mut Points<R>) -> Result<()> {
    model.constraints.pins.iter().for_each(|&slot| points.velocity.set(slot, Vec3::ZERO));
    model.parts.iter().filter(|part| part.has_rods()).for_each(|part| part.rods.project_from_afar(points));
    // Rods that contradict each other share the misfit. The last of them is named, since the others fitted before it came.
    for (index, rod) in model.constraints.rods.iter().enumerate().rev() {
        let [from, to] = rod.ends.map(|end| points.get(end).position);
        let rounding = 8.0 * R::EPSILON * from.l1_norm();
        let fits = ((to - from).length() - rod.length).abs() < ROD_FIT_TOLERANCE * rod.length + rounding;
        if !fits {
            let length = rounded_number(rod.length);
            let message = format!(
                "{} cannot be put {length} m apart while the other rods keep their lengths.",
                model.names_of(&rod.ends)
            );
            return Err(Error::at(format!("rods.{index}.length"), message));
        }
    }
    Ok(())
}
