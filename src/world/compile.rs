//! Compiles a scene into a model and the points at the start.

use super::joints::{self, Joints};
use super::measure::Watch;
use super::model::{Member, Model, Part};
use super::names::Names;
use super::nursery::Nursery;
use super::waters::{self, Waters};
use crate::contact::{Materials, Scenery, finish_of};
use crate::deform::Draft;
use crate::deform::rods::Rod;
use crate::error::{Error, Result, quoted};
use crate::forces::spring::{End, Spring, SpringSpec};
use crate::forces::{Force, Reach};
use crate::formula::Parameters;
use crate::geometry::{Ball, direction_of};
use crate::groups::census;
use crate::integrate::{Integrator, Stepper};
use crate::limits;
use crate::math::{Quat, Random, Real, Vec3, sort};
use crate::points::{Point, Points};
use crate::scene::format::{Body, SceneSpec};
use std::ops::Range;
use std::sync::Arc;

/// Points that nothing couples are stepped this many at a time, so that all the stages of a step work in the cache.
pub const TILE: usize = 1024;

/// A point, as its member and its number within that.
type Link = (usize, usize);

/// In a run under way, `survivors` gives the points that each member is to take over, and `earlier` is the model so far.
pub fn compile<R: Real>(
    spec: &SceneSpec,
    survivors: &dyn Fn(usize) -> usize,
    earlier: Option<&Model>,
) -> Result<(Model, Points<R>)> {
    let drafts = joints::drafts(spec)?;
    let mut model = outline(spec, &drafts, survivors)?;
    let mut points = populate(spec, &model, &drafts)?;
    take_lengths(spec, &mut model, earlier, &|slot| points.get(slot))?;
    attach_springs(&mut model, &|slot| points.get(slot));
    waters::fill(spec, &mut model)?;
    waters::pour(spec, &model, &mut points)?;
    joints::join(spec, &mut model, &drafts, &mut points);
    model.watch = Watch::new(spec, &mut model)?;
    Ok((model, points))
}

