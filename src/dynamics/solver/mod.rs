//! The direct solver of [constraint rows](super::constraints::rows). One matrix, J·M⁻¹·Jᵀ, serves all three levels.
//!
//! | Module | Job |
//! |---|---|
//! | [`dense`], [`sparse`] | factor the matrix of a few rows, and of many |
//! | [`equations`] | solves for the multipliers when every constraint's mode is given, with least norm if rows are redundant |
//! | [`complementarity`] | finds the modes: which contacts push, and which of them stick |
//! | [`relaxation`] | makes a fresh guess at the modes, where that search cycles |
//! | [`projection`] | removes the drift that a step leaves in the positions and the velocities |

mod complementarity;
mod dense;
mod equations;
mod projection;
mod relaxation;
mod sparse;
#[cfg(test)]
mod tests;

pub use complementarity::{NoSolution, Tolerance, friction_margin};
pub use projection::{Projection, RowBuilder};

use super::constraints::rows::{Level, Rows, Twist};
use equations::Equations;

/// The working memory of the direct solver. Nothing that it keeps from one solve to the next changes a result.
#[derive(Default)]
pub struct RowSolver {
    equations: Equations,
    relaxation: relaxation::Relaxation,
    /// The bodies' motion without the constraints, from which each trial of modes starts again.
    unconstrained: Vec<Twist>,
    is_redundant: bool,
    /// The cost of all the solves so far, in units of one row solved once.
    pub work: usize,
    /// The value of `work` beyond which [`Self::find_modes`] gives up, if there is one.
    pub max_work: Option<usize>,
}

impl RowSolver {
    /// Finds the multipliers with every constraint in its given mode, and adds their effect M⁻¹·Jᵀ·λ to `motions`.
    /// Those are the bodies' displacements, velocities or accelerations, as the level says.
    #[inline]
    pub fn solve(&mut self, rows: &mut Rows, level: Level, motions: &mut [Twist]) {
        self.work += self.equations.solve(rows, None, level, motions);
        self.is_redundant = self.equations.is_redundant;
    }

    /// Does as the last [`Self::solve`] did, to other motions. It reuses that solve's factors, and stores no multipliers.
    #[inline]
    pub fn solve_again(&mut self, motions: &mut [Twist]) {
        self.equations.solve_again(motions);
    }

    /// Whether the rows of the last solve were redundant, so that other multipliers would give the same motion.
    pub fn was_redundant(&self) -> bool {
        self.is_redundant
    }

    /// The number of multiplications that factoring the matrix of some rows takes, or `None` if there are too many.
    pub fn factoring_cost(&mut self, rows: &Rows) -> Option<usize> {
        self.equations.factoring_cost(rows)
    }
}
