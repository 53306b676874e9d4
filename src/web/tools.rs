//! A figure's integrator lab: stability, studies and the walk through a step. www/engine/readouts.ts has the shapes.

use super::figure::Figure;
use super::now;
use crate::analysis::convergence::Study;
use crate::analysis::stability::{Remedy, Stability};
use crate::base::error::{Error, Result};
use crate::base::math::eigen::Complex;
use crate::scene::Scene;
use crate::scene::{changes, json};
use crate::schema::Effect;
use crate::sim::World;
use crate::timeline::Command;
use crate::view::walk::Walk;
use serde_json::Value;
use wasm_bindgen::prelude::*;

/// Work in progress, or done.
#[derive(Default)]
pub struct Tools {
    stability: Option<Stability>,
    study: Option<Study>,
}

/// Whether two scenes differ only in what has no bearing on their modes.
fn have_same_modes(a: &Scene, b: &Scene) -> bool {
    let is_harmless =
        |path: &str| path == "solver.dt" || path.starts_with("compare") || b.effect(path) == Ok(Effect::Looks);
    a.is(b) || changes::between(a, b).iter().all(|(path, _)| is_harmless(path))
}

#[wasm_bindgen]
impl Figure {
    /// Searches for the scene's modes for about this long. Once they are found, returns what follows from them.
    pub fn stability(&self, milliseconds: f64) -> Result<Option<String>> {
        let deadline = now() + milliseconds;
        self.with_tools(|viewer, tools| {
            let scene = viewer.lab.world().scene();
            let stability = match tools.stability.take().filter(|known| have_same_modes(&known.scene, scene)) {
                Some(known) => tools.stability.insert(known),
                None => tools.stability.insert(Stability::begin(&World::new(scene)?)),
            };
            stability.scene = scene.clone();
            if !stability.work(|| now() > deadline) {
                return Ok(None);
            }
            let halt = viewer.lab.halt();
            let mode = |(rates, growth): ([Complex; 2], f64)| object!({ "rates": rates.map(|rate| [rate.re, rate.im]), "growth": growth.min(f64::MAX) });
            let was_edited = viewer.lab.history().1.iter().any(|(_, command)| matches!(command, Command::Set { .. }));
            let remedy = |Remedy { label, replaces, changes }| {
                object!({ "label": label, "replaces": replaces, "changes": Value::Object(changes.into_iter().collect()) })
            };
            let report = object!({
                "limit": stability.limit().map(|limit| limit.dt),
                "modes": stability.modes().into_iter().map(mode).collect::<Value>(),
                "growth": stability.growth_in_words(),
                "explanation": halt.map(|halt| stability.explain(halt, was_edited)),
                "remedies": halt.iter().flat_map(|halt| stability.remedies(halt)).map(remedy).collect::<Value>(),
            });
            Ok(Some(report.to_string()))
        })
    }

    /// How much a step multiplies a mode, for pairs of numbers that are each the real and imaginary part of λ·dt.
    pub fn growths(&self, places: &[f64]) -> Result<Vec<f64>> {
        let places = places.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im));
        self.with_tools(|_, tools| {
            Ok(tools.stability.as_ref().map(|stability| stability.growths(places)).unwrap_or_default())
        })
    }

    /// Goes back to time 0 with several values set at once, given as a JSON object with a key for each path.
    #[wasm_bindgen(js_name = restartWithAll)]
    pub fn restart_with_all(&self, changes: &str) -> Result<()> {
        let changes: Vec<_> = json::parse(changes)?.as_object().cloned().into_iter().flatten().collect();
        self.act(|viewer| viewer.amend(|lab| lab.restart_with(&changes)))
    }

    /// Begins a study of the scene as it is now. With no time, drops the last one.
    #[wasm_bindgen(js_name = beginStudy)]
    pub fn begin_study(&self, time: Option<String>) -> Result<()> {
        self.with_tools(|viewer, tools| {
            let scene = viewer.lab.world().scene();
            let seconds = |text: &str| {
                crate::schema::parse_number(text)
                    .or_else(|error| scene.spec.parameter_values().evaluate(text).or(Err(error)))
            };
            tools.study = time.map(|time| Study::new(scene, seconds(&time)?)).transpose()?;
            Ok(())
        })
    }

    /// Works on the study for about this long, and returns what it has found so far.
    pub fn study(&self, milliseconds: f64) -> Result<String> {
        let deadline = now() + milliseconds;
        self.with_tools(|_, tools| {
            let study = tools.study.as_mut().ok_or_else(|| Error::new("No study has begun."))?;
            let is_over = study
                .work(|| now() > deadline)
                .map_err(|halt| Error::new(format!("Even the study's finest run did not reach the end. {halt}")))?;
            let series = study.series.iter().map(|series| {
                let mut line = series.to_value();
                line["key"] = super::readouts::key_of(
                    series.integrator.title(),
                    crate::view::legend::method_color(&series.integrator),
                );
                line
            });
            Ok(object!({ "isOver": is_over, "progress": study.progress(), "series": series.collect::<Value>() })
                .to_string())
        })
    }

    /// Shows this statement of the next step in the picture. With none, or one past the last, the walk is over.
    pub fn walk(&self, index: Option<usize>) -> Result<()> {
        self.act(|viewer| {
            let walk = index.and_then(|_| Walk::new(&viewer.lab, viewer.selected_slot(), viewer.framing.size()));
            viewer.walk =
                walk.zip(index).filter(|(walk, index)| *index < walk.frames.len()).map(|(mut walk, index)| {
                    walk.index = index;
                    walk
                });
            Ok(())
        })
    }
}
