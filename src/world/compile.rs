//! Compiles a scene into a model and the points at the start.

use super::measure::Watch;
use super::model::{Member, Model, Part};
use super::names::Names;
use super::nursery::Nursery;
use crate::contact::{Materials, Scenery, finish_of, obstacles};
use crate::error::{Error, Result, quoted};
use crate::forces::spring::{End, Spring, SpringSpec};
use crate::forces::{Force, Reach};
use crate::formula::Parameters;
use crate::geometry::Ball;
use crate::groups::census;
use crate::integrate::{Integrator, Stepper};
use crate::limits;
use crate::math::{Quat, Random, Real, Vec3, sort};
use crate::points::{Point, Points};
use crate::scene::format::{Body, SceneSpec};

/// Points that nothing couples are stepped this many at a time, so that all the stages of a step work in the cache.
pub const TILE: usize = 1024;

/// A point, as its member and its number within that.
type Link = (usize, usize);

/// `survivors` gives the points that each member is to take over from a run under way.
pub fn compile<R: Real>(spec: &SceneSpec, survivors: &dyn Fn(usize) -> usize) -> Result<(Model, Points<R>)> {
    let mut model = outline(spec, survivors)?;
    let points = populate(spec, &model)?;
    attach_springs(spec, &mut model, &|slot| points.get(slot));
    model.watch = Watch::new(spec, &mut model)?;
    Ok((model, points))
}

/// All of the model that does not depend on where the points are.
fn outline(spec: &SceneSpec, survivors: &dyn Fn(usize) -> usize) -> Result<Model> {
    let parameters = spec.parameter_values();
    let (mut members, steppers) = members(spec, &parameters)?;
    let (bodies, lasting) = (spec.bodies.len(), members.iter().map(|member| member.slots.len()).sum());
    let lineages = census::take(&spec.groups, spec.solver.dt, lasting, &|group| survivors(bodies + group))?;
    for (index, lineage) in lineages.iter().enumerate() {
        let member = &mut members[bodies + lineage.group];
        (member.slots, member.nursery) = (0..lineage.room, Some(index));
    }
    let (links, chosen) = (links(spec, &members, &steppers)?, acted_on(spec, &members, &steppers)?);
    let mut coupled = vec![false; members.len()];
    links.iter().flatten().for_each(|&(member, _)| coupled[member] = true);
    for (_, members) in spec.forces.iter().zip(&chosen).filter(|(force, _)| force.nature().couples) {
        members.iter().for_each(|&member| coupled[member] = true);
    }
    let mut parts = lay_out(&mut members, &coupled);
    let count = members.iter().map(|member| member.slots.len()).sum();
    let births: usize = lineages.iter().map(|lineage| lineage.births).sum();
    let (mut forces, mut effort) = (Vec::new(), count + 3 * links.len() + 50 * births);
    for (index, (force, chosen)) in spec.forces.iter().zip(&chosen).enumerate() {
        let name = force.common.id.clone().unwrap_or(format!("forces.{index}"));
        let reach =
            Reach { drawn: force.law::<f64>().draw(&mut Random::new(spec.seed, &name)), ..reach(&members, chosen) };
        effort += force.law::<f64>().effort(reach.count()).map_err(|error| error.within(format!("forces.{index}")))?;
        for part in parts.iter_mut().filter(|_| !force.nature().is_conservative) {
            part.is_conservative &=
                !reach.free.iter().any(|slots| slots.start < part.slots.end && part.slots.start < slots.end);
        }
        forces.push((force.clone(), reach));
    }
    let spring = |(declared, link): (&SpringSpec, &[Link; 2])| {
        let end = |side: usize| End {
            slot: members[link[side].0].slots.start + link[side].1,
            offset: declared.offsets[side],
            rotor: None,
        };
        let SpringSpec { stiffness, damping, damping_mode: mode, .. } = *declared;
        Spring { ends: [0, 1].map(end), stiffness, rest_length: 0.0, damping, mode }
    };
    let mut materials = Materials::new(&spec.contact);
    let finish = |member: usize| (members[member].slots.clone(), materials.number(members[member].finish));
    Ok(Model {
        springs: spec.springs.iter().zip(&links).map(spring).collect(),
        finishes: by_slot(&members, 0..members.len()).into_iter().map(finish).filter(|(_, own)| *own > 0).collect(),
        nurseries: nurseries(spec, &members, &lineages),
        scenery: scenery(spec, &mut materials)?,
        has_spheres: members.iter().any(|member| member.radius > 0.0),
        free: parts.first().map_or(count, |part| part.slots.start)..count,
        gravity: spec.gravity,
        materials,
        dt: spec.solver.dt,
        tolerance: spec.solver.tolerance,
        energy_tolerance: spec.solver.energy_tolerance,
        is_adaptive: parts.iter().any(|part| steppers[part.stepper].is_adaptive()),
        watch: Watch::default(),
        solution: None,
        members,
        parts,
        forces,
        steppers,
        effort,
        parameters,
    })
}

