//! Resting contact in small clusters, solved until it is exact.
//!
//! A resting pair is a one-sided constraint, solved in the two stages of Andersen's RATTLE. First an opening impulse keeps
//! the pair from closing its gap, and from slipping over the step if friction can. Then a closing one takes away what is
//! left of its approach and its slip. Between them the two stages leave a ball still under any integrator, and keep the
//! energy of one that slides or rolls over a curved surface. Each stage is solved by projected Gauss-Seidel, from the last
//! step's answer.

use super::friction::{Impulse, across, slip, within};
use super::mover::NONE;
use super::pair::{Other, Pair};
use super::pairs::PUSH;
use super::{CachedContact, ContactStep, SolverBody, Workspace};
use crate::base::math::Vec3;

/// The most sweeps over this many pairs. A lone contact needs two, and a heavy ball on a light one about as many as
/// their masses' ratio. What is left over goes on in the next step from where it got to.
fn sweeps(pairs: usize) -> usize {
    (10_000 / pairs.max(1)).max(24)
}

/// How a pair moves: along its normal, across it where the surfaces meet, and in spin.
#[derive(Clone, Copy, Default)]
struct Rates {
    parting: f64,
    slip: Vec3,
    twist: Vec3,
    /// The velocity of a wall that moves.
    drift: Vec3,
}

/// One pair in the solver.
pub(super) struct Hold {
    pair: usize,
    /// For positions it is the anchor's normal, along which a push is sure to open the gap. For velocities it is the end's.
    normal: Vec3,
    /// The gap that it must not end below.
    floor: f64,
    /// What the position stage did, as mass times distance.
    shift: Impulse,
    /// The opening impulse, and that with the closing one. A contact cannot pull, so the sum is what is limited.
    opening: Impulse,
    total: Impulse,
    before: Rates,
    /// Gaps and corrections smaller than this do not matter.
    tolerance: f64,
    touching: bool,
}

impl Hold {
    fn new(index: usize, pair: &Pair, movers: &[SolverBody], setting: &ContactStep, left: f64) -> Self {
        let (none, tolerance) = (Impulse::default(), pair.rounding + 1e-5 * pair.fall(movers, setting));
        let (normal, before) = (pair.outward(pair.side.normal, setting, left), Rates::default());
        Self {
            pair: index,
            normal,
            floor: 0.0,
            shift: none,
            opening: none,
            total: none,
            before,
            tolerance,
            touching: false,
        }
    }
}

/// What a stage changes: the position and the turn, or else the velocity and the spin.
#[derive(Clone, Copy)]
enum Stage {
    Positions,
    Velocities,
}

/// Shares an impulse between the two sides of a pair.
#[inline]
fn share(pair: &Pair, movers: &mut [SolverBody], normal: Vec3, Impulse { push, grip, roll }: Impulse, stage: Stage) {
    let along = normal * push + grip;
    if along == Vec3::ZERO && roll == Vec3::ZERO {
        return;
    }
    for (id, sign) in pair.members() {
        let mover = &mut movers[id];
        let (linear, angular) = match stage {
            Stage::Positions => (&mut mover.position, &mut mover.turn),
            Stage::Velocities => (&mut mover.velocity, &mut mover.spin),
        };
        *linear += along * (sign * mover.inverse_mass);
        *angular += (grip.cross(normal) * mover.radius + roll * sign) * mover.inverse_inertia;
        mover.changed |= mover.inverse_mass > 0.0;
    }
}

/// `motion` gives each mover's velocity and spin, and `wall` is the same for a wall.
#[inline(always)]
fn rates(
    pair: &Pair,
    movers: &[SolverBody],
    normal: Vec3,
    wall: [Vec3; 2],
    motion: impl Fn(&SolverBody) -> [Vec3; 2],
) -> Rates {
    let (mut velocity, mut twist, mut spins) = (-wall[0], -wall[1], Vec3::ZERO);
    for (id, sign) in pair.members() {
        let [own, spin] = motion(&movers[id]);
        (velocity, twist, spins) = (velocity + own * sign, twist + spin * sign, spins + spin * movers[id].radius);
    }
    Rates { parting: velocity.dot(normal), slip: slip(velocity, spins, normal), twist, drift: wall[0] }
}

