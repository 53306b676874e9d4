//! Which colour and name each thing has, so that the picture, the legend and the plots agree.

use crate::integrate::Method;
use crate::look::{Look, Material};
use crate::param::Color;
use crate::scene::format::SceneSpec;

/// The most entries in a legend.
pub const NAMED: usize = 12;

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

/// The integrator that a member goes by, which it does only in a scene that mixes them.
fn known_by_method(spec: &SceneSpec, member: usize) -> Option<Method> {
    let own = match spec.bodies.get(member) {
        Some(body) if body.fixed => return None,
        Some(body) => body.integrator,
        None => spec.groups[member - spec.bodies.len()].common.integrator,
    };
    own.or((spec.bodies.len() <= NAMED && mixes_methods(spec)).then_some(spec.solver.integrator))
}

pub fn mixes_methods(spec: &SceneSpec) -> bool {
    spec.groups.iter().any(|group| group.common.integrator.is_some())
        || spec.bodies.iter().any(|body| body.integrator.is_some())
}

pub fn member_label(spec: &SceneSpec, member: usize) -> Option<&str> {
    look(spec, member).label.as_deref().or(known_by_method(spec, member).map(Method::title))
}

pub fn member_color(spec: &SceneSpec, member: usize) -> Color {
    let look = look(spec, member);
    let given = look.color.or(material(spec, &look.material).map(|(_, material)| material.color));
    let is_fixed = spec.bodies.get(member).is_some_and(|body| body.fixed);
    let plain = if is_fixed { Color::NEUTRAL } else { Color::series(member) };
    given.or_else(|| known_by_method(spec, member).map(method_color)).unwrap_or(plain)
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
