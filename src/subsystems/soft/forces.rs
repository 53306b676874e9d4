//! A structure as forces, for any integrator: F = −(k·C + c·C′)·∇C.

use super::Damage;
use super::SoftBodies;
use super::bands::{Band, narrowed, narrowed_shape};
use super::elements::size;
use crate::base::math::{Number, Quad, Real, Vec3, sum_lanes};
use crate::dynamics::constraints::RIGID;
use crate::dynamics::forces::{EnergyFlow, ForceAccumulator, Stage};
use crate::dynamics::points::to_rows;

/// Each point's position, velocity and force, as a row of a SIMD register.
#[derive(Default)]
pub struct Room<R: Real>([Vec<R::Quad>; 3]);

impl SoftBodies {
    pub fn apply<R: Real>(
        &self,
        stage: &Stage<R>,
        damage: &Damage,
        response: &mut ForceAccumulator<R>,
        Room([position, velocity, force]): &mut Room<R>,
    ) {
        to_rows(position, stage.position);
        to_rows(velocity, stage.velocity);
        force.clear();
        force.resize(position.len(), Default::default());
        let (jobs, broken) = (&mut vec![(); self.plan.bands.len()], &damage.broken);
        response.power[EnergyFlow::Damping] += self.plan.visit(jobs, force, &|band, (), force| {
            let (position, velocity) = (&position[band.rows.clone()], &velocity[band.rows.clone()]);
            cells::<R>(band, &broken[self.cell_id(0)..], position, force);
            links::<R>(band, &broken[self.link_id(0)..], position, velocity, force)
        });
        for piece in &self.pieces {
            let drag = R::of(piece.character.drag);
            for (row, slot) in piece.rows.clone().map(|row| (row, self.origin + row)) {
                let ([x, y, z, _], mass, velocity) =
                    (force[row].lanes(), stage.points.mass[slot], stage.motion(slot).1);
                response.add_acceleration(stage, slot, Vec3::new(x, y, z) / mass - velocity * drag);
                response.power[EnergyFlow::Drag] += (mass * drag * velocity.length_squared()).to_f64();
            }
        }
    }
}

/// Returns the power that the dampers take.
fn links<R: Real>(
    band: &Band,
    broken: &[bool],
    position: &[R::Quad],
    velocity: &[R::Quad],
    force: &mut [R::Quad],
) -> f64 {
    let mut power = R::Quad::default();
    // What cannot stretch has no law of force. A world with such links only asks for forces in order to show them.
    for own in band.links.iter().filter(|own| own.stiffness[0] < RIGID) {
        let (batch, span) = (&own.batch, own.batch.span::<R>(position, 0, 1));
        let (length, whole) = (size(span.length_squared()), batch.whole::<R>(broken));
        let axis = span * (R::Quad::constant(1.0) / length);
        let mut tension = narrowed::<R>(&own.stiffness) * (length - narrowed::<R>(&own.rest_length));
        if own.damping != [0.0; 4] {
            let rate = batch.span::<R>(velocity, 0, 1).dot(axis);
            let resistance = narrowed::<R>(&own.damping) * rate;
            (tension, power) = (tension + resistance, power + resistance * rate * whole);
        }
        batch.add::<R>(force, 0, axis * (tension * whole));
        batch.add::<R>(force, 1, axis * (R::Quad::default() - tension * whole));
    }
    sum_lanes::<R>(power)
}

fn cells<R: Real>(band: &Band, broken: &[bool], position: &[R::Quad], force: &mut [R::Quad]) {
    for own in &band.cells {
        let batch = &own.batch;
        let offsets =
            [batch.span::<R>(position, 0, 1), batch.span::<R>(position, 0, 2), batch.span::<R>(position, 0, 3)];
        let (strain, [a, b, c]) = own.law.strain(&narrowed_shape::<R>(&own.shape), offsets);
        let stress = narrowed::<R>(&own.stiffness) * strain * batch.whole::<R>(broken);
        let pull = R::Quad::default() - stress;
        batch.add::<R>(force, 0, (a + b + c) * stress);
        batch.add::<R>(force, 1, a * pull);
        batch.add::<R>(force, 2, b * pull);
        batch.add::<R>(force, 3, c * pull);
    }
}
