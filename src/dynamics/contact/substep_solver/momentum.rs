//! Keeps the momentum, the centre of mass and the angular momentum of each large island that nothing fixed supports.
//!
//! Contacts within an island cannot change those three. The sub-steps keep the momentum, but the other two only to the order
//! of the method: a normal serves for a whole step while its bodies move, friction acts on two surfaces that overlap or have a
//! gap, and the position passes move bodies that have a velocity. So the end of the step is projected onto the values of the
//! free paths. The least such change, in the metric of kinetic energy, is a rigid motion of the centres.

use crate::base::math::Vec3;
use crate::collision::NONE;
use crate::dynamics::contact::body::SolverBody;

/// The part of its trace that is added to the diagonal of an island's inertia tensor, since a straight row has no moment of
/// inertia about its own line.
const REGULARISATION: f64 = 1e-9;

/// Sums over the bodies of an island at the end of the step. Positions x and velocities v are those relative to one of them.
#[derive(Clone, Copy, Default)]
struct Moments {
    /// The mass Σ m, in kg.
    mass: f64,
    /// The first moment Σ m·x, in kg·m.
    position: Vec3,
    /// The momentum Σ m·v, in kg·m/s.
    momentum: Vec3,
    /// The angular momentum Σ m·x × v + I·ω, in kg·m²/s.
    angular_momentum: Vec3,
    /// The rows of the second moment Σ m·x·xᵀ, in kg·m².
    second: [Vec3; 3],
}

impl Moments {
    fn add(&mut self, body: &SolverBody, origin: Vec3, frame_velocity: Vec3) {
        let mass = 1.0 / body.inverse_mass;
        let position = body.path.end_position - origin;
        let momentum = (body.path.end_velocity - frame_velocity) * mass;
        self.mass += mass;
        self.position += position * mass;
        self.momentum += momentum;
        self.angular_momentum += position.cross(momentum);
        if body.inverse_inertia > 0.0 {
            self.angular_momentum += body.angular_velocity / body.inverse_inertia;
        }
        for (row, coordinate) in self.second.iter_mut().zip(position.to_array()) {
            *row += position * (mass * coordinate);
        }
    }

    /// The angular momentum about the centre of mass, in kg·m²/s.
    fn spin(&self) -> Vec3 {
        self.angular_momentum - self.position.cross(self.momentum / self.mass)
    }

    /// The angular velocity I⁻¹·L in rad/s with which the centres, turning as one body, have an angular momentum L.
    fn angular_velocity(&self, angular_momentum: Vec3) -> Vec3 {
        let centre = (self.position / self.mass).to_array();
        let [x, y, z] = [0, 1, 2].map(|axis| self.second[axis] - self.position * centre[axis]);
        let trace = x.x + y.y + z.z;
        // The rows of the tensor are divided by the trace, so that their determinant stays within range in any units.
        let [a, b, c] =
            [(Vec3::X, x), (Vec3::Y, y), (Vec3::Z, z)].map(|(axis, row)| axis * (1.0 + REGULARISATION) - row / trace);
        let adjugate = [b.cross(c), c.cross(a), a.cross(b)];
        let velocity = Vec3::from(adjugate.map(|row| row.dot(angular_momentum))) / (a.dot(adjugate[0]) * trace);
        if velocity.is_finite() { velocity } else { Vec3::ZERO }
    }
}

/// A large island that nothing fixed supports.
#[derive(Default)]
struct FreeIsland {
    /// The position in m and the velocity in m/s that the moments are relative to.
    origin: Vec3,
    frame_velocity: Vec3,
    /// The moments at the end of the free paths.
    free: Moments,
    /// The moments at the end of the corrected paths.
    corrected: Moments,
    /// The angular velocity that restores the island's angular momentum, in rad/s.
    angular_velocity: Vec3,
}

/// What the contacts of a step have done to an island. Each state includes the one before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Loading {
    Untouched,
    /// Its bodies have pushed each other.
    Internal,
    /// Something fixed or kinematic has pushed it.
    Supported,
}

/// The scratch memory of the projection.
#[derive(Default)]
pub struct MomentumProjection {
    /// The loading of the island of which each body is the root.
    loadings: Vec<Loading>,
    /// The index in `islands` of the island of which each body is the root, or [`NONE`].
    indices: Vec<u32>,
    islands: Vec<FreeIsland>,
    /// Each body of a free island, with the index of that island.
    members: Vec<[u32; 2]>,
}

impl MomentumProjection {
    /// Finds the free islands, and measures them while their bodies still have their free paths. `roots` has the root of each
    /// body's island, and `loadings` yields what the contacts did to each body.
    #[inline]
    pub fn measure(&mut self, bodies: &[SolverBody], roots: &[u32], loadings: impl Iterator<Item = Loading>) {
        self.loadings.clear();
        self.loadings.resize(bodies.len(), Loading::Untouched);
        for (&root, loading) in roots.iter().zip(loadings) {
            if loading > self.loadings[root as usize] {
                self.loadings[root as usize] = loading;
            }
        }
        self.indices.clear();
        self.indices.resize(bodies.len(), NONE);
        self.islands.clear();
        self.members.clear();
        for (&root, index) in roots.iter().zip(0..) {
            if self.loadings[root as usize] != Loading::Internal {
                continue;
            }
            let body = &bodies[index as usize];
            let island = &mut self.indices[root as usize];
            if *island == NONE {
                *island = self.islands.len() as u32;
                let origin = body.path.end_position;
                self.islands.push(FreeIsland {
                    origin,
                    frame_velocity: body.path.end_velocity,
                    ..FreeIsland::default()
                });
            }
            self.members.push([index, *island]);
            let FreeIsland { origin, frame_velocity, free, .. } = &mut self.islands[*island as usize];
            free.add(body, *origin, *frame_velocity);
        }
    }

    /// Gives the free islands back what [`Self::measure`] found, once their paths over a step of `dt` have been corrected.
    pub fn restore(&mut self, bodies: &mut [SolverBody], dt: f64) {
        for &[body, island] in &self.members {
            let FreeIsland { origin, frame_velocity, corrected, .. } = &mut self.islands[island as usize];
            corrected.add(&bodies[body as usize], *origin, *frame_velocity);
        }
        for FreeIsland { free, corrected, angular_velocity, .. } in &mut self.islands {
            *angular_velocity = corrected.angular_velocity(free.spin() - corrected.spin());
        }
        for &[body, island] in &self.members {
            let FreeIsland { origin, free, corrected, angular_velocity, .. } = &self.islands[island as usize];
            let body = &mut bodies[body as usize];
            let arm = body.path.end_position - *origin - corrected.position / corrected.mass;
            body.path.end_position += (free.position - corrected.position) / corrected.mass;
            body.path.end_velocity +=
                (free.momentum - corrected.momentum) / corrected.mass + angular_velocity.cross(arm);
            body.path.fit(dt);
            body.mark_changed();
        }
    }
}
