//! Newton's gravitation between every pair of points, with Plummer's softening ε:
//!
//! ```text
//! U = −G·m₁·m₂/√(d² + ε²)
//! ```

mod sums;
mod tree;

use super::{ForceAccumulator, ForceLaw, ForceProperties, ForceTargets, GpuForce, Singularity, Stage};
use crate::base::error::{Error, Result, rounded_number};
use crate::base::limits;
use crate::base::math::{Real, Vec3};
use crate::collision::shapes::Bounds;
use crate::dynamics::points::Points;
use crate::schema::{choice, record};
use std::cell::RefCell;

/// Newton's constant G, in m³/(kg·s²) (CODATA 2018).
pub const NEWTONS_CONSTANT: f64 = 6.6743e-11;
/// The tuning of the Barnes-Hut tree, and of the choice between it and the direct sum.
struct BarnesHutSettings {
    /// The most points for which `auto` takes the direct sum. Up to here it costs about what the tree does, and is
    /// exact.
    max_direct_points: usize,
    /// The most points in a leaf, which is a cell that is not split.
    max_leaf_points: usize,
    /// The most points that share one walk of the tree. A larger group needs fewer walks, but must open more cells.
    max_group_points: usize,
    /// The depth below which cells are split by count and not by position. It bounds the recursion for points that are
    /// spread over very many scales.
    max_spatial_depth: usize,
    /// The estimated cost of the tree for each point, in units of one simple force on one point.
    tree_cost_per_point: usize,
    /// The ordered pairs of points in the direct sum that are estimated to cost as much as one simple force on one
    /// point.
    direct_pairs_per_cost: usize,
}

const SETTINGS: BarnesHutSettings = BarnesHutSettings {
    max_direct_points: 4096,
    max_leaf_points: 6,
    max_group_points: 64,
    max_spatial_depth: 60,
    tree_cost_per_point: 100,
    direct_pairs_per_cost: 32,
};

choice! {
    /// How the forces between all pairs are summed.
    pub enum Sum {
        Auto = "auto",
        Direct = "direct",
        BarnesHut = "barnes-hut",
    }
}

record! {
    /// Attraction between every pair of the points that it acts on, with the potential −G·m₁·m₂/√(d² + softening²).
    /// Fixed bodies attract too.
    pub struct Gravitation {
        /// The gravitational constant G.
        constant: f64 = NEWTONS_CONSTANT, unit("m³/(kg·s²)"), example("1");
        /// The distance within which the pull stops growing.
        softening: f64 = 0, unit("m"), min(0.0), example("0.1");
        /// `direct` adds up every pair. `barnes-hut` treats a distant clump of points as one mass, and `auto` does so
        /// above 4096 points.
        sum: Sum = "auto";
        /// For Barnes-Hut, the largest angle that a clump of points may subtend and still count as one mass.
        opening_angle: f64 = 0.7, unit("rad"), range(0.1, 1.5);
    }
}

/// A source of gravitation, in the scaled units of a [`SourceSet`].
#[derive(Clone, Copy, Default)]
struct PointMass {
    position: [f64; 3],
    /// G·m divided by the square of the unit of length, in m/s².
    mass: f64,
}

/// The points that attract each other, with lengths in a unit near their own spread, so that f32 can hold the cube of a
/// distance at any scale. The unit is a power of two, so scaling causes no rounding.
#[derive(Default)]
struct SourceSet {
    /// The points at the present stage: the free ones, and then the fixed.
    sources: Vec<PointMass>,
    /// The points at the positions from which the tree is built. Using the positions at the start of the step keeps the
    /// force
    /// continuous through the step, but the cells then fit the points less well.
    reference_sources: Vec<PointMass>,
    /// The number of free points, which come first in `sources`.
    free: usize,
    /// The square of the softening length ε, in scaled units.
    softening_squared: f64,
    /// The result of a sum for each point: its acceleration, or else its Σ mass/distance in the x component.
    results: Vec<Vec3>,
    /// Scratch memory for the SIMD loops' columns, in either precision.
    columns: Vec<f64>,
}

