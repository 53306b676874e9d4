//! Resting contact.
//!
//! A resting pair is a one-sided constraint, solved in the two stages of Andersen's RATTLE. First an opening impulse along
//! the starting normal keeps the pair from closing its gap. Then a closing one along the final normal takes away what is
//! left of its approach. Between them the two stages leave a ball still under any integrator, and keep the energy of
//! one that slides over a curved surface. Each stage is solved by projected Gauss-Seidel, from the last step's answer.

use super::pair::{Other, Pair};
use super::pairs::PUSH;
use super::{Mover, Setting, Workspace};
use crate::math::Vec3;

/// The most sweeps over this many pairs. A lone contact needs two, and a heavy ball on a light one about as many as
/// their masses' ratio. A pile uses them all, and goes on in the next step from where it got to.
fn sweeps(pairs: usize) -> usize {
    (10_000 / pairs.max(1)).max(24)
}

/// What a pair carried in the last step, as forces. It is part of a run's state.
#[derive(Clone, Copy)]
pub struct Load {
    /// The pair, by its slots.
    key: (u32, Other),
    opening: f64,
    closing: f64,
}

/// One pair in the solver.
pub(super) struct Hold {
    pair: usize,
    /// For positions it is the anchor's normal, along which a push is sure to open the gap. For velocities it is the end's.
    normal: Vec3,
    /// The gap that it must not end below.
    floor: f64,
    /// The position stage's push, as mass times distance.
    shift: f64,
    /// The velocity stage's impulse, and the least that it may be: a contact cannot pull.
    impulse: f64,
    least_impulse: f64,
    /// Its speed of parting before the solve.
    parting: f64,
    /// Gaps and corrections smaller than this do not matter.
    tolerance: f64,
    touching: bool,
}

impl Hold {
    fn new(index: usize, pair: &Pair, movers: &[Mover], setting: &Setting) -> Self {
        let tolerance = pair.rounding + 1e-5 * fall(pair, movers, setting);
        let (normal, floor, parting) = (pair.side.normal, 0.0, 0.0);
        Self {
            pair: index,
            normal,
            floor,
            shift: 0.0,
            impulse: 0.0,
            least_impulse: 0.0,
            parting,
            tolerance,
            touching: false,
        }
    }
}

/// How far a pair's accelerations can move it in a step.
#[inline]
fn fall(pair: &Pair, movers: &[Mover], setting: &Setting) -> f64 {
    pair.sum(movers, |mover| mover.free_acceleration.taxicab()) * setting.dt * setting.dt
}

#[inline]
fn key(pair: &Pair, movers: &[Mover]) -> (u32, Other) {
    let slot = |id: u32| movers[id as usize].slot as u32;
    (slot(pair.mover), if let Other::Mover(second) = pair.other { Other::Mover(slot(second)) } else { pair.other })
}

/// Shares a push or an impulse between the two sides of a pair.
#[inline]
fn share(pair: &Pair, movers: &mut [Mover], amount: Vec3, quantity: fn(&mut Mover) -> &mut Vec3) {
    if amount != Vec3::ZERO {
        for (id, sign) in pair.members() {
            let mover = &mut movers[id];
            let change = amount * (sign * mover.inverse_mass);
            *quantity(mover) += change;
            mover.changed |= mover.inverse_mass > 0.0;
        }
    }
}

impl Workspace {
    /// Holds the pairs that rest at the start of the step, and returns the energy that they took.
    pub(super) fn hold_resting(&mut self, setting: &Setting, loads: &[Load]) -> f64 {
        let (dt, Self { movers, pairs, holds, .. }) = (setting.dt, &mut *self);
        holds.clear();
        for (index, pair) in pairs.iter_mut().enumerate() {
            let load = loads.binary_search_by_key(&key(pair, movers), |load| load.key).ok().map(|found| loads[found]);
            pair.pressed = load.is_some();
            let parting = pair.relative(movers, |mover| mover.start_velocity).dot(pair.side.normal);
            pair.resting = pair.start_gap + parting * dt <= fall(pair, movers, setting) + pair.rounding
                && -parting <= pair.resting_speed(movers, pair.side.normal, setting);
            if pair.resting {
                let (shift, impulse) = load.map_or((0.0, 0.0), |load| (load.opening * dt * dt, load.closing * dt));
                // An overlap is kept for now. Removing it by force would launch the pair.
                let floor = pair.start_gap.min(0.0);
                holds.push(Hold { floor, shift, impulse, parting, ..Hold::new(index, pair, movers, setting) });
            }
        }
        if holds.is_empty() {
            return 0.0;
        }
        self.solve_positions(setting);
        for hold in &mut self.holds {
            // An opening impulse of this size moves a mass by that much in a step.
            let impulse = hold.shift / dt;
            share(&self.pairs[hold.pair], &mut self.movers, hold.normal * impulse, |mover| &mut mover.velocity);
            hold.least_impulse = -impulse;
        }
        let taken = self.solve_velocities(setting);
        self.movers.iter_mut().filter(|mover| mover.changed).for_each(|mover| mover.fit_path(dt));
        taken
    }

