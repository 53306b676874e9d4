//! The narrow phase: the gap and the contact normal between a sphere and another sphere or a static collider.
//!
//! Every body is a sphere or a point, so a pair has one contact point, and a signed distance takes the place of a
//! contact manifold. The normal points from the pair's second side to its first. A **relative position** is the first
//! body's centre as the second side sees it: measured from the second body's centre, or in the collider's local frame.

use super::NONE;
use super::kinematic::Sweep;
use super::shapes::{Nearest, Surface};
use super::step::ContactStep;
use super::trajectory::SweptSphere;
use crate::base::math::{Number, Vec3};

/// The tolerances of the narrow phase.
pub(super) struct NarrowPhaseSettings {
    /// The rounding error of a gap that is computed in f64, as a fraction of the size of the coordinates. It is a few
    /// hundred times f64's epsilon. A world in f32 uses twice its own epsilon instead.
    pub f64_rounding: f64,
    /// How far a sphere may lie below the level of a face and still be taken to slide over a seam, as a fraction of its
    /// radius. An edge that stands this little above the sphere's lowest point would tilt the normal by under 2°.
    seam_depth: f64,
    /// The least distance that a body keeps from a thin collider, in units of the rounding error of their gap.
    thin_clearance: f64,
    /// How much nearer the plane of a face may be than the shape itself, for a body to count as over that face, in units of
    /// the rounding error of their gap.
    over_face: f64,
    /// The cosine of the angle between two normals of a solid, below which an edge is taken to lie between them.
    edge_cosine: f64,
}

pub(super) const SETTINGS: NarrowPhaseSettings = NarrowPhaseSettings {
    f64_rounding: 1e-13,
    seam_depth: 5e-4,
    thin_clearance: 4.0,
    over_face: 4.0,
    edge_cosine: 0.5,
};

/// The second side of a pair, whose first side is always a body.
#[derive(Clone, Copy, PartialEq)]
pub enum Partner {
    /// A body, by its index in the step's list of bodies.
    Body(u32),
    /// A static collider, by its index in [`StaticColliders`](super::StaticColliders).
    Collider(u32),
}

/// The geometry of a body and a partner that may touch during a step.
#[derive(Clone)]
pub struct CollisionPair {
    /// The index of the pair's first body. Of two bodies, the first has the lower index.
    pub first: u32,
    pub second: Partner,
    /// The distance at which the two sides touch, in m: the sum of their radii. Against a collider it is at least
    /// [`ContactStep::point_radius`].
    pub contact_distance: f64,
    /// The rounding error of the pair's gap, in m. A smaller gap or overlap means nothing.
    pub rounding: f64,
    /// The index of the collider's sweep, or [`NONE`] if the second side is a body or a fixed collider.
    pub motion: u32,
    /// A bound on the curvature with which a concave collider bends toward the first body, in 1/m. It is zero for a
    /// convex partner.
    pub curvature: f64,
    /// The last relative position at which the first body was known to be on the correct side of its partner.
    anchor: Vec3,
    /// The gap and the normal at the anchor, with the normal in the partner's frame.
    pub at_anchor: Nearest,
    /// The gap when the pair was made, in m. It is negative for an overlap.
    pub initial_gap: f64,
}

