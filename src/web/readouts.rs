//! What the page shows beside the picture. www/engine/readouts.ts has the same shapes.

use super::screen::Screen;
use crate::ode::{Integrator, Method};
use crate::pipeline::model::Model;
use crate::scene::format::{Dataset, SceneSpec};
use crate::scene::histogram::Histogram;
use crate::scene::view::{BuiltInPlots, PlotSwitches};
use crate::schema::Color;
use crate::sim::quantity::{Quantity, paths, plotted};
use crate::timeline::Lab;
use crate::timeline::compared_run::Role;
use crate::view::draw::builder;
use crate::view::force_diagram::Arrow;
use crate::view::viewer::Viewer;
use crate::view::{controls, labels, legend};
use serde_json::{Value, json};

pub fn about(viewer: &Viewer, screen: &Screen) -> Value {
    let (world, dark) = (viewer.lab.world(), screen.dark);
    let (scene, spec, model) = (world.scene(), &world.scene().spec, world.model());
    let background = builder::background(spec, dark);
    let textures = spec
        .materials
        .iter()
        .enumerate()
        .filter_map(|(material, found)| Some(object!({ "material": material, "path": found.texture.as_deref()? })));
    let plots = spec.plots.iter().zip(plotted(spec, model).unwrap_or_default()).map(|(plot, quantities)| {
        let (x, ys) = (&quantities[0], &quantities[1..]);
        let title = if plot.title.is_empty() { labels::title(ys, spec, model) } else { plot.title.clone() };
        let mut described = object!({ "id": plot.id.as_deref(), "title": title, "lines": lines(ys, spec, model) });
        described["x"] = line(x, &labels::full_name(x, spec, model), Color::NEUTRAL, model);
        (described["logX"], described["logY"], described["wholeRun"]) =
            (plot.log_x.into(), plot.log_y.into(), plot.whole_run.into());
        let dots = |(data, color): (&Dataset, &str)| {
            let mut dots = key_of(&data.label, Color::named(color));
            dots["points"] = data.points.concat().into();
            dots
        };
        described["data"] = plot.data.iter().zip(["red", "purple", "green", "grey"]).map(dots).collect();
        described
    });
    let quantities = &viewer.lab.track.recorder.quantities;
    let energies: Vec<Quantity> =
        quantities.iter().filter(|found| legend::energy_color(&found.path).is_some()).take(6).cloned().collect();
    let methods = Method::ALL.iter().map(|method| {
        (method.name().to_owned(), key_of(method.facts().title, legend::method_color(&Integrator::BuiltIn(*method))))
    });
    let runs = legend::runs(&viewer.lab).into_iter().zip(viewer.lab.tracks().zip(viewer.lab.roles())).map(
        |((label, color), (track, role))| {
            let mut run = key_of(&label, color);
            (run["isTruth"], run["dt"]) = ((role != Role::Compared).into(), track.world.model().dt.into());
            run
        },
    );
    object!({
        "title": spec.title.as_str(),
        "description": spec.description.as_str(),
        "answer": spec.answer.as_str(),
        "tool": spec.view.tool.name(),
        "speed": spec.view.speed,
        "integrator": integrator(&spec.solver.integrator),
        "isAdaptive": model.is_adaptive || !model.waters.fluids.is_empty(),
        "hasVariableStep": model.has_variable_step(),
        "runs": runs.collect::<Value>(),
        "quantities": paths(model),
        "measurements": model.watch.gauges.iter().map(|gauge| json!([gauge.label, gauge.unit])).collect::<Value>(),
        "points": (0..model.members.len()).filter(|&own| model.members[own].nursery.is_none()).map(|own| world.living(own).len()).sum::<usize>(),
        "simplePoints": model.slot_count() - model.free.end,
        "scales": scales(viewer),
        "size": super::backend::size_control(scene).map(|own| object!({ "path": own.path.as_str(), "isShared": screen.provenance.has_size })),
        "emitters": model.nurseries.len(),
        "showsFields": spec.forces.iter().any(|force| force.law::<f64>().site().is_some()).then(|| viewer.shows_fields()),
        "springs": model.spring_count(),
        "canBeCut": model.structures().flat_map(|own| &own.pieces).any(|piece| piece.character.can_be_cut),
        "isRandom": !spec.groups.is_empty() || model.forces.iter().any(|(_, reach)| !reach.drawn.is_empty()),
        "background": background.to_css(),
        "isDark": builder::is_dark(background),
        "grid": spec.view.grid.then(|| viewer.framing.grid_spacing()),
        "legend": key(spec, model),
        "methods": Value::Object(methods.collect()),
        "mixesMethods": legend::mixes_methods(spec),
        "controls": spec.controls.iter().filter_map(|control| controls::describe(control, scene, &viewer.opened).ok()).collect::<Value>(),
        "energies": lines(&energies, spec, model),
        "plots": plots.collect::<Value>(),
        "histograms": spec.histograms.iter().map(histogram).collect::<Value>(),
        "switches": switches(&spec.view.plots),
        "columns": quantities.iter().map(|quantity| quantity.path.as_str()).collect::<Value>(),
        "textures": textures.collect::<Value>(),
        "warnings": viewer.lab.warnings().map(|warning| warning.to_string()).collect::<Value>(),
    })
}

