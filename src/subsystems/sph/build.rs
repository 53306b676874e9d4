//! Compiles a scene's fluids and tracers into the subsystem's model, and places their particles.

use super::boundary::{Boundaries, BoundarySphere};
use super::domain::FluidProperties;
use super::equation_of_state::EquationOfState;
use super::groups::fluid::Fluid;
use super::groups::tracers::Tracers;
use super::model::{FluidModel, Fluids, PlacedDomain, TracerGroup};
use super::sources::CLEARANCE;
use super::state::{Densities, FluidState};
use super::tracers::TracerSet;
use super::{FluidDomain, PressureMethod};
use crate::base::error::{Error, Result, quoted};
use crate::base::math::{Random, Real, Vec3};
use crate::collision::shapes::{Ball, Surface};
use crate::dynamics::points::{Point, Points};
use crate::ode::Method;
use crate::pipeline::builder::{GroupEntry, SceneGroups, SubsystemBuilder};
use crate::pipeline::group::GroupSource;
use crate::pipeline::member::Member;
use crate::pipeline::model::{Model, ProbeLabel};
use crate::pipeline::names::Names;
use crate::pipeline::type_map::SubsystemStates;
use std::sync::Arc;

/// The default speed of sound over the reference speed. The compression goes as the inverse square of this ratio.
const SOUND_RATIO: f64 = 8.0;
/// The least cosine between a plane's normal and the vertical for the plane to count as a floor, which is a slope of about 45°.
const FLOOR_COSINE: f64 = 0.7;
/// The least gravity that a reference speed is reckoned under, in m/s², so that a weightless fluid has one too.
const LEAST_GRAVITY: f64 = 1.0;
/// The estimated cost of a sub-step of one SPH particle, for each particle in a cell, in units of a simple force on one point.
const NEIGHBOUR_COST: f64 = 2.0;
/// The most sub-steps that the estimate of a fluid's cost counts in one step.
const MAX_ESTIMATED_SUBSTEPS: f64 = 100.0;
/// The largest estimated cost of one fluid's step, in units of a simple force on one point.
const MAX_FLUID_COST: f64 = 1e7;
/// The estimated cost of a step of one tracer, in units of a simple force on one point.
const TRACER_COST: usize = 20;
/// The coarsest that the precision may resolve a particle's position, as a fraction of the spacing.
const COARSEST_RESOLUTION: f64 = 1e-3;

/// Builds the [`Fluids`] of a scene.
pub struct FluidBuilder;

impl<R: Real> SubsystemBuilder<R> for FluidBuilder {
    fn describe_members(&mut self, scene: &SceneGroups, members: &mut [Member]) -> Result<()> {
        scene.of_type::<Tracers>().for_each(|(group, _)| members[group.member].samples_air = true);
        Ok(())
    }

    fn build(
        &mut self,
        scene: &SceneGroups,
        model: &mut Model,
        points: &mut Points<R>,
        states: &mut SubsystemStates,
    ) -> Result<()> {
        let mut sph = Fluids::default();
        for (group, fluid) in scene.of_type::<Fluid>() {
            sph.add_fluid(scene, model, group, fluid)?;
        }
        for (group, tracers) in scene.of_type::<Tracers>() {
            sph.add_tracers(scene, model, group, tracers).map_err(|error| group.locate(error.within("follows")))?;
        }
        if sph.fluids.is_empty() {
            return Ok(());
        }
        model.cost.step = model.cost.step.saturating_add(model.cost.meshless);
        sph.describe_parts(model);

        for (index, (group, _)) in scene.of_type::<Fluid>().enumerate() {
            sph.place_particles(model, index, points).map_err(|error| group.locate(error))?;
        }
        let mut densities = vec![R::ZERO; points.len()];
        sph.place_tracers(model, points, &mut densities);
        let is_implicit = sph.domains.iter().any(|placed| placed.domain.pressure_solver == PressureMethod::Implicit);
        let pressure_terms = vec![0.0; if is_implicit { points.len() } else { 0 }];
        states.insert(FluidState { pressure_terms, substep: scene.dt, ..FluidState::default() });
        states.insert(Densities(densities));
        model.add_subsystem(Arc::new(sph));
        Ok(())
    }
}

