//! Gives each point of a member its colour and its size, from its age or from a colour scale.

use super::materials::rgba;
use super::visible_runs::VisibleRun;
use super::{Builder, subsystems};
use crate::backend::gpu::RAMP_STEPS;
use crate::dynamics::points::Point;
use crate::look::Look;
use crate::schema::Color;
use crate::view::color_scale::ColorScale;
use crate::view::legend;

/// One point as it is to be drawn.
pub(super) struct Particle {
    pub point: Point,
    pub color: [u8; 4],
    /// The factor on the size that the point's look gives.
    pub size: f64,
    /// The time since the point was emitted, or since the start of the run, in s.
    pub age: f64,
    /// A number that the point keeps for life.
    number: u32,
}

/// The ways in which particles differ from each other. Each value is an irrational fraction times 2³², whose multiples make an
/// evenly spread sequence (a Weyl sequence).
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Variation {
    Size = 0x9e37_79b9,
    Phase = 0xc13f_a9a9,
    Rate = 0x91e1_0da5,
}

impl Particle {
    /// A number from −1 to 1 that looks random, and that the particle keeps for life.
    pub fn variation(&self, kind: Variation) -> f64 {
        f64::from(self.number.wrapping_mul(kind as u32) as i32) / f64::from(i32::MAX)
    }
}

/// The colours and sizes of a member's points, as a lookup table.
pub(super) struct Ramp {
    /// A colour and a factor on the size for each of [`RAMP_STEPS`] steps, or a single pair if nothing varies.
    pub steps: Vec<([u8; 4], f32)>,
    /// The colour scale that the steps run along. Without one, they run along a point's life.
    pub scale: Option<ColorScale>,
}

/// For values that are spread evenly from 0 to 1: the two that a fraction lies between, and how far it is from the first toward the
/// second. If the list is empty, both are `default`.
fn neighbours<T: Copy>(values: &[T], fraction: f64, default: T) -> (T, T, f64) {
    let index = fraction * values.len().saturating_sub(1) as f64;
    let first = values.get(index as usize).copied().unwrap_or(default);
    (first, values.get(index as usize + 1).copied().unwrap_or(first), index.fract())
}

/// The colour and the factor on the size at a fraction of the way through a look's lists, by linear interpolation. `color` is used
/// if the look lists no colours, or if the run `is_tinted`.
pub(super) fn color_and_size(look: &Look, fraction: f64, color: Color, is_tinted: bool) -> ([u8; 4], f32) {
    let interpolate = |values: &[f64]| {
        let (from, to, along) = neighbours(values, fraction, 1.0);
        (from + (to - from) * along) as f32
    };
    let (from, to, along) = neighbours(if is_tinted { &[] } else { &look.colors }, fraction, color);
    (rgba(from.mix(to, along as f32), interpolate(&look.opacities)), interpolate(&look.sizes))
}

impl Builder<'_> {
    /// The table of colours and sizes for a member's points.
    pub(super) fn ramp(&self, run: &VisibleRun, member: usize) -> Ramp {
        let look = self.spec.look(member);
        let is_emitted = run.world().model().members[member].is_transient();
        // A textured material is often white, for its image to colour. Without that image, a point would be lost on a pale background.
        let names_image =
            legend::material(self.spec, &look.material).is_some_and(|(_, material)| material.texture.is_some());
        let lacks_image = names_image && self.texture(&look.material).is_none();
        let color = if is_emitted && lacks_image && look.color.is_none() && run.tint.is_none() {
            Color::series(member)
        } else {
            run.member_color(self.spec, member)
        };
        let is_tinted = run.tint.is_some() || self.viewer.design.is_some();
        let scale = self.viewer.color_scale(member).filter(|_| !is_tinted);
        let scale_look = scale.as_ref().map(|scale| Look { colors: scale.colors.clone(), ..look.clone() });
        let step = |step: usize| {
            color_and_size(scale_look.as_ref().unwrap_or(look), step as f64 / (RAMP_STEPS - 1) as f64, color, is_tinted)
        };
        let varies = is_emitted || look.colors.len() > 1 || scale.is_some();
        Ramp { steps: (0..if varies { RAMP_STEPS } else { 1 }).map(step).collect(), scale }
    }

    /// Visits a member's living points at the displayed time. Points that were not emitted have no lifetime, so their look's lists
    /// run from the first point to the last.
    pub(super) fn for_each_particle(
        &mut self,
        run: &VisibleRun,
        member: usize,
        visit: &mut dyn FnMut(&mut Self, Particle),
    ) {
        let world = run.world();
        let look = self.spec.look(member);
        let ramp = self.ramp(run, member);
        let count = world.living(member).len();
        let compiled = &world.model().members[member];
        // Where slots change hands there is no previous position, so a point is traced back along its velocity.
        let slots_change_hands = compiled.is_transient() || compiled.is_meshless() || compiled.is_passive();
        let lag = run.lag * world.clock().dt;
        let lives = subsystems::ALL.iter().find_map(|subsystem| subsystem.lives(world, member));
        let scale_fractions = ramp.scale.as_ref().map(|scale| scale.fractions(world, member));
        for (index, slot) in world.living(member).enumerate() {
            let point = if slots_change_hands {
                let point = world.point(slot);
                Point { position: point.position - point.velocity * lag, ..point }
            } else {
                run.point(slot)
            };
            let life = lives.as_ref().map(|life_of| life_of(index));
            let age = life.map_or(world.time(), |life| life.age) - lag;
            let fraction = match life {
                Some(life) => age / life.lifetime,
                None if ramp.steps.len() > 1 => index as f64 / count as f64,
                None => 0.0,
            };
            let along = scale_fractions.as_ref().map_or(fraction, |fraction_at| fraction_at(slot));
            // A point with a negative fraction was born after the displayed time.
            if let Some(&(color, size)) =
                ramp.steps.get((along * (RAMP_STEPS - 1) as f64) as usize).filter(|_| fraction >= 0.0)
            {
                let number = life.map_or(slot as u32, |life| life.number);
                let mut particle = Particle { point, color, size: size.into(), age, number };
                particle.size *= 1.0 + look.size_variation * particle.variation(Variation::Size);
                visit(self, particle);
            }
        }
    }
}
