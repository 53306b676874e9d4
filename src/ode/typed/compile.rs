//! Turns the statements of a typed integrator into programs: one for the arguments of each force evaluation, and one for
//! the end of the step.

use super::{Call, CallKind, Checkpoint, DT, IN_SPACE, MASS, Plan, TIME, V, X};
use crate::base::error::{Error, Result, quoted};
use crate::base::limits;
use crate::formula::syntax::{self, Assignment, Expression, ExpressionKind, Parsed, syntax_error};
use crate::formula::{Binary, Graph, Lowering, Node, Parameters, Scope, Term};

/// The state of compilation, which executes the statements symbolically, one after another.
#[derive(Default)]
struct Compiler {
    /// Whether the plan is for a step that has no values from a previous step.
    is_first: bool,
    /// The index of the statement that is being compiled.
    line: usize,
    /// Each variable with its present value.
    values: Vec<(String, Term)>,
    /// The number of columns of the table that are in use.
    columns: usize,
    calls: Vec<Call>,
    kept: Vec<KeptVariable>,
}

/// A variable whose value in the previous step is read with `previous`.
struct KeptVariable {
    name: String,
    /// The first of its three columns in the table.
    table_column: usize,
    /// The statement that names the variable, for an error message.
    line: usize,
    /// The position of the name in that statement's text.
    text_column: usize,
}

/// Compiles the statements of one step. With `is_first`, each `previous(name, otherwise)` gives `otherwise`.
pub fn plan(steps: &[&str], parameters: &Parameters, is_first: bool) -> Result<Plan> {
    let mut graph = Graph::default();
    let mut checkpoints = Vec::new();
    let mut compiler = Compiler { is_first, columns: X, ..Compiler::default() };
    for (name, input) in [("dt", DT), ("t", TIME), ("m", MASS), (Lowering::IN_SPACE, IN_SPACE)] {
        compiler.set(name, Term::Number(graph.input(input)));
    }
    for name in ["x", "v"] {
        let vector = compiler.new_vector(&mut graph);
        compiler.set(name, vector);
    }
    let start = compiler.state();
    let at = |line: usize, mistake: syntax::SyntaxError| mistake.shown_in(steps[line]).within(format!("steps.{line}"));
    for (line, text) in steps.iter().enumerate() {
        compiler.line = line;
        if compiler.statement(text, &mut graph, parameters).map_err(|mistake| at(line, mistake))? {
            checkpoints.push(Checkpoint { line, state: compiler.state() });
        }
    }
    if compiler.state() == start {
        return Err(Error::at(
            "steps",
            "these steps change neither x nor v. Start with v += a(x, v) * dt and x += v * dt.",
        ));
    }

    let mut results = compiler.state().to_vec();
    for KeptVariable { name, line, text_column: column, .. } in &compiler.kept {
        let message = format!("no step sets {}, so it has no previous value.", quoted(name));
        results.extend(
            compiler.get(name).ok_or_else(|| at(*line, syntax::SyntaxError { column: *column, message }))?.axes(),
        );
    }
    let errors = ["x_error", "v_error"].map(|name| compiler.get(name));
    let is_adaptive = errors.iter().any(Option::is_some);
    if is_adaptive {
        results.extend(errors.into_iter().flat_map(|error| error.unwrap_or(Term::Number(graph.number(0.0))).axes()));
    }
    let end = graph.program(&results);
    let shifts = results[6..].iter().step_by(3).take(compiler.kept.len()).map(|&node| {
        let slope = graph.derivative(node, X);
        Some(graph.program(&[slope]).values::<1>(&|_| 0.0)[0]).filter(|shift| shift.is_finite()).unwrap_or(0.0)
    });
    let shifts = shifts.collect();

    // Dead code elimination: a force evaluation whose result is unused is dropped. That is how `previous` saves one.
    let mut calls = compiler.calls;
    let mut needed: Vec<_> = end.inputs().collect();
    for index in (0..calls.len()).rev() {
        if needed.iter().any(|input| (calls[index].column..calls[index].column + 3).contains(input)) {
            needed.extend(calls[index].arguments.inputs());
        } else {
            calls.remove(index);
        }
    }
    let kept = compiler.kept.iter().map(|variable| variable.table_column).collect();
    Ok(Plan { calls, end, kept, shifts, is_adaptive, columns: compiler.columns, graph, checkpoints })
}

/// Whether a node depends on anything but the step and the time, and so may differ from one point to another.
fn differs_by_point(graph: &Graph, node: Node) -> bool {
    graph.program(&[node]).inputs().any(|input| input != DT && input != TIME)
}

impl Compiler {
    fn get(&self, name: &str) -> Option<Term> {
        self.values.iter().rev().find(|(known, _)| known == name).map(|(_, term)| *term)
    }

    fn set(&mut self, name: &str, term: Term) {
        self.values.retain(|(known, _)| known != name);
        self.values.push((name.into(), term));
    }

    /// The present values of x and v, three components each.
    fn state(&self) -> [Node; 6] {
        let [x, v] = ["x", "v"].map(|name| self.get(name).map_or([0; 3], Term::axes));
        [x[0], x[1], x[2], v[0], v[1], v[2]]
    }

    /// Allocates three columns of the table, and returns the vector that reads them.
    fn new_vector(&mut self, graph: &mut Graph) -> Term {
        const _: () = assert!(V == X + 3);
        self.columns += 3;
        Term::Vector([3, 2, 1].map(|back| graph.input(self.columns - back)))
    }

