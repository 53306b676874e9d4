//! The part of a scene that makes an experiment of it: what is measured, and what the run is held against.

use crate::base::limits;
use crate::ode::Integrator;
use crate::schema::{Effect, Language, Topic, choice, record};

choice! {
    /// Which of a measurement's samples is reported.
    pub enum Take {
        Latest = "latest",
        First = "first",
        Change = "change",
        Max = "max",
        Min = "min",
    }
}

choice! {
    pub enum Equal {
        Step = "step",
        Cost = "cost",
    }
}

choice! {
    pub enum Arrangement {
        Ghosts = "ghosts",
        SideBySide = "side-by-side",
    }
}

record! {
    /// A number that a run measures. It is sampled whenever its condition becomes true, or else after every step.
    pub struct Measurement {
        /// Its name in snapshots and formulas.
        id: String;
        /// Its name for readers. The default is the id.
        label: Option<String>;
        /// A [formula of quantities](formulas.md#measurements), such as `ball.x`.
        value: String, example(r#""t""#), language(Language::Quantities);
        /// A condition, such as `ball.y < 0`. The instant is found within the step.
        when: Option<String>, language(Language::Quantities);
        /// Which sample to report. `change` is the latest less the one before, so the change of `t` is a period.
        take: Take = "latest";
        /// The unit to show. Nothing is converted.
        unit: String = "";
    }

    /// Other runs of a scene, which the page shows beside its own. They start as it does, and get the same commands.
    pub struct Compare {
        /// How each differs.
        runs: Vec<ComparedRun> = [], items(limits::COMPARED_RUNS), effect(Effect::Restart);
        /// With `cost`, a run without a `dt` gets the step that gives it as many force evaluations as the scene's own run.
        equal: Equal = "step", effect(Effect::Restart);
        /// Whether they share one picture.
        layout: Arrangement = "ghosts", effect(Effect::Looks);
        /// Whether to show the true motion too: the bodies' `exact` formulas if they hold, and else a far more accurate run.
        reference: bool = false, effect(Effect::Looks), topic(Topic::TrueMotion);
    }

    /// One run of a comparison.
    pub struct ComparedRun {
        /// An integrator in place of the scene's.
        integrator: Option<Integrator>;
        /// A step in place of the scene's.
        dt: Option<f64>, unit("s"), positive();
    }
}
