//! Linear stability analysis of a method on one mode. The method itself takes a step from each unit state, which gives
//! its amplification matrix. The mode grows if the spectral radius of that matrix exceeds 1. No stability region is
//! tabulated, so a typed method is analysed in the same way as a built-in one.

use super::{CompiledIntegrator, ErrorScales, History, Layout, Phase, StepRequest, Stepper, System, Vector};
use crate::base::math::eigen::{Complex, balanced, eigenvalues};

/// An amplification factor that exceeds 1 by less than this is taken to be 1 plus rounding error.
pub const GROWTH_TOLERANCE: f64 = 1e-9;

/// The tuning of the search for the stable step. Steps are given as the angle |λ|·Δt, in radians of the mode.
struct StabilitySettings {
    /// The first step that is tried. At shorter steps, the slow growth of a high-order method would pass for rounding.
    first_angle: f64,
    /// A method that is still unstable at this step is reported as unstable at every step.
    min_angle: f64,
    /// A method that is still stable at this step is reported as having no limit.
    max_angle: f64,
    /// The factor between steps in the upward search. It is near 1, so as not to jump over a narrow unstable band.
    search_factor: f64,
    /// Below `first_angle`, a mode must decay by this fraction in a step to count as stable, since growth at such short
    /// steps is lost in rounding.
    min_decay: f64,
    /// The bisections that refine the limit, to about one part in 10⁹.
    bisections: usize,
    /// The relative tolerance of an implicit method's solve, which is near the precision of f64.
    tolerance: f64,
    /// The most force evaluations in an implicit method's solve.
    max_evaluations: u64,
    /// An amplification matrix with an entry this large counts as infinite growth, so that its products cannot
    /// overflow.
    max_entry: f64,
}

const SETTINGS: StabilitySettings = StabilitySettings {
    first_angle: 0.05,
    min_angle: 1e-7,
    max_angle: 100.0,
    search_factor: 1.25,
    min_decay: 1e-14,
    bisections: 30,
    tolerance: 1e-15,
    max_evaluations: 200,
    max_entry: 1e100,
};

/// A normal mode, which obeys x″ = −stiffness·x − damping·x′. An imaginary part stands for a force at right angles to
/// the motion, such as a magnetic field's.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// The stiffness per unit mass, ω², in 1/s².
    pub stiffness: Complex,
    /// The damping per unit mass, in 1/s.
    pub damping: Complex,
    /// The mass of a typical body in the mode, in kg. Only a typed method that misuses `m` depends on it.
    pub mass: f64,
}

impl Mode {
    /// The mode with real coefficients whose motion is exp(λ·t), for the eigenvalue λ = `rate`.
    pub fn with_rate(rate: Complex, mass: f64) -> Self {
        Self { stiffness: rate.norm_sqr().into(), damping: (-2.0 * rate.re).into(), mass }
    }

    /// The mode's two eigenvalues λ, in 1/s, for which the motion is exp(λ·t). The one of larger magnitude is first.
    pub fn eigenvalues(self) -> [Complex; 2] {
        let middle = -self.damping / 2.0;
        let root = (self.damping * self.damping / 4.0 - self.stiffness).sqrt();
        if (middle + root).norm_sqr() >= (middle - root).norm_sqr() {
            [middle + root, middle - root]
        } else {
            [middle - root, middle + root]
        }
    }

    /// The magnitude |λ| of the larger eigenvalue, in 1/s. For an undamped mode it is the angular frequency.
    pub fn fastest_rate(self) -> f64 {
        self.eigenvalues()[0].norm()
    }
}

/// A mode as a system of one point, whose x and z are the real and the imaginary part of the amplitude.
impl System<f64> for Mode {
    fn accelerate(&mut self, x: &Vector<f64>, v: &Vector<f64>, a: &mut Vector<f64>) {
        let acceleration = -self.stiffness * Complex::new(x[0], x[2]) - self.damping * Complex::new(v[0], v[2]);
        a.resize(x.len());
        a.copy_from_slice(&[acceleration.re, 0.0, acceleration.im, 0.0]);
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

/// Measures how one integrator amplifies modes, by stepping them.
pub struct StabilityAnalyzer<'a> {
    stepper: &'a Stepper,
    phase: Phase<f64>,
}

/// Every number that a step reads on the given axes: the position, the velocity and the method's history.
fn state<'a>(phase: &'a mut Phase<f64>, history: &'a mut History<f64>, axes: &'a [usize]) -> Vec<&'a mut f64> {
    let vectors = [&mut phase.x, &mut phase.v, &mut history.acceleration];
    // A typed method's kept values have two rows, the point's and the clock's.
    let kept = history.kept.iter_mut().step_by(2).enumerate().map(|(index, number)| (index % 3, number));
    let numbers = vectors.into_iter().flat_map(|vector| vector.iter_mut().enumerate()).chain(kept);
    numbers.filter(|(axis, _)| axes.contains(axis)).map(|(_, number)| number).collect()
}

impl<'a> StabilityAnalyzer<'a> {
    pub fn new(integrator: &'a CompiledIntegrator) -> Self {
        Self { stepper: integrator.on_one_mode(), phase: Phase::default() }
    }

    /// The amplification factor: the spectral radius of the matrix by which each step of `dt` multiplies the mode's
    /// state.
    pub fn amplification(&mut self, mut mode: Mode, dt: f64) -> f64 {
        let request = StepRequest {
            time: 0.0,
            dt,
            tolerance: SETTINGS.tolerance,
            scales: ErrorScales::UNIT,
            max_evaluations: SETTINGS.max_evaluations,
        };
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
        let finite = matrix.filter(|matrix| matrix.iter().flatten().all(|entry| entry.re.abs() < SETTINGS.max_entry));
        finite.map_or(f64::INFINITY, |matrix| {
            eigenvalues(balanced(matrix)).iter().map(|value| value.norm()).fold(0.0, f64::max)
        })
    }

    pub fn is_stable(&mut self, mode: Mode, dt: f64) -> bool {
        self.amplification(mode, dt) <= 1.0 + GROWTH_TOLERANCE
    }

    /// The longest step, in s, up to which the mode is stable. It is 0 if no step is stable, and `None` if every step
    /// under `ceiling` is.
    pub fn stable_step(&mut self, mode: Mode, ceiling: f64) -> Option<f64> {
        let first_step = SETTINGS.first_angle / mode.fastest_rate();
        let mut stable = first_step;
        let mut unstable = first_step;
        if self.is_stable(mode, stable) {
            while self.is_stable(mode, unstable) {
                if unstable >= ceiling.min(SETTINGS.max_angle / mode.fastest_rate()) {
                    return None;
                }
                stable = unstable;
                unstable *= SETTINGS.search_factor;
            }
        } else {
            // Light damping may still make a shorter step stable.
            while self.amplification(mode, stable) > 1.0 - SETTINGS.min_decay {
                if stable < SETTINGS.min_angle / mode.fastest_rate() {
                    return Some(0.0);
                }
                unstable = stable;
                stable /= 2.0;
            }
        }
        let allowed = if unstable <= first_step { 1.0 } else { 1.0 + GROWTH_TOLERANCE };
        for _ in 0..SETTINGS.bisections {
            let middle = (stable + unstable) / 2.0;
            if self.amplification(mode, middle) <= allowed {
                stable = middle;
            } else {
                unstable = middle;
            }
        }
        Some(stable).filter(|limit| *limit < ceiling)
    }
}
