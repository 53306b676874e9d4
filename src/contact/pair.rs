//! Two things that may touch, and the measurements between them.

use super::mover::NONE;
use super::{Mover, Setting};
use crate::geometry::{Nearest, Surface};
use crate::math::Vec3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Other {
    Mover(u32),
    Wall(u32),
}

/// "Relative" here means the mover's value less the other's, and the normal points from the other to the mover.
#[derive(Clone)]
pub struct Pair {
    pub mover: u32,
    pub other: Other,
    /// The distance at which they touch.
    clearance: f64,
    /// Gaps smaller than this are rounding.
    pub rounding: f64,
    pub restitution: f64,
    /// The reduced mass: the impulse that changes the relative velocity by 1 m/s.
    pub mass: f64,
    /// The last relative position at which they were known to be on the right sides of each other, and how they lay.
    pub anchor: Vec3,
    pub side: Nearest,
    pub start_gap: f64,
    pub resting: bool,
    /// Whether it carried a load or hit inelastically in the step before.
    pub pressed: bool,
    pub hits: u32,
    /// Counts the predictions of its next impact, so that outdated ones can be told.
    pub stamp: u32,
    /// The next pair of the mover, and of the other.
    pub next: [u32; 2],
}

impl Setting<'_> {
    /// A point has this much radius against a wall with no thickness, as a fraction of the size of the coordinates.
    /// With none, rounding could put it on either side.
    #[inline]
    pub fn skin(&self) -> f64 {
        (16.0 * self.epsilon).max(1e-10)
    }
}

impl Pair {
    /// A pair as it lies when this much of the step is `left`.
    #[inline]
    pub fn new(mover: u32, other: Other, movers: &[Mover], setting: &Setting, left: f64) -> Self {
        let first = &movers[mover as usize];
        let mut scale = first.start.taxicab() + first.radius + first.reach;
        let (clearance, inverse_mass, restitution) = match other {
            Other::Mover(second) => {
                let second = &movers[second as usize];
                scale += second.radius;
                (first.radius + second.radius, second.inverse_mass, second.restitution)
            }
            Other::Wall(wall) => {
                let wall = &setting.scenery.walls[wall as usize];
                scale += wall.scale;
                let skin = if wall.surface.is_thin() { 0.5 * setting.skin() * scale } else { 0.0 };
                (first.radius.max(skin), 0.0, wall.restitution)
            }
        };
        let mut pair = Self {
            mover,
            other,
            clearance,
            rounding: scale * (2.0 * setting.epsilon).max(1e-13),
            restitution: match (first.restitution, restitution) {
                (Some(a), Some(b)) => a.min(b),
                (a, b) => a.or(b).unwrap_or(setting.contact.restitution),
            },
            mass: 1.0 / (first.inverse_mass + inverse_mass),
            anchor: Vec3::ZERO,
            side: Nearest { distance: 0.0, normal: Vec3::Y },
            start_gap: 0.0,
            resting: false,
            pressed: false,
            hits: 0,
            stamp: 0,
            next: [NONE; 2],
        };
        let at_start = left == setting.dt;
        pair.anchor_at(pair.relative(movers, |m| if at_start { m.start } else { m.position_at(left) }), setting);
        pair.start_gap = pair.side.distance;
        pair
    }

