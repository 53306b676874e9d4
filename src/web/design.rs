//! A figure's part in design mode. The page edits the scene's text, and www/design/declarations.ts has these shapes.

use super::figure::Figure;
use crate::error::Result;
use crate::lab::design::{Design, Item, List};
use crate::lab::framing::Framing;
use crate::lab::viewer::Viewer;
use crate::param::{Field, Kind, Record};
use crate::scene::Scene;
use crate::scene::format::ROOT;
use crate::world::World;
use serde_json::Value;
use wasm_bindgen::prelude::*;

/// Every key of the format, from which the page makes its editor.
#[wasm_bindgen]
pub fn declarations() -> String {
    kind(ROOT.kind).to_string()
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
            let named = |(name, color): &(&str, crate::param::Color)| Value::from([*name, &color.to_css()]);
            ("color", "named", crate::param::Color::NAMED.iter().map(named).collect())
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

    /// Makes the scene that of this text. If it cannot, nothing changes, and the mistake is returned as JSON.
    pub fn edit(&self, text: &str) -> Option<String> {
        // An edit in the picture comes on one line, and its warnings must have the lines that the source will show.
        let laid_out = |scene: Scene| if text.contains('\n') { Ok(scene) } else { Scene::parse(scene.to_json(), "") };
        let error = self.act(|viewer| viewer.lab.adopt(&laid_out(Scene::parse(text, "")?)?)).err()?;
        Some(object!({ "path": error.path, "line": error.line, "message": error.message }).to_string())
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

    /// The scene with its formulas worked out.
    #[wasm_bindgen(js_name = workedOut)]
    pub fn worked_out(&self) -> Result<String> {
        self.read(|viewer, _| Ok(viewer.lab.world().scene().worked_out().to_string()))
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
