//! Points that are born and die as a run goes.
//!
//! All that is random about a point is drawn from its number, so it starts the same at any step and under any integrator.

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::Ball;
use crate::dynamics::points::Point;
use crate::pipeline::group::{GroupSource, Population};
use crate::schema::{Effect, choice, record};
use std::f64::consts::{PI, TAU};

/// The number of bursts in an emitter's time scale, and the most that they shorten it from the lifetime. An automatic step
/// then holds one burst at most, as a GPU needs, unless the bursts are as good as a stream.
const BURSTS_PER_TIME_SCALE: f64 = 32.0;

choice! {
    pub enum Outlet {
        Point = "point",
        Sphere = "sphere",
        Disc = "disc",
        Box = "box",
        Cone = "cone",
    }
}

choice! {
    pub enum Timing {
        Steady = "steady",
        Bursts = "bursts",
    }
}

record! {
    /// A source of points that live for a while. [Particles](particles.md) has the details.
    pub struct Emitter {
        /// How many are alive at once in a steady stream, or how many come in each burst or from each parent.
        count: u64 = 1000, range(0.0, limits::POINTS as f64), heading("Emission"), instead_of("rate");
        /// Births per second in a steady stream, in place of `count`.
        rate: Option<f64>, unit("1/s"), min(0.0), instead_of("count");
        /// The speed at birth.
        speed: f64 = 1, unit("m/s"), min(0.0), example("2");
        /// How long each lives.
        lifetime: f64 = 2, unit("s"), positive();
        /// The half-angle of the cone that they leave in, evenly over its solid angle. π is every way.
        spread: f64 = 0, unit("rad"), range(0.0, PI), example("0.3");
        /// The mass of each.
        mass: f64 = 1, unit("kg"), positive();
        /// Where it is. With a `parent`, this is measured from where the parent died.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The axis of that cone, and of a `disc`.
        direction: Vec3 = [0, 1, 0], direction();
        /// What they are born in, evenly. In a `cone` they fly away from its tip, which is at `position`.
        shape: Outlet = "point";
        /// The radius of a `sphere` or a `disc`, or the length of a `cone`'s side.
        radius: f64 = 0.5, unit("m"), min(0.0);
        /// The sides of a `box`.
        size: Vec3 = [1, 1, 1], unit("m"), min(0.0);
        /// Whether they come one by one or many at once.
        timing: Timing = "steady", effect(Effect::Restart);
        /// The time between bursts. Without this there is one.
        interval: Option<f64>, unit("s"), positive();
        /// When it begins.
        start: f64 = 0, unit("s"), min(0.0), effect(Effect::Restart);
        /// How long it goes on. Without this it never ends.
        duration: Option<f64>, unit("s"), positive();
        /// The id of another emitter. Each of its points then gives birth to `count` of these as it dies.
        parent: Option<String>, names(&["groups"]);
        /// The fraction of its parent's velocity that each starts with, besides its own.
        inherit: f64 = 1, range(0.0, 1.0);
        /// Whether a point dies when it first touches something.
        dies_on_impact: bool = false;
        /// Random ranges.
        vary: Variation = {};
    }

    /// Each of these makes a value uniformly random, from 1 − this to 1 + this times what the emitter says.
    pub struct Variation {
        /// The variation of the number in each burst, or from each parent.
        count: f64 = 0, range(0.0, 1.0);
        /// The variation of the time between births, or between bursts.
        rate: f64 = 0, range(0.0, 1.0);
        /// The variation of each point's speed.
        speed: f64 = 0, range(0.0, 1.0);
        /// The variation of each point's lifetime.
        lifetime: f64 = 0, range(0.0, 1.0);
        /// The variation of the cone that each point's direction is drawn from.
        spread: f64 = 0, range(0.0, 1.0);
        /// The variation of each point's mass.
        mass: f64 = 0, range(0.0, 0.99);
    }
}

impl GroupSource for Emitter {
    /// An emitter starts with no points.
    fn count(&self) -> usize {
        0
    }

