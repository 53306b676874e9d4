//! Warnings about what a scene is allowed to say, but seldom means.

use super::format::SceneSpec;
use super::groups::Group;
use crate::base::error::{Error, quoted, rounded_number};
use crate::base::limits;
use crate::base::math::Vec3;
use crate::collision::shapes::Surface;
use crate::ode::Integrator;
use crate::pipeline::group::Representation;
#[cfg(subsystem = "emitters")]
use crate::subsystems::emitters::emitter::Emitter;
#[cfg(subsystem = "sph")]
use crate::subsystems::sph::groups::fluid::Fluid;
use serde_json::Value;

/// The surfaces of the obstacles that do not move, each with the index of its obstacle.
type Surfaces = [(usize, Surface)];

pub fn warnings(spec: &SceneSpec, document: &Value) -> Vec<Error> {
    let stationary = spec
        .obstacles
        .iter()
        .enumerate()
        .filter(|(_, obstacle)| obstacle.common.motion.is_none() && obstacle.solid().mesh().is_none());
    let surfaces = stationary.flat_map(|(index, obstacle)| {
        obstacle.solid().surfaces().into_iter().flatten().map(move |surface| (index, surface))
    });
    let surfaces: Vec<_> = surfaces.take(limits::PLANES).collect();
    let mut all: Vec<_> = (0..spec.bodies.len()).filter_map(|index| body(spec, index, &surfaces)).collect();
    #[cfg(subsystem = "emitters")]
    all.extend(spec.groups.iter().enumerate().filter_map(|(index, group)| emitter(group, index, document)));
    all.extend(super::formulas::warnings(spec, document));
    all.extend(mistaken_angles(document));
    all.extend(idle_forces(spec));
    all.extend(unread_meshes(spec));
    all.extend(mismatched_integrators(spec, Representation::Meshed));
    all.extend(mismatched_integrators(spec, Representation::Meshless));
    #[cfg(subsystem = "sph")]
    all.extend(mismatched_fluids(spec, &surfaces));
    all
}

/// A warning if a body has a velocity that is ignored, or starts inside an obstacle.
fn body(spec: &SceneSpec, index: usize, surfaces: &Surfaces) -> Option<Error> {
    let body = &spec.bodies[index];
    let solids = surfaces.iter().filter(|(_, surface)| !surface.is_thin());
    let mut depths =
        solids.map(|(obstacle, surface)| (obstacle, body.radius - surface.nearest(body.position).distance));
    let buried = depths.find(|(_, depth)| *depth > 0.01 * body.radius + 1e-9 * body.position.l1_norm());
    let (key, message) = match (body.velocity != Vec3::ZERO, body.angular_velocity != Vec3::ZERO, buried) {
        (true, ..) if body.fixed => ("velocity", "a fixed body never moves, so this is ignored.".into()),
        (_, true, _) if body.fixed => ("angular_velocity", "a fixed body never turns, so this is ignored.".into()),
        (_, true, _) if body.radius == 0.0 => {
            ("angular_velocity", "a point cannot spin, so this is ignored. Give it a radius.".into())
        }
        (.., Some((obstacle, depth))) if !body.fixed => (
            "position",
            format!(
                "this starts {} m into the solid side of obstacles.{obstacle}, and is pushed out.",
                rounded_number(depth)
            ),
        ),
        _ => return None,
    };
    Some(Error::at(format!("bodies.{index}.{key}"), message))
}

/// A warning if an emitter has a key that it ignores.
#[cfg(subsystem = "emitters")]
fn emitter(group: &Group, index: usize, document: &Value) -> Option<Error> {
    let emitter = group.source().downcast::<Emitter>()?;
    let (key, message) = match (emitter.is_stream(), emitter.rate, emitter.interval) {
        (false, Some(_), _) => ("rate", "only a steady stream has a rate, so this is ignored. Use \"count\"."),
        (true, Some(_), _) if document["groups"][index].get("count").is_some() => {
            ("count", "this is ignored, since the stream also has a \"rate\". Remove one.")
        }
        (true, _, Some(_)) => ("interval", "only bursts have an interval. Set \"timing\" to \"bursts\"."),
        _ if group.common.look.trail > 0.0 => ("look.trail", "an emitter's points leave no trail. Try \"stretch\"."),
        _ => return None,
    };
    Some(Error::at(format!("groups.{index}.{key}"), message))
}

