//! An integrator that a user has typed, run on whole arrays.
//!
//! The statements work on a [`Table`], which has a row for each point, then one for each rotor, and last one for the
//! clock. The columns are the inputs of the compiled programs: the state at the start, and the result of each force
//! evaluation. Temporary variables need no column, since each program recomputes those that it uses.

mod compile;

use super::error_norm::EstimatedMotion;
use super::newton::Equation;
use super::{F64Scratch, Layout, NotConverged, StepRequest, System, Vector, explicit};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::math::Vec3;
use crate::formula::{Graph, Node, Parameters, Program};

/// The table's column that holds the step Δt, in s.
const DT: usize = 0;
/// The table's column that holds the time at the start of the step, in s.
const TIME: usize = 1;
/// The table's column that holds each row's mass or moment of inertia.
const MASS: usize = 2;
/// The table's column that holds 1 for a point, and 0 for a rotor or the clock.
const IN_SPACE: usize = 3;
/// The first of the table's three columns for the position at the start of the step.
const X: usize = 4;
/// The first of the table's three columns for the velocity at the start of the step.
const V: usize = 7;

/// A typed integrator, compiled.
pub struct TypedMethod {
    /// The plan for a step that has no values from a previous step.
    first: Plan,
    /// The plan for a step that has values from the previous step.
    later: Plan,
}

/// One step of a typed integrator: a sequence of force evaluations, and then a program that gives the new state.
struct Plan {
    calls: Vec<Call>,
    /// The program that computes the new x and v, then the kept vectors, then an adaptive method's errors in x and v.
    end: Program,
    /// The first column of each vector that is kept for the next step.
    kept: Vec<usize>,
    /// The derivative of each kept vector by x: 1 for a position, and 0 for a rate.
    shifts: Vec<f64>,
    is_adaptive: bool,
    /// The number of columns that the table needs.
    columns: usize,
    graph: Graph,
    checkpoints: Vec<Checkpoint>,
}

/// A force evaluation in a typed integrator.
struct Call {
    kind: CallKind,
    /// The index of the statement that makes the call.
    line: usize,
    /// The program that computes the arguments: x and v, and then the interval h if the call takes one.
    arguments: Program,
    /// The first of the table's three columns that receive the acceleration.
    column: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum CallKind {
    /// `a(x, v)` or `F(x, v)`: the forces at the given state.
    Plain,
    /// `a_mid(x, v, h)`: the acceleration half way through a kick of length h.
    MidKick,
    /// `a_end(x, v, h)`: the acceleration at the end of an implicit Euler step of length h.
    Implicit,
}

/// The nodes that hold x and v after one statement.
struct Checkpoint {
    line: usize,
    state: [Node; 6],
}

/// What one statement of an integrator did to some chosen points, for showing a step line by line.
pub struct StatementTrace {
    /// The index of the statement.
    pub line: usize,
    /// Each point's state after the statement.
    pub states: Vec<TracedState>,
    /// Each force evaluation that the statement made, for each point.
    pub evaluations: Vec<TracedEvaluation>,
}

/// One point's position x, in m, and velocity v, in m/s, part way through a step.
#[derive(Clone, Copy)]
pub struct TracedState {
    pub x: Vec3,
    pub v: Vec3,
}

/// A force evaluation as one point saw it: the trial state, and the acceleration a that was found there, in m/s².
#[derive(Clone, Copy)]
pub struct TracedEvaluation {
    pub state: TracedState,
    pub a: Vec3,
}

/// The values that a typed integrator's programs read and write in one step.
#[derive(Default)]
pub struct Table {
    layout: Layout,
    /// The time at the start of the step, in s.
    time: f64,
    /// Whether the latest step had no values from a previous step.
    was_first: bool,
    /// The inputs of the programs, one column after another.
    cells: Vec<f64>,
    /// The results of the latest program, one column after another.
    results: Vec<f64>,
    /// Scratch for the velocity at the start of the step.
    start_v: Vector<f64>,
    /// Scratch for the result of a force evaluation.
    a: Vector<f64>,
}

impl Table {
    fn rows(&self) -> usize {
        self.layout.points + self.layout.rotors + 1
    }

    fn column(&mut self, column: usize) -> &mut [f64] {
        let rows = self.rows();
        &mut self.cells[column * rows..][..rows]
    }

