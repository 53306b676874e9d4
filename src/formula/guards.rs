//! The guards of a condition. A comparison can change only where the difference of its two sides changes sign, so that
//! difference is its guard.

use super::functions::{Binary, Unary};
use super::graph::{Graph, Node, Operation};
use super::program::Program;

impl Binary {
    pub(super) fn is_comparison(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Greater | Self::AtLeast | Self::Equal | Self::Unequal)
    }
}

impl Graph {
    /// Whether a node is a constant or a truth value, which has no root to locate.
    fn is_logical(&self, node: Node) -> bool {
        match self.operation(node) {
            Operation::Number(_) => true,
            Operation::Binary(operator, _) => operator.is_comparison() || matches!(operator, Binary::And | Binary::Or),
            _ => false,
        }
    }
}

impl Program {
    /// The program of a condition as one whose first result is 1 or 0, and whose other results are its guards.
    ///
    /// Each guard has a dead band, within which the two sides of its comparison count as equal. The half widths of the
    /// bands are new inputs, from the index `first_band` on.
    pub fn with_dead_bands(&self, first_band: usize) -> Self {
        let mut guards = Vec::new();
        let mut compare = |graph: &mut Graph, operator: Binary, a: Node, b: Node| {
            let guard = graph.binary(Binary::Subtract, a, b);
            let band = graph.input(first_band + guards.len());
            guards.push(guard);
            let size = graph.unary(Unary::Abs, guard);
            let is_level = graph.binary(Binary::AtMost, size, band);
            let zero = graph.number(0.0);
            let difference = graph.select(is_level, zero, guard);
            graph.binary(operator, difference, zero)
        };
        let (mut graph, results) = self.rewritten(&mut |graph, operation| match operation {
            Operation::Binary(operator, [a, b])
                if operator.is_comparison() && !(graph.is_logical(a) && graph.is_logical(b)) =>
            {
                Some(compare(graph, operator, a, b))
            }
            _ => None,
        });
        // A number holds as a condition if it is neither 0 nor NaN.
        let mut holds = results[0];
        if !graph.is_logical(holds) {
            let size = graph.unary(Unary::Abs, holds);
            let zero = graph.number(0.0);
            holds = compare(&mut graph, Binary::Greater, size, zero);
        }
        guards.insert(0, holds);
        graph.program(&guards)
    }
}
