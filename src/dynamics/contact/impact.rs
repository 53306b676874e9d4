//! Impacts, as events inside a step.
//!
//! Each is found at its own time on the movers' paths, and gets its impulse with the velocities there. Clamping a ball
//! back onto the floor after the step would add energy, and solving impacts together would break Newton's cradle.

use super::friction::{slip, within};
use super::mover::NONE;
use super::pair::Pair;
use super::pairs::next_pair;
use super::{ContactStep, ContactWork, SolverBody, TooManyPairs, Workspace};
use crate::base::math::{Number, Vec3};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Events as their time's bits, their pair and its stamp. The bits of positive numbers sort as the numbers do.
pub(super) type Queue = BinaryHeap<Reverse<(u64, u32, u32)>>;

/// Inelastic bodies can collide without end in a finite time. A pair is handed to the resting solver once it has had
/// enough impacts to lose all but e⁻⁸ of its speed, or this many if it is elastic. A crowd takes its own back sooner.
const ELASTIC_HITS: f64 = 100_000.0;
/// A body that is wedged between obstacles has impacts without end and without time passing, and is handed over after this
/// many. Free bodies that touch may need far more to pass a blow along, so an impact between two starts the count again.
const RATTLES: u32 = 200;
/// The fraction of a step that counts as no time.
const INSTANT: f64 = 1e-9;

impl Workspace {
    pub(super) fn run_impacts(&mut self, setting: &ContactStep) -> Result<(), TooManyPairs> {
        self.events.clear();
        // Resting contacts may have bent a path out of its reach.
        for id in 0..if self.holds.is_empty() && self.links.is_empty() { 0 } else { self.movers.len() } {
            if self.movers[id].changed {
                self.keep_in_reach(id, false, setting, setting.dt)?;
            }
        }
        for index in 0..self.pairs.len() {
            if !self.pairs[index].resting {
                self.predict(index, 0.0, setting);
            }
        }
        // However many pairs are caught in a jam, a step ends.
        let mut budget = 4.0 * ELASTIC_HITS + 100.0 * self.movers.len() as f64;
        let (mut instant, mut at_instant) = (0.0, 0);
        while let Some(Reverse((time, index, stamp))) = self.events.pop() {
            let (time, pair) = (f64::from_bits(time), &mut self.pairs[index as usize]);
            if stamp != pair.stamp {
                continue;
            }
            budget -= 1.0;
            let is_free = pair.members().filter(|&(id, _)| self.movers[id].inverse_mass > 0.0).count() == 2;
            (instant, at_instant) =
                if is_free || time - instant > INSTANT * setting.dt { (time, 0) } else { (instant, at_instant + 1) };
            let allowed = budget > 0.0 && pair.hits.min(at_instant) < RATTLES;
            if !strike(pair, &mut self.movers, setting.dt - time, setting, allowed, &mut self.work) {
                continue;
            }
            for (id, _) in pair.members() {
                if self.movers[id].inverse_mass == 0.0 {
                    continue;
                }
                self.keep_in_reach(id, true, setting, setting.dt - time)?;
                let mut link = self.movers[id].first_pair;
                while link != NONE {
                    self.predict(link as usize, time, setting);
                    link = next_pair(id, &self.pairs[link as usize]);
                }
            }
        }
        Ok(())
    }

    /// Queues a pair's next impact after `time`, in place of any that was queued for it.
    #[inline]
    fn predict(&mut self, index: usize, time: f64, setting: &ContactStep) {
        let pair = &mut self.pairs[index];
        pair.stamp += 1;
        if let Some(time) = first_touch(pair, &self.movers, time, setting) {
            self.events.push(Reverse((time.to_bits(), index as u32, pair.stamp)));
        }
    }
}

