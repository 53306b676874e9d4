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

mod batch;
mod body;
mod constraint;
#[cfg(test)]
mod reference;
mod region;
mod settings;

use super::body::SolverBody;
use super::islands::IslandContact;
use super::pair::ContactPair;
use super::warm_start::{CachedContact, WarmStart};
use super::work::ContactWork;
use crate::base::math::{Number, Real, Vec3};
use crate::base::threads;
use crate::collision::broad_phase::bisect;
use crate::collision::{ContactStep, NONE};
use body::{BodySummary, SubstepBody};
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
        contacts: &[IslandContact],
        warm_start: WarmStart,
        step: &ContactStep,
        work: &mut ContactWork,
    ) {
        self.region_count = 0;
        if !contacts.is_empty() {
            let substeps = Substeps::new(step.dt, warm_start.max_relative_load(), contacts.len());
            self.partition(bodies, contacts);
            self.prepare(bodies, pairs, warm_start, step, substeps);
            self.run_substeps(substeps);
            self.store_bodies(bodies, step.dt, substeps.h, work);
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
        for (body, index) in bodies.iter().zip(0..) {
            self.summaries.push(BodySummary::of(body));
            if body.is_in_large_island {
                self.centres.push((body.path.start_position, index));
            }
        }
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
        let input = &RegionInput { bodies, summaries: &self.summaries, pairs, warm_start, step, substeps };
        let row_bodies = &self.row_bodies;
        self.rows.resize(row_bodies.len(), SubstepBody::default());
        visit_bottom_up(&mut self.regions[..self.region_count], &mut self.rows, &|region, rows| {
            for (row, &index) in rows.iter_mut().zip(&row_bodies[region.rows.clone()]).take_while(|_| region.is_leaf) {
                match bodies.get(index as usize) {
                    Some(body) => row.load(body, substeps.h),
                    None => *row = SubstepBody::default(),
                }
            }
            region.prepare(rows, input);
        });
    }

    /// Runs one velocity pass for each sub-step, and then the position passes.
    ///
    /// A sub-step ends by advancing the positions. Each leaf does that for its bodies at the start of the next pass, so that
    /// a sub-step takes only one traversal of the tree.
    fn run_substeps(&mut self, Substeps { count, h, .. }: Substeps) {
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
                    for body in rows.iter_mut() {
                        body.integrate_position(h_lanes);
                        body.integrated_displacement = body.displacement;
                    }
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
        }
    }

    /// Writes the rows back to the solver bodies, and adds the contacts' work to `work`. A body that no contact pushed
    /// keeps its free path to the bit.
    fn store_bodies(&self, bodies: &mut [SolverBody], dt: f64, h: f64, work: &mut ContactWork) {
        let mut dissipated = threads::sum(bodies, &|first, bodies| {
            let mut dissipated = 0.0;
            for (body, location) in bodies.iter_mut().zip(&self.locations[first..]) {
                if let Some(row) = self.rows.get(location.row as usize).filter(|row| row.is_touched) {
                    dissipated -= row.store(body, dt, h);
                }
            }
            dissipated
        });
        let regions = &self.regions[..self.region_count];
        for region in regions {
            work.friction += region.work.friction;
            work.supplied += region.work.supplied;
            dissipated += region.work.supplied - region.work.friction;
        }
        // What is left is the loss along the normals. Elastic contacts should have none, so there it shows as error.
        work.impacts += if regions.iter().any(|region| region.is_inelastic) { dissipated } else { 0.0 };
    }
}
