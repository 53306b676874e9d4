//! Draws pictures. It keeps nothing that belongs to one figure, so one renderer serves them all, and a new one can take
//! over when a device is lost.

use super::liquid::Liquid;
use super::pipelines::{DEPTH, ErrorScope, Pipelines, SAMPLES};
use crate::backend::gpu::DeviceInstances;
use crate::view::draw::Image;
use crate::view::draw::list::DeviceSprites;
use crate::view::draw::list::{Batch, Globals, Mesh, Picture, SHADOW_MAP_SIZE, Solid, Sprite};
use crate::view::draw::meshes::Meshes;
use std::ops::Range;
use std::rc::{Rc, Weak};
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::*;

pub struct Renderer {
    pub device: Device,
    pub queue: Queue,
    format: TextureFormat,
    pipelines: Pipelines,
    shadows: RenderPipeline,
    /// Made when a picture first has one.
    liquid: Option<Liquid>,
    globals: (Buffer, BindGroup),
    shadow_map: (TextureView, BindGroup),
    mesh_vertices: Buffer,
    mesh_indices: Buffer,
    mesh_runs: Vec<(Mesh, Range<u32>)>,
    /// The picture's triangles, solids, sheets, strokes, sprites and drops.
    streams: [Buffer; 6],
    /// An image's texture goes when the last figure that holds the image does.
    textures: Vec<(Weak<Image>, BindGroup)>,
    white: Rc<Image>,
    /// Multisampled colour and depth, of the target's size.
    attachments: Option<[Texture; 2]>,
}

