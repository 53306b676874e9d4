//! The contact solver: impacts, friction and resting contact between spheres, points and static colliders.
//!
//! The integrator takes its step as if nothing were in the way. That gives each body a path, which
//! [`ContactSolver::resolve`] then corrects, in the same way after any integrator. Few points touch anything in a step,
//! so those that might are copied out as [`SolverBody`]s. Ropes, cloth and soft solids have a contact solver of their own.
//!
//! | Module | Job |
//! |---|---|
//! | [`broad_phase`] | makes a [`pair`] of all that may touch during the step |
//! | [`islands`] | finds the resting pairs, and the islands of bodies that they connect |
//! | [`direct_solver`] | solves the resting contacts of small islands to convergence |
//! | [`substep_solver`] | solves the contacts of large islands in sub-steps |
//! | [`impact_solver`] | resolves impacts one at a time, in order of their time of impact |
//! | [`warm_start`] | the contact cache, which carries each contact's impulses to the next step |
//! | [`friction`] | Coulomb's law, which all three solvers share |
//! | [`work`] | the energy that the contacts report to the ledger |

mod body;
mod broad_phase;
mod direct_solver;
pub mod friction;
mod impact_solver;
mod islands;
mod pair;
mod substep_solver;
mod warm_start;
mod work;

pub use body::{MassProperties, SolverBody};
pub use warm_start::CachedContact;
pub use work::ContactWork;

use crate::base::math::Real;
use crate::collision::ContactStep;
use crate::collision::broad_phase::TooManyPairs;
use broad_phase::BroadPhase;
use direct_solver::DirectSolver;
use impact_solver::ImpactSolver;
use islands::Islands;
use pair::ContactPair;
use substep_solver::SubstepSolver;
use warm_start::CacheIndex;

/// The contact solver, with the scratch memory of each of its phases. `R` is the precision of the sub-stepped solver.
///
/// Nothing that the solver keeps from one step to the next changes a result. The contact cache does, so it belongs to the
/// state of a run, and is passed in.
#[derive(Default)]
pub struct ContactSolver<R: Real> {
    /// The bodies that may touch something in this step, in order of their slots. The caller fills this list before
    /// [`Self::resolve`], and reads the corrected paths from it afterwards.
    pub bodies: Vec<SolverBody>,
    pairs: Vec<ContactPair>,
    cache_index: CacheIndex,
    broad_phase: BroadPhase,
    islands: Islands,
    direct_solver: DirectSolver,
    substep_solver: SubstepSolver<R>,
    impact_solver: ImpactSolver,
}

impl<R: Real> ContactSolver<R> {
    /// Corrects the paths of the bodies for all their contacts in one step, and returns the work that the contacts did.
    /// `cache` holds the contacts of the last step for warm starting, and is replaced by those of this step.
    pub fn resolve(&mut self, step: &ContactStep, cache: &mut Vec<CachedContact>) -> Result<ContactWork, TooManyPairs> {
        let Self { bodies, pairs, cache_index, broad_phase, islands, direct_solver, substep_solver, impact_solver } =
            self;
        let mut work = ContactWork::default();
        let warm_start = cache_index.build(cache);

        // Find the pairs that may touch, and measure each with the narrow phase.
        broad_phase.find_pairs(bodies, pairs, step)?;

        // Find the resting pairs, and the islands that they form.
        islands.build(bodies, pairs, &mut broad_phase.candidates, warm_start, step);

        // Solve the resting contacts. That bends the paths, perhaps beyond what the broad phase searched.
        direct_solver.solve_resting(bodies, pairs, warm_start, step, &mut work);
        substep_solver.solve(bodies, pairs, &islands.large_contacts, warm_start, step, &mut work);
        if direct_solver.has_contacts() || islands.has_large_island() {
            broad_phase.update_changed_bodies(bodies, pairs, step)?;
        }

        // Resolve the impacts on those paths, in order of their time of impact.
        impact_solver.solve(bodies, pairs, broad_phase, step, &mut work)?;

        // Store the impulses, to warm start the next step.
        cache.clear();
        direct_solver.store_impulses(bodies, pairs, step, cache);
        substep_solver.store_impulses(cache);

        // Push overlaps apart, and stop the pairs that came to rest during the step.
        direct_solver.stabilize(bodies, pairs, islands.has_large_island(), step, &mut work);
        Ok(work)
    }
}
