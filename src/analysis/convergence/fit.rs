//! Fits an order of convergence to runs with ever shorter steps, and says when no order can be trusted.
//!
//! A method of order p has an error of about C·dtᵖ, so p is the slope of log(error) against log(dt). All errors here are relative.

use crate::base::error::rounded_number;
use std::ops::Range;

/// The thresholds of the fit. A "slope deviation" is the most that the slope between two neighbouring runs differs from the
/// fitted slope.
struct FitSettings {
    /// The most runs that a slope is fitted to. They are the finest runs whose errors are clear of the noise.
    max_fitted_runs: usize,
    /// The fewest runs that a slope is fitted to. Two would lie on a line whatever their errors were.
    min_fitted_runs: usize,
    /// The factor by which a run's error must exceed the reference's own error, to count as the method's.
    reference_margin: f64,
    /// The factor by which a run's error must exceed its accumulated rounding error, to count as the method's.
    rounding_margin: f64,
    /// The amplification of a perturbation above which a scene is taken as chaotic. A regular scene amplifies one only in proportion
    /// to the time.
    chaotic_amplification: f64,
    /// The deviation of local slopes from the fitted one up to which errors count as lying on a line.
    max_deviation: f64,
    /// The deviation of local slopes that is also allowed, as a fraction of the fitted slope. It matters for methods of high order.
    max_relative_deviation: f64,
    /// The deviation of local slopes that is allowed with time-stepped impacts. They scatter the errors, so a few can line up by chance.
    max_time_stepped_deviation: f64,
    /// The deviation of local slopes below which the fitted slope has settled, so that shorter steps would not change it.
    settled_deviation: f64,
    /// The fewest steps in the finest run, before a settled slope ends a series.
    settled_steps: u64,
    /// The largest error of the finest run, before a settled slope ends a series.
    settled_error: f64,
    /// The fewest steps in the finest run, before errors that are lost in the noise end a series.
    noisy_steps: u64,
    /// The slope below which the error counts as not falling with the step.
    flat_slope: f64,
    /// The reference run's error above which that run has not converged.
    unconverged_reference_error: f64,
    /// The reference run's error below which any noise is put down to rounding.
    converged_reference_error: f64,
}

const SETTINGS: FitSettings = FitSettings {
    max_fitted_runs: 4,
    min_fitted_runs: 3,
    reference_margin: 3.0,
    rounding_margin: 5.0,
    chaotic_amplification: 1e5,
    max_deviation: 0.15,
    max_relative_deviation: 0.06,
    max_time_stepped_deviation: 0.05,
    settled_deviation: 0.03,
    settled_steps: 2048,
    settled_error: 0.01,
    noisy_steps: 16,
    flat_slope: 0.1,
    unconverged_reference_error: 1e-3,
    converged_reference_error: 1e-9,
};

/// The relative error from which a run counts as not following the motion at all.
pub const LARGE_ERROR: f64 = 0.1;

/// The outcome of one run of a convergence study.
#[derive(Clone, Copy)]
pub struct RunResult {
    /// The step, in s.
    pub dt: f64,
    pub steps: u64,
    /// The distance from the reference run, relative to the size of the motion.
    pub error: f64,
    pub force_evaluations: u64,
}

/// The sources of error in a study other than the method that is measured.
pub struct Noise {
    /// The reference run's own relative error, estimated as its change when its step was last halved.
    pub reference_error: f64,
    /// The factor by which a small perturbation of the start grows over the study's time.
    pub amplification: f64,
    /// The error of storing a position, relative to how far the points move.
    pub rounding: f64,
    /// Whether impacts or switches were corrected after each step, and not located as events.
    pub is_time_stepped: bool,
}

/// The measured order of convergence of one integrator.
pub struct Fit {
    /// The order p, or `None` if the errors do not fall on a line.
    pub order: Option<f64>,
    /// The indices of the runs that the order was fitted to.
    pub used: Range<usize>,
    /// A sentence that says why the order is missing or should not be trusted.
    pub caveat: Option<String>,
}

impl Noise {
    /// Whether a run's error is its method's own, and not that of the reference or of rounding. Rounding errors add up as a
    /// random walk, in proportion to the square root of the number of steps.
    fn is_below(&self, run: &RunResult) -> bool {
        run.error > SETTINGS.reference_margin * self.reference_error
            && run.error > SETTINGS.rounding_margin * self.rounding * self.amplification * (run.steps as f64).sqrt()
    }

    /// The indices of the runs to fit: the last few before the first run whose error is lost in the noise.
    fn usable(&self, runs: &[RunResult]) -> Range<usize> {
        let end = runs.iter().take_while(|run| self.is_below(run)).count();
        end.saturating_sub(SETTINGS.max_fitted_runs)..end
    }

    fn is_chaotic(&self) -> bool {
        self.amplification > SETTINGS.chaotic_amplification
    }
}

