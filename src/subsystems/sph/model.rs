//! A scene's fluids and simple particles, as the model has them.

use super::groups::fluid::Fluid;
use super::tracers::TracerSet;
use super::{FluidDomain, Pressure, Recipe, Room, Solving, Surroundings};
use crate::base::error::{Error, Result, quoted};
use crate::base::math::{Random, Real, Vec3};
use crate::collision::StaticColliders;
use crate::collision::geometry::{Ball, Surface};
use crate::dynamics::points::{Point, Points};
use crate::ode::Method;
use crate::pipeline::group::GroupSource;
use crate::pipeline::model::{Member, Model, Part};
use crate::scene::format::SceneSpec;
use crate::sim::names::Names;
use std::ops::Range;

/// The default speed of sound, over the greatest speed to be expected. The compression goes as the inverse square of this.
const SOUND: f64 = 8.0;

/// Their slots, each with the number of its finish.
type Spheres = Vec<(usize, u32)>;

#[derive(Clone, Default)]
pub struct Fluids {
    pub fluids: Vec<FluidModel>,
    /// Each with its place among the parts, and the spheres that it meets.
    pub pools: Vec<(usize, FluidDomain, Spheres)>,
    /// Each with the place of the fluid that it follows.
    pub swarms: Vec<(usize, TracerSet)>,
    /// Their share of the model's effort.
    pub effort: usize,
}

/// One fluid.
#[derive(Clone)]
pub struct FluidModel {
    pub member: usize,
    pub declared: Fluid,
    pub pool: usize,
    pub pressure: Pressure,
    /// The greatest speed that is to be expected of it.
    pub speed: f64,
    /// Its place among the store's vacancies.
    pub vacancy: usize,
}

impl Model {
    /// The pool at a place, with what it can meet.
    pub fn pool(&self, index: usize) -> (&FluidDomain, Surroundings<'_>) {
        let (part, pool, spheres) = &self.waters.pools[index];
        (
            pool,
            Surroundings {
                scenery: &self.scenery,
                materials: &self.materials,
                spheres,
                rotors: &self.parts[*part].rotors,
            },
        )
    }

    /// The fluid that a member is, or follows.
    pub fn water(&self, member: usize) -> Option<&FluidModel> {
        let Member { fluid, swarm, .. } = self.members[member];
        fluid.or(swarm.map(|swarm| self.waters.swarms[swarm].0)).map(|fluid| &self.waters.fluids[fluid])
    }
}

/// The square of the speed that a fluid can gain as it falls to the floor, or as its surface pulls on it.
fn vigour(fluid: &Fluid, gravity: Vec3, scenery: &StaticColliders) -> f64 {
    let (up, size) = ((-gravity).direction().unwrap_or(Vec3::Y), fluid.region.size());
    let depth = size.dot(up.max(-up));
    let above_floor = |place: Vec3| {
        let height = |surface: &Surface| match surface {
            Surface::HalfSpace(plane) | Surface::Sheet(plane) if plane.normal.dot(up) > 0.7 => plane.height(place),
            _ => 0.0,
        };
        scenery.walls.iter().map(|wall| height(&wall.surface)).fold(0.0, f64::max)
    };
    let falling = |drop: f64, speed: f64| 2.0 * gravity.length().max(1.0) * drop + speed * speed;
    let speed = fluid.velocity.length() + fluid.angular_velocity.length() * size.length() / 2.0;
    let own = falling(above_floor(fluid.region.centre() + up * (depth / 2.0)).max(depth).max(fluid.spacing()), speed);
    let poured = fluid.taps.iter().map(|tap| falling(above_floor(tap.position), tap.velocity.length()));
    poured.fold(own, f64::max) + 6.0 * fluid.surface_tension / (fluid.density * fluid.spacing())
}