impl CollisionPair {
    /// Measures a pair as it lies `time_left` seconds before the end of the step.
    #[inline(always)]
    pub fn new(first: u32, second: Partner, bodies: &[impl SweptSphere], step: &ContactStep, time_left: f64) -> Self {
        let body = &bodies[first as usize];
        let mut scale = body.path().start_position.l1_norm() + body.radius() + body.path().reach;
        let rounding = (2.0 * step.epsilon).larger(SETTINGS.f64_rounding);
        let mut motion = NONE;
        let mut curvature = 0.0;
        let contact_distance = match second {
            Partner::Body(index) => {
                let second_radius = bodies[index as usize].radius();
                scale += second_radius;
                body.radius() + second_radius
            }
            Partner::Collider(index) => {
                let collider = step.collider(index);
                scale += collider.scale;
                motion = collider.motion;
                curvature = collider.surface.concave_curvature(body.radius() + 2.0 * body.path().reach);
                // A long path has more rounding than the point's radius allows for, and must still not cross a thin collider.
                let clearance =
                    if collider.surface.is_thin() { SETTINGS.thin_clearance * rounding * scale } else { 0.0 };
                body.radius().larger(step.point_radius(body.path().start_position)).larger(clearance)
            }
        };
        let mut pair = Self {
            first,
            second,
            contact_distance,
            rounding: scale * rounding,
            motion,
            curvature,
            anchor: Vec3::ZERO,
            at_anchor: Nearest { distance: 0.0, normal: Vec3::Y },
            initial_gap: 0.0,
        };
        pair.set_anchor(pair.relative_position(bodies, step, time_left), step);
        pair.initial_gap = pair.at_anchor.distance;
        pair
    }

    /// A vector quantity of the first body, less that of the second body if the pair has one.
    #[inline(always)]
    pub fn relative<B>(&self, bodies: &[B], quantity: impl Fn(&B) -> Vec3) -> Vec3 {
        let of_first = quantity(&bodies[self.first as usize]);
        if let Partner::Body(second) = self.second { of_first - quantity(&bodies[second as usize]) } else { of_first }
    }

