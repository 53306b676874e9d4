//! Finds the velocity u at the end of an implicit step, which makes this residual zero:
//!
//! ```text
//! r(u) = v + h·a(x + h·u, u) − u
//! ```
//!
//! Newton's method solves J·d = r for a correction d, where J = −∂r/∂u. No matrix is formed: the linear solver asks only
//! for products J·p, and each is a finite difference of r, at the cost of one force evaluation. So it serves any force.
//! Its directions come from the system's own rough solution, which only sets how many it needs.
//!
//! Products of vectors are weighted by inertia. Where the forces have a potential, J is then symmetric and r points
//! down an energy whose minimum is the solution. Going only downhill finds the nearest, even when springs buckle on the
//! way. Whole corrections would get there sooner, but can leap to another minimum in which a net is tangled.

use super::{System, Unsolved, Vector};

/// How many earlier directions a new one is made conjugate to. One is enough for a symmetric J, and more cost little
/// beside the forces when the system is small.
const WINDOWS: std::ops::RangeInclusive<usize> = 1..=12;

/// A search is given up after this many corrections in a row have not bettered its least residual.
const IDLE_CORRECTIONS: u32 = 200;

#[derive(Clone, Copy)]
pub struct Equation {
    pub h: f64,
    /// The residual that is allowed, as a fraction of the change of velocity.
    pub tolerance: f64,
    /// The most force evaluations to spend.
    pub patience: u64,
}

#[derive(Default)]
pub struct Newton {
    /// Where the search starts, and then its best u so far.
    pub guess: Vector<f64>,
    pub a: Vector<f64>,
    inertia: Vector<f64>,
    residual: Vector<f64>,
    correction: Vector<f64>,
    /// What the correction leaves of the residual, were r linear.
    remainder: Vector<f64>,
    /// Recent directions p, each with J·p and the curvature p·J·p.
    directions: Vec<(Vector<f64>, Vector<f64>, f64)>,
    /// A velocity that is being tried, with the position and the residual that go with it.
    trial: [Vector<f64>; 3],
    /// The most that J stretched a direction in the last correction, which is also how much it magnifies rounding.
    stiffness: f64,
    evaluations: u64,
}

struct Problem<'a> {
    system: &'a mut dyn System<f64>,
    x: &'a Vector<f64>,
    v: &'a Vector<f64>,
    equation: Equation,
}