/// A least-squares line through log(error) against log(dt).
struct Line {
    slope: f64,
    /// The most that the slope between two neighbouring runs differs from `slope`.
    deviation: f64,
}

impl Line {
    fn through(runs: &[RunResult]) -> Self {
        let points: Vec<[f64; 2]> = runs.iter().map(|run| [run.dt, run.error].map(libm::log)).collect();
        let mean = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
        let moment =
            |axis: usize| points.iter().map(|point| (point[0] - mean[0]) * (point[axis] - mean[axis])).sum::<f64>();
        let slope = moment(1) / moment(0);
        let local_slopes = points.windows(2).map(|pair| (pair[1][1] - pair[0][1]) / (pair[1][0] - pair[0][0]));
        Self { slope, deviation: local_slopes.map(|local| (local - slope).abs()).fold(0.0, f64::max) }
    }
}

/// Whether halving the step again would tell no more: the last two errors are lost in the noise, or the slope has settled.
pub fn is_enough(runs: &[RunResult], noise: &Noise) -> bool {
    let Some(finest) = runs.last() else { return false };
    let used = noise.usable(runs);
    let is_in_noise = runs.len() >= used.end + 2 && finest.steps >= SETTINGS.noisy_steps;
    let has_settled =
        used.len() == SETTINGS.max_fitted_runs && Line::through(&runs[used]).deviation < SETTINGS.settled_deviation;
    is_in_noise || (has_settled && finest.steps >= SETTINGS.settled_steps && finest.error < SETTINGS.settled_error)
}

impl Fit {
    /// Fits an order to runs that go from the longest step to the shortest. With `may_be_inconsistent`, an error that does not fall
    /// is reported as an order of about 0. That suits a typed method, in a study short enough for Euler's method to converge.
    pub fn of(runs: &[RunResult], noise: &Noise, may_be_inconsistent: bool) -> Self {
        let mut used = noise.usable(runs);
        // The longest step may be too long for the leading term of the error to dominate.
        while used.len() > SETTINGS.min_fitted_runs
            && Line::through(&runs[used.clone()]).deviation > SETTINGS.max_deviation
        {
            used.start += 1;
        }
        let line = (used.len() >= SETTINGS.min_fitted_runs).then(|| Line::through(&runs[used.clone()]));
        let finest_error = runs[..used.end].last().map_or(0.0, |run| run.error);
        let is_straight = |line: &Line| {
            if noise.is_time_stepped {
                line.deviation <= SETTINGS.max_time_stepped_deviation && used.len() == SETTINGS.max_fitted_runs
            } else {
                line.deviation <= (SETTINGS.max_relative_deviation * line.slope).max(SETTINGS.max_deviation)
            }
        };
        let is_meaningful = |line: &Line| {
            if line.slope < SETTINGS.flat_slope {
                may_be_inconsistent && !noise.is_chaotic() && line.slope > -SETTINGS.flat_slope
            } else {
                finest_error < LARGE_ERROR
            }
        };
        let order = line.filter(is_straight).filter(is_meaningful).map(|line| line.slope);
        let caveat = if runs.is_empty() {
            Some("It diverged at every step that there was time to try. Shorten the time.".into())
        } else {
            caveat(order, noise, finest_error, used.end < runs.len())
        };
        Self { order, used: if order.is_some() { used } else { 0..0 }, caveat }
    }
}

/// The chief reason why an order is missing or should not be trusted. `finest_error` is that of the finest run that is clear of the
/// noise, and `reached_noise` says whether any run is not.
fn caveat(order: Option<f64>, noise: &Noise, finest_error: f64, reached_noise: bool) -> Option<String> {
    if noise.is_chaotic() {
        let factor = rounded_number(format!("{:.0e}", noise.amplification).parse().unwrap_or(0.0));
        return Some(format!(
            "Chaos: the scene magnifies a small change {factor} times or more, and so every error too. Shorten the time."
        ));
    }
    let sentence = if noise.reference_error > SETTINGS.unconverged_reference_error && !noise.is_time_stepped {
        "The reference run did not converge, so there is nothing to measure errors from. Shorten the time."
    } else if order.is_none() && reached_noise && noise.reference_error < SETTINGS.converged_reference_error {
        "Round-off: the error reaches rounding before a slope can be measured, as when a method is exact or the motion has died away."
    } else if noise.is_time_stepped {
        "Time-stepping: impacts or jumps in a force were corrected after each step, which adds an error that need not follow the method's order."
    } else if order.is_some_and(|order| order < SETTINGS.flat_slope) {
        "The error does not fall with the step, so this method converges to a motion that is not the scene's."
    } else if order.is_some() {
        return None;
    } else if finest_error >= LARGE_ERROR {
        "The error is still as large as the motion at the finest step that there was time to try. Shorten the time."
    } else {
        "The errors do not fall on a line. Shorten the time."
    };
    Some(sentence.into())
}
