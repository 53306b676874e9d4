//! The obstacles of a scene, arranged so that the ones near a point are quick to find.

use crate::geometry::{Ball, Bounds, Grid, Surface};
use crate::math::{Real, Register, Vec3};

#[derive(Clone)]
pub struct Wall {
    pub surface: Surface,
    pub restitution: Option<f64>,
    /// The size of its coordinates, which sets how much rounding to expect.
    pub(super) scale: f64,
}

#[derive(Clone)]
pub struct Scenery {
    pub walls: Vec<Wall>,
    /// The walls without end, which no grid can hold.
    planes: Vec<u32>,
    finite: Grid,
    /// Boxes that hold those in the grid: one each, or one for all where there are many.
    clutter: Vec<Bounds>,
    /// The space that the half-spaces along the axes leave open: a container's inside, or all that is above a floor.
    open: Bounds,
    /// Whether those are all the walls.
    pub boxed: bool,
    /// Whether they are all the walls without end.
    has_plain_planes: bool,
}

impl Scenery {
    /// Takes each surface with its own restitution, if it has one.
    pub fn new(surfaces: Vec<(Surface, Option<f64>)>) -> Self {
        let (mut planes, mut finite, mut walls) = (Vec::new(), Vec::new(), Vec::new());
        let (mut min, mut max) = (Bounds::EVERYTHING.min.to_array(), Bounds::EVERYTHING.max.to_array());
        let (mut boxed, mut has_plain_planes) = (true, true);
        let mut enlist = |id: u32, ball: Ball| {
            finite.push((id, ball));
            ball.centre.taxicab() + ball.radius
        };
        for (id, (surface, restitution)) in (0..).zip(surfaces) {
            let scale = match surface {
                Surface::HalfSpace(plane) | Surface::Sheet(plane) => {
                    planes.push(id);
                    plane.offset.abs()
                }
                Surface::Triangle(triangle) => enlist(id, triangle.ball()),
                Surface::Convex(convex) => enlist(id, convex.ball()),
            };
            let axis = |normal: Vec3| Vec3::AXES.iter().position(|&axis| axis == normal);
            match surface {
                Surface::HalfSpace(plane) if let Some(k) = axis(plane.normal) => min[k] = min[k].max(plane.offset),
                Surface::HalfSpace(plane) if let Some(k) = axis(-plane.normal) => max[k] = max[k].min(-plane.offset),
                _ => (boxed, has_plain_planes) = (false, has_plain_planes && surface.bounds().is_some()),
            }
            walls.push(Wall { surface, restitution, scale });
        }
        let mut grid = Grid::default();
        grid.fill(finite.into_iter());
        let mut clutter: Vec<Bounds> = walls.iter().filter_map(|wall| wall.surface.bounds()).collect();
        if clutter.len() > 8 {
            let both = |all: Bounds, one: &Bounds| Bounds { min: all.min.min(one.min), max: all.max.max(one.max) };
            clutter = vec![clutter.iter().fold(Bounds::EMPTY, both)];
        }
        let open = Bounds { min: min.into(), max: max.into() };
        Self { walls, planes, finite: grid, clutter, open, boxed, has_plain_planes }
    }

    pub fn plane_count(&self) -> usize {
        self.planes.len()
    }

    /// Visits the walls that a ball touches. `skin` widens it, as a fraction of the size of the coordinates.
    #[inline]
    pub fn touching(&self, ball: Ball, skin: f64, mut visit: impl FnMut(u32)) {
        let radius = ball.radius + skin * (ball.centre.taxicab() + ball.radius);
        let mut try_wall = |id: u32| {
            let wall = &self.walls[id as usize];
            if wall.surface.nearest(ball.centre).distance <= radius + skin * wall.scale {
                visit(id);
            }
        };
        self.planes.iter().copied().for_each(&mut try_wall);
        self.finite.touching(Ball { radius, ..ball }, try_wall);
    }

    /// Whether a suspect, which stays within this ball, is worth solving for.
    #[inline]
    pub fn may_stop(&self, ball: Ball, skin: f64) -> bool {
        let mut near = self.boxed;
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
        self.has_plain_planes
            && (room.x > 0.0 && room.y > 0.0 && room.z > 0.0)
            && !self.clutter.iter().any(|bounds| bounds.overlaps(&path))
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
        let ([x, y, z], width) = (end, R::Register::WIDTH);
        let whole = x.len() - x.len() % width;
        let (all, read) = (R::Register::all, R::Register::read);
        let bounds = ([all(low[0]), all(low[1]), all(low[2])], [all(high[0]), all(high[1]), all(high[2])]);
        let (y, z, mut first) = (&y[..whole], &z[..whole], 0);
        while first + width <= whole {
            let points =
                [read(&x[first..first + width]), read(&y[first..first + width]), read(&z[first..first + width])];
            let mut outside = R::Register::outside(points, bounds.0, bounds.1);
            while outside != 0 {
                visit(first + outside.trailing_zeros() as usize);
                outside &= outside - 1;
            }
            first += width;
        }
        let is_outside =
            |&index: &usize| (0..3).any(|axis| end[axis][index] <= low[axis] || end[axis][index] >= high[axis]);
        (whole..x.len()).filter(is_outside).for_each(visit);
    }
}
