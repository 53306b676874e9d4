//! `kinelab run`.

use super::Failure;
use super::input::Source;
use super::output::{Format, Printer};
use crate::error::{Error, figure};
use crate::param::parse_number;
use crate::{Bodies, World};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Write;

/// More steps than this would take days, so the step or the time is surely a slip.
const MOST_STEPS: f64 = 1e12;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    source: Source,
    /// How long to run, in simulated seconds
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = |text: &str| seconds(text, true))]
    time: f64,
    /// Also print a snapshot at the start, and after each multiple of this many seconds
    #[arg(long, value_name = "S", allow_hyphen_values = true, value_parser = |text: &str| seconds(text, false))]
    every: Option<f64>,
    /// Which points a snapshot lists
    #[arg(long, value_enum, default_value = "named")]
    bodies: Bodies,
    /// A line of JSON or a row of CSV for each snapshot
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
}

fn seconds(text: &str, zero_allowed: bool) -> Result<f64, String> {
    match parse_number(text).map_err(|error| error.message)? {
        seconds if seconds > 0.0 || (zero_allowed && seconds == 0.0) => Ok(seconds.abs()),
        _ => Err(format!("this must be {} seconds.", if zero_allowed { "at least 0" } else { "more than 0" })),
    }
}

impl Run {
    pub(super) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let mut world = World::new(&self.source.load()?)?;
        let dt = world.model().dt;
        let steps = self.time / dt;
        if steps > MOST_STEPS {
            let (steps, dt) = (figure(steps), figure(dt));
            let message = format!(
                "that is {steps} steps of {dt} s, and the limit is {MOST_STEPS:e}. Lower the time, or raise dt."
            );
            return Err(Error::new(message).in_file("--time").into());
        }
        let style = ProgressStyle::with_template("{wide_bar} {percent}%  {eta} left").expect("the template is valid");
        let progress = ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut printer = Printer::new(self.format, out);
        let mut print = |world: &World| progress.suspend(|| printer.print(&world.snapshot(self.bodies)));

        // How many multiples of `every` a time has reached. The sliver allows for rounding in a step that lands on one.
        let reached = |time: f64| self.every.map(|every| ((time + 1e-9 * dt) / every).floor());
        let mut printed = reached(0.0);
        if self.every.is_some() && self.time > 0.0 {
            print(&world)?;
        }
        while world.step_toward(self.time)? {
            if reached(world.time()) != printed {
                printed = reached(world.time());
                world.audit()?;
                print(&world)?;
            }
            if world.clock().steps.is_multiple_of(16) {
                progress.set_position(world.clock().steps);
            }
        }
        Ok(print(&world)?)
    }
}
