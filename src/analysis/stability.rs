//! A scene's modes under its integrator: the largest stable step, and why a run exploded.

use super::variants::own_integrators;
use crate::base::error::figure;
use crate::base::math::eigen::Complex;
use crate::base::math::sort;
use crate::formula::Parameters;
use crate::ode::stability::{Mode, NEUTRAL, Probe};
use crate::ode::{CompiledIntegrator, Integrator, Method};
use crate::scene::Scene;
use crate::sim::modes::Search;
use crate::sim::{Cause, Halt, World};
use serde_json::Value;
use std::f64::consts::TAU;

/// All of it is for the scene linearised at its start.
pub struct Stability {
    pub scene: Scene,
    steppers: Vec<CompiledIntegrator>,
    search: Search,
}

/// The largest stable step, with the mode that sets it and the place of that mode's integrator.
#[derive(Clone, Copy)]
pub struct Limit {
    pub dt: f64,
    pub mode: Mode,
    stepper: usize,
}

/// A way to run again that should go better.
pub struct Remedy {
    /// What the run gets, such as "Velocity Verlet" or "a step of 0.07 s".
    pub label: String,
    /// What the run had, in the same words.
    pub replaces: String,
    pub changes: Vec<(String, Value)>,
}

impl Stability {
    pub fn begin(start: &World) -> Self {
        Self { scene: start.scene().clone(), steppers: start.model().steppers.clone(), search: start.modes() }
    }

    /// Searches for the modes until that is done or `must_yield` says so, and says whether it is done.
    pub fn work(&mut self, mut must_yield: impl FnMut() -> bool) -> bool {
        while !self.search.work() {
            if must_yield() {
                return false;
            }
        }
        true
    }

    /// The fastest first, each with the place of its integrator.
    fn ranked(&self) -> impl Iterator<Item = (usize, Mode)> {
        let mut order: Vec<(f64, usize)> = self.search.found.iter().map(|(_, mode)| -mode.speed()).zip(0..).collect();
        sort(&mut order);
        order.into_iter().map(|(_, index)| self.search.found[index])
    }

    /// There is none where any step is stable, or where the method chooses its own.
    pub fn limit(&self) -> Option<Limit> {
        let mut limit: Option<Limit> = None;
        for (stepper, mode) in self.ranked().filter(|(stepper, _)| !self.steppers[*stepper].is_adaptive()) {
            let ceiling = limit.map_or(f64::INFINITY, |limit| limit.dt);
            let own = (ceiling > 0.0).then(|| Probe::new(&self.steppers[stepper]).limit(mode, ceiling)).flatten();
            // Finite differences leave about seven digits.
            limit = own.and_then(|dt| format!("{dt:.5e}").parse().ok()).map(|dt| Limit { dt, mode, stepper }).or(limit);
        }
        limit
    }

    /// Each mode's rates λ, with the factor by which a step of the scene multiplies it.
    pub fn modes(&self) -> Vec<([Complex; 2], f64)> {
        let growth = |stepper: usize, mode| Probe::new(&self.steppers[stepper]).growth(mode, self.scene.spec.solver.dt);
        self.ranked().map(|(stepper, mode)| (mode.rates(), growth(stepper, mode))).collect()
    }

    /// The factor by which a step of the scene's integrator multiplies a mode, for each λ·dt.
    pub fn growths(&self, places: impl Iterator<Item = Complex>) -> Vec<f64> {
        let (mut probe, mass) =
            (Probe::new(&self.steppers[0]), self.search.found.first().map_or(1.0, |(_, mode)| mode.mass));
        let dt = self.scene.spec.solver.dt;
        places.map(|place| probe.growth(Mode::with_rate(place / dt, mass), dt)).collect()
    }

    /// A sentence on how fast the scene's step makes the worst of its modes grow.
    pub fn growth_in_words(&self) -> String {
        let worst = self.modes().into_iter().map(|(_, growth)| growth).fold(0.0, f64::max);
        let outcome = match worst {
            _ if worst <= 1.0 + NEUTRAL => "no mode grows".into(),
            _ if worst < 2.0 => format!("a mode's amplitude grows by {}% in each step", figure(100.0 * (worst - 1.0))),
            _ if worst.is_finite() => format!("a mode's amplitude grows {} times in each step", figure(worst)),
            _ => "a mode has no finite value after one step".into(),
        };
        format!("At a step of {} s, {outcome}.", figure(self.scene.spec.solver.dt))
    }

