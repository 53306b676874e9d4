//! Compute twins of the heavy stages, for the same scenes. docs/gpu.md says which, and shaders/compute/ has the kernels.
//!
//! A [`plan`] lays a model out on the device, or says what has no twin. The [`table`] is the model as the kernels read it,
//! and [`transfer`] carries the state there and back. A [`twin`] turns each step into dispatches, which a [`batch`] sends.

mod batch;
mod births;
pub mod dress;
mod elements;
mod plan;
mod report;
mod stages;
mod table;
#[cfg(all(test, feature = "native-gpu"))]
mod tests;
mod transfer;
mod twin;

pub use twin::Twin;

use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::sim::remote;
use crate::sim::remote::Host;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::*;

macro_rules! kernels {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../../shaders/compute/", $name, ".wgsl"))),+) };
}

const SOURCE: &str = kernels!(
    "state",
    "ledger",
    "fields",
    "integrate",
    "random",
    "emitters",
    "walls",
    "contacts",
    "elements",
    "sort",
    "grid",
    "fluid",
    "tracers",
    "dress"
);

/// The overrides of state.wgsl, and the kernels that are built for each set of them.
const TRAITS: [&str; 6] = ["HAS_FORCES", "HAS_EMITTERS", "HAS_WALLS", "HAS_THIN_WALLS", "HAS_SOLIDS", "HAS_MOTIONS"];
const TAILORED: [&str; 5] = ["fly", "end_stage", "leap", "weigh", "trace"];
type Traits = [bool; 6];

pub struct Gpu {
    device: Device,
    queue: Queue,
    name: String,
    is_hardware: bool,
    /// Milliseconds on a steady clock.
    now: fn() -> f64,
    /// How many errors the device has reported. It skips the whole of a submission that has one, such as a refused kernel.
    errors: Arc<AtomicUsize>,
    /// Made when a scene first needs them, as each pipeline is.
    shared: OnceLock<Shared>,
    pipelines: Mutex<BTreeMap<(&'static str, Traits), ComputePipeline>>,
}

struct Shared {
    module: ShaderModule,
    /// The state, and what is drawn of it.
    layouts: [BindGroupLayout; 2],
}

/// What to ask of an adapter that is to compute: WebGPU's default limits, but for the largest buffers that it has.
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
    /// The device's errors go to `log` from now on.
    pub fn new(adapter: &Adapter, device: Device, queue: Queue, now: fn() -> f64, log: fn(&str)) -> Self {
        let errors = Arc::new(AtomicUsize::new(0));
        let counted = errors.clone();
        // The default is to panic. A run gives up its steps since its last snapshot instead, and goes on without the device.
        device.on_uncaptured_error(Arc::new(move |error| {
            counted.fetch_add(1, Ordering::Relaxed);
            log(&error.to_string());
        }));
        let AdapterInfo { name, device_type, .. } = adapter.get_info();
        let is_hardware =
            device_type != DeviceType::Cpu && !["SwiftShader", "llvmpipe"].iter().any(|own| name.contains(own));
        Self { device, queue, name, is_hardware, now, errors, shared: OnceLock::new(), pipelines: Mutex::default() }
    }

    fn errors(&self) -> usize {
        self.errors.load(Ordering::Relaxed)
    }

    /// This machine's quickest adapter. `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` choose another.
    #[cfg(feature = "native-gpu")]
    pub fn open() -> Result<Self, String> {
        Self::open_with(&|_| {})
    }