/// Gives a model its fluids.
pub fn fill(spec: &SceneSpec, model: &mut Model) -> Result<()> {
    let (mut waters, bodies) = (Fluids::default(), spec.bodies.len());
    let fluids =
        || spec.groups.iter().zip(bodies..).filter_map(|(group, member)| Some((member, group.source().fluid()?)));
    // Fluids that meet must bear each other's weight.
    let shared = fluids().map(|(_, fluid)| vigour(fluid, spec.gravity, &model.scenery)).collect::<Vec<_>>();
    for (member, fluid) in fluids() {
        let (own, spacing) = (&model.members[member], fluid.spacing());
        let integrator = &model.steppers[own.stepper].integrator;
        if fluid.pressure_solver == Solving::Implicit && integrator.method() != Some(Method::EulerCromer) {
            let message = format!(
                "an implicit pressure foresees a step of Euler-Cromer, and not of {}. Use the integrator \"euler-cromer\", or make this \"explicit\".",
                integrator.title()
            );
            return Err(Error::at(format!("groups.{}.pressure_solver", member - bodies), message));
        }
        let mates = || {
            fluids()
                .enumerate()
                .filter(|(_, (other, its))| {
                    model.members[*other].stepper == own.stepper && fluid.differs_from(its).is_none()
                })
                .map(|(index, _)| index)
        };
        let pool =
            mates().next().and_then(|first| waters.fluids.get(first)).map_or(waters.pools.len(), |first| first.pool);
        if pool == waters.pools.len() {
            let part = model.part_at(own.slots.start);
            let is_met = |other: &&Member| other.radius > 0.0 && (other.fixed || other.stepper == own.stepper);
            let spheres = model.members.iter().filter(is_met).flat_map(|other| other.slots.clone());
            let spheres = spheres.map(|slot| (slot, model.finish_at(slot))).collect();
            waters.pools.push((
                part,
                FluidDomain::new(fluid.kernel, fluid.pressure_solver, spacing, 2.0 * fluid.smoothing * spacing),
                spheres,
            ));
        }
        let speed = mates().map(|mate| shared[mate]).fold(0.0, f64::max).sqrt();
        let pressure = Pressure {
            equation: fluid.equation_of_state,
            stiffness: fluid.stiffness.unwrap_or(SOUND * SOUND * speed * speed),
            rest_density: fluid.rest_density.unwrap_or(fluid.density),
            may_be_negative: fluid.negative_pressure,
        };
        let Fluid { density, viscosity, artificial_viscosity, surface_tension, .. } = *fluid;
        let recipe = Recipe { density, pressure, viscosity, artificial_viscosity, surface_tension, speed };
        waters.pools[pool].1.add(own.slots.clone(), model.finish_at(own.slots.start), recipe);
        let signal = waters.pools[pool].1.liquids.last().map_or(0.0, |liquid| liquid.signal);
        let evaluations = (model.dt * signal.sqrt() / spacing).clamp(1.0, 100.0);
        waters.effort +=
            (2.0 * waters.pools[pool].1.crowding() * evaluations * own.slots.len() as f64).min(1e7) as usize;
        let vacancy = crate::sim::compile::vacancy(&model.members, member);
        waters.fluids.push(FluidModel { member, declared: fluid.clone(), pool, pressure, speed, vacancy });
    }
    for (index, tracers) in
        spec.groups.iter().enumerate().filter_map(|(index, group)| Some((index, group.source().tracers()?)))
    {
        let within = |error: Error| error.within(format!("groups.{index}.follows"));
        let leader = &model.members[Names::new(&model.members)?.member(&tracers.follows).map_err(within)?];
        let mistake =
            || within(Error::new(format!("{} is not a fluid, and only a fluid carries these.", quoted(&leader.name))));
        let (fluid, own) = (leader.fluid.ok_or_else(mistake)?, &model.members[bodies + index]);
        let pool = &waters.pools[waters.fluids[fluid].pool].1;
        let swarm = TracerSet {
            slots: own.slots.clone(),
            leaders: leader.slots.clone(),
            kernel: pool.kernel,
            spacing: pool.spacing,
            support: 2.0 * tracers.smoothing * pool.spacing,
            renewal: tracers.renewal,
            random: Random::new(spec.seed, &own.name),
        };
        waters.effort += 20 * own.slots.len();
        waters.swarms.push((fluid, swarm));
    }
    for water in &waters.fluids {
        let (own, (part, _, spheres)) = (&model.members[water.member], &waters.pools[water.pool]);
        let Part { wet, is_conservative, rotors, slots, .. } = &mut model.parts[*part];
        *wet = if Range::is_empty(wet) {
            own.slots.clone()
        } else {
            wet.start.min(own.slots.start)..wet.end.max(own.slots.end)
        };
        *is_conservative = false;
        if own.finish.friction > Some(0.0) {
            *rotors = slots.clone().filter(|slot| spheres.iter().any(|sphere| sphere.0 == *slot)).collect();
        }
    }
    model.effort = model.effort.saturating_add(waters.effort);
    model.waters = waters;
    Ok(())
}

