//! What the page shows beside the picture. www/engine/readouts.ts has the same shapes.

use super::figure::Screen;
use crate::integrate::Method;
use crate::lab::viewer::Viewer;
use crate::lab::{controls, legend};
use crate::param::Color;
use crate::render::stage;
use crate::scene::format::SceneSpec;
use crate::world::model::Model;
use crate::world::quantity::{Quantity, plotted};
use serde_json::{Value, json};

pub fn about(viewer: &Viewer, dark: bool) -> Value {
    let world = viewer.lab.world();
    let (scene, spec, model) = (world.scene(), &world.scene().spec, world.model());
    let background = stage::background(spec, dark);
    let textures = spec
        .materials
        .iter()
        .enumerate()
        .filter_map(|(material, found)| Some(json!({ "material": material, "path": found.texture.as_ref()? })));
    let plots = spec.plots.iter().zip(plotted(spec, model).unwrap_or_default()).map(
        |(plot, quantities)| json!({ "id": plot.id, "title": plot.title, "lines": lines(&quantities, spec, model) }),
    );
    let quantities = &viewer.lab.recorder.quantities;
    let energies: Vec<Quantity> =
        quantities.iter().filter(|found| found.path.starts_with("energy.")).cloned().collect();
    let methods = Method::ALL.iter().map(|method| {
        (method.name().to_owned(), json!({ "label": method.title(), "color": legend::method_color(*method).to_css() }))
    });
    json!({
        "title": spec.title,
        "description": spec.description,
        "points": model.free.end,
        "springs": model.springs.len(),
        "isRandom": !spec.groups.is_empty(),
        "background": background.to_css(),
        "isDark": stage::is_dark(background),
        "grid": spec.view.grid.then(|| viewer.framing.grid_spacing()),
        "legend": key(spec, model),
        "methods": Value::Object(methods.collect()),
        "mixesMethods": legend::mixes_methods(spec),
        "controls": spec.controls.iter().filter_map(|control| controls::describe(control, scene, &viewer.opened).ok()).collect::<Value>(),
        "energies": lines(&energies, spec, model),
        "plots": plots.collect::<Value>(),
        "columns": quantities.iter().map(|quantity| quantity.path.as_str()).collect::<Value>(),
        "textures": textures.collect::<Value>(),
        "warnings": scene.warnings().iter().map(ToString::to_string).collect::<Value>(),
    })
}

/// The colours in the picture that have names.
fn key(spec: &SceneSpec, model: &Model) -> Value {
    let members = (0..model.members.len())
        .filter_map(|member| Some((legend::member_label(spec, member)?, legend::member_color(spec, member))));
    let velocity = spec.view.velocity_arrows.then(|| ("Velocity", legend::velocity_color()));
    let force = spec.view.force_arrows.then(|| ("Force", legend::force_color()));
    members
        .take(legend::NAMED)
        .chain(velocity)
        .chain(force)
        .map(|(label, color)| json!({ "label": label, "color": color.to_css() }))
        .collect()
}

/// Lines that each belong to another body go by its name and colour. Others go by what they measure.
fn lines(quantities: &[Quantity], spec: &SceneSpec, model: &Model) -> Value {
    let line = |(index, quantity): (usize, &Quantity)| {
        let is_alone = quantities.iter().filter(|other| other.member() == quantity.member()).count() == 1;
        let (label, color) = match quantity.member() {
            Some(member) if is_alone => {
                let label = legend::member_label(spec, member).unwrap_or(&model.members[member].name);
                // Lines of one colour could not be told apart.
                let color = legend::member_color(spec, member);
                let is_shared = quantities
                    .iter()
                    .filter_map(Quantity::member)
                    .any(|other| other != member && legend::member_color(spec, other) == color);
                (label.to_owned(), if is_shared && !legend::mixes_methods(spec) { Color::series(index) } else { color })
            }
            _ => (quantity.name(), legend::energy_color(&quantity.path).unwrap_or(Color::series(index))),
        };
        json!({ "path": quantity.path, "label": label, "color": color.to_css(), "unit": quantity.unit() })
    };
    quantities.iter().enumerate().map(line).collect()
}

pub fn status(viewer: &Viewer, screen: &Screen) -> Value {
    let (lab, world) = (&viewer.lab, viewer.lab.world());
    let (energy, ledger) = world.ledger();
    let selected = viewer.selected_slot().and_then(|slot| {
        let (mut body, point) = (json!(world.body(slot)?), world.point(slot));
        (body["mass"], body["radius"]) = (point.mass.into(), point.radius.into());
        Some(body)
    });
    let (momentum, angular_momentum) = world.momenta();
    json!({
        "revision": lab.revision(),
        "playing": screen.playing,
        "pace": screen.pace.fraction(),
        "halt": lab.halt().map(ToString::to_string),
        "time": world.time(),
        "steps": world.clock().steps,
        "frontier": lab.frontier(),
        "energy": energy,
        "ledger": ledger,
        "momentum": momentum.to_array(),
        "angularMomentum": angular_momentum.to_array(),
        "selected": selected,
    })
}