thread_local! {
    static SCRATCH: RefCell<(SourceSet, tree::Tree)> = RefCell::default();
}

impl Gravitation {
    fn is_direct(&self, count: usize) -> bool {
        self.sum == Sum::Direct || (self.sum == Sum::Auto && count <= SETTINGS.max_direct_points)
    }

    /// Fills `set` with the stage's points in scaled units, and returns the unit of length, in m.
    fn gather<R: Real>(&self, set: &mut SourceSet, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        let mut bounds = Bounds::EMPTY;
        targets.slots(stage.points).for_each(|slot| bounds.include(stage.points.position.get(slot).cast(), 0.0));
        let spread = bounds.size().l1_norm() + self.softening;
        let unit = if spread.is_normal() { f64::from_bits(spread.to_bits() & f64::INFINITY.to_bits()) } else { 1.0 };
        let source = |position: Vec3<R>, slot: usize| {
            let Vec3 { x, y, z } = position.cast::<f64>() * (1.0 / unit);
            PointMass { position: [x, y, z], mass: self.constant * stage.points.mass[slot].to_f64() / (unit * unit) }
        };
        set.sources.clear();
        set.sources.extend(targets.slots(stage.points).map(|slot| source(stage.motion(slot).0, slot)));
        set.reference_sources.clear();
        if !self.is_direct(set.sources.len()) {
            let reference =
                |slot: usize| if stage.must_be_smooth { stage.points.position.get(slot) } else { stage.motion(slot).0 };
            set.reference_sources.extend(targets.slots(stage.points).map(|slot| source(reference(slot), slot)));
        }
        set.free = set.sources.len() - targets.fixed.iter().map(|slots| slots.len()).sum::<usize>();
        set.softening_squared = (self.softening / unit) * (self.softening / unit);
        set.results.resize(set.sources.len(), Vec3::ZERO);
        unit
    }

    /// Whether the stage lacks some of the points that attract each other, as it does for a point that is emitted or
    /// removed within a step.
    fn is_partial<R: Real>(targets: &ForceTargets, stage: &Stage<R>) -> bool {
        targets.free.iter().any(|slots| slots.start < stage.slots.start || slots.end > stage.slots.end)
    }

    /// One point's acceleration, in m/s², and its potential energy with all the others, in J, by the direct sum.
    fn direct_sum_on<R: Real>(&self, slot: usize, targets: &ForceTargets, stage: &Stage<R>) -> (Vec3, f64) {
        let position = |slot: usize| stage.motion(slot).0.cast::<f64>();
        let mass = |slot: usize| stage.points.mass[slot].to_f64();
        targets.slots(stage.points).filter(|other| *other != slot).fold(
            (Vec3::ZERO, 0.0),
            |(acceleration, energy), other| {
                let toward = position(other) - position(slot);
                let squared = toward.length_squared() + self.softening * self.softening;
                let specific_potential = self.constant * mass(other) / squared.sqrt();
                (acceleration + toward * (specific_potential / squared), energy - mass(slot) * specific_potential)
            },
        )
    }
}

impl<R: Real> ForceLaw<R> for Gravitation {
    fn apply(&self, targets: &ForceTargets, stage: &Stage<R>, accumulator: &mut ForceAccumulator<R>) {
        if Self::is_partial(targets, stage) || stage.within(targets).next().is_none() {
            for slot in stage.within(targets).flatten() {
                accumulator.add_acceleration(stage, slot, self.direct_sum_on(slot, targets, stage).0.cast());
            }
            return;
        }
        SCRATCH.with_borrow_mut(|(set, tree)| {
            self.gather(set, targets, stage);
            if self.is_direct(set.sources.len()) {
                sums::pair_accelerations::<R>(set);
            } else {
                tree.sum(set, self.opening_angle, sums::acceleration::<R>);
            }
            targets
                .slots(stage.points)
                .zip(&set.results)
                .for_each(|(slot, result)| accumulator.add_acceleration(stage, slot, result.cast()));
        });
    }

