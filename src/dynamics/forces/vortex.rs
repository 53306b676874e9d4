//! A vortex of air, with the velocity profile of Kaufmann (1962). At a distance ρ from the axis, for a core of radius
//! r,
//!
//! ```text
//! swirl = speed·2ρr/(r² + ρ²)
//! ```
//!
//! so the core rotates as a rigid body, and the air far from it moves as in a free vortex.

use super::air::Query;
use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuAir, GpuForce, Stage, air};
use crate::base::error::Result;
use crate::base::math::lanes::{constant, vector};
use crate::base::math::{Real, Register, Vec3};
use crate::collision::shapes::direction_of;
use crate::schema::record;

record! {
    /// [Moving air](particles.md#air) that whirls about an axis.
    pub struct Vortex {
        /// A point on the axis, where the core is narrowest.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The axis about which the air turns anticlockwise.
        axis: Vec3 = [0, 1, 0], direction();
        /// The speed of the swirl at the edge of the core, where it is fastest.
        speed: f64, unit("m/s"), example("3");
        /// The radius of the core.
        radius: f64, unit("m"), positive(), example("0.5");
        /// How much the core widens for each metre along the axis, far from `position`.
        flare: f64 = 0, min(0.0);
        /// The speed toward the axis at the edge of the core.
        inflow: f64 = 0, unit("m/s");
        /// The air's speed along the axis, measured on the axis. At the edge of the core it is half as much.
        updraft: f64 = 0, unit("m/s");
        /// The rate at which a point approaches the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// The distance from `position` at which the drag has fallen by a factor of e. By default it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Vortex {
    fn evaluate<R: Real>(&self, targets: &ForceTargets, stage: &Stage<R>, query: Query<R>) {
        let axis = vector::<R>(self.axis.direction().unwrap_or(Vec3::Y));
        let swirl = constant::<R>(2.0 * self.speed);
        let inflow = constant::<R>(2.0 * self.inflow);
        let updraft = constant::<R>(self.updraft);
        let radius_squared = constant::<R>(self.radius * self.radius);
        let flare = constant::<R>(self.flare);
        let extent = FieldExtent::new(self.position, self.reach);
        air::evaluate(
            self.drag,
            extent,
            targets,
            stage,
            query,
            #[inline(always)]
            |offset| {
                let height = offset.dot(axis);
                let outward = offset - axis * height;
                let widening = flare * height;
                let core = (radius_squared + widening * widening).root();
                (axis.cross(outward) * swirl - outward * inflow + axis * (updraft * core))
                    * (core / (core * core + outward.length_squared()))
            },
        );
    }
}

impl<R: Real> ForceLaw<R> for Vortex {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        self.evaluate(targets, stage, Query::Drag(accumulator));
    }

    fn add_air_velocity(&self, targets: &ForceTargets, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.evaluate(targets, stage, Query::Velocity(velocities));
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        Some(GpuForce::Vortex {
            air: GpuAir { centre: self.position, reach: self.reach, drag_rate: self.drag },
            axis: self.axis.direction()?,
            core_radius: self.radius,
            flare: self.flare,
            swirl_speed: self.speed,
            inflow_speed: self.inflow,
            updraft_speed: self.updraft,
        })
    }

    fn properties(&self) -> ForceProperties {
        air::PROPERTIES
    }

    fn cost(&self, count: usize) -> Result<usize> {
        direction_of(self.axis).map(|_| count)
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent { direction: self.axis, ..FieldExtent::new(self.position, self.reach.or(Some(self.radius))) })
    }
}
