//! The impact solver: impacts as events within a step, resolved in order of their time of impact.
//!
//! Each impact gets its impulse from the velocities at its own instant on the bodies' paths. Clamping a ball back onto the
//! floor after the step would add energy. The contacts that are closing at one instant make a **wave**, and those of a wave
//! that share a body or a mechanism are solved together, so a symmetric blow has a symmetric outcome. A contact that only
//! touches joins a later wave, once it is closing, or Newton's cradle would rebound.
//!
//! | Module | Job |
//! |---|---|
//! | [`impact`] | decides whether a pair bounces, and resolves an impact between lone bodies |
//! | [`compound`] | resolves impacts together, and with the joints of their bodies |
//! | [`sticking`] | welds a body that sticks to what it hits |
//! | [`landing`] | keeps a body on its supports for the rest of the step |
//! | [`stall`] | ends a step whose impacts would cost too much, with no loss of energy |

mod compound;
mod impact;
mod landing;
mod stall;
mod sticking;

use super::body::SolverBody;
use super::broad_phase::{BroadPhase, PathChange};
use super::joints::Joints;
use super::pair::ContactPair;
use super::row_set::RowSet;
use super::work::ContactWork;
use crate::collision::broad_phase::TooManyPairs;
use crate::collision::time_of_impact::time_of_impact;
use crate::collision::{ContactStep, NONE};
use impact::Impact;
use landing::Landing;
use stall::Stall;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The limits that make a step end, although bodies can collide infinitely often in a finite time. Work is counted in
/// predictions of one pair's next impact, each of which takes about 50 ns.
struct ImpactSettings {
    /// The number k for which a pair may have k/(1 − e) impacts in a step before it is treated as resting. Each impact scales
    /// the speed by the restitution e, so no more than exp(−k) of the speed is left by then (inelastic collapse).
    decay_exponent: f64,
    /// The `decay_exponent` of a pair of the sub-stepped solver. It is small, so that a pile comes back to rest sooner.
    substepped_decay_exponent: f64,
    /// The work that the impacts of a step may take, before `work_per_body` is added. It bounds the time that a step takes.
    work_per_step: usize,
    /// The work that each body adds to the limit of the whole step.
    work_per_body: usize,
    /// The work of resolving one impact between lone bodies.
    work_per_impact: usize,
    /// The work of building and solving one constraint row.
    work_per_row: usize,
    /// The limit on the work, divided by the reserve that the quiet pairs get once the busy ones have used it up.
    reserve_divisor: usize,
    /// The number of impacts in a step from which on a pair is busy.
    busy_impacts: u32,
    /// The most impacts that a body wedged between obstacles may have while no time passes.
    max_wedged_impacts: u32,
    /// The most impacts that a pair with an obstacle may have while no time passes, as in a row that is jammed between walls.
    /// A light sphere that turns back a heavy one at a wall needs π/2·√(M/m), so this allows for a ratio of 10⁸.
    max_jammed_impacts: u32,
    /// The fraction of a step within which impacts count as simultaneous.
    simultaneous_fraction: f64,
    /// The most work that the search for the impulses of several impacts may take, for each of its rows.
    compound_work_per_row: usize,
}

const SETTINGS: ImpactSettings = ImpactSettings {
    decay_exponent: 8.0,
    substepped_decay_exponent: 0.5,
    work_per_step: 2_000_000,
    work_per_body: 400,
    work_per_impact: 2,
    work_per_row: 4,
    reserve_divisor: 4,
    busy_impacts: 8,
    max_wedged_impacts: 200,
    max_jammed_impacts: 20_000,
    simultaneous_fraction: 1e-9,
    compound_work_per_row: 800,
};

/// The work that the impacts of a whole step of this many bodies may take.
pub fn work_limit(body_count: usize) -> usize {
    SETTINGS.work_per_step + SETTINGS.work_per_body * body_count
}

/// A predicted impact. Events are ordered by time, and those at the same time by pair.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    /// The bits of the time of impact, in seconds from the start of the step. The bits of positive floats sort as the
    /// numbers do.
    time_bits: u64,
    pair: u32,
    /// The pair's [`ContactPair::generation`] when the impact was predicted.
    generation: u32,
}

