//! Compiles a scene into a model and the points at the start.

use super::model::{Member, Model, Part};
use super::names::Names;
use crate::contact::Scenery;
use crate::error::{Error, Result, quoted};
use crate::forces::Force;
use crate::forces::spring::{End, Spring, SpringSpec};
use crate::geometry::Ball;
use crate::limits;
use crate::math::{Quat, Random, Real, Vec3};
use crate::points::{Point, Points};
use crate::scene::format::{Body, SceneSpec};
use std::ops::Range;

/// Points that nothing couples are stepped this many at a time, so that all the stages of a step work in the cache.
const TILE: usize = 1024;

/// A point, as its member and its number within that.
type Link = (usize, usize);

pub fn compile<R: Real>(spec: &SceneSpec) -> Result<(Model, Points<R>)> {
    let mut members = members(spec);
    let links = links(spec, &members)?;
    let mut parts = lay_out(&mut members, &links);
    let points = populate(spec, &members)?;
    let count = points.len();
    let free = parts.first().map_or(count, |part| part.slots.start)..count;
    let mut restitutions: Vec<_> = members.iter().filter_map(|m| Some((m.slots.clone(), m.restitution?))).collect();
    restitutions.sort_unstable_by_key(|(slots, _)| (slots.start, slots.end));
    let model = Model {
        springs: springs(spec, &members, &links, &points, &mut parts),
        forces: forces(spec, &members)?,
        scenery: scenery(spec)?,
        has_spheres: members.iter().any(|member| member.radius > 0.0),
        gravity: spec.gravity,
        contact: spec.contact.clone(),
        dt: spec.solver.dt,
        members,
        free,
        parts,
        restitutions,
    };
    Ok((model, points))
}

/// The members with the right number of slots each, which [`lay_out`] then moves to their places.
fn members(spec: &SceneSpec) -> Vec<Member> {
    let bodies = spec.bodies.iter().enumerate().map(|(index, body)| Member {
        name: body.name(index),
        slots: 0..1,
        is_group: false,
        fixed: body.fixed,
        method: body.integrator.unwrap_or(spec.solver.integrator),
        radius: body.radius,
        restitution: body.restitution,
    });
    let groups = spec.groups.iter().map(|group| Member {
        name: group.common.id.clone(),
        slots: 0..group.source().count(),
        is_group: true,
        fixed: false,
        method: group.common.integrator.unwrap_or(spec.solver.integrator),
        radius: group.source().radius(),
        restitution: group.common.restitution,
    });
    bodies.chain(groups).collect()
}

/// The two points of each spring.
fn links(spec: &SceneSpec, members: &[Member]) -> Result<Vec<[Link; 2]>> {
    let names = Names::new(members)?;
    let link = |between: &[String; 2]| {
        let ends =
            [names.point(&between[0]).map_err(|e| e.within(0))?, names.point(&between[1]).map_err(|e| e.within(1))?];
        let [first, second] = ends.map(|(member, _)| &members[member]);
        if ends[0] == ends[1] {
            return Err(Error::new(format!(
                "both ends are on {}. A spring joins two different bodies.",
                quoted(&between[0])
            )));
        }
        if !first.fixed && !second.fixed && first.method != second.method {
            let [first, second] =
                [first, second].map(|member| format!("{} ({})", quoted(&member.name), member.method.name()));
            return Err(Error::new(format!(
                "this spring couples {first} to {second}, and bodies that a force couples must share one integrator. \
                 Remove their own \"integrator\", or give both the same."
            )));
        }
        Ok(ends)
    };
    let springs = spec.springs.iter().enumerate();
    springs
        .map(|(index, spring)| link(&spring.between).map_err(|e| e.within(format!("springs.{index}.between"))))
        .collect()
}

/// Gives each member its slots: fixed ones first, then by integrator, with those that springs hold kept together.
fn lay_out(members: &mut [Member], links: &[[Link; 2]]) -> Vec<Part> {
    let mut sprung = vec![false; members.len()];
    links.iter().flatten().for_each(|&(member, _)| sprung[member] = true);
    let keys: Vec<_> = members.iter().zip(sprung).map(|(m, sprung)| (!m.fixed).then_some((m.method, sprung))).collect();
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_unstable_by_key(|&member| (keys[member], member));

    let (mut parts, mut next) = (Vec::new(), 0);
    for alike in order.chunk_by(|&a, &b| keys[a] == keys[b]) {
        let first = next;
        for &member in alike {
            members[member].slots = next..next + members[member].slots.len();
            next = members[member].slots.end;
        }
        if let Some((method, sprung)) = keys[alike[0]] {
            let size = if sprung { next - first } else { TILE };
            let tiles = (first..next).step_by(size).map(|start| start..(start + size).min(next));
            parts.extend(tiles.map(|slots| Part { slots, method, springs: Vec::new(), rotors: Vec::new() }));
        }
    }
    parts
}

pub fn point_of(body: &Body) -> Point {
    Point {
        position: body.position,
        velocity: body.velocity,
        orientation: Quat::normalized(body.orientation).unwrap_or(Quat::IDENTITY),
        spin: body.angular_velocity,
        mass: body.mass,
        radius: body.radius,
    }
}

