//! Points or spheres in rows.

use crate::base::error::Result;
use crate::base::limits;
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::Ball;
use crate::dynamics::points::Point;
use crate::pipeline::group::GroupSource;
use crate::schema::{Effect, record};

record! {
    /// Points or spheres in rows along the axes, numbered along x, then z, then y.
    pub struct Lattice {
        /// The number of points along x, y and z.
        nodes: [u64; 3], range(0.0, limits::POINTS as f64), effect(Effect::Restart), example("[4, 4, 1]"), heading("Emission");
        /// The distance between neighbouring points.
        spacing: f64, unit("m"), positive(), effect(Effect::Restart), example("0.25");
        /// The position of the centre.
        center: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place();
        /// The largest random displacement of each point, along each axis that has more than one point.
        jitter: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart);
        /// The velocity of each point.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// A speed that is added to each point's velocity, in a random direction.
        speed: f64 = 0, unit("m/s"), min(0.0), effect(Effect::Restart);
        /// The mass of each point.
        mass: f64 = 1, unit("kg"), positive();
        /// The radius of each sphere. Zero makes points.
        radius: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart), example("0.1");
    }
}

impl GroupSource for Lattice {
    fn count(&self) -> usize {
        self.nodes.iter().fold(1, |count, &side| count.saturating_mul(side as usize))
    }

    fn size_key(&self) -> &'static str {
        "nodes"
    }

    fn radius(&self) -> f64 {
        self.radius
    }

    fn make(&self, random: &mut Random, _: &[Ball], add: &mut dyn FnMut(Point)) -> Result<()> {
        let ([across, _, deep], last) = (self.nodes, Vec3::from(self.nodes.map(|count| count as f64 - 1.0)));
        let jitter = last.min(Vec3::splat(1.0)) * self.jitter;
        for index in 0..self.count() as u64 {
            let node =
                Vec3::from([index % across, index / (across * deep), index / across % deep].map(|place| place as f64));
            let position = self.center + (node - last / 2.0) * self.spacing + random.in_box(-jitter, jitter);
            let velocity = self.velocity + random.direction() * self.speed;
            add(Point { position, velocity, mass: self.mass, radius: self.radius, ..Point::AT_REST });
        }
        Ok(())
    }
}
