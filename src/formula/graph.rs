//! The expression graph: scalar operations, each on the results of earlier ones. It folds constants as it is built, and
//! can be differentiated symbolically.

use super::functions::{Binary, Unary};
use super::program::Program;
use std::f64::consts::{LOG2_E, LOG10_E};

/// The index of an operation in its graph.
pub type Node = usize;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Number(f64),
    Input(usize),
    Unary(Unary, Node),
    Binary(Binary, [Node; 2]),
    /// `[condition, then, otherwise]`: `then` if the condition is not zero, and else `otherwise`.
    Select([Node; 3]),
}

impl Operation {
    pub(super) fn operands(&mut self) -> &mut [Node] {
        match self {
            Self::Number(_) | Self::Input(_) => &mut [],
            Self::Unary(_, operand) => std::slice::from_mut(operand),
            Self::Binary(_, operands) => operands,
            Self::Select(operands) => operands,
        }
    }
}

/// An expression graph, as a list of operations in topological order.
#[derive(Clone, Debug, Default)]
pub struct Graph(Vec<Operation>);

impl Graph {
    pub(super) fn push(&mut self, operation: Operation) -> Node {
        self.0.push(operation);
        self.0.len() - 1
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn operation(&self, node: Node) -> Operation {
        self.0[node]
    }

    pub fn number(&mut self, value: f64) -> Node {
        self.push(Operation::Number(value))
    }

    /// Adds a node that reads the input with this index.
    pub fn input(&mut self, index: usize) -> Node {
        self.push(Operation::Input(index))
    }

    /// A node's value, if it is a constant.
    pub fn number_at(&self, node: Node) -> Option<f64> {
        if let Operation::Number(value) = self.0[node] { Some(value) } else { None }
    }

    pub fn unary(&mut self, function: Unary, a: Node) -> Node {
        self.push(self.number_at(a).map_or(Operation::Unary(function, a), |a| Operation::Number(function.of(a))))
    }

    /// Adds a binary operation, with constant folding and simplifications such as x·1 = x and x² = x·x.
    pub fn binary(&mut self, operator: Binary, a: Node, b: Node) -> Node {
        use Binary::{Add, Divide, Multiply, Power, Subtract};
        match (operator, self.number_at(a), self.number_at(b)) {
            (_, Some(a), Some(b)) => self.number(operator.of(a, b)),
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide | Power, _, Some(1.0)) => a,
            (Add, Some(0.0), _) | (Multiply, Some(1.0), _) => b,
            (Multiply | Divide, Some(0.0), _) | (Multiply, _, Some(0.0)) => self.number(0.0),
            (Power, _, Some(2.0)) => self.binary(Multiply, a, a),
            _ => self.push(Operation::Binary(operator, [a, b])),
        }
    }

