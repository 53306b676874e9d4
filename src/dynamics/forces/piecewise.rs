//! A typed force whose formula has switches, compiled so that they can be frozen.
//!
//! The switches that depend on the time alone are the same for every point, and are frozen first. The rest are frozen for
//! each point. A program's inputs are those of [`typed`], then the branches in time, and then the point's own branches.

use super::typed::{self, INPUT_COUNT, MASS, TIME, VELOCITY};
use super::{EnergyFlow, ForceAccumulator, ForceTargets, Stage};
use crate::base::math::{Real, Vec3};
use crate::formula::{Block, Frozen, InputSet, Program, SwitchKind};
use std::ops::Range;

/// Some of a force's switches, with the programs of their arguments.
#[derive(Clone, Debug)]
pub struct Switches {
    pub kinds: Vec<SwitchKind>,
    /// The program of each argument u, and then of each rate ∇u·v + ∂u/∂t, on given branches.
    pub arguments: Program,
    /// The program with the results of [`Self::arguments`] for switches that are on the branches of their arguments.
    pub natural_arguments: Program,
}

/// The programs of a force with some switches frozen.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The program of the force's components in N, and for a potential then of ∂U/∂t in W.
    pub force: Program,
    /// The program of the potential energy U in J, if the force has one.
    pub potential: Option<Program>,
}

#[derive(Clone, Debug)]
pub struct Piecewise {
    pub of_time: Switches,
    pub of_point: Switches,
    /// The program of the derivatives of each argument u in [`Self::of_point`]. It gives all of them by each of the inputs
    /// in [`SURFACE_INPUTS`] in turn, and then the rate of each one's rate along a straight path.
    pub derivatives: Program,
    /// The force with only the switches in time frozen.
    pub natural: Piece,
    /// The force with all its switches frozen.
    pub frozen: Piece,
}

/// The inputs that a switch's argument is differentiated by: the position, the velocity and the time.
pub const SURFACE_INPUTS: [usize; 7] = [0, 1, 2, VELOCITY, VELOCITY + 1, VELOCITY + 2, TIME];

/// A force with switches, and the line of the ledger that its work goes to. A potential has none.
#[derive(Clone, Copy)]
pub struct SwitchedForce<'a> {
    pub formula: &'a Piecewise,
    pub flow: Option<EnergyFlow>,
}

/// The program of the rates at which a program's results change for a point that keeps its velocity.
fn rates(program: &Program) -> Program {
    program.derivatives(&|graph, input| match input {
        0..TIME => graph.input(VELOCITY + input),
        _ => graph.number(f64::from(input == TIME)),
    })
}

fn partial_derivatives(program: &Program, by: usize, factor: f64) -> Program {
    program.derivatives(&|graph, input| graph.number(if input == by { factor } else { 0.0 }))
}

impl Switches {
    fn new(frozen: &Frozen) -> Self {
        let with_rates = |arguments: &Program| Program::joined(&[arguments.clone(), rates(arguments)]);
        Self {
            kinds: frozen.kinds.clone(),
            arguments: with_rates(&frozen.arguments),
            natural_arguments: with_rates(&frozen.natural_arguments),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.kinds.len()
    }
}

impl Piece {
    /// The piece of a program whose results are either a potential or the three components of a force.
    fn new(program: Program) -> Self {
        if program.result_count() > 1 {
            return Self { force: program, potential: None };
        }
        let derivatives = [(0, -1.0), (1, -1.0), (2, -1.0), (TIME, 1.0)];
        let force = Program::joined(&derivatives.map(|(by, factor)| partial_derivatives(&program, by, factor)));
        Self { force, potential: Some(program) }
    }
}

impl Piecewise {
    /// Compiles a program whose results are either a potential or the three components of a force, if it has any switch.
    pub fn new(program: &Program) -> Option<Self> {
        let variables: InputSet = (1 << INPUT_COUNT) - 1;
        let in_time = program.frozen(variables, INPUT_COUNT, &|inputs| inputs == 1 << TIME);
        let first_branch = INPUT_COUNT + in_time.kinds.len();
        let at_point = in_time.program.frozen(variables, first_branch, &|inputs| inputs & !(1 << MASS) != 0);
        if in_time.kinds.is_empty() && at_point.kinds.is_empty() {
            return None;
        }
        let mut derivatives = Vec::from(SURFACE_INPUTS.map(|by| partial_derivatives(&at_point.arguments, by, 1.0)));
        derivatives.push(rates(&rates(&at_point.arguments)));
        Some(Self {
            of_time: Switches::new(&in_time),
            of_point: Switches::new(&at_point),
            derivatives: Program::joined(&derivatives),
            natural: Piece::new(in_time.program),
            frozen: Piece::new(at_point.program),
        })
    }

