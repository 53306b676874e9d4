//! Describes the scene format and the camera to design mode.

use crate::readouts::design::{CameraView, FamilyType, Field, Shape};
use crate::schema::{self, Color, Kind, Language, Record};
use crate::view::viewer::Viewer;

/// The form of the values that a declaration accepts.
pub fn shape(kind: Kind) -> Shape {
    let boxed = |inner: &Kind| Box::new(shape(*inner));
    match kind {
        Kind::Optional(inner) => shape(*inner),
        Kind::Number | Kind::Integer => Shape::Number,
        Kind::Flag => Shape::Flag,
        Kind::Text | Kind::Formula(_) => Shape::Text,
        Kind::Color => {
            Shape::Color { named: Color::NAMED.iter().map(|(name, color)| (*name, color.to_css())).collect() }
        }
        Kind::Choice(choices) => Shape::Choice { choices },
        Kind::Either(plain, record) => Shape::Either { plain: boxed(plain), record: boxed(record) },
        Kind::Tuple(item, length) => Shape::Tuple { item: boxed(item), length },
        Kind::List(item) => Shape::List { item: boxed(item) },
        Kind::Record(record) => Shape::Record { fields: fields(record) },
        Kind::Family(family) => Shape::Family {
            fields: fields(family.common),
            types: family.types.iter().map(|(name, record)| FamilyType { name, fields: fields(record) }).collect(),
        },
    }
}

fn fields(record: &Record) -> Vec<Field> {
    let describe = |field: &schema::Field| Field {
        key: field.key,
        words: field.words(),
        help: field.help,
        shape: shape(field.kind),
        unit: field.unit,
        initial: field.default.map(|default| default()).unwrap_or_default(),
        is_required: field.required(),
        example: field.example,
        heading: field.heading,
        instead_of: field.instead_of,
        names: field.names,
        is_place: field.is_place,
        is_direction: field.is_direction,
        language: language(field),
    };
    record.fields.iter().map(describe).collect()
}

/// The language of any text in a field. Text in place of a number is a formula.
fn language(field: &schema::Field) -> &'static str {
    match field.language {
        Some(Language::Quantities) => "quantities",
        Some(Language::Path) => "path",
        Some(Language::Statement) => "formula",
        None if holds_formulas(field.kind) => "formula",
        None => "plain",
    }
}

fn holds_formulas(kind: Kind) -> bool {
    match kind {
        Kind::Optional(inner) | Kind::List(inner) | Kind::Tuple(inner, _) | Kind::Either(inner, _) => {
            holds_formulas(*inner)
        }
        _ => matches!(kind, Kind::Number | Kind::Integer | Kind::Formula(_)),
    }
}

pub fn camera_view(viewer: &Viewer) -> CameraView {
    let camera = viewer.camera();
    let framing = &viewer.framing;
    let selected = viewer.design.and_then(|design| design.selected);
    let marker = viewer.markers().into_iter().find(|marker| Some(marker.item) == selected);
    CameraView {
        eye: camera.eye.to_array(),
        right: camera.right.to_array(),
        up: camera.up.to_array(),
        forward: camera.forward.to_array(),
        spread: camera.half_extent,
        pixels: viewer.pane_size(),
        centre: framing.bounds.centre().to_array(),
        size: framing.diagonal(),
        grid: framing.grid_spacing(),
        marker: marker.map(|marker| marker.centre.to_array()),
    }
}
