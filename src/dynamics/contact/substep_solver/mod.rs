//! The sub-stepped solver: resting contact in large islands, such as piles.
//!
//! No number of iterations that a step can afford would solve a pile. So the step is divided into sub-steps with one
//! projected Gauss–Seidel pass each, which is far stiffer for the same work (Macklin and others, 2019). Each sub-step is
//! warm started with the impulses of the one before. Those changed each body's velocity by a known amount, so repeating
//! that change applies them again with no pass over the contacts. `reference.rs` has the same method written plainly.
//!
//! Space is halved again and again into a binary tree of [`Region`]s. The two halves of a region share no body, so they
//! can be solved on separate threads before the region's own contacts are, and each leaf fits the processor's cache.
//! The bodies are stored leaf by leaf, and a body's index in that order is its **row**.
//!
//! Masses are in a unit near that of one of the bodies, so that the squares of impulses stay within the range of f32.

mod batch;
mod body;
mod constraint;
mod mechanisms;
mod momentum;
#[cfg(test)]
mod reference;
mod region;
mod settings;
mod work;

use super::body::SolverBody;
use super::islands::{IslandContact, Islands};
use super::joints::Joints;
use super::laws::resting_speed;
use super::pair::ContactPair;
use super::warm_start::{CachedContact, WarmStart};
use super::work::ContactWork;
use crate::base::math::{Number, Real, Vec3};
use crate::base::threads;
use crate::collision::broad_phase::bisect;
use crate::collision::{ContactStep, NONE};
use body::{BodySummary, SubstepBody};
use mechanisms::Mechanisms;
use momentum::{Loading, MomentumProjection};
use region::{Region, RegionContact, RegionInput};
use settings::{SETTINGS, Substeps};
use std::ops::Range;

/// The place of a solver body in the tree of regions.
#[derive(Clone, Copy)]
struct Location {
    /// The number of the body's leaf, counted among the leaves only.
    leaf: u32,
    row: u32,
}

impl Location {
    /// The location of a collider, or of a body that is in no large island.
    const OUTSIDE: Self = Self { leaf: NONE, row: NONE };
}

/// The scratch memory of the sub-stepped solver. `R` is the precision that it solves in, which is the world's.
#[derive(Default)]
pub struct SubstepSolver<R: Real> {
    /// The summary of each solver body.
    summaries: Vec<BodySummary>,
    /// The start position and the index of each solver body that is in a large island.
    centres: Vec<(Vec3, u32)>,
    /// The location of each solver body.
    locations: Vec<Location>,
    /// The index of the solver body in each row, or [`NONE`] for the row of a leaf that stands for all that is fixed.
    row_bodies: Vec<u32>,
    /// The state of the body in each row.
    rows: Vec<SubstepBody<R>>,
    /// The tree of regions, stored in order: each region comes between its two halves.
    regions: Vec<Region<R>>,
    /// The number of regions in this step's tree. Later regions are kept only for their memory.
    region_count: usize,
    /// The solver's unit of mass in kg. It is a power of two, so it changes no rounding.
    mass_unit: f64,
    /// The mean size of the free accelerations of the bodies in the large islands, in m/s².
    mean_acceleration: f64,
    mechanisms: Mechanisms,
    momentum: MomentumProjection,
}

/// A function that works on one region, with the rows of that region's bodies.
type RegionVisitor<'a, R> = &'a (dyn Fn(&mut Region<R>, &mut [SubstepBody<R>]) + Sync);

/// Visits each region of a tree after its two halves, which may be visited on separate threads.
fn visit_bottom_up<R: Real>(regions: &mut [Region<R>], rows: &mut [SubstepBody<R>], visit: RegionVisitor<R>) {
    let (left, rest) = regions.split_at_mut(regions.len() / 2);
    let [root, right @ ..] = rest else { return };
    if let Some(left_root) = left.get(left.len() / 2) {
        let (left_rows, right_rows) = rows.split_at_mut(left_root.rows.len());
        threads::join(|| visit_bottom_up(left, left_rows, visit), || visit_bottom_up(right, right_rows, visit));
    }
    visit(root, rows);
}