    /// Whether a stage has the branches that this force's programs read. Before a run's first step it has none.
    pub fn has_branches<R>(&self, stage: &Stage<R>) -> bool {
        self.of_time.count() == 0 || !stage.branches.of_time.is_empty()
    }

    /// Evaluates one of this force's programs for some slots of a stage. The rows of each block of results are slots.
    pub fn run<R: Real>(
        &self,
        program: &Program,
        targets: &ForceTargets,
        slots: Range<usize>,
        stage: &Stage<R>,
        write: &mut dyn FnMut(Block),
    ) {
        let branches = stage.branches;
        let time = branches.time_for(stage.time);
        let read = |input: usize, slot: usize, out: &mut [f64]| match input.checked_sub(INPUT_COUNT) {
            None if input == TIME => out.fill(time),
            None => typed::read(input, slot, stage, out),
            Some(switch) if switch < self.of_time.count() => {
                out.fill(branches.of_time[targets.first_time_switch + switch])
            }
            Some(switch) => {
                let first = slot * branches.width + targets.first_switch + switch - self.of_time.count();
                let column = branches.of_points[first..].iter().step_by(branches.width);
                out.iter_mut().zip(column).for_each(|(out, branch)| *out = *branch);
            }
        };
        program.run(slots, &read, write);
    }

    /// The potential energy of a stage's points in J, each on the branches that its position gives.
    pub fn potential<R: Real>(&self, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        let Some(program) = &self.natural.potential else { return 0.0 };
        let mut sum = 0.0;
        for slots in stage.within(targets) {
            self.run(program, targets, slots, stage, &mut |block| sum += block.result(0).iter().sum::<f64>());
        }
        sum
    }
}

impl SwitchedForce<'_> {
    /// Adds the force and its power to the accumulator. During a step, each point feels the force of its frozen branches.
    pub fn apply<R: Real>(self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        let Self { formula, flow } = self;
        let piece = if stage.branches.of_points.is_empty() { &formula.natural } else { &formula.frozen };
        let read = |block: &Block, row: usize| {
            let force = Vec3::new(block.result(0)[row], block.result(1)[row], block.result(2)[row]);
            (force, if flow.is_none() { block.result(3)[row] } else { 0.0 })
        };
        for slots in stage.within(targets) {
            formula.run(&piece.force, targets, slots, stage, &mut |block| {
                for (row, slot) in block.rows.clone().enumerate() {
                    let mut load = read(&block, row);
                    // A branch may have no value beyond its switch, as the square root of a depth has none.
                    if !(load.0.is_finite() && load.1.is_finite()) {
                        let natural = &formula.natural.force;
                        formula.run(natural, targets, slot..slot + 1, stage, &mut |block| load = read(&block, 0));
                    }
                    let (force, power) = load;
                    accumulator.add_force(stage, slot, force.cast());
                    match flow {
                        None => accumulator.power[EnergyFlow::Driving] += power,
                        Some(flow) => accumulator.power.add_work(flow, force.dot(stage.motion(slot).1.cast())),
                    }
                }
            });
        }
    }
}
