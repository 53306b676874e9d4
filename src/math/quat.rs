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
    pub fn rotate(self, point: Vec3<R>) -> Vec3<R> {
        let twist = self.vector.cross(point) * R::of(2.0);
        point + twist * self.scalar + self.vector.cross(twist)
    }
}

impl Quat {
    /// The unit quaternion along `[x, y, z, w]`, which four zeros lack.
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
        let Some(axis) = turn.direction() else { return self };
        let (sine, scalar) = libm::sincos(turn.length() / 2.0);
        let vector = axis * sine;
        let Vec3 { x, y, z } = self.vector * scalar + vector * self.scalar + vector.cross(self.vector);
        let w = scalar * self.scalar - vector.dot(self.vector);
        Self::normalized([x, y, z, w]).unwrap_or(Self { vector: Vec3::new(x, y, z), scalar: w })
    }
}
