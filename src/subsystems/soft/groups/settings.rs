//! The defaults and tolerances with which the soft groups lay out their meshes.

/// The constants of the soft groups. A length that is given per spacing is a fraction of the distance between points.
pub struct MeshSettings {
    /// The half thickness of a rope or a strand that has no `thickness`, per spacing.
    pub strand_half_thickness: f64,
    /// The half thickness of the surface of a cube or a solid, per spacing.
    pub solid_half_thickness: f64,
    /// The thickness of a cloth that has no `thickness`, per spacing.
    pub cloth_thickness: f64,
    /// The distance that a cloth with no `thickness` keeps from obstacles, per spacing.
    pub cloth_contact_margin: f64,
    /// The greatest thickness of a cloth that collides with itself, per spacing. In a thicker cloth, neighbouring
    /// points would collide.
    pub max_self_colliding_thickness: f64,
    /// The ratio of a cloth's stretch stiffness to its default shear stiffness.
    pub stretch_to_shear_ratio: f64,
    /// The default shear stiffness of an inextensible cloth, in N/m. It suits a loose weave.
    pub inextensible_shear_stiffness: f64,
    /// The sine of the angle between a cloth's edges, below which they count as parallel.
    pub parallel_sine: f64,
    /// The relative difference within which two of a rope's lengths count as equal, which allows for rounding.
    pub length_tolerance: f64,
    /// The number of bisections that find the angle of a slack rope's arc. It exceeds the 53 bits of an f64.
    pub arc_bisections: usize,
    /// The cosine to the vertical from which a slack rope's chord counts as vertical, and so has no side to sag to.
    pub vertical_cosine: f64,
}

pub const SETTINGS: MeshSettings = MeshSettings {
    strand_half_thickness: 0.1,
    solid_half_thickness: 0.02,
    cloth_thickness: 0.25,
    cloth_contact_margin: 0.03,
    max_self_colliding_thickness: 0.6,
    stretch_to_shear_ratio: 10.0,
    inextensible_shear_stiffness: 30.0,
    parallel_sine: 1e-6,
    length_tolerance: 1e-9,
    arc_bisections: 60,
    vertical_cosine: 0.999_999,
};
