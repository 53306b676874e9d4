//! The renderer. It keeps nothing that belongs to one figure, so one renderer serves them all, and a new one can take over when a
//! device is lost.

use super::error_scope::ErrorScope;
use super::liquid::Liquid;
use super::pipelines::Pipelines;
use super::resources::*;
use super::texture_cache::TextureCache;
use crate::backend::gpu::DeviceInstances;
use crate::view::draw::list::{DeviceSprites, DrawBatch, DrawList, Globals, Mesh, SHADOW_MAP_SIZE, Solid, Sprite};
use crate::view::draw::meshes::Meshes;
use std::ops::Range;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::*;

/// The size that each of a draw list's buffers starts with, in bytes. A buffer grows to the next power of two that it needs.
const FIRST_BUFFER_BYTES: usize = 1 << 12;

/// Draws draw lists on one device.
pub struct Renderer {
    pub device: Device,
    pub queue: Queue,
    /// The format of the targets that are drawn into.
    format: TextureFormat,
    pipelines: Pipelines,
    shadow_pipeline: RenderPipeline,
    /// The means of drawing liquids, which are made when a draw list first has a liquid.
    liquid: Option<Liquid>,
    globals: Buffer,
    globals_group: BindGroup,
    shadow_map: TextureView,
    shadow_group: BindGroup,
    /// The vertices of all the built-in meshes.
    mesh_vertices: Buffer,
    /// The indices of all the built-in meshes.
    mesh_indices: Buffer,
    /// Each built-in mesh's range of `mesh_indices`.
    mesh_ranges: Vec<(Mesh, Range<u32>)>,
    buffers: ListBuffers,
    textures: TextureCache,
    /// The multisampled colour and depth textures of the main pass, at the size of the last target.
    attachments: Option<[Texture; 2]>,
}

/// The vertex buffers that hold a copy of a draw list's arrays.
struct ListBuffers {
    triangles: Buffer,
    solids: Buffer,
    sheets: Buffer,
    strokes: Buffer,
    sprites: Buffer,
    droplets: Buffer,
}

impl ListBuffers {
    fn new(device: &Device) -> Self {
        let buffer = || writable_buffer(device, FIRST_BUFFER_BYTES, BufferUsages::VERTEX);
        Self {
            triangles: buffer(),
            solids: buffer(),
            sheets: buffer(),
            strokes: buffer(),
            sprites: buffer(),
            droplets: buffer(),
        }
    }

    fn upload(&mut self, device: &Device, queue: &Queue, list: &DrawList) {
        let arrays: [(&mut Buffer, &[u8]); 6] = [
            (&mut self.triangles, bytemuck::cast_slice(&list.triangles)),
            (&mut self.solids, bytemuck::cast_slice(&list.solids)),
            (&mut self.sheets, bytemuck::cast_slice(&list.sheets)),
            (&mut self.strokes, bytemuck::cast_slice(&list.strokes)),
            (&mut self.sprites, bytemuck::cast_slice(&list.sprites.list)),
            (&mut self.droplets, bytemuck::cast_slice(&list.droplets)),
        ];
        for (buffer, bytes) in arrays.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            if buffer.size() < bytes.len() as u64 {
                buffer.destroy();
                *buffer = writable_buffer(device, bytes.len().next_power_of_two(), BufferUsages::VERTEX);
            }
            queue.write_buffer(buffer, 0, bytes);
        }
    }
}

impl Renderer {
    /// Opens a device for targets of a format. The format must not be an sRGB one, because the shaders encode their own colours. It
    /// fails if the adapter gives no device, or the device refuses a shader or a pipeline.
    pub async fn new(adapter: &Adapter, format: TextureFormat) -> Result<Self, String> {
        let required_limits = Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits());
        let requirements = match cfg!(feature = "webgl") {
            true => DeviceDescriptor { required_limits, ..Default::default() },
            false => crate::backend::gpu::requirements(adapter),
        };
        let (device, queue) = adapter.request_device(&requirements).await.map_err(|error| error.to_string())?;
        let scope = ErrorScope::begin(&device);
        let pipelines = Pipelines::new(&device, format);
        let shadow_pipeline = pipelines.depth_only(&device, "cast_shadow");
        scope.end().await?;
        let globals = writable_buffer(&device, size_of::<Globals>(), BufferUsages::UNIFORM);
        let globals_group = bind_group(&device, &pipelines.globals_layout, 0, &[globals.as_entire_binding()]);

        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let shadow_map = device
            .create_texture(&texture_2d(SHADOW_MAP_SIZE, SHADOW_MAP_SIZE, DEPTH_FORMAT, usage))
            .create_view(&Default::default());
        let sampler =
            device.create_sampler(&SamplerDescriptor { compare: Some(CompareFunction::LessEqual), ..linear_sampler() });
        let shadow_resources = [BindingResource::TextureView(&shadow_map), BindingResource::Sampler(&sampler)];
        let shadow_group = bind_group(&device, &pipelines.shadow_layout, 0, &shadow_resources);

