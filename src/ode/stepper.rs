//! An integrator as a scene names or types it, and as it is run.

use super::newton::Equation;
use super::typed::{Frame, Typed};
use super::{History, Method, Phase, Request, System, Unsolved, Wide, adaptive, explicit, implicit};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::math::Real;
use crate::formula::Parameters;
use crate::schema::{Kind, Language, Param, record};
use serde_json::Value;
use std::sync::Arc;

record! {
    /// An integrator of your own. [Integrators](integrators.md#your-own) has the notation.
    pub struct TypedIntegrator {
        /// What legends call it.
        name: String = "Your own";
        /// The statements of one step, in order, such as `v += a(x, v) * dt`.
        steps: Vec<String>, items(limits::TYPED_STEPS), language(Language::Statement);
    }
}

#[derive(Clone, Debug)]
pub enum Integrator {
    BuiltIn(Method),
    Own(TypedIntegrator),
}

impl Param for Integrator {
    const KIND: Kind = Kind::Either(&Method::KIND, &TypedIntegrator::KIND);
    fn read(value: &Value) -> Self {
        if value.is_object() { Self::Own(TypedIntegrator::read(value)) } else { Self::BuiltIn(Method::read(value)) }
    }
}

impl PartialEq for Integrator {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Own(a), Self::Own(b)) => a.steps == b.steps,
            _ => self.method() == other.method(),
        }
    }
}

impl Integrator {
    pub fn method(&self) -> Option<Method> {
        if let Self::BuiltIn(method) = self { Some(*method) } else { None }
    }

    pub fn is_xpbd(&self) -> bool {
        self.method() == Some(Method::Xpbd)
    }

    /// Its name in a sentence.
    pub fn title(&self) -> &str {
        match self {
            Self::BuiltIn(method) => method.facts().title,
            Self::Own(own) => &own.name,
        }
    }

    /// Its name in a scene or an output.
    pub fn name(&self) -> &str {
        self.method().map_or(self.title(), |method| method.name())
    }

    pub fn steps(&self) -> Vec<&str> {
        match self {
            Self::BuiltIn(method) => method.facts().steps.to_vec(),
            Self::Own(own) => own.steps.iter().map(String::as_str).collect(),
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::BuiltIn(method) => method.name().into(),
            Self::Own(own) => serde_json::json!({ "name": own.name, "steps": own.steps }),
        }
    }

    pub fn compile(&self, parameters: &Parameters) -> Result<Stepper> {
        let own = self.method().is_none().then(|| Typed::compile(&self.steps(), parameters));
        Ok(Stepper { integrator: self.clone(), typed: own.transpose()?.map(Arc::new) })
    }
}

#[derive(Clone)]
pub struct Stepper {
    pub integrator: Integrator,
    typed: Option<Arc<Typed>>,
}

impl Stepper {
    /// Whether it measures its error, so that the step can be chosen by that.
    pub fn is_adaptive(&self) -> bool {
        self.typed.as_ref().map_or(self.integrator.method() == Some(Method::DormandPrince), |typed| typed.is_adaptive())
    }

    /// Whether it draws on differences between forces that are nearly the same: to solve equations, or to measure its error.
    pub fn takes_differences(&self) -> bool {
        let is_implicit = matches!(self.integrator.method(), Some(Method::ImplicitEuler | Method::CrankNicolson));
        self.is_adaptive() || self.typed.as_ref().map_or(is_implicit, |typed| typed.is_implicit())
    }

