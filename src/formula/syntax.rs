//! A recursive-descent parser for formulas and statements. Every node of the syntax tree records its column.

use super::functions::{Binary, Unary};
use super::tokens::{Located, Token, tokenize};
use crate::base::error::{Error, quoted};
use crate::base::limits;

/// An error at a column of a formula. Columns count characters, from 0.
pub struct SyntaxError {
    pub column: usize,
    pub message: String,
}

pub type Parsed<T> = Result<T, SyntaxError>;

pub fn syntax_error<T>(column: usize, message: impl Into<String>) -> Parsed<T> {
    Err(SyntaxError { column, message: message.into() })
}

impl SyntaxError {
    /// Makes an [`Error`] whose message shows the formula's text, with a caret under the column.
    pub fn shown_in(self, text: &str) -> Error {
        let hidden = self.column.saturating_sub(40);
        let near: String = text.chars().skip(hidden).take(72).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = " ".repeat(self.column - hidden);
        Error::new(format!("column {}: {}\n  {near}\n  {indent}^", self.column + 1, self.message))
    }
}

/// An expression, with the column at which an error in it is reported.
pub struct Expression {
    pub column: usize,
    pub kind: ExpressionKind,
}

/// The kinds of expression.
pub enum ExpressionKind {
    Number(f64),
    /// A variable or a parameter. The name may contain dots.
    Name(String),
    Call(String, Vec<Expression>),
    /// A value and the operations applied to it, from left to right. A long sum is one flat chain, so the depth of a
    /// tree is bounded by the nesting of its brackets.
    Chain(Box<Expression>, Vec<Operation>),
    /// One component of a vector, by the index of its axis.
    Component(Box<Expression>, usize),
}

/// An operator, with its column and the value on its right.
pub struct Operation {
    pub column: usize,
    pub operator: Binary,
    pub operand: Expression,
}

impl Expression {
    /// Calls `visitor` on the tree and on each tree within it.
    pub fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Expression)) {
        visitor(self);
        match &self.kind {
            ExpressionKind::Number(_) | ExpressionKind::Name(_) => {}
            ExpressionKind::Call(_, arguments) => arguments.iter().for_each(|argument| argument.visit(visitor)),
            ExpressionKind::Chain(first, operations) => {
                first.visit(visitor);
                operations.iter().for_each(|operation| operation.operand.visit(visitor));
            }
            ExpressionKind::Component(vector, _) => vector.visit(visitor),
        }
    }
}

/// `target = value`, or with an operation such as `+=`.
pub struct Assignment {
    pub column: usize,
    pub target: String,
    pub operation: Option<Binary>,
    pub value: Expression,
}

/// One line of a typed integrator: `if condition: assignment; assignment`. A line with only a comment has no
/// assignments.
#[derive(Default)]
pub struct Statement {
    pub condition: Option<Expression>,
    pub assignments: Vec<Assignment>,
}

/// The binary operators by precedence, from the loosest to the tightest. `not` binds between `and` and the comparisons.
const PRECEDENCE: &[&[(&str, Binary)]] = &[
    &[("or", Binary::Or)],
    &[("and", Binary::And)],
    &[
        ("<", Binary::Less),
        ("<=", Binary::AtMost),
        (">", Binary::Greater),
        (">=", Binary::AtLeast),
        ("==", Binary::Equal),
        ("!=", Binary::Unequal),
    ],
    &[("+", Binary::Add), ("-", Binary::Subtract)],
    &[("*", Binary::Multiply), ("/", Binary::Divide)],
];
/// The level of the comparisons in [`PRECEDENCE`].
const COMPARISONS: usize = 2;
const ASSIGNMENTS: [(&str, Option<Binary>); 5] = [
    ("=", None),
    ("+=", Some(Binary::Add)),
    ("-=", Some(Binary::Subtract)),
    ("*=", Some(Binary::Multiply)),
    ("/=", Some(Binary::Divide)),
];

/// Parses a whole text as one expression.
pub fn expression(text: &str) -> Parsed<Expression> {
    let mut parser = Parser::new(text)?;
    let tree = parser.level(0)?;
    parser.end().map(|()| tree)
}