        let meshes = Meshes::build();
        let filled_buffer =
            |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        Ok(Self {
            mesh_vertices: filled_buffer(bytemuck::cast_slice(&meshes.vertices), BufferUsages::VERTEX),
            mesh_indices: filled_buffer(bytemuck::cast_slice(&meshes.indices), BufferUsages::INDEX),
            mesh_ranges: meshes.ranges,
            buffers: ListBuffers::new(&device),
            textures: TextureCache::new(),
            attachments: None,
            shadow_pipeline,
            liquid: None,
            globals,
            globals_group,
            shadow_map,
            shadow_group,
            device,
            queue,
            format,
            pipelines,
        })
    }

    /// Builds the pipelines that a draw list is the first to need, if it needs any. The future says whether the device took them.
    pub fn prepare(&mut self, list: &DrawList) -> Option<impl Future<Output = Result<(), String>> + use<>> {
        (list.has_liquid() && self.liquid.is_none()).then(|| {
            let scope = ErrorScope::begin(&self.device);
            self.liquid = Some(Liquid::new(&self.device, &self.pipelines, self.format));
            scope.end()
        })
    }

    /// Draws a draw list into the top left of a target, over a width and a height in device pixels.
    pub fn draw(&mut self, list: &DrawList, target: &Texture, size: [u32; 2]) {
        self.queue.write_buffer(&self.globals, 0, bytemuck::bytes_of(&list.globals));
        self.buffers.upload(&self.device, &self.queue, list);
        self.textures.update(&self.device, &self.queue, &self.pipelines.texture_layout, list);
        let [color, depth] = self.attachments_for(target);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        if list.globals.shadow_strength > 0.0 {
            self.draw_shadow_map(&mut encoder, list);
        }
        let backdrop = list.has_liquid().then(|| {
            let liquid = self.liquid.get_or_insert_with(|| Liquid::new(&self.device, &self.pipelines, self.format));
            liquid.prepare_targets(&self.device, list, target)
        });
        let target = target.create_view(&Default::default());
        let main_pass = MainPass { color: &color, depth: &depth, size, globals: &self.globals_group };
        match self.liquid.as_ref().zip(backdrop) {
            None => self.draw_shapes(
                &mut main_pass.begin(&mut encoder, &target, Some(list.background), StoreOp::Discard),
                list,
            ),
            // A liquid refracts the rest of the picture, so the rest is first resolved into a texture that the liquid can read.
            Some((liquid, backdrop)) => {
                let draw_solids =
                    |pass: &mut RenderPass| list.batches.iter().for_each(|batch| self.draw_batch(pass, batch));
                let from_cpu =
                    DeviceInstances { buffer: self.buffers.droplets.clone(), count: list.droplets.len() as u32 };
                let droplets = [&list.device_droplets[..], &[from_cpu]].concat();
                liquid.build_surface(&mut encoder, &self.globals_group, &droplets, &draw_solids);
                self.draw_shapes(
                    &mut main_pass.begin(&mut encoder, &backdrop, Some(list.background), StoreOp::Store),
                    list,
                );
                liquid.shade(&mut main_pass.begin(&mut encoder, &target, None, StoreOp::Discard));
            }
        }
        self.queue.submit([encoder.finish()]);
        // On WebGL2, only a poll frees what is left of a destroyed texture.
        _ = self.device.poll(PollType::Poll);
    }

    fn draw_shadow_map(&self, encoder: &mut CommandEncoder, list: &DrawList) {
        let mut pass =
            begin_pass(encoder, &[], Some((&self.shadow_map, CLEAR_DEPTH)), &self.shadow_pipeline, &self.globals_group);
        list.batches.iter().filter(|batch| batch.casts_shadow).for_each(|batch| self.draw_batch(&mut pass, batch));
    }

    /// Draws everything but liquids: the opaque solids, and then the translucent sheets, strokes and sprites.
    fn draw_shapes(&self, pass: &mut RenderPass, list: &DrawList) {
        pass.set_pipeline(&self.pipelines.solids);
        pass.set_bind_group(1, &self.shadow_group, &[]);
        for batch in &list.batches {
            pass.set_bind_group(2, self.textures.get(batch.texture.as_ref()), &[]);
            self.draw_batch(pass, batch);
        }

        let mut draw_untextured = |pipeline: &RenderPipeline, instances: &Buffer, count: u32| {
            if count > 0 {
                pass.set_pipeline(pipeline);
                draw_quads(pass, instances.slice(..), count);
            }
        };
        draw_untextured(&self.pipelines.sheets, &self.buffers.sheets, list.sheets.len() as u32);
        draw_untextured(&self.pipelines.strokes, &self.buffers.strokes, list.strokes.len() as u32);
        for dots in &list.device_dots {
            draw_untextured(&self.pipelines.strokes, &dots.buffer, dots.count);
        }

        pass.set_pipeline(&self.pipelines.sprites);
        let sprite_texture = |index: u16| self.textures.get(Some(&list.sprites.textures[usize::from(index)]));
        let mut first = 0;
        for sprites in list.sprites.list.chunk_by(|a, b| a.texture == b.texture) {
            pass.set_bind_group(2, sprite_texture(sprites[0].texture), &[]);
            draw_quads(pass, self.buffers.sprites.slice((first * size_of::<Sprite>()) as u64..), sprites.len() as u32);
            first += sprites.len();
        }
        for DeviceSprites { instances, texture } in &list.device_sprites {
            pass.set_bind_group(2, sprite_texture(*texture), &[]);
            draw_quads(pass, instances.buffer.slice(..), instances.count);
        }
    }

    /// Draws a batch of solids with the pipeline and the bind groups that are set.
    fn draw_batch(&self, pass: &mut RenderPass, batch: &DrawBatch) {
        let on_device = batch.on_device.as_ref().map(|instances| &instances.buffer);
        let is_built_in = !matches!(batch.mesh, Mesh::Triangles(_));
        let solids = on_device.filter(|_| is_built_in).unwrap_or(&self.buffers.solids);
        // WebGL2 cannot start a draw at a later instance, so the buffer is bound from the batch's first solid.
        pass.set_vertex_buffer(1, solids.slice(u64::from(batch.solids.start) * size_of::<Solid>() as u64..));
        let instances = 0..batch.solids.len() as u32;
        if let Mesh::Triangles(vertices) = &batch.mesh {
            pass.set_vertex_buffer(0, on_device.unwrap_or(&self.buffers.triangles).slice(..));
            pass.draw(vertices.clone(), instances);
        } else if let Some((_, indices)) = self.mesh_ranges.iter().find(|(mesh, _)| *mesh == batch.mesh) {
            pass.set_vertex_buffer(0, self.mesh_vertices.slice(..));
            pass.set_index_buffer(self.mesh_indices.slice(..), IndexFormat::Uint32);
            pass.draw_indexed(indices.clone(), 0, instances);
        }
    }

    /// Views of the multisampled colour and depth textures, which are made again if a target has another size than the last.
    fn attachments_for(&mut self, target: &Texture) -> [TextureView; 2] {
        // A browser frees a dropped texture only when it collects garbage, and these are large, so they are destroyed at once.
        self.attachments
            .take_if(|[color, _]| color.size() != target.size())
            .iter()
            .flatten()
            .for_each(Texture::destroy);
        let attachments = self.attachments.get_or_insert_with(|| {
            [self.format, DEPTH_FORMAT].map(|format| {
                let descriptor = texture_2d(target.width(), target.height(), format, TextureUsages::RENDER_ATTACHMENT);
                self.device.create_texture(&TextureDescriptor { sample_count: MSAA_SAMPLES, ..descriptor })
            })
        });
        attachments.each_ref().map(|texture| texture.create_view(&Default::default()))
    }
}

