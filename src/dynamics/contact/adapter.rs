//! The flat form of a solver body that the step still fills and reads.

use super::body;
use crate::base::math::Vec3;
use crate::collision::shapes::Ball;
use crate::collision::{Endpoint, Trajectory};

#[derive(Default)]
pub struct Workspace {
    pub movers: Vec<SolverBody>,
}

#[derive(Default)]
pub struct MassProperties {
    pub inverse_mass: f64,
    pub radius: f64,
    pub inverse_inertia: f64,
    pub spin: Vec3,
    pub finish: u32,
}

pub struct SolverBody {
    pub slot: usize,
    pub position: Vec3,
    pub velocity: Vec3,
    pub start_spin: Vec3,
    pub spin: Vec3,
    pub turn: Vec3,
    pub changed: bool,
    pub(super) inner: body::SolverBody,
}

impl SolverBody {
    pub fn new(slot: usize, start: (Vec3, Vec3), end: (Vec3, Vec3), dt: f64, properties: MassProperties) -> Self {
        let MassProperties { inverse_mass, radius, inverse_inertia, spin, finish } = properties;
        let [start, end] = [start, end].map(|(position, velocity)| Endpoint { position, velocity });
        let mass = body::MassProperties { inverse_mass, radius, inverse_inertia };
        Self::of(body::SolverBody::new(slot, Trajectory::new(start, end, dt), spin, mass, finish, dt))
    }

    pub(super) fn of(inner: body::SolverBody) -> Self {
        Self {
            slot: inner.slot,
            position: inner.path.end_position,
            velocity: inner.path.end_velocity,
            start_spin: inner.start_angular_velocity,
            spin: inner.angular_velocity,
            turn: inner.rotation,
            changed: inner.is_changed,
            inner,
        }
    }

    pub fn spin_up(&mut self, spin: Vec3, dt: f64) {
        self.inner.set_free_angular_velocity(spin, dt);
    }

    pub fn ball(&self) -> Ball {
        self.inner.ball()
    }
}
