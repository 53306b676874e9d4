//! A model as the kernels read it: rows of four numbers, in the order of the structs in shaders/compute/.

use super::plan::{METHODS, Plan, too_many};
use crate::base::math::{Random, Vec3};
use crate::collision::ContactMaterial;
use crate::collision::geometry::{Bounds, Cells, Surface};
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::subsystems::sph::{Equation, FluidDomain};
use std::ops::Range;

/// The lengths of the arrays in state.wgsl.
pub const WAVES: usize = 256;
const RUNS: usize = 128;
pub const FORCES: usize = 24;
pub const WALLS: usize = 128;
pub const EMITTERS: usize = 8;
pub const LIQUIDS: usize = 8;
pub const SWARMS: usize = 4;
pub const STANCES: usize = 4;
const MEETINGS: usize = 8;
/// Where the waves begin, in bytes.
pub const WAVES_AT: u64 = 7 * 16;

#[derive(Default)]
pub struct Rows(pub Vec<f32>);

impl Rows {
    /// Adds some numbers, and fills up their last row.
    pub fn put(&mut self, numbers: &[f64]) -> &mut Self {
        self.0.extend(numbers.iter().map(|&number| number as f32));
        self.0.resize(self.0.len().next_multiple_of(4), 0.0);
        self
    }

    pub fn vector(&mut self, Vec3 { x, y, z }: Vec3, fourth: f64) -> &mut Self {
        self.put(&[x, y, z, fourth])
    }

    fn seed(&mut self, random: &Random) -> &mut Self {
        self.put(&[0, 16, 32, 48].map(|shift| f64::from((random.bits() >> shift) as u16)))
    }

