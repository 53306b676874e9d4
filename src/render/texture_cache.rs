//! The images that are on the device, as textures.

use super::resources::{bind_group, linear_sampler, texture_2d};
use crate::view::draw::Image;
use crate::view::draw::list::DrawList;
use std::rc::{Rc, Weak};
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::*;

/// A bind group for each image that has been drawn. An entry is dropped once no figure holds its image.
pub struct TextureCache {
    entries: Vec<(Weak<Image>, BindGroup)>,
    /// One white texel, which stands in for the texture of a solid that has none.
    white: Rc<Image>,
}

impl TextureCache {
    pub fn new() -> Self {
        Self { entries: Vec::new(), white: Rc::new(Image { width: 1, height: 1, levels: vec![vec![255; 4]] }) }
    }

    /// The bind group of an image, or that of plain white for `None`. It is missing if the image has not been uploaded.
    pub fn get(&self, image: Option<&Rc<Image>>) -> Option<&BindGroup> {
        let image = image.unwrap_or(&self.white);
        self.entries.iter().find(|(known, _)| known.as_ptr() == Rc::as_ptr(image)).map(|(_, group)| group)
    }

    /// Uploads each image of a draw list that is not yet on the device.
    pub fn update(&mut self, device: &Device, queue: &Queue, layout: &BindGroupLayout, list: &DrawList) {
        self.entries.retain(|(image, _)| image.strong_count() > 0);
        let of_solids = list.batches.iter().filter_map(|batch| batch.texture.as_ref());
        for image in of_solids.chain(&list.sprites.textures).chain([&self.white]) {
            if self.get(Some(image)).is_none() {
                self.entries.push((Rc::downgrade(image), upload(device, queue, layout, image)));
            }
        }
    }
}

/// Makes a repeating texture of an image, with trilinear filtering.
fn upload(device: &Device, queue: &Queue, layout: &BindGroupLayout, image: &Image) -> BindGroup {
    let descriptor = TextureDescriptor {
        mip_level_count: image.levels.len() as u32,
        ..texture_2d(image.width, image.height, TextureFormat::Rgba8UnormSrgb, TextureUsages::TEXTURE_BINDING)
    };
    let texture =
        device.create_texture_with_data(queue, &descriptor, TextureDataOrder::MipMajor, &image.levels.concat());
    let sampler = device.create_sampler(&SamplerDescriptor {
        address_mode_u: AddressMode::Repeat,
        address_mode_v: AddressMode::Repeat,
        mipmap_filter: MipmapFilterMode::Linear,
        ..linear_sampler()
    });
    let view = texture.create_view(&Default::default());
    bind_group(device, layout, 0, &[BindingResource::TextureView(&view), BindingResource::Sampler(&sampler)])
}
