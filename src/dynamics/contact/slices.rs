//! Divides a step into slices of time where spheres are so fast that most of them could meet most others within it.
//!
//! The broad phase bounds a body by a ball as wide as its path is long, so the number of pairs grows with the cube of the
//! step. Each slice is solved as a step of its own, on the same parabolas, and is short enough for a sphere to have few
//! neighbours. The cost is then in proportion to the distance that the spheres travel, and the memory to their number.

use super::body::{MassProperties, SolverBody};
use crate::base::math::Vec3;
use crate::collision::broad_phase::Grid;
use crate::collision::shapes::Ball;
use crate::collision::{Endpoint, Trajectory};

/// The tuning of the slices.
struct SliceSettings {
    /// The number of pairs of touching paths' balls for each sphere, above which halving the slices saves work.
    pairs_per_sphere: usize,
    /// The number of pairs that cost too little to be worth any slicing.
    cheap_pairs: usize,
    /// The most slices times bodies in one step, which bounds its cost.
    max_body_slices: usize,
    /// The number of slices that a step may have, however many bodies it has.
    min_slice_limit: usize,
}

const SETTINGS: SliceSettings =
    SliceSettings { pairs_per_sphere: 6, cheap_pairs: 2000, max_body_slices: 1_000_000, min_slice_limit: 4 };

/// What the slices of a step keep of one body.
struct WholeStep {
    /// The body as it was given, on its free path through the whole step.
    free: SolverBody,
    /// The rotation vector of the slices so far, in rad.
    rotation: Vec3,
    /// Whether a contact has changed the body's motion in any slice so far.
    is_changed: bool,
    /// The time of the body's latest impact in the slices so far, in seconds from the start of the step.
    last_impact: Option<f64>,
}

/// The scratch memory of the slices.
#[derive(Default)]
pub struct Slices {
    grid: Grid,
    bodies: Vec<WholeStep>,
}

impl Slices {
    /// The number of slices for a step of these bodies. It is 1 unless the spheres move further than their radii.
    pub fn count(&mut self, bodies: &[SolverBody]) -> usize {
        let spheres = (0..).zip(bodies).filter(|(_, body)| body.radius > 0.0);
        let mut sphere_count = 0;
        let mut total_reach = 0.0;
        let mut total_radius = 0.0;
        for (_, body) in spheres.clone() {
            sphere_count += 1;
            total_reach += body.path.reach;
            total_radius += body.radius;
        }
        let max_pairs = SETTINGS.cheap_pairs + SETTINGS.pairs_per_sphere * sphere_count;
        if sphere_count.saturating_mul(sphere_count) / 2 <= max_pairs {
            return 1;
        }
        let limit = (SETTINGS.max_body_slices / bodies.len()).max(SETTINGS.min_slice_limit);
        let mut count = 1;
        while 2 * count <= limit && total_reach > total_radius * count as f64 {
            let ball = |body: &SolverBody| Ball { radius: body.radius + body.path.reach / count as f64, ..body.ball() };
            self.grid.fill(spheres.clone().map(|(index, body)| (index, ball(body))));
            let mut pair_count = 0;
            self.grid.pairs((0, 1), |_, _| {
                pair_count += 1;
                pair_count <= max_pairs
            });
            if pair_count <= max_pairs {
                break;
            }
            count *= 2;
        }
        count
    }

    /// Keeps the bodies' free paths through the whole step, and puts each body at the end of a slice that ends at its start.
    pub fn begin(&mut self, bodies: &mut [SolverBody]) {
        self.bodies.clear();
        for body in bodies {
            self.bodies.push(WholeStep {
                free: body.clone(),
                rotation: Vec3::ZERO,
                is_changed: false,
                last_impact: None,
            });
            body.path.end_position = body.path.start_position;
            body.path.end_velocity = body.path.start_velocity;
            body.angular_velocity = body.start_angular_velocity;
        }
    }

    /// Puts each body on its free path through the next slice of `h` seconds, in a step of `dt` seconds.
    pub fn advance(&self, bodies: &mut [SolverBody], h: f64, dt: f64) {
        for (body, whole) in bodies.iter_mut().zip(&self.bodies) {
            let free = &whole.free;
            let start = Endpoint { position: body.path.end_position, velocity: body.path.end_velocity };
            let gain = free.path.free_acceleration * h;
            // A body follows its integrator's path, whose slope may lag its velocity, until a contact takes it off that path.
            let lag = if whole.is_changed { Vec3::ZERO } else { free.path.slope_at(0.0) - free.path.end_velocity };
            let position = start.position + (start.velocity + lag + gain / 2.0) * h;
            let path = Trajectory::new(start, Endpoint { position, velocity: start.velocity + gain }, h);
            let spin = body.angular_velocity;
            let adhesion = body.adhesion;
            let SolverBody { inverse_mass, radius, inverse_inertia, .. } = *free;
            let mass = MassProperties { inverse_mass, radius, inverse_inertia };
            *body = SolverBody::new(free.slot, path, spin, mass, free.material, h);
            body.collides = free.collides;
            body.adhesion = adhesion;
            body.is_settled = free.is_settled && !whole.is_changed;
            body.set_free_angular_velocity(spin + (free.angular_velocity - free.start_angular_velocity) * (h / dt), h);
        }
    }

    /// Records what the contacts did in a slice that began `elapsed` seconds into the step.
    pub fn record(&mut self, bodies: &[SolverBody], elapsed: f64) {
        for (body, whole) in bodies.iter().zip(&mut self.bodies) {
            whole.rotation += body.rotation;
            whole.is_changed |= body.is_changed;
            whole.last_impact = body.last_impact.map(|time| elapsed + time).or(whole.last_impact);
        }
    }

    /// Joins the slices of each body into one path through the step of `dt` seconds. A body that nothing touched gets its free
    /// path back to the bit.
    pub fn finish(&self, bodies: &mut [SolverBody], dt: f64) {
        for (body, whole) in bodies.iter_mut().zip(&self.bodies) {
            let last = std::mem::replace(body, whole.free.clone());
            if whole.is_changed {
                body.path.end_position = last.path.end_position;
                body.path.end_velocity = last.path.end_velocity;
                body.path.fit(dt);
                body.angular_velocity = last.angular_velocity;
                body.rotation = whole.rotation;
                body.last_impact = whole.last_impact;
                body.mark_changed();
            }
        }
    }
}
