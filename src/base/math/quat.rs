//! Orientations, as unit quaternions.

use super::{Real, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quat<R = f64> {
    pub vector: Vec3<R>,
    pub scalar: R,
}

impl<R: Real> Quat<R> {
    pub const IDENTITY: Self = Self { vector: Vec3::ZERO, scalar: R::ONE };

    #[inline]
    pub fn to_array(self) -> [R; 4] {
        [self.vector.x, self.vector.y, self.vector.z, self.scalar]
    }

    #[inline]
    pub fn cast<S: Real>(self) -> Quat<S> {
        Quat { vector: self.vector.cast(), scalar: S::of(self.scalar.to_f64()) }
    }

    #[inline]
    pub fn inverse(self) -> Self {
        Self { vector: -self.vector, ..self }
    }

    #[inline]
    pub fn rotate(self, point: Vec3<R>) -> Vec3<R> {
        let twist = self.vector.cross(point) * R::of(2.0);
        point + twist * self.scalar + self.vector.cross(twist)
    }
}

impl Quat {
    /// The unit quaternion along `[x, y, z, w]`, which four zeros lack.
    #[inline]
    pub fn normalized([x, y, z, w]: [f64; 4]) -> Option<Self> {
        let vector = Vec3::new(x, y, z);
        let length = (vector.length_squared() + w * w).sqrt();
        (length > 0.0).then(|| Self { vector: vector / length, scalar: w / length })
    }

    /// The shortest turn that takes y to a unit vector.
    pub fn from_y_to(axis: Vec3) -> Self {
        let half_way = Self::normalized([axis.z, 0.0, -axis.x, 1.0 + axis.y]).filter(|_| axis.y > -0.999_999_999_999);
        half_way.unwrap_or(Self { vector: Vec3::X, scalar: 0.0 })
    }

    /// This orientation, then a turn about the world axis `turn` by its length in radians.
    pub fn turned(self, turn: Vec3) -> Self {
        let square = turn.length_squared() / 4.0;
        let (vector, scalar) = if square == 0.0 {
            return self;
        } else if square < 0.002 {
            // Most turns are so small that these terms of the two series have all the digits.
            let series = |[a, b, c]: [f64; 3]| 1.0 - square * a * (1.0 - square * b * (1.0 - square * c));
            (turn * (0.5 * series([1.0 / 6.0, 1.0 / 20.0, 1.0 / 42.0])), series([0.5, 1.0 / 12.0, 1.0 / 30.0]))
        } else {
            let (sine, cosine) = libm::sincos(square.sqrt());
            (turn * (sine / turn.length()), cosine)
        };
        self.then(Self { vector, scalar })
    }

    /// This turn, and then another.
    #[inline(always)]
    pub fn then(self, Self { vector, scalar }: Self) -> Self {
        let Vec3 { x, y, z } = self.vector * scalar + vector * self.scalar + vector.cross(self.vector);
        let w = scalar * self.scalar - vector.dot(self.vector);
        // The length is 1 up to rounding, so one of Newton's steps puts it right.
        let (vector, factor) = (Vec3::new(x, y, z), 1.5 - 0.5 * (x * x + y * y + z * z + w * w));
        Self { vector: vector * factor, scalar: w * factor }
    }
}
