//! Measures the time of each stage of a step on the device, with timestamp queries.

use super::device::{Gpu, OwnedBuffer};
use super::settings::SETTINGS;
use std::sync::atomic::{AtomicBool, Ordering};
use wgpu::*;

/// The size of a buffer that holds the two timestamps of every timed pass, in bytes.
pub const TIMESTAMP_BYTES: usize = SETTINGS.max_timed_passes * size_of::<[u64; 2]>();

/// The timing of a run's compute passes. It stays off until the timings are first asked for.
#[derive(Default)]
pub struct Profiler {
    is_requested: AtomicBool,
    /// The timestamp queries, while the profiler is running.
    queries: Option<QuerySet>,
    /// The label of each pass that has been timed since the last report.
    labels: Vec<&'static str>,
    /// Whether a pass has gone untimed since the last report, so that the timings would be incomplete.
    has_missed_a_pass: bool,
    /// The latest measured time of each label, in ms per step.
    timings: Vec<(&'static str, f64)>,
}

impl Profiler {
    /// The latest measured time of each label, in ms per step. The first call starts the profiler at the next report.
    pub fn timings(&self) -> Vec<(&'static str, f64)> {
        self.is_requested.store(true, Ordering::Relaxed);
        self.timings.clone()
    }

    pub fn is_running(&self) -> bool {
        self.queries.is_some()
    }

    /// Starts the profiler, if the timings have been asked for and the device has timestamp queries.
    pub fn start_if_requested(&mut self, gpu: &Gpu) {
        if self.is_requested.load(Ordering::Relaxed) && gpu.device.features().contains(Features::TIMESTAMP_QUERY) {
            let count = 2 * SETTINGS.max_timed_passes as u32;
            let descriptor = QuerySetDescriptor { label: None, ty: QueryType::Timestamp, count };
            self.queries.get_or_insert_with(|| gpu.device.create_query_set(&descriptor));
        }
    }

    /// The timestamp writes that time a new pass, or `None` if the profiler is off or has no queries left.
    pub fn time_pass(&mut self, label: &'static str) -> Option<ComputePassTimestampWrites<'_>> {
        let Some(query_set) = self.queries.as_ref().filter(|_| self.labels.len() < SETTINGS.max_timed_passes) else {
            self.has_missed_a_pass = true;
            return None;
        };
        let first_query = 2 * self.labels.len() as u32;
        self.labels.push(label);
        Some(ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first_query),
            end_of_pass_write_index: Some(first_query + 1),
        })
    }

    /// Writes the timestamps since the last report to a buffer, and returns the label of each of their passes. The list
    /// is empty if some pass went untimed.
    pub fn resolve(&mut self, encoder: &mut CommandEncoder, timestamps: &OwnedBuffer) -> Vec<&'static str> {
        let labels = std::mem::take(&mut self.labels);
        if let Some(queries) = &self.queries {
            encoder.resolve_query_set(queries, 0..2 * labels.len() as u32, &timestamps.0, 0);
        }
        if std::mem::take(&mut self.has_missed_a_pass) { Vec::new() } else { labels }
    }

    /// Updates the timings from the mapped timestamps of some passes, which together took `steps` steps.
    pub fn record(&mut self, gpu: &Gpu, labels: &[&'static str], timestamps: &OwnedBuffer, steps: u64) {
        let nanoseconds_per_tick = f64::from(gpu.queue.get_timestamp_period());
        let mut timings: Vec<(&str, f64)> = Vec::new();
        for (&label, [start, end]) in labels.iter().zip(timestamps.contents::<[u64; 2]>()) {
            let milliseconds = end.saturating_sub(start) as f64 * nanoseconds_per_tick / 1e6 / steps as f64;
            match timings.iter_mut().find(|(known, _)| *known == label) {
                Some((_, sum)) => *sum += milliseconds,
                None => timings.push((label, milliseconds)),
            }
        }
        if !timings.is_empty() && steps > 0 {
            self.timings = timings;
        }
    }
}