/// What the multisampled passes of one frame share.
struct MainPass<'a> {
    color: &'a TextureView,
    depth: &'a TextureView,
    /// The width and the height of the viewport, in device pixels.
    size: [u32; 2],
    globals: &'a BindGroup,
}

impl MainPass<'_> {
    /// Begins a pass whose samples are resolved into a texture. With a `background` it starts by clearing the samples, and without
    /// one it goes on from those that the pass before has stored.
    fn begin<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        resolved: &TextureView,
        background: Option<[f32; 3]>,
        store: StoreOp,
    ) -> RenderPass<'e> {
        let clear = |[r, g, b]: [f32; 3]| LoadOp::Clear(Color { r: r.into(), g: g.into(), b: b.into(), a: 1.0 });
        let depth_load = if background.is_some() { CLEAR_DEPTH } else { LoadOp::Load };
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &[Some(RenderPassColorAttachment {
                view: self.color,
                depth_slice: None,
                resolve_target: Some(resolved),
                ops: Operations { load: background.map_or(LoadOp::Load, clear), store },
            })],
            depth_stencil_attachment: Some(depth_attachment(self.depth, depth_load, store)),
            ..Default::default()
        });
        pass.set_viewport(0.0, 0.0, self.size[0] as f32, self.size[1] as f32, 0.0, 1.0);
        pass.set_bind_group(0, self.globals, &[]);
        pass
    }
}
