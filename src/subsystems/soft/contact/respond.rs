//! Parts what has come too close.
//!
//! The impulse stops the approach, and gives back the restitution's share of the speed that the step began with, so what
//! is only pressed together rests. The overlap is removed by position alone, which launches nothing. As for resting
//! spheres, a contact takes the energy of its impulse times the mean of its velocities before and after.

use super::closest::blend;
use super::{Kind, Moment, SolverPoint, SurfaceSolver, Touch};
use crate::base::math::{Number, Vec3};
use crate::collision::ContactStep;
use crate::collision::NONE;
use crate::collision::shapes::Nearest;
use crate::dynamics::contact::ContactWork;
use crate::dynamics::contact::friction::{across, within};

/// Parting two features can push one of them into a third. So all are tried again, up to this many times, while any was
/// found more than this fraction of its thickness deep.
const PASSES: usize = 8;
const DEEP: f64 = 0.4;

/// Where two features meet.
#[derive(Clone, Copy)]
struct Meeting {
    weights: [f64; 4],
    depth: f64,
    /// The velocity of a wall that moves.
    drift: Vec3,
}

/// What one contact has done in this step.
pub(super) struct Blow {
    touch: usize,
    meeting: Meeting,
    /// The velocity of the first side against the second, as the step began.
    before: Vec3,
    push: f64,
    grip: Vec3,
}

impl Touch {
    #[inline(always)]
    fn read(&self, specks: &[SolverPoint], value: impl Fn(&SolverPoint) -> Vec3) -> [Vec3; 4] {
        let own = |corner: usize| value(&specks[self.rows[corner] as usize]);
        [own(0), own(1), own(2), own(3)]
    }

    /// The velocity of the first side against the second, where they meet. Only the first can be a sphere.
    #[inline(always)]
    fn velocity(&self, specks: &[SolverPoint], meeting: &Meeting, of: impl Fn(&SolverPoint) -> Vec3) -> Vec3 {
        let first = &specks[self.rows[0] as usize];
        blend(&meeting.weights, &self.read(specks, of)) + self.normal.cross(first.spin) * first.radius - meeting.drift
    }

    #[inline(always)]
    fn meet_feature(&mut self, specks: &[SolverPoint]) -> Option<Meeting> {
        let places = self.read(specks, |speck| speck.to);
        if self.kind.separation(&places, self.normal) >= self.thickness {
            return None;
        }
        let closest = self.kind.closest(&places);
        let way = blend(&closest.weights, &places);
        let (mut distance, is_behind) = (way.length(), way.dot(self.normal) < 0.0);
        if is_behind && closest.is_inside {
            distance = -distance;
        } else if is_behind && distance < self.thickness {
            // It has gone through a neighbour, whose contact will bring it back.
            return None;
        }
        if distance.abs() > 1e-4 * self.thickness {
            self.normal = way * (1.0 / distance);
        }
        // The ends of edges are points, which meet triangles.
        let counts = closest.is_inside || self.kind == Kind::Face || self.rows[0] == self.rows[1];
        (counts && distance < self.thickness).then_some(Meeting {
            weights: closest.weights,
            depth: self.thickness - distance,
            drift: Vec3::ZERO,
        })
    }

    #[inline(always)]
    fn meet_wall(
        &mut self,
        wall: u32,
        specks: &[SolverPoint],
        setting: &ContactStep,
        moment: Moment,
    ) -> Option<Meeting> {
        let SolverPoint { mut from, mut to, .. } = specks[self.rows[0] as usize];
        if self.normal.dot(to) > self.level {
            return None;
        }
        let (wall, place) = (&setting.scenery.walls[wall as usize], to);
        let passage = setting.passages.get(wall.motion as usize);
        let pose = passage.map(|passage| passage.pose(moment.left));
        if let Some((passage, pose)) = passage.zip(pose) {
            (from, to) = (passage.pose(moment.left + moment.length).to_local(from), pose.to_local(to));
        }
        let mut lie = wall.surface.nearest(to);
        if (wall.surface.is_thin() || lie.distance * lie.distance < (to - from).length_squared())
            && wall.surface.is_crossed(from, to)
        {
            let side = wall.surface.nearest(from);
            lie = Nearest { distance: side.distance + side.normal.dot(to - from), ..side };
        }
        let depth = self.thickness - lie.distance;
        self.normal = pose.map_or(lie.normal, |pose| pose.turn.rotate(lie.normal));
        // A wall that is convex and still lies wholly behind the plane that touches it.
        let is_behind_plane = passage.is_none() && wall.surface.bend(0.0) == 0.0;
        self.level = if is_behind_plane { self.normal.dot(place) + depth } else { f64::INFINITY };
        let drift = passage.map_or(Vec3::ZERO, |passage| passage.velocity(place, moment.left));
        (depth > 0.0).then_some(Meeting { weights: [1.0, 0.0, 0.0, 0.0], depth, drift })
    }