/// The members with the right number of slots each, which [`lay_out`] then moves to their places, and their integrators.
fn members(spec: &SceneSpec, parameters: &Parameters) -> Result<(Vec<Member>, Vec<Stepper>)> {
    let mut steppers =
        vec![spec.solver.integrator.compile(parameters).map_err(|error| error.within("solver.integrator"))?];
    let mut stepper = |own: &Option<Integrator>, list: &str, index: usize| {
        let Some(own) = own else { return Ok(0) };
        if let Some(known) = steppers.iter().position(|stepper| stepper.integrator == *own) {
            return Ok(known);
        }
        steppers.push(own.compile(parameters).map_err(|error| error.within(format!("{list}.{index}.integrator")))?);
        Ok(steppers.len() - 1)
    };
    let mut members = Vec::new();
    for (index, body) in spec.bodies.iter().enumerate() {
        members.push(Member {
            name: body.name(index),
            slots: 0..1,
            is_group: false,
            fixed: body.fixed,
            stepper: stepper(&body.integrator, "bodies", index)?,
            radius: body.radius,
            finish: finish_of!(body),
            inertia_factor: body.inertia_factor,
            charge: body.charge,
            nursery: None,
        });
    }
    for (index, group) in spec.groups.iter().enumerate() {
        members.push(Member {
            name: group.common.id.clone(),
            slots: 0..group.source().count(),
            is_group: true,
            fixed: false,
            stepper: stepper(&group.common.integrator, "groups", index)?,
            radius: group.source().radius(),
            finish: finish_of!(group.common),
            inertia_factor: group.common.inertia_factor,
            charge: group.common.charge,
            nursery: None,
        });
    }
    Ok((members, steppers))
}

fn nurseries(spec: &SceneSpec, members: &[Member], lineages: &[census::Lineage]) -> Vec<Nursery> {
    let member = |lineage: &census::Lineage| spec.bodies.len() + lineage.group;
    let rank = |lineage: &census::Lineage| (members[member(lineage)].slots.start, lineage.group);
    let nursery = |(index, lineage): (usize, &census::Lineage)| Nursery {
        slots: members[member(lineage)].slots.clone(),
        vacancy: lineages.iter().filter(|other| rank(other) < rank(lineage)).count(),
        emitter: lineage.emitter.clone(),
        parent: lineage.parent,
        has_children: lineages.iter().any(|other| other.parent == Some(index)),
        random: Random::new(spec.seed, &members[member(lineage)].name),
    };
    lineages.iter().enumerate().map(nursery).collect()
}

/// Checks that the free ones among some members, which `what` couples, have one integrator.
fn share_a_stepper<'a>(members: impl Iterator<Item = &'a Member>, steppers: &[Stepper], what: &str) -> Result<()> {
    let mut free = members.filter(|member| !member.fixed);
    let Some(pair) = free.next().and_then(|first| Some([first, free.find(|other| other.stepper != first.stepper)?]))
    else {
        return Ok(());
    };
    let [first, second] =
        pair.map(|member| format!("{} ({})", quoted(&member.name), steppers[member.stepper].integrator.name()));
    Err(Error::new(format!(
        "this {what} couples {first} to {second}, and bodies that a force couples must share one integrator. \
         Remove their own \"integrator\", or give both the same."
    )))
}

