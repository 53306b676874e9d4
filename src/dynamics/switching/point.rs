//! The switches and the switched forces of one point, at any position, velocity and time.

use super::SETTINGS;
use super::search::Guard;
use crate::base::math::Vec3;
use crate::dynamics::branches::{Branches, SlideKind};
use crate::dynamics::forces::piecewise::{Piecewise, SURFACE_INPUTS, SwitchedForce};
use crate::dynamics::forces::typed::{INPUT_COUNT, MASS, TIME, VELOCITY};
use crate::dynamics::forces::{EnergyFlow, EnergyFlows, Force, ForceTargets};
use crate::formula::{Block, Program};

/// A point's position in m and velocity in m/s, at a time in s.
#[derive(Clone, Copy)]
pub struct Motion {
    pub position: Vec3,
    pub velocity: Vec3,
    pub time: f64,
}

/// A switch's argument u at one motion, with its derivatives.
#[derive(Clone, Copy, Default)]
pub struct Surface {
    pub value: f64,
    /// The rate ∇u·v + ∂u/∂t, which leaves out the point's acceleration.
    pub rate: f64,
    /// The rate of [`Self::rate`] for a point that keeps its velocity.
    pub curvature: f64,
    /// The gradient ∇u by the position.
    pub by_position: Vec3,
    /// The gradient of u by the velocity.
    pub by_velocity: Vec3,
    /// The partial derivative ∂u/∂t.
    pub by_time: f64,
}

/// What the switched forces do to a point at one motion.
#[derive(Clone, Copy, Default)]
pub struct Load {
    /// The sum of the forces, in N.
    pub force: Vec3,
    /// The share of the force whose work counts as supplied, in N.
    pub driving: Vec3,
    /// The share of the force whose work counts as dissipated, in N.
    pub drag: Vec3,
    /// The power ∂U/∂t that the potentials supply, in W.
    pub power: f64,
    /// The potential energy U, in J.
    pub potential: f64,
}

/// The scales of one step, from which the guards' tolerances come.
#[derive(Clone, Copy)]
pub struct StepScales {
    /// The length of the step, in s.
    pub dt: f64,
    /// The machine epsilon of the precision in which the points are stored.
    pub epsilon: f64,
}

/// One point under a scene's forces. Its switches are numbered as in [`Branches`].
#[derive(Clone, Copy)]
pub struct SwitchedPoint<'a> {
    pub fields: &'a [(Force, ForceTargets)],
    pub slot: usize,
    /// The mass m, in kg.
    pub mass: f64,
}

/// The branches on which to evaluate a point's formulas.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub of_time: &'a [f64],
    /// The branch of each of the point's own switches, by its index.
    pub of_point: &'a dyn Fn(usize) -> f64,
}

impl Surface {
    pub fn is_of_velocity(&self) -> bool {
        self.by_velocity != Vec3::ZERO
    }

    /// The gradient through which an acceleration acts on the argument.
    pub fn gradient(&self) -> Vec3 {
        if self.is_of_velocity() { self.by_velocity } else { self.by_position }
    }

    /// The lowest derivative of u in time that a point's acceleration enters: du/dt for a switch of the velocity, and
    /// otherwise d²u/dt².
    pub fn response(&self, acceleration: Vec3) -> f64 {
        self.gradient().dot(acceleration) + if self.is_of_velocity() { self.rate } else { self.curvature }
    }

    /// The motion nearest to a given one at which the argument is greater by `change`, to first order.
    pub fn shifted(&self, mut motion: Motion, change: f64) -> Motion {
        let along = |gradient: Vec3| gradient * (change / gradient.length_squared());
        if self.is_of_velocity() {
            motion.velocity += along(self.by_velocity);
        } else if self.by_position != Vec3::ZERO {
            motion.position += along(self.by_position);
        } else if self.by_time != 0.0 {
            motion.time += change / self.by_time;
        }
        motion
    }

    /// The tolerance of the argument's guards, which is a little more than its rounding error in a step from a motion.
    pub fn tolerance(&self, motion: Motion, acceleration: Vec3, StepScales { dt, epsilon }: StepScales) -> f64 {
        let weigh = |gradient: Vec3, vector: Vec3| gradient.zip(vector, |slope, value| slope * value).l1_norm();
        let change = self.response(acceleration).abs() * if self.is_of_velocity() { dt } else { dt * dt };
        let of_point = weigh(self.by_position, motion.position)
            + weigh(self.by_velocity, motion.velocity)
            + self.value.abs()
            + self.rate.abs() * dt
            + change;
        let of_time = (self.by_time * motion.time).abs();
        (SETTINGS.roundings * (epsilon * of_point + f64::EPSILON * of_time)).max(f64::MIN_POSITIVE.sqrt())
    }
}

