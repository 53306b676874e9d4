//! One run as a lab keeps it: the world, what has been recorded of it, and the states to go back to.

use super::Log;
use super::keyframes::Keyframes;
use super::recorder::Recorder;
use super::trails::Trails;
use crate::base::math::Vec3;
use crate::dynamics::points::Point;
use crate::sim::{Halt, World};
use serde_json::Value;

pub struct Track {
    pub world: World,
    pub recorder: Recorder,
    pub trails: Trails,
    pub halt: Option<Halt>,
    /// How much of the lab's log has happened to it.
    pub(super) cursor: usize,
    pub(super) keyframes: Keyframes,
    /// The positions of all but emitted points one step ago, while drawing is between two steps.
    pub(super) previous: Vec<Vec3>,
}

impl Track {
    pub(super) fn new(world: World) -> Self {
        let (recorder, trails, keyframes) = (Recorder::new(&world), Trails::new(&world), Keyframes::new(&world));
        let mut track = Self { world, recorder, trails, halt: None, cursor: 0, keyframes, previous: Vec::new() };
        track.observe();
        track
    }

    fn observe(&mut self) {
        self.recorder.observe(&self.world);
        self.trails.observe(&self.world);
    }

    /// Whether it can take no more steps.
    pub fn is_over(&self) -> bool {
        self.halt.is_some() || self.world.clock().has_stopped
    }

    /// With `smooth`, the step can then be drawn part of the way.
    pub(super) fn step(&mut self, smooth: bool) {
        self.previous.clear();
        if smooth {
            let model = self.world.model();
            let lasting = model.members.iter().filter(|member| member.nursery.is_none()).map(|member| member.slots.end);
            // There is always one, to say that the step is smooth.
            let count = lasting
                .max()
                .unwrap_or(0)
                .min(if self.world.twin().is_some() { 1 } else { usize::MAX })
                .max(1)
                .min(model.free.end);
            self.previous.extend((0..count).map(|slot| self.world.position(slot)));
        }
        let mut outcome = self.world.step();
        if outcome.is_ok() && self.world.twin().is_some() {
            return;
        }
        if outcome.is_ok() && self.keyframes.is_due(&self.world) {
            outcome = self.world.audit().inspect(|()| self.keyframes.add(&self.world, self.cursor));
        }
        match outcome {
            Ok(()) => self.observe(),
            Err(halt) => self.give_up(halt),
        }
    }

    /// Records what a GPU has answered, if it has.
    pub(super) fn listen(&mut self, wants_points: bool, log: &Log) {
        match self.world.listen(wants_points, false) {
            Ok(false) => {}
            Ok(true) => {
                self.world.as_heard(|world| {
                    self.recorder.observe(world);
                    self.trails.observe(world);
                });
                let saved = self.world.saved_clock().steps;
                if self.keyframes.is_due(&self.world) {
                    self.keyframes.add(&self.world, log.partition_point(|(step, _)| *step < saved));
                }
            }
            Err(halt) => self.give_up(halt),
        }
    }

    /// Makes sure that the present state is a good one.
    pub(super) fn audit(&mut self) {
        if let Err(halt) = self.world.audit() {
            self.give_up(halt);
        }
    }

    fn give_up(&mut self, halt: Halt) {
        self.halt = Some(halt);
        self.previous.clear();
        self.trails.forget_after(self.world.clock().steps);
        self.forget_future();
    }

    pub(super) fn forget_future(&mut self) {
        let now = self.world.clock().steps;
        self.keyframes.forget_after(now);
        self.recorder.forget_after(now);
    }

    /// Changes a look, and records whatever the scene now asks for.
    pub(super) fn restyle(&mut self, path: &str, value: Value) -> crate::base::error::Result<()> {
        self.world.set(path, value)?;
        self.recorder.follow(&self.world);
        self.trails.follow(&self.world);
        Ok(())
    }

    /// Goes to the best saved state from which to reach a time, unless that is the present. Says whether it did.
    pub(super) fn rewind(&mut self, time: f64, restyles: &[(String, Value)]) -> bool {
        // Starting a trail's length earlier draws the trail again on the way.
        let keyframe = self.keyframes.latest(time - self.trails.longest());
        self.previous.clear();
        if time >= self.world.time() && keyframe.time <= self.world.time() {
            return false;
        }
        (self.world, self.cursor, self.halt) = (World::restore(&keyframe.world), keyframe.cursor, None);
        for (path, value) in restyles {
            _ = self.world.set(path, value.clone());
        }
        self.trails = Trails::new(&self.world);
        self.observe();
        true
    }

    /// How far behind the present step a time is, as a fraction of that step, if it can be drawn there.
    pub fn lag(&self, time: f64) -> f64 {
        if self.previous.is_empty() {
            0.0
        } else {
            ((self.world.time() - time) / self.world.clock().dt).clamp(0.0, 1.0)
        }
    }

    /// A point that no emitter made, as it is drawn, given the [`Self::lag`].
    #[inline]
    pub fn shown(&self, slot: usize, lag: f64) -> Point {
        let mut point = self.world.point(slot);
        if let Some(&previous) = self.previous.get(slot).filter(|_| lag > 0.0) {
            point.position += (previous - point.position) * lag;
            point.orientation = point.orientation.turned(point.spin * (-lag * self.world.clock().dt));
        }
        point
    }
}
