//! Dispatches on their way to the device, in submissions that are too short for a driver's watchdog to mind.

use super::{Gpu, Owned, Traits};
use std::collections::BTreeMap;
use std::ops::Range;
use wgpu::*;

/// The bytes of a `Now` and of a `Task` in state.wgsl, each with what aligns the next.
pub const NOW: usize = 768;
pub const TASK: usize = 256;
const ROOM: usize = 1 << 20;
/// The most work in a submission, in units of one pair of particles. A watchdog allows about two seconds.
pub const BUDGET: usize = 400_000_000;
/// What a dispatch costs however small it is.
const OVERHEAD: usize = 100_000;
/// The most passes that are timed between two answers.
pub const PASSES: usize = 1024;

/// A kernel, and the stage that its time is counted under.
#[derive(Clone, Copy)]
pub struct Kernel(pub &'static str, pub &'static str);

/// As in state.wgsl.
#[derive(Clone, Default)]
pub struct Task {
    pub items: Range<usize>,
    pub stage: u32,
    pub is_survey: bool,
    pub sources: Range<usize>,
    pub force: u32,
    pub cell: f32,
}

struct Dispatch {
    kernel: Kernel,
    offsets: [u32; 2],
    groups: u32,
}

pub struct Batch {
    traits: Traits,
    pub uniforms: Owned,
    words: Vec<u32>,
    /// Where the present `Now` is among those, and each task.
    now: usize,
    tasks: BTreeMap<[u32; 8], u32>,
    dispatches: Vec<Dispatch>,
    cost: usize,
    /// While stages are timed: their queries, the stage of each pass so far, and whether one has had to go untimed.
    pub stopwatch: Option<(QuerySet, Vec<&'static str>)>,
    pub has_overrun: bool,
}

impl Batch {
    pub fn new(gpu: &Gpu, traits: Traits) -> Self {
        Self {
            traits,
            uniforms: gpu.buffer(ROOM, BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            words: vec![0; NOW / 4],
            now: 0,
            tasks: BTreeMap::new(),
            dispatches: Vec::new(),
            cost: 0,
            stopwatch: None,
            has_overrun: false,
        }
    }

    /// Whether it must be sent before so much more work is added.
    pub fn is_full(&self, cost: usize) -> bool {
        self.cost + cost > BUDGET || 4 * self.words.len() + NOW + TASK > ROOM
    }

    pub fn set_now(&mut self, numbers: &[f32]) {
        self.now = self.words.len();
        self.words.extend(bytemuck::cast_slice::<f32, u32>(numbers));
        self.words.resize(self.now + NOW / 4, 0);
    }

    pub fn add(&mut self, kernel: Kernel, task: &Task, threads: usize, cost: usize) {
        let Task { items, stage, is_survey, sources, force, cell } = task.clone();
        let [first, end, from, to] = [items.start, items.end, sources.start, sources.end].map(|index| index as u32);
        let task = [first, end, stage, is_survey.into(), from, to, force, cell.to_bits()];
        let offset = *self.tasks.entry(task).or_insert_with(|| {
            let offset = self.words.len();
            self.words.extend(task);
            self.words.resize(offset + TASK / 4, 0);
            4 * offset as u32
        });
        self.dispatches.push(Dispatch {
            kernel,
            offsets: [4 * self.now as u32, offset],
            groups: threads.div_ceil(64) as u32,
        });
        self.cost += cost + OVERHEAD;
    }

    pub fn is_empty(&self) -> bool {
        self.dispatches.is_empty()
    }

    /// `last` may add commands after the dispatches.
    pub fn send(&mut self, gpu: &Gpu, state: &BindGroup, last: &mut dyn FnMut(&mut CommandEncoder, &mut Self)) {
        gpu.queue.write_buffer(&self.uniforms.0, 0, bytemuck::cast_slice(&self.words));
        let (mut encoder, is_timed) =
            (gpu.device.create_command_encoder(&Default::default()), self.stopwatch.is_some());
        for alike in self.dispatches.chunk_by(|a, b| !is_timed || a.kernel.1 == b.kernel.1) {
            let stopwatch = self.stopwatch.as_mut().filter(|(_, stages)| stages.len() < PASSES);
            self.has_overrun |= stopwatch.is_none();
            let timestamp_writes = stopwatch.map(|(query_set, stages)| {
                stages.push(alike[0].kernel.1);
                let end = 2 * stages.len() as u32 - 1;
                ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(end - 1),
                    end_of_pass_write_index: Some(end),
                }
            });
            let mut pass = encoder.begin_compute_pass(&ComputePassDescriptor { label: None, timestamp_writes });
            for run in alike.chunk_by(|a, b| a.kernel.0 == b.kernel.0) {
                pass.set_pipeline(&gpu.pipeline(run[0].kernel.0, self.traits));
                for dispatch in run {
                    pass.set_bind_group(0, state, &dispatch.offsets);
                    pass.dispatch_workgroups(dispatch.groups, 1, 1);
                }
            }
        }
        last(&mut encoder, self);
        gpu.queue.submit([encoder.finish()]);
        self.words.copy_within(self.now..self.now + NOW / 4, 0);
        self.words.truncate(NOW / 4);
        self.tasks.clear();
        self.dispatches.clear();
        (self.now, self.cost) = (0, 0);
    }
}
