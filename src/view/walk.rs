//! The next step of a paused run, statement by statement, for drawing as arrows.

use crate::ode::{Frame, TracedState};
use crate::timeline::Lab;

/// The most points that get arrows.
const POINTS: usize = 6;

pub struct Walk {
    pub slots: Vec<usize>,
    pub frames: Vec<Frame>,
    /// The one that is shown.
    pub index: usize,
    pub dt: f64,
    /// A step is mostly too short to see, so displacements are drawn this many times their length.
    pub magnification: f64,
    pub top_acceleration: f64,
    /// The lab's revision and step that it belongs to.
    moment: (u32, u64),
}

impl Walk {
    /// Follows the selected point, or else the first that move by the scene's integrator. `size` is the picture's.
    pub fn new(lab: &Lab, selected: Option<usize>, size: f64) -> Option<Self> {
        let (world, model) = (lab.world(), lab.world().model());
        let own = |slot: &usize| model.parts.get(model.part_at(*slot)).is_some_and(|part| part.stepper == 0);
        let first = || {
            let mut living = (0..model.members.len()).flat_map(|member| world.living(member));
            let part = model.part_at(living.clone().find(|slot| *slot >= model.free.start && own(slot))?);
            Some(living.by_ref().filter(|slot| model.parts[part].slots.contains(slot)).take(POINTS).collect())
        };
        let slots: Vec<usize> = selected.filter(own).map(|slot| vec![slot]).or_else(first)?;
        let (frames, dt) = (world.walk(&slots)?, world.next_step());

        let (mut reach, mut top_acceleration) = (0.0_f64, 0.0_f64);
        for frame in &frames {
            let trials = frame.evaluations.iter().map(|evaluation| evaluation.state);
            for (TracedState { x, v }, &slot) in frame.states.iter().copied().chain(trials).zip(slots.iter().cycle()) {
                reach = reach.max((x - world.position(slot)).length()).max(v.length() * dt);
            }
            top_acceleration =
                frame.evaluations.iter().map(|evaluation| evaluation.a.length()).fold(top_acceleration, f64::max);
        }
        let wanted = size / 6.0 / reach;
        let magnification =
            if wanted.is_finite() && wanted > 1.5 { format!("{wanted:.0e}").parse().unwrap_or(1.0) } else { 1.0 };
        Some(Self {
            slots,
            frames,
            index: 0,
            dt,
            magnification,
            top_acceleration,
            moment: (lab.revision(), world.clock().steps),
        })
    }

    pub fn is_current(&self, lab: &Lab) -> bool {
        self.moment == (lab.revision(), lab.world().clock().steps)
    }
}