/// How much of its limit on work a step has used.
#[derive(Clone, Copy, Default, PartialEq)]
enum Budget {
    #[default]
    Ample,
    /// The busy pairs have been stalled, and the others go on.
    Reserve,
    /// No more impacts are resolved.
    Spent,
}

/// All that the impacts of a step read and change.
pub struct ImpactScene<'a> {
    pub bodies: &'a mut [SolverBody],
    pub pairs: &'a mut Vec<ContactPair>,
    pub joints: &'a mut Joints,
    pub broad_phase: &'a mut BroadPhase,
    pub step: &'a ContactStep<'a>,
    pub work: &'a mut ContactWork,
}

impl ImpactScene<'_> {
    /// Whether either body of a pair has a joint.
    #[inline]
    fn has_joints(&self, pair: u32) -> bool {
        self.joints.len() > 0 && self.pairs[pair as usize].sides().any(|(body, _)| self.joints.holds(body))
    }
}

/// The event queue of the impact solver, and its scratch memory.
#[derive(Default)]
pub struct ImpactSolver {
    /// The predicted impacts, earliest first. Stale ones stay in the queue, and are skipped.
    events: BinaryHeap<Reverse<Event>>,
    /// The pairs of the present wave.
    wave: Vec<u32>,
    /// The impacts of the wave that are being solved together.
    impacts: Vec<Impact>,
    /// The free bodies that those impacts can move.
    set: RowSet,
    /// The bodies whose paths the present wave has changed.
    moved: Vec<u32>,
    landing: Landing,
    stall: Stall,
    budget: Budget,
    /// The work done so far.
    work_done: usize,
    /// The time of the present instant, in seconds from the start of the step.
    instant: f64,
    /// The number of waves at the present instant.
    waves_at_instant: u32,
    /// The number of those waves since the last one that had an impact between two free bodies.
    wedged_waves: u32,
}

impl ImpactSolver {
    /// Resolves all the impacts of one step, within a limit on the work, and returns the work that it did. After each wave,
    /// the broad phase and the predictions are brought up to date for the bodies that it moved.
    pub fn solve(&mut self, scene: &mut ImpactScene, mut limit: usize) -> Result<usize, TooManyPairs> {
        let reserve = limit / SETTINGS.reserve_divisor;
        self.events.clear();
        self.stall.clear();
        self.budget = Budget::Ample;
        self.instant = f64::NEG_INFINITY;
        for index in 0..scene.pairs.len() as u32 {
            if !scene.pairs[index as usize].is_resting {
                self.predict(index, 0.0, scene);
            }
        }
        self.work_done = 0;
        while let Some(time) = self.take_wave(scene) {
            let strikes_stall = || self.wave.iter().any(|&pair| self.stall.is_struck_by(&scene.pairs[pair as usize]));
            if self.budget != Budget::Spent
                && (self.work_done > limit || (self.budget == Budget::Reserve && strikes_stall()))
            {
                self.budget = if self.budget == Budget::Ample { Budget::Reserve } else { Budget::Spent };
                limit = self.work_done + reserve;
                self.stall_pending(time, scene)?;
            } else {
                self.resolve_wave(time, limit, scene);
            }
            self.update_moved(time, scene)?;
        }
        Ok(self.work_done)
    }

    /// Takes the earliest impact from the queue with all that are simultaneous, and returns its time.
    #[inline]
    fn take_wave(&mut self, scene: &mut ImpactScene) -> Option<f64> {
        let tolerance = SETTINGS.simultaneous_fraction * scene.step.dt;
        let mut first = None;
        self.wave.clear();
        while let Some(&Reverse(Event { time_bits, pair, generation })) = self.events.peek() {
            let time = f64::from_bits(time_bits);
            if first.is_some_and(|first| time > first + tolerance) {
                break;
            }
            self.events.pop();
            if generation == scene.pairs[pair as usize].generation {
                first = first.or(Some(time));
                self.wave.push(pair);
            }
        }
        if first? - self.instant > tolerance {
            self.instant = first?;
            self.waves_at_instant = 0;
            self.wedged_waves = 0;
        }
        first
    }