    /// A halt's whole message, with the reason and the advice that follow from the scene's modes where those have a
    /// bearing on it. `was_edited` says whether a value was set during the run.
    pub fn explain(&self, halt: &Halt, was_edited: bool) -> String {
        if !matches!(halt.cause, Cause::NotFinite | Cause::Diverged(..)) {
            return halt.to_string();
        }
        let dt = self.scene.spec.solver.dt;
        let Some(Limit { dt: limit, mode, stepper }) = self.limit().filter(|limit| limit.dt < dt) else {
            let stiffer = "a close pass, a hard squeeze, or a force that has no value there";
            let (reason, advice) = if was_edited {
                ("the error grew before the last change, or ", "Start again, and if it comes back try")
            } else {
                ("", "Try")
            };
            return halt.with_advice(&format!(
                "This step is stable for the scene as it starts, so {reason}something on the way was stiffer: {stiffer}. \
                 {advice} a smaller dt than {} s.",
                figure(dt)
            ));
        };
        let (method, [rate, _]) = (self.steppers[stepper].integrator.title(), mode.rates());
        let motion = match rate.im.abs() {
            0.0 => format!("a motion that dies away in {} s", figure(-1.0 / rate.re)),
            swing => format!("a vibration with a period of {} s (ω = {} rad/s)", figure(TAU / swing), figure(swing)),
        };
        let (verdict, advice) = if limit > 0.0 {
            (
                format!("stable on it only with steps under {} s", figure(limit)),
                format!("Try a smaller dt than {} s", figure(limit)),
            )
        } else {
            (
                "not stable on it with any step".into(),
                "A shorter step only puts this off, so try another integrator".into(),
            )
        };
        let growth = self.growth_in_words();
        halt.with_advice(&format!("One of its modes is {motion}, and {method} is {verdict}. {growth} {advice}."))
    }

    pub fn remedies(&self, halt: &Halt) -> Vec<Remedy> {
        let (dt, mut remedies) = (self.scene.spec.solver.dt, Vec::new());
        let limit = self.limit().filter(|limit| limit.dt < dt);
        let smaller: f64 = format!("{:.0e}", limit.map_or(dt / 4.0, |limit| limit.dt / 3.0)).parse().unwrap_or(0.0);
        if smaller > 0.0 && !matches!(halt.cause, Cause::Shrunk(_) | Cause::Derailed(_) | Cause::Crushed) {
            let [label, replaces] = [smaller, dt].map(|step| format!("a step of {} s", figure(step)));
            remedies.push(Remedy { label, replaces, changes: vec![("solver.dt".into(), smaller.into())] });
        }
        let culprit = &self.steppers[limit.map_or(0, |limit| limit.stepper)].integrator;
        let copes = |method: &Method| {
            let stepper = Integrator::BuiltIn(*method).compile(&Parameters::default());
            stepper.is_ok_and(|stepper| self.ranked().all(|(_, mode)| Probe::new(&stepper).is_stable(mode, dt)))
        };
        let candidates = [Method::VelocityVerlet, Method::Rk4, Method::ImplicitEuler];
        let method = candidates.into_iter().filter(|_| limit.is_some()).find(copes).unwrap_or(Method::DormandPrince);
        if culprit.method() != Some(method)
            && matches!(halt.cause, Cause::NotFinite | Cause::Diverged(..) | Cause::Unsolved)
        {
            let own = own_integrators(&self.scene).filter(|(_, own)| *own == culprit).map(|(path, _)| path);
            let paths = own.chain((self.scene.spec.solver.integrator == *culprit).then(|| "solver.integrator".into()));
            let changes: Vec<_> = paths.map(|path| (path, method.name().into())).collect();
            // Some things need the integrator that they have.
            if self.scene.with_all(&changes).is_ok_and(|scene| World::new(&scene).is_ok()) {
                remedies.push(Remedy { label: method.facts().title.into(), replaces: culprit.title().into(), changes });
            }
        }
        remedies
    }
}
