//! A flat disc of stars, each on a circular orbit.

use crate::base::error::Result;
use crate::base::limits;
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::{Ball, direction_of};
use crate::dynamics::forces::NEWTONS_CONSTANT;
use crate::dynamics::points::Point;
use crate::pipeline::group::GroupSource;
use crate::schema::{Effect, record};
use std::f64::consts::TAU;

/// The radius of the disc, in lengths over which its density falls by e.
const SCALE_LENGTHS: f64 = 5.0;

record! {
    /// A disc of points that thins out exponentially, as a spiral galaxy does. Each starts at the speed of a circular orbit about all the mass nearer the centre.
    pub struct Disc {
        /// How many points there are.
        count: u64, range(0.0, limits::POINTS as f64), effect(Effect::Restart), example("500"), heading("Emission");
        /// The position of the centre.
        center: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place();
        /// The velocity of the centre.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// The axis about which the disc turns anticlockwise.
        axis: Vec3 = [0, 1, 0], effect(Effect::Restart), direction();
        /// The disc's radius. The density falls by a factor of e over a fifth of it.
        radius: f64, unit("m"), positive(), effect(Effect::Restart), example("1");
        /// The spread of the points' heights above the disc's plane.
        thickness: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart);
        /// The mass of each point.
        mass: f64 = 1, unit("kg"), positive();
        /// The central mass that the starting speeds allow for. The scene must also list it as a body.
        central_mass: f64 = 0, unit("kg"), min(0.0), effect(Effect::Restart);
        /// The `constant` of the scene's gravitation.
        constant: f64 = NEWTONS_CONSTANT, unit("m³/(kg·s²)"), min(0.0), effect(Effect::Restart);
        /// The `softening` of the scene's gravitation.
        softening: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart);
    }
}

/// The mass of an exponential disc within `reach` scale lengths, as a fraction of that of an endless one.
fn enclosed(reach: f64) -> f64 {
    1.0 - (1.0 + reach) * libm::exp(-reach)
}

impl GroupSource for Disc {
    fn count(&self) -> usize {
        self.count as usize
    }

    fn radius(&self) -> f64 {
        0.0
    }

    fn make(&self, random: &mut Random, _: &[Ball], add: &mut dyn FnMut(Point)) -> Result<()> {
        let axis = direction_of(self.axis)?;
        let across = axis.any_perpendicular();
        for _ in 0..self.count {
            // The sum of two exponential deviates has the density s·exp(−s).
            let mut reaches =
                std::iter::repeat_with(|| -libm::log(random.uniform(1.0, 0.0) * random.uniform(1.0, 0.0)));
            let reach = reaches.find(|reach| *reach > 0.0 && *reach <= SCALE_LENGTHS).unwrap_or(1.0);
            let (distance, (sine, cosine)) =
                (self.radius * reach / SCALE_LENGTHS, libm::sincos(random.uniform(0.0, TAU)));
            let outward = across * cosine + axis.cross(across) * sine;
            let within = self.central_mass + self.mass * self.count as f64 * enclosed(reach) / enclosed(SCALE_LENGTHS);
            let softened = libm::hypot(distance, self.softening);
            let speed = distance / softened * (self.constant * within / softened).sqrt();
            add(Point {
                position: self.center + outward * distance + axis * (self.thickness * random.normal()),
                velocity: self.velocity + axis.cross(outward) * speed,
                mass: self.mass,
                ..Point::AT_REST
            });
        }
        Ok(())
    }
}
