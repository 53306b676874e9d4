//! The Lorentz force of a magnetic field, F = q·v × B. It does no work, so it has neither a potential nor a power.

use super::sweep::sweep;
use super::{Kind, Law, Nature, Reach, Response, Site, Stage, Twin};
use crate::base::math::lanes::{constant, decay, vector};
use crate::base::math::{Real, Vec3};
use crate::schema::record;

record! {
    /// A magnetic field B, which pushes a point of charge q with F = q·v × B.
    pub struct Magnetic {
        /// B.
        field: Vec3, unit("T"), example("[0, 0, 2]");
        /// A point on the axis of a field that has a `reach`.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance from that axis at which the field has fallen by e. Without this it is uniform.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Magnetic {
    /// Its direction over its reach. A field that changes only across its own direction has no divergence.
    fn scaled_axis(&self) -> Option<Vec3> {
        self.reach.zip(self.field.direction()).map(|(reach, axis)| axis / reach)
    }
}

impl<R: Real> Law<R> for Magnetic {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        let (centre, none) = (vector::<R>(self.position), constant::<R>(0.0));
        let axis = self.scaled_axis().map(vector::<R>);
        for (charged, charge) in &reach.charges {
            let field = vector::<R>(self.field * *charge);
            for slots in stage.living(charged) {
                sweep(
                    slots,
                    stage,
                    &mut response.acceleration,
                    #[inline(always)]
                    |points| {
                        let fraction = match axis {
                            Some(axis) => decay::<R>((points.position - centre).cross(axis).length_squared()),
                            None => constant::<R>(1.0),
                        };
                        (points.velocity.cross(field) * (fraction / points.mass), [none; 2])
                    },
                );
            }
        }
    }

    fn twin(&self) -> Option<Twin> {
        let Vec3 { x, y, z } = self.scaled_axis().unwrap_or(Vec3::ZERO);
        Some(Twin { axis: self.field, numbers: [x, y, z, 0.0], ..Twin::new(Kind::Magnetic, self.position, [0.0; 2]) })
    }

    fn nature(&self) -> Nature {
        Nature { needs_charge: true, ..Nature::default() }
    }

    fn site(&self) -> Option<Site> {
        Some(Site { direction: self.field, ..Site::new(self.position, self.reach) })
    }
}
