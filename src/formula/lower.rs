//! Lowers a syntax tree to an expression graph: it resolves names, and expands each vector into three scalars.

use super::functions::{Binary, Unary, usual_name};
use super::graph::{Graph, Node};
use super::syntax::{Expression, ExpressionKind, Parsed, SyntaxError, syntax_error};
use super::{Parameters, hints};
use crate::base::error::quoted;
use std::f64::consts::{E, PI};

const CONSTANTS: [(&str, f64); 4] = [("pi", PI), ("π", PI), ("e", E), ("deg", PI / 180.0)];
/// The functions that are lowered to several operations, each with its number of arguments.
const COMPOSITES: [(&str, usize); 6] = [("if", 3), ("hypot", 2), ("length", 1), ("dot", 2), ("cross", 2), ("vec", 3)];

/// The value of an expression in a graph: a scalar or a vector.
#[derive(Clone, Copy)]
pub enum Term {
    Number(Node),
    Vector([Node; 3]),
}

impl Term {
    /// The three components. A scalar is repeated on each axis.
    pub fn axes(self) -> [Node; 3] {
        match self {
            Self::Number(node) => [node; 3],
            Self::Vector(nodes) => nodes,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// Builds a scalar if this term is a scalar, and else a vector, from a function that gives each component.
    pub fn with_same_shape(self, mut axis: impl FnMut(usize) -> Node) -> Self {
        if self.is_vector() { Self::Vector([0, 1, 2].map(axis)) } else { Self::Number(axis(0)) }
    }
}

/// The names and functions of one kind of formula, besides the parameters, the constants and the standard functions.
pub trait Scope {
    /// Resolves a name. It gives `None` for an unknown name, and a message for a known one that cannot be used.
    fn find(&mut self, name: &str, graph: &mut Graph) -> Result<Option<Term>, String>;

    /// The scope's names, for hints in error messages.
    fn names(&self) -> Vec<String>;

    /// The scope's own functions, each with its number of arguments.
    fn functions(&self) -> &'static [(&'static str, usize)] {
        &[]
    }

    /// Lowers a call of one of [`Self::functions`].
    fn call(
        &mut self,
        _name: &str,
        _arguments: &[Expression],
        _graph: &mut Graph,
        _parameters: &Parameters,
    ) -> Parsed<Term> {
        unreachable!("it has no functions")
    }
}

/// The context in which a syntax tree is lowered into a graph.
pub struct Lowering<'a> {
    pub graph: &'a mut Graph,
    pub scope: &'a mut dyn Scope,
    pub parameters: &'a Parameters,
}

fn unknown(column: usize, what: &str, name: &str, built_in: &[&str], declared: &[&str]) -> SyntaxError {
    let hint = hints::unknown_name(name, built_in, declared);
    SyntaxError { column, message: format!("the {what} {} is not known. {hint}", quoted(name)) }
}

