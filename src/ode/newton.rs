//! Newton's method for an implicit step. It finds the velocity u at the end of the step, which makes this residual
//! zero:
//!
//! ```text
//! r(u) = v + h·a(x + h·u, u) − u
//! ```
//!
//! Each iteration solves J·d = r for a correction d, where J = −∂r/∂u is the Jacobian. The method is Jacobian-free
//! Newton-Krylov: the linear solver asks only for products J·p, and each is a finite difference of r that costs one
//! force
//! evaluation. So it serves any force. The system's preconditioner affects only how many products are needed.
//!
//! Inner products are weighted by inertia. When the forces have a potential, J is then symmetric, and r is the negative
//! gradient of an energy whose minimum is the solution. A line search keeps the iteration going downhill, so it finds
//! the
//! nearest minimum even when springs buckle on the way. Full corrections would converge sooner, but can jump to another
//! minimum in which a net is tangled.

use super::{NotConverged, System, Vector};

/// The tuning of Newton's method and its linear solver. Every number is dimensionless.
struct NewtonSettings {
    /// An iteration makes progress if its residual is under this fraction of the least residual so far.
    progress_ratio: f64,
    /// The solve fails after this many iterations in a row without progress.
    max_stalled_iterations: u32,
    /// The residual allowed for rounding is at most this multiple of the first residual, plus `rounding_cap_velocity`.
    /// Near a singularity J is unbounded, so without a cap the allowance would accept any residual.
    rounding_cap_residual: f64,
    /// The part of the cap on the rounding allowance that is a fraction of the initial velocity |v|.
    rounding_cap_velocity: f64,
    /// The least forcing term η of inexact Newton. The linear solver stops once it has reduced the residual by the
    /// factor
    /// η = √(|r|/|r₀|), which tightens as Newton's method converges.
    min_forcing_term: f64,
    /// The greatest forcing term η. Far from the solution r is far from linear, and an exact correction would be
    /// wasted.
    max_forcing_term: f64,
    /// The most earlier directions that a new one is made conjugate to. One is enough for a symmetric J.
    max_directions: usize,
    /// The limit on earlier directions times coordinates. Extra directions cost little beside the forces only when the
    /// system is small.
    direction_budget: usize,
    /// The linear solver's limit on iterations, for each coordinate. One would be enough in exact arithmetic.
    linear_iterations_per_coordinate: usize,
    /// The linear solver's further iterations, which give the smallest systems some margin.
    extra_linear_iterations: usize,
    /// The most trials in a backtracking line search. Each halves the correction, so the last is about 10⁻⁶ of it.
    line_search_trials: usize,
}

const SETTINGS: NewtonSettings = NewtonSettings {
    progress_ratio: 0.99,
    max_stalled_iterations: 200,
    rounding_cap_residual: 100.0,
    rounding_cap_velocity: 1e-6,
    min_forcing_term: 1e-4,
    max_forcing_term: 0.03,
    max_directions: 12,
    direction_budget: 2048,
    linear_iterations_per_coordinate: 2,
    extra_linear_iterations: 8,
    line_search_trials: 20,
};

/// The step length of an implicit equation, and how well to solve it.
#[derive(Clone, Copy)]
pub struct Equation {
    /// The step h in the residual, in s.
    pub h: f64,
    /// The residual that is allowed, as a fraction of the change of velocity.
    pub tolerance: f64,
    /// The most force evaluations to spend.
    pub max_evaluations: u64,
}

/// The scratch of Newton's method, kept between steps so that a step allocates nothing.
#[derive(Default)]
pub struct Newton {
    /// The velocity u: the caller's initial guess, and then the current iterate.
    pub guess: Vector<f64>,
    /// The acceleration from the latest force evaluation.
    pub a: Vector<f64>,
    /// The weight of each coordinate in inner products: its inertia, or 0 for the clock and the tallies.
    inertia: Vector<f64>,
    residual: Vector<f64>,
    correction: Vector<f64>,
    /// The linear solver's residual, r − J·d.
    linear_residual: Vector<f64>,
    /// The linear solver's recent search directions, as a ring buffer.
    directions: Vec<Direction>,
    trial: Trial,
    /// An estimate of the norm of J from the last linear solve, which is also the factor by which J magnifies rounding.
    jacobian_norm: f64,
    evaluations: u64,
}

