//! Fills the [`SceneTable`], which is the model as the kernels read it.

use super::layout::{MaterialOverrides, PointProperties, RowLayout};
use super::settings::SETTINGS;
use super::structs::{Collider, Force, MAX_RANGES, PointRange, SceneTable, Wave, vec3f};
use super::support::{METHODS, too_many};
use crate::base::math::sort;
use crate::collision::broad_phase::Cells;
use crate::collision::shapes::{Bounds, Form, Surface};
use crate::dynamics::forces::{ForceTargets, GpuAir, GpuForce};
use crate::dynamics::points::Points;
use crate::ode::Method;
use crate::pipeline::model::Model;
use bytemuck::Zeroable;
use std::ops::Range;

/// The table of a model that the GPU supports. Its waves and the subsystems' parts are left as zeros.
pub fn scene_table(
    model: &Model,
    method: Method,
    layout: &RowLayout,
    points: &Points<f32>,
) -> Result<SceneTable, String> {
    let ranges = point_ranges(model, layout)?;
    let default_material = model.collision.materials.pair_material(0, 0);
    let mut table = SceneTable::zeroed();
    table.gravity = vec3f(model.forces.gravity);
    table.method = METHODS.iter().position(|known| *known == method).unwrap_or(0) as u32;
    table.point_count = layout.point_count as u32;
    table.plane_length = layout.plane_length() as u32;
    table.thread_count = layout.thread_count as u32;
    table.bucket_count = layout.bucket_count as u32;
    table.range_count = ranges.len().max(1) as u32;
    table.force_count = model.forces.fields.len() as u32;
    table.collider_count = model.collision.static_colliders.list.len() as u32;
    table.max_contacts = SETTINGS.max_contacts;
    table.default_restitution = default_material.restitution as f32;
    table.default_friction = default_material.friction as f32;
    table.default_static_friction = default_material.static_friction as f32;
    table.shape_scale = model.collision.static_colliders.shape_scale.unwrap_or(0.0) as f32;
    [table.bucket_stride_y, table.bucket_stride_z] = Cells::strides(layout.bucket_count);
    table.ranges[..ranges.len()].copy_from_slice(&ranges);

    let mut first_wave = 0;
    for (entry, (force, targets)) in table.forces.iter_mut().zip(&model.forces.fields) {
        let description = force.law::<f32>().gpu_force().expect("a force with no kernel was refused");
        write_force(entry, description, targets, points);
        entry.first_wave = first_wave;
        first_wave += drawn_waves(targets).len() as u32;
        entry.end_wave = first_wave;
    }
    for (entry, collider) in table.colliders.iter_mut().zip(&model.collision.static_colliders.list) {
        let material = MaterialOverrides::new(model.collision.materials.get(collider.material));
        entry.restitution = material.restitution as f32;
        entry.friction = material.friction as f32;
        entry.static_friction = material.static_friction as f32;
        // A static collider's index is `u32::MAX`, which becomes −1.
        entry.kinematic = collider.motion as i32;
        write_shape(entry, &collider.surface);
    }
    Ok(table)
}

/// The ranges of points in the order of their rows. Neighbouring members that differ in nothing share one range.
fn point_ranges(model: &Model, layout: &RowLayout) -> Result<Vec<PointRange>, String> {
    let with_rows = layout.members.iter().enumerate().filter(|(_, member)| !member.rows.is_empty());
    let mut order: Vec<_> = with_rows.map(|(index, member)| (member.rows.start as f64, index)).collect();
    sort(&mut order);

    let mut ranges: Vec<PointRange> = Vec::new();
    let mut previous_properties: Option<&PointProperties> = None;
    for (_, index) in order {
        let rows = &layout.members[index].rows;
        let properties = &layout.members[index].properties;
        let force_mask = force_mask(model, model.members[index].slots.start);
        let is_coupled = layout.coupled.contains(&rows.start).into();
        let has_same_properties = previous_properties.replace(properties) == Some(properties);
        match ranges.last_mut() {
            Some(last) if has_same_properties && last.force_mask == force_mask && last.is_coupled == is_coupled => {
                last.end = rows.end as u32;
            }
            _ => ranges.push(PointRange {
                first: rows.start as u32,
                end: rows.end as u32,
                kind: properties.kind as u32,
                group: properties.group as u32,
                force_mask,
                is_coupled,
                charge: properties.charge as f32,
                drag_rate: properties.drag_rate as f32,
                contact_margin: properties.contact_margin as f32,
                restitution: properties.material.restitution as f32,
                friction: properties.material.friction as f32,
                static_friction: properties.material.static_friction as f32,
            }),
        }
    }
    if ranges.len() > MAX_RANGES {
        return Err(too_many(ranges.len(), MAX_RANGES, "runs of bodies and groups that differ"));
    }
    Ok(ranges)
}

/// The forces that act on a slot, as a mask in which bit i stands for force i.
fn force_mask(model: &Model, slot: usize) -> u32 {
    let mut mask = 0;
    for (bit, (_, targets)) in model.forces.fields.iter().enumerate() {
        let mut runs = targets.free.iter().chain(&targets.fixed).chain(&targets.air_samplers);
        mask |= u32::from(runs.any(|slots: &Range<usize>| slots.contains(&slot))) << bit;
    }
    mask
}

