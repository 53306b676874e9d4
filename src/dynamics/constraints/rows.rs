//! Constraint rows: the one form in which every rod, weld and contact reaches a solver.
//!
//! A **row** is one scalar condition C on the bodies. Its Jacobian J serves three levels, each with a bias of its own:
//!
//! | Level | The solver holds | The multiplier λ is |
//! |---|---|---|
//! | position | J·Δx + C = 0 | a mass times a distance |
//! | velocity | Ċ = J·v + ∂C/∂t = 0 | an impulse |
//! | acceleration | C̈ = J·a + J̇·v + ∂²C/∂t² = 0 | a force |
//!
//! The bodies then change by M⁻¹·Jᵀ·λ. A **constraint** is one to three rows that share a bound on their multipliers, and
//! keeps each of its quantities as a vector with a component for each row. Every row is a length, so an angle is multiplied
//! by a lever arm. That makes the multipliers comparable, which their least norm needs.

use crate::base::math::Vec3;
use crate::collision::KinematicState;
use crate::dynamics::points::Point;
use std::ops::{Add, AddAssign, Mul, Range};

/// A linear and an angular vector of one body: a velocity, an acceleration or a displacement, or a block of a Jacobian.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Twist {
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Twist {
    pub const ZERO: Self = Self { linear: Vec3::ZERO, angular: Vec3::ZERO };

    /// The velocity and the angular velocity of a body.
    #[inline]
    pub fn of(point: &Point) -> Self {
        Self { linear: point.velocity, angular: point.angular_velocity }
    }

    /// The Jacobian block of a body's material at `arm` from its centre, along `direction`.
    #[inline]
    pub fn at_arm(direction: Vec3, arm: Vec3) -> Self {
        Self { linear: direction, angular: arm.cross(direction) }
    }

    /// The Jacobian block of a body's rotation about `axis`.
    #[inline]
    pub fn about(axis: Vec3) -> Self {
        Self { linear: Vec3::ZERO, angular: axis }
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f64 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }
}

impl Add for Twist {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl AddAssign for Twist {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Twist {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

/// One body's block of the inverse mass matrix M⁻¹. The default is a body that cannot move.
#[derive(Clone, Copy, Default)]
pub struct InverseMass {
    /// The inverse mass 1/m, in 1/kg.
    pub linear: f64,
    /// The inverse moment of inertia 1/I in 1/(kg·m²), which is zero for a point.
    pub angular: f64,
}

impl InverseMass {
    /// The inverse mass of a free point or sphere.
    pub fn of(point: &Point) -> Self {
        Self { linear: 1.0 / point.mass, angular: if point.radius > 0.0 { 1.0 / point.inertia() } else { 0.0 } }
    }

    /// The change of motion that a force and a torque give.
    #[inline(always)]
    pub fn times(self, wrench: Twist) -> Twist {
        Twist { linear: wrench.linear * self.linear, angular: wrench.angular * self.angular }
    }
}

/// A body as a constraint refers to it. The default is the ground, which cannot move.
#[derive(Clone, Copy, Default)]
pub struct BodyRef {
    /// The body's index in the list of motions that the solver is given.
    pub index: usize,
    pub inverse_mass: InverseMass,
}

/// What a contact or a weld holds a body against.
#[derive(Clone, Copy)]
pub enum Support<'a> {
    /// Another body, which may be fixed.
    Body(BodyRef, &'a Point),
    /// An obstacle, with its state if it moves.
    Obstacle(Option<&'a KinematicState>),
}

/// The derivative of the constraints that a solver works on.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Position,
    Velocity,
    Acceleration,
}

/// The bound on a constraint's multipliers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Bound {
    /// The multipliers may have any value, as a rod's tension may.
    #[default]
    Bilateral,
    /// The one multiplier may not be negative, as a normal force may not.
    Unilateral,
    /// The multipliers lie in a friction cone about the last unilateral constraint before them, which has the same bodies.
    Friction { static_coefficient: f64, kinetic_coefficient: f64 },
}

/// The part that a constraint plays in a solve. Friction plays none while its unilateral constraint is open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// The rows are equations: a rod, a closed contact, or friction that sticks.
    #[default]
    Held,
    /// The multiplier is zero.
    Open,
    /// Kinetic friction opposes a slip along this unit vector, whose components are those of the rows.
    Sliding(Vec3),
    /// A solver has found friction to be on the edge of its cone, against a slip that is about to begin.
    Yielding {
        /// The unit vector along the slip, whose components are those of the rows.
        direction: Vec3,
        /// Whether the slip has broken away, so that the kinetic coefficient applies and not the static one.
        is_kinetic: bool,
        /// The slip over the friction in 1/kg, which is how easily the slip turns sideways.
        compliance: f64,
    },
}

/// One to three rows that share a bound.
#[derive(Clone, Default)]
pub struct Constraint {
    pub bound: Bound,
    pub mode: Mode,
    /// The value C of each row, in m.
    pub error: Vec3,
    /// The size of `error` that is only rounding, in m.
    pub rounding: f64,
    /// The rate ∂C/∂t that a moving obstacle gives each row, in m/s.
    pub velocity_bias: Vec3,
    /// The part of C̈ that does not depend on the bodies' accelerations, in m/s².
    pub acceleration_bias: Vec3,
    /// The rate Ċ in m/s that restitution asks of a unilateral row after an impact.
    pub rebound: f64,
    /// The multiplier λ of each row, from the last solve.
    pub multiplier: Vec3,
    /// The number of rows, which [`Rows::add`] sets.
    pub size: usize,
    /// The range of the constraint's entries in [`Rows::blocks`], which [`Rows::add`] sets.
    pub blocks: Range<usize>,
}

impl Constraint {
    /// What is added to J·motion at a level, to give the number that a held row makes zero.
    #[inline]
    pub fn bias(&self, level: Level) -> Vec3 {
        match level {
            Level::Position => self.error,
            Level::Velocity => self.velocity_bias - Vec3::X * self.rebound,
            Level::Acceleration => self.acceleration_bias,
        }
    }

