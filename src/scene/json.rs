//! Parsing JSON as people write it, with comments and trailing commas, and printing it so that it is easy to read.

use super::text::LineIndex;
use crate::base::error::{Error, Result, quoted};
use crate::base::limits;
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::{Map, Value};

/// Parses JSON into a syntax tree that records where each value is in the text. It is `None` if the text has no value.
pub(super) fn tree(text: &str) -> Result<Option<Node<'_>>, ParseError> {
    // A missing comma is an error, since `[1 -2]` could as well be a mistake for `[-1]`.
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_hexadecimal_numbers: false,
        allow_non_finite_numbers: false,
        ..ParseOptions::default()
    };
    parse_to_ast(text, &CollectOptions::default(), &options).map(|parsed| parsed.value)
}

pub fn parse(text: &str) -> Result<Value> {
    match tree(text) {
        Ok(Some(node)) => convert(&node, text, 0),
        Ok(None) => Err(Error::new("the file is empty, apart from comments. The smallest scene is {\"version\": 1}.")),
        Err(error) => Err(explain(&error, text)),
    }
}

/// Parses a value from a command line or a link, where a string may be written without quotation marks.
pub fn parse_loosely(text: &str) -> Result<Value> {
    match parse(text) {
        Err(_) if !text.trim_start().starts_with(['[', '{', '"']) => Ok(text.into()),
        parsed => parsed.map_err(|error| Error { line: None, ..error }),
    }
}

/// Turns the parser's error into a message with a hint at the likely cause.
fn explain(error: &ParseError, text: &str) -> Error {
    let rest = text.get(error.range().start..).unwrap_or_default();
    let before = text.get(..error.range().start).unwrap_or_default();
    let digit = |c: char| c.is_ascii_digit();
    let after_decimal_comma =
        rest.starts_with(digit) && before.strip_suffix(',').is_some_and(|text| text.ends_with(digit));
    let after_number = |rest: &str| rest.starts_with([',', '}', '\n']) || rest.starts_with(|c: char| c.is_whitespace());
    let comma_before_it =
        before.trim_end().trim_end_matches(digit).strip_suffix(',').is_some_and(|text| text.ends_with(digit));
    let hint = match error.kind() {
        _ if rest.starts_with(['“', '”', '‘', '’', '„']) => {
            "Those are a word processor's curly quotes. Use straight ones."
        }
        _ if after_decimal_comma || (comma_before_it && after_number(rest)) => {
            "If that comma is a decimal sign, write a point."
        }
        _ if rest.starts_with("```") => "Remove the Markdown fence around the scene.",
        _ if rest.starts_with("NaN") || rest.trim_start_matches('-').starts_with("Infinity") => {
            "A number must be finite."
        }
        ParseErrorKind::ExpectedComma => "Put a comma between the two items.",
        ParseErrorKind::UnexpectedWord => {
            "Text goes in double quotes, and the only bare words are true, false and null."
        }
        ParseErrorKind::UnterminatedArray | ParseErrorKind::UnterminatedObject => {
            "A closing bracket is missing, or the file was cut short."
        }
        _ => "Check the brackets, quotes and commas near there.",
    };
    let cause = error.kind().to_string().to_ascii_lowercase();
    let column = error.column_display();
    Error::on_line(error.line_display(), format!("this is not valid JSON at column {column}: {cause}. {hint}"))
}

fn convert(node: &Node, text: &str, depth: usize) -> Result<Value> {
    let fail = |start: usize, message: String| Error::on_line(LineIndex::new(text, 0).line(start), message);
    if depth > limits::NESTING {
        return Err(fail(
            node.start(),
            format!("this is nested more than {} deep, which is the limit.", limits::NESTING),
        ));
    }
    Ok(match node {
        Node::NullKeyword(_) => Value::Null,
        Node::BooleanLit(flag) => flag.value.into(),
        Node::StringLit(string) => string.value.as_ref().into(),
        Node::NumberLit(number) => match (number.value.parse::<i64>(), number.value.parse::<f64>()) {
            (Ok(whole), _) => whole.into(),
            (_, Ok(real)) if real.is_finite() => real.into(),
            _ => return Err(fail(node.start(), format!("the number {} is too large.", quoted(number.value)))),
        },
        Node::Array(array) => {
            array.elements.iter().map(|item| convert(item, text, depth + 1)).collect::<Result<_>>()?
        }
        Node::Object(object) => {
            let mut members = Map::new();
            for member in &object.properties {
                let key = member.name.as_str();
                let value = convert(&member.value, text, depth + 1).map_err(|error| error.within(key))?;
                if members.insert(key.into(), value).is_some() {
                    return Err(fail(member.start(), format!("{} is given twice. Remove one.", quoted(key))));
                }
            }
            members.into()
        }
    })
}

