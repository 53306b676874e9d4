//! The pipelines, and the layouts of what they bind.

use crate::view::draw::list::{Sheet, Solid, Sprite, Stroke, Vertex};
use wgpu::*;

pub const DEPTH: TextureFormat = TextureFormat::Depth24Plus;
pub const SAMPLES: u32 = 4;

/// A module of the common file and then these.
macro_rules! shader {
    ($device:expr, $($name:literal),+) => {
        module($device, &[$(include_str!(concat!("../../shaders/render/", $name))),+])
    };
}

fn module(device: &Device, files: &[&str]) -> ShaderModule {
    let source = include_str!("../../shaders/render/common.wgsl").to_owned() + &files.concat();
    device.create_shader_module(ShaderModuleDescriptor { label: None, source: ShaderSource::Wgsl(source.into()) })
}

/// Catches what a device refuses, such as a shader that its compiler cannot take. WebGPU reports that only later, and
/// meanwhile hands out objects that draw nothing.
pub struct ErrorScope {
    // Scopes must end in the reverse order of their beginning, and fields are dropped from the top down.
    internal: ErrorScopeGuard,
    validation: ErrorScopeGuard,
}

impl ErrorScope {
    pub fn begin(device: &Device) -> Self {
        let validation = device.push_error_scope(ErrorFilter::Validation);
        Self { internal: device.push_error_scope(ErrorFilter::Internal), validation }
    }

    /// Ends the scope at once, and later gives the message of an error that was made within it.
    pub fn end(self) -> impl Future<Output = Result<(), String>> {
        let internal = self.internal.pop();
        let validation = self.validation.pop();
        async { internal.await.or(validation.await).map_or(Ok(()), |error| Err(error.to_string())) }
    }
}

pub struct Pipelines {
    pub globals_layout: BindGroupLayout,
    pub shadow_layout: BindGroupLayout,
    pub texture_layout: BindGroupLayout,
    solid_shader: ShaderModule,
    /// A liquid's pipelines are built when one is first drawn, but a refusal of their shaders must be known at the start.
    pub drop_shader: ShaderModule,
    pub liquid_shader: ShaderModule,
    pub solids: RenderPipeline,
    pub sheets: RenderPipeline,
    pub strokes: RenderPipeline,
    pub sprites: RenderPipeline,
}

pub fn buffer<T>(step_mode: VertexStepMode, attributes: &[VertexAttribute]) -> Option<VertexBufferLayout<'_>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

/// They are numbered from `first`.
pub fn bindings(device: &Device, visibility: ShaderStages, first: u32, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (first..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// All that differs between pipelines.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub module: &'a ShaderModule,
    pub vertex: &'a str,
    pub fragment: &'a str,
    pub groups: &'a [Option<&'a BindGroupLayout>],
    pub buffers: &'a [Option<VertexBufferLayout<'a>>],
    pub topology: PrimitiveTopology,
    pub cull_mode: Option<Face>,
    /// Those of its targets. With none it only writes depths.
    pub formats: &'a [TextureFormat],
    pub blend: Option<BlendState>,
    /// Whether it writes depths, where it is tested against them.
    pub depth: Option<bool>,
    pub samples: u32,
}

impl<'a> Plan<'a> {
    /// One that draws strips of two triangles.
    pub fn strips(module: &'a ShaderModule) -> Self {
        Self {
            module,
            vertex: "vertex",
            fragment: "fragment",
            groups: &[],
            buffers: &[],
            topology: PrimitiveTopology::TriangleStrip,
            cull_mode: None,
            formats: &[],
            blend: None,
            depth: Some(false),
            samples: 1,
        }
    }

