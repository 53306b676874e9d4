//! An inverse-square force toward a fixed centre, such as a sun or a nucleus, with Plummer softening ε. The factor k is
//! 1, the point's mass or its charge:
//!
//! ```text
//! U = −strength·k/√(d² + ε²)
//! ```

use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuForce, Singularity, Stage};
use crate::base::error::rounded_number;
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::schema::{choice, record};

choice! {
    /// The property of a point that an inverse-square force is proportional to.
    pub enum Coupling {
        Nothing = "nothing",
        Mass = "mass",
        Charge = "charge",
    }
}

record! {
    /// A force of size strength/d² toward a centre. Its potential is zero far away.
    pub struct InverseSquare {
        /// The position of the centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The force at a distance of 1 m. A negative strength repels.
        strength: f64, unit("N·m²"), example("1");
        /// Whether the force is also multiplied by each point's mass or charge.
        scales_with: Coupling = "nothing";
        /// The distance within which the force stops growing.
        softening: f64 = 0, unit("m"), min(0.0), example("0.2");
    }
}

impl InverseSquare {
    /// Calls `visit` with each point's slot, its potential energy U, and the vector to the centre divided by d² + ε².
    /// The force is −U times that vector.
    fn for_each_point<R: Real>(
        &self,
        targets: &ForceTargets,
        stage: &Stage<R>,
        visit: &mut dyn FnMut(usize, f64, Vec3),
    ) {
        for slot in stage.within(targets).flatten() {
            let factor = match self.scales_with {
                Coupling::Nothing => 1.0,
                Coupling::Mass => stage.points.mass[slot].to_f64(),
                Coupling::Charge => targets.charge_at(slot),
            };
            let inward = self.position - stage.motion(slot).0.cast();
            let squared = inward.length_squared() + self.softening * self.softening;
            if factor * self.strength != 0.0 {
                visit(slot, -self.strength * factor / squared.sqrt(), inward / squared);
            }
        }
    }
}

impl<R: Real> ForceLaw<R> for InverseSquare {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        self.for_each_point(targets, stage, &mut |slot, potential, inward| {
            accumulator.add_acceleration(stage, slot, (inward * (-potential / stage.points.mass[slot].to_f64())).cast())
        });
    }

    fn potential(&self, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        let mut sum = 0.0;
        self.for_each_point(targets, stage, &mut |_, potential, _| sum += potential);
        sum
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        let [strength, strength_per_mass, strength_per_charge] = match self.scales_with {
            Coupling::Nothing => [self.strength, 0.0, 0.0],
            Coupling::Mass => [0.0, self.strength, 0.0],
            Coupling::Charge => [0.0, 0.0, self.strength],
        };
        Some(GpuForce::InverseSquare {
            centre: self.position,
            strength,
            strength_per_mass,
            strength_per_charge,
            softening: self.softening,
        })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties {
            is_conservative: true,
            needs_charge: self.scales_with == Coupling::Charge,
            ..ForceProperties::default()
        }
    }

    /// Blames the point that is nearest to the centre, if the force is not softened.
    fn find_singularity(&self, targets: &ForceTargets, points: &Points<R>, time: f64) -> Option<Singularity> {
        let mut least_distance = f64::INFINITY;
        let mut nearest = None;
        self.for_each_point(targets, &Stage::of(points, time), &mut |slot, _, _| {
            let distance = (self.position - points.position.get(slot).cast()).length();
            if distance < least_distance && self.softening == 0.0 {
                least_distance = distance;
                nearest = Some(slot);
            }
        });
        let predicate = format!(
            "is {} m from the centre, where the force becomes infinite. Keep it away, or give the force a \"softening\"",
            rounded_number(least_distance)
        );
        Some(Singularity { slots: vec![nearest?], predicate })
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent { sign: self.strength, ..FieldExtent::new(self.position, None) })
    }
}
