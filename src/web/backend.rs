//! Where a figure's steps are taken, how large it starts, and what its frames cost.

use super::figure::Figure;
use crate::base::error::{Error, Result};
use crate::scene::Scene;
use crate::scene::format::Control;
use crate::share::{Link, Source};
use crate::timeline::backend::Choice;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// Milliseconds on the page's own thread in a frame, smoothed: for physics, for setting the stage, and for drawing.
#[derive(Default)]
pub struct Costs([f64; 3]);

#[derive(Clone, Copy)]
pub enum Chore {
    Physics,
    Staging,
    Drawing,
}

impl Costs {
    /// `since` is when it began.
    pub fn note(&mut self, chore: Chore, since: f64) {
        self.0[chore as usize] += 0.1 * (super::now() - since - self.0[chore as usize]);
    }
}

pub fn size_control(scene: &Scene) -> Option<&Control> {
    scene.spec.controls.iter().find(|control| control.size_on_gpu.is_some())
}

/// Whether a link says how large its scene is to be.
pub fn has_size(link: &Link, scene: &Scene) -> bool {
    let is_set = |control: &Control| link.changes.iter().any(|(path, _)| *path == control.path);
    link.replay.is_some() || matches!(link.source, Some(Source::Data(_))) || size_control(scene).is_some_and(is_set)
}

/// A scene at the size that it has for a GPU, if there is a real one.
pub fn enlarged(scene: Scene, choice: Choice) -> Result<Scene> {
    let has_gpu = choice != Choice::Cpu && super::engine::host().is_some_and(|host| host.is_hardware());
    match size_control(&scene).filter(|_| has_gpu) {
        Some(control) => scene.with(&control.path, control.size_on_gpu.into()),
        None => Ok(scene),
    }
}

#[wasm_bindgen]
impl Figure {
    /// `"auto"`, `"cpu"` or `"gpu"`. The last starts a scene in f64 again, in f32.
    #[wasm_bindgen(js_name = setBackend)]
    pub fn set_backend(&self, name: &str) -> Result<()> {
        let choice = Choice::ALL.iter().find(|choice| choice.name() == name);
        let choice = *choice.ok_or_else(|| Error::at("backend", "this must be \"auto\", \"cpu\" or \"gpu\"."))?;
        self.change(|screen| screen.choice = choice);
        self.act(|viewer| {
            viewer.lab.choose(choice);
            let is_wide = viewer.lab.world().scene().spec.solver.precision == crate::scene::format::Precision::F64;
            if choice == Choice::Gpu && is_wide && viewer.lab.backend.host().is_some() {
                viewer.set("solver.precision", "f32".into(), true)?;
            }
            Ok(())
        })
    }

    /// Says whether the present points are at hand. Until they are, the run waits.
    pub fn settle(&self) -> bool {
        let is_remote = self.read(|viewer, _| Ok(viewer.lab.world().twin().is_some() || viewer.lab.is_waiting()));
        !is_remote.unwrap_or(false) || self.act(|viewer| Ok(viewer.lab.settle(true))).unwrap_or(true)
    }

    /// JSON, with the type in www/engine/readouts.ts. Asking starts the timing of a GPU's stages.
    pub fn performance(&self) -> Result<String> {
        self.read(|viewer, screen| {
            let (lab, [physics, staging, drawing]) = (&viewer.lab, screen.costs.0);
            let pairs = |pairs: &[(&str, f64)]| pairs.iter().map(|(name, time)| json!([name, time])).collect::<Value>();
            let report = object!({
                "choice": lab.backend.choice().name(),
                "whyCpu": lab.why_cpu(),
                "device": lab.backend.host().map(|host| host.name()),
                "isSoftware": lab.backend.host().is_some_and(|host| !host.is_hardware()),
                "step": pairs(&lab.world().twin().map(|twin| twin.timings()).unwrap_or_default()),
                "frame": pairs(&[("Physics", physics), ("Setting the stage", staging), ("Drawing", drawing)]),
            });
            Ok(report.to_string())
        })
    }
}
