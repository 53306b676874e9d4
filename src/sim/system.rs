//! One part of the world as the equation x″ = a(x, v) that the integrators see.
//! Its coordinates are those of a [`Layout`], with a tally for each flow of energy.

use super::preconditioner::Preconditioner;
use super::rotation::Turn;
use crate::base::math::{Quat, Real, Vec3};
use crate::dynamics::forces::hand::Hand;
use crate::dynamics::forces::{Flows, Response, Stage, gravity};
use crate::dynamics::points::{Living, Points};
use crate::ode::{History, Layout, Phase, System, Vector};
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft;

#[derive(Default)]
pub struct Room<R: Real> {
    /// Each rotor's trial orientation and spin, and the torque on it.
    motion: Vec<(Quat<R>, Vec3<R>)>,
    torque: Vec<Vec3<R>>,
    preconditioner: Preconditioner,
    elements: soft::forces::Room<R>,
    pub rods: crate::dynamics::constraints::rods::Room,
    pub fluid: crate::subsystems::sph::Room<R>,
    /// The largest acceleration of a particle of a fluid, in the last evaluation.
    pub hardest: f64,
    /// The velocity of moving air at each point, along each axis.
    air: [Vec<R>; 3],
    /// How many the last step in it took.
    pub evaluations: u64,
    /// For the same system in f64.
    wide: Option<Box<(Points<f64>, Room<f64>)>>,
}

pub struct PartSystem<'a, R: Real> {
    pub model: &'a Model,
    pub part: &'a Part,
    pub points: &'a Points<R>,
    pub hand: Option<Hand>,
    /// When the step begins.
    pub time: f64,
    pub room: &'a mut Room<R>,
    pub evaluations: u64,
    pub must_be_smooth: bool,
    /// Where XPBD sees to all that joins the points, its sub-step. The system then has only the forces from outside.
    pub substep: Option<f64>,
}

impl Part {
    #[inline]
    fn turn_at(&self, rotor: usize) -> usize {
        3 * (self.slots.len() + rotor)
    }

    #[inline]
    fn flows_at(&self) -> usize {
        self.layout().tallies()
    }

    /// How many coordinates it has.
    #[inline]
    pub fn length(&self) -> usize {
        self.flows_at() + Flows::COUNT
    }

    /// The three axes of the points.
    #[inline]
    pub fn columns<'a, R>(&self, coordinates: &'a [R]) -> [&'a [R]; 3] {
        let count = self.slots.len();
        [0, 1, 2].map(|axis| &coordinates[axis * count..][..count])
    }

    /// One point's three coordinates.
    #[inline]
    pub fn read<R: Real>(&self, coordinates: &[R], row: usize) -> Vec3 {
        let count = self.slots.len();
        Vec3::new(coordinates[row], coordinates[count + row], coordinates[2 * count + row]).cast()
    }

    #[inline]
    pub fn write<R: Real>(&self, coordinates: &mut [R], row: usize, value: Vec3) {
        let count = self.slots.len();
        [coordinates[row], coordinates[count + row], coordinates[2 * count + row]] = value.cast().to_array();
    }

    pub fn turn<R: Real>(&self, coordinates: &[R], rotor: usize) -> Vec3 {
        let at = self.turn_at(rotor);
        Vec3::new(coordinates[at], coordinates[at + 1], coordinates[at + 2]).cast()
    }

    pub fn set_turn<R: Real>(&self, coordinates: &mut [R], rotor: usize, value: Vec3) {
        coordinates[self.turn_at(rotor)..][..3].copy_from_slice(&value.cast().to_array());
    }

    /// Copies the part out of the store, at the start of a step.
    pub fn load<R: Real>(&self, points: &Points<R>, phase: &mut Phase<R>) {
        for (vector, columns) in [(&mut phase.x, &points.position), (&mut phase.v, &points.velocity)] {
            vector.resize(self.length());
            for (own, column) in vector.chunks_exact_mut(self.slots.len()).zip(&columns.0) {
                own.copy_from_slice(&column[self.slots.clone()]);
            }
            vector[self.turn_at(0)..].fill(R::ZERO);
        }
        phase.v[self.layout().moving()] = R::ONE;
        for (rotor, &slot) in self.rotors.iter().enumerate() {
            self.set_turn(&mut phase.v, rotor, points.spin.get(slot).cast());
        }
    }

    /// Copies it back at the end, and adds the energy that flowed.
    pub fn store<R: Real>(
        &self,
        phase: &Phase<R>,
        history: &mut History<R>,
        points: &mut Points<R>,
        flows: &mut Flows,
    ) {
        for slots in (Living { slots: self.slots.clone(), vacant: &points.vacant }) {
            for (vector, columns) in [(&phase.x, &mut points.position), (&phase.v, &mut points.velocity)] {
                for (own, column) in self.columns(vector).into_iter().zip(&mut columns.0) {
                    column[slots.clone()].copy_from_slice(&own[slots.start - self.slots.start..][..slots.len()]);
                }
            }
        }
        for (rotor, &slot) in self.rotors.iter().enumerate() {
            let angle = self.turn(&phase.x, rotor);
            let turn = Turn::new(angle);
            points.orientation[slot] = points.orientation[slot].cast().turned(angle).cast();
            points.spin.set(slot, turn.spin(self.turn(&phase.v, rotor)).cast());
            // The next step measures its turn from the new orientation, and what is remembered must follow.
            history.carry(self.layout(), rotor, |remembered| turn.spin(remembered));
        }
        flows.0.iter_mut().zip(&phase.v[self.flows_at()..]).for_each(|(total, flow)| *total += flow.to_f64());
    }
}

