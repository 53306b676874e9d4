//! Moving air on the triangles of a cloth. With the air's density ρ, and its velocity u relative to a triangle of area A
//! and normal n,
//!
//! ```text
//! F = ½·ρ·A·|u|·(Cₙ·(u·n)·n + Cₜ·u)
//! ```

use super::{Damage, SoftBodies};
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::{EnergyFlow, ForceAccumulator, Stage};

/// The drag coefficient of a flat plate that faces the wind, and that of the skin friction on its two sides.
const FACING: f64 = 1.2;
const SKIMMING: f64 = 0.04;

impl SoftBodies {
    /// `air` is its velocity at each row. A step of `h`, where that is not 0, is kept from overshooting that velocity.
    pub fn catch_wind<R: Real>(
        &self,
        [x, y, z]: [&[R]; 3],
        h: f64,
        stage: &Stage<R>,
        damage: &Damage,
        response: &mut ForceAccumulator<R>,
    ) {
        let (third, mut powers) = (R::of(1.0 / 3.0), [0.0; 2]);
        for (piece, density) in self.pieces.iter().filter_map(|piece| Some((piece, piece.character.air_density?))) {
            let mass: f64 = piece.rows.clone().map(|row| stage.points.mass[self.origin + row].to_f64()).sum();
            let haste = R::of(h * piece.faces.len() as f64 / mass);
            for face in piece.faces.clone().filter(|&face| !damage.broken[self.face_id(face)]) {
                let [a, b, c] = self.faces[face].corners;
                let motion = |row: u32| stage.motion(self.origin + row as usize);
                let air = |row: u32| Vec3::new(x[row as usize], y[row as usize], z[row as usize]);
                let (wind, (a_at, a_speed), (b_at, b_speed), (c_at, c_speed)) =
                    ((air(a) + air(b) + air(c)) * third, motion(a), motion(b), motion(c));
                let (doubled, slip) = ((b_at - a_at).cross(c_at - a_at), wind - (a_speed + b_speed + c_speed) * third);
                let Some(normal) = doubled.direction() else { continue };
                let grip = R::of(density / 4.0) * normal.dot(doubled) * slip.length();
                let force = (normal * (slip.dot(normal) * R::of(FACING)) + slip * R::of(SKIMMING))
                    * (grip / (R::ONE + grip * haste));
                for row in [a, b, c] {
                    response.add_force(stage, self.origin + row as usize, force * third);
                }
                powers = [powers[0] + force.dot(slip).to_f64(), powers[1] + force.dot(wind).to_f64()];
            }
        }
        response.power[EnergyFlow::Drag] += powers[0];
        response.power[EnergyFlow::Driving] += powers[1];
    }
}