/// Warnings about orientations in which an angle seems to be in the wrong place, or in the wrong unit.
fn mistaken_angles(document: &Value) -> impl Iterator<Item = Error> {
    let lists = document.as_object().into_iter().flatten().filter_map(|(key, list)| Some((key, list.as_array()?)));
    let items = lists.flat_map(|(key, list)| list.iter().enumerate().map(move |(index, item)| (key, index, item)));
    items.filter_map(|(list, index, item)| {
        let orientation = &item["orientation"];
        let is_angle = |part: &Value| {
            part.as_str().is_some_and(|text| ["°", "º", "deg"].iter().any(|end| text.trim_end().ends_with(end)))
        };
        let message = if orientation.as_array().is_some_and(|components| components.iter().any(is_angle)) {
            "these four numbers are a quaternion, and none of them is an angle. To rotate by an angle, write \
             { \"axis\": [0, 0, 1], \"angle\": \"20°\" }."
                .into()
        } else {
            let angle =
                rounded_number(orientation["angle"].as_f64().filter(|angle| angle.abs() > std::f64::consts::TAU)?);
            format!(
                "an angle of {angle} is in radians, and is more than a whole turn. For degrees, write \"{angle}°\"."
            )
        };
        Some(Error::at(format!("{list}.{index}.orientation"), message))
    })
}

/// Warnings about forces on charges, in a scene that has no charge.
fn idle_forces(spec: &SceneSpec) -> impl Iterator<Item = Error> {
    let charges = spec.bodies.iter().map(|body| body.charge).chain(spec.groups.iter().map(|group| group.common.charge));
    let is_neutral = charges.map(f64::abs).sum::<f64>() == 0.0;
    let idle = (0..spec.forces.len()).filter(move |&index| is_neutral && spec.forces[index].properties().needs_charge);
    idle.map(|index| Error::at(format!("forces.{index}"), "this acts on charges, and nothing has a \"charge\"."))
}

fn unread_meshes(spec: &SceneSpec) -> impl Iterator<Item = Error> {
    spec.meshes().filter(|(path, _)| path.starts_with("decorations")).filter_map(|(path, mesh)| {
        let message = format!("the mesh {} was not found, so it is not drawn.", quoted(mesh.file.as_ref()?));
        Some(Error::at(format!("{path}.file"), message))
    })
}

fn passes_through(index: usize, key: &str, other: &str) -> Error {
    let message = format!("this has another {key} than {}, so the two pass through each other.", quoted(other));
    Error::at(format!("groups.{index}"), message)
}

/// A warning if a group of the given kind has another integrator than a sphere or a group that it should collide with.
/// Their contacts are solved inside the integrator's step, so they would pass through each other.
fn mismatched_integrators(spec: &SceneSpec, kind: Representation) -> Option<Error> {
    let is_of_kind = |group: &Group| group.source().representation() == kind;
    let collides = |group: &&Group| is_of_kind(group) || group.source().radius() > 0.0;
    let groups = spec.groups.iter().filter(collides).map(|group| (group.common.id.clone(), &group.common.integrator));
    let spheres = spec.bodies.iter().enumerate().filter(|(_, body)| body.radius > 0.0 && !body.fixed);
    let mut others = groups.chain(spheres.map(|(index, body)| (body.name(index), &body.integrator)));
    let (index, first) = spec.groups.iter().enumerate().find(|(_, group)| is_of_kind(group))?;
    let used =
        |integrator: &'_ Option<Integrator>| integrator.clone().unwrap_or(spec.solver.named_integrator().clone());
    let (other, _) = others.find(|(_, integrator)| used(integrator) != used(&first.common.integrator))?;
    Some(passes_through(index, "integrator", &other))
}

/// A warning if two fluids cannot interact, and no wall stands between them.
#[cfg(subsystem = "sph")]
fn mismatched_fluids(spec: &SceneSpec, surfaces: &Surfaces) -> Option<Error> {
    let mut fluids =
        spec.groups.iter().enumerate().filter_map(|(index, group)| Some((index, group.source().downcast::<Fluid>()?)));
    let (first, fluid) = fluids.next()?;
    let from = fluid.region.centre();
    fluids.find_map(|(index, other)| {
        let key = fluid.differs_from(other)?;
        let ray = other.region.centre() - from;
        let is_apart =
            surfaces.iter().any(|(_, surface)| surface.ray_cast(from, ray).is_some_and(|fraction| fraction < 1.0));
        (!is_apart).then(|| passes_through(index, key, &spec.groups[first].common.id))
    })
}
