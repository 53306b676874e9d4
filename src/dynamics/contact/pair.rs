//! Two things that may touch, and the measurements between them.

use super::friction::Impulse;
use super::load::WALL;
use super::mover::NONE;
use super::{ContactStep, SolverBody};
use crate::base::math::{Number, Vec3};
use crate::collision::Sweep;
use crate::collision::geometry::Nearest;
use crate::collision::material::PairMaterial;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Other {
    SolverBody(u32),
    Wall(u32),
}

/// "Relative" here means the mover's value less the other's, and the normal points from the other to the mover. A
/// "place" is where the mover is as seen from the other, which for a wall that moves is in the wall's own frame.
#[derive(Clone)]
pub struct Pair {
    pub mover: u32,
    pub other: Other,
    /// The distance at which they touch.
    clearance: f64,
    /// Gaps smaller than this are rounding.
    pub rounding: f64,
    pub bond: PairMaterial,
    /// The motion of its wall, or [`NONE`].
    pub motion: u32,
    /// How sharply its wall can curve toward it.
    bend: f64,
    /// The reduced mass: the impulse that changes the relative velocity by 1 m/s.
    pub mass: f64,
    /// The last place at which they were known to be on the right sides of each other, and how they lay.
    pub anchor: Vec3,
    pub side: Nearest,
    pub start_gap: f64,
    pub resting: bool,
    /// Whether it overlaps, or is still touching after an inelastic push.
    pub is_jammed: bool,
    /// Whether a crowd holds it.
    pub is_linked: bool,
    /// Its place among the last step's loads, if it carried one or hit inelastically then, and else [`NONE`].
    pub load: u32,
    pub hits: u32,
    /// Counts the predictions of its next impact, so that outdated ones can be told.
    pub stamp: u32,
    /// The next pair of the mover, and of the other.
    pub next: [u32; 2],
}

impl ContactStep<'_> {
    /// A point has this much radius against a wall with no thickness, as a fraction of the size of the coordinates.
    /// With none, rounding could put it on either side.
    #[inline]
    pub fn skin(&self) -> f64 {
        (16.0 * self.epsilon).larger(1e-10)
    }
}

impl Pair {
    /// A pair as it lies when this much of the step is `left`.
    #[inline]
    pub fn new(mover: u32, other: Other, movers: &[SolverBody], setting: &ContactStep, left: f64) -> Self {
        let first = &movers[mover as usize];
        let mut scale = first.start.taxicab() + first.radius + first.reach;
        let (clearance, inverse_mass, finish, motion, bend) = match other {
            Other::SolverBody(second) => {
                let second = &movers[second as usize];
                scale += second.radius;
                (first.radius + second.radius, second.inverse_mass, second.finish, NONE, 0.0)
            }
            Other::Wall(wall) => {
                let wall = &setting.scenery.walls[wall as usize];
                scale += wall.scale;
                let skin = if wall.surface.is_thin() { 0.5 * setting.skin() * scale } else { 0.0 };
                (
                    first.radius.larger(skin),
                    0.0,
                    wall.finish,
                    wall.motion,
                    wall.surface.bend(first.radius + 2.0 * first.reach),
                )
            }
        };
        let mut pair = Self {
            mover,
            other,
            clearance,
            rounding: scale * (2.0 * setting.epsilon).larger(1e-13),
            bond: setting.materials.bond(first.finish, finish),
            motion,
            bend,
            mass: 1.0 / (first.inverse_mass + inverse_mass),
            anchor: Vec3::ZERO,
            side: Nearest { distance: 0.0, normal: Vec3::Y },
            start_gap: 0.0,
            resting: false,
            is_jammed: false,
            is_linked: false,
            load: NONE,
            hits: 0,
            stamp: 0,
            next: [NONE; 2],
        };
        pair.anchor_at(pair.place(movers, setting, left), setting);
        pair.start_gap = pair.side.distance;
        pair
    }

