//! A scene's measurements, and its condition for stopping.
//!
//! When a condition has become true during a step, the instant is found by taking that step again at other lengths, in
//! a bisection. So a range or a period is as accurate as the integrator is, and not only as the step is short.

use super::quantity::Quantity;
use super::run::Run;
use super::step::StepError;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::math::Real;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::scene::experiment::Take;
use crate::scene::format::SceneSpec;

#[derive(Clone, Default)]
pub struct Watch {
    pub gauges: Vec<Gauge>,
    pub stop: Option<Quantity>,
}

#[derive(Clone)]
pub struct Gauge {
    pub id: String,
    pub label: String,
    pub unit: String,
    value: Quantity,
    when: Option<Quantity>,
    take: Take,
}

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub value: Option<f64>,
    sample: Option<f64>,
    /// Whether the condition held after the last step.
    held: bool,
}

impl Watch {
    /// Each measurement may use those before it, which the model is given meanwhile.
    pub fn new(spec: &SceneSpec, model: &mut Model) -> Result<Self> {
        for (index, declared) in spec.measurements.iter().enumerate() {
            let parse = |text: &String, key: &str| {
                Quantity::parse(text, model).map_err(|error| error.within(format!("measurements.{index}.{key}")))
            };
            let gauge = Gauge {
                id: declared.id.clone(),
                label: declared.label.as_ref().unwrap_or(&declared.id).clone(),
                unit: declared.unit.clone(),
                value: parse(&declared.value, "value")?,
                when: declared.when.as_ref().map(|text| parse(text, "when")).transpose()?,
                take: declared.take,
            };
            model.watch.gauges.push(gauge);
        }
        let stop = spec.stop.as_ref().map(|text| Quantity::parse(text, model).map_err(|error| error.within("stop")));
        Ok(Self { stop: stop.transpose()?, gauges: std::mem::take(&mut model.watch.gauges) })
    }

    pub fn is_active(&self) -> bool {
        !self.gauges.is_empty() || self.stop.is_some()
    }

    /// One for each reading.
    fn conditions(&self) -> impl Iterator<Item = Option<&Quantity>> {
        self.gauges.iter().map(|gauge| gauge.when.as_ref()).chain([self.stop.as_ref()])
    }
}

impl Reading {
    fn add(&mut self, sample: f64, take: Take) {
        if sample.is_finite() {
            self.value = match take {
                Take::Latest => Some(sample),
                Take::First => self.value.or(Some(sample)),
                Take::Change => self.sample.map(|before| sample - before),
                Take::Max => Some(self.value.map_or(sample, |most| most.max(sample))),
                Take::Min => Some(self.value.map_or(sample, |least| least.min(sample))),
            };
            self.sample = Some(sample);
        }
    }
}

fn holds<R: Real>(condition: &Quantity, model: &Model, state: &State<R>) -> bool {
    condition.measure(model, state).abs() > 0.0
}

/// For each measurement whose condition came true in a step, how far in that was and the sample there.
type Events = [Option<(f64, f64)>; limits::MEASUREMENTS];

/// Brings the first `count` readings to a state that is `elapsed` into its step.
fn read<R: Real>(model: &Model, state: &mut State<R>, events: &Events, elapsed: f64, count: usize) {
    for (index, gauge) in model.watch.gauges.iter().enumerate().take(count) {
        let sample = match (&gauge.when, events[index]) {
            (None, _) => gauge.value.measure(model, state),
            (_, Some((instant, sample))) if instant <= elapsed => sample,
            _ => continue,
        };
        state.readings[index].add(sample, gauge.take);
    }
}

/// Brings all the readings to such a state, and notes which conditions hold there.
fn conclude<R: Real>(model: &Model, state: &mut State<R>, events: &Events, elapsed: f64) {
    read(model, state, events, elapsed, usize::MAX);
    for (index, condition) in model.watch.conditions().enumerate() {
        state.readings[index].held = condition.is_some_and(|condition| holds(condition, model, state));
    }
}

pub fn begin<R: Real>(model: &Model, state: &mut State<R>) {
    conclude(model, state, &Events::default(), 0.0);
}

/// Looks back over the step of `dt` that a run has just taken, and shortens it if the run is to stop within it.
pub(super) fn watch<R: Real>(model: &Model, run: &mut Run<R>, mut dt: f64) -> Result<(), StepError> {
    let mut events = Events::default();
    for (index, condition) in model.watch.conditions().enumerate() {
        let Some(condition) = condition.filter(|_| !run.good.readings[index].held) else { continue };
        // A condition may use the measurements before it, as they would stand at each instant.
        let holds_at = |run: &mut Run<R>, elapsed: f64| {
            read(model, &mut run.state, &events, elapsed, index);
            holds(condition, model, &run.state)
        };
        if holds_at(run, dt) {
            let (mut before, mut after) = (0.0, dt);
            // Each bisection is a whole step, so a large scene makes do with a thousandth of one.
            for _ in 0..if model.effort < 10_000 { 40 } else { 10 } {
                let middle = (before + after) / 2.0;
                run.retake(model, middle)?;
                *if holds_at(run, middle) { &mut after } else { &mut before } = middle;
            }
            run.retake(model, after)?;
            holds_at(run, after);
            match model.watch.gauges.get(index) {
                Some(gauge) => {
                    events[index] = Some((after, gauge.value.measure(model, &run.state)));
                    run.retake(model, dt)?;
                }
                None => (dt, run.state.clock.has_stopped) = (after, true),
            }
        }
        run.state.readings.copy_from_slice(&run.good.readings);
    }
    conclude(model, &mut run.state, &events, dt);
    Ok(())
}
