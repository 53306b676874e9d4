//! A pull toward a fixed centre, as of a sun or a nucleus. With k = 1, the mass or the charge,
//!
//! ```text
//! U = −strength·k/√(d² + ε²)
//! ```

use super::{Kind, Law, Nature, Reach, Response, Site, Stage, Suspicion, Twin};
use crate::base::error::figure;
use crate::base::math::{Real, Vec3};
use crate::dynamics::points::Points;
use crate::schema::{choice, record};

choice! {
    pub enum Coupling {
        Nothing = "nothing",
        Mass = "mass",
        Charge = "charge",
    }
}

record! {
    /// A force of size strength/d² toward a centre. Its potential is zero far away.
    pub struct InverseSquare {
        /// Its centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The force at a distance of 1 m. A negative one repels.
        strength: f64, unit("N·m²"), example("1");
        /// What the force is also multiplied by.
        scales_with: Coupling = "nothing";
        /// The distance within which the force stops growing.
        softening: f64 = 0, unit("m"), min(0.0), example("0.2");
    }
}

impl InverseSquare {
    /// Visits each slot with its potential, and the way to the centre over the square of the softened distance.
    fn each<R: Real>(&self, reach: &Reach, stage: &Stage<R>, visit: &mut dyn FnMut(usize, f64, Vec3)) {
        for slot in stage.within(reach).flatten() {
            let factor = match self.scales_with {
                Coupling::Nothing => 1.0,
                Coupling::Mass => stage.points.mass[slot].to_f64(),
                Coupling::Charge => reach.charge_at(slot),
            };
            let inward = self.position - stage.motion(slot).0.cast();
            let squared = inward.length_squared() + self.softening * self.softening;
            if factor * self.strength != 0.0 {
                visit(slot, -self.strength * factor / squared.sqrt(), inward / squared);
            }
        }
    }
}

impl<R: Real> Law<R> for InverseSquare {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        self.each(reach, stage, &mut |slot, potential, inward| {
            response.accelerate(stage, slot, (inward * (-potential / stage.points.mass[slot].to_f64())).cast())
        });
    }

    fn potential(&self, reach: &Reach, stage: &Stage<R>) -> f64 {
        let mut sum = 0.0;
        self.each(reach, stage, &mut |_, potential, _| sum += potential);
        sum
    }

    fn twin(&self) -> Option<Twin> {
        let axis = Vec3::AXES[self.scales_with as usize] * self.strength;
        Some(Twin { axis, ..Twin::new(Kind::InverseSquare, self.position, [self.softening * self.softening, 0.0]) })
    }

    fn nature(&self) -> Nature {
        Nature { is_conservative: true, needs_charge: self.scales_with == Coupling::Charge, ..Nature::default() }
    }

    /// The nearest point, if nothing softens the force.
    fn suspicion(&self, reach: &Reach, points: &Points<R>, time: f64) -> Option<Suspicion> {
        let mut nearest = (f64::INFINITY, None);
        self.each(reach, &Stage::of(points, time), &mut |slot, _, _| {
            let distance = (self.position - points.position.get(slot).cast()).length();
            if distance < nearest.0 && self.softening == 0.0 {
                nearest = (distance, Some(slot));
            }
        });
        let predicate = format!(
            "is {} m from the centre, where the force has no bound. Keep it away, or give the force a \"softening\"",
            figure(nearest.0)
        );
        Some(Suspicion { slots: vec![nearest.1?], predicate })
    }

    fn site(&self) -> Option<Site> {
        Some(Site { sign: self.strength, ..Site::new(self.position, None) })
    }
}
