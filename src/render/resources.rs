//! Short forms of the wgpu calls that the renderer's parts share.

use wgpu::*;

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth24Plus;
/// The samples in each pixel of the main pass, for multisample antialiasing.
pub const MSAA_SAMPLES: u32 = 4;
/// The vertices of a quadrilateral that is drawn as a triangle strip.
pub const QUAD_VERTICES: std::ops::Range<u32> = 0..4;
/// Clears a depth buffer to the far plane.
pub const CLEAR_DEPTH: LoadOp<f32> = LoadOp::Clear(1.0);

/// A bind group layout whose bindings have these types, and are numbered from `first_binding`.
pub fn bind_group_layout(
    device: &Device,
    visibility: ShaderStages,
    first_binding: u32,
    types: &[BindingType],
) -> BindGroupLayout {
    let entry = |(binding, &ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (first_binding..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// A bind group of these resources, whose bindings are numbered from `first_binding`.
pub fn bind_group(
    device: &Device,
    layout: &BindGroupLayout,
    first_binding: u32,
    resources: &[BindingResource],
) -> BindGroup {
    let entries: Vec<_> = (first_binding..)
        .zip(resources)
        .map(|(binding, resource)| BindGroupEntry { binding, resource: resource.clone() })
        .collect();
    device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// Describes a two-dimensional texture with one mip level and one sample.
pub fn texture_2d(width: u32, height: u32, format: TextureFormat, usage: TextureUsages) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// Describes a sampler with bilinear filtering that clamps at the edges.
pub fn linear_sampler() -> SamplerDescriptor<'static> {
    SamplerDescriptor { mag_filter: FilterMode::Linear, min_filter: FilterMode::Linear, ..Default::default() }
}

/// A buffer of this many bytes that the queue can write to.
pub fn writable_buffer(device: &Device, bytes: usize, usage: BufferUsages) -> Buffer {
    device.create_buffer(&BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

pub fn depth_attachment(view: &TextureView, load: LoadOp<f32>, store: StoreOp) -> RenderPassDepthStencilAttachment<'_> {
    RenderPassDepthStencilAttachment { view, depth_ops: Some(Operations { load, store }), stencil_ops: None }
}

/// Begins a pass with no multisampling, which clears its colour targets, and sets its pipeline and its globals.
pub fn begin_pass<'a>(
    encoder: &'a mut CommandEncoder,
    targets: &[&TextureView],
    depth: Option<(&TextureView, LoadOp<f32>)>,
    pipeline: &RenderPipeline,
    globals: &BindGroup,
) -> RenderPass<'a> {
    let cleared = |&view| {
        Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() })
    };
    let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: &targets.iter().map(cleared).collect::<Vec<_>>(),
        depth_stencil_attachment: depth.map(|(view, load)| depth_attachment(view, load, StoreOp::Store)),
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, globals, &[]);
    pass
}

/// Draws one quadrilateral for each of the first `count` instances in a buffer.
pub fn draw_quads(pass: &mut RenderPass, instances: BufferSlice, count: u32) {
    pass.set_vertex_buffer(0, instances);
    pass.draw(QUAD_VERTICES, 0..count);
}
