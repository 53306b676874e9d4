//! The commas, spaces and comments around the entries of a JSON list or record.

use crate::scene::json;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::Value;
use std::borrow::Cow;
use std::ops::Range;

/// An item of a list or a member of a record, with the spaces and comments that belong to it.
pub struct Entry<'a> {
    /// The spaces and comments before the entry. They either begin with a line break or contain none.
    leading: Cow<'a, str>,
    /// The entry's own text: a value, or a key and its value.
    body: Cow<'a, str>,
    /// The spaces and comments between the entry and its comma.
    before_comma: &'a str,
    /// The rest of the line after the entry, if it is the last entry on that line.
    trailing: &'a str,
    is_removed: bool,
}

/// A JSON list or record, split into its entries and the text around them.
pub struct Container<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The container's original text, with its brackets.
    written: &'a str,
    /// The spaces that begin the line of the opening bracket.
    indent: &'a str,
    /// The number of bytes before the opening bracket on its line.
    column: usize,
    /// The rest of the opening bracket's line, if no entry is on it.
    opening: &'a str,
    /// The spaces and comments before the closing bracket.
    closing: Cow<'a, str>,
    has_trailing_comma: bool,
}

/// The tokens of some JSON text, comments included, each with its range of bytes.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    std::iter::from_fn(move || {
        let token = scanner.scan().ok()??;
        Some((scanner.token_start()..scanner.token_end(), token))
    })
}

pub fn comments(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |token: &Token| matches!(token, Token::CommentLine(_) | Token::CommentBlock(_));
    tokens(text).filter(move |(_, token)| is_comment(token)).map(|(range, _)| &text[range])
}

/// Splits spaces and comments at their first line break outside a comment. With no such break, the first part is empty.
fn split_at_line_end(gap: &str) -> (&str, &str) {
    let is_in_comment = |offset: &usize| tokens(gap).any(|(range, _)| range.contains(offset));
    gap.split_at(gap.match_indices('\n').map(|(offset, _)| offset).find(|offset| !is_in_comment(offset)).unwrap_or(0))
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

/// The spaces that begin the line which holds an offset.
pub fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..offset];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A text builder that starts a new line when needed, so that nothing added ends up inside a `//` comment.
struct Output<'a> {
    text: String,
    indent: &'a str,
    is_in_comment: bool,
}

impl Output<'_> {
    /// Appends JSON tokens.
    fn code(&mut self, code: &str) {
        if std::mem::take(&mut self.is_in_comment) {
            self.text.extend(["\n", self.indent]);
        }
        self.text.push_str(code);
    }

    /// Appends spaces and comments.
    fn gap(&mut self, gap: &str) {
        self.is_in_comment &= !gap.starts_with('\n');
        if self.is_in_comment && gap.trim().is_empty() {
            return;
        }
        self.code(gap);
        self.is_in_comment =
            matches!(tokens(gap).last(), Some((range, Token::CommentLine(_))) if range.end == gap.len());
    }
}

/// The text of a value that replaces the text `old`. Any comments inside `old` are kept, before the new value.
pub fn replaced(old: &str, new: &Value, indent: &str) -> String {
    let mut output = Output { text: String::new(), indent, is_in_comment: false };
    for comment in comments(old) {
        output.gap(comment);
        output.gap(" ");
    }
    output.code(&json::indented(new, indent));
    output.text
}

impl Entry<'_> {
    pub fn replace(&mut self, body: String) {
        self.body = body.into();
    }

    pub fn remove(&mut self) {
        self.is_removed = true;
    }

    /// The entry's indentation, if it is the first on its line.
    fn indent(&self) -> Option<&str> {
        self.leading.starts_with('\n').then(|| indent_at(&self.leading, self.leading.len()))
    }

    /// Writes the comments of a removed entry, each on a line of its own if the entry had one.
    fn write_comments(&self, output: &mut Output) {
        output.gap(self.leading.trim_end());
        let separator = self.indent().map_or(" ".into(), |indent| format!("\n{indent}"));
        for comment in [&*self.body, self.before_comma, self.trailing].into_iter().flat_map(comments) {
            output.gap(&separator);
            output.gap(comment);
        }
    }
}

