//! The dispatches of one step, and those of a look at the ledger.

use super::batch::{BUDGET, Kernel, Task};
use super::report::{FOLDS, TALLIES};
use super::table::{self, EMITTERS, Rows, STANCES, WAVES_AT};
use super::twin::Twin;
use crate::base::math::Vec3;
use crate::dynamics::forces::hand::Hand;
use crate::ode::Method;
use crate::pipeline::state::Clock;
use crate::sim::{StepError, fluid_substeps};
use std::ops::Range;

const FLY: Kernel = Kernel("fly", "Free points");
const BEGIN: Kernel = Kernel("begin_stages", "Integrator");
const END: Kernel = Kernel("end_stage", "Integrator");
const ATTRACT: Kernel = Kernel("attract", "Gravitation");
const TUG: Kernel = Kernel("tug", "Springs");
const PROJECT: Kernel = Kernel("project", "XPBD");
const LEAP: Kernel = Kernel("leap", "XPBD");
const GRID: &str = "Neighbour grid";
const WEIGH: Kernel = Kernel("weigh", "Densities");
const PUSH: Kernel = Kernel("push", "Fluid forces");
const TRACE: Kernel = Kernel("trace", "Simple particles");
const LEDGER: &str = "Ledger";

/// As in fluid.wgsl and elements.wgsl.
const FOR_THE_LEDGER: u32 = 99;
const ENDS: u32 = 1;
const BEGINS: u32 = 2;
/// The work of stepping one point, in units of one pair.
const POINT: usize = 50;
/// The phases of waves are worked out afresh after this many steps, so that f32 keeps their digits.
const EPOCH: f64 = 1024.0;

