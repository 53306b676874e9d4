//! What a fluid can meet at one instant: the walls of obstacles, and spheres.

use crate::base::math::{Real, Vec3};
use crate::collision::broad_phase::Grid;
use crate::collision::shapes::{Ball, Nearest};
use crate::collision::{KinematicState, MaterialTable, StaticColliders};
use crate::dynamics::forces::Stage;

/// What of that does not change.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub scenery: &'a StaticColliders,
    pub materials: &'a MaterialTable,
    /// Their slots, each with the number of its finish.
    pub spheres: &'a [(usize, u32)],
    /// The slots of the stage's rotors.
    pub rotors: &'a [usize],
}

#[derive(Clone, Copy)]
pub struct Sphere {
    pub slot: usize,
    pub rotor: Option<usize>,
    pub ball: Ball,
    velocity: Vec3,
    spin: Vec3,
}

/// A place among the scenery's walls, or among the spheres.
#[derive(Clone, Copy)]
pub enum Barrier {
    Wall(u32),
    Sphere(u32),
}

#[derive(Default)]
pub struct Barriers {
    stances: Vec<KinematicState>,
    pub spheres: Vec<Sphere>,
    grid: Grid,
    /// What [`Self::look_about`] found.
    pub near: Vec<Barrier>,
}

impl Barriers {
    pub fn place<R: Real>(&mut self, around: Surroundings, stage: &Stage<R>) {
        self.stances.clear();
        self.stances.extend(around.scenery.motions.iter().map(|(_, motion)| motion.stance(stage.time)));
        self.spheres.clear();
        for &(slot, _) in around.spheres {
            let ((centre, velocity), rotor) = (stage.motion(slot), around.rotors.binary_search(&slot).ok());
            let spin = rotor.and_then(|rotor| stage.rotors.get(rotor)).map_or(Vec3::ZERO, |(_, spin)| spin.cast());
            let ball = Ball { centre: centre.cast(), radius: stage.points.radius[slot].to_f64() };
            self.spheres.push(Sphere { slot, rotor, ball, velocity: velocity.cast(), spin });
        }
        self.index();
    }

    fn index(&mut self) {
        self.grid.fill((0..).zip(self.spheres.iter().map(|sphere| sphere.ball)));
    }

    /// Finds those that touch a ball.
    pub fn look_about(&mut self, around: Surroundings, ball: Ball) {
        self.near.clear();
        around.scenery.near(ball, &self.stances, &mut |wall| self.near.push(Barrier::Wall(wall)));
        self.grid.touching(ball, |sphere| self.near.push(Barrier::Sphere(sphere)));
    }

    #[inline(always)]
    pub fn nearest(&self, around: Surroundings, barrier: Barrier, place: Vec3) -> Nearest {
        match barrier {
            Barrier::Wall(wall) => around.scenery.walls[wall as usize].nearest(place, &self.stances),
            Barrier::Sphere(sphere) => {
                let Ball { centre, radius } = self.spheres[sphere as usize].ball;
                let length = (place - centre).length();
                Nearest {
                    distance: length - radius,
                    normal: if length > 0.0 { (place - centre) * (1.0 / length) } else { Vec3::Y },
                }
            }
        }
    }

    #[inline(always)]
    pub fn is_crossed(&self, around: Surroundings, barrier: Barrier, from: Vec3, to: Vec3) -> bool {
        matches!(barrier, Barrier::Wall(wall) if around.scenery.walls[wall as usize].is_crossed(from, to, &self.stances))
    }

    /// That of the part of it that is at a place.
    #[inline(always)]
    pub fn velocity(&self, around: Surroundings, barrier: Barrier, place: Vec3) -> Vec3 {
        match barrier {
            Barrier::Wall(wall) => around.scenery.walls[wall as usize].velocity(place, &self.stances),
            Barrier::Sphere(sphere) => {
                let Sphere { ball, velocity, spin, .. } = self.spheres[sphere as usize];
                velocity + spin.cross(place - ball.centre)
            }
        }
    }
}

impl Surroundings<'_> {
    /// Whether a fluid of this finish sticks to it.
    #[inline(always)]
    pub fn grips(&self, barrier: Barrier, finish: u32) -> bool {
        let own = match barrier {
            Barrier::Wall(wall) => self.scenery.walls[wall as usize].finish,
            Barrier::Sphere(sphere) => self.spheres[sphere as usize].1,
        };
        self.materials.grips(finish, own)
    }
}
