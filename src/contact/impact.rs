//! Impacts, as events inside a step.
//!
//! Each is found at its own time on the movers' paths, and gets its impulse with the velocities there. Clamping a ball
//! back onto the floor after the step would add energy, and solving impacts together would break Newton's cradle.

use super::mover::NONE;
use super::pair::Pair;
use super::pairs::next_pair;
use super::{Crowded, Mover, Setting, Workspace};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Events as their time's bits, their pair and its stamp. The bits of positive numbers sort as the numbers do.
pub(super) type Queue = BinaryHeap<Reverse<(u64, u32, u32)>>;

/// Inelastic bodies can collide without end in a finite time. A pair is handed to the resting solver once it has had
/// enough impacts to lose all but e⁻⁸ of its speed, or this many if it is elastic.
const ELASTIC_HITS: f64 = 100_000.0;

impl Workspace {
    /// Returns the energy that the impacts took.
    pub(super) fn run_impacts(&mut self, setting: &Setting) -> Result<f64, Crowded> {
        self.events.clear();
        // Resting contacts may have bent a path out of its reach.
        for id in 0..if self.holds.is_empty() { 0 } else { self.movers.len() } {
            if self.movers[id].changed {
                self.keep_in_reach(id, setting, setting.dt)?;
            }
        }
        for index in 0..self.pairs.len() {
            self.predict(index, 0.0, setting);
        }
        // However many pairs are caught in a jam, a step ends.
        let mut budget = 4.0 * ELASTIC_HITS + 100.0 * self.movers.len() as f64;
        let mut taken = 0.0;
        while let Some(Reverse((time, index, stamp))) = self.events.pop() {
            let (time, pair) = (f64::from_bits(time), &mut self.pairs[index as usize]);
            if stamp != pair.stamp {
                continue;
            }
            budget -= 1.0;
            let Some(loss) = strike(pair, &mut self.movers, setting.dt - time, setting, budget > 0.0) else { continue };
            taken += loss;
            for (id, _) in pair.members() {
                if self.movers[id].inverse_mass == 0.0 {
                    continue;
                }
                self.keep_in_reach(id, setting, setting.dt - time)?;
                let mut link = self.movers[id].first_pair;
                while link != NONE {
                    self.predict(link as usize, time, setting);
                    link = next_pair(id, &self.pairs[link as usize]);
                }
            }
        }
        Ok(taken)
    }

    /// Queues a pair's next impact after `time`, in place of any that was queued for it.
    #[inline]
    fn predict(&mut self, index: usize, time: f64, setting: &Setting) {
        let pair = &mut self.pairs[index];
        pair.stamp += 1;
        if let Some(time) = first_touch(pair, &self.movers, time, setting) {
            self.events.push(Reverse((time.to_bits(), index as u32, pair.stamp)));
        }
    }
}

/// When a pair next touches while closing.
///
/// Every shape is convex, so the true gap is never less than the gap to the plane that touches it at the nearest
/// point. It is safe to advance until the path's parabola meets that plane. One such advance is exact for a face, and a
/// few are for a sphere, an edge or a vertex. None can jump over a thin wall, at any speed.
#[inline]
fn first_touch(pair: &Pair, movers: &[Mover], mut time: f64, setting: &Setting) -> Option<f64> {
    const ADVANCES: usize = 64;
    let acceleration = pair.relative(movers, |mover| mover.acceleration);
    // Paths are followed in f64 whatever the world's precision.
    let touch = pair.rounding * (1e-13 / (2.0 * setting.epsilon)).min(1.0);
    for _ in 0..ADVANCES {
        let left = setting.dt - time;
        let nearest = pair.gap(pair.relative(movers, |mover| mover.position_at(left)), setting);
        let rate = pair.relative(movers, |mover| mover.slope_at(left)).dot(nearest.normal);
        if nearest.distance <= touch && rate < 0.0 {
            break;
        }
        // The first root s > 0 of gap + rate·s + ½·curve·s², each way in the form that does not cancel.
        let (gap, curve) = (nearest.distance.max(touch / 2.0), acceleration.dot(nearest.normal));
        if rate >= 0.0 && gap + (rate + 0.5 * curve * left) * left > 0.0 {
            return None;
        }
        let root = (rate * rate - 2.0 * curve * gap).sqrt();
        time += if rate < 0.0 { 2.0 * gap / (root - rate) } else { (rate + root) / -curve };
        if time.is_nan() || time > setting.dt {
            return None;
        }
    }
    Some(time.max(0.0))
}

/// Gives a touching pair its impulse, and returns the energy lost. A pair that is too slow, or has no impacts left,
/// comes to rest instead.
#[inline]
fn strike(pair: &mut Pair, movers: &mut [Mover], left: f64, setting: &Setting, allowed: bool) -> Option<f64> {
    let position = pair.relative(movers, |mover| mover.position_at(left));
    let normal = pair.level(position, setting).unwrap_or_else(|| pair.gap(position, setting)).normal;
    let approach = -pair.relative(movers, |mover| mover.velocity_at(left)).dot(normal);
    let worn_out = f64::from(pair.hits) >= (8.0 / (1.0 - pair.rebound(setting))).min(ELASTIC_HITS);
    // A resting pair may have sunk through by now. It keeps the anchor that says which side it belongs on.
    let sunk = pair.resting && pair.has_crossed(position, setting);
    if !sunk {
        pair.anchor_at(position, setting);
    }
    pair.resting = sunk || worn_out || !allowed || approach <= pair.resting_speed(movers, normal, setting);
    if pair.resting {
        return None;
    }

    // With reduced mass m, approach speed u and restitution e, the impulse is (1 + e)·m·u and takes ½·(1 − e²)·m·u².
    let (e, kept) = (pair.restitution, 1.0 - setting.contact.impact_damping);
    let impulse = normal * ((1.0 + e) * pair.mass * approach);
    let mut loss = 0.5 * (1.0 - e * e) * pair.mass * approach * approach;
    for (id, sign) in pair.members() {
        let mover = &mut movers[id];
        if mover.inverse_mass > 0.0 {
            mover.kick(impulse * (sign * mover.inverse_mass), left);
            if kept < 1.0 {
                let velocity = mover.velocity_at(left);
                mover.kick(velocity * (kept - 1.0), left);
                loss += 0.5 * (1.0 - kept * kept) * velocity.length_squared() / mover.inverse_mass;
            }
        }
    }
    pair.hits += 1;
    Some(loss)
}