    #[cfg(feature = "native-gpu")]
    fn open_with(adjust: &dyn Fn(&mut Limits)) -> Result<Self, String> {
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
        let mut wanted = requirements(&adapter);
        adjust(&mut wanted.required_limits);
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|error| format!("{} cannot be used: {error}.", adapter.get_info().name))?;
        static START: OnceLock<std::time::Instant> = OnceLock::new();
        let now = || 1000.0 * START.get_or_init(std::time::Instant::now).elapsed().as_secs_f64();
        Ok(Self::new(&adapter, device, queue, now, |error| eprintln!("warning: {error}")))
    }

    fn shared(&self) -> &Shared {
        self.shared.get_or_init(|| {
            let layout = |kinds: &[(BufferBindingType, bool)]| {
                let entry = |(binding, &(ty, has_dynamic_offset))| BindGroupLayoutEntry {
                    binding,
                    visibility: ShaderStages::COMPUTE,
                    ty: BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
                    count: None,
                };
                let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
                self.device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
            };
            let [uniform, moving] = [false, true].map(|moves| (BufferBindingType::Uniform, moves));
            let [written, read] = [false, true].map(|read_only| (BufferBindingType::Storage { read_only }, false));
            let source = ShaderSource::Wgsl(SOURCE.into());
            Shared {
                module: self.device.create_shader_module(ShaderModuleDescriptor { label: None, source }),
                layouts: [
                    layout(&[uniform, moving, moving, written, written, written, written, written, read]),
                    layout(&[uniform, written]),
                ],
            }
        })
    }

    fn pipeline(&self, kernel: &'static str, traits: Traits) -> ComputePipeline {
        let traits = if TAILORED.contains(&kernel) { traits } else { [true; 6] };
        let Shared { module, layouts } = self.shared();
        let make = || {
            let constants: Vec<_> = TRAITS.into_iter().zip(traits.map(f64::from)).collect();
            let groups =
                &[Some(&layouts[0]), Some(&layouts[1])][..if dress::KERNELS.contains(&kernel) { 2 } else { 1 }];
            let layout = PipelineLayoutDescriptor { label: None, bind_group_layouts: groups, immediate_size: 0 };
            self.device.create_compute_pipeline(&ComputePipelineDescriptor {
                label: Some(kernel),
                layout: Some(&self.device.create_pipeline_layout(&layout)),
                module,
                entry_point: Some(kernel),
                compilation_options: PipelineCompilationOptions { constants: &constants, ..Default::default() },
                cache: None,
            })
        };
        self.pipelines.lock().expect("nothing panics with it").entry((kernel, traits)).or_insert_with(make).clone()
    }

    /// It starts as zeros.
    fn buffer(&self, bytes: usize, usage: BufferUsages) -> Owned {
        let size = bytes.max(16) as u64;
        Owned(self.device.create_buffer(&BufferDescriptor { label: None, size, usage, mapped_at_creation: false }))
    }

    /// Each entry is a buffer, with the size of the part that is bound if that is not the whole.
    fn bind(&self, group: usize, buffers: &[(&Buffer, u64)]) -> BindGroup {
        let entry = |(binding, &(buffer, size)): (u32, _)| BindGroupEntry {
            binding,
            resource: BindingResource::Buffer(BufferBinding { buffer, offset: 0, size: BufferSize::new(size) }),
        };
        let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
        self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout: &self.shared().layouts[group],
            entries: &entries,
        })
    }
}

/// A buffer that is freed when it is dropped. A browser would keep it until it collects garbage.
struct Owned(Buffer);

impl Owned {
    /// Reads it once it is mapped. A browser's copy of it may not be aligned.
    fn contents<T: bytemuck::Pod>(&self) -> Vec<T> {
        let Ok(bytes) = self.0.get_mapped_range(..) else { return Vec::new() };
        let mut items = vec![T::zeroed(); bytes.len() / size_of::<T>()];
        bytemuck::cast_slice_mut(&mut items).copy_from_slice(&bytes);
        items
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

impl Host for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_hardware(&self) -> bool {
        self.is_hardware
    }

    fn twin(self: Arc<Self>, model: &Arc<Model>, state: &State<f32>) -> Result<Box<dyn remote::Twin>, String> {
        Ok(Box::new(Twin::new(self, model, state)?))
    }
}
