//! The response to contacts: sequential impulses with restitution and Coulomb friction, and a projection of positions.
//!
//! Let bᵢ be the barycentric weights of a contact's points xᵢ, wᵢ their inverse masses, n the normal and d the
//! thickness. The constraint, its gradient and its inverse effective mass are
//!
//! ```text
//! C = n·Σ bᵢ·xᵢ − d ≥ 0        ∇ᵢC = bᵢ·n        W = Σ wᵢ·bᵢ²
//! ```
//!
//! The normal impulse stops the approach. Restitution acts only on the speed that the interval began with, so features
//! that are merely pressed together come to rest. Penetration is removed by moving the positions alone, which adds no
//! velocity. As for resting spheres, a contact's work is its impulse times the mean of its velocities before and after.

use super::closest_points::weighted_sum;
use super::{Candidate, ContactKind, Interval, SETTINGS, SoftContactSolver, SolverPoint};
use crate::base::math::{Number, Vec3};
use crate::collision::shapes::Nearest;
use crate::collision::{ContactStep, NONE};
use crate::dynamics::contact::friction::{coulomb_impulse, tangential};
use crate::dynamics::contact::{ContactWork, laws};

/// Where two features touch, and how deeply.
#[derive(Clone, Copy)]
struct ContactPoint {
    /// The barycentric weights bᵢ of the candidate's four rows, negated on the second feature.
    weights: [f64; 4],
    /// The penetration depth −C, in m.
    depth: f64,
    /// The velocity of a kinematic obstacle at the contact, in m/s. Other contacts have zero.
    obstacle_velocity: Vec3,
}

/// A candidate whose features have touched in the present interval, with its accumulated impulses.
pub(super) struct ActiveContact {
    /// The contact's index among the candidates.
    candidate: usize,
    /// The contact point that the latest pass found.
    point: ContactPoint,
    /// The velocity of the first feature relative to the second at the start of the interval, in m/s.
    start_velocity: Vec3,
    /// The accumulated normal impulse λₙ on the first feature, in N·s.
    normal_impulse: f64,
    /// The accumulated tangent impulse λₜ of friction on the first feature, in N·s.
    tangent_impulse: Vec3,
}

impl SoftContactSolver {
    /// Corrects the end positions and the velocities of the involved points, for the candidates of the last search.
    /// Returns the work that the contacts did, or `None` if nothing touched.
    pub fn resolve(&mut self, step: &ContactStep, interval: Interval) -> Option<ContactWork> {
        let Self { points, candidates, active_contacts, .. } = self;
        for contact in active_contacts.drain(..) {
            // A search since the previous interval may have shortened the list of candidates.
            if let Some(candidate) = candidates.get_mut(contact.candidate) {
                candidate.active = NONE;
            }
        }
        for _ in 0..SETTINGS.max_passes {
            let mut is_any_deep = false;
            for (index, candidate) in candidates.iter_mut().enumerate() {
                let point = match candidate.kind {
                    ContactKind::Obstacle(obstacle) => {
                        candidate.collide_with_obstacle(obstacle, points, step, interval)
                    }
                    ContactKind::PointFace | ContactKind::EdgeEdge => candidate
                        .collide_features(points)
                        .inspect(|point| is_any_deep |= point.depth > SETTINGS.deep_penetration * candidate.thickness),
                };
                let Some(point) = point else { continue };
                if candidate.active == NONE {
                    candidate.active = active_contacts.len() as u32;
                    active_contacts.push(ActiveContact {
                        candidate: index,
                        point,
                        start_velocity: candidate.relative_velocity(points, &point, |point| point.start_velocity),
                        normal_impulse: 0.0,
                        tangent_impulse: Vec3::ZERO,
                    });
                }
                let contact = &mut active_contacts[candidate.active as usize];
                contact.point = point;
                candidate.apply_impulse(points, contact, interval);
            }
            if !is_any_deep {
                break;
            }
        }
        (!self.active_contacts.is_empty()).then(|| self.contact_work())
    }