/// The two points of each spring.
fn links(spec: &SceneSpec, members: &[Member], steppers: &[Stepper]) -> Result<Vec<[Link; 2]>> {
    let names = Names::new(members)?;
    let link = |between: &[String; 2]| {
        let ends =
            [names.point(&between[0]).map_err(|e| e.within(0))?, names.point(&between[1]).map_err(|e| e.within(1))?];
        if ends[0] == ends[1] {
            return Err(Error::new(format!(
                "both ends are on {}. A spring joins two different bodies.",
                quoted(&between[0])
            )));
        }
        share_a_stepper(ends.iter().map(|(member, _)| &members[*member]), steppers, "spring").map(|()| ends)
    };
    let springs = spec.springs.iter().enumerate();
    springs
        .map(|(index, spring)| link(&spring.between).map_err(|e| e.within(format!("springs.{index}.between"))))
        .collect()
}

/// The members that each force acts on.
fn acted_on(spec: &SceneSpec, members: &[Member], steppers: &[Stepper]) -> Result<Vec<Vec<usize>>> {
    let names = Names::new(members)?;
    let chosen = |force: &Force| {
        let find = |(at, name): (usize, &String)| names.member(name).map_err(|e| e.within(format!("acts_on.{at}")));
        let chosen: Vec<usize> = match &force.common.acts_on {
            Some(ids) => ids.iter().enumerate().map(find).collect::<Result<_>>()?,
            None => (0..members.len()).collect(),
        };
        let coupled = chosen.iter().filter(|_| force.nature().couples).map(|&member| &members[member]);
        share_a_stepper(coupled, steppers, "force").map(|()| chosen)
    };
    let forces = spec.forces.iter().enumerate();
    forces.map(|(index, force)| chosen(force).map_err(|error: Error| error.within(format!("forces.{index}")))).collect()
}

/// Those of some members that have points, once each and in order of their slots.
fn by_slot(members: &[Member], chosen: impl Iterator<Item = usize>) -> Vec<usize> {
    let having = chosen.filter(|&member| !members[member].slots.is_empty());
    let mut order: Vec<_> = having.map(|member| (members[member].slots.start as f64, member)).collect();
    sort(&mut order);
    order.dedup();
    order.into_iter().map(|(_, member)| member).collect()
}

fn reach(members: &[Member], chosen: &[usize]) -> Reach {
    let mut reach = Reach::default();
    for Member { slots, fixed, charge, .. } in
        by_slot(members, chosen.iter().copied()).into_iter().map(|member| &members[member])
    {
        reach.charges.extend((*charge != 0.0 && !fixed).then(|| (slots.clone(), *charge)));
        let runs = if *fixed { &mut reach.fixed } else { &mut reach.free };
        match runs.last_mut() {
            Some(last) if last.end == slots.start => last.end = slots.end,
            _ => runs.push(slots.clone()),
        }
    }
    reach
}