#[inline(always)]
fn end_rates(pair: &Pair, movers: &[SolverBody], normal: Vec3, setting: &ContactStep) -> Rates {
    let wall = [pair.drift(movers, normal, setting, 0.0), pair.wall_spin(setting)];
    rates(pair, movers, normal, wall, |mover| [mover.velocity, mover.spin])
}

/// Improves a pair's impulse in view of its rates, and says how far that moves the pair.
#[inline(always)]
fn improve(pair: &Pair, movers: &mut [SolverBody], normal: Vec3, sum: &mut Impulse, rates: Rates, stage: Stage) -> f64 {
    let before = *sum;
    sum.push = (sum.push - rates.parting * pair.mass).max(0.0);
    if pair.bond.friction > 0.0 {
        sum.grip = within(sum.grip - rates.slip * pair.slip_mass(movers), pair.bond.friction * sum.push).0;
    }
    let mut turned = 0.0;
    if let Some((arm, inertia)) = pair.rolling(movers) {
        sum.roll = within(sum.roll - rates.twist * inertia, arm * sum.push).0;
        turned = (sum.roll - before.roll).taxicab() * arm / inertia;
    }
    let change = sum.less(before);
    share(pair, movers, normal, change, stage);
    (change.push.abs() + change.grip.taxicab()) / pair.mass + turned
}

impl Workspace {
    /// Holds the pairs that rest at the start of the step.
    pub(super) fn hold_resting(&mut self, setting: &ContactStep, loads: &[CachedContact]) {
        let (dt, Self { movers, pairs, holds, .. }) = (setting.dt, &mut *self);
        holds.clear();
        for (index, pair) in pairs.iter().enumerate().filter(|(_, pair)| pair.resting && !pair.is_linked) {
            let mut hold = Hold::new(index, pair, movers, setting, dt);
            let wall = [pair.drift(movers, hold.normal, setting, dt), pair.wall_spin(setting)];
            hold.before = rates(pair, movers, hold.normal, wall, |mover| [mover.start_velocity, mover.start_spin]);
            // An overlap is kept for now. Removing it by force would launch the pair.
            hold.floor = pair.start_gap.min(0.0);
            if let Some(load) = loads.get(pair.load as usize).filter(|load| load.push > 0.0) {
                hold.total = pair.allowed(load.impulse(hold.normal, pair.mass * dt), movers);
                hold.shift = hold.total.scaled(f64::from(load.opening / load.push).min(2.0) * dt);
            }
            holds.push(hold);
        }
        if holds.is_empty() {
            return;
        }
        self.solve_positions(setting, true);
        for hold in &mut self.holds {
            // An opening impulse of this size moves a mass by that much in a step. The guess at the closing one is kept.
            let load = loads.get(self.pairs[hold.pair].load as usize);
            hold.opening = hold.shift.scaled(1.0 / dt);
            let closing =
                load.map_or(0.0, |load| f64::from(load.push - load.opening)) * self.pairs[hold.pair].mass * dt;
            hold.total.push = (hold.opening.push + closing).max(0.0);
            share(&self.pairs[hold.pair], &mut self.movers, hold.normal, hold.opening, Stage::Velocities);
        }
        self.solve_velocities(setting);
        self.movers.iter_mut().filter(|mover| mover.changed).for_each(|mover| mover.fit_path(dt));
    }

