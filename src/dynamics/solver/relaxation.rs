//! A fresh guess at the modes, for when the active-set method cycles, as it can where friction couples with a mechanism.
//!
//! The bilateral rows are eliminated, which leaves a dense matrix on the bounded ones. Projected Gauss–Seidel on that is slow
//! to converge, but it converges from afar, and a rough solution is enough to tell the modes.

use super::RowSolver;
use crate::base::math::{Number, Vec3};
use crate::dynamics::constraints::rows::{Bound, Constraint, Level, Mode, Rows, Twist};
use crate::dynamics::contact::friction::clamp_to_cone;

/// The tuning of the relaxation.
struct RelaxationSettings {
    /// The most bounded rows, since the matrix is dense.
    max_rows: usize,
    /// The most products with an entry of the matrix, over all the sweeps.
    max_products: usize,
    /// The most sweeps.
    max_sweeps: usize,
    /// The fraction of each correction that is made. A whole one can oscillate where friction lifts or presses its own contact.
    relaxation: f64,
    /// The least inverse effective mass of a row, as a fraction of what it would be without the bilateral rows.
    least_mobility: f64,
    /// The number of products with an entry of the matrix that cost as much as building and solving one row.
    products_per_row: usize,
}

const SETTINGS: RelaxationSettings = RelaxationSettings {
    max_rows: 120,
    max_products: 400_000,
    max_sweeps: 600,
    relaxation: 0.6,
    least_mobility: 1e-6,
    products_per_row: 40,
};

/// The working memory of the relaxation.
#[derive(Default)]
pub struct Relaxation {
    /// The index of each constraint that has unknown multipliers.
    unknowns: Vec<usize>,
    /// For each of those constraints and each of its rows, the change of every residual for a unit multiplier.
    columns: Vec<Vec3>,
    residuals: Vec<Vec3>,
    multipliers: Vec<Vec3>,
    motions: Vec<Twist>,
}

fn has_unknowns(constraint: &Constraint, level: Level) -> bool {
    let is_free_friction = level != Level::Position && !matches!(constraint.mode, Mode::Sliding(_) | Mode::Open);
    !constraint.blocks.is_empty()
        && (constraint.bound == Bound::Unilateral || (constraint.is_friction() && is_free_friction))
}

impl RowSolver {
    /// Replaces the modes with those of a rough solution. Returns false if there are too many rows for that.
    #[cold]
    pub(super) fn guess_modes(&mut self, rows: &mut Rows, level: Level) -> bool {
        let mut work = std::mem::take(&mut self.relaxation);
        work.unknowns.clear();
        work.unknowns
            .extend((0..rows.constraints.len()).filter(|&index| has_unknowns(&rows.constraints[index], level)));
        let size: usize = work.unknowns.iter().map(|&index| rows.constraints[index].size).sum();
        let is_affordable = (1..=SETTINGS.max_rows).contains(&size);
        if is_affordable {
            self.assemble(&mut work, rows, level);
            let products = 3 * size * work.unknowns.len();
            let sweeps = (SETTINGS.max_products / products).min(SETTINGS.max_sweeps);
            (0..sweeps).for_each(|_| work.sweep(rows));
            work.set_modes(rows);
            self.work += sweeps * products / SETTINGS.products_per_row;
        }
        self.relaxation = work;
        is_affordable
    }

