//! Extended position-based dynamics, in small steps (Macklin and others, 2019).
//!
//! A step is many sub-steps. In each, the points first move freely under the forces from outside. Then one sweep pulls them
//! back by the springs, rods and elements, one after another, and their velocities become what that made of their moves.
//! It is stable however stiff those are. The price is that it loses energy as implicit Euler does at the same sub-step,
//! which shows as numerical error.

mod ties;

use super::system::PartSystem;
use crate::base::math::{Number, Quad, Real, Vec3, row, unrow};
use crate::dynamics::contact::ContactStep;
use crate::dynamics::forces::{Flow, Flows};
use crate::dynamics::points::Points;
use crate::ode::{Phase, System, Vector};
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft::contact::{Moment, Outlook, SurfaceSolver};
use crate::subsystems::soft::forces::to_rows;
use crate::subsystems::soft::sweep::Projection;
use ties::Ties;

/// Each point is a row of each list, which is one SIMD register.
#[derive(Default)]
pub struct Xpbd<R: Real> {
    /// Where it was when the step began, how far it has moved since, and how far it had when the sub-step began.
    start: Vec<R::Quad>,
    moved: Vec<R::Quad>,
    before: Vec<R::Quad>,
    velocity: Vec<R::Quad>,
    /// What the forces from outside add to the velocity in a sub-step.
    kick: Vec<R::Quad>,
    /// Where the last search for contacts expects it to have got to, and the stride that it expects.
    course: Vec<[R::Quad; 2]>,
    weights: Vec<R>,
    sweep: Projection<R>,
    ties: Ties,
    rates: Vector<R>,
    /// The energy that has flowed in this step, and whether anything has touched.
    pub flows: Flows,
    pub has_touched: bool,
}

impl<R: Real> Xpbd<R> {
    /// Takes `phase` from the start of the step to its end.
    pub fn step(
        &mut self,
        system: &mut PartSystem<R>,
        phase: &mut Phase<R>,
        setting: &ContactStep,
        surfaces: &mut SurfaceSolver,
    ) {
        let PartSystem { model, part, points, .. } = *system;
        let (h, structure) = (setting.dt / part.substeps as f64, &part.joints.structure);
        system.constrain(h);
        self.begin(model, part, points, phase, h);
        let (can_be_pressed, mut outlook) = (part.can_be_pressed(model), Outlook::default());
        if can_be_pressed {
            part.enlist(points, &mut surfaces.specks);
        }
        for done in 0..part.substeps {
            if system.feels_more_than_gravity() {
                self.feel_forces(system, phase, done as f64 * h, h);
            }
            self.feel_drag(part, points, h);
            self.move_freely(h);
            self.flows[Flow::Damping] += self.sweep.run(structure, &mut self.moved);
            self.ties.sweep::<R>(&mut self.moved, h);
            if can_be_pressed {
                self.meet(part, points, (setting, surfaces), &mut outlook, part.substeps - done);
            } else {
                self.take_velocities(h);
            }
            self.flows[Flow::Damping] += self.ties.damp::<R>(&mut self.velocity, h);
        }
        self.write(part, phase);
        (0..part.rotors.len()).for_each(|rotor| part.set_turn(&mut phase.v, rotor, self.ties.rotors[rotor].spin));
    }

    /// Stores what a phase has no place for.
    pub fn finish(&self, part: &Part, points: &mut Points<R>) {
        self.sweep.finish(&part.joints.structure, &mut points.wear);
        self.ties.finish(part, points);
    }

    fn begin(&mut self, model: &Model, part: &Part, points: &Points<R>, phase: &Phase<R>, h: f64) {
        to_rows(&mut self.start, part.columns(&phase.x));
        to_rows(&mut self.velocity, part.columns(&phase.v));
        for (rows, value) in
            [(&mut self.moved, Vec3::ZERO), (&mut self.before, Vec3::ZERO), (&mut self.kick, model.gravity * h)]
        {
            rows.clear();
            rows.resize(part.slots.len(), row::<R>(value));
        }
        self.weights.clear();
        self.weights.extend(points.mass[part.slots.clone()].iter().map(|&mass| R::ONE / mass));
        for pin in part.joints.pins.iter().map(|slot| slot - part.slots.start) {
            (self.weights[pin], self.kick[pin]) = Default::default();
        }
        self.sweep.prepare(&part.joints.structure, points, &self.start, &self.weights, h);
        self.ties.prepare(model, part, points);
        (self.flows, self.has_touched) = Default::default();
    }

    fn write(&self, part: &Part, phase: &mut Phase<R>) {
        let count = part.slots.len();
        let (x, v) = (&mut phase.x[..3 * count], &mut phase.v[..3 * count]);
        for (index, ((&start, &moved), velocity)) in self.start.iter().zip(&self.moved).zip(&self.velocity).enumerate()
        {
            [x[index], x[count + index], x[2 * count + index], _] = (start + moved).lanes();
            [v[index], v[count + index], v[2 * count + index], _] = velocity.lanes();
        }
    }