/// The square of the speed that a fluid can gain, in m²/s², as it falls to the floor or as its surface tension pulls on it.
fn squared_reference_speed(fluid: &Fluid, model: &Model) -> f64 {
    let gravity = model.forces.gravity;
    let up = (-gravity).direction().unwrap_or(Vec3::Y);
    let size = fluid.region.size();
    let depth = size.dot(up.max(-up));
    let above_floor = |position: Vec3| {
        let height = |surface: &Surface| match surface {
            Surface::HalfSpace(plane) | Surface::Sheet(plane) if plane.normal.dot(up) > FLOOR_COSINE => {
                plane.height(position)
            }
            _ => 0.0,
        };
        model.collision.static_colliders.list.iter().map(|collider| height(&collider.surface)).fold(0.0, f64::max)
    };
    let after_fall = |drop: f64, speed: f64| 2.0 * gravity.length().max(LEAST_GRAVITY) * drop + speed * speed;
    let speed = fluid.velocity.length() + fluid.angular_velocity.length() * size.length() / 2.0;
    let drop = above_floor(fluid.region.centre() + up * (depth / 2.0)).max(depth).max(fluid.spacing());
    let poured = fluid.taps.iter().map(|tap| after_fall(above_floor(tap.position), tap.velocity.length()));
    // A cube of one spacing that gave up the energy of its six faces would gain a squared speed of this order.
    poured.fold(after_fall(drop, speed), f64::max) + 6.0 * fluid.surface_tension / (fluid.density * fluid.spacing())
}

impl Fluids {
    /// Adds a fluid to the domain of those that it interacts with, or to a new one.
    fn add_fluid(&mut self, scene: &SceneGroups, model: &mut Model, group: &GroupEntry, fluid: &Fluid) -> Result<()> {
        let member = &model.members[group.member];
        let spacing = fluid.spacing();
        let integrator = &model.solver.integrators[member.integrator].integrator;
        if fluid.pressure_solver == PressureMethod::Implicit && integrator.method() != Some(Method::EulerCromer) {
            let message = format!(
                "an implicit pressure foresees a step of Euler-Cromer, and not of {}. Use the integrator \"euler-cromer\", or make this \"explicit\".",
                integrator.title()
            );
            return Err(group.locate(Error::at("pressure_solver", message)));
        }
        let interacts = |other_member: usize, other: &Fluid| {
            model.members[other_member].integrator == member.integrator && fluid.differs_from(other).is_none()
        };
        let shared = self.fluids.iter().find(|other| interacts(other.member, &other.declared));
        let index = shared.map_or(self.domains.len(), |other| other.domain);
        if index == self.domains.len() {
            let is_met = |other: &&Member| other.radius > 0.0 && (other.fixed || other.integrator == member.integrator);
            let spheres = model.members.iter().filter(is_met).flat_map(|other| other.slots.clone());
            self.domains.push(PlacedDomain {
                domain: FluidDomain::new(fluid.kernel, fluid.pressure_solver, spacing, 2.0 * fluid.smoothing * spacing),
                part: model.part_at(member.slots.start),
                spheres: spheres
                    .map(|slot| BoundarySphere { slot, material: model.collision.material_at(slot) })
                    .collect(),
            });
        }

        // Fluids that meet must bear each other's weight, so they share the greatest of their reference speeds.
        let met = scene.of_type::<Fluid>().filter(|(other, keys)| interacts(other.member, keys));
        let reference_speed = met.map(|(_, other)| squared_reference_speed(other, model)).fold(0.0, f64::max).sqrt();
        let equation_of_state = EquationOfState {
            equation: fluid.equation_of_state,
            stiffness: fluid.stiffness.unwrap_or(SOUND_RATIO * SOUND_RATIO * reference_speed * reference_speed),
            rest_density: fluid.rest_density.unwrap_or(fluid.density),
            allows_negative_pressure: fluid.negative_pressure,
        };
        let Fluid { density, viscosity, artificial_viscosity, surface_tension, .. } = *fluid;
        let properties = FluidProperties {
            density,
            equation_of_state,
            viscosity,
            artificial_viscosity,
            surface_tension,
            reference_speed,
        };
        let domain = &mut self.domains[index].domain;
        domain.add(member.slots.clone(), model.collision.material_at(member.slots.start), properties);

        // The cost is that of the neighbours of each particle, in each of the sub-steps that the CFL condition will need.
        let signal_speed = domain.fluids.last().map_or(0.0, |added| added.signal_speed_squared).sqrt();
        let substeps = (scene.dt * signal_speed / spacing).clamp(1.0, MAX_ESTIMATED_SUBSTEPS);
        let cost = NEIGHBOUR_COST * domain.particles_per_cell() * substeps * member.slots.len() as f64;
        model.cost.meshless += cost.min(MAX_FLUID_COST) as usize;
        model.vocabulary.probes.extend(fluid.probes.iter().enumerate().map(|(index, probe)| ProbeLabel {
            id: probe.id.clone(),
            unit: probe.reads.unit(),
            member: group.member,
            index,
        }));
        self.fluids.push(FluidModel {
            member: group.member,
            slots: member.slots.clone(),
            vacancy: member.vacancy.expect("a member of variable population has a vacancy"),
            declared: fluid.clone(),
            domain: index,
            equation_of_state,
            reference_speed,
        });
        Ok(())
    }

