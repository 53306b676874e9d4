//! The force that holds a sliding point on its switch.
//!
//! Where the forces on both sides of a switch push a point toward it, the point would switch endlessly. In the limit it
//! slides along the switch under a blend of the two forces, F = (1 − θ)·F₋ + θ·F₊ with 0 ≤ θ ≤ 1 (Filippov's solution). The
//! force −sign(v) so becomes static friction. A point that is pressed against a step in a potential feels a normal force.

use super::point::{Load, Motion, Selection, Surface, SwitchedPoint};
use crate::base::math::{Real, Vec3};
use crate::dynamics::branches::{Branches, Slide, SlideKind};
use crate::dynamics::forces::{Force, ForceAccumulator, ForceTargets, Stage};

/// Adds the forces that hold a stage's sliding points on their switches. The accumulator must have all the applied forces.
pub fn add_sliding_forces<R: Real>(
    fields: &[(Force, ForceTargets)],
    stage: &Stage<R>,
    accumulator: &mut ForceAccumulator<R>,
) {
    let branches = &stage.points.branches;
    if branches.slides.is_empty() || branches.of_points.is_empty() {
        return;
    }
    for slot in stage.living(&stage.slots).flatten() {
        for switch in 0..branches.width {
            let Some(slide) = branches.slide(slot, switch) else { continue };
            if matches!(slide.kind, SlideKind::With(_)) {
                continue;
            }
            let point = SwitchedPoint { fields, slot, mass: stage.points.mass[slot].to_f64() };
            let (position, velocity) = stage.motion(slot);
            let motion = Motion { position: position.cast(), velocity: velocity.cast(), time: stage.time };
            let row = slot - stage.slots.start;
            let acceleration = Vec3::from(accumulator.acceleration.each_ref().map(|column| column[row])).cast();
            let [free, held] = point.sliding_loads(switch, slide, motion, acceleration, branches);
            accumulator.add_force(stage, slot, (held.force - free.force).cast());
            held.add_work(motion.velocity, 1.0, &mut accumulator.power);
            free.add_work(-motion.velocity, -1.0, &mut accumulator.power);
        }
    }
}

impl SwitchedPoint<'_> {
    /// The load on the near side of a slide, and the load that holds the point on its switch as far as any can.
    /// `acceleration` is the point's under the first of them.
    fn sliding_loads(
        &self,
        switch: usize,
        slide: Slide,
        motion: Motion,
        acceleration: Vec3,
        branches: &Branches,
    ) -> [Load; 2] {
        let mut surface = self.surface(switch, motion, branches);
        // Drift from the switch counts as a response that the holding force must cancel, so that the drift decays.
        let decay = branches.drift_decay;
        let drift = surface.value - slide.level;
        if surface.is_of_velocity() {
            surface.rate += decay * drift;
        } else {
            surface.curvature += decay * (2.0 * surface.rate + decay * drift);
        }
        if slide.kind == SlideKind::Wall {
            return [Load::default(), self.held_by_wall(Load::default(), &surface, slide.direction, acceleration)];
        }
        let own = branches.of(self.slot);
        let far_branch = |index: usize| match branches.slide(self.slot, index) {
            Some(other) if index == switch || other.kind == SlideKind::With(switch) => other.far,
            _ => own[index],
        };
        let near = self.load(motion, Selection { of_time: &branches.of_time, of_point: &|index| own[index] });
        let far = self.load(motion, Selection { of_time: &branches.of_time, of_point: &far_branch });
        [near, self.held_by_blend([near, far], &surface, slide.direction, acceleration)]
    }

    /// A load plus the normal force that keeps a point with an acceleration from going through a wall in a `direction`.
    pub(super) fn held_by_wall(&self, load: Load, surface: &Surface, direction: f64, acceleration: Vec3) -> Load {
        let pressing = (direction * surface.response(acceleration)).max(0.0);
        let multiplier = -direction * pressing * self.mass / surface.by_position.length_squared();
        if !multiplier.is_finite() {
            return load;
        }
        Load {
            force: load.force + surface.by_position * multiplier,
            power: load.power - multiplier * surface.by_time,
            ..load
        }
    }

    /// The blend of the loads on a switch's two sides that comes nearest to keeping a point on the switch. The far side is in a
    /// `direction`, and `acceleration` is the point's under the near load.
    pub(super) fn held_by_blend(
        &self,
        [near, far]: [Load; 2],
        surface: &Surface,
        direction: f64,
        acceleration: Vec3,
    ) -> Load {
        let pressing = direction * surface.response(acceleration);
        let resisting = direction * surface.gradient().dot(near.force - far.force) / self.mass;
        let share = if pressing <= 0.0 {
            0.0
        } else if pressing < resisting {
            pressing / resisting
        } else {
            1.0
        };
        near.blend(far, share)
    }
}
