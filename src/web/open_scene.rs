//! The scene that a figure shows, with everything that is dropped when another scene replaces it.

use super::analyses::Analyses;
use super::loader::{has_size, size_control};
use crate::base::error::Result;
use crate::scene::Scene;
use crate::share::{Link, Replay, Source};
use crate::view::draw::builder::Textures;
use crate::view::viewer::Viewer;

/// A loaded scene: its runs and their view, where it came from, its images and its analyses.
pub struct OpenScene {
    pub viewer: Viewer,
    pub provenance: Provenance,
    pub textures: Textures,
    pub analyses: Analyses,
}

/// What the link that opened a scene said.
pub struct Provenance {
    /// The gallery or hosted scene that the link named, before any changes. New links can refer to that scene.
    pub origin: Option<(Source, Scene)>,
    pub replay: Option<Replay>,
    /// Whether the link said how large the scene is to be.
    pub has_size: bool,
}

/// Which replay a new link is to hold.
#[derive(Clone, Copy)]
pub enum LinkedReplay {
    None,
    /// The run up to the present.
    SoFar,
    /// The replay that was opened, if the run still follows it.
    Opened,
}

impl OpenScene {
    /// A link to what is shown, and the scene that the link opens. `page` is a fragment of the page's own keys.
    /// Unless `may_refer` is set, the link holds the whole scene and not a reference to the scene's origin.
    pub fn link(&self, page: &str, replay: LinkedReplay, may_refer: bool) -> Result<(Link, &Scene)> {
        let lab = &self.viewer.lab;
        let replay = match replay {
            LinkedReplay::None => None,
            LinkedReplay::SoFar => Some(Replay::of(lab)),
            LinkedReplay::Opened => self.provenance.replay.clone().filter(|_| lab.is_replay()),
        };
        let scene = if replay.is_some() { lab.history().0 } else { lab.world().scene() };
        let origin = self.provenance.origin.as_ref().filter(|_| may_refer).map(|(source, original)| (source, original));
        let page = Link::parse(page)?.page;
        let mut link = Link { orbit: self.viewer.orbit, replay, page, ..Link::to(scene, origin) };
        // If the link left the size out, it would be chosen afresh for each reader.
        if let Some(control) = size_control(scene).filter(|_| !has_size(&link, scene)) {
            link.changes.push((control.path.clone(), scene.place(&control.path)?.value));
        }
        Ok((link, scene))
    }
}
