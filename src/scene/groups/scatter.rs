//! Points or spheres strewn at random through a box.

use crate::base::error::{Error, Result, rounded_number};
use crate::base::limits;
use crate::base::math::{Random, Vec3};
use crate::collision::broad_phase::Grid;
use crate::collision::shapes::{Ball, Bounds};
use crate::dynamics::points::Point;
use crate::pipeline::group::GroupSource;
use crate::schema::{Effect, record};

record! {
    /// Points placed at random in a box. Spheres are placed so as not to overlap each other, or spheres that come earlier in the scene.
    pub struct Scatter {
        /// How many points there are.
        count: u64, range(0.0, limits::POINTS as f64), effect(Effect::Restart), example("100"), heading("Emission");
        /// The box that holds the points' centres.
        region: Bounds, effect(Effect::Restart);
        /// Each component of each point's velocity is drawn uniformly from −speed to +speed.
        speed: f64 = 0, unit("m/s"), min(0.0), effect(Effect::Restart);
        /// The mass of each point.
        mass: f64 = 1, unit("kg"), positive();
        /// The radius of each sphere. Zero makes points.
        radius: f64 = 0, unit("m"), min(0.0), effect(Effect::Restart);
    }
}

impl GroupSource for Scatter {
    fn count(&self) -> usize {
        self.count as usize
    }

    fn radius(&self) -> f64 {
        self.radius
    }

    fn make(&self, random: &mut Random, taken: &[Ball], add: &mut dyn FnMut(Point)) -> Result<()> {
        self.region.check().map_err(|error| error.within("region"))?;
        let spheres = if self.radius > 0.0 { self.place_apart(random, taken)? } else { Vec::new() };
        for index in 0..self.count() {
            let position = spheres.get(index).map_or_else(|| self.anywhere(random), |ball| ball.centre);
            let velocity = random.in_box(Vec3::splat(-self.speed), Vec3::splat(self.speed));
            add(Point { position, velocity, mass: self.mass, radius: self.radius, ..Point::AT_REST });
        }
        Ok(())
    }
}

impl Scatter {
    fn anywhere(&self, random: &mut Random) -> Vec3 {
        random.in_box(self.region.min, self.region.max)
    }

    /// Random sequential addition: a tried place is kept if it is clear. It jams when spheres fill about 38% of space.
    fn place_apart(&self, random: &mut Random, taken: &[Ball]) -> Result<Vec<Ball>> {
        const ROUNDS: usize = 64;
        let mut placed: Vec<Ball> = Vec::with_capacity(self.count());
        let (mut old, mut new) = (Grid::default(), Grid::default());
        for rounds_left in (0..ROUNDS).rev() {
            let missing = self.count() - placed.len();
            // Tries come in rounds, since the grid is filled all at once. Tries that clash with old spheres go first.
            old.fill((0..).zip(taken.iter().chain(&placed).copied()));
            let is_clear = |ball: &Ball| {
                let mut clear = true;
                old.touching(*ball, |_| clear = false);
                clear
            };
            let tries =
                (0..(2 * self.count()).max(4096)).map(|_| Ball { centre: self.anywhere(random), radius: self.radius });
            let tries: Vec<Ball> = tries.filter(is_clear).take(missing).collect();
            new.fill((0..).zip(tries.iter().copied()));
            let mut blocked = vec![false; tries.len()];
            for (index, ball) in tries.iter().enumerate() {
                if !blocked[index] {
                    new.touching(*ball, |other| blocked[other as usize] = true);
                    placed.push(*ball);
                }
            }
            if placed.len() == self.count() {
                return Ok(placed);
            }
            // Clear places only get rarer, so at this rate the rounds that are left cannot be enough.
            if tries.len() * rounds_left < self.count() - placed.len() {
                break;
            }
        }
        let (count, radius, fitted) = (self.count, rounded_number(self.radius), placed.len());
        let message = format!(
            "{count} spheres of radius {radius} m cannot start apart in this region: there was room for {fitted}. \
             Lower \"count\" or \"radius\", or widen \"region\"."
        );
        Err(Error::at("count", message))
    }
}
