//! Turbulent air by kinematic simulation: a sum of random Fourier modes (Kraichnan, 1970; Fung, Hunt, Malik and
//! Perkins, 1992):
//!
//! ```text
//! u(x, t) = Σ aₙ·cos(kₙ·x + ωₙ·t + φₙ)        aₙ·kₙ = 0
//! ```
//!
//! Each wave moves the air across its own direction, so ∇·u is exactly zero. The wavenumbers divide the range of eddies
//! into bands of equal ratio, and each wave has its band's share of Kolmogorov's spectrum E(k) ∝ k^(−5/3).

use super::air::Query;
use super::{FieldExtent, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuAir, GpuForce, Stage, air};
use crate::base::error::Result;
use crate::base::math::lanes::{constant, cos_of_turns};
use crate::base::math::{Random, Real, Register, Vec3};
use crate::schema::record;

const MAX_WAVES: usize = 64;
/// The random coefficients of each wave, in order: the wave vector k in cycles per metre, the amplitude vector a in
/// m/s, the frequency ω in cycles per second, and the phase φ in cycles.
const COEFFICIENTS_PER_WAVE: usize = 8;

record! {
    /// [Moving air](particles.md#air) with eddies of many sizes. It has no divergence, and its spectrum follows Kolmogorov's −5/3 law.
    pub struct Turbulence {
        /// The air's root-mean-square speed.
        speed: f64, unit("m/s"), min(0.0), example("1");
        /// The wavelength of the largest eddies.
        size: f64, unit("m"), positive(), example("2");
        /// How many times the eddies halve in size, from the largest to the smallest.
        octaves: f64 = 4, range(1.0, 12.0);
        /// The number of waves that are summed. More give a smoother spectrum, and cost more.
        waves: u64 = 24, range(3.0, MAX_WAVES as f64);
        /// How fast the eddies change, relative to their turnover time. Zero freezes them.
        churn: f64 = 0.5, min(0.0);
        /// The rate at which a point approaches the air's velocity, whatever its mass.
        drag: f64 = 1, unit("1/s"), min(0.0);
        /// The centre, from which `reach` is measured.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The distance at which the drag has fallen by a factor of e. By default it acts everywhere.
        reach: Option<f64>, unit("m"), positive();
    }
}

impl Turbulence {
    fn evaluate<R: Real>(&self, targets: &ForceTargets, stage: &Stage<R>, query: Query<R>) {
        let drawn = targets.random_coefficients.as_chunks::<COEFFICIENTS_PER_WAVE>().0;
        let mut waves = [[R::ZERO; 7]; MAX_WAVES];
        for (wave, &[kx, ky, kz, ax, ay, az, rate, start]) in waves.iter_mut().zip(drawn) {
            // Whole cycles are dropped in f64, so that an f32 phase stays accurate late in a run.
            let phase = rate * stage.time + start;
            *wave = [R::of(kx), R::of(ky), R::of(kz), R::of(ax), R::of(ay), R::of(az), R::of(phase - phase.floor())];
        }
        let extent = FieldExtent::new(self.position, self.reach);
        let all = R::Register::all;
        air::evaluate(
            self.drag,
            extent,
            targets,
            stage,
            query,
            #[inline(always)]
            |offset| {
                let mut sum = Vec3::splat(constant::<R>(0.0));
                for &[kx, ky, kz, ax, ay, az, phase] in &waves[..drawn.len()] {
                    let turns = offset.dot(Vec3::new(all(kx), all(ky), all(kz))) + all(phase);
                    sum = sum + Vec3::new(all(ax), all(ay), all(az)) * cos_of_turns::<R>(turns);
                }
                sum
            },
        );
    }
}

impl<R: Real> ForceLaw<R> for Turbulence {
    fn draw_random_coefficients(&self, random: &mut Random) -> Vec<f64> {
        let edge = |band: f64| libm::exp2(self.octaves * band / self.waves as f64);
        // The integral of k^(−5/3) from a band's edge upward, for k in units of the smallest.
        let energy_above = |band: f64| libm::pow(edge(band), -2.0 / 3.0);
        let total_energy = 1.0 - energy_above(self.waves as f64);
        let mut drawn = Vec::new();
        let mut frame = [Vec3::ZERO; 3];
        for index in 0..self.waves as usize {
            // Each three waves have orthogonal wave vectors and orthogonal amplitudes, which keeps the field isotropic.
            if index % 3 == 0 {
                let first = random.direction();
                let second = first.cross(random.direction()).direction().unwrap_or(first.any_perpendicular());
                frame = [first, second, first.cross(second)];
            }
            let band = index as f64;
            let turns = edge(band + 0.5) / self.size;
            let share = (energy_above(band) - energy_above(band + 1.0)) / total_energy;
            // An eddy turns over at the rate √(k³·E). This is k·E, in J/kg.
            let energy = self.speed * self.speed / 3.0 * energy_above(band + 0.5) / total_energy;
            drawn.extend((frame[index % 3] * turns).to_array());
            drawn.extend((frame[(index + 1) % 3] * (self.speed * (2.0 * share).sqrt())).to_array());
            drawn.extend([self.churn * turns * energy.sqrt(), random.uniform(0.0, 1.0)]);
        }
        drawn
    }

    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        self.evaluate(targets, stage, Query::Drag(accumulator));
    }

    fn add_air_velocity(&self, targets: &ForceTargets, stage: &Stage<R>, velocities: &mut [&mut [R]; 3]) {
        self.evaluate(targets, stage, Query::Velocity(velocities));
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        Some(GpuForce::Turbulence { air: GpuAir { centre: self.position, reach: self.reach, drag_rate: self.drag } })
    }

    fn properties(&self) -> ForceProperties {
        air::PROPERTIES
    }

    fn cost(&self, count: usize) -> Result<usize> {
        Ok(count * self.waves as usize / 2)
    }

    fn extent(&self) -> Option<FieldExtent> {
        Some(FieldExtent::new(self.position, self.reach))
    }
}
