//! Orientations and axes, as a scene declares them.

use crate::base::error::{Error, Result};
use crate::base::math::{Quat, Vec3};
use crate::schema::{Kind, Param, record};
use serde_json::Value;

record! {
    /// A rotation about an axis, anticlockwise as seen from the axis's tip.
    pub struct AxisAngle {
        /// The axis of the rotation, of any length.
        axis: Vec3 = [0, 0, 1];
        /// The angle of the rotation. For degrees, write `"20°"`.
        angle: f64 = 0, unit("rad"), typical(std::f64::consts::FRAC_PI_2);
    }
}

/// The rotation from an object's own axes to the world's, in either of the forms that a scene may use.
#[derive(Clone, Debug)]
pub enum Orientation {
    /// A quaternion `[x, y, z, w]`, which need not have unit length.
    Quaternion([f64; 4]),
    AxisAngle(AxisAngle),
}

impl Param for Orientation {
    const KIND: Kind = Kind::Either(&<[f64; 4]>::KIND, &AxisAngle::KIND);
    fn read(value: &Value) -> Self {
        if value.is_object() { Self::AxisAngle(Param::read(value)) } else { Self::Quaternion(Param::read(value)) }
    }
}

impl Orientation {
    /// The orientation as a unit quaternion. A zero quaternion or axis is an error, whose path starts at `orientation`.
    pub fn rotation(&self) -> Result<Quat> {
        let rotation = match self {
            Self::Quaternion(components) => Quat::normalized(*components)
                .ok_or_else(|| Error::new("a quaternion cannot be all zeros. For no rotation, write [0, 0, 0, 1].")),
            Self::AxisAngle(AxisAngle { axis, angle }) => direction_of(*axis).map(|axis| {
                let (sine, cosine) = libm::sincos(angle / 2.0);
                Quat { vector: axis * sine, scalar: cosine }
            }),
        };
        rotation.map_err(|error| error.within("orientation"))
    }

    /// Refuses an axis of zero. Meshes and decorations need only this check, since they read a zero quaternion as the
    /// identity.
    pub fn check_axis(&self) -> Result<()> {
        if matches!(self, Self::AxisAngle(_)) { self.rotation().map(drop) } else { Ok(()) }
    }

    /// The orientation as a unit quaternion, or the identity if the orientation is not valid.
    pub fn checked_rotation(&self) -> Quat {
        self.rotation().unwrap_or(Quat::IDENTITY)
    }
}

/// The unit vector along the `axis` that a record declares. A zero axis is an error at that key.
pub fn direction_of(axis: Vec3) -> Result<Vec3> {
    axis.direction().ok_or_else(|| Error::at("axis", "an axis cannot be zero. Upright is [0, 1, 0]."))
}
