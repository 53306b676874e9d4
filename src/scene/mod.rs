//! Scenes: reading them in either format, checking them, and changing them by path.

pub mod automatic;
pub mod changes;
#[cfg(not(all(target_arch = "wasm32", feature = "web")))]
pub mod course;
pub mod decorations;
pub mod experiment;
pub mod format;
pub mod formulas;
pub mod groups;
pub mod histogram;
pub mod import;
pub mod json;
mod meshes;
mod obj;
mod parameters;
pub mod rewrite;
mod rules;
#[cfg(test)]
mod tests;
pub mod text;
pub mod view;
mod warnings;

use crate::base::error::{Error, Result};
use crate::schema::path::{ResolvedPath, Segment};
use crate::schema::{Effect, Formulas, Param, check};
use format::{ROOT, SceneSpec, VERSION};
use import::Import;
use serde_json::Value;
use std::sync::Arc;

/// A checked scene: what a person wrote, before anything runs. Cloning one is cheap.
#[derive(Clone)]
pub struct Scene {
    /// The scene as written, with its spelling normalised. Defaults are not filled in.
    document: Arc<Value>,
    /// The document with its formulas evaluated.
    evaluated: Arc<Value>,
    /// The scene as Rust types, with its defaults filled in.
    pub(crate) spec: Arc<SceneSpec>,
    origin: Arc<Origin>,
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("title", &self.spec.title).finish_non_exhaustive()
    }
}

/// Where a scene came from, so that a message can name the file and the line.
struct Origin {
    file: String,
    lines: Lines,
    warnings: Vec<Error>,
}

/// How to find the line of a scene's file that a path came from.
enum Lines {
    Unknown,
    /// The text of a JSON file, which is searched only when there is something to report.
    Json(String),
    /// The line of each path's element in a course file.
    Listed(Vec<(String, usize)>),
}

impl Origin {
    /// Adds the file and the line to an error.
    fn locate(&self, mut error: Error) -> Error {
        error.line = error.line.or_else(|| match &self.lines {
            Lines::Unknown => None,
            Lines::Json(text) => json::line_of(text, &error.path),
            Lines::Listed(lines) => {
                let path = format!("{}.", error.path);
                lines.iter().find(|(item, _)| path.starts_with(&format!("{item}."))).map(|(_, line)| *line)
            }
        });
        if matches!(self.lines, Lines::Listed(_)) && error.line.is_some() && !error.path.is_empty() {
            error.path = import::element_of(&error.path);
        }
        error.in_file(&self.file)
    }
}

impl Scene {
    /// Reads the contents of a JSON scene or a course `.scene` file. `name` is what messages call it.
    ///
    /// No other file is read. A scene that names an OBJ file needs `kinelab convert` first, which puts the mesh into it.
    pub fn parse(contents: impl AsRef<[u8]>, name: &str) -> Result<Self> {
        let in_file = |error: Error| error.in_file(name);
        let text = text::decode(contents.as_ref()).map_err(in_file)?;
        #[cfg(not(all(target_arch = "wasm32", feature = "web")))]
        if import::is_course(&text) {
            return Self::imported(course::import(&text, name).map_err(in_file)?, name);
        }
        let document = json::parse(&text).map_err(in_file)?;
        Self::checked(document, Arc::new(Origin { file: name.into(), lines: Lines::Json(text), warnings: Vec::new() }))
    }

    pub(crate) fn imported(Import { document, lines, warnings }: Import, name: &str) -> Result<Self> {
        Self::checked(document, Arc::new(Origin { file: name.into(), lines: Lines::Listed(lines), warnings }))
    }

    /// Validates a document, evaluates its formulas and reads it into a scene.
    fn checked(mut document: Value, origin: Arc<Origin>) -> Result<Self> {
        let read = || {
            if let Some(version) = document["version"].as_f64().filter(|version| *version > VERSION as f64) {
                let message = format!(
                    "this scene has format version {version}, and this Kinelab reads up to {VERSION}. \
                     Open it in a newer Kinelab."
                );
                return Err(Error::at("version", message));
            }
            automatic::check_not_named(&document)?;
            let mut has_formulas = false;
            check(&mut document, ROOT.kind, ROOT, &mut Formulas::Detect(&mut has_formulas))?;
            let parameters = parameters::read(&document)?;
            let document = Arc::new(document);
            let mut evaluated = document.clone();
            if has_formulas {
                check(Arc::make_mut(&mut evaluated), ROOT.kind, ROOT, &mut Formulas::Evaluate(&parameters))?;
            }
            let mut spec = SceneSpec::read(&evaluated);
            meshes::resolve(&mut spec)?;
            rules::check(&spec, &evaluated)?;
            formulas::check_work(&spec, &document)?;
            Ok(Self { document, evaluated, spec: Arc::new(spec), origin: origin.clone() })
        };
        read().map_err(|error| origin.locate(error))
    }

