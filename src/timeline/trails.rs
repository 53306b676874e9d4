//! The recent paths of the points whose look asks for a trail.

use super::recorder::{is_sampled, next_sample_time};
use crate::base::math::Vec3;
use crate::world::World;
use std::collections::VecDeque;

/// The most trails in a scene. Of a large group, only the first points get one.
const MAX_TRAILS: usize = 200;
/// The most samples in one trail.
const MAX_SAMPLES: usize = 2400;
/// The real time between a trail's samples, in s. It is half that of the plots, so that bounces keep their corners.
const SAMPLE_INTERVAL: f64 = 1.0 / 120.0;
/// A run's trails become ghosts only if one has more samples than this. A slider in motion makes many runs that are shorter.
const MIN_GHOST_SAMPLES: usize = 60;

/// A point's position at one instant.
#[derive(Clone, Copy)]
pub struct Sample {
    pub time: f64,
    pub position: Vec3,
}

/// The recent path of one point.
#[derive(Clone)]
pub struct Trail {
    pub member: usize,
    /// The point's index within its member.
    pub point_index: usize,
    /// How far back the trail reaches, in simulated s.
    pub duration: f64,
    /// The samples, with the oldest first.
    pub samples: VecDeque<Sample>,
}

/// The trails of one run.
pub struct Trails {
    pub live: Vec<Trail>,
    /// The trails of the run before a slider restarted the lab, which are drawn faintly for comparison.
    pub ghosts: Vec<Trail>,
}

impl Trails {
    /// Makes an empty trail for each point that asks for one. Emitted points, SPH particles and tracers get none.
    pub fn new(world: &World) -> Self {
        let trails = world.model().members.iter().enumerate().flat_map(|(index, member)| {
            let duration = world.scene().spec.look(index).trail;
            let has_trails = duration > 0.0 && member.is_permanent() && !member.is_passive();
            let count = if has_trails { member.slots.len() } else { 0 };
            (0..count).map(move |point_index| Trail { member: index, point_index, duration, samples: VecDeque::new() })
        });
        Self { live: trails.take(MAX_TRAILS).collect(), ghosts: Vec::new() }
    }

    /// Starts again with empty trails, if the world's scene asks for other trails than these.
    pub fn match_scene(&mut self, world: &World) {
        let fresh = Self::new(world);
        let key = |trail: &Trail| (trail.member, trail.duration);
        if !fresh.live.iter().map(key).eq(self.live.iter().map(key)) {
            *self = fresh;
        }
    }

    /// The duration of the longest trail, in simulated s.
    pub fn longest_duration(&self) -> f64 {
        self.live.iter().map(|trail| trail.duration).fold(0.0, f64::max)
    }

    /// The next time after `time` at which the trails ask for a sample, in s, of those that they will still hold at `end`.
    pub fn next_time(&self, world: &World, time: f64, end: f64) -> Option<f64> {
        let held = self.longest_duration().min(MAX_SAMPLES as f64 * SAMPLE_INTERVAL * world.scene().spec.view.speed);
        (!self.live.is_empty()).then(|| next_sample_time(world, SAMPLE_INTERVAL, time.max(end - held)))
    }

    /// Adds the present positions to the trails, if this step is one that is sampled.
    pub fn observe(&mut self, world: &World) {
        if self.live.is_empty() || !is_sampled(world, SAMPLE_INTERVAL) {
            return;
        }
        let time = world.time();
        for Trail { member, point_index, duration, samples } in &mut self.live {
            let position = world.position(world.model().members[*member].slots.start + *point_index);
            // A body at rest keeps the trail that brought it there.
            if samples.back().is_some_and(|last| last.position == position || last.time >= time) {
                continue;
            }
            while samples.len() >= MAX_SAMPLES || samples.front().is_some_and(|first| first.time < time - *duration) {
                samples.pop_front();
            }
            samples.push_back(Sample { time, position });
        }
    }

    pub fn forget_after(&mut self, time: f64) {
        self.live.iter_mut().for_each(|trail| trail.samples.retain(|sample| sample.time <= time));
    }

    /// The ghosts for the next run: this run's trails, or its own ghosts if it was too short to leave a trail worth seeing.
    pub fn to_ghosts(&self) -> Vec<Trail> {
        let is_worth_keeping = self.live.iter().any(|trail| trail.samples.len() > MIN_GHOST_SAMPLES);
        if is_worth_keeping { self.live.clone() } else { self.ghosts.clone() }
    }
}
