//! What one frame holds, in the layouts that the shaders read.
//!
//! Lengths here are in units of the scene's frame, from its centre, so f32 serves an atom and a solar system alike.

use super::Image;
use super::sprites::Sprites;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::rc::Rc;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
}

/// One lit copy of a mesh.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Solid {
    pub position: [f32; 3],
    /// Moves the surface out along its normals after scaling, so that a stretched coil keeps its wire.
    pub thickness: f32,
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
    pub shininess: f32,
    /// Its alpha is the strength of the pattern that shows spin.
    pub color: [u8; 4],
    /// With an alpha it fades into the background, far from the frame's centre.
    pub ambient: [u8; 4],
    pub specular: [u8; 4],
}

/// A line of a given width in pixels, or a dot if its ends are one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Stroke {
    pub from: [f32; 3],
    pub width: f32,
    pub to: [f32; 3],
    pub color: [u8; 4],
}

/// A picture that faces the camera.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sprite {
    pub position: [f32; 3],
    pub radius: f32,
    /// It is drawn out backward by this much.
    pub streak: [f32; 3],
    pub angle: f32,
    pub color: [u8; 4],
    /// How much it hides what is behind it. At 0 it only adds its light.
    pub cover: u8,
    pub shading: u8,
    pub texture: u16,
}

/// A ball of liquid.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Drop {
    pub position: [f32; 3],
    pub radius: f32,
    /// What a ray through it loses of red, green and blue, and how thick it is, both on average.
    pub absorbance: [f32; 4],
}

/// A ruled rectangle that takes shadows, seen only from the side that `u × v` points to.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sheet {
    pub centre: [f32; 3],
    /// How far from the frame's centre it has faded away, or 0 for not at all.
    pub fade: f32,
    /// Half of each side.
    pub u: [f32; 3],
    pub v: [f32; 3],
    /// The grid's coordinates at its centre, and along `u` and `v`, in squares.
    pub grid: [f32; 4],
    pub color: [u8; 4],
    pub ink: [u8; 4],
}

/// All but the triangles have a radius of 1. From the coil on, they run from 0 to 1 along y.
#[derive(Clone, PartialEq)]
pub enum Mesh {
    Sphere,
    MediumSphere,
    CoarseSphere,
    Cube,
    Coil,
    /// A thin one, with open ends.
    Cylinder,
    /// The same with three sides, for those that are a pixel or two wide.
    Prism,
    /// One turn of a wide coil.
    Turn,
    Drum,
    Cone,
    /// A run of [`Picture::triangles`].
    Triangles(Range<u32>),
}

/// Solids that are drawn with one call.
pub struct Batch {
    pub mesh: Mesh,
    pub texture: Option<Rc<Image>>,
    pub casts_shadow: bool,
    pub solids: Range<u32>,
    /// Where its solids are, or the vertices of its triangles, if they were made on the device.
    pub buffer: Option<wgpu::Buffer>,
}

/// Sprites, dots or drops that were made on the device, and how many they are.
pub type Herd = (wgpu::Buffer, u32);

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Light {
    /// A w of 0 makes it a direction.
    pub position: [f32; 4],
    pub color: [f32; 4],
    pub attenuation: [f32; 4],
}

/// What holds for the whole picture. Colours are in sRGB.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Globals {
    pub camera: [[f32; 4]; 4],
    pub shadow_camera: [[f32; 4]; 4],
    pub eye: [f32; 3],
    /// 0 leaves shadows out.
    pub shadow_strength: f32,
    /// Ambient light from above and from below.
    pub sky: [f32; 4],
    pub ground: [f32; 4],
    pub background: [f32; 4],
    /// The picture's size in CSS pixels, and the device pixels in one of those.
    pub size: [f32; 2],
    pub pixel_ratio: f32,
    /// The width of one of the shadow map's texels, where the shadow camera's w is 1.
    pub shadow_texel: f32,
    /// The first is the radius of the largest drop.
    pub liquid: [f32; 4],
    pub lights: [Light; crate::scene::view::LIGHTS],
}

/// The side of the shadow map, in texels.
pub const SHADOW_SIZE: u32 = 1024;

/// Keeps its memory from one frame to the next.
#[derive(Default)]
pub struct Picture {
    pub globals: Globals,
    pub background: [f32; 3],
    pub triangles: Vec<Vertex>,
    pub solids: Vec<Solid>,
    pub batches: Vec<Batch>,
    pub sheets: Vec<Sheet>,
    pub strokes: Vec<Stroke>,
    pub sprites: Sprites,
    pub drops: Vec<Drop>,
    /// Sprites come with the number of their texture.
    pub sprite_herds: Vec<(Herd, u16)>,
    pub dot_herds: Vec<Herd>,
    pub drop_herds: Vec<Herd>,
}

impl Picture {
    pub fn clear(&mut self) {
        self.triangles.clear();
        self.solids.clear();
        self.batches.clear();
        self.sheets.clear();
        self.strokes.clear();
        self.sprites.clear();
        self.drops.clear();
        self.sprite_herds.clear();
        self.dot_herds.clear();
        self.drop_herds.clear();
    }

    /// Adds a solid, to the last batch if that is alike.
    #[inline]
    pub fn add(&mut self, mesh: Mesh, texture: Option<&Rc<Image>>, casts_shadow: bool, solid: Solid) {
        let index = self.solids.len() as u32;
        self.solids.push(solid);
        let same_texture = |batch: &Batch| batch.texture.as_ref().map(Rc::as_ptr) == texture.map(Rc::as_ptr);
        match self.batches.last_mut().filter(|last| last.buffer.is_none()) {
            Some(last) if last.mesh == mesh && last.casts_shadow == casts_shadow && same_texture(last) => {
                last.solids.end += 1
            }
            _ => self.batches.push(Batch {
                mesh,
                texture: texture.cloned(),
                casts_shadow,
                solids: index..index + 1,
                buffer: None,
            }),
        }
    }

    /// Adds copies of a mesh that were made on the device, or with a `solid` triangles that were.
    pub fn add_herd(&mut self, (buffer, count): Herd, mesh: Mesh, texture: Option<Rc<Image>>, solid: Option<Solid>) {
        let first = self.solids.len() as u32;
        self.solids.extend(solid);
        let solids = if solid.is_some() { first..first + 1 } else { 0..count };
        self.batches.push(Batch { mesh, texture, casts_shadow: true, solids, buffer: Some(buffer) });
    }

    /// Adds a triangle, to the last batch if that is alike. `solid` must leave its vertices where they are.
    pub fn add_triangle(
        &mut self,
        corners: [Vertex; 3],
        texture: Option<&Rc<Image>>,
        casts_shadow: bool,
        solid: Solid,
    ) {
        let start = self.triangles.len() as u32;
        self.triangles.extend(corners);
        let same_solid = self.solids.last().is_some_and(|last| bytemuck::bytes_of(last) == bytemuck::bytes_of(&solid));
        match self.batches.last_mut() {
            Some(Batch { mesh: Mesh::Triangles(run), texture: last, buffer: None, .. })
                if same_solid && last.as_ref().map(Rc::as_ptr) == texture.map(Rc::as_ptr) =>
            {
                run.end += 3;
            }
            _ => self.add(Mesh::Triangles(start..start + 3), texture, casts_shadow, solid),
        }
    }
}