    fn potential(&self, targets: &ForceTargets, stage: &Stage<R>) -> f64 {
        if Self::is_partial(targets, stage) || stage.within(targets).next().is_none() {
            return stage.within(targets).flatten().map(|slot| self.direct_sum_on(slot, targets, stage).1).sum();
        }
        let points = stage.points;
        SCRATCH.with_borrow_mut(|(set, tree)| {
            let unit = self.gather(set, targets, stage);
            let energy = |set: &SourceSet, skipped: usize| -> f64 {
                let terms = targets.slots(points).skip(skipped).zip(&set.results[..set.free]);
                -unit * terms.map(|(slot, result)| points.mass[slot].to_f64() * result.x).sum::<f64>()
            };
            if self.is_direct(set.sources.len()) {
                sums::pair_potentials::<R>(set);
                return energy(set, 0);
            }
            // The tree counts each pair twice. It also counts pairs of fixed bodies, whose energy is subtracted
            // afterwards.
            tree.sum(set, self.opening_angle, sums::potential::<R>);
            let free = std::mem::replace(&mut set.free, set.sources.len());
            let all = energy(set, 0) / 2.0;
            set.sources.drain(..free);
            set.free -= free;
            sums::pair_potentials::<R>(set);
            all - energy(set, free)
        })
    }

    fn gpu_force(&self) -> Option<GpuForce> {
        matches!(self.sum, Sum::Auto | Sum::Direct)
            .then_some(GpuForce::Gravitation { constant: self.constant, softening: self.softening })
    }

    fn properties(&self) -> ForceProperties {
        ForceProperties { couples_points: true, is_conservative: true, ..ForceProperties::default() }
    }

    fn cost(&self, count: usize) -> Result<usize> {
        match (self.is_direct(count), limits::DIRECT_GRAVITATION) {
            (false, _) => Ok(SETTINGS.tree_cost_per_point * count),
            (true, limit) if count <= limit => Ok(count + count * count / SETTINGS.direct_pairs_per_cost),
            (true, limit) => Err(Error::at(
                "sum",
                format!("this has {count} points, and the limit for the direct sum is {limit}. Use \"barnes-hut\"."),
            )),
        }
    }

    fn is_approximate(&self, count: usize) -> bool {
        !self.is_direct(count)
    }

    /// Blames the closest pair of points, if the force is not softened.
    fn find_singularity(&self, targets: &ForceTargets, points: &Points<R>, _: f64) -> Option<Singularity> {
        if self.softening > 0.0 {
            return None;
        }
        // Sort and sweep: two points are at least as far apart as their projections on any line. This line is oblique,
        // since the points of a scene often line up with the axes.
        let position = |slot: usize| points.position.get(slot).cast::<f64>();
        let mut along: Vec<(f64, usize)> =
            targets.slots(points).map(|slot| (position(slot).dot(Vec3::new(0.48, 0.6, 0.64)), slot)).collect();
        crate::base::math::sort(&mut along);
        let mut least_distance = f64::INFINITY;
        let mut slots = Vec::new();
        let is_fixed = |slot: usize| targets.free.first().is_none_or(|free| slot < free.start);
        for (index, &(start, first)) in along.iter().enumerate() {
            for &(end, second) in &along[index + 1..] {
                if end - start >= least_distance {
                    break;
                }
                let distance = (position(first) - position(second)).length();
                if distance < least_distance && !(is_fixed(first) && is_fixed(second)) {
                    least_distance = distance;
                    slots = vec![first.min(second), first.max(second)];
                }
            }
        }
        let apart = if least_distance == 0.0 {
            "at one point".into()
        } else {
            format!("{} m apart", rounded_number(least_distance))
        };
        let predicate = format!(
            "are {apart}, and their gravitation becomes infinite as they meet. Keep them apart, or give it a \"softening\""
        );
        (!slots.is_empty()).then_some(Singularity { slots, predicate })
    }
}
