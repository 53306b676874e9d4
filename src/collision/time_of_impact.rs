//! Continuous collision detection: the time of impact of a pair, by conservative advancement.

use super::kinematic::Sweep;
use super::narrow_phase::{self, CollisionPair};
use super::step::ContactStep;
use super::trajectory::SweptSphere;
use crate::base::math::Number;

/// The most advances in one search for a time of impact. A pair that uses them all is taken to touch where they end.
const MAX_ADVANCES: usize = 64;

/// The time of impact: the first time from `time` on at which a pair touches while it is closing, or `None` if it does
/// not in this step. Times are in seconds from the start of the step.
///
/// The method is conservative advancement. The true gap to a convex shape is never less than the gap to its tangent
/// plane at the nearest point. So it is safe to advance until the relative parabola meets that plane, or a little less
/// far where the collider is concave or rotates. One advance is exact for a flat face, and a few suffice for other
/// shapes. No advance can tunnel through a thin collider, at any speed.
#[inline]
pub fn time_of_impact(
    pair: &CollisionPair,
    bodies: &[impl SweptSphere],
    mut time: f64,
    step: &ContactStep,
) -> Option<f64> {
    let acceleration = pair.relative(bodies, |body| body.path().acceleration) - pair.collider_acceleration(step);
    let extra_closing = closing_acceleration_bound(pair, bodies, step.dt - time, step);
    // Paths are followed in f64 whatever the world's precision, so the tolerance is that of f64.
    let tolerance = pair.rounding * (narrow_phase::SETTINGS.f64_rounding / (2.0 * step.epsilon)).smaller(1.0);
    for _ in 0..MAX_ADVANCES {
        let time_left = step.dt - time;
        let nearest = pair.gap(pair.relative_position(bodies, step, time_left), step);
        let normal = pair.world_normal(nearest.normal, step, time_left);
        let mut slope = pair.relative(bodies, |body| body.path().slope_at(time_left));
        if let Some(sweep) = pair.sweep(step) {
            slope -= pair.collider_velocity(bodies, normal, step, time_left) + sweep.path.slope_at(time_left)
                - sweep.path.velocity_at(time_left);
        }
        let gap_rate = slope.dot(normal);
        if nearest.distance <= tolerance && gap_rate < 0.0 {
            break;
        }
        // Advance by the first root s > 0 of gap + gap_rate·s + ½·gap_acceleration·s², in the form that does not cancel.
        let gap = nearest.distance.larger(tolerance / 2.0);
        let gap_acceleration = acceleration.dot(normal) - extra_closing;
        if gap_rate >= 0.0 && gap + (gap_rate + 0.5 * gap_acceleration * time_left) * time_left > 0.0 {
            return None;
        }
        let root = (gap_rate * gap_rate - 2.0 * gap_acceleration * gap).sqrt();
        time += if gap_rate < 0.0 { 2.0 * gap / (root - gap_rate) } else { (gap_rate + root) / -gap_acceleration };
        if time.is_nan() || time > step.dt {
            return None;
        }
    }
    Some(time.larger(0.0))
}

/// A bound on the acceleration, in m/s², with which a concave or rotating collider closes in on the pair's body during
/// the last `time_left` seconds of the step.
///
/// A curvature κ contributes κ·v². A rotation at ω contributes the Coriolis term 2·ω·v and the centripetal term ω²·r.
#[inline(always)]
fn closing_acceleration_bound(
    pair: &CollisionPair,
    bodies: &[impl SweptSphere],
    time_left: f64,
    step: &ContactStep,
) -> f64 {
    if !pair.is_kinematic_or_concave() {
        return 0.0;
    }
    let path = bodies[pair.first as usize].path();
    let body_speed = path.slope_at(0.0).length().larger(path.slope_at(time_left).length());
    let Some(Sweep { path: pivot, angular_velocity, .. }) = pair.sweep(step) else {
        return pair.curvature * body_speed.powi(2);
    };
    let angular_speed = angular_velocity.length();
    let acceleration = (path.acceleration - pivot.acceleration).length();
    let speed = body_speed + pivot.end_velocity.length().larger(pivot.start_velocity.length());
    let arm = (path.start_position - pivot.start_position).length() + path.reach + pivot.reach;
    angular_speed * (2.0 * speed + angular_speed * arm + acceleration * step.dt)
        + pair.curvature * (speed + angular_speed * arm).powi(2)
}
