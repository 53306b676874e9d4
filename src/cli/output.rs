//! Prints snapshots.

use super::Failure;
use crate::base::csv;
use crate::base::csv::unit_of;
use crate::{Error, Snapshot, World};
use serde_json::Value;
use std::io::{self, Write};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
    Csv,
}

/// Writes snapshots as lines of JSON or rows of CSV.
pub struct Printer<W> {
    format: Format,
    out: W,
    /// The path and the unit of each measurement.
    units: Vec<(String, String)>,
    /// The path of each column, once the header is written.
    columns: Option<Vec<String>>,
}

impl<W: Write> Printer<W> {
    pub fn new(format: Format, out: W, world: &World) -> Self {
        let measurements = world.model().vocabulary.measurements.iter();
        let units = measurements.map(|label| (format!("measurements.{}", label.id), label.unit.clone())).collect();
        Self { format, out, units, columns: None }
    }

    pub(super) fn print(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        match self.format {
            Format::Json => {
                serde_json::to_writer(&mut self.out, snapshot).map_err(io::Error::from)?;
                writeln!(self.out)?;
            }
            Format::Csv => self.print_row(snapshot)?,
        }
        Ok(self.out.flush()?)
    }

    fn print_row(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        let mut cells = Vec::new();
        flatten("", &serde_json::json!(snapshot), &mut cells);
        let (paths, cells): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        if self.columns.is_none() {
            let measured = |path: &str| self.units.iter().find(|(measurement, _)| measurement == path);
            let unit = |path: &str| measured(path).map_or(unit_of(path), |(_, unit)| unit);
            writeln!(self.out, "{}", csv::row(paths.iter().map(|path| csv::heading(path, unit(path)))))?;
        } else if self.columns.as_ref() != Some(&paths) {
            let message =
                "points have been added or removed since the header was written. Use JSON, or leave out --bodies all.";
            return Err(Error::new(message).in_file("--format csv").into());
        }
        self.columns = Some(paths);
        Ok(writeln!(self.out, "{}", csv::row(cells.into_iter()))?)
    }
}

/// Adds each scalar in a snapshot to `cells`, as its path and its text in CSV.
fn flatten(path: &str, value: &Value, cells: &mut Vec<(String, String)>) {
    let mut inner = |name: &str, value| flatten(format!("{path}.{name}").trim_start_matches('.'), value, cells);
    match value {
        Value::Object(members) => {
            // A body's id is in its path already.
            let printed = members.iter().filter(|(key, _)| *key != "id" || !path.starts_with("bodies."));
            printed.for_each(|(key, value)| inner(key, value))
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                inner(item["id"].as_str().unwrap_or_else(|| ["x", "y", "z", "w"][index]), item);
            }
        }
        Value::String(text) => cells.push((path.into(), csv::text(text))),
        Value::Null => cells.push((path.into(), String::new())),
        number => cells.push((path.into(), number.to_string())),
    }
}
