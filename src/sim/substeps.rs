//! How many sub-steps are enough for XPBD.
//!
//! One sweep in a sub-step of h leaves an element between inverse masses w more compliant than it is, by about h²·w. So
//! something soft needs h²·w·k to be small. Something stiff needs only the extra stretch under its load to be small.

use crate::base::math::Real;
use crate::dynamics::points::Points;
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft::{Law, RIGID};

/// The error that is allowed in a compliance, and the extra strain that is allowed under a steady load.
const SOFTENING: f64 = 0.015;
const STRAIN: f64 = 0.0025;
/// The load is reckoned under no less gravity than this, since a scene without any may well be pulled as hard.
const GRAVITY: f64 = 9.81;
const FEWEST: f64 = 10.0;
const MOST: f64 = 1000.0;
/// How many elements a step may solve in all, for the sake of a compliance and for the sake of a stretch.
const BUDGETS: [f64; 2] = [4e5, 4e7];

pub fn enough<R: Real>(model: &Model, part: &Part, points: &Points<R>) -> usize {
    let (structure, gravity) = (&part.joints.structure, model.gravity.length().max(GRAVITY));
    let mass = |slot: usize| points.mass[slot].to_f64();
    let weight = |slot: usize| if model.is_held(slot) { 0.0 } else { 1.0 / mass(slot) };
    let carried: f64 = (part.slots.start..part.loose_end()).filter(|_| part.is_coupled).map(mass).sum();
    // Each is the largest 1/h² that anything asks for.
    let (mut for_compliance, mut for_stretch) = (0.0_f64, 0.0_f64);
    let mut consider = |ends: [usize; 2], stiffness: f64, length: f64, load: f64| {
        let ease = weight(ends[0]) + weight(ends[1]);
        let soft = stiffness * ease / SOFTENING;
        for_compliance = for_compliance.max(if stiffness < RIGID { soft } else { 0.0 });
        for_stretch = for_stretch.max(soft.min(ease / 2.0 * load / (length * STRAIN)) * f64::from(length > 0.0));
    };
    for spring in part.springs.iter().map(|&spring| &model.springs[spring]) {
        consider(spring.slots(), spring.stiffness, spring.rest_length, carried * gravity);
    }
    part.joints.truss.rods.iter().for_each(|rod| consider(rod.ends, RIGID, rod.length, 10.0 * carried * gravity));
    let slot = |row: u32| structure.origin + row as usize;
    for piece in &structure.pieces {
        let own: f64 = piece.rows.clone().map(|row| mass(structure.origin + row)).sum();
        let load = (own + carried) * gravity / piece.character.bearers;
        for (index, link) in piece.links.clone().zip(&structure.links[piece.links.clone()]) {
            let tension = (link.stiffness * structure.stretch(points, index)).max(0.0);
            // The ends and edges are lighter, but they are few.
            let share = if piece.faces.is_empty() { 1.0 } else { 1.0 / 3.0 };
            consider(link.ends.map(slot), link.stiffness, link.rest_length, share * load + tension);
        }
    }
    for cell in &structure.cells {
        let ease = cell.corners.iter().zip(cell.steepness()).map(|(&row, steepness)| weight(slot(row)) * steepness);
        // What is stiff in bending sags by its compliance alone, so that is worth as much as a stretch.
        let asked = if cell.law == Law::Bend { &mut for_stretch } else { &mut for_compliance };
        *asked = asked.max(cell.stiffness * ease.sum::<f64>() / SOFTENING);
    }
    let elements = (structure.effort() + 5 * (part.springs.len() + part.joints.truss.rods.len())).max(1) as f64;
    let [soft, stiff] = [(for_compliance, BUDGETS[0]), (for_stretch, BUDGETS[1])]
        .map(|(rate, budget)| (model.dt * rate.sqrt()).min(budget / elements));
    // A fluid has divided the step already.
    soft.max(stiff).clamp(if part.wet.is_empty() { FEWEST } else { 1.0 }, MOST).ceil() as usize
}