/// Gives each member its slots: fixed ones first, then by integrator, with those that forces couple kept together, and
/// other emitters last.
fn lay_out(members: &mut [Member], coupled: &[bool]) -> Vec<Part> {
    let rank = |(member, &coupled): (&Member, &bool)| {
        let kind = if coupled { 1 } else { 2 * usize::from(member.nursery.is_some()) };
        if member.fixed { -1.0 } else { (3 * member.stepper + kind) as f64 }
    };
    let mut order: Vec<(f64, usize)> = members.iter().zip(coupled).map(rank).zip(0..).collect();
    sort(&mut order);

    let (mut parts, mut next) = (Vec::new(), 0);
    for alike in order.chunk_by(|a, b| a.0 == b.0) {
        let first = next;
        for &(_, member) in alike {
            members[member].slots = next..next + members[member].slots.len();
            next = members[member].slots.end;
        }
        let (Member { fixed, stepper, .. }, is_coupled) = (&members[alike[0].1], coupled[alike[0].1]);
        let size = if is_coupled { (next - first).max(1) } else { TILE };
        for start in (first..next).step_by(size).filter(|_| !fixed) {
            let slots = start..(start + size).min(next);
            parts.push(Part {
                slots,
                stepper: *stepper,
                is_coupled,
                is_conservative: true,
                springs: Vec::new(),
                rotors: Vec::new(),
            });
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
        inertia_factor: body.inertia_factor,
    }
}

/// A point of its member's make, without the motion that that cannot have.
pub fn restrained(mut point: Point, member: &Member) -> Point {
    point.inertia_factor = member.inertia_factor;
    if member.fixed {
        point.velocity = Vec3::ZERO;
    }
    if member.fixed || member.radius == 0.0 {
        point.spin = Vec3::ZERO;
    }
    point
}

fn populate<R: Real>(spec: &SceneSpec, Model { members, nurseries, dt, .. }: &Model) -> Result<Points<R>> {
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
            // An emitter's slots hold samples of its points, which tell how lively the scene will be.
            for (nursery, number) in
                member.nursery.iter().flat_map(|&own| std::iter::repeat(&nurseries[own]).zip(0..member.slots.len()))
            {
                let (point, age) =
                    (nursery.newborn(number as u32).0, dt * (number + 1) as f64 / member.slots.len() as f64);
                add(Point { position: point.position + point.velocity * age, ..point });
            }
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
    points.vacant = vec![0..0; nurseries.len()];
    nurseries.iter().for_each(|nursery| points.vacant[nursery.vacancy] = nursery.slots.clone());
    Ok(points)
}

/// Gives the springs their lengths, and lists each in the part that it moves.
fn attach_springs(spec: &SceneSpec, Model { springs, parts, .. }: &mut Model, point: &dyn Fn(usize) -> Point) {
    let mut turned = Vec::new();
    let mut order: Vec<_> = springs.iter().map(|spring| spring.slots()[0] as f64).zip(0..).collect();
    sort(&mut order);
    for (_, index) in order {
        let (spring, declared) = (&mut springs[index], &spec.springs[index]);
        let [from, to] = spring.ends.map(|end| end.on(&point(end.slot)));
        spring.rest_length = declared.rest_length.unwrap_or((to - from).length());
        if let Some(part) = parts.iter_mut().find(|part| spring.ends.iter().any(|end| part.slots.contains(&end.slot))) {
            let turns =
                |end: &&End| part.slots.contains(&end.slot) && end.offset != Vec3::ZERO && point(end.slot).radius > 0.0;
            turned.extend(spring.ends.iter().filter(turns).map(|end| (0.0, end.slot)));
            part.springs.push(index);
            part.is_conservative &= spring.damping == 0.0;
        }
    }
    sort(&mut turned);
    turned.dedup();
    for part in parts.iter_mut().filter(|part| part.is_coupled) {
        part.rotors = turned.iter().map(|(_, slot)| *slot).filter(|slot| part.slots.contains(slot)).collect();
        for &spring in &part.springs {
            springs[spring].ends.iter_mut().for_each(|end| end.rotor = part.rotors.binary_search(&end.slot).ok());
        }
    }
}

fn scenery(spec: &SceneSpec, materials: &mut Materials) -> Result<Scenery> {
    let mut all = Vec::new();
    for (index, obstacle) in spec.obstacles.iter().enumerate() {
        let (within, motion) = (|error: Error| error.within(format!("obstacles.{index}")), &obstacle.common.motion);
        if let Some(motion) = motion {
            obstacles::direction_of(motion.axis).map_err(|error| within(error.within("motion")))?;
            let mistake =
                || within(Error::at("motion", "this has no finite value, or no finite speed, in the first step."));
            motion.passage(0.0, spec.solver.dt).ok_or_else(mistake)?;
        }
        all.push((
            obstacle.solid().surfaces().map_err(within)?,
            materials.number(finish_of!(obstacle.common)),
            motion.clone(),
        ));
    }
    let scenery = Scenery::new(all);
    if scenery.plane_count() > limits::PLANES {
        let (count, limit) = (scenery.plane_count(), limits::PLANES);
        return Err(Error::at(
            "obstacles",
            format!("these make {count} planes, and the limit is {limit}. Use triangles for some."),
        ));
    }
    Ok(scenery)
}
