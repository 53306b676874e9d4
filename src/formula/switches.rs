//! The switches of a formula: the operations at which it jumps or has a kink.
//!
//! A **switch** has an argument u and a **branch**, which is the sign or the floor of u. With its branches given as inputs,
//! a formula is smooth, also beyond the places where they hold. So an integrator keeps its order while they are frozen.
//!
//! | Operation | Argument u | Value on the branch b |
//! |---|---|---|
//! | `a < c`, and the other comparisons | a − c | b < 0 |
//! | `sign(a)`, `abs(a)` | a | b, b·a |
//! | `min(a, c)`, `max(a, c)` | a − c | a or c |
//! | `floor(a)`, `ceil(a)`, `round(a)` | a, −a, a + ½ | b, −b, b |
//! | `mod(a, c)` | a/c | a − c·b |

use super::functions::{Binary, Unary};
use super::graph::{Graph, Node, Operation};
use super::program::Program;

/// How a switch's branch follows from its argument.
#[derive(Clone, Copy, Debug)]
pub enum SwitchKind {
    Sign,
    Floor,
}

impl SwitchKind {
    /// The branch that an argument is on. It is NaN if the argument is.
    #[inline]
    pub fn branch(self, argument: f64) -> f64 {
        match self {
            Self::Sign if argument.is_nan() => argument,
            Self::Sign => Unary::Sign.of(argument),
            Self::Floor => libm::floor(argument),
        }
    }

    /// The least and the greatest argument on a branch.
    #[inline]
    pub fn bounds(self, branch: f64) -> [f64; 2] {
        match self {
            Self::Sign if branch > 0.0 => [0.0, f64::INFINITY],
            Self::Sign if branch < 0.0 => [f64::NEG_INFINITY, 0.0],
            Self::Sign => [branch; 2],
            Self::Floor => [branch, branch + 1.0],
        }
    }
}

/// A program with some of its switches frozen.
pub struct Frozen {
    /// The program, with the switches' branches as inputs.
    pub program: Program,
    pub kinds: Vec<SwitchKind>,
    /// The program of the switches' arguments, with the branches as inputs.
    pub arguments: Program,
    /// The program of the arguments with every switch on the branch that its argument is on. It reads no branch.
    pub natural_arguments: Program,
}

/// A set of the first 32 inputs of a program, with bit i for input i.
pub type InputSet = u32;

/// Rewrites a program's switches in terms of their branches.
struct Freezer<'a> {
    /// The index of the input for the first branch, or `None` to work each branch out from its argument.
    first_branch: Option<usize>,
    /// The inputs that can vary while the branches stand still.
    variables: InputSet,
    is_frozen: &'a dyn Fn(InputSet) -> bool,
    /// The variables that each node of the new graph depends on, other than through a branch.
    dependencies: Vec<InputSet>,
    kinds: Vec<SwitchKind>,
    arguments: Vec<Node>,
}

impl Freezer<'_> {
    /// The variables that an operation on nodes of the graph depends on.
    fn dependencies_of(&self, mut operation: Operation) -> InputSet {
        match operation {
            Operation::Input(index) => 1_u32.checked_shl(index as u32).unwrap_or(0) & self.variables,
            _ => operation.operands().iter().fold(0, |set, &operand| set | self.dependencies[operand]),
        }
    }

    /// Works out the dependencies of the nodes that have been added to the graph.
    fn catch_up(&mut self, graph: &Graph) {
        for node in self.dependencies.len()..graph.len() {
            self.dependencies.push(self.dependencies_of(graph.operation(node)));
        }
    }

    /// Adds a switch, and returns the node of its branch.
    fn branch(&mut self, graph: &mut Graph, kind: SwitchKind, argument: Node) -> Node {
        self.catch_up(graph);
        let branch = match (self.first_branch, kind) {
            (Some(first), _) => graph.input(first + self.kinds.len()),
            (None, SwitchKind::Floor) => graph.unary(Unary::Floor, argument),
            (None, SwitchKind::Sign) => {
                let is_number = graph.binary(Binary::Equal, argument, argument);
                let sign = graph.unary(Unary::Sign, argument);
                graph.select(is_number, sign, argument)
            }
        };
        self.dependencies.resize(graph.len(), 0);
        self.kinds.push(kind);
        self.arguments.push(argument);
        branch
    }

    /// The node that stands for an operation, if that is a switch to be frozen.
    fn replace(&mut self, graph: &mut Graph, operation: Operation) -> Option<Node> {
        use Binary::{Add, Divide, Greater, Less, Multiply, Subtract};
        self.catch_up(graph);
        if !(self.is_frozen)(self.dependencies_of(operation)) {
            return None;
        }
        let zero = graph.number(0.0);
        Some(match operation {
            Operation::Unary(Unary::Sign, a) => self.branch(graph, SwitchKind::Sign, a),
            Operation::Unary(Unary::Abs, a) => {
                let sign = self.branch(graph, SwitchKind::Sign, a);
                graph.binary(Multiply, sign, a)
            }
            Operation::Unary(Unary::Floor, a) => self.branch(graph, SwitchKind::Floor, a),
            Operation::Unary(Unary::Ceil, a) => {
                let negated = graph.binary(Subtract, zero, a);
                let floor = self.branch(graph, SwitchKind::Floor, negated);
                graph.binary(Subtract, zero, floor)
            }
            Operation::Unary(Unary::Round, a) => {
                // Halves round away from zero, so the size is rounded and the sign put back.
                let sign = self.branch(graph, SwitchKind::Sign, a);
                let size = graph.binary(Multiply, sign, a);
                let half = graph.number(0.5);
                let shifted = graph.binary(Add, size, half);
                let floor = self.branch(graph, SwitchKind::Floor, shifted);
                graph.binary(Multiply, sign, floor)
            }
            Operation::Binary(Binary::Mod, [a, c]) => {
                let quotient = graph.binary(Divide, a, c);
                let floor = self.branch(graph, SwitchKind::Floor, quotient);
                let removed = graph.binary(Multiply, c, floor);
                graph.binary(Subtract, a, removed)
            }
            Operation::Binary(operator, [a, c])
                if operator.is_comparison() || matches!(operator, Binary::Min | Binary::Max) =>
            {
                let difference = graph.binary(Subtract, a, c);
                let sign = self.branch(graph, SwitchKind::Sign, difference);
                if operator.is_comparison() {
                    return Some(graph.binary(operator, sign, zero));
                }
                let takes_second = graph.binary(if operator == Binary::Min { Greater } else { Less }, sign, zero);
                graph.select(takes_second, c, a)
            }
            _ => return None,
        })
    }
}

impl Program {
    /// Freezes each switch for which `is_frozen` accepts the set of `variables` that its argument depends on. The branches
    /// become inputs, from the index `first_branch` on.
    pub fn frozen(&self, variables: InputSet, first_branch: usize, is_frozen: &dyn Fn(InputSet) -> bool) -> Frozen {
        let rewrite = |first_branch: Option<usize>| {
            let mut freezer = Freezer {
                first_branch,
                variables,
                is_frozen,
                dependencies: Vec::new(),
                kinds: Vec::new(),
                arguments: Vec::new(),
            };
            let (graph, results) = self.rewritten(&mut |graph, operation| freezer.replace(graph, operation));
            (graph.program(&results), graph.program(&freezer.arguments), freezer.kinds)
        };
        let (program, arguments, kinds) = rewrite(Some(first_branch));
        let (_, natural_arguments, _) = rewrite(None);
        Frozen { program, kinds, arguments, natural_arguments }
    }
}
