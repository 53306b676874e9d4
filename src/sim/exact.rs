//! A motion that a scene gives as formulas. A slider can easily make those wrong, so they are held against the forces
//! before they are believed.

use super::step;
use crate::base::math::Vec3;
use crate::dynamics::points::Points;
use crate::formula::Timed;
use crate::pipeline::model::Model;
use crate::scene::format::SceneSpec;

/// The slot and the formulas of each free body.
#[derive(Clone)]
pub struct Solution(Vec<(usize, [Timed; 3])>);

impl Solution {
    /// `points` are as they start.
    pub fn of(spec: &SceneSpec, model: &Model, mut points: Points<f64>) -> Option<Self> {
        let free = model.members.iter().enumerate().filter(|(_, member)| !member.fixed);
        let formulas = free.map(|(index, member)| Some((member.slots.start, spec.bodies.get(index)?.exact.clone()?)));
        let solution = Self(formulas.collect::<Option<_>>()?);

        // For positions, velocities and accelerations: the largest mismatch, and the largest size.
        let mut worst = [(0.0, 0.0); 3];
        let mut hold = |kind: usize, given: Vec3, true_value: Vec3| {
            let miss = (given - true_value).length();
            let (most, size) = worst[kind];
            worst[kind] = (if miss.is_nan() { f64::INFINITY } else { miss.max(most) }, given.length().max(size));
        };
        for (slot, [position, velocity, _]) in solution.bodies_at(0.0) {
            hold(0, position, points.get(slot).position);
            hold(1, velocity, points.get(slot).velocity);
        }
        for time in [0.0, 0.13, 0.71, 1.9].map(|seconds| seconds * spec.view.speed) {
            let mut accelerations = vec![Vec3::ZERO; points.len()];
            for (slot, [position, velocity, acceleration]) in solution.bodies_at(time) {
                points.set_motion(slot, position, velocity);
                accelerations[slot] = acceleration;
                hold(0, position, position);
                hold(1, velocity, velocity);
            }
            step::forces(model, &points, None, time, &mut |slot, force| {
                hold(2, accelerations[slot], force / points.mass[slot])
            });
        }
        worst.iter().all(|(miss, size)| *miss <= 1e-6 * size).then_some(solution)
    }

    /// Each body's slot, with its position, velocity and acceleration.
    pub fn bodies_at(&self, time: f64) -> impl Iterator<Item = (usize, [Vec3; 3])> {
        self.0.iter().map(move |(slot, formulas)| {
            let [x, y, z] = formulas.each_ref().map(|formula| formula.at(time));
            (*slot, [0, 1, 2].map(|rate| Vec3::new(x[rate], y[rate], z[rate])))
        })
    }
}
