//! A world put by, to go back to.

use super::run::Run;
use super::{AnyRun, World};
use crate::base::math::Vec3;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::scene::Scene;
use std::sync::Arc;

/// A world without the room that it works in, for going back to.
pub struct Saved {
    scene: Scene,
    model: Arc<Model>,
    state: AnyState,
}

enum AnyState {
    F32(State<f32>),
    F64(State<f64>),
    /// That of time 0, which the scene gives again.
    Start,
}

impl World {
    /// About how much memory [`Self::save`] takes.
    pub(crate) fn saved_bytes(&self) -> usize {
        let numbers = either!(&self.run, run => if run.state.points.is_rigid() { 19 } else { 10 })
            + 2 * usize::from(!self.model.nurseries.is_empty());
        let size = if matches!(self.run, AnyRun::F32(_)) { 4 } else { 8 };
        // A pile has about three loads for each sphere.
        let loads = if self.model.has_spheres && self.model.gravity != Vec3::ZERO {
            3 * size_of::<crate::dynamics::contact::CachedContact>()
        } else {
            0
        };
        1024 + self.model.slot_count() * numbers * size + self.model.free.end * loads + 9 * self.wear().broken.len()
    }

    pub(crate) fn save(&self) -> Saved {
        let state = match &self.run {
            AnyRun::F32(run) => AnyState::F32(if self.is_settled() { &run.state } else { &run.good }.clone()),
            AnyRun::F64(run) => AnyState::F64(run.state.clone()),
        };
        Saved { scene: self.scene.clone(), model: self.model.clone(), state }
    }

    /// As [`Self::save`] for a world that has not begun, in no memory. Restoring it takes longer.
    pub(crate) fn save_start(&self) -> Saved {
        Saved { scene: self.scene.clone(), model: self.model.clone(), state: AnyState::Start }
    }

    pub(crate) fn restore(saved: &Saved) -> Self {
        let run = match &saved.state {
            AnyState::F32(state) => AnyRun::F32(Box::new(Run::resume(state.clone()))),
            AnyState::F64(state) => AnyRun::F64(Box::new(Run::resume(state.clone()))),
            AnyState::Start => return Self::new(&saved.scene).expect("the scene has been run"),
        };
        Self::of(&saved.scene, saved.model.clone(), run)
    }

    pub(crate) fn fork(&self) -> Self {
        Self::restore(&self.save())
    }
}
