//! An integrator that a user has typed, run on whole arrays.
//!
//! Its statements work on a [`Sheet`], which has a row for each point, then for each rotor, and last for the clock. The
//! columns are the inputs of its programs: the state at the start, and the result of each force evaluation. Temporaries
//! need none, since a program works out what it needs from those.

mod compile;

use super::adaptive::{relative, worse};
use super::newton::Equation;
use super::{Layout, System, Unsolved, Vector, Wide, explicit};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::math::Vec3;
use crate::formula::{Graph, Node, Parameters, Program};

/// The first columns. A vector takes three.
const DT: usize = 0;
const TIME: usize = 1;
const MASS: usize = 2;
const IN_SPACE: usize = 3;
const X: usize = 4;
const V: usize = 7;

pub struct Typed {
    /// For a step that has nothing from the one before, and for one that has.
    first: Plan,
    later: Plan,
}

struct Plan {
    calls: Vec<Call>,
    /// Gives x and v, then what is kept, then an adaptive method's errors in x and v.
    end: Program,
    /// The first column of each vector that is kept for the next step.
    kept: Vec<usize>,
    /// How far each of those moves when x does: 1 for a position, and 0 for a rate.
    shifts: Vec<f64>,
    is_adaptive: bool,
    columns: usize,
    graph: Graph,
    marks: Vec<Mark>,
}

/// A force evaluation.
struct Call {
    kind: CallKind,
    line: usize,
    /// Gives x and v, and then any length of time.
    arguments: Program,
    /// Where the acceleration goes.
    column: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum CallKind {
    Plain,
    MidKick,
    Implicit,
}

/// x and v after a statement.
struct Mark {
    line: usize,
    state: [Node; 6],
}

/// What one statement did, for each of some points.
pub struct Frame {
    pub line: usize,
    /// The position and the velocity after it.
    pub states: Vec<[Vec3; 2]>,
    /// The position and the velocity at which it evaluated the forces, and the acceleration that it found.
    pub probes: Vec<[Vec3; 3]>,
}

#[derive(Default)]
pub struct Sheet {
    layout: Layout,
    time: f64,
    was_first: bool,
    /// One column after another.
    cells: Vec<f64>,
    /// The same, for the results of the last program.
    results: Vec<f64>,
    room: [Vector<f64>; 2],
}

impl Sheet {
    fn rows(&self) -> usize {
        self.layout.points + self.layout.rotors + 1
    }

    fn column(&mut self, column: usize) -> &mut [f64] {
        let rows = self.rows();
        &mut self.cells[column * rows..][..rows]
    }

    /// Fills three columns from a system's coordinates. The clock's row gets `offset` added.
    fn put(&mut self, column: usize, coordinates: &[f64], offset: f64) {
        let layout @ Layout { points, rotors } = self.layout;
        for axis in 0..3 {
            let cells = self.column(column + axis);
            cells[..points].copy_from_slice(&coordinates[axis * points..][..points]);
            (0..rotors).for_each(|rotor| cells[points + rotor] = coordinates[3 * (points + rotor) + axis]);
            cells[points + rotors] = coordinates[layout.moving()] + offset;
        }
    }

    /// The reverse, from the first six results to x and v.
    fn take(&self, x: &mut [f64], v: &mut [f64]) {
        let layout @ Layout { points, rotors } = self.layout;
        for (result, cells) in self.results.chunks_exact(self.rows()).take(6).enumerate() {
            let (coordinates, offset) = if result < 3 { (&mut *x, self.time) } else { (&mut *v, 0.0) };
            let axis = result % 3;
            coordinates[axis * points..][..points].copy_from_slice(&cells[..points]);
            (0..rotors).for_each(|rotor| coordinates[3 * (points + rotor) + axis] = cells[points + rotor]);
            coordinates[layout.moving()] = cells[points + rotors] - offset;
        }
    }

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

    fn begin(&mut self, system: &dyn System<f64>, plan: &Plan, state: [&[f64]; 2], kept: &[f64], dt: f64) {
        let layout = system.layout();
        (self.layout, self.was_first) = (layout, kept.is_empty());
        let rows = self.rows();
        self.cells.resize(plan.columns * rows, 0.0);
        for (column, value) in [(DT, dt), (TIME, self.time), (MASS, 1.0), (IN_SPACE, 0.0)] {
            self.column(column).fill(value);
        }
        self.column(IN_SPACE)[..layout.points].fill(1.0);
        for (row, mass) in self.column(MASS)[..rows - 1].iter_mut().enumerate() {
            *mass = system.inertia(if row < layout.points { row } else { 3 * row });
        }
        self.put(X, state[0], self.time);
        self.put(V, state[1], 0.0);
        for (column, vector) in plan.kept.iter().zip(kept.chunks_exact(3 * rows)) {
            self.cells[column * rows..][..3 * rows].copy_from_slice(vector);
        }
    }
}

impl Typed {
    pub fn compile(steps: &[&str], parameters: &Parameters) -> Result<Self> {
        let length: usize = steps.iter().map(|step| step.chars().count()).sum();
        if length > limits::TYPED_LENGTH {
            let message = format!("these have {length} characters in all, and the limit is {}.", limits::TYPED_LENGTH);
            return Err(Error::at("steps", message));
        }
        Ok(Self { first: compile::plan(steps, parameters, true)?, later: compile::plan(steps, parameters, false)? })
    }