/// A search direction of the linear solver.
#[derive(Default)]
struct Direction {
    p: Vector<f64>,
    /// The product J·p.
    product: Vector<f64>,
    /// The curvature p·J·p.
    curvature: f64,
}

/// A velocity u that is being tried, with the position x + h·u and the residual r(u) that go with it.
#[derive(Default)]
struct Trial {
    velocity: Vector<f64>,
    position: Vector<f64>,
    residual: Vector<f64>,
}

/// The given quantities of r(u).
struct Problem<'a> {
    system: &'a mut dyn System<f64>,
    x: &'a Vector<f64>,
    v: &'a Vector<f64>,
    equation: Equation,
}

impl Newton {
    /// Solves r(u) = 0, starting from `self.guess`, and returns u.
    pub fn solve(
        &mut self,
        system: &mut dyn System<f64>,
        [x, v]: [&Vector<f64>; 2],
        equation: Equation,
    ) -> Result<&Vector<f64>, NotConverged> {
        let moving = system.layout().degrees_of_freedom();
        self.inertia.resize(x.len());
        for (coordinate, inertia) in self.inertia.iter_mut().enumerate() {
            *inertia = if coordinate < moving { system.inertia(coordinate) } else { 0.0 };
        }
        self.guess[moving..].copy_from_slice(&v[moving..]);
        self.jacobian_norm = 1.0;
        self.evaluations = 0;
        let problem = &mut Problem { system, x, v, equation };
        self.trial.velocity.copy_from(&self.guess);
        self.evaluate(problem);
        let first_norm = self.norm(&self.trial.residual);
        let mut least_norm = f64::INFINITY;
        let mut stalled_iterations = 0;
        loop {
            self.guess.copy_from(&self.trial.velocity);
            self.residual.copy_from(&self.trial.residual);
            self.trial.velocity.set(v + &self.guess * -1.0);
            let rounding = self.norm(v)
                + self.norm(&self.guess) * self.jacobian_norm
                + self.norm(x) / equation.h.abs() * (self.jacobian_norm - 1.0);
            let rounding_cap =
                SETTINGS.rounding_cap_residual * first_norm + SETTINGS.rounding_cap_velocity * self.norm(v);
            let rounding_allowance = (f64::EPSILON * rounding).min(rounding_cap);
            let allowed = equation.tolerance * self.norm(&self.trial.velocity) + rounding_allowance;
            let norm = self.norm(&self.residual);
            if norm <= allowed {
                // The tallies integrate the powers at the solution.
                (moving..x.len()).for_each(|tally| self.guess[tally] += equation.h * self.a[tally]);
                return Ok(&self.guess);
            }
            if norm < SETTINGS.progress_ratio * least_norm {
                least_norm = norm;
                stalled_iterations = 0;
            } else {
                stalled_iterations += 1;
            }
            let has_stalled = stalled_iterations > SETTINGS.max_stalled_iterations;
            if !norm.is_finite() || has_stalled || self.evaluations > equation.max_evaluations {
                return Err(NotConverged);
            }
            let forcing_term = (norm / first_norm).sqrt().clamp(SETTINGS.min_forcing_term, SETTINGS.max_forcing_term);
            self.solve_linear(problem, (norm * forcing_term).max(allowed / 2.0));
            self.line_search(problem);
        }
    }

    fn dot(&self, a: &Vector<f64>, b: &Vector<f64>) -> f64 {
        a.weighted_dot(b, &self.inertia)
    }

    fn norm(&self, vector: &Vector<f64>) -> f64 {
        self.dot(vector, vector).sqrt()
    }

