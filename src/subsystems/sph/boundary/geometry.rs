//! The positions and velocities of a fluid's boundaries at one instant, and the geometric queries on them.

use crate::base::math::{Real, Vec3};
use crate::collision::broad_phase::Grid;
use crate::collision::shapes::{Ball, Nearest};
use crate::collision::{KinematicState, MaterialTable, StaticColliders};
use crate::dynamics::forces::Stage;
use crate::dynamics::points::Points;

/// The parts of the model that describe a domain's boundaries. No step changes them.
#[derive(Clone, Copy)]
pub struct BoundaryModel<'a> {
    pub colliders: &'a StaticColliders,
    pub materials: &'a MaterialTable,
    pub spheres: &'a [BoundarySphere],
    /// The slots of the points that can rotate in the domain's part, in ascending order.
    pub rotors: &'a [usize],
}

/// A sphere that the particles of a domain can meet.
#[derive(Clone, Copy)]
pub struct BoundarySphere {
    pub slot: usize,
    /// The index of the sphere's contact material in the scene's material table.
    pub material: u32,
}

/// The position and motion of a boundary sphere at one instant.
#[derive(Clone, Copy)]
pub struct SphereState {
    pub slot: usize,
    /// The sphere's index among the rotors of the domain's part, or `None` if the fluid cannot turn the sphere.
    pub rotor: Option<usize>,
    pub ball: Ball,
    /// The velocity of the centre, in m/s.
    velocity: Vec3,
    /// The angular velocity ω, in rad/s.
    angular_velocity: Vec3,
}

/// One boundary of a fluid.
#[derive(Clone, Copy)]
pub enum Boundary {
    /// A static collider, by its index in [`BoundaryModel::colliders`].
    Collider(u32),
    /// A sphere, by its index in [`BoundaryModel::spheres`].
    Sphere(u32),
}

/// The boundaries of a domain at one instant.
#[derive(Default)]
pub struct Boundaries {
    /// The pose and velocity of each moving obstacle.
    kinematic_states: Vec<KinematicState>,
    pub spheres: Vec<SphereState>,
    /// The broad phase of the spheres.
    sphere_grid: Grid,
    /// The boundaries that the last [`Self::find_nearby`] found.
    pub nearby: Vec<Boundary>,
}

impl Boundaries {
    /// The boundaries at a time in s, with the spheres where the store of points has them.
    pub fn at<R: Real>(model: BoundaryModel, points: &Points<R>, time: f64) -> Self {
        let mut boundaries = Self::default();
        boundaries.update(model, &Stage::of(points, time));
        boundaries
    }

    /// Moves the boundaries to the time and the trial positions of a stage.
    pub fn update<R: Real>(&mut self, model: BoundaryModel, stage: &Stage<R>) {
        self.kinematic_states.clear();
        self.kinematic_states.extend(model.colliders.motions.iter().map(|(_, motion)| motion.state(stage.time)));
        self.spheres.clear();
        for &BoundarySphere { slot, .. } in model.spheres {
            let (centre, velocity) = stage.motion(slot);
            let rotor = model.rotors.binary_search(&slot).ok();
            let rotation = rotor.and_then(|rotor| stage.rotors.get(rotor));
            let angular_velocity = rotation.map_or(Vec3::ZERO, |(_, angular_velocity)| angular_velocity.cast());
            let ball = Ball { centre: centre.cast(), radius: stage.points.radius[slot].to_f64() };
            self.spheres.push(SphereState { slot, rotor, ball, velocity: velocity.cast(), angular_velocity });
        }
        self.fill_sphere_grid();
    }

    fn fill_sphere_grid(&mut self) {
        self.sphere_grid.fill((0..).zip(self.spheres.iter().map(|sphere| sphere.ball)));
    }

    /// Lists the boundaries that touch a ball, in [`Self::nearby`].
    pub fn find_nearby(&mut self, model: BoundaryModel, ball: Ball) {
        self.nearby.clear();
        model
            .colliders
            .query_at_instant(ball, &self.kinematic_states, &mut |index| self.nearby.push(Boundary::Collider(index)));
        self.sphere_grid.touching(ball, |index| self.nearby.push(Boundary::Sphere(index)));
    }

    /// Whether a ball touches no boundary.
    pub fn is_clear(&mut self, model: BoundaryModel, ball: Ball) -> bool {
        self.find_nearby(model, ball);
        self.nearby.is_empty()
    }

    /// The signed distance in m from a boundary to a position, with the boundary's outward normal at its nearest point.
    #[inline(always)]
    pub fn separation(&self, model: BoundaryModel, boundary: Boundary, position: Vec3) -> Nearest {
        match boundary {
            Boundary::Collider(index) => model.colliders.list[index as usize].nearest(position, &self.kinematic_states),
            Boundary::Sphere(index) => {
                let Ball { centre, radius } = self.spheres[index as usize].ball;
                let length = (position - centre).length();
                Nearest {
                    distance: length - radius,
                    normal: if length > 0.0 { (position - centre) * (1.0 / length) } else { Vec3::Y },
                }
            }
        }
    }

    /// Whether the straight path between two positions passes through a boundary. Only static colliders are tested.
    #[inline(always)]
    pub fn is_crossed(&self, model: BoundaryModel, boundary: Boundary, start: Vec3, end: Vec3) -> bool {
        match boundary {
            Boundary::Collider(index) => {
                model.colliders.list[index as usize].is_crossed(start, end, &self.kinematic_states)
            }
            Boundary::Sphere(_) => false,
        }
    }

    /// The velocity in m/s of a point at a position, if the point moves rigidly with a boundary.
    #[inline(always)]
    pub fn point_velocity(&self, model: BoundaryModel, boundary: Boundary, position: Vec3) -> Vec3 {
        match boundary {
            Boundary::Collider(index) => {
                model.colliders.list[index as usize].point_velocity(position, &self.kinematic_states)
            }
            Boundary::Sphere(index) => {
                let SphereState { ball, velocity, angular_velocity, .. } = self.spheres[index as usize];
                velocity + angular_velocity.cross(position - ball.centre)
            }
        }
    }
}

impl BoundaryModel<'_> {
    /// Whether a fluid sticks to a boundary, which it does if their two contact materials have friction.
    #[inline(always)]
    pub fn is_no_slip(&self, boundary: Boundary, fluid_material: u32) -> bool {
        let boundary_material = match boundary {
            Boundary::Collider(index) => self.colliders.list[index as usize].material,
            Boundary::Sphere(index) => self.spheres[index as usize].material,
        };
        self.materials.has_friction(fluid_material, boundary_material)
    }
}