impl<R: Real> SubstepSolver<R> {
    /// Solves the contacts of the large islands over one step, corrects the paths of their bodies, and adds to `work`.
    pub fn solve(
        &mut self,
        bodies: &mut [SolverBody],
        pairs: &[ContactPair],
        (islands, joints): (&Islands, &Joints),
        warm_start: WarmStart,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        let contacts = &islands.large_contacts;
        self.region_count = 0;
        if !contacts.is_empty() {
            let substeps = Substeps::new(step.dt, warm_start.max_relative_load(), contacts.len());
            self.partition(bodies, contacts);
            self.prepare(bodies, pairs, warm_start, step, substeps);
            self.mechanisms.prepare(joints, bodies, step);
            self.run_substeps(bodies, substeps);
            self.mechanisms.mark_rows(joints, &self.locations, &mut self.rows);
            self.store_bodies(bodies, islands.roots(), step.dt, substeps.h);
            self.add_work(step.dt, work);
            work.supplied += self.mechanisms.take_supplied();
        }
    }

    /// Appends the impulses of the large islands' contacts to the contact cache.
    pub fn store_impulses(&self, cache: &mut Vec<CachedContact>) {
        self.regions[..self.region_count].iter().for_each(|region| cache.extend_from_slice(&region.cache));
    }

    /// Builds the tree of regions. Each body gets a row, and each contact goes to the smallest region with both its sides.
    fn partition(&mut self, bodies: &[SolverBody], contacts: &[IslandContact]) {
        self.summaries.clear();
        self.centres.clear();
        self.row_bodies.clear();
        self.locations.clear();
        let mass = bodies.iter().find(|body| body.is_in_large_island).map_or(1.0, |body| 1.0 / body.inverse_mass);
        // The bits of infinity are those of the exponent, so this rounds down to a power of two.
        self.mass_unit = f64::from_bits(mass.to_bits() & f64::INFINITY.to_bits());
        let mut total_acceleration = 0.0;
        for (body, index) in bodies.iter().zip(0..) {
            self.summaries.push(BodySummary::of(body, self.mass_unit));
            if body.is_in_large_island {
                self.centres.push((body.path.start_position, index));
                total_acceleration += body.path.free_acceleration.length();
            }
        }
        self.mean_acceleration = total_acceleration / self.centres.len() as f64;
        self.region_count = 2 * self.centres.len().div_ceil(SETTINGS.bodies_per_leaf).next_power_of_two() - 1;
        self.regions.resize_with(self.region_count.max(self.regions.len()), Region::default);
        self.locations.resize(bodies.len(), Location::OUTSIDE);
        self.build_subtree(0..self.centres.len(), 0..self.region_count);
        for &contact in contacts {
            let first = self.locations[contact.bodies[0] as usize];
            let second = self.locations.get(contact.bodies[1] as usize).copied().unwrap_or(Location::OUTSIDE);
            let first_leaf = if first.leaf == NONE { second.leaf } else { first.leaf };
            let second_leaf = if second.leaf == NONE { first.leaf } else { second.leaf };
            // The highest bit in which the numbers of two leaves differ gives the level of their lowest common ancestor.
            let level = 32 - (first_leaf ^ second_leaf).leading_zeros();
            let region = &mut self.regions[((first_leaf >> level << (level + 1)) + (1 << level) - 1) as usize];
            let local_row = |row: u32| if row == NONE { 0 } else { row - region.rows.start as u32 };
            region.contacts.push(RegionContact { contact, rows: [local_row(first.row), local_row(second.row)] });
        }
    }

    /// Shares a range of `self.centres` among a range of `self.regions`, which is one subtree, and gives each body its row.
    fn build_subtree(&mut self, centres: Range<usize>, regions: Range<usize>) {
        let root = regions.start + regions.len() / 2;
        let first_row = self.row_bodies.len();
        let is_leaf = regions.len() == 1;
        if is_leaf {
            self.row_bodies.push(NONE);
            for &(_, index) in &self.centres[centres] {
                self.locations[index as usize] = Location { leaf: root as u32 / 2, row: self.row_bodies.len() as u32 };
                self.row_bodies.push(index);
            }
        } else {
            let middle = centres.start + bisect(&mut self.centres[centres.clone()]);
            self.build_subtree(centres.start..middle, regions.start..root);
            self.build_subtree(middle..centres.end, root + 1..regions.end);
        }
        let region = &mut self.regions[root];
        region.rows = first_row..self.row_bodies.len();
        region.is_leaf = is_leaf;
        region.contacts.clear();
    }

