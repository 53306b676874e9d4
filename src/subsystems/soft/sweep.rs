//! A structure as constraints: one sweep of XPBD (Macklin, Müller and Chentanez, 2016).
//!
//! Each element in turn takes an implicit Euler step of length h by itself. With the inverse masses w, a strain C where
//! the points now are, and the strain C₋ that the last sweep left it with, the force f that it ends with satisfies
//!
//! ```text
//! C₊ = C − h²·f·Σ w·|∇C|²        f = k·C₊ + c·(C₊ − C₋)/h
//! ```
//!
//! and each point moves by −h²·f·w·∇C. Later elements disturb the positions again, by far more than a stiff one's true
//! strain. So it is C₊ that is kept, and that the ledger reads.
//!
//! The rows hold how far each point has moved since the step began. A position would have too few digits left for that in f32.

use super::Damage;
use super::SoftBodies;
use super::bands::{Band, Batch, narrowed, narrowed_shape};
use super::elements::{Law, Shape, size};
use crate::base::math::{Number, Quad, Real, Vec3, sum_lanes};
use crate::dynamics::points::Points;

struct Links<R: Real> {
    batch: Batch<2>,
    /// At the start of the step.
    span: Vec3<R::Quad>,
    rest_length: R::Quad,
    /// h²·w at each end.
    weights: [R::Quad; 2],
    /// With K = k + c/h: 1/K, then the force for each unit of strain, c/h, and c/(h·K).
    compliance: R::Quad,
    gain: R::Quad,
    resistance: R::Quad,
    memory: R::Quad,
    strain: R::Quad,
}

struct Cells<R: Real> {
    batch: Batch<4>,
    law: Law,
    offsets: [Vec3<R::Quad>; 3],
    weights: [R::Quad; 4],
    compliance: R::Quad,
    whole: R::Quad,
    strain: R::Quad,
    shape: Shape<R::Quad>,
}

#[derive(Default)]
struct Job<R: Real> {
    links: Vec<Links<R>>,
    cells: Vec<Cells<R>>,
    is_damped: bool,
}

/// The elements, made ready for the sub-steps of one step.
#[derive(Default)]
pub struct Projection<R: Real>(Vec<Job<R>>);

impl<R: Real> Projection<R> {
    /// `start` has the rows' positions, and `weights` their inverse masses.
    pub fn prepare(
        &mut self,
        structure: &SoftBodies,
        points: &Points<R>,
        damage: &Damage,
        start: &[R::Quad],
        weights: &[R],
        h: f64,
    ) {
        self.0.resize_with(self.0.len().max(structure.plan.bands.len()), Job::default);
        let (broken, one, square) = (&damage.broken, R::Quad::constant(1.0), R::Quad::constant(h * h));
        for (band, job) in structure.plan.bands.iter().zip(&mut self.0) {
            let (start, weights) = (&start[band.rows.clone()], &weights[band.rows.clone()]);
            let weigh = |&[a, b, c, d]: &[u32; 4]| {
                let weight = |row: u32| weights[row as usize];
                R::Quad::from_lanes([weight(a), weight(b), weight(c), weight(d)]) * square
            };
            job.is_damped = band.links.iter().any(|own| own.damping != [0.0; 4]);
            job.links.clear();
            job.links.extend(band.links.iter().map(|own| {
                let (batch, whole) = (own.batch, own.batch.whole::<R>(&broken[structure.link_id(0)..]));
                let resistance = narrowed::<R>(&own.damping) * R::Quad::constant(1.0 / h);
                let compliance = one / (narrowed::<R>(&own.stiffness) + resistance).larger(R::Quad::constant(1e-20));
                let (first, second) = (weigh(&batch.rows[0]), weigh(&batch.rows[1]));
                let earlier = || batch.elements.map(|link| structure.stretch(points, damage, link as usize));
                // A link between two pins has nothing to solve, and no force to keep.
                let is_loose = (first + second) / (first + second).larger(R::Quad::constant(1e-30));
                Links {
                    batch,
                    span: batch.span::<R>(start, 0, 1),
                    rest_length: narrowed::<R>(&own.rest_length),
                    weights: [first, second],
                    compliance,
                    gain: whole * is_loose / (compliance + first + second),
                    resistance,
                    memory: resistance * compliance,
                    strain: if job.is_damped { narrowed::<R>(&earlier()) * whole } else { Default::default() },
                }
            }));
            job.cells.clear();
            job.cells.extend(band.cells.iter().map(|own| {
                let (batch, rows) = (own.batch, &own.batch.rows);
                Cells {
                    batch,
                    law: own.law,
                    offsets: [batch.span::<R>(start, 0, 1), batch.span::<R>(start, 0, 2), batch.span::<R>(start, 0, 3)],
                    weights: [weigh(&rows[0]), weigh(&rows[1]), weigh(&rows[2]), weigh(&rows[3])],
                    compliance: one / narrowed::<R>(&own.stiffness),
                    whole: batch.whole::<R>(&broken[structure.cell_id(0)..]),
                    strain: Default::default(),
                    shape: narrowed_shape::<R>(&own.shape),
                }
            }));
        }
    }

