//! Sets the stage: turns what a viewer sees of a lab into a [`Picture`].

mod bodies;
mod fluids;
mod instanced;
mod lighting;
mod markers;
mod particles;
mod scenery;
mod shells;
mod soft_bodies;
mod visible_runs;
mod walk;

use super::list::{Mesh, Picture, Solid, Stroke};
use super::{Image, textures};
use crate::base::math::{Quat, Vec3};
use crate::scene::format::SceneSpec;
use crate::schema::Color;
use crate::view::legend;
use crate::view::viewer::Viewer;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Images, by the path that a material names.
pub type Textures = BTreeMap<String, Rc<Image>>;

pub struct Settings<'a> {
    pub dark: bool,
    pub shadows: bool,
    /// Device pixels in a CSS pixel.
    pub pixel_ratio: f64,
    pub textures: &'a Textures,
}

struct Stage<'a> {
    viewer: &'a Viewer,
    spec: &'a SceneSpec,
    settings: &'a Settings<'a>,
    picture: &'a mut Picture,
    /// The frame's centre and size, which are the picture's origin and unit.
    origin: Vec3,
    unit: f64,
    background: Color,
    /// A colour that stands out against the background.
    ink: Color,
}

/// The colour behind a scene.
pub fn background(spec: &SceneSpec, dark: bool) -> Color {
    spec.view.background.unwrap_or(Color::hex(if dark { 0x171b22 } else { 0xf7f6f2 }))
}

pub fn is_dark(Color([r, g, b]): Color) -> bool {
    0.3 * r + 0.6 * g + 0.1 * b < 0.5
}

/// `pane` says which picture, where runs are side by side.
pub fn set(picture: &mut Picture, viewer: &Viewer, settings: &Settings, pane: usize) {
    let spec = &viewer.lab.world().scene().spec;
    let background = background(spec, settings.dark);
    let ink = Color::hex(if is_dark(background) { 0xc4cddc } else { 0x2c3545 });
    picture.clear();
    picture.background = background.0;
    let (origin, unit) = (viewer.framing.bounds.centre(), viewer.framing.size());
    let mut stage = Stage { viewer, spec, settings, picture, origin, unit, background, ink };
    stage.camera_and_lights();
    stage.grid();
    stage.obstacles();
    stage.decorations();
    stage.plumbing();
    let actors = visible_runs::cast(viewer, pane);
    // The scene's own run goes last, so that its lines lie on top.
    for actor in actors.iter().rev() {
        stage.trails(actor);
        stage.springs(actor);
        stage.rods(actor);
        stage.points(actor);
    }
    match viewer.walk().filter(|_| pane == 0) {
        Some(walk) => stage.walk(walk),
        None => stage.arrows(&actors[0]),
    }
    stage.hand_and_selection(&actors[0]);
    stage.markers(&actors[0]);
    stage.picture.sprites.sort(viewer.camera().forward.cast().to_array());
}

fn rgba(color: Color, alpha: f32) -> [u8; 4] {
    let [r, g, b] = color.to_bytes();
    [r, g, b, (alpha * 255.0 + 0.5) as u8]
}

/// A solid of this colour, at the origin, with a soft sheen.
fn plain(color: Color) -> Solid {
    Solid {
        position: [0.0; 3],
        thickness: 0.0,
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
        shininess: 48.0,
        color: rgba(color, 0.0),
        ambient: rgba(color, 0.0),
        specular: [110; 4],
    }
}

impl Stage<'_> {
    #[inline]
    fn place(&self, point: Vec3) -> [f32; 3] {
        ((point - self.origin) / self.unit).cast().to_array()
    }

    fn length(&self, metres: f64) -> f32 {
        (metres / self.unit) as f32
    }

    /// A solid in the named material, if there is one, with its texture unless this is design mode. `color` replaces the material's own.
    fn finish(&self, color: Color, material: &Option<String>) -> (Solid, Option<Rc<Image>>) {
        let Some((_, material)) = legend::material(self.spec, material) else { return (plain(color), None) };
        let solid = Solid {
            shininess: material.shininess as f32,
            ambient: rgba(material.ambient.unwrap_or(color), 0.0),
            specular: rgba(material.specular, 0.0),
            ..plain(color)
        };
        let file = material.texture.as_ref().and_then(|path| self.settings.textures.get(path)).cloned();
        (solid, file.or_else(|| material.pattern.map(textures::pattern)).filter(|_| self.viewer.design.is_none()))
    }

    #[inline]
    fn stroke(&mut self, from: Vec3, to: Vec3, width: f32, color: [u8; 4]) {
        self.picture.strokes.push(Stroke { from: self.place(from), width, to: self.place(to), color });
    }

    /// Lays a mesh that runs along y from one point to another.
    fn lay(&mut self, mesh: Mesh, from: Vec3, to: Vec3, radius: f64, solid: Solid) {
        let Some(axis) = (to - from).direction() else { return };
        let rotation = Quat::from_y_to(axis).cast().to_array();
        let scale = [radius, (to - from).length(), radius].map(|side| self.length(side));
        self.picture.add(mesh, None, true, Solid { position: self.place(from), rotation, scale, ..solid });
    }
}
