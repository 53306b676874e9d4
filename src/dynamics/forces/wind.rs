//! Air that moves the same way everywhere.

use super::air::Query;
use super::{Kind, Law, Nature, Reach, Response, Site, Stage, Twin, air};
use crate::base::math::lanes::vector;
use crate::base::math::{Real, Vec3};
use crate::schema::record;

record! {
    /// [Moving air](particles.md#air) with one velocity. With none it is still air.
    pub struct Wind {
        /// How the air moves.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), example("[1, 0, 0]");
        /// How quickly a point takes up the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// Its centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance at which its drag has fallen by e. Without this it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Wind {
    fn blow<R: Real>(&self, reach: &Reach, stage: &Stage<R>, query: Query<R>) {
        let (site, velocity) = (Site::new(self.position, self.reach), vector::<R>(self.velocity));
        air::blow(self.drag, site, reach, stage, query, |_| velocity);
    }
}

impl<R: Real> Law<R> for Wind {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        self.blow(reach, stage, Query::Drag(response));
    }

    fn add_air_velocity(&self, reach: &Reach, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.blow(reach, stage, Query::Velocity(velocities));
    }

    fn twin(&self) -> Option<Twin> {
        Some(Twin { axis: self.velocity, ..air::twin(Kind::Wind, self.drag, Site::new(self.position, self.reach)) })
    }

    fn nature(&self) -> Nature {
        air::NATURE
    }

    fn site(&self) -> Option<Site> {
        Some(Site { direction: self.velocity, ..Site::new(self.position, self.reach) })
    }
}
