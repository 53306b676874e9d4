//! Reads a formula or a statement into a tree, in which every part knows its column.

use super::functions::{Binary, Unary};
use super::tokens::{Token, tokens};
use crate::base::error::{Error, quoted};
use crate::base::limits;

/// What is wrong at a place in a formula. Columns count characters, from 0.
pub struct Mistake {
    pub column: usize,
    pub message: String,
}

pub type Parsed<T> = Result<T, Mistake>;

pub fn mistake<T>(column: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Mistake { column, message: message.into() })
}

impl Mistake {
    /// The message, with the text under it and a mark under the place.
    pub fn shown_in(self, text: &str) -> Error {
        let hidden = self.column.saturating_sub(40);
        let near: String = text.chars().skip(hidden).take(72).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let indent = " ".repeat(self.column - hidden);
        Error::new(format!("column {}: {}\n  {near}\n  {indent}^", self.column + 1, self.message))
    }
}

pub struct Tree {
    pub column: usize,
    pub form: Form,
}

pub enum Form {
    Number(f64),
    /// It may have dots in it.
    Name(String),
    Call(String, Vec<Tree>),
    /// A value and the operations on it, from left to right. A long sum is one chain, so no tree is deeper than its brackets.
    Chain(Box<Tree>, Vec<Operation>),
    /// An axis of a vector.
    Component(Box<Tree>, usize),
}

/// An operator, with its column and the value on its right.
pub struct Operation {
    pub column: usize,
    pub operator: Binary,
    pub operand: Tree,
}

impl Tree {
    /// Calls `visitor` on the tree and on each tree within it.
    pub fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Tree)) {
        visitor(self);
        match &self.form {
            Form::Number(_) | Form::Name(_) => {}
            Form::Call(_, arguments) => arguments.iter().for_each(|argument| argument.visit(visitor)),
            Form::Chain(first, operations) => {
                first.visit(visitor);
                operations.iter().for_each(|operation| operation.operand.visit(visitor));
            }
            Form::Component(vector, _) => vector.visit(visitor),
        }
    }
}

/// `target = value`, or with an operation such as `+=`.
pub struct Assignment {
    pub column: usize,
    pub target: String,
    pub operation: Option<Binary>,
    pub value: Tree,
}

/// `if condition: assignment; assignment`. A comment has no assignments.
#[derive(Default)]
pub struct Statement {
    pub condition: Option<Tree>,
    pub assignments: Vec<Assignment>,
}

