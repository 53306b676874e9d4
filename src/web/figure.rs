//! The state of one figure, as a set of parts that each have one job.

use super::loader::SceneLoader;
use super::open_scene::OpenScene;
use super::playback::Playback;
use super::timings::{FramePart, FrameTimings};
use super::viewport::Viewport;
use super::{engine, now};

/// Everything that the engine keeps of one figure.
#[derive(Default)]
pub struct FigureState {
    /// The scene that is shown, once one has loaded.
    pub scene: Option<OpenScene>,
    pub loader: SceneLoader,
    pub playback: Playback,
    pub viewport: Viewport,
    pub timings: FrameTimings,
}

impl FigureState {
    /// Whether the figure has a scene and is in view. Only such a figure runs and is drawn in the frame loop.
    pub fn is_showing(&self) -> bool {
        self.scene.is_some() && self.viewport.is_in_view()
    }

    /// Does one frame's physics, until `deadline` at the latest. `time` is the frame's time. Both are in milliseconds.
    /// Returns the seconds since the previous frame, if the figure played in both.
    pub fn advance(&mut self, time: f64, deadline: f64) -> Option<f64> {
        let viewer = &mut self.scene.as_mut()?.viewer;
        let start = now();
        let lab = &mut viewer.lab;
        lab.set_device(engine::host().as_ref());
        lab.backend.is_inspected = viewer.selected.is_some() || viewer.design.is_some();
        if self.playback.is_playing() {
            self.viewport.is_stale = true;
            let elapsed = self.playback.follow_clock(lab, time, deadline)?;
            self.timings.record(FramePart::Physics, start);
            return Some(elapsed);
        }
        // While the figure is paused, compared runs catch up, and a GPU's points are read back for the next request.
        self.viewport.is_stale |= lab.comparison_runs.iter().any(|run| run.is_behind(lab.displayed_time()));
        let was_settled = lab.world().is_settled();
        let has_caught_up = lab.catch_up(&mut || now() > deadline);
        let has_read_back = lab.step_is_due() || lab.read_back_points(false);
        if !(has_caught_up && has_read_back) {
            engine::wake();
        }
        self.viewport.is_stale |= !was_settled && lab.world().is_settled();
        None
    }
}