    /// Compiles one line, and returns whether it has any assignment.
    fn statement(&mut self, text: &str, graph: &mut Graph, parameters: &Parameters) -> Parsed<bool> {
        let statement = syntax::statement(text)?;
        let mut guard = graph.number(1.0);
        if let Some(condition) = &statement.condition {
            guard = Lowering { graph, scope: self, parameters }.number(condition)?;
            if differs_by_point(graph, guard) {
                guard = only_in_space(graph, guard);
            }
        }
        statement.assignments.iter().try_for_each(|assignment| self.assign(assignment, guard, graph, parameters))?;
        Ok(!statement.assignments.is_empty())
    }

    fn assign(
        &mut self,
        assignment: &Assignment,
        mut guard: Node,
        graph: &mut Graph,
        parameters: &Parameters,
    ) -> Parsed<()> {
        let Assignment { column, ref target, operation, ref value } = *assignment;
        let (name, axis) = target.split_once('.').map_or((target.as_str(), None), |(name, axis)| (name, Some(axis)));
        if name == "dt" || parameters.get(name).is_some() {
            return syntax_error(column, format!("{} is set by the scene. Choose another name.", quoted(name)));
        }
        let mut lowering = Lowering { graph, scope: self, parameters };
        let before = (operation.is_some() || axis.is_some()).then(|| lowering.name(column, target)).transpose()?;
        let mut after = lowering.term(value)?;
        if let (Some(operation), Some(before)) = (operation, before) {
            after = lowering.operate(value.column, operation, before, after)?;
        }
        let old = self.get(name).unwrap_or(Term::Number(graph.number(0.0)));
        if let Some(axis) = axis {
            let Term::Number(component) = after else {
                return syntax_error(value.column, "this is a vector, and a component takes one number.");
            };
            after =
                old.with_same_shape(|index| if axis == ["x", "y", "z"][index] { component } else { old.axes()[index] });
            guard = only_in_space(graph, guard);
        } else if old.is_vector() && !after.is_vector() {
            if graph.number_at(after.axes()[0]) != Some(0.0) {
                return syntax_error(value.column, format!("this is one number, and {} is a vector.", quoted(name)));
            }
            after = Term::Vector(after.axes());
        }
        self.set(name, after.with_same_shape(|axis| graph.select(guard, after.axes()[axis], old.axes()[axis])));
        Ok(())
    }

    /// Compiles `previous(name, otherwise)`.
    fn previous(&mut self, name: &Expression, otherwise: Term, graph: &mut Graph) -> Parsed<Term> {
        let ExpressionKind::Name(text) = &name.kind else {
            return syntax_error(name.column, "previous takes a name, and then what to use in the first step.");
        };
        self.kept.push(KeptVariable {
            name: text.clone(),
            table_column: self.columns,
            line: self.line,
            text_column: name.column,
        });
        let kept = self.new_vector(graph).axes();
        Ok(if self.is_first { otherwise } else { otherwise.with_same_shape(|axis| kept[axis]) })
    }
}

/// Restricts a condition to the rows of points. A condition on a point's own values, or an assignment to one component,
/// must not affect the rotors or the clock.
fn only_in_space(graph: &mut Graph, condition: Node) -> Node {
    let in_space = graph.input(IN_SPACE);
    graph.binary(Binary::And, condition, in_space)
}

impl Scope for Compiler {
    fn find(&mut self, name: &str, _: &mut Graph) -> Result<Option<Term>, String> {
        Ok(self.get(name))
    }

    fn names(&self) -> Vec<String> {
        self.values.iter().map(|(name, _)| name.clone()).filter(|name| name != Lowering::IN_SPACE).collect()
    }

    fn functions(&self) -> &'static [(&'static str, usize)] {
        &[("a", 2), ("F", 2), ("a_mid", 3), ("a_end", 3), ("previous", 2)]
    }

    fn call(
        &mut self,
        name: &str,
        arguments: &[Expression],
        graph: &mut Graph,
        parameters: &Parameters,
    ) -> Parsed<Term> {
        if self.calls.len() + self.kept.len() >= limits::TYPED_EVALUATIONS {
            let limit = limits::TYPED_EVALUATIONS;
            return syntax_error(
                arguments[0].column,
                format!("a step may have at most {limit} force evaluations and previous values."),
            );
        }
        let mut lowering = Lowering { graph, scope: self, parameters };
        let kind = match name {
            "previous" => {
                let otherwise = lowering.term(&arguments[1])?;
                return self.previous(&arguments[0], otherwise, graph);
            }
            "a_mid" => CallKind::MidKick,
            "a_end" => CallKind::Implicit,
            _ => CallKind::Plain,
        };
        let mut nodes = [lowering.vector(&arguments[0])?, lowering.vector(&arguments[1])?].concat();
        if let Some(length) = arguments.get(2) {
            nodes.push(lowering.number(length)?);
            if differs_by_point(graph, nodes[6]) {
                return syntax_error(length.column, "this length of time must be the same for every body.");
            }
        }
        self.calls.push(Call { kind, line: self.line, arguments: graph.program(&nodes), column: self.columns });
        let acceleration = self.new_vector(graph);
        let factor = if name == "F" { graph.input(MASS) } else { graph.number(1.0) };
        Ok(acceleration.with_same_shape(|axis| graph.binary(Binary::Multiply, acceleration.axes()[axis], factor)))
    }
}
