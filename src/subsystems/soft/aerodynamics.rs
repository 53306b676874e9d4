//! The aerodynamic force of moving air on the triangles of a cloth, by quadratic drag on a flat plate. Let ρ be the
//! air's density, and u the air's velocity relative to a triangle of area A and unit normal n. Then
//!
//! ```text
//! F = ½·ρ·A·|u|·(Cₙ·(u·n)·n + Cₜ·u)
//! ```
//!
//! and each corner takes a third of F.

use super::settings::SETTINGS;
use super::{Damage, SoftBodies};
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{EnergyFlow, ForceAccumulator, Stage};

impl SoftBodies {
    /// Adds the aerodynamic force on each unbroken face, the power that it dissipates, and the power that the wind
    /// supplies. `air` has the three components of the air's velocity at each row, in m/s.
    ///
    /// `h` is XPBD's sub-step in s, or 0 under another integrator. The drag coefficient b = ½·ρ·A·|u| becomes
    /// b/(1 + h·b/m), as in implicit Euler, which keeps a light face of mass m from overshooting the air's velocity.
    pub fn add_aerodynamic_forces<R: Real>(
        &self,
        air: [&[R]; 3],
        h: f64,
        stage: &Stage<R>,
        damage: &Damage,
        accumulator: &mut ForceAccumulator<R>,
    ) {
        let [air_x, air_y, air_z] = air;
        let air_at = |row: u32| Vec3::new(air_x[row as usize], air_y[row as usize], air_z[row as usize]);
        let motion = |row: u32| stage.motion(self.origin + row as usize);
        let third = R::of(1.0 / 3.0);
        let mut dissipated_power = 0.0;
        let mut supplied_power = 0.0;
        for body in &self.list {
            let Some(density) = body.properties.air_density else { continue };
            let mass: f64 = body.rows.clone().map(|row| stage.points.mass[self.origin + row].to_f64()).sum();
            let h_per_face_mass = R::of(h * body.faces.len() as f64 / mass);
            for face in body.faces.clone().filter(|&face| !damage.broken[self.face_id(face)]) {
                let [a, b, c] = self.faces[face].corners;
                let wind = (air_at(a) + air_at(b) + air_at(c)) * third;
                let (position_a, velocity_a) = motion(a);
                let (position_b, velocity_b) = motion(b);
                let (position_c, velocity_c) = motion(c);
                let twice_area = (position_b - position_a).cross(position_c - position_a);
                let relative_wind = wind - (velocity_a + velocity_b + velocity_c) * third;
                let Some(normal) = twice_area.direction() else { continue };

                let coefficient = R::of(density / 4.0) * normal.dot(twice_area) * relative_wind.length();
                let pressure_drag = normal * (relative_wind.dot(normal) * R::of(SETTINGS.normal_drag_coefficient));
                let skin_friction = relative_wind * R::of(SETTINGS.skin_friction_coefficient);
                let force = (pressure_drag + skin_friction) * (coefficient / (R::ONE + coefficient * h_per_face_mass));
                for row in [a, b, c] {
                    accumulator.add_force(stage, self.origin + row as usize, force * third);
                }
                dissipated_power += force.dot(relative_wind).to_f64();
                supplied_power += force.dot(wind).to_f64();
            }
        }
        accumulator.power[EnergyFlow::Drag] += dissipated_power;
        accumulator.power[EnergyFlow::Driving] += supplied_power;
    }
}
