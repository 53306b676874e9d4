//! How the things in a scene are drawn. The physics reads none of this.

use crate::param::{Color, choice, record};

choice! {
    /// What stands for a point in the picture.
    pub enum Shape {
        Sphere = "sphere",
        Cube = "cube",
        Point = "point",
    }
}

choice! {
    pub enum SpringShape {
        Coil = "coil",
        Line = "line",
    }
}

record! {
    /// How a body, or each point of a group, is drawn.
    pub struct Look {
        /// In a scene that mixes integrators, the default is the colour of its integrator.
        color: Option<Color>;
        /// The id of a material.
        material: Option<String>;
        /// A `point` is a dot of a few pixels at any distance. The default is a sphere, or a point in a large group.
        shape: Option<Shape>;
        /// The radius to draw a body with, where it has none of its own.
        size: Option<f64>, unit("m"), positive();
        /// How far back its trail reaches.
        trail: f64 = 0, unit("s"), min(0.0);
        /// Its name in the legend and in plots. In a scene that mixes integrators, the default is its integrator's.
        label: Option<String>;
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How a spring is drawn.
    pub struct SpringLook {
        /// The default is coils for a few springs and lines for many.
        shape: Option<SpringShape>;
        /// Without one, a coil is steel, and a line is red when stretched and blue when squeezed.
        color: Option<Color>;
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How an obstacle or a decoration is drawn.
    pub struct SurfaceLook {
        /// Its colour.
        color: Option<Color>;
        /// The id of a material.
        material: Option<String>;
        /// A triangle's texture coordinates at its three vertices, with v upward.
        uv: Option<[[f64; 2]; 3]>;
        /// A triangle's normals at its three vertices, for smooth shading.
        normals: Option<[crate::math::Vec3; 3]>;
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How a surface takes the light.
    pub struct Material {
        /// The name that looks use for it.
        id: String;
        /// The diffuse colour.
        color: Color = "white";
        /// The colour under ambient light, if it is not `color`.
        ambient: Option<Color>;
        /// The colour of highlights and reflections.
        specular: Color = "#555555";
        /// Higher values give tighter highlights.
        shininess: f64 = 48, range(0.0, 10_000.0);
        /// A PNG or JPEG file, relative to the scene, that multiplies the colours.
        texture: Option<String>;
    }
}
