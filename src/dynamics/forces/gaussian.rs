//! A central force whose magnitude is a Gaussian of the distance. At a distance d, for a strength s and a steepness t,
//!
//! ```text
//! |F| = s·exp(−d²/t)        U = −s·½·√(πt)·erfc(d/√t)
//! ```

use super::field::apply_field;
use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuForce, Stage};
use crate::base::math::lanes::{constant, exp_of_negative, vector};
use crate::base::math::{Real, Register, Vec3};
use crate::schema::record;

record! {
    /// A force of size strength·exp(−d²/steepness) toward a centre, whatever the mass. Its potential is zero far away.
    pub struct GaussianField {
        /// The position of the centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The force close to the centre. A negative strength repels.
        strength: f64, unit("N"), example("5");
        /// The square of the distance at which the force has fallen by a factor of e. A larger value reaches further.
        steepness: f64, unit("m²"), positive(), example("1");
    }
}

impl<R: Real> ForceLaw<R> for GaussianField {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        // This is added to d², so that the direction at the very centre is 0 and not 0/0.
        let epsilon = constant::<R>(if R::EPSILON > 1e-10 { 1e-24 } else { 1e-200 });
        let centre = vector::<R>(self.position);
        let zero = constant::<R>(0.0);
        let strength = constant::<R>(self.strength);
        let falloff = constant::<R>(1.0 / self.steepness);
        for slots in stage.within(targets) {
            apply_field(
                slots,
                stage,
                &mut accumulator.acceleration,
                #[inline(always)]
                |points| {
                    let inward = centre - points.position;
                    let squared = inward.length_squared();
                    (
                        inward
                            * (strength * exp_of_negative::<R>(squared * falloff)
                                / ((squared + epsilon).root() * points.mass)),
                        [zero; 2],
                    )
                },
            );
        }
    }

    fn potential(&self, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        let width = self.steepness.sqrt();
        let mut sum = 0.0;
        for slots in stage.within(targets) {
            let [x, y, z] = stage.position.map(|column| &column[slots.start - stage.slots.start..][..slots.len()]);
            for ((&x, &y), &z) in x.iter().zip(y).zip(z) {
                // Beyond six widths, the potential is less than the rounding of the well's depth.
                let squared = (Vec3::new(x, y, z).cast() - self.position).length_squared() / self.steepness;
                sum += if squared > 36.0 { 0.0 } else { libm::erfc(squared.sqrt()) };
            }
        }
        -self.strength * width * sum / std::f64::consts::FRAC_2_SQRT_PI
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        Some(GpuForce::Gaussian { centre: self.position, strength: self.strength, steepness: self.steepness })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties { is_conservative: true, ..ForceProperties::default() }
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent { sign: self.strength, ..FieldExtent::new(self.position, Some(self.steepness.sqrt())) })
    }
}
