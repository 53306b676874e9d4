//! Decorations: shapes that are drawn, and that take no part in the physics.

use crate::base::math::Vec3;
use crate::collision::obstacles::Mesh;
use crate::collision::shapes::Orientation;
use crate::look::SurfaceLook;
use crate::schema::{Family, Kind, Param, record};
use serde_json::Value;

record! {
    /// Every decoration has a `type`, the keys of that type, and these.
    pub struct AnyDecoration {
        /// A name for paths to use.
        id: Option<String>;
        /// How the decoration is drawn.
        look: SurfaceLook = {};
    }

    /// A sphere, or an ellipsoid.
    pub struct DrawnSphere {
        /// The position of the centre.
        position: Vec3 = [0, 0, 0], unit("m"), place();
        /// The radius, before scaling.
        radius: f64 = 1, unit("m"), min(0.0), example("0.3");
        /// The orientation: an axis and an angle, or a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1];
        /// The factors that stretch the sphere along its own axes.
        scale: Vec3 = [1, 1, 1];
    }

    /// A rod with round ends.
    pub struct DrawnRod {
        /// The position of one end.
        from: Vec3, unit("m"), place(), example("[-1, 0, 0]");
        /// The position of the other end.
        to: Vec3, unit("m"), place(), example("[1, 0, 0]");
        /// The radius of the rod.
        radius: f64, unit("m"), positive(), example("0.03");
    }

    /// A triangle.
    pub struct DrawnTriangle {
        /// The positions of the three corners.
        vertices: [Vec3; 3], unit("m"), place(), example("[[-1, 0, 0], [1, 0, 0], [0, 1, 0]]");
    }
}

/// The shape of a decoration.
#[derive(Clone, Debug)]
pub enum DecorationShape {
    Sphere(DrawnSphere),
    Rod(DrawnRod),
    Triangle(DrawnTriangle),
    Mesh(Mesh),
}

/// An item of a scene's `decorations`.
#[derive(Clone, Debug)]
pub struct Decoration {
    pub common: AnyDecoration,
    pub shape: DecorationShape,
}

impl Param for Decoration {
    const KIND: Kind = Kind::Family(&Family {
        common: AnyDecoration::RECORD,
        types: &[
            ("sphere", DrawnSphere::RECORD),
            ("rod", DrawnRod::RECORD),
            ("triangle", DrawnTriangle::RECORD),
            ("mesh", Mesh::RECORD),
        ],
    });

    fn read(value: &Value) -> Self {
        let shape = match value["type"].as_str() {
            Some("sphere") => DecorationShape::Sphere(Param::read(value)),
            Some("rod") => DecorationShape::Rod(Param::read(value)),
            Some("mesh") => DecorationShape::Mesh(Param::read(value)),
            _ => DecorationShape::Triangle(Param::read(value)),
        };
        Self { common: Param::read(value), shape }
    }
}