    /// Resolves the impacts of the wave at a time, in groups that share no body and no mechanism.
    #[inline]
    fn resolve_wave(&mut self, time: f64, limit: usize, scene: &mut ImpactScene) {
        self.waves_at_instant += 1;
        self.wedged_waves += 1;
        self.wave.retain(|&pair| {
            let sticks = scene.pairs[pair as usize].sticks(scene.bodies);
            if sticks {
                sticking::stick(pair, &mut self.set, scene.step.dt - time, scene);
                self.moved.extend_from_slice(&self.set.members);
            }
            !sticks
        });
        if let [pair] = self.wave[..]
            && !scene.has_joints(pair)
        {
            if let Some(impact) = self.begin_impact(pair, time, scene) {
                self.resolve_alone(&impact, time, scene);
            }
            return;
        }
        self.wave.iter().for_each(|&pair| scene.pairs[pair as usize].is_due = true);
        for place in 0..self.wave.len() {
            self.gather_group(self.wave[place], time, scene);
            match self.impacts[..] {
                [] => {}
                [impact] if !scene.has_joints(impact.pair) => self.resolve_alone(&impact, time, scene),
                _ => {
                    self.moved.extend_from_slice(&self.set.members);
                    self.resolve_group(time, limit, scene);
                }
            }
        }
    }

    /// Lists the impact of a pair that is due, and all the impacts of the wave that its bodies and their joints connect it to.
    fn gather_group(&mut self, pair: u32, time: f64, scene: &mut ImpactScene) {
        self.impacts.clear();
        self.set.clear();
        self.gather_impact(pair, time, scene);
        let mut searched = 0;
        while let Some(&body) = self.set.members.get(searched) {
            let mut next = scene.bodies[body as usize].first_pair;
            while next != NONE {
                self.gather_impact(next, time, scene);
                next = scene.pairs[next as usize].next_of(body as usize);
            }
            searched += 1;
        }
    }

    /// Adds a pair's impact to the group, if the pair is due and bounces.
    #[inline]
    fn gather_impact(&mut self, pair: u32, time: f64, scene: &mut ImpactScene) {
        if std::mem::take(&mut scene.pairs[pair as usize].is_due)
            && let Some(impact) = self.begin_impact(pair, time, scene)
        {
            self.impacts.push(impact);
            self.add_bodies(pair, scene);
        }
    }

    /// Adds the free bodies of a pair to the set, with their mechanisms.
    fn add_bodies(&mut self, pair: u32, scene: &ImpactScene) {
        for (body, _) in scene.pairs[pair as usize].sides().filter(|&(body, _)| scene.bodies[body].inverse_mass > 0.0) {
            self.set.add_mechanism(body, scene.joints);
        }
    }

    /// Resolves the group's impacts together. If no impulses are found that obey the laws, it resolves one at a time, for as
    /// long as the work stays within `limit`.
    fn resolve_group(&mut self, time: f64, limit: usize, scene: &mut ImpactScene) {
        if compound::resolve(&self.impacts, &mut self.set, scene.step.dt - time, scene, &mut self.work_done) {
            return;
        }
        for place in 0..self.impacts.len() {
            let pair = self.impacts[place].pair;
            let Some(impact) = self.begin_impact(pair, time, scene).filter(|_| self.work_done <= limit) else {
                continue;
            };
            if scene.has_joints(pair) {
                self.set.clear();
                self.add_bodies(pair, scene);
                // A contact that the joints leave no way to open is as good as wedged.
                scene.pairs[pair as usize].is_resting =
                    !compound::resolve(&[impact], &mut self.set, scene.step.dt - time, scene, &mut self.work_done);
            } else {
                self.resolve_alone(&impact, time, scene);
            }
        }
    }

    /// Resolves an impact whose bodies have no joints and no other impact at this instant.
    #[inline]
    fn resolve_alone(&mut self, impact: &Impact, time: f64, scene: &mut ImpactScene) {
        impact.resolve(scene.step.dt - time, scene);
        for (body, _) in scene.pairs[impact.pair as usize].sides() {
            if scene.bodies[body].inverse_mass > 0.0 {
                self.moved.push(body as u32);
            }
        }
    }

