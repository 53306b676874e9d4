//! Samples the plotted quantities as a run goes, in bounded memory.

use crate::csv;
use crate::world::World;
use crate::world::quantity::{Quantity, plotted};

/// What every run records, before the lines of its scene's plots.
const ALWAYS: [&str; 8] = [
    "steps",
    "time",
    "energy.kinetic",
    "energy.potential",
    "energy.total",
    "energy.dissipated",
    "energy.supplied",
    "energy.error",
];
/// At this many samples, every second one is dropped, and they come half as often.
const MOST: usize = 8192;
/// A graph shows this many of the latest samples.
const WINDOW: usize = 900;

pub struct Recorder {
    pub quantities: Vec<Quantity>,
    /// One row after another, each with a number for each quantity.
    samples: Vec<f64>,
    thinning: u64,
}

/// The steps between samples: about 60 a second on the clock. Going by steps keeps them apart from the frame rate.
pub fn stride(world: &World) -> u64 {
    ((world.scene().spec.view.speed / 60.0 / world.model().dt).round() as u64).clamp(1, 1 << 32)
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
        let thinning = (world.model().free.len() as u64 / 4096).clamp(1, 16).next_power_of_two();
        Self { quantities, samples: Vec::new(), thinning }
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
        if !step.is_multiple_of(stride(world) * self.thinning)
            || self.rows().next_back().is_some_and(|row| row[0] >= step as f64)
        {
            return;
        }
        if self.rows().len() == MOST {
            (1..MOST / 2).for_each(|row| self.samples.copy_within(2 * row * width..(2 * row + 1) * width, row * width));
            self.samples.truncate(MOST / 2 * width);
            self.thinning *= 2;
        }
        let books = world.ledger();
        self.samples.extend(self.quantities.iter().map(|quantity| quantity.measure(world, &books)));
    }

    pub fn forget_after(&mut self, step: u64) {
        self.samples.truncate(self.count_to(step) * self.quantities.len());
    }

    /// The rows that a graph shows at a step.
    pub fn window(&self, step: u64) -> &[f64] {
        let (end, width) = (self.count_to(step), self.quantities.len());
        &self.samples[end.saturating_sub(WINDOW) * width..end * width]
    }

    /// All the rows up to a step.
    pub fn to_csv(&self, step: u64) -> String {
        let header = csv::row(self.quantities.iter().map(|quantity| csv::heading(&quantity.path, quantity.unit())));
        let cell = |number: &f64| {
            if number.fract() == 0.0 && number.abs() < 1e15 {
                number.to_string()
            } else {
                serde_json::json!(number).to_string()
            }
        };
        let rows = self.rows().take(self.count_to(step)).map(|row| csv::row(row.iter().map(cell)));
        [header].into_iter().chain(rows).map(|line| line + "\n").collect()
    }
}
