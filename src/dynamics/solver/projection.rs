//! Removes the drift that a step leaves in the constraints, first from the positions and then from the velocities.
//!
//! Each projection is the least change in the norm of the kinetic energy, so it keeps both momenta. The work that it does
//! belongs to no law of the scene, and shows in the ledger as numerical error.

use super::{NoSolution, RowSolver};
use crate::base::math::Vec3;
use crate::dynamics::constraints::rows::{Bound, Constraint, Level, Mode, Rows, Twist};
use crate::dynamics::points::Point;

/// The rounding error of a row's rate, as a fraction of the terms that it is the sum of.
const RATE_ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A function that replaces a list of rows with those of some bodies, which it is given.
pub type RowBuilder<'a> = dyn FnMut(&[Point], &mut Rows) + 'a;

/// The working memory of projections.
#[derive(Default)]
pub struct Projection {
    /// The rows at the latest positions.
    pub rows: Rows,
    /// The rows at the start of the step, along which RATTLE pulls.
    start_rows: Rows,
    motions: Vec<Twist>,
}

/// Whether a constraint that holds a position is further from it than rounding explains.
fn has_drifted(constraint: &Constraint) -> bool {
    match (constraint.bound, constraint.mode) {
        (Bound::Friction { .. }, _) => false,
        (Bound::Unilateral, Mode::Open) => constraint.error.x < -constraint.rounding,
        _ => !constraint.blocks.is_empty() && constraint.error.l1_norm() > constraint.rounding,
    }
}

impl Projection {
    /// Moves bodies onto their held constraints, and out of any overlap of the open ones, by Newton's method. Returns
    /// whether that converged within `iterations`.
    pub fn fit_positions(
        &mut self,
        solver: &mut RowSolver,
        points: &mut [Point],
        build: &mut RowBuilder,
        iterations: usize,
    ) -> Result<bool, NoSolution> {
        for _ in 0..iterations {
            if self.has_converged(points, build) {
                return Ok(true);
            }
            solver.find_modes(&mut self.rows, Level::Position, &mut self.motions)?;
            self.displace(points, 0.0);
        }
        Ok(self.has_converged(points, build))
    }

    /// Moves bodies onto their held constraints after a step of `dt`, as the first stage of Andersen's RATTLE does.
    ///
    /// The constraints pull along the rows that `build_start` gives for the start of the step, and add the velocity that
    /// the correction took. That keeps a symplectic method symplectic. Without `build_start` they pull along the present
    /// rows, which suits a step that is very short, or in which they have turned far.
    pub fn correct_positions(
        &mut self,
        solver: &mut RowSolver,
        points: &mut [Point],
        build: &mut RowBuilder,
        build_start: Option<&mut RowBuilder>,
        dt: f64,
        iterations: usize,
    ) {
        if self.has_converged(points, build) {
            return;
        }
        let rate = if build_start.is_some() { 1.0 / dt } else { 0.0 };
        let has_start = build_start.map(|build_start| build_start(points, &mut self.start_rows)).is_some();
        for _ in 0..iterations {
            let directions = has_start.then_some(&self.start_rows);
            solver.work += solver.equations.solve(&mut self.rows, directions, Level::Position, &mut self.motions);
            self.displace(points, rate);
            if self.has_converged(points, build) {
                return;
            }
        }
    }

    /// Removes all velocity along the held rows, as they were built for the latest positions.
    pub fn correct_velocities(&mut self, solver: &mut RowSolver, points: &mut [Point]) {
        let Self { rows, motions, .. } = self;
        motions.clear();
        motions.extend(points.iter().map(Twist::of));
        let is_moving = |constraint: &Constraint| {
            constraint.mode == Mode::Held
                && rows.rate(constraint, motions).l1_norm() > RATE_ROUNDING * rows.magnitude(constraint, motions)
        };
        if rows.constraints.iter().any(is_moving) {
            solver.solve(rows, Level::Velocity, motions);
            for (point, motion) in points.iter_mut().zip(motions.iter()) {
                point.velocity = motion.linear;
                point.angular_velocity = motion.angular;
            }
        }
    }

    /// Builds the rows at the present positions, and returns whether they are satisfied.
    fn has_converged(&mut self, points: &[Point], build: &mut RowBuilder) -> bool {
        build(points, &mut self.rows);
        let has_converged = !self.rows.constraints.iter().any(has_drifted);
        if !has_converged {
            self.motions.clear();
            self.motions.resize(points.len(), Twist::ZERO);
        }
        has_converged
    }

    /// Moves the bodies by the solved displacements, and adds `rate` times those to their velocities.
    fn displace(&self, points: &mut [Point], rate: f64) {
        for (point, motion) in points.iter_mut().zip(&self.motions) {
            point.position += motion.linear;
            point.velocity += motion.linear * rate;
            if motion.angular != Vec3::ZERO {
                point.orientation = point.orientation.rotated_by(motion.angular);
                point.angular_velocity += motion.angular * rate;
            }
        }
    }
}
