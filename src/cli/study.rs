//! `kinelab study`, which measures each integrator's order of convergence.

use super::input::Input;
use super::{Failure, progress_bar, seconds};
use crate::analysis::convergence::Study;
use std::io::Write;

#[derive(clap::Args)]
pub struct StudyArguments {
    #[command(flatten)]
    input: Input,
    /// How long each run is, in simulated seconds
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = |text: &str| seconds(text, false))]
    time: f64,
}

impl StudyArguments {
    pub(super) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let mut study = Study::new(&self.input.load()?.scene, self.time)?;
        let progress = progress_bar(1000);
        let mut printed = 0;
        let mut warned = Vec::new();
        loop {
            let mut batches = 0..100;
            let is_over = study.work(|| batches.next().is_none())?;
            progress.set_position((1000.0 * study.progress()) as u64);
            for series in &study.series[printed..] {
                progress.suspend(|| writeln!(out, "{}", series.to_value()).and_then(|()| out.flush()))?;
                if let Some(caveat) = series.fit.caveat.clone().filter(|caveat| !warned.contains(caveat)) {
                    progress.suspend(|| {
                        eprintln!("warning: {}: {caveat}", crate::base::error::quoted(series.integrator.name()))
                    });
                    warned.push(caveat);
                }
            }
            printed = study.series.len();
            if is_over {
                return Ok(());
            }
        }
    }
}
