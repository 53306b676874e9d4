//! The energy that contacts report to the ledger.

use crate::dynamics::forces::{EnergyFlow, EnergyFlows};

/// The energy that contacts moved in one step, in J. Each part is computed from its own impulses.
#[derive(Clone, Copy, Default)]
pub struct ContactWork {
    /// The energy that the normal impulses of inelastic contacts dissipated.
    pub impacts: f64,
    /// The energy that sliding friction and rolling resistance dissipated.
    pub friction: f64,
    /// The work that kinematic obstacles did on the bodies.
    pub supplied: f64,
}

impl std::ops::AddAssign for ContactWork {
    fn add_assign(&mut self, other: Self) {
        self.impacts += other.impacts;
        self.friction += other.friction;
        self.supplied += other.supplied;
    }
}

impl ContactWork {
    /// Adds the contacts' work to the energy flows of the ledger.
    pub fn add_to(self, flows: &mut EnergyFlows) {
        flows[EnergyFlow::Impacts] += self.impacts;
        flows[EnergyFlow::Friction] += self.friction;
        flows[EnergyFlow::Obstacles] += self.supplied;
    }
}