    /// Fills three columns from a system's coordinates. The clock's row gets `offset` added.
    fn load(&mut self, column: usize, coordinates: &[f64], offset: f64) {
        let layout @ Layout { points, rotors } = self.layout;
        for axis in 0..3 {
            let cells = self.column(column + axis);
            cells[..points].copy_from_slice(&coordinates[axis * points..][..points]);
            (0..rotors).for_each(|rotor| cells[points + rotor] = coordinates[3 * (points + rotor) + axis]);
            cells[points + rotors] = coordinates[layout.degrees_of_freedom()] + offset;
        }
    }

    /// Copies the first six columns of results to a system's coordinates x and v.
    fn store(&self, x: &mut [f64], v: &mut [f64]) {
        let layout @ Layout { points, rotors } = self.layout;
        for (result, cells) in self.results.chunks_exact(self.rows()).take(6).enumerate() {
            let (coordinates, offset) = if result < 3 { (&mut *x, self.time) } else { (&mut *v, 0.0) };
            let axis = result % 3;
            coordinates[axis * points..][..points].copy_from_slice(&cells[..points]);
            (0..rotors).for_each(|rotor| coordinates[3 * (points + rotor) + axis] = cells[points + rotor]);
            coordinates[layout.degrees_of_freedom()] = cells[points + rotors] - offset;
        }
    }

    /// Runs a program on every row, into `results`.
    fn run(&mut self, program: &Program) {
        let rows = self.rows();
        let Self { cells, results, .. } = self;
        results.resize(program.result_count() * rows, 0.0);
        let read = |column: usize, row: usize, out: &mut [f64]| {
            out.copy_from_slice(&cells[column * rows + row..][..out.len()])
        };
        program.run(0..rows, &read, &mut |block| {
            for (index, result) in results.chunks_exact_mut(rows).enumerate() {
                result[block.rows.clone()].copy_from_slice(block.result(index));
            }
        });
    }

    /// Fills the table for a step from the state `[x, v]` and the previous step's kept values.
    fn begin(&mut self, system: &dyn System<f64>, plan: &Plan, state: [&[f64]; 2], kept: &[f64], dt: f64) {
        let layout = system.layout();
        self.layout = layout;
        self.was_first = kept.is_empty();
        let rows = self.rows();
        self.cells.resize(plan.columns * rows, 0.0);
        for (column, value) in [(DT, dt), (TIME, self.time), (MASS, 1.0), (IN_SPACE, 0.0)] {
            self.column(column).fill(value);
        }
        self.column(IN_SPACE)[..layout.points].fill(1.0);
        for (row, mass) in self.column(MASS)[..rows - 1].iter_mut().enumerate() {
            *mass = system.inertia(if row < layout.points { row } else { 3 * row });
        }
        self.load(X, state[0], self.time);
        self.load(V, state[1], 0.0);
        for (column, vector) in plan.kept.iter().zip(kept.chunks_exact(3 * rows)) {
            self.cells[column * rows..][..3 * rows].copy_from_slice(vector);
        }
    }
}

impl TypedMethod {
    pub fn compile(steps: &[&str], parameters: &Parameters) -> Result<Self> {
        let length: usize = steps.iter().map(|step| step.chars().count()).sum();
        if length > limits::TYPED_LENGTH {
            let message =
                format!("these steps have {length} characters in all, and the limit is {}.", limits::TYPED_LENGTH);
            return Err(Error::at("steps", message));
        }
        Ok(Self { first: compile::plan(steps, parameters, true)?, later: compile::plan(steps, parameters, false)? })
    }

    /// Whether the statements set `x_error` or `v_error`, by which the step can be chosen.
    pub fn is_adaptive(&self) -> bool {
        self.first.is_adaptive
    }

    /// Whether the statements call `a_end`, which solves an equation.
    pub fn is_implicit(&self) -> bool {
        self.first.calls.iter().any(|call| call.kind == CallKind::Implicit)
    }

    fn plan(&self, is_first: bool) -> &Plan {
        if is_first { &self.first } else { &self.later }
    }

