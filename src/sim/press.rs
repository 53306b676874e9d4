//! Hands a part to the solver of [surface contacts](crate::subsystems::soft::contact), after a step of any integrator but XPBD.

use super::rotation::Turn;
use crate::base::math::{Real, Vec3};
use crate::dynamics::contact::{ContactStep, ContactWork};
use crate::dynamics::points::Points;
use crate::ode::{Method, Phase};
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft::contact::{Moment, SolverPoint, SurfaceSolver};

impl Part {
    /// Whether it has surfaces or strands, and anything for them to meet.
    pub fn can_be_pressed(&self, model: &Model) -> bool {
        self.joints.deforms() && (self.joints.skin.has_pairs() || !model.scenery.walls.is_empty())
    }

    /// Makes a speck of each row, and of each fixed sphere, that stands where the step begins.
    pub fn enlist<R: Real>(&self, points: &Points<R>, specks: &mut Vec<SolverPoint>) {
        specks.clear();
        specks.extend(self.slots.clone().chain(self.joints.anvils.iter().copied()).map(|slot| {
            let (from, velocity) = (points.position.get(slot).cast(), points.velocity.get(slot).cast());
            let weight = if self.slots.contains(&slot) { 1.0 / points.mass[slot].to_f64() } else { 0.0 };
            SolverPoint { from, to: from, start_velocity: velocity, velocity, weight, ..SolverPoint::default() }
        }));
        self.joints.pins.iter().for_each(|&slot| specks[slot - self.slots.start].weight = 0.0);
        for &slot in &self.rotors {
            let (point, speck) = (points.get(slot), &mut specks[slot - self.slots.start]);
            (speck.spin, speck.radius, speck.inverse_inertia) = (point.spin, point.radius, 1.0 / point.inertia());
        }
    }

    /// Corrects the end of the step. If anything touched, returns the energy that that moved.
    pub fn press<R: Real>(
        &self,
        model: &Model,
        points: &Points<R>,
        end: &mut Phase<R>,
        setting: &ContactStep,
        surfaces: &mut SurfaceSolver,
    ) -> Option<ContactWork> {
        self.enlist(points, &mut surfaces.specks);
        for (row, speck) in surfaces.specks[..self.slots.len()].iter_mut().enumerate() {
            (speck.to, speck.velocity) = (self.read(&end.x, row), self.read(&end.v, row));
        }
        let lag = match model.steppers[self.stepper].integrator.method() {
            Some(Method::Euler) => 0.0,
            Some(Method::EulerCromer | Method::ImplicitEuler) => setting.dt,
            _ => setting.dt / 2.0,
        };
        surfaces.search(&self.joints.skin, setting, &points.wear.broken, 1);
        let work = surfaces.respond(setting, Moment { length: setting.dt, left: 0.0, lag })?;
        for row in surfaces.involved.iter().map(|&row| row as usize).filter(|&row| row < self.slots.len()) {
            self.write(&mut end.x, row, surfaces.specks[row].to);
            self.write(&mut end.v, row, surfaces.specks[row].velocity);
        }
        for (rotor, &slot) in self.rotors.iter().enumerate() {
            let gained = surfaces.specks[slot - self.slots.start].spin - points.spin.get(slot).cast();
            let rate = self.turn(&end.v, rotor) + Turn::new(self.turn(&end.x, rotor)).acceleration(Vec3::ZERO, gained);
            self.set_turn(&mut end.v, rotor, rate);
        }
        Some(work)
    }
}
