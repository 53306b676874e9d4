//! Reads part of a buffer back from the device, without blocking.

use super::device::{Gpu, OwnedBuffer};
use std::sync::{Arc, OnceLock};
use wgpu::*;

/// A staging buffer that receives a copy of some bytes on the device, and is then mapped.
pub struct Readback {
    pub buffer: OwnedBuffer,
    /// Whether the buffer could be mapped, once the device has said.
    is_mapped: Arc<OnceLock<bool>>,
}

impl Readback {
    /// Adds to an encoder the copy of `bytes` bytes of `source`, from `offset` on.
    pub fn new(gpu: &Gpu, encoder: &mut CommandEncoder, source: &OwnedBuffer, offset: usize, bytes: usize) -> Self {
        let buffer = gpu.buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        if bytes > 0 {
            encoder.copy_buffer_to_buffer(&source.0, offset as u64, &buffer.0, 0, bytes as u64);
        }
        Self { buffer, is_mapped: Arc::default() }
    }

    /// Asks for the buffer to be mapped. The encoder that has the copy must have been submitted.
    pub fn map(&self) {
        let is_mapped = self.is_mapped.clone();
        self.buffer.0.map_async(MapMode::Read, .., move |result| _ = is_mapped.set(result.is_ok()));
    }

    /// Whether the buffer could be mapped, or `None` if the device has not said yet. With `block` it waits for that.
    pub fn is_mapped(&self, block: bool) -> Option<bool> {
        if block { Some(*self.is_mapped.wait()) } else { self.is_mapped.get().copied() }
    }
}
