//! Reports the results of the stability analysis and of the convergence study.

use super::legend_key;
use crate::analysis::convergence::Study;
use crate::analysis::stability::Stability;
use crate::readouts::analysis::{Mode, Remedy, StabilityReport, StudyReport, StudyRun, StudySeries};
use crate::timeline::{Command, Lab};
use crate::view::legend::method_color;

/// The report of a finished search for modes. If the lab's run has halted, the report explains why.
pub fn stability(stability: &Stability, lab: &Lab) -> StabilityReport {
    let halt = lab.halt();
    let was_edited = lab.history().1.iter().any(|(_, command)| matches!(command, Command::Set { .. }));
    let modes = stability.modes().into_iter().map(|(eigenvalues, amplification)| Mode {
        eigenvalues: eigenvalues.map(|eigenvalue| [eigenvalue.re, eigenvalue.im]),
        // JSON has no infinity.
        amplification: amplification.min(f64::MAX),
    });
    let remedies = halt.map(|halt| stability.remedies(halt)).unwrap_or_default().into_iter();
    StabilityReport {
        limit: stability.limit().map(|limit| limit.dt),
        modes: modes.collect(),
        growth: stability.growth_in_words(),
        explanation: halt.map(|halt| stability.explain(halt, was_edited)),
        remedies: remedies
            .map(|remedy| Remedy { label: remedy.label, replaces: remedy.replaces, changes: remedy.changes })
            .collect(),
    }
}

pub fn study(study: &Study, is_over: bool) -> StudyReport<'_> {
    let series = study.series.iter().map(|series| {
        let runs = series.runs.iter().enumerate().map(|(index, run)| StudyRun {
            dt: run.dt,
            error: run.error,
            evaluations: run.force_evaluations,
            fitted: series.fit.used.contains(&index),
        });
        StudySeries {
            key: legend_key(series.integrator.title(), method_color(&series.integrator)),
            order: series.fit.order,
            caveat: series.fit.caveat.as_deref(),
            runs: runs.collect(),
        }
    });
    StudyReport { is_over, progress: study.progress(), series: series.collect() }
}
