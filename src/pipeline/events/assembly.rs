//! Assembles the island that has been gathered: its bodies, rods and welds, and a pair for all that may touch.

use super::island::{Island, IslandBody, IslandRod, IslandWeld};
use super::island_step::Workspace;
use super::mechanics::Surroundings;
use super::pair::Pair;
use super::partition::{Partition, TrackedBody, Unfit, insert};
use super::schedule::Schedule;
use super::settings::SETTINGS;
use crate::base::math::Number;
use crate::collision::narrow_phase::Partner;
use crate::collision::shapes::Ball;
use crate::collision::{ContactStep, NONE};
use crate::dynamics::constraints::rows::{BodyRef, InverseMass};
use crate::dynamics::constraints::weld::{Carrier, Weld};
use crate::dynamics::points::Point;
use crate::pipeline::event_state::EventState;

impl Partition {
    /// Lists in `found` the colliders that a tracked body can touch in the step, in order.
    fn find_colliders(&mut self, index: usize, contact_step: &ContactStep, schedule: &Schedule) {
        let Self { bodies, found, .. } = self;
        let moving = contact_step.colliders.motions.len();
        found.clear();
        for (number, interval) in schedule.intervals.iter().enumerate() {
            let sweeps = &schedule.sweeps[number * moving..][..moving];
            ContactStep { sweeps, dt: interval.length, ..*contact_step }.query_colliders(
                bodies[index].ball(),
                |collider| {
                    if found.len() <= SETTINGS.max_pairs {
                        insert(found, collider);
                    }
                },
            );
        }
    }

    /// Fills a workspace with the gathered island. Returns false if the island has no pair and no weld, and reaches no switch.
    pub fn fill(&mut self, work: &mut Workspace, inputs: &IslandInputs) -> Result<bool, Unfit> {
        let IslandInputs { surroundings: Surroundings { model, store, .. }, contact_step, schedule, welds, .. } =
            *inputs;
        let slots = &model.event_driven;
        let first_collider_pair = self.neighbours.len();
        for member in 0..self.members.len() {
            let index = self.members[member];
            self.find_colliders(index, contact_step, schedule);
            self.neighbours.extend(self.found.iter().map(|&collider| [index as u32, collider]));
            if self.neighbours.len() > SETTINGS.max_pairs {
                return Err(Unfit::Crowded);
            }
        }
        let is_rider = |weld: &&Weld| self.members.iter().any(|&index| slots[index] == weld.rider);
        let is_switching = self.members.iter().any(|&index| self.bodies[index].is_switching);
        if self.neighbours.is_empty() && !is_switching && !welds.iter().any(|weld| is_rider(&weld)) {
            return Ok(false);
        }

        let Workspace { mechanics, start, free_ends, .. } = work;
        let island = &mut mechanics.island;
        island.clear(self.members.len());
        start.points.clear();
        free_ends.clear();
        for (index, &member) in self.members.iter().enumerate() {
            let TrackedBody { start: point, free_end, reach, .. } = self.bodies[member];
            let slot = slots[member];
            let part = model.part_at(slot);
            island.bodies.push(IslandBody {
                slot,
                part,
                reference: BodyRef { index, inverse_mass: InverseMass::of(&point) },
                searched: Ball { centre: point.position, radius: reach },
                sticks: model.sticks(slot, welds),
                is_oriented: model.parts[part].is_rotor(slot),
            });
            start.points.push(point);
            free_ends.push(free_end);
        }
        // A fixed body is added when it is first named.
        let mut index_of = |island: &mut Island, slot: usize| {
            let free = island.free_bodies().binary_search_by_key(&slot, |body| body.slot).ok();
            let fixed = || (island.free_count..island.bodies.len()).find(|&index| island.bodies[index].slot == slot);
            free.or_else(fixed).unwrap_or_else(|| {
                let reference = BodyRef { index: island.bodies.len(), inverse_mass: InverseMass::default() };
                let sticks = model.sticks(slot, welds);
                island.bodies.push(IslandBody {
                    slot,
                    part: 0,
                    reference,
                    searched: Ball::default(),
                    sticks,
                    is_oriented: false,
                });
                start.points.push(store.get(slot));
                free_ends.push(store.get(slot));
                reference.index
            })
        };
        for member in 0..island.free_count {
            let IslandBody { slot, part, .. } = island.bodies[member];
            let rods = &model.parts[part].rods;
            for (&rod, &index) in
                rods.rods.iter().zip(&rods.indices).take_while(|_| slot == model.parts[part].slots.start)
            {
                let ends = rod.ends.map(|end| index_of(island, end));
                island.rods.push(IslandRod { rod, index, ends });
            }
        }
        for &weld in welds.iter().filter(is_rider) {
            let rider = index_of(island, weld.rider);
            let carrier = match weld.carrier {
                Carrier::Body(slot) => Partner::Body(index_of(island, slot) as u32),
                Carrier::Collider(collider) => Partner::Collider(collider),
            };
            island.add_weld(IslandWeld { weld, rider, carrier });
        }
        for (item, &[index, other]) in self.neighbours.iter().enumerate() {
            let body = index_of(island, slots[index as usize]);
            let partner = match slots.get(other as usize) {
                _ if item >= first_collider_pair => Partner::Collider(other),
                Some(&slot) => Partner::Body(index_of(island, slot) as u32),
                None => Partner::Body(index_of(island, self.outsiders[other as usize - slots.len()].slot) as u32),
            };
            let points = [body, if let Partner::Body(other) = partner { other as usize } else { body }].map(|index| {
                self.members
                    .get(index)
                    .map_or_else(|| store.get(island.bodies[index].slot), |&member| self.bodies[member].start)
            });
            let pair = inputs.pair(island, body, partner, points);
            island.pairs.push(pair);
        }
        let partners = island.pairs.iter().map(|pair| pair.partner).chain(island.welds.iter().map(|weld| weld.carrier));
        for partner in partners {
            if let Partner::Collider(collider) = partner
                && contact_step.collider(collider).motion != NONE
            {
                insert(&mut island.motions, contact_step.collider(collider).motion as usize);
            }
        }
        mechanics.begin(model);
        Ok(true)
    }
}

