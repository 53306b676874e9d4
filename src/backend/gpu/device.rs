//! A WebGPU device, with the shader module and the pipelines that all its runs share.

use super::kernels::{self, SOURCE, SceneFeatures};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::*;

/// A device on which scenes can run.
pub struct Gpu {
    pub(super) device: Device,
    pub(super) queue: Queue,
    pub(super) name: String,
    /// Whether the adapter is a real GPU, and not a software driver.
    pub(super) is_hardware: bool,
    /// Reads a monotonic clock, in ms.
    pub(super) now: fn() -> f64,
    error_count: Arc<AtomicUsize>,
    /// The shader module, which is compiled when a scene first needs it.
    program: OnceLock<Program>,
    /// The pipelines that have been built so far.
    pipelines: Mutex<Vec<CachedPipeline>>,
}

/// The kernels' shader module, with the layouts of its two bind groups.
struct Program {
    module: ShaderModule,
    state_layout: BindGroupLayout,
    instance_layout: BindGroupLayout,
}

struct CachedPipeline {
    entry_point: &'static str,
    features: SceneFeatures,
    pipeline: ComputePipeline,
}

/// What to request of an adapter that is to compute: WebGPU's default limits, but with the largest buffers that it allows.
pub fn requirements(adapter: &Adapter) -> DeviceDescriptor<'static> {
    let Limits { max_buffer_size, max_storage_buffer_binding_size, .. } = adapter.limits();
    DeviceDescriptor {
        required_limits: Limits { max_buffer_size, max_storage_buffer_binding_size, ..Limits::default() }
            .using_resolution(adapter.limits()),
        required_features: adapter.features() & Features::TIMESTAMP_QUERY,
        ..Default::default()
    }
}

impl Gpu {
    /// Wraps an open device, and sends its errors to `log`. `now` reads a monotonic clock, in ms.
    pub fn new(adapter: &Adapter, device: Device, queue: Queue, now: fn() -> f64, log: fn(&str)) -> Self {
        let error_count = Arc::new(AtomicUsize::new(0));
        let counter = error_count.clone();
        // wgpu's default handler panics. With this one, a run goes back to its last snapshot and on without the device.
        device.on_uncaptured_error(Arc::new(move |error| {
            counter.fetch_add(1, Ordering::Relaxed);
            log(&error.to_string());
        }));
        let AdapterInfo { name, device_type, .. } = adapter.get_info();
        let is_hardware =
            device_type != DeviceType::Cpu && !["SwiftShader", "llvmpipe"].iter().any(|driver| name.contains(driver));
        Self {
            device,
            queue,
            name,
            is_hardware,
            now,
            error_count,
            program: OnceLock::new(),
            pipelines: Mutex::default(),
        }
    }

    /// Opens this machine's fastest adapter. The variables `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` choose another.
    #[cfg(feature = "native-gpu")]
    pub fn open() -> Result<Self, String> {
        Self::open_with(&|_| {})
    }

