//! The force that holds a sliding point on its switch.
//!
//! Where the forces on both sides of a switch push a point toward it, the point would switch endlessly. In the limit it
//! slides along the switch under a blend of the two forces, F = (1 − θ)·F₋ + θ·F₊ with 0 ≤ θ ≤ 1 (Filippov's solution). The
//! force −sign(v) so becomes static friction. A point that is pressed against a step in a potential feels a normal force.

use super::SETTINGS;
use super::point::{Load, Motion, Selection, Surface, SwitchedPoint};
use crate::base::math::{Real, Vec3};
use crate::dynamics::branches::{Branches, SlideKind};
use crate::dynamics::forces::{EnergyFlows, Force, ForceAccumulator, ForceTargets, Stage};

/// Gives a point's acceleration in m/s² under a further force in N, with whatever constraints the caller can take into account.
pub type AccelerationWith<'a> = dyn FnMut(Vec3) -> Vec3 + 'a;

/// Adds the forces that hold a stage's sliding points on their switches. The accumulator must have all the applied forces.
pub fn add_sliding_forces<R: Real>(
    fields: &[(Force, ForceTargets)],
    stage: &Stage<R>,
    accumulator: &mut ForceAccumulator<R>,
) {
    let branches = stage.branches;
    if branches.slides.is_empty() {
        return;
    }
    for slot in stage.living(&stage.slots).flatten().filter(|&slot| branches.is_sliding(slot)) {
        let point = SwitchedPoint { fields, slot, mass: stage.points.mass[slot].to_f64() };
        let (position, velocity) = stage.motion(slot);
        let motion = Motion { position: position.cast(), velocity: velocity.cast(), time: stage.time };
        let row = slot - stage.slots.start;
        let applied: Vec3 = Vec3::from(accumulator.acceleration.each_ref().map(|column| column[row])).cast();
        let force =
            point.holding_force(motion, branches, &mut |force| applied + force / point.mass, &mut accumulator.power);
        accumulator.add_force(stage, slot, force.cast());
    }
}

impl SwitchedPoint<'_> {
    /// The force in N that holds the point on the switches that it slides along, as far as any can. Its power is added to `power`.
    pub fn holding_force(
        &self,
        motion: Motion,
        branches: &Branches,
        acceleration_with: &mut AccelerationWith,
        power: &mut EnergyFlows,
    ) -> Vec3 {
        let own = branches.of(self.slot);
        let mut total = Vec3::ZERO;
        for switch in 0..branches.width {
            let Some(slide) = branches.leading_slide(self.slot, switch) else { continue };
            let mut surface = self.surface(switch, motion, branches);
            // Drift from the switch counts as a response that the holding force must cancel, so that the drift decays.
            let decay = branches.drift_decay;
            let drift = surface.value - slide.level;
            if surface.is_of_velocity() {
                surface.rate += decay * drift;
            } else {
                surface.curvature += decay * (2.0 * surface.rate + decay * drift);
            }
            let acceleration_with = &mut |force: Vec3| acceleration_with(total + force);
            let mut free = Load::default();
            let held = if slide.kind == SlideKind::Wall {
                self.held_by_wall(free, &surface, slide.direction, acceleration_with)
            } else {
                let far_branch = |index: usize| match branches.slide(self.slot, index) {
                    Some(other) if index == switch || other.kind == SlideKind::With(switch) => other.far,
                    _ => own[index],
                };
                free = self.load(motion, Selection { of_time: &branches.of_time, of_point: &|index| own[index] });
                let far = self.load(motion, Selection { of_time: &branches.of_time, of_point: &far_branch });
                held_by_blend([free, far], &surface, slide.direction, acceleration_with)
            };
            total += held.force - free.force;
            held.add_work(motion.velocity, 1.0, power);
            free.add_work(-motion.velocity, -1.0, power);
        }
        total
    }

    /// A load plus the normal force that keeps the point from going through a wall in a `direction`.
    pub(super) fn held_by_wall(
        &self,
        load: Load,
        surface: &Surface,
        direction: f64,
        acceleration_with: &mut AccelerationWith,
    ) -> Load {
        let response = surface.response(acceleration_with(Vec3::ZERO));
        // This multiplier would hold a free point. A constrained one responds less, and needs more in proportion.
        let trial = -response * self.mass / surface.by_position.length_squared();
        if direction * response <= 0.0 || !trial.is_finite() {
            return load;
        }
        let effect = 1.0 - surface.response(acceleration_with(surface.by_position * trial)) / response;
        let multiplier = if effect > SETTINGS.least_mobility { trial / effect } else { 0.0 };
        Load {
            force: load.force + surface.by_position * multiplier,
            power: load.power - multiplier * surface.by_time,
            ..load
        }
    }
}

/// The blend of the loads on a switch's two sides that comes nearest to keeping a point on the switch. The far side is in a
/// `direction`, and the point's acceleration is that under the near load.
pub(super) fn held_by_blend(
    [near, far]: [Load; 2],
    surface: &Surface,
    direction: f64,
    acceleration_with: &mut AccelerationWith,
) -> Load {
    let [near_drive, far_drive] =
        [Vec3::ZERO, far.force - near.force].map(|force| direction * surface.response(acceleration_with(force)));
    let share = if near_drive <= 0.0 {
        0.0
    } else if far_drive < 0.0 {
        near_drive / (near_drive - far_drive)
    } else {
        1.0
    };
    near.blend(far, share)
}
