//! The constants of the soft bodies' elements. The contact solver has its own, in [`super::contact`].

/// The tuning of the elements, of their schedule, and of tearing and wind.
pub struct ElementSettings {
    /// The least value whose square root is taken as a length or a strain. The root is then safe to divide by, even in
    /// f32.
    pub min_square: f64,
    /// The least stiffness k + c/h of a link under XPBD, in N/m. A link with neither a spring nor a damper then has a
    /// finite compliance.
    pub min_stiffness: f64,
    /// The least sum h²·(w₁ + w₂) over a link's ends that is divided by, in s²/kg. The sum is 0 between two pins.
    pub min_scaled_inverse_mass: f64,
    /// The cost of evaluating one cell, in units of one link.
    pub cell_cost: usize,
    /// The factor ½·ε² at the strain ε = 1%, which turns a sum of stiffnesses into the reference strain energy.
    pub reference_energy_factor: f64,
    /// The share of a hanging surface's load that one link is taken to bear, where a strand's link bears all of its
    /// strand's. It enters only the choice of the number of sub-steps.
    pub surface_load_share: f64,
    /// The fewest rows in a band. With fewer, handing the band to a thread costs more than it saves.
    pub min_band_rows: usize,
    /// A band's least width, as a multiple of the widest range of rows in any element. An element that crosses the edge
    /// of a band then fits within a band of the shifted set.
    pub band_width_per_span: usize,
    /// The fraction of a body's greatest overload that a link must reach in order to tear in the same step. Tearing the
    /// worst links first relieves the others, so a cloth rips along a line and does not fall to pieces.
    pub tear_fraction: f64,
    /// The drag coefficient Cₙ of a flat plate that faces the wind.
    pub normal_drag_coefficient: f64,
    /// The coefficient Cₜ of skin friction, for both sides of a sheet together.
    pub skin_friction_coefficient: f64,
}

pub const SETTINGS: ElementSettings = ElementSettings {
    min_square: 1e-30,
    min_stiffness: 1e-20,
    min_scaled_inverse_mass: 1e-30,
    cell_cost: 4,
    reference_energy_factor: 0.5e-4,
    surface_load_share: 1.0 / 3.0,
    min_band_rows: 2048,
    band_width_per_span: 4,
    tear_fraction: 0.95,
    normal_drag_coefficient: 1.2,
    skin_friction_coefficient: 0.04,
};