    /// The energy that the active contacts dissipated, and the work that obstacles did through them.
    #[inline(always)]
    fn contact_work(&self) -> ContactWork {
        let mut work = ContactWork::default();
        for contact in &self.active_contacts {
            let ActiveContact { ref point, start_velocity, normal_impulse, tangent_impulse, .. } = *contact;
            let candidate = &self.candidates[contact.candidate];
            let end_velocity = candidate.relative_velocity(&self.points, point, |point| point.velocity);
            let mean_velocity = (start_velocity + end_velocity) / 2.0;
            // An elastic contact should dissipate nothing, so any loss in one is left to show as numerical error.
            let is_inelastic = candidate.material.restitution < 1.0;
            work.impacts -= if is_inelastic { normal_impulse * mean_velocity.dot(candidate.normal) } else { 0.0 };
            work.friction -= tangent_impulse.dot(mean_velocity);
            work.supplied += (candidate.normal * normal_impulse + tangent_impulse).dot(point.obstacle_velocity);
        }
        ContactWork { impacts: work.impacts.max(0.0), friction: work.friction.max(0.0), ..work }
    }
}

impl Candidate {
    /// Reads one vector from each of the candidate's four points.
    #[inline(always)]
    fn gather(&self, points: &[SolverPoint], field: impl Fn(&SolverPoint) -> Vec3) -> [Vec3; 4] {
        let at = |corner: usize| field(&points[self.rows[corner] as usize]);
        [at(0), at(1), at(2), at(3)]
    }

    /// The velocity of the first feature relative to the second at a contact point, in m/s. `velocity` selects which of
    /// the points' velocities to use. Only the first feature can be a sphere, and so have an angular velocity.
    #[inline(always)]
    fn relative_velocity(
        &self,
        points: &[SolverPoint],
        contact: &ContactPoint,
        velocity: impl Fn(&SolverPoint) -> Vec3,
    ) -> Vec3 {
        let first = &points[self.rows[0] as usize];
        let rim_velocity = self.normal.cross(first.angular_velocity) * first.radius;
        weighted_sum(&contact.weights, &self.gather(points, velocity)) + rim_velocity - contact.obstacle_velocity
    }

    /// Tests a point–face or an edge–edge candidate at the end positions, and updates its normal. Returns the contact
    /// point if the features penetrate.
    #[inline(always)]
    fn collide_features(&mut self, points: &[SolverPoint]) -> Option<ContactPoint> {
        let positions = self.gather(points, |point| point.to);
        if self.kind.separation(&positions, self.normal) >= self.thickness {
            return None;
        }
        let closest = self.kind.closest_points(&positions);
        let offset = weighted_sum(&closest.weights, &positions);
        let mut distance = offset.length();
        let is_behind = offset.dot(self.normal) < 0.0;
        if is_behind && closest.is_interior {
            distance = -distance;
        } else if is_behind && distance < self.thickness {
            // The first feature has passed through a neighbour of the second, whose own contact will bring it back.
            return None;
        }
        if distance.abs() > SETTINGS.min_distance_for_normal * self.thickness {
            self.normal = offset * (1.0 / distance);
        }
        // Two edges that are closest at an end are left to the point–face contact of that end.
        let is_sphere_on_edge = self.rows[0] == self.rows[1];
        let is_responsible = closest.is_interior || self.kind == ContactKind::PointFace || is_sphere_on_edge;
        (is_responsible && distance < self.thickness).then_some(ContactPoint {
            weights: closest.weights,
            depth: self.thickness - distance,
            obstacle_velocity: Vec3::ZERO,
        })
    }

    /// Tests the candidate's point against the static collider with an index, and updates the normal and the separating
    /// plane. Returns the contact point if the point penetrates the obstacle, or has tunnelled through it.
    #[inline(always)]
    fn collide_with_obstacle(
        &mut self,
        index: u32,
        points: &[SolverPoint],
        step: &ContactStep,
        interval: Interval,
    ) -> Option<ContactPoint> {
        let SolverPoint { mut from, mut to, .. } = points[self.rows[0] as usize];
        if self.normal.dot(to) > self.plane_offset {
            return None;
        }
        let obstacle = step.collider(index);
        let world_position = to;
        // A kinematic obstacle is tested in its own frame.
        let sweep = step.sweeps.get(obstacle.motion as usize);
        let end_pose = sweep.map(|sweep| sweep.pose(interval.time_left));
        if let Some((sweep, end_pose)) = sweep.zip(end_pose) {
            from = sweep.pose(interval.time_left + interval.duration).to_local(from);
            to = end_pose.to_local(to);
        }
        let surface = &obstacle.surface;
        let mut nearest = surface.nearest(to);
        let may_have_crossed = surface.is_thin() || nearest.distance * nearest.distance < (to - from).length_squared();
        if may_have_crossed && surface.is_crossed(from, to) {
            // A point that has tunnelled is measured from the tangent plane on the side where it started.
            let entry = surface.nearest(from);
            nearest = Nearest { distance: entry.distance + entry.normal.dot(to - from), ..entry };
        }
        let depth = self.thickness - nearest.distance;
        self.normal = end_pose.map_or(nearest.normal, |pose| pose.rotation.rotate(nearest.normal));
        // A fixed, convex obstacle lies wholly behind any of its tangent planes.
        let has_separating_plane = sweep.is_none() && surface.concave_curvature(0.0) == 0.0;
        self.plane_offset = if has_separating_plane { self.normal.dot(world_position) + depth } else { f64::INFINITY };
        let obstacle_velocity =
            sweep.map_or(Vec3::ZERO, |sweep| sweep.point_velocity(world_position, interval.time_left));
        (depth > 0.0).then_some(ContactPoint { weights: [1.0, 0.0, 0.0, 0.0], depth, obstacle_velocity })
    }

