//! A figure's part in design mode. The page edits the scene's text, and www/design/declarations.ts has these shapes.

use super::figure::Figure;
use crate::base::error::{Error, Result};
use crate::formula::outline;
use crate::scene::format::ROOT;
use crate::scene::import::Import;
use crate::scene::rewrite::rewrite;
use crate::scene::{Scene, json};
use crate::schema::{Field, Formulas, Kind, Language, Record, check};
use crate::sim::World;
use crate::view::design::{Design, Item, List};
use crate::view::framing::Framing;
use crate::view::viewer::Viewer;
use js_sys::{Function, Uint8Array};
use serde_json::Value;
use wasm_bindgen::prelude::*;

/// Every key of the format, from which the page makes its editor.
#[wasm_bindgen]
pub fn declarations() -> String {
    kind(ROOT.kind).to_string()
}

/// The scene that a text says, as JSON: as it is `written`, and `workedOut`, with numbers in place of its formulas.
#[wasm_bindgen(js_name = readScene)]
pub fn read_scene(text: &str) -> Result<String> {
    let scene = Scene::parse(text, "")?;
    Ok(object!({ "written": scene.document().clone(), "workedOut": scene.worked_out().clone() }).to_string())
}

/// Writes the differences between two scenes, each given as JSON, into a text that says the first.
#[wasm_bindgen(js_name = rewrite)]
pub fn rewrite_text(text: &str, before: &str, after: &str) -> Result<String> {
    let (before, typed) = (json::parse(before)?, json::parse(after)?);
    // What was typed in a field comes as text, and a number is better written as one. Any mistake is found when the text is run.
    let mut tidied = typed.clone();
    let is_good = check(&mut tidied, ROOT.kind, ROOT, &mut Formulas::Found(&mut false)).is_ok();
    Ok(rewrite(text, &before, if is_good { &tidied } else { &typed }))
}

/// A text with the contents of some OBJ files written into it. `meshes` gives the bytes of the one at a path, or nothing.
#[wasm_bindgen(js_name = withMeshes)]
pub fn with_meshes(text: &str, meshes: &Function) -> Result<String> {
    let scene = Scene::parse(text, "")?;
    Ok(rewrite(text, scene.document(), scene.with_meshes(&reader(meshes))?.document()))
}

/// The JSON text of what the importer has made of a course file.
#[wasm_bindgen(js_name = importedText)]
pub fn imported_text(imported: &str) -> Result<String> {
    Ok(Scene::imported(Import::from_value(json::parse(imported)?), "")?.to_json())
}

/// The tokens of a formula, as JSON. Each `start` is an offset in a JavaScript string.
#[wasm_bindgen(js_name = formulaTokens)]
pub fn formula_tokens(formula: &str) -> String {
    let offset = |column: usize| formula.chars().take(column).map(char::len_utf16).sum::<usize>();
    let tokens = outline(formula).into_iter();
    tokens
        .map(|own| object!({ "start": offset(own.column), "text": own.text, "isName": own.is_name }))
        .collect::<Value>()
        .to_string()
}

fn reader(files: &Function) -> impl Fn(&str) -> Option<Vec<u8>> {
    |path| Some(files.call1(&JsValue::NULL, &path.into()).ok()?.dyn_into::<Uint8Array>().ok()?.to_vec())
}

/// What any text in a field is written in. Text in place of a number is a formula.
fn language(field: &Field) -> &'static str {
    fn holds_formulas(kind: Kind) -> bool {
        match kind {
            Kind::Optional(inner) | Kind::List(inner) | Kind::Tuple(inner, _) | Kind::Either(inner, _) => {
                holds_formulas(*inner)
            }
            _ => matches!(kind, Kind::Number | Kind::Integer | Kind::Formula(_)),
        }
    }
    match field.language {
        Some(Language::Quantities) => "quantities",
        Some(Language::Path) => "path",
        Some(Language::Statement) => "formula",
        None if holds_formulas(field.kind) => "formula",
        None => "plain",
    }
}

fn fields(record: &Record) -> Value {
    let field = |field: &Field| {
        object!({
            "key": field.key,
            "words": field.words(),
            "help": field.help,
            "shape": kind(field.kind),
            "unit": field.unit,
            "initial": field.default.map(|default| default()),
            "isRequired": field.required(),
            "example": field.example,
            "heading": field.heading,
            "insteadOf": field.instead_of,
            "names": field.names,
            "isPlace": field.is_place,
            "isDirection": field.is_direction,
            "language": language(field),
        })
    };
    record.fields.iter().map(field).collect()
}

