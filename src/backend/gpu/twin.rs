//! One run on the device: its buffers, and the questions that are asked of it.

use super::batch::{Batch, NOW, PASSES, TASK};
use super::births::Ring;
use super::dress::Wardrobe;
use super::elements::Elements;
use super::plan::{self, Plan};
use super::report::{self, Extremes, TALLIES};
use super::transfer::{self, Row};
use super::{Gpu, Owned, table};
use crate::dynamics::forces::hand::Hand;
use crate::ode::Method;
use crate::pipeline::model::Model;
use crate::pipeline::state::{Clock, State};
use crate::sim::StepError;
use crate::sim::remote;
use crate::sim::remote::{Lost, Report};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::*;

const ROW: usize = size_of::<Row>();
/// As in state.wgsl.
const PLANES: usize = 10;
/// More steps may be on their way while an answer takes under the first of these milliseconds, and fewer past the second.
const LATENCY: [f64; 2] = [80.0, 160.0];

pub struct Twin {
    pub(super) gpu: Arc<Gpu>,
    pub(super) model: Arc<Model>,
    pub(super) plan: Plan,
    pub(super) rings: Vec<Ring>,
    pub(super) elements: Elements,
    pub(super) table: Owned,
    /// In the order of state.wgsl: places, motions, work, tallies, cells and elements.
    storage: [Owned; 6],
    pub(super) group: BindGroup,
    pub(super) batch: Batch,
    pub(super) wardrobe: Mutex<Wardrobe>,
    /// The end of the last step, and the time that the waves' phases are of.
    pub(super) time: f64,
    pub(super) epoch: Option<f64>,
    /// Whether what the integrator remembers is out of date.
    pub(super) is_fresh: bool,
    pub(super) hand: Option<Hand>,
    pub(super) extremes: Extremes,
    /// The device's count of errors when this run came to it. After any more, steps may have been skipped.
    errors_before: usize,
    unasked: u64,
    window: u64,
    question: Option<Question>,
    wants_timings: AtomicBool,
    timings: Vec<(&'static str, f64)>,
}

struct Question {
    /// The report and the timestamps, and then for a whole one the places, the motions and the strains.
    buffers: Vec<Owned>,
    /// Whether each of those could be mapped.
    outcomes: Vec<Arc<OnceLock<bool>>>,
    rings: Vec<Ring>,
    /// The stage of each pass that was timed, where they all were.
    stages: Vec<&'static str>,
    steps: u64,
    asked_at: f64,
}

impl Twin {
    pub fn new(gpu: Arc<Gpu>, model: &Arc<Model>, state: &State<f32>) -> Result<Self, String> {
        let errors_before = gpu.errors();
        let rings = plan::rings(model, state);
        let plan = Plan::new(model, &rings)?;
        let (rows, mut elements) = (table::table(model, &plan, &state.points)?, Elements::new(model, &state.points)?);
        let strains_at = 2 * plan.points + PLANES * plan.staged();
        let sizes = [
            ROW * plan.points,
            ROW * plan.points,
            ROW * (strains_at + elements.ids.len()),
            ROW * (report::ROWS + TALLIES * plan.threads),
            4 * (3 * plan.buckets + plan.points),
            elements.rows.bytes().len(),
        ];
        let (limits, largest) = (gpu.device.limits(), sizes.into_iter().max().unwrap_or(0) as u64);
        let named = [
            ("maxStorageBufferBindingSize", limits.max_storage_buffer_binding_size),
            ("maxBufferSize", limits.max_buffer_size),
        ];
        if let Some((name, limit)) = named.into_iter().find(|(_, limit)| largest > *limit) {
            let (needed, limit) = (largest.div_ceil(1 << 20), limit >> 20);
            return Err(format!("The scene needs a buffer of {needed} MiB, and this GPU's {name} is {limit} MiB."));
        }

        let storage =
            sizes.map(|size| gpu.buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST));
        let (table, batch) = (
            gpu.buffer(rows.bytes().len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            Batch::new(&gpu, plan.traits),
        );
        let write =
            |buffer: &Owned, row: usize, bytes: &[u8]| gpu.queue.write_buffer(&buffer.0, (ROW * row) as u64, bytes);
        write(&table, 0, rows.bytes());
        for (buffer, rows) in storage.iter().zip(transfer::pack(model, &plan, &rings, state)) {
            write(buffer, 0, bytemuck::cast_slice(&rows));
        }
        write(&storage[2], strains_at, bytemuck::cast_slice(&std::mem::take(&mut elements.strains)));
        write(&storage[5], 0, std::mem::take(&mut elements.rows).bytes());
        let uniforms = [(&table.0, 0), (&batch.uniforms.0, NOW as u64), (&batch.uniforms.0, TASK as u64)];
        let group = gpu.bind(0, &uniforms.into_iter().chain(storage.iter().map(|own| (&own.0, 0))).collect::<Vec<_>>());
        let wet = &state.points.wet;
        Ok(Self {
            model: model.clone(),
            wardrobe: Mutex::default(),
            time: state.clock.time,
            epoch: None,
            is_fresh: true,
            hand: None,
            extremes: Extremes { speed: 0.0, acceleration: wet.hardest, squeeze: wet.squeeze },
            errors_before,
            unasked: 0,
            window: 2,
            question: None,
            wants_timings: AtomicBool::new(false),
            timings: Vec::new(),
            gpu,
            plan,
            rings,
            elements,
            table,
            storage,
            group,
            batch,
        })
    }

