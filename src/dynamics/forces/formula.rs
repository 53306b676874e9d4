//! A force whose three components a scene gives as formulas.

use super::{EnergyFlow, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, Singularity, Stage, typed};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::formula::Program;
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;

/// One component of a force, as a compiled formula of a point's motion.
#[derive(Clone, Debug)]
pub struct Component(Program);

impl Param for Component {
    const KIND: Kind = Kind::Formula(typed::of_motion);
    fn read(value: &Value) -> Self {
        Self(read_formula(value, typed::of_motion).program())
    }
}

record! {
    /// A force given by [formulas](formulas.md#forces). The ledger shows its work as supplied.
    pub struct FormulaForce {
        /// The force's three components, as formulas of `x`, `y`, `z`, `r`, `vx`, `vy`, `vz`, `speed`, the mass `m` and
        /// the time `t`.
        force: [Component; 3], unit("N"), example(r#"["-x", "0", "0"]"#);
        /// Whether the ledger counts the force's work as dissipated, as for a drag, and not as supplied.
        dissipates: bool = false;
    }
}

impl<R: Real> ForceLaw<R> for FormulaForce {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        let (flow, sign) = if self.dissipates { (EnergyFlow::Drag, -1.0) } else { (EnergyFlow::Driving, 1.0) };
        for slots in stage.within(targets) {
            for (Component(program), axis) in self.force.iter().zip(Vec3::AXES) {
                typed::run(program, slots.clone(), stage, &mut |block| {
                    for (slot, &component) in block.rows.clone().zip(block.result(0)) {
                        let force = axis * R::of(component);
                        accumulator.add_force(stage, slot, force);
                        accumulator.power[flow] += sign * force.dot(stage.motion(slot).1).to_f64();
                    }
                });
            }
        }
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties { supplies_energy: true, ..ForceProperties::default() }
    }

    fn find_singularity(&self, targets: &ForceTargets, points: &Points<R>, time: f64) -> Option<Singularity> {
        typed::find_singularity(&self.force.each_ref().map(|component| &component.0), targets, points, time)
    }
}
