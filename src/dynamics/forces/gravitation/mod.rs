//! Newton's gravitation between every pair of points, with Plummer's softening ε:
//!
//! ```text
//! U = −G·m₁·m₂/√(d² + ε²)
//! ```

mod sums;
mod tree;

use super::{Kind, Law, Nature, Reach, Response, Stage, Suspicion, Twin};
use crate::base::error::{Error, Result, figure};
use crate::base::limits;
use crate::base::math::{Real, Vec3};
use crate::collision::geometry::Bounds;
use crate::dynamics::points::Points;
use crate::schema::{choice, record};
use std::cell::RefCell;

/// CODATA 2018, in m³/(kg·s²).
pub const NEWTONS_CONSTANT: f64 = 6.6743e-11;
/// Up to this many points the direct sum costs about what the tree does, and it is exact.
const FEW: usize = 4096;

choice! {
    pub enum Sum {
        Auto = "auto",
        Direct = "direct",
        BarnesHut = "barnes-hut",
    }
}

record! {
    /// Every pair of the points that it acts on attract, with the potential −G·m₁·m₂/√(d² + softening²). Fixed bodies pull too.
    pub struct Gravitation {
        /// G.
        constant: f64 = NEWTONS_CONSTANT, unit("m³/(kg·s²)"), example("1");
        /// The distance within which the pull stops growing.
        softening: f64 = 0, unit("m"), min(0.0), example("0.1");
        /// `direct` adds up every pair. `barnes-hut` takes a far cluster as one mass, and `auto` does so above 4096 points.
        sum: Sum = "auto";
        /// For Barnes-Hut, how wide a cluster may look and still count as one mass.
        opening_angle: f64 = 0.7, unit("rad"), range(0.1, 1.5);
    }
}

/// The points in units of their own spread, so that f32 holds the cube of a distance at any scale. The unit is a power
/// of two, which rounds nothing.
#[derive(Default)]
struct Cloud {
    /// x, y and z, and then G·m/unit², which is an acceleration.
    sources: Vec<[f64; 4]>,
    /// The same where clusters are chosen. Choosing them where the step began keeps the force smooth through it, but a
    /// cluster that has since been sheared is a worse one.
    anchors: Vec<[f64; 4]>,
    /// How many of them, from the first, are free.
    free: usize,
    softening_squared: f64,
    /// Each point's acceleration, or its potential in x.
    results: Vec<Vec3>,
    /// Room for columns of either precision.
    room: Vec<f64>,
}

thread_local! {
    static ROOM: RefCell<(Cloud, tree::Tree)> = RefCell::default();
}

impl Gravitation {
    fn is_direct(&self, count: usize) -> bool {
        self.sum == Sum::Direct || (self.sum == Sum::Auto && count <= FEW)
    }

    /// Returns the unit of length.
    fn gather<R: Real>(&self, cloud: &mut Cloud, reach: &Reach, stage: &Stage<R>) -> f64 {
        let mut bounds = Bounds::EMPTY;
        reach.slots(stage.points).for_each(|slot| bounds.include(stage.points.position.get(slot).cast(), 0.0));
        let spread = bounds.size().taxicab() + self.softening;
        let unit = if spread.is_normal() { f64::from_bits(spread.to_bits() & f64::INFINITY.to_bits()) } else { 1.0 };
        let source = |position: Vec3<R>, slot: usize| {
            let Vec3 { x, y, z } = position.cast::<f64>() * (1.0 / unit);
            [x, y, z, self.constant * stage.points.mass[slot].to_f64() / (unit * unit)]
        };
        cloud.sources.clear();
        cloud.sources.extend(reach.slots(stage.points).map(|slot| source(stage.motion(slot).0, slot)));
        cloud.anchors.clear();
        if !self.is_direct(cloud.sources.len()) {
            let anchor =
                |slot: usize| if stage.must_be_smooth { stage.points.position.get(slot) } else { stage.motion(slot).0 };
            cloud.anchors.extend(reach.slots(stage.points).map(|slot| source(anchor(slot), slot)));
        }
        cloud.free = cloud.sources.len() - reach.fixed.iter().map(|slots| slots.len()).sum::<usize>();
        cloud.softening_squared = (self.softening / unit) * (self.softening / unit);
        cloud.results.resize(cloud.sources.len(), Vec3::ZERO);
        unit
    }

    /// Whether the stage lacks some of the points that it couples, as it does for one that is born or dies within a step.
    fn is_partial<R: Real>(reach: &Reach, stage: &Stage<R>) -> bool {
        reach.free.iter().any(|slots| slots.start < stage.slots.start || slots.end > stage.slots.end)
    }