    pub(super) fn send_batch(&mut self) {
        if !self.batch.is_empty() {
            self.batch.send(&self.gpu, &self.group, &mut |_, _| {});
        }
    }

    /// Keeps enough steps on their way for the device to be busy, and few enough for it to answer soon.
    fn adjust_window(&mut self, question: &Question) {
        let (latency, most) =
            ((self.gpu.now)() - question.asked_at, if self.model.waters.pools.is_empty() { 256 } else { 8 });
        if latency < LATENCY[0] && 2 * question.steps >= self.window {
            self.window = (2 * self.window).min(most);
        } else if latency > LATENCY[1] {
            self.window = (self.window / 2).max(2);
        }
    }

    fn read_timings(&mut self, question: &Question) {
        let (ticks, mut timings) = (question.buffers[1].contents::<[u64; 2]>(), Vec::<(&str, f64)>::new());
        for (&stage, [start, end]) in question.stages.iter().zip(ticks) {
            let share = end.saturating_sub(start) as f64 * f64::from(self.gpu.queue.get_timestamp_period())
                / 1e6
                / question.steps as f64;
            match timings.iter_mut().find(|(known, _)| *known == stage) {
                Some((_, sum)) => *sum += share,
                None => timings.push((stage, share)),
            }
        }
        if !timings.is_empty() && question.steps > 0 {
            self.timings = timings;
        }
    }
}

impl remote::Twin for Twin {
    fn step(&mut self, clock: &Clock, dt: f64, hand: Option<Hand>) -> Result<u64, StepError> {
        self.unasked += 1;
        self.take_step(clock, dt, hand)
    }

    fn window(&self) -> u64 {
        self.window
    }

    fn send(&mut self) {
        self.send_batch();
    }