    fn feel_forces(&mut self, system: &mut PartSystem<R>, phase: &mut Phase<R>, elapsed: f64, h: f64) {
        let part = system.part;
        self.write(part, phase);
        phase.x[part.layout().moving()] = R::of(elapsed);
        system.accelerate(&phase.x, &phase.v, &mut self.rates);
        to_rows(&mut self.kick, part.columns(&self.rates));
        self.kick.iter_mut().for_each(|kick| *kick = *kick * R::Quad::constant(h));
        self.flows
            .0
            .iter_mut()
            .zip(&self.rates[part.layout().tallies()..])
            .for_each(|(sum, power)| *sum += power.to_f64() * h);
    }

    /// A group's own drag is taken implicitly, so any amount of it is stable.
    fn feel_drag(&mut self, part: &Part, points: &Points<R>, h: f64) {
        for piece in part.joints.structure.pieces.iter().filter(|piece| piece.character.drag > 0.0) {
            let (kept, mut doubled) = (1.0 / (1.0 + h * piece.character.drag), R::Quad::default());
            let masses = &points.mass[part.slots.start..][piece.rows.clone()];
            for (velocity, &mass) in self.velocity[piece.rows.clone()].iter_mut().zip(masses) {
                doubled = doubled + *velocity * *velocity * crate::base::math::fourfold(mass);
                *velocity = *velocity * R::Quad::constant(kept);
            }
            self.flows[Flow::Drag] += 0.5 * (1.0 - kept * kept) * unrow::<R>(doubled).taxicab();
        }
    }

    #[inline(never)]
    fn move_freely(&mut self, h: f64) {
        std::mem::swap(&mut self.moved, &mut self.before);
        let (count, step) = (self.moved.len(), R::Quad::constant(h));
        let (before, velocity, kick) = (&self.before[..count], &self.velocity[..count], &self.kick[..count]);
        for (index, moved) in self.moved.iter_mut().enumerate() {
            *moved = before[index] + (velocity[index] + kick[index]) * step;
        }
        self.ties.turn_freely(h);
    }

    #[inline(never)]
    fn take_velocities(&mut self, h: f64) {
        let (count, rate) = (self.velocity.len(), R::Quad::constant(1.0 / h));
        let (moved, before) = (&self.moved[..count], &self.before[..count]);
        for (index, velocity) in self.velocity.iter_mut().enumerate() {
            *velocity = (moved[index] - before[index]) * rate;
        }
    }

    /// Takes the velocities, and resolves the contacts. `to_go` counts the sub-steps that are left, with this one.
    fn meet(
        &mut self,
        part: &Part,
        points: &Points<R>,
        (setting, surfaces): (&ContactStep, &mut SurfaceSolver),
        outlook: &mut Outlook,
        to_go: usize,
    ) {
        let (h, count) = (setting.dt / part.substeps as f64, part.slots.len());
        if outlook.sub_steps == 0 || self.stray() > 0.6 * outlook.slack {
            (0..count).for_each(|row| self.describe(row, &mut surfaces.specks[row], h));
            *outlook = surfaces.search(&part.joints.skin, setting, &points.wear.broken, to_go);
            self.course.clear();
            self.course.extend(self.moved.iter().zip(&self.before).map(|(&moved, &before)| [moved, moved - before]));
        }
        outlook.sub_steps -= 1;
        let own = surfaces.involved.partition_point(|&row| (row as usize) < count);
        surfaces.involved[..own]
            .iter()
            .for_each(|&row| self.describe(row as usize, &mut surfaces.specks[row as usize], h));
        let rows = || part.rotors.iter().map(|slot| slot - part.slots.start);
        rows().zip(&self.ties.rotors).for_each(|(row, rotor)| surfaces.specks[row].spin = rotor.spin);
        self.take_velocities(h);
        let Some(work) = surfaces.respond(setting, Moment { length: h, left: (to_go - 1) as f64 * h, lag: h }) else {
            return;
        };
        for own in surfaces.involved[..own].iter().map(|&row| row as usize) {
            let speck = &surfaces.specks[own];
            (self.moved[own], self.velocity[own]) =
                (row::<R>(speck.to - unrow::<R>(self.start[own])), row::<R>(speck.velocity));
        }
        rows().zip(&mut self.ties.rotors).for_each(|(row, rotor)| rotor.spin = surfaces.specks[row].spin);
        work.book(&mut self.flows);
        self.has_touched = true;
    }

    #[inline(always)]
    fn describe(&self, row: usize, speck: &mut crate::subsystems::soft::contact::SolverPoint, h: f64) {
        let (start, before, moved) =
            (unrow::<R>(self.start[row]), unrow::<R>(self.before[row]), unrow::<R>(self.moved[row]));
        (speck.from, speck.to) = (start + before, start + moved);
        (speck.start_velocity, speck.velocity) = (unrow::<R>(self.velocity[row]), (moved - before) * (1.0 / h));
    }

    /// Moves each point's course on by a sub-step, and says how far any is off it along an axis.
    #[inline(never)]
    fn stray(&mut self) -> f64 {
        let mut worst = R::Quad::constant(1e-30);
        for ([expected, stride], &moved) in self.course.iter_mut().zip(&self.moved) {
            *expected = *expected + *stride;
            worst = worst.larger((moved - *expected) * (moved - *expected));
        }
        let Vec3 { x, y, z } = unrow::<R>(worst);
        x.max(y).max(z).sqrt()
    }
}