impl Load {
    /// The load that is a fraction `share` of the way from this one to another.
    pub fn blend(self, other: Self, share: f64) -> Self {
        let mix = |from: Vec3, to: Vec3| from + (to - from) * share;
        Self {
            force: mix(self.force, other.force),
            driving: mix(self.driving, other.driving),
            drag: mix(self.drag, other.drag),
            power: self.power + (other.power - self.power) * share,
            ..self
        }
    }

    /// Adds the energy that flows while a point with this load moves by `displacement` in a time of `duration`.
    pub fn add_work(&self, displacement: Vec3, duration: f64, flows: &mut EnergyFlows) {
        flows.add_work(EnergyFlow::Driving, self.driving.dot(displacement) + self.power * duration);
        flows.add_work(EnergyFlow::Drag, self.drag.dot(displacement));
    }
}

impl<'a> SwitchedPoint<'a> {
    /// The forces with switches that act on the point.
    fn forces(&self) -> impl Iterator<Item = (SwitchedForce<'a>, &'a ForceTargets)> {
        let slot = self.slot;
        let acting =
            self.fields.iter().filter(move |(_, targets)| targets.free.iter().any(|slots| slots.contains(&slot)));
        acting.filter_map(|(force, targets)| Some((force.switched()?, targets)))
    }

    /// Evaluates one of a force's programs.
    fn run(
        &self,
        (formula, targets): (&Piecewise, &ForceTargets),
        program: &Program,
        motion: Motion,
        selection: Selection,
        write: &mut dyn FnMut(Block),
    ) {
        let input = |input: usize| match input {
            TIME => motion.time,
            MASS => self.mass,
            0..TIME => motion.position.to_array()[input],
            VELOCITY..INPUT_COUNT => motion.velocity.to_array()[input - VELOCITY],
            _ => match (input - INPUT_COUNT).checked_sub(formula.of_time.count()) {
                None => selection.of_time[targets.first_time_switch + input - INPUT_COUNT],
                Some(switch) => (selection.of_point)(targets.first_switch + switch),
            },
        };
        program.run(0..1, &|index, _, out| out[0] = input(index), write);
    }

    /// Overwrites the entry of each of the point's switches with the branch that its argument is on at a motion.
    pub fn natural_branches(&self, motion: Motion, of_time: &[f64], branches: &mut [f64]) {
        let selection = Selection { of_time, of_point: &|_| f64::NAN };
        for (SwitchedForce { formula, .. }, targets) in self.forces() {
            self.run((formula, targets), &formula.of_point.natural_arguments, motion, selection, &mut |block| {
                for (switch, kind) in formula.of_point.kinds.iter().enumerate() {
                    branches[targets.first_switch + switch] = kind.branch(block.result(switch)[0]);
                }
            });
        }
    }

    /// Visits each of the point's switches with its surface at a motion, on the point's present branches.
    pub fn visit_surfaces(&self, motion: Motion, branches: &Branches, visit: &mut dyn FnMut(usize, Surface)) {
        let selection = Selection { of_time: &branches.of_time, of_point: &|switch| branches.of(self.slot)[switch] };
        for (SwitchedForce { formula, .. }, targets) in self.forces() {
            let count = formula.of_point.count();
            self.run((formula, targets), &formula.of_point.arguments, motion, selection, &mut |arguments| {
                self.run((formula, targets), &formula.derivatives, motion, selection, &mut |derivatives| {
                    for switch in 0..count {
                        let by = |index: usize| derivatives.result(index * count + switch)[0];
                        let surface = Surface {
                            value: arguments.result(switch)[0],
                            rate: arguments.result(count + switch)[0],
                            curvature: by(SURFACE_INPUTS.len()),
                            by_position: Vec3::new(by(0), by(1), by(2)),
                            by_velocity: Vec3::new(by(3), by(4), by(5)),
                            by_time: by(6),
                        };
                        visit(targets.first_switch + switch, surface);
                    }
                });
            });
        }
    }

    pub fn surface(&self, switch: usize, motion: Motion, branches: &Branches) -> Surface {
        let mut found = Surface::default();
        self.visit_surfaces(motion, branches, &mut |index, surface| {
            found = if index == switch { surface } else { found }
        });
        found
    }