    /// Loads the bodies into their rows, prepares the constraints, and warm starts the first sub-step.
    fn prepare(
        &mut self,
        bodies: &[SolverBody],
        pairs: &[ContactPair],
        warm_start: WarmStart,
        step: &ContactStep,
        substeps: Substeps,
    ) {
        let Self { mass_unit, mean_acceleration, .. } = *self;
        let input = &RegionInput {
            bodies,
            summaries: &self.summaries,
            pairs,
            warm_start,
            step,
            substeps,
            mass_unit,
            mean_acceleration,
        };
        let row_bodies = &self.row_bodies;
        self.rows.resize(row_bodies.len(), SubstepBody::default());
        visit_bottom_up(&mut self.regions[..self.region_count], &mut self.rows, &|region, rows| {
            for (row, &index) in rows.iter_mut().zip(&row_bodies[region.rows.clone()]).take_while(|_| region.is_leaf) {
                match bodies.get(index as usize) {
                    Some(body) => row.load(body, substeps.h, mass_unit),
                    None => *row = SubstepBody::default(),
                }
            }
            region.prepare(rows, input);
        });
    }

    /// Runs one velocity pass for each sub-step, with an exact solve of the joints, and then the position passes.
    ///
    /// A sub-step ends by advancing the positions. Each leaf does that for its bodies at the start of the next pass, so that
    /// a sub-step takes only one traversal of the tree.
    fn run_substeps(&mut self, bodies: &[SolverBody], Substeps { count, h, .. }: Substeps) {
        let regions = &mut self.regions[..self.region_count];
        let h_lanes = R::Quad::constant(h);
        for pass in 0..count + SETTINGS.position_passes {
            visit_bottom_up(regions, &mut self.rows, &|region, rows| {
                if region.is_leaf && (1..count).contains(&pass) {
                    for body in rows.iter_mut() {
                        body.integrate_position(h_lanes);
                        body.warm_start();
                    }
                } else if region.is_leaf && pass == count {
                    rows.iter_mut().for_each(|body| body.integrate_position(h_lanes));
                }
                if pass < count {
                    region.solve_velocities(rows)
                } else {
                    region.solve_positions(rows)
                }
                if pass + 1 == count + SETTINGS.position_passes {
                    region.store_results(rows, h);
                }
            });
            if pass < count {
                self.mechanisms.hold_velocities(
                    bodies,
                    &self.locations,
                    &mut self.rows,
                    (pass + 1) as f64 * h,
                    count - pass,
                );
            }
        }
    }

    /// Writes the rows back to the solver bodies. `roots` has the root of each body's island. An island that no contact
    /// pushed keeps its free paths to the bit.
    fn store_bodies(&mut self, bodies: &mut [SolverBody], roots: &[u32], dt: f64, h: f64) {
        let Self { rows, locations, mechanisms, momentum, .. } = self;
        let loading = |location: &Location| match rows.get(location.row as usize) {
            Some(row) if row.is_supported => Loading::Supported,
            Some(row) if row.is_touched => Loading::Internal,
            _ => Loading::Untouched,
        };
        momentum.measure(bodies, roots, locations.iter().map(loading));
        threads::each_chunk(bodies, &|first, bodies| {
            for (body, location) in bodies.iter_mut().zip(&locations[first..]) {
                if let Some(row) = rows.get(location.row as usize).filter(|row| row.is_touched) {
                    row.store(body, dt, h);
                }
            }
        });
        mechanisms.hold_positions(bodies, dt);
        momentum.restore(bodies, dt);
    }

    /// Adds the work of the contacts over a step of `dt` seconds to `work`.
    fn add_work(&self, dt: f64, work: &mut ContactWork) {
        let regions = &self.regions[..self.region_count];
        let resting_speed = resting_speed(self.mean_acceleration, dt);
        let has_impact = regions.iter().any(|region| region.work.has_impact::<R>(resting_speed));
        regions.iter().for_each(|region| region.work.book::<R>(has_impact, self.mass_unit, work));
    }
}
