//! The resistance of still air or water.

use super::{Flow, Kind, Law, Reach, Response, Stage, Twin};
use crate::base::math::Real;
use crate::schema::record;

record! {
    /// Resistance to motion: F = −(linear + quadratic·|v|)·v. It does not slow a spin.
    pub struct Drag {
        /// The part that grows with speed, as in syrup.
        linear: f64 = 0, unit("kg/s"), min(0.0), example("0.2");
        /// The part that grows with the square of speed, as in air.
        quadratic: f64 = 0, unit("kg/m"), min(0.0);
    }
}

impl<R: Real> Law<R> for Drag {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        let (linear, quadratic) = (R::of(self.linear), R::of(self.quadratic));
        for slot in stage.within(reach).flatten() {
            let (_, velocity) = stage.motion(slot);
            let force = -velocity * (linear + quadratic * velocity.length());
            response.push(stage, slot, force);
            response.power[Flow::Drag] -= force.dot(velocity).to_f64();
        }
    }

    fn twin(&self) -> Option<Twin> {
        Some(Twin::new(Kind::Drag, Default::default(), [self.linear, self.quadratic]))
    }
}
