//! Draws a liquid's surface in screen space. Its balls go into small textures of their own, where they are smoothed, and the
//! result is shaded over a copy of the rest of the picture.

use super::pipelines::{DEPTH, Pipelines, Plan, SAMPLES, bindings, buffer};
use super::renderer::{begin, bind, flat_texture};
use crate::backend::gpu::DeviceInstances;
use crate::view::draw::list::{Droplet, Picture};
use wgpu::*;

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
/// The longest side of those textures.
const FINEST: f32 = 1000.0;

pub struct Liquid {
    inputs: BindGroupLayout,
    occluders: RenderPipeline,
    absorb: RenderPipeline,
    surface: RenderPipeline,
    smooth: [RenderPipeline; 2],
    normals: RenderPipeline,
    polish: [RenderPipeline; 2],
    shade: RenderPipeline,
    canvas: Option<Canvas>,
}

struct Canvas {
    /// Depths and absorbances, the same again for smoothing to go back and forth, a depth buffer, and what is behind.
    textures: [Texture; 6],
    views: [TextureView; 6],
    /// For reading the first pair, the second, and the first with normals in either of the second.
    groups: [BindGroup; 4],
}

impl Liquid {
    pub fn new(device: &Device, shared: &Pipelines, format: TextureFormat) -> Self {
        let sample_type = TextureSampleType::Float { filterable: true };
        let texture =
            BindingType::Texture { sample_type, view_dimension: TextureViewDimension::D2, multisampled: false };
        let types = [texture, texture, texture, texture, BindingType::Sampler(SamplerBindingType::Filtering)];
        let inputs = bindings(device, ShaderStages::FRAGMENT, 2, &types);
        let Pipelines { drop_shader: drops, liquid_shader: screen, .. } = shared;
        let (groups, attributes) =
            ([Some(&shared.globals_layout), Some(&inputs)], vertex_attr_array![0 => Float32x4, 1 => Float32x4]);
        let buffers = [buffer::<Droplet>(VertexStepMode::Instance, &attributes)];
        let flat = Plan { module: screen, groups: &groups, formats: &[FORMAT], depth: None, ..Plan::strips(screen) };
        let ball = Plan { module: drops, groups: &groups[..1], buffers: &buffers, depth: Some(true), ..flat };
        let add = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
        let (adding, over) =
            (Some(BlendState { color: add, alpha: add }), Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING));
        Self {
            occluders: shared.depth_only(device, "occlude"),
            absorb: Plan { fragment: "absorb", blend: adding, depth: Some(false), ..ball }.build(device),
            surface: Plan { fragment: "surface", ..ball }.build(device),
            smooth: ["smooth_across", "smooth_down"]
                .map(|fragment| Plan { fragment, formats: &[FORMAT; 2], ..flat }.build(device)),
            normals: Plan { fragment: "find_normal", ..flat }.build(device),
            polish: ["polish_across", "polish_down"].map(|fragment| Plan { fragment, ..flat }.build(device)),
            shade: Plan {
                fragment: "shade",
                formats: &[format],
                blend: over,
                depth: Some(false),
                samples: SAMPLES,
                ..flat
            }
            .build(device),
            inputs,
            canvas: None,
        }
    }

    /// Fits its textures to a picture, and returns the one for the rest of that picture to be drawn into.
    pub fn prepare(&mut self, device: &Device, picture: &Picture, target: &Texture) -> TextureView {
        let [width, height] = picture.globals.size;
        let [width, height] = [width, height]
            .map(|side| (side * (FINEST / width.max(height)).min(picture.globals.pixel_ratio)).ceil() as u32);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let small = |format| flat_texture(width.max(1), height.max(1), format, usage);
        let shapes = [FORMAT, FORMAT, FORMAT, FORMAT, DEPTH].map(small);
        let [a, b, c, d, depth] = shapes;
        let shapes = [a, b, c, d, depth, flat_texture(target.width(), target.height(), target.format(), usage)];
        let is_outgrown =
            |canvas: &mut Canvas| canvas.textures.iter().zip(&shapes).any(|(own, shape)| own.size() != shape.size);
        self.canvas.take_if(is_outgrown).iter().flat_map(|canvas| &canvas.textures).for_each(Texture::destroy);
        let canvas = self.canvas.get_or_insert_with(|| {
            let textures = shapes.map(|shape| device.create_texture(&shape));
            let views = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
            let smooth = SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                ..Default::default()
            };
            let sampler = device.create_sampler(&smooth);
            let groups = [[0, 1, 5, 5], [2, 3, 5, 5], [0, 1, 2, 5], [0, 1, 3, 5]].map(|chosen| {
                let [a, b, c, d] = chosen.map(|index| BindingResource::TextureView(&views[index]));
                bind(device, &self.inputs, 2, &[a, b, c, d, BindingResource::Sampler(&sampler)])
            });
            Canvas { textures, views, groups }
        });
        canvas.views[5].clone()
    }

    /// Makes the surface from some drops. `draw_solids` draws what can hide them.
    pub fn shape(
        &self,
        encoder: &mut CommandEncoder,
        globals: &BindGroup,
        drops: &[DeviceInstances],
        draw_solids: &dyn Fn(&mut RenderPass),
    ) {
        let Some(Canvas { views: [depths, absorbances, spare_depths, spare_absorbances, depth, _], groups, .. }) =
            &self.canvas
        else {
            return;
        };
        let (clear, keep) = (Some((depth, LoadOp::Clear(1.0))), Some((depth, LoadOp::Load)));
        let mut pass = begin(encoder, &[], clear, &self.occluders, globals);
        draw_solids(&mut pass);
        drop(pass);
        for (target, depth, pipeline) in [(absorbances, keep, &self.absorb), (depths, clear, &self.surface)] {
            let mut pass = begin(encoder, &[target], depth, pipeline, globals);
            for DeviceInstances { buffer, count } in drops.iter().filter(|drops| drops.count > 0) {
                pass.set_vertex_buffer(0, buffer.slice(..));
                pass.draw(0..4, 0..*count);
            }
        }
        let across = (&[spare_depths, spare_absorbances][..], &self.smooth[0], &groups[0]);
        let down = (&[depths, absorbances][..], &self.smooth[1], &groups[1]);
        let normals = [
            (&[spare_depths][..], &self.normals, &groups[0]),
            (&[spare_absorbances], &self.polish[0], &groups[2]),
            (&[spare_depths], &self.polish[1], &groups[3]),
        ];
        for (targets, pipeline, inputs) in [across, down, across, down].into_iter().chain(normals) {
            let mut pass = begin(encoder, targets, None, pipeline, globals);
            pass.set_bind_group(1, inputs, &[]);
            pass.draw(0..4, 0..1);
        }
    }

    /// Lays it over the picture.
    pub fn shade(&self, pass: &mut RenderPass) {
        pass.set_pipeline(&self.shade);
        pass.set_bind_group(1, self.canvas.as_ref().map(|canvas| &canvas.groups[2]), &[]);
        pass.draw(0..4, 0..1);
    }
}
