//! A region: one node of the tree into which the sub-stepped solver divides space.
//!
//! A region owns the contacts that lie within it but within neither of its halves. Graph colouring sorts those into batches.

use super::batch::{BatchInput, ContactBatch, per_lane};
use super::body::{BodySummary, SubstepBody};
use super::constraint::{ConstraintInput, ExtraTerms, Spacing};
use super::settings::{SETTINGS, Substeps};
use super::work::RegionWork;
use crate::base::math::{Number, Quad, Real, Vec3, quad_to_vec3, vec3_to_quad};
use crate::collision::narrow_phase::Partner;
use crate::collision::{ContactStep, NONE};
use crate::dynamics::contact::body::SolverBody;
use crate::dynamics::contact::islands::IslandContact;
use crate::dynamics::contact::pair::{ContactPair, RollingResistance};
use crate::dynamics::contact::warm_start::{COLLIDER_BIT, CachedContact, WarmStart};
use std::ops::Range;

/// The number of colours in the graph colouring, which is the number of bits in a body's mask. A contact that finds no
/// colour free gets a batch to itself.
const COLOURS: usize = 64;

/// A contact that a region owns.
#[derive(Clone, Copy)]
pub struct RegionContact {
    pub contact: IslandContact,
    /// The rows of the contact's two sides, counted from the region's first row. A fixed side has row 0.
    pub rows: [u32; 2],
}

/// A part of space, with the constraints of the contacts that it owns.
#[derive(Default)]
pub struct Region<R: Real> {
    /// The rows of the region's bodies. The first row of each leaf stands for all that is fixed, and has no inverse mass.
    pub rows: Range<usize>,
    pub is_leaf: bool,
    pub contacts: Vec<RegionContact>,
    /// The index in `contacts` of the contact in each lane of each batch, or [`NONE`] for an empty lane.
    pub lane_contacts: Vec<u32>,
    /// The cache key of the contact in each lane.
    lane_keys: Vec<[u32; 2]>,
    /// The running mean of the normal force of the contact in each lane, over its reduced mass, in m/s².
    lane_mean_forces: Vec<f32>,
    /// For the contact in each lane, 1 if it has a restitution below 1 or impact damping, and otherwise 0.
    lane_inelasticities: Vec<R>,
    batches: Vec<ContactBatch<R>>,
    /// The spacing of each batch's contacts.
    spacings: Vec<Spacing<R::Quad>>,
    /// The extra terms of each batch. The list is empty unless `has_extras`.
    extras: Vec<ExtraTerms<R::Quad>>,
    /// A mask for each body, with a bit for each colour that its contacts have.
    colour_masks: Vec<u64>,
    /// The colour of each contact.
    colours: Vec<u8>,
    /// The runs of batches that are solved together. All the batches of one run have the same colour.
    runs: Vec<Range<usize>>,
    /// The scratch of [`ContactBatch::solve_velocities`] for one run.
    scratch: Vec<[Vec3<R::Quad>; 2]>,
    /// Whether any contact of the region has static friction, rolling resistance or a kinematic collider.
    has_extras: bool,
    /// The region's entries for the next step's contact cache.
    pub cache: Vec<CachedContact>,
    /// The work of the region's contacts in this step.
    pub work: RegionWork<R::Quad>,
}

/// The data that all regions prepare their constraints from.
pub struct RegionInput<'a> {
    pub bodies: &'a [SolverBody],
    /// The summary of each of `bodies`.
    pub summaries: &'a [BodySummary],
    pub pairs: &'a [ContactPair],
    pub warm_start: WarmStart<'a>,
    pub step: &'a ContactStep<'a>,
    pub substeps: Substeps,
    /// The solver's unit of mass, in kg.
    pub mass_unit: f64,
    /// The mean size of the bodies' free accelerations, in m/s².
    pub mean_acceleration: f64,
}