    /// Applies one contact's normal and tangent impulses to its points, and moves them out of penetration.
    fn apply_impulse(&self, points: &mut [SolverPoint], contact: &mut ActiveContact, interval: Interval) {
        let ContactPoint { weights, depth, .. } = contact.point;
        let Self { normal, material, .. } = *self;
        let first = points[self.rows[0] as usize];
        let mut inverse_effective_mass = 0.0;
        let mut free_weight = 0.0;
        for (&row, weight) in self.rows.iter().zip(weights) {
            let inverse_mass = points[row as usize].inverse_mass;
            inverse_effective_mass += inverse_mass * weight * weight;
            free_weight += f64::from(inverse_mass > 0.0) * weight * weight;
        }
        if free_weight < SETTINGS.min_free_weight {
            return;
        }

        let velocity = self.relative_velocity(points, &contact.point, |point| point.velocity);
        let approach_speed = -velocity.dot(normal);
        let impact_speed = (SETTINGS.max_impact_speed_ratio * approach_speed).min(-contact.start_velocity.dot(normal));
        let rebound_speed = laws::rebound_speed(impact_speed.positive_part(), material.restitution);
        // Without a rebound, the velocity changes by the depth over the lag where it can, so that a point that holds
        // still has no velocity. XPBD's projection leaves small overlaps, which count as approach. A change of up to
        // twice the speed of approach adds no energy.
        let max_change = if interval.lag == interval.duration { 2.0 * approach_speed } else { approach_speed };
        let speed_change = if rebound_speed > 0.0 {
            approach_speed + rebound_speed
        } else {
            max_change.min(depth / interval.lag).positive_part()
        };
        // An elastic bounce returns the point to where it began, with its velocity reversed, which conserves energy
        // under any force.
        let push_out = if rebound_speed > 0.0 {
            depth.larger(material.restitution * speed_change * interval.duration / 2.0)
        } else {
            depth
        };
        contact.normal_impulse += speed_change / inverse_effective_mass;

        // Friction takes the impulse that would stop the slip, and Coulomb's law limits the accumulated impulse.
        let mut tangent_impulse = Vec3::ZERO;
        if material.static_friction > 0.0 {
            let tangent_mass = 1.0 / (inverse_effective_mass + first.radius * first.radius * first.inverse_inertia);
            let sticking_impulse = contact.tangent_impulse - tangential(velocity, normal) * tangent_mass;
            let (allowed_impulse, _) =
                coulomb_impulse(sticking_impulse, contact.normal_impulse, material.static_friction, material.friction);
            tangent_impulse = allowed_impulse - contact.tangent_impulse;
            contact.tangent_impulse += tangent_impulse;
            points[self.rows[0] as usize].angular_velocity +=
                tangent_impulse.cross(normal) * (first.radius * first.inverse_inertia);
        }

        let impulse = normal * (speed_change / inverse_effective_mass) + tangent_impulse;
        let position_impulse = normal * (push_out / inverse_effective_mass) + tangent_impulse * interval.lag;
        for (&row, weight) in self.rows.iter().zip(weights) {
            let point = &mut points[row as usize];
            point.velocity += impulse * (weight * point.inverse_mass);
            point.to += position_impulse * (weight * point.inverse_mass);
        }
    }
}
