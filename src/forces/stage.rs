//! What a force sees at one stage of a step, and what it gives back.

use crate::math::{Quat, Real, Vec3};
use crate::points::Points;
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
    /// The store, for masses and for the bodies that never move.
    pub points: &'a Points<R>,
}

impl<R: Real> Stage<'_, R> {
    /// The position and velocity of a point that is in this stage, or else fixed.
    #[inline]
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
    #[inline]
    pub fn push(&mut self, stage: &Stage<R>, slot: usize, force: Vec3<R>) {
        if stage.slots.contains(&slot) {
            let acceleration = force / stage.points.mass[slot];
            for (column, component) in self.acceleration.iter_mut().zip(acceleration.to_array()) {
                column[slot - stage.slots.start] += component;
            }
        }
    }
}
