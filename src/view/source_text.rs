//! The text that a scene was written as, kept in step with what a user changes.

use super::viewer::Viewer;
use crate::base::error::Result;
use crate::scene::rewrite::rewrite;
use crate::scene::{Scene, changes};
use crate::timeline::Lab;

/// A scene's text, with its comments and its layout.
#[derive(Clone)]
pub struct SourceText {
    text: String,
    /// The scene that the text describes, with its meshes read.
    scene: Scene,
    /// Whether an author has edited the text. If so the run follows the text, and if not the text follows the run.
    is_authored: bool,
}

impl SourceText {
    /// The source text of a scene that has just been read.
    pub fn of(scene: &Scene) -> Self {
        Self { text: scene.text(), scene: scene.clone(), is_authored: false }
    }

    /// Writes the differences between two scenes into the text.
    fn record(&mut self, before: &Scene, after: &Scene) -> Result<()> {
        let scene = match before.is_same_instance(&self.scene) {
            true => after.clone(),
            false => self.scene.with_all(&changes::between(before, after))?,
        };
        self.text = rewrite(&self.text, self.scene.document(), scene.document());
        self.scene = scene;
        Ok(())
    }
}

impl Viewer {
    /// The scene's text. Once an author has edited it, it holds every change that was made, however far the run has been rewound.
    pub fn text(&self) -> String {
        let SourceText { text, scene, is_authored } = &self.source_text;
        if *is_authored { text.clone() } else { rewrite(text, scene.document(), self.lab.world().scene().document()) }
    }

    /// The scene that is running, as a file that has the text's comments and needs no OBJ file beside it.
    pub fn standalone_text(&self) -> Result<String> {
        let text = &self.source_text.text;
        Ok(rewrite(text, Scene::parse(text, "")?.document(), self.lab.world().scene().document()))
    }

    /// Runs the scene that an author's text describes, going on from the present if it can. After an error nothing has changed.
    pub fn adopt(&mut self, text: &str, scene: Scene) -> Result<()> {
        self.lab.adopt(&scene)?;
        // A replay would go on setting the values in its log, so it is restarted as an ordinary run.
        if self.lab.is_replay() {
            self.lab.restart_with(&[])?;
        }
        self.source_text = SourceText { text: text.into(), scene, is_authored: true };
        Ok(())
    }

    /// Makes a user's change to the lab. If an author has edited the scene's text, any change to the scene is also written there.
    pub fn edit(&mut self, change: impl FnOnce(&mut Lab) -> Result<()>) -> Result<()> {
        let before = self.lab.world().scene().clone();
        change(&mut self.lab)?;
        if !self.source_text.is_authored {
            return Ok(());
        }
        let after = self.lab.world().scene();
        if !after.is_same_instance(&before) {
            self.source_text.record(&before, after)?;
        }
        // A run that was rewound to before an edit has lost that edit, and the text has not.
        if after.is_same_instance(&self.source_text.scene) { Ok(()) } else { self.lab.adopt(&self.source_text.scene) }
    }
}