/// Parses a whole text as one statement.
pub fn statement(text: &str) -> Parsed<Statement> {
    let mut parser = Parser::new(text)?;
    let mut statement = Statement::default();
    match parser.peek() {
        Token::Name(word) if word == "if" => {
            parser.next += 1;
            statement.condition = Some(parser.level(0)?);
            if !parser.accept(":") && !parser.accept("then") {
                return parser.unexpected("\":\" after the condition");
            }
            statement.assignments.push(parser.assignment()?);
        }
        Token::Name(word) if ["for", "while", "loop", "repeat"].contains(&word.as_str()) => {
            return syntax_error(
                parser.column(),
                "steps cannot loop. Each step runs once, on all the bodies together.",
            );
        }
        Token::End => {}
        _ => statement.assignments.push(parser.assignment()?),
    }
    while parser.accept(";") && *parser.peek() != Token::End {
        statement.assignments.push(parser.assignment()?);
    }
    parser.end().map(|()| statement)
}

struct Parser {
    tokens: Vec<Located>,
    /// The index of the next token.
    next: usize,
    /// The present depth of nesting.
    depth: usize,
    /// Whether the text has a `//` comment, which an error message may need to point out.
    has_comment: bool,
}

fn operation(column: usize, operator: Binary, left: Expression, right: Expression) -> Expression {
    Expression {
        column,
        kind: ExpressionKind::Chain(Box::new(left), vec![Operation { column, operator, operand: right }]),
    }
}

