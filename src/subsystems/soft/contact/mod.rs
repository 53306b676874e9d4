//! Contacts of ropes, cloth and solids: with obstacles, with spheres, with each other and with themselves.
//!
//! A soft body's points are many, light and finely stepped, so no time of impact is computed for them, as it is for
//! spheres. After each step, or each sub-step of XPBD, features that are too close receive an impulse and are moved
//! apart. A feature is a point, a sphere, an edge or a triangle.
//!
//! 1. [`collision_mesh`] groups the triangles and edges into small patches.
//! 2. [`detection`] searches for candidate contacts. It puts each patch in a swept k-DOP ([`kdop`]). The [`broad_phase`]
//!    pairs the patches that overlap, and the [`narrow_phase`] pairs their features by [`closest_points`]. One search
//!    serves for as many sub-steps as the points stay near their predicted paths.
//! 3. [`response`] resolves the candidates by sequential impulses. Obstacles come last, so they take precedence.

mod broad_phase;
mod closest_points;
mod collision_mesh;
mod detection;
mod kdop;
mod narrow_phase;
mod response;
mod settings;

pub use collision_mesh::{Collider, CollisionMesh, Feature};
pub use settings::SETTINGS;

use crate::base::math::Vec3;
use crate::collision::material::PairMaterial;

/// The motion of a point or a sphere over one step or sub-step, as the contact solver sees it.
#[derive(Clone, Copy, Default)]
pub struct SolverPoint {
    /// The position at the start of the interval, in m.
    pub from: Vec3,
    /// The position at the end of the interval, in m, which the solver corrects.
    pub to: Vec3,
    /// The velocity at the start of the interval, in m/s.
    pub start_velocity: Vec3,
    /// The velocity at the end of the interval, in m/s, which the solver corrects.
    pub velocity: Vec3,
    /// The inverse mass w in 1/kg, which is 0 for a fixed or pinned point.
    pub inverse_mass: f64,
    /// A sphere's angular velocity ω, in rad/s.
    pub angular_velocity: Vec3,
    /// The radius r of a sphere that can turn, in m. Other points have 0.
    pub radius: f64,
    /// The inverse moment of inertia 1/I of a sphere that can turn, in 1/(kg·m²). Other points have 0.
    pub inverse_inertia: f64,
}

/// The step or sub-step whose contacts are being resolved.
#[derive(Clone, Copy)]
pub struct Interval {
    /// The length h of the interval, in s.
    pub duration: f64,
    /// The time from the end of the interval to the end of the whole step, in s.
    pub time_left: f64,
    /// The integrator's ratio Δx/Δv in s: a steady force that changes a velocity by Δv in the interval moves the point
    /// by Δx. It is h for symplectic or implicit Euler, 0 for explicit Euler, and h/2 for methods of higher order.
    pub lag: f64,
}

/// The limits within which the result of a search for contacts stays valid.
#[derive(Clone, Copy, Default)]
pub struct SearchHorizon {
    /// The number of sub-steps that the search covers.
    pub substeps: usize,
    /// The distance in m by which a point may deviate from its predicted path, which continues its latest move.
    pub slack: f64,
}

/// The two features of a contact, which give the meaning of its four rows.
#[derive(Clone, Copy, PartialEq)]
enum ContactKind {
    /// A point or a sphere against a triangle. The rows are the point and then the three corners.
    PointFace,
    /// An edge against an edge. The rows are the ends of one and then of the other. A sphere can stand for the first edge, with its row twice.
    EdgeEdge,
    /// A point or a sphere, with its row four times, against the static collider with this index.
    Obstacle(u32),
}

/// A pair of features that may touch before the next search (a speculative contact).
#[derive(Clone, Copy)]
struct Candidate {
    kind: ContactKind,
    rows: [u32; 4],
    /// The unit normal n, from the second feature toward the first. It persists between sub-steps, and so records on
    /// which side of the second feature the first belongs. Against an obstacle it is zero until the first test.
    normal: Vec3,
    /// The distance at which the features touch, in m.
    thickness: f64,
    /// The offset of a cached separating plane, in m. A point x is clear of its obstacle while n·x exceeds the offset.
    /// Only a contact with an obstacle uses the plane.
    plane_offset: f64,
    material: PairMaterial,
    /// The candidate's index among the interval's active contacts, or `NONE` if the features have not touched.
    active: u32,
}

/// The contact solver of a part's soft bodies, with its working memory.
#[derive(Default)]
pub struct SoftContactSolver {
    /// A point for each row of the part, and then one for each fixed sphere. A search reads them all.
    pub points: Vec<SolverPoint>,
    /// The rows that are in any candidate, in ascending order. The response reads and writes only these points.
    pub involved_rows: Vec<u32>,
    candidates: Vec<Candidate>,
    detection: detection::DetectionScratch,
    active_contacts: Vec<response::ActiveContact>,
}
