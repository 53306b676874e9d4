//! The uniforms of a frame: the camera's matrix, the lights, and the shadow map's point of view.

use super::Builder;
use crate::base::math::Vec3;
use crate::view::camera::Camera;
use crate::view::draw::list::{Globals, Light, SHADOW_MAP_SIZE};
use glam::camera::rh::proj::directx::{orthographic, perspective};
use glam::camera::rh::view::look_to_mat4;

/// The distance of the near plane, as a fraction of the camera's distance from its target.
const NEAR_PLANE: f32 = 0.02;
/// The distance of the far plane, as a multiple of the camera's distance from its target plus the frame's diagonal.
const FAR_PLANE: f32 = 100.0;

/// The direction toward the key light, which casts the shadows, in a scene in three dimensions with no lights of its own.
const KEY_LIGHT_DIRECTION: Vec3 = Vec3::new(-0.18, 1.0, 0.3);
const KEY_LIGHT_BRIGHTNESS: f32 = 0.8;
/// The brightness of the fill light, which shines from beside the camera, in a scene with no lights of its own.
const FILL_LIGHT_BRIGHTNESS: f32 = 0.5;
/// The brightness of the fill light in a scene with lights of its own. It keeps what those miss from being one flat colour.
const SPARE_LIGHT_BRIGHTNESS: f32 = 0.4;
/// The ambient light from above, in a scene with no lights of its own.
const SKY_LIGHT: [f32; 4] = [0.66, 0.67, 0.7, 0.0];
/// The ambient light from below, in a scene with no lights of its own.
const GROUND_LIGHT: [f32; 4] = [0.48, 0.46, 0.44, 0.0];

/// The radius of the sphere that the shadow map covers, in picture units. The frame fits in a sphere of radius 0.5.
const SHADOW_RADIUS: f32 = 0.7;
/// The depth of the shadow map's view volume, in picture units. For a point light it is counted from the frame's centre.
const SHADOW_DEPTH: f32 = 4.0;
/// The greatest tangent of half the shadow map's field of view, for a point light that is close to the frame.
const MAX_SHADOW_HALF_WIDTH: f32 = 2.0;
/// The least distance from a point light to the shadow map's near plane, in picture units.
const MIN_SHADOW_NEAR: f32 = 0.01;

fn to_glam(vector: Vec3) -> glam::Vec3 {
    vector.cast().to_array().into()
}

/// A white light that is infinitely far away in a direction.
fn directional_light(toward: Vec3, brightness: f32) -> Light {
    Light {
        position: to_glam(toward).normalize().extend(0.0).into(),
        color: [brightness; 4],
        attenuation: [1.0, 0.0, 0.0, 0.0],
    }
}

/// Points the shadow map's camera from the first light at the frame's centre.
fn aim_shadow_camera(globals: &mut Globals) {
    let light = glam::Vec4::from(globals.lights[0].position);
    let forward = (-light.truncate()).normalize_or(glam::Vec3::NEG_Y);
    let (eye, half_width, projection);
    if light.w == 0.0 {
        eye = -forward * SHADOW_RADIUS;
        half_width = SHADOW_RADIUS;
        projection = orthographic(-half_width, half_width, -half_width, half_width, 0.0, SHADOW_DEPTH);
    } else {
        eye = light.truncate();
        let distance = eye.length();
        half_width = (SHADOW_RADIUS / distance.max(1e-6)).min(MAX_SHADOW_HALF_WIDTH);
        let near = (distance - SHADOW_RADIUS).max(MIN_SHADOW_NEAR);
        projection = perspective(2.0 * libm::atanf(half_width), 1.0, near, distance + SHADOW_DEPTH);
    }
    globals.shadow_camera =
        (projection * look_to_mat4(eye, forward, forward.any_orthonormal_vector())).to_cols_array_2d();
    globals.shadow_texel = 2.0 * half_width / SHADOW_MAP_SIZE as f32;
}

impl Builder<'_> {
    pub(super) fn set_camera_and_lights(&mut self) {
        let camera = self.viewer.camera();
        let eye = self.position(camera.eye);
        let distance = self.length(camera.distance);
        let field_of_view = 2.0 * libm::atan(camera.half_extent[1]);
        let aspect = camera.half_extent[0] / camera.half_extent[1];
        let projection =
            perspective(field_of_view as f32, aspect as f32, NEAR_PLANE * distance, FAR_PLANE * (distance + 1.0));
        let view = look_to_mat4(eye.into(), to_glam(camera.forward), to_glam(camera.up));
        let mut globals = Globals {
            camera: (projection * view).to_cols_array_2d(),
            eye,
            background: glam::Vec3::from(self.background.0).extend(1.0).into(),
            shadow_strength: if self.settings.shadows { 1.0 } else { 0.0 },
            size: self.viewer.pane_size().map(|side| side as f32),
            pixel_ratio: self.settings.pixel_ratio as f32,
            ..Globals::default()
        };
        if self.spec.view.lights.is_empty() {
            self.set_default_lights(&mut globals, &camera);
        } else {
            self.set_scene_lights(&mut globals, &camera);
        }
        aim_shadow_camera(&mut globals);
        self.list.globals = globals;
    }

    fn set_default_lights(&self, globals: &mut Globals, camera: &Camera) {
        // A flat scene is lit from the front, above and to the left, so that each shadow falls on the backdrop close behind its body.
        let toward_key = match self.viewer.framing.flat_axis {
            Some(axis) => Vec3::AXES[axis] + Vec3::Y * 0.55 - Vec3::Y.cross(Vec3::AXES[axis]) * 0.3,
            None => KEY_LIGHT_DIRECTION,
        };
        globals.lights[0] = directional_light(toward_key, KEY_LIGHT_BRIGHTNESS);
        globals.lights[1] = directional_light(camera.right * 0.4 - camera.forward, FILL_LIGHT_BRIGHTNESS);
        globals.sky = SKY_LIGHT;
        globals.ground = GROUND_LIGHT;
    }

    fn set_scene_lights(&self, globals: &mut Globals, camera: &Camera) {
        let view = &self.spec.view;
        for (light, spec) in globals.lights.iter_mut().zip(&view.lights) {
            let [x, y, z] = self.position(spec.position);
            let [r, g, b] = spec.color.0;
            let [constant, linear, quadratic] = spec.attenuation;
            let attenuation =
                [constant, linear * self.unit, quadratic * self.unit * self.unit, 0.0].map(|term| term as f32);
            *light = Light { position: [x, y, z, 1.0], color: [r, g, b, 0.0], attenuation };
        }
        if let Some(spare) = globals.lights.get_mut(view.lights.len()) {
            *spare = directional_light(Vec3::Y * 0.5 + camera.right * 0.5 - camera.forward, SPARE_LIGHT_BRIGHTNESS);
        }
        let [r, g, b] = view.ambient.0;
        globals.sky = [r, g, b, 0.0];
        globals.ground = globals.sky;
    }
}
