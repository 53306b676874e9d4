//! Divides a step into intervals in which every moving obstacle is smooth, and turns little.
//!
//! A formula such as `min(t, 1)` makes an obstacle's velocity jump. An interval ends just before such a kink and the next
//! begins just after it, so a ball flies on when its lift stops.

use super::settings::SETTINGS;
use crate::base::math::{Number, Vec3};
use crate::collision::{KinematicState, Motion, Sweep};

/// The mismatch between an obstacle's accelerations and its velocities over an interval that still counts as smooth, as a
/// fraction of the largest acceleration in the step. A sine wave has this mismatch over 0.7 rad.
const SMOOTH_MISMATCH: f64 = 1e-4;
/// The rounding error of a formula's value, as a fraction of that value.
const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// The most intervals in a step. An obstacle that needs more is left to the time-stepping solver.
const MAX_INTERVALS: usize = 256;

/// A part of a step.
#[derive(Clone, Copy)]
pub struct Interval {
    /// The time at which the interval begins, in s.
    pub start: f64,
    /// The length of the interval, in s.
    pub length: f64,
    /// The latest time at which an obstacle's formulas may be read, in s. It is finite where a kink follows.
    pub latest: f64,
}

impl Interval {
    pub fn whole(start: f64, length: f64) -> Self {
        Self { start, length, latest: f64::INFINITY }
    }
}

/// The intervals of one step.
#[derive(Default)]
pub struct Schedule {
    pub intervals: Vec<Interval>,
    /// The sweep of each moving obstacle in the first interval, then in the second, and so on.
    pub sweeps: Vec<Sweep>,
}

/// One obstacle's motion, with the scale of its accelerations in the present step.
struct Smoothness<'a> {
    motion: &'a Motion,
    /// The largest linear acceleration in m/s², and the largest angular one in rad/s².
    scales: [f64; 2],
}

/// The linear velocity and acceleration of an obstacle, and then the angular ones.
fn rates(state: &KinematicState) -> [[Vec3; 2]; 2] {
    [[state.velocity, state.acceleration], [state.angular_velocity, state.angular_acceleration]]
}

impl<'a> Smoothness<'a> {
    fn new(motion: &'a Motion, start: f64, end: f64) -> Self {
        let samples = [start, (start + end) / 2.0, end].map(|time| rates(&motion.state(time)));
        let largest = |kind: usize| samples.iter().fold(0.0, |most: f64, rates| most.larger(rates[kind][1].l1_norm()));
        Self { motion, scales: [largest(0), largest(1)] }
    }

    /// Whether Simpson's rule takes the accelerations to the change of velocity between two times, and that to the move.
    fn is_smooth(&self, start: f64, end: f64) -> bool {
        let length = end - start;
        let states = [start, (start + end) / 2.0, end].map(|time| self.motion.state(time));
        let [first, middle, last] = states.each_ref().map(rates);
        let integral = |kind: usize, order: usize| {
            (first[kind][order] + middle[kind][order] * 4.0 + last[kind][order]) * (length / 6.0)
        };
        let allowed = |kind: usize| {
            let speed = first[kind][0].l1_norm() + last[kind][0].l1_norm() + self.scales[kind] * end.abs();
            SMOOTH_MISMATCH * self.scales[kind] * length + ROUNDING * speed
        };
        let velocity_fits =
            |kind: usize| (last[kind][0] - first[kind][0] - integral(kind, 1)).l1_norm() <= allowed(kind);
        let [from, _, to] = states.map(|state| state.pose.centre);
        let rounding = ROUNDING * (from.l1_norm() + to.l1_norm() + first[0][0].l1_norm() * end.abs());
        velocity_fits(0) && velocity_fits(1) && (to - from - integral(0, 0)).l1_norm() <= allowed(0) * length + rounding
    }

    /// The end of the longest smooth stretch from `start` toward `end`. If a kink ends it, also the time just after that.
    fn smooth_until(&self, start: f64, end: f64) -> (f64, Option<f64>) {
        if self.is_smooth(start, end) {
            return (end, None);
        }
        let (mut before, mut after) = (start, end);
        loop {
            let middle = (before + after) / 2.0;
            if middle <= before || middle >= after || after - before <= f64::EPSILON * (end - start) {
                let is_whole = before == start || self.is_smooth(start, before);
                return if is_whole { (before, Some(after)) } else { self.smooth_until(start, (start + before) / 2.0) };
            }
            if !self.is_smooth(before, middle) {
                after = middle;
            } else if self.is_smooth(middle, after) {
                // Both halves are smooth, so the motion is only too quick for the whole.
                return if before == start { (middle, None) } else { self.smooth_until(start, (start + end) / 2.0) };
            } else {
                before = middle;
            }
        }
    }
}

impl Schedule {
    /// Divides the step of `dt` from `time`. Returns false if it cannot be divided finely enough, or a motion has no value.
    pub fn divide(&mut self, motions: &[(usize, Motion)], time: f64, dt: f64) -> bool {
        self.intervals.clear();
        self.sweeps.clear();
        let mut start = time;
        for _ in 0..MAX_INTERVALS {
            let mut end = time + dt;
            let mut after_kink = None;
            for (_, motion) in motions {
                let turn_rate = motion.state(start).angular_velocity.length();
                if !turn_rate.is_finite() {
                    return false;
                }
                let turn_end = (start + SETTINGS.largest_turn / turn_rate).smaller(end);
                let smooth = Smoothness::new(motion, time, time + dt).smooth_until(start, turn_end);
                if smooth.0 < end {
                    (end, after_kink) = smooth;
                }
            }
            let is_last = end == time + dt;
            let length = if is_last { dt - (start - time) } else { end - start };
            if length > SETTINGS.stall_time * dt {
                self.intervals.push(Interval { start, length, latest: after_kink.map_or(f64::INFINITY, |_| end) });
                self.sweeps.extend(motions.iter().filter_map(|(_, motion)| motion.sweep(start, length)));
            }
            if is_last {
                return self.sweeps.len() == self.intervals.len() * motions.len();
            }
            start = after_kink.unwrap_or(end);
        }
        false
    }
}