    /// Adds the tolerance of each switch's guards to a list, for a step from a motion with an acceleration.
    pub fn add_tolerances(
        &self,
        motion: Motion,
        acceleration: Vec3,
        scales: StepScales,
        branches: &Branches,
        tolerances: &mut Vec<f64>,
    ) {
        let first = tolerances.len();
        tolerances.resize(first + branches.width, 1.0);
        self.visit_surfaces(motion, branches, &mut |switch, surface| {
            tolerances[first + switch] = surface.tolerance(motion, acceleration, scales);
        });
    }

    /// Visits each of the point's switches with its argument, that argument's rate, and its least and greatest value in
    /// the point's present mode.
    pub(super) fn visit_arguments(
        &self,
        motion: Motion,
        branches: &Branches,
        visit: &mut dyn FnMut(usize, [f64; 2], [f64; 2]),
    ) {
        let own = branches.of(self.slot);
        let selection = Selection { of_time: &branches.of_time, of_point: &|switch| own[switch] };
        for (SwitchedForce { formula, .. }, targets) in self.forces() {
            let switches = &formula.of_point;
            self.run((formula, targets), &switches.arguments, motion, selection, &mut |block| {
                for (index, kind) in switches.kinds.iter().enumerate() {
                    let switch = targets.first_switch + index;
                    let bounds = match branches.slide(self.slot, switch) {
                        None => kind.bounds(own[switch]),
                        Some(slide) if matches!(slide.kind, SlideKind::With(_)) => [f64::NEG_INFINITY, f64::INFINITY],
                        Some(slide) => [slide.level - slide.band, slide.level + slide.band],
                    };
                    visit(switch, [block.result(index)[0], block.result(switches.count() + index)[0]], bounds);
                }
            });
        }
    }

    /// The nearest position to a motion's that is just inside the point's present branch of a switch, to first order. It is
    /// `None` if the position has no effect on the switch, or the branch has no inside.
    pub fn just_inside(
        &self,
        switch: usize,
        motion: Motion,
        acceleration: Vec3,
        scales: StepScales,
        branches: &Branches,
    ) -> Option<Vec3> {
        let surface = self.surface(switch, motion, branches);
        let margin = surface.tolerance(motion, acceleration, scales);
        let [least, most] = self.bounds(switch, motion, branches);
        let target = match branches.slide(self.slot, switch) {
            Some(slide) => slide.level - slide.direction * margin,
            None => surface.value.max(least + margin).min(most - margin),
        };
        let position = surface.shifted(motion, target - surface.value).position;
        (least < most && position.is_finite() && position != motion.position).then_some(position)
    }

    /// The least and the greatest value of a switch's argument in the point's present mode.
    pub fn bounds(&self, switch: usize, motion: Motion, branches: &Branches) -> [f64; 2] {
        let mut found = [0.0; 2];
        self.visit_arguments(motion, branches, &mut |index, _, bounds| {
            found = if index == switch { bounds } else { found }
        });
        found
    }

    /// Adds the two guards of each switch to a list, in units of the switch's tolerance.
    pub fn add_guards(&self, motion: Motion, branches: &Branches, tolerances: &[f64], guards: &mut Vec<Guard>) {
        let first = guards.len();
        guards.resize(first + 2 * branches.width, Guard::FAR);
        self.visit_arguments(motion, branches, &mut |switch, argument, bounds| {
            guards[first + 2 * switch..][..2].copy_from_slice(&Guard::pair(argument, bounds, tolerances[switch]));
        });
    }

    /// The load at a motion, on some branches. A force that has no value on them is taken on the branches of the motion.
    pub fn load(&self, motion: Motion, selection: Selection) -> Load {
        let mut load = Load::default();
        for (SwitchedForce { formula, flow }, targets) in self.forces() {
            let mut values = [0.0; 5];
            for piece in [&formula.frozen, &formula.natural] {
                self.run((formula, targets), &piece.force, motion, selection, &mut |block| {
                    (0..piece.force.result_count()).for_each(|index| values[index] = block.result(index)[0]);
                });
                if let Some(potential) = &piece.potential {
                    self.run((formula, targets), potential, motion, selection, &mut |block| {
                        values[4] = block.result(0)[0]
                    });
                }
                if values.iter().all(|value| value.is_finite()) {
                    break;
                }
            }
            let [x, y, z, power, potential] = values;
            let force = Vec3::new(x, y, z);
            load.force += force;
            load.power += power;
            load.potential += potential;
            match flow {
                Some(EnergyFlow::Driving) => load.driving += force,
                Some(_) => load.drag += force,
                None => {}
            }
        }
        load
    }
}
