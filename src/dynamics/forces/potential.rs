//! A force from a potential energy U that a scene gives as a formula. The force is F = −∇U, by symbolic
//! differentiation,
//! and a potential that changes with time supplies the power ∂U/∂t.

use super::{Flow, Law, Nature, Reach, Response, Stage, Suspicion, typed};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::formula::{Formula, Program};
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;

/// A potential energy U(x, y, z, t), compiled together with its derivatives.
#[derive(Clone, Debug)]
pub struct PotentialFormula {
    /// The program that computes U, in J.
    value: Program,
    /// The program that computes ∂U/∂x, ∂U/∂y, ∂U/∂z and ∂U/∂t.
    derivatives: Program,
}

impl Param for PotentialFormula {
    const KIND: Kind = Kind::Formula(typed::of_position);
    fn read(value: &Value) -> Self {
        let Formula { mut graph, root } = read_formula(value, typed::of_position);
        let derivatives = [0, 1, 2, typed::TIME].map(|input| graph.derivative(root, input));
        Self { value: graph.program(&[root]), derivatives: graph.program(&derivatives) }
    }
}

record! {
    /// The force that goes with a potential energy, given as a [formula](formulas.md#forces).
    pub struct PotentialForce {
        /// The potential energy of one point, as a formula of `x`, `y`, `z`, `r`, its mass `m` and the time `t`.
        energy: PotentialFormula, unit("J"), example(r#""r^2""#);
    }
}

impl<R: Real> Law<R> for PotentialForce {
    fn apply(&self, targets: &Reach, stage: &Stage<R>, accumulator: &mut Response<R>) {
        for slots in stage.within(targets) {
            typed::run(&self.energy.derivatives, slots, stage, &mut |block| {
                let [x, y, z, power] = [0, 1, 2, 3].map(|index| block.result(index));
                for (row, slot) in block.rows.clone().enumerate() {
                    accumulator.push(stage, slot, -Vec3::new(x[row], y[row], z[row]).cast());
                    accumulator.power[Flow::Driving] += power[row];
                }
            });
        }
    }

    fn potential(&self, targets: &Reach, stage: &Stage<R>) -> f64 {
        let mut sum = 0.0;
        for slots in stage.within(targets) {
            typed::run(&self.energy.value, slots, stage, &mut |block| sum += block.result(0).iter().sum::<f64>());
        }
        sum
    }

    fn nature(&self) -> Nature {
        Nature {
            is_air: false,
            needs_charge: false,
            is_conservative: !self.energy.value.inputs().any(|input| input == typed::TIME),
            drives: true,
            couples: false,
        }
    }

    fn suspicion(&self, targets: &Reach, points: &Points<R>, time: f64) -> Option<Suspicion> {
        typed::suspicion(&[&self.energy.value, &self.energy.derivatives], targets, points, time)
    }
}