    /// Finds the residuals with only the bilateral rows held, and how each unknown multiplier changes them.
    fn assemble(&mut self, work: &mut Relaxation, rows: &mut Rows, level: Level) {
        let Relaxation { unknowns, columns, residuals, multipliers, motions } = work;
        rows.constraints
            .iter_mut()
            .filter(|constraint| constraint.bound == Bound::Unilateral)
            .for_each(|normal| normal.mode = Mode::Open);
        motions.clone_from(&self.unconstrained);
        self.solve(rows, level, motions);
        let rows = &*rows;
        let constraints = || unknowns.iter().map(|&index| &rows.constraints[index]);
        residuals.clear();
        residuals.extend(constraints().map(|constraint| rows.product(constraint, motions) + constraint.bias(level)));
        multipliers.clear();
        multipliers.resize(unknowns.len(), Vec3::ZERO);
        columns.clear();
        for &index in unknowns.iter() {
            let constraint = &rows.constraints[index];
            for axis in Vec3::AXES {
                motions.clone_from(&self.unconstrained);
                let mut push = |constraint: &Constraint, weights: Vec3| {
                    for block in rows.blocks_of(constraint) {
                        motions[block.body.index] +=
                            block.body.inverse_mass.times(rows.combine(constraint, block, weights));
                    }
                };
                // A multiplier of the problem's own size keeps the difference below clear of rounding.
                let size = residuals.iter().map(|residual| residual.l1_norm()).sum::<f64>()
                    / rows.inverse_effective_mass(constraint);
                push(constraint, axis * size);
                for friction in rows.constraints[index + 1..]
                    .iter()
                    .take_while(|next| next.is_friction() && !constraint.is_friction())
                {
                    if let Mode::Sliding(direction) = friction.mode {
                        push(friction, direction * (-friction.coefficient() * axis.x * size));
                    }
                }
                self.solve_again(motions);
                let changed = constraints().map(|other| rows.product(other, motions) + other.bias(level));
                columns.extend(changed.zip(residuals.iter()).map(|(changed, &residual)| (changed - residual) / size));
            }
        }
        self.work += 3 * unknowns.len() * rows.constraints.len() / 2;
    }
}

impl Relaxation {
    /// Updates each multiplier in turn, and projects it onto its bounds.
    fn sweep(&mut self, rows: &Rows) {
        let count = self.unknowns.len();
        let mut normal_force = 0.0;
        for (item, &index) in self.unknowns.iter().enumerate() {
            let constraint = &rows.constraints[index];
            let columns = &self.columns[3 * item * count..][..3 * count];
            let trace = columns[item].x + columns[count + item].y + columns[2 * count + item].z;
            let mobility = trace.abs().larger(SETTINGS.least_mobility * rows.inverse_effective_mass(constraint));
            let wanted = self.multipliers[item] - self.residuals[item] * (SETTINGS.relaxation / mobility);
            let multiplier = if constraint.is_friction() {
                let scale = wanted.length().larger(f64::MIN_POSITIVE);
                clamp_to_cone(wanted / scale, constraint.coefficient() * normal_force / scale).0 * scale
            } else {
                normal_force = wanted.x.larger(0.0);
                Vec3::X * normal_force
            };
            let change = multiplier - std::mem::replace(&mut self.multipliers[item], multiplier);
            for (other, residual) in self.residuals.iter_mut().enumerate() {
                *residual += columns[other] * change.x
                    + columns[count + other] * change.y
                    + columns[2 * count + other] * change.z;
            }
        }
    }

    /// Gives each constraint the mode that its multiplier has.
    fn set_modes(&self, rows: &mut Rows) {
        const ON_CONE: f64 = 1.0 - 1e-9;
        let mut normal_force = 0.0;
        for ((&index, multiplier), residual) in self.unknowns.iter().zip(&self.multipliers).zip(&self.residuals) {
            let constraint = &mut rows.constraints[index];
            if !constraint.is_friction() {
                normal_force = multiplier.x;
                constraint.mode = if normal_force > 0.0 { Mode::Held } else { Mode::Open };
                continue;
            }
            let is_kinetic = matches!(constraint.mode, Mode::Yielding { is_kinetic: true, .. });
            let force = multiplier.length();
            constraint.mode =
                match (-*multiplier).direction().filter(|_| force >= ON_CONE * constraint.coefficient() * normal_force)
                {
                    Some(direction) => Mode::Yielding { direction, is_kinetic, compliance: residual.length() / force },
                    None => Mode::Held,
                };
        }
    }
}