    /// A pair that has just hit inelastically or come to rest is remembered too, with no force.
    pub(super) fn remember_loads(&self, setting: &ContactStep, loads: &mut Vec<CachedContact>) {
        let mut holds = self.holds.iter().peekable();
        loads.clear();
        for (index, pair) in self.pairs.iter().enumerate() {
            let hold = holds.next_if(|hold| hold.pair == index);
            let came_to_rest = pair.resting && hold.is_none() && !pair.is_linked;
            let hold = hold.filter(|hold| hold.opening.push > 0.0 || hold.total.push > 0.0);
            if hold.is_some() || came_to_rest || (pair.hits > 0 && pair.rebound(setting) < 1.0) {
                let (normal, opening, total) =
                    hold.map_or_else(Default::default, |hold| (hold.normal, hold.opening, hold.total));
                let scale = 1.0 / (pair.mass * setting.dt);
                loads.push(CachedContact {
                    opening: (opening.push * scale) as f32,
                    ..CachedContact::new(pair.key(&self.movers), normal, total, scale)
                });
            }
        }
    }

    /// Ends the step: stops the resting pairs again, and pushes overlaps apart by position alone. What the pushing does to
    /// the potential energy is the solver's doing, and shows as numerical error. A crowd has seen to its own.
    pub(super) fn settle(&mut self, setting: &ContactStep) {
        let Self { movers, pairs, holds, .. } = self;
        let is_apart = |pair: &Pair, movers: &[SolverBody]| !pair.members().any(|(id, _)| movers[id].is_crowded);
        holds.clear();
        let mut is_needed = !self.links.is_empty();
        for pair in pairs.iter().filter(|pair| pair.resting || pair.start_gap < -pair.rounding) {
            pair.members().for_each(|(id, _)| movers[id].held = movers[id].inverse_mass > 0.0);
            is_needed = true;
        }
        if !is_needed {
            return;
        }
        // A mover that is pushed must not be pushed through something else, so all of its pairs take part.
        for (index, pair) in pairs.iter_mut().enumerate() {
            if !pair.members().any(|(id, _)| movers[id].held) || !is_apart(pair, movers) {
                continue;
            }
            if !pair.resting {
                pair.anchor_at(pair.place(movers, setting, 0.0), setting);
            }
            let floor = match pair.other {
                Other::SolverBody(_) => (pair.start_gap + PUSH * pair.sum(movers, |mover| mover.radius)).min(0.0),
                Other::Wall(_) => 0.0,
            };
            let before = end_rates(pair, movers, pair.end_normal(movers, setting), setting);
            holds.push(Hold { floor, before, ..Hold::new(index, pair, movers, setting, 0.0) });
        }
        self.solve_positions(setting, false);
        self.keep_inside_walls(setting);
        self.solve_velocities(setting);
    }

    /// Pushing overlaps apart is no real force, so no friction goes with it.
    fn solve_positions(&mut self, setting: &ContactStep, is_real: bool) {
        let Self { movers, pairs, holds, .. } = self;
        for hold in holds.iter() {
            share(&pairs[hold.pair], movers, hold.normal, hold.shift, Stage::Positions);
        }
        for _ in 0..sweeps(holds.len()) {
            let mut solved = true;
            for hold in holds.iter_mut() {
                let (pair, mut moved) = (&pairs[hold.pair], Rates::default());
                if is_real && pair.bond.friction + pair.bond.rolling_resistance > 0.0 {
                    let drift = hold.before.drift + pair.wall_acceleration(setting) * (setting.dt / 2.0);
                    let wall = [drift * setting.dt, pair.wall_spin(setting) * setting.dt];
                    moved = rates(pair, movers, hold.normal, wall, |mover| [mover.position - mover.start, mover.turn]);
                }
                moved.parting = pair.end_gap(movers, setting).distance - hold.floor;
                solved &=
                    improve(pair, movers, hold.normal, &mut hold.shift, moved, Stage::Positions) <= hold.tolerance;
            }
            if solved {
                break;
            }
        }
    }

