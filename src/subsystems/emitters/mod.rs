//! Emitters: groups whose points are born and die as a run goes.
//!
//! [`emitter`] has the scene's keys, [`capacity`] sizes each emitter's [`pool`] of slots, and [`lifecycle`] runs the births
//! and deaths within a step.

pub mod capacity;
pub mod emitter;
mod lifecycle;
pub mod pool;

use crate::base::error::Result;
use crate::base::math::Real;
use crate::dynamics::points::{Point, Points};
use crate::pipeline::builder::{SceneGroups, SubsystemBuilder};
use crate::pipeline::error::StepError;
use crate::pipeline::member::Member;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::pipeline::subsystem::{EarlierRun, Step, Subsystem};
use crate::pipeline::type_map::{SubsystemState, SubsystemStates};
use lifecycle::Lifecycle;
use pool::{EmitterPool, EmitterState};
use std::sync::Arc;

/// The estimated cost of a birth, in units of a simple force on one point.
const BIRTH_COST: usize = 50;

/// The model of a scene's emitters.
pub struct Emitters {
    /// A pool for each emitter, with parents before their children.
    pools: Vec<EmitterPool>,
}

/// The state of a scene's emitters, with an entry for each pool.
#[derive(Clone)]
pub struct EmitterStates<R>(Vec<EmitterState<R>>);

impl<R: Real> EmitterStates<R> {
    /// The state of each emitter among some subsystems' states, for changing.
    #[inline]
    pub fn of_mut(states: &mut SubsystemStates) -> &mut [EmitterState<R>] {
        states.find_mut::<Self>().map_or(&mut [], |states| &mut states.0)
    }
}

impl<R: Real> SubsystemState for EmitterStates<R> {
    fn copy_from(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(state, source)| state.copy_from(source));
    }
}

impl Model {
    /// The pool of each of the scene's emitters, with parents before their children.
    pub fn emitter_pools(&self) -> &[EmitterPool] {
        self.subsystems.get::<Emitters>().map_or(&[], |emitters| &emitters.pools)
    }

    /// The index of a member's pool, if the member is an emitter.
    pub fn emitter_index(&self, member: usize) -> Option<usize> {
        self.emitter_pools().iter().position(|pool| pool.member == member)
    }
}

impl<R: Real> State<R> {
    /// The state of each of the scene's emitters, in the order of their pools.
    #[inline]
    pub fn emitters(&self) -> &[EmitterState<R>] {
        self.subsystems.find::<EmitterStates<R>>().map_or(&[], |states| &states.0)
    }

    /// The state of each of the scene's emitters, for changing, in the order of their pools.
    #[inline]
    pub fn emitters_mut(&mut self) -> &mut [EmitterState<R>] {
        EmitterStates::of_mut(&mut self.subsystems)
    }
}

impl<R: Real> Subsystem<R> for Emitters {
    fn before_substep(&self, step: &mut Step<R>) -> Result<(), StepError> {
        Lifecycle::new(&self.pools, step).remove_dying()
    }

    fn after_contacts(&self, step: &mut Step<R>, impacted: &[usize]) {
        lifecycle::expire_impacted(&self.pools, step.state.emitters_mut(), impacted);
    }

    fn after_substep(&self, step: &mut Step<R>) -> Result<(), StepError> {
        Lifecycle::new(&self.pools, step).emit()
    }

    fn carry_over(&self, earlier: &EarlierRun<R>, _: &Model, state: &mut State<R>) {
        for (pool, emitter_state) in self.pools.iter().zip(state.emitters_mut()) {
            if let Some(index) = earlier.model.emitter_index(pool.member) {
                let earlier_pool = &earlier.model.emitter_pools()[index];
                let living = earlier.state.points.vacant[earlier_pool.vacancy].start - earlier_pool.slots.start;
                let time = earlier.state.clock.time;
                *emitter_state = pool.continue_from(earlier_pool, &earlier.state.emitters()[index], living, time);
            }
        }
    }

    fn birth_numbers(&self, member: &Member, state: &State<R>) -> Option<Vec<u64>> {
        let index = self.pools.iter().position(|pool| Some(pool.vacancy) == member.vacancy)?;
        let emitter_state = &state.emitters()[index];
        let living = state.points.vacant[self.pools[index].vacancy].start - member.slots.start;
        Some((0..living).map(|row| emitter_state.number(row)).collect())
    }
}

/// Builds the [`Emitters`] of a scene.
#[derive(Default)]
pub struct EmitterBuilder {
    /// The pools, whose slots count from 0 until the members have been laid out.
    pools: Vec<EmitterPool>,
    /// The most births that all the emitters can have in one step.
    births_per_step: usize,
}

impl<R: Real> SubsystemBuilder<R> for EmitterBuilder {
    fn describe_members(&mut self, scene: &SceneGroups, members: &mut [Member]) -> Result<()> {
        let other_points = members.iter().map(|member| member.slots.len()).sum();
        let capacities = capacity::plan(scene, other_points)?;
        for (index, capacity) in capacities.iter().enumerate() {
            members[capacity.group.member].slots = 0..capacity.slots;
            self.births_per_step += capacity.births_per_step;
            self.pools.push(EmitterPool {
                member: capacity.group.member,
                slots: 0..capacity.slots,
                vacancy: 0,
                emitter: capacity.emitter.clone(),
                parent: capacity.parent,
                has_children: capacities.iter().any(|other| other.parent == Some(index)),
                random: scene.random(capacity.group),
            });
        }
        Ok(())
    }

    /// An emitter starts with no points. Its vacant slots hold samples of those to come, which give the scene its scales.
    fn starting_points(&self, scene: &SceneGroups, member: usize, add: &mut dyn FnMut(Point)) {
        for pool in self.pools.iter().filter(|pool| pool.member == member) {
            for number in 0..pool.slots.len() {
                let (point, _) = pool.newborn(number as u32);
                let age = scene.dt * (number + 1) as f64 / pool.slots.len() as f64;
                add(Point { position: point.position + point.velocity * age, ..point });
            }
        }
    }

    fn build(
        &mut self,
        _: &SceneGroups,
        model: &mut Model,
        _: &mut Points<R>,
        states: &mut SubsystemStates,
    ) -> Result<()> {
        let mut pools = std::mem::take(&mut self.pools);
        if pools.is_empty() {
            return Ok(());
        }
        for pool in &mut pools {
            let member = &model.members[pool.member];
            pool.slots = member.slots.clone();
            pool.vacancy = member.vacancy.expect("a transient member has a vacancy");
        }
        model.cost.step += BIRTH_COST * self.births_per_step;
        model.collision.reports_impacts |= pools.iter().any(|pool| pool.emitter.dies_on_impact);
        states.insert(EmitterStates::<R>(pools.iter().map(EmitterPool::initial_state).collect()));
        model.add_subsystem(Arc::new(Emitters { pools }));
        Ok(())
    }
}
