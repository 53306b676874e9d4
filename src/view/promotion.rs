//! Promoting a tracer, which only follows a fluid, to a particle of that fluid.

use super::subsystems;
use super::viewer::Viewer;
use crate::base::error::{Error, Result, quoted};
use crate::timeline::Command;

impl Viewer {
    /// Turns the front tracer under a pixel, or else the nearest within `tolerance` pixels, into an SPH particle, and selects that
    /// particle. It fails if the tracer's fluid is full.
    pub fn promote(&mut self, pixel: [f64; 2], tolerance: f64) -> Result<()> {
        let model = self.lab.world().model();
        let tracer_sets = (0..model.members.len()).filter(|&member| model.members[member].is_passive());
        let hits =
            tracer_sets.flat_map(|member| self.points_near(member, pixel, tolerance).map(move |hit| (member, hit)));
        let Some((tracers, hit)) = hits.reduce(|best, next| if next.1.beats(&best.1) { next } else { best }) else {
            return Ok(());
        };
        let Some(fluid_index) = subsystems::ALL.iter().find_map(|subsystem| subsystem.carrier(model, tracers)) else {
            return Ok(());
        };
        let fluid = &model.members[fluid_index];
        let next_slot = self.lab.world().living(fluid_index).end;
        if next_slot == fluid.slots.end {
            return Err(Error::new(format!(
                "{} is full. Raise its \"capacity\" to make more particles special.",
                quoted(&fluid.name)
            )));
        }
        self.selected = Some(fluid.point_name(next_slot.max(fluid.slots.start)));
        let point = model.members[tracers].point_name(hit.slot);
        self.edit(|lab| lab.issue(Command::Promote { point }))
    }
}
