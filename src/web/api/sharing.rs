//! Opening links and their replays, and making links and exports. `page` is always a fragment of the page's own keys.

use super::Figure;
use crate::base::error::{Error, Result};
use crate::readouts::sharing::SharedLink;
use crate::scene::import::{Import, is_course};
use crate::scene::{Scene, json, text};
use crate::share::export::Export;
use crate::share::{Link, Source};
use crate::web::open_scene::{LinkedReplay, OpenScene};
use crate::web::report::to_json;
use wasm_bindgen::prelude::*;

/// The message for a name that the gallery lacks. `known` has the gallery's names, with spaces between them.
#[wasm_bindgen(js_name = notInGallery)]
pub fn not_in_gallery(name: &str, known: &str) -> String {
    crate::share::not_in_gallery(name, known.split(' ')).to_string()
}

#[wasm_bindgen(js_name = isCourseFile)]
pub fn is_course_file(contents: &[u8]) -> bool {
    text::decode(contents).is_ok_and(|text| is_course(&text))
}

fn replay_so_far(is_wanted: bool) -> LinkedReplay {
    if is_wanted { LinkedReplay::SoFar } else { LinkedReplay::None }
}

#[wasm_bindgen]
impl Figure {
    /// Opens a link's fragment, and returns the `LoadOutcome`. If that fails, the old scene stays.
    ///
    /// `contents` is the scene that the link names, which the page has fetched, or the scene to change if it names none.
    /// A course file also needs `imported`, the importer's output. A replay is only begun: `work` runs it.
    pub fn load(&self, fragment: &str, contents: &[u8], name: &str, imported: Option<String>) -> Result<String> {
        let link = Link::parse(&format!("#{fragment}"))?;
        let original = match (&link.source, imported) {
            (Some(Source::Data(text)), _) => Scene::parse(text, "link")?,
            (_, Some(imported)) => Scene::imported(Import::from_value(json::parse(&imported)?), name)?,
            _ => Scene::parse(contents, name)?,
        };
        self.change(|state| {
            let (scene, outcome) = state.loader.open(link, original, state.viewport.size)?;
            if scene.is_some() {
                state.scene = scene;
                state.playback.restart_clock();
            }
            Ok(to_json(&outcome))
        })
    }

    /// Supplies a mesh file that `load` has asked for, for its next try. With no `contents`, the file does not exist.
    #[wasm_bindgen(js_name = offerMesh)]
    pub fn offer_mesh(&self, path: String, contents: Option<Vec<u8>>) {
        self.change(|state| state.loader.offer_mesh(path, contents));
    }

    /// The number of steps in the replay that the link held, if it held one.
    #[wasm_bindgen(js_name = replaySteps)]
    pub fn replay_steps(&self) -> Result<Option<f64>> {
        Ok(self.scene()?.provenance.replay.as_ref().map(|replay| replay.steps as f64))
    }

    /// Sets a goal for `work`: the last step of the replay that the link held.
    #[wasm_bindgen(js_name = finishReplay)]
    pub fn finish_replay(&self) {
        self.change(|state| {
            if let Some(OpenScene { viewer, provenance, .. }) = &mut state.scene
                && let Some(replay) = &provenance.replay
            {
                viewer.lab.set_goal_step(replay.steps);
            }
        });
    }

    /// Sets a goal for `work`: the moment that was shared, if compared runs had outlasted the scene's own run by then.
    #[wasm_bindgen(js_name = playOutReplay)]
    pub fn play_out_replay(&self) {
        self.change(|state| {
            if let Some(OpenScene { viewer, provenance, .. }) = &mut state.scene
                && let Some(until) = provenance.replay.as_ref().and_then(|replay| replay.until)
            {
                viewer.lab.set_goal_time(until);
            }
        });
    }

    /// The warning for the user, if the link's replay has not ended in the state that was recorded.
    #[wasm_bindgen(js_name = replayMismatch)]
    pub fn replay_mismatch(&self) -> Result<Option<String>> {
        let scene = self.scene()?;
        Ok(scene.provenance.replay.as_ref().and_then(|replay| replay.mismatch(scene.viewer.lab.world())))
    }

    /// The `SharedLink` to what is shown.
    pub fn link(&self, page: &str, with_replay: bool) -> Result<String> {
        let open = self.audited_scene()?;
        let (link, scene) = open.link(page, replay_so_far(with_replay), true)?;
        let mut cautions = link.cautions(scene);
        if with_replay && open.viewer.lab.world().is_on_device() {
            cautions.push("This run is on the GPU, so its replay will not be the same bit for bit.".into());
        }
        Ok(to_json(&SharedLink { fragment: link.fragment(), cautions }))
    }

    /// The fragment for the address bar. It keeps the whole of a replay that was opened, until the user changes the run.
    /// If the link would be too large to open, the fragment has only the camera and the page's keys, and names no scene.
    #[wasm_bindgen(js_name = addressFragment)]
    pub fn address_fragment(&self, page: &str) -> Result<String> {
        let (link, _) = self.audited_scene()?.link(page, LinkedReplay::Opened, true)?;
        let openable = link.openable_fragment();
        Ok(openable.unwrap_or_else(|| Link { orbit: link.orbit, page: link.page, ..Link::default() }.fragment()))
    }

    /// The text of one HTML file that shows the figure offline. `names` is a JSON list, with a name for each of the `assets`.
    #[wasm_bindgen(js_name = exportHtml)]
    pub fn export_html(
        &self,
        page: &str,
        with_replay: bool,
        base: Option<String>,
        script: &str,
        names: &str,
        assets: Vec<js_sys::Uint8Array>,
    ) -> Result<String> {
        let open = self.audited_scene()?;
        let (link, scene) = open.link(page, replay_so_far(with_replay), false)?;
        let names = json::parse(names)?;
        let named =
            assets.iter().enumerate().map(|(index, bytes)| Some((names[index].as_str()?.to_owned(), bytes.to_vec())));
        let assets: Vec<_> = named.collect::<Option<_>>().ok_or_else(|| Error::new("Each asset needs a name."))?;
        Ok(Export { title: &scene.spec.title, link: &link, base: base.as_deref(), script, assets: &assets }.to_html())
    }
}
