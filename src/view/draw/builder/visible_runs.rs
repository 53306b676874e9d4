//! Which runs of a lab are in a picture, and how each is told from the rest.

use crate::dynamics::points::Point;
use crate::schema::Color;
use crate::timeline::compared_run::Role;
use crate::timeline::run::Track;
use crate::view::legend;
use crate::view::viewer::Viewer;

#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub track: &'a Track,
    pub lag: f64,
    pub role: Role,
    /// Its colour in a comparison, which all that moves in it takes.
    pub tint: Option<Color>,
    /// How many are drawn before it. All but the first are ghosts.
    pub rank: usize,
}

impl Actor<'_> {
    #[inline]
    pub fn shown(&self, slot: usize) -> Point {
        self.track.interpolated_point(slot, self.lag)
    }
}

/// Side by side, each picture has one of the compared runs. The true motion is in them all.
pub fn cast(viewer: &Viewer, pane: usize) -> Vec<Actor<'_>> {
    let (lab, is_split) = (&viewer.lab, viewer.panes() > 1);
    let is_compared = lab.rivals.iter().any(|rival| rival.role == Role::Compared);
    let mut actors = Vec::new();
    for (index, ((track, role), (_, color))) in lab.tracks().zip(lab.roles()).zip(legend::runs(lab)).enumerate() {
        if !is_split || index == pane || role != Role::Compared {
            let tint = (is_compared || index > 0).then_some(color);
            actors.push(Actor { track, lag: track.lag(lab.shown_time()), role, tint, rank: actors.len() });
        }
    }
    actors
}