/// A point without the motion that its member cannot have.
pub fn restrained(mut point: Point, member: &Member) -> Point {
    if member.fixed {
        point.velocity = Vec3::ZERO;
    }
    if member.fixed || member.radius == 0.0 {
        point.spin = Vec3::ZERO;
    }
    point
}

fn populate<R: Real>(spec: &SceneSpec, members: &[Member]) -> Result<Points<R>> {
    let turned = spec.bodies.iter().any(|body| point_of(body).orientation != Quat::IDENTITY);
    let count = members.iter().map(|member| member.slots.len()).sum();
    let mut points = Points::<R>::new(count, turned || members.iter().any(|member| member.radius > 0.0));
    let mut spheres = Vec::new();
    for (index, member) in members.iter().enumerate() {
        let mut slots = member.slots.clone();
        let mut add =
            |point: Point| points.set(slots.next().expect("a group makes its count"), restrained(point, member));
        let path = if let Some(body) = spec.bodies.get(index) {
            add(point_of(body));
            format!("bodies.{index}")
        } else {
            let (index, mut random) = (index - spec.bodies.len(), Random::new(spec.seed, &member.name));
            let path = format!("groups.{index}");
            spec.groups[index].source().make(&mut random, &spheres, &mut add).map_err(|error| error.within(&path))?;
            path
        };
        for point in member.slots.clone().map(|slot| points.get(slot)) {
            let sizes = [point.mass, 1.0 / point.mass, point.radius];
            if !point.motion().chain(sizes).all(f64::is_finite) {
                return Err(Error::at(
                    path,
                    "a number here is too large or too small for f32. Set solver.precision to \"f64\".",
                ));
            }
            if point.radius > 0.0 {
                spheres.push(Ball { centre: point.position, radius: point.radius });
            }
        }
    }
    Ok(points)
}

/// The springs, each also listed in the part that it moves.
fn springs<R: Real>(
    spec: &SceneSpec,
    members: &[Member],
    links: &[[Link; 2]],
    points: &Points<R>,
    parts: &mut [Part],
) -> Vec<Spring> {
    let mut springs = Vec::with_capacity(links.len());
    for (declared, link) in spec.springs.iter().zip(links) {
        let ends = [0, 1].map(|side| End {
            slot: members[link[side].0].slots.start + link[side].1,
            offset: declared.offsets[side],
            rotor: None,
        });
        let SpringSpec { stiffness, damping, damping_mode: mode, .. } = *declared;
        let spring = Spring { ends, stiffness, rest_length: 0.0, damping, mode };
        if let Some(part) = parts.iter_mut().find(|part| ends.iter().any(|end| part.slots.contains(&end.slot))) {
            let turns = |end: &&End| {
                part.slots.contains(&end.slot) && end.offset != Vec3::ZERO && points.get(end.slot).radius > 0.0
            };
            part.rotors.extend(ends.iter().filter(turns).map(|end| end.slot));
            part.springs.push(springs.len());
        }
        springs.push(Spring { rest_length: declared.rest_length.unwrap_or_else(|| spring.length(points)), ..spring });
    }
    for part in parts {
        part.rotors.sort_unstable();
        part.rotors.dedup();
        for &spring in &part.springs {
            springs[spring].ends.iter_mut().for_each(|end| end.rotor = part.rotors.binary_search(&end.slot).ok());
        }
    }
    springs
}

fn forces(spec: &SceneSpec, members: &[Member]) -> Result<Vec<(Force, Vec<Range<usize>>)>> {
    let names = Names::new(members)?;
    let mut forces = Vec::new();
    for (index, force) in spec.forces.iter().enumerate() {
        let find = |(at, name): (usize, &String)| {
            names.member(name).map_err(|e| e.within(format!("forces.{index}.acts_on.{at}")))
        };
        let chosen: Vec<usize> = match &force.common.acts_on {
            Some(ids) => ids.iter().enumerate().map(find).collect::<Result<_>>()?,
            None => (0..members.len()).collect(),
        };
        let mut slots: Vec<_> =
            chosen.iter().map(|&m| &members[m]).filter(|m| !m.fixed).map(|m| m.slots.clone()).collect();
        slots.sort_unstable_by_key(|slots| (slots.start, slots.end));
        slots.dedup_by(|next, joined| {
            let meets = next.start <= joined.end;
            joined.end = if meets { next.end } else { joined.end };
            meets
        });
        forces.push((force.clone(), slots));
    }
    Ok(forces)
}

fn scenery(spec: &SceneSpec) -> Result<Scenery> {
    let mut surfaces = Vec::new();
    for (index, obstacle) in spec.obstacles.iter().enumerate() {
        let own = obstacle.solid().surfaces().map_err(|error| error.within(format!("obstacles.{index}")))?;
        surfaces.extend(own.into_iter().map(|surface| (surface, obstacle.common.restitution)));
    }
    let scenery = Scenery::new(surfaces);
    if scenery.plane_count() > limits::PLANES {
        let (count, limit) = (scenery.plane_count(), limits::PLANES);
        return Err(Error::at(
            "obstacles",
            format!("these make {count} planes, and the limit is {limit}. Use triangles for some."),
        ));
    }
    Ok(scenery)
}
