//! Contacts of ropes, cloth and solids: with obstacles, with spheres, with each other and with themselves.
//!
//! Such points are many, light and stepped finely, so they are not followed to the instant of each impact as spheres are.
//! After each step, or each sub-step of XPBD, what has come too close is given an impulse and moved apart:
//!
//! 1. [`skin`] has the triangles and edges, in small patches.
//! 2. [`search`] finds the patches whose [`reach`] overlaps, through the grid, and in those the points near triangles and the edges
//!    near edges. One search serves for as many sub-steps as the points keep to their courses.
//! 3. [`respond`] resolves those, and then the obstacles, which have the last word.

mod closest;
mod reach;
mod respond;
mod search;
mod skin;

pub use search::Outlook;
pub use skin::{Collider, CollisionMesh};

use crate::base::math::Vec3;
use crate::collision::material::PairMaterial;

/// A point or a sphere, over one step or sub-step.
#[derive(Clone, Copy, Default)]
pub struct SolverPoint {
    pub from: Vec3,
    pub to: Vec3,
    pub start_velocity: Vec3,
    pub velocity: Vec3,
    /// Its inverse mass, which is 0 where it is fixed or pinned.
    pub weight: f64,
    pub spin: Vec3,
    pub radius: f64,
    pub inverse_inertia: f64,
}

/// Where one step or sub-step lies.
#[derive(Clone, Copy)]
pub struct Moment {
    pub length: f64,
    /// The time from its end to the end of the whole step.
    pub left: f64,
    /// A steady force that changes a velocity by Δv in it moves the point by Δv times this.
    pub lag: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A point or a sphere, and the corners of a triangle.
    Face,
    /// The ends of two edges. The first may be a sphere, named twice.
    Edges,
    Wall(u32),
}

/// Features that may touch.
#[derive(Clone, Copy)]
struct Touch {
    kind: Kind,
    rows: [u32; 4],
    /// From the second feature toward the first. It is how the side that they belong on is remembered.
    normal: Vec3,
    /// The distance at which they touch. For a wall, the point is clear while it is further than `level` along the normal.
    thickness: f64,
    level: f64,
    bond: PairMaterial,
    /// Its place among this step's blows, if it has had one.
    blow: u32,
}

#[derive(Default)]
pub struct SurfaceSolver {
    /// One for each row, and after those the fixed spheres. A search reads them all.
    pub specks: Vec<SolverPoint>,
    /// The rows that a response reads and writes.
    pub involved: Vec<u32>,
    touches: Vec<Touch>,
    search: search::Room,
    blows: Vec<respond::Blow>,
}
