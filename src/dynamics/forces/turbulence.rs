//! Turbulent air, as a sum of random waves (Kraichnan, 1970; Fung, Hunt, Malik and Perkins, 1992):
//!
//! ```text
//! u(x, t) = Σ aₙ·cos(kₙ·x + ωₙ·t + φₙ)        aₙ·kₙ = 0
//! ```
//!
//! Each wave moves the air across its own direction, so ∇·u is exactly zero. The wavenumbers divide the range of eddies
//! into bands of equal ratio, and each wave has its band's share of Kolmogorov's spectrum E(k) ∝ k^(−5/3).

use super::air::Query;
use super::{Kind, Law, Nature, Reach, Response, Site, Stage, Twin, air};
use crate::base::error::Result;
use crate::base::math::lanes::{constant, wave};
use crate::base::math::{Random, Real, Register, Vec3};
use crate::schema::record;

const MOST_WAVES: usize = 64;
/// What is drawn for each: k in turns per metre, a, ω in turns per second, and φ in turns.
const NUMBERS: usize = 8;

record! {
    /// [Moving air](particles.md#air) with eddies of many sizes. It has no divergence, and its spectrum follows Kolmogorov's −5/3 law.
    pub struct Turbulence {
        /// The air's root-mean-square speed.
        speed: f64, unit("m/s"), min(0.0), example("1");
        /// The wavelength of the largest eddies.
        size: f64, unit("m"), positive(), example("2");
        /// How many times the eddies halve, from the largest to the smallest.
        octaves: f64 = 4, range(1.0, 12.0);
        /// How many waves make it up. More are smoother, and cost more.
        waves: u64 = 24, range(3.0, MOST_WAVES as f64);
        /// How fast the eddies change, relative to the time that they take to turn over. Zero freezes them.
        churn: f64 = 0.5, min(0.0);
        /// How quickly a point takes up the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// Its centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance at which its drag has fallen by e. Without this it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Turbulence {
    fn blow<R: Real>(&self, reach: &Reach, stage: &Stage<R>, query: Query<R>) {
        let drawn = reach.drawn.as_chunks::<NUMBERS>().0;
        let mut waves = [[R::ZERO; 7]; MOST_WAVES];
        for (wave, &[kx, ky, kz, ax, ay, az, rate, start]) in waves.iter_mut().zip(drawn) {
            // Whole turns are dropped in f64, so that f32 keeps its digits late in a run.
            let phase = rate * stage.time + start;
            *wave = [R::of(kx), R::of(ky), R::of(kz), R::of(ax), R::of(ay), R::of(az), R::of(phase - phase.floor())];
        }
        let (site, all) = (Site::new(self.position, self.reach), R::Register::all);
        air::blow(
            self.drag,
            site,
            reach,
            stage,
            query,
            #[inline(always)]
            |offset| {
                let mut sum = Vec3::splat(constant::<R>(0.0));
                for &[kx, ky, kz, ax, ay, az, phase] in &waves[..drawn.len()] {
                    let turns = offset.dot(Vec3::new(all(kx), all(ky), all(kz))) + all(phase);
                    sum = sum + Vec3::new(all(ax), all(ay), all(az)) * wave::<R>(turns);
                }
                sum
            },
        );
    }
}

impl<R: Real> Law<R> for Turbulence {
    fn draw(&self, random: &mut Random) -> Vec<f64> {
        let edge = |band: f64| libm::exp2(self.octaves * band / self.waves as f64);
        // The integral of k^(−5/3) from a band's edge upward, for k in units of the smallest.
        let above = |band: f64| libm::pow(edge(band), -2.0 / 3.0);
        let (whole, mut drawn) = (1.0 - above(self.waves as f64), Vec::new());
        let mut frame = [Vec3::ZERO; 3];
        for index in 0..self.waves as usize {
            // Three waves in a row lie at right angles and so do their motions, which leaves no direction favoured.
            if index % 3 == 0 {
                let first = random.direction();
                let second = first.cross(random.direction()).direction().unwrap_or(first.across());
                frame = [first, second, first.cross(second)];
            }
            let band = index as f64;
            let (turns, share) = (edge(band + 0.5) / self.size, (above(band) - above(band + 1.0)) / whole);
            // An eddy turns over at the rate √(k³·E), where k·E is this much energy in each kilogram.
            let energy = self.speed * self.speed / 3.0 * above(band + 0.5) / whole;
            drawn.extend((frame[index % 3] * turns).to_array());
            drawn.extend((frame[(index + 1) % 3] * (self.speed * (2.0 * share).sqrt())).to_array());
            drawn.extend([self.churn * turns * energy.sqrt(), random.uniform(0.0, 1.0)]);
        }
        drawn
    }

    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        self.blow(reach, stage, Query::Drag(response));
    }

    fn add_air_velocity(&self, reach: &Reach, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.blow(reach, stage, Query::Velocity(velocities));
    }

    fn twin(&self) -> Option<Twin> {
        Some(air::twin(Kind::Turbulence, self.drag, Site::new(self.position, self.reach)))
    }

    fn nature(&self) -> Nature {
        air::NATURE
    }

    fn effort(&self, count: usize) -> Result<usize> {
        Ok(count * self.waves as usize / 2)
    }

    fn site(&self) -> Option<Site> {
        Some(Site::new(self.position, self.reach))
    }
}
