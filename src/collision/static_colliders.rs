//! The obstacles of a scene, arranged so that the ones near a point are quick to find.

use super::geometry::{Ball, Bounds, Nearest, Surface, Tree};
use super::{KinematicState, Motion};
use crate::base::math::{Real, Register, Vec3};
use crate::dynamics::contact::ContactStep;
use crate::dynamics::contact::mover::NONE;

#[derive(Clone)]
pub struct Wall {
    pub surface: Surface,
    pub finish: u32,
    /// Its place among the motions, or [`NONE`].
    pub motion: u32,
    /// The size of its coordinates, which sets how much rounding to expect.
    pub scale: f64,
}

/// These take a stance for each of the scenery's motions.
impl Wall {
    #[inline(always)]
    pub fn nearest(&self, point: Vec3, stances: &[KinematicState]) -> Nearest {
        let Some(KinematicState { pose, .. }) = stances.get(self.motion as usize) else {
            return self.surface.nearest(point);
        };
        let lie = self.surface.nearest(pose.to_local(point));
        Nearest { normal: pose.turn.rotate(lie.normal), ..lie }
    }

    pub fn is_crossed(&self, from: Vec3, to: Vec3, stances: &[KinematicState]) -> bool {
        match stances.get(self.motion as usize) {
            Some(KinematicState { pose, .. }) => self.surface.is_crossed(pose.to_local(from), pose.to_local(to)),
            None => self.surface.is_crossed(from, to),
        }
    }

    #[inline(always)]
    pub fn velocity(&self, point: Vec3, stances: &[KinematicState]) -> Vec3 {
        if let Some(stance) = stances.get(self.motion as usize) { stance.velocity(point) } else { Vec3::ZERO }
    }
}

/// Walls that keep their places among each other.
#[derive(Clone)]
struct Fixture {
    /// Those without end, which no tree can hold.
    planes: Vec<u32>,
    finite: Tree,
}

#[derive(Clone)]
pub struct StaticColliders {
    pub walls: Vec<Wall>,
    still: Fixture,
    moving: Vec<Fixture>,
    /// One for each of those, with its obstacle's place in the scene.
    pub motions: Vec<(usize, Motion)>,
    /// The space that the half-spaces along the axes leave open: a container's inside, or all that is above a floor.
    open: Bounds,
    /// Whether those are all the walls.
    pub boxed: bool,
    /// Whether they are all the walls that move or have no end.
    has_plain_planes: bool,
    pub has_thin_walls: bool,
}

impl Fixture {
    fn new<'a>(walls: impl Iterator<Item = (u32, &'a Wall)>) -> Self {
        let (mut planes, mut boxes) = (Vec::new(), Vec::new());
        for (id, wall) in walls {
            match wall.surface.bounds() {
                Some(bounds) => boxes.push((id, bounds)),
                None => planes.push(id),
            }
        }
        Self { planes, finite: Tree::new(&boxes) }
    }
}

impl ContactStep<'_> {
    /// Visits the walls that may touch a ball during the step.
    #[inline]
    pub fn touching(&self, ball: Ball, mut visit: impl FnMut(u32)) {
        let scenery = self.scenery;
        if !scenery.is_clear(
            ball.centre,
            ball.centre,
            ball.radius + 4.0 * self.skin() * (ball.centre.taxicab() + ball.radius + 1.0),
        ) {
            scenery.touching(ball, self.skin(), &mut visit);
            for (fixture, passage) in scenery.moving.iter().zip(self.passages) {
                let radius = ball.radius + passage.travel(ball.centre, ball.radius);
                let seen = Ball { centre: passage.pose(self.dt).to_local(ball.centre), radius };
                scenery.search(fixture, seen, self.skin(), &mut visit);
            }
        }
    }
}

impl StaticColliders {
    /// Takes each obstacle's surfaces, the number of its finish, and its motion.
    pub fn new(obstacles: Vec<(Vec<Surface>, u32, Option<Motion>)>) -> Self {
        let (mut walls, mut moving, mut motions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut min, mut max) = (Bounds::EVERYTHING.min.to_array(), Bounds::EVERYTHING.max.to_array());
        let (mut boxed, mut has_plain_planes) = (true, true);
        for (index, (surfaces, finish, motion)) in obstacles.into_iter().enumerate() {
            let (first, number) = (walls.len(), if motion.is_some() { motions.len() as u32 } else { NONE });
            for surface in surfaces {
                let axis = |normal: Vec3| Vec3::AXES.iter().position(|&axis| axis == normal && motion.is_none());
                match surface {
                    Surface::HalfSpace(plane) if let Some(k) = axis(plane.normal) => min[k] = min[k].max(plane.offset),
                    Surface::HalfSpace(plane) if let Some(k) = axis(-plane.normal) => {
                        max[k] = max[k].min(-plane.offset)
                    }
                    _ => {
                        (boxed, has_plain_planes) =
                            (false, has_plain_planes && surface.bounds().is_some() && motion.is_none())
                    }
                }
                let scale = match (surface, surface.bounds()) {
                    (Surface::HalfSpace(plane) | Surface::Sheet(plane), _) => plane.offset.abs(),
                    (Surface::Trough(trough), _) => trough.centre.taxicab() + trough.radius + trough.half_length,
                    (_, bounds) => {
                        bounds.map_or(0.0, |bounds| bounds.centre().taxicab() + bounds.size().length() / 2.0)
                    }
                };
                let scale = scale + motion.as_ref().map_or(0.0, |motion| motion.pivot.taxicab());
                walls.push(Wall { surface, finish, motion: number, scale });
            }
            if let Some(motion) = motion {
                moving.push(Fixture::new((first as u32..).zip(&walls[first..])));
                motions.push((index, motion));
            }
        }
        let still = Fixture::new((0..).zip(&walls).filter(|(_, wall)| wall.motion == NONE));
        let (open, has_thin_walls) =
            (Bounds { min: min.into(), max: max.into() }, walls.iter().any(|wall| wall.surface.is_thin()));
        Self { walls, still, moving, motions, open, boxed, has_plain_planes, has_thin_walls }
    }