    /// Returns the energy that the dampers took.
    pub fn run(&mut self, structure: &SoftBodies, moved: &mut [R::Quad]) -> f64 {
        structure.plan.visit(&mut self.0, moved, &|_: &Band, job, moved| {
            let count = job.cells.partition_point(|own| own.law == Law::Shear);
            shears(&mut job.cells[..count], moved);
            cells(&mut job.cells[count..], moved);
            if job.is_damped {
                links::<R, true>(&mut job.links, moved)
            } else {
                links::<R, false>(&mut job.links, moved)
            }
        })
    }

    /// Keeps the strains of the last sweep.
    pub fn finish(&self, structure: &SoftBodies, damage: &mut Damage) {
        let mut keep = |first: usize, elements: &[u32], strain: R::Quad| {
            for (&element, strain) in elements.iter().zip(strain.lanes()) {
                damage.strains.set(first + element as usize, strain.to_f64());
            }
        };
        for job in &self.0[..structure.plan.bands.len()] {
            for Links { batch, strain, .. } in &job.links {
                keep(structure.link_id(0), &batch.elements[..batch.count], *strain);
            }
            for Cells { batch, strain, .. } in &job.cells {
                keep(structure.cell_id(0), &batch.elements[..batch.count], *strain);
            }
        }
    }
}

#[inline(never)]
fn links<R: Real, const DAMPED: bool>(batches: &mut [Links<R>], moved: &mut [R::Quad]) -> f64 {
    let mut heat = R::Quad::default();
    for own in batches {
        let span = own.span + own.batch.span::<R>(moved, 0, 1);
        let length = size(span.length_squared());
        let remembered = if DAMPED { own.memory * own.strain } else { Default::default() };
        let force = own.gain * (length - own.rest_length - remembered);
        let strain = force * own.compliance + remembered;
        if DAMPED {
            heat = heat + own.resistance * (strain - own.strain) * (strain - own.strain);
        }
        own.strain = strain;
        own.batch.draw_together::<R>(moved, [(0, &own.weights[0]), (1, &own.weights[1])], span * (force / length));
    }
    sum_lanes::<R>(heat)
}

#[inline(never)]
fn cells<R: Real>(batches: &mut [Cells<R>], moved: &mut [R::Quad]) {
    for own in batches {
        let (batch, [w, wa, wb, wc]) = (&own.batch, own.weights);
        let (a, b, c) = (batch.span::<R>(moved, 0, 1), batch.span::<R>(moved, 0, 2), batch.span::<R>(moved, 0, 3));
        let (strain, [a, b, c]) =
            own.law.strain(&own.shape, [own.offsets[0] + a, own.offsets[1] + b, own.offsets[2] + c]);
        let sum = a + b + c;
        let force =
            strain * own.whole / (own.compliance + w * sum.dot(sum) + wa * a.dot(a) + wb * b.dot(b) + wc * c.dot(c));
        let pull = R::Quad::default() - force;
        own.strain = force * own.compliance;
        batch.add::<R>(moved, 0, sum * (w * force));
        batch.add::<R>(moved, 1, a * (wa * pull));
        batch.add::<R>(moved, 2, b * (wb * pull));
        batch.add::<R>(moved, 3, c * (wc * pull));
    }
}

/// The same for shear, which is most of a cloth's work. It sees only the two diagonals, and acts along them as links do.
#[inline(never)]
fn shears<R: Real>(batches: &mut [Cells<R>], moved: &mut [R::Quad]) {
    for own in batches {
        let (batch, [w, wa, wb, wc]) = (&own.batch, &own.weights);
        let (rising, falling) = (
            own.offsets[2] + batch.span::<R>(moved, 0, 3),
            own.offsets[0] - own.offsets[1] + batch.span::<R>(moved, 2, 1),
        );
        let (strain, [_, b, c]) = Law::Shear.strain(&own.shape, [falling, Vec3::splat(Default::default()), rising]);
        let force = strain * own.whole / (own.compliance + (*w + *wc) * c.dot(c) + (*wa + *wb) * b.dot(b));
        own.strain = force * own.compliance;
        batch.draw_together::<R>(moved, [(0, w), (3, wc)], c * force);
        batch.draw_together::<R>(moved, [(1, wa), (2, wb)], b * force);
    }
}