    pub fn is_adaptive(&self) -> bool {
        self.first.is_adaptive
    }

    pub fn is_implicit(&self) -> bool {
        self.first.calls.iter().any(|call| call.kind == CallKind::Implicit)
    }

    fn plan(&self, is_first: bool) -> &Plan {
        if is_first { &self.first } else { &self.later }
    }

    /// Returns the error that the method has measured, if it does. `kept` is empty unless it is from the step before.
    pub(super) fn step(
        &self,
        system: &mut dyn System<f64>,
        wide: &mut Wide,
        kept: &mut Vec<f64>,
        time: f64,
        equation: Equation,
    ) -> Result<f64, Unsolved> {
        let (Wide { x, v, newton, sheet }, plan) = (wide, self.plan(kept.is_empty()));
        sheet.time = time;
        sheet.begin(system, plan, [x, v], kept, equation.h);
        let (rows, [mut start_v, mut a]) = (sheet.rows(), std::mem::take(&mut sheet.room));
        start_v.copy_from(v);
        for call in &plan.calls {
            sheet.run(&call.arguments);
            sheet.take(x, v);
            match (call.kind, sheet.results.get(6 * rows).copied().unwrap_or(0.0)) {
                (CallKind::Plain, _) | (_, 0.0) => system.accelerate(x, v, &mut a),
                (CallKind::MidKick, h) => explicit::mid_kick(system, [x, v], h, &mut newton.guess, &mut a),
                (CallKind::Implicit, h) => {
                    newton.guess.copy_from(&start_v);
                    a.set((newton.solve(system, [x, v], Equation { h, ..equation })? + &*v * -1.0) * (1.0 / h));
                }
            }
            sheet.put(call.column, &a, 0.0);
        }
        sheet.room = [start_v, a];
        sheet.run(&plan.end);
        sheet.take(x, v);
        // However the statements have treated the clock, the step is over.
        (x[sheet.layout.moving()], v[sheet.layout.moving()]) = (equation.h, 1.0);

        let (state, rest) = sheet.results.split_at(6 * rows);
        let (to_keep, errors) = rest.split_at(3 * plan.kept.len() * rows);
        kept.clear();
        kept.extend_from_slice(to_keep);
        // The next step measures each rotor's turn from where this one ends.
        for (column, cells) in kept.chunks_exact_mut(rows).enumerate() {
            let turns = cells.iter_mut().zip(&state[column % 3 * rows..]).take(rows - 1).skip(sheet.layout.points);
            turns.for_each(|(cell, turn)| *cell -= self.first.shifts[column / 3] * turn);
        }
        let columns = errors.chunks_exact(rows).zip(state.chunks_exact(rows));
        Ok(columns.map(|(errors, values)| relative(&errors[..rows - 1], values)).fold(0.0, worse))
    }

    /// What each statement did to some points, in the step that last used a sheet.
    pub(super) fn frames(&self, sheet: &Sheet, points: &[usize]) -> Vec<Frame> {
        let plan = self.plan(sheet.was_first);
        let cell = |column: usize, row: usize| sheet.cells[column * sheet.rows() + row];
        let state = |program: &Program, row: usize| {
            let [x, y, z, vx, vy, vz] = program.values(&|column| cell(column, row));
            [Vec3::new(x, y, z), Vec3::new(vx, vy, vz)]
        };
        let probe = |call: &Call, row: usize| {
            let ([x, v], a) =
                (state(&call.arguments, row), Vec3::from([0, 1, 2].map(|axis| cell(call.column + axis, row))));
            if call.kind != CallKind::Implicit {
                return [x, v, a];
            }
            let [_, _, _, _, _, _, h] = call.arguments.values(&|column| cell(column, row));
            [x + (v + a * h) * h, v + a * h, a]
        };
        let frame = |mark: &Mark| {
            let (program, calls) =
                (plan.graph.program(&mark.state), plan.calls.iter().filter(|call| call.line == mark.line));
            Frame {
                line: mark.line,
                states: points.iter().map(|&row| state(&program, row)).collect(),
                probes: calls.flat_map(|call| points.iter().map(move |&row| probe(call, row))).collect(),
            }
        };
        plan.marks.iter().map(frame).collect()
    }
}