    fn part(&self, specks: &mut [SolverPoint], blow: &mut Blow, moment: Moment) {
        let (Meeting { weights, depth, .. }, normal, first) =
            (blow.meeting, self.normal, specks[self.rows[0] as usize]);
        let (mut ease, mut share) = (0.0, 0.0);
        for (&row, weight) in self.rows.iter().zip(weights) {
            let own = specks[row as usize].weight;
            (ease, share) = (ease + own * weight * weight, share + f64::from(own > 0.0) * weight * weight);
        }
        // Right beside a pin, the least overlap would take a huge move of the points that are free.
        if share < 0.01 {
            return;
        }
        let velocity = self.velocity(specks, &blow.meeting, |speck| speck.velocity);
        let approach = -velocity.dot(normal);
        // Other contacts may have taken most of that speed already.
        let rebound = self.bond.restitution * (1.25 * approach).min(-blow.before.dot(normal)).positive_part();
        // Where it can, the velocity changes in step with the position, so that what holds still has none. XPBD's sweep
        // leaves small overlaps, which count as approach, but never for so much as to add energy.
        let most = if moment.lag == moment.length { 2.0 * approach } else { approach };
        let change = if rebound > 0.0 { approach + rebound } else { most.min(depth / moment.lag).positive_part() };
        // Going back to where it began, with its velocity reversed, keeps the energy of an elastic bounce under any force.
        let lift =
            if rebound > 0.0 { depth.larger(self.bond.restitution * change * moment.length / 2.0) } else { depth };
        blow.push += change / ease;
        let mut grip = Vec3::ZERO;
        if self.bond.friction > 0.0 {
            let mass = 1.0 / (ease + first.radius * first.radius * first.inverse_inertia);
            let wanted = blow.grip - across(velocity, normal) * mass;
            grip = within(wanted, self.bond.friction * blow.push).0 - blow.grip;
            blow.grip += grip;
            specks[self.rows[0] as usize].spin += grip.cross(normal) * (first.radius * first.inverse_inertia);
        }
        let (impulse, shift) = (normal * (change / ease) + grip, normal * (lift / ease) + grip * moment.lag);
        for (&row, weight) in self.rows.iter().zip(weights) {
            let speck = &mut specks[row as usize];
            speck.velocity += impulse * (weight * speck.weight);
            speck.to += shift * (weight * speck.weight);
        }
    }
}

impl SurfaceSolver {
    /// Corrects the specks that the last search found involved. If anything touched, returns the energy that that moved.
    pub fn respond(&mut self, setting: &ContactStep, moment: Moment) -> Option<ContactWork> {
        let Self { specks, touches, blows, .. } = self;
        blows.drain(..).for_each(|blow| touches.get_mut(blow.touch).into_iter().for_each(|touch| touch.blow = NONE));
        for _ in 0..PASSES {
            let mut is_deep = false;
            for (index, touch) in touches.iter_mut().enumerate() {
                let meeting = match touch.kind {
                    Kind::Wall(wall) => touch.meet_wall(wall, specks, setting, moment),
                    _ => {
                        touch.meet_feature(specks).inspect(|meeting| is_deep |= meeting.depth > DEEP * touch.thickness)
                    }
                };
                let Some(meeting) = meeting else { continue };
                if touch.blow == NONE {
                    let before = touch.velocity(specks, &meeting, |speck| speck.start_velocity);
                    touch.blow = blows.len() as u32;
                    blows.push(Blow { touch: index, meeting, before, push: 0.0, grip: Vec3::ZERO });
                }
                let blow = &mut blows[touch.blow as usize];
                blow.meeting = meeting;
                touch.part(specks, blow, moment);
            }
            if !is_deep {
                break;
            }
        }
        let mut work = ContactWork::default();
        for Blow { touch, meeting, before, push, grip } in blows.iter() {
            let touch = &touches[*touch];
            let mean = (*before + touch.velocity(specks, meeting, |speck| speck.velocity)) / 2.0;
            // An elastic contact should take nothing, so what it does take is left to show as numerical error.
            work.impacts -= if touch.bond.restitution < 1.0 { push * mean.dot(touch.normal) } else { 0.0 };
            work.friction -= grip.dot(mean);
            work.supplied += (touch.normal * *push + *grip).dot(meeting.drift);
        }
        (!blows.is_empty()).then_some(ContactWork {
            impacts: work.impacts.max(0.0),
            friction: work.friction.max(0.0),
            ..work
        })
    }
}