    /// Adds a conditional, which is `then` if the condition is not zero, and else `otherwise`.
    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        match (self.number_at(condition), self.number_at(then)) {
            (Some(0.0), _) => otherwise,
            (Some(_), _) => then,
            (None, Some(value)) if self.number_at(otherwise) == Some(value) => then,
            _ => self.push(Operation::Select([condition, then, otherwise])),
        }
    }

    /// Adds the derivative of the node `of` with respect to one input, by forward-mode automatic differentiation.
    pub fn derivative(&mut self, of: Node, input: usize) -> Node {
        self.derivatives(of + 1, &|graph, index| graph.number(f64::from(index == input)))[of]
    }

    /// Adds the derivatives of the first `count` nodes along a direction. `rate_of` adds the derivative of an input.
    pub(super) fn derivatives(&mut self, count: usize, rate_of: &dyn Fn(&mut Self, usize) -> Node) -> Vec<Node> {
        let zero = self.number(0.0);
        let mut derivatives: Vec<Node> = Vec::with_capacity(count);
        for node in 0..count {
            let derivative = match self.0[node] {
                Operation::Input(index) => rate_of(self, index),
                Operation::Number(_) => zero,
                Operation::Unary(function, a) => {
                    let partial = self.unary_derivative(function, a, node);
                    self.binary(Binary::Multiply, partial, derivatives[a])
                }
                Operation::Binary(operator, [a, b]) => {
                    let [by_a, by_b] = self.partials(operator, [a, b], node);
                    let first = self.binary(Binary::Multiply, by_a, derivatives[a]);
                    let second = self.binary(Binary::Multiply, by_b, derivatives[b]);
                    self.binary(Binary::Add, first, second)
                }
                Operation::Select([condition, then, otherwise]) => {
                    self.select(condition, derivatives[then], derivatives[otherwise])
                }
            };
            derivatives.push(derivative);
        }
        derivatives
    }

    /// The derivative df/da of a function of one argument, where `value` is f(a).
    fn unary_derivative(&mut self, function: Unary, a: Node, value: Node) -> Node {
        use Binary::{Add, Divide, Multiply, Subtract};
        let [zero, half, one, minus] = [0.0, 0.5, 1.0, -1.0].map(|number| self.number(number));
        let a_squared = self.binary(Multiply, a, a);
        let value_squared = self.binary(Multiply, value, value);
        let (operator, left, right) = match function {
            // A distance r is not differentiable at 0. Taking its derivative there as 0 gives r² its true derivative.
            Unary::Sqrt => {
                let partial = self.binary(Divide, half, value);
                return self.select(value, partial, zero);
            }
            Unary::Exp => return value,
            Unary::Sin => return self.unary(Unary::Cos, a),
            Unary::Sinh => return self.unary(Unary::Cosh, a),
            Unary::Cosh => return self.unary(Unary::Sinh, a),
            Unary::Abs => return self.unary(Unary::Sign, a),
            Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round => return zero,
            Unary::Ln => (Divide, one, a),
            Unary::Log10 => (Divide, self.number(LOG10_E), a),
            Unary::Log2 => (Divide, self.number(LOG2_E), a),
            Unary::Cos => (Multiply, minus, self.unary(Unary::Sin, a)),
            Unary::Tan => (Add, one, value_squared),
            Unary::Tanh => (Subtract, one, value_squared),
            Unary::Atan => (Divide, one, self.binary(Add, one, a_squared)),
            Unary::Asin => (Divide, one, self.unary(Unary::Cos, value)),
            Unary::Acos => (Divide, minus, self.unary(Unary::Sin, value)),
            Unary::Asinh => (Divide, one, self.unary(Unary::Cosh, value)),
            Unary::Acosh => (Divide, one, self.unary(Unary::Sinh, value)),
            Unary::Atanh => (Divide, one, self.binary(Subtract, one, a_squared)),
        };
        self.binary(operator, left, right)
    }

    /// The partial derivatives ∂f/∂a and ∂f/∂b of a binary operation, where `value` is f(a, b).
    fn partials(&mut self, operator: Binary, [a, b]: [Node; 2], value: Node) -> [Node; 2] {
        use Binary::{Add, Divide, Multiply, Subtract};
        let [zero, one, minus] = [0.0, 1.0, -1.0].map(|number| self.number(number));
        match operator {
            Add => [one, one],
            Subtract => [one, minus],
            Multiply => [b, a],
            Divide => {
                let negated = self.binary(Multiply, minus, value);
                [self.binary(Divide, one, b), self.binary(Divide, negated, b)]
            }
            Binary::Power => {
                let lower = self.binary(Subtract, b, one);
                let power = self.binary(Binary::Power, a, lower);
                let logarithm = self.unary(Unary::Ln, a);
                [self.binary(Multiply, b, power), self.binary(Multiply, value, logarithm)]
            }
            Binary::Min | Binary::Max => [Binary::Equal, Binary::Unequal].map(|test| self.binary(test, value, a)),
            Binary::Atan2 => {
                let [aa, bb, negated] = [(a, a), (b, b), (minus, a)].map(|(a, b)| self.binary(Multiply, a, b));
                let squared = self.binary(Add, aa, bb);
                [b, negated].map(|side| self.binary(Divide, side, squared))
            }
            Binary::Mod => {
                let removed = self.binary(Subtract, value, a);
                [one, self.binary(Divide, removed, b)]
            }
            _ => [zero, zero],
        }
    }

    /// Extracts a program with only the operations that the given results need (dead code elimination).
    pub fn program(&self, results: &[Node]) -> Program {
        let mut operations = self.0.clone();
        let mut needed = vec![false; operations.len()];
        results.iter().for_each(|&node| needed[node] = true);
        for node in (0..operations.len()).rev() {
            if needed[node] {
                operations[node].operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        let mut kept = Vec::new();
        let mut new_indices = Vec::new();
        for (mut operation, needed) in operations.into_iter().zip(needed) {
            new_indices.push(kept.len());
            if needed {
                operation.operands().iter_mut().for_each(|operand| *operand = new_indices[*operand]);
                kept.push(operation);
            }
        }
        Program { operations: kept, results: results.iter().map(|&node| new_indices[node]).collect() }
    }
}