/// The law of a force. The values are the `FORCE_` constants of forces.wgsl.
enum ForceKind {
    Gaussian,
    InverseSquare,
    Magnetic,
    Drag,
    Gravitation,
    Wind,
    Vortex,
    Turbulence,
}

fn write_force(entry: &mut Force, description: GpuForce, targets: &ForceTargets, points: &Points<f32>) {
    let kind = match description {
        GpuForce::Gaussian { centre, strength, steepness } => {
            entry.centre = vec3f(centre);
            entry.gaussian_strength = strength as f32;
            entry.falloff = (1.0 / steepness) as f32;
            ForceKind::Gaussian
        }
        GpuForce::InverseSquare { centre, strength, strength_per_mass, strength_per_charge, softening } => {
            entry.centre = vec3f(centre);
            entry.inverse_square_strengths = [strength as f32, strength_per_mass as f32, strength_per_charge as f32];
            entry.softening_squared = (softening * softening) as f32;
            ForceKind::InverseSquare
        }
        GpuForce::Magnetic { centre, field, axis_over_reach } => {
            entry.centre = vec3f(centre);
            entry.magnetic_field = vec3f(field);
            entry.magnetic_axis_over_reach = vec3f(axis_over_reach);
            ForceKind::Magnetic
        }
        GpuForce::Drag { linear, quadratic } => {
            entry.linear_drag = linear as f32;
            entry.quadratic_drag = quadratic as f32;
            ForceKind::Drag
        }
        GpuForce::Gravitation { constant, softening } => {
            let mut bounds = Bounds::EMPTY;
            targets.slots(points).for_each(|slot| bounds.include(points.position.get(slot).cast(), 0.0));
            let inverse_extent = 1.0 / (bounds.size().l1_norm() + softening);
            entry.gravitational_constant = constant as f32;
            entry.softening = softening as f32;
            entry.inverse_extent = if inverse_extent.is_normal() { inverse_extent as f32 } else { 1.0 };
            ForceKind::Gravitation
        }
        GpuForce::Wind { air, velocity } => {
            write_air(entry, air);
            entry.wind_velocity = vec3f(velocity);
            ForceKind::Wind
        }
        GpuForce::Vortex { air, axis, core_radius, flare, swirl_speed, inflow_speed, updraft_speed } => {
            write_air(entry, air);
            entry.vortex_axis = vec3f(axis);
            entry.core_radius_squared = (core_radius * core_radius) as f32;
            entry.flare = flare as f32;
            entry.swirl = (2.0 * swirl_speed) as f32;
            entry.inflow = (2.0 * inflow_speed) as f32;
            entry.updraft = updraft_speed as f32;
            ForceKind::Vortex
        }
        GpuForce::Turbulence { air } => {
            write_air(entry, air);
            ForceKind::Turbulence
        }
    };
    entry.kind = kind as u32;
}

fn write_air(entry: &mut Force, air: GpuAir) {
    entry.centre = vec3f(air.centre);
    entry.air_drag_rate = air.drag_rate as f32;
    entry.falloff = air.reach.map_or(0.0, |reach| 1.0 / (reach * reach)) as f32;
}

/// The waves that turbulence has drawn, each as its wave vector, its amplitude, its frequency and its starting phase.
/// Any other force has none.
pub fn drawn_waves(targets: &ForceTargets) -> &[[f64; 8]] {
    targets.random_coefficients.as_chunks().0
}

/// The waves of all the turbulence in a model, with their phases at a time in s. Whole turns are dropped here, in f64.
pub fn waves_at(model: &Model, time: f64) -> Vec<Wave> {
    let wave = |&[kx, ky, kz, ax, ay, az, frequency, start_phase]: &[f64; 8]| Wave {
        wave_vector: [kx as f32, ky as f32, kz as f32],
        phase: (frequency * time + start_phase).fract() as f32,
        amplitude: [ax as f32, ay as f32, az as f32],
        frequency: frequency as f32,
    };
    model.forces.fields.iter().flat_map(|(_, targets)| drawn_waves(targets)).map(wave).collect()
}

/// The shape of a collider. The values are the `SHAPE_` constants of colliders.wgsl.
enum Shape {
    HalfSpace,
    TwoSidedPlane,
    Triangle,
    Box,
    Sphere,
    Cylinder,
    Cone,
}

fn write_shape(entry: &mut Collider, surface: &Surface) {
    let (shape, plane) = match surface {
        Surface::HalfSpace(plane) => (Shape::HalfSpace, Some(plane)),
        Surface::Sheet(plane) => (Shape::TwoSidedPlane, Some(plane)),
        Surface::Triangle(triangle) => {
            [entry.vertex_a, entry.vertex_b, entry.vertex_c] = triangle.vertices.map(vec3f);
            (Shape::Triangle, Some(&triangle.plane))
        }
        Surface::Convex(convex) => {
            entry.orientation = convex.orientation.to_array().map(|component| component as f32);
            entry.centre = vec3f(convex.centre);
            entry.half_extents = vec3f(convex.half_extents);
            let shape = match convex.form {
                Form::Box => Shape::Box,
                Form::Sphere => Shape::Sphere,
                Form::Cylinder => Shape::Cylinder,
                Form::Cone => Shape::Cone,
            };
            (shape, None)
        }
        Surface::Trough(_) => unreachable!("a tube was refused"),
    };
    entry.shape = shape as u32;
    if let Some(plane) = plane {
        entry.normal = vec3f(plane.normal);
        entry.offset = plane.offset as f32;
    }
}