    /// The sweep of the pair's collider, or `None` if the second side is a body or a fixed collider.
    #[inline(always)]
    pub fn sweep<'a>(&self, step: &ContactStep<'a>) -> Option<&'a Sweep> {
        step.sweeps.get(self.motion as usize)
    }

    /// The first body's centre in its partner's frame, `time_left` seconds before the end of the step.
    #[inline(always)]
    pub fn relative_position(&self, bodies: &[impl SweptSphere], step: &ContactStep, time_left: f64) -> Vec3 {
        let is_at_start = time_left == step.dt;
        let position = self.relative(bodies, |body| {
            if is_at_start { body.path().start_position } else { body.path().position_at(time_left) }
        });
        if let Some(sweep) = self.sweep(step) { sweep.pose(time_left).to_local(position) } else { position }
    }

    /// Rotates a normal from the partner's frame into the world's, `time_left` seconds before the end of the step.
    #[inline(always)]
    pub fn world_normal(&self, normal: Vec3, step: &ContactStep, time_left: f64) -> Vec3 {
        if let Some(sweep) = self.sweep(step) { sweep.pose(time_left).rotation.rotate(normal) } else { normal }
    }

    /// The normal at the anchor, rotated into the world's frame as that is `time_left` seconds before the end of the step.
    #[inline(always)]
    pub fn anchor_normal(&self, step: &ContactStep, time_left: f64) -> Vec3 {
        self.world_normal(self.at_anchor.normal, step, time_left)
    }

    /// The velocity of a kinematic collider at the contact point, in m/s. It is zero for any other partner.
    #[inline(always)]
    pub fn collider_velocity(
        &self,
        bodies: &[impl SweptSphere],
        normal: Vec3,
        step: &ContactStep,
        time_left: f64,
    ) -> Vec3 {
        let Some(sweep) = self.sweep(step) else { return Vec3::ZERO };
        let body = &bodies[self.first as usize];
        let centre = if time_left == step.dt { body.path().start_position } else { body.path().position_at(time_left) };
        sweep.point_velocity(centre - normal * body.radius(), time_left)
    }

    /// The angular velocity of a kinematic collider, in rad/s. It is zero for any other partner.
    #[inline(always)]
    pub fn collider_angular_velocity(&self, step: &ContactStep) -> Vec3 {
        if let Some(sweep) = self.sweep(step) { sweep.angular_velocity } else { Vec3::ZERO }
    }

    /// The acceleration of a kinematic collider's pivot, in m/s². It is zero for any other partner.
    #[inline(always)]
    pub fn collider_acceleration(&self, step: &ContactStep) -> Vec3 {
        if let Some(sweep) = self.sweep(step) { sweep.path.acceleration } else { Vec3::ZERO }
    }

    /// Whether the pair's partner is a kinematic or a concave collider, either of which can close in on a body that
    /// moves in a straight line along it.
    #[inline(always)]
    pub fn is_kinematic_or_concave(&self) -> bool {
        self.motion != NONE || self.curvature != 0.0
    }

    /// The gap (m, negative for an overlap) and the normal at a relative position.
    #[inline(always)]
    pub fn gap(&self, position: Vec3, step: &ContactStep) -> Nearest {
        let nearest = match self.second {
            Partner::Collider(index) => step.collider(index).surface.nearest(position),
            // Centres that coincide may separate in any direction.
            Partner::Body(_) => {
                Nearest { distance: position.length(), normal: position.direction().unwrap_or(Vec3::Y) }
            }
        };
        Nearest { distance: nearest.distance - self.contact_distance, ..nearest }
    }

    /// The gap and the normal to the flat face of a triangle or a solid that a relative position is over, to within
    /// rounding. It is `None` anywhere else.
    #[inline(never)]
    fn flat_face_gap(&self, position: Vec3, surface: &Surface) -> Option<Nearest> {
        let face = match surface {
            Surface::Triangle(triangle) => triangle.plane.nearest_side(position),
            Surface::Convex(convex) => convex.nearest_flat_face(position)?,
            _ => return None,
        };
        let is_over = surface.nearest(position).distance - face.distance <= SETTINGS.over_face * self.rounding;
        is_over.then_some(Nearest { distance: face.distance - self.contact_distance, ..face })
    }

    /// Whether the anchor is over a flat face of a triangle or a solid.
    pub fn is_anchored_over_face(&self, step: &ContactStep) -> bool {
        let Partner::Collider(index) = self.second else { return false };
        self.flat_face_gap(self.anchor, &step.collider(index).surface).is_some()
    }

    /// The gap and the normal to the whole plane of a triangle, the whole cylinder of a trough, or the flat face of a solid
    /// that the body is over, at a relative position.
    ///
    /// The result is `None` for any other partner, and for a body that lies below the level of that face. A body that is
    /// above the level can only meet the face or graze an edge. Giving it the face's normal lets it cross the seams of a
    /// mesh, or between two solids, without the "ghost collisions" of internal edges.
    #[inline(always)]
    pub fn face_gap(&self, position: Vec3, step: &ContactStep) -> Option<Nearest> {
        let Partner::Collider(index) = self.second else { return None };
        let collider = step.collider(index);
        if let Surface::Convex(_) = collider.surface {
            return self.flat_face_gap(position, &collider.surface);
        }
        let face = collider.surface.nearest_on_extended_face(position)?;
        let slop = SETTINGS.seam_depth * self.contact_distance
            + step.relative_margin() * (position.l1_norm() + collider.scale);
        Some(Nearest { distance: face.distance - self.contact_distance, ..face }).filter(|face| face.distance >= -slop)
    }

    /// Whether the first body ends the step beside the rim of a triangle or a trough, and below the level of its face.
    pub fn ends_at_an_edge(&self, bodies: &[impl SweptSphere], step: &ContactStep) -> bool {
        let Partner::Collider(index) = self.second else { return false };
        let end = self.relative_position(bodies, step, 0.0);
        let surface = &step.collider(index).surface;
        surface.nearest_on_extended_face(end).is_some_and(|face| face.distance < surface.nearest(end).distance)
            && self.face_gap(end, step).is_none()
    }

    /// Records a relative position at which the first body is on the correct side of its partner.
    #[inline]
    pub fn set_anchor(&mut self, position: Vec3, step: &ContactStep) {
        self.at_anchor = self.face_gap(position, step).unwrap_or_else(|| self.gap(position, step));
        self.anchor = position;
    }

    /// Moves the anchor to the end of the step, unless the first body's centre has sunk into a solid by then.
    #[inline]
    pub fn anchor_at_end(&mut self, bodies: &[impl SweptSphere], step: &ContactStep) {
        let end = self.relative_position(bodies, step, 0.0);
        if !self.has_sunk_past_an_edge(end, step) {
            self.set_anchor(end, step);
        }
    }

    /// Whether a relative position is inside a solid and nearest to another face than the anchor, which is outside. A point that
    /// slides on a floor into a wall is nearest to the wall's underside, and must not be pushed out there.
    #[inline]
    fn has_sunk_past_an_edge(&self, position: Vec3, step: &ContactStep) -> bool {
        let Partner::Collider(index) = self.second else { return false };
        let Surface::Convex(solid) = &step.collider(index).surface else { return false };
        let nearest = solid.nearest(position);
        nearest.distance < 0.0
            && self.at_anchor.distance + self.contact_distance >= 0.0
            && nearest.normal.dot(self.at_anchor.normal) < SETTINGS.edge_cosine
    }

    /// Whether the partner is a fixed collider that is flat where the anchor is.
    pub fn is_fixed_and_flat(&self, step: &ContactStep) -> bool {
        let Partner::Collider(index) = self.second else { return false };
        let is_solid = matches!(step.collider(index).surface, Surface::Convex(_));
        !self.is_kinematic_or_concave() && (!is_solid || self.is_anchored_over_face(step))
    }

    /// Whether a relative position is on the far side of the partner, as seen from the anchor.
    #[inline]
    pub fn has_crossed(&self, position: Vec3, step: &ContactStep) -> bool {
        match self.second {
            Partner::Collider(index) => {
                step.collider(index).surface.is_crossed(self.anchor, position)
                    || self.has_sunk_past_an_edge(position, step)
            }
            Partner::Body(_) => position.dot(self.at_anchor.normal) < 0.0,
        }
    }

    /// Whether a straight move between two relative positions tunnels through a collider with no thickness, or ends so
    /// deep in it that rounding might take it through.
    pub fn tunnels(&self, from: Vec3, to: Vec3, step: &ContactStep) -> bool {
        let Partner::Collider(index) = self.second else { return false };
        let surface = &step.collider(index).surface;
        let is_deep = || surface.nearest(to).distance < surface.nearest(from).distance.min(self.contact_distance / 2.0);
        surface.is_thin() && (surface.is_crossed(from, to) || is_deep())
    }

    /// The gap and the world normal at the end of the step. A body that has passed right through its partner is measured
    /// from the anchor's tangent plane, so that it counts as deeply overlapping and not as clear.
    #[inline]
    pub fn end_gap(&self, bodies: &[impl SweptSphere], step: &ContactStep) -> Nearest {
        let end = self.relative_position(bodies, step, 0.0);
        let Nearest { distance, normal } = if self.has_crossed(end, step) {
            Nearest { distance: self.tangent_plane_gap(end), ..self.at_anchor }
        } else {
            self.gap(end, step)
        };
        Nearest { distance, normal: self.world_normal(normal, step, 0.0) }
    }

    /// The gap in m from a relative position to the partner's tangent plane at the anchor.
    #[inline]
    pub fn tangent_plane_gap(&self, position: Vec3) -> f64 {
        self.at_anchor.distance + self.at_anchor.normal.dot(position - self.anchor)
    }

    /// The contact normal in the world at the end of the step. Over a seam of a mesh it is the normal of the face.
    #[inline]
    pub fn end_normal(&self, bodies: &[impl SweptSphere], step: &ContactStep) -> Vec3 {
        let face = self
            .face_gap(self.relative_position(bodies, step, 0.0), step)
            .filter(|face| face.normal.dot(self.at_anchor.normal) > 0.0);
        face.map_or_else(|| self.end_gap(bodies, step).normal, |face| self.world_normal(face.normal, step, 0.0))
    }
}
