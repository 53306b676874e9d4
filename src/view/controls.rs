//! Describes a control to the page, from the declaration of the parameter that it sets.

use crate::base::error::Result;
use crate::scene::Scene;
use crate::scene::format::Control;
use crate::schema::path::Segment;
use crate::schema::{Effect, Kind};
use serde_json::{Value, json};

/// `opened` is the scene as it was loaded. A range that is left open is chosen from that, so it stays put.
pub fn describe(control: &Control, scene: &Scene, opened: &Scene) -> Result<Value> {
    let place = scene.control(control)?;
    let field = place.field;
    let mut name = field.words();
    if let Some(Segment::Index(index)) = place.segments.last() {
        let axis = ["x", "y", "z", "w"].get(*index).filter(|_| matches!(field.kind.present(), Kind::Tuple(..)));
        name = axis.map_or(format!("{name} {}", index + 1), |axis| format!("{name} {axis}"));
    }
    let mut unit = field.unit;
    if let [Segment::Key(list), Segment::Index(index), _] = place.segments[..]
        && list.key == "parameters"
    {
        (name, unit) = (scene.spec.parameters[index].id.replace('_', " "), &scene.spec.parameters[index].unit);
    }
    // A parameter's name may be a symbol, whose case matters.
    if name.len() > 2 && name.is_char_boundary(1) {
        name = name[..1].to_ascii_uppercase() + &name[1..];
    }
    let mut description = json!({
        "id": control.id,
        "path": control.path,
        "label": control.label.clone().unwrap_or(name),
        "help": field.help.replace('`', ""),
        "unit": unit,
        "value": place.value,
        "isInDegrees": unit == "rad" && scene.place(&control.path)?.value.as_str().is_some_and(|text| text.ends_with('°')),
        "restarts": scene.effect(&control.path)? >= Effect::State,
    });
    match place.kind.present() {
        Kind::Flag => description["kind"] = "flag".into(),
        Kind::Choice(names) | Kind::Either(&Kind::Choice(names), _) => {
            (description["kind"], description["choices"]) = ("choice".into(), names.into())
        }
        kind => {
            let value = opened.control(control).ok().and_then(|place| place.value.as_f64()).unwrap_or(0.0);
            // A value far below the typical one belongs to a scene of another scale.
            let size = match field.typical {
                Some(typical) if value == 0.0 || value.abs() >= typical / 10.0 => typical.max(value.abs()),
                _ if value == 0.0 => 1.0,
                _ => value.abs(),
            };
            let (low, high) = match field.positive {
                true => (size / 10.0, size * 10.0),
                false if field.max <= 4.0 => (field.min, field.max),
                false => ((-2.0 * size).max(field.min), (2.0 * size).min(field.max)),
            };
            let min = control
                .min
                .unwrap_or(control.max.map_or(low, |max| if max > low { low } else { (max - size).max(field.min) }));
            let max = control.max.unwrap_or(if high > min { high } else { min + size });
            description["kind"] = if matches!(kind, Kind::Integer) { "integer" } else { "number" }.into();
            (description["min"], description["max"]) = (min.into(), max.into());
            description["log"] = (min > 0.0 && control.log.unwrap_or(max >= 99.0 * min)).into();
        }
    }
    Ok(description)
}