    /// Changes one value, as `--set` does. `path` has dots between keys and list positions or ids, such as
    /// `bodies.bob.mass`, and `json` is the new value. After an error the scene is as it was.
    pub fn set(&mut self, path: &str, json: &str) -> Result<()> {
        *self = self.with(path, json::parse_loosely(json).map_err(|error| error.within(path))?)?;
        Ok(())
    }

    /// The scene with one value changed.
    pub(crate) fn with(&self, path: &str, value: Value) -> Result<Self> {
        self.with_all(&[(path.into(), value)])
    }

    /// The scene with several values changed. The rules that span keys are checked only after the last change.
    pub(crate) fn with_all(&self, changes: &[(String, Value)]) -> Result<Self> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        let mut document = Value::clone(&self.document);
        let mut origin = self.origin.clone();
        for (path, value) in changes {
            let place = ResolvedPath::find(&document, ROOT, path)?;
            if automatic::is_asked_for(&place, value) {
                automatic::remove_named_solver(&mut document);
                continue;
            }
            let mut value = value.clone();
            // A null removes a key, so that its default applies again.
            if !value.is_null() || !matches!(place.segments.last(), Some(Segment::Key(_))) {
                let within = |error: Error| error.within(path);
                let mut has_formulas = false;
                check(&mut value, place.kind, place.field, &mut Formulas::Detect(&mut has_formulas)).map_err(within)?;
                // A mistake in this value must not be blamed on the line of the file that it replaces.
                if has_formulas && changes.len() == 1 && !path.starts_with("parameters") {
                    let parameters = self.spec.parameter_values();
                    check(&mut value.clone(), place.kind, place.field, &mut Formulas::Evaluate(&parameters))
                        .map_err(within)?;
                }
            }
            place.write(&mut document, value);
            // Once a list or a record has been replaced, the file's line numbers are not valid.
            if place.kind.has_fields() {
                origin = Arc::new(Origin {
                    file: origin.file.clone(),
                    lines: Lines::Unknown,
                    warnings: origin.warnings.clone(),
                });
            }
        }
        Self::checked(document, origin)
    }

    /// Resolves a path in the scene's document.
    pub(crate) fn place(&self, path: &str) -> Result<ResolvedPath> {
        ResolvedPath::find(&self.document, ROOT, path)
    }

    /// The values that a change at this path affects: the value itself, and every formula that depends on it.
    pub(crate) fn affected(&self, path: &str) -> Result<Vec<ResolvedPath>> {
        let place = self.place(path)?;
        let dependants = parameters::dependants(&place, &self.spec, &self.document, &self.evaluated);
        Ok([place].into_iter().chain(dependants.iter().filter_map(|path| self.place(path).ok())).collect())
    }

    /// What a change at this path does to a run.
    pub(crate) fn effect(&self, path: &str) -> Result<Effect> {
        Ok(self.affected(path)?.iter().map(ResolvedPath::effect).fold(Effect::Looks, Effect::max))
    }

    /// Checks a control against this scene, and resolves the path that it sets.
    pub(crate) fn control(&self, control: &format::Control) -> Result<ResolvedPath> {
        rules::control(control, &self.evaluated)
    }

    /// Whether `other` is a clone of this scene, with no value set on either since.
    pub(crate) fn is_same_instance(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document)
    }

    /// Whether the scene was imported from a course `.scene` file.
    pub(crate) fn is_from_course_file(&self) -> bool {
        matches!(self.origin.lines, Lines::Listed(_))
    }

    /// The scene's JSON as written, with its formulas as text.
    pub(crate) fn document(&self) -> &Value {
        &self.document
    }

    /// The scene's JSON with its formulas evaluated.
    pub(crate) fn evaluated(&self) -> &Value {
        &self.evaluated
    }

    /// The scene as version 1 JSON, laid out for reading.
    pub fn to_json(&self) -> String {
        json::pretty(&self.document)
    }

    /// The text of a scene that has just been read. A course file, or JSON on one line with no comment, is laid out afresh.
    pub(crate) fn text(&self) -> String {
        let has_layout = |text: &str| text.trim().contains('\n') || rewrite::has_comments(text);
        match &self.origin.lines {
            Lines::Json(text) if has_layout(text) => text.clone(),
            _ => self.to_json(),
        }
    }

    /// Warnings about what is odd in the scene but does not stop it from running.
    pub fn warnings(&self) -> Vec<Error> {
        const SHOWN: usize = 20;
        let all = self.origin.warnings.iter().cloned().chain(warnings::warnings(&self.spec, &self.document));
        all.take(SHOWN).map(|warning| self.locate(warning)).collect()
    }

    /// Adds the file and the line to a message about this scene.
    pub(crate) fn locate(&self, error: Error) -> Error {
        self.origin.locate(error)
    }

    /// A warning that the texture of this material could not be used.
    pub(crate) fn missing_texture(&self, material: usize, reason: &str) -> Error {
        let file = crate::base::error::quoted(self.spec.materials[material].texture.as_deref().unwrap_or_default());
        let message = format!("the texture {file} {reason}, so the material is drawn plain.");
        self.locate(Error::at(format!("materials.{material}.texture"), message))
    }
}