fn kind(declared: Kind) -> Value {
    let (name, key, detail) = match declared {
        Kind::Optional(inner) => return kind(*inner),
        Kind::Number | Kind::Integer => ("number", "", Value::Null),
        Kind::Flag => ("flag", "", Value::Null),
        Kind::Text | Kind::Formula(_) => ("text", "", Value::Null),
        Kind::Color => {
            let named = |(name, color): &(&str, crate::schema::Color)| Value::from([*name, &color.to_css()]);
            ("color", "named", crate::schema::Color::NAMED.iter().map(named).collect())
        }
        Kind::Choice(names) => ("choice", "choices", names.into()),
        Kind::Either(plain, record) => {
            return object!({ "kind": "either", "plain": kind(*plain), "record": kind(*record) });
        }
        Kind::Tuple(item, length) => return object!({ "kind": "tuple", "item": kind(*item), "length": length }),
        Kind::List(item) => ("list", "item", kind(*item)),
        Kind::Record(record) => ("record", "fields", fields(record)),
        Kind::Family(family) => {
            let types = family.types.iter().map(|(name, record)| object!({ "name": *name, "fields": fields(record) }));
            return object!({ "kind": "family", "fields": fields(family.common), "types": types.collect::<Value>() });
        }
    };
    super::object_of(&["kind", key], &mut [name.into(), detail])
}

#[wasm_bindgen]
impl Figure {
    /// Switches design mode on or off, with an item of a list selected or with none.
    pub fn design(&self, is_on: bool, list: &str, index: usize) -> Result<()> {
        let selected = List::ALL.iter().find(|known| known.name() == list).map(|&list| Item { list, index });
        self.act(|viewer| {
            (viewer.design, viewer.selected) = (is_on.then_some(Design { selected }), None);
            Ok(())
        })
    }

    /// Runs the scene that an author's text says. `meshes` gives the bytes of the OBJ file at a path, or nothing.
    /// If the text has a mistake, nothing changes, and the mistake is returned as JSON.
    pub fn edit(&self, text: &str, meshes: &Function) -> Option<String> {
        let scene = Scene::parse(text, "").and_then(|scene| scene.with_meshes(&reader(meshes)));
        let mut error = scene.and_then(|scene| self.act(|viewer| viewer.adopt(text, scene))).err()?;
        if error.file.is_some() {
            // The line is one of a mesh's file.
            error = Error::new(error.to_string());
        }
        Some(object!({ "path": error.path, "line": error.line, "message": error.message }).to_string())
    }

    /// The scene's text, with its comments and with every change that the user has made.
    pub fn text(&self) -> Result<String> {
        self.read(|viewer, _| Ok(viewer.text()))
    }

    /// The text of the scene that is running, with its meshes written into it.
    #[wasm_bindgen(js_name = wholeText)]
    pub fn whole_text(&self) -> Result<String> {
        self.read(|viewer, _| viewer.whole_text())
    }

    /// Frames the scene as it is now. The frame stays put while it is edited.
    pub fn reframe(&self) -> Result<()> {
        self.act(|Viewer { lab, framing, opened, .. }| {
            *opened = lab.world().scene().clone();
            World::new(opened).map(|start| *framing = Framing::of(&start))
        })
    }

    pub fn hit(&self, x: f64, y: f64, slop: f64) -> Result<Option<String>> {
        self.read(|viewer, _| {
            Ok(viewer.hit([x, y], slop).map(|hit| {
                let grip = hit.grip.map(|grip| grip.to_array());
                object!({ "list": hit.item.list.name(), "index": hit.item.index, "grip": grip }).to_string()
            }))
        })
    }

    /// The camera and the frame, for drawing handles.
    pub fn sight(&self) -> Result<String> {
        self.read(|viewer, _| {
            let (camera, framing) = (viewer.camera(), &viewer.framing);
            let selected = viewer.design.and_then(|design| design.selected);
            let marker = viewer.markers().into_iter().find(|marker| Some(marker.item) == selected);
            let [eye, right, up, forward, centre] =
                [camera.eye, camera.right, camera.up, camera.forward, framing.bounds.centre()].map(|vector| vector.to_array());
            Ok(object!({
                "eye": eye, "right": right, "up": up, "forward": forward, "spread": camera.spread, "pixels": viewer.size(),
                "centre": centre, "size": framing.size(), "grid": framing.grid_spacing(),
                "marker": marker.map(|marker| marker.centre.to_array()),
            })
            .to_string())
        })
    }
}