    /// Takes one step, and returns the method's own estimate of its error as a multiple of the tolerance, or 0 if it makes
    /// none. `kept` holds the previous step's values, or is empty, and receives this step's. `epsilon` is that of the
    /// precision in which the state is stored.
    pub(super) fn step(
        &self,
        system: &mut dyn System<f64>,
        scratch: &mut F64Scratch,
        kept: &mut Vec<f64>,
        request: StepRequest,
        epsilon: f64,
    ) -> Result<f64, NotConverged> {
        let equation = Equation::of(request);
        let F64Scratch { x, v, newton, table } = scratch;
        let plan = self.plan(kept.is_empty());
        table.time = request.time;
        table.begin(system, plan, [x, v], kept, equation.h);
        let rows = table.rows();
        let mut start_v = std::mem::take(&mut table.start_v);
        let mut a = std::mem::take(&mut table.a);
        start_v.copy_from(v);
        for call in &plan.calls {
            table.run(&call.arguments);
            table.store(x, v);
            match (call.kind, table.results.get(6 * rows).copied().unwrap_or(0.0)) {
                (CallKind::Plain, _) | (_, 0.0) => system.accelerate(x, v, &mut a),
                (CallKind::MidKick, h) => explicit::mid_kick(system, [x, v], h, &mut newton.guess, &mut a),
                (CallKind::Implicit, h) => {
                    newton.guess.copy_from(&start_v);
                    a.set((newton.solve(system, [x, v], Equation { h, ..equation })? + &*v * -1.0) * (1.0 / h));
                }
            }
            table.load(call.column, &a, 0.0);
        }
        table.start_v = start_v;
        table.a = a;
        table.run(&plan.end);
        table.store(x, v);
        // The clock ends at Δt with rate 1, whatever the statements did to it.
        let clock = table.layout.degrees_of_freedom();
        x[clock] = equation.h;
        v[clock] = 1.0;

        let (state, rest) = table.results.split_at(6 * rows);
        let (to_keep, errors) = rest.split_at(3 * plan.kept.len() * rows);
        kept.clear();
        kept.extend_from_slice(to_keep);
        // The next step measures each rotor's rotation from where this one ends.
        for (column, cells) in kept.chunks_exact_mut(rows).enumerate() {
            let rotations = cells.iter_mut().zip(&state[column % 3 * rows..]).take(rows - 1).skip(table.layout.points);
            rotations.for_each(|(cell, rotation)| *cell -= self.first.shifts[column / 3] * rotation);
        }
        let read = |columns: &[f64], first: usize, row: usize| {
            Vec3::from([0, 1, 2].map(|axis| columns[(first + axis) * rows + row]))
        };
        let errors = (0..rows - 1).filter(|_| plan.is_adaptive).map(|row| {
            let motion = EstimatedMotion {
                position: read(state, 0, row),
                start_velocity: table.layout.read(&table.start_v, row),
                velocity: read(state, 3, row),
                position_error: read(errors, 0, row),
                velocity_error: read(errors, 3, row),
            };
            motion.error(&request, epsilon, row >= table.layout.points)
        });
        Ok(errors.fold(0.0, f64::max))
    }

    /// What each statement did to the given points, in the latest step that used `table`.
    pub(super) fn frames(&self, table: &Table, points: &[usize]) -> Vec<StatementTrace> {
        let plan = self.plan(table.was_first);
        let cell = |column: usize, row: usize| table.cells[column * table.rows() + row];
        let state = |program: &Program, row: usize| {
            let [x, y, z, vx, vy, vz] = program.values(&|column| cell(column, row));
            TracedState { x: Vec3::new(x, y, z), v: Vec3::new(vx, vy, vz) }
        };
        let evaluation = |call: &Call, row: usize| {
            let TracedState { x, v } = state(&call.arguments, row);
            let a = Vec3::from([0, 1, 2].map(|axis| cell(call.column + axis, row)));
            if call.kind != CallKind::Implicit {
                return TracedEvaluation { state: TracedState { x, v }, a };
            }
            let [_, _, _, _, _, _, h] = call.arguments.values(&|column| cell(column, row));
            TracedEvaluation { state: TracedState { x: x + (v + a * h) * h, v: v + a * h }, a }
        };
        let frame = |checkpoint: &Checkpoint| {
            let program = plan.graph.program(&checkpoint.state);
            let calls = plan.calls.iter().filter(|call| call.line == checkpoint.line);
            StatementTrace {
                line: checkpoint.line,
                states: points.iter().map(|&row| state(&program, row)).collect(),
                evaluations: calls.flat_map(|call| points.iter().map(move |&row| evaluation(call, row))).collect(),
            }
        };
        plan.checkpoints.iter().map(frame).collect()
    }
}