    pub fn build(self, device: &Device) -> RenderPipeline {
        let Self { module, buffers, topology, cull_mode, blend, .. } = self;
        let layout = PipelineLayoutDescriptor { label: None, bind_group_layouts: self.groups, immediate_size: 0 };
        let targets: Vec<_> = self
            .formats
            .iter()
            .map(|&format| Some(ColorTargetState { format, blend, write_mask: ColorWrites::ALL }))
            .collect();
        device.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: Default::default(),
                buffers,
            },
            primitive: PrimitiveState { topology, cull_mode, ..Default::default() },
            depth_stencil: self.depth.map(|writes| DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(writes),
                depth_compare: Some(CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: MultisampleState { count: self.samples, ..Default::default() },
            fragment: (!targets.is_empty()).then(|| FragmentState {
                module,
                entry_point: Some(self.fragment),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Builds a plan for lit meshes.
fn for_meshes(device: &Device, plan: Plan) -> RenderPipeline {
    let vertex = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2];
    let solid =
        vertex_attr_array![3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Unorm8x4, 7 => Unorm8x4, 8 => Unorm8x4];
    let buffers =
        [buffer::<Vertex>(VertexStepMode::Vertex, &vertex), buffer::<Solid>(VertexStepMode::Instance, &solid)];
    Plan { buffers: &buffers, topology: PrimitiveTopology::TriangleList, blend: None, depth: Some(true), ..plan }
        .build(device)
}

impl Pipelines {
    pub fn new(device: &Device, format: TextureFormat) -> Self {
        let uniform =
            BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size: None };
        let sampled = |sample_type, sampler| {
            let texture =
                BindingType::Texture { sample_type, view_dimension: TextureViewDimension::D2, multisampled: false };
            bindings(device, ShaderStages::FRAGMENT, 0, &[texture, BindingType::Sampler(sampler)])
        };
        let globals_layout = bindings(device, ShaderStages::VERTEX_FRAGMENT, 0, &[uniform]);
        let shadow_layout = sampled(TextureSampleType::Depth, SamplerBindingType::Comparison);
        let texture_layout = sampled(TextureSampleType::Float { filterable: true }, SamplerBindingType::Filtering);
        let groups = [Some(&globals_layout), Some(&shadow_layout), Some(&texture_layout)];

        let sheet = vertex_attr_array![0 => Float32x4, 1 => Float32x3, 2 => Float32x3, 3 => Float32x4, 4 => Unorm8x4, 5 => Unorm8x4];
        let stroke = vertex_attr_array![0 => Float32x4, 1 => Float32x3, 2 => Unorm8x4];
        let sprite = vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4, 3 => Unorm8x4];
        let (solid_shader, blend) = (shader!(device, "solid.wgsl"), Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        let seen = Plan { groups: &groups, formats: &[format], blend, samples: SAMPLES, ..Plan::strips(&solid_shader) };
        let translucent = |module: ShaderModule, count: usize, instances, cull_mode| {
            Plan { module: &module, groups: &groups[..count], buffers: &[instances], cull_mode, ..seen }.build(device)
        };
        Self {
            solids: for_meshes(device, seen),
            sheets: translucent(
                shader!(device, "sheet.wgsl"),
                2,
                buffer::<Sheet>(VertexStepMode::Instance, &sheet),
                Some(Face::Back),
            ),
            strokes: translucent(
                shader!(device, "stroke.wgsl"),
                1,
                buffer::<Stroke>(VertexStepMode::Instance, &stroke),
                None,
            ),
            sprites: translucent(
                shader!(device, "sprite.wgsl"),
                3,
                buffer::<Sprite>(VertexStepMode::Instance, &sprite),
                None,
            ),
            solid_shader,
            drop_shader: shader!(device, "depth.wgsl", "drop.wgsl"),
            liquid_shader: shader!(device, "depth.wgsl", "liquid.wgsl"),
            globals_layout,
            shadow_layout,
            texture_layout,
        }
    }

    /// One that draws only the depths of meshes, as the named function of the shader places them.
    pub fn depth_only(&self, device: &Device, vertex: &str) -> RenderPipeline {
        for_meshes(device, Plan { vertex, groups: &[Some(&self.globals_layout)], ..Plan::strips(&self.solid_shader) })
    }
}