/// The resources are numbered from `first`.
pub(super) fn bind(device: &Device, layout: &BindGroupLayout, first: u32, resources: &[BindingResource]) -> BindGroup {
    let entries: Vec<_> = (first..)
        .zip(resources)
        .map(|(binding, resource)| BindGroupEntry { binding, resource: resource.clone() })
        .collect();
    device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub(super) fn flat_texture(
    width: u32,
    height: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureDescriptor<'static> {
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn empty_buffer(device: &Device, size: usize, usage: BufferUsages) -> Buffer {
    device.create_buffer(&BufferDescriptor {
        label: None,
        size: size as u64,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

fn depth_of((view, load): (&TextureView, LoadOp<f32>), store: StoreOp) -> RenderPassDepthStencilAttachment<'_> {
    RenderPassDepthStencilAttachment { view, depth_ops: Some(Operations { load, store }), stencil_ops: None }
}

/// Begins a pass into targets that start out clear, with no multisampling.
pub(super) fn begin<'a>(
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
        depth_stencil_attachment: depth.map(|depth| depth_of(depth, StoreOp::Store)),
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, globals, &[]);
    pass
}

const SMOOTH: FilterMode = FilterMode::Linear;

impl Renderer {
    /// `format` must not be an sRGB one: the shaders encode their own colours. It fails if the adapter gives no device, or
    /// the device refuses a shader or a pipeline.
    pub async fn new(adapter: &Adapter, format: TextureFormat) -> Result<Self, String> {
        let required_limits = Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits());
        let wanted = match cfg!(feature = "webgl") {
            true => DeviceDescriptor { required_limits, ..Default::default() },
            false => crate::backend::gpu::requirements(adapter),
        };
        let (device, queue) = adapter.request_device(&wanted).await.map_err(|error| error.to_string())?;
        let scope = ErrorScope::begin(&device);
        let pipelines = Pipelines::new(&device, format);
        let shadows = pipelines.depth_only(&device, "cast_shadow");
        scope.end().await?;
        let globals = empty_buffer(&device, size_of::<Globals>(), BufferUsages::UNIFORM);
        let globals_group = bind(&device, &pipelines.globals_layout, 0, &[globals.as_entire_binding()]);

        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let shadow_map = device
            .create_texture(&flat_texture(SHADOW_MAP_SIZE, SHADOW_MAP_SIZE, DEPTH, usage))
            .create_view(&Default::default());
        let compare = Some(CompareFunction::LessEqual);
        let sampler = device.create_sampler(&SamplerDescriptor {
            mag_filter: SMOOTH,
            min_filter: SMOOTH,
            compare,
            ..Default::default()
        });
        let shadow_group = bind(
            &device,
            &pipelines.shadow_layout,
            0,
            &[BindingResource::TextureView(&shadow_map), BindingResource::Sampler(&sampler)],
        );

        let meshes = Meshes::build();
        let filled =
            |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        Ok(Self {
            mesh_vertices: filled(bytemuck::cast_slice(&meshes.vertices), BufferUsages::VERTEX),
            mesh_indices: filled(bytemuck::cast_slice(&meshes.indices), BufferUsages::INDEX),
            mesh_runs: meshes.runs,
            streams: [(); 6].map(|()| empty_buffer(&device, 1 << 12, BufferUsages::VERTEX)),
            textures: Vec::new(),
            white: Rc::new(Image { width: 1, height: 1, levels: vec![vec![255; 4]] }),
            attachments: None,
            shadows,
            liquid: None,
            globals: (globals, globals_group),
            shadow_map: (shadow_map, shadow_group),
            device,
            queue,
            format,
            pipelines,
        })
    }

    /// Builds the pipelines that a picture is the first to need, if it needs any. The future says whether the device took them.
    pub fn prepare(&mut self, picture: &Picture) -> Option<impl Future<Output = Result<(), String>> + use<>> {
        (picture.has_liquid() && self.liquid.is_none()).then(|| {
            let scope = ErrorScope::begin(&self.device);
            self.liquid = Some(Liquid::new(&self.device, &self.pipelines, self.format));
            scope.end()
        })
    }

    /// Draws into the top left `size` pixels of the target.
    pub fn draw(&mut self, picture: &Picture, target: &Texture, size: [u32; 2]) {
        self.upload(picture);
        let [color, depth] = self.attachments_for(target);
        let mut encoder = self.device.create_command_encoder(&Default::default());

        if picture.globals.shadow_strength > 0.0 {
            let mut pass = begin(
                &mut encoder,
                &[],
                Some((&self.shadow_map.0, LoadOp::Clear(1.0))),
                &self.shadows,
                &self.globals.1,
            );
            picture
                .batches
                .iter()
                .filter(|batch| batch.casts_shadow)
                .for_each(|batch| self.draw_batch(&mut pass, batch));
        }
        let behind = picture.has_liquid().then(|| {
            let liquid = self.liquid.get_or_insert_with(|| Liquid::new(&self.device, &self.pipelines, self.format));
            liquid.prepare(&self.device, picture, target)
        });
        let (liquid, target) =
            (self.liquid.as_ref().filter(|_| behind.is_some()), target.create_view(&Default::default()));
        if let Some(liquid) = liquid {
            let solids = |pass: &mut RenderPass| picture.batches.iter().for_each(|batch| self.draw_batch(pass, batch));
            let drops = [
                &picture.device_droplets[..],
                &[DeviceInstances { buffer: self.streams[5].clone(), count: picture.drops.len() as u32 }],
            ]
            .concat();
            liquid.shape(&mut encoder, &self.globals.1, &drops, &solids);
        }

        // A liquid goes on last, over the rest, which it sees a copy of.
        let [r, g, b] = picture.background.map(f64::from);
        for (layer, resolved) in behind.iter().chain([&target]).enumerate() {
            let store = if layer == 0 && liquid.is_some() { StoreOp::Store } else { StoreOp::Discard };
            let (load, far) = if layer == 0 {
                (LoadOp::Clear(Color { r, g, b, a: 1.0 }), LoadOp::Clear(1.0))
            } else {
                (LoadOp::Load, LoadOp::Load)
            };
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                color_attachments: &[Some(RenderPassColorAttachment {
                    view: &color,
                    depth_slice: None,
                    resolve_target: Some(resolved),
                    ops: Operations { load, store },
                })],
                depth_stencil_attachment: Some(depth_of((&depth, far), store)),
                ..Default::default()
            });
            pass.set_viewport(0.0, 0.0, size[0] as f32, size[1] as f32, 0.0, 1.0);
            pass.set_bind_group(0, &self.globals.1, &[]);
            match liquid.filter(|_| layer > 0) {
                Some(liquid) => liquid.shade(&mut pass),
                None => self.draw_shapes(&mut pass, picture),
            }
        }
        self.queue.submit([encoder.finish()]);
        // On WebGL2, what is left of a destroyed texture is freed only by this.
        _ = self.device.poll(PollType::Poll);
    }

    fn draw_shapes(&self, pass: &mut RenderPass, picture: &Picture) {
        pass.set_pipeline(&self.pipelines.solids);
        pass.set_bind_group(1, &self.shadow_map.1, &[]);
        for batch in &picture.batches {
            pass.set_bind_group(2, self.texture(batch.texture.as_ref().unwrap_or(&self.white)), &[]);
            self.draw_batch(pass, batch);
        }
        let [_, _, sheets, strokes, sprites, _] = &self.streams;
        let strips = [
            (&self.pipelines.sheets, sheets, picture.sheets.len()),
            (&self.pipelines.strokes, strokes, picture.strokes.len()),
        ];
        let dots = picture
            .device_dots
            .iter()
            .map(|DeviceInstances { buffer, count }| (&self.pipelines.strokes, buffer, *count as usize));
        for (pipeline, buffer, count) in strips.into_iter().chain(dots).filter(|strip| strip.2 > 0) {
            pass.set_pipeline(pipeline);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..4, 0..count as u32);
        }
        pass.set_pipeline(&self.pipelines.sprites);
        let mut first = 0;
        for alike in picture.sprites.list.chunk_by(|a, b| a.texture == b.texture) {
            pass.set_bind_group(2, self.texture(&picture.sprites.textures[usize::from(alike[0].texture)]), &[]);
            pass.set_vertex_buffer(0, sprites.slice((first * size_of::<Sprite>()) as u64..));
            pass.draw(0..4, 0..alike.len() as u32);
            first += alike.len();
        }
        for DeviceSprites { instances: DeviceInstances { buffer, count }, texture } in &picture.device_sprites {
            pass.set_bind_group(2, self.texture(&picture.sprites.textures[usize::from(*texture)]), &[]);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..4, 0..*count);
        }
    }

    fn draw_batch(&self, pass: &mut RenderPass, batch: &Batch) {
        let [mut triangles, mut solids, ..] = self.streams.each_ref();
        if let Some(DeviceInstances { buffer, .. }) = &batch.on_device {
            *if matches!(batch.mesh, Mesh::Triangles(_)) { &mut triangles } else { &mut solids } = buffer;
        }
        // WebGL2 cannot start a draw at a later instance, so the buffer is bound from there.
        pass.set_vertex_buffer(1, solids.slice(u64::from(batch.solids.start) * size_of::<Solid>() as u64..));
        let copies = 0..batch.solids.len() as u32;
        if let Mesh::Triangles(run) = &batch.mesh {
            pass.set_vertex_buffer(0, triangles.slice(..));
            pass.draw(run.clone(), copies);
        } else if let Some((_, run)) = self.mesh_runs.iter().find(|(mesh, _)| *mesh == batch.mesh) {
            pass.set_vertex_buffer(0, self.mesh_vertices.slice(..));
            pass.set_index_buffer(self.mesh_indices.slice(..), IndexFormat::Uint32);
            pass.draw_indexed(run.clone(), 0, copies);
        }
    }

    fn upload(&mut self, picture: &Picture) {
        use bytemuck::cast_slice as bytes;
        self.queue.write_buffer(&self.globals.0, 0, bytemuck::bytes_of(&picture.globals));
        let contents: [&[u8]; 6] = [
            bytes(&picture.triangles),
            bytes(&picture.solids),
            bytes(&picture.sheets),
            bytes(&picture.strokes),
            bytes(&picture.sprites.list),
            bytes(&picture.drops),
        ];
        for (buffer, contents) in self.streams.iter_mut().zip(contents).filter(|(_, contents)| !contents.is_empty()) {
            if buffer.size() < contents.len() as u64 {
                buffer.destroy();
                *buffer = empty_buffer(&self.device, contents.len().next_power_of_two(), BufferUsages::VERTEX);
            }
            self.queue.write_buffer(buffer, 0, contents);
        }
        self.textures.retain(|(image, _)| image.strong_count() > 0);
        let of_solids = picture.batches.iter().filter_map(|batch| batch.texture.as_ref());
        for image in of_solids.chain(&picture.sprites.textures).chain([&self.white]) {
            if self.texture(image).is_none() {
                self.textures.push((Rc::downgrade(image), self.upload_image(image)));
            }
        }
    }

    fn texture(&self, image: &Rc<Image>) -> Option<&BindGroup> {
        self.textures.iter().find(|(known, _)| known.as_ptr() == Rc::as_ptr(image)).map(|(_, group)| group)
    }

    fn upload_image(&self, image: &Image) -> BindGroup {
        let shape =
            flat_texture(image.width, image.height, TextureFormat::Rgba8UnormSrgb, TextureUsages::TEXTURE_BINDING);
        let shape = TextureDescriptor { mip_level_count: image.levels.len() as u32, ..shape };
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &shape,
            TextureDataOrder::MipMajor,
            &image.levels.concat(),
        );
        let sampler = self.device.create_sampler(&SamplerDescriptor {
            address_mode_u: AddressMode::Repeat,
            address_mode_v: AddressMode::Repeat,
            mag_filter: SMOOTH,
            min_filter: SMOOTH,
            mipmap_filter: MipmapFilterMode::Linear,
            ..Default::default()
        });
        let view = texture.create_view(&Default::default());
        bind(
            &self.device,
            &self.pipelines.texture_layout,
            0,
            &[BindingResource::TextureView(&view), BindingResource::Sampler(&sampler)],
        )
    }

    fn attachments_for(&mut self, target: &Texture) -> [TextureView; 2] {
        // A browser frees a texture only when it collects garbage, and these are large.
        self.attachments
            .take_if(|[color, _]| color.size() != target.size())
            .iter()
            .flatten()
            .for_each(Texture::destroy);
        let attachments = self.attachments.get_or_insert_with(|| {
            [self.format, DEPTH].map(|format| {
                let shape = flat_texture(target.width(), target.height(), format, TextureUsages::RENDER_ATTACHMENT);
                self.device.create_texture(&TextureDescriptor { sample_count: SAMPLES, ..shape })
            })
        });
        attachments.each_ref().map(|texture| texture.create_view(&Default::default()))
    }
}
