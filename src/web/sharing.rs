//! A figure's links and exports.

use super::backend;
use super::figure::Figure;
use crate::base::error::{Error, Result};
use crate::scene::import::{Import, is_course};
use crate::scene::{Scene, json, text};
use crate::share::export::Export;
use crate::share::{Link, Replay, Source};
use crate::view::source_text::Manuscript;
use crate::view::viewer::Viewer;
use wasm_bindgen::prelude::*;

/// How the scene in a figure came to be there.
#[derive(Default)]
pub struct Provenance {
    /// The gallery or hosted scene that links can name, before any changes.
    origin: Option<(Source, Scene)>,
    pub replay: Option<Replay>,
    /// Whether the link said how large it is to be.
    pub has_size: bool,
}

/// The message for a name that the gallery lacks. `known` has a space between the names that it has.
#[wasm_bindgen(js_name = notInGallery)]
pub fn not_in_gallery(name: &str, known: &str) -> String {
    crate::share::not_in_gallery(name, known.split(' ')).to_string()
}

#[wasm_bindgen(js_name = isCourseFile)]
pub fn is_course_file(contents: &[u8]) -> bool {
    text::decode(contents).is_ok_and(|text| is_course(&text))
}

#[wasm_bindgen]
impl Figure {
    /// Opens a link's fragment, and returns its warnings as JSON. `contents` is the scene that it names, which the page
    /// has fetched, or the scene to change if it names none. A course file also needs what the importer made of it.
    /// A replay is only begun: `work` runs it.
    pub fn load(&self, fragment: &str, contents: &[u8], name: &str, imported: Option<String>) -> Result<String> {
        let link = Link::parse(&format!("#{fragment}"))?;
        let original = match (&link.source, imported) {
            (Some(Source::Data(text)), _) => Scene::parse(text, "link")?,
            (_, Some(imported)) => Scene::imported(Import::from_value(json::parse(&imported)?), name)?,
            _ => Scene::parse(contents, name)?,
        };
        let meshes = self.change(|screen| std::mem::take(&mut screen.meshes));
        let offered = |file: &str| meshes.iter().find(|(known, _)| known == file);
        let wanted: Vec<_> =
            original.mesh_files().map(|(_, file)| file).filter(|file| offered(file).is_none()).collect();
        if !wanted.is_empty() {
            return Ok(object!({ "wanted": wanted }).to_string());
        }
        let original = original.with_meshes(&|file| offered(file)?.1.clone())?;
        let (scene, has_size) = (link.applied_to(&original)?, backend::has_size(&link, &original));
        let scene = if has_size { scene } else { backend::enlarged(scene, self.change(|screen| screen.choice))? };
        self.open(|size| {
            let mut viewer = Viewer::new(&scene, size)?;
            viewer.orbit = link.orbit;
            viewer.manuscript = Manuscript::of(&original);
            if let Some(replay) = &link.replay {
                viewer.lab.replay(replay.log.clone())?;
            }
            Ok((
                viewer,
                Provenance { origin: link.source.map(|source| (source, original)), replay: link.replay, has_size },
            ))
        })?;
        Ok(object!({ "warnings": link.warnings }).to_string())
    }

    /// Where `load` has only said which mesh files it wants, this gives it one for its next try, or says that there is none.
    #[wasm_bindgen(js_name = offerMesh)]
    pub fn offer_mesh(&self, file: String, contents: Option<Vec<u8>>) {
        self.change(|screen| screen.meshes.push((file, contents)));
    }

    /// The steps in the replay that was opened, if one was.
    #[wasm_bindgen(js_name = replaySteps)]
    pub fn replay_steps(&self) -> Result<Option<f64>> {
        self.read(|_, screen| Ok(screen.provenance.replay.as_ref().map(|replay| replay.steps as f64)))
    }

