//! The side of a surface that a body is on when its centre starts exactly in that surface.
//!
//! A scene often puts a point right on a sheet, a mesh or a box. Rounding must not decide whether it is then above or below
//! the sheet, or in the crack between two boxes. So it is moved off the surface, by the radius of a point.

use super::body::SolverBody;
use super::pair::ContactPair;
use crate::collision::ContactStep;
use crate::collision::narrow_phase::Partner;
use crate::collision::shapes::Surface;

/// The tuning of the choice of a side.
struct SideSettings {
    /// The distance from a surface within which a centre is in that surface, as a fraction of the radius of a point.
    on_surface: f64,
    /// The speed along a thin collider's normal below which a body is not leaving it, as a fraction of its whole speed.
    min_leaving_speed: f64,
}

const SETTINGS: SideSettings = SideSettings { on_surface: 0.25, min_leaving_speed: 1e-9 };

/// Moves a body off each collider whose surface its centre starts in, given its pairs with colliders. Returns whether it moved.
///
/// The side of a thin collider is the one that the body is leaving by, or else the one that can hold it up. On the edge of a
/// solid, the face is the one that can hold it up.
pub fn move_off_surfaces(pairs: &[ContactPair], bodies: &mut [SolverBody], step: &ContactStep) -> bool {
    let mut has_moved = false;
    for ContactPair { geometry, .. } in pairs {
        let Partner::Collider(collider) = geometry.second else { continue };
        let surface = &step.collider(collider).surface;
        let path = &bodies[geometry.first as usize].path;
        let radius = step.point_radius(path.start_position).max(geometry.rounding);
        let is_in_surface = |distance: f64| distance.abs() <= SETTINGS.on_surface * radius;
        if !is_in_surface(geometry.initial_gap + geometry.contact_distance) || matches!(surface, Surface::HalfSpace(_))
        {
            continue;
        }
        // The body may only be in the plane of a triangle, or a neighbouring face may have moved it already.
        let position = geometry.relative_position(bodies, step, step.dt);
        let nearest = surface.nearest(position);
        if !is_in_surface(nearest.distance) {
            continue;
        }
        let upward = geometry.collider_acceleration(step) - path.free_acceleration;
        let offset = if surface.is_thin() {
            let face = surface.nearest_on_extended_face(position).unwrap_or(nearest);
            let normal = geometry.world_normal(face.normal, step, step.dt);
            let collider_velocity = geometry.collider_velocity(bodies, normal, step, step.dt);
            let velocity = path.start_velocity - collider_velocity;
            let noise = SETTINGS.min_leaving_speed * (path.start_velocity.l1_norm() + collider_velocity.l1_norm());
            let leaving_speed = Some(velocity.dot(normal)).filter(|speed| speed.abs() > noise);
            normal * (radius.copysign(leaving_speed.unwrap_or(upward.dot(normal))) - face.distance)
        } else {
            let to_local =
                |up| geometry.sweep(step).map_or(up, |sweep| sweep.pose(step.dt).rotation.inverse().rotate(up));
            let probe = upward.direction().map_or(position, |up| position + to_local(up) * radius);
            geometry.world_normal(surface.nearest(probe).normal, step, step.dt) * (radius - nearest.distance)
        };
        let body = &mut bodies[geometry.first as usize];
        body.path.start_position += offset;
        body.path.end_position += offset;
        body.is_changed = true;
        has_moved = true;
    }
    has_moved
}