/// The legends of what is coloured by a quantity, once each.
fn scales(viewer: &Viewer) -> Value {
    let (world, mut scales) = (viewer.lab.world(), Vec::new());
    let shown = (0..world.model().members.len()).filter(|&member| world.scene().spec.look(member).visible);
    for scale in shown.filter_map(|member| viewer.scale(member)).take(legend::NAMED) {
        let ([label, unit], colors) =
            (scale.title(), scale.colors.iter().map(|color| color.to_css()).collect::<Value>());
        let described = object!({ "label": label, "unit": unit, "range": scale.range, "colors": colors });
        if !scales.contains(&described) {
            scales.push(described);
        }
    }
    scales.into()
}

/// The switches that a scene has set on the built-in plots. The others are null.
fn switches(plots: &BuiltInPlots) -> Value {
    let of = |own: &PlotSwitches| object!({ "logX": own.log_x, "logY": own.log_y, "wholeRun": own.whole_run });
    object!({ "energy": of(&plots.energy), "error": of(&plots.error), "step": of(&plots.step) })
}

fn histogram(own: &Histogram) -> Value {
    let line = |label: &str, color: &str| key_of(label, Color::named(color));
    let lines =
        [line("Count", "blue")].into_iter().chain(own.expected.as_ref().map(|_| line(&own.expected_label, "red")));
    let x = object!({ "label": own.label.as_str(), "unit": own.unit.as_str() });
    object!({ "id": own.id.as_str(), "title": own.title.as_str(), "x": x, "lines": lines.collect::<Value>(), "logY": own.log_y })
}

pub fn key_of(label: &str, color: Color) -> Value {
    object!({ "label": label, "color": color.to_css() })
}

fn integrator(integrator: &Integrator) -> Value {
    let mut described = key_of(integrator.title(), legend::method_color(integrator));
    described["steps"] = integrator.steps().into();
    if let Some(facts) = integrator.method().map(Method::facts) {
        described["facts"] = object!({ "order": facts.order, "symplectic": facts.symplectic, "summary": facts.summary, "equations": facts.equations });
    }
    described
}

fn line(quantity: &Quantity, label: &str, color: Color, model: &Model) -> Value {
    let mut line = key_of(label, color);
    (line["path"], line["unit"]) = (quantity.path.as_str().into(), quantity.unit(model).into());
    line["isOfMotion"] = quantity.is_of_motion().into();
    line
}

/// The colours in the picture that have names.
fn key(spec: &SceneSpec, model: &Model) -> Value {
    let members = (0..model.members.len())
        .filter_map(|member| Some((legend::member_label(spec, member)?, legend::member_color(spec, member))));
    let velocity = spec.view.velocity_arrows.then(|| ("Velocity", legend::velocity_color()));
    let force = spec.view.force_arrows.then(|| ("Force", legend::force_color()));
    members.take(legend::NAMED).chain(velocity).chain(force).map(|(label, color)| key_of(label, color)).collect()
}

fn lines(quantities: &[Quantity], spec: &SceneSpec, model: &Model) -> Value {
    let keys = quantities.iter().zip(labels::line_keys(quantities, spec, model));
    keys.map(|(quantity, (label, color))| line(quantity, &label, color, model)).collect()
}

pub fn status(viewer: &Viewer, screen: &Screen) -> Value {
    let (lab, world) = (&viewer.lab, viewer.lab.world());
    let selected = viewer.selected_slot().and_then(|slot| {
        let (mut body, point) = (json!(world.body(slot)?), world.point(slot));
        (body["mass"], body["radius"]) = (point.mass.into(), point.radius.into());
        let arrow = |arrow: &Arrow| {
            let mut described = key_of(&arrow.label, arrow.color);
            (described["size"], described["ends"]) = (arrow.force.length().into(), arrow.ends.into());
            described
        };
        body["forces"] = viewer.force_arrows().iter().map(arrow).collect();
        Some(body)
    });
    let walk = viewer.walk().map(|walk| {
        object!({ "index": walk.index, "count": walk.frames.len(), "line": walk.frames[walk.index].line, "magnification": walk.magnification })
    });
    let run = |track: &crate::timeline::run::Track| {
        let (world, halt) = (&track.world, track.halt.as_ref().map(ToString::to_string));
        let measured: Value = world.readings().iter().map(|reading| reading.value).collect();
        object!({ "halt": halt, "time": world.time(), "evaluations": world.clock().force_evaluations, "measured": measured })
    };
    object!({
        "revision": lab.revision(),
        "playing": screen.playing,
        "pace": screen.pace.fraction(),
        "isOnGpu": world.twin().is_some(),
        "halt": lab.halt().map(ToString::to_string),
        "stopped": world.clock().has_stopped,
        "isOver": lab.is_over(),
        "time": lab.time(),
        "steps": world.clock().steps,
        "population": world.population(),
        "frontier": lab.frontier(),
        "selected": selected,
        "runs": lab.tracks().map(run).collect::<Value>(),
        "panes": (viewer.panes() > 1).then(|| viewer.grid()),
        "walk": walk,
    })
}

pub fn readings(lab: &Lab) -> Value {
    let ((energy, ledger), (momentum, angular_momentum)) = (lab.world().ledger(), lab.world().momenta());
    object!({
        "energy": json!(energy),
        "ledger": json!(ledger),
        "momentum": momentum.to_array(),
        "angularMomentum": angular_momentum.to_array(),
        "errors": lab.tracks().map(|track| track.world.ledger().0.error).collect::<Value>(),
    })
}
