//! The results of the stability analysis and of the convergence study.

use super::{LegendKey, as_map};
use serde::Serialize;
use serde_json::Value;

/// The linear stability of the integrator on the scene's modes at time 0.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StabilityReport {
    /// The largest stable step, in seconds. It is null if no mode limits the step.
    pub limit: Option<f64>,
    /// The scene's modes, the fastest first.
    pub modes: Vec<Mode>,
    /// A sentence that says how fast the least stable mode grows.
    pub growth: String,
    /// The message of a run that has halted, with the reason that the modes give. It is null if the run has not halted.
    pub explanation: Option<String>,
    pub remedies: Vec<Remedy>,
}

/// A small motion about the scene's start, which goes as exp(λt).
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mode {
    /// The mode's two eigenvalues λ, each as its real and imaginary parts, in 1/s.
    pub eigenvalues: [[f64; 2]; 2],
    /// The factor by which one step multiplies the mode's amplitude.
    pub amplification: f64,
}

/// A change of the solver's settings that should keep a halted run from halting again.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Remedy {
    /// The new setting in words, such as "Velocity Verlet".
    pub label: String,
    /// The old setting in words.
    pub replaces: String,
    /// The new value at each path of the scene.
    #[serde(serialize_with = "as_map")]
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub changes: Vec<(String, Value)>,
}

/// The results so far of a convergence study.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct StudyReport<'a> {
    pub is_over: bool,
    /// The fraction of the study that is done, from 0 to 1.
    pub progress: f64,
    pub series: Vec<StudySeries<'a>>,
}

/// The runs of one integrator in a convergence study, at shorter and shorter steps.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StudySeries<'a> {
    pub key: LegendKey,
    /// The fitted order of convergence. It is null if the errors do not fall on a line.
    pub order: Option<f64>,
    /// A reason to doubt the fitted order, if there is one.
    pub caveat: Option<&'a str>,
    pub runs: Vec<StudyRun>,
}

/// One run of a convergence study.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StudyRun {
    /// The time step, in seconds.
    pub dt: f64,
    /// The error, relative to the size of the motion.
    pub error: f64,
    /// The number of force evaluations that the run made.
    pub evaluations: u64,
    /// Whether the run is among those that the order was fitted to.
    pub fitted: bool,
}
