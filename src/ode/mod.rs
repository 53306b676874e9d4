//! The integrators. They see only x″ = a(x, v) over whole arrays.

mod adaptive;
mod catalogue;
mod explicit;
mod implicit;
mod integrator;
mod newton;
pub mod stability;
mod stepper;
mod typed;
mod vector;

pub use catalogue::Method;
pub use integrator::{Algorithm, CompiledIntegrator, Integrator};
pub use stepper::Stepper;
pub use typed::Frame;
pub use vector::Vector;

use crate::base::math::{Real, Vec3};

/// The right-hand side of x″ = a(x, v).
pub trait System<R: Real> {
    /// Sets all of `a`, and sizes it to match.
    fn accelerate(&mut self, x: &Vector<R>, v: &Vector<R>, a: &mut Vector<R>);

    /// False only if `a` does not depend on `v`.
    fn feels_velocity(&self) -> bool;

    fn layout(&self) -> Layout;

    /// The mass or the moment of inertia that goes with a moving coordinate.
    fn inertia(&self, coordinate: usize) -> f64;

    /// Gets ready to [`precondition`](Self::precondition) an implicit step of `h` that ends at `x`. Returns how many
    /// times stiffer than inertia the equations are known to be.
    fn prepare(&mut self, _x: &Vector<R>, _h: f64) -> f64 {
        1.0
    }

    /// Turns a residual of that step into a rough correction. By default, that is the one for inertia alone.
    fn precondition(&mut self, _residual: &mut [f64]) {}

    /// Lends the same system in f64.
    fn in_f64(&mut self, borrower: &mut dyn FnMut(&mut dyn System<f64>));
}

/// What a system's coordinates are. In order:
///
/// - every point's x, then every y, then every z;
/// - three for each rotor's turn;
/// - the clock, which is the time since the step began. Its rate is 1, so each stage of any method sees its own time;
/// - tallies, on which nothing depends. A tally's "acceleration" is a power, so its "velocity" after a step is an
///   energy, integrated by the same method as the motion and to the same order.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub points: usize,
    pub rotors: usize,
}

impl Layout {
    /// How many coordinates the points and rotors have, which is also the place of the clock.
    #[inline]
    pub fn moving(self) -> usize {
        3 * (self.points + self.rotors)
    }

    #[inline]
    pub fn tallies(self) -> usize {
        self.moving() + 1
    }
}

/// What a step is asked for.
#[derive(Clone, Copy)]
pub struct Request {
    /// When it begins.
    pub time: f64,
    pub dt: f64,
    /// For an adaptive method's error, and an implicit one's equations.
    pub tolerance: f64,
    /// The most force evaluations to spend on solving those.
    pub patience: u64,
}

/// An implicit method's equations could not be solved.
#[derive(Clone, Copy, Debug)]
pub struct Unsolved;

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
    /// The velocity and the acceleration of each stage, for a method that keeps them all.
    stages: [[Vector<R>; 2]; 7],
    wide: Wide,
}

/// Room for the implicit and the typed methods. They take a step in f64 whatever it is then stored in, since the
/// differences of forces that Newton's method takes would be mostly rounding in f32.
#[derive(Default)]
struct Wide {
    x: Vector<f64>,
    v: Vector<f64>,
    newton: newton::Newton,
    sheet: typed::Sheet,
}

/// What a method keeps from one step for the next.
#[derive(Clone, Default)]
pub struct History<R: Real> {
    /// The last acceleration that it evaluated.
    acceleration: Vector<R>,
    age: Age,
    /// The values that a typed method asks for with `previous`, and the step that it took.
    kept: Vec<f64>,
    dt: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    #[default]
    Empty,
    /// It was right at an earlier instant.
    Earlier,
    /// It belongs to the present state.
    Present,
}

/// What is remembered of one point.
#[derive(Clone, Copy)]
pub struct Row<R>([R; 3], Age);

impl<R: Real> History<R> {
    pub fn forget(&mut self) {
        self.kept.clear();
        self.age = Age::Empty;
    }

    pub fn row(&self, layout: Layout, point: usize) -> Row<R> {
        let read = |axis: usize| self.acceleration.get(axis * layout.points + point).copied().unwrap_or_default();
        Row([read(0), read(1), read(2)], self.age)
    }

    /// Makes way for another point, in a system of `length` coordinates. A typed method starts afresh, as after an impact.
    pub fn set_row(&mut self, layout: Layout, length: usize, point: usize, Row(acceleration, age): Row<R>) {
        self.kept.clear();
        self.age = if self.age == Age::Empty { age } else { self.age.min(age) };
        if age != Age::Empty {
            self.acceleration.resize(length);
            (0..3).for_each(|axis| self.acceleration[axis * layout.points + point] = acceleration[axis]);
        }
    }

    /// The remembered rate of each tally.
    pub fn tallies(&mut self, layout: Layout) -> &mut [R] {
        self.acceleration.get_mut(layout.tallies()..).unwrap_or_default()
    }

    /// Notes that something other than the integrator, such as an impact, changed the state. Under gravity alone
    /// the acceleration is the same wherever that has put a point.
    pub fn outdate(&mut self, falls_freely: bool) {
        self.kept.clear();
        if self.age == Age::Present && !falls_freely {
            self.age = Age::Earlier;
        }
    }

    /// Carries all that is remembered of a rotor into other coordinates.
    pub fn carry(&mut self, layout: Layout, rotor: usize, carry: impl Fn(Vec3) -> Vec3) {
        let (row, rows) = (layout.points + rotor, layout.points + layout.rotors + 1);
        if let Some(turn @ &mut [x, y, z]) = self.acceleration.get_mut(3 * row..3 * row + 3) {
            turn.copy_from_slice(&carry(Vec3::new(x, y, z).cast()).cast().to_array());
        }
        for vector in self.kept.chunks_exact_mut(3 * rows) {
            let places = [row, rows + row, 2 * rows + row];
            [vector[places[0]], vector[places[1]], vector[places[2]]] =
                carry(places.map(|place| vector[place]).into()).to_array();
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.acceleration.copy_from(&other.acceleration);
        self.kept.clone_from(&other.kept);
        (self.age, self.dt) = (other.age, other.dt);
    }
}
