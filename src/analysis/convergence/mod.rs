//! A convergence study: each integrator's error as its step is halved again and again.
//!
//! The errors are distances from a reference, which is RK4 in f64, halved until it stops changing. A twin of that,
//! started a hair away, shows how much the scene magnifies any error. The work is done a few steps at a time.

mod fit;

pub use fit::{Fit, Rung};

use super::variants::{ANY_ERROR, variant};
use crate::base::error::{Error, Result, figure};
use crate::base::math::Vec3;
use crate::ode::{Integrator, Method};
use crate::scene::Scene;
use crate::scene::format::Precision;
use crate::sim::{Halt, World};
use serde_json::{Value, json};

/// Errors are taken at the end, and at this fraction of it. A method can be far better than its order after a whole
/// number of swings, and no simple fraction of the time lands on one here too. It is the end of a step in every run of
/// 64 steps or more, because a shortened step adds an error of its own to a method that remembers the step before.
const MIDWAY: f64 = 25.0 / 64.0;
/// How far the twin starts from the reference, as a fraction of how far things move.
const HAIR: f64 = 1e-10;
/// A run is the last of its ladder once its force evaluations, times the scene's effort, pass this.
const BUDGET: f64 = 2e7;

/// Each free point's position and velocity at both instants.
type Sample = Vec<[Vec3; 2]>;

pub struct Series {
    pub integrator: Integrator,
    pub rungs: Vec<Rung>,
    pub fit: Fit,
}

impl Series {
    /// As the command prints it.
    pub fn to_value(&self) -> Value {
        let run = |(index, rung): (usize, &Rung)| json!({ "dt": rung.dt, "error": rung.error, "force_evaluations": rung.force_evaluations, "fitted": self.fit.used.contains(&index) });
        let runs: Value = self.rungs.iter().enumerate().map(run).collect();
        json!({ "integrator": self.integrator.name(), "order": self.fit.order, "caveat": self.fit.caveat, "runs": runs })
    }
}

struct Trial {
    world: World,
    steps: u64,
    sample: Sample,
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Reference,
    Twin,
    Entrant(usize),
}

pub struct Study {
    scene: Scene,
    time: f64,
    entrants: Vec<Integrator>,
    task: Task,
    trial: Option<Trial>,
    /// The steps in the next trial.
    steps: u64,
    /// The most that a run of the present task has cost, as a fraction of the budget.
    spent: f64,
    start: Sample,
    reference: Sample,
    /// Typical of how far things move, and how fast.
    sizes: [f64; 2],
    conditions: fit::Conditions,
    rungs: Vec<Rung>,
    pub series: Vec<Series>,
}

fn motion(world: &World) -> impl Iterator<Item = [Vec3; 2]> {
    world.roll().into_iter().map(|slot| world.point(slot)).map(|point| [point.position, point.velocity])
}

fn root_mean_square(vectors: impl ExactSizeIterator<Item = Vec3>) -> f64 {
    let count = vectors.len().max(1) as f64;
    (vectors.map(Vec3::length_squared).sum::<f64>() / count).sqrt()
}