    fn make(&self, _: &mut Random, _: &[Ball], _: &mut dyn FnMut(Point)) -> Result<()> {
        let mistake = || Error::at("direction", "a direction cannot be zero. Upward is [0, 1, 0].");
        self.direction.direction().map(drop).ok_or_else(mistake)
    }

    fn population(&self) -> Population {
        Population::Transient
    }

    fn time_scale(&self) -> Option<f64> {
        let bursts = self.interval.filter(|_| !self.is_stream()).map(|interval| BURSTS_PER_TIME_SCALE * interval);
        Some(bursts.map_or(self.lifetime, |bursts| bursts.clamp(self.lifetime / BURSTS_PER_TIME_SCALE, self.lifetime)))
    }
}

/// A uniformly random value from 1 − `by` to 1 + `by` times `value`.
#[inline]
fn varied(value: f64, by: f64, random: &mut Random) -> f64 {
    value * random.uniform(1.0 - by, 1.0 + by)
}

impl Emitter {
    /// Whether the emitter's points come one at a time, in a steady stream.
    pub fn is_stream(&self) -> bool {
        self.timing == Timing::Steady && self.parent.is_none()
    }

    /// The number of births of a stream, or of bursts, in each second. It is 0 for a single burst.
    pub fn frequency(&self) -> f64 {
        if self.is_stream() {
            self.rate.unwrap_or(self.count as f64 / self.lifetime)
        } else {
            self.interval.map_or(0.0, f64::recip)
        }
    }

    /// The shortest and the longest that a point can live, in s, unless it dies on impact.
    pub fn lifetimes(&self) -> [f64; 2] {
        [1.0 - self.vary.lifetime, 1.0 + self.vary.lifetime].map(|factor| factor * self.lifetime)
    }

    /// Draws the number of points that are born in one emission event.
    pub fn draw_count(&self, random: &mut Random) -> usize {
        if self.is_stream() { 1 } else { varied(self.count as f64, self.vary.count, random).round() as usize }
    }

    /// The most points that can be born in one emission event.
    pub fn largest_count(&self) -> f64 {
        if self.is_stream() { 1.0 } else { (self.count as f64 * (1.0 + self.vary.count)).round() }
    }

    /// Draws a point's lifetime, in s. It is the first number in the point's random stream, so it can be drawn alone.
    #[inline]
    pub fn draw_lifetime(&self, random: &mut Random) -> f64 {
        varied(self.lifetime, self.vary.lifetime, random)
    }

    /// Draws a point's position, velocity and mass at birth, from its random stream after its lifetime.
    pub fn draw_point(&self, random: &mut Random) -> Point {
        let axis = self.direction.direction().unwrap_or(Vec3::Y);
        let across = axis.any_perpendicular();
        let sideways = |random: &mut Random| {
            let (sine, cosine) = libm::sincos(random.uniform(0.0, TAU));
            across * cosine + axis.cross(across) * sine
        };
        // A sphere's area is spread evenly along its axis (Archimedes). The depth is 1 − cos θ.
        let half_sine = libm::sin(varied(self.spread, self.vary.spread, random).min(PI) / 2.0);
        let depth = random.uniform(0.0, 2.0 * half_sine * half_sine);
        let heading = axis * (1.0 - depth) + sideways(random) * (depth * (2.0 - depth)).sqrt();
        let speed = varied(self.speed, self.vary.speed, random);
        let mass = varied(self.mass, self.vary.mass, random);
        let fraction = random.uniform(0.0, 1.0);
        let offset = match self.shape {
            Outlet::Point => Vec3::ZERO,
            Outlet::Sphere => random.direction() * (self.radius * libm::cbrt(fraction)),
            Outlet::Disc => sideways(random) * (self.radius * fraction.sqrt()),
            Outlet::Box => random.in_box(self.size / -2.0, self.size / 2.0),
            Outlet::Cone => heading * (self.radius * libm::cbrt(fraction)),
        };
        Point { position: self.position + offset, velocity: heading * speed, mass, ..Point::AT_REST }
    }
}
