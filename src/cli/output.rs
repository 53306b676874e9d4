//! Prints snapshots.

use crate::Snapshot;
use crate::csv::{self, unit_of};
use serde_json::Value;
use std::io::{self, Write};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
    Csv,
}

pub struct Printer<W> {
    format: Format,
    out: W,
    started: bool,
}

impl<W: Write> Printer<W> {
    pub fn new(format: Format, out: W) -> Self {
        Self { format, out, started: false }
    }

    pub fn print(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        match self.format {
            Format::Json => {
                serde_json::to_writer(&mut self.out, snapshot)?;
                writeln!(self.out)?;
            }
            Format::Csv => {
                let mut cells = Vec::new();
                flatten("", &serde_json::to_value(snapshot)?, &mut cells);
                if !self.started {
                    writeln!(
                        self.out,
                        "{}",
                        csv::row(cells.iter().map(|(path, _)| csv::heading(path, unit_of(path))))
                    )?;
                }
                writeln!(self.out, "{}", csv::row(cells.into_iter().map(|(_, cell)| cell)))?;
            }
        }
        self.started = true;
        self.out.flush()
    }
}

/// Lists each single value in a snapshot, with its path.
fn flatten(path: &str, value: &Value, cells: &mut Vec<(String, String)>) {
    let mut inner = |name: &str, value| flatten(format!("{path}.{name}").trim_start_matches('.'), value, cells);
    match value {
        Value::Object(members) => {
            members.iter().filter(|(key, _)| *key != "id").for_each(|(key, value)| inner(key, value))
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
