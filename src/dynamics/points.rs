//! The one store of points, as a structure of arrays. A rigid sphere is a point with a radius, an orientation and a
//! spin. A point's place in the arrays is its slot, which is never its name.

use crate::base::math::{Quat, Real, Vec3};
use std::ops::Range;

/// One array for each axis.
#[derive(Clone, Default)]
pub struct Columns<R>(pub [Vec<R>; 3]);

impl<R: Real> Columns<R> {
    fn zeros(length: usize) -> Self {
        Self(std::array::from_fn(|_| vec![R::ZERO; length]))
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Vec3<R> {
        Vec3::new(self.0[0][slot], self.0[1][slot], self.0[2][slot])
    }

    #[inline]
    pub fn iter(&self, slots: Range<usize>) -> impl Iterator<Item = Vec3<R>> {
        let [x, y, z] = &self.0;
        let (x, y, z) = (&x[slots.clone()], &y[slots.clone()], &z[slots]);
        x.iter().zip(y).zip(z).map(|((&x, &y), &z)| Vec3::new(x, y, z))
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, value: Vec3<R>) {
        [self.0[0][slot], self.0[1][slot], self.0[2][slot]] = value.to_array();
    }
}

/// A copy of one point's entries.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub position: Vec3,
    pub velocity: Vec3,
    pub orientation: Quat,
    /// The angular velocity, in the world's frame.
    pub spin: Vec3,
    pub mass: f64,
    pub radius: f64,
    /// The moment of inertia over m·r².
    pub inertia_factor: f64,
}

impl Point {
    pub const AT_REST: Self = Self {
        position: Vec3::ZERO,
        velocity: Vec3::ZERO,
        orientation: Quat::IDENTITY,
        spin: Vec3::ZERO,
        mass: 1.0,
        radius: 0.0,
        inertia_factor: 0.4,
    };

    /// The moment of inertia of a sphere, which is the same about every axis.
    #[inline]
    pub fn inertia(&self) -> f64 {
        self.inertia_factor * self.mass * self.radius * self.radius
    }

    #[inline]
    pub fn momentum(&self) -> Vec3 {
        self.velocity * self.mass
    }

    /// About the origin.
    pub fn angular_momentum(&self) -> Vec3 {
        self.position.cross(self.momentum()) + self.spin * self.inertia()
    }

    /// Of its centre's motion, and of its spin.
    #[inline]
    pub fn kinetic_energy(&self) -> (f64, f64) {
        (0.5 * self.mass * self.velocity.length_squared(), 0.5 * self.inertia() * self.spin.length_squared())
    }

    /// The numbers that a step changes.
    pub fn motion(&self) -> impl Iterator<Item = f64> {
        let vectors = [self.position, self.velocity, self.spin];
        vectors.into_iter().flat_map(Vec3::to_array).chain(self.orientation.to_array())
    }
}

/// What has happened to the springs and the elements that join the points. Both lists are empty where neither can matter.
#[derive(Clone, Default)]
pub struct Damage {
    pub broken: Vec<bool>,
    /// As XPBD last solved them, or else NaN.
    pub strains: Vec<f64>,
}

impl Damage {
    pub fn new(elements: usize) -> Self {
        Self { broken: vec![false; elements], strains: vec![f64::NAN; elements] }
    }

    /// There is none where the positions tell it.
    #[inline]
    pub fn strain(&self, element: usize) -> Option<f64> {
        self.strains.get(element).copied().filter(|strain| !strain.is_nan())
    }
}

/// What the fluids were found to be like, as the last step ended.
#[derive(Clone, Default)]
pub struct FluidState<R> {
    /// By slot. It is empty in a scene without fluids.
    pub density: Vec<R>,
    /// By slot, what an implicit solver last found for the pressure, in its own units. The next solve starts from it.
    pub pressure: Vec<R>,
    /// The sub-step that is under way, or else the last.
    pub step: f64,
    /// The energy in each.
    pub compression: f64,
    pub surface: f64,
    /// The most that any particle's density has grown by, as a factor, and its largest acceleration.
    pub squeeze: f64,
    pub hardest: f64,
}

impl<R: Real> FluidState<R> {
    /// The solved pressure of a slot, which is 0 where none is kept.
    pub fn pressure_at(&self, slot: usize) -> R {
        self.pressure.get(slot).copied().unwrap_or(R::ZERO)
    }

    /// Gives a slot the pressure of the particle that has come to it, where pressures are kept.
    pub fn set_pressure(&mut self, slot: usize, pressure: R) {
        self.pressure.get_mut(slot).into_iter().for_each(|own| *own = pressure);
    }
}