    /// Each hold takes the energy of its impulse times the mean of its rates. An elastic pair should take none along its
    /// normal, so what it does take there is left to show as numerical error.
    fn solve_velocities(&mut self, setting: &ContactStep) {
        let Self { movers, pairs, holds, work, .. } = self;
        for hold in holds.iter_mut() {
            let pair = &pairs[hold.pair];
            hold.normal = pair.end_normal(movers, setting);
            // Near an edge the normal leans, and a pair that only nearly touched there would trip.
            let near = if pair.is_at_an_edge(movers, setting) { 0.0 } else { 0.02 * pair.fall(movers, setting) };
            hold.touching = hold.shift.push > 0.0
                || (pair.resting && pair.end_gap(movers, setting).distance <= near + pair.rounding);
            hold.opening.grip = across(hold.opening.grip, hold.normal);
            hold.total = if hold.touching {
                Impulse { grip: across(hold.total.grip, hold.normal), ..hold.total }
            } else {
                hold.opening
            };
            share(pair, movers, hold.normal, hold.total.less(hold.opening), Stage::Velocities);
        }
        for _ in 0..sweeps(holds.len()) {
            let mut solved = true;
            for hold in holds.iter_mut().filter(|hold| hold.touching) {
                let (pair, normal) = (&pairs[hold.pair], hold.normal);
                let rates = end_rates(pair, movers, normal, setting);
                solved &= improve(pair, movers, normal, &mut hold.total, rates, Stage::Velocities) * setting.dt
                    <= hold.tolerance;
            }
            if solved {
                break;
            }
        }
        let (mut impacts, mut friction) = (0.0, 0.0);
        for Hold { pair, normal, total, before, .. } in holds.iter().filter(|hold| hold.touching) {
            let (pair, after) = (&pairs[*pair], end_rates(&pairs[*pair], movers, *normal, setting));
            impacts -=
                if pair.rebound(setting) < 1.0 { total.push * (before.parting + after.parting) / 2.0 } else { 0.0 };
            friction -= (total.grip.dot(before.slip + after.slip) + total.roll.dot(before.twist + after.twist)) / 2.0;
            if pair.motion != NONE {
                let force =
                    (*normal + pair.outward(pair.side.normal, setting, setting.dt)) * (total.push / 2.0) + total.grip;
                work.supplied += force.dot(before.drift + after.drift) / 2.0 + total.roll.dot(pair.wall_spin(setting));
            }
        }
        (work.impacts, work.friction) = (work.impacts + impacts.max(0.0), work.friction + friction.max(0.0));
    }

    /// Where the sweeps ran out before a cluster was solved, the walls have the last word.
    fn keep_inside_walls(&mut self, setting: &ContactStep) {
        let Self { movers, pairs, .. } = self;
        let is_in_doubt = |pair: &Pair, movers: &[SolverBody]| {
            let mover = &movers[pair.mover as usize];
            matches!(pair.other, Other::Wall(_)) && (mover.held || mover.is_crowded)
        };
        for pair in pairs.iter_mut() {
            if is_in_doubt(pair, movers) {
                if !pair.resting && movers[pair.mover as usize].is_crowded {
                    pair.anchor_at(pair.place(movers, setting, 0.0), setting);
                }
                let (end, mover) = (pair.end_gap(movers, setting), &mut movers[pair.mover as usize]);
                if end.distance < 0.0 {
                    (mover.position, mover.changed) = (mover.position - end.normal * end.distance, true);
                }
            }
        }
        // In a sharp corner one wall's push can be through the other. One straight line from the start of the step
        // cannot leave a closed shell unnoticed, and the start is on the right side of everything.
        for pair in pairs.iter().filter(|_| setting.scenery.has_thin_walls) {
            let start = pair.place(movers, setting, setting.dt);
            if is_in_doubt(pair, movers) && pair.is_through(start, pair.place(movers, setting, 0.0), setting) {
                let mover = &mut movers[pair.mover as usize];
                mover.position = pair.passage(setting).map_or(start, |passage| passage.pose(0.0).to_world(start));
                mover.changed = true;
            }
        }
    }
}
