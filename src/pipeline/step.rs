//! One step of the engine, from top to bottom.

use super::contacts::ContactStage;
use super::error::StepError;
use super::integrate::IntegrationStage;
use super::model::Model;
use super::state::State;
use super::subsystem::Step;
use super::switches::SwitchStage;
use super::time_switches::TimeSwitches;
use super::type_map::SubsystemScratch;
use crate::base::math::Real;
use crate::dynamics::constraints::rods::RodScratch;

/// The working memory of a step, for one model. It grows to what the scene needs, after which a step allocates nothing.
#[derive(Default)]
pub struct Pipeline<R: Real> {
    integration: IntegrationStage<R>,
    contacts: ContactStage<R>,
    time_switches: TimeSwitches,
    switches: SwitchStage<R>,
    rods: RodScratch,
    subsystems: SubsystemScratch,
}

impl<R: Real> Pipeline<R> {
    /// Advances a state by `dt`. Returns the error that an adaptive method estimated, as a multiple of its tolerance.
    pub fn step(&mut self, model: &Model, state: &mut State<R>, dt: f64) -> Result<f64, StepError> {
        let subsystems = model.subsystems::<R>();
        let start = state.clock.time;
        state.invalidate_ledger();
        let step = &mut Step { model, state, scratch: &mut self.subsystems, time: start, dt, error: 0.0 };

        let mut left = dt;
        let mut done = 0;
        while left > 0.0 {
            // 1. Choose a sub-step that meets every CFL condition, and ends at a typed force's next switch in time.
            //    Without either, the sub-step is the whole step.
            let mut count = 1;
            for subsystem in subsystems {
                count = count.max(subsystem.substep_count(step, left, done)?);
            }
            step.time = start + (dt - left);
            step.dt = left / count as f64;
            self.time_switches.begin_substep(step, dt, done == 0);
            for subsystem in subsystems {
                subsystem.before_substep(step)?;
            }

            // 2. Integrate each part as if nothing were in its way, with each switch of a typed force frozen on its branch.
            self.switches.freeze(step);
            self.integration.integrate_parts(step, &mut self.contacts)?;

            // 3. Correct those paths for contacts: broad phase, islands, resting contacts, then impacts in order of time.
            let impacted = self.contacts.solve(step)?;
            for subsystem in subsystems {
                subsystem.after_contacts(step, impacted);
            }

            // 4. Project the positions and velocities back onto the rods' constraints. XPBD has done so already.
            for part in &model.parts {
                if part.has_rods() && !model.integrator_of(part).integrator.is_xpbd() {
                    part.rods.project_after_step(&mut step.state.points, step.dt, &mut self.rods);
                }
            }

            // 5. Take the points across the switches that they have reached.
            self.switches.correct(step);

            for subsystem in subsystems {
                subsystem.after_substep(step)?;
            }
            left -= step.dt;
            done += 1;
        }

        // 6. Let the subsystems finish the whole step, and advance the clock.
        step.time = start;
        step.dt = dt;
        for subsystem in subsystems {
            subsystem.after_step(step);
        }
        step.state.clock.tick(dt);
        Ok(step.error)
    }
}