impl Parser {
    fn new(text: &str) -> Parsed<Self> {
        let (comments, tokens): (Vec<_>, _) =
            tokenize(text)?.into_iter().partition(|located| matches!(located.token, Token::Comment(_)));
        Ok(Self { tokens, next: 0, depth: 0, has_comment: !comments.is_empty() })
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].token
    }

    fn column(&self) -> usize {
        self.tokens[self.next].column
    }

    /// Consumes the next token if it is the given symbol, and returns whether it was.
    fn accept(&mut self, sign: &'static str) -> bool {
        let found = *self.peek() == Token::Symbol(sign);
        self.next += usize::from(found);
        found
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::Number(_) => "a number".into(),
            Token::Name(name) => quoted(name),
            Token::Symbol(sign) => quoted(sign),
            Token::Exponent(_) => "a superscript".into(),
            Token::End if self.has_comment => "the end, since // starts a comment".into(),
            Token::End | Token::Comment(_) => "the end".into(),
        };
        syntax_error(self.column(), format!("expected {wanted}, but found {found}."))
    }

    /// The error for a token that cannot follow a value, with a hint at the likely cause.
    fn after_value<T>(&self, wanted: &str) -> Parsed<T> {
        let is_assignment = |next: &Located| ASSIGNMENTS.iter().any(|(sign, _)| next.token == Token::Symbol(sign));
        let hint = match self.peek() {
            Token::Name(_) if self.tokens.get(self.next + 1).is_some_and(is_assignment) => {
                " Put a ; between two assignments."
            }
            Token::Number(_) => " One number has no spaces in it, and a product needs a *.",
            Token::Name(_) => " Numbers take no units, and a product needs a *.",
            Token::Symbol("(" | "√") => " A product needs a *.",
            Token::Symbol(",") => {
                " A number has no commas: its decimal sign is a point, and its thousands are not marked."
            }
            Token::Symbol("=") => " To compare, write ==.",
            _ => "",
        };
        self.unexpected(wanted)
            .map_err(|SyntaxError { column, message }| SyntaxError { column, message: message + hint })
    }

    fn end(&self) -> Parsed<()> {
        if *self.peek() == Token::End { Ok(()) } else { self.after_value("an operator") }
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let Located { column, token: Token::Name(target) } = self.tokens[self.next].clone() else {
            return self.unexpected("a name to set, as in v += a(x, v) * dt");
        };
        self.next += 1;
        match ASSIGNMENTS.into_iter().find(|(sign, _)| self.accept(sign)) {
            Some((_, operation)) => Ok(Assignment { column, target, operation, value: self.level(0)? }),
            None => self.unexpected("=, += or -="),
        }
    }

    /// Parses one level of nesting deeper, within the limit that keeps the stack small.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        if self.depth == limits::NESTING {
            return syntax_error(self.column(), format!("a formula may be nested at most {} deep.", limits::NESTING));
        }
        self.depth += 1;
        let tree = read(self);
        self.depth -= 1;
        tree
    }

    /// Parses an expression whose operators have at least the given level of [`PRECEDENCE`].
    fn level(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.signed() };
        let column = self.column();
        if level == COMPARISONS && self.accept("not") {
            let value = self.nested(|parser| parser.level(level))?;
            let zero = Expression { column, kind: ExpressionKind::Number(0.0) };
            return Ok(operation(column, Binary::Equal, value, zero));
        }
        let first = self.level(level + 1)?;
        let mut operations: Vec<Operation> = Vec::new();
        loop {
            let column = self.column();
            let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.accept(sign)) else { break };
            if level == COMPARISONS && !operations.is_empty() {
                return syntax_error(column, "comparisons do not chain. Write 0 < x and x < 1.");
            }
            operations.push(Operation { column, operator, operand: self.level(level + 1)? });
        }
        Ok(match operations.last() {
            Some(last) => Expression { column: last.column, kind: ExpressionKind::Chain(Box::new(first), operations) },
            None => first,
        })
    }

    /// Parses a value with any sign, root, component or power. A sign or a root binds less tightly than a power, so
    /// -x^2 is −(x²).
    fn signed(&mut self) -> Parsed<Expression> {
        let column = self.column();
        let number = |value: f64| Expression { column, kind: ExpressionKind::Number(value) };
        if let Some((_, factor)) = [("-", -1.0), ("+", 1.0)].into_iter().find(|(sign, _)| self.accept(sign)) {
            return Ok(operation(column, Binary::Multiply, number(factor), self.nested(Self::signed)?));
        }
        if self.accept("√") {
            return Ok(Expression {
                column,
                kind: ExpressionKind::Call("sqrt".into(), vec![self.nested(Self::signed)?]),
            });
        }
        let mut tree = self.atom()?;
        if self.accept(".") {
            let Some(axis) = ["x", "y", "z"].iter().position(|axis| *self.peek() == Token::Name((*axis).into())) else {
                return self.unexpected("x, y or z");
            };
            tree = Expression { column: self.column(), kind: ExpressionKind::Component(Box::new(tree), axis) };
            self.next += 1;
        }
        if self.accept("°") {
            tree = operation(column, Binary::Multiply, tree, number(1_f64.to_radians()));
        } else if let Token::Exponent(power) = *self.peek() {
            self.next += 1;
            if let ExpressionKind::Name(name) = &tree.kind
                && Unary::ALL.iter().any(|(function, _)| function == name)
                && *self.peek() == Token::Symbol("(")
            {
                return syntax_error(
                    column,
                    "a function takes no power. Write sin(x)² for a square, and asin(x) for an inverse.",
                );
            }
            tree = operation(column, Binary::Power, tree, number(power));
        }
        let column = self.column();
        if self.accept("^") { Ok(operation(column, Binary::Power, tree, self.nested(Self::signed)?)) } else { Ok(tree) }
    }

    fn atom(&mut self) -> Parsed<Expression> {
        let Located { column, token } = self.tokens[self.next].clone();
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Symbol("(")) {
            return self.unexpected("a number, a name or \"(\"");
        }
        self.next += 1;
        let kind = match token {
            Token::Number(number) => ExpressionKind::Number(number),
            Token::Name(name) if self.accept("(") => {
                let mut arguments = Vec::new();
                while *self.peek() != Token::Symbol(")") && (arguments.is_empty() || self.accept(",")) {
                    arguments.push(self.nested(|parser| parser.level(0))?);
                }
                self.close(ExpressionKind::Call(name, arguments))?
            }
            Token::Name(name) => ExpressionKind::Name(name),
            _ => self.nested(|parser| parser.level(0)).and_then(|inner| self.close(inner.kind))?,
        };
        Ok(Expression { column, kind })
    }

    fn close(&mut self, kind: ExpressionKind) -> Parsed<ExpressionKind> {
        if self.accept(")") { Ok(kind) } else { self.after_value("\")\"") }
    }
}
