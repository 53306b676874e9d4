//! Where the bodies that ask for a trail have been.

use super::recorder::is_sampled;
use crate::base::math::Vec3;
use crate::sim::World;
use std::collections::VecDeque;

/// The most trails in a scene, and the most samples in one. A large group trails only its first points.
const MOST_TRAILS: usize = 200;
const MOST_SAMPLES: usize = 2400;

#[derive(Clone, Copy)]
pub struct Sample {
    pub step: u64,
    pub time: f64,
    pub position: Vec3,
}

#[derive(Clone)]
pub struct Trail {
    pub member: usize,
    /// The point's number within its member.
    pub number: usize,
    pub seconds: f64,
    pub samples: VecDeque<Sample>,
}

pub struct Trails {
    pub live: Vec<Trail>,
    /// The trails of the run before, for comparison.
    pub ghosts: Vec<Trail>,
}

impl Trails {
    pub fn new(world: &World) -> Self {
        let trails = world.model().members.iter().enumerate().flat_map(|(member, found)| {
            let seconds = world.scene().spec.look(member).trail;
            let count = if seconds > 0.0 && found.nursery.or(found.fluid).or(found.swarm).is_none() {
                found.slots.len()
            } else {
                0
            };
            (0..count).map(move |number| Trail { member, number, seconds, samples: VecDeque::new() })
        });
        Self { live: trails.take(MOST_TRAILS).collect(), ghosts: Vec::new() }
    }

    /// Starts afresh if the scene now asks for other trails.
    pub fn follow(&mut self, world: &World) {
        let (fresh, key) = (Self::new(world), |trail: &Trail| (trail.member, trail.seconds));
        if !fresh.live.iter().map(key).eq(self.live.iter().map(key)) {
            *self = fresh;
        }
    }

    pub fn longest(&self) -> f64 {
        self.live.iter().map(|trail| trail.seconds).fold(0.0, f64::max)
    }

    pub fn observe(&mut self, world: &World) {
        let (step, time) = (world.clock().steps, world.time());
        // Twice as often as the plots, so that bounces keep their corners.
        if self.live.is_empty() || !is_sampled(world, 1.0 / 120.0) {
            return;
        }
        for Trail { member, number, seconds, samples } in &mut self.live {
            let position = world.position(world.model().members[*member].slots.start + *number);
            // A body at rest keeps the trail that brought it there.
            if samples.back().is_some_and(|last| last.position == position) {
                continue;
            }
            while samples.len() >= MOST_SAMPLES || samples.front().is_some_and(|first| first.time < time - *seconds) {
                samples.pop_front();
            }
            samples.push_back(Sample { step, time, position });
        }
    }

    pub fn forget_after(&mut self, step: u64) {
        self.live.iter_mut().for_each(|trail| trail.samples.retain(|sample| sample.step <= step));
    }

    /// What the next run should be shown beside. A slider in motion makes many runs too short to count.
    pub fn to_ghosts(&self) -> Vec<Trail> {
        let worth_keeping = self.live.iter().any(|trail| trail.samples.len() > 60);
        if worth_keeping { self.live.clone() } else { self.ghosts.clone() }
    }
}
