//! The integrators. They see only x″ = a(x, v) over whole arrays, and know nothing of what the coordinates stand for.

mod explicit;
mod vector;

pub use vector::Vector;

use crate::math::Real;
use crate::param::choice;

choice! {
    pub enum Method {
        Euler = "euler",
        EulerCromer = "euler-cromer",
        PositionVerlet = "position-verlet",
        VelocityVerlet = "velocity-verlet",
        Midpoint = "midpoint",
        Rk4 = "rk4",
    }
}

/// The right-hand side of x″ = a(x, v).
pub trait System<R: Real> {
    /// Sets all of `a`, and sizes it to match.
    fn accelerate(&mut self, x: &Vector<R>, v: &Vector<R>, a: &mut Vector<R>);

    /// False only if `a` does not depend on `v`.
    fn feels_velocity(&self) -> bool;
}

/// The coordinates and their rates, which a step advances in place, with the room that it needs.
#[derive(Default)]
pub struct Phase<R: Real> {
    pub x: Vector<R>,
    pub v: Vector<R>,
    a: Vector<R>,
    /// A trial state within the step.
    trial_x: Vector<R>,
    trial_v: Vector<R>,
    /// Weighted sums over the stages of a step.
    change_x: Vector<R>,
    change_v: Vector<R>,
}

/// The last acceleration that a Verlet method evaluated, which it uses again in its next step.
#[derive(Clone, Default)]
pub struct History<R: Real> {
    pub acceleration: Vector<R>,
    age: Age,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Age {
    #[default]
    Empty,
    /// It was right at an earlier instant.
    Earlier,
    /// It is the acceleration of the present state.
    Present,
}

impl<R: Real> History<R> {
    /// Notes that something other than the integrator, such as an impact, changed the state.
    pub fn outdate(&mut self) {
        if self.age == Age::Present {
            self.age = Age::Earlier;
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.acceleration.copy_from(&other.acceleration);
        self.age = other.age;
    }
}

impl Method {
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Euler => "Euler",
            Self::EulerCromer => "Euler-Cromer",
            Self::PositionVerlet => "Position Verlet",
            Self::VelocityVerlet => "Velocity Verlet",
            Self::Midpoint => "Midpoint",
            Self::Rk4 => "RK4",
        }
    }

    pub fn step<R: Real>(self, system: &mut dyn System<R>, phase: &mut Phase<R>, history: &mut History<R>, dt: f64) {
        match self {
            Self::Euler => explicit::euler(system, phase, dt),
            Self::EulerCromer => explicit::euler_cromer(system, phase, dt),
            Self::PositionVerlet => explicit::position_verlet(system, phase, history, dt),
            Self::VelocityVerlet => explicit::velocity_verlet(system, phase, history, dt),
            Self::Midpoint => explicit::midpoint(system, phase, dt),
            Self::Rk4 => explicit::rk4(system, phase, dt),
        }
    }
}
