//! Collects dispatches, and sends them to the device in submissions that are too short to trip a driver's watchdog.

use super::device::{Gpu, OwnedBuffer};
use super::kernels::{Kernel, SceneFeatures, WORKGROUP_SIZE};
use super::profiler::Profiler;
use super::settings::SETTINGS;
use super::structs::{StepUniforms, Task};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use wgpu::*;

/// The alignment that WebGPU requires of a uniform's dynamic offset, in bytes.
const UNIFORM_ALIGNMENT: usize = 256;
/// The bytes that one [`StepUniforms`] takes in the buffer of uniforms.
const STEP_BYTES: usize = size_of::<StepUniforms>().next_multiple_of(UNIFORM_ALIGNMENT);
/// The bytes that one [`Task`] takes in the buffer of uniforms.
const TASK_BYTES: usize = size_of::<Task>().next_multiple_of(UNIFORM_ALIGNMENT);

struct Dispatch {
    kernel: Kernel,
    /// The offset of the dispatch's [`StepUniforms`] in the buffer of uniforms, in bytes.
    step_offset: u32,
    /// The offset of the dispatch's [`Task`] in the buffer of uniforms, in bytes.
    task_offset: u32,
    workgroups: u32,
}

/// The dispatches of one run that have not been submitted yet, with their uniforms.
pub struct DispatchQueue {
    gpu: Arc<Gpu>,
    /// The features of the scene, for which the pipelines are specialised.
    pub features: SceneFeatures,
    /// Group 0 of the kernels. Its two dynamic offsets choose the step's uniforms and the task.
    pub bind_group: BindGroup,
    pub profiler: Profiler,
    /// The most threads in a dispatch.
    thread_count: usize,
    uniform_buffer: OwnedBuffer,
    /// The bytes that go into `uniform_buffer` with the next submission.
    uniforms: Vec<u8>,
    /// The offset of the present step's uniforms, in bytes.
    step_offset: usize,
    /// The offset of each distinct task, by its bits. Most tasks recur in every step.
    task_offsets: BTreeMap<[u32; size_of::<Task>() / 4], u32>,
    dispatches: Vec<Dispatch>,
    /// The estimated cost of the dispatches, in units of one pair of particles.
    cost: usize,
}

impl DispatchQueue {
    /// An empty batch for a run with this table and these storage buffers, which are in the order of their bindings.
    pub fn new(
        gpu: Arc<Gpu>,
        features: SceneFeatures,
        thread_count: usize,
        table: &OwnedBuffer,
        storage: &[&OwnedBuffer],
    ) -> Self {
        let uniform_buffer = gpu.buffer(SETTINGS.uniform_bytes, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let window = |bytes: usize| BufferBinding { size: BufferSize::new(bytes as u64), ..uniform_buffer.binding() };
        let mut bindings = vec![table.binding(), window(STEP_BYTES), window(TASK_BYTES)];
        bindings.extend(storage.iter().map(|buffer| buffer.binding()));
        Self {
            bind_group: gpu.bind_state(&bindings),
            gpu,
            features,
            profiler: Profiler::default(),
            thread_count,
            uniform_buffer,
            uniforms: vec![0; STEP_BYTES],
            step_offset: 0,
            task_offsets: BTreeMap::new(),
            dispatches: Vec::new(),
            cost: 0,
        }
    }

    /// Sets the uniforms of the dispatches that follow.
    pub fn begin_step(&mut self, step: &StepUniforms) {
        self.make_room(0);
        self.step_offset = self.uniforms.len();
        self.uniforms.extend_from_slice(bytemuck::bytes_of(step));
        self.uniforms.resize(self.step_offset + STEP_BYTES, 0);
    }

    /// Queues a kernel over a range of points or elements, unless the range is empty. `item_cost` is the estimated cost
    /// of one item, in units of one pair of particles.
    pub fn dispatch_over(&mut self, kernel: Kernel, items: Range<usize>, task: &Task, item_cost: usize) {
        if !items.is_empty() {
            let task = Task { first: items.start as u32, end: items.end as u32, ..*task };
            let cost = items.len().saturating_mul(item_cost).min(SETTINGS.submission_cost);
            self.dispatch(kernel, &task, items.len().min(self.thread_count), cost);
        }
    }

    /// Queues a kernel with a given number of threads. `cost` is in units of one pair of particles.
    pub fn dispatch(&mut self, kernel: Kernel, task: &Task, threads: usize, cost: usize) {
        self.make_room(cost);
        let task_offset = *self.task_offsets.entry(bytemuck::cast(*task)).or_insert_with(|| {
            let offset = self.uniforms.len();
            self.uniforms.extend_from_slice(bytemuck::bytes_of(task));
            self.uniforms.resize(offset + TASK_BYTES, 0);
            offset as u32
        });
        let workgroups = threads.div_ceil(WORKGROUP_SIZE) as u32;
        self.dispatches.push(Dispatch { kernel, step_offset: self.step_offset as u32, task_offset, workgroups });
        self.cost += cost + SETTINGS.dispatch_cost;
    }

    /// Submits the batch if more work of this cost, or more uniforms, would not fit in it.
    fn make_room(&mut self, cost: usize) {
        let is_too_costly = self.cost + cost > SETTINGS.submission_cost;
        if is_too_costly || self.uniforms.len() + STEP_BYTES + TASK_BYTES > SETTINGS.uniform_bytes {
            self.submit();
        }
    }

    /// Sends the queued dispatches to the device, if there are any.
    pub fn submit(&mut self) {
        if !self.dispatches.is_empty() {
            let encoder = self.encode();
            self.gpu.queue.submit([encoder.finish()]);
        }
    }

    /// Moves the queued dispatches into a command encoder. The caller may add commands, and must submit the encoder
    /// before anything else is queued.
    pub fn encode(&mut self) -> CommandEncoder {
        self.gpu.write(&self.uniform_buffer, 0, &self.uniforms);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        // Timestamps can be written only at the ends of a pass, so profiling takes a pass for each label.
        let is_profiling = self.profiler.is_running();
        for in_pass in self.dispatches.chunk_by(|a, b| !is_profiling || a.kernel.label == b.kernel.label) {
            let timestamp_writes = self.profiler.time_pass(in_pass[0].kernel.label);
            let mut pass = encoder.begin_compute_pass(&ComputePassDescriptor { label: None, timestamp_writes });
            for of_kernel in in_pass.chunk_by(|a, b| a.kernel.entry_point == b.kernel.entry_point) {
                pass.set_pipeline(&self.gpu.pipeline(of_kernel[0].kernel.entry_point, self.features));
                for dispatch in of_kernel {
                    pass.set_bind_group(0, &self.bind_group, &[dispatch.step_offset, dispatch.task_offset]);
                    pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
                }
            }
        }
        // The present step may go on in the next submission, so its uniforms are kept.
        self.uniforms.copy_within(self.step_offset..self.step_offset + STEP_BYTES, 0);
        self.uniforms.truncate(STEP_BYTES);
        self.step_offset = 0;
        self.task_offsets.clear();
        self.dispatches.clear();
        self.cost = 0;
        encoder
    }
}