/// The line of the value at a path of keys and indices. If the text has no such value, it is the line of the nearest
/// ancestor that it has.
pub fn line_of(text: &str, path: &str) -> Option<usize> {
    let root = tree(text).ok()??;
    let (mut node, mut start) = (&root, root.start());
    for name in path.split('.') {
        let inner = match node {
            Node::Array(array) => {
                name.parse().ok().and_then(|i: usize| array.elements.get(i)).map(|item| (item, item.start()))
            }
            Node::Object(object) => object.get(name).map(|member| (&member.value, member.start())),
            _ => None,
        };
        let Some(inner) = inner else { break };
        (node, start) = inner;
    }
    Some(LineIndex::new(text, 0).line(start))
}

/// The most bytes in a printed line. A list or a record that is longer is split over several lines.
pub(super) const WIDTH: usize = 110;

/// Prints JSON with each value on one line if it fits, so that a vector or a body reads as one thing.
pub fn pretty(value: &Value) -> String {
    let mut text = String::new();
    write(&mut text, value, Some(0));
    text + "\n"
}

/// Prints a value for insertion into a file, on a line that begins with `indent`.
pub(super) fn indented(value: &Value, indent: &str) -> String {
    let mut text = String::new();
    write(&mut text, &with_whole_numbers(value), Some(1));
    text.replace("\n  ", &format!("\n{indent}"))
}

/// A copy of a value in which whole numbers are integers, so that 7.0 prints as 7.
fn with_whole_numbers(value: &Value) -> Value {
    match (value, value.as_f64()) {
        (Value::Array(items), _) => items.iter().map(with_whole_numbers).collect(),
        (Value::Object(members), _) => {
            members.iter().map(|(key, member)| (key.clone(), with_whole_numbers(member))).collect()
        }
        (_, Some(number)) if number.abs() < 1e15 && (number as i64 as f64).to_bits() == number.to_bits() => {
            (number as i64).into()
        }
        _ => value.clone(),
    }
}

/// Appends a value to `out`, at a depth of `indent` levels. With `None`, it writes the whole value on one line.
fn write(out: &mut String, value: &Value, indent: Option<usize>) {
    let (open, close, items): (_, _, Vec<(Option<&String>, &Value)>) = match value {
        Value::Array(items) if !items.is_empty() => ("[", "]", items.iter().map(|item| (None, item)).collect()),
        Value::Object(members) if !members.is_empty() => {
            ("{ ", " }", members.iter().map(|(k, v)| (Some(k), v)).collect())
        }
        _ => return out.push_str(&value.to_string()),
    };
    if let Some(1..) = indent {
        let start = out.len();
        write(out, value, None);
        if out.len() - out[..start].rfind('\n').unwrap_or(0) <= WIDTH {
            return;
        }
        out.truncate(start);
    }
    let line = |depth: usize| format!("\n{}", "  ".repeat(depth));
    out.push_str(&indent.map_or(open.into(), |depth| open.trim().to_owned() + &line(depth + 1)));
    for (index, (key, item)) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(&indent.map_or(", ".into(), |depth| ",".to_owned() + &line(depth + 1)));
        }
        if let Some(key) = key {
            out.push_str(&format!("{}: ", Value::from(key.as_str())));
        }
        write(out, item, indent.map(|depth| depth + 1));
    }
    out.push_str(&indent.map_or(close.into(), |depth| line(depth) + close.trim()));
}
