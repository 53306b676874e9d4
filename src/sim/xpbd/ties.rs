//! The scene's own springs and rods under XPBD, one at a time. Unlike a group's links they can turn a sphere, and end on
//! a fixed body. The equations are those of [`crate::subsystems::soft::sweep`].

use crate::base::math::{Quat, Real, Vec3, row, unrow};
use crate::dynamics::forces::spring::{DampingMode, End};
use crate::dynamics::points::Points;
use crate::pipeline::model::{Model, Part};
use crate::subsystems::soft::RIGID;

pub struct Rotor {
    orientation: Quat,
    pub spin: Vec3,
    inverse_inertia: f64,
}

#[derive(Clone, Copy)]
struct Knot {
    /// There is none where it cannot move.
    row: Option<usize>,
    rotor: Option<usize>,
    weight: f64,
    /// From its body's centre: in the body's frame on a rotor, and else in the world's.
    offset: Vec3,
}

struct Tie {
    knots: [Knot; 2],
    /// From the first centre to the second, as the step began.
    span: Vec3,
    rest_length: f64,
    stiffness: f64,
    damping: f64,
    mode: DampingMode,
    /// What the last sweep found.
    axis: Vec3,
    strain: f64,
}

/// The part's springs in order, and then its rods.
#[derive(Default)]
pub struct Ties {
    ties: Vec<Tie>,
    pub rotors: Vec<Rotor>,
}

impl Knot {
    #[inline]
    fn arm(&self, rotors: &[Rotor]) -> Vec3 {
        self.rotor.map_or(self.offset, |rotor| rotors[rotor].orientation.rotate(self.offset))
    }

    /// The change of its velocity along a unit vector, for a unit impulse along that.
    #[inline]
    fn ease(&self, rotors: &[Rotor], along: Vec3) -> f64 {
        let turning = |rotor: usize| self.arm(rotors).cross(along).length_squared() * rotors[rotor].inverse_inertia;
        self.weight + self.rotor.map_or(0.0, turning)
    }

    #[inline]
    fn read<R: Real>(&self, rows: &[R::Quad]) -> Vec3 {
        self.row.map_or(Vec3::ZERO, |own| unrow::<R>(rows[own]))
    }

    /// Adds what an impulse does to its row. Returns its rotor, with what it does to that.
    #[inline]
    fn push<'a, R: Real>(
        &self,
        rows: &mut [R::Quad],
        rotors: &'a mut [Rotor],
        impulse: Vec3,
    ) -> Option<(&'a mut Rotor, Vec3)> {
        rows[self.row?] = rows[self.row?] + row::<R>(impulse * self.weight);
        let turn = self.arm(rotors).cross(impulse) * rotors[self.rotor?].inverse_inertia;
        Some((&mut rotors[self.rotor?], turn))
    }
}

impl Ties {
    pub fn prepare<R: Real>(&mut self, model: &Model, part: &Part, points: &Points<R>) {
        self.rotors.clear();
        self.rotors.extend(part.rotors.iter().map(|&slot| points.get(slot)).map(|point| Rotor {
            orientation: point.orientation,
            spin: point.spin,
            inverse_inertia: 1.0 / point.inertia(),
        }));
        let knot = |End { slot, offset, rotor }: End| {
            let (point, is_free) = (points.get(slot), !model.is_held(slot));
            let (row, weight) = (is_free.then(|| slot - part.slots.start), f64::from(is_free) / point.mass);
            Knot {
                row,
                weight,
                rotor: rotor.filter(|_| offset != Vec3::ZERO),
                offset: rotor.map_or(point.orientation.rotate(offset), |_| offset),
            }
        };
        let tie = |ends: [End; 2], rest_length: f64, stiffness: f64, damping: f64, mode: DampingMode| {
            let span = points.get(ends[1].slot).position - points.get(ends[0].slot).position;
            Tie { knots: ends.map(knot), span, rest_length, stiffness, damping, mode, axis: Vec3::ZERO, strain: 0.0 }
        };
        self.ties.clear();
        for own in part.springs.iter().map(|&spring| &model.springs[spring]) {
            self.ties.push(tie(own.ends, own.rest_length, own.stiffness, own.damping, own.mode));
        }
        for rod in &part.joints.truss.rods {
            let ends = rod.ends.map(|slot| End { slot, offset: Vec3::ZERO, rotor: None });
            self.ties.push(tie(ends, rod.length, RIGID, 0.0, DampingMode::Axial));
        }
    }

    pub fn turn_freely(&mut self, h: f64) {
        self.rotors.iter_mut().for_each(|rotor| rotor.orientation = rotor.orientation.turned(rotor.spin * h));
    }

    pub fn sweep<R: Real>(&mut self, moved: &mut [R::Quad], h: f64) {
        let rotors = &mut self.rotors[..];
        for tie in &mut self.ties {
            let [first, second] = &tie.knots;
            let span =
                tie.span + second.read::<R>(moved) + second.arm(rotors) - first.read::<R>(moved) - first.arm(rotors);
            tie.axis = span.direction().unwrap_or(Vec3::ZERO);
            let ease = first.ease(rotors, tie.axis) + second.ease(rotors, tie.axis);
            tie.strain = (span.dot(tie.axis) - tie.rest_length) / (1.0 + tie.stiffness * h * h * ease);
            let pull = tie.axis * (tie.stiffness * tie.strain * h * h);
            for (knot, pull) in [(first, pull), (second, -pull)] {
                if let Some((rotor, turn)) = knot.push::<R>(moved, rotors, pull) {
                    (rotor.orientation, rotor.spin) = (rotor.orientation.turned(turn), rotor.spin + turn / h);
                }
            }
        }
    }

    /// Gives each damper's impulse, implicitly, and returns the energy that those took.
    pub fn damp<R: Real>(&mut self, velocity: &mut [R::Quad], h: f64) -> f64 {
        let (rotors, mut heat) = (&mut self.rotors[..], 0.0);
        for Tie { knots: [first, second], damping, mode, axis, .. } in self.ties.iter().filter(|tie| tie.damping > 0.0)
        {
            let of = |knot: &Knot| {
                knot.read::<R>(velocity) + knot.rotor.map_or(Vec3::ZERO, |own| rotors[own].spin.cross(knot.arm(rotors)))
            };
            let relative = of(second) - of(first);
            let along = if *mode == DampingMode::Axial { *axis } else { relative.direction().unwrap_or(*axis) };
            let (speed, ease) = (relative.dot(along), first.ease(rotors, along) + second.ease(rotors, along));
            let impulse = h * damping * speed / (1.0 + h * damping * ease);
            heat += impulse * (speed - impulse * ease / 2.0);
            for (knot, impulse) in [(first, along * impulse), (second, along * -impulse)] {
                knot.push::<R>(velocity, rotors, impulse).into_iter().for_each(|(rotor, change)| rotor.spin += change);
            }
        }
        heat
    }

    pub fn finish<R: Real>(&self, part: &Part, points: &mut Points<R>) {
        part.springs.iter().zip(&self.ties).for_each(|(&spring, tie)| points.wear.strains[spring] = tie.strain);
        part.rotors
            .iter()
            .zip(&self.rotors)
            .for_each(|(&slot, rotor)| points.orientation[slot] = rotor.orientation.cast());
    }
}
