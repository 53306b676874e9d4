//! The Lorentz force of a magnetic field, F = q·v × B. It does no work, so it has neither a potential nor a power.

use super::field::apply_field;
use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuForce, Stage};
use crate::base::math::lanes::{constant, exp_of_negative, vector};
use crate::base::math::{Real, Vec3};
use crate::schema::record;

record! {
    /// A magnetic field B, which exerts the force F = q·v × B on a point of charge q.
    pub struct Magnetic {
        /// The magnetic field B.
        field: Vec3, unit("T"), example("[0, 0, 2]");
        /// A point on the axis of a field that has a `reach`.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance from the axis at which the field has fallen by a factor of e. By default the field is uniform.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Magnetic {
    /// The field's direction divided by its reach, in 1/m, or `None` for a uniform field. The field varies only across
    /// its own direction, so its divergence is zero.
    fn scaled_axis(&self) -> Option<Vec3> {
        self.reach.zip(self.field.direction()).map(|(reach, axis)| axis / reach)
    }
}

impl<R: Real> ForceLaw<R> for Magnetic {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        let centre = vector::<R>(self.position);
        let zero = constant::<R>(0.0);
        let axis = self.scaled_axis().map(vector::<R>);
        for (charged, charge) in &targets.charges {
            let field = vector::<R>(self.field * *charge);
            for slots in stage.living(charged) {
                apply_field(
                    slots,
                    stage,
                    &mut accumulator.acceleration,
                    #[inline(always)]
                    |points| {
                        let fraction = match axis {
                            Some(axis) => exp_of_negative::<R>((points.position - centre).cross(axis).length_squared()),
                            None => constant::<R>(1.0),
                        };
                        (points.velocity.cross(field) * (fraction / points.mass), [zero; 2])
                    },
                );
            }
        }
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        let axis_over_reach = self.scaled_axis().unwrap_or(Vec3::ZERO);
        Some(GpuForce::Magnetic { centre: self.position, field: self.field, axis_over_reach })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties { needs_charge: true, ..ForceProperties::default() }
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent { direction: self.field, ..FieldExtent::new(self.position, self.reach) })
    }
}
