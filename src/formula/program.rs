//! Runs operations on whole arrays, a block of rows at a time, so that reading them costs little beside doing them.

use super::functions::Binary;
use super::graph::{Node, Operation};
use std::cell::RefCell;
use std::ops::Range;

const BLOCK: usize = 64;

thread_local! {
    /// Room for the operations' values. There are several, since one program's input may be another's result.
    static ROOMS: RefCell<Vec<Vec<f64>>> = RefCell::default();
}

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) operations: Vec<Operation>,
    pub(super) results: Vec<Node>,
}

/// The results for one block of rows.
pub struct Block<'a> {
    pub rows: Range<usize>,
    values: &'a [f64],
    results: &'a [Node],
}

impl Block<'_> {
    #[inline]
    pub fn result(&self, index: usize) -> &[f64] {
        &self.values[self.results[index] * self.rows.len()..][..self.rows.len()]
    }
}

impl Program {
    pub fn result_count(&self) -> usize {
        self.results.len()
    }

    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.operations
            .iter()
            .filter_map(|operation| if let Operation::Input(index) = operation { Some(*index) } else { None })
    }

    /// `read` is given an input's number and a block's first row, and fills in that input for the block.
    pub fn run(&self, rows: Range<usize>, read: &dyn Fn(usize, usize, &mut [f64]), write: &mut dyn FnMut(Block)) {
        let mut room = ROOMS.with_borrow_mut(Vec::pop).unwrap_or_default();
        room.resize(room.len().max(self.operations.len() * rows.len().min(BLOCK)), 0.0);
        for first in rows.clone().step_by(BLOCK) {
            let width = (rows.end - first).min(BLOCK);
            for (node, operation) in self.operations.iter().enumerate() {
                let (earlier, rest) = room.split_at_mut(node * width);
                let (values, out) = (|node: Node| &earlier[node * width..][..width], &mut rest[..width]);
                match *operation {
                    Operation::Number(number) => out.fill(number),
                    Operation::Input(input) => read(input, first, out),
                    Operation::Unary(function, a) => {
                        out.iter_mut().zip(values(a)).for_each(|(out, &a)| *out = function.of(a));
                    }
                    Operation::Binary(operator, operands) => match (operator, operands.map(values)) {
                        // The commonest get loops of their own.
                        (Binary::Add, operands) => each(out, operands, |a, b| a + b),
                        (Binary::Subtract, operands) => each(out, operands, |a, b| a - b),
                        (Binary::Multiply, operands) => each(out, operands, |a, b| a * b),
                        (_, operands) => each(out, operands, |a, b| operator.of(a, b)),
                    },
                    Operation::Select(operands) => {
                        let [condition, then, otherwise] = operands.map(values);
                        for (row, out) in out.iter_mut().enumerate() {
                            *out = if condition[row] != 0.0 { then[row] } else { otherwise[row] };
                        }
                    }
                }
            }
            write(Block { rows: first..first + width, values: &room, results: &self.results });
        }
        ROOMS.with_borrow_mut(|rooms| rooms.push(room));
    }

    /// The first results for one row, given each input by its number.
    pub fn values<const N: usize>(&self, input: &dyn Fn(usize) -> f64) -> [f64; N] {
        let mut values = [0.0; N];
        self.run(0..1, &|index, _, out| out[0] = input(index), &mut |block| {
            values = std::array::from_fn(|index| block.result(index)[0]);
        });
        values
    }
}

#[inline]
fn each(out: &mut [f64], [a, b]: [&[f64]; 2], operate: impl Fn(f64, f64) -> f64) {
    out.iter_mut().zip(a.iter().zip(b)).for_each(|(out, (&a, &b))| *out = operate(a, b));
}
