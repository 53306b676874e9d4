//! What a force sees at one stage of a step, and what it gives back.

use super::Reach;
use crate::base::math::{Quat, Real, Vec3};
use crate::dynamics::points::{Living, Points};
use std::ops::{Index, IndexMut, Range};

/// A way in which energy enters or leaves the world.
#[derive(Clone, Copy)]
pub enum Flow {
    /// Taken by the dampers of springs.
    Damping,
    /// Taken by drag.
    Drag,
    /// Taken by impacts.
    Impacts,
    /// Taken by sliding and by rolling resistance.
    Friction,
    /// Taken by what tears or is cut.
    Tearing,
    /// Taken by the viscosity of fluids, the artificial one too.
    Viscosity,
    /// Supplied by obstacles that move.
    Obstacles,
    /// Supplied by moving air, and by the forces that a scene types.
    Driving,
    /// Supplied by births, less what deaths took away.
    Emitters,
    /// Supplied by pulling a body.
    Hand,
    /// Supplied by changing a parameter during a run.
    Edits,
}

/// An energy or a power for each [`Flow`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Flows(pub [f64; Flows::COUNT]);

impl Flows {
    pub const COUNT: usize = Flow::Edits as usize + 1;
}

impl Index<Flow> for Flows {
    type Output = f64;
    fn index(&self, flow: Flow) -> &f64 {
        &self.0[flow as usize]
    }
}

impl IndexMut<Flow> for Flows {
    fn index_mut(&mut self, flow: Flow) -> &mut f64 {
        &mut self.0[flow as usize]
    }
}

/// The trial state of the points that are being integrated together.
pub struct Stage<'a, R> {
    /// The points in question. The arrays below start at the first of them.
    pub slots: Range<usize>,
    pub position: [&'a [R]; 3],
    pub velocity: [&'a [R]; 3],
    /// The orientation and spin of each rotor: a sphere that something can turn.
    pub rotors: &'a [(Quat<R>, Vec3<R>)],
    /// The store as the step found it, for masses and for the bodies that never move.
    pub points: &'a Points<R>,
    pub time: f64,
    /// Whether differences will be taken between stages, so that an approximation must not jump from one to the next.
    pub must_be_smooth: bool,
}

impl<'a, R: Real> Stage<'a, R> {
    /// All the points as they are in the store, with no rotors.
    pub fn of(points: &'a Points<R>, time: f64) -> Self {
        Self::among(points, 0..points.len(), time)
    }

    /// The same, for some of them.
    pub fn among(points: &'a Points<R>, slots: Range<usize>, time: f64) -> Self {
        let [position, velocity] = [&points.position, &points.velocity]
            .map(|columns| columns.0.each_ref().map(|column| &column[slots.clone()]));
        Self { slots, position, velocity, rotors: &[], points, time, must_be_smooth: false }
    }

    /// The runs of some slots that are in this stage, and not vacant.
    #[inline]
    pub fn living(&self, slots: &Range<usize>) -> Living<'a> {
        self.points.living(slots.start.max(self.slots.start)..slots.end.min(self.slots.end))
    }

    /// Those of a force's reach.
    #[inline]
    pub fn within(&self, reach: &Reach) -> impl Iterator<Item = Range<usize>> {
        reach.free.iter().flat_map(|slots| self.living(slots))
    }

    /// The position and velocity of a point that is in this stage, or else fixed.
    #[inline(always)]
    pub fn motion(&self, slot: usize) -> (Vec3<R>, Vec3<R>) {
        if !self.slots.contains(&slot) {
            return (self.points.position.get(slot), Vec3::ZERO);
        }
        let read = |[x, y, z]: [&[R]; 3], index: usize| Vec3::new(x[index], y[index], z[index]);
        (read(self.position, slot - self.slots.start), read(self.velocity, slot - self.slots.start))
    }
}

/// What the forces add up to.
pub struct Response<'a, R> {
    pub acceleration: [&'a mut [R]; 3],
    /// The torque on each rotor.
    pub torque: &'a mut [Vec3<R>],
    pub power: Flows,
}

impl<R: Real> Response<'_, R> {
    /// Applies a force to a point's centre. A fixed body takes it without moving.
    #[inline(always)]
    pub fn push(&mut self, stage: &Stage<R>, slot: usize, force: Vec3<R>) {
        self.accelerate(stage, slot, force / stage.points.mass[slot]);
    }

    #[inline(always)]
    pub fn accelerate(&mut self, stage: &Stage<R>, slot: usize, acceleration: Vec3<R>) {
        if stage.slots.contains(&slot) {
            let ([x, y, z], index) = (&mut self.acceleration, slot - stage.slots.start);
            x[index] += acceleration.x;
            y[index] += acceleration.y;
            z[index] += acceleration.z;
        }
    }
}
