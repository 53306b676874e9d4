//! The implicit methods, which take the forces from where a step ends. That is not known beforehand, so
//! [`Newton`](super::newton::Newton) searches for it.

use super::newton::Equation;
use super::{System, Unsolved, Wide};

/// First order: v′ = v + a(x′, v′)·dt and x′ = x + v′·dt. It is stable at any step, and loses energy at any step.
pub fn implicit_euler(system: &mut dyn System<f64>, s: &mut Wide, equation: Equation) -> Result<(), Unsolved> {
    s.newton.guess.copy_from(&s.v);
    s.v.copy_from(s.newton.solve(system, [&s.x, &s.v], equation)?);
    s.x += &s.v * equation.h;
    Ok(())
}

/// Second order: the trapezoidal rule, which is half a step of Euler's method and then half a step of its implicit twin.
pub fn crank_nicolson(system: &mut dyn System<f64>, s: &mut Wide, equation: Equation) -> Result<(), Unsolved> {
    let h = equation.h / 2.0;
    // The explicit half may fling a stiff spring far out, so the search starts from the velocity before it.
    s.newton.guess.copy_from(&s.v);
    system.accelerate(&s.x, &s.v, &mut s.newton.a);
    s.x += &s.v * h;
    s.v += &s.newton.a * h;
    s.v.copy_from(s.newton.solve(system, [&s.x, &s.v], Equation { h, ..equation })?);
    s.x += &s.v * h;
    Ok(())
}
