//! How a method treats one mode of a linear system. Nothing here is looked up: the method itself takes a step from each
//! unit state, and the eigenvalues of the resulting matrix say whether its steps add up to growth. So a typed method
//! is judged as a built-in one is.

use super::{CompiledIntegrator, History, Layout, Phase, Request, Stepper, System, Vector};
use crate::base::math::eigen::{Complex, balanced, eigenvalues};

/// Growth by less than this in a step is rounding.
pub const NEUTRAL: f64 = 1e-9;

/// A motion that obeys x″ = −stiffness·x − damping·x′. An imaginary part is a force that turns it, as a magnet's does.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub stiffness: Complex,
    pub damping: Complex,
    /// The mass of a typical body in it, which a right method does not care about.
    pub mass: f64,
}

impl Mode {
    /// The real mode that goes as exp(λ·t).
    pub fn with_rate(rate: Complex, mass: f64) -> Self {
        Self { stiffness: rate.norm_sqr().into(), damping: (-2.0 * rate.re).into(), mass }
    }

    /// The two λ for which it goes as exp(λ·t), the larger first.
    pub fn rates(self) -> [Complex; 2] {
        let (middle, root) = (-self.damping / 2.0, (self.damping * self.damping / 4.0 - self.stiffness).sqrt());
        if (middle + root).norm_sqr() >= (middle - root).norm_sqr() {
            [middle + root, middle - root]
        } else {
            [middle - root, middle + root]
        }
    }

    pub fn speed(self) -> f64 {
        self.rates()[0].norm()
    }
}

/// One point, whose x and z are the real and the imaginary part.
impl System<f64> for Mode {
    fn accelerate(&mut self, x: &Vector<f64>, v: &Vector<f64>, a: &mut Vector<f64>) {
        let pull = -self.stiffness * Complex::new(x[0], x[2]) - self.damping * Complex::new(v[0], v[2]);
        a.resize(x.len());
        a.copy_from_slice(&[pull.re, 0.0, pull.im, 0.0]);
    }

    fn feels_velocity(&self) -> bool {
        self.damping != Complex::ZERO
    }

    fn layout(&self) -> Layout {
        Layout { points: 1, rotors: 0 }
    }

    fn inertia(&self, _: usize) -> f64 {
        self.mass
    }

    fn in_f64(&mut self, borrower: &mut dyn FnMut(&mut dyn System<f64>)) {
        borrower(self);
    }
}

/// Tries a method on modes.
pub struct Probe<'a> {
    stepper: &'a Stepper,
    phase: Phase<f64>,
}

/// All that a step reads on some axes: the position, the velocity and the method's memory.
fn state<'a>(phase: &'a mut Phase<f64>, history: &'a mut History<f64>, axes: &'a [usize]) -> Vec<&'a mut f64> {
    let vectors = [&mut phase.x, &mut phase.v, &mut history.acceleration];
    // What a typed method keeps has two rows, the point's and the clock's.
    let kept = history.kept.iter_mut().step_by(2).enumerate().map(|(index, number)| (index % 3, number));
    let numbers = vectors.into_iter().flat_map(|vector| vector.iter_mut().enumerate()).chain(kept);
    numbers.filter(|(axis, _)| axes.contains(axis)).map(|(_, number)| number).collect()
}

impl<'a> Probe<'a> {
    pub fn new(integrator: &'a CompiledIntegrator) -> Self {
        Self { stepper: integrator.on_one_mode(), phase: Phase::default() }
    }

    /// The factor by which each step multiplies the mode in the long run.
    pub fn growth(&mut self, mut mode: Mode, dt: f64) -> f64 {
        let request = Request { time: 0.0, dt, tolerance: 1e-15, patience: 200 };
        let axes: &[usize] = if mode.stiffness.im == 0.0 && mode.damping.im == 0.0 { &[0] } else { &[0, 2] };
        let mut history = History::default();
        let mut step_from = |unit: Option<usize>| {
            let phase = &mut self.phase;
            for (vector, clock) in [(&mut phase.x, 0.0), (&mut phase.v, 1.0)] {
                vector.resize(4);
                vector.copy_from_slice(&[0.0, 0.0, 0.0, clock]);
            }
            for (index, number) in state(phase, &mut history, axes).into_iter().enumerate() {
                *number = f64::from(Some(index) == unit);
            }
            self.stepper.step(&mut mode, phase, &mut history, request).ok()?;
            Some(state(phase, &mut history, axes).into_iter().map(|number| *number).collect::<Vec<f64>>())
        };
        let matrix = step_from(None).and_then(|rest| {
            let row =
                |unit| Some(step_from(Some(unit))?.iter().zip(&rest).map(|(end, rest)| (end - rest).into()).collect());
            (0..rest.len()).map(row).collect::<Option<Vec<Vec<Complex>>>>()
        });
        let finite = matrix.filter(|matrix| matrix.iter().flatten().all(|entry| entry.re.abs() < 1e100));
        finite.map_or(f64::INFINITY, |matrix| {
            eigenvalues(balanced(matrix)).iter().map(|value| value.norm()).fold(0.0, f64::max)
        })
    }

    pub fn is_stable(&mut self, mode: Mode, dt: f64) -> bool {
        self.growth(mode, dt) <= 1.0 + NEUTRAL
    }

    /// The step up to which the mode is stable, where that is under `ceiling`. It is 0 if no step is.
    pub fn limit(&mut self, mode: Mode, ceiling: f64) -> Option<f64> {
        // In radians of the mode. Below the first, the slow growth of a method of high order would pass for rounding.
        const SHORT: f64 = 0.05;
        const SHORTEST: f64 = 1e-7;
        const LONG: f64 = 100.0;
        let (mut stable, mut unstable) = (SHORT / mode.speed(), SHORT / mode.speed());
        if self.is_stable(mode, stable) {
            while self.is_stable(mode, unstable) {
                if unstable >= ceiling.min(LONG / mode.speed()) {
                    return None;
                }
                (stable, unstable) = (unstable, 1.25 * unstable);
            }
        } else {
            // Light damping may still hold a shorter step. It must then be seen to, since growth too fades from sight.
            while self.growth(mode, stable) > 1.0 - 1e-14 {
                if stable < SHORTEST / mode.speed() {
                    return Some(0.0);
                }
                (stable, unstable) = (stable / 2.0, stable);
            }
        }
        let allowed = if unstable <= SHORT / mode.speed() { 1.0 } else { 1.0 + NEUTRAL };
        for _ in 0..30 {
            let middle = (stable + unstable) / 2.0;
            *if self.growth(mode, middle) <= allowed { &mut stable } else { &mut unstable } = middle;
        }
        Some(stable).filter(|limit| *limit < ceiling)
    }
}