impl<R: Real> Region<R> {
    /// Assigns each contact to a lane, by greedy graph colouring. Contacts of one colour share no body, so any four of them
    /// make a batch.
    fn colour(&mut self, body_count: usize) {
        let Self { contacts, lane_contacts, colour_masks, colours, runs, .. } = self;
        colour_masks.clear();
        colour_masks.resize(if contacts.is_empty() { 0 } else { body_count }, 0);
        colours.clear();
        // This counts the lanes of each colour first, and then holds the first lane of each.
        let mut starts = [0; COLOURS + 2];
        for &RegionContact { rows: [a, b], .. } in contacts.iter() {
            let colour = (colour_masks[a as usize] | colour_masks[b as usize]).trailing_ones();
            let bit = 1_u64.checked_shl(colour).unwrap_or(0);
            colour_masks[a as usize] |= bit;
            colour_masks[b as usize] |= bit;
            // Row 0 stands for all that is fixed, so any number of contacts of one colour may share it.
            colour_masks[0] = 0;
            colours.push(colour as u8);
            starts[colour as usize + 1] += if bit == 0 { 4 } else { 1 };
        }
        (0..=COLOURS)
            .for_each(|colour| starts[colour + 1] = starts[colour] + usize::next_multiple_of(starts[colour + 1], 4));
        runs.clear();
        for colour in 0..=COLOURS {
            let end = starts[colour + 1] / 4;
            let length = if colour < COLOURS { SETTINGS.batches_per_run } else { 1 };
            runs.extend((starts[colour] / 4..end).step_by(length).map(|first| first..end.min(first + length)));
        }
        self.scratch.resize(SETTINGS.batches_per_run, Default::default());
        lane_contacts.clear();
        lane_contacts.resize(starts[COLOURS + 1], NONE);
        for (&colour, contact) in colours.iter().zip(0..) {
            let next = &mut starts[usize::from(colour)];
            lane_contacts[*next] = contact;
            *next += if usize::from(colour) == COLOURS { 4 } else { 1 };
        }
    }

    /// Prepares the region's batches, and warm starts its bodies with the impulses of the contact cache.
    pub fn prepare(&mut self, bodies: &mut [SubstepBody<R>], input: &RegionInput) {
        self.colour(bodies.len());
        let batch_count = self.lane_contacts.len() / 4;
        let h = R::Quad::constant(input.substeps.h);
        self.batches.resize(batch_count, ContactBatch::default());
        self.spacings.resize(batch_count, Spacing::default());
        self.lane_keys.resize(4 * batch_count, [NONE; 2]);
        self.lane_mean_forces.resize(4 * batch_count, 0.0);
        self.has_extras = false;
        self.lane_inelasticities.resize(4 * batch_count, R::ZERO);
        let mut batch_input = BatchInput::default();
        for batch in 0..batch_count {
            for lane in 0..4 {
                // An empty lane joins the fixed row to itself, with a gap and a mass that keep its arithmetic finite.
                let mut rows = [0; 2];
                let mut lane_input =
                    ConstraintInput { offset: Vec3::Y, inverse_mass: R::ONE, ..ConstraintInput::default() };
                if let Some(&owned) = self.contacts.get(self.lane_contacts[4 * batch + lane] as usize) {
                    rows = owned.rows;
                    lane_input = self.constraint_input(owned.contact, 4 * batch + lane, input);
                }
                [self.batches[batch].rows[0][lane], self.batches[batch].rows[1][lane]] = rows;
                batch_input.set(lane, lane_input);
            }
            let velocity = self.batches[batch].start_velocity(bodies);
            self.spacings[batch] = self.batches[batch].constraint.prepare(&batch_input.transposed(), velocity, h);
        }
        self.extras.clear();
        for batch in 0..if self.has_extras { batch_count } else { 0 } {
            let extra = self.extra_terms(batch, input);
            let collider_speed = extra.mean_collider_velocity.dot(self.batches[batch].constraint.normal);
            let spacing = &mut self.spacings[batch];
            spacing.gap = spacing.gap - collider_speed * R::Quad::constant(input.step.dt);
            let speed_gain = R::Quad::constant(input.mean_acceleration * input.substeps.h);
            let velocities = [spacing.start_velocity, self.batches[batch].start_rim_velocity(bodies)];
            self.batches[batch].constraint.hold_if_stuck(velocities, &extra, speed_gain);
            self.extras.push(extra);
        }
        for (index, batch) in self.batches.iter().enumerate() {
            batch.warm_start(self.extras.get(index), bodies);
        }
    }