    #[inline]
    pub fn is_friction(&self) -> bool {
        matches!(self.bound, Bound::Friction { .. })
    }

    /// The coefficient of friction in the constraint's present mode. It is zero for any other bound.
    #[inline]
    pub fn coefficient(&self) -> f64 {
        let Bound::Friction { static_coefficient, kinetic_coefficient } = self.bound else { return 0.0 };
        let is_kinetic = matches!(self.mode, Mode::Sliding(_) | Mode::Yielding { is_kinetic: true, .. });
        if is_kinetic { kinetic_coefficient } else { static_coefficient }
    }
}

/// The columns of a constraint's Jacobian that belong to one body that can move.
#[derive(Clone, Copy)]
pub struct Block {
    pub body: BodyRef,
    /// The index in [`Rows::jacobians`] of the first row's entry. The other rows' entries follow it.
    pub first: usize,
}

/// A list of constraints, with their Jacobians.
#[derive(Clone, Default)]
pub struct Rows {
    pub constraints: Vec<Constraint>,
    pub blocks: Vec<Block>,
    pub jacobians: Vec<Twist>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.constraints.clear();
        self.blocks.clear();
        self.jacobians.clear();
    }

    /// Adds a constraint of `N` rows, given each of its bodies with that body's entry in each row.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, constraint: Constraint, sides: &[(BodyRef, [Twist; N])]) {
        let first_block = self.blocks.len();
        for (body, jacobians) in sides {
            if body.inverse_mass.linear > 0.0 {
                self.blocks.push(Block { body: *body, first: self.jacobians.len() });
                self.jacobians.extend_from_slice(jacobians);
            }
        }
        self.constraints.push(Constraint { size: N, blocks: first_block..self.blocks.len(), ..constraint });
    }

    /// The blocks of one of these constraints.
    #[inline]
    pub fn blocks_of(&self, constraint: &Constraint) -> &[Block] {
        &self.blocks[constraint.blocks.clone()]
    }

    /// A block's entry in a weighted sum of its constraint's rows. With multipliers as the weights, that is Jᵀ·λ.
    #[inline(always)]
    pub fn combine(&self, constraint: &Constraint, block: &Block, weights: Vec3) -> Twist {
        let jacobians = &self.jacobians[block.first..block.first + constraint.size];
        let mut sum = jacobians[0] * weights.x;
        if constraint.size > 1 {
            sum += jacobians[1] * weights.y;
        }
        if constraint.size > 2 {
            sum += jacobians[2] * weights.z;
        }
        sum
    }

    /// The product J·motion for each of a constraint's rows.
    #[inline]
    pub fn product(&self, constraint: &Constraint, motions: &[Twist]) -> Vec3 {
        let mut sums = [0.0; 3];
        for block in self.blocks_of(constraint) {
            let motion = &motions[block.body.index];
            for (sum, jacobian) in sums.iter_mut().zip(&self.jacobians[block.first..block.first + constraint.size]) {
                *sum += jacobian.dot(motion);
            }
        }
        sums.into()
    }

    /// The rate Ċ of each of a constraint's rows in m/s, given the bodies' velocities.
    #[inline]
    pub fn rate(&self, constraint: &Constraint, velocities: &[Twist]) -> Vec3 {
        self.product(constraint, velocities) + constraint.velocity_bias
    }

    /// A bound on the terms that [`Self::product`] adds up, which sets the scale of its rounding error.
    #[inline]
    pub fn magnitude(&self, constraint: &Constraint, motions: &[Twist]) -> f64 {
        let mut sum = 0.0;
        for block in self.blocks_of(constraint) {
            let jacobian = &self.jacobians[block.first];
            let motion = &motions[block.body.index];
            sum += jacobian.linear.l1_norm() * motion.linear.l1_norm()
                + jacobian.angular.l1_norm() * motion.angular.l1_norm();
        }
        sum
    }

    /// The inverse effective mass J·M⁻¹·Jᵀ of a constraint's first row by itself, in 1/kg.
    #[inline]
    pub fn inverse_effective_mass(&self, constraint: &Constraint) -> f64 {
        let mut sum = 0.0;
        for block in self.blocks_of(constraint) {
            let jacobian = self.jacobians[block.first];
            sum += jacobian.dot(&block.body.inverse_mass.times(jacobian));
        }
        sum
    }
}