/// What the islands of one step are made from, besides their bodies.
#[derive(Clone, Copy)]
pub struct IslandInputs<'a> {
    pub surroundings: Surroundings<'a>,
    /// The colliders and the materials, with the length of the whole step.
    pub contact_step: &'a ContactStep<'a>,
    pub schedule: &'a Schedule,
    pub welds: &'a [Weld],
    /// The solver's state at the end of the last step.
    pub earlier: &'a EventState,
}

impl IslandInputs<'_> {
    /// The pair of an island's body and a partner. `other` is the partner's starting point, if it is a body.
    fn pair(&self, island: &Island, body: usize, partner: Partner, [point, other]: [Point; 2]) -> Pair {
        let Self { surroundings: Surroundings { model, epsilon, .. }, contact_step, schedule, .. } = *self;
        let IslandBody { slot, searched, .. } = island.bodies[body];
        let mut reach = searched.radius;
        // The size of the coordinates that the state stores, and of those that are only worked with.
        let mut stored_size = point.position.l1_norm();
        let mut other_size = point.radius;
        let (contact_distance, material) = match partner {
            Partner::Body(index) => {
                reach += island.bodies[index as usize].searched.radius;
                stored_size += other.position.l1_norm();
                other_size += other.radius;
                (point.radius + other.radius, model.collision.material_at(island.bodies[index as usize].slot))
            }
            Partner::Collider(index) => {
                let collider = contact_step.collider(index);
                other_size += collider.scale;
                if let Some(sweep) = schedule.sweeps.get(collider.motion as usize) {
                    let first = schedule.intervals[0];
                    let speed = sweep.displacement_bound(point.position, point.radius) / first.length;
                    reach += speed * contact_step.dt;
                    // The time itself is rounded, which matters more the longer that a run has lasted.
                    other_size += sweep.path.start_position.l1_norm() + speed * first.start / SETTINGS.gap_rounding;
                }
                (point.radius.larger(contact_step.point_radius(point.position)), collider.material)
            }
        };
        let precision =
            (SETTINGS.gap_rounding * f64::EPSILON * (stored_size + other_size + reach)).larger(f64::MIN_POSITIVE);
        let touching_gap = (SETTINGS.touching_gap * precision).larger(epsilon * (stored_size + reach));
        let is_thin = matches!(partner, Partner::Collider(index) if contact_step.collider(index).surface.is_thin());
        let is_point = point.radius == 0.0 && matches!(partner, Partner::Collider(_));
        // A long path has more rounding than a point's radius allows for, and must still not cross a thin collider.
        let contact_distance =
            contact_distance.larger(if is_thin { SETTINGS.touching_gap * touching_gap } else { 0.0 });
        Pair {
            body,
            partner,
            material: contact_step.materials.pair_material(model.collision.material_at(slot), material),
            contact_distance,
            precision,
            closed_slack: SETTINGS.closed_slack.powi(2) * precision
                + if is_point { SETTINGS.point_slack * contact_distance } else { 0.0 },
            touching_gap,
            speed_scale: reach / contact_step.dt,
            least_gap: 0.0,
            modes: self.earlier.modes_of(slot, island.in_state(partner)),
            dying_speeds: [0.0; 2],
            impacts: 0,
            is_welded: island.welds.iter().any(|weld| weld.joins(body, partner)),
        }
    }
}
