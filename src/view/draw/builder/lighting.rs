//! The camera's matrices, the lights and the shadow's point of view.

use super::Stage;
use crate::base::math::Vec3;
use crate::view::draw::list::{Globals, Light, SHADOW_SIZE};
use glam::camera::rh::proj::directx::{orthographic, perspective};
use glam::camera::rh::view::look_to_mat4;

fn direction(vector: Vec3) -> glam::Vec3 {
    vector.cast().to_array().into()
}

fn sun(toward: Vec3, brightness: f32) -> Light {
    Light {
        position: direction(toward).normalize().extend(0.0).into(),
        color: [brightness; 4],
        attenuation: [1.0, 0.0, 0.0, 0.0],
    }
}

impl Stage<'_> {
    pub(super) fn camera_and_lights(&mut self) {
        let (camera, view) = (self.viewer.camera(), &self.spec.view);
        let (eye, distance) = (self.place(camera.eye), self.length(camera.distance));
        let (fov, aspect) = (2.0 * libm::atan(camera.spread[1]), camera.spread[0] / camera.spread[1]);
        let projection = perspective(fov as f32, aspect as f32, 0.02 * distance, 100.0 * (distance + 1.0));
        let mut globals = Globals {
            camera: (projection * look_to_mat4(eye.into(), direction(camera.forward), direction(camera.up)))
                .to_cols_array_2d(),
            eye,
            background: glam::Vec3::from(self.background.0).extend(1.0).into(),
            shadow_strength: if self.settings.shadows { 1.0 } else { 0.0 },
            size: self.viewer.size().map(|side| side as f32),
            pixel_ratio: self.settings.pixel_ratio as f32,
            ..Globals::default()
        };

        if view.lights.is_empty() {
            // A flat scene is lit from the front, so that its shadows fall on the backdrop close behind each thing.
            let key = match self.viewer.framing.flat_axis {
                Some(axis) => Vec3::AXES[axis] + Vec3::Y * 0.55 - Vec3::Y.cross(Vec3::AXES[axis]) * 0.3,
                None => Vec3::new(-0.18, 1.0, 0.3),
            };
            globals.lights[0] = sun(key, 0.8);
            globals.lights[1] = sun(camera.right * 0.4 - camera.forward, 0.5);
            (globals.sky, globals.ground) = ([0.66, 0.67, 0.7, 0.0], [0.48, 0.46, 0.44, 0.0]);
        } else {
            for (light, declared) in globals.lights.iter_mut().zip(&view.lights) {
                let ([x, y, z], [r, g, b]) = (self.place(declared.position), declared.color.0);
                let [constant, linear, quadratic] = declared.attenuation;
                let attenuation =
                    [constant, linear * self.unit, quadratic * self.unit * self.unit, 0.0].map(|term| term as f32);
                *light = Light { position: [x, y, z, 1.0], color: [r, g, b, 0.0], attenuation };
            }
            // A faint light from the camera keeps what the scene's own lights miss from being one flat colour.
            if let Some(spare) = globals.lights.get_mut(view.lights.len()) {
                *spare = sun(Vec3::Y * 0.5 + camera.right * 0.5 - camera.forward, 0.4);
            }
            let [r, g, b] = view.ambient.0;
            (globals.sky, globals.ground) = ([r, g, b, 0.0], [r, g, b, 0.0]);
        }

        // The frame fits in a ball of radius 0.5, and the shadow map covers a little more than that.
        const REACH: f32 = 0.7;
        let source = glam::Vec4::from(globals.lights[0].position);
        let toward = (-source.truncate()).normalize_or(glam::Vec3::NEG_Y);
        let (from, half_width, projection) = if source.w == 0.0 {
            (-toward * REACH, REACH, orthographic(-REACH, REACH, -REACH, REACH, 0.0, 4.0))
        } else {
            let away = source.truncate().length();
            let half_width = (REACH / away.max(1e-6)).min(2.0);
            (
                source.truncate(),
                half_width,
                perspective(2.0 * libm::atanf(half_width), 1.0, (away - REACH).max(0.01), away + 4.0),
            )
        };
        globals.shadow_camera =
            (projection * look_to_mat4(from, toward, toward.any_orthonormal_vector())).to_cols_array_2d();
        globals.shadow_texel = 2.0 * half_width / SHADOW_SIZE as f32;
        self.picture.globals = globals;
    }
}
