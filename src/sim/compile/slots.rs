//! Where each member's points are in the store, and the runs of slots that are stepped or pushed together.

use crate::base::math::sort;
use crate::dynamics::forces::Reach;
use crate::pipeline::model::{Member, Part};
use crate::sim::joints::Joints;
use crate::subsystems::soft::SoftMesh;
use std::ops::Range;
use std::sync::Arc;

/// Points that nothing couples are stepped this many at a time, so that all the stages of a step work in the cache.
pub const TILE: usize = 1024;

/// Gives each member its slots: fixed ones first, then by integrator, with those that forces couple kept together, and
/// other emitters last. Of those that are coupled, fluids and then deformable groups come last. Simple particles are in no part.
pub fn lay_out(members: &mut [Member], coupled: &[bool], unjointed: &Arc<Joints>) -> Vec<Part> {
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

/// The place among the store's vacancies of a member whose points come and go.
pub fn vacancy(members: &[Member], member: usize) -> usize {
    let is_earlier =
        |(index, other): &(usize, &Member)| (other.slots.start, *index) < (members[member].slots.start, member);
    members.iter().enumerate().filter(is_earlier).filter(|(_, other)| other.nursery.or(other.fluid).is_some()).count()
}

/// Those of some members that have points, once each and in order of their slots.
pub fn by_slot(members: &[Member], chosen: impl Iterator<Item = usize>) -> Vec<usize> {
    let having = chosen.filter(|&member| !members[member].slots.is_empty());
    let mut order: Vec<_> = having.map(|member| (members[member].slots.start as f64, member)).collect();
    sort(&mut order);
    order.dedup();
    order.into_iter().map(|(_, member)| member).collect()
}

pub fn reach(members: &[Member], drafts: &[SoftMesh], chosen: &[usize], is_air: bool) -> Reach {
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