#[derive(Clone)]
pub struct Points<R> {
    pub position: Columns<R>,
    pub velocity: Columns<R>,
    pub mass: Vec<R>,
    /// These four are empty in a scene of plain points.
    pub radius: Vec<R>,
    pub inertia_factor: Vec<R>,
    pub orientation: Vec<Quat<R>>,
    pub spin: Columns<R>,
    /// The slots that each emitter or fluid is not using, in order. What they hold counts for nothing.
    pub vacant: Vec<Range<usize>>,
    pub wear: Damage,
    pub wet: FluidState<R>,
}

/// The runs of some slots that are not vacant.
pub struct Living<'a> {
    pub slots: Range<usize>,
    pub vacant: &'a [Range<usize>],
}

impl Iterator for Living<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        while !self.slots.is_empty() {
            let gap = self.vacant.split_off_first().cloned().unwrap_or(usize::MAX..usize::MAX);
            let run = self.slots.start..gap.start.min(self.slots.end);
            self.slots.start = self.slots.start.max(gap.end);
            if !run.is_empty() {
                return Some(run);
            }
        }
        None
    }
}

impl<R: Real> Points<R> {
    /// `rigid` says whether any of them will have a radius or an orientation.
    pub fn new(count: usize, rigid: bool) -> Self {
        let rigid = if rigid { count } else { 0 };
        Self {
            position: Columns::zeros(count),
            velocity: Columns::zeros(count),
            mass: vec![R::ONE; count],
            radius: vec![R::ZERO; rigid],
            inertia_factor: vec![R::ONE; rigid],
            orientation: vec![Quat::IDENTITY; rigid],
            spin: Columns::zeros(rigid),
            vacant: Vec::new(),
            wear: Damage::default(),
            wet: FluidState::default(),
        }
    }

    #[inline]
    pub fn living(&self, slots: Range<usize>) -> Living<'_> {
        Living { slots, vacant: &self.vacant }
    }

    /// How many points there are, which is fewer than the slots where some are vacant.
    pub fn population(&self) -> usize {
        self.len() - self.vacant.iter().map(Range::len).sum::<usize>()
    }

    pub fn len(&self) -> usize {
        self.mass.len()
    }

    #[inline]
    pub fn is_rigid(&self) -> bool {
        !self.radius.is_empty()
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Point {
        let mut point = Point {
            position: self.position.get(slot).cast(),
            velocity: self.velocity.get(slot).cast(),
            mass: self.mass[slot].to_f64(),
            ..Point::AT_REST
        };
        if self.is_rigid() {
            point.radius = self.radius[slot].to_f64();
            point.inertia_factor = self.inertia_factor[slot].to_f64();
            point.orientation = self.orientation[slot].cast();
            point.spin = self.spin.get(slot).cast();
        }
        point
    }

    pub fn set(&mut self, slot: usize, point: Point) {
        self.position.set(slot, point.position.cast());
        self.velocity.set(slot, point.velocity.cast());
        self.mass[slot] = R::of(point.mass);
        if self.is_rigid() {
            self.radius[slot] = R::of(point.radius);
            self.inertia_factor[slot] = R::of(point.inertia_factor);
            self.orientation[slot] = point.orientation.cast();
            self.spin.set(slot, point.spin.cast());
        }
    }

    #[inline]
    pub fn set_motion(&mut self, slot: usize, position: Vec3, velocity: Vec3) {
        self.position.set(slot, position.cast());
        self.velocity.set(slot, velocity.cast());
    }

    /// The same points in f64.
    pub fn widened(&self) -> Points<f64> {
        let mut wide = Points::new(self.len(), self.is_rigid());
        (0..self.len()).for_each(|slot| wide.set(slot, self.get(slot)));
        (wide.vacant, wide.wear) = (self.vacant.clone(), self.wear.clone());
        let FluidState { step, compression, surface, squeeze, hardest, .. } = self.wet;
        let [density, pressure] =
            [&self.wet.density, &self.wet.pressure].map(|column| column.iter().map(|own| own.to_f64()).collect());
        wide.wet = FluidState { density, pressure, step, compression, surface, squeeze, hardest };
        wide
    }

    /// Takes over what steps change from another state of the same points, without allocating.
    pub fn copy_motion_from(&mut self, other: &Self) {
        self.position.0.clone_from(&other.position.0);
        self.velocity.0.clone_from(&other.velocity.0);
        self.spin.0.clone_from(&other.spin.0);
        self.orientation.clone_from(&other.orientation);
        self.wear.broken.clone_from(&other.wear.broken);
        self.wear.strains.clone_from(&other.wear.strains);
        self.wet.density.clone_from(&other.wet.density);
        self.wet.pressure.clone_from(&other.wet.pressure);
        let FluidState { density, pressure, .. } = std::mem::take(&mut self.wet);
        self.wet = FluidState { density, pressure, ..other.wet };
        if !self.vacant.is_empty() {
            self.mass.clone_from(&other.mass);
            self.vacant.clone_from(&other.vacant);
        }
    }
}
