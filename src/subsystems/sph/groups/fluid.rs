//! A liquid.

use crate::base::error::{Error, Result, figure};
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::{Ball, Bounds};
use crate::dynamics::points::Point;
use crate::pipeline::group::{GroupSource, Population, Representation};
use crate::schema::{Effect, choice, record};
use crate::subsystems::sph::{Equation, Kernel, Solving};

/// The room that is kept for what taps pour, unless the scene says, and else for simple particles that are made special.
const POURED: usize = 4000;
const SPARE: usize = 64;

choice! {
    pub enum Filling {
        Box = "box",
        Ball = "ball",
    }
}

choice! {
    pub enum Reading {
        Front = "front",
        Level = "level",
        Pressure = "pressure",
        Compression = "compression",
    }
}

record! {
    /// A [liquid](fluids.md) of SPH particles. Given only a region and a spacing, it is water.
    pub struct Fluid {
        /// The box that it starts in. What would be inside an obstacle, a sphere or an earlier fluid is left out.
        region: Bounds, effect(Effect::Restart), example(r#"{ "min": [-0.4, 0, -0.3], "max": [0.4, 0.6, 0.3] }"#), heading("Shape");
        /// The distance between particles, which start at the centres of cells.
        spacing: Option<f64>, unit("m"), positive(), effect(Effect::Restart), example("0.1");
        /// In place of a spacing: how many particles there are. They fill the region from the bottom.
        count: Option<u64>, min(1.0), effect(Effect::Restart);
        /// A ball fills the same box.
        shape: Filling = "box", effect(Effect::Restart);
        /// How its middle starts to move.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// How it starts to turn.
        angular_velocity: Vec3 = [0, 0, 0], unit("rad/s"), effect(Effect::Restart);
        /// Its density at the start, which sets the mass of a particle.
        density: f64 = 1000, unit("kg/m³"), positive(), heading("Material");
        /// The density at which it has no pressure. The default is `density`, and with less it swells.
        rest_density: Option<f64>, unit("kg/m³"), positive();
        /// Its dynamic viscosity. That of water is 0.001, and that of honey about 10.
        viscosity: f64 = 0, unit("Pa·s"), min(0.0);
        /// The energy of its free surface. That of water is 0.072.
        surface_tension: f64 = 0, unit("N/m"), min(0.0);
        /// Whether it sticks to walls and spheres, but for those whose own `friction` is 0.
        no_slip: bool = false;
        /// The shape of the weight that it gives to its neighbours.
        kernel: Kernel = "wendland", heading("Method");
        /// The kernel's width h, in spacings. It reaches 2h.
        smoothing: f64 = 1.5, range(1.0, 2.5);
        /// How the pressure follows the density: k·(ρ − ρ₀), or Tait's seventh power.
        equation_of_state: Equation = "linear";
        /// That k, which is the square of its speed of sound. The default keeps the compression under 1%.
        stiffness: Option<f64>, unit("m²/s²"), positive();
        /// An [implicit](fluids.md#implicit-pressure) one takes far longer steps, and loses energy. It needs `euler-cromer`.
        pressure_solver: Solving = "explicit";
        /// Whether it pulls where it is thinner than at rest.
        negative_pressure: bool = false;
        /// Monaghan's α, which damps sound and the jitter of particles.
        artificial_viscosity: f64 = 0.05, range(0.0, 2.0);
        /// Where more of it comes in.
        taps: Vec<Tap> = [], items(16), heading("Taps, drains and probes");
        /// Boxes that take away what enters them.
        drains: Vec<Bounds> = [], items(16);
        /// The most particles that it can have. Taps wait while it is full. The default is 4,000 more than it starts with.
        capacity: Option<u64>, min(1.0), effect(Effect::Restart);
        /// Numbers that are read from it, for plots and measurements.
        probes: Vec<Probe> = [], items(16), effect(Effect::Restart);
    }

    /// A round jet of a fluid. It waits while its mouth is under that fluid.
    pub struct Tap {
        /// The middle of its mouth.
        position: Vec3, unit("m"), example("[0, 1, 0]");
        /// How the fluid leaves it. Zero turns it off.
        velocity: Vec3 = [0, -1, 0], unit("m/s");
        /// The radius of its mouth.
        radius: f64, unit("m"), positive(), example("0.15");
    }

    /// A [number that is read from a fluid](fluids.md#probes).
    pub struct Probe {
        /// Its name as a quantity.
        id: String;
        /// What it reads.
        reads: Reading = "level";
        /// Where a pressure is read, or what a front or a level is measured from.
        position: Vec3 = [0, 0, 0], unit("m");
        /// The way that it measures. The default is along x for a front, and up for a level.
        direction: Option<Vec3>;
    }
}

impl Fluid {
    fn volume(&self) -> f64 {
        self.region.size().to_array().iter().product()
    }

    pub fn spacing(&self) -> f64 {
        self.spacing.unwrap_or_else(|| {
            // Only whole cells count, so it takes a little less than an even share of the volume.
            let count = self.count.unwrap_or(1) as f64;
            let mut spacing = libm::cbrt(self.volume() / count);
            while self.nodes(spacing).iter().product::<f64>() < count {
                spacing *= 0.99;
            }
            spacing
        })
    }

    fn nodes(&self, spacing: f64) -> [f64; 3] {
        self.region.size().to_array().map(|side| (side / spacing + 1e-6).floor())
    }

