//! What happens to a point at a switch.
//!
//! A jump ΔU in the potential acts as an impulse λ·∇u along the gradient of the switch's argument u. With the inverse
//! effective mass W = ∇u·M⁻¹·∇u, the impulse changes the rate w = du/dt by W·λ. Energy is kept in the frame of the switch:
//!
//! ```text
//! w′² = w² − 2·W·ΔU    if that is positive, and the point is refracted
//! w′ = −w              otherwise, and the point is reflected
//! ```
//!
//! A switch that moves supplies the energy −λ·∂u/∂t. One that the point cannot move across (W = 0) supplies all of ΔU.

use super::SETTINGS;
use super::point::{Load, Motion, Selection, StepScales, Surface, SwitchedPoint};
use super::sliding::held_by_blend;
use crate::base::math::Vec3;
use crate::dynamics::branches::{Branches, Slide, SlideKind};

/// A point that has just crossed one of its guards.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// The index of the guard, which is twice that of its switch for the lower bound, and one more for the upper.
    pub guard: usize,
    pub motion: Motion,
    /// The point's acceleration on the branches that it has been on, in m/s².
    pub acceleration: Vec3,
    pub scales: StepScales,
    /// The tolerance with which the guard's root was located.
    pub tolerance: f64,
    /// The time in s within which a point must fall back onto a switch for it to slide along the switch instead.
    pub shortest_flight: f64,
    /// Whether an adaptive method takes the step, which may then be long but has little drift.
    pub is_adaptive: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passes,
    Reflects,
    Slides,
}

/// The changes that a crossing makes to a point.
pub struct Crossing {
    pub outcome: Outcome,
    /// The impulse on the point, in N·s.
    pub impulse: Vec3,
    /// The tiny displacement in m that puts the point back on its side of the switch.
    pub displacement: Vec3,
    /// The energy that a moving switch has supplied, in J.
    pub supplied: f64,
    /// The load of the switched forces before the crossing, and after it.
    pub loads: [Load; 2],
    /// Whether the force has no bound at the switch, so that a step must not start there.
    pub is_singular: bool,
}

/// The working memory of a crossing: a point's branches on the near and on the far side of a switch.
#[derive(Default)]
pub struct CrossingScratch {
    near: Vec<f64>,
    far: Vec<f64>,
}

/// A switch as a point meets it.
struct Encounter {
    switch: usize,
    surface: Surface,
    /// 1 if the argument is rising through `level`, and −1 if it is falling.
    direction: f64,
    level: f64,
    tolerance: f64,
    /// The load on the branches that the point has been on. It is the near one, unless the point began exactly on the switch.
    own: Load,
    near: Load,
    far: Load,
    /// The size of a jump in the potential that is only rounding, or the slope between the two sides, in J.
    least_jump: f64,
    /// The band of the slide that the point has drifted out of, or else 0.
    drifted_band: f64,
}

impl Encounter {
    /// The rise of the potential from the point's own branches to a side, in J.
    fn jump_to(&self, side: &Load) -> f64 {
        let jump = side.potential - self.own.potential;
        if jump.abs() > self.least_jump { jump } else { 0.0 }
    }
}