    /// Measures the impact of a pair that touches at a time. A pair that is too slow, or has reached a limit on its impacts,
    /// is marked as resting and has none.
    #[inline]
    fn begin_impact(&mut self, index: u32, time: f64, scene: &mut ImpactScene) -> Option<Impact> {
        self.work_done += SETTINGS.work_per_impact;
        let is_affordable = match self.budget {
            Budget::Ample => true,
            Budget::Reserve => !scene.has_joints(index),
            Budget::Spent => false,
        };
        let ImpactScene { bodies, pairs, joints, step, .. } = scene;
        let pair = &mut pairs[index as usize];
        let lone_body = pair.lone_body(bodies);
        let are_both_free = lone_body.is_none();
        if are_both_free {
            self.wedged_waves = 0;
        }
        let exponent = if pair.is_substepped { SETTINGS.substepped_decay_exponent } else { SETTINGS.decay_exponent };
        let has_collapsed = f64::from(pair.impact_count) * (1.0 - pair.effective_restitution(step)) >= exponent;
        let is_wedged = !are_both_free
            && (pair.impact_count.min(self.wedged_waves) >= SETTINGS.max_wedged_impacts
                || pair.impact_count.min(self.waves_at_instant) >= SETTINGS.max_jammed_impacts);
        pair.sides().for_each(|(body, _)| bodies[body].last_impact = Some(time));
        let may_bounce = is_affordable && !has_collapsed && !is_wedged;
        let impact = Impact::measure(index, pair, bodies, step.dt - time, step, may_bounce);
        if let (None, Some(body)) = (impact, lone_body)
            && self.budget == Budget::Ample
            && Landing::takes(body, bodies, pairs, joints)
        {
            pairs[index as usize].has_landed = true;
            bodies[body].is_supported = true;
            self.moved.push(body as u32);
        }
        impact
    }

    /// Stalls the bodies of the busy pairs that have an impact to come, or of all such pairs once the budget is spent. The
    /// wave, which has not been resolved, goes back into the queue.
    #[cold]
    fn stall_pending(&mut self, time: f64, scene: &mut ImpactScene) -> Result<(), TooManyPairs> {
        for place in 0..self.wave.len() {
            self.predict(self.wave[place], time, scene);
        }
        self.wave.clear();
        for &Reverse(Event { pair: index, generation, .. }) in &self.events {
            let pair = &scene.pairs[index as usize];
            // An inelastic impact on a mechanism is left to the solver of resting contacts, so that a long chain falls on.
            let is_stalled = match scene.has_joints(index) {
                true => pair.effective_restitution(scene.step) == 1.0,
                false => self.budget == Budget::Spent || pair.impact_count >= SETTINGS.busy_impacts,
            };
            self.wave.extend((generation == pair.generation && is_stalled).then_some(index));
        }
        self.stall.begin(&self.wave, time, scene)?;
        self.moved.extend_from_slice(&self.stall.members);
        Ok(())
    }

    /// Brings the pairs and the predictions of the bodies that have been moved up to date, from a time on.
    #[inline]
    fn update_moved(&mut self, time: f64, scene: &mut ImpactScene) -> Result<(), TooManyPairs> {
        for place in 0..self.moved.len() {
            let body = self.moved[place] as usize;
            let is_landing = scene.bodies[body].is_supported
                && self.budget == Budget::Ample
                && Landing::takes(body, scene.bodies, scene.pairs, scene.joints);
            if is_landing {
                self.work_done += self.landing.settle(body, scene.step.dt - time, scene);
            }
            let ImpactScene { bodies, pairs, broad_phase, step, .. } = scene;
            broad_phase.update_body(body, PathChange::Impact, bodies, pairs, step, step.dt - time)?;
            let mut next = bodies[body].first_pair;
            while next != NONE {
                if is_landing && self.landing.stays_on(next as usize) {
                    scene.pairs[next as usize].generation += 1;
                } else {
                    self.predict(next, time, scene);
                }
                next = scene.pairs[next as usize].next_of(body);
            }
        }
        self.moved.clear();
        Ok(())
    }

    /// Queues a pair's next impact from `time` on, and makes any impact that was queued for the pair stale.
    #[inline]
    fn predict(&mut self, index: u32, time: f64, scene: &mut ImpactScene) {
        let pair = &mut scene.pairs[index as usize];
        pair.generation += 1;
        self.work_done += 1;
        if !pair.is_deferred
            && !scene.joints.joins(&pair.geometry, scene.bodies)
            && let Some(time) = time_of_impact(&pair.geometry, scene.bodies, time, scene.step)
        {
            self.events.push(Reverse(Event { time_bits: time.to_bits(), pair: index, generation: pair.generation }));
        }
    }
}
