//! Reads values from the XML elements of a course file, with errors that name the line.

use crate::base::error::{Error, Result, quoted, suggestion};
use crate::base::limits;
use crate::base::math::{Quat, Vec3};
use crate::scene::text::LineIndex;
use crate::schema::parse_number;
use roxmltree::{Document, Node, ParsingOptions};

/// A parsed XML file.
pub struct File<'a> {
    document: Document<'a>,
    lines: LineIndex,
}

impl<'a> File<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        // Blank lines before an XML declaration are not allowed, and are common. The index still counts them.
        let body = text.trim_start();
        let skipped = text[..text.len() - body.len()].matches('\n').count();
        let lines = LineIndex::new(body, skipped);
        // A long entity that is referred to many times could expand to exhaust the memory.
        if let Some(offset) = body.find("<!ENTITY") {
            return Err(Error::on_line(
                lines.line(offset),
                "entities are not read. Write each value where it is used.",
            ));
        }
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(body, options).map_err(|error| {
            let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
            let line = match error {
                roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                    lines.line(body.trim_end().len())
                }
                _ => error.pos().row as usize + skipped,
            };
            Error::on_line(
                line,
                format!("this is not valid XML: {cause}. Check that each tag is closed, and each value is in quotes."),
            )
        })?;
        Ok(Self { document, lines })
    }

    pub fn root(&'a self) -> Element<'a> {
        Element { node: self.document.root_element(), lines: &self.lines }
    }
}

/// Removes XML comments, keeping their line breaks. XML forbids `--` inside a comment, but people draw rules with
/// dashes.
pub fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, (comment, after))) =
        rest.split_once("<!--").and_then(|(before, open)| Some((before, open.split_once("-->")?)))
    {
        kept.extend([before].into_iter().chain(comment.matches('\n')));
        rest = after;
    }
    kept + rest
}

/// An XML element. The names of its children and attributes are matched in any case.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    lines: &'a LineIndex,
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn is(self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    pub fn line(self) -> usize {
        self.lines.line(self.node.range().start)
    }

    pub fn error(self, message: impl AsRef<str>) -> Error {
        Error::on_line(self.line(), format!("<{}>: {}", self.name(), message.as_ref()))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(name))
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    /// A warning for each child that is neither `known` nor `repeatable`, or that repeats a `known` one.
    pub fn unknown_children(self, known: &[&str], repeatable: &[&str]) -> Vec<Error> {
        let mut seen = vec![false; known.len()];
        let warning = |child: Self| match known.iter().position(|name| child.is(name)) {
            _ if repeatable.iter().any(|name| child.is(name)) => None,
            Some(index) if std::mem::replace(&mut seen[index], true) => {
                Some(child.error("this is given twice, and the first is used."))
            }
            Some(_) => None,
            None => {
                let hint = suggestion(child.name(), known.iter().chain(repeatable).copied());
                Some(child.error(format!("this element is not known in <{}>, and is ignored. {hint}", self.name())))
            }
        };
        self.children().filter_map(warning).collect()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attributes().find(|found| found.name().eq_ignore_ascii_case(name)).map(|found| found.value().trim())
    }

    pub fn required_attribute(self, name: &str) -> Result<&'a str> {
        self.attribute(name)
            .ok_or_else(|| self.error(format!("the attribute {} is missing. Add {name}=\"…\".", quoted(name))))
    }

    /// The numbers in the given attributes of the named child, or `None` if there is no such child.
    pub fn numbers<const N: usize>(self, child: &str, attributes: [&str; N]) -> Result<Option<[f64; N]>> {
        let Some(child) = self.child(child) else { return Ok(None) };
        let mut numbers = [0.0; N];
        for (number, name) in numbers.iter_mut().zip(attributes) {
            let fail = |message: &str| child.error(format!("in the attribute {name}, {message}"));
            *number = parse_number(child.required_attribute(name)?).map_err(|error| fail(&error.message))?;
            if number.abs() > limits::MAGNITUDE {
                return Err(fail(&format!("the number is past the limit of {:e}.", limits::MAGNITUDE)));
            }
        }
        Ok(Some(numbers))
    }

    pub fn scalar(self, child: &str) -> Result<Option<f64>> {
        Ok(self.numbers(child, ["v"])?.map(|[value]| value))
    }

    pub fn integer(self, child: &str) -> Result<Option<i64>> {
        match self.numbers(child, ["i"])? {
            Some([value]) if value.fract() != 0.0 => {
                Err(self.error(format!("<{child}> must be a whole number, but is {value}.")))
            }
            value => Ok(value.map(|[value]| value as i64)),
        }
    }

    pub fn vector(self, child: &str) -> Result<Option<Vec3>> {
        Ok(self.numbers(child, ["x", "y", "z"])?.map(Vec3::from))
    }

    /// The colour in the named child, clamped to 0–1. Course files go past 1 for bright lights, which a screen cannot
    /// show.
    pub fn color(self, child: &str) -> Result<Option<[f64; 3]>> {
        Ok(self.numbers(child, ["r", "g", "b"])?.map(|color| color.map(|channel| channel.clamp(0.0, 1.0))))
    }

    /// The `<orientation>` child, which gives an angle `a` in radians about the axis `x`, `y`, `z`.
    pub fn orientation(self) -> Result<Option<Quat>> {
        let rotation = |[angle, x, y, z]: [f64; 4]| Vec3::new(x, y, z).direction().unwrap_or(Vec3::ZERO) * angle;
        Ok(self
            .numbers("orientation", ["a", "x", "y", "z"])?
            .map(|numbers| Quat::IDENTITY.rotated_by(rotation(numbers))))
    }

    /// Reads the named child with `read`, and makes it an error if the child is missing.
    pub fn required<T>(self, child: &str, read: impl Fn(Self, &str) -> Result<Option<T>>) -> Result<T> {
        read(self, child)?.ok_or_else(|| self.error(format!("<{child}> is missing. Add it inside this element.")))
    }
}
