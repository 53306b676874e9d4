//! A force whose three components a scene gives as formulas.

use super::piecewise::{Piecewise, SwitchedForce};
use super::typed::PointFormula;
use super::{EnergyFlow, ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, Singularity, Stage, typed};
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::formula::Program;
use crate::schema::{Kind, Param, record};
use serde_json::Value;
use std::sync::Arc;

/// The three components of a force, as compiled formulas of a point's motion.
#[derive(Clone, Debug)]
pub struct Components {
    programs: [Program; 3],
    /// The force in pieces, if it has jumps or kinks.
    piecewise: Option<Arc<Piecewise>>,
}

impl Param for Components {
    const KIND: Kind = <[PointFormula; 3]>::KIND;
    fn read(value: &Value) -> Self {
        let programs = <[PointFormula; 3]>::read(value).map(|PointFormula(program)| program);
        Self { piecewise: Piecewise::new(&Program::joined(&programs)).map(Arc::new), programs }
    }
}

record! {
    /// A force given by [formulas](formulas.md#forces). The ledger shows its work as supplied.
    pub struct FormulaForce {
        /// The force's three components, as formulas of `x`, `y`, `z`, `r`, `vx`, `vy`, `vz`, `speed`, the mass `m` and
        /// the time `t`.
        force: Components, unit("N"), example(r#"["-x", "0", "0"]"#);
        /// Whether the ledger counts the force's work as dissipated, as for a drag, and not as supplied.
        dissipates: bool = false;
    }
}

impl FormulaForce {
    /// The line of the ledger that the force's work goes to.
    fn flow(&self) -> EnergyFlow {
        if self.dissipates { EnergyFlow::Drag } else { EnergyFlow::Driving }
    }
}

impl<R: Real> ForceLaw<R> for FormulaForce {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        if let Some(force) = ForceLaw::<R>::switched(self).filter(|force| force.formula.has_branches(stage)) {
            return force.apply(targets, stage, accumulator);
        }
        let flow = self.flow();
        for slots in stage.within(targets) {
            for (program, axis) in self.force.programs.iter().zip(Vec3::AXES) {
                typed::run(program, slots.clone(), stage, &mut |block| {
                    for (slot, &component) in block.rows.clone().zip(block.result(0)) {
                        let force = axis * R::of(component);
                        accumulator.add_force(stage, slot, force);
                        accumulator.power.add_work(flow, force.dot(stage.motion(slot).1).to_f64());
                    }
                });
            }
        }
    }

    fn switched(&self) -> Option<SwitchedForce<'_>> {
        Some(SwitchedForce { formula: self.force.piecewise.as_ref()?, flow: Some(self.flow()) })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties { supplies_energy: true, ..ForceProperties::default() }
    }

    fn find_singularity(&self, targets: &ForceTargets, points: &Points<R>, time: f64) -> Option<Singularity> {
        typed::find_singularity(&self.force.programs.each_ref(), targets, points, time)
    }
}
