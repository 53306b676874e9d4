//! Fills the renderer's instance buffers from a run's state, without the points leaving the device.

use super::device::OwnedBuffer;
use super::kernels::{self, Kernel, WORKGROUP_SIZE};
use super::run::GpuRun;
use super::settings::SETTINGS;
use super::structs::{InstanceUniforms, vec3f};
use crate::base::math::Vec3;
use crate::look::{ColorBy, Look};
use bytemuck::Zeroable;
use wgpu::{BindGroup, Buffer, BufferUsages};

/// What a group's points are drawn as.
#[derive(Clone, Copy, PartialEq)]
pub enum InstanceKind {
    Sprites,
    Dots,
    Drops,
    Solids,
    /// The vertices of a cloth that has this many points along each of its sides.
    Cloth([u64; 2]),
}

/// How a group is drawn in one frame.
pub struct InstanceStyle<'a> {
    pub kind: InstanceKind,
    /// The origin of the renderer's space, in m.
    pub origin: Vec3,
    /// The renderer's unit of length, in m.
    pub unit: f64,
    /// The unit vector along which the camera looks.
    pub forward: Vec3,
    /// The time by which the picture is behind the state, in s.
    pub lag: f64,
    /// Whether the instances are sorted from far to near, for alpha blending.
    pub is_sorted: bool,
    pub look: &'a Look,
    /// The quantity that colours the points, with its values at the two ends of the ramp. Without this, the ramp runs
    /// over each point's life.
    pub color_scale: Option<(ColorBy, [f64; 2])>,
    /// The seconds of real time in which one simulated second is shown.
    pub slow_motion: f64,
    /// The bytes of one instance or vertex, which supply the fields that are the same for every point.
    pub prototype: &'a [u8],
    /// An RGBA colour and a size for each step of the ramp, or a single pair for all the steps.
    pub ramp: &'a [([u8; 4], f32)],
}

/// A buffer on the device that is ready for the renderer to draw from.
#[derive(Clone)]
pub struct DeviceInstances {
    pub buffer: Buffer,
    /// The number of instances, or of vertices, that the buffer holds.
    pub count: u32,
}

/// The buffers with which one member is drawn.
pub(super) struct InstanceBuffer {
    member: usize,
    uniforms: OwnedBuffer,
    instances: OwnedBuffer,
    bind_group: BindGroup,
}

impl GpuRun {
    /// Writes a member's instances, or a cloth's vertices, and returns their buffer and their number. The result is `None`
    /// if the buffer would be larger than the device allows.
    pub fn write_instances(&self, member: usize, style: &InstanceStyle) -> Option<DeviceInstances> {
        let gpu = &self.gpu;
        let uniforms = self.instance_uniforms(member, style);
        let count = uniforms.count as usize;
        let bytes = count * style.prototype.len();
        let limits = gpu.device.limits();
        if bytes as u64 > limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) {
            return None;
        }

        let mut all_buffers = self.instance_buffers.lock().ok()?;
        all_buffers.retain(|buffers| buffers.member != member || buffers.instances.0.size() >= bytes as u64);
        let index = all_buffers.iter().position(|buffers| buffers.member == member).unwrap_or_else(|| {
            let uniforms = gpu.buffer(size_of::<InstanceUniforms>(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
            let instances = gpu.buffer(bytes, BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC);
            let bind_group = gpu.bind_instances(&uniforms, &instances);
            all_buffers.push(InstanceBuffer { member, uniforms, instances, bind_group });
            all_buffers.len() - 1
        });
        let buffers = &all_buffers[index];
        gpu.write(&buffers.uniforms, 0, bytemuck::bytes_of(&uniforms));

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        // These kernels read neither the step's uniforms nor the task, so any offsets will do.
        pass.set_bind_group(0, &self.batch.bind_group, &[0, 0]);
        pass.set_bind_group(1, &buffers.bind_group, &[]);
        let mut dispatch = |kernel: Kernel, threads: usize| {
            pass.set_pipeline(&gpu.pipeline(kernel.entry_point, self.batch.features));
            pass.dispatch_workgroups(threads.div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
        };
        let threads = count.min(SETTINGS.max_instance_threads);
        if style.is_sorted {
            dispatch(kernels::COUNT_DEPTHS, threads);
            for (kernel, threads) in kernels::prefix_sum(self.layout.bucket_count, kernels::COUNT_DEPTHS.label) {
                dispatch(kernel, threads);
            }
        }
        let is_cloth = matches!(style.kind, InstanceKind::Cloth(_));
        dispatch(if is_cloth { kernels::WRITE_CLOTH_VERTICES } else { kernels::WRITE_INSTANCES }, threads);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        Some(DeviceInstances { buffer: buffers.instances.0.clone(), count: uniforms.count })
    }

    fn instance_uniforms(&self, member: usize, style: &InstanceStyle) -> InstanceUniforms {
        let rows = &self.layout.members[member].rows;
        let look = style.look;
        let mut uniforms = InstanceUniforms::zeroed();
        uniforms.origin = vec3f(style.origin);
        uniforms.inverse_unit = (1.0 / style.unit) as f32;
        uniforms.forward = vec3f(style.forward);
        uniforms.lag = style.lag as f32;
        uniforms.first_point = rows.start as u32;
        uniforms.count = rows.len() as u32;
        uniforms.is_sorted = style.is_sorted.into();
        // The numbers are the `INSTANCE_` constants of instances.wgsl.
        match style.kind {
            InstanceKind::Sprites => uniforms.kind = 0,
            InstanceKind::Dots => uniforms.kind = 1,
            InstanceKind::Drops => uniforms.kind = 2,
            InstanceKind::Solids => uniforms.kind = 3,
            InstanceKind::Cloth([columns, rows]) => {
                let corners = self.elements.face_corners.iter().find(|(owner, _)| *owner == member);
                let corner_rows = corners.map_or(0..0, |(_, corner_rows)| corner_rows.clone());
                uniforms.cloth_nodes = [columns as u32, rows as u32];
                uniforms.first_corner_row = corner_rows.start as u32;
                uniforms.count = corner_rows.len() as u32;
            }
        }
        let (color_by, [color_min, color_max]) = style.color_scale.unwrap_or((ColorBy::None, [0.0, 1.0]));
        // The numbers are the `COLOR_BY_` constants of instances.wgsl.
        uniforms.color_by = match color_by {
            ColorBy::None => 0,
            ColorBy::Speed => 1,
            ColorBy::Density => 2,
            ColorBy::Pressure => 3,
        };
        uniforms.color_min = color_min as f32;
        uniforms.color_max = color_max as f32;
        uniforms.size_variation = look.size_variation as f32;
        uniforms.stretch = look.stretch as f32;
        uniforms.spin = look.spin.unwrap_or(0.0) as f32;
        uniforms.is_rotated = look.spin.is_some().into();
        uniforms.flicker = look.flicker as f32;
        uniforms.slow_motion = style.slow_motion as f32;
        uniforms.births.clock = self.time as f32;
        bytemuck::bytes_of_mut(&mut uniforms.prototype)[..style.prototype.len()].copy_from_slice(style.prototype);
        for (index, step) in uniforms.ramp.iter_mut().enumerate() {
            let (color, size) = style.ramp[index.min(style.ramp.len() - 1)];
            step.color = u32::from_le_bytes(color);
            step.size = size;
        }
        for subsystem in &self.subsystems {
            subsystem.describe_instances(&self.model, member, self.time, &mut uniforms);
        }
        uniforms
    }
}