/// The kernels that turn the counts of a sort into starts, each with its threads.
pub fn scan(buckets: usize) -> [(&'static str, usize); 3] {
    [("sum_chunks", buckets / 64), ("sum_blocks", buckets / 4096), ("find_starts", buckets / 64)]
}

impl Twin {
    fn dispatch(&mut self, kernel: Kernel, task: &Task, threads: usize, cost: usize) {
        if self.batch.is_full(cost) {
            self.send_batch();
        }
        self.batch.add(kernel, task, threads, cost);
    }

    /// Runs a kernel on some items, which each cost so much.
    fn run(&mut self, kernel: Kernel, items: Range<usize>, task: &Task, each: usize) {
        if !items.is_empty() {
            let (threads, cost) = (items.len().min(self.plan.threads), items.len().saturating_mul(each).min(BUDGET));
            self.dispatch(kernel, &Task { items, ..task.clone() }, threads, cost);
        }
    }

    fn per_point(&self) -> usize {
        let waves: usize = self.model.forces.iter().map(|(_, reach)| 1 + reach.drawn.len() / 8).sum();
        POINT + 4 * (waves + self.model.scenery.walls.len())
    }

    /// How many evaluations a kick of Yoshida's method takes.
    fn corrections(&self) -> u32 {
        if self.hand.is_some() || self.model.parts.iter().any(|part| !part.is_conservative) { 4 } else { 1 }
    }

    /// Starts the `Now` of a step or a sub-step. With `has_births` the emitters take that step.
    fn begin(&mut self, time: f64, dt: f64, number: u64, has_births: bool) -> Result<(), StepError> {
        if self.epoch.is_none_or(|epoch| time - epoch > EPOCH * self.model.dt) {
            self.send_batch();
            self.gpu.queue.write_buffer(&self.table.0, WAVES_AT, table::waves(&self.model, time).bytes());
            self.epoch = Some(time);
        }
        let (mut rows, hand, mut derailed) = (Rows::default(), self.hand, None);
        rows.put(&[dt, time - self.epoch.unwrap_or(time), self.is_fresh.into(), self.corrections().into()])
            .vector(hand.map_or(Vec3::ZERO, |hand| hand.target), hand.map_or(0.0, |hand| hand.rate))
            .put(&[hand.map_or(-1.0, |hand| hand.slot as f64), (number % (1 << 24)) as f64]);
        rows.array(5 * STANCES, &mut |rows| {
            for (obstacle, motion) in &self.model.scenery.motions {
                let (stance, is_finite) = (motion.stance(time), motion.passage(time, dt).is_some());
                derailed = derailed.or((!is_finite && dt > 0.0).then_some(*obstacle));
                rows.vector(stance.pose.pivot, 0.0).vector(stance.pose.centre, 0.0).put(&stance.pose.turn.to_array());
                rows.vector(stance.velocity, 0.0).vector(stance.spin, 0.0);
            }
        });
        rows.array(2 * EMITTERS, &mut |rows| {
            for (ring, nursery) in self.rings.iter_mut().zip(&self.model.nurseries).filter(|_| has_births) {
                ring.step(rows, nursery, time, dt);
            }
        });
        if self.batch.is_full(0) {
            self.send_batch();
        }
        self.batch.set_now(&rows.0);
        derailed.map_or(Ok(()), |obstacle| Err(StepError::Derailed(obstacle)))
    }

    /// Returns how many evaluations it has.
    pub(super) fn take_step(&mut self, clock: &Clock, dt: f64, hand: Option<Hand>) -> Result<u64, StepError> {
        self.is_fresh |= std::mem::replace(&mut self.hand, hand) != hand;
        self.time = clock.time + dt;
        if self.plan.method == Method::Xpbd {
            return self.take_xpbd_step(clock, dt);
        }
        let (count, mut evaluations) = (self.substeps(dt)?, 0);
        for done in 0..count {
            let part = dt / count as f64;
            self.begin(clock.time + done as f64 * part, part, clock.steps, true)?;
            evaluations += self.integrate();
            // A contact leaves the forces of springs other than they are remembered.
            self.is_fresh = self.plan.method == Method::VelocityVerlet
                && !self.elements.ids.is_empty()
                && !self.model.scenery.walls.is_empty();
        }
        if !self.plan.simple.is_empty() {
            let (pool, swarms) = (&self.model.waters.pools[0].1, &self.model.waters.swarms);
            let cell = swarms.iter().map(|(_, swarm)| swarm.support / pool.support).fold(1.0, f64::max) as f32;
            let task = Task { is_survey: true, cell, force: (dt as f32).to_bits(), ..Task::default() };
            self.run(BEGIN, 0..self.plan.staged(), &task, POINT);
            let pairs = self.weigh(&task);
            self.run(TRACE, self.plan.simple.clone(), &task, pairs);
        }
        Ok(evaluations)
    }

    /// The latest answer is some steps old, so the fluid is taken to be as fast as it was expected to get.
    fn substeps(&self, dt: f64) -> Result<usize, StepError> {
        let Some((_, pool, _)) = self.model.waters.pools.first() else { return Ok(1) };
        let speed = self.model.waters.fluids.iter().map(|water| water.speed).fold(self.extremes.speed, f64::max);
        let pace = pool.pace_at(speed, self.extremes.squeeze.max(1.02), self.extremes.acceleration).0;
        fluid_substeps(dt, pace, self.hand, self.plan.coupled.len(), 0)
    }

    fn integrate(&mut self) -> u64 {
        let stages = match self.plan.method {
            Method::VelocityVerlet => u32::from(!self.is_fresh)..2,
            Method::Midpoint => 0..2,
            Method::Rk4 => 0..4,
            Method::Yoshida4 => 0..3 * self.corrections(),
            _ => 0..1,
        };
        let (each, plain) = (self.per_point(), Task { cell: 1.0, ..Task::default() });
        for points in [self.plan.loose.clone(), self.plan.emitted()] {
            self.run(FLY, points, &plain, each * stages.len());
        }
        self.run(BEGIN, 0..self.plan.staged(), &plain, POINT);
        for stage in stages.clone().filter(|_| self.plan.staged() > 0).collect::<Vec<_>>() {
            let task = Task { stage, ..plain.clone() };
            self.couple(&task);
            self.run(END, self.plan.coupled.clone(), &task, each);
        }
        stages.len() as u64
    }

    /// Finds what the points do to each other at their trial states, or for a survey the energy that that stores.
    fn couple(&mut self, task: &Task) {
        let (model, targets) = (self.model.clone(), self.plan.coupled.clone());
        for ((_, reach), force) in model.forces.iter().zip(0..).filter(|((force, _), _)| force.nature().couples) {
            let slice = (BUDGET / 2 / targets.len()).max(1);
            for run in reach.free.iter().chain(&reach.fixed) {
                for sources in run.clone().step_by(slice).map(|start| start..run.end.min(start + slice)) {
                    self.run(
                        ATTRACT,
                        targets.clone(),
                        &Task { sources: sources.clone(), force, ..task.clone() },
                        sources.len(),
                    );
                }
            }
        }
        // A survey writes nothing that elements share.
        let colours = if task.is_survey {
            std::iter::once(0..self.elements.ids.len()).collect()
        } else {
            self.elements.colours.clone()
        };
        colours.into_iter().for_each(|colour| self.run(TUG, colour, task, POINT));
        if let Some((_, pool, _)) = model.waters.pools.first() {
            let pairs = self.weigh(task);
            if !task.is_survey || pool.liquids.iter().any(|liquid| liquid.cohesion != 0.0) {
                self.run(PUSH, self.wet(), task, 2 * pairs);
            }
        }
    }

    fn wet(&self) -> Range<usize> {
        self.model.parts[self.model.waters.pools[0].0].wet.clone()
    }

    /// Sorts the fluid's particles by cell, and finds their densities. Returns how many pairs each has to try.
    fn weigh(&mut self, task: &Task) -> usize {
        let pairs =
            (27.0 * self.model.waters.pools[0].1.crowding() * f64::from(task.cell * task.cell * task.cell)) as usize;
        self.run(Kernel("bin", GRID), self.wet(), task, POINT);
        for (kernel, threads) in scan(self.plan.buckets) {
            self.dispatch(Kernel(kernel, GRID), task, threads, self.plan.buckets);
        }
        self.run(Kernel("gather", GRID), self.wet(), task, POINT);
        self.run(WEIGH, self.wet(), task, pairs);
        pairs
    }

    fn take_xpbd_step(&mut self, clock: &Clock, dt: f64) -> Result<u64, StepError> {
        let count = self.model.parts.iter().map(|part| part.substeps).max().unwrap_or(1);
        let (h, each, points) = (dt / count as f64, self.per_point(), 0..self.plan.staged());
        self.hand = self.hand.map(|hand| Hand { rate: hand.rate.min(Hand::QUICKEST / h), ..hand });
        for done in 0..count {
            self.begin(clock.time + done as f64 * h, h, clock.steps, false)?;
            if done == 0 {
                self.run(LEAP, points.clone(), &Task { stage: BEGINS, ..Task::default() }, each);
            }
            for colour in 0..self.elements.colours.len() {
                self.run(PROJECT, self.elements.colours[colour].clone(), &Task::default(), POINT);
            }
            let stage = if done + 1 < count { ENDS | BEGINS } else { ENDS };
            self.run(LEAP, points.clone(), &Task { stage, ..Task::default() }, each);
        }
        Ok(count as u64)
    }

    /// Adds up the ledger of the present state, into the first rows of the tallies.
    pub(super) fn survey(&mut self) {
        // Only an obstacle's motion can fail, which the step before has already said.
        _ = self.begin(self.time, 0.0, 0, false);
        let task = Task { is_survey: true, stage: FOR_THE_LEDGER, cell: 1.0, ..Task::default() };
        if self.plan.staged() > 0 {
            self.run(BEGIN, 0..self.plan.staged(), &task, POINT);
            self.couple(&task);
        }
        self.run(Kernel("measure", LEDGER), 0..self.plan.points, &task, self.per_point());
        self.dispatch(Kernel("fold", LEDGER), &task, TALLIES * FOLDS, TALLIES * self.plan.threads);
    }
}
