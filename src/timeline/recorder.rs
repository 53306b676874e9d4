//! Samples the plotted quantities as a run goes, in bounded memory.

use super::Lab;
use super::compared_run::Role;
use crate::base::csv;
use crate::sim::World;
use crate::sim::quantity::{Quantity, plotted};

/// What every run records, before the lines of its scene's plots.
const ALWAYS: [&str; 9] = [
    "steps",
    "time",
    "energy.kinetic",
    "energy.potential",
    "energy.total",
    "energy.dissipated",
    "energy.supplied",
    "energy.error",
    "dt",
];
/// At this many samples, every second one is dropped, and they come half as often.
const MOST: usize = 8192;
/// A graph shows at most this many samples, and unless it is of the whole run, this many seconds on the clock.
const SHOWN: usize = 1200;
const RECENT: f64 = 15.0;

pub struct Recorder {
    pub quantities: Vec<Quantity>,
    /// One row after another, each with a number for each quantity.
    samples: Vec<f64>,
    thinning: u64,
}

/// Whether a world is at one of the instants that are sampled, where those are to be this many seconds on the clock
/// apart. Going by steps keeps them apart from the frame rate.
pub fn is_sampled(world: &World, seconds: f64) -> bool {
    let (clock, interval) = (world.clock(), seconds * world.scene().spec.view.speed);
    // A GPU's answers come about once a frame, at no particular steps.
    if world.twin().is_some() {
        return true;
    }
    if world.model().has_variable_step() {
        // Where steps are short much is happening, so some are sampled however little time they take.
        let count = |time: f64| (time / interval + 1e-6).floor();
        let busy = (480.0 * seconds) as u64;
        return clock.has_stopped
            || count(clock.time) != count(clock.time - clock.dt)
            || clock.steps.is_multiple_of(busy.max(1));
    }
    clock.has_stopped || clock.steps.is_multiple_of(((interval / world.model().dt).round() as u64).clamp(1, 1 << 32))
}

impl Recorder {
    pub fn new(world: &World) -> Self {
        let mut quantities: Vec<Quantity> =
            ALWAYS.iter().filter_map(|path| Quantity::parse(path, world.model()).ok()).collect();
        for line in plotted(&world.scene().spec, world.model()).into_iter().flatten().flatten() {
            if !quantities.iter().any(|known| known.path == line.path) {
                quantities.push(line);
            }
        }
        // A sample costs as much as several steps of plain points.
        let thinning =
            ((world.model().effort - world.model().waters.effort) as u64 / 4096).clamp(1, 16).next_power_of_two();
        // Beside a large scene the samples are small, and with their room set aside its memory never grows.
        let samples = Vec::with_capacity(if thinning == 16 { MOST * quantities.len() } else { 0 });
        Self { quantities, samples, thinning }
    }

    /// Starts afresh if the scene now plots other quantities.
    pub fn follow(&mut self, world: &World) {
        let fresh = Self::new(world);
        if !fresh.quantities.iter().map(|q| &q.path).eq(self.quantities.iter().map(|q| &q.path)) {
            *self = fresh;
            self.observe(world);
        }
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.samples.chunks_exact(self.quantities.len())
    }

    /// How many samples there are up to a step.
    fn count_to(&self, step: u64) -> usize {
        self.rows().len() - self.rows().rev().take_while(|row| row[0] > step as f64).count()
    }

    pub fn observe(&mut self, world: &World) {
        let (step, width) = (world.clock().steps, self.quantities.len());
        if !is_sampled(world, self.thinning as f64 / 60.0)
            || self.rows().next_back().is_some_and(|row| row[0] >= step as f64)
        {
            return;
        }
        if self.rows().len() == MOST {
            (1..MOST / 2).for_each(|row| self.samples.copy_within(2 * row * width..(2 * row + 1) * width, row * width));
            self.samples.truncate(MOST / 2 * width);
            self.thinning *= 2;
        }
        self.samples.extend(self.quantities.iter().map(|quantity| world.measure(quantity)));
    }

    pub fn forget_after(&mut self, step: u64) {
        self.samples.truncate(self.count_to(step) * self.quantities.len());
    }

    /// A row for the present, unless that is sampled. A large scene's samples are far apart, and its graphs would end early.
    fn unsampled_present(&self, world: &World) -> Option<Vec<f64>> {
        let step = world.clock().steps;
        let last = self.rows().take(self.count_to(step)).next_back();
        // A GPU's run is known only at its answers, which are all sampled.
        let is_missing = world.twin().is_none() && last.is_none_or(|row| row[0] < step as f64);
        is_missing.then(|| self.quantities.iter().map(|quantity| world.measure(quantity)).collect())
    }

    /// The rows that a graph shows of a world's run, one after another. `now` is the time at its right edge.
    pub fn window(&self, world: &World, now: f64, whole_run: bool) -> Vec<f64> {
        let since = if whole_run { 0.0 } else { now - RECENT * world.scene().spec.view.speed };
        let (end, width) = (self.count_to(world.clock().steps), self.quantities.len());
        let start = end - self.rows().take(end).rev().take_while(|row| row[1] >= since).count();
        // Keeping the same rows from one frame to the next stops a line from shimmering.
        let every = (end - start).div_ceil(SHOWN).next_power_of_two();
        let rows = (start..end).filter(|row| row.is_multiple_of(every) || row + 1 == end);
        let present = self.unsampled_present(world).filter(|_| world.time() >= since);
        rows.flat_map(|row| &self.samples[row * width..][..width]).chain(present.iter().flatten()).copied().collect()
    }
}

/// All that a lab has recorded up to its present, as CSV.
///
/// The runs of a comparison have steps of their own, so their rows come one run after another, each with its run's name in a
/// first column. The true motion's rows leave out what the plots do: all that is not a property of the motion alone.
pub fn to_csv(lab: &Lab) -> String {
    let is_comparison = !lab.rivals.is_empty();
    let heading = |quantity: &Quantity| csv::heading(&quantity.path, quantity.unit(lab.world().model()));
    let headings = lab.track.recorder.quantities.iter().map(heading);
    let mut text = csv::row(is_comparison.then(|| "run".to_owned()).into_iter().chain(headings)) + "\n";
    let names = lab.run_names();
    for (index, (track, role)) in lab.tracks().zip(lab.roles()).enumerate() {
        let label = &names[index];
        let namesakes = names[..index].iter().filter(|&earlier| earlier == label).count();
        let name = csv::text(&if namesakes == 0 { label.clone() } else { format!("{label} ({})", namesakes + 1) });
        let recorder = &track.recorder;
        let present = recorder.unsampled_present(&track.world);
        for row in recorder.rows().take(recorder.count_to(track.world.clock().steps)).chain(present.as_deref()) {
            let cells = row.iter().zip(&recorder.quantities).map(|(&number, quantity)| {
                if role == Role::Compared || quantity.is_of_motion() { cell(number) } else { String::new() }
            });
            text += &csv::row(is_comparison.then(|| name.clone()).into_iter().chain(cells));
            text.push('\n');
        }
    }
    text
}

fn cell(number: f64) -> String {
    if !number.is_finite() {
        String::new()
    } else if number.fract() == 0.0 && number.abs() < 1e15 {
        number.to_string()
    } else {
        serde_json::json!(number).to_string()
    }
}
