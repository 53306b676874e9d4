//! What one contact of a crowd does in one sweep. It is written once, for a number or for a batch of four.

use crate::base::math::{Number, Vec3};
use crate::dynamics::contact::friction::{across, slip, within};

/// Overlap up to this fraction of the distance at which two touch is left alone, so that a pile can be still.
pub const SLOP: f64 = 0.004;

/// What a sweep needs of a contact. The impulses are those of one sub-step, on the first body. The normal stays as it is
/// when the step begins.
#[derive(Clone, Copy, Default)]
pub struct Touch<L> {
    pub normal: Vec3<L>,
    /// The speed that would close its gap in one sub-step. It is negative where they overlap.
    pub room: L,
    /// The impulses that change the speed of parting, and the slip, by 1 m/s.
    pub mass: L,
    pub slip_mass: L,
    pub friction: L,
    pub push: L,
    pub grip: Vec3<L>,
    /// What sliding has taken so far, times `slip_mass`.
    pub heat: L,
    /// Positive once it has done anything.
    pub effect: L,
}

/// How a contact lies: its gap if neither body were to move in the step, and the distance at which the two touch.
#[derive(Clone, Copy, Default)]
pub struct Fit<L> {
    pub gap: L,
    pub clearance: L,
}

/// What a contact is made from. The load of the last step is per unit of reduced mass and of time.
#[derive(Clone, Copy, Default)]
pub struct Seed<L> {
    /// The first body's centre, from the second's.
    pub offset: Vec3<L>,
    pub clearance: L,
    /// The sums of the two bodies'.
    pub lightness: L,
    pub nimbleness: L,
    pub friction: L,
    pub push: L,
    pub grip: Vec3<L>,
}

/// What only rolling resistance and moving walls need.
#[derive(Clone, Copy, Default)]
pub struct Extra<L> {
    /// The velocity of the wall.
    pub drift: Vec3<L>,
    pub roll: Vec3<L>,
    /// The most turning impulse for each unit of `push`, and the one that changes the relative spin by 1 rad/s.
    pub arm: L,
    pub inertia: L,
    /// What rolling has taken so far, times `inertia`.
    pub heat: L,
    /// What a moving wall has given so far.
    pub work: L,
}

impl<L: Number> Touch<L> {
    #[inline(always)]
    pub fn start(&mut self, seed: &Seed<L>, step: L, per_second: L) -> Fit<L> {
        let (one, distance) = (L::constant(1.0), seed.offset.length_squared().square_root());
        let (normal, mass, gap) = (seed.offset * (one / distance), one / seed.lightness, distance - seed.clearance);
        (self.normal, self.room, self.friction) = (normal, gap * per_second, seed.friction);
        (self.mass, self.slip_mass) = (mass, one / (seed.lightness + seed.nimbleness));
        (self.push, self.grip) = (seed.push * (mass * step), across(seed.grip, normal) * (mass * step));
        (self.heat, self.effect) = (L::constant(0.0), L::constant(0.0));
        Fit { gap, clearance: seed.clearance }
    }

    #[inline(always)]
    pub fn impulse(&self) -> Vec3<L> {
        self.normal * self.push + self.grip
    }

    /// Improves the push. Returns the change, and the grip that would stop the slip. The pair may close its gap within
    /// the sub-step, and no more. An overlap is only kept from growing, since undoing it by force would launch the pair.
    #[inline(always)]
    pub fn press(&mut self, velocity: Vec3<L>, spins: Vec3<L>) -> [Vec3<L>; 2] {
        let (parting, before) = (velocity.dot(self.normal), self.push);
        self.push = (before - (parting + self.room.positive_part()) * self.mass).positive_part();
        (self.room, self.effect) = (self.room + parting + (self.push - before) / self.mass, self.effect + self.push);
        [self.normal * (self.push - before), self.grip - slip(velocity, spins, self.normal) * self.slip_mass]
    }

    /// Gives as much of that grip as friction allows, and returns the change.
    #[inline(always)]
    pub fn rub(&mut self, wanted: Vec3<L>) -> Vec3<L> {
        let limit = self.friction * self.push;
        let (grip, shortfall) = within(wanted, limit);
        self.heat = self.heat + limit * shortfall;
        grip - std::mem::replace(&mut self.grip, grip)
    }

    /// The same for the turning impulse, given the relative spin.
    #[inline(always)]
    pub fn brake(&self, extra: &mut Extra<L>, twist: Vec3<L>) -> Vec3<L> {
        let limit = extra.arm * self.push;
        let (roll, shortfall) = within(extra.roll - twist * extra.inertia, limit);
        extra.heat = extra.heat + limit * shortfall;
        roll - std::mem::replace(&mut extra.roll, roll)
    }

    /// Takes away some of an overlap by position alone, given how far the two have moved relative to each other. Returns
    /// the push, as mass times distance.
    #[inline(always)]
    pub fn part(&mut self, fit: &Fit<L>, shift: Vec3<L>) -> Vec3<L> {
        let most = fit.clearance * L::constant(crate::dynamics::contact::pairs::PUSH / 2.0);
        let depth = (L::constant(-SLOP) * fit.clearance - fit.gap - shift.dot(self.normal)).positive_part();
        let depth = depth - (depth - most).positive_part();
        self.effect = self.effect + depth;
        self.normal * (depth * self.mass)
    }
}
