//! Opens the scene of a link, with its meshes, at the size and on the back end that suit this machine.

use super::engine;
use super::open_scene::{OpenScene, Provenance};
use crate::base::error::Result;
use crate::readouts::sharing::LoadOutcome;
use crate::scene::Scene;
use crate::scene::format::Control;
use crate::share::{Link, Source};
use crate::timeline::backend::Choice;
use crate::view::source_text::SourceText;
use crate::view::viewer::Viewer;

/// What a figure's next scene is opened with.
#[derive(Default)]
pub struct SceneLoader {
    /// The back end that the user has chosen, which holds from one scene to the next.
    pub backend: Choice,
    /// The path of each mesh file that the page has looked for, with its contents if it was found.
    offered_meshes: Vec<(String, Option<Vec<u8>>)>,
}

impl SceneLoader {
    /// Supplies a mesh file for the next call of [`Self::open`], or says with `None` that the file does not exist.
    pub fn offer_mesh(&mut self, path: String, contents: Option<Vec<u8>>) {
        self.offered_meshes.push((path, contents));
    }

    /// Applies a link to the scene `original`, and opens the result for a picture of `size` CSS pixels.
    /// No scene is returned while the outcome lists meshes that the page has yet to offer.
    pub fn open(&mut self, link: Link, original: Scene, size: [f64; 2]) -> Result<(Option<OpenScene>, LoadOutcome)> {
        let meshes = std::mem::take(&mut self.offered_meshes);
        let offered = |path: &str| meshes.iter().find(|(known, _)| known == path);
        let paths = original.mesh_files().map(|(_, path)| path);
        let wanted_meshes: Vec<_> = paths.filter(|path| offered(path).is_none()).map(str::to_owned).collect();
        if !wanted_meshes.is_empty() {
            return Ok((None, LoadOutcome { wanted_meshes, warnings: Vec::new() }));
        }
        let original = original.with_meshes(&|path| offered(path)?.1.clone())?;
        let scene = link.applied_to(&original)?;
        let has_size = has_size(&link, &original);
        let scene = if has_size { scene } else { self.sized_for_gpu(scene)? };

        let mut viewer = Viewer::new(&scene, size)?;
        viewer.orbit = link.orbit;
        viewer.source_text = SourceText::of(&original);
        if let Some(replay) = &link.replay {
            viewer.lab.replay(replay.log.clone())?;
        }
        viewer.lab.set_device(engine::host().as_ref());
        // Only the CPU takes a replay to its very end.
        let prefers_cpu = link.replay.is_some() && self.backend == Choice::Auto;
        viewer.lab.choose_backend(if prefers_cpu { Choice::Cpu } else { self.backend });

        let origin = link.source.map(|source| (source, original));
        let provenance = Provenance { origin, replay: link.replay, has_size };
        let scene = OpenScene { viewer, provenance, textures: Default::default(), analyses: Default::default() };
        Ok((Some(scene), LoadOutcome { wanted_meshes, warnings: link.warnings }))
    }

    /// The scene at its `size_on_gpu` if a hardware GPU may take its steps, and otherwise the scene as it is.
    fn sized_for_gpu(&self, scene: Scene) -> Result<Scene> {
        let has_gpu = self.backend != Choice::Cpu && engine::host().is_some_and(|device| device.is_hardware());
        match size_control(&scene).filter(|_| has_gpu) {
            Some(control) => scene.with(&control.path, control.size_on_gpu.into()),
            None => Ok(scene),
        }
    }
}

/// The control that sets how large a scene is, if the scene has one.
pub fn size_control(scene: &Scene) -> Option<&Control> {
    scene.spec.controls.iter().find(|control| control.size_on_gpu.is_some())
}

/// Whether a link says how large its scene is to be.
pub fn has_size(link: &Link, scene: &Scene) -> bool {
    let is_set = |control: &Control| link.changes.iter().any(|(path, _)| *path == control.path);
    link.replay.is_some() || matches!(link.source, Some(Source::Data(_))) || size_control(scene).is_some_and(is_set)
}
