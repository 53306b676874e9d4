//! Which colour and name each thing has, so that the picture, the legend and the plots agree.

use crate::integrate::Method;
use crate::look::{Look, Material};
use crate::param::Color;
use crate::scene::format::SceneSpec;

/// A body's or a group's look, by its place among the members.
pub fn look(spec: &SceneSpec, member: usize) -> &Look {
    spec.bodies.get(member).map_or_else(|| &spec.groups[member - spec.bodies.len()].common.look, |body| &body.look)
}

pub fn material<'a>(spec: &'a SceneSpec, id: &Option<String>) -> Option<(usize, &'a Material)> {
    spec.materials.iter().enumerate().find(|(_, material)| Some(&material.id) == id.as_ref())
}

pub fn method_color(method: Method) -> Color {
    Color::named(match method {
        Method::Euler => "red",
        Method::EulerCromer => "green",
        Method::PositionVerlet => "blue",
        Method::VelocityVerlet => "sky",
        Method::Midpoint => "orange",
        Method::Rk4 => "purple",
    })
}

pub fn member_color(spec: &SceneSpec, member: usize) -> Color {
    let look = look(spec, member);
    let (own_method, fixed) = match spec.bodies.get(member) {
        Some(body) => (body.integrator, body.fixed),
        None => (spec.groups[member - spec.bodies.len()].common.integrator, false),
    };
    let given = look.color.or(material(spec, &look.material).map(|(_, material)| material.color));
    given
        .or(own_method.map(method_color))
        .unwrap_or_else(|| if fixed { Color::named("grey") } else { Color::series(member) })
}

/// The colour of a sum in the ledger, by its path.
pub fn energy_color(path: &str) -> Option<Color> {
    Some(Color::named(match path.strip_prefix("energy.")? {
        "kinetic" => "orange",
        "potential" => "blue",
        "dissipated" => "green",
        "supplied" => "purple",
        "error" => "red",
        _ => "grey",
    }))
}

pub fn velocity_color() -> Color {
    Color::named("green")
}

pub fn force_color() -> Color {
    Color::named("red")
}
