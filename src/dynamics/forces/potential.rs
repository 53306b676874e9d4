//! A potential U that a scene types. The force is F = −∇U, differentiated exactly, and a potential that changes with
//! time supplies the power ∂U/∂t.

use super::{Flow, Law, Nature, Reach, Response, Stage, Suspicion, typed};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::formula::{Formula, Program};
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Landscape {
    energy: Program,
    /// The derivatives by x, y, z and t.
    slopes: Program,
}

impl Param for Landscape {
    const KIND: Kind = Kind::Formula(typed::of_position);
    fn read(value: &Value) -> Self {
        let Formula { mut graph, root } = read_formula(value, typed::of_position);
        let slopes = [0, 1, 2, typed::TIME].map(|input| graph.derivative(root, input));
        Self { energy: graph.program(&[root]), slopes: graph.program(&slopes) }
    }
}

record! {
    /// The force that goes with a potential energy, given as a [formula](formulas.md#forces).
    pub struct PotentialForce {
        /// The energy of one point, of `x`, `y`, `z`, `r`, its mass `m` and the time `t`.
        energy: Landscape, unit("J"), example(r#""r^2""#);
    }
}

impl<R: Real> Law<R> for PotentialForce {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        for slots in stage.within(reach) {
            typed::run(&self.energy.slopes, slots, stage, &mut |block| {
                let [x, y, z, power] = [0, 1, 2, 3].map(|index| block.result(index));
                for (row, slot) in block.rows.clone().enumerate() {
                    response.push(stage, slot, -Vec3::new(x[row], y[row], z[row]).cast());
                    response.power[Flow::Driving] += power[row];
                }
            });
        }
    }

    fn potential(&self, reach: &Reach, stage: &Stage<R>) -> f64 {
        let mut sum = 0.0;
        for slots in stage.within(reach) {
            typed::run(&self.energy.energy, slots, stage, &mut |block| sum += block.result(0).iter().sum::<f64>());
        }
        sum
    }

    fn nature(&self) -> Nature {
        Nature {
            is_air: false,
            needs_charge: false,
            is_conservative: !self.energy.energy.inputs().any(|input| input == typed::TIME),
            drives: true,
            couples: false,
        }
    }

    fn suspicion(&self, reach: &Reach, points: &Points<R>, time: f64) -> Option<Suspicion> {
        typed::suspicion(&[&self.energy.energy, &self.energy.slopes], reach, points, time)
    }
}