impl Newton {
    pub fn solve(
        &mut self,
        system: &mut dyn System<f64>,
        [x, v]: [&Vector<f64>; 2],
        equation: Equation,
    ) -> Result<&Vector<f64>, Unsolved> {
        let moving = system.layout().moving();
        self.inertia.resize(x.len());
        for (coordinate, inertia) in self.inertia.iter_mut().enumerate() {
            *inertia = if coordinate < moving { system.inertia(coordinate) } else { 0.0 };
        }
        self.guess[moving..].copy_from_slice(&v[moving..]);
        (self.stiffness, self.evaluations) = (1.0, 0);
        let problem = &mut Problem { system, x, v, equation };
        self.trial[0].copy_from(&self.guess);
        self.evaluate(problem);
        let first = self.norm(&self.trial[2]);
        let (mut least, mut idle) = (f64::INFINITY, 0);
        loop {
            self.guess.copy_from(&self.trial[0]);
            self.residual.copy_from(&self.trial[2]);
            self.trial[0].set(v + &self.guess * -1.0);
            let rounding = self.norm(v)
                + self.norm(&self.guess) * self.stiffness
                + self.norm(x) / equation.h.abs() * (self.stiffness - 1.0);
            // Beside a singularity J has no bound, and rounding could excuse any residual at all.
            let excused = (f64::EPSILON * rounding).min(100.0 * first + 1e-6 * self.norm(v));
            let allowed = equation.tolerance * self.norm(&self.trial[0]) + excused;
            let size = self.norm(&self.residual);
            if size <= allowed {
                // The tallies take the powers of the solution.
                (moving..x.len()).for_each(|tally| self.guess[tally] += equation.h * self.a[tally]);
                return Ok(&self.guess);
            }
            (least, idle) = if size < 0.99 * least { (size, 0) } else { (least, idle + 1) };
            if !size.is_finite() || idle > IDLE_CORRECTIONS || self.evaluations > equation.patience {
                return Err(Unsolved);
            }
            // Far from the solution r is far from linear, and an exact correction would be wasted.
            self.find_correction(problem, (size * (size / first).sqrt().clamp(1e-4, 0.03)).max(allowed / 2.0));
            self.go_downhill(problem);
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
        let ([u, position, residual], h) = (&mut self.trial, problem.equation.h);
        position.set(problem.x + &*u * h);
        problem.system.accelerate(position, u, &mut self.a);
        residual.set(problem.v + &*u * -1.0 + &self.a * h);
        residual[problem.system.layout().moving()..].fill(0.0);
        self.evaluations += 1;
    }

    /// The left conjugate direction method (Yuan, Golub, Plemmons and Cecílio, 2004). It is conjugate gradients where J
    /// is symmetric, and also copes with forces that turn a velocity.
    fn find_correction(&mut self, problem: &mut Problem, allowed: f64) {
        let Equation { h, patience, .. } = problem.equation;
        let window = (2048 / problem.x.len()).clamp(*WINDOWS.start(), *WINDOWS.end()) + 1;
        self.directions.resize_with(self.directions.len().max(window), Default::default);
        // A finite difference is at its best when it changes half of the digits.
        let moving = problem.system.layout().moving();
        let largest = |vector: &Vector<f64>| vector[..moving].iter().fold(0.0, |most, number| number.abs().max(most));
        let nudge = f64::EPSILON.sqrt()
            * (largest(problem.x) / h.abs() + largest(&self.guess) + largest(&self.residual) / self.stiffness);
        self.stiffness = problem.system.prepare(&self.trial[1], h);
        let mass = self.inertia.iter().sum::<f64>();
        self.remainder.copy_from(&self.residual);
        self.correction.set(&self.residual * 0.0);
        for count in 0..2 * problem.x.len() + 8 {
            if self.norm(&self.remainder) <= allowed || self.evaluations > patience {
                return;
            }
            let (mut p, mut product, _) = std::mem::take(&mut self.directions[count % window]);
            p.copy_from(&self.remainder);
            problem.system.precondition(&mut p);
            let size = self.norm(&p);
            let by = nudge * mass.sqrt() / size;
            self.trial[0].set(&self.guess + &p * by);
            self.evaluate(problem);
            product.set((&self.residual + &self.trial[2] * -1.0) * (1.0 / by));
            self.stiffness = self.stiffness.max(self.norm(&product) / size);
            for earlier in count.saturating_sub(window - 1)..count {
                let (earlier_p, earlier_product, curvature) = &self.directions[earlier % window];
                let share = self.dot(earlier_p, &product) / curvature;
                p += earlier_p * -share;
                product += earlier_product * -share;
            }
            let (curvature, slope) = (self.dot(&p, &product), self.dot(&p, &self.remainder));
            // Where the energy curves down, the minimum is not ahead but somewhere beyond. Inertia alone sets how far to go.
            let stride = slope / if curvature > 0.0 { curvature } else { self.dot(&p, &p) - curvature };
            self.correction += &p * stride;
            self.remainder += &product * -stride;
            self.directions[count % window] = (p, product, curvature);
            if curvature <= 0.0 || curvature.is_nan() {
                return;
            }
        }
    }

    /// Tries the correction, and shortens it while it ends on a slope that is steeper uphill than the start was downhill.
    fn go_downhill(&mut self, problem: &mut Problem) {
        let (downhill, mut fraction) = (self.dot(&self.residual, &self.correction).abs(), 1.0);
        for _ in 0..20 {
            self.trial[0].set(&self.guess + &self.correction * fraction);
            self.evaluate(problem);
            let uphill = -self.dot(&self.trial[2], &self.correction);
            if uphill <= downhill {
                return;
            }
            fraction *= 0.5;
        }
    }
}