/// Puts the particles at their starts, where there is room for them, and the simple ones among those.
pub fn pour<R: Real>(spec: &SceneSpec, model: &Model, points: &mut Points<R>) -> Result<()> {
    points.wet.density = vec![R::ZERO; if model.waters.fluids.is_empty() { 0 } else { points.len() }];
    let is_solved = model.waters.pools.iter().any(|(_, pool, _)| pool.solving == Solving::Implicit);
    (points.wet.pressure, points.wet.step) = (vec![R::ZERO; if is_solved { points.len() } else { 0 }], model.dt);
    for (index, FluidModel { member, declared, pool, vacancy, .. }) in model.waters.fluids.iter().enumerate() {
        let (slots, spacing, mut kept) = (model.members[*member].slots.clone(), declared.spacing(), Vec::new());
        let around = model.pool(*pool).1;
        let mut room = Room::at(around, points, 0.0);
        declared.make(&mut Random::new(0, ""), &[], &mut |point| {
            let is_taken =
                model.waters.fluids[..index].iter().any(|earlier| earlier.declared.holds(point.position, spacing));
            if !is_taken && room.is_clear(around, Ball { centre: point.position, radius: 0.45 * spacing }) {
                kept.push(point);
            }
        })?;
        let (path, mass) =
            (format!("groups.{}", member - spec.bodies.len()), R::of(declared.density * spacing * spacing * spacing));
        if kept.is_empty() && declared.taps.is_empty() {
            let message = "all of this is inside obstacles or an earlier fluid, so no particle is left. Move it.";
            return Err(Error::at(format!("{path}.region"), message));
        }
        let far = declared.region.min.taxicab().max(declared.region.max.taxicab());
        if far * R::EPSILON > 1e-3 * spacing || !(mass + R::ONE / mass).to_f64().is_finite() {
            let message =
                "at this size and place the particles cannot be told apart. Move it nearer the origin, or use f64.";
            return Err(Error::at(path, message));
        }
        let spare = Point { position: declared.region.centre(), mass: mass.to_f64(), ..Point::AT_REST };
        slots.clone().enumerate().for_each(|(number, slot)| points.set(slot, *kept.get(number).unwrap_or(&spare)));
        points.vacant[*vacancy] = slots.start + kept.len()..slots.end;
    }
    for (fluid, swarm) in &model.waters.swarms {
        let (mut random, position) = (swarm.random.clone(), model.waters.fluids[*fluid].declared.region.centre());
        let around = model.pool(model.waters.fluids[*fluid].pool).1;
        let mut room = Room::at(around, points, 0.0);
        for (number, slot) in (0..).zip(swarm.slots.clone()) {
            points.set(slot, Point { position, mass: 0.0, ..Point::AT_REST });
            swarm.put_back(points, around, &mut room, number, &mut random);
        }
    }
    Ok(())
}