    /// One point's acceleration, and its potential energy with all the others.
    fn on_one<R: Real>(&self, slot: usize, reach: &Reach, stage: &Stage<R>) -> (Vec3, f64) {
        let (place, mass) =
            (|slot: usize| stage.motion(slot).0.cast::<f64>(), |slot: usize| stage.points.mass[slot].to_f64());
        reach.slots(stage.points).filter(|other| *other != slot).fold((Vec3::ZERO, 0.0), |(pull, energy), other| {
            let toward = place(other) - place(slot);
            let squared = toward.length_squared() + self.softening * self.softening;
            let depth = self.constant * mass(other) / squared.sqrt();
            (pull + toward * (depth / squared), energy - mass(slot) * depth)
        })
    }
}

impl<R: Real> Law<R> for Gravitation {
    fn apply(&self, reach: &Reach, stage: &Stage<R>, response: &mut Response<R>) {
        if Self::is_partial(reach, stage) || stage.within(reach).next().is_none() {
            for slot in stage.within(reach).flatten() {
                response.accelerate(stage, slot, self.on_one(slot, reach, stage).0.cast());
            }
            return;
        }
        ROOM.with_borrow_mut(|(cloud, tree)| {
            self.gather(cloud, reach, stage);
            if self.is_direct(cloud.sources.len()) {
                sums::pair_accelerations::<R>(cloud);
            } else {
                tree.sum(cloud, self.opening_angle, sums::acceleration::<R>);
            }
            reach
                .slots(stage.points)
                .zip(&cloud.results)
                .for_each(|(slot, result)| response.accelerate(stage, slot, result.cast()));
        });
    }

    fn potential(&self, reach: &Reach, stage: &Stage<R>) -> f64 {
        if Self::is_partial(reach, stage) || stage.within(reach).next().is_none() {
            return stage.within(reach).flatten().map(|slot| self.on_one(slot, reach, stage).1).sum();
        }
        let points = stage.points;
        ROOM.with_borrow_mut(|(cloud, tree)| {
            let unit = self.gather(cloud, reach, stage);
            let energy = |cloud: &Cloud, skipped: usize| -> f64 {
                let terms = reach.slots(points).skip(skipped).zip(&cloud.results[..cloud.free]);
                -unit * terms.map(|(slot, result)| points.mass[slot].to_f64() * result.x).sum::<f64>()
            };
            if self.is_direct(cloud.sources.len()) {
                sums::pair_potentials::<R>(cloud);
                return energy(cloud, 0);
            }
            // The tree meets each pair twice, those of two fixed bodies too, which have no energy of their own.
            tree.sum(cloud, self.opening_angle, sums::potential::<R>);
            let free = std::mem::replace(&mut cloud.free, cloud.sources.len());
            let all = energy(cloud, 0) / 2.0;
            cloud.sources.drain(..free);
            cloud.free -= free;
            sums::pair_potentials::<R>(cloud);
            all - energy(cloud, free)
        })
    }

    fn twin(&self) -> Option<Twin> {
        (self.sum != Sum::BarnesHut).then(|| Twin::new(Kind::Gravitation, Vec3::ZERO, [self.constant, self.softening]))
    }

    fn nature(&self) -> Nature {
        Nature { couples: true, is_conservative: true, ..Nature::default() }
    }

    fn effort(&self, count: usize) -> Result<usize> {
        match (self.is_direct(count), limits::DIRECT_GRAVITATION) {
            (false, _) => Ok(100 * count),
            (true, limit) if count <= limit => Ok(count + count * count / 32),
            (true, limit) => Err(Error::at(
                "sum",
                format!("this has {count} points, and the direct sum takes {limit}. Use \"barnes-hut\"."),
            )),
        }
    }

    /// The closest pair, if nothing softens their pull.
    fn suspicion(&self, reach: &Reach, points: &Points<R>, _: f64) -> Option<Suspicion> {
        if self.softening > 0.0 {
            return None;
        }
        // Two points are at least as far apart as they are along any one line. This one is askew, as no scene is.
        let place = |slot: usize| points.position.get(slot).cast::<f64>();
        let mut along: Vec<(f64, usize)> =
            reach.slots(points).map(|slot| (place(slot).dot(Vec3::new(0.48, 0.6, 0.64)), slot)).collect();
        crate::base::math::sort(&mut along);
        let (mut least, mut slots) = (f64::INFINITY, Vec::new());
        let is_fixed = |slot: usize| reach.free.first().is_none_or(|free| slot < free.start);
        for (index, &(start, first)) in along.iter().enumerate() {
            for &(end, second) in &along[index + 1..] {
                if end - start >= least {
                    break;
                }
                let distance = (place(first) - place(second)).length();
                if distance < least && !(is_fixed(first) && is_fixed(second)) {
                    (least, slots) = (distance, vec![first.min(second), first.max(second)]);
                }
            }
        }
        let apart = if least == 0.0 { "at one point".into() } else { format!("{} m apart", figure(least)) };
        let predicate = format!(
            "are {apart}, and their gravitation has no bound as they meet. Keep them apart, or give it a \"softening\""
        );
        (!slots.is_empty()).then_some(Suspicion { slots, predicate })
    }
}