/// All of the model that does not depend on where the points are.
fn outline(spec: &SceneSpec, drafts: &[Draft], survivors: &dyn Fn(usize) -> usize) -> Result<Model> {
    let parameters = spec.parameter_values();
    let (mut members, steppers) = members(spec, &parameters)?;
    let (bodies, lasting) = (spec.bodies.len(), members.iter().map(|member| member.slots.len()).sum());
    let lineages = census::take(&spec.groups, spec.solver.dt, lasting, &|group| survivors(bodies + group))?;
    for (index, lineage) in lineages.iter().enumerate() {
        let member = &mut members[bodies + lineage.group];
        (member.slots, member.nursery) = (0..lineage.room, Some(index));
    }
    let rods = links("rod", spec.rods.iter().map(|rod| &rod.between), &members, &steppers)?;
    let links = links("spring", spec.springs.iter().map(|spring| &spring.between), &members, &steppers)?;
    let chosen = acted_on(spec, &members, &steppers)?;
    // A deformable group or a fluid meets spheres within its step, so they are stepped with it.
    let yields = |member: &Member| member.is_deformable || member.fluid.is_some();
    let yielding: Vec<usize> = members.iter().filter(|member| yields(member)).map(|member| member.stepper).collect();
    let is_met = |member: &Member| yields(member) || (member.radius > 0.0 && yielding.contains(&member.stepper));
    let mut coupled: Vec<bool> = members.iter().map(is_met).collect();
    links.iter().chain(&rods).flatten().for_each(|&(member, _)| coupled[member] = true);
    for (_, members) in spec.forces.iter().zip(&chosen).filter(|(force, _)| force.nature().couples) {
        members.iter().for_each(|&member| coupled[member] = true);
    }
    let unjointed = Arc::default();
    let mut parts = lay_out(&mut members, &coupled, &unjointed);
    let count = members.iter().filter(|member| member.swarm.is_none()).map(|member| member.slots.len()).sum();
    let births: usize = lineages.iter().map(|lineage| lineage.births).sum();
    let (mut forces, mut effort) = (Vec::new(), count + 3 * links.len() + 50 * births);
    for (index, (force, chosen)) in spec.forces.iter().zip(&chosen).enumerate() {
        let name = force.common.id.clone().unwrap_or(format!("forces.{index}"));
        let reach = Reach {
            drawn: force.law::<f64>().draw(&mut Random::new(spec.seed, &name)),
            ..reach(&members, drafts, chosen, force.nature().is_air)
        };
        effort += force.law::<f64>().effort(reach.count()).map_err(|error| error.within(format!("forces.{index}")))?;
        for part in parts.iter_mut().filter(|_| !force.nature().is_conservative) {
            part.is_conservative &= !reach
                .free
                .iter()
                .chain(&reach.sails)
                .any(|slots| slots.start < part.slots.end && part.slots.start < slots.end);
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
    let rod = |link: &[Link; 2]| Rod {
        ends: link.map(|(member, number)| members[member].slots.start + number),
        length: 0.0,
        weights: [0.0; 2],
    };
    let pins =
        |member: usize| drafts[member].pins.iter().map(|pin| members[member].slots.start + pin).collect::<Vec<_>>();
    let mut materials = Materials::new(&spec.contact);
    let finish = |member: usize| (members[member].slots.clone(), materials.number(members[member].finish));
    Ok(Model {
        springs: spec.springs.iter().zip(&links).map(spring).collect(),
        rods: rods.iter().map(rod).collect(),
        pins: by_slot(&members, 0..members.len()).into_iter().flat_map(pins).collect(),
        finishes: by_slot(&members, 0..members.len()).into_iter().map(finish).filter(|(_, own)| *own > 0).collect(),
        nurseries: nurseries(spec, &members, &lineages),
        scenery: scenery(spec, &mut materials)?,
        has_spheres: members.iter().any(|member| member.radius > 0.0),
        free: parts.first().map_or(count, |part| part.slots.start)..count,
        waters: Waters::default(),
        gravity: spec.gravity,
        materials,
        dt: spec.solver.dt,
        tolerance: spec.solver.tolerance,
        energy_tolerance: spec.solver.energy_tolerance,
        is_adaptive: parts.iter().any(|part| steppers[part.stepper].is_adaptive()),
        watch: Watch::default(),
        solution: None,
        unjointed,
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
            is_deformable: false,
            fixed: body.fixed,
            stepper: stepper(&body.integrator, "bodies", index)?,
            radius: body.radius,
            finish: finish_of!(body),
            inertia_factor: body.inertia_factor,
            charge: body.charge,
            nursery: None,
            fluid: None,
            swarm: None,
        });
    }
    let (mut fluids, mut swarms) = (0.., 0..);
    for (index, group) in spec.groups.iter().enumerate() {
        let (fluid, mut finish) = (group.source().fluid(), finish_of!(group.common));
        // A fluid sticks to what it has friction with.
        finish.friction = finish.friction.or(fluid.map(|fluid| f64::from(fluid.no_slip)));
        members.push(Member {
            name: group.common.id.clone(),
            slots: 0..group.source().count(),
            is_group: true,
            is_deformable: group.source().is_deformable(),
            fixed: false,
            stepper: stepper(&group.common.integrator, "groups", index)?,
            radius: group.source().radius(),
            finish,
            inertia_factor: group.common.inertia_factor,
            charge: group.common.charge,
            nursery: None,
            fluid: fluid.and_then(|_| fluids.next()),
            swarm: group.source().tracers().and_then(|_| swarms.next()),
        });
    }
    Ok((members, steppers))
}

/// The place among the store's vacancies of a member whose points come and go.
pub fn vacancy(members: &[Member], member: usize) -> usize {
    let is_earlier =
        |(index, other): &(usize, &Member)| (other.slots.start, *index) < (members[member].slots.start, member);
    members.iter().enumerate().filter(is_earlier).filter(|(_, other)| other.nursery.or(other.fluid).is_some()).count()
}

fn nurseries(spec: &SceneSpec, members: &[Member], lineages: &[census::Lineage]) -> Vec<Nursery> {
    let member = |lineage: &census::Lineage| spec.bodies.len() + lineage.group;
    let nursery = |(index, lineage): (usize, &census::Lineage)| Nursery {
        slots: members[member(lineage)].slots.clone(),
        vacancy: vacancy(members, member(lineage)),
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

/// The two points of each spring, or of each rod, as `what` says.
fn links<'a>(
    what: &str,
    betweens: impl Iterator<Item = &'a [String; 2]>,
    members: &[Member],
    steppers: &[Stepper],
) -> Result<Vec<[Link; 2]>> {
    let names = Names::new(members)?;
    let link = |between: &[String; 2]| {
        let ends =
            [names.point(&between[0]).map_err(|e| e.within(0))?, names.point(&between[1]).map_err(|e| e.within(1))?];
        if let Some(end) =
            ends.iter().position(|&(member, _)| members[member].fluid.or(members[member].swarm).is_some())
        {
            return Err(Error::at(end.to_string(), format!("a {what} cannot hold on to a particle of a fluid.")));
        }
        if ends[0] == ends[1] {
            return Err(Error::new(format!(
                "both ends are on {}. A {what} joins two different bodies.",
                quoted(&between[0])
            )));
        }
        share_a_stepper(ends.iter().map(|(member, _)| &members[*member]), steppers, what).map(|()| ends)
    };
    betweens
        .enumerate()
        .map(|(index, between)| link(between).map_err(|e| e.within(format!("{what}s.{index}.between"))))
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
        // Simple particles have no mass for a force to act on.
        let chosen: Vec<usize> =
            chosen.into_iter().filter(|&member| members[member].swarm.is_none() || force.nature().is_air).collect();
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

fn reach(members: &[Member], drafts: &[Draft], chosen: &[usize], is_air: bool) -> Reach {
    fn add(runs: &mut Vec<Range<usize>>, slots: Range<usize>) {
        match runs.last_mut() {
            Some(last) if last.end == slots.start => last.end = slots.end,
            _ => runs.extend((!slots.is_empty()).then_some(slots)),
        }
    }
    let mut reach = Reach::default();
    for member in by_slot(members, chosen.iter().copied()) {
        let (Member { slots, fixed, charge, .. }, mut next) = (&members[member], members[member].slots.start);
        if *fixed || (is_air && (members[member].swarm.is_some() || drafts[member].character.air_density.is_some())) {
            add(if *fixed { &mut reach.fixed } else { &mut reach.sails }, slots.clone());
            continue;
        }
        for pin in drafts[member].pins.iter().map(|pin| slots.start + pin).chain([slots.end]) {
            add(&mut reach.free, next..pin);
            add(&mut reach.fixed, pin..slots.end.min(pin + 1));
            reach.charges.extend((*charge != 0.0 && next < pin).then_some((next..pin, *charge)));
            next = pin + 1;
        }
    }
    reach
}

/// Gives each member its slots: fixed ones first, then by integrator, with those that forces couple kept together, and
/// other emitters last. Of those that are coupled, fluids and then deformable groups come last. Simple particles are in no part.
fn lay_out(members: &mut [Member], coupled: &[bool], unjointed: &Arc<Joints>) -> Vec<Part> {
    let rank = |(member, &coupled): (&Member, &bool)| {
        let kind = if coupled { 1 } else { 2 * usize::from(member.nursery.is_some()) };
        let within = 0.25 * f64::from(member.fluid.is_some()) + 0.5 * f64::from(member.is_deformable);
        match member {
            Member { fixed: true, .. } => -1.0,
            Member { swarm: Some(_), .. } => f64::MAX,
            _ => (3 * member.stepper + kind) as f64 + within,
        }
    };
    let mut order: Vec<(f64, usize)> = members.iter().zip(coupled).map(rank).zip(0..).collect();
    sort(&mut order);

    let (mut parts, mut next) = (Vec::new(), 0);
    for alike in order.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        let first = next;
        for &(_, member) in alike {
            members[member].slots = next..next + members[member].slots.len();
            next = members[member].slots.end;
        }
        let (Member { fixed, stepper, swarm, .. }, is_coupled) = (&members[alike[0].1], coupled[alike[0].1]);
        let size = if is_coupled { (next - first).max(1) } else { TILE };
        for start in (first..next).step_by(size).filter(|_| !fixed && swarm.is_none()) {
            let slots = start..(start + size).min(next);
            parts.push(Part {
                slots,
                stepper: *stepper,
                is_coupled,
                is_conservative: true,
                springs: Vec::new(),
                rotors: Vec::new(),
                joints: unjointed.clone(),
                has_rods: false,
                wet: 0..0,
                substeps: 1,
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
        ..Point::AT_REST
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

fn populate<R: Real>(
    spec: &SceneSpec,
    Model { members, nurseries, dt, .. }: &Model,
    drafts: &[Draft],
) -> Result<Points<R>> {
    let turned = spec.bodies.iter().any(|body| point_of(body).orientation != Quat::IDENTITY);
    let count = members.iter().map(|member| member.slots.len()).sum();
    let mut points = Points::<R>::new(count, turned || members.iter().any(|member| member.radius > 0.0));
    let mut spheres = Vec::new();
    for (index, member) in members.iter().enumerate().filter(|(_, member)| member.fluid.or(member.swarm).is_none()) {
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
            drafts[spec.bodies.len() + index].points.iter().copied().for_each(&mut add);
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
    points.vacant = vec![0..0; nurseries.len() + members.iter().filter(|member| member.fluid.is_some()).count()];
    nurseries.iter().for_each(|nursery| points.vacant[nursery.vacancy] = nursery.slots.clone());
    Ok(points)
}

/// A spring or a rod that is given no length takes it from the start, and keeps it even if the start is moved later.
fn take_lengths(
    spec: &SceneSpec,
    model: &mut Model,
    earlier: Option<&Model>,
    point: &dyn Fn(usize) -> Point,
) -> Result<()> {
    for (index, (spring, declared)) in model.springs.iter_mut().zip(&spec.springs).enumerate() {
        let ([from, to], kept) =
            (spring.ends.map(|end| end.on(&point(end.slot))), earlier.and_then(|old| old.springs.get(index)));
        spring.rest_length = declared.rest_length.or(kept.map(|kept| kept.rest_length)).unwrap_or((to - from).length());
    }
    for (index, declared) in spec.rods.iter().enumerate() {
        let (ends, kept) = (model.rods[index].ends, earlier.and_then(|old| old.rods.get(index)));
        let span = point(ends[1]).position - point(ends[0]).position;
        let length = declared.length.or(kept.map(|kept| kept.length)).unwrap_or(span.length());
        if length == 0.0 {
            let message =
                "both ends start in one place, so it has no length. Move one, or join them with a stiff spring.";
            return Err(Error::at(format!("rods.{index}.between"), message));
        }
        model.rods[index] =
            Rod { ends, length, weights: ends.map(|end| f64::from(!model.is_held(end)) / point(end).mass) };
    }
    Ok(())
}

/// Lists each spring in the part that it moves.
fn attach_springs(Model { springs, parts, .. }: &mut Model, point: &dyn Fn(usize) -> Point) {
    let mut turned = Vec::new();
    let mut order: Vec<_> = springs.iter().map(|spring| spring.slots()[0] as f64).zip(0..).collect();
    sort(&mut order);
    for (_, index) in order {
        let spring = &springs[index];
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
    }
}

fn scenery(spec: &SceneSpec, materials: &mut Materials) -> Result<Scenery> {
    let mut all = Vec::new();
    for (index, obstacle) in spec.obstacles.iter().enumerate() {
        let (within, motion) = (|error: Error| error.within(format!("obstacles.{index}")), &obstacle.common.motion);
        if let Some(motion) = motion {
            direction_of(motion.axis).map_err(|error| within(error.within("motion")))?;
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