    pub fn plane_count(&self) -> usize {
        self.moving.iter().chain([&self.still]).map(|fixture| fixture.planes.len()).sum()
    }

    /// Visits the walls that a ball touches at one instant.
    pub fn near(&self, ball: Ball, stances: &[KinematicState], visit: &mut dyn FnMut(u32)) {
        self.search(&self.still, ball, 0.0, &mut *visit);
        for (fixture, stance) in self.moving.iter().zip(stances) {
            self.search(fixture, Ball { centre: stance.pose.to_local(ball.centre), ..ball }, 0.0, &mut *visit);
        }
    }

    /// Visits the still walls that a ball touches. `skin` widens it, as a fraction of the size of the coordinates.
    #[inline]
    pub fn touching(&self, ball: Ball, skin: f64, visit: impl FnMut(u32)) {
        self.search(&self.still, ball, skin, visit);
    }

    #[inline]
    fn search(&self, fixture: &Fixture, ball: Ball, skin: f64, mut visit: impl FnMut(u32)) {
        let radius = ball.radius + skin * (ball.centre.taxicab() + ball.radius);
        for &id in &fixture.planes {
            let wall = &self.walls[id as usize];
            if wall.surface.nearest(ball.centre).distance <= radius + skin * wall.scale {
                visit(id);
            }
        }
        let try_wall = |id: u32| {
            let wall = &self.walls[id as usize];
            let is_near = |nearest: Nearest| nearest.distance <= radius + skin * wall.scale;
            if wall.surface.whole_face(ball.centre).is_none_or(is_near) && is_near(wall.surface.nearest(ball.centre)) {
                visit(id);
            }
            true
        };
        let margin = Vec3::splat(radius + skin * fixture.finite.scale());
        fixture.finite.overlapping(&Bounds { min: ball.centre - margin, max: ball.centre + margin }, try_wall);
    }

    /// Whether a suspect, which stays within this ball, is worth solving for.
    #[inline]
    pub fn may_stop(&self, ball: Ball, skin: f64) -> bool {
        let mut near = self.boxed || !self.moving.is_empty();
        if !near {
            self.touching(ball, skin, |_| near = true);
        }
        near
    }

    /// Whether a point that stays this near a straight move is sure to touch nothing. It is far quicker than [`Self::may_stop`].
    #[inline]
    pub fn is_clear(&self, from: Vec3, to: Vec3, margin: f64) -> bool {
        let path = Bounds { min: from.min(to) - Vec3::splat(margin), max: from.max(to) + Vec3::splat(margin) };
        let room = (path.min - self.open.min).min(self.open.max - path.max);
        let mut is_clear = self.has_plain_planes && room.x > 0.0 && room.y > 0.0 && room.z > 0.0;
        if is_clear && !self.boxed {
            self.still.finite.overlapping(&path, |_| {
                is_clear = false;
                false
            });
        }
        is_clear
    }

    /// Visits each point, of those with no radius and these end positions, that may have touched a wall of a box.
    ///
    /// Only those that end on or beyond its faces have. They are few, so whole blocks are ruled out at once.
    pub fn suspects<R: Real>(&self, end: [&[R]; 3], mut visit: impl FnMut(usize)) {
        let inset = |face: f64, inward: f64| {
            R::of(if face.is_finite() { face + inward * (4.0 * R::EPSILON * face.abs() + 1e-12) } else { face })
        };
        let (low, high) = (
            self.open.min.to_array().map(|face| inset(face, 1.0)),
            self.open.max.to_array().map(|face| inset(face, -1.0)),
        );
        let ([x, y, z], width, all) = (end, R::Register::WIDTH, R::Register::all);
        let bounds = [[all(low[0]), all(low[1]), all(low[2])], [all(high[0]), all(high[1]), all(high[2])]];
        let whole = x.len() - x.len() % (4 * width);
        for first in (0..whole).step_by(4 * width) {
            let block = [&x[first..][..4 * width], &y[first..][..4 * width], &z[first..][..4 * width]];
            let mut outside = outside_at(block, 0, bounds)
                | outside_at(block, width, bounds)
                | outside_at(block, 2 * width, bounds)
                | outside_at(block, 3 * width, bounds);
            while outside != 0 {
                visit(first + outside.trailing_zeros() as usize);
                outside &= outside - 1;
            }
        }
        let is_outside =
            |&index: &usize| (0..3).any(|axis| end[axis][index] <= low[axis] || end[axis][index] >= high[axis]);
        (whole..x.len()).filter(is_outside).for_each(visit);
    }
}

/// A bit for each point of one register that is not within the bounds, at its place in the block.
#[inline(always)]
fn outside_at<R: Real>([x, y, z]: [&[R]; 3], first: usize, [low, high]: [[R::Register; 3]; 2]) -> u32 {
    let (end, read) = (first + R::Register::WIDTH, R::Register::read);
    R::Register::outside([read(&x[first..end]), read(&y[first..end]), read(&z[first..end])], low, high) << first
}
