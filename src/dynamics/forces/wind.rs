//! A uniform wind.

use super::air::Query;
use super::{GpuAir, GpuForce, Law, Nature, Reach, Response, Site, Stage, air};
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
    fn evaluate<R: Real>(&self, targets: &Reach, stage: &Stage<R>, query: Query<R>) {
        let site = Site::new(self.position, self.reach);
        let velocity = vector::<R>(self.velocity);
        air::evaluate(self.drag, site, targets, stage, query, |_| velocity);
    }
}

impl<R: Real> Law<R> for Wind {
    fn apply(&self, targets: &Reach, stage: &Stage<R>, accumulator: &mut Response<R>) {
        self.evaluate(targets, stage, Query::Drag(accumulator));
    }

    fn add_air_velocity(&self, targets: &Reach, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.evaluate(targets, stage, Query::Velocity(velocities));
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        let air = GpuAir { centre: self.position, reach: self.reach, drag_rate: self.drag };
        Some(GpuForce::Wind { air, velocity: self.velocity })
    }

    fn nature(&self) -> Nature {
        air::NATURE
    }

    fn site(&self) -> Option<Site> {
        Some(Site { direction: self.velocity, ..Site::new(self.position, self.reach) })
    }
}