/// The operators between two values, from the loosest to the tightest. `not` comes after the first two levels.
const LEVELS: &[&[(&str, Binary)]] = &[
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
const COMPARISONS: usize = 2;
const ASSIGNMENTS: [(&str, Option<Binary>); 5] = [
    ("=", None),
    ("+=", Some(Binary::Add)),
    ("-=", Some(Binary::Subtract)),
    ("*=", Some(Binary::Multiply)),
    ("/=", Some(Binary::Divide)),
];

pub fn expression(text: &str) -> Parsed<Tree> {
    let mut parser = Parser::new(text)?;
    let tree = parser.level(0)?;
    parser.end().map(|()| tree)
}

pub fn statement(text: &str) -> Parsed<Statement> {
    let mut parser = Parser::new(text)?;
    let mut statement = Statement::default();
    match parser.peek() {
        Token::Name(word) if word == "if" => {
            parser.next += 1;
            statement.condition = Some(parser.level(0)?);
            if !parser.take(":") && !parser.take("then") {
                return parser.unexpected("\":\" after the condition");
            }
            statement.assignments.push(parser.assignment()?);
        }
        Token::Name(word) if ["for", "while", "loop", "repeat"].contains(&word.as_str()) => {
            return mistake(parser.column(), "steps cannot loop. Each runs once, on all the bodies at a time.");
        }
        Token::End => {}
        _ => statement.assignments.push(parser.assignment()?),
    }
    while parser.take(";") && *parser.peek() != Token::End {
        statement.assignments.push(parser.assignment()?);
    }
    parser.end().map(|()| statement)
}

struct Parser {
    tokens: Vec<(usize, Token)>,
    next: usize,
    depth: usize,
    /// Whether a `//` has cut a line short.
    has_comment: bool,
}

fn operation(column: usize, operator: Binary, left: Tree, right: Tree) -> Tree {
    Tree { column, form: Form::Chain(Box::new(left), vec![Operation { column, operator, operand: right }]) }
}

impl Parser {
    fn new(text: &str) -> Parsed<Self> {
        let (comments, tokens): (Vec<_>, _) =
            tokens(text)?.into_iter().partition(|(_, token)| matches!(token, Token::Comment(_)));
        Ok(Self { tokens, next: 0, depth: 0, has_comment: !comments.is_empty() })
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].1
    }

    fn column(&self) -> usize {
        self.tokens[self.next].0
    }

    fn take(&mut self, sign: &'static str) -> bool {
        let found = *self.peek() == Token::Sign(sign);
        self.next += usize::from(found);
        found
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::Number(_) => "a number".into(),
            Token::Name(name) => quoted(name),
            Token::Sign(sign) => quoted(sign),
            Token::Exponent(_) => "a superscript".into(),
            Token::End if self.has_comment => "the end, since // starts a comment".into(),
            Token::End | Token::Comment(_) => "the end".into(),
        };
        mistake(self.column(), format!("expected {wanted}, but found {found}."))
    }

    /// The mistake, where a value is followed by what cannot follow one.
    fn after_value<T>(&self, wanted: &str) -> Parsed<T> {
        let is_assignment =
            |(_, token): &(usize, Token)| ASSIGNMENTS.iter().any(|(sign, _)| *token == Token::Sign(sign));
        let hint = match self.peek() {
            Token::Name(_) if self.tokens.get(self.next + 1).is_some_and(is_assignment) => {
                " Put a ; between two assignments."
            }
            Token::Number(_) => " One number has no spaces in it, and a product needs a *.",
            Token::Name(_) => " Numbers take no units, and a product needs a *.",
            Token::Sign("(" | "√") => " A product needs a *.",
            Token::Sign(",") => {
                " A number has no commas: its decimal sign is a point, and its thousands are not marked."
            }
            Token::Sign("=") => " To compare, write ==.",
            _ => "",
        };
        self.unexpected(wanted).map_err(|Mistake { column, message }| Mistake { column, message: message + hint })
    }

    fn end(&self) -> Parsed<()> {
        if *self.peek() == Token::End { Ok(()) } else { self.after_value("an operator") }
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let (column, Token::Name(target)) = self.tokens[self.next].clone() else {
            return self.unexpected("a name to set, as in v += a(x, v) * dt");
        };
        self.next += 1;
        match ASSIGNMENTS.into_iter().find(|(sign, _)| self.take(sign)) {
            Some((_, operation)) => Ok(Assignment { column, target, operation, value: self.level(0)? }),
            None => self.unexpected("=, += or -="),
        }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Tree>) -> Parsed<Tree> {
        if self.depth == limits::NESTING {
            return mistake(self.column(), format!("a formula may be nested {} deep.", limits::NESTING));
        }
        self.depth += 1;
        let tree = read(self);
        self.depth -= 1;
        tree
    }

    fn level(&mut self, level: usize) -> Parsed<Tree> {
        let Some(operators) = LEVELS.get(level) else { return self.signed() };
        let column = self.column();
        if level == COMPARISONS && self.take("not") {
            let (value, zero) = (self.nested(|parser| parser.level(level))?, Tree { column, form: Form::Number(0.0) });
            return Ok(operation(column, Binary::Equal, value, zero));
        }
        let first = self.level(level + 1)?;
        let mut operations: Vec<Operation> = Vec::new();
        loop {
            let column = self.column();
            let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.take(sign)) else { break };
            if level == COMPARISONS && !operations.is_empty() {
                return mistake(column, "comparisons do not chain. Write 0 < x and x < 1.");
            }
            operations.push(Operation { column, operator, operand: self.level(level + 1)? });
        }
        Ok(match operations.last() {
            Some(last) => Tree { column: last.column, form: Form::Chain(Box::new(first), operations) },
            None => first,
        })
    }

    /// A sign or a root binds less tightly than a power, so -x^2 is −(x²).
    fn signed(&mut self) -> Parsed<Tree> {
        let column = self.column();
        let number = |value: f64| Tree { column, form: Form::Number(value) };
        if let Some((_, factor)) = [("-", -1.0), ("+", 1.0)].into_iter().find(|(sign, _)| self.take(sign)) {
            return Ok(operation(column, Binary::Multiply, number(factor), self.nested(Self::signed)?));
        }
        if self.take("√") {
            return Ok(Tree { column, form: Form::Call("sqrt".into(), vec![self.nested(Self::signed)?]) });
        }
        let mut tree = self.atom()?;
        if self.take(".") {
            let Some(axis) = ["x", "y", "z"].iter().position(|axis| *self.peek() == Token::Name((*axis).into())) else {
                return self.unexpected("x, y or z");
            };
            tree = Tree { column: self.column(), form: Form::Component(Box::new(tree), axis) };
            self.next += 1;
        }
        if self.take("°") {
            tree = operation(column, Binary::Multiply, tree, number(1_f64.to_radians()));
        } else if let Token::Exponent(power) = *self.peek() {
            self.next += 1;
            if let Form::Name(name) = &tree.form
                && Unary::ALL.iter().any(|(function, _)| function == name)
                && *self.peek() == Token::Sign("(")
            {
                return mistake(
                    column,
                    "a function takes no power. Write sin(x)² for a square, and asin(x) for an inverse.",
                );
            }
            tree = operation(column, Binary::Power, tree, number(power));
        }
        let column = self.column();
        if self.take("^") { Ok(operation(column, Binary::Power, tree, self.nested(Self::signed)?)) } else { Ok(tree) }
    }

    fn atom(&mut self) -> Parsed<Tree> {
        let (column, token) = self.tokens[self.next].clone();
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Sign("(")) {
            return self.unexpected("a number, a name or \"(\"");
        }
        self.next += 1;
        let form = match token {
            Token::Number(number) => Form::Number(number),
            Token::Name(name) if self.take("(") => {
                let mut arguments = Vec::new();
                while *self.peek() != Token::Sign(")") && (arguments.is_empty() || self.take(",")) {
                    arguments.push(self.nested(|parser| parser.level(0))?);
                }
                self.close(Form::Call(name, arguments))?
            }
            Token::Name(name) => Form::Name(name),
            _ => self.nested(|parser| parser.level(0)).and_then(|inner| self.close(inner.form))?,
        };
        Ok(Tree { column, form })
    }

    fn close(&mut self, form: Form) -> Parsed<Form> {
        if self.take(")") { Ok(form) } else { self.after_value("\")\"") }
    }
}
