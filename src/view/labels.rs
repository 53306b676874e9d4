//! The words and the colours that a plot has for its quantities.

use super::legend;
use crate::pipeline::model::Model;
use crate::scene::format::SceneSpec;
use crate::schema::Color;
use crate::sim::quantity::Quantity;

/// A body's or a group's id, or "body 2" for a body that has none.
fn member_name(spec: &SceneSpec, model: &Model, member: usize) -> String {
    match spec.bodies.get(member) {
        Some(body) if body.id.is_none() => format!("body {member}"),
        _ => model.members[member].name.clone(),
    }
}

/// A quantity's name with the body or the group that it belongs to, such as "Velocity x of bob".
pub fn full_name(quantity: &Quantity, spec: &SceneSpec, model: &Model) -> String {
    let name = quantity.name(model);
    match quantity.member() {
        Some(member) => format!("{name} of {}", member_name(spec, model, member)),
        None => name,
    }
}

/// The heading of a plot that has no title in its scene, made from the names of its quantities.
pub fn title(lines: &[Quantity], spec: &SceneSpec, model: &Model) -> String {
    let names: Vec<String> = lines.iter().map(|line| line.name(model)).collect();
    let owners: Option<Vec<String>> = lines.iter().map(|line| Some(member_name(spec, model, line.member()?))).collect();
    let is_uniform = |words: &[String]| !words.is_empty() && words.iter().all(|word| *word == words[0]);
    match owners {
        Some(owners) if is_uniform(&owners) => format!("{} of {}", names.join(", "), owners[0]),
        Some(owners) if is_uniform(&names) => format!("{} of {}", names[0], owners.join(", ")),
        _ => lines.iter().map(|line| full_name(line, spec, model)).collect::<Vec<_>>().join(", "),
    }
}

/// The label and the colour of each line of a plot. A line that is its body's only one takes that body's name and colour. Any
/// other line is named by what it measures, and also by its body if the plot has several bodies.
pub fn line_keys(lines: &[Quantity], spec: &SceneSpec, model: &Model) -> Vec<(String, Color)> {
    let members = || lines.iter().filter_map(Quantity::member);
    let key = |(index, line): (usize, &Quantity)| {
        let Some(member) = line.member() else {
            return (line.name(model), legend::energy_color(&line.path).unwrap_or(Color::series(index)));
        };
        let color = legend::member_color(spec, member);
        if lines.len() == 1 {
            return (line.name(model), color);
        }
        if members().filter(|other| *other == member).count() > 1 {
            let has_others = members().any(|other| other != member);
            return (if has_others { full_name(line, spec, model) } else { line.name(model) }, Color::series(index));
        }
        // Lines of one colour could not be told apart.
        let is_shared = members().any(|other| other != member && legend::member_color(spec, other) == color);
        let label = legend::member_label(spec, member).map_or_else(|| member_name(spec, model, member), str::to_owned);
        (label, if is_shared && !spec.has_member_integrators() { Color::series(index) } else { color })
    };
    lines.iter().enumerate().map(key).collect()
}
