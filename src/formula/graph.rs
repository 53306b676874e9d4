//! Operations on plain numbers, each on the results of earlier ones. Constants are worked out as it is built.

use super::functions::{Binary, Unary};
use super::program::Program;
use std::f64::consts::{LOG2_E, LOG10_E};

/// An operation's place in its graph.
pub type Node = usize;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Number(f64),
    Input(usize),
    Unary(Unary, Node),
    Binary(Binary, [Node; 2]),
    /// The second where the first is not zero, and else the third.
    Select([Node; 3]),
}

impl Operation {
    fn operands(&mut self) -> &mut [Node] {
        match self {
            Self::Number(_) | Self::Input(_) => &mut [],
            Self::Unary(_, operand) => std::slice::from_mut(operand),
            Self::Binary(_, operands) => operands,
            Self::Select(operands) => operands,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph(Vec<Operation>);

impl Graph {
    fn push(&mut self, operation: Operation) -> Node {
        self.0.push(operation);
        self.0.len() - 1
    }

    pub fn number(&mut self, value: f64) -> Node {
        self.push(Operation::Number(value))
    }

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

    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        match (self.number_at(condition), self.number_at(then)) {
            (Some(0.0), _) => otherwise,
            (Some(_), _) => then,
            (None, Some(value)) if self.number_at(otherwise) == Some(value) => then,
            _ => self.push(Operation::Select([condition, then, otherwise])),
        }
    }

    /// The derivative of a node by one input, by the chain rule on each operation up to it.
    pub fn derivative(&mut self, of: Node, input: usize) -> Node {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let mut rates: Vec<Node> = Vec::with_capacity(of + 1);
        for node in 0..=of {
            let rate = match self.0[node] {
                Operation::Input(index) if index == input => one,
                Operation::Number(_) | Operation::Input(_) => zero,
                Operation::Unary(function, a) => {
                    let slope = self.slope(function, a, node);
                    self.binary(Binary::Multiply, slope, rates[a])
                }
                Operation::Binary(operator, [a, b]) => {
                    let [by_a, by_b] = self.slopes(operator, [a, b], node);
                    let (first, second) =
                        (self.binary(Binary::Multiply, by_a, rates[a]), self.binary(Binary::Multiply, by_b, rates[b]));
                    self.binary(Binary::Add, first, second)
                }
                Operation::Select([condition, then, otherwise]) => {
                    self.select(condition, rates[then], rates[otherwise])
                }
            };
            rates.push(rate);
        }
        rates[of]
    }

    /// df/da, where `value` is f(a).
    fn slope(&mut self, function: Unary, a: Node, value: Node) -> Node {
        use Binary::{Add, Divide, Multiply, Subtract};
        let [zero, half, one, minus] = [0.0, 0.5, 1.0, -1.0].map(|number| self.number(number));
        let (a_squared, squared) = (self.binary(Multiply, a, a), self.binary(Multiply, value, value));
        let (operator, left, right) = match function {
            // A distance has no slope where it is zero. Taking none gives r² its true slope there.
            Unary::Sqrt => {
                let slope = self.binary(Divide, half, value);
                return self.select(value, slope, zero);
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
            Unary::Tan => (Add, one, squared),
            Unary::Tanh => (Subtract, one, squared),
            Unary::Atan => (Divide, one, self.binary(Add, one, a_squared)),
            Unary::Asin => (Divide, one, self.unary(Unary::Cos, value)),
            Unary::Acos => (Divide, minus, self.unary(Unary::Sin, value)),
            Unary::Asinh => (Divide, one, self.unary(Unary::Cosh, value)),
            Unary::Acosh => (Divide, one, self.unary(Unary::Sinh, value)),
            Unary::Atanh => (Divide, one, self.binary(Subtract, one, a_squared)),
        };
        self.binary(operator, left, right)
    }

    /// ∂f/∂a and ∂f/∂b, where `value` is f(a, b).
    fn slopes(&mut self, operator: Binary, [a, b]: [Node; 2], value: Node) -> [Node; 2] {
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
                let (power, logarithm) = (self.binary(Binary::Power, a, lower), self.unary(Unary::Ln, a));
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

    /// The operations that some results need, and no others.
    pub fn program(&self, results: &[Node]) -> Program {
        let mut operations = self.0.clone();
        let mut needed = vec![false; operations.len()];
        results.iter().for_each(|&node| needed[node] = true);
        for node in (0..operations.len()).rev() {
            if needed[node] {
                operations[node].operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        let (mut kept, mut places) = (Vec::new(), Vec::new());
        for (mut operation, needed) in operations.into_iter().zip(needed) {
            places.push(kept.len());
            if needed {
                operation.operands().iter_mut().for_each(|operand| *operand = places[*operand]);
                kept.push(operation);
            }
        }
        Program { operations: kept, results: results.iter().map(|&node| places[node]).collect() }
    }
}