    /// How many cells there are to start in.
    fn cells(&self) -> f64 {
        self.count.map_or_else(|| self.nodes(self.spacing()).iter().product(), |count| count as f64)
    }

    /// Whether a particle of another fluid would start too near its own.
    pub fn holds(&self, place: Vec3, spacing: f64) -> bool {
        let scaled = (place - self.region.centre())
            .zip(self.region.size(), |along, side| along.abs() / (side / 2.0 + 0.4 * spacing));
        self.cells() > 0.0
            && if self.shape == Filling::Ball {
                scaled.length() < 1.0
            } else {
                scaled.x.max(scaled.y).max(scaled.z) < 1.0
            }
    }

    /// A key that two fluids must share to feel each other, and do not.
    pub fn differs_from(&self, other: &Self) -> Option<&'static str> {
        let keys = [
            ("spacing", self.spacing() != other.spacing()),
            ("smoothing", self.smoothing != other.smoothing),
            ("kernel", self.kernel != other.kernel),
            ("pressure_solver", self.pressure_solver != other.pressure_solver),
        ];
        keys.into_iter().find(|(_, differs)| *differs).map(|(key, _)| key)
    }

    fn check_parts(&self) -> Result<()> {
        if let Some(index) = self.taps.iter().position(|tap| tap.radius > 30.0 * self.spacing()) {
            let message = format!("a tap can be 30 spacings in radius, which is {} m.", figure(30.0 * self.spacing()));
            return Err(Error::at(format!("taps.{index}.radius"), message));
        }
        if let Some(index) = self.probes.iter().position(|probe| probe.direction == Some(Vec3::ZERO)) {
            return Err(Error::at(format!("probes.{index}.direction"), "a direction cannot be zero."));
        }
        self.drains
            .iter()
            .enumerate()
            .try_for_each(|(index, drain)| drain.check().map_err(|error| error.within(format!("drains.{index}"))))
    }
}

impl GroupSource for Fluid {
    fn check(&self) -> Result<()> {
        self.region.check().map_err(|error| error.within("region"))?;
        let (key, message) = match (self.spacing, self.count) {
            (None, None) => {
                ("spacing", "a fluid needs the distance between its particles, or else their \"count\".".into())
            }
            (Some(_), Some(_)) => ("count", "a fluid has a \"spacing\" or a \"count\". Remove one.".into()),
            (_, Some(_)) if self.shape == Filling::Ball => {
                ("count", "a ball needs a \"spacing\" in place of this.".into())
            }
            (_, Some(_)) if self.volume() == 0.0 => ("region", "this has no volume to share out. Widen it.".into()),
            _ if self.cells() == 0.0 && self.taps.is_empty() => {
                let side = self.region.size().to_array().into_iter().fold(f64::INFINITY, f64::min);
                (
                    "spacing",
                    format!(
                        "no particle fits, since the region is only {} m across. Lower this, or widen that.",
                        figure(side)
                    ),
                )
            }
            _ if self.capacity.is_some_and(|most| (most as f64) < self.cells()) => {
                ("capacity", format!("the region alone holds {} particles. Raise this.", self.cells()))
            }
            _ => return self.check_parts(),
        };
        Err(Error::at(key, message))
    }

    fn count(&self) -> usize {
        let more = if self.taps.is_empty() { SPARE } else { POURED };
        self.capacity.map_or(self.cells() + more as f64, |most| self.cells().max(most as f64)) as usize
    }

    fn size_key(&self) -> &'static str {
        match self.capacity {
            Some(most) if most as f64 >= self.cells() => "capacity",
            _ if self.spacing.is_some() => "spacing",
            _ => "count",
        }
    }

    fn advice(&self, room: usize) -> Option<String> {
        let fits = libm::cbrt(self.volume() / room.saturating_sub(POURED).max(1) as f64);
        let unit = libm::pow(10.0, libm::floor(libm::log10(fits)) - 1.0);
        let (count, fits) = (self.cells(), figure((fits / unit).ceil() * unit));
        let count = if count < 1e15 { count.to_string() } else { figure(count) };
        (self.size_key() == "spacing")
            .then(|| format!("The region holds {count} particles. A spacing of {fits} m would fit."))
    }

    fn make(&self, _: &mut Random, _: &[Ball], add: &mut dyn FnMut(Point)) -> Result<()> {
        let (spacing, half) = (self.spacing(), self.region.size() / 2.0);
        let [across, _, deep] = self.nodes(spacing).map(|count| count.max(1.0) as usize);
        for index in 0..self.cells() as usize {
            let node = Vec3::from(
                [index % across, index / (across * deep), index / across % deep].map(|step| step as f64 + 0.5),
            );
            let (position, mass) = (self.region.min + node * spacing, self.density * spacing * spacing * spacing);
            let arm = position - self.region.centre();
            if self.shape == Filling::Box || arm.zip(half, |along, half| along / half).length_squared() <= 1.0 {
                add(Point {
                    position,
                    velocity: self.velocity + self.angular_velocity.cross(arm),
                    mass,
                    ..Point::AT_REST
                });
            }
        }
        Ok(())
    }

    /// A fluid sticks to whatever it has friction with.
    fn default_friction(&self) -> Option<f64> {
        Some(f64::from(self.no_slip))
    }

    fn representation(&self) -> Representation {
        Representation::Meshless
    }

    fn population(&self) -> Population {
        Population::Variable
    }
}