    /// Adds a group of tracers, which must follow a fluid.
    fn add_tracers(
        &mut self,
        scene: &SceneGroups,
        model: &mut Model,
        group: &GroupEntry,
        tracers: &Tracers,
    ) -> Result<()> {
        let followed = Names::new(&model.members)?.member(&tracers.follows)?;
        let Some(fluid) = self.fluids.iter().position(|fluid| fluid.member == followed) else {
            let name = quoted(&model.members[followed].name);
            return Err(Error::new(format!("{name} is not a fluid, and only a fluid carries these.")));
        };
        let domain = &self.domain_of(fluid).domain;
        let set = TracerSet {
            slots: model.members[group.member].slots.clone(),
            fluid_slots: self.fluids[fluid].slots.clone(),
            kernel: domain.kernel,
            spacing: domain.spacing,
            support: 2.0 * tracers.smoothing * domain.spacing,
            reseed_rate: tracers.renewal,
            random: scene.random(group),
        };
        model.cost.meshless += TRACER_COST * set.slots.len();
        self.tracers.push(TracerGroup { member: group.member, fluid, set });
        Ok(())
    }

    /// Tells each part what its fluids mean for its integration.
    fn describe_parts(&self, model: &mut Model) {
        for fluid in &self.fluids {
            let PlacedDomain { part, spheres, .. } = &self.domains[fluid.domain];
            let part = &mut model.parts[*part];
            part.is_conservative = false;
            // A fluid that sticks to spheres can turn them.
            if model.members[fluid.member].material.friction > Some(0.0) {
                part.rotors =
                    part.slots.clone().filter(|slot| spheres.iter().any(|sphere| sphere.slot == *slot)).collect();
            }
        }
    }

    /// Places the particles of the fluid with an index on its lattice, wherever no obstacle, sphere or earlier fluid is.
    fn place_particles<R: Real>(&self, model: &Model, index: usize, points: &mut Points<R>) -> Result<()> {
        let FluidModel { slots, vacancy, declared, .. } = &self.fluids[index];
        let spacing = declared.spacing();
        let boundary_model = self.domain_of(index).boundary_model(model);
        let mut boundaries = Boundaries::at(boundary_model, points, 0.0);
        let mut kept = Vec::new();
        declared.make(&mut Random::new(0, ""), &[], &mut |point| {
            let is_taken =
                self.fluids[..index].iter().any(|earlier| earlier.declared.overlaps(point.position, spacing));
            if !is_taken
                && boundaries.is_clear(boundary_model, Ball { centre: point.position, radius: CLEARANCE * spacing })
            {
                kept.push(point);
            }
        })?;
        if kept.is_empty() && declared.taps.is_empty() {
            let message = "all of this is inside obstacles or an earlier fluid, so no particle is left. Move it.";
            return Err(Error::at("region", message));
        }
        let mass = R::of(declared.density * spacing * spacing * spacing);
        let furthest = declared.region.min.l1_norm().max(declared.region.max.l1_norm());
        if furthest * R::EPSILON > COARSEST_RESOLUTION * spacing || !(mass + R::ONE / mass).to_f64().is_finite() {
            let message =
                "at this size and place the particles cannot be told apart. Move it nearer the origin, or use f64.";
            return Err(Error::new(message));
        }
        let spare = Point { position: declared.region.centre(), mass: mass.to_f64(), ..Point::AT_REST };
        slots.clone().enumerate().for_each(|(number, slot)| points.set(slot, *kept.get(number).unwrap_or(&spare)));
        points.vacant[*vacancy] = slots.start + kept.len()..slots.end;
        Ok(())
    }

    /// Places every tracer at random among the particles of its fluid.
    fn place_tracers<R: Real>(&self, model: &Model, points: &mut Points<R>, densities: &mut [R]) {
        for TracerGroup { fluid, set, .. } in &self.tracers {
            let position = self.fluids[*fluid].declared.region.centre();
            let boundary_model = self.domain_of(*fluid).boundary_model(model);
            let mut boundaries = Boundaries::at(boundary_model, points, 0.0);
            let mut random = set.random.clone();
            for (index, slot) in (0..).zip(set.slots.clone()) {
                points.set(slot, Point { position, mass: 0.0, ..Point::AT_REST });
                set.reseed(points, densities, boundary_model, &mut boundaries, index, &mut random);
            }
        }
    }
}