    /// An array of so many rows in all, of which `fill` adds the first.
    pub fn array(&mut self, rows: usize, fill: &mut dyn FnMut(&mut Self)) -> &mut Self {
        let end = self.0.len() + 4 * rows;
        fill(self);
        self.0.resize(end, 0.0);
        self
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

fn overrides(finish: ContactMaterial) -> [f64; 2] {
    [finish.restitution.unwrap_or(-1.0), finish.friction.unwrap_or(-1.0)]
}

pub fn table(model: &Model, plan: &Plan, points: &Points<f32>) -> Result<Rows, String> {
    let (runs, usual, mut rows) = (runs(model, plan)?, model.materials.bond(0, 0), Rows::default());
    let method = METHODS.iter().position(|method| *method == plan.method).unwrap_or(0);
    let [across, deep] = Cells::strides(plan.buckets).map(f64::from);
    rows.vector(model.gravity, method as f64)
        .put(&[plan.points, plan.staged(), plan.threads, plan.buckets].map(|count| count as f64))
        .put(&[runs.len().max(1), model.forces.len(), model.scenery.walls.len(), MEETINGS].map(|count| count as f64))
        .put(&[usual.restitution, usual.friction, across, deep]);
    let pool = model.waters.pools.first().map(|(_, pool, _)| pool);
    rows.array(3, &mut |rows| pool.into_iter().for_each(|pool| self::pool(rows, pool)))
        .array(2 * WAVES, &mut |_| {})
        .array(3 * RUNS, &mut |rows| _ = rows.put(runs.as_flattened()))
        .array(4 * FORCES, &mut |rows| forces(rows, model, points))
        .array(5 * WALLS, &mut |rows| walls(rows, model))
        .array(7 * EMITTERS, &mut |rows| emitters(rows, model))
        .array(2 * LIQUIDS, &mut |rows| pool.into_iter().for_each(|pool| liquids(rows, pool)))
        .array(3 * SWARMS, &mut |rows| swarms(rows, model, points))
        .array(2 * 98, &mut |rows| pool.into_iter().for_each(|pool| shore(rows, pool)));
    Ok(rows)
}

/// Neighbouring members that differ in nothing are one run.
fn runs(model: &Model, plan: &Plan) -> Result<Vec<[f64; 12]>, String> {
    let mut order: Vec<_> = (0..)
        .zip(&plan.places)
        .filter(|(_, own)| !own.is_empty())
        .map(|(index, own)| (own.start as f64, index))
        .collect();
    crate::base::math::sort(&mut order);
    let mut runs: Vec<[f64; 12]> = Vec::new();
    for (first, index) in order {
        let (member, place) = (&model.members[index], &plan.places[index]);
        let holds = |slots: &Range<usize>| slots.contains(&member.slots.start);
        let felt = model
            .forces
            .iter()
            .rev()
            .map(|(_, reach)| reach.free.iter().chain(&reach.fixed).chain(&reach.sails).any(holds));
        let (kind, detail) = (1..)
            .zip([member.nursery, member.fluid, member.swarm])
            .find_map(|(kind, own)| Some((kind, own?)))
            .unwrap_or((0, 0));
        let character = model.piece(index).map(|(_, piece)| piece.character).unwrap_or_default();
        let [restitution, friction] = overrides(member.finish);
        let forces = felt.fold(0.0, |bits, is_felt| 2.0 * bits + f64::from(is_felt));
        let is_coupled = f64::from(plan.coupled.contains(&place.start));
        let run = [
            [first, place.end as f64, f64::from(kind), forces],
            [member.charge, character.drag, character.clearance, detail as f64],
            [restitution, friction, is_coupled, 0.0],
        ];
        let run: [f64; 12] = bytemuck::cast(run);
        match runs.last_mut() {
            Some(last) if last[2..] == run[2..] => last[1] = run[1],
            _ => runs.push(run),
        }
    }
    if runs.len() > RUNS { Err(too_many(runs.len(), RUNS, "runs of bodies and groups that differ")) } else { Ok(runs) }
}

fn forces(rows: &mut Rows, model: &Model, points: &Points<f32>) {
    let mut waves = 0.0;
    for (force, reach) in &model.forces {
        let (mut twin, end) = (force.law::<f32>().twin().unwrap_or_default(), waves + (reach.drawn.len() / 8) as f64);
        if force.nature().couples {
            let mut bounds = Bounds::EMPTY;
            reach.slots(points).for_each(|slot| bounds.include(points.position.get(slot).cast(), 0.0));
            twin.more =
                Some(1.0 / (bounds.size().taxicab() + twin.numbers[1])).filter(|own| own.is_normal()).unwrap_or(1.0);
        }
        rows.vector(twin.centre, twin.kind as u8 as f64).vector(twin.axis, twin.falloff).put(&twin.numbers);
        rows.put(&[twin.more, twin.drag, std::mem::replace(&mut waves, end), end]);
    }
}

/// Those of turbulence, with their phases at a time. Whole turns are dropped here, in f64.
pub fn waves(model: &Model, time: f64) -> Rows {
    let mut rows = Rows::default();
    for &[kx, ky, kz, ax, ay, az, rate, start] in model.forces.iter().flat_map(|(_, reach)| reach.drawn.as_chunks().0) {
        rows.put(&[kx, ky, kz, (rate * time + start).fract(), ax, ay, az, rate]);
    }
    rows
}

fn walls(rows: &mut Rows, model: &Model) {
    for wall in &model.scenery.walls {
        let flat = |kind: u8, plane: crate::collision::geometry::Plane, corners: [Vec3; 3]| {
            (kind, [plane.normal.x, plane.normal.y, plane.normal.z, plane.offset], corners)
        };
        let (kind, frame, corners) = match wall.surface {
            Surface::HalfSpace(plane) => flat(0, plane, Default::default()),
            Surface::Sheet(plane) => flat(1, plane, Default::default()),
            Surface::Triangle(triangle) => flat(2, triangle.plane, triangle.vertices),
            Surface::Convex(own) => {
                (3 + own.form as u8, own.orientation.to_array(), [own.centre, own.half, Vec3::ZERO])
            }
            Surface::Trough(_) => unreachable!("a plan has none"),
        };
        let ([restitution, friction], motion) = (overrides(model.materials.finish(wall.finish)), wall.motion as i32);
        rows.put(&[kind.into(), motion.into(), restitution, friction]).put(&frame);
        corners.into_iter().for_each(|corner| _ = rows.vector(corner, 0.0));
    }
}

fn emitters(rows: &mut Rows, model: &Model) {
    for nursery in &model.nurseries {
        let (own, axis) = (&nursery.emitter, nursery.emitter.direction.direction().unwrap_or(Vec3::Y));
        rows.seed(&nursery.random)
            .vector(own.position, own.shape as u8 as f64)
            .vector(axis, own.radius)
            .vector(axis.across(), own.dies_on_impact.into())
            .vector(own.size, own.vary.rate)
            .put(&[own.lifetime, own.spread, own.speed, own.mass])
            .put(&[own.vary.lifetime, own.vary.spread, own.vary.speed, own.vary.mass]);
    }
}

fn pool(rows: &mut Rows, pool: &FluidDomain) {
    let unit = pool.liquids[0].mass;
    rows.put(&[pool.support, pool.spacing, pool.kernel as u8 as f64, pool.artificial / unit])
        .put(&[pool.full_weight, pool.full_bonds, pool.shore.reach, unit])
        .put(&[FluidDomain::most_in(3.0, pool.crowding()), pool.kernel.scale()]);
}

fn liquids(rows: &mut Rows, pool: &FluidDomain) {
    let unit = pool.liquids[0].mass;
    for liquid in &pool.liquids {
        let law = liquid.pressure;
        rows.put(&[liquid.density, law.stiffness, law.rest_density, liquid.mass / unit]);
        rows.put(&[
            (law.equation == Equation::Tait).into(),
            law.least_ratio(),
            liquid.pair_viscosity / unit,
            liquid.cohesion / unit,
        ]);
    }
}

fn swarms(rows: &mut Rows, model: &Model, points: &Points<f32>) {
    for (fluid, swarm) in &model.waters.swarms {
        let leaders = points.living(swarm.leaders.clone()).next().unwrap_or(0..1);
        rows.seed(&swarm.random).put(&[
            leaders.start as f64,
            leaders.end as f64,
            *fluid as f64,
            swarm.support,
            swarm.renewal,
        ]);
    }
}

fn shore(rows: &mut Rows, pool: &FluidDomain) {
    for knot in &pool.shore.knots {
        rows.put([knot.drag, knot.artificial_drag, [knot.share, knot.slope]].as_flattened());
    }
}