    /// The input of one contact's constraint. Also records the contact's cache key and running mean under `lane`, which
    /// counts the lanes of all the region's batches.
    #[inline(always)]
    fn constraint_input(&mut self, contact: IslandContact, lane: usize, input: &RegionInput) -> ConstraintInput<R> {
        let RegionInput { summaries, pairs, warm_start, step, substeps, .. } = *input;
        let first = &summaries[contact.bodies[0] as usize];
        let second = summaries.get(contact.bodies[1] as usize).unwrap_or(&BodySummary::COLLIDER);
        let mut offset = first.start_position - second.start_position;
        let mut contact_distance = first.radius + second.radius;
        let mut key = [first.slot, second.slot];
        let mut second_material = second.material;
        let mut lead_time = step.dt / 2.0;
        if contact.bodies[1] == NONE
            && let geometry = &pairs[contact.pair as usize].geometry
            && let Partner::Collider(collider) = geometry.second
        {
            // The collider is replaced by a fixed point, straight behind its nearest point to the body.
            let distance = (first.radius + geometry.initial_gap.abs() + geometry.rounding).max(SETTINGS.least_distance);
            offset = geometry.anchor_normal(step, step.dt / 2.0) * distance;
            lead_time = 0.0;
            contact_distance = distance - geometry.initial_gap;
            key[1] = collider | COLLIDER_BIT;
            second_material = step.collider(collider).material;
            self.has_extras |= geometry.motion != NONE;
        } else if offset.length_squared() <= SETTINGS.coincident_distance_squared * contact_distance * contact_distance
        {
            // Centres that coincide may separate in any direction.
            offset = Vec3::Y * (SETTINGS.coincident_distance * contact_distance);
            lead_time = 0.0;
        }
        let material = step.materials.pair_material(first.material, second_material);
        self.has_extras |= material.rolling_resistance > 0.0 || material.static_friction > material.friction;
        let is_inelastic = material.restitution < 1.0 || step.materials.impact_damping > 0.0;
        self.lane_inelasticities[lane] = if is_inelastic { R::ONE } else { R::ZERO };

        let mut normal_force = 0.0;
        let mut mean_force = 0.0;
        let mut tangent_force = Vec3::ZERO;
        if let Some(entry) = warm_start.find(key) {
            let cached = &warm_start.contacts[entry];
            normal_force = cached.normal_force;
            mean_force = cached.mean_normal_force;
            tangent_force = cached.tangent_force;
        }
        self.lane_keys[lane] = key;
        self.lane_mean_forces[lane] = mean_force + (normal_force - mean_force) * substeps.mean_update;
        let relaxed_force: f32 = normal_force + (mean_force - normal_force) * substeps.relaxation;
        ConstraintInput {
            offset: offset.cast(),
            contact_distance: R::of(contact_distance),
            inverse_mass: R::of(first.inverse_mass + second.inverse_mass),
            rim_inverse_mass: R::of(first.rim_inverse_mass + second.rim_inverse_mass),
            friction: R::of(material.friction),
            lead_time: R::of(lead_time),
            normal_force: R::of(relaxed_force.into()),
            tangent_force: tangent_force.cast(),
        }
    }

    /// The extra terms of one batch, with the rolling impulses warm started.
    fn extra_terms(&self, batch: usize, input: &RegionInput) -> ExtraTerms<R::Quad> {
        let RegionInput { bodies, pairs, warm_start, step, substeps, mass_unit, .. } = input;
        let mut vectors = [[R::Quad::default(); 4]; 6];
        let mut scalars = [R::Quad::default(); 4];
        for lane in 0..4 {
            let Some(RegionContact { contact, .. }) = self.contacts.get(self.lane_contacts[4 * batch + lane] as usize)
            else {
                continue;
            };
            let first = &bodies[contact.bodies[0] as usize];
            let second = bodies.get(contact.bodies[1] as usize);
            let pair = pairs.get(contact.pair as usize);
            let material = pair.map_or_else(
                || step.materials.pair_material(first.material, second.map_or(0, |second| second.material)),
                |pair| pair.material,
            );
            let mut start_velocity = Vec3::ZERO;
            let mut end_velocity = Vec3::ZERO;
            let mut angular_velocity = Vec3::ZERO;
            if let Some(ContactPair { geometry, .. }) = pair
                && let Some(sweep) = geometry.sweep(step)
            {
                let point = |time_left: f64| {
                    first.path.start_position + first.path.start_velocity * (step.dt - time_left)
                        - geometry.anchor_normal(step, time_left) * first.radius
                };
                start_velocity = sweep.point_velocity(point(step.dt), step.dt);
                end_velocity = sweep.point_velocity(point(0.0), 0.0);
                angular_velocity = sweep.angular_velocity;
            }
            let RollingResistance { arm, inertia } =
                RollingResistance::between(material.rolling_resistance, first, second).unwrap_or_default();
            let entry = (arm > 0.0).then(|| warm_start.find(self.lane_keys[4 * batch + lane])).flatten();
            let scale = self.batches[batch].constraint.normal_mass.lanes()[lane].to_f64() * substeps.h;
            let impulse = entry.map_or(Vec3::ZERO, |entry| warm_start.contacts[entry].rolling_torque.cast() * scale);
            let change = (end_velocity - start_velocity) / substeps.count as f64;
            let spin = first.angular_velocity - second.map_or(angular_velocity, |second| second.angular_velocity);
            let mean_velocity = (start_velocity + end_velocity) / 2.0;
            let values = [start_velocity + change, change, mean_velocity, angular_velocity, impulse, spin];
            vectors.iter_mut().zip(values).for_each(|(lanes, value)| lanes[lane] = vec3_to_quad::<R>(value));
            scalars[lane] = vec3_to_quad::<R>(Vec3::new(material.static_friction, arm, inertia / mass_unit));
        }
        let transposed = |lanes: [R::Quad; 4]| {
            let [x, y, z, _] = Quad::<R>::transposed(lanes);
            Vec3::new(x, y, z)
        };
        let [velocity, change, mean_velocity, angular_velocity, impulse, spin] = vectors.map(transposed);
        let Vec3 { x: static_friction, y: rolling_arm, z: rolling_inertia } = transposed(scalars);
        ExtraTerms {
            static_friction,
            collider_velocity: velocity,
            collider_velocity_change: change,
            mean_collider_velocity: mean_velocity,
            collider_angular_velocity: angular_velocity,
            rolling_impulse: impulse,
            rolling_sum: Vec3::default(),
            start_angular_velocity: spin,
            rolling_arm,
            rolling_inertia,
        }
    }

