//! Compiles a scene into a model and the points at the start.

mod members;
mod slots;
mod start;

pub use slots::{TILE, vacancy};
pub use start::{point_of, restrained};

use super::joints;
use super::measure::Watch;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::math::{Random, Real};
use crate::collision::geometry::direction_of;
use crate::collision::{MaterialTable, StaticColliders, material_of};
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::forces::Reach;
use crate::dynamics::forces::spring::{End, Spring, SpringSpec};
use crate::dynamics::points::Points;
use crate::pipeline::model::{Member, Model};
use crate::scene::format::SceneSpec;
use crate::subsystems::emitters::capacity;
use crate::subsystems::emitters::pool::EmitterPool;
use crate::subsystems::soft::SoftMesh;
use crate::subsystems::sph::model::Fluids;
use members::{Link, acted_on, links, members};
use slots::{by_slot, lay_out, reach};
use start::{attach_springs, populate, take_lengths};
use std::sync::Arc;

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
    crate::subsystems::sph::model::fill(spec, &mut model)?;
    crate::subsystems::sph::model::pour(spec, &model, &mut points)?;
    joints::join(spec, &mut model, &drafts, &mut points);
    model.watch = Watch::new(spec, &mut model)?;
    Ok((model, points))
}

/// All of the model that does not depend on where the points are.
fn outline(spec: &SceneSpec, drafts: &[SoftMesh], survivors: &dyn Fn(usize) -> usize) -> Result<Model> {
    let parameters = spec.parameter_values();
    let (mut members, steppers) = members(spec, &parameters)?;
    let (bodies, lasting) = (spec.bodies.len(), members.iter().map(|member| member.slots.len()).sum());
    let lineages = capacity::take(&spec.groups, spec.solver.dt, lasting, &|group| survivors(bodies + group))?;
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
    let mut materials = MaterialTable::new(&spec.contact);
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
        waters: Fluids::default(),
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

fn nurseries(spec: &SceneSpec, members: &[Member], lineages: &[capacity::Lineage]) -> Vec<EmitterPool> {
    let member = |lineage: &capacity::Lineage| spec.bodies.len() + lineage.group;
    let nursery = |(index, lineage): (usize, &capacity::Lineage)| EmitterPool {
        slots: members[member(lineage)].slots.clone(),
        vacancy: vacancy(members, member(lineage)),
        emitter: lineage.emitter.clone(),
        parent: lineage.parent,
        has_children: lineages.iter().any(|other| other.parent == Some(index)),
        random: Random::new(spec.seed, &members[member(lineage)].name),
    };
    lineages.iter().enumerate().map(nursery).collect()
}

fn scenery(spec: &SceneSpec, materials: &mut MaterialTable) -> Result<StaticColliders> {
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
            materials.number(material_of!(obstacle.common)),
            motion.clone(),
        ));
    }
    let scenery = StaticColliders::new(all);
    if scenery.plane_count() > limits::PLANES {
        let (count, limit) = (scenery.plane_count(), limits::PLANES);
        return Err(Error::at(
            "obstacles",
            format!("these make {count} planes, and the limit is {limit}. Use triangles for some."),
        ));
    }
    Ok(scenery)
}
