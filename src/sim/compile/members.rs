//! The bodies and groups of a scene, and which of them its springs, rods and forces name.

use crate::base::error::{Error, Result, quoted};
use crate::collision::material_of;
use crate::dynamics::forces::Force;
use crate::formula::Parameters;
use crate::ode::{CompiledIntegrator, Integrator};
use crate::pipeline::model::Member;
use crate::scene::format::SceneSpec;
use crate::sim::names::Names;

/// A point, as its member and its number within that.
pub type Link = (usize, usize);

/// The members with the right number of slots each, which [`lay_out`](super::slots::lay_out) then moves to their places, and their integrators.
pub fn members(spec: &SceneSpec, parameters: &Parameters) -> Result<(Vec<Member>, Vec<CompiledIntegrator>)> {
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
            finish: material_of!(body),
            inertia_factor: body.inertia_factor,
            charge: body.charge,
            nursery: None,
            fluid: None,
            swarm: None,
        });
    }
    let (mut fluids, mut swarms) = (0.., 0..);
    for (index, group) in spec.groups.iter().enumerate() {
        let (fluid, mut finish) = (group.source().fluid(), material_of!(group.common));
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

/// Checks that the free ones among some members, which `what` couples, have one integrator.
fn share_a_stepper<'a>(
    members: impl Iterator<Item = &'a Member>,
    steppers: &[CompiledIntegrator],
    what: &str,
) -> Result<()> {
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
pub fn links<'a>(
    what: &str,
    betweens: impl Iterator<Item = &'a [String; 2]>,
    members: &[Member],
    steppers: &[CompiledIntegrator],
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
pub fn acted_on(spec: &SceneSpec, members: &[Member], steppers: &[CompiledIntegrator]) -> Result<Vec<Vec<usize>>> {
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