impl SwitchedPoint<'_> {
    /// Takes the point across a guard, and changes its branches. `inverse_mass` gives n·M⁻¹·n for an impulse along a
    /// vector n, with the constraints on the point taken into account. It is called at most once.
    pub fn cross(
        &self,
        mut arrival: Arrival,
        inverse_mass: &mut dyn FnMut(Vec3) -> f64,
        branches: &mut Branches,
        scratch: &mut CrossingScratch,
    ) -> Crossing {
        let motion = arrival.motion;
        let switch = arrival.guard / 2;
        let direction = [-1.0, 1.0][arrival.guard % 2];
        let surface = self.surface(switch, motion, branches);
        let mut level = self.bounds(switch, motion, branches)[arrival.guard % 2];
        let mut crossing = Crossing {
            outcome: Outcome::Passes,
            impulse: Vec3::ZERO,
            displacement: Vec3::ZERO,
            supplied: 0.0,
            loads: Default::default(),
            is_singular: false,
        };
        let tolerance = arrival.tolerance.max(surface.tolerance(motion, arrival.acceleration, arrival.scales));
        let is_continuous = (surface.value - level).abs() <= SETTINGS.discontinuity * tolerance;
        let slide = branches.slide(self.slot, switch);
        if let Some(slide) = slide {
            branches.end_slide(self.slot, switch);
            if direction != slide.direction {
                if slide.direction * (surface.value - slide.level) > 0.0 {
                    let inside = surface.shifted(motion, slide.level - surface.value + direction * tolerance);
                    crossing.displacement = inside.position - motion.position;
                }
                return crossing;
            }
            level = slide.level;
        }

        // The sides are told apart just before and just beyond the switch, so that switches at the same place change together.
        let offset = SETTINGS.side_offset * (tolerance + (surface.value - level).abs());
        let is_overtaken =
            surface.by_time.abs() > SETTINGS.overtaking * surface.by_position.length() * motion.velocity.length();
        let across = if is_overtaken { Surface { by_position: Vec3::ZERO, ..surface } } else { surface };
        let beside = |offsets: f64| across.shifted(motion, level - surface.value + direction * offset * offsets);
        let [before, beyond] = [beside(-1.0), beside(1.0)];
        if !is_continuous && slide.is_none() {
            let Branches { of_time, of_points, width, .. } = branches;
            self.natural_branches(motion, of_time, &mut of_points[self.slot * *width..][..*width]);
            return crossing;
        }
        self.find_sides(switch, [before, beyond], branches, scratch);
        let load = |motion: Motion, side: &[f64]| {
            self.load(motion, Selection { of_time: &branches.of_time, of_point: &|index| side[index] })
        };
        let own = load(before, branches.of(self.slot));
        let near = load(before, &scratch.near);
        let far = load(beyond, &scratch.far);
        let slopes = [near, far].map(|side| {
            side.force.length() * (beyond.position - before.position).length()
                + (side.power * (beyond.time - before.time)).abs()
        });
        let rounding = SETTINGS.roundings * f64::EPSILON * (near.potential.abs() + far.potential.abs());
        let least_jump = SETTINGS.side_offset * (slopes[0] + slopes[1]) + rounding;
        let has_drifted = |slide: &Slide| surface.rate.abs() * arrival.scales.dt < SETTINGS.drift_rate * slide.band;
        let drifted_band = slide.filter(has_drifted).map_or(0.0, |slide| slide.band);
        let encounter =
            Encounter { switch, surface, direction, level, tolerance, own, near, far, least_jump, drifted_band };
        let farther = load(beside(SETTINGS.singularity_reach), &scratch.far);
        crossing.is_singular =
            slide.is_none() && far.force.length() > 2.0 * farther.force.length() + near.force.length() / 2.0;

        // A point that leaves a blend on its far side has been under the far force.
        let felt = if slide.is_some_and(|slide| slide.kind == SlideKind::Blend) { far } else { own };
        arrival.acceleration += (near.force - felt.force) / self.mass;
        crossing.loads = [felt, far];
        let slide = match surface.is_of_velocity() {
            true => self.cross_in_velocity(&encounter, &arrival, &mut crossing),
            false => self.cross_in_position(&encounter, &arrival, inverse_mass, &mut crossing),
        };
        let side = if crossing.outcome == Outcome::Passes { &scratch.far } else { &scratch.near };
        branches.of_mut(self.slot).copy_from_slice(side);
        if let Some((kind, band)) = slide {
            for (index, (&near, &far)) in scratch.near.iter().zip(&scratch.far).enumerate() {
                let kind = if index == encounter.switch { kind } else { SlideKind::With(encounter.switch) };
                if index == encounter.switch || near.to_bits() != far.to_bits() {
                    branches.start_slide(self.slot, index, Slide { kind, near, far, direction, level, band });
                }
            }
        }
        crossing
    }

    /// The guard by which the point leaves a slide at once, since a blow has set it moving across the switch.
    pub fn struck_slide(&self, motion: Motion, dt: f64, branches: &Branches) -> Option<usize> {
        let mut guard = None;
        self.visit_arguments(motion, branches, &mut |switch, [_, rate], _| {
            if branches
                .leading_slide(self.slot, switch)
                .is_some_and(|slide| rate.abs() * dt >= SETTINGS.drift_rate * slide.band)
            {
                guard = Some(2 * switch + usize::from(rate > 0.0));
            }
        });
        guard
    }

    /// Finds the point's branches on the two sides of a switch. Any other switch that is the same at both motions stays as it
    /// is, since it has a guard of its own, unless the point has been exactly on it.
    fn find_sides(&self, switch: usize, motions: [Motion; 2], branches: &Branches, scratch: &mut CrossingScratch) {
        let CrossingScratch { near, far } = scratch;
        let own = branches.of(self.slot);
        for (side, motion) in [&mut *near, &mut *far].into_iter().zip(motions) {
            side.clear();
            side.extend_from_slice(own);
            self.natural_branches(motion, &branches.of_time, side);
        }
        self.visit_arguments(motions[0], branches, &mut |index, _, [least, most]| {
            let is_apart = near[index].to_bits() == far[index].to_bits() && index != switch && least != most;
            if is_apart || branches.slide(self.slot, index).is_some() {
                near[index] = own[index];
                far[index] = own[index];
            }
        });
    }

    /// How fast the near force and the far force each drive the argument toward the far side. See [`Surface::response`].
    fn drives(&self, Encounter { surface, direction, near, far, .. }: &Encounter, arrival: &Arrival) -> [f64; 2] {
        [near, far]
            .map(|side| direction * surface.response(arrival.acceleration + (side.force - near.force) / self.mass))
    }

    /// Crosses a switch of the velocity. Returns the kind and the band of the slide that begins, if one does.
    fn cross_in_velocity(
        &self,
        encounter: &Encounter,
        arrival: &Arrival,
        crossing: &mut Crossing,
    ) -> Option<(SlideKind, f64)> {
        let &Encounter { ref surface, direction, level, tolerance, near, far, .. } = encounter;
        let [near_drive, far_drive] = self.drives(encounter, arrival);
        (far_drive < 0.0).then(|| {
            let on_switch = surface.shifted(arrival.motion, level - surface.value);
            crossing.outcome = Outcome::Slides;
            crossing.impulse = (on_switch.velocity - arrival.motion.velocity) * self.mass;
            crossing.loads[1] =
                held_by_blend([near, far], surface, direction, &mut |force| arrival.acceleration + force / self.mass);
            let band = SETTINGS.velocity_band * (near_drive - far_drive).abs() * arrival.scales.dt;
            (SlideKind::Blend, band + SETTINGS.side_offset * tolerance)
        })
    }

    /// Crosses a switch of the position. Returns the kind and the band of the slide that begins, if one does.
    fn cross_in_position(
        &self,
        encounter: &Encounter,
        arrival: &Arrival,
        inverse_mass: &mut dyn FnMut(Vec3) -> f64,
        crossing: &mut Crossing,
    ) -> Option<(SlideKind, f64)> {
        let &Encounter { ref surface, direction, level, tolerance, near, far, drifted_band, .. } = encounter;
        let jump = encounter.jump_to(&far);
        // The impulse is toward the lower side, and a contact may take one of that sense but not the other.
        let inverse_mass = inverse_mass(surface.by_position * if jump < 0.0 { direction } else { -direction });
        if inverse_mass * self.mass <= SETTINGS.least_mobility * surface.by_position.length_squared() {
            crossing.supplied = jump;
            return None;
        }
        let rate = direction * surface.rate;
        let rate_after = |jump: f64| {
            if jump == 0.0 { rate.abs() } else { (rate * rate - 2.0 * inverse_mass * jump).max(0.0).sqrt() }
        };
        let [near_drive, far_drive] = self.drives(encounter, arrival);
        let falls_back = |rate: f64, drive: f64| 2.0 * rate.abs() < arrival.shortest_flight * drive;
        let mut slide = None;
        let mut new_rate;
        if jump > 0.0 && (rate <= 0.0 || rate * rate <= 2.0 * inverse_mass * jump) {
            new_rate = -rate_after(encounter.jump_to(&near));
            crossing.outcome = Outcome::Reflects;
            crossing.loads[1] = near;
            if falls_back(new_rate, near_drive) || drifted_band > 0.0 {
                crossing.loads[1] =
                    self.held_by_wall(near, surface, direction, &mut |force| arrival.acceleration + force / self.mass);
                slide = Some(SlideKind::Wall);
            }
        } else {
            new_rate = if rate < 0.0 { -rate_after(jump) } else { rate_after(jump) };
            if jump == 0.0 && falls_back(rate, near_drive.min(-far_drive)) {
                crossing.loads[1] = held_by_blend([near, far], surface, direction, &mut |force| {
                    arrival.acceleration + force / self.mass
                });
                slide = Some(SlideKind::Blend);
            }
        }
        if slide.is_some() {
            crossing.outcome = Outcome::Slides;
            new_rate = 0.0;
        }
        if crossing.outcome != Outcome::Passes {
            let inside = surface.shifted(arrival.motion, level - surface.value - direction * tolerance);
            crossing.displacement = inside.position - arrival.motion.position;
        }
        let multiplier = direction * (new_rate - rate) / inverse_mass;
        crossing.impulse = surface.by_position * multiplier;
        crossing.supplied = -multiplier * surface.by_time;
        let fraction = if arrival.is_adaptive { SETTINGS.adaptive_position_band } else { SETTINGS.position_band };
        let band = fraction * near_drive * arrival.scales.dt * arrival.scales.dt;
        slide.map(|kind| (kind, band.max(2.0 * drifted_band) + SETTINGS.side_offset * tolerance))
    }
}