    /// The movers in it, with the sign that each takes an impulse with.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        let second = if let Other::SolverBody(second) = self.other { Some((second as usize, -1.0)) } else { None };
        [(self.mover as usize, 1.0)].into_iter().chain(second)
    }

    #[inline(always)]
    pub fn relative(&self, movers: &[SolverBody], quantity: impl Fn(&SolverBody) -> Vec3) -> Vec3 {
        let own = quantity(&movers[self.mover as usize]);
        if let Other::SolverBody(second) = self.other { own - quantity(&movers[second as usize]) } else { own }
    }

    #[inline]
    pub fn sum(&self, movers: &[SolverBody], quantity: impl Fn(&SolverBody) -> f64) -> f64 {
        let own = quantity(&movers[self.mover as usize]);
        if let Other::SolverBody(second) = self.other { own + quantity(&movers[second as usize]) } else { own }
    }

    #[inline]
    pub fn key(&self, movers: &[SolverBody]) -> [u32; 2] {
        let slot = |id: u32| movers[id as usize].slot as u32;
        [
            slot(self.mover),
            match self.other {
                Other::SolverBody(second) => slot(second),
                Other::Wall(wall) => wall | WALL,
            },
        ]
    }

    #[inline(always)]
    pub fn passage<'a>(&self, setting: &ContactStep<'a>) -> Option<&'a Sweep> {
        setting.passages.get(self.motion as usize)
    }

    #[inline(always)]
    pub fn place(&self, movers: &[SolverBody], setting: &ContactStep, left: f64) -> Vec3 {
        let at_start = left == setting.dt;
        let position = self.relative(movers, |mover| if at_start { mover.start } else { mover.position_at(left) });
        if let Some(passage) = self.passage(setting) { passage.pose(left).to_local(position) } else { position }
    }

    /// A normal at a place, in the world's frame.
    #[inline(always)]
    pub fn outward(&self, normal: Vec3, setting: &ContactStep, left: f64) -> Vec3 {
        if let Some(passage) = self.passage(setting) { passage.pose(left).turn.rotate(normal) } else { normal }
    }

    /// The velocity of its wall, where the mover touches that.
    #[inline(always)]
    pub fn drift(&self, movers: &[SolverBody], normal: Vec3, setting: &ContactStep, left: f64) -> Vec3 {
        let Some(passage) = self.passage(setting) else { return Vec3::ZERO };
        let mover = &movers[self.mover as usize];
        let centre = if left == setting.dt { mover.start } else { mover.position_at(left) };
        passage.velocity(centre - normal * mover.radius, left)
    }

    #[inline(always)]
    pub fn wall_spin(&self, setting: &ContactStep) -> Vec3 {
        if let Some(passage) = self.passage(setting) { passage.spin } else { Vec3::ZERO }
    }

    #[inline(always)]
    pub fn wall_acceleration(&self, setting: &ContactStep) -> Vec3 {
        if let Some(passage) = self.passage(setting) { passage.path.acceleration } else { Vec3::ZERO }
    }

    /// A bound on the acceleration with which a wall that curves or turns can come to meet a mover of this speed.
    #[inline(always)]
    pub fn swerve(&self, movers: &[SolverBody], speed: impl Fn(&SolverBody) -> f64, setting: &ContactStep) -> f64 {
        if self.motion == NONE && self.bend == 0.0 {
            return 0.0;
        }
        let (mover, dt) = (&movers[self.mover as usize], setting.dt);
        let Some(Sweep { path, spin, .. }) = self.passage(setting) else { return self.bend * speed(mover).powi(2) };
        let (spin, pull) = (spin.length(), (mover.acceleration - path.acceleration).length());
        let speed = speed(mover) + path.velocity.length().larger(path.start_velocity.length());
        let arm = (mover.start - path.start).length() + mover.reach + path.reach;
        spin * (2.0 * speed + spin * arm + pull * dt) + self.bend * (speed + spin * arm).powi(2)
    }

    /// What presses it together besides the forces on its movers.
    #[inline(always)]
    fn sway(&self, movers: &[SolverBody], setting: &ContactStep) -> f64 {
        if self.motion == NONE && self.bend == 0.0 {
            return 0.0;
        }
        // Turning presses only what goes round with the wall, however fast that is itself.
        let (mover, normal) = (&movers[self.mover as usize], self.outward(self.side.normal, setting, setting.dt));
        let along = super::friction::across(mover.start_velocity, normal).length();
        along * (along * self.bend + 2.0 * self.wall_spin(setting).length()) + self.wall_acceleration(setting).length()
    }

    /// How far its accelerations can move it in a step.
    #[inline]
    pub fn fall(&self, movers: &[SolverBody], setting: &ContactStep) -> f64 {
        (self.sum(movers, |mover| mover.free_acceleration.taxicab()) + self.sway(movers, setting))
            * setting.dt
            * setting.dt
    }

    /// The impulse that changes the slip by 1 m/s.
    #[inline]
    pub fn slip_mass(&self, movers: &[SolverBody]) -> f64 {
        1.0 / self.sum(movers, |mover| mover.inverse_mass + mover.radius * mover.radius * mover.inverse_inertia)
    }

    #[inline]
    pub fn rolling(&self, movers: &[SolverBody]) -> Option<(f64, f64)> {
        let second = if let Other::SolverBody(second) = self.other { Some(&movers[second as usize]) } else { None };
        rolling(self.bond.rolling_resistance, &movers[self.mover as usize], second)
    }

    /// An earlier impulse, less what its materials no longer give.
    pub fn allowed(&self, impulse: Impulse, movers: &[SolverBody]) -> Impulse {
        let grip = if self.bond.friction > 0.0 { impulse.grip } else { Vec3::ZERO };
        Impulse { grip, roll: self.rolling(movers).map_or(Vec3::ZERO, |_| impulse.roll), ..impulse }
    }

    /// The gap and the normal at a place.
    #[inline(always)]
    pub fn gap(&self, position: Vec3, setting: &ContactStep) -> Nearest {
        let nearest = match self.other {
            Other::Wall(wall) => setting.scenery.walls[wall as usize].surface.nearest(position),
            // Centres that coincide may part in any direction.
            Other::SolverBody(_) => {
                Nearest { distance: position.length(), normal: position.direction().unwrap_or(Vec3::Y) }
            }
        };
        Nearest { distance: nearest.distance - self.clearance, ..nearest }
    }

    /// The gap and the normal to the whole plane of a triangle, or the whole cylinder of a trough, while the mover is not
    /// below the level of that face. Such a mover can meet only the face, or graze an edge, so it crosses seams unhindered.
    #[inline]
    pub fn level(&self, position: Vec3, setting: &ContactStep) -> Option<Nearest> {
        let Other::Wall(wall) = self.other else { return None };
        let wall = &setting.scenery.walls[wall as usize];
        let face = wall.surface.whole_face(position)?;
        // An edge this little above the level would lean the normal by under 2°, and is taken for a seam.
        let slop = 5e-4 * self.clearance + setting.skin() * (position.taxicab() + wall.scale);
        Some(Nearest { distance: face.distance - self.clearance, ..face }).filter(|face| face.distance >= -slop)
    }

    /// Whether it ends the step beside the rim of a thin wall, and below the level of its face.
    pub fn is_at_an_edge(&self, movers: &[SolverBody], setting: &ContactStep) -> bool {
        let (Other::Wall(wall), end) = (self.other, self.place(movers, setting, 0.0)) else { return false };
        let surface = &setting.scenery.walls[wall as usize].surface;
        surface.whole_face(end).is_some_and(|face| face.distance < surface.nearest(end).distance)
            && self.level(end, setting).is_none()
    }

    #[inline]
    pub fn anchor_at(&mut self, position: Vec3, setting: &ContactStep) {
        (self.anchor, self.side) =
            (position, self.level(position, setting).unwrap_or_else(|| self.gap(position, setting)));
    }

    /// Whether a place is on the far side of the other, as seen from the anchor.
    #[inline]
    pub fn has_crossed(&self, position: Vec3, setting: &ContactStep) -> bool {
        match self.other {
            Other::Wall(wall) => setting.scenery.walls[wall as usize].surface.is_crossed(self.anchor, position),
            Other::SolverBody(_) => position.dot(self.side.normal) < 0.0,
        }
    }

    /// Whether a straight move goes through a wall with no thickness, or so deep into it that rounding might.
    pub fn is_through(&self, from: Vec3, to: Vec3, setting: &ContactStep) -> bool {
        let Other::Wall(wall) = self.other else { return false };
        let surface = &setting.scenery.walls[wall as usize].surface;
        let is_deep = || surface.nearest(to).distance < surface.nearest(from).distance.min(self.clearance / 2.0);
        surface.is_thin() && (surface.is_crossed(from, to) || is_deep())
    }

    /// The gap and the normal at the end of the step. A pair that has sunk right through counts as deep, and not as clear.
    #[inline]
    pub fn end_gap(&self, movers: &[SolverBody], setting: &ContactStep) -> Nearest {
        let end = self.place(movers, setting, 0.0);
        let Nearest { distance, normal } = if self.has_crossed(end, setting) {
            Nearest { distance: self.side.distance + self.side.normal.dot(end - self.anchor), ..self.side }
        } else {
            self.gap(end, setting)
        };
        Nearest { distance, normal: self.outward(normal, setting, 0.0) }
    }

    #[inline]
    pub fn end_normal(&self, movers: &[SolverBody], setting: &ContactStep) -> Vec3 {
        let level = self
            .level(self.place(movers, setting, 0.0), setting)
            .filter(|face| face.normal.dot(self.side.normal) > 0.0);
        level.map_or_else(|| self.end_gap(movers, setting).normal, |face| self.outward(face.normal, setting, 0.0))
    }

    /// The speed of approach below which it rests instead of bouncing: what its acceleration adds in one step.
    ///
    /// Being no fixed speed, this lets slow balls swap velocities wherever nothing presses them together. Two balls in
    /// a stack fall alike, so a pair known to be pressed goes by their whole accelerations.
    #[inline]
    pub fn resting_speed(&self, movers: &[SolverBody], normal: Vec3, setting: &ContactStep) -> f64 {
        let closing = |acceleration: fn(&SolverBody) -> Vec3| -self.relative(movers, acceleration).dot(normal);
        let mut acceleration = closing(|mover| mover.free_acceleration).larger(closing(|mover| mover.acceleration));
        if self.load != NONE {
            acceleration = acceleration.larger(self.sum(movers, |mover| mover.free_acceleration.length()));
        }
        let mut noise = 4.0 * setting.epsilon * self.sum(movers, |mover| mover.velocity.taxicab());
        if let Other::SolverBody(_) = self.other {
            // Spheres that only graze are found touching a hair early, when they still seem to approach.
            noise += 1e-5 * self.relative(movers, |mover| mover.velocity).taxicab();
        }
        // A little over one step's worth, since exactly that much is common and must not hang on rounding.
        ((acceleration.larger(0.0) + self.sway(movers, setting)) * setting.dt * 1.01)
            .larger(self.sustained_speed(movers, normal, setting))
            + noise
    }

    /// Euler's method gives a hop more energy the longer it lasts, so an inelastic ball would hop for ever at the speed
    /// 2e/(1 − e²)·a·dt, where that balances the loss. Its path lags its velocity by ½·a·dt, which is how it is known.
    /// Hops of more than ten steps' worth are left to show, as the method's error.
    #[inline]
    fn sustained_speed(&self, movers: &[SolverBody], normal: Vec3, setting: &ContactStep) -> f64 {
        let (e, lag) = (self.rebound(setting), self.relative(movers, |mover| mover.velocity - mover.slope_at(0.0)));
        if e < 1.0 { -2.0 * lag.dot(normal) * (1.0 + 2.0 * e / (1.0 - e * e)).smaller(10.0) } else { 0.0 }
    }

    /// The fraction of its speed of approach that an impact gives back.
    #[inline]
    pub fn rebound(&self, setting: &ContactStep) -> f64 {
        self.bond.restitution * (1.0 - setting.materials.impact_damping)
    }

    #[inline]
    pub fn is_dead(&self, setting: &ContactStep) -> bool {
        self.bond.restitution == 0.0 && setting.materials.impact_damping == 0.0
    }
}

/// Where two resist rolling: the most torque for each unit of normal force, and their reduced moment of inertia.
#[inline]
pub fn rolling(resistance: f64, first: &SolverBody, second: Option<&SolverBody>) -> Option<(f64, f64)> {
    let (radius, ease) = second.map_or((first.radius, first.inverse_inertia), |second| {
        (first.radius * second.radius / (first.radius + second.radius), first.inverse_inertia + second.inverse_inertia)
    });
    (resistance * radius * ease > 0.0).then(|| (resistance * radius, 1.0 / ease))
}