    fn ask(&mut self, is_whole: bool) {
        self.survey();
        let (gpu, points, [places, motions, work, tallies, ..]) = (&self.gpu, self.plan.points, &self.storage);
        let strains = if self.plan.method == Method::Xpbd { self.elements.ids.len() } else { 0 };
        let timestamps = gpu.buffer(ROW * PASSES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let parts = [
            (tallies, 0, report::ROWS),
            (&timestamps, 0, PASSES),
            (places, 0, points),
            (motions, 0, points),
            (work, 2 * points + PLANES * self.plan.staged(), strains),
        ];
        let parts = &parts[..if is_whole { 5 } else { 2 }];
        let buffers: Vec<_> = parts
            .iter()
            .map(|part| gpu.buffer(ROW * part.2, BufferUsages::MAP_READ | BufferUsages::COPY_DST))
            .collect();
        let mut stages = Vec::new();
        self.batch.send(gpu, &self.group, &mut |encoder, batch| {
            if let Some((queries, timed)) = &mut batch.stopwatch {
                encoder.resolve_query_set(queries, 0..2 * timed.len() as u32, &timestamps.0, 0);
                stages = std::mem::take(timed);
            }
            for (&(source, first, rows), buffer) in parts.iter().zip(&buffers).filter(|(part, _)| part.2 > 0) {
                encoder.copy_buffer_to_buffer(&source.0, (ROW * first) as u64, &buffer.0, 0, (ROW * rows) as u64);
            }
        });
        if std::mem::take(&mut self.batch.has_overrun) {
            stages.clear();
        }
        if self.wants_timings.load(Ordering::Relaxed) && gpu.device.features().contains(Features::TIMESTAMP_QUERY) {
            let queries = QuerySetDescriptor { label: None, ty: QueryType::Timestamp, count: 2 * PASSES as u32 };
            self.batch.stopwatch.get_or_insert_with(|| (gpu.device.create_query_set(&queries), Vec::new()));
        }
        let map = |buffer: &Owned| {
            let outcome = Arc::new(OnceLock::new());
            let told = outcome.clone();
            buffer.0.map_async(MapMode::Read, .., move |result| _ = told.set(result.is_ok()));
            outcome
        };
        let (outcomes, steps) = (buffers.iter().map(map).collect(), std::mem::take(&mut self.unasked));
        self.question =
            Some(Question { buffers, outcomes, rings: self.rings.clone(), stages, steps, asked_at: (gpu.now)() });
    }

    fn answer(&mut self, wait: bool) -> Option<Result<Report, Lost>> {
        let has_failed =
            self.gpu.device.poll(if wait { PollType::wait_indefinitely() } else { PollType::Poll }).is_err();
        // Another thread that uses the device may have taken the callbacks, and not yet run them.
        let blocks = wait && !has_failed && cfg!(not(target_family = "wasm"));
        let heard = |outcome: &Arc<OnceLock<bool>>| if blocks { Some(*outcome.wait()) } else { outcome.get().copied() };
        let outcomes: Option<Vec<bool>> = self.question.as_ref()?.outcomes.iter().map(heard).collect();
        if outcomes.is_none() && !has_failed && !wait {
            return None;
        }
        let question = self.question.take()?;
        let is_sound = self.gpu.errors() == self.errors_before;
        let rows = outcomes.filter(|all| is_sound && !all.contains(&false)).map(|_| question.buffers[0].contents());
        let Some((report, extremes)) =
            rows.filter(|rows| rows.len() == report::ROWS).and_then(|rows| report::read(&rows))
        else {
            return Some(Err(Lost));
        };
        self.extremes = extremes;
        self.adjust_window(&question);
        self.read_timings(&question);
        self.question = Some(question);
        Some(Ok(report))
    }

    fn unload(&mut self, state: &mut State<f32>) {
        let Some(Question { buffers, rings, .. }) = self.question.take() else { return };
        let [places, motions, strains] = [2, 3, 4].map(|index| buffers[index].contents::<Row>());
        transfer::unpack(&self.model, &self.plan, &rings, [&places, &motions], state);
        for (&id, [strain, ..]) in self.elements.ids.iter().zip(strains).filter(|_| self.plan.method == Method::Xpbd) {
            state.points.wear.strains[id] = strain.into();
        }
        let (stored, wet) = (state.books(&self.model).1.potential, &mut state.points.wet);
        (wet.compression, wet.surface) = (stored.compression, stored.surface);
        (wet.squeeze, wet.hardest) = (self.extremes.squeeze, self.extremes.acceleration);
    }

    fn timings(&self) -> Vec<(&'static str, f64)> {
        self.wants_timings.store(true, Ordering::Relaxed);
        self.timings.clone()
    }
}
