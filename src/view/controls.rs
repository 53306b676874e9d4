//! Describes a control to the page, from the declaration of the parameter that it sets.

use crate::base::error::Result;
use crate::readouts::about::{self, ControlInput};
use crate::scene::Scene;
use crate::scene::format::Control;
use crate::schema::path::Segment;
use crate::schema::{Effect, Field, Kind};

/// The label, the present value and the range of a control. A range that the control leaves open is chosen from
/// `opened`, the scene as it was loaded, so that the range does not move with the value.
pub fn describe(control: &Control, scene: &Scene, opened: &Scene) -> Result<about::Control> {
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
        let parameter = &scene.spec.parameters[index];
        name = parameter.id.replace('_', " ");
        unit = &parameter.unit;
    }
    // A parameter's name may be a symbol, whose case matters.
    if name.len() > 2 && name.is_char_boundary(1) {
        name = name[..1].to_ascii_uppercase() + &name[1..];
    }
    let is_in_degrees =
        unit == "rad" && scene.place(&control.path)?.value.as_str().is_some_and(|text| text.ends_with('°'));
    let restarts = scene.effect(&control.path)? >= Effect::State;
    let input = match place.kind.present() {
        Kind::Flag => ControlInput::Flag { value: place.value },
        Kind::Choice(choices) | Kind::Either(&Kind::Choice(choices), _) => {
            ControlInput::Choice { value: place.value, choices }
        }
        kind => {
            let opening_value = opened.control(control).ok().and_then(|place| place.value.as_f64()).unwrap_or(0.0);
            let [min, max] = slider_range(control, field, opening_value);
            let log = min > 0.0 && control.log.unwrap_or(max >= 99.0 * min);
            let is_integer = matches!(kind, Kind::Integer);
            ControlInput::Number { value: place.value, min, max, log, is_integer, is_in_degrees }
        }
    };
    Ok(about::Control {
        id: control.id.clone(),
        path: control.path.clone(),
        label: control.label.clone().unwrap_or(name),
        help: field.help.replace('`', ""),
        unit: unit.into(),
        restarts,
        input,
    })
}

/// The two ends of a slider. An end that the control does not give is chosen around `value`, within the field's limits.
fn slider_range(control: &Control, field: &Field, value: f64) -> [f64; 2] {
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
    let min =
        control.min.unwrap_or(control.max.map_or(low, |max| if max > low { low } else { (max - size).max(field.min) }));
    let max = control.max.unwrap_or(if high > min { high } else { min + size });
    [min, max]
}
