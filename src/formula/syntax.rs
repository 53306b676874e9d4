//! Reads a formula or a statement into a tree, in which every part knows its column.

use super::functions::Binary;
use crate::error::{Error, quoted};
use crate::limits;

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
    Operation(Binary, Box<[Tree; 2]>),
    /// An axis of a vector.
    Component(Box<Tree>, usize),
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

#[derive(Clone, PartialEq)]
enum Token {
    Number(f64),
    Name(String),
    Sign(&'static str),
    End,
}

/// Each way to write a sign, with the one that the parser goes by. Longer ones come first.
#[rustfmt::skip]
const SIGNS: &[(&str, &str)] = &[
    ("**", "^"), ("+=", "+="), ("-=", "-="), ("−=", "-="), ("*=", "*="), ("/=", "/="), ("<=", "<="), (">=", ">="),
    ("==", "=="), ("!=", "!="), ("&&", "and"), ("||", "or"), ("!", "not"), ("≤", "<="), ("≥", ">="), ("≠", "!="),
    ("+", "+"), ("-", "-"), ("−", "-"), ("*", "*"), ("×", "*"), ("·", "*"), ("/", "/"), ("^", "^"), ("<", "<"),
    (">", ">"), ("=", "="), ("(", "("), (")", ")"), (",", ","), (":", ":"), (";", ";"), (".", "."), ("°", "°"),
    ("²", "²"), ("³", "³"),
];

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

fn is_in_name(c: char) -> bool {
    // Latin with its accents, Greek, Cyrillic, subscripts, and the scripts of East Asia.
    let is_letter = matches!(c, 'À'..='ԯ' | '₀'..='₉' | '぀'..='힣') && !matches!(c, '×' | '÷');
    c.is_ascii_alphanumeric() || c == '_' || is_letter
}

/// Whether a formula would read this as one name, with no dots.
pub fn is_name(text: &str) -> bool {
    text.chars().all(is_in_name) && matches!(tokens(text).as_deref(), Ok([(_, Token::Name(_)), _]))
}

/// Whether a formula has this name in it.
pub fn mentions(text: &str, name: &str) -> bool {
    tokens(text).is_ok_and(|tokens| tokens.iter().any(|(_, token)| matches!(token, Token::Name(own) if own == name)))
}

fn tokens(text: &str) -> Parsed<Vec<(usize, Token)>> {
    if text.chars().nth(limits::FORMULA_LENGTH).is_some() {
        let limit = limits::FORMULA_LENGTH;
        return mistake(limit, format!("a formula may have {limit} characters. Name a part of this one."));
    }
    let (mut tokens, mut rest, mut column) = (Vec::new(), text, 0);
    let starts = |text: &str, test: fn(&char) -> bool| text.chars().next().as_ref().is_some_and(test);
    while let Some(first) = rest.chars().next().filter(|first| *first != '#' && !rest.starts_with("//")) {
        let mut length = first.len_utf8();
        if starts(rest.strip_prefix('.').unwrap_or(rest), char::is_ascii_digit) {
            length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
            if let Some(power) = rest[length..].strip_prefix(['e', 'E'])
                && let digits = power.strip_prefix(['+', '-']).unwrap_or(power)
                && starts(digits, char::is_ascii_digit)
            {
                length = rest.len() - digits.trim_start_matches(|c: char| c.is_ascii_digit()).len();
            }
            match rest[..length].parse::<f64>() {
                Ok(number) if number.is_finite() => tokens.push((column, Token::Number(number))),
                _ => return mistake(column, format!("{} is not a number that can be held.", quoted(&rest[..length]))),
            }
        } else if is_in_name(first) {
            length = rest.find(|c: char| !is_in_name(c) && c != '.').unwrap_or(rest.len());
            let word = ["and", "or", "not", "then"].into_iter().find(|word| *word == &rest[..length]);
            tokens.push((column, word.map_or_else(|| Token::Name(rest[..length].into()), Token::Sign)));
        } else if let Some((written, sign)) = SIGNS.iter().find(|(written, _)| rest.starts_with(written)) {
            length = written.len();
            tokens.push((column, Token::Sign(sign)));
        } else if !first.is_whitespace() {
            return mistake(column, format!("{} has no meaning in a formula.", quoted(&rest[..length])));
        }
        column += rest[..length].chars().count();
        rest = &rest[length..];
    }
    tokens.push((column, Token::End));
    Ok(tokens)
}

pub fn expression(text: &str) -> Parsed<Tree> {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0 };
    let tree = parser.level(0)?;
    parser.end().map(|()| tree)
}

pub fn statement(text: &str) -> Parsed<Statement> {
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0 };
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
}

fn operation(column: usize, operator: Binary, left: Tree, right: Tree) -> Tree {
    Tree { column, form: Form::Operation(operator, Box::new([left, right])) }
}

impl Parser {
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
            Token::End => "the end".into(),
        };
        mistake(self.column(), format!("expected {wanted}, but found {found}."))
    }

    /// The mistake, where a value is followed by what cannot follow one.
    fn after_value<T>(&self, wanted: &str) -> Parsed<T> {
        let hint = match self.peek() {
            Token::Number(_) | Token::Name(_) | Token::Sign("(") => " A product needs a *, and numbers take no units.",
            Token::Sign(",") => " A formula's decimal sign is a point.",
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
        let signs = [
            ("=", None),
            ("+=", Some(Binary::Add)),
            ("-=", Some(Binary::Subtract)),
            ("*=", Some(Binary::Multiply)),
            ("/=", Some(Binary::Divide)),
        ];
        match signs.into_iter().find(|(sign, _)| self.take(sign)) {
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
        let mut tree = self.level(level + 1)?;
        for count in 0.. {
            let column = self.column();
            let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.take(sign)) else { break };
            if level == COMPARISONS && count > 0 {
                return mistake(column, "comparisons do not chain. Write 0 < x and x < 1.");
            }
            tree = operation(column, operator, tree, self.level(level + 1)?);
        }
        Ok(tree)
    }

    /// A sign binds less tightly than a power, so -x^2 is −(x²).
    fn signed(&mut self) -> Parsed<Tree> {
        let column = self.column();
        let number = |value: f64| Tree { column, form: Form::Number(value) };
        if let Some((_, factor)) = [("-", -1.0), ("+", 1.0)].into_iter().find(|(sign, _)| self.take(sign)) {
            return Ok(operation(column, Binary::Multiply, number(factor), self.nested(Self::signed)?));
        }
        let mut tree = self.atom()?;
        let suffixes =
            [("°", Binary::Multiply, 1_f64.to_radians()), ("²", Binary::Power, 2.0), ("³", Binary::Power, 3.0)];
        if self.take(".") {
            let Some(axis) = ["x", "y", "z"].iter().position(|axis| *self.peek() == Token::Name((*axis).into())) else {
                return self.unexpected("x, y or z");
            };
            tree = Tree { column: self.column(), form: Form::Component(Box::new(tree), axis) };
            self.next += 1;
        }
        if let Some((_, operator, value)) = suffixes.into_iter().find(|(sign, ..)| self.take(sign)) {
            tree = operation(column, operator, tree, number(value));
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
