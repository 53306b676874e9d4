//! One evaluation of a pool: its densities, and then its forces or its energies.

use super::barriers::{Barrier, Barriers, Surroundings};
use super::neighbours::Neighbours;
use super::state::FluidState;
use super::walls::Touch;
use super::{FluidDomain, Solving, implicit, sums};
use crate::base::math::{Number, Quad, Real, Vec3, fourfold, unrow};
use crate::collision::shapes::Ball;
use crate::dynamics::forces::{Flow, Response, Stage};
use crate::dynamics::points::Points;
use std::ops::Range;

/// Most of its lists have a row for each particle, by cell.
#[derive(Default)]
pub struct Room<R: Real> {
    /// Each particle's place in units of the support, and its slot and its liquid: as they come, and by cell.
    places: Vec<R::Quad>,
    unsorted: Vec<(u32, u32)>,
    pub(super) names: Vec<(u32, u32)>,
    pub(super) neighbours: Neighbours<R>,
    /// The sum of the kernel, which is 1 at rest.
    pub(super) fullness: Vec<R>,
    pub(super) motion: Vec<R::Quad>,
    /// In units of the first liquid's mass, as all that goes into the sums is, so that f32 serves at any scale.
    pub(super) forces: Vec<R::Quad>,
    pub(super) barriers: Barriers,
    pub(super) touches: Vec<Touch>,
    pub(super) solver: implicit::Solver<R>,
    pub found: Found,
}

/// What the evaluations since [`Found::clear`] have come across.
#[derive(Default)]
pub struct Found {
    /// The slots of the particles that may hit something. They can be there twice.
    pub suspects: Vec<usize>,
    /// The largest fullness.
    pub squeeze: f64,
    pub is_crushed: bool,
    /// The slot of each particle whose pressure was solved for, with P of the [`sums`].
    pub solved: Vec<(u32, f64)>,
}

impl Found {
    pub fn clear(&mut self) {
        self.suspects.clear();
        self.solved.clear();
        (self.squeeze, self.is_crushed) = (1.0, false);
    }
}

impl<R: Real> Room<R> {
    /// One that knows where the barriers are at a time.
    pub fn at(around: Surroundings, points: &Points<R>, time: f64) -> Self {
        let mut room = Self::default();
        room.place_barriers(around, &Stage::of(points, time));
        room
    }

    pub(super) fn place_barriers(&mut self, around: Surroundings, stage: &Stage<R>) {
        self.barriers.place(around, stage);
    }

    /// Whether a ball touches no obstacle and no sphere, as they were last placed.
    pub fn is_clear(&mut self, around: Surroundings, ball: Ball) -> bool {
        self.barriers.look_about(around, ball);
        self.barriers.near.is_empty()
    }
}

/// The energy in a pool.
#[derive(Default)]
pub struct Stored {
    pub compression: f64,
    pub surface: f64,
}

/// A ball that holds some rows.
pub(super) fn around_rows<R: Real>(rows: &[R::Quad]) -> Ball {
    let (low, high) = rows.iter().fold((rows[0], rows[0]), |(low, high), &row| (low.smaller(row), high.larger(row)));
    Ball { centre: unrow::<R>(low + high) / 2.0, radius: unrow::<R>(high - low).length() / 2.0 }
}

impl FluidDomain {
    fn weigh<R: Real>(&self, around: Surroundings, stage: &Stage<R>, room: &mut Room<R>) {
        let Room { places, unsorted, names, neighbours, fullness, barriers, touches, found, .. } = room;
        places.clear();
        unsorted.clear();
        for (index, liquid) in (0..).zip(&self.liquids) {
            for Range { start, end } in stage.living(&liquid.slots) {
                let [x, y, z] = stage.position.map(|column| &column[start - stage.slots.start..][..end - start]);
                let per_metre = fourfold(R::of(1.0 / self.support));
                places.extend(
                    x.iter().zip(y).zip(z).map(|((&x, &y), &z)| R::Quad::from_lanes([x, y, z, R::ZERO]) * per_metre),
                );
                unsorted.extend((start as u32..end as u32).map(|slot| (slot, index)));
            }
        }
        found.is_crushed |= !neighbours.find(places, self.crowding());
        names.clear();
        names.extend(neighbours.cells.order.iter().map(|&number| unsorted[number as usize]));
        sums::weights(self.kernel, neighbours, fullness);
        let scale = R::of(1.0 / self.full_weight);
        fullness.iter_mut().for_each(|own| *own = *own * scale);

        barriers.place(around, stage);
        touches.clear();
        for (_, run) in neighbours.cells.runs() {
            let Ball { centre, radius } = around_rows::<R>(&neighbours.rows[run.clone()]);
            barriers.look_about(
                around,
                Ball { centre: centre * self.support, radius: (radius + self.shore.reach) * self.support },
            );
            for row in run.filter(|_| !barriers.near.is_empty()) {
                let place = unrow::<R>(neighbours.rows[row]) * self.support;
                fullness[row] += R::of(self.touch(row as u32, place, around, barriers, touches));
            }
        }
        found.squeeze =
            fullness[..names.len()].iter().fold(R::of(found.squeeze), |most, &own| most.larger(own)).to_f64();
    }

    /// Starts the forces with those of cohesion, and returns its potential.
    fn cohere<R: Real>(&self, Room { names, neighbours, motion: marks, forces, .. }: &mut Room<R>) -> f64 {
        forces.clear();
        forces.resize(names.len() + 1, Default::default());
        if self.liquids.iter().all(|liquid| liquid.cohesion == 0.0) {
            return 0.0;
        }
        let (unit, mut bulk) = (self.liquids[0].mass, 0.0);
        marks.clear();
        for &(_, liquid) in names.iter() {
            let strength = self.liquids[liquid as usize].cohesion / unit;
            marks.push(crate::base::math::row::<R>(Vec3::new(strength, f64::from(liquid), 0.0)));
            bulk += strength * self.full_bonds;
        }
        marks.push(Default::default());
        (sums::cohere(neighbours, marks, forces) - bulk) * unit * self.support
    }

