//! The state of the soft bodies, beside the motion of their points.

use crate::dynamics::constraints::SolvedStrains;
use crate::pipeline::type_map::SubsystemState;

/// What has happened to each link, cell and face of a scene's soft bodies. Both lists are indexed by element id.
#[derive(Clone)]
pub struct Damage {
    /// Whether each element has been torn or cut.
    pub broken: Vec<bool>,
    pub strains: SolvedStrains,
}

impl Damage {
    /// The state of this many elements that are all whole.
    pub fn none(elements: usize) -> Self {
        Self { broken: vec![false; elements], strains: SolvedStrains::unsolved(elements) }
    }
}

impl SubsystemState for Damage {
    fn copy_from(&mut self, other: &Self) {
        self.broken.clone_from(&other.broken);
        self.strains.copy_from(&other.strains);
    }
}