    /// The movers in it, with the sign that each takes an impulse with.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        let second = if let Other::Mover(second) = self.other { Some((second as usize, -1.0)) } else { None };
        [(self.mover as usize, 1.0)].into_iter().chain(second)
    }

    #[inline]
    pub fn relative(&self, movers: &[Mover], quantity: impl Fn(&Mover) -> Vec3) -> Vec3 {
        let own = quantity(&movers[self.mover as usize]);
        if let Other::Mover(second) = self.other { own - quantity(&movers[second as usize]) } else { own }
    }

    #[inline]
    pub fn sum(&self, movers: &[Mover], quantity: impl Fn(&Mover) -> f64) -> f64 {
        let own = quantity(&movers[self.mover as usize]);
        if let Other::Mover(second) = self.other { own + quantity(&movers[second as usize]) } else { own }
    }

    /// The gap and the normal at a relative position.
    #[inline(always)]
    pub fn gap(&self, position: Vec3, setting: &Setting) -> Nearest {
        let nearest = match self.other {
            Other::Wall(wall) => setting.scenery.walls[wall as usize].surface.nearest(position),
            // Centres that coincide may part in any direction.
            Other::Mover(_) => Nearest { distance: position.length(), normal: position.direction().unwrap_or(Vec3::Y) },
        };
        Nearest { distance: nearest.distance - self.clearance, ..nearest }
    }

    /// The gap and the normal to a triangle's whole plane, while the mover is not below the level of its face. Such a
    /// mover can meet only the face, or graze an edge, so that it slides over the seams of a flat floor unhindered.
    #[inline]
    pub fn level(&self, position: Vec3, setting: &Setting) -> Option<Nearest> {
        let Other::Wall(wall) = self.other else { return None };
        let wall = &setting.scenery.walls[wall as usize];
        let Surface::Triangle(triangle) = &wall.surface else { return None };
        let face = triangle.plane.nearest_side(position);
        let slop = 1e-6 * self.clearance + setting.skin() * (position.taxicab() + wall.scale);
        Some(Nearest { distance: face.distance - self.clearance, ..face }).filter(|face| face.distance >= -slop)
    }

    #[inline]
    pub fn anchor_at(&mut self, position: Vec3, setting: &Setting) {
        (self.anchor, self.side) =
            (position, self.level(position, setting).unwrap_or_else(|| self.gap(position, setting)));
    }

    /// Whether a relative position is on the far side of the other, as seen from the anchor.
    #[inline]
    pub fn has_crossed(&self, position: Vec3, setting: &Setting) -> bool {
        match self.other {
            Other::Wall(wall) => setting.scenery.walls[wall as usize].surface.is_crossed(self.anchor, position),
            Other::Mover(_) => position.dot(self.side.normal) < 0.0,
        }
    }

    /// Whether a straight move goes through a wall with no thickness, or so deep into it that rounding might.
    pub fn is_through(&self, from: Vec3, to: Vec3, setting: &Setting) -> bool {
        let Other::Wall(wall) = self.other else { return false };
        let surface = &setting.scenery.walls[wall as usize].surface;
        let is_deep = || surface.nearest(to).distance < surface.nearest(from).distance.min(self.clearance / 2.0);
        surface.is_thin() && (surface.is_crossed(from, to) || is_deep())
    }

    /// The gap at the end of the step. A pair that has sunk right through counts as deep, and not as clear.
    #[inline]
    pub fn end_gap(&self, movers: &[Mover], setting: &Setting) -> Nearest {
        let end = self.relative(movers, |mover| mover.position);
        if self.has_crossed(end, setting) {
            Nearest { distance: self.side.distance + self.side.normal.dot(end - self.anchor), ..self.side }
        } else {
            self.gap(end, setting)
        }
    }

    #[inline]
    pub fn end_normal(&self, movers: &[Mover], setting: &Setting) -> Vec3 {
        let end = self.relative(movers, |mover| mover.position);
        let level = self.level(end, setting).filter(|face| face.normal.dot(self.side.normal) > 0.0);
        level.unwrap_or_else(|| self.end_gap(movers, setting)).normal
    }

    /// The speed of approach below which it rests instead of bouncing: what its acceleration adds in one step.
    ///
    /// Being no fixed speed, this lets slow balls swap velocities wherever nothing presses them together. Two balls in
    /// a stack fall alike, so a pair known to be pressed goes by their whole accelerations.
    #[inline]
    pub fn resting_speed(&self, movers: &[Mover], normal: Vec3, setting: &Setting) -> f64 {
        let closing = |acceleration: fn(&Mover) -> Vec3| -self.relative(movers, acceleration).dot(normal);
        let mut acceleration = closing(|mover| mover.free_acceleration).max(closing(|mover| mover.acceleration));
        if self.pressed {
            acceleration = acceleration.max(self.sum(movers, |mover| mover.free_acceleration.length()));
        }
        let mut noise = 4.0 * setting.epsilon * self.sum(movers, |mover| mover.velocity.taxicab());
        if let Other::Mover(_) = self.other {
            // Spheres that only graze are found touching a hair early, when they still seem to approach.
            noise += 1e-5 * self.relative(movers, |mover| mover.velocity).taxicab();
        }
        // A little over one step's worth, since exactly that much is common and must not hang on rounding.
        (acceleration.max(0.0) * setting.dt * 1.01).max(self.sustained_speed(movers, normal, setting)) + noise
    }

    /// Euler's method gives a hop more energy the longer it lasts, so an inelastic ball would hop for ever at the speed
    /// 2e/(1 − e²)·a·dt, where that balances the loss. Its path lags its velocity by ½·a·dt, which is how it is known.
    /// Hops of more than ten steps' worth are left to show, as the method's error.
    #[inline]
    fn sustained_speed(&self, movers: &[Mover], normal: Vec3, setting: &Setting) -> f64 {
        let (e, lag) = (self.rebound(setting), self.relative(movers, |mover| mover.velocity - mover.slope_at(0.0)));
        if e < 1.0 { -2.0 * lag.dot(normal) * (1.0 + 2.0 * e / (1.0 - e * e)).min(10.0) } else { 0.0 }
    }

    /// The fraction of its speed of approach that an impact gives back.
    #[inline]
    pub fn rebound(&self, setting: &Setting) -> f64 {
        self.restitution * (1.0 - setting.contact.impact_damping)
    }
}