impl<'a, R: Real> PartSystem<'a, R> {
    pub fn new(
        model: &'a Model,
        part: &'a Part,
        points: &'a Points<R>,
        hand: Option<Hand>,
        time: f64,
        room: &'a mut Room<R>,
    ) -> Self {
        let must_be_smooth = model.steppers[part.stepper].takes_differences();
        Self { model, part, points, hand, time, room, evaluations: 0, must_be_smooth, substep: None }
    }

    pub fn constrain(&mut self, substep: f64) {
        self.substep = Some(substep);
        self.hand = self.hand.map(|hand| Hand { rate: hand.rate.min(Hand::QUICKEST / substep), ..hand });
    }

    pub fn feels_more_than_gravity(&self) -> bool {
        !self.model.forces.is_empty()
            || !self.part.wet.is_empty()
            || self.hand.is_some_and(|hand| self.part.slots.contains(&hand.slot))
    }

    /// Whether any energy enters or leaves through its forces.
    pub fn has_flows(&self) -> bool {
        !self.part.is_conservative || self.hand.is_some()
    }
}

impl<R: Real> System<R> for PartSystem<'_, R> {
    fn feels_velocity(&self) -> bool {
        self.has_flows() || !self.part.rotors.is_empty() || self.part.has_rods
    }

    fn layout(&self) -> Layout {
        self.part.layout()
    }

    fn inertia(&self, coordinate: usize) -> f64 {
        let Part { slots, rotors, .. } = self.part;
        match coordinate.checked_sub(3 * slots.len()) {
            Some(turn) => self.points.get(rotors[turn / 3]).inertia(),
            None => self.points.mass[slots.start + coordinate % slots.len()].to_f64(),
        }
    }

    fn prepare(&mut self, x: &Vector<R>, h: f64) -> f64 {
        let Self { model, part, points, .. } = *self;
        let stage = Stage {
            slots: part.slots.clone(),
            position: part.columns(x),
            velocity: part.columns(x),
            ..Stage::of(points, 0.0)
        };
        self.room.preconditioner.prepare(
            model,
            part,
            &points.wear,
            &|slot| (stage.motion(slot).0.cast(), points.mass[slot].to_f64()),
            h,
        )
    }

    fn precondition(&mut self, residual: &mut [f64]) {
        self.room.preconditioner.apply(&mut residual[..self.part.turn_at(0)]);
    }

    fn in_f64(&mut self, borrower: &mut dyn FnMut(&mut dyn System<f64>)) {
        let Self { model, part, hand, time, .. } = *self;
        let (points, room) =
            &mut **self.room.wide.get_or_insert_with(|| Box::new((self.points.widened(), Room::default())));
        // A newborn is stepped apart from the points that it is coupled to.
        let felt = if part.is_coupled { &model.parts[model.part_at(part.slots.start)] } else { part };
        felt.slots.clone().for_each(|slot| points.set(slot, self.points.get(slot)));
        points.vacant.clone_from(&self.points.vacant);
        points.wear.broken.clone_from(&self.points.wear.broken);
        let mut system = PartSystem::new(model, part, points, hand, time, room);
        borrower(&mut system);
        self.evaluations += system.evaluations;
        self.room.fluid.found.take_in(&mut room.fluid.found);
        self.room.hardest = room.hardest;
    }

    fn accelerate(&mut self, x: &Vector<R>, v: &Vector<R>, a: &mut Vector<R>) {
        let Self { model, part, points, .. } = *self;
        let Room { motion, torque, elements, rods, air, fluid, hardest, .. } = &mut *self.room;
        self.evaluations += 1;
        motion.clear();
        motion.extend(part.rotors.iter().enumerate().map(|(rotor, &slot)| {
            let angle = part.turn(x, rotor);
            (points.orientation[slot].cast().turned(angle).cast(), Turn::new(angle).spin(part.turn(v, rotor)).cast())
        }));
        torque.clear();
        torque.resize(part.rotors.len(), Vec3::ZERO);

        a.resize(x.len());
        let mut columns = a.chunks_exact_mut(part.slots.len());
        let acceleration = [(); 3].map(|()| columns.next().expect("the coordinates start with three axes"));
        let stage = Stage {
            slots: part.slots.clone(),
            position: part.columns(x),
            velocity: part.columns(v),
            rotors: motion,
            points,
            time: self.time + x[part.layout().moving()].to_f64(),
            must_be_smooth: self.must_be_smooth,
        };
        let mut response = Response { acceleration, torque, power: Flows::default() };
        gravity::apply(model.gravity, &mut response);
        if self.substep.is_none() {
            part.springs.iter().for_each(|&spring| model.springs[spring].apply(&stage, &mut response));
            if part.joints.deforms() {
                part.joints.structure.apply(&stage, &mut response, elements);
            }
        }
        if part.joints.deforms() && gauge_air(model, &stage, air) {
            part.joints.structure.catch_wind(
                air.each_ref().map(|column| &column[..]),
                self.substep.unwrap_or(0.0),
                &stage,
                &mut response,
            );
        }
        for (force, reach) in &model.forces {
            force.law().apply(reach, &stage, &mut response);
        }
        if let Some(hand) = self.hand {
            hand.apply(&stage, &mut response);
        }
        // Fluids come after the forces, since an implicit pressure answers all of those.
        for (index, (home, ..)) in model.waters.pools.iter().enumerate().filter(|_| !part.wet.is_empty()) {
            if model.parts[*home].slots == part.slots {
                let (pool, around) = model.pool(index);
                pool.apply(around, &stage, &mut response, fluid);
            }
        }

        for &pin in &part.joints.pins {
            response.acceleration.iter_mut().for_each(|column| column[pin - part.slots.start] = R::ZERO);
        }
        if part.has_rods && self.substep.is_none() {
            part.joints.truss.apply(&stage, &mut response, rods);
        }

        let mut most = R::ZERO;
        for slots in points.living(part.wet.clone()) {
            let [x, y, z] =
                response.acceleration.each_ref().map(|column| &column[slots.start - part.slots.start..][..slots.len()]);
            most = x.iter().zip(y).zip(z).fold(most, |most, ((&x, &y), &z)| most.larger(x * x + y * y + z * z));
        }
        *hardest = most.to_f64().sqrt();

        let power = response.power;
        for (rotor, &slot) in part.rotors.iter().enumerate() {
            let angular = torque[rotor].cast() / points.get(slot).inertia();
            part.set_turn(a, rotor, Turn::new(part.turn(x, rotor)).acceleration(part.turn(v, rotor), angular));
        }
        a[part.layout().moving()] = R::ZERO;
        a[part.flows_at()..].copy_from_slice(&power.0.map(R::of));
    }
}

/// Finds the velocity of moving air at the sails, and says whether any blows there.
pub fn gauge_air<R: Real>(model: &Model, stage: &Stage<R>, air: &mut [Vec<R>; 3]) -> bool {
    let mut winds = model
        .forces
        .iter()
        .filter(|(_, reach)| reach.sails.iter().any(|slots| stage.living(slots).next().is_some()))
        .peekable();
    if winds.peek().is_none() {
        return false;
    }
    let mut velocities = air.each_mut().map(|column| {
        column.clear();
        column.resize(stage.slots.len(), R::ZERO);
        &mut column[..]
    });
    winds.for_each(|(force, reach)| force.law().add_air_velocity(reach, stage, &mut velocities));
    true
}
