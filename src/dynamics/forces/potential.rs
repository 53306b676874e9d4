//! A force from a potential energy U that a scene gives as a formula. The force is F = −∇U, by symbolic
//! differentiation,
//! and a potential that changes with time supplies the power ∂U/∂t.

use super::piecewise::{Piecewise, SwitchedForce};
use super::{EnergyFlow, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, Singularity, Stage, typed};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::formula::{Formula, Program};
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;
use std::sync::Arc;

/// A potential energy U(x, y, z, t), compiled together with its derivatives.
#[derive(Clone, Debug)]
pub struct PotentialFormula {
    /// The program that computes U, in J.
    value: Program,
    /// The program that computes ∂U/∂x, ∂U/∂y, ∂U/∂z and ∂U/∂t.
    derivatives: Program,
    /// The potential in pieces, if it has jumps or kinks.
    piecewise: Option<Arc<Piecewise>>,
}

impl Param for PotentialFormula {
    const KIND: Kind = Kind::Formula(typed::of_position);
    fn read(value: &Value) -> Self {
        let Formula { mut graph, root } = read_formula(value, typed::of_position);
        let derivatives = [0, 1, 2, typed::TIME].map(|input| graph.derivative(root, input));
        let value = graph.program(&[root]);
        Self { piecewise: Piecewise::new(&value).map(Arc::new), value, derivatives: graph.program(&derivatives) }
    }
}

record! {
    /// The force that goes with a potential energy, given as a [formula](formulas.md#forces).
    pub struct PotentialForce {
        /// The potential energy of one point, as a formula of `x`, `y`, `z`, `r`, its mass `m` and the time `t`.
        energy: PotentialFormula, unit("J"), example(r#""r^2""#);
    }
}

impl<R: Real> ForceLaw<R> for PotentialForce {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        if let Some(force) = ForceLaw::<R>::switched(self).filter(|force| force.formula.has_branches(stage)) {
            return force.apply(targets, stage, accumulator);
        }
        for slots in stage.within(targets) {
            typed::run(&self.energy.derivatives, slots, stage, &mut |block| {
                let [x, y, z, power] = [0, 1, 2, 3].map(|index| block.result(index));
                for (row, slot) in block.rows.clone().enumerate() {
                    accumulator.add_force(stage, slot, -Vec3::new(x[row], y[row], z[row]).cast());
                    accumulator.power[EnergyFlow::Driving] += power[row];
                }
            });
        }
    }

    fn potential(&self, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        if let Some(piecewise) = self.energy.piecewise.as_ref().filter(|piecewise| piecewise.has_branches(stage)) {
            return piecewise.potential(targets, stage);
        }
        let mut sum = 0.0;
        for slots in stage.within(targets) {
            typed::run(&self.energy.value, slots, stage, &mut |block| sum += block.result(0).iter().sum::<f64>());
        }
        sum
    }

    fn switched(&self) -> Option<SwitchedForce<'_>> {
        Some(SwitchedForce { formula: self.energy.piecewise.as_ref()?, flow: None })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties {
            is_air: false,
            needs_charge: false,
            is_conservative: !self.energy.value.inputs().any(|input| input == typed::TIME),
            supplies_energy: true,
            couples_points: false,
        }
    }

    fn find_singularity(&self, targets: &ForceTargets, points: &Points<R>, time: f64) -> Option<Singularity> {
        typed::find_singularity(&[&self.energy.value, &self.energy.derivatives], targets, points, time)
    }
}