    /// Writes the density of each particle at its slot.
    pub fn survey<R: Real>(
        &self,
        around: Surroundings,
        stage: &Stage<R>,
        room: &mut Room<R>,
        densities: &mut [R],
    ) -> Stored {
        self.weigh(around, stage, room);
        let mut stored = Stored { compression: 0.0, surface: self.cohere(room) };
        for (&(slot, liquid), fullness) in room.names.iter().zip(&room.fullness) {
            let liquid = &self.liquids[liquid as usize];
            densities[slot as usize] = R::of(fullness.to_f64() * liquid.density);
            stored.compression += liquid.mass * liquid.pressure.stored(fullness.to_f64() * liquid.density);
        }
        for touch in &room.touches {
            stored.compression += self.cushion_energy(touch, &self.liquids[room.names[touch.row as usize].1 as usize]);
        }
        stored
    }

    pub fn apply<R: Real>(
        &self,
        around: Surroundings,
        stage: &Stage<R>,
        state: &FluidState,
        response: &mut Response<R>,
        room: &mut Room<R>,
    ) {
        self.weigh(around, stage, room);
        self.cohere(room);
        let (unit, Room { names, neighbours, fullness, motion, forces, touches, .. }) =
            (self.liquids[0].mass, &mut *room);
        let (per_load, is_implicit) = (self.per_load(), self.solving == Solving::Implicit);
        let warmth = R::of(implicit::WARMTH);
        motion.clear();
        for ((&(slot, liquid), fullness), row) in names.iter().zip(fullness.iter()).zip(&mut neighbours.rows) {
            let (liquid, [x, y, z, _]) = (&self.liquids[liquid as usize], row.lanes());
            let pressure = match is_implicit {
                true => R::of(state.pressure[slot as usize]) * warmth,
                false => R::of(liquid.load(fullness.to_f64()) * per_load),
            };
            *row = Quad::from_lanes([x, y, z, pressure]);
            let Vec3 { x, y, z } = stage.motion(slot as usize).1;
            motion.push(Quad::from_lanes([x, y, z, R::of(liquid.pair_viscosity / unit)]));
        }
        motion.push(Default::default());
        // Behind a slippery wall is the flow's mirror image, whose share of the shear falls to the particles beside it.
        for touch in touches
            .iter()
            .filter(|touch| !around.grips(touch.barrier, self.liquids[names[touch.row as usize].1 as usize].finish))
        {
            let own = &mut motion[touch.row as usize];
            *own = *own * Quad::from_lanes([R::ONE, R::ONE, R::ONE, R::of(1.0 / (1.0 - touch.share().min(0.3)))]);
        }
        response.power[Flow::Viscosity] +=
            unit * sums::push(self.kernel, self.artificial / unit, neighbours, motion, forces);
        if is_implicit {
            self.settle(around, stage, state.substep, response, room);
            let solved =
                room.names.iter().zip(&room.neighbours.rows).map(|(name, row)| (name.0, row.lanes()[3].to_f64()));
            room.found.solved.extend(solved);
        }
        for (&(slot, liquid), force) in room.names.iter().zip(&room.forces) {
            let [x, y, z, _] = (*force * fourfold(R::of(unit / self.liquids[liquid as usize].mass))).lanes();
            response.accelerate(stage, slot as usize, Vec3::new(x, y, z));
        }
        self.push_off_barriers(around, stage, response, room);
    }

    fn push_off_barriers<R: Real>(
        &self,
        around: Surroundings,
        stage: &Stage<R>,
        response: &mut Response<R>,
        room: &mut Room<R>,
    ) {
        let Room { names, neighbours, motion, barriers, touches, found, .. } = room;
        let to_load = 1.0 / self.per_load();
        for touch @ &Touch { row, barrier, lie, .. } in touches.iter() {
            let (row, (slot, liquid)) = (row as usize, names[row as usize]);
            let (liquid, place) = (&self.liquids[liquid as usize], unrow::<R>(neighbours.rows[row]) * self.support);
            let carried = barriers.velocity(around, barrier, place);
            let slip = unrow::<R>(motion[row]) - carried;
            let answer = self.answer(
                touch,
                liquid,
                neighbours.rows[row].lanes()[3].to_f64() * to_load,
                slip,
                around.grips(barrier, liquid.finish),
            );
            response.accelerate(stage, slot as usize, (answer.force * (1.0 / liquid.mass)).cast());
            response.power[Flow::Viscosity] += answer.heat;
            match barrier {
                Barrier::Wall(_) => response.power[Flow::Obstacles] += answer.force.dot(carried),
                Barrier::Sphere(sphere) => {
                    let sphere = &barriers.spheres[sphere as usize];
                    response.push(stage, sphere.slot, (-answer.force).cast());
                    if let Some(torque) = sphere.rotor.and_then(|rotor| response.torque.get_mut(rotor)) {
                        *torque -= (place - sphere.ball.centre).cross(answer.force).cast();
                    }
                }
            }
            // In a step, sound goes less than a spacing.
            let clearance = (lie.distance / self.spacing - 0.1).positive_part();
            if clearance * clearance * liquid.signal <= slip.length_squared()
                && !found.suspects.ends_with(&[slot as usize])
            {
                found.suspects.push(slot as usize);
            }
        }
    }
}
