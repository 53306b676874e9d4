//! Air that whirls about an axis, with the profile of Kaufmann (1962). At a distance ρ from the axis, for a core of radius r,
//!
//! ```text
//! swirl = speed·2ρr/(r² + ρ²)
//! ```
//!
//! so that the core turns as a solid does, and the air far from it as in a free vortex.

use super::air::Query;
use super::{Kind, Law, Nature, Reach, Response, Site, Stage, Twin, air};
use crate::base::error::Result;
use crate::base::math::lanes::{constant, vector};
use crate::base::math::{Real, Register, Vec3};
use crate::collision::geometry::direction_of;
use crate::schema::record;

record! {
    /// [Moving air](particles.md#air) that whirls about an axis.
    pub struct Vortex {
        /// A point on its axis, where its core is narrowest.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The axis that it turns about, anticlockwise.
        axis: Vec3 = [0, 1, 0], direction();
        /// The speed of the swirl at the edge of the core, where it is fastest.
        speed: f64, unit("m/s"), example("3");
        /// The radius of the core.
        radius: f64, unit("m"), positive(), example("0.5");
        /// How much the core widens for each metre along the axis, far from `position`.
        flare: f64 = 0, min(0.0);
        /// The speed toward the axis at the edge of the core.
        inflow: f64 = 0, unit("m/s");
        /// The speed along the axis, at the axis. It is half as much at the edge of the core.
        updraft: f64 = 0, unit("m/s");
        /// How quickly a point takes up the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// The distance at which its drag has fallen by e. Without this it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Vortex {
    fn blow<R: Real>(&self, reach: &Reach, stage: &Stage<R>, query: Query<R>) {
        let axis = vector::<R>(self.axis.direction().unwrap_or(Vec3::Y));
        let [swirl, inflow, updraft, neck, flare] =
            [2.0 * self.speed, 2.0 * self.inflow, self.updraft, self.radius * self.radius, self.flare]
                .map(constant::<R>);
        let site = Site::new(self.position, self.reach);
        air::blow(
            self.drag,
            site,
            reach,
            stage,
            query,
            #[inline(always)]
            |offset| {
                let height = offset.dot(axis);
                let (outward, widening) = (offset - axis * height, flare * height);
                let core = (neck + widening * widening).root();
                (axis.cross(outward) * swirl - outward * inflow + axis * (updraft * core))
                    * (core / (core * core + outward.length_squared()))
            },
        );
    }
}

impl<R: Real> Law<R> for Vortex {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        self.blow(reach, stage, Query::Drag(response));
    }

    fn add_air_velocity(&self, reach: &Reach, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.blow(reach, stage, Query::Velocity(velocities));
    }

    fn twin(&self) -> Option<Twin> {
        Some(Twin {
            axis: self.axis.direction()?,
            numbers: [2.0 * self.speed, 2.0 * self.inflow, self.updraft, self.radius * self.radius],
            more: self.flare,
            ..air::twin(Kind::Vortex, self.drag, Site::new(self.position, self.reach))
        })
    }

    fn nature(&self) -> Nature {
        air::NATURE
    }

    fn effort(&self, count: usize) -> Result<usize> {
        direction_of(self.axis).map(|_| count)
    }

    fn site(&self) -> Option<Site> {
        Some(Site { direction: self.axis, ..Site::new(self.position, self.reach.or(Some(self.radius))) })
    }
}