/// When a pair next touches while closing.
///
/// The true gap to a convex shape is never less than the gap to the plane that touches it at the nearest point. It is
/// safe to advance until the path's parabola meets that plane, or a little less far where the wall curves or turns. One
/// such advance is exact for a face, and a few are for the rest. None can jump over a thin wall, at any speed.
#[inline]
fn first_touch(pair: &Pair, movers: &[SolverBody], mut time: f64, setting: &ContactStep) -> Option<f64> {
    const ADVANCES: usize = 64;
    let acceleration = pair.relative(movers, |mover| mover.acceleration) - pair.wall_acceleration(setting);
    let fastest = |mover: &SolverBody| mover.slope_at(0.0).length().larger(mover.slope_at(setting.dt - time).length());
    let swerve = pair.swerve(movers, fastest, setting);
    // Paths are followed in f64 whatever the world's precision.
    let touch = pair.rounding * (1e-13 / (2.0 * setting.epsilon)).smaller(1.0);
    for _ in 0..ADVANCES {
        let left = setting.dt - time;
        let nearest = pair.gap(pair.place(movers, setting, left), setting);
        let (normal, mut slope) =
            (pair.outward(nearest.normal, setting, left), pair.relative(movers, |mover| mover.slope_at(left)));
        if let Some(passage) = pair.passage(setting) {
            slope -= pair.drift(movers, normal, setting, left) + passage.path.slope_at(left)
                - passage.path.velocity_at(left);
        }
        let rate = slope.dot(normal);
        if nearest.distance <= touch && rate < 0.0 {
            break;
        }
        // The first root s > 0 of gap + rate·s + ½·curve·s², each way in the form that does not cancel.
        let (gap, curve) = (nearest.distance.larger(touch / 2.0), acceleration.dot(normal) - swerve);
        if rate >= 0.0 && gap + (rate + 0.5 * curve * left) * left > 0.0 {
            return None;
        }
        let root = (rate * rate - 2.0 * curve * gap).sqrt();
        time += if rate < 0.0 { 2.0 * gap / (root - rate) } else { (rate + root) / -curve };
        if time.is_nan() || time > setting.dt {
            return None;
        }
    }
    Some(time.larger(0.0))
}

/// Gives a touching pair its impulse, and says whether it did. A pair that is too slow, or has no impacts left, comes to
/// rest instead.
#[inline]
fn strike(
    pair: &mut Pair,
    movers: &mut [SolverBody],
    left: f64,
    setting: &ContactStep,
    allowed: bool,
    work: &mut ContactWork,
) -> bool {
    let position = pair.place(movers, setting, left);
    let normal = pair.level(position, setting).unwrap_or_else(|| pair.gap(position, setting)).normal;
    let normal = pair.outward(normal, setting, left);
    let drift = pair.drift(movers, normal, setting, left);
    let velocity = pair.relative(movers, |mover| mover.velocity_at(left)) - drift;
    let approach = -velocity.dot(normal);
    let patience = if pair.is_linked { 0.5 } else { 8.0 };
    let worn_out = f64::from(pair.hits) >= (patience / (1.0 - pair.rebound(setting))).smaller(ELASTIC_HITS);
    // A resting pair may have sunk through by now. It keeps the anchor that says which side it belongs on.
    let sunk = pair.resting && pair.has_crossed(position, setting);
    if !sunk {
        pair.anchor_at(position, setting);
    }
    pair.resting = sunk || worn_out || !allowed || approach <= pair.resting_speed(movers, normal, setting);
    if pair.resting {
        return false;
    }

    // With reduced mass m, approach speed u and restitution e, the impulse is (1 + e)·m·u and takes ½·(1 − e²)·m·u².
    let (e, kept) = (pair.bond.restitution, 1.0 - setting.materials.impact_damping);
    let (push, mut grip) = ((1.0 + e) * pair.mass * approach, Vec3::ZERO);
    work.impacts += 0.5 * (1.0 - e * e) * pair.mass * approach * approach;
    if pair.bond.friction > 0.0 {
        let spins = pair.members().fold(Vec3::ZERO, |sum, (id, _)| sum + movers[id].spin * movers[id].radius);
        let (slip, mass) = (slip(velocity, spins, normal), pair.slip_mass(movers));
        grip = within(slip * -mass, pair.bond.friction * push).0;
        work.friction -= grip.dot(slip + grip / (2.0 * mass));
    }
    let impulse = normal * push + grip;
    work.supplied += impulse.dot(drift);
    for (id, sign) in pair.members() {
        let mover = &mut movers[id];
        if mover.inverse_mass > 0.0 {
            mover.kick(impulse * (sign * mover.inverse_mass), left);
            if grip != Vec3::ZERO {
                let change = grip.cross(normal) * (mover.radius * mover.inverse_inertia);
                (mover.spin, mover.turn) = (mover.spin + change, mover.turn + change * left);
            }
            if kept < 1.0 {
                let velocity = mover.velocity_at(left);
                mover.kick(velocity * (kept - 1.0), left);
                work.impacts += 0.5 * (1.0 - kept * kept) * velocity.length_squared() / mover.inverse_mass;
            }
        }
    }
    pair.hits += 1;
    true
}
