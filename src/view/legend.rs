//! Which colour and name each thing has, so that the picture, the legend and the plots agree.

use crate::look::Material;
use crate::ode::{Integrator, Method};
use crate::scene::format::SceneSpec;
use crate::schema::Color;
use crate::timeline::Lab;
use crate::timeline::compared_run::Role;

/// The most entries in a legend.
pub const NAMED: usize = 12;

pub fn material<'a>(spec: &'a SceneSpec, id: &Option<String>) -> Option<(usize, &'a Material)> {
    spec.materials.iter().enumerate().find(|(_, material)| Some(&material.id) == id.as_ref())
}

pub fn method_color(integrator: &Integrator) -> Color {
    match integrator.method() {
        Some(Method::Euler) => Color::named("red"),
        Some(Method::EulerCromer) => Color::named("green"),
        Some(Method::PositionVerlet) => Color::named("blue"),
        Some(Method::VelocityVerlet) => Color::named("sky"),
        Some(Method::Midpoint) => Color::named("orange"),
        Some(Method::Rk4) => Color::named("purple"),
        // The palette has run out. These differ from it, and from each other, in lightness as well as hue.
        Some(Method::Yoshida4) => Color::hex(0x999933),
        Some(Method::ImplicitEuler) => Color::hex(0x6f5bd0),
        Some(Method::CrankNicolson) => Color::hex(0x44aa99),
        Some(Method::DormandPrince) => Color::hex(0xa0693c),
        Some(Method::Xpbd) => Color::hex(0xd1478c),
        None => Color::hex(0x66a61e),
    }
}

/// The name and the colour of each of a lab's tracks. Runs of one integrator go by their steps, and take other colours.
pub fn runs(lab: &Lab) -> Vec<(String, Color)> {
    let method_colors: Vec<Color> =
        lab.tracks().map(|run| method_color(&run.world.scene().spec.solver.integrator)).collect();
    let mut spare = (0..6).map(Color::series).filter(|color| !method_colors.contains(color));
    let colors = lab.roles().enumerate().map(|(index, role)| match role {
        Role::Exact | Role::Reference => Color::NEUTRAL,
        Role::Compared => {
            let is_taken = method_colors[..index].contains(&method_colors[index]);
            is_taken.then(|| spare.next()).flatten().unwrap_or(method_colors[index])
        }
    });
    lab.run_names().into_iter().zip(colors).collect()
}

/// The integrator that a member goes by, which it does only in a scene that mixes them.
fn known_by_method(spec: &SceneSpec, member: usize) -> Option<&Integrator> {
    let own = match spec.bodies.get(member) {
        Some(body) if body.fixed => return None,
        Some(body) => body.integrator.as_ref(),
        None => spec.groups[member - spec.bodies.len()].common.integrator.as_ref(),
    };
    own.or((spec.bodies.len() <= NAMED && mixes_methods(spec)).then_some(&spec.solver.integrator))
}

pub fn mixes_methods(spec: &SceneSpec) -> bool {
    spec.groups.iter().any(|group| group.common.integrator.is_some())
        || spec.bodies.iter().any(|body| body.integrator.is_some())
}

pub fn member_label(spec: &SceneSpec, member: usize) -> Option<&str> {
    spec.look(member).label.as_deref().or(known_by_method(spec, member).map(Integrator::title))
}

pub fn member_color(spec: &SceneSpec, member: usize) -> Color {
    let look = spec.look(member);
    let given = look.color.or(look.colors.get(look.colors.len() / 3).copied());
    let given = given.or(material(spec, &look.material).map(|(_, material)| material.color));
    let is_fixed = spec.bodies.get(member).is_some_and(|body| body.fixed);
    let source = member.checked_sub(spec.bodies.len()).map(|group| spec.groups[group].source());
    let is_water = source
        .is_some_and(|source| source.tracers().is_some() || source.fluid().is_some_and(|own| own.density == 1000.0));
    let plain = if is_fixed {
        Color::NEUTRAL
    } else if is_water {
        Color::hex(0x5cb4e8)
    } else {
        Color::series(member)
    };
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
