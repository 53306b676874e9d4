//! Splits a formula into numbers, names and signs.

use super::spelling::{is_same_name, letter, plain, superscript};
use super::syntax::{Parsed, mistake};
use crate::base::error::quoted;
use crate::base::limits;

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Name(String),
    Sign(&'static str),
    /// A power in superscripts, such as `⁻¹¹`.
    Exponent(f64),
    /// The rest of a line after `//`. A comment after `#` leaves no token.
    Comment(String),
    End,
}

/// Each way to write a sign, with the one that the parser goes by. Longer ones come first.
#[rustfmt::skip]
const SIGNS: &[(&str, &str)] = &[
    ("**", "^"), ("+=", "+="), ("-=", "-="), ("*=", "*="), ("/=", "/="), ("<=", "<="), (">=", ">="), ("==", "=="),
    ("!=", "!="), ("&&", "and"), ("||", "or"), ("!", "not"), ("≤", "<="), ("≥", ">="), ("≠", "!="), ("+", "+"),
    ("-", "-"), ("*", "*"), ("/", "/"), ("^", "^"), ("<", "<"), (">", ">"), ("=", "="), ("(", "("), (")", ")"),
    (",", ","), (":", ":"), (";", ";"), (".", "."), ("°", "°"), ("√", "√"),
];
const KEYWORDS: [&str; 4] = ["and", "or", "not", "then"];
const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

fn is_in_name(c: char) -> bool {
    // Latin with its accents, Greek, Cyrillic, subscripts, and the scripts of East Asia.
    c.is_ascii_alphanumeric() || matches!(letter(c), '_' | 'À'..='ԯ' | '₀'..='₉' | '぀'..='힣')
}

/// Whether a formula would read this as one name, with no dots.
pub fn is_name(text: &str) -> bool {
    !text.contains('.') && is_path(text)
}

/// Whether a formula would read this as one name, which may have dots in it.
pub fn is_path(text: &str) -> bool {
    matches!(tokens(text).as_deref(), Ok([(_, Token::Name(name)), _]) if name == text)
}

/// The names in a formula, read once so that many can be looked for.
pub struct Mentions(Vec<String>);

impl Mentions {
    /// Text that is no formula mentions nothing.
    pub fn of(text: &str) -> Self {
        let mut names: Vec<String> = Vec::new();
        for (_, token) in tokens(text).unwrap_or_default() {
            if let Token::Name(name) = token
                && !names.contains(&name)
            {
                names.push(name);
            }
        }
        Self(names)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|own| is_same_name(name, own))
    }
}

/// A token, for an editor that changes some names or clauses of a formula and leaves the rest as it was typed.
pub struct Piece {
    /// The characters that come before the token.
    pub column: usize,
    /// A name in its usual letters, or a sign in its usual spelling. It is empty for a number.
    pub text: String,
    pub is_name: bool,
}

/// The tokens of a formula, without its comments. Text that is no formula has none.
pub fn outline(text: &str) -> Vec<Piece> {
    let piece = |(column, token): (usize, Token)| match token {
        Token::Name(name) => Some(Piece { column, text: name.chars().map(letter).collect(), is_name: true }),
        Token::Sign(sign) => Some(Piece { column, text: sign.into(), is_name: false }),
        Token::Number(_) | Token::Exponent(_) => Some(Piece { column, text: String::new(), is_name: false }),
        Token::Comment(_) | Token::End => None,
    };
    tokens(text).unwrap_or_default().into_iter().filter_map(piece).collect()
}

/// Each token with its column, which counts characters from 0. The last is [`Token::End`].
pub(super) fn tokens(written: &str) -> Parsed<Vec<(usize, Token)>> {
    if written.chars().nth(limits::TEXT_LENGTH).is_some() {
        let limit = limits::TEXT_LENGTH;
        return mistake(limit, format!("a formula may have {limit} characters. Name a part of this one."));
    }
    let text: String = written.chars().map(plain).collect();
    let (mut tokens, mut rest, mut column) = (Vec::new(), text.as_str(), 0);
    while let Some(first) = rest.chars().next() {
        let until = |ends: &dyn Fn(char) -> bool| &rest[..rest.find(ends).unwrap_or(rest.len())];
        let (read, token) = if first.is_whitespace() {
            (until(&|c| !c.is_whitespace()), None)
        } else if first == '#' || rest.starts_with("//") {
            let comment = until(&|c| LINE_ENDS.contains(&c));
            (comment, comment.strip_prefix("//").map(|words| Token::Comment(words.into())))
        } else if starts_with_digit(rest.strip_prefix('.').unwrap_or(rest)) {
            let digits = leading_number(rest);
            (digits, Some(Token::Number(number(digits, column)?)))
        } else if is_in_name(first) {
            let name = until(&|c| !is_in_name(c) && c != '.');
            let keyword = KEYWORDS.into_iter().find(|word| *word == name);
            (name, Some(keyword.map_or_else(|| Token::Name(name.into()), Token::Sign)))
        } else if let Some((spelling, sign)) = SIGNS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            (*spelling, Some(Token::Sign(sign)))
        } else if superscript(first).is_some() {
            let raised = until(&|c| superscript(c).is_none());
            let digits: String = raised.chars().filter_map(superscript).collect();
            (raised, Some(Token::Exponent(number(&digits, column)?)))
        } else {
            return mistake(column, format!("{} has no meaning in a formula.", quoted(&first.to_string())));
        };
        tokens.extend(token.map(|token| (column, token)));
        column += read.chars().count();
        rest = &rest[read.len()..];
    }
    tokens.push((column, Token::End));
    Ok(tokens)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The digits and points at the start of a text, with their power of ten if they have one.
fn leading_number(text: &str) -> &str {
    let mut rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if let Some(power) = rest.strip_prefix(['e', 'E'])
        && let digits = power.strip_prefix(['+', '-']).unwrap_or(power)
        && starts_with_digit(digits)
    {
        rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    &text[..text.len() - rest.len()]
}

fn number(digits: &str, column: usize) -> Parsed<f64> {
    match digits.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => mistake(column, format!("{} is not a number that can be held.", quoted(digits))),
    }
}
