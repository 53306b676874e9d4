//! A uniform wind.

use super::air::Query;
use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuAir, GpuForce, Stage, air};
use crate::base::math::lanes::vector;
use crate::base::math::{Real, Vec3};
use crate::schema::record;

record! {
    /// [Moving air](particles.md#air) with the same velocity everywhere. With no velocity it is still air.
    pub struct Wind {
        /// The air's velocity.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), example("[1, 0, 0]");
        /// The rate at which a point approaches the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// The centre, from which `reach` is measured.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance at which the drag has fallen by a factor of e. By default it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Wind {
    fn evaluate<R: Real>(&self, targets: &ForceTargets, stage: &Stage<R>, query: Query<R>) {
        let extent = FieldExtent::new(self.position, self.reach);
        let velocity = vector::<R>(self.velocity);
        air::evaluate(self.drag, extent, targets, stage, query, |_| velocity);
    }
}

impl<R: Real> ForceLaw<R> for Wind {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        self.evaluate(targets, stage, Query::Drag(accumulator));
    }

    fn add_air_velocity(&self, targets: &ForceTargets, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.evaluate(targets, stage, Query::Velocity(velocities));
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        let air = GpuAir { centre: self.position, reach: self.reach, drag_rate: self.drag };
        Some(GpuForce::Wind { air, velocity: self.velocity })
    }

    fn properties(&self) -> ForceProperties {
        air::PROPERTIES
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent { direction: self.velocity, ..FieldExtent::new(self.position, self.reach) })
    }
}