    /// Finds the residual of the trial velocity.
    fn evaluate(&mut self, problem: &mut Problem) {
        let Trial { velocity: u, position, residual } = &mut self.trial;
        let h = problem.equation.h;
        position.set(problem.x + &*u * h);
        problem.system.accelerate(position, u, &mut self.a);
        residual.set(problem.v + &*u * -1.0 + &self.a * h);
        residual[problem.system.layout().degrees_of_freedom()..].fill(0.0);
        self.evaluations += 1;
    }

    /// Solves J·d = r for the correction d, until the linear residual is at most `allowed`, by the left conjugate
    /// direction method (Yuan, Golub, Plemmons and Cecílio, 2004). That is conjugate gradients when J is symmetric, and
    /// it also handles forces that rotate a velocity, such as a magnetic field's.
    fn solve_linear(&mut self, problem: &mut Problem, allowed: f64) {
        let h = problem.equation.h;
        let window = (SETTINGS.direction_budget / problem.x.len()).clamp(1, SETTINGS.max_directions) + 1;
        self.directions.resize_with(self.directions.len().max(window), Default::default);
        // A forward difference is most accurate with a relative perturbation of √ε.
        let moving = problem.system.layout().degrees_of_freedom();
        let largest = |vector: &Vector<f64>| vector[..moving].iter().fold(0.0, |max, number| number.abs().max(max));
        let perturbation = f64::EPSILON.sqrt()
            * (largest(problem.x) / h.abs() + largest(&self.guess) + largest(&self.residual) / self.jacobian_norm);
        self.jacobian_norm = problem.system.prepare(&self.trial.position, h);
        let mass = self.inertia.iter().sum::<f64>();
        self.linear_residual.copy_from(&self.residual);
        self.correction.set(&self.residual * 0.0);
        for count in 0..SETTINGS.linear_iterations_per_coordinate * problem.x.len() + SETTINGS.extra_linear_iterations {
            if self.norm(&self.linear_residual) <= allowed || self.evaluations > problem.equation.max_evaluations {
                return;
            }
            let Direction { mut p, mut product, .. } = std::mem::take(&mut self.directions[count % window]);
            p.copy_from(&self.linear_residual);
            problem.system.precondition(&mut p);
            let size = self.norm(&p);
            let scale = perturbation * mass.sqrt() / size;
            self.trial.velocity.set(&self.guess + &p * scale);
            self.evaluate(problem);
            product.set((&self.residual + &self.trial.residual * -1.0) * (1.0 / scale));
            self.jacobian_norm = self.jacobian_norm.max(self.norm(&product) / size);
            for earlier in count.saturating_sub(window - 1)..count {
                let earlier = &self.directions[earlier % window];
                let projection = self.dot(&earlier.p, &product) / earlier.curvature;
                p += &earlier.p * -projection;
                product += &earlier.product * -projection;
            }
            let curvature = self.dot(&p, &product);
            let slope = self.dot(&p, &self.linear_residual);
            // With negative curvature the quadratic model has no minimum along p. The step is then bounded by inertia.
            let step_length = slope / if curvature > 0.0 { curvature } else { self.dot(&p, &p) - curvature };
            self.correction += &p * step_length;
            self.linear_residual += &product * -step_length;
            self.directions[count % window] = Direction { p, product, curvature };
            if curvature <= 0.0 || curvature.is_nan() {
                return;
            }
        }
    }

    /// Backtracking line search: halves the correction for as long as the energy rises more steeply at its end than it
    /// fell at its start.
    fn line_search(&mut self, problem: &mut Problem) {
        let downhill = self.dot(&self.residual, &self.correction).abs();
        let mut fraction = 1.0;
        for _ in 0..SETTINGS.line_search_trials {
            self.trial.velocity.set(&self.guess + &self.correction * fraction);
            self.evaluate(problem);
            let uphill = -self.dot(&self.trial.residual, &self.correction);
            if uphill <= downhill {
                return;
            }
            fraction *= 0.5;
        }
    }
}