impl Lowering<'_> {
    /// Lowers an expression that must be a scalar.
    pub fn number(&mut self, tree: &Expression) -> Parsed<Node> {
        match self.term(tree)? {
            Term::Number(node) => Ok(node),
            Term::Vector(_) => {
                syntax_error(tree.column, "this is a vector, where one number is needed. Take .x, .y, .z or length( ).")
            }
        }
    }

    /// Lowers an expression that must be a vector. A constant 0 counts as the zero vector.
    pub fn vector(&mut self, tree: &Expression) -> Parsed<[Node; 3]> {
        match self.term(tree)? {
            Term::Vector(nodes) => Ok(nodes),
            Term::Number(zero) if self.graph.number_at(zero) == Some(0.0) => Ok([zero; 3]),
            Term::Number(_) => {
                syntax_error(tree.column, "this is one number, where a vector is needed. Write vec(x, y, z).")
            }
        }
    }

    /// Lowers an expression of either shape.
    pub fn term(&mut self, tree: &Expression) -> Parsed<Term> {
        match &tree.kind {
            ExpressionKind::Number(number) => Ok(Term::Number(self.graph.number(*number))),
            ExpressionKind::Name(name) => self.name(tree.column, name),
            ExpressionKind::Component(vector, axis) => Ok(Term::Number(self.vector(vector)?[*axis])),
            ExpressionKind::Call(name, arguments) => self.call(tree.column, name, arguments),
            ExpressionKind::Chain(first, operations) => {
                operations.iter().try_fold(self.term(first)?, |left, operation| {
                    let right = self.term(&operation.operand)?;
                    self.operate(operation.column, operation.operator, left, right)
                })
            }
        }
    }

    /// Applies a binary operator component by component, if the operands' shapes allow it.
    pub fn operate(&mut self, column: usize, operator: Binary, left: Term, right: Term) -> Parsed<Term> {
        use Binary::{Add, Divide, Multiply, Subtract};
        let is_zero = |term: Term| self.graph.number_at(term.axes()[0]) == Some(0.0) && !term.is_vector();
        let shape = match (operator, left.is_vector(), right.is_vector()) {
            (_, false, false) | (Add | Subtract, true, true) | (Multiply | Divide, true, false) => left,
            (Multiply, false, true) => right,
            (Add | Subtract, ..) if is_zero(left) => right,
            (Add | Subtract, ..) if is_zero(right) => left,
            (Add | Subtract, ..) => {
                return syntax_error(
                    column,
                    "a number and a vector cannot be added. Use one component, such as v.y, or vec(x, y, z).",
                );
            }
            (Multiply, ..) => return syntax_error(column, "two vectors are multiplied by dot(a, b) or cross(a, b)."),
            _ => {
                return syntax_error(
                    column,
                    "this operation needs numbers, but is given a vector. Take .x, .y, .z or length( ).",
                );
            }
        };
        Ok(shape.with_same_shape(|axis| self.graph.binary(operator, left.axes()[axis], right.axes()[axis])))
    }

    /// Resolves a name. Parameters take precedence, so a built-in name that a later release adds cannot change what a
    /// scene means.
    pub fn name(&mut self, column: usize, name: &str) -> Parsed<Term> {
        if let Some(value) = self.parameters.get(name) {
            return Ok(Term::Number(self.graph.number(value)));
        }
        let mut find =
            |name: &str| self.scope.find(name, self.graph).map_err(|message| SyntaxError { column, message });
        if let Some(term) = find(name)? {
            return Ok(term);
        }
        if let Some((vector, axis)) = name.rsplit_once('.')
            && let Some(Term::Vector(nodes)) = find(vector)?
        {
            return match ["x", "y", "z"].iter().position(|known| *known == axis) {
                Some(axis) => Ok(Term::Number(nodes[axis])),
                None => syntax_error(column + vector.chars().count() + 1, "a vector's components are x, y and z."),
            };
        }
        if let Some((_, value)) = CONSTANTS.iter().find(|(known, _)| *known == name) {
            return Ok(Term::Number(self.graph.number(*value)));
        }
        if let Some((_, count)) = self.functions().find(|(known, _)| *known == usual_name(name)) {
            let arguments = if count == 1 { "argument".into() } else { format!("{count} arguments") };
            return syntax_error(column, format!("{name} is a function. Give it its {arguments} in ( )."));
        }
        let scope_names = self.scope.names();
        let functions = self.scope.functions().iter().map(|(name, _)| *name);
        let built_in: Vec<_> = scope_names.iter().map(String::as_str).chain(functions).chain(["pi"]).collect();
        Err(unknown(column, "name", name, &built_in, &self.parameters.names().collect::<Vec<_>>()))
    }

    fn functions(&self) -> impl Iterator<Item = (&'static str, usize)> + Clone + use<> {
        let unary = Unary::ALL.iter().map(|(name, _)| (*name, 1));
        let binary = Binary::ALL.iter().map(|(name, _)| (*name, 2)).filter(|(name, _)| !name.is_empty());
        self.scope.functions().iter().copied().chain(unary).chain(binary).chain(COMPOSITES)
    }

    fn call(&mut self, column: usize, name: &str, arguments: &[Expression]) -> Parsed<Term> {
        let name = usual_name(name);
        match self.functions().find(|(known, _)| *known == name) {
            None if self.name(column, name).is_ok() => {
                return syntax_error(
                    column,
                    format!("{} is a value, and takes no arguments. If this is a product, it needs a *.", quoted(name)),
                );
            }
            None => {
                let functions: Vec<_> = self.functions().map(|(name, _)| name).collect();
                return Err(unknown(column, "function", name, &functions, &[]));
            }
            Some((_, count)) if count != arguments.len() => {
                let plural = if count == 1 { "" } else { "s" };
                return syntax_error(
                    column,
                    format!("{name} takes {count} argument{plural}, but has {}.", arguments.len()),
                );
            }
            Some(_) if self.scope.functions().iter().any(|(known, _)| *known == name) => {
                return self.scope.call(name, arguments, self.graph, self.parameters);
            }
            Some(_) => {}
        }
        if let Some((_, function)) = Unary::ALL.iter().find(|(known, _)| *known == name) {
            let a = self.number(&arguments[0])?;
            return Ok(Term::Number(self.graph.unary(*function, a)));
        }
        if let Some((_, function)) = Binary::ALL.iter().find(|(known, _)| *known == name) {
            let (a, b) = (self.number(&arguments[0])?, self.number(&arguments[1])?);
            return Ok(Term::Number(self.graph.binary(*function, a, b)));
        }
        self.composite(name, arguments)
    }

    fn composite(&mut self, name: &str, arguments: &[Expression]) -> Parsed<Term> {
        Ok(match (name, arguments) {
            ("if", [condition, then, otherwise]) => {
                let condition = self.number(condition)?;
                let first = self.term(then)?;
                let second = if first.is_vector() {
                    Term::Vector(self.vector(otherwise)?)
                } else {
                    Term::Number(self.number(otherwise)?)
                };
                first.with_same_shape(|axis| self.graph.select(condition, first.axes()[axis], second.axes()[axis]))
            }
            ("vec", [x, y, z]) => {
                let components = Term::Vector([self.number(x)?, self.number(y)?, self.number(z)?]);
                // A typed integrator also runs on rotors and the clock, to which a vector in space must add nothing.
                match self.scope.find(Self::IN_SPACE, self.graph) {
                    Ok(Some(factor)) => self.operate(0, Binary::Multiply, components, factor)?,
                    _ => components,
                }
            }
            ("cross", [a, b]) => {
                let (a, b) = (self.vector(a)?, self.vector(b)?);
                Term::Vector([(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
                    let [first, second] =
                        [(i, j), (j, i)].map(|(i, j)| self.graph.binary(Binary::Multiply, a[i], b[j]));
                    self.graph.binary(Binary::Subtract, first, second)
                }))
            }
            ("dot", [a, b]) => {
                let (a, b) = (self.vector(a)?, self.vector(b)?);
                Term::Number(self.dot(&a, &b))
            }
            _ => {
                let sides = match arguments {
                    [a, b] => vec![self.number(a)?, self.number(b)?],
                    _ => self.vector(&arguments[0])?.to_vec(),
                };
                let squared = self.dot(&sides, &sides);
                Term::Number(self.graph.unary(Unary::Sqrt, squared))
            }
        })
    }

    /// The name of a hidden variable that is 1 for a point, and 0 for a typed integrator's rotors and clock. It has a
    /// space in it, so no formula can spell it.
    pub const IN_SPACE: &'static str = "in space";

    fn dot(&mut self, a: &[Node], b: &[Node]) -> Node {
        a.iter().zip(b).fold(self.graph.number(0.0), |sum, (&a, &b)| {
            let product = self.graph.binary(Binary::Multiply, a, b);
            self.graph.binary(Binary::Add, sum, product)
        })
    }
}