impl Study {
    pub fn new(scene: &Scene, time: f64) -> Result<Self> {
        if !(1e-30..1e30).contains(&time) {
            return Err(Error::new(format!("A study needs a time above 0 to run for, and has {} s.", figure(time))));
        }
        let mut entrants: Vec<Integrator> = Method::ALL.iter().map(|method| Integrator::BuiltIn(*method)).collect();
        let compared = scene.spec.compare.runs.iter().filter_map(|run| run.integrator.clone());
        let world = World::new(scene)?;
        if world.model().free.is_empty() {
            return Err(Error::new("Nothing in this scene can move, so there is nothing to study."));
        }
        if !world.model().waters.fluids.is_empty() {
            return Err(Error::new("A fluid divides the step as it needs, so halving the step shows no order."));
        }
        // If one of two integrators fails to replace the bodies' own, or the longest step fails, this is where to hear of it.
        let longest = [("dt", json!(time / 2.0))];
        entrants[..2].iter().try_for_each(|entrant| World::new(&variant(scene, Some(entrant), &longest)?).map(drop))?;
        for own in world.model().steppers.iter().map(|stepper| stepper.integrator.clone()).chain(compared) {
            if !entrants.contains(&own) {
                entrants.push(own);
            }
        }
        let plain = ["stop", "measurements", "plots", "controls", "solver.energy_tolerance"]
            .map(|path| (path.into(), Value::Null));
        let epsilon = if scene.spec.solver.precision == Precision::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        Ok(Self {
            scene: scene.with_all(&plain)?,
            time,
            entrants,
            task: Task::Reference,
            trial: None,
            steps: 32,
            spent: 0.0,
            start: Sample::new(),
            reference: Sample::new(),
            sizes: [1.0; 2],
            conditions: fit::Conditions {
                doubt: f64::INFINITY,
                magnification: 1.0,
                rounding: epsilon,
                has_impacts: false,
            },
            rungs: Vec::new(),
            series: Vec::new(),
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        let done = match self.task {
            Task::Reference => 0,
            Task::Twin => 1,
            Task::Entrant(index) => 2 + index,
        };
        (done as f64 + self.spent.min(0.95)) / (2 + self.entrants.len()) as f64
    }

    /// Works until the study is over or `must_yield` says so, and says whether it is over. It fails if not even the
    /// reference gets to the end.
    pub fn work(&mut self, mut must_yield: impl FnMut() -> bool) -> Result<bool, Halt> {
        while self.series.len() < self.entrants.len() {
            let mut trial = self.trial.take().unwrap_or_else(|| self.next_trial());
            let batch = (2000 / trial.world.model().effort.max(1)).clamp(1, 64);
            match (0..batch).try_fold(true, |more, _| if more { trial.step(self.time) } else { Ok(false) }) {
                Ok(true) => self.trial = Some(trial),
                Ok(false) => self.record(trial, None)?,
                Err(halt) => self.record(trial, Some(halt))?,
            }
            if must_yield() {
                break;
            }
        }
        Ok(self.series.len() == self.entrants.len())
    }

    fn next_trial(&mut self) -> Trial {
        let (integrator, precision) = match self.task {
            Task::Entrant(index) => (self.entrants[index].clone(), self.scene.spec.solver.precision),
            _ => (Integrator::BuiltIn(Method::Rk4), Precision::F64),
        };
        // An adaptive method is held to the step that it is given, and an implicit one solves as well as it can.
        let is_adaptive =
            integrator.compile(&self.scene.spec.parameter_values()).is_ok_and(|stepper| stepper.is_adaptive());
        let tolerance = if is_adaptive { ANY_ERROR } else { 1e-13 };
        let solver = [
            ("dt", json!(self.time / self.steps as f64)),
            ("tolerance", json!(tolerance)),
            ("precision", precision.name().into()),
            // Left to itself, XPBD would take sub-steps of the same length at every step.
            ("substeps", json!(self.scene.spec.solver.substeps.unwrap_or(10))),
        ];
        let world = variant(&self.scene, Some(&integrator), &solver).and_then(|scene| World::new(&scene));
        let mut world = world.expect("the scene runs, and only its solver has changed");
        if self.task == Task::Twin {
            // A flat scene stays flat.
            let moves =
                self.reference.iter().fold(Vec3::ZERO, |most, [_, velocity]| most.max(*velocity).max(-*velocity));
            world.nudge(Vec3::from(moves.to_array().map(|speed| f64::from(speed > 0.0) * HAIR * self.sizes[0])));
        } else if self.task == Task::Reference {
            self.start = motion(&world).collect();
        }
        Trial { world, steps: self.steps, sample: Sample::new() }
    }

    /// The distance between two samples in position and velocity, each relative to its typical size.
    fn distance(&self, a: &Sample, b: &Sample) -> f64 {
        let [x, v] =
            [0, 1].map(|kind| root_mean_square(a.iter().zip(b).map(|(a, b)| a[kind] - b[kind])) / self.sizes[kind]);
        libm::hypot(x, v)
    }

    fn record(&mut self, Trial { world, steps, mut sample }: Trial, halt: Option<Halt>) -> Result<(), Halt> {
        let (model, clock) = (world.model(), world.clock());
        let effort = (model.effort * if model.has_spheres { 20 } else { 1 }).max(50) as f64;
        // A run that halted early stands for all the steps that it was to take.
        self.spent = self.spent.max(clock.force_evaluations.max(steps) as f64 * effort / BUDGET);
        let is_spent = self.spent > 1.0 && steps >= 64;
        self.steps = 2 * steps;
        sample.extend(motion(&world));
        match (self.task, halt) {
            (Task::Reference, Some(halt)) if is_spent => return Err(halt),
            (Task::Reference, Some(_)) => self.reference.clear(),
            (Task::Reference, None) => {
                self.conditions.has_impacts = clock.has_touched;
                if self.refine_reference(sample) || is_spent {
                    (self.task, self.steps, self.spent) = (Task::Twin, steps, 0.0);
                }
            }
            (Task::Twin, halt) => {
                let distance = halt.map_or_else(|| self.distance(&sample, &self.reference), |_| 1.0);
                self.conditions.magnification = (distance / HAIR).max(1.0);
                self.conditions.rounding *=
                    1.0 + root_mean_square(self.reference.iter().map(|[x, _]| *x)) / self.sizes[0];
                (self.task, self.steps, self.spent) = (Task::Entrant(0), 2, 0.0);
            }
            (Task::Entrant(index), halt) => {
                if halt.is_none() {
                    let error = self.distance(&sample, &self.reference);
                    self.rungs.push(Rung { dt: model.dt, steps, error, force_evaluations: clock.force_evaluations });
                }
                if is_spent || fit::is_enough(&self.rungs, &self.conditions) {
                    let (integrator, rungs) = (self.entrants[index].clone(), std::mem::take(&mut self.rungs));
                    let may_be_wrong = integrator.method().is_none()
                        && self.series[0].rungs.last().is_some_and(|euler| euler.error < 0.1);
                    self.series.push(Series {
                        integrator,
                        fit: Fit::of(&rungs, &self.conditions, may_be_wrong),
                        rungs,
                    });
                    (self.task, self.steps, self.spent) = (Task::Entrant(index + 1), 2, 0.0);
                }
            }
        }
        Ok(())
    }

    /// Takes a finer run as the reference, and says whether a finer one still would be no better.
    fn refine_reference(&mut self, finer: Sample) -> bool {
        // Emitted points have no start, and are measured from the first of them.
        let start = |index: usize| {
            if 2 * self.start.len() == finer.len() { self.start[index % self.start.len()] } else { finer[0] }
        };
        let moved = root_mean_square(finer.iter().enumerate().map(|(index, [x, _])| *x - start(index)[0]));
        let moved = if moved > 0.0 { moved } else { 1.0 };
        self.sizes = [moved, root_mean_square(finer.iter().map(|[_, v]| *v)).max(moved / self.time)];
        let coarser = std::mem::replace(&mut self.reference, finer);
        let change = if coarser.is_empty() { f64::INFINITY } else { self.distance(&coarser, &self.reference) };
        let before = std::mem::replace(&mut self.conditions.doubt, change);
        change < 1e-13 || (change < 1e-9 && change > before / 2.0)
    }
}

impl Trial {
    /// Says whether there is more to do.
    fn step(&mut self, end: f64) -> Result<bool, Halt> {
        if self.sample.is_empty() && !self.world.step_fits(MIDWAY * end) {
            let mut branch = self.world.fork();
            branch.run_until(MIDWAY * end)?;
            self.sample.extend(motion(&branch));
        }
        self.world.step_toward(end)
    }
}