    /// Sets out for the end of that replay, which `work` then reaches.
    #[wasm_bindgen(js_name = finishReplay)]
    pub fn finish_replay(&self) {
        self.change(|screen| {
            if let (Some(viewer), Some(replay)) = (&mut screen.viewer, &screen.provenance.replay) {
                viewer.lab.allow_to_step(replay.steps);
            }
        });
    }

    /// Sets out from the end of the scene's own run for the moment that was shared, where that is later.
    #[wasm_bindgen(js_name = playOutReplay)]
    pub fn play_out_replay(&self) {
        self.change(|screen| {
            let until = screen.provenance.replay.as_ref().and_then(|replay| replay.until);
            screen.viewer.iter_mut().zip(until).for_each(|(viewer, until)| viewer.lab.allow_to_time(until));
        });
    }

    /// What to tell the user, if that replay has not ended as it was recorded.
    #[wasm_bindgen(js_name = replayMismatch)]
    pub fn replay_mismatch(&self) -> Result<Option<String>> {
        self.read(|viewer, screen| {
            Ok(screen.provenance.replay.as_ref().and_then(|replay| replay.mismatch(viewer.lab.world())))
        })
    }

    /// The fragment of a link to what is shown, and its cautions, as JSON. `page` is a fragment of the page's own keys.
    pub fn link(&self, page: &str, with_replay: bool) -> Result<String> {
        let (link, scene) = self.make_link(page, if with_replay { History::SoFar } else { History::None }, true)?;
        let mut cautions = link.cautions(&scene);
        if with_replay && self.read(|viewer, _| Ok(viewer.lab.world().twin().is_some()))? {
            cautions.push("This run is on the GPU, so its replay will not be the same bit for bit.".into());
        }
        Ok(object!({ "fragment": link.fragment(), "cautions": cautions }).to_string())
    }

    /// The fragment for the address bar. It keeps the whole of a replay that was opened, until something new is done.
    #[wasm_bindgen(js_name = addressFragment)]
    pub fn address_fragment(&self, page: &str) -> Result<String> {
        Ok(self.make_link(page, History::Opened, true)?.0.fragment())
    }

    /// One HTML file. `names` is a JSON list, with a name for each of the `assets`.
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
        let (link, scene) = self.make_link(page, if with_replay { History::SoFar } else { History::None }, false)?;
        let names = json::parse(names)?;
        let named =
            assets.iter().enumerate().map(|(index, bytes)| Some((names[index].as_str()?.to_owned(), bytes.to_vec())));
        let assets: Vec<_> = named.collect::<Option<_>>().ok_or_else(|| Error::new("Each asset needs a name."))?;
        Ok(Export { title: &scene.spec.title, link: &link, base: base.as_deref(), script, assets: &assets }.to_html())
    }
}

/// Which replay a link is to hold.
#[derive(Clone, Copy)]
enum History {
    None,
    /// The run up to the present.
    SoFar,
    /// The replay that was opened, if the run still follows it.
    Opened,
}

impl Figure {
    fn make_link(&self, page: &str, history: History, may_refer: bool) -> Result<(Link, Scene)> {
        self.audit();
        self.read(|viewer, screen| {
            let replay = match history {
                History::None => None,
                History::SoFar => Some(Replay::of(&viewer.lab)),
                History::Opened => screen.provenance.replay.clone().filter(|_| viewer.lab.is_replay()),
            };
            let scene = if replay.is_some() { viewer.lab.history().0 } else { viewer.lab.world().scene() };
            let origin =
                screen.provenance.origin.as_ref().filter(|_| may_refer).map(|(source, original)| (source, original));
            let page = Link::parse(page)?.page;
            let mut link = Link { orbit: viewer.orbit, replay, page, ..Link::to(scene, origin) };
            // Left out, the size would be chosen afresh for each reader.
            if let Some(control) = backend::size_control(scene).filter(|_| !backend::has_size(&link, scene)) {
                link.changes.push((control.path.clone(), scene.place(&control.path)?.value));
            }
            Ok((link, scene.clone()))
        })
    }
}