    /// Opens an adapter as [`Self::open`] does, after `adjust_limits` has changed the limits that are requested.
    #[cfg(feature = "native-gpu")]
    pub(super) fn open_with(adjust_limits: &dyn Fn(&mut Limits)) -> Result<Self, String> {
        let instance = Instance::new(InstanceDescriptor::new_without_display_handle_from_env());
        let options =
            RequestAdapterOptions { power_preference: PowerPreference::HighPerformance, ..Default::default() };
        let adapter = match std::env::var("WGPU_ADAPTER_NAME").map(|name| name.to_lowercase()) {
            Ok(name) => pollster::block_on(instance.enumerate_adapters(Backends::all()))
                .into_iter()
                .find(|adapter| adapter.get_info().name.to_lowercase().contains(&name)),
            Err(_) => pollster::block_on(instance.request_adapter(&options)).ok(),
        };
        let adapter = adapter
            .ok_or("No graphics adapter was found. On Debian or Ubuntu, mesa-vulkan-drivers has a software one.")?;
        let mut descriptor = requirements(&adapter);
        adjust_limits(&mut descriptor.required_limits);
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| format!("{} cannot be used: {error}.", adapter.get_info().name))?;
        static START: OnceLock<std::time::Instant> = OnceLock::new();
        let now = || 1000.0 * START.get_or_init(std::time::Instant::now).elapsed().as_secs_f64();
        Ok(Self::new(&adapter, device, queue, now, |error| eprintln!("warning: {error}")))
    }

    /// The number of errors that the device has reported. A device skips the whole of a submission that has an error,
    /// such as a kernel that it refuses.
    pub(super) fn error_count(&self) -> usize {
        self.error_count.load(Ordering::Relaxed)
    }

    fn program(&self) -> &Program {
        self.program.get_or_init(|| {
            let layout = |types: &[BindingType]| {
                let entry = |(binding, &ty)| BindGroupLayoutEntry {
                    binding,
                    visibility: ShaderStages::COMPUTE,
                    ty,
                    count: None,
                };
                let entries: Vec<_> = (0..).zip(types).map(entry).collect();
                self.device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
            };
            let buffer =
                |ty, has_dynamic_offset| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
            let uniform = buffer(BufferBindingType::Uniform, false);
            let dynamic = buffer(BufferBindingType::Uniform, true);
            let storage = buffer(BufferBindingType::Storage { read_only: false }, false);
            let read_only = buffer(BufferBindingType::Storage { read_only: true }, false);
            let source = ShaderSource::Wgsl(SOURCE.into());
            Program {
                module: self.device.create_shader_module(ShaderModuleDescriptor { label: None, source }),
                state_layout: layout(&[
                    uniform, dynamic, dynamic, storage, storage, storage, storage, storage, read_only,
                ]),
                instance_layout: layout(&[uniform, storage]),
            }
        })
    }

    /// The pipeline of a kernel for a scene with these features. It is built when it is first needed.
    pub(super) fn pipeline(&self, entry_point: &'static str, features: SceneFeatures) -> ComputePipeline {
        let features = if kernels::is_specialized(entry_point) { features } else { SceneFeatures::ALL };
        let Program { module, state_layout, instance_layout } = self.program();
        let mut cache = self.pipelines.lock().expect("nothing panics while it holds the cache");
        if let Some(cached) =
            cache.iter().find(|cached| cached.entry_point == entry_point && cached.features == features)
        {
            return cached.pipeline.clone();
        }
        let group_count = if kernels::uses_instance_buffer(entry_point) { 2 } else { 1 };
        let bind_group_layouts = &[Some(state_layout), Some(instance_layout)][..group_count];
        let layout = PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
        let pipeline = self.device.create_compute_pipeline(&ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            module,
            entry_point: Some(entry_point),
            compilation_options: PipelineCompilationOptions { constants: &features.overrides(), ..Default::default() },
            cache: None,
        });
        cache.push(CachedPipeline { entry_point, features, pipeline: pipeline.clone() });
        pipeline
    }

    /// Creates a buffer of zeros. It has at least one row of 16 bytes, since an empty buffer cannot be bound.
    pub(super) fn buffer(&self, bytes: usize, usage: BufferUsages) -> OwnedBuffer {
        let size = bytes.max(16) as u64;
        OwnedBuffer(self.device.create_buffer(&BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Queues a write to a buffer, at an offset in bytes.
    pub(super) fn write(&self, buffer: &OwnedBuffer, offset: usize, bytes: &[u8]) {
        self.queue.write_buffer(&buffer.0, offset as u64, bytes);
    }

    /// Creates group 0 of the kernels from its bindings, in the order of state.wgsl.
    pub(super) fn bind_state(&self, bindings: &[BufferBinding]) -> BindGroup {
        self.bind(&self.program().state_layout, bindings)
    }

    /// Creates group 1 of the kernels in instances.wgsl.
    pub(super) fn bind_instances(&self, uniforms: &OwnedBuffer, instances: &OwnedBuffer) -> BindGroup {
        self.bind(&self.program().instance_layout, &[uniforms.binding(), instances.binding()])
    }

    fn bind(&self, layout: &BindGroupLayout, bindings: &[BufferBinding]) -> BindGroup {
        let numbered = (0..).zip(bindings.iter().cloned());
        let entries: Vec<_> = numbered
            .map(|(binding, buffer)| BindGroupEntry { binding, resource: BindingResource::Buffer(buffer) })
            .collect();
        self.device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

/// A buffer that is freed when it is dropped. A browser would otherwise keep it until the next garbage collection.
pub(super) struct OwnedBuffer(pub Buffer);

impl OwnedBuffer {
    /// A binding of the whole buffer.
    pub fn binding(&self) -> BufferBinding<'_> {
        self.0.as_entire_buffer_binding()
    }

    /// Copies out the contents of a mapped buffer, since a browser's view of them may not be aligned. The result is
    /// empty if the buffer is not mapped.
    pub fn contents<T: bytemuck::Pod>(&self) -> Vec<T> {
        let Ok(bytes) = self.0.get_mapped_range(..) else { return Vec::new() };
        let mut items = vec![T::zeroed(); bytes.len() / size_of::<T>()];
        bytemuck::cast_slice_mut(&mut items).copy_from_slice(&bytes);
        items
    }
}

impl Drop for OwnedBuffer {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