    /// Takes a step, and returns its error as a multiple of the tolerance, which is 0 for a method that cannot tell.
    pub fn step<R: Real>(
        &self,
        system: &mut dyn System<R>,
        phase: &mut Phase<R>,
        history: &mut History<R>,
        request: Request,
    ) -> Result<f64, Unsolved> {
        let (dt, equation) = (request.dt, equation(request));
        match self.integrator.method() {
            Some(Method::Euler) => explicit::euler(system, phase, dt),
            Some(Method::EulerCromer) => explicit::euler_cromer(system, phase, dt),
            Some(Method::PositionVerlet) => explicit::position_verlet(system, phase, history, dt),
            Some(Method::VelocityVerlet) => explicit::velocity_verlet(system, phase, history, dt),
            Some(Method::Midpoint) => explicit::midpoint(system, phase, dt),
            Some(Method::Rk4) => explicit::rk4(system, phase, dt),
            Some(Method::Yoshida4) => explicit::yoshida4(system, phase, dt),
            Some(Method::DormandPrince) => return Ok(adaptive::dormand_prince(system, phase, history, request)),
            // XPBD needs the springs one by one, so the world steps it. On a system of one mode it is implicit Euler.
            Some(Method::ImplicitEuler | Method::Xpbd) => {
                in_f64(system, phase, &mut |system, wide| implicit::implicit_euler(system, wide, equation))?
            }
            Some(Method::CrankNicolson) => {
                in_f64(system, phase, &mut |system, wide| implicit::crank_nicolson(system, wide, equation))?
            }
            None => {
                return self.typed.as_ref().map_or(Ok(0.0), |typed| run_typed(typed, system, phase, history, request));
            }
        }
        Ok(0.0)
    }

    /// After a typed method's step, fills in the tallies, which its statements could not be trusted with: they may clamp
    /// or mirror anything. Simpson's rule does it, along the cubic between the ends of the step.
    pub fn tally<R: Real>(&self, system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
        if self.typed.is_none() {
            return;
        }
        let [[_, first], [_, last], [mid_x, mid_v], ..] = &mut s.stages;
        system.accelerate(&s.change_x, &s.change_v, first);
        system.accelerate(&s.x, &s.v, last);
        mid_x.set((&s.change_x + &s.x) * 0.5);
        *mid_x += &s.change_v * (dt / 8.0) + &s.v * (-dt / 8.0);
        mid_v.set((&s.change_v + &s.v) * 0.5);
        *mid_v += &*first * (dt / 8.0) + &*last * (-dt / 8.0);
        system.accelerate(mid_x, mid_v, &mut s.a);
        for tally in system.layout().tallies()..s.v.len() {
            s.v[tally] = (first[tally] + s.a[tally] * R::of(4.0) + last[tally]) * R::of(dt / 6.0);
        }
    }

    /// Takes a step by the method's steps as text, and reports what each of them does to some of the points.
    pub fn walk<R: Real>(
        &self,
        system: &mut dyn System<R>,
        phase: &mut Phase<R>,
        history: &History<R>,
        request: Request,
        points: &[usize],
    ) -> Option<Vec<Frame>> {
        let built_in = || Typed::compile(&self.integrator.steps(), &Parameters::default()).ok().map(Arc::new);
        let typed = self.typed.clone().or_else(built_in)?;
        let mut history = if self.typed.is_some() { history.clone() } else { History::default() };
        run_typed(&typed, system, phase, &mut history, request).ok()?;
        Some(typed.frames(&phase.wide.sheet, points))
    }
}

fn equation(Request { dt, tolerance, patience, .. }: Request) -> Equation {
    Equation { h: dt, tolerance, patience }
}

fn run_typed<R: Real>(
    typed: &Typed,
    system: &mut dyn System<R>,
    phase: &mut Phase<R>,
    history: &mut History<R>,
    request: Request,
) -> Result<f64, Unsolved> {
    if std::mem::replace(&mut history.dt, request.dt) != request.dt {
        history.kept.clear();
    }
    phase.change_x.copy_from(&phase.x);
    phase.change_v.copy_from(&phase.v);
    let mut error = 0.0;
    in_f64(system, phase, &mut |system, wide| {
        typed.step(system, wide, &mut history.kept, request.time, equation(request)).map(|own| error = own)
    })?;
    Ok(error / request.tolerance.max(R::EPSILON))
}

type WideStep<'a> = dyn FnMut(&mut dyn System<f64>, &mut Wide) -> Result<(), Unsolved> + 'a;

fn in_f64<R: Real>(system: &mut dyn System<R>, phase: &mut Phase<R>, step: &mut WideStep) -> Result<(), Unsolved> {
    let (Phase { x, v, wide, .. }, mut outcome) = (phase, Ok(()));
    wide.x.cast_from(x);
    wide.v.cast_from(v);
    system.in_f64(&mut |system| outcome = step(system, wide));
    x.cast_from(&wide.x);
    v.cast_from(&wide.v);
    outcome
}
