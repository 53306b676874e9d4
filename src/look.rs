//! How the things in a scene are drawn. The physics reads none of this.

use crate::schema::{Color, choice, record};

choice! {
    /// What stands for a point in the picture.
    pub enum Shape {
        Sphere = "sphere",
        Cube = "cube",
        Point = "point",
        Sprite = "sprite",
        Liquid = "liquid",
    }
}

choice! {
    pub enum ColorBy {
        None = "none",
        Speed = "speed",
        Density = "density",
        Pressure = "pressure",
    }
}

choice! {
    pub enum SpriteImage {
        Dot = "dot",
        Glow = "glow",
        Star = "star",
        Smoke = "smoke",
        Flake = "flake",
        Bubble = "bubble",
    }
}

choice! {
    pub enum Blend {
        Alpha = "alpha",
        Additive = "additive",
    }
}

choice! {
    pub enum Pattern {
        Bricks = "bricks",
        Planks = "planks",
        Tiles = "tiles",
        Rough = "rough",
        Checks = "checks",
        Stripes = "stripes",
    }
}

choice! {
    pub enum SpringShape {
        Coil = "coil",
        Line = "line",
        Turn = "turn",
    }
}

record! {
    /// How a body, or each point of a group, is drawn.
    pub struct Look {
        /// In a scene that mixes integrators, the default is the colour of its integrator.
        color: Option<Color>;
        /// The id of a material.
        material: Option<String>, names(&["materials"]);
        /// A `point` is a dot of a few pixels at any distance. A `sprite` is a picture that faces the camera, and a `liquid` is one clear surface over them all. The default is a sphere, or what suits a large group, an emitter or a fluid.
        shape: Option<Shape>;
        /// The radius to draw a body with, where it has none of its own.
        size: Option<f64>, unit("m"), positive();
        /// The built-in picture of a sprite, unless its material has a texture. Choosing one makes it a sprite.
        sprite: Option<SpriteImage>;
        /// Whether a sprite covers what is behind it, or adds its light.
        blend: Blend = "alpha";
        /// An emitted point's colours, spread evenly from birth to death. In another group they go from its first point to its last.
        colors: Vec<Color> = [], items(16);
        /// Colours each point by this, through `colors` if there are some, with a legend. Only fluids have a density and a pressure.
        color_by: ColorBy = "none";
        /// The values at the two ends of that legend.
        color_range: Option<[f64; 2]>;
        /// The depth of a `liquid` that has its colour. More of it is darker.
        clarity: Option<f64>, unit("m"), positive();
        /// Factors on its size, along the same as `colors`.
        sizes: Vec<f64> = [], min(0.0), items(16);
        /// The opacities of a point or a sprite, likewise.
        opacities: Vec<f64> = [], range(0.0, 1.0), items(16);
        /// Each point's size differs at random by up to this fraction.
        size_variation: f64 = 0, range(0.0, 1.0);
        /// Draws a sprite out along its velocity, as a shutter that is open this long would.
        stretch: f64 = 0, unit("s"), min(0.0);
        /// Gives each sprite a random angle, and turns it at up to this rate.
        spin: Option<f64>, unit("rad/s"), min(0.0);
        /// How much darker a sprite is underneath, as a cloud is.
        shading: f64 = 0, range(0.0, 1.0);
        /// How much a sprite twinkles.
        flicker: f64 = 0, range(0.0, 1.0);
        /// Whether the surface of a cloth, a cube or a solid is drawn, or the body of a rope or a strand.
        surface: bool = true;
        /// Whether its springs are, as lines that are red when stretched and blue when squeezed.
        springs: bool = false;
        /// Whether its points are.
        points: bool = false;
        /// How far back its trail reaches.
        trail: f64 = 0, unit("s"), min(0.0);
        /// Its name in the legend and in plots. In a scene that mixes integrators, the default is its integrator's.
        label: Option<String>;
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How a spring is drawn.
    pub struct SpringLook {
        /// The default is coils for a few springs and lines for many. A `turn` is one turn of a coil, so that a chain of them makes one.
        shape: Option<SpringShape>;
        /// The radius of a coil or a turn.
        radius: Option<f64>, unit("m"), positive();
        /// Without one, a coil is steel, and a line is red when stretched and blue when squeezed.
        color: Option<Color>;
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How a rod is drawn.
    pub struct RodLook {
        /// The default is steel.
        color: Option<Color>;
        /// Its radius.
        radius: Option<f64>, unit("m"), positive();
        /// Whether it is drawn.
        visible: bool = true;
    }

    /// How an obstacle or a decoration is drawn.
    pub struct SurfaceLook {
        /// Its colour.
        color: Option<Color>;
        /// The id of a material.
        material: Option<String>, names(&["materials"]);
        /// A triangle's texture coordinates at its three vertices, with v upward.
        uv: Option<[[f64; 2]; 3]>;
        /// A triangle's normals at its three vertices, for smooth shading.
        normals: Option<[crate::base::math::Vec3; 3]>;
        /// Leaves out the half of a mesh or a tube that is toward the camera, so that the inside shows.
        cutaway: bool = false;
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
        /// A built-in texture, in place of a file.
        pattern: Option<Pattern>;
        /// The length that a texture covers on a wall. The default is a third of the frame.
        texture_size: Option<f64>, unit("m"), positive();
    }
}
