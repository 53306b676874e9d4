//! The pipelines, and the layouts of what they bind.

use super::picture::{Sheet, Solid, Sprite, Stroke, Vertex};
use wgpu::*;

pub const DEPTH: TextureFormat = TextureFormat::Depth24Plus;
pub const SAMPLES: u32 = 4;

macro_rules! shader {
    ($name:literal) => {
        ShaderModuleDescriptor {
            label: Some($name),
            source: ShaderSource::Wgsl(
                concat!(
                    include_str!("../../shaders/render/common.wgsl"),
                    include_str!(concat!("../../shaders/render/", $name))
                )
                .into(),
            ),
        }
    };
}

pub struct Pipelines {
    pub globals_layout: BindGroupLayout,
    pub shadow_layout: BindGroupLayout,
    pub texture_layout: BindGroupLayout,
    pub shadows: RenderPipeline,
    pub solids: RenderPipeline,
    pub sheets: RenderPipeline,
    pub strokes: RenderPipeline,
    pub sprites: RenderPipeline,
}

fn buffer<T>(step_mode: VertexStepMode, attributes: &[VertexAttribute]) -> Option<VertexBufferLayout<'_>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

fn bindings(device: &Device, visibility: ShaderStages, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// How a pass's shapes meet what is already there.
#[derive(Clone, Copy, PartialEq)]
enum Finish {
    DepthOnly,
    Opaque,
    /// Strips of two triangles, blended over the opaque shapes.
    Translucent(Option<Face>),
}

impl Pipelines {
    pub fn new(device: &Device, format: TextureFormat) -> Self {
        let uniform =
            BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: false, min_binding_size: None };
        let sampled = |sample_type, sampler| {
            let texture =
                BindingType::Texture { sample_type, view_dimension: TextureViewDimension::D2, multisampled: false };
            bindings(device, ShaderStages::FRAGMENT, &[texture, BindingType::Sampler(sampler)])
        };
        let globals_layout = bindings(device, ShaderStages::VERTEX_FRAGMENT, &[uniform]);
        let shadow_layout = sampled(TextureSampleType::Depth, SamplerBindingType::Comparison);
        let texture_layout = sampled(TextureSampleType::Float { filterable: true }, SamplerBindingType::Filtering);
        let groups = [Some(&globals_layout), Some(&shadow_layout), Some(&texture_layout)];

        let pipeline = |module: &ShaderModule,
                        group_count: usize,
                        buffers: &[Option<VertexBufferLayout>],
                        finish: Finish| {
            let layout =
                PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups[..group_count], immediate_size: 0 };
            let (topology, cull_mode, blend) = match finish {
                Finish::Translucent(cull) => {
                    (PrimitiveTopology::TriangleStrip, cull, Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING))
                }
                _ => (PrimitiveTopology::TriangleList, None, None),
            };
            let targets = [Some(ColorTargetState { format, blend, write_mask: ColorWrites::ALL })];
            let colored = finish != Finish::DepthOnly;
            let entry_point = Some(if colored { "vertex" } else { "cast_shadow" });
            device.create_render_pipeline(&RenderPipelineDescriptor {
                label: None,
                layout: Some(&device.create_pipeline_layout(&layout)),
                vertex: VertexState { module, entry_point, compilation_options: Default::default(), buffers },
                primitive: PrimitiveState { topology, cull_mode, ..Default::default() },
                depth_stencil: Some(DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(blend.is_none()),
                    depth_compare: Some(CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: MultisampleState { count: if colored { SAMPLES } else { 1 }, ..Default::default() },
                fragment: colored.then(|| FragmentState {
                    module,
                    entry_point: Some("fragment"),
                    compilation_options: Default::default(),
                    targets: &targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };

        let vertex = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2];
        let solid = vertex_attr_array![3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Unorm8x4, 7 => Unorm8x4, 8 => Unorm8x4];
        let sheet = vertex_attr_array![0 => Float32x4, 1 => Float32x3, 2 => Float32x3, 3 => Float32x4, 4 => Unorm8x4, 5 => Unorm8x4];
        let stroke = vertex_attr_array![0 => Float32x4, 1 => Float32x3, 2 => Unorm8x4];
        let sprite = vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4, 3 => Unorm8x4];
        let meshes =
            [buffer::<Vertex>(VertexStepMode::Vertex, &vertex), buffer::<Solid>(VertexStepMode::Instance, &solid)];
        let [solid_shader, sheet_shader, stroke_shader, sprite_shader] =
            [shader!("solid.wgsl"), shader!("sheet.wgsl"), shader!("stroke.wgsl"), shader!("sprite.wgsl")]
                .map(|source| device.create_shader_module(source));
        Self {
            shadows: pipeline(&solid_shader, 1, &meshes, Finish::DepthOnly),
            solids: pipeline(&solid_shader, 3, &meshes, Finish::Opaque),
            sheets: pipeline(
                &sheet_shader,
                2,
                &[buffer::<Sheet>(VertexStepMode::Instance, &sheet)],
                Finish::Translucent(Some(Face::Back)),
            ),
            strokes: pipeline(
                &stroke_shader,
                1,
                &[buffer::<Stroke>(VertexStepMode::Instance, &stroke)],
                Finish::Translucent(None),
            ),
            sprites: pipeline(
                &sprite_shader,
                3,
                &[buffer::<Sprite>(VertexStepMode::Instance, &sprite)],
                Finish::Translucent(None),
            ),
            globals_layout,
            shadow_layout,
            texture_layout,
        }
    }
}
