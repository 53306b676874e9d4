//! Turns a group's state into what the renderer draws, without its leaving the device.

use super::stages::scan;
use super::table::Rows;
use super::{Owned, Twin};
use crate::base::math::Vec3;
use crate::look::{ColorBy, Look};
use std::collections::BTreeMap;
use wgpu::*;

/// Those that write to what is drawn, or read its costume.
pub(super) const KERNELS: [&str; 3] = ["bin_depths", "dress", "dress_cloth"];
/// A life, or a scale, is drawn in this many steps.
pub const STEPS: usize = 256;

/// As in dress.wgsl. Cloth has its points along each side.
#[derive(Clone, Copy, PartialEq)]
pub enum Garment {
    Sprites,
    Dots,
    Drops,
    Solids,
    Cloth([u64; 2]),
}

pub struct Costume<'a> {
    pub garment: Garment,
    /// The picture's origin and unit, the way into it, and how many seconds it is behind the state.
    pub origin: Vec3,
    pub unit: f64,
    pub forward: Vec3,
    pub lag: f64,
    pub is_sorted: bool,
    pub look: &'a Look,
    pub scale: Option<(ColorBy, [f64; 2])>,
    /// Seconds on the clock in a simulated one.
    pub pace: f64,
    /// The bytes of one sprite, dot, drop, solid or vertex, which each starts as.
    pub pattern: &'a [u8],
    /// A colour and a size for each of those steps, or one for all.
    pub ramp: &'a [([u8; 4], f32)],
}

/// For each member that has been drawn, the buffers of its costume and of what it wears.
#[derive(Default)]
pub(super) struct Wardrobe(BTreeMap<usize, ([Owned; 2], BindGroup)>);

impl Twin {
    /// Returns a buffer to draw from, and how many it holds. There is none if the device cannot hold them.
    pub fn dress(&self, member: usize, costume: &Costume) -> Option<(Buffer, u32)> {
        let (gpu, slots, look) = (&self.gpu, &self.plan.places[member], costume.look);
        let faces = self.elements.faces.iter().find(|(own, _)| *own == member).map_or(0..0, |(_, rows)| rows.clone());
        let (kind, nodes, count) = match costume.garment {
            Garment::Cloth(nodes) => (0, nodes, faces.len()),
            own => (
                [Garment::Sprites, Garment::Dots, Garment::Drops].iter().position(|known| *known == own).unwrap_or(3),
                [0; 2],
                slots.len(),
            ),
        };
        let size = count * costume.pattern.len();
        if size as u64 > gpu.device.limits().max_storage_buffer_binding_size.min(gpu.device.limits().max_buffer_size) {
            return None;
        }

        let (mut rows, (by, [low, high])) = (Rows::default(), costume.scale.unwrap_or((ColorBy::None, [0.0, 1.0])));
        rows.vector(costume.origin, 1.0 / costume.unit)
            .vector(costume.forward, costume.lag)
            .put(&[kind as f64, slots.start as f64, count as f64, costume.is_sorted.into()])
            .put(&[low, high, by as u8 as f64, look.size_variation])
            .put(&[look.stretch, look.spin.unwrap_or(0.0), look.spin.is_some().into(), look.flicker])
            .put(&[nodes[0] as f64, nodes[1] as f64, faces.start as f64, costume.pace]);
        match self.model.members[member].nursery {
            Some(nursery) => self.rings[nursery].describe(&mut rows, 0, [0.0; 2], self.time, 0.0),
            None => _ = rows.put(&[0.0; 4]).put(&[0.0, 0.0, self.time]),
        }
        let mut bytes = [rows.bytes(), costume.pattern].concat();
        bytes.resize(rows.bytes().len() + 64, 0);
        for (color, size) in (0..STEPS).map(|step| costume.ramp[step.min(costume.ramp.len() - 1)]) {
            bytes.extend([color, size.to_le_bytes(), [0; 4], [0; 4]].as_flattened());
        }

        let wardrobe = &mut self.wardrobe.lock().ok()?.0;
        wardrobe.retain(|own, ([_, worn], _)| *own != member || worn.0.size() >= size as u64);
        let ([uniform, worn], group) = wardrobe.entry(member).or_insert_with(|| {
            let uniform = gpu.buffer(bytes.len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
            let worn = gpu.buffer(size, BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC);
            let group = gpu.bind(1, &[(&uniform.0, 0), (&worn.0, 0)]);
            ([uniform, worn], group)
        });
        gpu.queue.write_buffer(&uniform.0, 0, &bytes);
        let (mut encoder, threads) = (gpu.device.create_command_encoder(&Default::default()), count.min(1 << 20));
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.group, &[0, 0]);
        pass.set_bind_group(1, &*group, &[]);
        let sorting = [(KERNELS[0], threads)].into_iter().chain(scan(self.plan.buckets)).filter(|_| costume.is_sorted);
        for (kernel, threads) in sorting.chain([(KERNELS[if nodes == [0; 2] { 1 } else { 2 }], threads)]) {
            pass.set_pipeline(&gpu.pipeline(kernel, self.plan.traits));
            pass.dispatch_workgroups(threads.div_ceil(64) as u32, 1, 1);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        Some((worn.0.clone(), count as u32))
    }
}