    pub(super) fn remember_loads(&self, setting: &Setting, loads: &mut Vec<Load>) {
        let (dt, mut holds) = (setting.dt, self.holds.iter().peekable());
        loads.clear();
        for (index, pair) in self.pairs.iter().enumerate() {
            let hold = holds.next_if(|hold| hold.pair == index);
            let (opening, closing) = hold.map_or((0.0, 0.0), |hold| (hold.shift / (dt * dt), hold.impulse / dt));
            let came_to_rest = pair.resting && hold.is_none();
            if opening > 0.0 || closing > 0.0 || came_to_rest || (pair.hits > 0 && pair.rebound(setting) < 1.0) {
                loads.push(Load { key: key(pair, &self.movers), opening, closing });
            }
        }
        loads.sort_unstable_by_key(|load| load.key);
    }

    /// Ends the step: stops the resting pairs again, pushes overlaps apart by position alone, and returns the energy
    /// taken. What the pushing does to the potential energy is the solver's doing, and shows as numerical error.
    pub(super) fn settle(&mut self, setting: &Setting) -> f64 {
        let Self { movers, pairs, holds, .. } = self;
        let unsettled = |pair: &&Pair| pair.resting || pair.start_gap < -pair.rounding;
        holds.clear();
        for pair in pairs.iter().filter(unsettled) {
            pair.members().for_each(|(id, _)| movers[id].held = movers[id].inverse_mass > 0.0);
        }
        // A mover that is pushed must not be pushed through something else, so all of its pairs take part.
        for (index, pair) in pairs.iter_mut().enumerate() {
            if !pair.members().any(|(id, _)| movers[id].held) {
                continue;
            }
            if !pair.resting {
                pair.anchor_at(pair.relative(movers, |mover| mover.position), setting);
            }
            let floor = match pair.other {
                Other::Mover(_) => (pair.start_gap + PUSH * pair.sum(movers, |mover| mover.radius)).min(0.0),
                Other::Wall(_) => 0.0,
            };
            let parting = pair.relative(movers, |mover| mover.velocity).dot(pair.end_normal(movers, setting));
            holds.push(Hold { floor, parting, ..Hold::new(index, pair, movers, setting) });
        }
        if holds.is_empty() {
            return 0.0;
        }
        self.solve_positions(setting);
        self.keep_inside_walls(setting);
        self.solve_velocities(setting)
    }

    fn solve_positions(&mut self, setting: &Setting) {
        let Self { movers, pairs, holds, .. } = self;
        for hold in holds.iter() {
            share(&pairs[hold.pair], movers, hold.normal * hold.shift, |mover| &mut mover.position);
        }
        for _ in 0..sweeps(holds.len()) {
            let mut solved = true;
            for hold in holds.iter_mut() {
                let pair = &pairs[hold.pair];
                let change = ((hold.floor - pair.end_gap(movers, setting).distance) * pair.mass).max(-hold.shift);
                hold.shift += change;
                share(pair, movers, hold.normal * change, |mover| &mut mover.position);
                solved &= change.abs() <= hold.tolerance * pair.mass;
            }
            if solved {
                break;
            }
        }
    }

    /// Returns the energy that the holds took: each one's impulse times its mean speed of approach. An elastic pair
    /// should take none, so what it does take is left to show as numerical error.
    fn solve_velocities(&mut self, setting: &Setting) -> f64 {
        let Self { movers, pairs, holds, .. } = self;
        for hold in holds.iter_mut() {
            let pair = &pairs[hold.pair];
            let end = pair.end_gap(movers, setting);
            hold.normal = pair.end_normal(movers, setting);
            let is_near = end.distance <= 0.02 * fall(pair, movers, setting) + pair.rounding;
            hold.touching = hold.shift > 0.0 || (pair.resting && is_near);
            hold.impulse = if hold.touching { hold.impulse.max(hold.least_impulse) } else { 0.0 };
            share(pair, movers, hold.normal * hold.impulse, |mover| &mut mover.velocity);
        }
        let parting =
            |hold: &Hold, movers: &[Mover]| pairs[hold.pair].relative(movers, |m| m.velocity).dot(hold.normal);
        for _ in 0..sweeps(holds.len()) {
            let mut solved = true;
            for hold in holds.iter_mut().filter(|hold| hold.touching) {
                let pair = &pairs[hold.pair];
                let change = (-parting(hold, movers) * pair.mass).max(hold.least_impulse - hold.impulse);
                hold.impulse += change;
                share(pair, movers, hold.normal * change, |mover| &mut mover.velocity);
                solved &= change.abs() * setting.dt <= hold.tolerance * pair.mass;
            }
            if solved {
                break;
            }
        }
        let inelastic = holds.iter().filter(|hold| pairs[hold.pair].rebound(setting) < 1.0);
        let work = |hold: &Hold| (hold.impulse - hold.least_impulse) * (hold.parting + parting(hold, movers)) / 2.0;
        (-inelastic.map(work).sum::<f64>()).max(0.0)
    }

    /// Where the sweeps ran out before a pile was solved, the walls have the last word.
    fn keep_inside_walls(&mut self, setting: &Setting) {
        let Self { movers, pairs, holds, .. } = self;
        let walls = || holds.iter().map(|hold| &pairs[hold.pair]).filter(|pair| matches!(pair.other, Other::Wall(_)));
        for pair in walls() {
            let end = pair.end_gap(movers, setting);
            share(pair, movers, end.normal * (-end.distance.min(0.0) * pair.mass), |mover| &mut mover.position);
        }
        // In a sharp corner one wall's push can be through the other. One straight line from the start of the step
        // cannot leave a closed shell unnoticed, and the start is on the right side of everything.
        for pair in walls() {
            let mover = &mut movers[pair.mover as usize];
            if pair.is_through(mover.start, mover.position, setting) {
                mover.position = mover.start;
                mover.changed = true;
            }
        }
    }
}
