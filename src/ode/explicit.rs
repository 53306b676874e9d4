//! The explicit methods. A "kick" changes the velocities, and a "drift" the positions.

use super::{Age, History, Phase, System, Vector};
use crate::base::math::Real;

/// Explicit (forward) Euler, of first order. Both updates use the old state, so an oscillator gains energy at any step.
pub fn euler<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
    system.accelerate(&s.x, &s.v, &mut s.a);
    s.x += &s.v * dt;
    s.v += &s.a * dt;
}

/// Euler-Cromer (semi-implicit or symplectic Euler), of first order: the drift uses the new velocity.
pub fn euler_cromer<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
    system.accelerate(&s.x, &s.v, &mut s.a);
    s.v += &s.a * dt;
    s.x += &s.v * dt;
}

/// Position (Störmer) Verlet, of second order: x′ = 2x − x₋ + a·dt². It is summed as the displacement `stride` = x −
/// x₋,
/// so that less is lost to rounding.
///
/// The velocity is reported at the new position's instant, as v′ = (x′ − x)/dt + a·dt/2. Each step inverts that formula
/// to get the last displacement from the velocity. So the method, which has no velocity of its own, responds to an
/// impact
/// or to a change of step.
pub fn position_verlet<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, last: &mut History<R>, dt: f64) {
    system.accelerate(&s.x, &s.v, &mut s.a);
    let earlier_a = if last.age == Age::Empty { &s.a } else { &last.acceleration };
    let stride = &mut s.change_x;
    stride.set(&s.v * dt + earlier_a * (-dt * dt / 2.0));
    *stride += &s.a * (dt * dt);
    s.x += &*stride;
    s.v.set(&*stride * (1.0 / dt) + &s.a * (dt / 2.0));
    last.acceleration.copy_from(&s.a);
    last.age = Age::Earlier;
}

/// Velocity Verlet, symplectic and of second order: x′ = x + v·dt + ½·a·dt² and v′ = v + ½·(a + a′)·dt. Each step's a′
/// is the next one's a.
///
/// If a′ depends on the velocity, it is evaluated with the prediction v + a·dt. With v alone, damping would be only
/// first order.
pub fn velocity_verlet<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, last: &mut History<R>, dt: f64) {
    match last.age {
        Age::Present => std::mem::swap(&mut s.a, &mut last.acceleration),
        _ => system.accelerate(&s.x, &s.v, &mut s.a),
    }
    s.x += &s.v * dt + &s.a * (dt * dt / 2.0);
    let predicted = if system.feels_velocity() {
        s.trial_v.set(&s.v + &s.a * dt);
        &s.trial_v
    } else {
        &s.v
    };
    system.accelerate(&s.x, predicted, &mut last.acceleration);
    s.v += (&s.a + &last.acceleration) * (dt / 2.0);
    last.age = Age::Present;
}

/// The explicit midpoint method (RK2), of second order: the whole step is taken with the rates found half way.
pub fn midpoint<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
    system.accelerate(&s.x, &s.v, &mut s.a);
    s.trial_x.set(&s.x + &s.v * (dt / 2.0));
    s.trial_v.set(&s.v + &s.a * (dt / 2.0));
    system.accelerate(&s.trial_x, &s.trial_v, &mut s.a);
    s.x += &s.trial_v * dt;
    s.v += &s.a * dt;
}

/// The classical Runge-Kutta method (RK4), of fourth order. Each stage evaluates every force at its own trial state,
/// which it reaches from the start with the rates of the stage before.
pub fn rk4<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
    s.trial_v.copy_from(&s.v);
    system.accelerate(&s.x, &s.v, &mut s.a);
    s.change_x.set(&s.v * (dt / 6.0));
    s.change_v.set(&s.a * (dt / 6.0));
    for (reach, weight) in [(dt / 2.0, dt / 3.0), (dt / 2.0, dt / 3.0), (dt, dt / 6.0)] {
        s.trial_x.set(&s.x + &s.trial_v * reach);
        s.trial_v.set(&s.v + &s.a * reach);
        system.accelerate(&s.trial_x, &s.trial_v, &mut s.a);
        s.change_x += &s.trial_v * weight;
        s.change_v += &s.a * weight;
    }
    s.x += &s.change_x;
    s.v += &s.change_v;
}

/// Yoshida's (1990) symplectic method, of fourth order: three leapfrog steps, of which the middle one goes backward in
/// time so that their leading errors cancel. w₁ = 1/(2 − ∛2).
pub fn yoshida4<R: Real>(system: &mut dyn System<R>, s: &mut Phase<R>, dt: f64) {
    const W1: f64 = 1.351_207_191_959_657_8;
    for h in [W1 * dt, (1.0 - 2.0 * W1) * dt, W1 * dt] {
        s.x += &s.v * (h / 2.0);
        mid_kick(system, [&s.x, &s.v], h, &mut s.trial_v, &mut s.a);
        s.v += &s.a * h;
        s.x += &s.v * (h / 2.0);
    }
}

/// The acceleration half way through a kick of length h, by fixed-point iteration on the velocity. Yoshida's errors
/// cancel only if each step is time-reversible, and a kick against drag is not if it uses the velocity from before the
/// kick. Three iterations are enough for fourth order.
pub fn mid_kick<R: Real>(
    system: &mut dyn System<R>,
    [x, v]: [&Vector<R>; 2],
    h: f64,
    trial: &mut Vector<R>,
    a: &mut Vector<R>,
) {
    system.accelerate(x, v, a);
    for _ in 0..if system.feels_velocity() { 3 } else { 0 } {
        trial.set(v + &*a * (h / 2.0));
        system.accelerate(x, trial, a);
    }
}