impl<'a> Container<'a> {
    /// Reads the container at the byte range `whole` of a text, given the byte range of each entry.
    pub fn read(text: &'a str, whole: Range<usize>, bodies: impl Iterator<Item = Range<usize>>) -> Self {
        let mut bodies = bodies.peekable();
        let inner_end = whole.end - 1;
        let first_start = bodies.peek().map_or(inner_end, |body| body.start);
        let (opening, mut leading) = split_at_line_end(&text[whole.start + 1..first_start]);
        let mut entries = Vec::new();
        let mut has_trailing_comma = false;
        while let Some(body) = bodies.next() {
            let gap = &text[body.end..bodies.peek().map_or(inner_end, |next| next.start)];
            let comma = tokens(gap).find(|(_, token)| *token == Token::Comma).map(|(range, _)| range);
            has_trailing_comma = comma.is_some();
            let comma = comma.unwrap_or_default();
            let (trailing, next_leading) = split_at_line_end(&gap[comma.end..]);
            entries.push(Entry {
                leading: leading.into(),
                body: text[body].into(),
                before_comma: &gap[..comma.start],
                trailing,
                is_removed: false,
            });
            leading = next_leading;
        }
        Self {
            entries,
            indent: indent_at(text, whole.start),
            column: whole.start - line_start(text, whole.start),
            written: &text[whole],
            opening,
            closing: leading.into(),
            has_trailing_comma,
        }
    }

    fn is_record(&self) -> bool {
        self.written.starts_with('{')
    }

    /// Makes an entry with the same layout as the container's last. `key` is empty in a list.
    pub fn new_entry(&self, key: &str, value: &Value) -> Entry<'a> {
        let own_line = match self.entries.last() {
            Some(last) => last.indent().map(str::to_owned),
            None => self.closing.starts_with('\n').then(|| format!("{}  ", self.indent)),
        };
        let body = key.to_owned() + &json::indented(value, own_line.as_deref().unwrap_or(self.indent));
        let leading = own_line.map_or(" ".into(), |indent| format!("\n{indent}").into());
        Entry { leading, body: body.into(), before_comma: "", trailing: "", is_removed: false }
    }

    /// Inserts each new entry before the existing entry that has its index. The indices must be in ascending order.
    pub fn insert(&mut self, added: Vec<(usize, Entry<'a>)>) {
        let mut present = std::mem::take(&mut self.entries).into_iter();
        let mut passed = 0;
        for (index, entry) in added {
            self.entries.extend(present.by_ref().take(index - passed).chain([entry]));
            passed = index;
        }
        self.entries.extend(present);
        // A list that was written as `[]` stays close to its opening bracket.
        if let Some(first) = self.entries.first_mut().filter(|_| self.written == "[]") {
            first.leading = "".into();
        }
    }

    /// Puts each entry on a line of its own, if the container was on one line that has become too long.
    pub fn wrap_if_long(&mut self) {
        let length: usize = self.entries.iter().map(|entry| entry.body.len() + ", ".len()).sum();
        if self.column + length <= json::WIDTH || self.written.contains('\n') {
            return;
        }
        let indent = format!("\n{}  ", self.indent);
        for entry in &mut self.entries {
            entry.leading = format!("{indent}{}", entry.leading.trim_start()).into();
            entry.body = entry.body.replace('\n', "\n  ").into();
        }
        self.closing = format!("{}\n{}", self.closing.trim_end(), self.indent).into();
    }

    pub fn write(self) -> String {
        let (open, close) = if self.is_record() { ("{", "}") } else { ("[", "]") };
        let mut output = Output { text: open.into(), indent: self.indent, is_in_comment: false };
        output.gap(self.opening);
        let last = self.entries.iter().rposition(|entry| !entry.is_removed);
        // The indentation of removed entries, which the next entry on their line inherits.
        let mut vacated: Option<&str> = None;
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.is_removed {
                entry.write_comments(&mut output);
                let space = &entry.leading[entry.leading.trim_end().len()..];
                vacated = Some(space).filter(|space| space.contains('\n')).or(vacated).or(Some(space));
                continue;
            }
            let leading = vacated.take().filter(|_| entry.leading == " ").unwrap_or(&entry.leading);
            output.gap(leading);
            output.code(&entry.body);
            output.gap(entry.before_comma);
            if Some(index) != last || self.has_trailing_comma {
                output.code(",");
            }
            output.gap(entry.trailing);
        }
        output.gap(if self.written == "{}" { " " } else { &self.closing });
        output.code(close);
        let is_blank = output.text[1..output.text.len() - 1].trim().is_empty();
        if is_blank { [open, close].concat() } else { output.text }
    }
}