    /// One projected Gauss–Seidel pass over the region's contacts: the normal and friction constraints, and then rolling.
    #[inline(never)]
    pub fn solve_velocities(&mut self, bodies: &mut [SubstepBody<R>]) {
        for run in &self.runs {
            let extras = self.extras.get(run.clone()).unwrap_or_default();
            ContactBatch::solve_velocities(&mut self.batches[run.clone()], extras, bodies, &mut self.scratch);
        }
        for (batch, extra) in self.batches.iter_mut().zip(&mut self.extras) {
            extra.collider_velocity = extra.collider_velocity + extra.collider_velocity_change;
            if extra.rolling_arm.lanes() != [R::ZERO; 4] {
                batch.solve_rolling(extra, bodies);
            }
        }
    }

    /// One pass over the region's contacts that pushes their overlaps apart, by position alone.
    #[inline(never)]
    pub fn solve_positions(&mut self, bodies: &mut [SubstepBody<R>]) {
        for (batch, spacing) in self.batches.iter().zip(&mut self.spacings) {
            batch.solve_positions(spacing, bodies);
        }
    }

    /// Fills the region's `cache` and `work` from its constraints, and marks the bodies that any of them pushed. `h` is
    /// the length of a sub-step, in s.
    #[inline(never)]
    pub fn store_results(&mut self, bodies: &mut [SubstepBody<R>], h: f64) {
        let h = R::Quad::constant(h);
        let one = R::Quad::constant(1.0);
        // An empty lane has no contact distance, so this keeps it from dividing by zero.
        let tiny = R::Quad::constant(1e-30);
        let no_extra = ExtraTerms::default();
        let to_f32 = |number: R| number.to_f64() as f32;
        self.cache.clear();
        self.work = RegionWork::default();
        let inelasticities = self.lane_inelasticities.as_chunks::<4>().0;
        let batch_keys = self.lane_keys.as_chunks::<4>().0;
        for (index, (batch @ ContactBatch { rows, constraint }, keys)) in
            self.batches.iter().zip(batch_keys).enumerate()
        {
            let extra = self.extras.get(index).unwrap_or(&no_extra);
            let scale = one / (constraint.normal_mass * h);
            let spacing = &self.spacings[index];
            self.work.add(batch, spacing, self.extras.get(index), Quad::from_lanes(inelasticities[index]), bodies);
            let normal_forces = (constraint.normal_impulse * scale).lanes();
            let inverse_distances = (one / spacing.contact_distance.larger(tiny)).lanes();
            let normals = per_lane::<R>(constraint.normal);
            let tangent_forces = per_lane::<R>(constraint.tangent_impulse * scale);
            let rolling_torques = per_lane::<R>(extra.rolling_impulse * scale);
            let activities = R::Quad::constant(0.0).below(constraint.normal_sum + spacing.push_out);
            for lane in 0..4 {
                if activities >> lane & 1 == 0 {
                    continue;
                }
                let [first, second] = [rows[0][lane] as usize, rows[1][lane] as usize];
                bodies[first].is_touched = true;
                bodies[second].is_touched = true;
                if first.min(second) == 0 {
                    bodies[first.max(second)].is_supported = true;
                }
                if normal_forces[lane] > R::ZERO {
                    let normal_force = to_f32(normal_forces[lane]);
                    let mean_normal_force = self.lane_mean_forces[4 * index + lane];
                    let expected_force =
                        SETTINGS.mean_weight * mean_normal_force + SETTINGS.latest_weight * normal_force;
                    self.cache.push(CachedContact {
                        key: keys[lane],
                        normal: quad_to_vec3::<R>(normals[lane]).cast(),
                        normal_force,
                        tangent_force: quad_to_vec3::<R>(tangent_forces[lane]).cast(),
                        rolling_torque: quad_to_vec3::<R>(rolling_torques[lane]).cast(),
                        // RATTLE applies half of a steady force at each end of the step.
                        opening_force: normal_force / 2.0,
                        mean_normal_force,
                        relative_load: expected_force * to_f32(inverse_distances[lane]),
                    });
                }
            }
        }
    }
}
