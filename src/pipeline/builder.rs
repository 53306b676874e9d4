//! How a subsystem takes part in compiling a scene.

use super::group::GroupSource;
use super::member::Member;
use super::model::Model;
use super::type_map::SubsystemStates;
use crate::base::error::{Error, Result};
use crate::base::math::{Random, Real};
use crate::dynamics::points::{Point, Points};
use crate::ode::Integrator;

/// One of a scene's groups, as a subsystem sees it.
pub struct GroupEntry<'a> {
    /// The group's index among the scene's groups.
    pub index: usize,
    /// The group's index among the members.
    pub member: usize,
    pub id: &'a str,
    pub source: &'a dyn GroupSource,
    /// The group's own integrator, or else the scene's.
    pub integrator: &'a Integrator,
    /// The number of living points that the group takes over from a run under way. It is 0 at the start.
    pub survivors: usize,
}

impl GroupEntry<'_> {
    /// Places an error in this group's keys.
    pub fn locate(&self, error: Error) -> Error {
        error.within(format!("groups.{}", self.index))
    }
}

/// What a subsystem is built from.
pub struct SceneGroups<'a> {
    /// All the scene's groups, in its order.
    pub groups: Vec<GroupEntry<'a>>,
    pub seed: u64,
    /// The scene's step Δt, in s.
    pub dt: f64,
}

impl<'a> SceneGroups<'a> {
    /// The groups of one type, each with its keys.
    pub fn of_type<T: GroupSource>(&self) -> impl Iterator<Item = (&GroupEntry<'a>, &'a T)> {
        self.groups.iter().filter_map(|group| Some((group, group.source.downcast()?)))
    }

    /// A group's own stream of random numbers.
    pub fn random(&self, group: &GroupEntry) -> Random {
        Random::new(self.seed, group.id)
    }
}

/// Builds one [subsystem](super::subsystem::Subsystem) for a scene. The methods are listed in the order of their calls.
#[allow(unused_variables, reason = "the parameters' names document the methods that do nothing by default")]
pub trait SubsystemBuilder<R: Real> {
    /// Completes the members that are the subsystem's groups, such as their sizes and pins, before slots are given out.
    fn describe_members(&mut self, scene: &SceneGroups, members: &mut [Member]) -> Result<()> {
        Ok(())
    }

    /// Hands `add` the starting points of the member with an index, if the subsystem makes them.
    fn starting_points(&self, scene: &SceneGroups, member: usize, add: &mut dyn FnMut(Point)) {}

    /// Adds the subsystem to the model and its state to `states`, unless the scene has none of its groups.
    /// Meshless and passive points are placed here, since they must avoid everything else.
    fn build(
        &mut self,
        scene: &SceneGroups,
        model: &mut Model,
        points: &mut Points<R>,
        states: &mut SubsystemStates,
    ) -> Result<()>;
}
