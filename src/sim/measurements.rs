//! A scene's measurements, and its condition for stopping.
//!
//! When a condition has become true during a step, the event is located by bisection, taking that step again at other
//! lengths. So a range or a period is as accurate as the integrator is, and not only as the step is short.

use super::quantity::Quantity;
use super::run::Run;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::math::Real;
use crate::pipeline::error::StepError;
use crate::pipeline::model::{MeasurementLabel, Model};
use crate::pipeline::state::{MeasurementReading, State};
use crate::scene::experiment::Take;
use crate::scene::format::SceneSpec;

/// The number of bisections that locate an event, which leaves about 10⁻¹² of the step.
const BISECTIONS: usize = 40;
/// The number of bisections in a costly scene, since each takes a whole step. They leave about a thousandth of the step.
const COSTLY_BISECTIONS: usize = 10;
/// The cost of a step from which a scene counts as costly, in units of a simple force on one point.
const COSTLY_STEP: usize = 10_000;

/// A scene's measurements and its `stop`, compiled.
#[derive(Clone)]
pub struct Measurements {
    /// The measurements, in the scene's order.
    measurements: Vec<Measurement>,
    stop: Option<Quantity>,
}

#[derive(Clone)]
struct Measurement {
    value: Quantity,
    /// The condition whose becoming true triggers a sample. Without one, every step is sampled.
    when: Option<Quantity>,
    take: Take,
}

/// The instant within a step at which a measurement's condition became true.
#[derive(Clone, Copy)]
struct Event {
    /// The time from the start of the step, in s.
    elapsed: f64,
    /// The measurement's value at that instant.
    sample: f64,
}

/// The event of each measurement in one step.
type Events = [Option<Event>; limits::MEASUREMENTS];

/// Takes a run's last step again from its checkpoint, with another length.
pub type Retake<'a, R> = dyn FnMut(&mut Run<R>, f64) -> Result<f64, StepError> + 'a;

impl Measurements {
    /// Compiles a scene's measurements. Each joins the model's vocabulary in turn, so that it can use those before it.
    pub fn new(spec: &SceneSpec, model: &mut Model) -> Result<Self> {
        let mut measurements = Vec::new();
        for (index, declared) in spec.measurements.iter().enumerate() {
            let parse = |text: &String, key: &str| {
                Quantity::parse(text, model).map_err(|error| error.within(format!("measurements.{index}.{key}")))
            };
            measurements.push(Measurement {
                value: parse(&declared.value, "value")?,
                when: declared.when.as_ref().map(|text| parse(text, "when")).transpose()?,
                take: declared.take,
            });
            model.vocabulary.measurements.push(MeasurementLabel {
                id: declared.id.clone(),
                label: declared.label.as_ref().unwrap_or(&declared.id).clone(),
                unit: declared.unit.clone(),
            });
        }
        let stop = spec.stop.as_ref().map(|text| Quantity::parse(text, model).map_err(|error| error.within("stop")));
        Ok(Self { measurements, stop: stop.transpose()? })
    }

    pub fn has_stop(&self) -> bool {
        self.stop.is_some()
    }

    /// Takes the readings of a state at time 0.
    pub fn begin<R: Real>(&self, model: &Model, state: &mut State<R>) {
        self.conclude(model, state, &Events::default(), 0.0);
    }

    /// Takes the readings over the step of `dt` that a run has just taken, and shortens the step if the run stops within it.
    pub fn after_step<R: Real>(
        &self,
        model: &Model,
        run: &mut Run<R>,
        mut dt: f64,
        retake: &mut Retake<R>,
    ) -> Result<(), StepError> {
        let mut events = Events::default();
        for (index, condition) in self.conditions().enumerate() {
            let Some(condition) = condition.filter(|_| !run.checkpoint.readings[index].held) else { continue };
            // A condition may use the measurements before it, as they would stand at each instant.
            let holds_at = |run: &mut Run<R>, elapsed: f64| {
                self.update_readings(model, &mut run.state, &events, elapsed, index);
                holds(condition, model, &run.state)
            };
            if holds_at(run, dt) {
                let mut before = 0.0;
                let mut after = dt;
                for _ in 0..if model.cost.step < COSTLY_STEP { BISECTIONS } else { COSTLY_BISECTIONS } {
                    let middle = (before + after) / 2.0;
                    retake(run, middle)?;
                    *if holds_at(run, middle) { &mut after } else { &mut before } = middle;
                }
                retake(run, after)?;
                holds_at(run, after);
                if let Some(measurement) = self.measurements.get(index) {
                    events[index] =
                        Some(Event { elapsed: after, sample: measurement.value.measure(model, &run.state) });
                    retake(run, dt)?;
                } else {
                    dt = after;
                    run.state.clock.has_stopped = true;
                }
            }
            run.state.readings.copy_from_slice(&run.checkpoint.readings);
        }
        self.conclude(model, &mut run.state, &events, dt);
        Ok(())
    }

    /// The condition of each of a state's readings, of which the `stop` is the last.
    fn conditions(&self) -> impl Iterator<Item = Option<&Quantity>> {
        self.measurements.iter().map(|measurement| measurement.when.as_ref()).chain([self.stop.as_ref()])
    }

    /// Updates the first `count` readings of a state that is `elapsed` into its step.
    fn update_readings<R: Real>(
        &self,
        model: &Model,
        state: &mut State<R>,
        events: &Events,
        elapsed: f64,
        count: usize,
    ) {
        for (index, measurement) in self.measurements.iter().enumerate().take(count) {
            let sample = match (&measurement.when, events[index]) {
                (None, _) => measurement.value.measure(model, state),
                (_, Some(event)) if event.elapsed <= elapsed => event.sample,
                _ => continue,
            };
            add_sample(&mut state.readings[index], sample, measurement.take);
        }
    }

    /// Updates all the readings of a state that is `elapsed` into its step, and notes which conditions hold there.
    fn conclude<R: Real>(&self, model: &Model, state: &mut State<R>, events: &Events, elapsed: f64) {
        self.update_readings(model, state, events, elapsed, usize::MAX);
        for (index, condition) in self.conditions().enumerate() {
            state.readings[index].held = condition.is_some_and(|condition| holds(condition, model, state));
        }
    }
}

/// Adds a sample to a reading, unless the sample is not finite.
fn add_sample(reading: &mut MeasurementReading, sample: f64, take: Take) {
    if sample.is_finite() {
        reading.value = match take {
            Take::Latest => Some(sample),
            Take::First => reading.value.or(Some(sample)),
            Take::Change => reading.sample.map(|before| sample - before),
            Take::Max => Some(reading.value.map_or(sample, |most| most.max(sample))),
            Take::Min => Some(reading.value.map_or(sample, |least| least.min(sample))),
        };
        reading.sample = Some(sample);
    }
}

fn holds<R: Real>(condition: &Quantity, model: &Model, state: &State<R>) -> bool {
    condition.measure(model, state).abs() > 0.0
}
