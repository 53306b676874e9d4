//! Linear and quadratic drag in a still medium.

use super::{EnergyFlow, ForceAccumulator, ForceLaw, ForceTargets, GpuForce, Stage};
use crate::base::math::Real;
use crate::schema::record;

record! {
    /// Resistance to motion: F = −(linear + quadratic·|v|)·v. It exerts no torque.
    pub struct Drag {
        /// The coefficient of the drag that is proportional to speed, as in syrup.
        linear: f64 = 0, unit("kg/s"), min(0.0), example("0.2");
        /// The coefficient of the drag that is proportional to the square of speed, as in air.
        quadratic: f64 = 0, unit("kg/m"), min(0.0);
    }
}

impl<R: Real> ForceLaw<R> for Drag {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        let linear = R::of(self.linear);
        let quadratic = R::of(self.quadratic);
        for slot in stage.within(targets).flatten() {
            let (_, velocity) = stage.motion(slot);
            let force = -velocity * (linear + quadratic * velocity.length());
            accumulator.add_force(stage, slot, force);
            accumulator.power[EnergyFlow::Drag] -= force.dot(velocity).to_f64();
        }
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        Some(GpuForce::Drag { linear: self.linear, quadratic: self.quadratic })
    }
}
